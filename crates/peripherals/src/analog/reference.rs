//! REF_A, the voltage reference.

use crate::clock::Lapse;
use crate::store::{Store, field};
use brownout_units::Time;

const ON: u16 = 1;
const ONCE: u16 = 0xc0;
const ACTIVE: u16 = 0x300;
const READY: u16 = 0x3000;

/// SLAS704G, table 5-32.
const SETTLING: Time = Time(75_000);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Reference {
    control: u16,
    /// How long it still takes to settle, while it is on.
    unsettled: Option<Time>,
}

impl Reference {
    pub(crate) fn is_on(&self) -> bool {
        self.unsettled.is_some()
    }

    pub(crate) fn is_settling(&self) -> bool {
        self.is_on() && self.unsettled != Some(Time::ZERO)
    }

    pub(crate) fn volts(&self) -> f64 {
        [1.2, 2.0, 2.5, 2.5][usize::from(field(self.control, 0x30))]
    }

    /// It runs if the firmware has turned it on, or another module asks for it.
    pub(crate) fn request(&mut self, is_requested: bool) {
        self.unsettled = (is_requested || self.control & (ON | ONCE) != 0)
            .then(|| self.unsettled.unwrap_or(SETTLING));
    }

    pub(crate) fn advance(&mut self, lapse: Lapse) {
        self.unsettled = self.unsettled.map(|left| left - (lapse.to - lapse.from));
    }

    pub(crate) fn settled_at(&self, now: Time) -> Time {
        self.unsettled
            .filter(|_| self.is_settling())
            .map_or(Time::NEVER, |left| now + left)
    }

    pub(crate) fn peek(&self) -> u16 {
        self.control
            | match self.unsettled {
                None => 0,
                Some(Time::ZERO) => ACTIVE | READY,
                Some(_) => ACTIVE,
            }
    }

    pub(crate) fn write(&mut self, store: Store) {
        let before = self.volts();
        self.control = store.onto(self.control) & 0xff;
        if self.volts() != before {
            self.unsettled = None;
        }
    }
}
