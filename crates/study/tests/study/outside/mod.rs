//! Inputs, outputs and peripheral state.

mod brute_force;
mod declared;
mod generated;
mod partial;

use crate::program::supply;
use brownout_sim::{Options, Scenario};
use brownout_study::{CheckResult, Extent, check};
use brownout_world::{InputConfig, Inputs, Value, World};
use std::sync::Arc;

/// An input that gives these values in turn.
fn values(values: &[f64]) -> InputConfig {
    InputConfig {
        values: Some(values.iter().copied().map(Value).collect()),
        ..InputConfig::default()
    }
}

/// Continuous power, with these inputs.
fn world_with(inputs: &[(&str, InputConfig)]) -> Scenario {
    let named = |(name, input): &(&str, InputConfig)| (name.parse().unwrap(), input.clone());
    let config = inputs.iter().map(named).collect();
    let inputs = Inputs::new(&config, |_| Ok(std::io::empty())).unwrap();
    Scenario {
        world: World::new(Arc::new(inputs), 7),
        ..supply("continuous")
    }
}

fn checked(options: &Options, scenario: &Scenario, depth: u32) -> CheckResult {
    let extent = Extent {
        depth,
        ..Extent::default()
    };
    check(options, scenario, extent, &|_, _| {}).unwrap()
}
