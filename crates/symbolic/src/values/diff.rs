//! Compares two terms of similar shape, to find the subterms at which they can differ.
//!
//! Two runs mostly compute the same things, from values that differ in a few places. A solver is
//! slow to prove that two copies of one sum or sort agree, but quick to prove that those few places
//! are never chosen.

use super::{Op, Term, Terms, View};
use brownout_isa::Values;
use rustc_hash::FxHashMap;
use std::mem::discriminant;

/// How deep two terms are followed side by side, and through how many pairs.
const MAX_DEPTH: u32 = 1_000;
const MAX_PAIRS: usize = 100_000;

pub(crate) struct TermDiff<'t> {
    terms: &'t Terms,
    known: FxHashMap<(Term, Term), Term>,
}

impl<'t> TermDiff<'t> {
    pub(crate) fn new(terms: &'t Terms) -> Self {
        Self {
            terms,
            known: FxHashMap::default(),
        }
    }

    /// The condition that `a` and `b` differ, strengthened with what their shapes imply so that it
    /// is easier to refute.
    pub(crate) fn differs(&mut self, a: Term, b: Term) -> Term {
        self.terms
            .and(self.terms.differs(a, b), self.may_differ(a, b))
    }

    /// A necessary condition for `a` and `b` to differ.
    pub(crate) fn may_differ(&mut self, a: Term, b: Term) -> Term {
        self.follow(a, b, MAX_DEPTH)
    }

    fn follow(&mut self, a: Term, b: Term, depth: u32) -> Term {
        let terms = self.terms;
        let (a, b) = (terms.bare(a), terms.bare(b));
        if a == b {
            return Term::FALSE;
        } else if let Some(&known) = self.known.get(&(a, b)) {
            return known;
        }
        let shapes = terms
            .op(a)
            .zip(terms.op(b))
            .filter(|_| depth > 0 && self.known.len() < MAX_PAIRS);
        let over = |it, other| match terms.op(it) {
            Some(Op::Select(condition, _, rest)) if terms.is_same(rest, other) => Some(condition),
            _ => None,
        };
        if let Some(condition) = over(a, b).or(over(b, a)) {
            return terms.and(condition, terms.differs(a, b));
        }
        let mut follow = |a, b| self.follow(a, b, depth - 1);
        let condition = match shapes.filter(|(a, b)| discriminant(a) == discriminant(b)) {
            Some((Op::Select(c, a, b), Op::Select(d, x, y))) => {
                terms.or(follow(c, d), terms.select(c, follow(a, x), follow(b, y)))
            }
            Some((Op::Left(_, m), Op::Left(_, n)) | (Op::Right(_, m), Op::Right(_, n)))
                if m != n =>
            {
                terms.differs(a, b)
            }
            None | Some((Op::Unknown(_) | Op::Kept(..), _)) => terms.differs(a, b),
            Some((ours, theirs)) => {
                let [left, mut right] =
                    [ours, theirs].map(|it| Vec::from_iter(it.operands(View::Interval)));
                let commutes = !matches!(ours, Op::IsLess(..) | Op::Bytes(..));
                if commutes && left.len() == 2 && (left[0] == right[1] || left[1] == right[0]) {
                    right.reverse();
                }
                terms.any(left.into_iter().zip(right).map(|(a, b)| follow(a, b)))
            }
        };
        self.known.insert((a, b), condition);
        condition
    }
}
