//! The real-time counter of the FR2xx family.

use crate::clock::{Clock, Clocks, Lapse};
use crate::store::{Store, field};
use brownout_units::Time;

const FLAG: u16 = 1;
const ENABLE: u16 = 2;
const RESTART: u16 = 0x40;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Counter {
    control: u16,
    modulo: u16,
    /// The modulo that this period began with.
    shadow: u16,
    /// Ticks of the source since this period began.
    ticks: u64,
}

impl Counter {
    pub(crate) fn new() -> Self {
        Self {
            control: 0,
            modulo: 0xbeef,
            shadow: 0xbeef,
            ticks: 0,
        }
    }

    pub(crate) fn is_running(&self) -> bool {
        self.control & 0x3000 != 0
    }

    fn clock(&self, clocks: &Clocks) -> Clock {
        [
            Clock::STOPPED,
            clocks.smclk,
            Clock::CRYSTAL,
            Clock::new(10_000),
        ][usize::from(field(self.control, 0x3000))]
    }

    fn divider(&self) -> u64 {
        [1, 10, 100, 1000, 16, 64, 256, 1024][usize::from(field(self.control, 0x700))]
    }

    fn period(&self) -> u64 {
        (u64::from(self.shadow.max(1)) + 1) * self.divider()
    }

    pub(crate) fn advance(&mut self, lapse: Lapse, clocks: &Clocks) {
        self.ticks += self.clock(clocks).ticks_in(lapse);
        if let Some(beyond) = self.ticks.checked_sub(self.period()) {
            (self.shadow, self.control) = (self.modulo, self.control | FLAG);
            self.ticks = beyond % self.period();
        }
    }

    pub(crate) fn next_event(&self, now: Time, clocks: &Clocks) -> Time {
        match self.control & (ENABLE | FLAG) {
            ENABLE => self.clock(clocks).after(now, self.period() - self.ticks),
            _ => Time::NEVER,
        }
    }

    pub(crate) fn requests(&self) -> bool {
        self.control & (ENABLE | FLAG) == ENABLE | FLAG
    }

    pub(crate) fn vector_was_read(&mut self) {
        self.control &= !FLAG;
    }

    pub(crate) fn peek(&self, offset: u16) -> u16 {
        [
            self.control,
            2 * (self.control & FLAG),
            self.modulo,
            (self.ticks / self.divider()) as u16,
        ][usize::from(offset / 4)]
    }

    pub(crate) fn write(&mut self, store: Store) {
        match store.offset {
            0 => {
                let (count, divider) = (self.ticks / self.divider(), self.divider());
                self.control = store.onto(self.control) & !(RESTART | FLAG) | self.control & FLAG;
                if store.value & RESTART != 0 {
                    (self.shadow, self.ticks) = (self.modulo, 0);
                } else if divider != self.divider() {
                    self.ticks = count * self.divider();
                }
            }
            8 => store.apply(&mut self.modulo),
            _ => {}
        }
    }
}
