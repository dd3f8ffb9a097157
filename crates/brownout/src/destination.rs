//! Where a report goes, and in which format.

use crate::command::{Command, FORMAT, OUTPUT};
use crate::config::AnyKey;
use crate::{Config, Error, Format, Report, files};
use brownout_units::Cancellation;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(crate) struct Destination {
    /// Absent for standard output.
    file: Option<PathBuf>,
    format: Format,
}

impl Destination {
    /// Refuses what cannot be written before any work is done.
    pub(crate) fn choose(command: &Command, config: &mut Config) -> Result<Self, Error> {
        let file = match config.optional(&OUTPUT)? {
            Some(path) if path.as_os_str() == "-" => None,
            _ => config.claim(&OUTPUT)?,
        };
        let format = command.format(config)?;
        let asked_by: &AnyKey = if config.has(&FORMAT) {
            &FORMAT
        } else {
            &OUTPUT
        };
        if !command.formats.contains(&format) {
            let problem = format!(
                "`{}` cannot write {format}; it writes {}",
                command.name,
                command.format_names()
            );
            return Err(config.refuse(asked_by, problem));
        }
        if format == Format::Elf && file.is_none() {
            return Err(Error::new(
                "an ELF file cannot go to standard output; name the file to write with -o, as in -o out.elf",
            ));
        }
        Ok(Self { file, format })
    }

    /// The file, or `None` for standard output.
    pub(crate) fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The stream for text that comes ahead of the report. It is standard error if standard output
    /// carries a format for programs.
    pub(crate) fn console(&self) -> Box<dyn Write> {
        if self.file.is_none() && self.format != Format::Text {
            Box::new(io::stderr())
        } else {
            Box::new(io::stdout())
        }
    }

    pub(crate) fn write(&self, report: &Report) -> Result<(), Error> {
        if let Some(file) = &self.file {
            let bytes = report.to_bytes(self.format)?;
            // Rendering a large report takes a while, and a cancelled call must not write the file.
            Cancellation::poll();
            return files::write(file, &bytes);
        }
        let mut stream: Box<dyn Write> = match self.format {
            Format::Text => Box::new(anstream::stdout()),
            _ => Box::new(io::stdout()),
        };
        let written = stream.write_all(report.render_in_colour(self.format)?.as_bytes());
        files::finish_stream(written.and_then(|()| stream.flush()))
    }
}
