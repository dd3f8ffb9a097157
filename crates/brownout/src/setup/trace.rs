//! The harvest trace of `--power trace:FILE`.

use super::supply::POWER;
use crate::config::{AnyKey, Group, Key, One, Switch};
use crate::{Config, Error, files, suggest};
use brownout_recordings::{Converter, Tracker};
use brownout_units::{Cancellation, Ohms, Share, Time};
use brownout_world::{Harvest, Trace, TraceConfig};
use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const UNIT: Key<One> = Key::text(
    "trace-unit",
    "UNIT",
    "The unit of the values, if the header lacks it: W, mW, uW, V, mV, W/m2, ...",
);
const PERIOD: Key<One<Time>> = Key::text(
    "trace-period",
    "TIME",
    "The time from one row to the next, in place of the time column",
);
const TIME_UNIT: Key<One> = Key::text(
    "trace-time-unit",
    "UNIT",
    "The unit of the time column, if the header lacks it: s, ms, us, ...",
);
const COLUMN: Key<One> = Key::text(
    "trace-column",
    "NAME|N",
    "The column to read if there are several, or the node of a Bonito file",
);
const LOAD: Key<One<Ohms>> = Key::text(
    "trace-load",
    "OHMS",
    "For a trace of voltage, the load resistor across which it was recorded",
);
const RESISTANCE: Key<One<Ohms>> = Key::text(
    "trace-resistance",
    "OHMS",
    "For a trace of voltage, the series resistance through which it charges the capacitor",
);
pub(crate) const PANEL_CM2: Key<One<f64>> = Key::text(
    "trace-panel-cm2",
    "AREA",
    "For irradiance, the panel's area in square centimetres",
);
const PANEL_EFFICIENCY: Key<One<Share>> = Key::text(
    "trace-panel-efficiency",
    "SHARE",
    "The share of irradiance that the panel turns into power",
);
const TRACKER: Key<One<Tracker>> = Key::text(
    "trace-tracker",
    "NAME",
    "For an HDF5 file of I-V curves, the power point tracker: cv:2V, voc:80%, perturb or optimal",
);
const CONVERTER: Key<One<Converter>> = Key::text(
    "trace-converter",
    "CHIP",
    "For an HDF5 file, the converter between the harvester and the capacitor: bq25504 or bq25570",
);
const OFFSET: Key<One<Time>> = Key::text(
    "trace-offset",
    "TIME",
    "How far into the trace the run begins. By default each seed has its own offset, and seed 1 has none",
);
const ONCE: Key<Switch> = Key::switch(
    "trace-once",
    "End the run when the trace ends, instead of repeating the trace",
);

pub(crate) const TRACE_GROUP: Group = Group {
    heading: "Harvest trace",
    keys: &[
        &UNIT,
        &PERIOD,
        &TIME_UNIT,
        &COLUMN,
        &LOAD,
        &RESISTANCE,
        &PANEL_CM2,
        &PANEL_EFFICIENCY,
        &TRACKER,
        &CONVERTER,
        &OFFSET,
        &ONCE,
    ],
};

/// The traces that have been read, each under its file and the options that decide its rows.
#[derive(Default)]
pub(crate) struct Traces(HashMap<(PathBuf, Vec<Vec<String>>), Arc<Trace>>);

/// The key and the value in `unit=mW`, if it sets an option for one trace.
pub(crate) fn own_option(text: &str) -> Option<(&'static AnyKey, &str)> {
    let (name, value) = text
        .split_once('=')
        .or((text.trim() == "once").then_some((text, "true")))?;
    let key = TRACE_GROUP
        .keys
        .iter()
        .find(|key| key.name.strip_prefix("trace-") == Some(name.trim()));
    Some((key?, value.trim()))
}

/// The file in `FILE,unit=mW,period=1ms`, and `config` with the options that follow it.
pub(super) fn locate(config: &Config, given: &Path) -> Result<(PathBuf, Config), Error> {
    let (given, mut config) = (given.to_string_lossy(), config.clone());
    let mut file = &*given;
    while let Some((rest, (key, value))) = file
        .rsplit_once(',')
        .and_then(|(rest, last)| Some((rest, own_option(last)?)))
    {
        (file, config) = (rest, config.with(key, value, &POWER));
    }
    let path = config.locate(&POWER, file)?;
    match file
        .rsplit_once(',')
        .and_then(|(_, last)| last.split_once('='))
    {
        Some((name, _)) if !path.exists() => {
            let known = Vec::from_iter(
                TRACE_GROUP
                    .keys
                    .iter()
                    .map(|key| key.name.trim_start_matches("trace-")),
            );
            Err(config.refuse(&POWER, suggest::unknown("option of a trace", name, &known)))
        }
        _ => Ok((path, config)),
    }
}

impl Traces {
    /// What the file at `path` gives under the options of `config`.
    pub(super) fn harvest(&mut self, config: &Config, path: &Path) -> Result<Harvest, Error> {
        let deciding = [
            &PERIOD as &AnyKey,
            &TIME_UNIT,
            &COLUMN,
            &TRACKER,
            &CONVERTER,
        ]
        .map(|key| config.texts(key));
        let name = (
            path.to_owned(),
            deciding.into_iter().collect::<Result<_, _>>()?,
        );
        let trace = match self.0.get(&name) {
            Some(known) => known.clone(),
            None => Arc::new(read(config, path)?),
        };
        self.0.insert(name, trace.clone());
        let mut options = trace_config(config)?;
        let harvest = Harvest::new(trace.clone(), &options);
        let harvest = harvest.map_err(|problem| refuse(config, path, problem))?;
        // A trace that also plays without the resistor options is not of voltage, so they would be ignored.
        (options.load, options.resistance) = (None, None);
        if let Some(key) = [&LOAD, &RESISTANCE]
            .into_iter()
            .find(|&key| config.differs_from_default(key))
            && Harvest::new(trace, &options).is_ok()
        {
            let (path, name) = (path.display(), key.name.trim_start_matches("trace-"));
            return Err(config.refuse(key, format!(
                "it is for a trace of voltage, which {path} is not; leave it out, or give it to one trace alone, as in trace:FILE,{name}=30k"
            )));
        }
        Ok(harvest)
    }
}

fn refuse(config: &Config, path: &Path, problem: impl std::fmt::Display) -> Error {
    config.refuse(&POWER, format!("{}: {problem}", path.display()))
}

fn read(config: &Config, path: &Path) -> Result<Trace, Error> {
    let mut head = Vec::new();
    let opened = files::open(path).and_then(|file| file.take(8).read_to_end(&mut head));
    opened.map_err(|problem| refuse(config, path, problem))?;
    let is_hdf5 = brownout_recordings::is_hdf5(&head);
    let (misplaced, reason): ([&AnyKey; 2], _) = match is_hdf5 {
        true => (
            [&PERIOD, &TIME_UNIT],
            "an HDF5 file has its own times; leave this option out",
        ),
        false => (
            [&TRACKER, &CONVERTER],
            "it needs the voltage and the current of an HDF5 file; for a text trace, give --efficiency instead",
        ),
    };
    if let Some(key) = misplaced
        .into_iter()
        .find(|key| config.differs_from_default(key))
    {
        return Err(config.refuse(key, reason));
    } else if !is_hdf5 {
        let file = files::open_recording(path).map_err(|problem| refuse(config, path, problem))?;
        return Trace::read(file, &trace_config(config)?)
            .map_err(|problem| refuse(config, path, problem));
    }
    let options = brownout_recordings::Options {
        tracker: config.optional(&TRACKER)?,
        converter: config.optional(&CONVERTER)?,
        node: config.optional(&COLUMN)?,
    };
    let rows = brownout_recordings::read(path, &options, &mut Cancellation::poll);
    let rows = rows.map_err(|problem| refuse(config, path, problem))?;
    Ok(Trace::of_watts(
        Time(rows.period_nanoseconds),
        rows.offered,
        rows.delivered,
        rows.notes,
    ))
}

fn trace_config(config: &Config) -> Result<TraceConfig, Error> {
    Ok(TraceConfig {
        unit: config.optional(&UNIT)?,
        period: config.optional(&PERIOD)?,
        time_unit: config.optional(&TIME_UNIT)?,
        column: config.optional(&COLUMN)?,
        load: config.optional(&LOAD)?,
        resistance: config.optional(&RESISTANCE)?,
        panel_cm2: config.optional(&PANEL_CM2)?,
        panel_efficiency: config
            .optional(&PANEL_EFFICIENCY)?
            .map(|Share(share)| share),
        offset: config.optional(&OFFSET)?,
        repeat: Some(!config.is_on(&ONCE)?),
    })
}
