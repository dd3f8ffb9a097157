//! `--sweep`: every combination of some values of some options.

use super::keys::{RUNS, SWEEP};
use crate::config::{self, AnyKey, Shape};
use crate::setup::{self, paths, trace};
use crate::{Config, Error, suggest};
use serde_json::Value;
use std::collections::BTreeMap;

const MAX_CELLS: usize = 20_000;

/// Refuses a table with too many rows.
pub(super) fn check_count(cells: usize) -> Result<(), Error> {
    match cells > MAX_CELLS {
        true => Err(Error::new(format!(
            "the table would have more than the limit of {MAX_CELLS} rows; split the sweep"
        ))),
        false => Ok(()),
    }
}

/// One combination of swept values, and the config that has them.
#[derive(Clone)]
pub(super) struct Point {
    pub config: Config,
    pub values: BTreeMap<String, String>,
}

/// The values in `A,B,C`. The commas inside `at:10,20` and `trace:FILE,unit=mW` do not separate values.
pub(super) fn split(list: &str) -> Vec<String> {
    let mut values: Vec<String> = Vec::new();
    for value in list
        .split(',')
        .map(str::trim)
        .filter(|value| !value.is_empty())
    {
        match values.last_mut() {
            Some(last)
                if last.to_lowercase().starts_with("at:")
                    && value.starts_with(|c: char| c.is_ascii_digit())
                    || trace::own_option(value).is_some() =>
            {
                *last += &format!(",{value}");
            }
            _ => values.push(value.to_owned()),
        }
    }
    values
}

/// `config`, with a `[sweep]` table spelled as on the command line.
pub(super) fn as_flags(config: &Config) -> Config {
    fn flatten(name: &str, value: &Value, flags: &mut Vec<String>) {
        let text = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), String::from)
        };
        match value {
            Value::Object(table) => table
                .iter()
                .for_each(|(key, value)| flatten(&format!("{name}.{key}"), value, flags)),
            Value::Array(values) => flags.push(format!(
                "{}={}",
                &name[1..],
                values.iter().map(text).collect::<Vec<_>>().join(",")
            )),
            value => flags.push(format!("{}={}", &name[1..], text(value))),
        }
    }
    let Some(table @ Value::Object(_)) = config.raw(&SWEEP) else {
        return config.clone();
    };
    let mut flags = Vec::new();
    flatten("", table, &mut flags);
    config.with(&SWEEP, flags, &SWEEP)
}

/// The sweeps, with their paths as seen from the current directory.
pub(super) fn rebased(config: &Config) -> Result<Vec<String>, Error> {
    let rebase = |sweep: String| {
        let (name, values) = parts(&sweep)?;
        let (key, path) = target(name).ok()?;
        // A path inside a table resolves from where that table was given, and not from where the sweep was.
        let source = path.map_or(&SWEEP as &AnyKey, |_| key);
        let values = values
            .iter()
            .map(|it| paths::rebased(config, source, name, it));
        Some(format!("{name}={}", values.collect::<Vec<_>>().join(",")))
    };
    Ok(config
        .list(&SWEEP)?
        .into_iter()
        .filter_map(rebase)
        .collect())
}

/// The name and the values in `KEY=A,B`.
fn parts(sweep: &str) -> Option<(&str, Vec<String>)> {
    let (name, values) = sweep.split_once('=')?;
    let values = Some(split(values)).filter(|values| !values.is_empty())?;
    Some((name.trim().trim_start_matches("--"), values))
}

/// Every combination. With no sweep there is exactly one.
pub(super) fn points(config: &Config) -> Result<Vec<Point>, Error> {
    let mut points = vec![Point {
        config: config.clone(),
        values: BTreeMap::new(),
    }];
    for sweep in config.list(&SWEEP)? {
        let refuse = |problem| config.refuse(&SWEEP, problem);
        let (name, values) = parts(&sweep).ok_or_else(|| {
            refuse(format!(
                "{sweep:?} is not a sweep; write it like period=1000,2000,4000"
            ))
        })?;
        let (key, path) = target(name).map_err(refuse)?;
        let name = [key.name]
            .into_iter()
            .chain(path)
            .collect::<Vec<_>>()
            .join(".");
        if points[0].values.contains_key(&name) {
            return Err(refuse(format!(
                "`{name}` is swept twice; give all its values in one sweep"
            )));
        }
        check_count(points.len().saturating_mul(values.len()))?;
        let combinations = points
            .iter()
            .flat_map(|point| values.iter().map(move |value| (point, value)));
        let combine = |(point, value): (&Point, &String)| {
            let mut values = point.values.clone();
            values.insert(name.clone(), value.clone());
            Point {
                config: apply(&point.config, key, path, value),
                values,
            }
        };
        points = combinations.map(combine).collect();
    }
    Ok(points)
}

/// The option that `name` begins with, and the path into its tables.
fn target(name: &str) -> Result<(&'static AnyKey, Option<&str>), String> {
    let (first, path) = name
        .split_once('.')
        .map_or((name, None), |(first, path)| (first, Some(path)));
    let keys = || config::keys(setup::REPLAYED).chain([&RUNS as &AnyKey]);
    let key = keys().find(|key| key.name == first.replace('_', "-"));
    let key = key.ok_or_else(|| {
        suggest::unknown(
            "option",
            first,
            &keys().map(|key| key.name).collect::<Vec<_>>(),
        )
    })?;
    match (key.shape == Shape::Table, path) {
        (true, None) => Err(format!(
            "name one value in `{first}`, as in {first}.NAME.KEY"
        )),
        (false, Some(_)) => Err(format!(
            "`{first}` has no parts to name after a dot; write it like {first}=A,B"
        )),
        _ => Ok((key, path)),
    }
}

fn apply(config: &Config, key: &AnyKey, path: Option<&str>, value: &str) -> Config {
    let Some(path) = path else {
        return config.with(key, value, &SWEEP);
    };
    // The name of an input can have a dot of its own, as P1.0 has.
    let mut steps: Vec<&str> = Vec::new();
    let mut start = 0;
    for (at, _) in path
        .match_indices('.')
        .filter(|&(at, _)| !path[at + 1..].starts_with(|c: char| c.is_ascii_digit()))
    {
        steps.push(&path[start..at]);
        start = at + 1;
    }
    steps.push(&path[start..]);
    config.with_nested(
        key,
        &steps,
        serde_json::from_str(value).unwrap_or_else(|_| value.into()),
    )
}
