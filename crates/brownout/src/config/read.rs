//! An option's value, as the type that its user needs.

use super::{AnyKey, Config, Key, Many, One, Origin, Switch, Tables};
use crate::{Error, suggest};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::fmt::Display;
use std::str::FromStr;
use toml::de::{DeValue, ValueDeserializer};

/// A type that an option's text can be parsed as.
pub(crate) trait Parsed: FromStr<Err: Display> + 'static {}

impl<T: FromStr<Err: Display> + 'static> Parsed for T {}

impl Config {
    /// The value of `key` as it was given.
    pub(crate) fn raw(&self, key: &AnyKey) -> Option<&Value> {
        self.entries.get(key.name).map(|entry| &entry.value)
    }

    /// Each value of an option, as it would be typed; its default if it has none.
    pub(crate) fn texts(&self, key: &AnyKey) -> Result<Vec<String>, Error> {
        let values = match self.raw(key) {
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

    /// Parses the only value of an option, whatever type its key has.
    pub(super) fn parse_one<T: Parsed>(&self, key: &AnyKey) -> Result<Option<T>, Error> {
        match self.texts(key)?.as_slice() {
            [] => Ok(None),
            [text] => text
                .parse()
                .map(Some)
                .map_err(|problem| self.refuse(key, problem)),
            _ => Err(self.refuse(key, "this command takes only one value")),
        }
    }

    /// The values of a repeatable option.
    pub(crate) fn list<T: Parsed>(&self, key: &Key<Many<T>>) -> Result<Vec<T>, Error> {
        let parse = |text: &String| text.parse().map_err(|problem| self.refuse(key, problem));
        self.texts(key)?.iter().map(parse).collect()
    }

    /// The value of an option, or its default, if it has either.
    pub(crate) fn optional<T: Parsed>(&self, key: &Key<One<T>>) -> Result<Option<T>, Error> {
        self.parse_one(key)
    }

    /// The value of an option that is required or has a default.
    pub(crate) fn value<T: Parsed>(&self, key: &Key<One<T>>) -> Result<T, Error> {
        self.optional(key)?
            .ok_or_else(|| Error::new(format!("{} is missing. {}", key.flag(), key.help)))
    }

    /// The row of `table` that an option names. `kind` is what the error for another name calls the rows.
    pub(crate) fn choice<T: Copy>(
        &self,
        key: &Key<One>,
        kind: &str,
        table: &[(&'static str, T)],
    ) -> Result<(&'static str, T), Error> {
        let given = self.value(key)?;
        let found = table
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(&given));
        found.copied().ok_or_else(|| {
            let names: Vec<_> = table.iter().map(|&(name, _)| name).collect();
            Error::new(suggest::unknown(kind, &given, &names))
        })
    }

    /// Whether an option has been given a value other than its default.
    pub(crate) fn differs_from_default(&self, key: &AnyKey) -> bool {
        let default = key.default.unwrap_or("false");
        self.texts(key)
            .is_ok_and(|values| values.iter().any(|value| value != default))
    }

    /// Whether a count is at a default that is a word, as `--depth any` is.
    pub(super) fn is_default_word(&self, key: &AnyKey) -> bool {
        let word = key.default.filter(|it| it.chars().all(char::is_alphabetic));
        let values = self.texts(key).unwrap_or_default();
        matches!((word, &values[..]), (Some(word), [value]) if value.eq_ignore_ascii_case(word))
    }

    /// Whether an option has been given at all.
    pub(crate) fn has(&self, key: &AnyKey) -> bool {
        self.entries.contains_key(key.name)
    }

    /// Whether an option was given on the command line, or as a keyword in Python.
    pub(crate) fn is_from_command_line(&self, key: &AnyKey) -> bool {
        let entry = self.entries.get(key.name);
        entry.is_some_and(|entry| matches!(entry.origin, Origin::CommandLine))
    }

    /// Whether a switch is on.
    pub(crate) fn is_on(&self, key: &Key<Switch>) -> Result<bool, Error> {
        Ok(self.parse_one(key)?.unwrap_or(false))
    }

    /// An option's nested tables.
    pub(crate) fn table<T: DeserializeOwned + Default + 'static>(
        &self,
        key: &Key<Tables<T>>,
    ) -> Result<T, Error> {
        let Some(entry) = self.entries.get(key.name) else {
            return Ok(T::default());
        };
        let value = T::deserialize(&entry.value).map_err(|problem| self.refuse(key, problem));
        let (Err(_), Origin::Toml { text, offset }) = (&value, &entry.origin) else {
            return value;
        };
        // Parse the text again, because only it can give the line of an error in a nested key.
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
}
