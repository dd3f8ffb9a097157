//! Forks paths at unknown values, and joins them again.

use super::{Blocked, Ending, Executor, Parked, Path, Stop};
use crate::obstacle::{Kind, Obstacle};
use crate::solver::{self, Answer, Effort};
use crate::state;
use crate::values::{Guard, Term, View};
use crate::work;
use brownout_isa::Values;
use std::collections::BTreeSet;

/// The most values to enumerate for an unknown that the pilot needs concretely.
const MAX_VALUES: usize = 256;

/// The most open conditions on one path.
const MAX_CONDITIONS: u32 = 1_024;

impl Executor<'_> {
    /// Handles whatever has blocked `path`, the pilot's current path: forks it, ends it, or records
    /// an obstacle.
    pub(super) fn settle(&mut self, path: Path, blocked: Blocked) -> Result<(), Obstacle> {
        let (term, values) = match blocked {
            Blocked::Branch(_) | Blocked::Values(_)
                if self.guards.depth(path.guard) > MAX_CONDITIONS =>
            {
                return self.settle(path, Blocked::Obstacle(Kind::Loops));
            }
            Blocked::Branch(condition) => (condition, vec![0, 1]),
            Blocked::Values(term) => match self.values(term, path.guard) {
                Some(values) => (term, values),
                None => return self.settle(path, Blocked::Obstacle(Kind::NeedsKnownValue)),
            },
            Blocked::Obstacle(kind) => return self.meet(path.guard, kind.at(self.pilot.place())),
            Blocked::Dropped => return Ok(()),
            Blocked::Stop(stop) => {
                let parked = self.parked(path);
                let mut endings = self.run.endings.iter();
                let like = endings.position(|it| it.stop == stop && can_join(&it.parked, &parked));
                let parked = match like.map(|index| self.run.endings.remove(index)) {
                    Some(ending) => self.join(ending.parked, parked),
                    None => parked,
                };
                let stores = match stop {
                    Stop::Wait(..) => &self.run.stores[..],
                    _ => &[],
                };
                let written = BTreeSet::from_iter(stores.iter().map(|it| it.location));
                self.run.endings.push(Ending {
                    stop,
                    parked,
                    written,
                });
                return Ok(());
            }
        };
        let fork = self.pilot.fork();
        for value in values {
            let (mut path, condition) =
                (path.clone(), self.terms.is_equal(term, Term::Known(value)));
            path.guard = self.guards.with(path.guard, condition);
            if path.guard == Guard::NEVER || !path.facts.assume(term, value, self.terms) {
                continue;
            }
            self.pilot.resume(&fork);
            self.pay_for_step()?;
            match self.step(&mut path) {
                Ok(()) => self.park(path),
                Err(blocked) => self.settle(path, blocked)?,
            }
        }
        Ok(())
    }

    /// All the values that `term` can have under `guard`, if they are few.
    fn values(&mut self, term: Term, guard: Guard) -> Option<Vec<u32>> {
        let (terms, mut values) = (self.terms, Vec::new());
        let mut goal = self.guards.term(guard);
        // Random trials are the quickest way to find out that there are too many values.
        let effort = Effort {
            trials: 32,
            ..Effort::INTERVAL
        };
        while values.len() <= MAX_VALUES {
            let value = match solver::solve(terms, goal, effort, self.work) {
                Answer::When(model) => model.evaluate(terms, &[term], View::Interval)[0],
                Answer::Never => return Some(values),
                Answer::Unknown => return None,
            };
            values.push(value);
            goal = terms.and(goal, terms.differs(term, Term::Known(value)));
        }
        None
    }

    /// Puts `path` on the pending list, or joins it with a pending path at the same position.
    pub(super) fn park(&mut self, path: Path) {
        let mut parked = self.parked(path);
        let order = |it: &Parked| it.path.position.compare(&parked.path.position);
        let first = self.run.pending.partition_point(|it| order(it).is_gt());
        let mut level = self.run.pending[first..]
            .iter()
            .take_while(|it| order(it).is_eq());
        if let Some(index) =
            level.position(|it| can_join(it, &parked) && is_in_step(&it.path, &parked.path))
        {
            let earlier = self.run.pending.remove(first + index);
            parked = self.join(earlier, parked);
        }
        self.run.pending.insert(first, parked);
    }

    pub(super) fn take_least(&mut self) -> Option<Path> {
        let parked = self.run.pending.pop()?;
        Some(self.take_up(parked))
    }

    fn join(&mut self, mut joined: Parked, other: Parked) -> Parked {
        let (ours, theirs) = (&mut joined.path, &other.path);
        let guard = self.guards.or(ours.guard, theirs.guard);
        let is_ours = self.guards.given(ours.guard, guard);
        for location in ours.state.differences(&theirs.state) {
            let [a, b] = [&*ours, theirs].map(|path| self.value(path, location));
            ours.state
                .set(location, Some(self.terms.select(is_ours, a, b)));
            self.work.spend(work::TERM);
        }
        ours.facts.join(&theirs.facts);
        ours.guard = guard;
        ours.lag = ours
            .lag
            .max(other.fork.machine().now() + theirs.lag - joined.fork.machine().now());
        joined
    }
}

fn can_join(a: &Parked, b: &Parked) -> bool {
    a.key == b.key && a.path.counts == b.path.counts
}

fn is_in_step(a: &Path, b: &Path) -> bool {
    let number = |path: &Path, register| path.state.get(state::of_register(register))?.known();
    (a.position.pointers.registers())
        .all(|it| number(a, it).zip(number(b, it)).is_none_or(|(a, b)| a == b))
}
