//! The peripherals' view of a changing supply. It is never polled: the peripherals say at which
//! voltages they have to be told.

use crate::Peripherals;
use crate::models::Module;
use crate::peripheral::Peripheral;
use brownout_units::{Cycles, Volts};
use brownout_world::World;

/// How far beyond a threshold the window reaches, so that at its edge rounding cannot hide the
/// crossing.
const MARGIN: Volts = Volts(1e-6);

impl Peripherals {
    /// Declares that the supply varies, so that a wait for it to cross a threshold is not endless.
    pub fn let_supply_vary(&mut self) {
        self.supply_varies = true;
    }

    /// From now on, a pin follows the supply through a threshold.
    pub fn add_supervisor(&mut self) {
        self.has_supervisor = true;
    }

    /// The nearest voltages below and above the supply at which
    /// [`supply_changed`](Self::supply_changed) has to be called. They are infinite if there are
    /// none, and hold until the next access or event.
    pub fn supply_window(&self, world: &World) -> (Volts, Volts) {
        let (modules, supply) = (&self.state.modules, world.supply());
        let thresholds = modules
            .adc
            .thresholds(supply)
            .into_iter()
            .chain([modules.comparator.threshold()])
            .chain(world.supervisor_thresholds().map(Some));
        let (mut low, mut high) = (f64::NEG_INFINITY, f64::INFINITY);
        for threshold in thresholds.flatten().filter(|_| !self.is_stopped) {
            if threshold <= supply {
                low = low.max((threshold - MARGIN).0);
            }
            if threshold >= supply {
                high = high.min((threshold + MARGIN).0);
            }
        }
        (Volts(low), Volts(high))
    }

    /// Whether the converter or the comparator is on, or a supervisor is there.
    #[inline]
    pub fn senses_supply(&self) -> bool {
        self.state.modules.adc.is_on()
            || self.state.modules.comparator.is_on()
            || self.has_supervisor
    }

    /// Whether the converter, the comparator or a supervisor is set up to tell the firmware how
    /// high the supply is.
    pub fn measures_supply(&self) -> bool {
        let modules = &self.state.modules;
        modules.adc.may_convert_supply()
            || modules.comparator.threshold().is_some()
            || self.has_supervisor
    }

    /// The supply at which the comparator changes its output.
    pub fn supply_threshold(&self) -> Option<Volts> {
        self.state.modules.comparator.threshold()
    }

    /// Whether the converter may measure the supply. Its result tells more than which side of a
    /// threshold the supply is on.
    pub fn converts_supply(&self) -> bool {
        self.state.modules.adc.may_convert_supply()
    }

    /// Whether the firmware has measured the supply in any boot of a run whose supply varies.
    pub fn has_measured_supply(&self) -> bool {
        self.record.measured_supply
    }

    /// Looks at the supply again.
    pub fn supply_changed(&mut self, now: Cycles, world: &mut World) {
        self.advance(now, world);
        if self.senses_supply() {
            self.record.measured_supply |= self.measures_supply();
            self.change_in(now, Some(world), |_, _| {});
        }
    }

    /// Whether a change in the supply may lead to an interrupt.
    pub(crate) fn awaits_supply(&self) -> bool {
        let modules = &self.state.modules;
        let compares = modules.comparator.threshold().is_some()
            && (modules.comparator.can_interrupt() || self.state.is_chained);
        let is_listening =
            |id| matches!(modules.other(id), Some(Module::Port(it)) if it.awaits_supervisor());
        self.supply_varies
            && !self.is_stopped
            && (compares
                || self.has_supervisor && modules.active().any(is_listening)
                || modules.adc.is_busy() && modules.adc.can_interrupt())
    }
}
