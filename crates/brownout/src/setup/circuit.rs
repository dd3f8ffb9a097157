//! The capacitor, and the circuit around it.

use super::trace::TRACE_GROUP;
use crate::config::{AnyKey, Group, Key, One, Switch};
use crate::{Config, Error};
use brownout_sim::Circuit;
use brownout_units::{Amperes, Farads, Ohms, Share, Volts};
use brownout_world::{CapacitorConfig, Harvest, Power};

pub(crate) const CAPACITOR: Key<One<Farads>> = Key::text(
    "capacitor",
    "FARADS",
    "The capacitor that --power constant:WATTS or trace:FILE charges",
)
.default("10uF");
const ON: Key<One<Volts>> = Key::text(
    "on-voltage",
    "VOLTS",
    "The device starts when the supply rises to this",
)
.default("3V");
const OFF: Key<One<Volts>> = Key::text(
    "off-voltage",
    "VOLTS",
    "The device stops when the supply falls to this",
)
.default("1.8V");
const CLAMP: Key<One<Volts>> = Key::text(
    "clamp-voltage",
    "VOLTS",
    "The capacitor charges no higher than this",
)
.default("3.6V");
const INITIAL: Key<One<Volts>> = Key::text(
    "initial-voltage",
    "VOLTS",
    "The capacitor's voltage when the run begins",
)
.default("0V");
const LEAKAGE: Key<One<Amperes>> =
    Key::text("leakage", "AMPERES", "The capacitor's leakage current").default("0A");
const ESR: Key<One<Ohms>> = Key::text(
    "esr",
    "OHMS",
    "The capacitor's series resistance, across which a burst of current can bring the supply down",
)
.default("0ohm");
const EFFICIENCY: Key<One<Share>> = Key::text(
    "efficiency",
    "SHARE",
    "The share of harvested power that the converter delivers",
)
.default("1");
pub(crate) const ENERGY: Key<Switch> = Key::switch(
    "energy",
    "Report energy even if --power has no capacitor, taking the supply to be 3V",
);

pub(crate) const GROUP: Group = Group {
    heading: "Energy",
    keys: &[
        &CAPACITOR,
        &ON,
        &OFF,
        &CLAMP,
        &INITIAL,
        &LEAKAGE,
        &ESR,
        &EFFICIENCY,
        &ENERGY,
    ],
};

/// For a command that chooses the capacitor itself.
pub(crate) const UNSIZED_GROUP: Group = Group {
    heading: "Energy",
    keys: &[&ON, &OFF, &CLAMP, &INITIAL, &LEAKAGE, &ESR, &EFFICIENCY],
};

/// The circuit, which `trace` charges if the supply is one.
pub(crate) fn circuit(config: &Config, trace: Option<Harvest>) -> Result<Circuit, Error> {
    let capacitor = CapacitorConfig {
        capacitance: config.value(&CAPACITOR)?,
        on: config.value(&ON)?,
        off: config.value(&OFF)?,
        clamp: config.value(&CLAMP)?,
        initial: config.value(&INITIAL)?,
        leakage: config.value(&LEAKAGE)?,
        esr: config.value(&ESR)?,
        efficiency: config.value(&EFFICIENCY)?.0,
    };
    let mut circuit = Circuit::new(capacitor, trace).map_err(Error::new)?;
    circuit.is_metered = config.is_on(&ENERGY)?;
    Ok(circuit)
}

/// A note that names the options of the capacitor or the trace that were given, but that `power` does not use.
pub(crate) fn unused_options_note(config: &Config, power: &Power) -> Option<String> {
    let (keys, needed): (&[&AnyKey], _) = match power {
        Power::Trace(_) => return None,
        Power::Constant(_) => (&[], "trace:FILE"),
        _ => (
            &[&CAPACITOR, &CLAMP, &INITIAL, &LEAKAGE, &ESR, &EFFICIENCY],
            "constant:WATTS or trace:FILE",
        ),
    };
    let given = keys
        .iter()
        .chain(TRACE_GROUP.keys)
        .filter(|key| config.differs_from_default(key));
    let flags: Vec<_> = given.map(|key| key.flag()).collect();
    (!flags.is_empty()).then(|| {
        format!(
            "{} had no effect without --power {needed}",
            flags.join(", ")
        )
    })
}
