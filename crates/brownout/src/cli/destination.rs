//! Where a report goes, and in which format.

use crate::commands::Command;
use crate::config::{Group, Key, Shape, Spelling};
use crate::{Config, Error, Format, Report, files};
use brownout_units::Cancellation;
use std::io::{self, Write};
use std::path::PathBuf;

pub(crate) const FORMAT: Key = Key::new(
    "format",
    Shape::Text,
    "FORMAT",
    "By default the extension of --output, else the first",
);
pub(crate) const OUTPUT: Key = Key::new(
    "output",
    Shape::Text,
    "FILE",
    "Write the result to this file, not to standard output",
)
.spelled(Spelling::LongOrShort('o'));
pub(super) const VERBOSE: Key = Key::switch("verbose", "Log what is being done to standard error")
    .spelled(Spelling::LongOrShort('v'));

/// The options that every command has.
pub(crate) const OUTPUT_GROUP: Group = Group {
    heading: "Output",
    keys: &[&FORMAT, &OUTPUT, &VERBOSE],
};

/// The format that `config` asks for, by name or by the extension of its file.
pub(crate) fn format_of(command: &Command, config: &Config) -> Result<Format, Error> {
    let file = config.optional::<String>(&OUTPUT)?;
    let by_extension = file.and_then(|it| Format::of_file(it.as_ref(), command.formats));
    Ok(config
        .optional(&FORMAT)?
        .or(by_extension)
        .unwrap_or(command.formats[0]))
}

pub(super) struct Destination {
    /// Absent for standard output.
    file: Option<PathBuf>,
    format: Format,
}

impl Destination {
    /// Refuses what cannot be written before any work is done.
    pub(super) fn choose(command: &Command, config: &mut Config) -> Result<Self, Error> {
        let file = match config.optional::<String>(&OUTPUT)?.as_deref() {
            Some("-") => None,
            _ => config.claim(&OUTPUT)?,
        };
        let (format, asked_by) = (
            format_of(command, config)?,
            if config.has(&FORMAT) {
                &FORMAT
            } else {
                &OUTPUT
            },
        );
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
                "name the file to write with -o, as in -o out.elf",
            ));
        }
        Ok(Self { file, format })
    }

    pub(super) fn is_file(&self) -> bool {
        self.file.is_some()
    }

    /// Where text that streams out ahead of the report can go without spoiling it.
    pub(super) fn aside(&self) -> Box<dyn Write> {
        if self.file.is_none() && self.format != Format::Text {
            Box::new(io::stderr())
        } else {
            Box::new(io::stdout())
        }
    }

    pub(super) fn write(&self, report: &Report) -> Result<(), Error> {
        if let Some(file) = &self.file {
            let bytes = report.to_bytes(self.format)?;
            // A large report takes a while to render.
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
