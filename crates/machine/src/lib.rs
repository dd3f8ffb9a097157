//! An MSP430: its CPU, its memory and its peripherals, on one clock.
//!
//! There are two ways to execute. The `stepper` takes one instruction at a time, does everything
//! that the hardware does, and is the reference. The `fast` path runs predecoded blocks, does only
//! what is common, and leaves the rest to the stepper. One *gate* per byte of `memory` tells it
//! which accesses it may make by itself.
//!
//! Internal to brownout: any release may change this API.

mod cpu;
mod expectations;
mod fast;
mod hooks;
mod layout;
mod load_watch;
mod machine;
mod memory;
mod meter;
mod periphery;
mod snapshot;
mod span_set;
mod stepper;
mod stop;

pub use cpu::Cpu;
pub use expectations::{Expectations, Surprise};
pub use fast::Spills;
pub use hooks::{Access, AccessKind, Agent, Hooks, Pending, Reaction, Watch, Write};
pub use layout::Layout;
pub use load_watch::LoadWatch;
pub use machine::Machine;
pub use memory::{FirstAccess, Image, Memory, Tracking};
pub use meter::Activity;
pub use snapshot::Snapshot;
pub use span_set::SpanSet;
pub use stepper::{Dictation, Reach, Upcoming};
pub use stop::{Fault, FaultKind, Limits, Stop};
