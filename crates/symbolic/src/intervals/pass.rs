//! One pass over all the intervals, the earliest first.

use super::leftovers::Leftovers;
use super::node::{Node, Variant};
use super::obligations::Obligations;
use crate::executor::{BuiltIn, Event, Executor, Parked, Role, Run, Stop};
use crate::lead::Trail;
use crate::obstacle::{Kind, Obstacle};
use crate::state::{self, RESULTS};
use crate::values::{Guard, Name, Range, Term, Terms, View};
use crate::work::Work;
use crate::{Answer, FailureRange, Lead, Question};
use brownout_isa::Values;
use brownout_units::Cycles;
use rustc_hash::FxHashMap;

/// The most replays in which the set of leftovers has to reach its fixed point.
const ROUNDS: u32 = 5;

/// How often a node's ranges grow by a plain join before they are widened.
const EXACT_GROWTHS: u32 = 300;

/// The most nodes that are pending or remembered, and the most variants of one node.
const MAX_NODES: usize = 4_096;
const MAX_VARIANTS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Failures {
    /// One failure in the whole run, followed exactly.
    One,
    Any,
}

pub(super) struct Pass<'a> {
    pub(super) question: Question<'a>,
    pub(super) executor: Executor<'a>,
    failures: Failures,
    pub(super) obligations: Obligations,
    /// The nodes that wait to be explored, the furthest first.
    pub(super) pending: Vec<Node>,
    /// The latest node at each place, and how often its ranges have been made to grow.
    latest: FxHashMap<(u64, u64), (Node, u32)>,
    trail: Trail,
    /// With [`Failures::One`], the condition that power has failed in an earlier interval.
    has_failed: Term,
    answer: Answer,
}

impl<'a> Pass<'a> {
    pub(super) fn make(
        question: Question,
        failures: Failures,
        view: View,
        work: &Work,
        confirm: &mut dyn FnMut(&Lead) -> bool,
    ) -> Answer {
        let (mut terms, built_in) = (Terms::default(), BuiltIn::of(&question.judge.setup));
        // A replay takes from the buffer what the continuous run still has in its registers and in SRAM.
        terms.links_copies = built_in.is_some();
        let (mut executor, start) = Executor::new(
            question.judge,
            &terms,
            work,
            question.period == FailureRange::Endless,
        );
        executor.built_in = built_in;
        let variant = Variant {
            parked: start.clone(),
            history: Term::TRUE,
            differences: Default::default(),
        };
        let mut pass = Pass {
            question,
            executor,
            failures,
            obligations: Obligations::new(view),
            pending: vec![Node {
                continuous: start,
                history: Term::TRUE,
                variants: vec![variant],
                is_saturated: false,
            }],
            latest: FxHashMap::default(),
            trail: Vec::new(),
            has_failed: Term::FALSE,
            answer: Answer::default(),
        };
        let unfinished = work
            .with_share(if view == View::History { 2 } else { 1 }, || {
                pass.explore_all()
            })
            .err();
        let trail = (failures == Failures::One).then_some(&pass.trail);
        let obstacle = pass
            .obligations
            .resolve(&mut pass.executor, trail, confirm)
            .or(unfinished);
        log::debug!(
            "{view:?}: {} nodes, {} terms, {} spent, {obstacle:?}",
            pass.answer.states,
            terms.len(),
            work.spent()
        );
        Answer {
            depth: obstacle.map_or(
                if failures == Failures::One {
                    1
                } else {
                    u32::MAX
                },
                |_| 0,
            ),
            obstacle,
            inputs: pass.executor.readings.sources().collect(),
            ..pass.answer
        }
    }

    fn explore_all(&mut self) -> Result<(), Obstacle> {
        // One node can cover another only if its values are independent of each other.
        let is_exact = self.obligations.view == View::History || self.executor.terms.links_copies;
        while let Some(mut node) = self.pending.pop() {
            let pc = node.continuous.pc();
            if self.pending.len() > MAX_NODES || node.variants.len() > MAX_VARIANTS {
                return Err(Kind::Budget.at(pc));
            } else if node.is_saturated && is_exact {
                return Err(Kind::Loops.at(pc));
            } else if is_exact || self.is_new(&mut node) {
                self.explore(&node)?;
            }
        }
        Ok(())
    }

    /// Whether `node` needs exploring, because the latest node at its place does not cover it. A
    /// saturated `node` is also widened to cover that one.
    fn is_new(&mut self, node: &mut Node) -> bool {
        let (place, mut growths) = (
            (node.continuous.path.position.shape(), node.continuous.key),
            0,
        );
        if let Some((latest, before)) = self.latest.get(&place) {
            if latest.covers(node, &self.executor) {
                return false;
            } else if node.is_saturated {
                growths = before + 1;
                node.generalise(
                    latest,
                    if growths < EXACT_GROWTHS {
                        Range::join
                    } else {
                        Range::widen
                    },
                    &self.executor,
                );
            }
        } else if self.latest.len() == MAX_NODES {
            self.latest.clear();
        }
        self.latest.insert(place, (node.clone(), growths));
        true
    }

    /// Runs from `start`, which is reached under the condition `history`.
    fn run(&mut self, start: Parked, role: Role, history: Term) -> Result<Run, Obstacle> {
        let run = self.executor.run(
            start.clone(),
            Role {
                passes_obstacles: self.obligations.view == View::History,
                ..role
            },
        )?;
        self.require_no_obstacles(&run, history);
        if let Some(obstacle) = self.executor.miscounted(
            &start,
            &run,
            role.begins_with_failure && start.fork.checkpoint().is_some(),
        ) {
            self.rule_out(vec![(obstacle, Term::TRUE)], Guard::ALWAYS, history)?;
        }
        for ending in &run.endings {
            let cycles = ending.parked.fork.machine().now() + ending.parked.path.lag
                - start.fork.machine().now();
            let cycles = if matches!(ending.stop, Stop::Wait(..)) {
                Cycles::NEVER
            } else {
                cycles
            };
            self.answer.longest_interval = self.answer.longest_interval.max(Some(cycles));
        }
        Ok(run)
    }

    fn require_no_obstacles(&mut self, run: &Run, history: Term) {
        for &(guard, obstacle) in &run.obstacles {
            self.obligations.add(
                obstacle,
                self.executor
                    .terms
                    .and(history, self.executor.guards.term(guard)),
            );
        }
    }

    fn note(&mut self, history: Term, events: impl IntoIterator<Item = (Guard, Event)>) {
        if self.failures == Failures::One {
            self.trail.extend(
                events
                    .into_iter()
                    .map(|(guard, event)| (history, guard, event)),
            );
        }
    }

    fn explore(&mut self, node: &Node) -> Result<(), Obstacle> {
        let (terms, is_first) = (self.executor.terms, self.answer.states == 0);
        let (role, mut fails) = (
            self.executor.role(terms.serial()),
            terms.unknown(Name::Failure(terms.serial()), Range::BIT),
        );
        self.answer.states += 1;
        if self.failures == Failures::One {
            let earlier = self.has_failed;
            (self.has_failed, fails) = (
                terms.or(earlier, fails),
                terms.and(fails, terms.negate(earlier)),
            );
        }
        let continuous = self.run(node.continuous.clone(), role, node.history)?;
        let mut successors = self.successors(node, &continuous);
        for variant in &node.variants {
            // Only the first boot shares its garbage with the continuous run.
            let garbage = if is_first {
                role.garbage
            } else {
                Some(terms.serial())
            };
            let role = Role {
                garbage,
                has_any_supply: true,
                ..role
            };
            let (start, history) = (
                node.start_of(variant),
                terms.and(variant.history, terms.negate(fails)),
            );
            let is_like = start.key == node.continuous.key
                && variant.differences.is_empty()
                && !continuous.is_run_specific;
            let own = (!is_like)
                .then(|| self.run(start.clone(), role, history))
                .transpose()?;
            let plain = own.as_ref().unwrap_or(&continuous);
            self.note(
                history,
                plain
                    .trail
                    .iter()
                    .copied()
                    .chain([(Guard::ALWAYS, Event::Commit)]),
            );
            self.compare(&continuous, plain, variant, history, &mut successors)?;
            let (role, history) = (
                Role {
                    garbage: Some(terms.serial()),
                    begins_with_failure: true,
                    ..role
                },
                terms.and(variant.history, fails),
            );
            let replay = match self.failures {
                Failures::Any => self.replay_after_any(start, role, plain, history)?,
                Failures::One => self.replay_after_one(start, role, plain, history)?,
            };
            self.answer.replays += 1;
            self.note(history, replay.trail.iter().copied());
            self.compare(&continuous, &replay, variant, history, &mut successors)?;
        }
        successors
            .into_iter()
            .flatten()
            .for_each(|it| self.enter(it));
        Ok(())
    }

    /// The replay after any number of failures, of which the first ends an attempt like `plain`.
    fn replay_after_any(
        &mut self,
        start: Parked,
        role: Role,
        plain: &Run,
        history: Term,
    ) -> Result<Run, Obstacle> {
        self.require_repeatable_output(plain, None, history)?;
        let mut leftovers = Leftovers::default();
        leftovers.add(plain, plain, &mut self.executor);
        for _ in 0..ROUNDS {
            let mut failed = start.clone();
            leftovers.leave_in(&mut failed.path.state, &mut self.executor);
            self.keep_return_address(&start, &mut failed);
            let replay = self.run(failed, role, history)?;
            let has_grown =
                [plain, &replay].map(|it| leftovers.add(it, &replay, &mut self.executor));
            // The observer sees the failure at the checkpoint, so it cannot know which readings a
            // leftover derives from.
            if self.executor.follows_inputs() && !leftovers.is_empty() {
                return Err(Kind::InputRules.at(start.pc()));
            } else if has_grown == [false; 2] {
                return Ok(replay);
            }
        }
        Err(Kind::Loops.at(start.pc()))
    }

    /// The replay after one attempt, with readings of its own, that fails after any of its writes or as late as it can.
    fn replay_after_one(
        &mut self,
        start: Parked,
        role: Role,
        plain: &Run,
        history: Term,
    ) -> Result<Run, Obstacle> {
        let terms = self.executor.terms;
        let is_fixed =
            !plain.is_run_specific && plain.trail.iter().all(|it| matches!(it.1, Event::Write));
        let own_role = Role {
            has_any_supply: true,
            passes_obstacles: true,
            ..self.executor.role(terms.serial())
        };
        let own = (!is_fixed)
            .then(|| self.executor.run(start.clone(), own_role))
            .transpose()?;
        let attempt = own.as_ref().unwrap_or(plain);
        let events = attempt.trail.len() as u32;
        let moment = terms.choice(Range::between(0, events + 1).expect("they ascend"));
        let has_landed = |ordinal| terms.is_less(Term::Known(ordinal), moment);
        for (ordinal, &(guard, event)) in (0..).zip(&attempt.trail) {
            let is_made = if matches!(event, Event::Write) {
                has_landed(ordinal)
            } else {
                Term::TRUE
            };
            self.note(terms.and(history, is_made), [(guard, event)]);
        }
        let is_late = terms.and(history, has_landed(events));
        self.note(is_late, [(Guard::ALWAYS, Event::Failure { is_late: true })]);
        self.note(
            history,
            [(Guard::ALWAYS, Event::Failure { is_late: false })],
        );
        self.require_repeatable_output(plain, Some(attempt), is_late)?;
        self.require_no_obstacles(attempt, is_late);
        let mut failed = start.clone();
        for store in &attempt.stores {
            let lands = terms.and(has_landed(store.ordinal), self.executor.is_made(store));
            let old = self.executor.value_in(&failed.path.state, store.location);
            failed.path.state.set(
                store.location,
                Some(
                    self.executor
                        .overwritten(old, store.lane, lands, store.value),
                ),
            );
        }
        self.keep_return_address(&start, &mut failed);
        self.run(failed, role, history)
    }

    /// Keeps the checkpoint's return address from `start`, since a restore rewrites it even on a
    /// stack in FRAM.
    fn keep_return_address(&self, start: &Parked, failed: &mut Parked) {
        let slot = start.fork.checkpoint().and_then(|it| it.return_slot);
        slot.into_iter()
            .flat_map(state::touched)
            .for_each(|it| failed.path.state.set(it, start.path.state.get(it)));
    }

    /// The value of `location` at the end of `run`, over all its paths.
    fn at_any_end(&mut self, run: &Run, location: u32) -> Term {
        let endings = run
            .endings
            .iter()
            .filter(|it| !matches!(it.stop, Stop::Wait(..)));
        let values = endings.map(|it| {
            (
                it.parked.path.guard,
                it.parked.path.state.get(location).unwrap_or(Term::FALSE),
            )
        });
        let (terms, guards) = (self.executor.terms, &mut self.executor.guards);
        let chosen = values.reduce(|rest, (guard, value)| {
            (guard, terms.select(guards.term(guard), value, rest.1))
        });
        chosen.map_or(Term::FALSE, |it| it.1)
    }

    /// A failure may come after everything that an attempt sends. So the output must be idempotent,
    /// and the same in any `other` attempt.
    fn require_repeatable_output(
        &mut self,
        plain: &Run,
        other: Option<&Run>,
        history: Term,
    ) -> Result<(), Obstacle> {
        let terms = self.executor.terms;
        let endings = || {
            plain
                .endings
                .iter()
                .chain(other.into_iter().flat_map(|it| &it.endings))
        };
        let mut sent =
            Vec::from_iter(endings().flat_map(|it| it.parked.path.state.cells.locations(RESULTS)));
        sent.sort_unstable();
        sent.dedup();
        for location in sent {
            let Some((sink, _, is_strict)) = self
                .executor
                .streams
                .all()
                .find(|it| it.1.contains(&location))
            else {
                continue;
            };
            let (ours, theirs) = (
                self.at_any_end(plain, location),
                other.map(|it| self.at_any_end(it, location)),
            );
            let is_wrong = match theirs {
                _ if is_strict => terms.differs(theirs.unwrap_or(ours), Term::FALSE),
                Some(theirs) => terms.differs(ours, theirs),
                None => terms.truth(terms.is_recent(ours)),
            };
            let pc = endings().next().expect("one has sent this").parked.pc();
            self.rule_out(
                vec![(Kind::Sends(sink).at(pc), is_wrong)],
                Guard::ALWAYS,
                history,
            )?;
        }
        Ok(())
    }

    /// Queues `node`, or merges it with a pending node at the same position.
    fn enter(&mut self, node: Node) {
        let order = |it: &Node| {
            it.continuous
                .path
                .position
                .compare(&node.continuous.path.position)
        };
        let first = self.pending.partition_point(|it| order(it).is_gt());
        let mut level = self.pending[first..]
            .iter_mut()
            .take_while(|it| order(it).is_eq());
        match level.find(|it| it.continuous.key == node.continuous.key) {
            Some(known) => known.join(node, &self.executor),
            None => self.pending.insert(first, node),
        }
    }
}
