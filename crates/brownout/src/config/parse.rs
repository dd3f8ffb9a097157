//! Configs from TOML and JSON.

use super::{Config, Entry, Origin};
use crate::{Error, suggest};
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::Path;
use std::sync::Arc;
use toml::de::{DeTable, ValueDeserializer};

/// The names against which the keys of a config are checked.
pub(crate) struct KnownNames {
    pub keys: Vec<&'static str>,
    /// A table named after a command is a likely mistake, and gets advice of its own.
    pub commands: Vec<&'static str>,
}

impl Config {
    /// The options in a JSON object, less those that are null.
    pub(crate) fn parse_json(options: &Value, known: &KnownNames) -> Result<Self, Error> {
        let options = options
            .as_object()
            .ok_or_else(|| Error::new("a config must be an object, with a key for each option"))?;
        let mut config = Self::default();
        for (name, value) in options {
            let entry = Entry {
                value: value.clone(),
                origin: Origin::Program,
            };
            config.insert(name, entry, known).map_err(Error::new)?;
        }
        config.entries.retain(|_, entry| !entry.value.is_null());
        Ok(config)
    }

    /// The options in `text`, which is the contents of the file at `path` if there is one.
    pub(crate) fn parse_toml(
        text: &str,
        path: Option<&Path>,
        known: &KnownNames,
    ) -> Result<Self, Error> {
        let mut config = Self {
            path: path.map(Path::to_owned),
            ..Self::default()
        };
        let shared: Arc<str> = text.into();
        let table = DeTable::parse(text).map_err(|error| config.toml_error(text, &error))?;
        let mut table: Vec<_> = table.into_inner().into_iter().collect();
        table.sort_by_key(|(name, _)| name.span().start);
        for (name, value) in table {
            let value = toml::Value::deserialize(ValueDeserializer::from(value));
            let value = json!(value.map_err(|error| config.toml_error(text, &error))?);
            let offset = name.span().start;
            let entry = Entry {
                value,
                origin: Origin::Toml {
                    text: shared.clone(),
                    offset,
                },
            };
            let inserted = config.insert(name.get_ref(), entry, known);
            inserted.map_err(|problem| config.error_at(text, offset, problem))?;
        }
        Ok(config)
    }

    fn insert(&mut self, name: &str, entry: Entry, known: &KnownNames) -> Result<(), String> {
        // Python's keyword arguments cannot have a hyphen.
        let Some(&key) = known
            .keys
            .iter()
            .find(|&&key| key == name.replace('_', "-"))
        else {
            let is_command = known.commands.contains(&name);
            let advice = match (suggest::nearest(name, &known.keys), &entry.value) {
                (Some(nearest), _) if !is_command => nearest,
                (_, Value::Object(_)) => {
                    "options go at the top of the file, under no heading".into()
                }
                _ => "keys are named as the flags that --help lists".into(),
            };
            return Err(format!("unknown key `{}`; {advice}", name.escape_debug()));
        };
        match self.entries.insert(key.into(), entry) {
            Some(_) => Err(format!("`{key}` is given twice; remove one")),
            None => Ok(()),
        }
    }
}
