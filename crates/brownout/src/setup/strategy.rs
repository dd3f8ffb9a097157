//! The checkpoint strategy, and the options that adjust it.

use super::built_in;
use crate::config::{AnyKey, Group, Key, Many, One, Switch};
use crate::{Config, Error};
use brownout_firmware::Firmware;
use brownout_runtime::{Registers, Spill, Strategy};
use brownout_units::{Count, Cycles};
use serde::Deserialize;
use serde::de::value::{self, StrDeserializer};
use std::str::FromStr;

pub(crate) const STRATEGY: Key<One> = Key::text(
    "strategy",
    "NAME|FILE",
    "When to checkpoint and what to save (see `brownout list strategies`). By default `manual` if the firmware has a function `checkpoint`, else `none`",
);
pub(crate) const REGISTERS: Key<One<RegisterChoice>> = Key::text(
    "registers",
    "live|all|spill",
    "Which registers a checkpoint saves, in place of the strategy's choice: the live ones, all, or `spill` to copy each to FRAM as it is written",
);
const CONSTANT_SP: Key<Switch> = Key::switch(
    "constant-sp",
    "Leave SP out of a checkpoint where it is provably the same on every path",
);
pub(crate) const PERIOD: Key<One<Count>> = Key::count(
    "period",
    "CYCLES",
    "The period of the strategy's checkpoint timer",
);
pub(crate) const RESERVE: Key<One<Count>> = Key::count(
    "reserve",
    "CYCLES",
    "The cycles that are left of a charge when a low-voltage strategy begins to save",
);
pub(crate) const THRESHOLD: Key<One<f64>> = Key::text(
    "threshold",
    "SHARE",
    "A strategy that checks the voltage saves when less than this share of a charge is left, such as 0.25",
);
pub(crate) const SPILL: Key<Many> = Key::list(
    "spill",
    "REGISTER|FUNCTION",
    "With --registers spill: spill only this register, or only for checkpoints in this function. Repeatable",
);
pub(crate) const NO_SPILL: Key<Many> = Key::list(
    "no-spill",
    "REGISTER|FUNCTION",
    "With --registers spill: do not spill this register, or not for checkpoints in this function. Repeatable",
);
pub(crate) const SRAM_AS_FRAM: Key<Switch> = Key::switch(
    "sram-as-fram",
    "Run as if the firmware had been linked with all its data in FRAM",
);
pub(crate) const TO_FRAM: Key<Many> = Key::list(
    "to-fram",
    "VARIABLE",
    "Treat a variable, or ADDRESS+LENGTH, as non-volatile. Repeatable",
);
pub(crate) const TO_SRAM: Key<Many> = Key::list(
    "to-sram",
    "VARIABLE",
    "Treat a variable, or ADDRESS+LENGTH, as volatile. Repeatable",
);

pub(crate) const CHECKPOINT_FUNCTION: Key<Many> = Key::list(
    "checkpoint-function",
    "NAME",
    "A function of the firmware's own runtime, whose cycles count as checkpoints. It may end in *. Repeatable",
);
pub(crate) const RESTORE_FUNCTION: Key<Many> = Key::list(
    "restore-function",
    "NAME",
    "A function of the firmware's own runtime, whose cycles count as restores. It may end in *. Repeatable",
);

pub(crate) const GROUP: Group = Group {
    heading: "Checkpoints",
    keys: &[
        &STRATEGY,
        &REGISTERS,
        &CONSTANT_SP,
        &PERIOD,
        &RESERVE,
        &THRESHOLD,
        &SPILL,
        &NO_SPILL,
        &SRAM_AS_FRAM,
        &TO_FRAM,
        &TO_SRAM,
        &CHECKPOINT_FUNCTION,
        &RESTORE_FUNCTION,
    ],
};

/// The value of `--registers`: what a strategy file takes, in any letter case.
pub(crate) struct RegisterChoice(Registers);

impl FromStr for RegisterChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed =
            Registers::deserialize(StrDeserializer::<value::Error>::new(&text.to_lowercase()));
        parsed
            .map(Self)
            .map_err(|problem| problem.to_string().replace("variant", "choice"))
    }
}

type Fits = fn(&Strategy) -> bool;

/// The options that only some strategies have a use for, each with the test of whether one has.
pub(crate) const TUNING: [(&AnyKey, Fits); 5] = [
    (&PERIOD, |strategy| strategy.when.timer.is_some()),
    (&RESERVE, |strategy| strategy.when.low_voltage),
    (&THRESHOLD, |strategy| strategy.when.below.is_some()),
    (&SPILL, |strategy| strategy.registers == Registers::Spill),
    (&NO_SPILL, |strategy| strategy.registers == Registers::Spill),
];

/// The strategy's name, and the strategy as the other options adjust it.
pub(super) fn choose(config: &Config, firmware: &Firmware) -> Result<(String, Strategy), Error> {
    let default = if firmware
        .symbol("checkpoint")
        .is_some_and(|symbol| firmware.function_at(symbol.address).is_some())
        && !brownout_runtime::is_built_into(firmware)
    {
        "manual"
    } else {
        "none"
    };
    let name = config
        .optional(&STRATEGY)?
        .unwrap_or_else(|| config.custom_names().last().unwrap_or(default).to_owned());
    let mut strategy = match config.custom_strategy(&name) {
        Some(custom) => custom.clone(),
        None => built_in::or_file(
            config,
            &STRATEGY,
            &name,
            brownout_configs::STRATEGIES,
            Strategy::parse,
        )?,
    };

    if let Some(RegisterChoice(registers)) = config.optional(&REGISTERS)? {
        strategy.registers = registers;
    }
    if let Some(Count(period)) = config.optional(&PERIOD)? {
        if strategy.when.timer.is_none() {
            return Err(config.refuse(
                &PERIOD,
                format!("the strategy `{name}` has no timer; leave this out, or use one that has, such as `periodic`"),
            ));
        }
        strategy.when.timer = Some(Cycles(period));
        strategy
            .validate()
            .map_err(|problem| config.refuse(&PERIOD, problem))?;
    }
    if let Some(Count(reserve)) = config.optional(&RESERVE)? {
        strategy.when.reserve = Some(Cycles(reserve));
    }
    if let Some(share) = config.optional(&THRESHOLD)? {
        if strategy.when.below.replace(share).is_none() {
            let problem = format!(
                "the strategy `{name}` does not check the voltage; leave this out, or use one that does, such as `mementos`"
            );
            return Err(config.refuse(&THRESHOLD, problem));
        }
        strategy
            .validate()
            .map_err(|problem| config.refuse(&THRESHOLD, problem))?;
    }
    for (key, choose) in [
        (&SPILL, Spill::include as fn(&mut Spill, &str)),
        (&NO_SPILL, Spill::exclude),
    ] {
        for name in config.list(key)?.iter().flat_map(|list| list.split(',')) {
            if strategy.registers != Registers::Spill {
                return Err(config.refuse(key, "it needs --registers spill"));
            }
            choose(&mut strategy.spill, name.trim());
        }
    }
    strategy.constant_sp |= config.is_on(&CONSTANT_SP)?;
    strategy.sram_as_fram |= config.is_on(&SRAM_AS_FRAM)?;
    strategy
        .validate()
        .map_err(|problem| Error::new(format!("strategy `{name}`: {problem}")))?;
    Ok((name, strategy))
}
