//! The timers and thresholds of opaque mechanisms, and the checkpoints that their hooks ask for.

use super::{Event, Simulation};
use crate::Cause;
use brownout_isa::status;
use brownout_runtime::{Act, Alarm, Decision, Occasion};
use brownout_units::{Cycles, Volts};

impl Simulation {
    /// The next alarm that has to be checked, and when. If that is now, the alarm is due.
    pub(super) fn next_alarm(&self) -> Option<(Cycles, Alarm)> {
        let runtime = self.runtime()?;
        let timers = runtime
            .timers(self.elapsed())
            .map(|(left, alarm)| (self.awake_after(left), alarm));
        let thresholds = runtime
            .thresholds()
            .filter_map(|(volts, alarm)| Some((self.threshold_due(volts)?, alarm)));
        let (due, alarm) = thresholds.chain(timers).min_by_key(|it| it.0)?;
        Some((due.max(self.held_until().unwrap_or_default()), alarm))
    }

    fn threshold_due(&self, threshold: Volts) -> Option<Cycles> {
        let (supply, now) = (&self.state.supply, self.machine.now());
        let voltage = supply.exact_voltage(now);
        if voltage <= threshold {
            return Some(now);
        }
        // On a capacitor, the forecast already ends a sleep at the threshold.
        if !supply.varies() || self.capacitor().is_some() && self.status_has(status::CPUOFF) {
            return None;
        }
        let share = ((voltage - threshold).0 / (voltage - supply.off()).0).min(1.0);
        let cycles = supply.cycles_left(now).0 as f64 * share / supply.costliest_cycle();
        Some(now + Cycles((cycles as u64).max(1)))
    }

    /// The highest threshold that has yet to be passed.
    pub fn strategy_threshold(&self) -> Option<Volts> {
        self.runtime()?
            .thresholds()
            .map(|it| it.0)
            .max_by(|a, b| a.0.total_cmp(&b.0))
    }

    pub(super) fn fire_alarm(&mut self, alarm: Alarm) -> Option<Event> {
        match self.call_runtime(Some(Cause::Tracking), |runtime, host| {
            runtime.fire_alarm(host, alarm)
        }) {
            Ok(Decision::Continue) => self.driver.acts.is_some().then_some(Event::Paused),
            Ok(decision) => self.apply_decision(decision, Occasion::Hook),
            Err(event) => Some(event),
        }
    }

    /// Takes the checkpoint that a hook has asked for. The device sleeps afterwards only if the
    /// voltage can change, since a steady supply gives nothing to wait for.
    pub(super) fn apply_decision(
        &mut self,
        decision: Decision,
        occasion: Occasion,
    ) -> Option<Event> {
        if decision == Decision::SaveAndSleep {
            self.note(Act::Measure);
        }
        let may_sleep = self.state.supply.varies() || self.has_low_supply();
        self.save_and(occasion, decision == Decision::SaveAndSleep && may_sleep)
    }
}
