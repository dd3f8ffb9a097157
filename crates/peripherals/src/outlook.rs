//! What the peripherals can yet do by themselves, for those who would take a loop or a replay for settled.

use crate::Peripherals;
use crate::map::Target;
use crate::serial::Serial;
use brownout_units::{Address, Cycles};

impl Peripherals {
    /// Whether the register at `address` can change with no event.
    pub fn changes_with_time(&self, address: Address) -> bool {
        let (target, modules) = (self.part.map.slot(address).target, &self.state.modules);
        match target {
            Target::Adc => self.supply_varies && modules.adc.is_on(),
            Target::Comparator => self.supply_varies && modules.comparator.threshold().is_some(),
            _ => modules.runs(target),
        }
    }

    /// Whether no interrupt and no transfer is to come, so that at most the watchdog acts.
    pub fn only_watchdog_runs(&self) -> bool {
        let state = &self.state;
        self.pending_interrupt(true).is_none()
            && !state.prospect.may_interrupt
            && !state.modules.dma.is_armed()
            && !self.awaits_supply()
    }

    /// Whether a serial port has a byte under way.
    pub fn is_sending(&self) -> bool {
        self.state.modules.serials.iter().any(Serial::is_busy)
    }

    /// Whether only the CPU can change the register at `address`, given whether the inputs will.
    pub fn is_settled(&self, address: Address, inputs_rest: bool) -> bool {
        let modules = &self.state.modules;
        match self.part.map.slot(address).target {
            _ if self.changes_with_time(address) => false,
            Target::Serial(index) => modules.serials[usize::from(index)].is_settled(),
            Target::Sfr => {
                (modules.watchdog.is_held() || modules.watchdog.is_armed())
                    && modules.serials.iter().all(Serial::is_settled)
            }
            Target::Port(_) | Target::Comparator => inputs_rest,
            Target::Timer(index) => modules.timers[usize::from(index)].capturing() == 0,
            Target::Adc => !modules.adc.is_on(),
            Target::Reference => !modules.reference.is_settling(),
            _ => true,
        }
    }

    /// Whether a loop that took them from `earlier` to here meets no reset or DMA, and has sent all it had.
    pub fn leave_the_cpu_alone(&self, now: Cycles, earlier: &Self, then: Cycles) -> bool {
        let expiry = |this: &Self| {
            let state = &this.state;
            state.modules.watchdog.expiry(state.time, &state.clocks)
        };
        let turn = self.local(now) - self.local(then);
        let is_served = expiry(self) > expiry(earlier) && expiry(self) > self.local(now) + turn;
        let modules = &self.state.modules;
        (is_served || !modules.watchdog.is_armed()) && !modules.dma.is_armed() && !self.is_sending()
    }
}
