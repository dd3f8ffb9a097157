//! The list of all commands, and `completions`, which both describes that list and is on it.

use super::parser::parser;
use crate::catalog::{self, list, new, schema};
use crate::command::{Command, FORMAT};
use crate::commands;
use crate::config::{Group, Key, One, Spelling};
use crate::setup::strategy::{REGISTERS, STRATEGY};
use crate::{Config, Error, Format, Report};
use clap::builder::PossibleValuesParser;
use clap::{Arg, ValueHint};
use clap_complete::Shell;
use serde_json::json;
use std::io::Write;

/// Every command, in the order of `--help`.
pub(super) fn commands() -> impl Iterator<Item = &'static Command> {
    commands::ALL
        .into_iter()
        .chain(catalog::ALL)
        .chain([&COMPLETIONS])
}

const SHELL: Key<One> = Key::text(
    "shell",
    "SHELL",
    "Choose from bash, zsh, fish, elvish and powershell",
)
.spelled(Spelling::Positional);

const COMPLETIONS: Command = Command {
    name: "completions",
    about: "Print a script that completes commands and options in your shell",
    examples: &[
        "source <(brownout completions bash)",
        "brownout completions fish -o ~/.config/fish/completions/brownout.fish",
    ],
    groups: &[&[&Group {
        heading: "Shell",
        keys: &[&SHELL],
    }]],
    formats: &[Format::Text],
    execute,
};

const SHELLS: &[(&str, Shell)] = &[
    ("bash", Shell::Bash),
    ("zsh", Shell::Zsh),
    ("fish", Shell::Fish),
    ("elvish", Shell::Elvish),
    ("powershell", Shell::PowerShell),
];

fn execute(config: &Config, _: &mut dyn Write) -> Result<Report, Error> {
    let (_, shell) = config.choice(&SHELL, "script for", SHELLS)?;
    let mut program = parser(commands());
    for command in commands() {
        program = program.mut_subcommand(command.name, |parser| {
            parser.mut_args(|argument| with_values(argument, command))
        });
    }
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "brownout", &mut script);
    let script = String::from_utf8(script).map_err(Error::new)?;
    Ok(Report::fixed(json!(null), [(Format::Text, script)]))
}

/// Adds the values to offer for `argument`. The real parser cannot list them, since it also takes
/// files and other spellings.
fn with_values(argument: Arg, command: &Command) -> Arg {
    fn names<T>(table: &[(&'static str, T)]) -> Vec<&'static str> {
        table.iter().map(|&(name, _)| name).collect()
    }
    let values = match argument.get_id().as_str() {
        "device" => names(brownout_configs::DEVICES),
        key if key == STRATEGY.name => names(brownout_configs::STRATEGIES),
        key if key == REGISTERS.name => REGISTERS.placeholder.split('|').collect(),
        key if key == FORMAT.name => command.formats.iter().map(|form| form.name()).collect(),
        key if key == list::WHAT.name => names(list::LISTS),
        key if key == schema::OF.name => names(schema::SCHEMAS),
        key if key == new::TEMPLATE.name => names(&new::templates()),
        key if key == catalog::explain::KIND.name => names(&catalog::explain::pages()),
        key if key == SHELL.name => names(SHELLS),
        _ => {
            let placeholders = argument.get_value_names().unwrap_or_default();
            return match placeholders.first().map(|name| name.as_str()) {
                Some("FILE" | "FIRMWARE" | "DIRECTORY") => argument.value_hint(ValueHint::AnyPath),
                Some("N" | "CYCLES" | "TIME" | "TEXT") => argument.value_hint(ValueHint::Other),
                _ => argument,
            };
        }
    };
    argument.value_parser(PossibleValuesParser::new(values))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Shape;

    #[test]
    fn no_two_options_of_a_command_clash() {
        parser(commands()).debug_assert();
    }

    #[test]
    fn the_manual_has_every_key() {
        let docs = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs")).unwrap();
        let pages = docs.filter_map(|page| std::fs::read_to_string(page.unwrap().path()).ok());
        let manual: String = pages.collect();
        for key in commands().flat_map(Command::keys) {
            let spelled = if key.shape == Shape::Table {
                key.name.to_owned()
            } else {
                key.flag()
            };
            assert!(
                manual.contains(&spelled),
                "docs/ does not mention {spelled}"
            );
        }
    }
}
