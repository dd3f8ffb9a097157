//! What each step of endless firmware is held to, beside all that other firmware is.

use super::flow::Stage;
use super::step::Walk;
use super::{Firmware, Restart, end};
use crate::gap::Gap;
use brownout_judge::flow::cell;
use std::rc::Rc;

impl Firmware<'_, '_> {
    /// The arrivals at the landmark so far.
    pub(super) fn landmarks(&self) -> u64 {
        let goal = self.evidence.bounds.as_ref().map(|it| it.landmark.goal);
        goal.map_or(0, |goal| self.simulation.arrivals()[goal])
    }

    /// Holds the step that has just been made to the course. The count was at `before`.
    pub(super) fn keep_to_course(&mut self, before: u64, walk: &mut Walk) {
        let (count, Some(bounds)) = (self.landmarks(), &self.evidence.bounds) else {
            return;
        };
        let (draft, period) = (&mut walk.draft, bounds.period);
        draft.path.is_past_horizon = count > bounds.within && !self.simulation.has_low_supply();
        let Some(course) = &self.course else {
            if !self.compared.is_empty() && !self.evidence.read.is_empty() {
                self.evidence.gaps.insert(Gap::EndlessInputs);
            }
            return;
        };
        for &(access, old, new) in &self.step.writes {
            let cells = cell::of_span(access.span());
            self.tracer
                .consume_cells(cells.filter(|&it| course.judged.contains(it)));
            walk.sign = walk
                .sign
                .or_else(|| course.store(access.span(), new).filter(|_| old != new));
        }
        let is_compared = count > draft.monitor.furthest && course.compares_arrivals();
        if is_compared {
            draft.monitor.furthest = count;
            walk.sign = walk
                .sign
                .or_else(|| course.arrival(count, &self.simulation));
        }
        draft.monitor.lag = draft.monitor.furthest.saturating_sub(count);
        let is_turn = |(first, length)| count >= first && (count - first) % length == 0;
        let has_turned = count > before && draft.path.failures == 0 && period.is_some_and(is_turn);
        if is_compared || has_turned {
            let judged = Rc::new(course.judged.clone());
            (draft.may_recur, walk.has_arrived) = (has_turned, true);
            self.end_segment(&mut walk.flow);
            walk.flow.0.push(Stage::Use(judged));
        }
        if walk.sign.is_some() {
            walk.has_arrived = true;
            if !self.terms.knows_garbage
                && !end::garbage(self.judge, &self.judge.reference).is_empty()
            {
                self.restart = Some(Restart::CopiesGarbage);
            }
        }
    }

    /// Whether the search is to cover all time, so that no run may come to the end that they have been given.
    pub(super) fn must_rejoin(&self) -> bool {
        self.evidence
            .bounds
            .as_ref()
            .is_some_and(|it| it.period.is_some())
    }
}
