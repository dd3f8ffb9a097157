//! `analyze`: control flow, live registers and checkpoint sizes, and a bound on an interval.

use crate::command::Command;
use crate::config::{Group, Key, Many, Switch};
use crate::report::Answer;
use crate::setup::{self, Setup, firmware, scenario, strategy};
use crate::{Config, Error, Format, Report, suggest};
use brownout_report::{Subject, analyze, json};
use brownout_study::Standing;
use brownout_study::analyze::Survey;
use serde_json::Value;
use std::io::{self, Write};
use std::path::Path;

const FUNCTION: Key<Many> = Key::list(
    "function",
    "NAME",
    "Report only on this function, and show its code with the live registers. Repeatable",
);
const DISASSEMBLE: Key<Switch> = Key::switch(
    "disassemble",
    "Show the code of every function, with the live registers",
);

const LOOP_BOUND: Key<Many> = Key::list(
    "loop-bound",
    "PLACE=N",
    "Promise that the loop at this FILE:LINE or address repeats at most N times. Repeatable",
);

pub(super) const BOUND_GROUP: Group = Group {
    heading: "Bound on the time between checkpoints",
    keys: &[&LOOP_BOUND],
};

/// The setup, with `--loop-bound` applied, for a command that has [`BOUND_GROUP`].
pub(super) fn with_loop_bounds(config: &Config, command: &Command) -> Result<Setup, Error> {
    let mut setup = Setup::new(config, &command.groups())?;
    setup.options.loop_bounds = config.list(&LOOP_BOUND)?;
    Ok(setup)
}

pub(super) const COMMAND: Command = Command {
    name: "analyze",
    about: "Show control flow, live registers, and the size and the best places of checkpoints",
    examples: &[
        "brownout analyze example:counter",
        "brownout analyze app.elf --function main",
        "brownout analyze app.elf --strategy ratchet -o sites.json",
        "brownout analyze app.elf --function main --format dot | dot -Tsvg > main.svg",
    ],
    groups: &[&[
        &firmware::GROUP,
        &strategy::GROUP,
        &BOUND_GROUP,
        &Group {
            heading: "Output",
            keys: &[&FUNCTION, &DISASSEMBLE],
        },
    ]],
    formats: &[Format::Text, Format::Json, Format::Dot, Format::Html],
    execute,
};

/// Finds the control flow of `firmware`, a path or `example:NAME`, what is live at each instruction,
/// and what each checkpoint of the strategy in `config` would hold. Only the bound on the time between checkpoints runs the firmware.
///
/// # Errors
/// If the firmware or another file cannot be used, or an option has a bad value.
pub fn analyze(firmware: impl AsRef<Path>, config: &Config) -> Result<Report, Error> {
    COMMAND.call(firmware.as_ref(), config, io::sink())
}

fn execute(config: &Config, _: &mut dyn Write) -> Result<Report, Error> {
    let setup = with_loop_bounds(config, &COMMAND)?;
    let continuous = scenario::scenario(&Config::default())?;
    let mut survey = Survey::new(&setup.options, &continuous).map_err(setup::refuse)?;
    let wanted = config.list(&FUNCTION)?;
    if !wanted.is_empty()
        && let Err(name) = survey.keep(&wanted)
    {
        let hint = suggest::nearest(name, &survey.names())
            .unwrap_or_else(|| "run `analyze` without --function for the list, which lacks functions that are inlined everywhere".to_owned());
        let problem = format!("the firmware has no function `{name}`; {hint}");
        return Err(config.refuse(&FUNCTION, problem));
    }
    let in_detail = !wanted.is_empty() || config.is_on(&DISASSEMBLE)?;
    Ok(Report::new(Analyzed {
        subject: setup.subject,
        survey,
        in_detail,
    }))
}

struct Analyzed {
    subject: Subject,
    survey: Survey,
    in_detail: bool,
}

impl Answer for Analyzed {
    fn standing(&self) -> Standing {
        Standing::Sound
    }

    fn json(&self) -> Value {
        json::about(&self.subject, self.standing(), &self.survey.in_full())
    }

    fn render(&self, format: Format) -> Option<String> {
        match format {
            Format::Text if self.in_detail => {
                Some(analyze::text(&self.survey.in_full(), &self.subject, true))
            }
            Format::Text => Some(analyze::text(&self.survey.in_brief(), &self.subject, false)),
            Format::Dot => Some(analyze::dot(&self.survey.in_full())),
            Format::Html => Some(analyze::html(
                &self.survey.in_full(),
                &self.subject,
                self.in_detail,
            )),
            _ => None,
        }
    }
}
