//! Facts: the ranges of terms that the branches of one path have established.

use super::Term::Known;
use super::{Op, Range, Term, Terms};

/// How many of the latest facts a path remembers. Forgetting one only loses precision.
const MAX_FACTS: usize = 48;

/// How far back from a condition ranges are narrowed.
const DEPTH: u32 = 8;

/// Bare terms with their ranges, the latest last.
#[derive(Clone, Default)]
pub(crate) struct Facts(Vec<(Term, Range)>);

impl Facts {
    fn fact(&self, bare: Term) -> Option<Range> {
        self.0.iter().rev().find(|it| it.0 == bare).map(|it| it.1)
    }

    fn range(&self, term: Term, terms: &Terms) -> Option<Range> {
        let fact = self.fact(terms.bare(term));
        terms.range(term).meet(fact.unwrap_or(Range::ANY))
    }

    /// `term`, narrowed by any fact about it.
    #[inline]
    pub(crate) fn apply(&self, term: Term, terms: &Terms) -> Term {
        if term.known().is_some() || self.0.is_empty() {
            return term;
        }
        let fact = self.fact(terms.bare(term));
        let range = fact.and_then(|it| it.meet(terms.range(term)));
        range.map_or(term, |range| terms.narrowed(term, range))
    }

    /// The terms that there are facts about.
    pub(crate) fn subjects(&self) -> impl Iterator<Item = Term> {
        self.0.iter().map(|it| it.0)
    }

    /// Keeps only what holds on both this path and `other`.
    pub(crate) fn join(&mut self, other: &Self) {
        self.0.retain_mut(|(term, range)| {
            other
                .fact(*term)
                .inspect(|&it| *range = range.join(it))
                .is_some()
        });
    }

    /// Assumes that `term` equals `value`. Returns false if that is impossible.
    pub(crate) fn assume(&mut self, term: Term, value: u32, terms: &Terms) -> bool {
        let is_possible = self
            .narrow(term, Range::only(value), DEPTH, terms)
            .is_some();
        self.0.drain(..self.0.len().saturating_sub(MAX_FACTS));
        is_possible
    }

    /// Assumes that `term` is in `range`. Returns `None` if that is impossible.
    fn narrow(&mut self, term: Term, range: Range, depth: u32, terms: &Terms) -> Option<()> {
        let (before, bare) = (self.range(term, terms)?, terms.bare(term));
        let range = before.meet(range)?;
        let Some(op) = terms.op(bare).filter(|_| range != before) else {
            return Some(());
        };
        self.0.retain(|it| it.0 != bare);
        self.0.push((bare, range));
        if depth > 0 {
            for (operand, range) in self.consequences(op, range, terms)?.into_iter().flatten() {
                self.narrow(operand, range, depth - 1, terms)?;
            }
        }
        Some(())
    }

    /// The ranges that the operands of `op` have if its result is in `range`.
    fn consequences(
        &self,
        op: Op,
        range: Range,
        terms: &Terms,
    ) -> Option<[Option<(Term, Range)>; 2]> {
        let of = |term| self.range(term, terms);
        let with_bits = |zeros, ones| Range::new(0, u32::MAX, zeros, ones);
        let (one, both) = (
            |a, x| [Some((a, x)), None],
            |a, x, b, y| [Some((a, x)), Some((b, y))],
        );
        Some(match (op, range.single()) {
            (Op::IsLess(a, b), Some(1)) => both(
                a,
                Range::between(0, of(b)?.high.checked_sub(1)?)?,
                b,
                Range::between(of(a)?.low.checked_add(1)?, u32::MAX)?,
            ),
            (Op::IsLess(a, b), _) => both(
                a,
                Range::between(of(b)?.low, u32::MAX)?,
                b,
                Range::between(0, of(a)?.high)?,
            ),
            (Op::IsEqual(a, b), Some(1)) => both(a, of(b)?, b, of(a)?),
            (Op::IsEqual(Known(value), a), _) if value == of(a)?.low => {
                one(a, Range::between(value.checked_add(1)?, u32::MAX)?)
            }
            (Op::IsEqual(Known(value), a), _) if value == of(a)?.high => {
                one(a, Range::between(0, value - 1)?)
            }
            (Op::Xor(Known(mask), a), _) => one(a, range.xor(Range::only(mask))),
            (Op::And(Known(mask), a), _) if mask | of(a)?.zeros | of(a)?.ones == u32::MAX => {
                one(a, range.or(Range::only(of(a)?.ones & !mask)))
            }
            (Op::And(a, b), _) => both(
                a,
                with_bits(range.zeros & of(b)?.ones, range.ones)?,
                b,
                with_bits(range.zeros & of(a)?.ones, range.ones)?,
            ),
            (Op::Or(a, b), _) => both(a, with_bits(range.zeros, 0)?, b, with_bits(range.zeros, 0)?),
            (Op::Plus(Known(step), a), _) => one(a, range.plus(Range::only(step.wrapping_neg()))),
            (Op::Right(a, count), _) => one(a, range.left(count).or(Range::of_bits(count))),
            (Op::Left(a, count), _) if of(a)?.high.leading_zeros() >= count => {
                one(a, range.right(count))
            }
            _ => [None; 2],
        })
    }
}
