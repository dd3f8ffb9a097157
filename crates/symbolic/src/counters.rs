//! Verifies boot counters. A counter is left out of the result if each boot adds its step exactly
//! once.
//!
//! Its value then differs between runs like any other, so whatever depends on it differs too.

use crate::cells::Location;
use crate::executor::{Executor, Parked, Run};
use crate::obstacle::{Kind, Obstacle};
use crate::state;
use crate::values::Term;
use brownout_isa::Values;
use brownout_judge::Counter;

impl<'a> Executor<'a> {
    /// The judge's boot counters that are one aligned word, each with its location.
    pub(crate) fn counters(&self) -> impl Iterator<Item = (Location, &'a Counter)> + use<'a> {
        let counters = self
            .judge
            .counters()
            .iter()
            .filter(|it| it.span.length == 2 && it.span.start.0 % 2 == 0);
        counters.map(|it| (state::of_address(it.span.start), it))
    }

    /// An obstacle if `run`, which began at `start`, miscounts: if it `is_a_boot` it must increment
    /// each counter once, and otherwise it must not write any.
    pub(crate) fn miscounted(
        &self,
        start: &Parked,
        run: &Run,
        is_a_boot: bool,
    ) -> Option<Obstacle> {
        let terms = self.terms;
        let (location, counter) = self.counters().find(|&(location, counter)| {
            let before = self.value_in(&start.path.state, location);
            let after = terms.masked(terms.plus(before, Term::Known(counter.step as u32)), 0xffff);
            let stores = run.stores.iter().filter(|it| it.location == location);
            let made = stores.map(|it| (it.guard, it.condition, it.lane, it.value));
            !made.eq(is_a_boot.then_some((start.path.guard, Term::TRUE, None, after)))
        })?;
        Some(
            Kind::Counter(counter.span.start).at(self
                .writers
                .get(&location)
                .copied()
                .unwrap_or(start.pc())),
        )
    }
}
