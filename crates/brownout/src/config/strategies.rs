//! The strategies that a Rust or Python program adds to a config.

use super::Config;
use crate::Error;
use brownout_runtime::{Custom, Strategy};
use serde_json::Value;

/// A strategy with a mechanism of the caller's.
pub struct OwnStrategy {
    /// The keys of a strategy file.
    pub choices: Value,
    /// The mechanism.
    pub custom: Custom,
}

impl OwnStrategy {
    pub(crate) fn add_to(&self, config: &mut Config) -> Result<(), Error> {
        let choices = serde_json::from_value(self.choices.clone());
        let choices = choices
            .map_err(|problem| Error::new(format!("strategy `{}`: {problem}", self.custom.name)))?;
        config.add_custom(choices, self.custom.clone())
    }
}

impl Config {
    pub(crate) fn add_custom(&mut self, choices: Strategy, custom: Custom) -> Result<(), Error> {
        let name = &custom.name;
        let problem = if name.is_empty() || name.trim() != name || name.contains(',') {
            "give it a name with no comma, and no space at either end"
        } else if Strategy::built_in(name).is_some() || self.custom_strategy(name).is_some() {
            "another strategy has that name; give each its own"
        } else {
            self.strategies.push(Strategy {
                custom: Some(custom),
                ..choices
            });
            return Ok(());
        };
        Err(Error::new(format!("strategy `{name}`: {problem}")))
    }

    /// The names of the strategies that were added, in order.
    pub(crate) fn custom_names(&self) -> impl Iterator<Item = &str> {
        self.strategies
            .iter()
            .filter_map(|it| Some(&*it.custom.as_ref()?.name))
    }

    pub(crate) fn custom_strategy(&self, name: &str) -> Option<&Strategy> {
        self.strategies
            .get(self.custom_names().position(|it| it == name)?)
    }
}
