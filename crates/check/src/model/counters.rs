//! Verifies boot counters, whose values the search leaves out.
//!
//! In each boot, a counter has to grow by its step in one write, and then stay as it is. Under a
//! modelled runtime, that write has to be in `on_restore`. The new value has to come from the old
//! one, which the [tracer](super::tracer) checks, and nothing else may depend on it.

use super::Firmware;
use super::banks::Class;
use super::monitor::Monitor;
use super::step::Walk;
use crate::gap::Gap;
use brownout_judge::Counter;
use brownout_judge::flow::cell;
use brownout_search::Locations;
use brownout_sim::Event;

/// The most steps that compiled code takes from reading a counter to writing it.
const LONGEST_INCREMENT: u32 = 32;

fn gap(counter: &Counter) -> Gap {
    Gap::Counter(counter.name.clone())
}

impl Firmware<'_, '_> {
    /// Follows what the latest step, which led to `event`, has done to the counters.
    pub(super) fn follow_counters(&mut self, event: Event, walk: &mut Walk) {
        if self.expectation.counters.is_empty() {
            return;
        }
        let is_counter = |at| self.banks.class(cell::of_address(at)) == Class::Counter;
        walk.counting = match self.step.reads.iter().any(|it| is_counter(it.address)) {
            true if walk.counting == 0 => LONGEST_INCREMENT,
            _ => walk.counting.saturating_sub(1),
        };
        let (simulation, monitor) = (&self.simulation, &mut walk.draft.monitor);
        let may_count = self.judge.setup.plan().is_none()
            || !simulation.is_running()
            || event == Event::Restored;
        let overwritten = self.tracer.overwritten_counter.take();
        for (counter, (base, growth)) in self.expectation.counters.iter().zip(&mut monitor.counted)
        {
            let mut writes = self.step.writes.iter();
            if writes.any(|it| it.0.span().overlap(counter.span).is_some()) {
                let now = counter.growth(*base, simulation.machine().memory().number(counter.span));
                let is_right = now == *growth || may_count && (*growth, now) == (0, counter.step);
                if !is_right
                    || overwritten.is_some_and(|it| cell::of_span(counter.span).contains(&it))
                {
                    self.evidence.add_gap(gap(counter));
                }
                *growth = now;
            }
        }
        if event == Event::Restored {
            self.verify_counts(monitor);
            monitor.begin_counting(&self.simulation, &self.expectation);
        }
    }

    /// Adds a gap for each counter that this boot has not incremented.
    pub(super) fn verify_counts(&mut self, monitor: &Monitor) {
        for (counter, &(_, growth)) in self.expectation.counters.iter().zip(&monitor.counted) {
            if growth != counter.step {
                self.evidence.add_gap(gap(counter));
            }
        }
    }

    /// Adds a gap for each counter that has another step at some value, or that is live at the
    /// start, and so feeds something other than itself.
    pub(super) fn verify_counters(&mut self, live_at_start: &Locations) {
        for counter in &self.expectation.counters {
            if !counter.is_steady || live_at_start.meets_range(&cell::of_span(counter.span)) {
                self.evidence.add_gap(gap(counter));
            }
        }
    }
}
