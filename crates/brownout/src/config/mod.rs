//! The options of a command, from a file, a program and the command line alike.
//!
//! Values stay as they were given, with where they came from, until they are read through a
//! [`Key`]. So one file can serve every command, and each error names its line.

mod echo;
mod files;
mod key;
pub(crate) mod parse;
pub(crate) mod path_map;
pub(crate) mod portable;
mod read;
pub(crate) mod schema;
pub(crate) mod strategies;
mod vary;

pub(crate) use key::{AnyKey, Group, Key, Many, One, Shape, Spelling, Switch, Tables, keys};

use crate::Error;
use path_map::PathMap;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

/// The options of a command, under the names of its flags. The default has none set.
///
/// An unknown key is refused when the config is made, and a bad value by the command that uses it.
#[derive(Clone, Debug, Default)]
pub struct Config {
    entries: BTreeMap<String, Entry>,
    /// The file that it was loaded from.
    path: Option<PathBuf>,
    path_map: PathMap,
    /// The files that the command will write, each by its real path and with the flag that names it.
    claims: Vec<(PathBuf, String)>,
    /// The strategies that the calling program has added, each with a mechanism of its own.
    pub(crate) strategies: Vec<brownout_runtime::Strategy>,
}

#[derive(Clone, Debug)]
struct Entry {
    value: Value,
    origin: Origin,
}

#[derive(Clone, Debug)]
enum Origin {
    CommandLine,
    Program,
    /// The key begins at byte `offset` of `text`.
    Toml {
        text: Arc<str>,
        offset: usize,
    },
}

impl Config {
    /// Sets an option as the command line does, in place of what a file said.
    pub(crate) fn set(&mut self, key: &AnyKey, value: impl Into<Value>) {
        // An error cannot name the flag of a table, which has none.
        let origin = match key.shape {
            Shape::Table => Origin::Program,
            _ => Origin::CommandLine,
        };
        let value = value.into();
        self.entries
            .insert(key.name.into(), Entry { value, origin });
    }

    /// The error for a value of `key` that has a `problem`, which says where the value was given.
    pub(crate) fn refuse(&self, key: &AnyKey, problem: impl Display) -> Error {
        match self.entries.get(key.name).map(|entry| &entry.origin) {
            Some(Origin::Toml { text, offset }) => {
                self.error_at(text, *offset, format!("`{}`: {problem}", key.name))
            }
            Some(Origin::Program) => Error::new(format!("`{}`: {problem}", key.name)),
            Some(Origin::CommandLine) | None => Error::new(format!("{}: {problem}", key.flag())),
        }
    }

    fn toml_error(&self, text: &str, error: &toml::de::Error) -> Error {
        self.error_at(
            text,
            error.span().map_or(0, |span| span.start),
            error.message(),
        )
    }

    /// An error on the line of `text` that holds byte `offset`.
    fn error_at(&self, text: &str, offset: usize, problem: impl Display) -> Error {
        let line = 1 + text
            .bytes()
            .take(offset)
            .filter(|&byte| byte == b'\n')
            .count();
        Error::in_file(
            self.path.as_deref().unwrap_or("config".as_ref()),
            format!("line {line}: {problem}"),
        )
    }
}
