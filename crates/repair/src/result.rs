//! What `repair` reports.

use brownout_check::CheckResult;
use brownout_judge::{Kind, Location};
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::BTreeSet;

/// What `repair` reports.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RepairResult {
    /// The checkpoints that were added, in the order of their addresses.
    pub added: Vec<Added>,
    /// The cycles of the firmware's own work in the run that their costs are from.
    pub work_cycles: u64,
    /// The cycles that every interval was made to fit, if a supply was given.
    pub charge_cycles: Option<u64>,
    /// What no checkpoint could be found for.
    pub unmended: Vec<String>,
    /// Whether it does what the original does on continuous power, with the inputs that the config gives.
    pub matches_original: bool,
    /// The kinds of anomaly that the model of these checkpoints has. It can name causes that the check of a built-in runtime cannot.
    pub in_model: BTreeSet<Kind>,
    /// The check of what was written.
    pub check: CheckResult,
}

/// One checkpoint that was added.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Added {
    /// Its instruction.
    pub location: Location,
    /// Where and when it is taken.
    pub position: Position,
    /// A hazard that it mends; null if it is there to make intervals fit a charge.
    pub hazard: Option<Parted>,
    /// How often it saves in the run on continuous power, or in the traced parts of a long one.
    pub saves: u64,
    /// Its cycles in that run, by the model.
    pub cycles: u64,
}

/// Where and when a checkpoint is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Position {
    /// Before the instruction.
    Before,
    /// Between its read and its write.
    Inside,
    /// Before it, once in about so many passes.
    Every(u64),
}

/// A read, and a later write that changes what it read.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Parted {
    /// The variable, or else its address.
    pub variable: String,
    /// The read; null if it is no instruction's.
    pub read: Option<Location>,
    /// The write, likewise.
    pub write: Option<Location>,
}
