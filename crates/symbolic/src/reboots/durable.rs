//! The durable state that a failure leaves, once some of the readings before it are dropped.
//!
//! The next boot reuses the unknowns of the dropped readings, and those of this boot's garbage. So
//! no value that is left may depend on either.

use crate::cells::Location;
use crate::executor::{Executor, Parked};
use crate::state::MEMORY;
use crate::values::{Facts, Name, Op, Range, Term, Terms, View};
use crate::work;
use rustc_hash::FxHashSet;

/// The most cases that one state is split into.
const MAX_CASES: usize = 512;

pub(super) struct DurableState<'t> {
    terms: &'t Terms,
    parked: Parked,
    /// The numbers of the readings that are kept.
    pub(super) kept: Vec<u32>,
    /// The terms that depend on a dropped reading.
    tainted: FxHashSet<Term>,
    /// The words of FRAM that have to be replaced.
    lost: Vec<(Location, Term)>,
}

impl<'t> DurableState<'t> {
    /// What is left of `parked`, if only the first `kept` of its `readings` count.
    pub(super) fn new(
        parked: &Parked,
        readings: &[u32],
        kept: usize,
        executor: &mut Executor<'t>,
    ) -> Self {
        let (terms, mut parked) = (executor.terms, parked.clone());
        let path = &mut parked.path;
        executor.lose_all(&mut path.state);
        for reading in readings[kept..]
            .iter()
            .map(|&it| executor.readings.get(it).0)
        {
            path.counts.set(
                reading.input,
                path.counts.of(reading.input).min(reading.index),
            );
        }
        let locations = path.state.cells.locations(MEMORY).into_iter();
        let mut lost = Vec::from_iter(locations.filter_map(|it| Some((it, path.state.get(it)?))));
        let roots = lost
            .iter()
            .map(|it| it.1)
            .chain([executor.guards.term(path.guard)]);
        let cone = terms.cone(
            roots,
            executor.readings.first_unknown(&path.counts),
            View::History,
        );
        executor
            .work
            .spend(work::TERM * (cone.len() + lost.len()) as u64);
        let is_dropped = |number| {
            let reading = executor.readings.get(number).0;
            reading.index >= path.counts.of(reading.input)
        };
        let mut tainted = FxHashSet::default();
        for term in cone.into_iter().map(Term::Node) {
            let is_tainted = match terms.op(term).expect("it is a node") {
                Op::Unknown(Name::Reading(number)) => is_dropped(number),
                op => op.operands(View::History).any(|it| tainted.contains(&it)),
            };
            tainted.extend(is_tainted.then_some(term));
        }
        let kept = readings[..kept]
            .iter()
            .copied()
            .filter(|&it| !is_dropped(it))
            .collect();
        let is_lost = |term| tainted.contains(&term) || terms.has_garbage(term);
        lost.retain(|it| is_lost(it.1));
        // Boot counters become garbage too, or no two boots would begin in the same state.
        lost.extend(
            executor
                .counters()
                .map(|(location, _)| (location, terms.garbage(Range::WORD))),
        );
        (path.guard, path.facts) = (
            executor.guards.loosened(path.guard, &is_lost),
            Facts::default(),
        );
        Self {
            terms,
            parked,
            kept,
            tainted,
            lost,
        }
    }

    fn is_lost(&self, term: Term) -> bool {
        self.tainted.contains(&term) || self.terms.has_garbage(term)
    }

    /// The state with `words` written, where each part of them that is still lost becomes garbage
    /// of this `generation`.
    fn with(&self, words: &[(Location, Term)], generation: u32) -> Parked {
        let (terms, mut parked) = (self.terms, self.parked.clone());
        let blur = |term, name, bits| match self.is_lost(term) {
            true => terms.unknown(Name::Garbage(generation, name), Range::of_bits(bits)),
            false => term,
        };
        for &(location, word) in words {
            let word = match terms.op(word) {
                Some(Op::Bytes(high, low)) => {
                    terms.bytes(blur(high, !location, 8), blur(low, location, 8))
                }
                _ => blur(word, location, 16),
            };
            parked.path.state.set(location, Some(word));
        }
        parked
    }

    /// One state that covers all cases, with garbage for everything that is lost.
    pub(super) fn blurred(&self, generation: u32) -> Parked {
        self.with(&self.lost, generation)
    }

    /// One state for each way that the branches on lost values may have gone, or `None` if there is
    /// only one way or too many.
    pub(super) fn cases(&self, generation: u32) -> Option<Vec<Parked>> {
        let (mut pending, mut cases) = (vec![self.lost.clone()], Vec::new());
        let choice = |word| {
            let is_bit = self.terms.range(word) == Range::BIT;
            let choice = match self.terms.op(word)? {
                Op::Select(condition, a, b) => (condition, [a, b]),
                Op::Xor(Term::TRUE, condition) if is_bit => (condition, [Term::FALSE, Term::TRUE]),
                _ => (is_bit.then_some(word)?, [Term::TRUE, Term::FALSE]),
            };
            self.is_lost(choice.0).then_some(choice)
        };
        while let Some(words) = pending.pop().filter(|_| cases.len() <= MAX_CASES) {
            let Some(latest) = words.iter().filter_map(|it| Some(choice(it.1)?.0)).max() else {
                cases.push(self.with(&words, generation));
                continue;
            };
            let taken = |word, arm: usize| {
                choice(word)
                    .filter(|it| it.0 == latest)
                    .map_or(word, |it| it.1[arm])
            };
            pending.extend([0, 1].map(|arm| {
                Vec::from_iter(
                    words
                        .iter()
                        .map(|&(location, word)| (location, taken(word, arm))),
                )
            }));
        }
        (2..=MAX_CASES).contains(&cases.len()).then_some(cases)
    }
}
