//! Configs from TOML and JSON.

use super::{Config, Entry, Origin};
use crate::{Error, commands, files, suggest};
use serde::Deserialize;
use serde_json::{Value, json};
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;
use toml::de::{DeTable, ValueDeserializer};

impl Config {
    /// Reads a TOML file. Paths in it are relative to the file.
    ///
    /// # Errors
    /// If the file cannot be read, is not TOML, or has a key that no command knows.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let config = Self {
            path: Some(path.to_owned()),
            ..Self::default()
        };
        config.with_toml(&files::read_text(path)?)
    }

    /// Reads the text of a TOML file. Paths in it are relative to the current directory.
    ///
    /// # Errors
    /// If it is not TOML, or has a key that no command knows.
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        Self::default().with_toml(text)
    }

    /// Takes an object with the keys of a config file. A null leaves its option unset.
    ///
    /// # Errors
    /// If it is not an object, or has a key that no command knows.
    pub fn from_json(options: &Value) -> Result<Self, Error> {
        let options = options
            .as_object()
            .ok_or_else(|| Error::new("a config must be an object"))?;
        let mut config = Self::default();
        for (name, value) in options {
            config
                .insert(
                    name,
                    Entry {
                        value: value.clone(),
                        origin: Origin::Program,
                    },
                )
                .map_err(Error::new)?;
        }
        config.entries.retain(|_, entry| !entry.value.is_null());
        Ok(config)
    }

    fn with_toml(mut self, text: &str) -> Result<Self, Error> {
        let shared: Arc<str> = text.into();
        let table = DeTable::parse(text).map_err(|error| self.toml_error(text, &error))?;
        let mut table: Vec<_> = table.into_inner().into_iter().collect();
        table.sort_by_key(|(name, _)| name.span().start);
        for (name, value) in table {
            let value = toml::Value::deserialize(ValueDeserializer::from(value));
            let value = json!(value.map_err(|error| self.toml_error(text, &error))?);
            let offset = name.span().start;
            let entry = Entry {
                value,
                origin: Origin::Toml {
                    text: shared.clone(),
                    offset,
                },
            };
            let inserted = self.insert(name.get_ref(), entry);
            inserted.map_err(|problem| self.error_at(text, offset, problem))?;
        }
        Ok(self)
    }

    fn insert(&mut self, name: &str, entry: Entry) -> Result<(), String> {
        let known = commands::key_names();
        // Python's keyword arguments cannot have a hyphen.
        let Some(&key) = known.iter().find(|&&known| known == name.replace('_', "-")) else {
            let is_command = commands::all().any(|command| command.name == name);
            let advice = match (suggest::nearest(name, &known), &entry.value) {
                (Some(nearest), _) if !is_command => nearest,
                (_, Value::Object(_)) => {
                    "options go at the top of the file, under no heading".into()
                }
                _ => "keys are named as the flags that --help lists".into(),
            };
            return Err(format!("unknown key `{}`; {advice}", name.escape_debug()));
        };
        match self.entries.insert(key, entry) {
            Some(_) => Err(format!("`{key}` is given twice")),
            None => Ok(()),
        }
    }

    pub(super) fn toml_error(&self, text: &str, error: &toml::de::Error) -> Error {
        self.error_at(
            text,
            error.span().map_or(0, |span| span.start),
            error.message(),
        )
    }

    /// An error on the line of `text` that holds byte `offset`.
    pub(super) fn error_at(&self, text: &str, offset: usize, problem: impl Display) -> Error {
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
