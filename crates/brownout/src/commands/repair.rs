//! `repair`: the checkpoints that a firmware needs, in a file that is then checked.

use super::{check, instrument};
use crate::command::{Command, OUTPUT};
use crate::report::Answer;
use crate::setup::strategy::{REGISTERS, STRATEGY};
use crate::setup::{self, Setup, scenario};
use crate::{Config, Error, Format, Report, files, threads};
use brownout_repair::Repaired;
use brownout_report::json;
use brownout_study::Standing;
use serde_json::Value;
use std::io::{self, Write};
use std::path::Path;

pub(super) const COMMAND: Command = Command {
    name: "repair",
    about: "Add the checkpoints that the firmware needs, and check the result",
    examples: &[
        "brownout repair example:counter -o repaired.elf",
        "brownout repair app.elf --power constant:200uW --capacitor 10uF -o flashable.hex",
        "brownout repair app.elf --power every:5000 -o placement.toml",
    ],
    groups: &[setup::REPLAYED, &[&check::SEARCH]],
    formats: &[
        Format::Elf,
        Format::TiTxt,
        Format::IntelHex,
        Format::Toml,
        Format::Json,
    ],
    execute,
};

/// What replays call the repaired firmware if no file is written.
const UNWRITTEN: &str = "repaired.elf";

/// Adds checkpoints to a copy of `firmware`, a path or `example:NAME`, and checks that. [`Report::to_bytes`] gives the
/// file to flash. If the config's `format` is `toml`, it gives a strategy file instead, and that is what was checked.
///
/// # Errors
/// If the firmware or another file cannot be used, an option has a bad value, or there is too little free FRAM.
pub fn repair(firmware: impl AsRef<Path>, config: &Config) -> Result<Report, Error> {
    COMMAND.call(firmware.as_ref(), config, io::sink())
}

fn execute(config: &Config, aside: &mut dyn Write) -> Result<Report, Error> {
    let config = &mut config.clone();
    let baselines = check::Baselines::claim(config)?;
    let (given, extent) = (
        Setup::new(config, &COMMAND.groups())?,
        check::extent(config)?,
    );
    let (scenario, builds) = (
        scenario::scenario(config)?,
        COMMAND.format(config)? != Format::Toml,
    );
    let repaired = threads::with_status(
        || "placing checkpoints".into(),
        || brownout_repair::repair(&given.options, &scenario, extent, builds),
    );
    let repaired = repaired.map_err(|it| instrument::refuse(it, &given.subject.firmware))?;
    let mut made = as_made(config, &given, &repaired)?;
    let check = check::checked(config, &mut made)?;
    let mut result = (repaired.result(check, &given.options, &scenario)).map_err(setup::refuse)?;
    let written = baselines.apply(&mut result.check);
    if COMMAND.format(config)? == Format::Json && !result.check.anomalies.is_empty() {
        let note = format!(
            "no firmware was written; to replay a finding, first repeat this command with -o {UNWRITTEN}"
        );
        result.check.notes.push(note);
    }
    let text = brownout_report::repair::text(
        &result,
        &given.subject,
        &made.subject,
        repaired.built.as_ref(),
    );
    files::finish_stream(write!(aside, "{}", anstream::adapter::strip_str(&text)))?;
    let standing = result.check.standing();
    let json = json::about(&given.subject, standing, &result);
    Ok(Report::new(Made {
        repaired,
        standing,
        json,
    })
    .after_writing(written))
}

/// The setup of what was made, whose replays name the file that it goes to.
fn as_made(config: &Config, given: &Setup, repaired: &Repaired) -> Result<Setup, Error> {
    let file = config
        .optional(&OUTPUT)?
        .map(|path| path.display().to_string())
        .filter(|_| COMMAND.format(config).is_ok_and(|it| it != Format::Json))
        .unwrap_or(UNWRITTEN.into());
    let mut made = Setup::new(
        &config.without(&STRATEGY).without(&REGISTERS),
        &COMMAND.groups(),
    )?;
    made.options = repaired.options(&given.options);
    let subject = &mut made.subject;
    subject.strategy = made.options.strategy.clone();
    subject.has_runtime_built_in = repaired.built.is_some();
    let strategy = match repaired.built {
        Some(_) => {
            (subject.firmware, subject.replay.firmware) = (file.clone(), file);
            "none".to_owned()
        }
        None => file,
    };
    subject
        .replay
        .options
        .push((STRATEGY.flag(), Some(strategy.clone())));
    subject.strategy_name = strategy;
    Ok(made)
}

struct Made {
    repaired: Repaired,
    standing: Standing,
    json: Value,
}

impl Answer for Made {
    fn standing(&self) -> Standing {
        self.standing
    }

    fn json(&self) -> Value {
        self.json.clone()
    }

    fn render(&self, format: Format) -> Option<String> {
        match &self.repaired.built {
            Some(built) => instrument::as_text(built, format),
            None => toml::to_string(&self.repaired.strategy)
                .ok()
                .filter(|_| format == Format::Toml),
        }
    }

    fn elf(&self) -> Option<Vec<u8>> {
        Some(
            self.repaired
                .built
                .as_ref()?
                .file(brownout_firmware::Format::Elf),
        )
    }
}
