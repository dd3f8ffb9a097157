//! The public constructors of a [`Config`].
//!
//! They check each key against the options of every command, so they sit above `commands`, which
//! itself depends on `config`.

use crate::config::parse::KnownNames;
use crate::{Config, Error, commands, files};
use serde_json::Value;
use std::path::Path;

impl Config {
    /// Reads a TOML file. Paths in it are relative to the file. `example:NAME` is the config of a built-in example.
    ///
    /// # Errors
    /// If the file cannot be read, is not TOML, or has a key that no command knows.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let text = match path.to_str().and_then(|it| it.strip_prefix("example:")) {
            Some(name) => example_config(name)?.to_owned(),
            None => files::read_text(path)?,
        };
        Self::parse_toml(&text, Some(path), &known_names())
    }

    /// Reads the text of a TOML file. Paths in it are relative to the current directory.
    ///
    /// # Errors
    /// If it is not TOML, or has a key that no command knows.
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        Self::parse_toml(text, None, &known_names())
    }

    /// Takes an object with the keys of a config file. A null leaves its option unset.
    ///
    /// # Errors
    /// If it is not an object, or has a key that no command knows.
    pub fn from_json(options: &Value) -> Result<Self, Error> {
        Self::parse_json(options, &known_names())
    }
}

fn example_config(name: &str) -> Result<&'static str, Error> {
    let all = || {
        brownout_programs::CONFIGS
            .iter()
            .chain(brownout_configs::CHIPS)
    };
    all().find(|it| it.0 == name).map(|it| it.1).ok_or_else(|| {
        let names = Vec::from_iter(all().map(|it| it.0));
        Error::new(crate::suggest::unknown("example config", name, &names))
    })
}

fn known_names() -> KnownNames {
    KnownNames {
        keys: commands::keys().map(|key| key.name).collect(),
        commands: commands::ALL.map(|command| command.name).into(),
    }
}
