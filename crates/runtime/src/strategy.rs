//! A strategy as its TOML file states it: five independent choices.

use crate::Custom;
use brownout_isa::{Register, RegisterSet};
use brownout_units::Cycles;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// When to take a checkpoint, and what it holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Strategy {
    /// One line for `list strategies`.
    #[serde(default)]
    pub summary: String,
    /// When a checkpoint is taken.
    #[serde(default)]
    pub when: When,
    /// Which registers it holds.
    #[serde(default)]
    pub registers: Registers,
    /// Whether SP is left out where it is provably a constant.
    #[serde(default)]
    pub constant_sp: bool,
    /// How much volatile memory it holds.
    #[serde(default)]
    pub volatile: Volatile,
    /// Whether the program runs as if it had been linked with all its data in FRAM.
    #[serde(default)]
    pub sram_as_fram: bool,
    /// How FRAM is kept from showing a failed attempt's writes.
    #[serde(default)]
    pub fram: Fram,
    /// Who brings the peripherals back.
    #[serde(default)]
    pub peripherals: Peripherals,
    /// The sizes of the buffers, if FRAM is [buffered](Fram::Buffered).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub buffers: Option<Buffers>,
    /// What takes part, if registers are [spilled](Registers::Spill).
    #[serde(default, skip_serializing_if = "Spill::is_default")]
    pub spill: Spill,
    /// A user's mechanism, beside those that these choices stand for.
    #[serde(skip)]
    pub custom: Option<Custom>,
}

/// The occasions for a checkpoint. Any number of them can be combined.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct When {
    /// On entry to this function.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<String>,
    /// The same, but firmware that has no such function is accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tasks: Option<String>,
    /// On arrival at any of these symbols, addresses or source lines.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub at: Vec<String>,
    /// Between the reads and the writes of the instructions at these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inside: Vec<String>,
    /// Every so many passes of some places.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub countdown: Option<Countdown>,
    /// Before each instruction that closes a loop.
    #[serde(default)]
    pub latches: bool,
    /// Before each return.
    #[serde(default)]
    pub returns: bool,
    /// Makes `calls`, `tasks`, `at`, `latches` and `returns` check the voltage, and save only with less than this share of the charge left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub below: Option<f64>,
    /// Between every read and a later write that may change what it read.
    #[serde(default)]
    pub cuts: bool,
    /// Before a write for which the buffers have no room.
    #[serde(default)]
    pub full_buffer: bool,
    /// This many cycles after the last checkpoint or restore.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timer: Option<Cycles>,
    /// Whether that period follows the supply.
    #[serde(default)]
    pub adaptive: bool,
    /// Once, when only the reserve is left of the charge. The device then sleeps.
    #[serde(default)]
    pub low_voltage: bool,
    /// That reserve; by default enough for the longest instruction and the largest save.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reserve: Option<Cycles>,
    /// Whether the first boot takes a snapshot to find that reserve, as Hibernus++ does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub calibrate: bool,
    /// At the boundaries of RockClimb's regions, which are cut once they pass this many cycles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regions: Option<Cycles>,
    /// At HarvOS's triggers, which are about this many cycles apart, if the charge will not reach the next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub triggers: Option<Cycles>,
}

/// A counter that each checkpoint and each boot sets, and that places count down. The one that takes it below 0 saves.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Countdown {
    /// What it is set to.
    pub from: u16,
    /// Each place, with what it subtracts.
    pub at: BTreeMap<String, u16>,
}

/// Which registers a checkpoint holds, beside PC and SP.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Registers {
    /// Those that the analysis finds live.
    #[default]
    Live,
    /// SR and r4 to r15.
    All,
    /// SR if it is live. The others go to slots in FRAM as they are written.
    Spill,
}

/// The registers that are spilled, and the functions whose checkpoints rely on that. An empty list of
/// those that take part stands for all. The rest are saved where they are live.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Spill {
    registers: Vec<General>,
    except_registers: Vec<General>,
    pub(crate) functions: Vec<String>,
    pub(crate) except_functions: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[rustfmt::skip]
enum General { R4, R5, R6, R7, R8, R9, R10, R11, R12, R13, R14, R15 }

/// How FRAM is kept from showing a failed attempt's writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fram {
    /// It is not, unless by where checkpoints fall.
    #[default]
    Alone,
    /// What an interval puts at risk has a second version. A store whose address is hidden is logged.
    Versioned,
    /// Each store first logs what it replaces.
    UndoLog,
    /// Each store goes to a private copy, which a commit copies home.
    RedoLog,
    /// Hardware holds back each write to what was read first.
    Buffered,
}

/// The words that each of the tracking buffers holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Buffers {
    pub(crate) read_first: u8,
    pub(crate) write_first: u8,
    pub(crate) write_back: u8,
}

/// How much volatile memory a checkpoint holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Volatile {
    /// None of it.
    None,
    /// All of it.
    All,
    /// The allocated sections, the heap to its break and the stack from SP.
    #[default]
    InUse,
    /// The words of that which have been written since the last checkpoint.
    Changed,
    /// None, since each access goes to SRAM or FRAM so that FRAM is up to date by then.
    Mapped,
    /// None, but its dirty pages go to their homes in FRAM first, and come back as they are used.
    Paged,
}

/// Who sets the peripherals up again after a failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Peripherals {
    /// The firmware's `on_restore` function, if it has one.
    #[default]
    Hook,
    /// The runtime, which saves those in use.
    Saved,
}

/// Why a strategy cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum StrategyError {
    /// Its file is not TOML, or has a key or a value that does not exist.
    #[error("{0}")]
    Syntax(#[from] toml::de::Error),
    /// Its choices cannot work together.
    #[error("{0}")]
    Unworkable(&'static str),
}

impl When {
    /// Whether a checkpoint can fall before any instruction.
    pub(crate) fn is_anywhere(&self) -> bool {
        self.timer.is_some() || self.low_voltage || self.full_buffer
    }

    pub(crate) fn names_places(&self) -> bool {
        self.calls.is_some()
            || self.tasks.is_some()
            || !self.at.is_empty()
            || self.latches
            || self.returns
    }
}

impl Strategy {
    /// Reads a strategy's file.
    pub fn parse(text: &str) -> Result<Self, StrategyError> {
        let strategy: Self = toml::from_str(text)?;
        strategy.validate()?;
        Ok(strategy)
    }

    /// The strategy that ships under `name`.
    pub fn built_in(name: &str) -> Option<Self> {
        let (_, text) = brownout_configs::STRATEGIES
            .iter()
            .find(|(known, _)| *known == name)?;
        Some(Self::parse(text).expect("a test parses every built-in strategy"))
    }

    /// Whether the supply decides where some of its checkpoints fall.
    pub fn floats(&self) -> bool {
        self.is_anywhere() || self.when.below.is_some()
    }

    /// Whether the strategy never takes a checkpoint, so that the firmware is left to itself.
    pub fn is_never(&self) -> bool {
        self.when == When::default() && self.custom.is_none()
    }

    /// Whether a checkpoint can fall before any instruction.
    pub fn is_anywhere(&self) -> bool {
        self.when.is_anywhere() || self.custom.is_some()
    }

    /// Whether it relies on the analysis of the binary.
    pub fn trusts_analysis(&self) -> bool {
        self.registers != Registers::All
            || self.constant_sp
            || self.when.cuts
            || self.fram == Fram::Versioned
    }

    /// Changes the strategy so that it does not rely on the analysis, and returns the change in
    /// words.
    pub fn distrust_analysis(&mut self) -> &'static str {
        (self.registers, self.constant_sp) = (Registers::All, false);
        if !self.when.cuts && self.fram != Fram::Versioned {
            return "all registers are saved";
        }
        if self.volatile == Volatile::Mapped {
            self.volatile = Volatile::None;
        }
        if std::mem::take(&mut self.when.cuts) {
            self.when.timer.get_or_insert(Cycles(1000));
        }
        (self.fram, self.buffers, self.when.full_buffer) = (Fram::UndoLog, None, false);
        "all registers are saved and an undo log protects FRAM"
    }

    /// Whether its mechanisms keep track of anything between checkpoints.
    pub fn tracks(&self) -> bool {
        self.fram != Fram::Alone
            || matches!(self.volatile, Volatile::Changed | Volatile::Paged)
            || self.custom.is_some()
            || self.when.calibrate
            || !self.when.inside.is_empty()
            || self.when.countdown.is_some()
            || self.when.cuts
            || self.when.adaptive
            || self.registers == Registers::Spill
    }
}

impl General {
    fn named(name: &str) -> Option<Self> {
        toml::Value::from(name.to_lowercase()).try_into().ok()
    }
}

impl Default for Buffers {
    fn default() -> Self {
        Self {
            read_first: 16,
            write_first: 8,
            write_back: 4,
        }
    }
}

impl Spill {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// Adds the register or function `name` to the list of those that alone take part in spilling.
    pub fn include(&mut self, name: &str) {
        match General::named(name) {
            Some(register) => self.registers.push(register),
            None => self.functions.push(name.to_owned()),
        }
    }

    /// Keeps the register or function `name` from taking part.
    pub fn exclude(&mut self, name: &str) {
        match General::named(name) {
            Some(register) => self.except_registers.push(register),
            None => self.except_functions.push(name.to_owned()),
        }
    }

    pub(crate) fn chosen_registers(&self) -> RegisterSet {
        let set = |names: &[General]| {
            names
                .iter()
                .map(|&name| Register::new(4 + name as u8))
                .collect()
        };
        let only = if self.registers.is_empty() {
            RegisterSet::GENERAL
        } else {
            set(&self.registers)
        };
        only - set(&self.except_registers)
    }
}
