//! Builds the nodes that an interval leads to, and finds where their variants differ from the
//! continuous run.

use super::node::{Node, Variant};
use super::pass::Pass;
use crate::FailureRange;
use crate::cells::Location;
use crate::executor::{Ending, Path, Run, Stop};
use crate::obstacle::Obstacle;
use crate::solver::{self, Answer, Effort};
use crate::state::{REGISTERS, RESULTS};
use crate::values::{Facts, Guard, Op, Term, TermDiff, View};
use brownout_isa::Values;
use brownout_units::Cycles;
use std::collections::BTreeMap;

impl Pass<'_> {
    /// For each ending of the `continuous` run from `node`, the node there if it is a checkpoint. It has no variants yet.
    pub(super) fn successors(&mut self, node: &Node, continuous: &Run) -> Vec<Option<Node>> {
        let terms = self.executor.terms;
        let successor = |ending: &Ending| {
            let Stop::Commit(_) = ending.stop else {
                return None;
            };
            let mut parked = ending.parked.clone();
            let path = &mut parked.path;
            path.state.cells.clear(RESULTS);
            path.lag = Cycles::ZERO;
            let narrowed = path.facts.subjects().filter_map(|it| match terms.op(it) {
                Some(Op::Kept(location, _)) if location < RESULTS.start => Some(location),
                _ => None,
            });
            let mut locations = path.state.differences(node.state());
            locations.extend(narrowed.chain(REGISTERS));
            if terms.links_copies {
                locations.extend(path.state.cells.locations(0..RESULTS.start));
            }
            locations.sort_unstable();
            locations.dedup();
            for location in locations {
                let value = path
                    .state
                    .get(location)
                    .map(|it| path.facts.apply(it, terms));
                if value != node.state().get(location) {
                    path.state
                        .set(location, value.map(|it| terms.kept(location, it)));
                }
            }
            let history = terms.and(node.history, self.executor.guards.term(path.guard));
            (path.guard, path.facts, path.counts) =
                (Guard::ALWAYS, Facts::default(), Default::default());
            let is_saturated = path.position.saturate(self.question.turns);
            Some(Node {
                continuous: parked,
                history,
                variants: Vec::new(),
                is_saturated,
            })
        };
        continuous.endings.iter().map(successor).collect()
    }

    /// Adds an obligation for each of `obligations` that may hold under `guard`, in the runs of
    /// `history`. A pass that sees one interval at a time fails at once instead.
    pub(super) fn rule_out(
        &mut self,
        obligations: Vec<(Obstacle, Term)>,
        guard: Guard,
        history: Term,
    ) -> Result<(), Obstacle> {
        let (terms, executor) = (self.executor.terms, &mut self.executor);
        if obligations.is_empty()
            || !executor.may_hold(guard, terms.any(obligations.iter().map(|it| it.1)))
        {
            return Ok(());
        } else if self.obligations.view == View::Interval {
            let found = obligations.iter().find(|it| executor.may_hold(guard, it.1));
            return Err(found.unwrap_or(&obligations[0]).0);
        }
        let reached = terms.and(history, executor.guards.term(guard));
        obligations
            .into_iter()
            .for_each(|(obstacle, it)| self.obligations.add(obstacle, terms.and(reached, it)));
        Ok(())
    }

    /// Compares `run`, which `variant` makes under the condition `history`, with the `continuous`
    /// run. Adds the resulting variants to `successors`.
    pub(super) fn compare(
        &mut self,
        continuous: &Run,
        run: &Run,
        variant: &Variant,
        history: Term,
        successors: &mut [Option<Node>],
    ) -> Result<(), Obstacle> {
        let (terms, is_endless) = (
            self.executor.terms,
            self.question.period != FailureRange::Whole,
        );
        for (right, successor) in continuous.endings.iter().zip(successors) {
            for other in &run.endings {
                let paths = [&right.parked.path, &other.parked.path];
                let guard = self.executor.guards.and(paths[0].guard, paths[1].guard);
                let is_sure = paths.iter().any(|it| it.guard == guard);
                if guard == Guard::NEVER || !is_sure && !self.executor.may_hold(guard, Term::TRUE) {
                    continue;
                }
                self.rule_out(
                    self.executor.differences(
                        right,
                        other,
                        is_endless,
                        variant.differences.keys().copied(),
                    ),
                    guard,
                    history,
                )?;
                let Some(successor) = successor
                    .as_mut()
                    .filter(|_| right.stop == other.stop && paths[0].counts == paths[1].counts)
                else {
                    continue;
                };
                let (history, mut differences) = (
                    terms.and(history, self.executor.guards.term(guard)),
                    BTreeMap::new(),
                );
                for (location, values) in self.unlike(paths, guard) {
                    let is_old = variant.differences.get(&location) == Some(&values[1]);
                    differences.insert(
                        location,
                        if is_old {
                            values[1]
                        } else {
                            terms.kept(location, values[1])
                        },
                    );
                    if self.obligations.view == View::History && !is_old {
                        for (obstacle, [a, b]) in self.executor.compared_bytes(location, values) {
                            self.obligations
                                .hint(obstacle, terms.and(history, terms.differs(a, b)));
                        }
                    }
                }
                successor.add(
                    Variant {
                        parked: other.parked.clone(),
                        history,
                        differences,
                    },
                    &self.executor,
                );
            }
        }
        Ok(())
    }

    /// The locations in which the two may differ under `guard`, with their values.
    fn unlike(&mut self, paths: [&Path; 2], guard: Guard) -> Vec<(Location, [Term; 2])> {
        let (terms, executor) = (self.executor.terms, &mut self.executor);
        let locations = paths[0]
            .state
            .differences(&paths[1].state)
            .into_iter()
            .filter(|&it| it < RESULTS.start);
        let values = locations
            .map(|it| (it, executor.values_in(paths, it)))
            .filter(|(_, [a, b])| !terms.is_same(*a, *b));
        let is_simple = |&it: &Term| {
            matches!(
                terms.op(terms.bare(it)),
                None | Some(Op::Unknown(_) | Op::Kept(..))
            )
        };
        let (mut unlike, mut open): (Vec<_>, Vec<_>) =
            values.partition(|it| it.1.iter().all(is_simple));
        let mut diff = TermDiff::new(terms);
        while !open.is_empty() {
            let each = Vec::from_iter(open.iter().map(|&(_, [a, b])| diff.differs(a, b)));
            let goal = terms.and(executor.guards.term(guard), terms.any(each.iter().copied()));
            let mut differs = match solver::solve(terms, goal, Effort::INTERVAL, executor.work) {
                Answer::Never => return unlike,
                Answer::When(model) => model.evaluate(terms, &each, View::Interval).into_iter(),
                Answer::Unknown => break,
            };
            let before = open.len();
            unlike.extend(open.extract_if(.., |_| differs.next() != Some(0)));
            if open.len() == before {
                break;
            }
        }
        unlike.extend(open);
        unlike
    }
}
