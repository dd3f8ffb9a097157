//! Questions that take more than one run: is this run correct, and if not, why?
//!
//! Internal to brownout: any release may change this API.

pub mod analyze;
mod check;
pub mod compare;
pub mod debug;
mod energy;
mod explain;
mod finding;
mod hazards;
mod interval;
mod judge;
mod outside;
mod run;
pub mod scope;
mod script;
mod size;
mod trace;
mod writes;

pub use check::{Baseline, CheckResult, CheckVerdict, Coverage, Extent, Identity, check};
pub use energy::{ByCause, EnergyBalance, EnergyReport, Expense, FunctionCost, Losses};
pub use finding::{Difference, Finding, Kind, Location, Misuse};
pub use interval::{Budget, Interval, IntervalEnd, Shortfall};
pub use outside::{Account, Action, Breach, Hop, InputUse};
pub use run::*;
pub use script::{Attempt, ScriptedFailure, attempts, scripted_supply};
pub use size::{SizeRange, SizeResult, SizedRun, size};
pub use trace::{TraceAccess, TraceEntry, TraceEvent, trace};
