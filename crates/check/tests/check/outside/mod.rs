//! Inputs, outputs and peripheral state.

pub mod declared;
pub mod generated;
mod partial;

use crate::program::supply;
use brownout_sim::Scenario;
use brownout_world::{InputConfig, Inputs, Value, World};
use std::sync::Arc;

/// An input that gives these values in turn.
pub fn values(values: &[f64]) -> InputConfig {
    InputConfig {
        values: Some(values.iter().copied().map(Value).collect()),
        ..InputConfig::default()
    }
}

/// An input with any value from `low` to `high`.
pub fn between(low: f64, high: f64) -> InputConfig {
    InputConfig {
        random: Some(vec![Value(low), Value(high)]),
        ..InputConfig::default()
    }
}

/// Continuous power, with these inputs.
pub fn world_with(inputs: &[(&str, InputConfig)]) -> Scenario {
    let named = |(name, input): &(&str, InputConfig)| (name.parse().unwrap(), input.clone());
    let config = inputs.iter().map(named).collect();
    let inputs = Inputs::new(&config, |_, _| Ok(std::io::empty())).unwrap();
    Scenario {
        world: World::new(Arc::new(inputs), 7),
        ..supply("continuous")
    }
}
