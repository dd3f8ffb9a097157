//! The board's 32,768 Hz crystal.

use crate::clock::{Clock, Lapse};
use brownout_units::Time;

/// The typical start-up time, in the datasheet of each FRAM part.
const START_UP: Time = Time::SECOND;

/// How long the crystal is assumed to keep oscillating after it is turned off. TI's examples for
/// LPM3.5 take its pin away for a moment.
const RINGING: Time = Time(10_000_000);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Crystal {
    Off,
    /// Starting, with the time that is left.
    Starting(Time),
    Running,
    /// Turned off, with the time for which it can still resume at once.
    Ringing(Time),
}

impl Crystal {
    /// Turns it on or off. A clock from outside, which bypasses the oscillator, is there at once.
    pub(super) fn switch(&mut self, is_on: bool, is_bypassed: bool) {
        *self = match *self {
            Self::Running if !is_on => Self::Ringing(RINGING),
            Self::Ringing(_) if is_on => Self::Running,
            ringing @ Self::Ringing(_) => ringing,
            _ if !is_on => Self::Off,
            _ if is_bypassed => Self::Running,
            Self::Off => Self::Starting(START_UP),
            other => other,
        };
    }

    pub(super) fn advance(&mut self, lapse: Lapse) {
        let less = |left: Time| Some(left - (lapse.to - lapse.from)).filter(|&it| it > Time::ZERO);
        *self = match *self {
            Self::Starting(left) => less(left).map_or(Self::Running, Self::Starting),
            Self::Ringing(left) => less(left).map_or(Self::Off, Self::Ringing),
            other => other,
        };
    }

    pub(super) fn clock(self) -> Clock {
        if self == Self::Running {
            Clock::CRYSTAL
        } else {
            Clock::STOPPED
        }
    }
}
