//! `list`: what is built in.

use crate::command::Command;
use crate::config::{Group, Key, One, Spelling};
use crate::{Config, Error, Format, Report};
use brownout_device::Device;
use brownout_programs::{EXAMPLES, TEMPLATES};
use brownout_report::json;
use brownout_report::list::{self, Entry, Listing};
use brownout_runtime::Strategy;
use serde_json::json;
use std::io::Write;

pub(crate) const WHAT: Key<One> = Key::text(
    "list",
    "WHAT",
    "Choose from devices, strategies, examples and templates",
)
.spelled(Spelling::Positional);

pub(super) const COMMAND: Command = Command {
    name: "list",
    about: "List the devices, strategies, examples or templates that are built in",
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

type Make = fn() -> Listing;

pub(crate) const LISTS: &[(&str, Make)] = &[
    ("devices", || {
        let names = Device::built_in_names().chain(Device::relative_names());
        let entry = |name| Some(Entry::new(name, &Device::built_in(name).ok()?.summary));
        Listing::Devices(names.filter_map(entry).collect())
    }),
    ("strategies", || {
        let names = brownout_configs::STRATEGIES.iter().map(|&(name, _)| name);
        let entry = |name| Some(Entry::new(name, &Strategy::built_in(name)?.summary));
        Listing::Strategies(names.filter_map(entry).collect())
    }),
    ("examples", || {
        let entries = EXAMPLES.iter().map(|it| Entry::new(it.name, it.summary));
        Listing::Examples(entries.collect())
    }),
    ("templates", || {
        let entries = TEMPLATES.iter().map(|it| Entry::new(it.name, it.summary()));
        Listing::Templates(entries.collect())
    }),
];

fn execute(config: &Config, _: &mut dyn Write) -> Result<Report, Error> {
    let (_, make) = config.choice(&WHAT, "list of", LISTS)?;
    let listing = make();
    let text = list::text(listing.entries());
    Ok(Report::fixed(
        json::document([json!(listing)]),
        [(Format::Text, text)],
    ))
}
