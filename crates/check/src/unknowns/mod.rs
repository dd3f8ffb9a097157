//! Hands inputs with too many values to try, and other unknown values, to the symbolic executor.
//!
//! The executor covers the same runs as the search, with the same judge. If it has a proof, the
//! search is not needed. If it has a [lead](leads), that is run from the start like any other
//! witness.

mod leads;
mod wording;

use crate::evidence::Evidence;
use crate::gap::Gap;
use brownout_judge::Judge;
use brownout_search::Reach;
use brownout_symbolic::{Answer, FailureRange, Question, Work, cover};

/// The executor may spend what is left of the budget, divided by this.
const SHARE: u64 = 2;

/// The fewest iterations of a loop that are followed one by one.
const TURNS: u32 = 256;

/// The symbolic executor's answer for a check.
pub(crate) struct Covered(Answer);

/// Whether the continuous run reads a varying input, in which case the executor runs before the
/// search.
pub(crate) fn are_read(judge: &Judge) -> bool {
    judge.reference.read_varying_input
}

impl Covered {
    /// Runs the executor, and records the witnesses that its leads give.
    pub(crate) fn new(judge: &Judge, evidence: &mut Evidence) -> Self {
        let (bounds, listener) = (evidence.bounds.as_ref(), evidence.listener);
        let period = match bounds {
            None => FailureRange::Whole,
            Some(bounds) if bounds.period.is_some() && judge.setup.plan().is_some() => {
                FailureRange::Endless
            }
            Some(bounds) => FailureRange::Until(bounds.marker.goal, bounds.within),
        };
        // Endless firmware with its own runtime has to be checked against its trajectory, which the
        // executor does not do.
        let has_trajectory = bounds
            .is_some_and(|it| it.period.is_some() || !judge.compared_memory().spans().is_empty());
        let turns = if period == FailureRange::Endless {
            0
        } else {
            judge.reference.instructions
        };
        let question = Question {
            judge,
            depth: evidence.extent.depth,
            period,
            turns: turns.clamp(TURNS.into(), u32::MAX.into()) as u32,
        };
        let is_cancelled = || listener.is_interrupted();
        let work = Work::new(evidence.budget.left() / SHARE, &is_cancelled);
        let mut answer = cover(question, &work, &mut |lead| {
            leads::confirm(lead, judge, evidence)
        });
        evidence.budget.spend(work.spent());
        if has_trajectory && judge.setup.plan().is_none() {
            (answer.depth, answer.obstacle) = (0, None);
        }
        Self(answer)
    }

    fn reach(&self) -> Reach {
        match self.0.depth {
            0 => Reach::Nothing,
            u32::MAX => Reach::Closed,
            depth => Reach::Depth(depth),
        }
    }

    /// Whether it has covered all that was asked.
    pub(crate) fn is_whole(&self, evidence: &Evidence) -> bool {
        self.reach() >= evidence.extent.depth.map_or(Reach::Closed, Reach::Depth)
    }

    /// Merges the answer into `evidence`, beside a search that reached `searched`. Returns the
    /// reach of the two together.
    pub(crate) fn enter(self, judge: &Judge, searched: Reach, evidence: &mut Evidence) -> Reach {
        let has_gaps = evidence.gaps.iter().any(Gap::is_unknown_value);
        if self.0.depth > 0 && (has_gaps || self.reach() > searched) {
            evidence.gaps.retain(|gap| !gap.is_unknown_value());
            (evidence.states, evidence.replays) = (
                evidence.states + self.0.states,
                evidence.replays + self.0.replays,
            );
            evidence.longest_interval = self.0.longest_interval;
            evidence.read.extend(&self.0.inputs);
            evidence.varied.extend(&self.0.inputs);
            return self.reach();
        } else if let Some(obstacle) = self
            .0
            .obstacle
            .filter(|_| has_gaps && evidence.divergences.is_empty())
        {
            evidence.add_gap(Gap::Unproved(wording::reason(
                obstacle,
                judge,
                evidence.budget.total,
            )));
        }
        searched
    }
}
