//! The proof for firmware with its own runtime: a reboot on each state that a failure can leave.
//!
//! A boot keeps some first part of its readings. What depends on the others is made garbage, and the next boot's
//! readings take their names. Its result then has to be the continuous run's, term for term. One way to drop
//! readings that gives this is enough. Once no reboot leaves a new state, any number of failures is covered.

use crate::cells::Location;
use crate::executor::{Event, Executor, FailurePoint, Parked, Role, Run};
use crate::lead::Trail;
use crate::obstacle::{Kind, Obstacle};
use crate::readings::Counts;
use crate::solver::{self, Answer as Solution, Effort};
use crate::state::MEMORY;
use crate::values::{Facts, Guard, Name, Op, Range, Term, Terms, View};
use crate::work::{self, Work};
use crate::{Answer, Lead, Period, Question};
use brownout_isa::Values;
use brownout_units::{Address, hash_of};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// The most readings that a boot is taken to drop, beside all that there have been.
const MAX_DROPPED: usize = 8;
const ALL: usize = usize::MAX;

/// The most failure points that wait, which bounds memory.
const MAX_POINTS: usize = 40_000;

/// The failure points with no proof that are tried for leads.
const MAX_FAILED: u32 = 24;

const SEARCH: Effort = Effort { view: View::History, trials: 64, conflicts: 50_000 };

/// A failure point, with the events of the boots before it.
struct Point {
    failure: FailurePoint,
    /// The readings that earlier boots have kept, and the events of its own boot.
    kept: Rc<Vec<u32>>,
    trail: Rc<Vec<(Guard, Event)>>,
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
    /// The states that have been rebooted on, and were right.
    rebooted: FxHashSet<u64>,
    /// For each instruction, the number of readings that it was last right to drop after it.
    drops: FxHashMap<Address, usize>,
    next: Vec<Point>,
    answer: Answer,
}

pub(crate) fn cover(question: Question, work: &Work, confirm: &mut dyn FnMut(&Lead) -> bool) -> Answer {
    let terms = Terms::default();
    let (executor, start) = Executor::new(question.judge, &terms, work, false);
    let role = Role { has_any_supply: true, passes_obstacles: true, lists_failures: true, ..executor.role(0) };
    let mut search = Search {
        question,
        executor,
        continuous: Run::default(),
        role,
        dropped: terms.serial(),
        rebooted: FxHashSet::default(),
        drops: FxHashMap::default(),
        next: Vec::new(),
        answer: Answer::default(),
    };
    let obstacle = search.all(start, confirm).err();
    log::debug!("{} reboots, {} terms, {} spent, {obstacle:?}", search.answer.replays, terms.len(), work.spent());
    Answer { obstacle, inputs: search.executor.readings.sources().collect(), ..search.answer }
}

impl Search<'_> {
    fn all(&mut self, start: Parked, confirm: &mut dyn FnMut(&Lead) -> bool) -> Result<(), Obstacle> {
        self.continuous = self.executor.run(start.clone(), self.executor.role(0))?;
        // The first boot may have any supply, and a failure before it has written anything leaves it as it was.
        let first = FailurePoint { pc: start.pc(), parked: start.clone(), events: 0 };
        self.next.push(Point { failure: first, kept: Rc::default(), trail: Rc::default() });
        if let Some(doubt) = self.boot(start, self.role, Vec::new())? {
            return Err(doubt.obstacle);
        }
        while !self.next.is_empty() {
            if Some(self.answer.depth) == self.question.depth {
                return Ok(());
            }
            let (mut obstacle, mut failed, mut confirmed) = (None, 0, FxHashSet::default());
            for point in std::mem::take(&mut self.next) {
                if confirmed.contains(&point.failure.pc) {
                    continue;
                }
                let doubts = self.fail_at(&point).map_err(|it| obstacle.unwrap_or(it))?;
                obstacle = obstacle.or(doubts.first().map(|it| it.obstacle));
                failed += u32::from(!doubts.is_empty());
                let is_first = self.answer.depth == 0;
                if is_first && doubts.iter().any(|it| self.lead(&point, it).is_some_and(|it| confirm(&it))) {
                    confirmed.insert(point.failure.pc);
                }
                if failed > MAX_FAILED * u32::from(is_first) {
                    break;
                }
            }
            obstacle.map_or(Ok(()), Err)?;
            self.answer.depth += 1;
        }
        self.answer.depth = u32::MAX;
        Ok(())
    }

    /// Looks for a way to drop readings that makes a failure at `point` right. If none does, it gives a doubt for each.
    fn fail_at(&mut self, point: &Point) -> Result<Vec<Doubt>, Obstacle> {
        let own = point.trail[..point.failure.events].iter().filter_map(|it| match it.1 {
            Event::Reading(number) => Some(number),
            _ => None,
        });
        let mut readings = Vec::from_iter(point.kept.iter().copied().chain(own));
        self.executor.work.spend(work::FORK + work::EVALUATION * readings.len() as u64);
        // Paths that have joined list each reading once for each of them, and others are not on this path at all.
        let (mut seen, counts) = (FxHashSet::default(), &point.failure.parked.path.counts);
        readings.retain(|&number| {
            let reading = self.executor.readings.get(number).0;
            reading.index < counts.of(reading.input) && seen.insert(number)
        });
        let (pc, mut doubts, mut tried) = (point.failure.pc, Vec::new(), Vec::new());
        for dropped in self.drops.get(&pc).copied().into_iter().chain([ALL]).chain(0..=MAX_DROPPED) {
            let kept = readings.len().saturating_sub(dropped);
            if tried.contains(&kept) {
                continue;
            }
            tried.push(kept);
            let (start, kept) = self.after_failure(&point.failure.parked, &readings, kept);
            let path = &start.path;
            let state = hash_of(&(path.state.hash(), &path.counts, path.guard, start.fork.arrivals()));
            if !self.rebooted.contains(&state) {
                self.answer.replays += 1;
                if let Some(doubt) = self.boot(start, Role { begins_with_failure: true, ..self.role }, kept)? {
                    doubts.push(doubt);
                    continue;
                }
            }
            self.rebooted.insert(state);
            self.drops.insert(pc, dropped);
            return Ok(Vec::new());
        }
        // A lead is exact only if no reading is dropped.
        doubts.sort_by_key(|it| self.executor.terms.has_garbage(it.condition));
        Ok(doubts)
    }

    /// What a failure leaves of `parked`, if only the first `kept` of its `readings` count. It also gives those that do.
    fn after_failure(&mut self, parked: &Parked, readings: &[u32], kept: usize) -> (Parked, Vec<u32>) {
        let (executor, mut parked) = (&mut self.executor, parked.clone());
        let (terms, path) = (executor.terms, &mut parked.path);
        executor.lose_all(&mut path.state);
        for reading in readings[kept..].iter().map(|&it| executor.readings.get(it).0) {
            path.counts.set(reading.input, path.counts.of(reading.input).min(reading.index));
        }
        let counts: &Counts = &path.counts;
        let is_dropped = |number| {
            let reading = executor.readings.get(number).0;
            reading.index >= counts.of(reading.input)
        };
        let locations = path.state.cells.locations(MEMORY);
        let values = Vec::from_iter(locations.iter().filter_map(|&it| path.state.get(it)));
        let roots = values.iter().copied().chain([executor.guards.term(path.guard)]);
        let (cone, mut tainted) = (terms.cone(roots, executor.readings.first_unknown(counts), View::History), FxHashSet::default());
        executor.work.spend(work::TERM * cone.len() as u64 + work::EVALUATION * 4 * locations.len() as u64);
        for term in cone.into_iter().map(Term::Node) {
            let is_tainted = match terms.op(term).expect("it is a node") {
                Op::Unknown(Name::Reading(number)) => is_dropped(number),
                op => op.operands(View::History).any(|it| tainted.contains(&it)),
            };
            tainted.extend(is_tainted.then_some(term));
        }
        let is_lost = |term| tainted.contains(&term) || terms.has_garbage(term);
        let garbage = |location: Location, bits| terms.unknown(Name::Garbage(self.dropped, location), Range::of_bits(bits));
        for (location, value) in locations.into_iter().zip(values) {
            let value = match terms.op(value) {
                Some(Op::Bytes(high, low)) => {
                    let [high, low] = [(high, !location), (low, location)].map(|(it, name)| if is_lost(it) { garbage(name, 8) } else { it });
                    terms.bytes(high, low)
                }
                _ if is_lost(value) => garbage(location, 16),
                _ => value,
            };
            path.state.set(location, Some(value));
        }
        let kept = readings[..kept].iter().copied().filter(|&it| !is_dropped(it)).collect();
        (path.guard, path.facts) = (executor.guards.loosened(path.guard, &is_lost), Facts::default());
        (parked, kept)
    }

    /// Runs from `start` to the end. If that is right, its failure points are entered.
    fn boot(&mut self, start: Parked, role: Role, kept: Vec<u32>) -> Result<Option<Doubt>, Obstacle> {
        let (pc, terms) = (start.pc(), self.executor.terms);
        let run = self.executor.run(start, role)?;
        let executor = &mut self.executor;
        let mut doubts = Vec::from_iter(run.obstacles.iter().map(|&(guard, it)| (it, executor.guards.term(guard))));
        for (right, other) in self.continuous.endings.iter().flat_map(|it| run.endings.iter().map(move |other| (it, other))) {
            let guard = executor.guards.and(right.parked.path.guard, other.parked.path.guard);
            let differences = if guard == Guard::NEVER { Vec::new() } else { executor.differences(right, other, false) };
            let condition = terms.any(differences.iter().map(|it| it.1));
            if doubts.is_empty() && executor.may_hold(guard, condition) {
                doubts.push((differences[0].0, terms.and(executor.guards.term(guard), condition)));
            }
        }
        if let Some(&(obstacle, _)) = doubts.first() {
            return Ok(Some(Doubt { obstacle, condition: terms.any(doubts.iter().map(|it| it.1)), trail: run.trail }));
        }
        self.answer.states += 1;
        executor.proved.extend(run.states);
        let is_deepest = role.begins_with_failure && Some(self.answer.depth + 1) == self.question.depth && !self.next.is_empty();
        let may_fail = |it: &FailurePoint| match self.question.period {
            Period::Until(goal, count) => it.parked.fork.arrivals()[goal] <= count,
            Period::Whole | Period::Endless => true,
        };
        let (kept, trail) = (Rc::new(kept), Rc::new(run.trail));
        let points = run.failure_points.into_iter().filter(|it| !is_deepest && may_fail(it));
        self.next.extend(points.map(|failure| Point { failure, kept: kept.clone(), trail: trail.clone() }));
        if self.next.len() > MAX_POINTS { Err(Kind::Budget.at(pc)) } else { Ok(None) }
    }

    /// A run in which the first boot fails at `point`, and the next one is as `doubt` fears.
    fn lead(&mut self, point: &Point, doubt: &Doubt) -> Option<Lead> {
        let (terms, executor) = (self.executor.terms, &mut self.executor);
        let goal = terms.and(doubt.condition, executor.guards.term(point.failure.parked.path.guard));
        let Solution::When(model) = solver::solve(terms, goal, SEARCH, executor.work) else {
            return None;
        };
        let failure = [(Guard::ALWAYS, Event::Failure { is_late: false })];
        let events = point.trail[..point.failure.events].iter().chain(&failure).chain(&doubt.trail);
        let trail: Trail = events.map(|&(guard, event)| (Term::TRUE, guard, event)).collect();
        executor.lead(&trail, &model)
    }
}
