//! `new`: a starter project, from a template that is built in.

use crate::command::Command;
use crate::config::{Group, Key, One, Spelling};
use crate::{Config, Error, Format, Report, new_files};
use brownout_programs::{TEMPLATES, Template};
use brownout_report::printable;
use serde_json::Value;
use std::io::Write;
use std::path::PathBuf;

pub(crate) const TEMPLATE: Key<One> = Key::text(
    "template",
    "TEMPLATE",
    "Give the name of a starter project (see `brownout list templates`)",
)
.spelled(Spelling::Positional);
const DIRECTORY: Key<One<PathBuf>> = Key::text(
    "directory",
    "DIRECTORY",
    "Where to write it; by default a directory with the template's name. No file is overwritten",
)
.spelled(Spelling::Positional);

pub(super) const COMMAND: Command = Command {
    name: "new",
    about: "Write a starter project, with start-up code and a linker script",
    examples: &[
        "brownout list templates",
        "brownout new checkpoints",
        "brownout new logger my-logger",
    ],
    groups: &[&[&Group {
        heading: "Project",
        keys: &[&TEMPLATE, &DIRECTORY],
    }]],
    formats: &[Format::Text],
    execute,
};

/// Each template under its name.
pub(crate) fn templates() -> Vec<(&'static str, &'static Template)> {
    TEMPLATES
        .iter()
        .map(|template| (template.name, template))
        .collect()
}

fn execute(config: &Config, _: &mut dyn Write) -> Result<Report, Error> {
    let (name, template) = config.choice(&TEMPLATE, "template", &templates())?;
    let directory = config.optional(&DIRECTORY)?.unwrap_or_else(|| name.into());
    let files = template
        .files
        .iter()
        .map(|&(file, contents)| (directory.join(file), contents));
    let files: Vec<_> = files.collect();
    for (path, _) in &files {
        config.check_unclaimed(path, "a file of the new project")?;
    }
    new_files::create_all(&files)?;

    let shown = |file| printable(&directory.join(file).to_string_lossy());
    let mut text = String::from_iter(
        template
            .files
            .iter()
            .map(|(file, _)| format!("created {}\n", shown(*file))),
    );
    text += &format!("\nThe commands to try next are in {}\n", shown("README.md"));
    Ok(Report::fixed(Value::Null, [(Format::Text, text)]))
}
