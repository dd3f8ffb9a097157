//! What is built in.

use schemars::JsonSchema;
use serde::Serialize;

/// One list of what is built in, under its name.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Listing {
    /// The parts, for `--device`.
    Devices(Vec<Entry>),
    /// The checkpoint strategies, for `--strategy`.
    Strategies(Vec<Entry>),
    /// The programs, for `example:NAME`.
    Examples(Vec<Entry>),
    /// The starter projects, for `new`.
    Templates(Vec<Entry>),
}

impl Listing {
    /// What it lists.
    pub fn entries(&self) -> &[Entry] {
        let (Self::Devices(all)
        | Self::Strategies(all)
        | Self::Examples(all)
        | Self::Templates(all)) = self;
        all
    }
}

/// One line of a list.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Entry {
    /// What to type for it.
    pub name: String,
    /// What it is, in one line.
    pub summary: String,
}

impl Entry {
    /// The entry with this name and summary.
    pub fn new(name: &str, summary: &str) -> Self {
        Self {
            name: name.to_owned(),
            summary: summary.to_owned(),
        }
    }
}

/// One line for each of `entries`.
pub fn text(entries: &[Entry]) -> String {
    let width = entries
        .iter()
        .map(|entry| entry.name.len())
        .max()
        .unwrap_or(0);
    let line = |entry: &Entry| format!("{:width$}  {}\n", entry.name, entry.summary);
    entries.iter().map(line).collect()
}
