//! The studies beside `check`: one run, a comparison, a capacitor's size, an analysis, a debugger.
//!
//! Internal to brownout: any release may change this API.

pub mod analyze;
pub mod bound;
pub mod compare;
mod counts;
pub mod debug;
mod energy;
mod interval;
mod run;
pub mod scope;
mod script;
mod size;
mod trace;
mod written;

pub use brownout_judge::{
    Account, Action, Breach, Continuous, Crash, Difference, Finding, Hop, InputUse, Kind, Location,
    Misuse, Outcome, Standing, Store, Substitute,
};
pub use counts::{CountReport, EventReport};
pub use energy::{ByCause, EnergyBalance, EnergyReport, Expense, FunctionCost, Losses};
pub use interval::{Budget, Interval, IntervalEnd, Shortfall};
pub use run::*;
pub use script::{Attempt, ScriptedFailure, attempts, scripted_supply};
pub use size::{SizeRange, SizeResult, SizedRun, Sought, size};
pub use trace::{TraceAccess, TraceEntry, TraceEvent, trace};
