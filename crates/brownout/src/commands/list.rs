//! `list`: what is built in.

use super::Command;
use crate::config::{Group, Key, Shape, Spelling};
use crate::report::Answer;
use crate::{Config, Error, Format, Report, suggest};
use brownout_device::Device;
use brownout_report::json;
use brownout_report::list::{self, Entry};
use brownout_runtime::Strategy;
use brownout_study::Standing;
use serde_json::{Value, json};
use std::io::Write;

const WHAT: Key = Key::new(
    "list",
    Shape::Text,
    "WHAT",
    "Choose from devices, strategies and examples",
)
.spelled(Spelling::Positional);

pub(super) const COMMAND: Command = Command {
    name: "list",
    about: "The devices, strategies or examples that are built in",
    examples: &[
        "brownout list examples",
        "brownout list devices --format json",
    ],
    groups: &[&[&Group {
        heading: "List",
        keys: &[&WHAT],
    }]],
    formats: &[Format::Text, Format::Json],
    execute,
};

fn execute(config: &Config, _: &mut dyn Write) -> Result<Report, Error> {
    let what: String = config.value(&WHAT)?;
    let entry = |name: &str, summary| Entry {
        name: name.to_owned(),
        summary,
    };
    let entries = match what.as_str() {
        "devices" => {
            let devices = brownout_configs::DEVICES.iter();
            devices
                .filter_map(|(name, _)| Some(entry(name, Device::built_in(name).ok()?.summary)))
                .collect()
        }
        "strategies" => {
            let strategies = brownout_configs::STRATEGIES.iter();
            strategies
                .filter_map(|(name, _)| Some(entry(name, Strategy::built_in(name)?.summary)))
                .collect()
        }
        "examples" => {
            let examples = brownout_programs::EXAMPLES.iter();
            examples
                .map(|example| entry(example.name, example.summary.to_owned()))
                .collect()
        }
        _ => {
            return Err(Error::new(suggest::unknown(
                "list of",
                &what,
                &["devices", "strategies", "examples"],
            )));
        }
    };
    Ok(Report::new(List { what, entries }))
}

struct List {
    what: String,
    entries: Vec<Entry>,
}

impl Answer for List {
    fn standing(&self) -> Standing {
        Standing::Sound
    }

    fn json(&self) -> Value {
        json::document([json!({ &self.what: self.entries })])
    }

    fn render(&self, format: Format) -> Option<String> {
        (format == Format::Text).then(|| list::text(&self.entries))
    }
}
