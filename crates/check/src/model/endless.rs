//! The extra checks on each step of endless firmware.

use super::flow::Stage;
use super::monitor::Monitor;
use super::step::Walk;
use super::{Firmware, Restart, end};
use crate::gap::Gap;
use brownout_judge::flow::cell;

impl Firmware<'_, '_> {
    /// The number of arrivals at the progress marker so far.
    fn marker_arrivals(&self) -> u64 {
        let goal = self.evidence.bounds.as_ref().map(|it| it.marker.goal);
        goal.map_or(0, |goal| self.simulation.arrivals()[goal])
    }

    /// Checks the latest step against the continuous run's
    /// [`Trajectory`](super::trajectory::Trajectory).
    pub(super) fn check_trajectory(&mut self, walk: &mut Walk) {
        let (count, Some(bounds)) = (self.marker_arrivals(), &self.evidence.bounds) else {
            return;
        };
        let (draft, period) = (&mut walk.draft, bounds.period);
        draft.path.is_past_horizon = count > bounds.within && !self.simulation.has_low_supply();
        draft.monitor.periods =
            period.map_or(0, |(first, length)| count.saturating_sub(first) / length);
        let Some(trajectory) = &self.trajectory else {
            if (!self.compared.is_empty() || self.judge.compares_chips())
                && !self.evidence.read.is_empty()
            {
                self.evidence.gaps.insert(Gap::EndlessInputs);
            }
            return;
        };
        for &(access, old, new) in &self.step.writes {
            let cells = cell::of_span(access.span());
            self.tracer
                .consume_cells(cells.filter(|&it| trajectory.judged.contains(it)));
            walk.symptom = walk
                .symptom
                .or_else(|| trajectory.store(access.span(), new).filter(|_| old != new));
        }
        let is_compared = count > draft.monitor.furthest;
        if is_compared {
            draft.monitor.furthest = count;
            walk.symptom = walk
                .symptom
                .or_else(|| trajectory.arrival(count, self.judge, &self.simulation));
        }
        draft.monitor.lag = draft.monitor.furthest.saturating_sub(count);
        let is_period_start = |(first, length)| count >= first && (count - first) % length == 0;
        walk.begins_period |= is_compared && period.is_some_and(is_period_start);
        if is_compared {
            let judged = trajectory.judged.clone();
            walk.has_arrived = true;
            self.end_segment(&mut walk.flow);
            walk.flow.0.push(Stage::Use(judged));
        }
        if walk.symptom.is_some() {
            walk.has_arrived = true;
            if !self.settings.knows_garbage
                && !end::garbage(self.judge, &self.judge.reference).is_empty()
            {
                self.restart = Some(Restart::CopiesGarbage);
            }
        }
    }

    /// Whether a run that begins a period with the right memory has also sent and counted what the
    /// continuous run has. If so it may cycle for ever, even through states of its own.
    pub(super) fn is_in_step(&mut self, monitor: &Monitor) -> bool {
        let period_start = self.period_start.get_or_insert_with(|| monitor.clone());
        period_start.fingerprints()[0] == monitor.fingerprints()[0]
            && period_start.is_as_strict_as(monitor, &self.expectation)
    }

    /// Whether the search covers all time. Every run must then rejoin the continuous run before it
    /// reaches the artificial end.
    pub(super) fn must_rejoin(&self) -> bool {
        self.evidence
            .bounds
            .as_ref()
            .is_some_and(|it| it.period.is_some())
    }
}
