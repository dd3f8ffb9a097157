//! A config as a report lists it, and as a replay command repeats it.

use super::{Config, Group, Origin, Shape, Spelling, keys};
use crate::Error;
use brownout_units::Count;
use serde_json::{Map, Value, json};

impl Config {
    /// Every option of `groups` with its value or its default, in a form that loads again.
    pub(crate) fn effective(&self, groups: &[&Group]) -> Result<Map<String, Value>, Error> {
        let entries = keys(groups).filter(|key| key.is_echoed).map(|key| {
            let value = match key.shape {
                Shape::Switch => json!(self.parse_one(key)?.unwrap_or(false)),
                Shape::Count if self.is_default_word(key) => json!(key.default),
                Shape::Count => json!(self.parse_one(key)?.map(|Count(count)| count)),
                Shape::Text => json!(self.parse_one::<String>(key)?),
                Shape::List => json!(self.texts(key)?),
                Shape::Table => json!(self.raw(key)),
            };
            Ok((key.name.to_owned(), value))
        });
        entries.collect()
    }

    /// The flags, with their values, that give the options of `groups` again.
    pub(crate) fn flags(&self, groups: &[&Group]) -> Result<Vec<(String, Option<String>)>, Error> {
        let file = self
            .path
            .iter()
            .map(|path| ("--config".to_owned(), Some(path.display().to_string())));
        let mut flags: Vec<_> = file.collect();
        for key in keys(groups).filter(|key| key.spelling != Spelling::Positional) {
            let Some(entry) = self.entries.get(key.name) else {
                continue;
            };
            match key.shape {
                _ if self.path.is_some() && matches!(entry.origin, Origin::Toml { .. }) => {}
                Shape::Table => {}
                Shape::Switch if self.parse_one(key)? == Some(true) => {
                    flags.push((key.flag(), None))
                }
                Shape::Switch => flags.push((format!("{}=false", key.flag()), None)),
                _ => flags.extend(
                    self.texts(key)?
                        .into_iter()
                        .map(|value| (key.flag(), Some(value))),
                ),
            }
        }
        Ok(flags)
    }
}
