//! Proof obligations: conditions that one interval alone could not rule out, and that are decided
//! on the whole history.

use crate::Lead;
use crate::executor::Executor;
use crate::lead::Trail;
use crate::obstacle::{Kind, Obstacle};
use crate::solver::{self, Answer, Effort};
use crate::values::{Term, View};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// How many obligations at one place are put to the solver as one question.
const GROUP: usize = 64;

/// How many leads may turn out to be right runs before the search for leads is given up.
const MAX_MISSES: u32 = 16;

const RANDOM: Effort = Effort {
    view: View::History,
    trials: 256,
    conflicts: 0,
};
const SOLVED: Effort = Effort {
    view: View::History,
    trials: 0,
    conflicts: u64::MAX,
};

/// Conditions, grouped by their instruction and by their kind of obstacle, ignoring its address.
type Groups = IndexMap<Obstacle, Vec<(Obstacle, Term)>, FxBuildHasher>;

pub(super) struct Obligations {
    pub(super) view: View,
    /// There is a proof only if none of these conditions can hold.
    open: Groups,
    /// The earliest differences that may later reach the result. They are easier to solve for than
    /// the result itself, so they are good for finding leads.
    hints: Groups,
}

fn group(groups: &mut Groups, obstacle: Obstacle) -> &mut Vec<(Obstacle, Term)> {
    let kind = if let Kind::Differs(_) = obstacle.kind {
        Kind::Differs(obstacle.pc)
    } else {
        obstacle.kind
    };
    groups.entry(kind.at(obstacle.pc)).or_default()
}

impl Obligations {
    pub(super) fn new(view: View) -> Self {
        Self {
            view,
            open: Groups::default(),
            hints: Groups::default(),
        }
    }

    pub(super) fn add(&mut self, obstacle: Obstacle, condition: Term) {
        if condition != Term::FALSE {
            group(&mut self.open, obstacle).push((obstacle, condition));
        }
    }

    pub(super) fn hint(&mut self, obstacle: Obstacle, condition: Term) {
        let group = group(&mut self.hints, obstacle);
        if self.view == View::History && group.len() < GROUP {
            group.push((obstacle, condition));
        }
    }

    /// Solves the obligations, and returns one that could not be ruled out, if any. With a `trail`,
    /// each that can hold becomes a lead for `confirm`.
    pub(super) fn resolve(
        &self,
        executor: &mut Executor,
        trail: Option<&Trail>,
        confirm: &mut dyn FnMut(&Lead) -> bool,
    ) -> Option<Obstacle> {
        let (terms, work) = (executor.terms, executor.work);
        let hints = self
            .hints
            .values()
            .filter(|_| trail.is_some() && self.view == View::History);
        let open = self.open.values().flat_map(|it| it.chunks(GROUP));
        let mut questions = Vec::from_iter(
            open.map(|it| (it, true))
                .chain(hints.map(|it| (&it[..], false))),
        );
        let (mut obstacle, mut misses, mut confirmed) = (None, 0, Vec::new());
        for effort in [RANDOM, SOLVED] {
            let count = questions.len();
            for (index, (obligations, is_open)) in
                std::mem::take(&mut questions).into_iter().enumerate()
            {
                let (first, goal) = (
                    obligations[0].0,
                    terms.any(obligations.iter().map(|it| it.1)),
                );
                // With one anomaly known, only what is easy to find is worth adding.
                let is_needless =
                    confirmed.contains(&first.pc) || effort.conflicts > 0 && !confirmed.is_empty();
                let is_moot = match obstacle {
                    Some(_) => trail.is_none() || misses > MAX_MISSES || !first.kind.may_be_wrong(),
                    None => !is_open && effort.conflicts > 0,
                };
                if is_needless || is_moot {
                    obstacle = obstacle.or(is_open.then_some(first));
                    continue;
                }
                let parts = (count - index).min(4) as u64;
                match work.with_share(parts, || solver::solve(terms, goal, effort, work)) {
                    Answer::Never => {}
                    Answer::Unknown if effort.conflicts == 0 => {
                        questions.push((obligations, is_open))
                    }
                    Answer::Unknown => obstacle = obstacle.or(is_open.then_some(first)),
                    Answer::When(model) => {
                        let holds = model.evaluate(
                            terms,
                            &Vec::from_iter(obligations.iter().map(|it| it.1)),
                            View::History,
                        );
                        let found =
                            obligations[holds.iter().position(|&it| it == 1).unwrap_or(0)].0;
                        let lead = trail
                            .filter(|_| found.kind.may_be_wrong())
                            .map(|it| executor.lead(it, &model));
                        let is_confirmed = lead.is_some_and(|it| confirm(&it));
                        obstacle = obstacle.or((is_open || is_confirmed).then_some(found));
                        misses += u32::from(!is_confirmed);
                        confirmed.extend(is_confirmed.then_some(first.pc));
                    }
                }
            }
        }
        obstacle
    }
}
