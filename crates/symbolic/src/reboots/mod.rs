//! The proof for firmware with its own runtime: reboot on every state that a failure can leave.
//!
//! A boot keeps some prefix of its readings. Whatever depends on the dropped readings is [turned
//! into garbage](durable), and the next boot's readings reuse their unknowns. The next boot's
//! result must then equal the continuous run's, term for term. It is enough that one choice of
//! prefix achieves this. Once no reboot leaves a new state, any number of failures is covered.
//!
//! A runtime from `instrument` has no choice: it keeps the readings up to its last commit.

mod durable;

use crate::executor::{Event, Executor, FailurePoint, Parked, Role, Run};
use crate::lead::Trail;
use crate::obstacle::{Kind, Obstacle};
use crate::solver::{self, Answer as Solution, Effort};
use crate::values::{Guard, Term, Terms, View};
use crate::work::{self, Work};
use crate::{Answer, FailureRange, Lead, Question};
use brownout_isa::Values;
use brownout_units::{Address, hash_of};
use durable::DurableState;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// The most readings that a boot is assumed to drop, unless it drops all readings so far.
const MAX_DROPPED: usize = 8;
const ALL: usize = usize::MAX;

/// The most states that are rebooted on, which bounds memory.
const MAX_BOOTS: u64 = 50_000;

/// How many unproved failure points are tried for leads.
const MAX_FAILED: u32 = 24;

const SEARCH: Effort = Effort {
    view: View::History,
    trials: 64,
    conflicts: 50_000,
};

/// A boot that is proved right. Its failure points take much memory, so it is run again when they
/// are needed.
struct Boot {
    start: Parked,
    role: Role,
    /// The readings that earlier boots have kept.
    kept: Vec<u32>,
}

/// A failure point of such a boot, with the boot's events.
struct Point<'a> {
    failure: &'a FailurePoint,
    kept: &'a [u32],
    trail: &'a [(Guard, Event)],
    commits: &'a [(Guard, usize)],
}

/// A run that is not shown to be right, with the condition that it is wrong.
struct Obligation {
    obstacle: Obstacle,
    condition: Term,
    trail: Vec<(Guard, Event)>,
}

struct Search<'a> {
    question: Question<'a>,
    executor: Executor<'a>,
    continuous: Run,
    role: Role,
    /// The generation of the garbage that stands for dropped readings.
    dropped: u32,
    /// The hash of each state that has been rebooted on, with the obligation that is still open for
    /// it, if any.
    rebooted: FxHashMap<u64, Option<Rc<Obligation>>>,
    /// For each instruction, how many readings were dropped the last time that a failure after it
    /// was proved right. That number is tried first.
    drops: FxHashMap<Address, usize>,
    next: Vec<Boot>,
    answer: Answer,
}

pub(crate) fn cover(
    question: Question,
    work: &Work,
    confirm: &mut dyn FnMut(&Lead) -> bool,
) -> Answer {
    let terms = Terms::default();
    let (executor, start) = Executor::new(question.judge, &terms, work, false);
    let role = Role {
        has_any_supply: true,
        passes_obstacles: true,
        ..executor.role(0)
    };
    let mut search = Search {
        question,
        executor,
        continuous: Run::default(),
        role,
        dropped: terms.serial(),
        rebooted: FxHashMap::default(),
        drops: FxHashMap::default(),
        next: Vec::new(),
        answer: Answer::default(),
    };
    let obstacle = search.all(start, confirm).err();
    log::debug!(
        "{} reboots, {} terms, {} spent, {obstacle:?}",
        search.answer.replays,
        terms.len(),
        work.spent()
    );
    Answer {
        obstacle,
        inputs: search.executor.readings.sources().collect(),
        ..search.answer
    }
}

impl Search<'_> {
    fn all(
        &mut self,
        start: Parked,
        confirm: &mut dyn FnMut(&Lead) -> bool,
    ) -> Result<(), Obstacle> {
        self.continuous = self.executor.run(start.clone(), self.executor.role(0))?;
        if let Some(obligation) = self.boot(start, self.role, Vec::new())? {
            return Err(obligation.obstacle);
        }
        while !self.next.is_empty() {
            if Some(self.answer.depth) == self.question.depth {
                return Ok(());
            }
            for boot in std::mem::take(&mut self.next) {
                self.fail_everywhere(boot, confirm)?;
            }
            self.answer.depth += 1;
        }
        self.answer.depth = u32::MAX;
        Ok(())
    }

    fn fail_everywhere(
        &mut self,
        boot: Boot,
        confirm: &mut dyn FnMut(&Lead) -> bool,
    ) -> Result<(), Obstacle> {
        let run = self.executor.run(
            boot.start.clone(),
            Role {
                lists_failures: true,
                ..boot.role
            },
        )?;
        run.obstacles.first().map_or(Ok(()), |it| Err(it.1))?;
        let is_first = !boot.role.begins_with_failure;
        let unwritten = is_first.then(|| FailurePoint {
            pc: boot.start.pc(),
            parked: boot.start,
            events: 0,
        });
        let (mut obstacle, mut failed) = (None, 0);
        for failure in unwritten.iter().chain(&run.failure_points) {
            if matches!(self.question.period, FailureRange::Until(goal, count) if failure.parked.fork.arrivals()[goal] > count)
            {
                continue;
            }
            let point = Point {
                failure,
                kept: &boot.kept,
                trail: &run.trail,
                commits: &run.commits,
            };
            let obligations = self.fail_at(&point).map_err(|it| obstacle.unwrap_or(it))?;
            let Some(obligation) = obligations.first() else {
                continue;
            };
            (obstacle, failed) = (obstacle.or(Some(obligation.obstacle)), failed + 1);
            let mut leads = obligations
                .iter()
                .take(2)
                .filter_map(|it| self.lead(&point, it));
            if !is_first || failed > MAX_FAILED || leads.any(|it| confirm(&it)) {
                break;
            }
        }
        obstacle.map_or(Ok(()), Err)
    }

    /// The readings on the way to `point` that come before the boot's event number `end`.
    fn readings_before(&mut self, point: &Point, end: usize) -> Vec<u32> {
        let own = point.trail[..end].iter().filter_map(|it| match it.1 {
            Event::Reading(number) => Some(number),
            _ => None,
        });
        let mut readings = Vec::from_iter(point.kept.iter().copied().chain(own));
        self.executor
            .work
            .spend(work::FORK + work::EVALUATION * readings.len() as u64);
        // Joined paths list a reading once for each path, and the trail also has readings of other
        // paths.
        let (mut seen, counts) = (FxHashSet::default(), &point.failure.parked.path.counts);
        readings.retain(|&number| {
            let reading = self.executor.readings.get(number).0;
            reading.index < counts.of(reading.input) && seen.insert(number)
        });
        readings
    }

    /// The numbers of its `readings` that a failure at `point` may drop, the likeliest first.
    fn choices(&mut self, point: &Point, readings: usize) -> Vec<usize> {
        let FailurePoint { pc, parked, events } = point.failure;
        if self.question.judge.setup.commit_word().is_none() {
            let likeliest = self.drops.get(pc).copied().into_iter();
            return likeliest.chain([ALL]).chain(0..=MAX_DROPPED).collect();
        }
        let guards = &mut self.executor.guards;
        let last = (point.commits.iter()).rfind(|(guard, at)| {
            at < events && guards.and(*guard, parked.path.guard) != Guard::NEVER
        });
        vec![readings - self.readings_before(point, last.map_or(0, |it| it.1)).len()]
    }

    /// Looks for a number of readings to drop that makes a failure at `point` right. If there is
    /// none, returns the open obligation of each attempt.
    fn fail_at(&mut self, point: &Point) -> Result<Vec<Rc<Obligation>>, Obstacle> {
        let readings = self.readings_before(point, point.failure.events);
        let (pc, mut obligations, mut tried) = (point.failure.pc, Vec::new(), Vec::new());
        for dropped in self.choices(point, readings.len()) {
            let kept = readings.len().saturating_sub(dropped);
            if tried.contains(&kept) {
                continue;
            }
            tried.push(kept);
            let durable =
                DurableState::new(&point.failure.parked, &readings, kept, &mut self.executor);
            if let Some(obligation) = self.reboot_on(&durable)? {
                obligations.push(obligation);
                continue;
            }
            self.drops.insert(pc, dropped);
            return Ok(Vec::new());
        }
        // A lead is exact only if no reading is dropped.
        obligations.sort_by_key(|it| self.executor.terms.has_garbage(it.condition));
        Ok(obligations)
    }

    /// Reboots on `durable`, and returns the open obligation if there still is one after splitting
    /// it into cases.
    fn reboot_on(&mut self, durable: &DurableState) -> Result<Option<Rc<Obligation>>, Obstacle> {
        let obligation = self.reboot(durable.blurred(self.dropped), &durable.kept)?;
        let Some(cases) = obligation
            .as_ref()
            .and_then(|_| durable.cases(self.dropped))
        else {
            return Ok(obligation);
        };
        for case in cases {
            if self.reboot(case, &durable.kept)?.is_some() {
                return Ok(obligation);
            }
        }
        Ok(None)
    }

    fn reboot(&mut self, start: Parked, kept: &[u32]) -> Result<Option<Rc<Obligation>>, Obstacle> {
        let path = &start.path;
        let state = hash_of(&(
            path.state.hash(),
            &path.counts,
            path.guard,
            start.fork.arrivals(),
            start.observed,
        ));
        self.executor.work.spend(work::STEP);
        if !self.rebooted.contains_key(&state) {
            self.answer.replays += 1;
            let obligation = self.boot(
                start,
                Role {
                    begins_with_failure: true,
                    ..self.role
                },
                kept.to_vec(),
            )?;
            self.rebooted.insert(state, obligation.map(Rc::new));
        }
        Ok(self.rebooted[&state].clone())
    }

    /// Runs from `start` to the end. If the result is right, queues the boot for further failures.
    fn boot(
        &mut self,
        start: Parked,
        role: Role,
        kept: Vec<u32>,
    ) -> Result<Option<Obligation>, Obstacle> {
        let (role, terms) = (
            Role {
                boot: Some(self.answer.states),
                ..role
            },
            self.executor.terms,
        );
        let run = self.executor.run(start.clone(), role)?;
        let executor = &mut self.executor;
        let mut obligations = Vec::from_iter(
            run.obstacles
                .iter()
                .map(|&(guard, it)| (it, executor.guards.term(guard))),
        );
        obligations.extend(
            executor
                .miscounted(&start, &run, true)
                .map(|it| (it, Term::TRUE)),
        );
        for (right, other) in self
            .continuous
            .endings
            .iter()
            .flat_map(|it| run.endings.iter().map(move |other| (it, other)))
        {
            let guard = executor
                .guards
                .and(right.parked.path.guard, other.parked.path.guard);
            let differences = if guard == Guard::NEVER {
                Vec::new()
            } else {
                executor.differences(right, other, false, [])
            };
            let condition = terms.any(differences.iter().map(|it| it.1));
            if obligations.is_empty() && executor.may_hold(guard, condition) {
                obligations.push((
                    differences[0].0,
                    terms.and(executor.guards.term(guard), condition),
                ));
            }
        }
        if let Some(&(obstacle, _)) = obligations.first() {
            return Ok(Some(Obligation {
                obstacle,
                condition: terms.any(obligations.iter().map(|it| it.1)),
                trail: run.trail,
            }));
        }
        for state in run.states {
            executor.proved.entry(state).or_insert(self.answer.states);
        }
        self.answer.states += 1;
        let pc = start.pc();
        self.next.push(Boot { start, role, kept });
        if self.answer.states > MAX_BOOTS {
            Err(Kind::Budget.at(pc))
        } else {
            Ok(None)
        }
    }

    /// A run in which the first boot fails at `point`, and the next boot meets the condition of
    /// `obligation`.
    fn lead(&mut self, point: &Point, obligation: &Obligation) -> Option<Lead> {
        let (terms, executor) = (self.executor.terms, &mut self.executor);
        let goal = terms.and(
            obligation.condition,
            executor.guards.term(point.failure.parked.path.guard),
        );
        let Solution::When(model) = solver::solve(terms, goal, SEARCH, executor.work) else {
            return None;
        };
        let failure = [(Guard::ALWAYS, Event::Failure { is_late: false })];
        let events = point.trail[..point.failure.events]
            .iter()
            .chain(&failure)
            .chain(&obligation.trail);
        let trail: Trail = events
            .map(|&(guard, event)| (Term::TRUE, guard, event))
            .collect();
        Some(executor.lead(&trail, &model))
    }
}
