//! The watchdog, which can also be an interval timer.

use crate::clock::{Clock, Clocks, Lapse};
use crate::modules::Id;
use crate::peripheral::{NextEvent, Peripheral, WriteError};
use crate::role::{Family, Purpose, Role};
use crate::store::{Store, field};
use crate::{Peripherals, ResetCause};
use brownout_device::{ClockName, Model};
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
    /// Whether it has run out, until the system has been told.
    has_expired: bool,
    /// Its flag and its enable, which are among the SFRs.
    interrupt: (bool, bool),
}

/// The hash leaves out the count of a watchdog that is held, since firmware clears it to start
/// again.
impl Hash for Watchdog {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self {
            is_classic,
            control,
            count,
            has_expired: _,
            interrupt: _,
        } = self;
        (is_classic, control, (!self.is_held()).then_some(count)).hash(hasher);
    }
}

impl Watchdog {
    /// A part with no watchdog gets one that is held.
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
            has_expired: false,
            interrupt: (false, false),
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

    pub(crate) fn follow_flag(&mut self, flag_and_enable: (bool, bool)) {
        self.interrupt = flag_and_enable;
    }

    pub(crate) fn take_expiry(&mut self) -> bool {
        std::mem::take(&mut self.has_expired)
    }

    fn source(&self) -> u16 {
        field(self.control, if self.is_classic { 4 } else { 0x60 })
    }

    fn clock(&self, clocks: &Clocks) -> Clock {
        let fail_safe = Clock::MODCLK.divided(128);
        let clock = [clocks.smclk, clocks.aclk, Clock::VLO, fail_safe][usize::from(self.source())];
        // An armed watchdog is never left without a clock (SLAU367P, 24.2.5).
        if !clock.is_running() && self.is_armed() && !self.is_classic {
            fail_safe
        } else {
            clock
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

    pub(crate) fn expiry(&self, now: Time, clocks: &Clocks) -> Time {
        if self.is_held() {
            Time::NEVER
        } else {
            self.clock(clocks).after(now, self.ticks_left())
        }
    }
}

impl Peripheral for Watchdog {
    fn family(&self) -> Family {
        Family::Other
    }

    fn purpose(&self, _offset: u16) -> Purpose {
        Role::Control.data()
    }

    fn peek(&self, _offset: u16) -> u16 {
        0x6900 | self.control
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        if !store.is_word() || store.value >> 8 != 0x5a {
            return Err(WriteError::Reset(ResetCause::WatchdogKey));
        }
        self.control = store.value & 0xff & !CLEAR;
        if store.value & CLEAR != 0 {
            self.count = 0;
        }
        Ok(())
    }

    fn counts_time(&self) -> bool {
        !self.is_held()
    }

    fn advance(&mut self, lapse: Lapse, clocks: &Clocks) {
        if !self.is_held() {
            let ticks = self.clock(clocks).ticks_in(lapse);
            self.has_expired = ticks >= self.ticks_left();
            self.count += ticks;
        }
    }

    fn next_event(&self, now: Time, clocks: &Clocks, _watched: u8) -> NextEvent {
        match self.interrupt {
            (true, _) if !self.is_armed() => NextEvent::NOTHING,
            (_, is_enabled) => NextEvent::new(self.expiry(now, clocks), is_enabled),
        }
    }

    fn clock_request(&self) -> Option<ClockName> {
        let clock = [ClockName::Smclk, ClockName::Aclk]
            .get(usize::from(self.source()))
            .copied();
        clock.filter(|_| !self.is_held() && !self.is_classic)
    }

    fn is_settled(&self, _inputs_rest: bool) -> bool {
        true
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
            self.change(now, |state, _| {
                state.modules.mark_changed(Id::WATCHDOG);
                state.modules.watchdog.hold(held);
            });
        }
    }

    /// WDTCTL, if the watchdog is held.
    pub fn held_watchdog(&self) -> Option<u16> {
        self.watchdog_held()
            .then(|| self.state.modules.watchdog.peek(0))
    }

    /// Holds the watchdog as [`held_watchdog`](Self::held_watchdog) found it, or else lets it run.
    pub fn restore_watchdog(&mut self, held: Option<u16>, now: Cycles) {
        match held {
            Some(control) => self.change(now, |state, _| {
                state.modules.mark_changed(Id::WATCHDOG);
                state.modules.watchdog.control = control & 0xff | HOLD
            }),
            None => self.hold_watchdog(false, now),
        }
    }
}
