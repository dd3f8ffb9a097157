//! The watchdog, which can also be an interval timer.

use crate::clock::{Clock, Clocks, Lapse};
use crate::store::{Store, field};
use crate::{Peripherals, ResetCause, Trouble};
use brownout_device::Model;
use brownout_units::{Cycles, Time};
use std::hash::{Hash, Hasher};

const HOLD: u16 = 0x80;
const INTERVAL_MODE: u16 = 0x10;
const CLEAR: u16 = 8;

#[derive(Clone, Debug)]
pub(crate) struct Watchdog {
    is_classic: bool,
    control: u16,
    count: u64,
}

/// The count of a watchdog that is held is no part of its state: firmware clears it to start again.
impl Hash for Watchdog {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self {
            is_classic,
            control,
            count,
        } = self;
        (is_classic, control, (!self.is_held()).then_some(count)).hash(hasher);
    }
}

impl Watchdog {
    /// A part that has none has one that is held.
    pub(crate) fn new(model: Option<Model>) -> Self {
        let control = match model {
            Some(Model::WdtA) => 4,
            Some(_) => 0,
            None => HOLD,
        };
        Self {
            is_classic: model == Some(Model::Wdt),
            control,
            count: 0,
        }
    }

    pub(crate) fn is_held(&self) -> bool {
        self.control & HOLD != 0
    }

    /// Whether it will reset the device unless it is served.
    pub(crate) fn is_armed(&self) -> bool {
        self.control & (HOLD | INTERVAL_MODE) == 0
    }

    pub(crate) fn hold(&mut self, held: bool) {
        self.control = self.control & !HOLD | if held { HOLD } else { 0 };
    }

    pub(crate) fn peek(&self) -> u16 {
        0x6900 | self.control
    }

    pub(crate) fn write(&mut self, store: Store) -> Result<(), Trouble> {
        if !store.is_word() || store.value >> 8 != 0x5a {
            return Err(Trouble::Reset(ResetCause::WatchdogKey));
        }
        self.control = store.value & 0xff & !CLEAR;
        if store.value & CLEAR != 0 {
            self.count = 0;
        }
        Ok(())
    }

    fn clock(&self, clocks: &Clocks) -> Clock {
        match field(self.control, if self.is_classic { 4 } else { 0x60 }) {
            _ if self.is_held() => Clock::STOPPED,
            0 => clocks.smclk,
            1 => clocks.aclk,
            2 => Clock::VLO,
            _ => Clock::MODCLK.divided(128),
        }
    }

    fn ticks_left(&self) -> u64 {
        let select = if self.is_classic {
            4 + field(self.control, 3)
        } else {
            field(self.control, 7)
        };
        let period = 1 << [31, 27, 23, 19, 15, 13, 9, 6][usize::from(select)];
        period - self.count % period
    }

    /// Says whether it ran out.
    pub(crate) fn advance(&mut self, lapse: Lapse, clocks: &Clocks) -> bool {
        if self.is_held() {
            return false;
        }
        let (ticks, left) = (self.clock(clocks).ticks_in(lapse), self.ticks_left());
        self.count += ticks;
        ticks >= left
    }

    pub(crate) fn expiry(&self, now: Time, clocks: &Clocks) -> Time {
        if self.is_held() {
            Time::NEVER
        } else {
            self.clock(clocks).after(now, self.ticks_left())
        }
    }
}

impl Peripherals {
    /// Whether the watchdog is stopped.
    pub fn watchdog_held(&self) -> bool {
        self.state.modules.watchdog.is_held()
    }

    /// Stops the watchdog, or lets it go on.
    pub fn hold_watchdog(&mut self, held: bool, now: Cycles) {
        if held != self.watchdog_held() {
            self.change(now, |state, _| state.modules.watchdog.hold(held));
        }
    }

    /// WDTCTL, if the watchdog is held.
    pub fn held_watchdog(&self) -> Option<u16> {
        self.watchdog_held()
            .then(|| self.state.modules.watchdog.peek())
    }

    /// Holds the watchdog as [`held_watchdog`](Self::held_watchdog) found it, or else lets it run.
    pub fn restore_watchdog(&mut self, held: Option<u16>, now: Cycles) {
        match held {
            Some(control) => self.change(now, |state, _| {
                state.modules.watchdog.control = control & 0xff | HOLD
            }),
            None => self.hold_watchdog(false, now),
        }
    }
}
