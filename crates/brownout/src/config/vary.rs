//! Copies of a config with one option changed. The new value inherits an origin, which decides how its paths
//! resolve and where its errors point.

use super::{AnyKey, Config, Entry, Origin};
use serde_json::{Value, json};

impl Config {
    /// With `value` for `key`, as if it had been given where `source` was.
    pub(crate) fn with(&self, key: &AnyKey, value: impl Into<Value>, source: &AnyKey) -> Self {
        let origin = self
            .entries
            .get(source.name)
            .map_or(Origin::CommandLine, |entry| entry.origin.clone());
        let mut config = self.clone();
        config.entries.insert(
            key.name.into(),
            Entry {
                value: value.into(),
                origin,
            },
        );
        config
    }

    /// With `value` at `path` in the tables of `key`.
    pub(crate) fn with_nested(&self, key: &AnyKey, path: &[&str], value: Value) -> Self {
        let mut tables = self.raw(key).cloned().unwrap_or_default();
        let mut place = &mut tables;
        for step in path {
            if !place.is_object() {
                *place = json!({});
            }
            place = &mut place[step];
        }
        *place = value;
        self.with(key, tables, key)
    }

    pub(crate) fn without(&self, key: &AnyKey) -> Self {
        let mut config = self.clone();
        config.entries.remove(key.name);
        config
    }
}
