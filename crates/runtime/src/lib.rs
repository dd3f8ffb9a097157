//! Checkpoint strategies, and the code that a device would run for them.
//!
//! A [`Strategy`] is what the user chose. A [`Plan`] is that choice applied to one firmware: where
//! checkpoints fall, what each holds and what it costs. A [`Checkpoint`] is one saved state, and
//! the [`Books`] are what a run keeps track of between two.
//!
//! Internal to brownout: any release may change this API.

mod books;
mod checkpoint;
pub mod code;
mod footprint;
mod own;
mod placement;
mod plan;
mod precedents;
mod price;
mod spilling;
mod strategy;
mod tariff;
mod toolchain;
mod variant;
mod versions;
mod workable;

pub use books::{Books, Demand};
pub use checkpoint::{Checkpoint, Contents, Size};
pub use footprint::Shape;
pub use own::{OWN_PREFIX, commit_word, is_built_into};
pub use placement::Occasion;
pub use plan::Plan;
pub use precedents::Precedents;
pub use price::Price;
pub use strategy::{
    Buffers, Fram, Peripherals, Registers, Spill, Strategy, StrategyError, Volatile, When,
};
pub use toolchain::{growth_points, is_from_mspgcc};
pub use variant::Variant;
