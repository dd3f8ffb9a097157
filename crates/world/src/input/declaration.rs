//! What a config says of when an input may be used.

use super::{InputConfig, InputsConfig};
use crate::Source;
use brownout_units::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// On which side of a checkpoint a reading is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Policy {
    /// In the interval that read it, so that no outage comes between.
    MostRecent,
    /// Once a checkpoint has kept it, so that a replay acts on the same value.
    LongTerm,
}

/// The rules that the config declares for the use of one input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    /// The input.
    pub source: Source,
    /// Whether the config gives it values. A function without any is only followed.
    pub has_signal: bool,
    /// When a reading may be used.
    pub policy: Option<Policy>,
    /// How old it may be by then.
    pub max_age: Option<Time>,
    /// The name of the inputs that have to be read in one boot.
    pub group: Option<String>,
}

impl Declaration {
    pub(super) fn all(config: &InputsConfig) -> Result<Vec<Self>, (Source, String)> {
        let declare = |(&source, input): (&Source, &InputConfig)| {
            let members = config.values().filter(|other| other.group == input.group);
            if let (Some(group), 1) = (&input.group, members.count()) {
                return Err((source, format!("no other input is in its group, {group:?}")));
            }
            let signal = InputConfig {
                policy: None,
                max_age: None,
                group: None,
                ..input.clone()
            };
            Ok(Self {
                source,
                has_signal: !matches!(source, Source::Function(_))
                    || signal != InputConfig::default(),
                policy: input.policy,
                max_age: input.max_age,
                group: input.group.clone(),
            })
        };
        config.iter().map(declare).collect()
    }

    /// Whether any rule is declared that a run could break.
    pub fn is_binding(&self) -> bool {
        self.policy.is_some() || self.max_age.is_some() || self.group.is_some()
    }
}
