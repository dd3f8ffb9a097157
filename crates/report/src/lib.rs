//! Results as text and as data. It knows nothing of how they were obtained, and does no I/O.
//!
//! Text always carries colour codes, for the caller to strip. That is safe because whatever comes
//! from the user or the firmware goes through [`printable`] first.
//!
//! Internal to brownout: any release may change this API.

pub mod analyze;
mod bound;
mod chart;
pub mod check;
mod columns;
pub mod compare;
pub mod debug;
mod energy;
mod escape;
pub mod explain;
mod figures;
mod finding;
mod html;
pub mod instrument;
pub mod json;
pub mod list;
mod page;
mod place;
pub mod repair;
mod replay;
pub mod run;
pub mod size;
mod subject;
mod table;
mod vcd;

pub use self::vcd::vcd;
pub use escape::{printable, shortened};
pub use finding::headline;
pub use replay::Replay;
pub use subject::{Sources, Subject};
