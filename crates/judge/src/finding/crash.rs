//! The extra details of a finding in firmware with its own runtime: where power failed, and what it
//! left half done.

use super::Location;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The failure of a witness that is to blame, and what came of it. Values are written as their types have them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Crash {
    /// Which of the witness's failures it is, from 1. Later ones only bring the harm to light.
    pub failure: u64,
    /// The instruction that was next when power failed, with its callers.
    pub failed_at: Location,
    /// The last writes to non-volatile memory that had landed, in order. If the finding has a `write`,
    /// that is the last of them: a failure before it does no harm.
    pub landed: Vec<Store>,
    /// The next ones, which had not.
    pub pending: Vec<Store>,
    /// The later write after which a failure does no harm again.
    pub awaited: Option<Store>,
    /// Whether it is output that is awaited instead.
    pub awaits_output: bool,
    /// A value of several words, of which only some had been written.
    pub torn: Option<Torn>,
    /// In words, the change to a chip's memory that the failure cut short, or that was the last change before it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chip: Option<String>,
    /// In words, the work that a chip with its own power was still at when power came back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub busy_chip: Option<String>,
    /// A write that saved something which is not read after the reboot.
    pub unread: Option<Store>,
    /// What the finding's `read` has read.
    pub misread: Option<Misread>,
    /// The assertion, fault or hang that the run ended in, with its callers.
    pub broke_at: Option<Location>,
}

/// One write to non-volatile memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Store {
    /// The variable, down to its field and element, or else the address.
    pub variable: String,
    /// Its value before.
    pub old: String,
    /// Its value after.
    pub new: String,
    /// The instruction; for a DMA transfer, the one that it held up.
    pub location: Location,
}

/// A value that is half written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Torn {
    /// The variable.
    pub variable: String,
    /// What the failure left in it.
    pub value: String,
    /// What it was.
    pub old: String,
    /// What it was to be.
    pub new: String,
}

/// The first read after the reboot of what the failure left half done.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Misread {
    /// The variable.
    pub variable: String,
    /// Its value.
    pub value: String,
    /// What it would have been, had all the writes landed or none.
    pub instead: String,
}
