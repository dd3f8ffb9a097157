//! `list`: what is built in.

use crate::command::Command;
use crate::config::{Group, Key, One, Spelling};
use crate::{Config, Error, Format, Report};
use brownout_device::Device;
use brownout_report::json;
use brownout_report::list::{self, Entry};
use brownout_runtime::Strategy;
use serde_json::json;
use std::io::Write;

pub(crate) const WHAT: Key<One> = Key::text(
    "list",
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

type Make = fn() -> Vec<Entry>;

pub(crate) const LISTS: &[(&str, Make)] = &[
    ("devices", || {
        (Device::built_in_names().chain(Device::relative_names()))
            .filter_map(|name| Some(entry(name, Device::built_in(name).ok()?.summary)))
            .collect()
    }),
    ("strategies", || {
        let strategies = brownout_configs::STRATEGIES.iter();
        strategies
            .filter_map(|(name, _)| Some(entry(name, Strategy::built_in(name)?.summary)))
            .collect()
    }),
    ("examples", || {
        let examples = brownout_programs::EXAMPLES.iter();
        examples
            .map(|example| entry(example.name, example.summary.to_owned()))
            .collect()
    }),
];

fn entry(name: &str, summary: String) -> Entry {
    Entry {
        name: name.to_owned(),
        summary,
    }
}

fn execute(config: &Config, _: &mut dyn Write) -> Result<Report, Error> {
    let (what, make) = config.choice(&WHAT, "list of", LISTS)?;
    let entries = make();
    let json = json::document([json!({ what: entries })]);
    Ok(Report::fixed(json, Some(list::text(&entries))))
}
