//! The pins that follow the supply through a threshold with hysteresis.

use super::World;
use crate::Source;
use brownout_units::Volts;
use std::sync::Arc;

impl World {
    /// Whether any pin is driven by a supervisor.
    #[inline]
    pub fn has_supervisors(&self) -> bool {
        self.has_supervisors
    }

    /// The voltage at which each supervisor changes next: its lower threshold if it is high, and
    /// otherwise its upper one.
    pub fn supervisor_thresholds(&self) -> impl Iterator<Item = Volts> {
        self.supervisors()
            .map(|(_, [falls, rises], is_high)| if is_high { falls } else { rises })
    }

    /// Brings low each supervisor whose lower threshold the supply `sinks_below` during an outage.
    pub fn let_supervisors_fall(&mut self, sinks_below: impl Fn(Volts) -> bool) {
        if self.has_supervisors {
            self.set_supervisors(|[falls, _], is_high| is_high && !sinks_below(falls));
        }
    }

    pub(super) fn follow_supply(&mut self) {
        let supply = self.supply;
        self.set_supervisors(|[falls, rises], is_high| {
            supply >= if is_high { falls } else { rises }
        });
    }

    /// Each supervisor's index among the inputs, its thresholds and its level.
    fn supervisors(&self) -> impl Iterator<Item = (usize, [Volts; 2], bool)> {
        self.inputs().supervisors().filter_map(|(pin, thresholds)| {
            let slot = self.inputs().find(Source::Pin(pin))?;
            Some((slot, thresholds, self.history.inputs[slot].is_high))
        })
    }

    fn set_supervisors(&mut self, level: impl Fn([Volts; 2], bool) -> bool) {
        let changed = self
            .supervisors()
            .filter(|&(_, thresholds, is_high)| level(thresholds, is_high) != is_high);
        for (slot, _, was_high) in Vec::from_iter(changed) {
            Arc::make_mut(&mut self.history).inputs[slot].is_high = !was_high;
        }
    }
}
