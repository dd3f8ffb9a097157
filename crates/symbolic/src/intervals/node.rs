//! The runs that have reached one checkpoint, and how two such nodes are merged.
//!
//! Each value in a node is either a number or an independent term with a range. To the next
//! interval, a node therefore stands for every combination of values in its ranges, and it covers
//! any node whose ranges lie within its own.

use crate::cells::Location;
use crate::executor::{Executor, Parked};
use crate::state::State;
use crate::values::{Op, Range, Term, Terms};
use brownout_isa::Values;
use std::collections::{BTreeMap, BTreeSet};

/// Runs that may have failed before, and have the same pilot.
#[derive(Clone)]
pub(super) struct Variant {
    /// The pilot and the observer of these runs. The values in it are not used.
    pub(super) parked: Parked,
    /// The condition that a run belongs to this variant.
    pub(super) history: Term,
    /// The locations whose values may differ from the continuous run's, with those values.
    pub(super) differences: BTreeMap<Location, Term>,
}

#[derive(Clone)]
pub(super) struct Node {
    pub(super) continuous: Parked,
    /// The condition that the continuous run reaches this node.
    pub(super) history: Term,
    pub(super) variants: Vec<Variant>,
    /// Whether the node stands for all later iterations of a loop.
    pub(super) is_saturated: bool,
}

impl Variant {
    fn value(&self, location: Location, continuous: &State, executor: &Executor) -> Term {
        (self.differences.get(&location).copied())
            .unwrap_or_else(|| executor.value_in(continuous, location))
    }

    fn locations(&self, other: &Self) -> BTreeSet<Location> {
        self.differences
            .keys()
            .chain(other.differences.keys())
            .copied()
            .collect()
    }
}

/// Whether every possible value of `new` is a possible value of `old`.
fn includes(old: Term, new: Term, terms: &Terms) -> bool {
    match terms.op(old) {
        Some(Op::Bytes(high, low)) => {
            includes(high, terms.byte(new, 1), terms) && includes(low, terms.byte(new, 0), terms)
        }
        _ => terms.range(old).includes(terms.range(new)),
    }
}

impl Node {
    pub(super) fn state(&self) -> &State {
        &self.continuous.path.state
    }

    /// Where `variant` begins its next interval.
    pub(super) fn start_of(&self, variant: &Variant) -> Parked {
        let mut parked = self.continuous.clone();
        (parked.fork, parked.key) = (variant.parked.fork.clone(), variant.parked.key);
        parked
            .path
            .observer
            .clone_from(&variant.parked.path.observer);
        (variant.differences.iter())
            .for_each(|(&location, &term)| parked.path.state.set(location, Some(term)));
        parked
    }

    pub(super) fn add(&mut self, variant: Variant, executor: &Executor) {
        let (terms, state) = (executor.terms, &self.continuous.path.state);
        let Some(known) = self
            .variants
            .iter_mut()
            .find(|it| it.parked.key == variant.parked.key)
        else {
            return self.variants.push(variant);
        };
        for location in known.locations(&variant) {
            let [ours, theirs] = [&*known, &variant].map(|it| it.value(location, state, executor));
            if ours != theirs {
                let either = terms.select(variant.history, theirs, ours);
                known
                    .differences
                    .insert(location, terms.kept(location, either));
            }
        }
        known.history = terms.or(known.history, variant.history);
    }

    /// Merges `other` into this node. No run may reach both.
    pub(super) fn join(&mut self, mut other: Self, executor: &Executor) {
        let terms = executor.terms;
        for location in self.state().differences(other.state()) {
            let [ours, theirs] = [&mut *self, &mut other].map(|node| {
                // Runs do not share their garbage.
                if node
                    .state()
                    .get(location)
                    .or(executor.initial(location))
                    .is_none()
                {
                    for variant in &mut node.variants {
                        let garbage =
                            || terms.kept(location, terms.garbage(executor.capacity(location)));
                        variant.differences.entry(location).or_insert_with(garbage);
                    }
                }
                executor.value_in(node.state(), location)
            });
            let either = terms.kept(location, terms.select(other.history, theirs, ours));
            self.continuous.path.state.set(location, Some(either));
        }
        self.history = terms.or(self.history, other.history);
        other
            .variants
            .into_iter()
            .for_each(|it| self.add(it, executor));
    }

    /// Whether everything that can follow `other` can also follow this node.
    pub(super) fn covers(&self, other: &Self, executor: &Executor) -> bool {
        let (terms, [old, new]) = (executor.terms, [self, other].map(Self::state));
        let value =
            |state: &State, location| state.get(location).or_else(|| executor.initial(location));
        let has_values = |location| match (value(old, location), value(new, location)) {
            (Some(old), Some(new)) => includes(old, new, terms),
            (old, _) => old.is_none(),
        };
        let stands_for = |ours: &Variant, theirs: &Variant| {
            ours.parked.key == theirs.parked.key
                && ours.locations(theirs).into_iter().all(|location| {
                    match ours.differences.get(&location) {
                        Some(&old) => includes(old, theirs.value(location, new, executor), terms),
                        None => value(old, location).is_none(),
                    }
                })
        };
        old.differences(new).into_iter().all(has_values)
            && (other.variants.iter())
                .all(|theirs| self.variants.iter().any(|ours| stands_for(ours, theirs)))
    }

    /// Widens this node to cover `earlier` too. `grow` combines the earlier range with this node's.
    pub(super) fn generalise(
        &mut self,
        earlier: &Self,
        grow: fn(Range, Range) -> Range,
        executor: &Executor,
    ) {
        let (terms, own) = (executor.terms, self.state().clone());
        let both = |location, old, new| {
            terms.kept(
                location,
                terms.choice(grow(terms.range(old), terms.range(new))),
            )
        };
        for location in own.differences(earlier.state()) {
            let [old, new] = [earlier.state(), &own]
                .map(|it| it.get(location).or_else(|| executor.initial(location)));
            self.continuous.path.state.set(
                location,
                old.zip(new).map(|(old, new)| both(location, old, new)),
            );
        }
        for old in &earlier.variants {
            let Some(new) = self
                .variants
                .iter_mut()
                .find(|it| it.parked.key == old.parked.key)
            else {
                self.variants.push(old.clone());
                continue;
            };
            for location in old.locations(new) {
                let values = (
                    old.value(location, earlier.state(), executor),
                    new.value(location, &own, executor),
                );
                new.differences
                    .insert(location, both(location, values.0, values.1));
            }
        }
    }
}
