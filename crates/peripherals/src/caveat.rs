//! What a run has done that the part's documents forbid, or that the model cannot vouch for.

use crate::Peripherals;
use std::fmt;

/// One use of the part that is forbidden, or that the model cannot vouch for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caveat {
    /// FRAM was accessed with too few wait states.
    WaitStates,
    /// MCLK ran faster than the part allows.
    ClockRate,
    /// The reference was used on too low a supply.
    Reference,
    /// Flash was written with its timing generator out of range.
    FlashClock,
    /// Flash was written on too low a supply.
    FlashSupply,
    /// The converter ignored a write, as it was enabled.
    ConverterLocked,
    /// A serial port's interrupt was enabled while it was held in reset.
    SerialInReset,
    /// LEA has computed something.
    Lea,
}

impl Caveat {
    const ALL: [Self; 8] = [
        Self::WaitStates,
        Self::ClockRate,
        Self::Reference,
        Self::FlashClock,
        Self::FlashSupply,
        Self::ConverterLocked,
        Self::SerialInReset,
        Self::Lea,
    ];

    /// Whether the part was used outside its limits, so that silicon may do anything.
    pub fn exceeds_limits(self) -> bool {
        !matches!(
            self,
            Self::ConverterLocked | Self::SerialInReset | Self::Lea
        )
    }
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::WaitStates => "FRAM was accessed with too few wait states for MCLK; before the clock is raised, set one in FRCTL0 for each 8 MHz above the first",
            Self::ClockRate => "MCLK ran faster than the part's highest frequency",
            Self::Reference => "the 2.5 V reference was used on a supply below 2.7 V, where its value is unspecified",
            Self::FlashClock => "flash was written or erased with its timing generator outside 257 to 476 kHz; set the divider in FCTL2",
            Self::FlashSupply => "flash was written or erased on a supply below the least that the datasheet allows for that",
            Self::ConverterLocked => "the converter ignored a change to its set-up, because ENC was set; clear ENC first",
            Self::SerialInReset => "a serial port's interrupt was enabled while UCSWRST was set; the model keeps the enable, but silicon may drop it, so clear UCSWRST first",
            Self::Lea => "LEA's rounding and timing have no primary source: its results follow DSPLib's C code, and its cycles are estimates",
        })
    }
}

/// A set of caveats, one bit each.
#[derive(Clone, Copy, Default)]
pub(crate) struct Caveats(pub u8);

impl Caveats {
    pub(crate) fn note(&mut self, caveat: Caveat, applies: bool) {
        self.0 |= u8::from(applies) << caveat as u8;
    }
}

impl Peripherals {
    /// The caveats of all boots so far.
    pub fn caveats(&self) -> impl Iterator<Item = Caveat> + use<> {
        crate::store::bits(self.record.caveats.0).map(|it| Caveat::ALL[usize::from(it)])
    }
}
