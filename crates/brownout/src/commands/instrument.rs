//! `instrument`: a file to flash, with the checkpoint runtime built in.

use crate::command::Command;
use crate::config::Group;
use crate::report::Answer;
use crate::setup::strategy::{REGISTERS, STRATEGY};
use crate::setup::{self, Setup, firmware, scenario};
use crate::{Config, Error, Format, Report, files};
use brownout_firmware::Format as FileFormat;
use brownout_instrument::{InstrumentError, Instrumented};
use brownout_report::instrument::InstrumentResult;
use brownout_report::json;
use brownout_study::Standing;
use serde_json::Value;
use std::io::{self, Write};
use std::path::Path;

pub(super) const COMMAND: Command = Command {
    name: "instrument",
    about: "Build a checkpoint runtime into the firmware, to flash to a real device",
    examples: &[
        "brownout instrument app.elf -o flashable.elf",
        "brownout instrument app.elf --registers all -o flashable.hex",
    ],
    groups: &[&[
        &firmware::GROUP,
        &Group {
            heading: "Checkpoints",
            keys: &[&STRATEGY, &REGISTERS],
        },
    ]],
    formats: &[Format::Elf, Format::TiTxt, Format::IntelHex, Format::Json],
    execute,
};

/// Builds the runtime of the strategy `manual` into a copy of `firmware`, a path or `example:NAME`.
/// [`Report::to_bytes`] gives the file to flash.
///
/// # Errors
/// If the firmware cannot be used, never calls `checkpoint`, or has too little free FRAM.
pub fn instrument(firmware: impl AsRef<Path>, config: &Config) -> Result<Report, Error> {
    COMMAND.call(firmware.as_ref(), config, io::sink())
}

fn execute(config: &Config, console: &mut dyn Write) -> Result<Report, Error> {
    let strategy = config
        .optional(&STRATEGY)?
        .unwrap_or_else(|| "manual".to_owned());
    let Setup {
        options, subject, ..
    } = Setup::new(
        &config.with(&STRATEGY, strategy, &STRATEGY),
        &COMMAND.groups(),
    )?;
    let continuous = scenario::scenario(&Config::default())?;
    let built = brownout_instrument::instrument(&options, &continuous)
        .map_err(|it| refuse(it, &subject.firmware))?;
    let summary = brownout_report::instrument::text(&subject, &built);
    files::finish_stream(write!(
        console,
        "{}",
        anstream::adapter::strip_str(&summary)
    ))?;
    let json = json::about(&subject, Standing::Sound, &InstrumentResult::from(&built));
    Ok(Report::new(Built { built, json }))
}

struct Built {
    built: Instrumented,
    json: Value,
}

impl Answer for Built {
    fn standing(&self) -> Standing {
        Standing::Sound
    }

    fn json(&self) -> Value {
        self.json.clone()
    }

    fn render(&self, format: Format) -> Option<String> {
        as_text(&self.built, format)
    }

    fn elf(&self) -> Option<Vec<u8>> {
        Some(self.built.file(FileFormat::Elf))
    }
}

/// The firmware in one of the formats that are text.
pub(super) fn as_text(built: &Instrumented, format: Format) -> Option<String> {
    let format = match format {
        Format::TiTxt => FileFormat::TiTxt,
        Format::IntelHex => FileFormat::IntelHex,
        _ => return None,
    };
    String::from_utf8(built.file(format)).ok()
}

/// The error for a `problem` with `firmware`, or with the options.
pub(super) fn refuse(problem: InstrumentError, firmware: &str) -> Error {
    match problem {
        InstrumentError::Setup(problem) => setup::refuse(problem),
        problem => Error::in_file(firmware, problem),
    }
}
