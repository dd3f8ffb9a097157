//! The options that say when power fails, and for how long.

use crate::config::{Group, Key, Many, One};
use crate::{Config, Error};
use brownout_units::{Count, Cycles, Time, Volts};
use brownout_world::Power;
use std::collections::BTreeSet;
use std::fmt::Display;

pub(crate) const POWER: Key<One<Power>> = Key::text("power",
    "SPEC",
    "When power fails. `continuous`: never. `every:N`, `random:MIN..MAX` or `poisson:MEAN`: after so many cycles of each boot. `at:A,B`: at these cycles, counted over all boots. `constant:200uW` or `trace:FILE`: when the capacitor that this harvest charges runs down",
)
.default("continuous");
pub(crate) const OFF_TIME: Key<One<Time>> = Key::text(
    "off-time",
    "TIME",
    "How long an outage lasts, if --power is given in cycles",
)
.default("50ms");
pub(crate) const SRAM_RETENTION: Key<One<Time>> = Key::text(
    "sram-retention",
    "TIME",
    "SRAM keeps its contents through an outage shorter than this. By default it is always lost, and `check` tries both",
);
pub(crate) const SEED: Key<One<Count>> = Key::count("seed",
    "N",
    "Seeds the failures, the offset into a trace, the random inputs, and the garbage in unsaved state",
)
.default("1");

pub(super) const CHECKPOINT_AT: Key<Many> = Key::list(
    "checkpoint-at",
    "A,B",
    "Make the strategy's timer or low-voltage trigger fire at these cycles. Replay commands use this",
);

const VOLTAGE_AT: Key<Many> = Key::list(
    "voltage-at",
    "CYCLE=VOLTS",
    "Hold the supply at this voltage from this cycle until the next failure. Replay commands use this. Repeatable",
);

pub(super) const DIP_AT: Key<Many> = Key::list(
    "dip-at",
    "A,B",
    "Make the failures at these cycles mere dips, after which SYSRSTIV shows the supervisor and not a brownout. Replay commands use this",
);

pub(crate) const GROUP: Group = Group {
    heading: "Supply",
    keys: &[
        &POWER,
        &OFF_TIME,
        &SRAM_RETENTION,
        &SEED,
        &CHECKPOINT_AT,
        &VOLTAGE_AT,
        &DIP_AT,
    ],
};

/// The cycles that `key` lists, in ascending order.
pub(super) fn moments(config: &Config, key: &Key<Many>) -> Result<Vec<Cycles>, Error> {
    let lists = config.list(key)?;
    let moments = lists
        .iter()
        .flat_map(|list| list.split(','))
        .map(|text| text.parse().map(|Count(at)| Cycles(at)));
    let ascending: Result<BTreeSet<_>, _> = moments.collect();
    Ok(ascending
        .map_err(|problem| config.refuse(key, problem))?
        .into_iter()
        .collect())
}

/// The changes of `--voltage-at`, in order of time.
pub(super) fn voltages(config: &Config, power: &Power) -> Result<Vec<(Cycles, Volts)>, Error> {
    let mut voltages = Vec::new();
    for text in config.list(&VOLTAGE_AT)? {
        let refuse = |problem: &dyn Display| config.refuse(&VOLTAGE_AT, problem);
        let (cycle, voltage) =
            (text.split_once('=')).ok_or_else(|| refuse(&"write it like 1200=2.1V"))?;
        if !matches!(power, Power::Continuous | Power::At(_)) {
            return Err(refuse(
                &"this --power sets the voltage itself; use --power continuous or at:A,B",
            ));
        }
        let Count(cycle) = cycle.parse().map_err(|problem| refuse(&problem))?;
        voltages.push((
            Cycles(cycle),
            voltage.parse().map_err(|problem| refuse(&problem))?,
        ));
    }
    voltages.sort_by_key(|&(cycle, _)| cycle);
    Ok(voltages)
}
