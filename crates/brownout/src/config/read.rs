//! An option's value, as the type that its user needs.

use super::{Config, Key, Origin};
use crate::{Error, suggest};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use toml::de::{DeValue, ValueDeserializer};

impl Config {
    /// Each value of an option, as it would be typed; its default if it has none.
    pub(crate) fn list(&self, key: &Key) -> Result<Vec<String>, Error> {
        let values = match self.entries.get(key.name).map(|entry| &entry.value) {
            None => return Ok(key.default.into_iter().map(String::from).collect()),
            Some(Value::Array(values)) => values,
            Some(value) => std::slice::from_ref(value),
        };
        let text = |value: &Value| match value {
            Value::String(text) => Ok(text.clone()),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => Err(self.refuse(key, "expected text or a number")),
        };
        values.iter().map(text).collect()
    }

    /// The one value of an option, or its default.
    pub(crate) fn optional<T: FromStr<Err: Display>>(&self, key: &Key) -> Result<Option<T>, Error> {
        match self.list(key)?.as_slice() {
            [] => Ok(None),
            [text] => text
                .parse()
                .map(Some)
                .map_err(|problem| self.refuse(key, problem)),
            _ => Err(self.refuse(key, "this command takes only one value")),
        }
    }

    /// The same, for an option that cannot be left without a value.
    pub(crate) fn value<T: FromStr<Err: Display>>(&self, key: &Key) -> Result<T, Error> {
        self.optional(key)?
            .ok_or_else(|| Error::new(format!("{} is missing. {}", key.flag(), key.help)))
    }

    /// The row of `table` that an option names. Another name is no such `kind` of thing.
    pub(crate) fn choice<T: Copy>(
        &self,
        key: &Key,
        kind: &str,
        table: &[(&'static str, T)],
    ) -> Result<(&'static str, T), Error> {
        let given: String = self.value(key)?;
        let found = table
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(&given));
        found.copied().ok_or_else(|| {
            let names: Vec<_> = table.iter().map(|&(name, _)| name).collect();
            Error::new(suggest::unknown(kind, &given, &names))
        })
    }

    /// Whether an option has been given a value other than its default.
    pub(crate) fn changes(&self, key: &Key) -> bool {
        let default = key.default.unwrap_or("false");
        self.list(key)
            .is_ok_and(|values| values.iter().any(|value| value != default))
    }

    /// Whether a count has its default, and that is a word.
    pub(crate) fn is_default_word(&self, key: &Key) -> bool {
        let word = key.default.filter(|it| it.chars().all(char::is_alphabetic));
        let values = self.list(key).unwrap_or_default();
        matches!((word, &values[..]), (Some(word), [value]) if value.eq_ignore_ascii_case(word))
    }

    /// Whether an option has been given at all.
    pub(crate) fn has(&self, key: &Key) -> bool {
        self.entries.contains_key(key.name)
    }

    /// Whether an option was given on the command line.
    pub(crate) fn was_typed(&self, key: &Key) -> bool {
        let entry = self.entries.get(key.name);
        entry.is_some_and(|entry| matches!(entry.origin, Origin::CommandLine))
    }

    /// Whether a switch is on.
    pub(crate) fn is_on(&self, key: &Key) -> Result<bool, Error> {
        Ok(self.optional(key)?.unwrap_or(false))
    }

    /// An option's nested tables.
    pub(crate) fn table<T: DeserializeOwned + Default>(&self, key: &Key) -> Result<T, Error> {
        let Some(entry) = self.entries.get(key.name) else {
            return Ok(T::default());
        };
        let value = T::deserialize(&entry.value).map_err(|problem| self.refuse(key, problem));
        let (Err(_), Origin::Toml { text, offset }) = (&value, &entry.origin) else {
            return value;
        };
        // Only the text knows the lines of what is nested.
        let from_text = || {
            let table = toml::de::DeTable::parse(text)?.into_inner();
            let found = table
                .into_iter()
                .find(|(name, _)| name.span().start == *offset);
            let (_, value): (_, toml::Spanned<DeValue>) =
                found.expect("the entry came from this text");
            T::deserialize(ValueDeserializer::from(value))
        };
        from_text()
            .map_err(|error| self.toml_error(text, &error))
            .and(value)
    }

    /// `path`, which is in the value of `key`, as seen from the current directory.
    pub(crate) fn path_from_here(&self, key: &Key, path: impl AsRef<Path>) -> PathBuf {
        let origin = self.entries.get(key.name).map(|entry| &entry.origin);
        match (origin, self.path.as_deref().and_then(Path::parent)) {
            (Some(Origin::Toml { .. }), Some(folder)) => folder.join(path),
            _ => path.as_ref().to_owned(),
        }
    }

    /// The file to open for it.
    pub(crate) fn locate(&self, key: &Key, path: impl AsRef<Path>) -> Result<PathBuf, Error> {
        let path = self.path_from_here(key, path);
        self.check_unclaimed(&path, &format!("the file of `{}`", key.name))?;
        Ok(self.whereabouts.of(path))
    }

    /// The file that an option names.
    pub(crate) fn file(&self, key: &Key) -> Result<Option<PathBuf>, Error> {
        let path = self.optional::<PathBuf>(key)?;
        path.map(|path| self.locate(key, path)).transpose()
    }

    /// The error for a value of `key` that has a `problem`, which says where the value was given.
    pub(crate) fn refuse(&self, key: &Key, problem: impl Display) -> Error {
        match self.entries.get(key.name).map(|entry| &entry.origin) {
            Some(Origin::Toml { text, offset }) => {
                self.error_at(text, *offset, format!("`{}`: {problem}", key.name))
            }
            Some(Origin::Program) => Error::new(format!("`{}`: {problem}", key.name)),
            Some(Origin::CommandLine) | None => Error::new(format!("{}: {problem}", key.flag())),
        }
    }
}
