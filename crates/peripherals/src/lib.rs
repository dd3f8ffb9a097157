//! The peripherals of an MSP430, driven by events: nothing is ticked, and each model says when it
//! next acts.
//!
//! Internal to brownout: any release may change this API.

mod access;
mod carrier;
mod caveat;
mod clock;
mod diagnosis;
mod events;
mod fingerprint;
mod load;
mod map;
mod models;
mod modules;
mod peripheral;
mod peripherals;
mod protection;
mod quiescence;
mod reset;
mod role;
mod store;
mod supply;
mod timebase;
mod transfer;
mod unknown;
mod waiting;

pub use access::vacant;
pub use carrier::Carrier;
pub use caveat::Caveat;
pub use load::Load;
pub use models::{Computed, CrcRegister, LeaCommand, adc_code, crc_after, reversed};
pub use peripherals::Peripherals;
pub use protection::{DroppedStore, Permission};
pub use reset::ResetCause;
pub use role::{Family, Register, Role, registers};
pub use transfer::{DmaItem, DmaMiddle, Output, Transfer};
pub use waiting::{STEADY_SUPPLY, remedy};
