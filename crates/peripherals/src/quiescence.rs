//! Quiescence: whether the peripherals can still act by themselves. A loop can be called endless,
//! or a replay settled, only if they cannot.

use crate::map::Target;
use crate::models::Serial;
use crate::modules::Id;
use crate::peripheral::Peripheral;
use crate::{Peripherals, Role};
use brownout_units::{Address, Cycles};

impl Peripherals {
    /// Whether the register at `address` can change with no event.
    pub fn changes_with_time(&self, address: Address) -> bool {
        let modules = &self.state.modules;
        match self.part.map.slot(address).target {
            Target::Module(Id::ADC) => self.supply_varies && modules.adc.is_on(),
            Target::Module(Id::COMPARATOR) => {
                self.supply_varies && modules.comparator.threshold().is_some()
            }
            Target::Module(id) => modules.get(id).shows_time(),
            _ => false,
        }
    }

    /// Whether no interrupt and no transfer is to come, so that at most the watchdog acts.
    pub fn only_watchdog_runs(&self) -> bool {
        let state = &self.state;
        self.pending_interrupt(true).is_none()
            && !state.next_event.may_interrupt
            && !self.will_write_memory()
            && !self.awaits_supply()
    }

    /// Whether DMA waits for a trigger, or LEA has results to come.
    pub(crate) fn will_write_memory(&self) -> bool {
        self.state.modules.dma.is_armed() || self.state.modules.lea.is_active()
    }

    /// Whether the crystal is starting.
    #[inline]
    pub fn awaits_crystal(&self) -> bool {
        self.state.modules.clock_system.counts_time()
    }

    /// Whether `address` is a register of the clock system, or the SFR that has its fault flag.
    pub fn tells_of_clocks(&self, address: Address) -> bool {
        let slot = self.part.map.slot(address);
        slot.target == Target::Module(Id::CLOCKS) || slot.is_sfr() && slot.role == Role::Status
    }

    /// Whether a serial port has a byte under way.
    pub fn is_sending(&self) -> bool {
        self.state.modules.serials().any(Serial::is_busy)
    }

    /// Whether a peripheral is in the middle of work that putting its registers back would not
    /// resume.
    pub fn is_midway(&self) -> bool {
        let modules = &self.state.modules;
        modules.serials().any(Serial::is_midway)
            || modules.adc.is_midway()
            || modules.dma.is_midway()
    }

    /// Whether only the CPU can change the register at `address`. `inputs_rest` says that no input
    /// will change.
    pub fn is_settled(&self, address: Address, inputs_rest: bool) -> bool {
        let (slot, modules) = (self.part.map.slot(address), &self.state.modules);
        match slot.target {
            _ if self.changes_with_time(address) => false,
            _ if slot.is_sfr() => {
                (modules.watchdog.is_held() || modules.watchdog.is_armed())
                    && modules.clock_system.is_settled(inputs_rest)
                    && modules.serials().all(|it| it.is_settled(inputs_rest))
            }
            // A channel's flag can still be set while a peripheral that triggers it is running.
            Target::Module(Id::DMA) => {
                let mut triggers = self.dma_triggers().map(|it| modules.get(it.1));
                !triggers.any(|it| it.counts_time())
            }
            Target::Module(id) => modules.get(id).is_settled(inputs_rest),
            _ => true,
        }
    }

    /// Whether a loop, one iteration of which took the peripherals from `earlier` to this state,
    /// will meet no watchdog reset and no DMA, and has no byte left to send.
    pub fn leave_the_cpu_alone(&self, now: Cycles, earlier: &Self, then: Cycles) -> bool {
        let expiry = |this: &Self| {
            let state = &this.state;
            state.modules.watchdog.expiry(state.time, &state.clocks)
        };
        let turn = self.local(now) - self.local(then);
        let is_served = expiry(self) > expiry(earlier) && expiry(self) > self.local(now) + turn;
        (is_served || !self.state.modules.watchdog.is_armed())
            && !self.will_write_memory()
            && !self.is_sending()
    }
}
