//! Builds the clap parser from the commands and their keys.

use crate::command::{Command, FORMAT, OUTPUT_GROUP};
use crate::commands::{check, run};
use crate::config::{AnyKey, Shape, Spelling};
use crate::{Config, Error};
use clap::{Arg, ArgAction, ArgMatches};
use std::path::{Path, PathBuf};

const CONFIG: &str = "config";

const AFTER_HELP: &str = "\
Examples:
  brownout run example:crc --power random:2000..20000
  brownout check example:journal
  brownout compare example:crc
  brownout explain data
  brownout new checkpoints
  brownout list examples
  brownout help run

Exit status:
  0  It ran and nothing is wrong, whatever the firmware's own exit code
  1  A finding: an anomaly, a result that differs from continuous power's, a fault, or no progress
  2  Bad usage or input
  3  No verdict: no finding, but no proof either (see `brownout explain inconclusive`)";

pub(super) fn parser(commands: impl Iterator<Item = &'static Command>) -> clap::Command {
    clap::Command::new("brownout")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .after_help(AFTER_HELP)
        .max_term_width(100)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands(commands.map(subcommand))
}

fn subcommand(command: &Command) -> clap::Command {
    let config = Arg::new(CONFIG)
        .long(CONFIG)
        .value_name("FILE")
        .value_parser(clap::value_parser!(PathBuf))
        .help(
            "A TOML file of options, whose keys are named as the flags. A flag overrides its key",
        );
    let mut parser = clap::Command::new(command.name)
        .about(command.about)
        .after_help(format!("Examples:\n  {}", command.examples.join("\n  ")))
        // The last of a repeated flag wins, so that a replay's options can follow the user's own.
        .args_override_self(true)
        .args(command.takes_firmware().then_some(config));
    let mut seen = std::collections::BTreeSet::new();
    for group in command.groups().into_iter().chain([&OUTPUT_GROUP]) {
        let keys = group
            .keys
            .iter()
            .filter(|key| key.shape != Shape::Table && seen.insert(key.name));
        parser = parser.args(keys.map(|key| argument(key, group.heading)));
    }
    if command.name == run::COMMAND.name {
        // `run` accepts and ignores these, so that a replay can be appended to the options of a `check`.
        let ignored = check::SEARCH.keys.iter();
        parser = parser.args(ignored.map(|key| argument(key, "Ignored").hide(true)));
    }
    let formats = format!("One of {}. {}", command.format_names(), FORMAT.help);
    parser.mut_arg(FORMAT.name, |format| format.help(formats))
}

fn argument(key: &AnyKey, heading: &'static str) -> Arg {
    // clap is not given the default, because a value in a config file has to win over it.
    let argument = Arg::new(key.name)
        .value_name(key.placeholder)
        .help(key.described());
    let argument = match key.spelling {
        Spelling::Positional => argument,
        Spelling::Long => argument.long(key.name).help_heading(heading),
        Spelling::LongOrShort(letter) => {
            argument.long(key.name).short(letter).help_heading(heading)
        }
    };
    match key.shape {
        Shape::Switch => argument
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true"),
        Shape::List => argument.action(ArgAction::Append),
        _ => argument.allow_negative_numbers(true),
    }
}

fn config_file(matches: &ArgMatches) -> Option<&Path> {
    matches
        .try_get_one::<PathBuf>(CONFIG)
        .ok()?
        .map(PathBuf::as_path)
}

/// The config file's options, and over them the command line's.
pub(super) fn config(command: &Command, matches: &ArgMatches) -> Result<Config, Error> {
    let mut config = config_file(matches).map_or_else(|| Ok(Config::default()), Config::load)?;
    for key in command.keys().filter(|key| key.shape != Shape::Table) {
        if let Some(values) = matches.get_many::<String>(key.name) {
            config.set(key, values.cloned().collect::<Vec<_>>());
        }
    }
    Ok(config)
}
