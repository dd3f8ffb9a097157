//! One run: a machine, a world and a strategy joined, with an account of what it costs.
//!
//! A [`Setup`] is made once from the [`Options`]. A [`Simulation`] then runs any number of
//! [`Scenario`]s on it, one [`Event`] at a time, and can be forked between any two.
//!
//! Internal to brownout: any release may change this API.

mod end;
mod energy;
mod ledger;
mod options;
mod setup;
mod simulation;
mod supply;

pub use end::{End, Stall, Wait};
pub use energy::{Account, Circuit, Purpose, Recording, Spent};
pub use ledger::{Cause, Ledger};
pub use options::{Options, Requirement, Scenario, Until};
pub use setup::{
    ChipMemory, Invariant, Relevance, Setup, SetupError, Watched, check_source, marked_invariants,
};
pub use simulation::{
    Boundary, Event, Fingerprint, Fork, HostCall, Inspection, Interval, Message, Pace, Sample,
    Simulation, Timer, Trail,
};
