//! The commands as functions with keyword arguments, for the Python package. This is no stable API.

use crate::command::{Command, FORMAT, VERBOSE};
use crate::commands::{self, run};
use crate::config::{AnyKey, Shape};
use crate::destination::Destination;
use crate::threads::JOBS;
use crate::{Config, Error, Report, suggest};
use serde_json::{Map, Value};
use std::path::Path;

pub use crate::commands::compare::bundle::Bundle;
pub use crate::commands::compare::comparison::{BUILD, Comparison};
pub use crate::commands::compare::pending::PendingComparison;
pub use crate::config::strategies::OwnStrategy;
pub use brownout_report::printable;
pub use brownout_runtime::{Custom, Refusal};
pub use brownout_units::Cancellation;

/// The options that only print while the command runs, and so have no effect on Python's result.
const PRINTING: [&AnyKey; 2] = [&run::TRACE, &VERBOSE];

/// A command with its options.
pub struct Call {
    command: &'static Command,
    config: Config,
    destination: Destination,
}

/// An option, as a keyword argument.
pub struct Keyword {
    /// The key, with underscores for hyphens. `for` is `for_`, since Python reserves that word.
    pub name: String,
    /// The name of its type in Python: `Switch`, `Count`, `Text`, `List` or `Table`.
    pub shape: &'static str,
    /// What `--help` says.
    pub help: String,
}

fn command(name: &str) -> Result<&'static Command, Error> {
    let found = commands::ALL
        .into_iter()
        .find(|command| command.name == name);
    found.ok_or_else(|| Error::new(format!("there is no command `{name}`")))
}

fn spelling(key: &AnyKey) -> String {
    key.name.replace('-', "_")
}

fn only_prints(key: &AnyKey) -> bool {
    PRINTING.iter().any(|other| other.name == key.name)
}

/// The keyword arguments that a command takes.
pub fn keywords(command_name: &str) -> Result<Vec<Keyword>, Error> {
    let keys = command(command_name)?.keys();
    let keyword = |key: &AnyKey| Keyword {
        name: if key.name == "for" {
            "for_".into()
        } else {
            spelling(key)
        },
        shape: match key.shape {
            Shape::Switch => "Switch",
            Shape::Count => "Count",
            Shape::Text => "Text",
            Shape::List => "List",
            Shape::Table => "Table",
        },
        help: key.described(),
    };
    Ok(keys.filter(|key| !only_prints(key)).map(keyword).collect())
}

/// The key that a keyword stands for. A keyword that could have no effect is an error.
fn key(command: &Command, keyword: &str) -> Result<&'static AnyKey, Error> {
    let wanted = keyword.replace('-', "_");
    let find = |command: &Command| command.keys().find(|key| spelling(key) == wanted);
    let advice = match find(command) {
        Some(key) if !only_prints(key) => return Ok(key),
        Some(key) => format!("use `brownout {} {}`", command.name, key.flag()),
        None => match commands::ALL
            .into_iter()
            .find(|other| find(other).is_some())
        {
            Some(other) => format!("it is an option of `{}`", other.name),
            None => {
                let known = keywords(command.name)?;
                let known: Vec<_> = known.iter().map(|keyword| &*keyword.name).collect();
                suggest::nearest(&wanted, &known)
                    .unwrap_or_else(|| format!("help(brownout.{}) lists them", command.name))
            }
        },
    };
    Err(Error::new(format!(
        "{}() has no option `{}`; {advice}",
        command.name,
        keyword.escape_debug()
    )))
}

impl Call {
    /// Takes the options of `config_file`, and over them each of `keywords` that is not null.
    pub fn new(
        command_name: &str,
        config_file: Option<&Path>,
        keywords: Map<String, Value>,
        strategies: &[OwnStrategy],
    ) -> Result<Self, Error> {
        let command = command(command_name)?;
        let mut config = config_file.map_or_else(|| Ok(Config::default()), Config::load)?;
        strategies
            .iter()
            .try_for_each(|it| it.add_to(&mut config))?;
        for (keyword, value) in keywords {
            let key = key(command, &keyword)?;
            if !value.is_null() {
                config.set(key, value);
            }
        }
        let destination = Destination::choose(command, &mut config)?;
        if destination.file().is_none() && config.is_from_command_line(&FORMAT) {
            return Err(Error::new(
                "`format` applies only to an output file; name one with `output`",
            ));
        }
        Ok(Self {
            command,
            config,
            destination,
        })
    }

    /// Runs the command, and returns the JSON result.
    pub fn execute(&self) -> Result<Value, Error> {
        let mut config = self.config.clone();
        // With a strategy in Python, more threads would only wait for the GIL.
        if !config.strategies.is_empty() && config.raw(&JOBS).is_none() {
            config.set(&JOBS, 1);
        }
        let report = (self.command.execute)(&config, &mut std::io::stderr())?;
        let result = self.deliver(&report)?;
        report.if_all_written().map(|_| result)
    }

    /// Begins a `compare` whose batches the caller will run on a cluster.
    pub fn begin_on_cluster(&self) -> Result<PendingComparison, Error> {
        if self.config.is_from_command_line(&JOBS) {
            return Err(Error::new(
                "`jobs` has no effect with a client, whose workers have their own threads; leave it out",
            ));
        }
        PendingComparison::resume(&self.config)
    }

    /// Ends that `compare`, and returns the JSON result.
    pub fn finish(&self, pending: &PendingComparison) -> Result<Value, Error> {
        self.deliver(&pending.finish()?)
    }

    fn deliver(&self, report: &Report) -> Result<Value, Error> {
        if self.destination.file().is_some() {
            self.destination.write(report)?;
        }
        let result = report.to_json();
        Cancellation::poll();
        report.delivered();
        Ok(result)
    }
}
