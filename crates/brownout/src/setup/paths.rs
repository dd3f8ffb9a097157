//! Rewrites the paths among a report's options to be relative to the current directory.
//!
//! Paths in a config file are relative to that file, and a report does not say where the file was.

use super::device::DEVICE;
use super::firmware::{EXAMPLE, FIRMWARE};
use super::scenario::INPUTS;
use super::supply::POWER;
use super::{built_in, strategy::STRATEGY};
use crate::Config;
use crate::config::AnyKey;
use brownout_configs::{DEVICES, STRATEGIES};
use brownout_world::Power;
use serde_json::{Map, Value};

/// `value` of the option `name`, rewritten if it is a path. It was given in the same place as `source`.
pub(crate) fn rebased(config: &Config, source: &AnyKey, name: &str, value: &str) -> String {
    let is_file = match name {
        _ if name == FIRMWARE.name => !value.starts_with(EXAMPLE),
        _ if name == DEVICE.name => {
            built_in::find(value, DEVICES).is_none() && super::device::relative(value).is_none()
        }
        _ if name == STRATEGY.name => built_in::find(value, STRATEGIES).is_none(),
        _ => name.ends_with(".csv") || name.ends_with(".image"),
    };
    match value.parse() {
        Ok(Power::Trace(path)) if name == POWER.name => {
            Power::Trace(config.path_from_here(source, path)).to_string()
        }
        _ if is_file => config.path_from_here(source, value).display().to_string(),
        _ => value.to_owned(),
    }
}

/// Rewrites every path among the `options` that a report lists.
pub(crate) fn rebase(config: &Config, options: &mut Map<String, Value>) {
    for key in [
        &FIRMWARE as &AnyKey,
        &DEVICE,
        &STRATEGY,
        &POWER,
        &INPUTS,
        &super::board::CHIPS,
    ] {
        if let Some(value) = options.get_mut(key.name) {
            rebase_within(config, key, key.name, value);
        }
    }
}

fn rebase_within(config: &Config, key: &AnyKey, name: &str, value: &mut Value) {
    match value {
        Value::String(text) => *text = rebased(config, key, name, text),
        Value::Array(items) => {
            (items.iter_mut()).for_each(|item| rebase_within(config, key, name, item));
        }
        Value::Object(table) => {
            for (inner, value) in table {
                rebase_within(config, key, &format!("{name}.{inner}"), value);
            }
        }
        _ => {}
    }
}
