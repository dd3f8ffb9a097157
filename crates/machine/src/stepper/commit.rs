//! The end of a step: its time passes and its writes land, unless power fails first.

use super::bus::Bus;
use crate::{Machine, Stop};
use brownout_units::Cycles;

impl Machine {
    /// Ends a step that takes `cycles` and its wait states. It is complete unless this gives `Cut`.
    pub(super) fn commit(&mut self, cycles: Cycles, bus: &mut Bus<'_>) -> Option<Stop> {
        let end =
            self.state.now + cycles + Cycles(self.wait_states()) * self.state.meter.stalls().into();
        self.state.activity += self.state.meter.take();
        for (before_end, write) in self.state.writes.iter_mut().rev().enumerate() {
            write.access.cycle = end - Cycles(before_end as u64);
        }
        let stop = self.land_writes(false, bus);
        self.state.now = end.min(bus.limits.cut);
        if end <= bus.limits.cut {
            return stop;
        }
        self.state.writes.clear();
        self.catch_up(bus)
    }

    /// Lands writes in order, up to the cut or to one that is held. Those that are left stay.
    #[inline]
    fn land_writes(&mut self, first_was_held: bool, bus: &mut Bus<'_>) -> Option<Stop> {
        let mut done = 0;
        while let Some(&write) = self.state.writes.get(done)
            && write.access.cycle <= bus.limits.cut
        {
            if (done > 0 || !first_was_held) && self.is_held(write, bus.hooks) {
                self.state.writes.drain(..done);
                return Some(Stop::Held);
            }
            self.land(write, bus);
            done += 1;
        }
        self.state.writes.clear();
        None
    }

    /// Lands the held writes now, in no time. The first is not held again, but a later one may be.
    pub(super) fn land_held(&mut self, bus: &mut Bus<'_>) -> Option<Stop> {
        for write in &mut self.state.writes {
            write.access.cycle = self.state.now;
        }
        self.land_writes(true, bus)
    }
}
