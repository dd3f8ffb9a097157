//! The real-time counter of the FR2xx family.

use crate::ResetCause;
use crate::clock::{Clock, Clocks, Lapse};
use crate::peripheral::{NextEvent, Peripheral, WriteError};
use crate::reset::Depth;
use crate::role::{Family, Purpose, Role};
use crate::store::{Store, field};
use brownout_device::ClockName;
use brownout_isa::Width;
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

    fn is_running(&self) -> bool {
        self.control & 0x3000 != 0
    }

    fn clock(&self, clocks: &Clocks) -> Clock {
        [
            Clock::STOPPED,
            clocks.smclk,
            clocks.crystal,
            Clock::new(10_000),
        ][usize::from(field(self.control, 0x3000))]
    }

    fn divider(&self) -> u64 {
        [1, 10, 100, 1000, 16, 64, 256, 1024][usize::from(field(self.control, 0x700))]
    }

    fn period(&self) -> u64 {
        (u64::from(self.shadow.max(1)) + 1) * self.divider()
    }
}

impl Peripheral for Counter {
    fn family(&self) -> Family {
        Family::Other
    }

    fn purpose(&self, offset: u16) -> Purpose {
        if offset == 4 {
            Role::Status.data()
        } else {
            Role::Control.setting()
        }
    }

    fn peek(&self, offset: u16) -> u16 {
        [
            self.control,
            2 * (self.control & FLAG),
            self.modulo,
            (self.ticks / self.divider()) as u16,
        ][usize::from(offset / 4)]
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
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
        Ok(())
    }

    fn read_has_effect(&self, offset: u16) -> bool {
        offset == 4
    }

    fn was_read(&mut self, _offset: u16, _width: Width) {
        self.control &= !FLAG;
    }

    fn outlasts_reset(&mut self, cause: ResetCause) -> bool {
        cause.depth() < Depth::Bor || cause.is_wake_up()
    }

    fn outlasts_shutdown(&mut self) -> bool {
        self.is_running()
    }

    fn counts_time(&self) -> bool {
        self.is_running()
    }

    fn shows_time(&self) -> bool {
        self.is_running()
    }

    fn tells_time(&self, offset: u16) -> bool {
        offset == 0xc && self.is_running()
    }

    fn advance(&mut self, lapse: Lapse, clocks: &Clocks) {
        self.ticks += self.clock(clocks).ticks_in(lapse);
        if let Some(beyond) = self.ticks.checked_sub(self.period()) {
            (self.shadow, self.control) = (self.modulo, self.control | FLAG);
            self.ticks = beyond % self.period();
        }
    }

    fn next_event(&self, now: Time, clocks: &Clocks, _watched: u8) -> NextEvent {
        match self.control & (ENABLE | FLAG) {
            ENABLE => NextEvent::new(
                self.clock(clocks).after(now, self.period() - self.ticks),
                true,
            ),
            _ => NextEvent::NOTHING,
        }
    }

    fn requests(&self, _index: usize) -> bool {
        self.control & (ENABLE | FLAG) == ENABLE | FLAG
    }

    fn can_interrupt(&self) -> bool {
        self.is_running() && self.control & ENABLE != 0
    }

    fn clock_request(&self) -> Option<ClockName> {
        (field(self.control, 0x3000) == 1).then_some(ClockName::Smclk)
    }

    fn obstacle(&self) -> &'static str {
        "stopped"
    }
}
