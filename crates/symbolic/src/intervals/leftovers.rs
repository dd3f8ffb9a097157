//! Leftovers: the writes that any number of failed attempts at one interval can leave in FRAM.
//!
//! Each write of an attempt may have been made or not, independently of the others. A write that
//! depends on that attempt's readings may have gone to any address that it can reach, with any
//! value. The set is complete once a replay, which may fail too, makes no write that is not in it.
//!
//! A write is left out if no replay reads its word, and every replay makes the same write whatever
//! it reads. It is then overwritten before anything can observe it.

use crate::cells::Location;
use crate::executor::{Executor, Run, Store};
use crate::state::{self, State};
use crate::values::{Guard, Range, Term, TermDiff};
use brownout_isa::Values;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

struct Leftover {
    guard: Guard,
    condition: Term,
    lane: Option<u32>,
    /// The value written, or `None` if it could be anything.
    value: Option<Term>,
}

#[derive(Default)]
pub(super) struct Leftovers(BTreeMap<Location, Vec<Leftover>>);

impl Leftovers {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds the writes of `attempt` that `replay` could observe. Returns whether any is new.
    pub(super) fn add(&mut self, attempt: &Run, replay: &Run, executor: &mut Executor) -> bool {
        let place = |it: &Store| (it.location, it.lane, it.guard, it.condition);
        let (terms, repeated) = (
            executor.terms,
            FxHashSet::from_iter(replay.stores.iter().map(place)),
        );
        let (mut diff, mut doubtful) = (TermDiff::new(terms), Vec::new());
        for store in &attempt.stores {
            let is_code = state::address(store.location)
                .is_some_and(|it| executor.pilot.machine().has_fetched(it));
            let is_unseen = !replay.reads.contains(&store.location)
                && !is_code
                && repeated.contains(&place(store));
            if !is_unseen || terms.is_recent(executor.is_made(store)) {
                doubtful.push((store, self.lacks(store, &mut diff, executor)));
            }
        }
        if !executor.may_hold(Guard::ALWAYS, terms.any(doubtful.iter().map(|it| it.1))) {
            return false;
        }
        for (store, _) in doubtful {
            let is_new = self.lacks(store, &mut diff, executor);
            if !self.0.contains_key(&store.location) || executor.may_hold(Guard::ALWAYS, is_new) {
                self.0.entry(store.location).or_default().push(Leftover {
                    guard: executor
                        .guards
                        .loosened(store.guard, &|it| terms.is_recent(it)),
                    condition: if terms.is_recent(store.condition) {
                        Term::TRUE
                    } else {
                        store.condition
                    },
                    lane: store.lane,
                    value: Some(store.value).filter(|&it| !terms.is_recent(it)),
                });
            }
        }
        true
    }

    /// The condition that `store` is made and that no known leftover covers it.
    fn lacks(&self, store: &Store, diff: &mut TermDiff, executor: &mut Executor) -> Term {
        let (terms, guard) = (executor.terms, executor.guards.term(store.guard));
        let like = self
            .0
            .get(&store.location)
            .into_iter()
            .flatten()
            .filter(|it| it.lane == store.lane);
        like.fold(executor.is_made(store), |is_new, known| {
            let is_other = known
                .value
                .map_or(Term::FALSE, |it| diff.differs(it, store.value));
            let is_on_other_path =
                match executor.guards.and(known.guard, store.guard) == store.guard {
                    true => Term::FALSE,
                    false => diff.differs(executor.guards.term(known.guard), guard),
                };
            let is_beside = if known.condition == Term::TRUE {
                Term::FALSE
            } else {
                diff.differs(known.condition, store.condition)
            };
            terms.and(is_new, terms.any([is_other, is_on_other_path, is_beside]))
        })
    }

    /// Applies the leftovers to `state`, each under a new unknown that says whether it was made.
    pub(super) fn leave_in(&self, state: &mut State, executor: &mut Executor) {
        let terms = executor.terms;
        for (&location, leftovers) in &self.0 {
            let mut word = executor.value_in(state, location);
            // Words go first: a byte write that a later word write covered is the same as one that
            // was never made.
            let (words, bytes): (Vec<_>, Vec<_>) =
                leftovers.iter().partition(|it| it.lane.is_none());
            for leftover in words.into_iter().chain(bytes) {
                let any =
                    || terms.choice(Range::of_bits(if leftover.lane.is_some() { 8 } else { 16 }));
                let may_land = terms.and(executor.guards.term(leftover.guard), leftover.condition);
                let has_landed = terms.and(terms.choice(Range::BIT), may_land);
                word = executor.overwritten(
                    word,
                    leftover.lane,
                    has_landed,
                    leftover.value.unwrap_or_else(any),
                );
            }
            state.set(location, Some(word));
        }
    }
}
