//! The condition of a path, as a binary decision diagram over the conditions of branches.
//!
//! Equal conditions are the same guard, so both arms of a branch join to the guard that they came from.
//! The newest term is tested first, so that a further branch costs one node.

use super::{Op, Term, Terms};
use brownout_isa::Values;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A condition: 0 for never, 1 for always, or 2 plus the index of a test in [`Guards`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Guard(u32);

impl Guard {
    pub(crate) const NEVER: Self = Self(0);
    pub(crate) const ALWAYS: Self = Self(1);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Test {
    condition: Term,
    /// The rest of the guard if the condition is false, and if it is true.
    arms: [Guard; 2],
    /// The most tests on one way from here.
    depth: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operation {
    And,
    Or,
    /// The first operand, simplified on the assumption that the second holds.
    Given,
}

pub(crate) struct Guards<'t> {
    terms: &'t Terms,
    tests: IndexSet<Test, FxBuildHasher>,
    results: FxHashMap<(Operation, Guard, Guard), Guard>,
    as_terms: FxHashMap<Guard, Term>,
}

impl<'t> Guards<'t> {
    pub(crate) fn new(terms: &'t Terms) -> Self {
        Self {
            terms,
            tests: IndexSet::default(),
            results: FxHashMap::default(),
            as_terms: FxHashMap::default(),
        }
    }

    /// The number of tests and cached results, as a measure of memory.
    pub(crate) fn len(&self) -> usize {
        self.tests.len() + self.results.len()
    }

    fn test(&self, guard: Guard) -> Option<Test> {
        Some(self.tests[guard.0.checked_sub(2)? as usize])
    }

    /// How deep the operations on `guard` recurse.
    pub(crate) fn depth(&self, guard: Guard) -> u32 {
        self.test(guard).map_or(0, |it| it.depth)
    }

    fn make(&mut self, condition: Term, arms: [Guard; 2]) -> Guard {
        let depth = 1 + self.depth(arms[0]).max(self.depth(arms[1]));
        match arms[0] == arms[1] {
            true => arms[0],
            false => Guard(
                2 + self
                    .tests
                    .insert_full(Test {
                        condition,
                        arms,
                        depth,
                    })
                    .0 as u32,
            ),
        }
    }

    /// The conjunction of `guard` and `condition`.
    pub(crate) fn with(&mut self, guard: Guard, condition: Term) -> Guard {
        let single = match (condition, self.terms.op(condition)) {
            (Term::Known(truth), _) => Guard(truth),
            (_, Some(Op::Xor(Term::TRUE, opposite))) => {
                self.make(opposite, [Guard::ALWAYS, Guard::NEVER])
            }
            _ => self.make(condition, [Guard::NEVER, Guard::ALWAYS]),
        };
        self.and(guard, single)
    }

    pub(crate) fn and(&mut self, a: Guard, b: Guard) -> Guard {
        self.apply(Operation::And, a.min(b), a.max(b))
    }

    pub(crate) fn or(&mut self, a: Guard, b: Guard) -> Guard {
        self.apply(Operation::Or, a.min(b), a.max(b))
    }

    /// A term that is `guard` wherever `context` holds.
    pub(crate) fn given(&mut self, guard: Guard, context: Guard) -> Term {
        let simplest = self.apply(Operation::Given, guard, context);
        self.term(simplest)
    }

    fn apply(&mut self, operation: Operation, a: Guard, b: Guard) -> Guard {
        use Operation::*;
        match (operation, a, b) {
            (Given, Guard::NEVER | Guard::ALWAYS, _) | (Given, _, Guard::NEVER | Guard::ALWAYS) => {
                return a;
            }
            (Given, ..) if a == b => return Guard::ALWAYS,
            (And, Guard::NEVER, _) | (Or, Guard::ALWAYS, _) => return a,
            (And, Guard::ALWAYS, _) | (Or, Guard::NEVER, _) => return b,
            _ if a == b => return a,
            _ => {}
        }
        if let Some(&known) = self.results.get(&(operation, a, b)) {
            return known;
        }
        let tests = [a, b].map(|it| self.test(it).expect("the others have been dealt with"));
        let condition = tests[usize::from(
            self.terms.rank(tests[0].condition) < self.terms.rank(tests[1].condition),
        )]
        .condition;
        let arms = |guard, test: Test| {
            if test.condition == condition {
                test.arms
            } else {
                [guard; 2]
            }
        };
        let (ours, theirs) = (arms(a, tests[0]), arms(b, tests[1]));
        let result = match (operation, theirs) {
            (Given, [Guard::NEVER, context]) => self.apply(Given, ours[1], context),
            (Given, [context, Guard::NEVER]) => self.apply(Given, ours[0], context),
            (Given, _) if ours[0] == ours[1] => {
                let context = self.or(theirs[0], theirs[1]);
                self.apply(Given, a, context)
            }
            _ => {
                let arms = [0, 1].map(|arm| match operation {
                    And => self.and(ours[arm], theirs[arm]),
                    Or => self.or(ours[arm], theirs[arm]),
                    Given => self.apply(Given, ours[arm], theirs[arm]),
                });
                self.make(condition, arms)
            }
        };
        self.results.insert((operation, a, b), result);
        result
    }

    /// `guard` with each condition that `is_free` existentially quantified, so that it may go
    /// either way.
    pub(crate) fn loosened(&mut self, guard: Guard, is_free: &dyn Fn(Term) -> bool) -> Guard {
        self.loosen(guard, is_free, &mut FxHashMap::default())
    }

    fn loosen(
        &mut self,
        guard: Guard,
        is_free: &dyn Fn(Term) -> bool,
        known: &mut FxHashMap<Guard, Guard>,
    ) -> Guard {
        let Some(test) = self.test(guard).filter(|_| !known.contains_key(&guard)) else {
            return known.get(&guard).copied().unwrap_or(guard);
        };
        let arms = test.arms.map(|arm| self.loosen(arm, is_free, known));
        let result = match is_free(test.condition) {
            true => self.or(arms[0], arms[1]),
            false => self.make(test.condition, arms),
        };
        known.insert(guard, result);
        result
    }

    pub(crate) fn term(&mut self, guard: Guard) -> Term {
        let Some(test) = self
            .test(guard)
            .filter(|_| !self.as_terms.contains_key(&guard))
        else {
            return self
                .as_terms
                .get(&guard)
                .copied()
                .unwrap_or(Term::Known(guard.0));
        };
        let [otherwise, then] = test.arms.map(|arm| self.term(arm));
        let term = self.terms.select(test.condition, then, otherwise);
        self.as_terms.insert(guard, term);
        term
    }
}
