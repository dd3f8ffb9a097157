//! Finds an explored state that covers a new one.
//!
//! The states with one key are kept in a decision tree. Each fork sorts them by their value at one
//! location. States in which that location was not live go to a side branch, which every look-up
//! visits. Live sets only grow, so a state never ends up in the wrong branch.

use crate::{Location, Locations, States};
use rustc_hash::{FxHashMap, FxHashSet};

/// The states that a leaf holds before it is split.
const LEAF: usize = 3;

/// How many locations from each end of a set of differences are tried for a split.
const CANDIDATES: usize = 8;

enum Branch {
    Leaf {
        members: Vec<u32>,
        limit: usize,
    },
    Fork {
        location: Location,
        by_value: FxHashMap<u64, usize>,
        not_live: usize,
    },
}

/// An index of states by number. The caller owns the states, and passes an `entry` function that
/// gives a state and its live set.
#[derive(Default)]
pub struct Index {
    roots: FxHashMap<u64, usize>,
    branches: Vec<Branch>,
}

impl Index {
    /// Finds a state that covers `state` and whose number `is_fit`. Returns its number, and the
    /// locations in which the two differ.
    pub fn find<'a, S: States<State: 'a>>(
        &self,
        states: &S,
        state: &S::State,
        entry: impl Fn(u32) -> (&'a S::State, &'a Locations),
        is_fit: impl Fn(u32) -> bool,
    ) -> Option<(u32, Locations)> {
        let (mut next, mut open) = (*self.roots.get(&states.key(state))?, Vec::new());
        loop {
            match &self.branches[next] {
                Branch::Leaf { members, .. } => {
                    for &number in members.iter().filter(|&&number| is_fit(number)) {
                        let (explored, live) = entry(number);
                        if let Some(differences) = states.differences(explored, state, live) {
                            return Some((number, differences));
                        }
                    }
                }
                Branch::Fork {
                    location,
                    by_value,
                    not_live,
                } => {
                    open.push(*not_live);
                    open.extend(by_value.get(&states.value(state, *location)));
                }
            }
            next = open.pop()?;
        }
    }

    /// Adds the state with this `number`.
    pub fn insert<'a, S: States<State: 'a>>(
        &mut self,
        states: &S,
        number: u32,
        entry: impl Fn(u32) -> (&'a S::State, &'a Locations),
    ) {
        let (key, fresh) = (states.key(entry(number).0), self.branches.len());
        let root = *self.roots.entry(key).or_insert(fresh);
        let leaf = self.descend(root, states, number, &entry);
        let Branch::Leaf { members, limit } = &mut self.branches[leaf] else {
            unreachable!("a descent ends at a leaf");
        };
        if members.len() <= *limit {
            return;
        }
        let Some(location) = best_split(states, members, &entry) else {
            return *limit *= 2;
        };
        let members = std::mem::take(members);
        self.branches[leaf] = Branch::Fork {
            location,
            by_value: FxHashMap::default(),
            not_live: self.branches.len(),
        };
        self.branches.push(Branch::EMPTY);
        for member in members {
            self.descend(leaf, states, member, &entry);
        }
    }

    /// Adds a state to the right leaf below `branch`, and returns that leaf. An index just past the
    /// last branch stands for a new, empty one.
    fn descend<'a, S: States<State: 'a>>(
        &mut self,
        mut branch: usize,
        states: &S,
        number: u32,
        entry: &impl Fn(u32) -> (&'a S::State, &'a Locations),
    ) -> usize {
        let (state, live) = entry(number);
        loop {
            if branch == self.branches.len() {
                self.branches.push(Branch::EMPTY);
            }
            let fresh = self.branches.len();
            branch = match &mut self.branches[branch] {
                Branch::Leaf { members, .. } => {
                    members.push(number);
                    return branch;
                }
                Branch::Fork {
                    location, by_value, ..
                } if live.contains(*location) => {
                    let value = states.value(state, *location);
                    *by_value.entry(value).or_insert(fresh)
                }
                Branch::Fork { not_live, .. } => *not_live,
            };
        }
    }
}

impl Branch {
    const EMPTY: Self = Self::Leaf {
        members: Vec::new(),
        limit: LEAF,
    };
}

/// The location at which `members` have the most distinct live values, or `None` if no location has
/// two.
fn best_split<'a, S: States<State: 'a>>(
    states: &S,
    members: &[u32],
    entry: &impl Fn(u32) -> (&'a S::State, &'a Locations),
) -> Option<Location> {
    let (newest, live) = entry(*members.last()?);
    let mut candidates = Vec::new();
    for &other in [members[0], members[members.len() - 2]].iter() {
        let (other, others_live) = entry(other);
        let differences = (states.differences(other, newest, &Locations::EMPTY))
            .or_else(|| states.differences(newest, other, &Locations::EMPTY));
        let differences = differences
            .unwrap_or_default()
            .intersection(&live.union(others_live));
        candidates.extend(differences.iter().rev().take(CANDIDATES));
        candidates.extend(differences.iter().take(CANDIDATES));
    }
    candidates.sort_unstable();
    candidates.dedup();
    let mut values = FxHashSet::default();
    let mut variety = |location| {
        let entries = members.iter().map(|&member| entry(member));
        let with_it_live = entries.filter(|(_, live)| live.contains(location));
        values.clear();
        values.extend(with_it_live.map(|(state, _)| states.value(state, location)));
        values.len()
    };
    let scored = candidates.into_iter().rev().map(|at| (variety(at), at));
    let best = scored.max_by_key(|&(variety, _)| variety);
    best.filter(|&(variety, _)| variety > 1).map(|(_, at)| at)
}
