//! Decides whether a run is right, and finds out why if it is not.
//!
//! A [`Judge`] compares the result of one run with the continuous run. A [`Case`] repeats a run
//! with one thing changed, to find the cause. An [`Observer`] watches how a run uses inputs,
//! outputs and peripherals.
//!
//! Internal to brownout: any release may change this API.

pub mod describe;
pub mod endless;
mod explain;
mod finding;
pub mod flow;
mod judge;
mod notes;
mod observer;
mod outcome;

pub use explain::{Case, Findings, Namer, RETURN_ADDRESS, input_uses};
pub use finding::{
    Account, Action, Breach, Crash, Difference, Finding, Harm, Hop, InputUse, Kind, Location,
    Misread, Misuse, Store, Torn,
};
pub use judge::{
    CYCLE_LIMIT, Counter, Divergence, Effects, Judge, NOTHING_TO_COMPARE, Reference, Repeats,
    Stacks, Stream, Verdict, by_boot, committed_text, is_compared_text,
};
pub use notes::{hardware_notes, hex, notes, watched};
pub use observer::{Journal, Observer, Probes};
pub use outcome::{Continuous, Outcome, Standing, Substitute};

/// For `#[schemars(skip_serializing_if)]` on a field that is always written, but that a result of an
/// earlier release lacks. The schema then does not require it.
pub fn may_be_absent<T>(_field: &T) -> bool {
    true
}
