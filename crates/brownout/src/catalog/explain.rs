//! `explain`: what a kind of finding means, and what to do about it.

use crate::command::Command;
use crate::config::{Group, Key, One, Spelling};
use crate::{Config, Error, Format, Report};
use brownout_report::explain::{self, Explanation};
use brownout_report::list::{self, Entry};
use serde_json::Value;
use std::io::Write;

pub(crate) const KIND: Key<One> = Key::text("kind", "KIND", "The word in brackets in a report, as in anomaly[data]; or divergence, hazard or inconclusive. Without it, all kinds are listed").spelled(Spelling::Positional);

pub(super) const COMMAND: Command = Command {
    name: "explain",
    about: "Explain a kind of finding, with a faulty example and its repair",
    examples: &[
        "brownout explain",
        "brownout explain data",
        "brownout explain inconclusive",
    ],
    groups: &[&[&Group {
        heading: "Finding",
        keys: &[&KIND],
    }]],
    formats: &[Format::Text, Format::Markdown],
    execute,
};

/// Each page under its name.
pub(crate) fn pages() -> Vec<(&'static str, Explanation)> {
    explain::ALL.iter().map(|&page| (page.name, page)).collect()
}

fn execute(config: &Config, _: &mut dyn Write) -> Result<Report, Error> {
    let (text, markdown) = match config.optional(&KIND)? {
        Some(given) => {
            let config = config.with(&KIND, without_class(&given), &KIND);
            let (_, page) = config.choice(&KIND, "kind of finding", &pages())?;
            (page.text(), page.markdown.to_owned())
        }
        None => index(),
    };
    Ok(Report::fixed(
        Value::Null,
        [(Format::Text, text), (Format::Markdown, markdown)],
    ))
}

/// The page for a heading that was copied from a report, such as `anomaly[data]` or `divergence[data]`.
fn without_class(given: &str) -> &str {
    match given.trim_end_matches([':', ']']).split_once('[') {
        Some(("anomaly", kind)) => kind,
        Some((class, _)) => class,
        None => given,
    }
}

/// The list of all pages, as text and as Markdown.
fn index() -> (String, String) {
    let entries = Vec::from_iter(
        explain::ALL
            .iter()
            .map(|page| Entry::new(page.name, page.summary())),
    );
    let items = entries
        .iter()
        .map(|it| format!("- `{}`: {}\n", it.name, it.summary));
    let next = "\n`brownout explain KIND` shows one of these in full.\n";
    (list::text(&entries) + next, String::from_iter(items) + next)
}
