//! The proof for firmware with its own runtime: a reboot on each state that a failure can leave.
//!
//! A boot keeps some first part of its readings. What depends on the others is [made garbage](remains), and the next boot's
//! readings take their names. Its result then has to be the continuous run's, term for term. One way to drop
//! readings that gives this is enough. Once no reboot leaves a new state, any number of failures is covered.

mod remains;

use crate::executor::{Event, Executor, FailurePoint, Parked, Role, Run};
use crate::lead::Trail;
use crate::obstacle::{Kind, Obstacle};
use crate::solver::{self, Answer as Solution, Effort};
use crate::values::{Guard, Term, Terms, View};
use crate::work::{self, Work};
use crate::{Answer, Lead, Period, Question};
use brownout_isa::Values;
use brownout_units::{Address, hash_of};
use remains::Remains;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// The most readings that a boot is taken to drop, beside all that there have been.
const MAX_DROPPED: usize = 8;
const ALL: usize = usize::MAX;

/// The most states that are rebooted on, which bounds memory.
const MAX_BOOTS: u64 = 50_000;

/// The failure points with no proof that are tried for leads.
const MAX_FAILED: u32 = 24;

const SEARCH: Effort = Effort {
    view: View::History,
    trials: 64,
    conflicts: 50_000,
};

/// A boot that is right. Its failure points take much memory, so it is run again when their turn comes.
struct Boot {
    start: Parked,
    role: Role,
    /// The readings that earlier boots have kept.
    kept: Vec<u32>,
}

/// One of those points, with the events of its boot.
struct Point<'a> {
    failure: &'a FailurePoint,
    kept: &'a [u32],
    trail: &'a [(Guard, Event)],
}

/// A run that is not shown to be right, with the condition that it is wrong.
struct Doubt {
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
    /// The states that have been rebooted on, with any doubt about each.
    rebooted: FxHashMap<u64, Option<Rc<Doubt>>>,
    /// For each instruction, the number of readings that it was last right to drop after it.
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
        if let Some(doubt) = self.boot(start, self.role, Vec::new())? {
            return Err(doubt.obstacle);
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
            if matches!(self.question.period, Period::Until(goal, count) if failure.parked.fork.arrivals()[goal] > count)
            {
                continue;
            }
            let point = Point {
                failure,
                kept: &boot.kept,
                trail: &run.trail,
            };
            let doubts = self.fail_at(&point).map_err(|it| obstacle.unwrap_or(it))?;
            let Some(doubt) = doubts.first() else {
                continue;
            };
            (obstacle, failed) = (obstacle.or(Some(doubt.obstacle)), failed + 1);
            let mut leads = doubts.iter().take(2).filter_map(|it| self.lead(&point, it));
            if !is_first || failed > MAX_FAILED || leads.any(|it| confirm(&it)) {
                break;
            }
        }
        obstacle.map_or(Ok(()), Err)
    }

    /// Looks for a way to drop readings that makes a failure at `point` right. If none does, it gives a doubt for each.
    fn fail_at(&mut self, point: &Point) -> Result<Vec<Rc<Doubt>>, Obstacle> {
        let own = point.trail[..point.failure.events]
            .iter()
            .filter_map(|it| match it.1 {
                Event::Reading(number) => Some(number),
                _ => None,
            });
        let mut readings = Vec::from_iter(point.kept.iter().copied().chain(own));
        self.executor
            .work
            .spend(work::FORK + work::EVALUATION * readings.len() as u64);
        // Paths that have joined list each reading once for each of them, and others are not on this path at all.
        let (mut seen, counts) = (FxHashSet::default(), &point.failure.parked.path.counts);
        readings.retain(|&number| {
            let reading = self.executor.readings.get(number).0;
            reading.index < counts.of(reading.input) && seen.insert(number)
        });
        let (pc, mut doubts, mut tried) = (point.failure.pc, Vec::new(), Vec::new());
        for dropped in self
            .drops
            .get(&pc)
            .copied()
            .into_iter()
            .chain([ALL])
            .chain(0..=MAX_DROPPED)
        {
            let kept = readings.len().saturating_sub(dropped);
            if tried.contains(&kept) {
                continue;
            }
            tried.push(kept);
            let remains = Remains::new(&point.failure.parked, &readings, kept, &mut self.executor);
            if let Some(doubt) = self.reboot_on(&remains)? {
                doubts.push(doubt);
                continue;
            }
            self.drops.insert(pc, dropped);
            return Ok(Vec::new());
        }
        // A lead is exact only if no reading is dropped.
        doubts.sort_by_key(|it| self.executor.terms.has_garbage(it.condition));
        Ok(doubts)
    }

    /// The doubt that is left of a reboot on `remains`, if there is one even once its cases are told apart.
    fn reboot_on(&mut self, remains: &Remains) -> Result<Option<Rc<Doubt>>, Obstacle> {
        let doubt = self.reboot(remains.blurred(self.dropped), &remains.kept)?;
        let Some(cases) = doubt.as_ref().and_then(|_| remains.cases(self.dropped)) else {
            return Ok(doubt);
        };
        for case in cases {
            if self.reboot(case, &remains.kept)?.is_some() {
                return Ok(doubt);
            }
        }
        Ok(None)
    }

    fn reboot(&mut self, start: Parked, kept: &[u32]) -> Result<Option<Rc<Doubt>>, Obstacle> {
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
            let doubt = self.boot(
                start,
                Role {
                    begins_with_failure: true,
                    ..self.role
                },
                kept.to_vec(),
            )?;
            self.rebooted.insert(state, doubt.map(Rc::new));
        }
        Ok(self.rebooted[&state].clone())
    }

    /// Runs from `start` to the end. If that is right, it is entered for further failures.
    fn boot(
        &mut self,
        start: Parked,
        role: Role,
        kept: Vec<u32>,
    ) -> Result<Option<Doubt>, Obstacle> {
        let (role, terms) = (
            Role {
                boot: Some(self.answer.states),
                ..role
            },
            self.executor.terms,
        );
        let run = self.executor.run(start.clone(), role)?;
        let executor = &mut self.executor;
        let mut doubts = Vec::from_iter(
            run.obstacles
                .iter()
                .map(|&(guard, it)| (it, executor.guards.term(guard))),
        );
        doubts.extend(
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
            if doubts.is_empty() && executor.may_hold(guard, condition) {
                doubts.push((
                    differences[0].0,
                    terms.and(executor.guards.term(guard), condition),
                ));
            }
        }
        if let Some(&(obstacle, _)) = doubts.first() {
            return Ok(Some(Doubt {
                obstacle,
                condition: terms.any(doubts.iter().map(|it| it.1)),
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

    /// A run in which the first boot fails at `point`, and the next one is as `doubt` fears.
    fn lead(&mut self, point: &Point, doubt: &Doubt) -> Option<Lead> {
        let (terms, executor) = (self.executor.terms, &mut self.executor);
        let goal = terms.and(
            doubt.condition,
            executor.guards.term(point.failure.parked.path.guard),
        );
        let Solution::When(model) = solver::solve(terms, goal, SEARCH, executor.work) else {
            return None;
        };
        let failure = [(Guard::ALWAYS, Event::Failure { is_late: false })];
        let events = point.trail[..point.failure.events]
            .iter()
            .chain(&failure)
            .chain(&doubt.trail);
        let trail: Trail = events
            .map(|&(guard, event)| (Term::TRUE, guard, event))
            .collect();
        Some(executor.lead(&trail, &model))
    }
}
