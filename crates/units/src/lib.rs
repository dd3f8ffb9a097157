//! The units that every other crate counts in.
//!
//! Internal to brownout: any release may change this API.

mod address;
mod cancellation;
mod count;
mod counter;
mod cycles;
mod hash;
mod notation;
mod quantity;
mod share;
mod time;

pub use address::{Address, Span};
pub use cancellation::Cancellation;
pub use count::{Count, CountError};
pub use cycles::Cycles;
pub use hash::hash_of;
pub use notation::{QuantityError, deserialize_text};
pub use quantity::{Amperes, Coulombs, Farads, Joules, Ohms, Volts, Watts};
pub use share::{Share, ShareError};
pub use time::Time;
