//! The peripherals of an MSP430, driven by events: nothing is ticked, and each model says when it
//! next acts.
//!
//! Internal to brownout: any release may change this API.

mod access;
mod analog;
mod backup;
mod carrier;
mod clock;
mod clock_system;
mod crc;
mod diagnosis;
mod dma;
mod events;
mod fingerprint;
mod fram;
mod load;
mod map;
mod modules;
mod mpu;
mod multiplier;
mod outlook;
mod peripherals;
mod port;
mod power;
mod protection;
mod reset;
mod rtc;
mod serial;
mod store;
mod supply;
mod system;
mod timebase;
mod timer;
mod unknown;
mod waiting;
mod watchdog;

pub use access::vacant;
pub use analog::adc_code;
pub use carrier::Carrier;
pub use crc::{CrcRegister, crc_after, reversed};
pub use dma::Transfer;
pub use load::Load;
pub use peripherals::Peripherals;
pub use protection::Permission;
pub use reset::ResetCause;
pub use waiting::{STEADY_SUPPLY, remedy};

/// Why a write to a register does not simply take effect.
pub(crate) enum Trouble {
    Reset(ResetCause),
    /// It selects a mode that is not modelled.
    Unmodelled,
}

impl Trouble {
    pub(crate) fn unless_modelled(is_modelled: bool) -> Result<(), Self> {
        is_modelled.then_some(()).ok_or(Self::Unmodelled)
    }
}
