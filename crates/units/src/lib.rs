//! The units that every other crate counts in.
//!
//! Internal to brownout: any release may change this API.

mod address;
mod count;
mod counter;
mod cycles;
mod hash;
mod interrupt;
mod notation;
mod quantity;
mod share;
mod time;

pub use address::{Address, Span};
pub use count::{Count, CountError};
pub use cycles::Cycles;
pub use hash::hash_of;
pub use interrupt::Interrupt;
pub use notation::{QuantityError, deserialize_text};
pub use quantity::{Amperes, Coulombs, Farads, Joules, Ohms, Volts, Watts};
pub use share::{Share, ShareError};
pub use time::Time;
