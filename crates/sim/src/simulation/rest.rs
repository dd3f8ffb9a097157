//! Time passing for a CPU that has nothing more to do, until the supply makes a difference.

use super::{Doing, Event, Phase, Simulation};
use crate::{Cause, End};
use brownout_units::{Cancellation, Cycles};

/// How a rest ended.
pub(super) enum Rested {
    /// Power has failed, or the run has ended.
    Until(Event),
    /// The voltage is back at the on threshold.
    Recovered,
    ForEver,
}

impl Simulation {
    /// Whether the supply is sure never to fail during a rest nor, if the rest `awaits_recovery`,
    /// to reach the voltage for waking.
    fn supply_holds(&self, awaits_recovery: bool) -> bool {
        let energy_meter = self.state.supply.energy_meter.as_ref();
        energy_meter
            .zip(self.capacitor())
            .is_none_or(|(energy_meter, capacitor)| {
                let stays_from =
                    |volts| capacitor.never_reaches(volts, energy_meter.resting_current());
                let config = capacitor.config();
                stays_from(config.off + energy_meter.sag())
                    && (!awaits_recovery || stays_from(self.wake_voltage() + energy_meter.sag()))
            })
    }

    /// Lets time pass with the CPU asleep or, if there is a `cause`, spinning.
    pub(super) fn rest(&mut self, cause: Option<Cause>) -> Rested {
        let awaits_recovery =
            self.state.volatile.phase == Phase::Draining && self.capacitor().is_some();
        loop {
            Cancellation::poll();
            match self.state.supply.is_followed() {
                true => self.begin_slice(Doing::Rest),
                false => self.state.supply.due = Cycles::NEVER,
            }
            let (now, supply) = (self.machine.now(), &self.state.supply);
            let (failure, due) = (supply.failure(), supply.due);
            if awaits_recovery && supply.voltage(now) >= self.wake_voltage() {
                self.state.supply.due = now;
                return Rested::Recovered;
            }
            if failure.min(due) == Cycles::NEVER {
                return match self.supply_holds(awaits_recovery) {
                    true => Rested::ForEver,
                    false => Rested::Until(self.conclude(End::SlowCapacitor)),
                };
            }
            while self
                .machine
                .idle(failure.min(due), &mut self.state.durable.world)
                .is_some()
            {}
            if let Some(energy_meter) = self
                .state
                .supply
                .energy_meter
                .as_mut()
                .filter(|_| cause.is_some())
            {
                energy_meter.unexecuted.spin += self.machine.now() - now;
            }
            self.settle(cause);
            if self.state.durable.world.has_ended() {
                return Rested::Until(self.conclude_by_world());
            } else if failure <= due {
                return Rested::Until(self.fail());
            }
        }
    }
}
