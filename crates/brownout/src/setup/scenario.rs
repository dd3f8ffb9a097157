//! The world around the chip: the supply and the inputs.

use super::board::{self, CHIPS, LOADS};
use super::supply::{
    CHECKPOINT_AT, DIP_AT, OFF_TIME, POWER, SEED, SRAM_RETENTION, moments, voltages,
};
use super::trace::{self, Traces};
use crate::config::{AnyKey, Group, Key, Many, One, Tables};
use crate::{Config, Error, files};
use brownout_device::Device;
use brownout_sim::Scenario;
use brownout_units::Count;
use brownout_world::{
    InputConfig, Inputs, InputsConfig, OutputsConfig, Override, Power, Source, Unit, World,
};
use serde_json::json;
use std::collections::{HashMap, hash_map::Entry};
use std::path::PathBuf;
use std::sync::Arc;

const UART_INPUT: Key<One> = Key::text(
    "uart-input",
    "TEXT",
    "Bytes that arrive on the UART. Other inputs go in the config's [inputs] tables",
);
pub(super) const INPUTS: Key<Tables<InputsConfig>> =
    Key::tables("inputs", "What ADC channels, pins and buses read");

const READING: Key<Many<Override>> = Key::list(
    "reading",
    "INPUT@N=VALUE",
    "Set the Nth reading of an input, counted from 0; N+COUNT sets several. Replay commands use this. Repeatable",
);
const OUTPUTS: Key<Tables<OutputsConfig>> = Key::tables(
    "outputs",
    "The buses, pins and functions whose output is compared, and whether each is safe to repeat",
);

const ANY_UART: Source = Source::Uart(Unit::ANY);

pub(crate) const INPUT_GROUP: Group = Group {
    heading: "Inputs",
    keys: &[&UART_INPUT, &READING, &INPUTS, &OUTPUTS, &CHIPS, &LOADS],
};

/// The recordings that the scenarios of one table share.
#[derive(Default)]
pub(crate) struct RecordingCache {
    traces: Traces,
    /// The inputs, each under the text of the options that it was made from.
    inputs: HashMap<String, Arc<Inputs>>,
}

impl RecordingCache {
    fn inputs(&mut self, config: &Config) -> Result<Arc<Inputs>, Error> {
        let name = json!([
            config.raw(&INPUTS),
            config.raw(&UART_INPUT),
            config.raw(&CHIPS)
        ])
        .to_string();
        Ok(match self.inputs.entry(name) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(Arc::new(inputs(config)?)).clone(),
        })
    }
}

pub(crate) fn scenario(config: &Config) -> Result<Scenario, Error> {
    with_cache(config, &mut RecordingCache::default())
}

/// Like [`scenario`], but a recording that is in `cache` is not read again.
pub(crate) fn with_cache(config: &Config, cache: &mut RecordingCache) -> Result<Scenario, Error> {
    let (power, harvest) = match config.value(&POWER)? {
        Power::Trace(given) => {
            // The path keeps its `,unit=...` suffixes, because a replay command repeats it.
            let as_given = config.path_from_here(&POWER, &given);
            let (path, config) = trace::locate(config, &given)?;
            let harvest = cache.traces.harvest(&config, &path)?;
            (Power::Trace(as_given), Some(harvest))
        }
        power => (power, None),
    };
    let Count(seed) = config.value(&SEED)?;
    let mut world = World::new(cache.inputs(config)?, seed);
    world.mount(board::board(config, world.inputs())?);
    world.declare_outputs(config.table(&OUTPUTS)?);
    for reading in config.list(&READING)? {
        if !world.is_configured(reading.source) && !world.open(reading.source) {
            return Err(config.refuse(
                &READING,
                format!(
                    "the config's [inputs] give `{}` no values; add a table for it there",
                    reading.source
                ),
            ));
        }
        world.override_reading(reading);
    }
    let dips = moments(config, &DIP_AT)?;
    if let Power::At(failures) = &power
        && let Some(stray) = dips.iter().find(|dip| !failures.contains(dip))
    {
        return Err(config.refuse(
            &DIP_AT,
            format!("--power has no failure at cycle {stray}; add that cycle to its at: list"),
        ));
    }
    Ok(Scenario {
        circuit: super::circuit::circuit(config, harvest)?,
        voltages: voltages(config, &power)?,
        power,
        off_time: config.value(&OFF_TIME)?,
        sram_retention: config.optional(&SRAM_RETENTION)?,
        seed,
        world,
        checkpoints: moments(config, &CHECKPOINT_AT)?,
        dips,
    })
}

/// The files that [`scenario`] reads.
pub(crate) fn files(config: &Config) -> Result<Vec<PathBuf>, Error> {
    let mut paths = Vec::new();
    if let Power::Trace(path) = config.value(&POWER)? {
        paths.push(trace::locate(config, &path)?.0);
    }
    let inputs = config.table(&INPUTS)?;
    for path in inputs.into_values().filter_map(|input| input.csv) {
        paths.push(config.locate(&INPUTS, path)?);
    }
    let chips = config.table(&CHIPS)?;
    for (name, chip) in &chips {
        for path in chip
            .inputs(name)
            .filter_map(|it| it.1.csv)
            .chain(chip.image.clone())
        {
            paths.push(config.locate(&CHIPS, path)?);
        }
    }
    Ok(paths)
}

/// Refuses an input that the firmware could never read on `device`.
pub(super) fn check_inputs(config: &Config, device: &Device) -> Result<(), Error> {
    let inputs = config.table(&INPUTS)?;
    let typed = config.optional(&UART_INPUT)?;
    let listed = inputs
        .into_keys()
        .map(|source| (&INPUTS as &AnyKey, source));
    let mut all = listed.chain(typed.map(|_| (&UART_INPUT as &AnyKey, ANY_UART)));
    all.try_for_each(|(key, source)| {
        brownout_sim::check_source(device, source).map_err(|problem| config.refuse(key, problem))
    })
}

fn inputs(config: &Config) -> Result<Inputs, Error> {
    let mut inputs = config.table(&INPUTS)?;
    if let Some(text) = config.optional(&UART_INPUT)? {
        let InputConfig {
            policy,
            max_age,
            group,
            ..
        } = inputs.remove(&ANY_UART).unwrap_or_default();
        inputs.insert(
            ANY_UART,
            InputConfig {
                policy,
                max_age,
                group,
                ..InputConfig::from_text(&text)
            },
        );
    }
    let chips = config.table(&CHIPS)?;
    inputs.extend(chips.iter().flat_map(|(name, chip)| chip.inputs(name)));
    let key = |source| -> &AnyKey {
        if matches!(source, Source::Chip(_)) {
            &CHIPS
        } else {
            &INPUTS
        }
    };
    let inputs = Inputs::new(&inputs, |source, path| {
        files::open_recording(
            &config
                .locate(key(source), path)
                .map_err(std::io::Error::other)?,
        )
    });
    inputs.map_err(|problem| config.refuse(key(problem.input), problem))
}
