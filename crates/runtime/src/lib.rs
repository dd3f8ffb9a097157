//! Checkpoint strategies, and the code that a device would run for them.
//!
//! A [`Strategy`] is what the user chose, and stands for a list of [mechanisms](Mechanism). A
//! [`Plan`] is that choice applied to one firmware: where checkpoints fall, what each holds and
//! what it costs. A [`Runtime`] is the state of the mechanisms in one run, and a [`Checkpoint`] one
//! saved state of the device.
//!
//! Internal to brownout: any release may change this API, except for what `brownout::strategy`
//! exports.

mod cache;
mod checkpoint;
pub mod code;
mod costs;
mod footprint;
mod mechanism;
mod mechanisms;
mod memory;
mod own;
mod placement;
mod plan;
mod price;
mod runtime;
mod spilling;
mod strategy;
mod toolchain;
mod tracking;
mod triggers;
mod variant;
mod workable;

pub use cache::{CheckpointCache, Situation};
pub use checkpoint::{Checkpoint, Contents, Size};
pub use costs::Costs;
pub use footprint::Shape;
pub use mechanism::{
    Access, Act, Backups, Custom, Decision, Device, Host, Loop, Mechanism, PowerFailed, Program,
    Refusal, State, Superblock, UnknownPlace, Wants,
};
pub use own::{
    MOVED, OWN_DATA, OWN_PREFIX, OWN_TEXT, commit_word, is_built_into, own_code, own_data, own_text,
};
pub use placement::Occasion;
pub use plan::Plan;
pub use price::Price;
pub use runtime::{Alarm, Runtime};
pub use strategy::{
    Buffers, Countdown, Fram, Peripherals, Registers, Spill, Strategy, StrategyError, Volatile,
    When,
};
pub use toolchain::{growth_points, is_from_mspgcc};
pub use variant::Variant;
