//! The operations on terms, with the simplifications that let two runs compute the very same term.

use super::Term::Known;
use super::{Op, Range, Term, Terms};
use brownout_isa::alu::Outcome;
use brownout_isa::{Flags, Values, Width};

impl Terms {
    /// The two operands in canonical order, with a constant first.
    #[inline]
    fn ordered(&self, a: Term, b: Term) -> (Term, Term) {
        match (a, b) {
            (Known(_), _) => (a, b),
            (_, Known(_)) => (b, a),
            _ if self.rank(a) < self.rank(b) => (a, b),
            _ => (b, a),
        }
    }

    fn binary(
        &self,
        op: fn(Term, Term) -> Op,
        range: fn(Range, Range) -> Range,
        a: Term,
        b: Term,
    ) -> Term {
        self.make(op(a, b), range(self.range(a), self.range(b)))
    }

    pub(crate) fn is_same(&self, a: Term, b: Term) -> bool {
        a == b || self.bare(a) == self.bare(b)
    }

    pub(crate) fn times(&self, a: Term, b: Term) -> Term {
        match self.ordered(a, b) {
            (Known(a), Known(b)) => Known(a.wrapping_mul(b)),
            (Known(1), other) => other,
            (a, b) => self.binary(Op::Times, Range::times, a, b),
        }
    }

    /// Whether the two differ.
    pub(crate) fn differs(&self, a: Term, b: Term) -> Term {
        self.negate(self.is_equal(a, b))
    }

    pub(crate) fn any(&self, truths: impl IntoIterator<Item = Term>) -> Term {
        truths
            .into_iter()
            .fold(Term::FALSE, |any, it| self.or(any, it))
    }

    /// The word with these two bytes.
    pub(crate) fn bytes(&self, high: Term, low: Term) -> Term {
        match (self.op(high), self.op(low)) {
            (Some(Op::Right(word, 8)), Some(Op::And(Known(0xff), same))) if word == same => word,
            _ if high == Known(0) => low,
            _ => self.make(
                Op::Bytes(high, low),
                self.range(high).left(8).or(self.range(low)),
            ),
        }
    }

    /// The low byte of `word` for a `lane` of 0, and the high one for 1.
    pub(crate) fn byte(&self, word: Term, lane: u32) -> Term {
        self.masked(self.right(word, 8 * lane), 0xff)
    }

    /// `word`, with `byte` in that lane.
    pub(crate) fn with_byte(&self, word: Term, lane: u32, byte: Term) -> Term {
        match lane {
            0 => self.bytes(self.byte(word, 1), byte),
            _ => self.bytes(byte, self.byte(word, 0)),
        }
    }

    fn choose(&self, condition: Term, a: Term, b: Term) -> Term {
        let range = self.range(a).join(self.range(b));
        let is_split = |it| matches!(self.op(it), Some(Op::Bytes(..)));
        match (self.op(condition), self.op(a), self.op(b)) {
            _ if self.is_same(a, b) => self.narrowed(a, range),
            _ if (a, b) == (Term::TRUE, Term::FALSE) => condition,
            _ if (a, b) == (Term::FALSE, Term::TRUE) => self.negate(condition),
            (Some(Op::Xor(Known(1), opposite)), ..) => self.select(opposite, b, a),
            (_, Some(Op::Select(same, a, _)), _) if same == condition => self.select(same, a, b),
            (_, _, Some(Op::Select(same, _, b))) if same == condition => self.select(same, a, b),
            _ if (is_split(a) || is_split(b)) && range.high <= 0xffff => {
                let lane = |it| self.select(condition, self.byte(a, it), self.byte(b, it));
                self.bytes(lane(1), lane(0))
            }
            _ => self.make(Op::Select(condition, a, b), range),
        }
    }
}

impl Values for &Terms {
    type Word = Term;
    type Bit = Term;

    fn word(self, value: u32) -> Term {
        Known(value)
    }

    fn truth(self, value: bool) -> Term {
        Known(value.into())
    }

    #[inline]
    fn and(self, a: Term, b: Term) -> Term {
        match self.ordered(a, b) {
            (Known(a), Known(b)) => Known(a & b),
            (Known(mask), other) if mask | self.range(other).zeros == u32::MAX => other,
            (Known(mask), other) => match self.op(other) {
                Some(Op::Bytes(_, low)) if mask <= 0xff => self.masked(low, mask),
                _ => self.binary(Op::And, Range::and, Known(mask), other),
            },
            (a, b) if self.is_same(a, b) => b,
            (a, b) => self.binary(Op::And, Range::and, a, b),
        }
    }

    #[inline]
    fn or(self, a: Term, b: Term) -> Term {
        match self.ordered(a, b) {
            (Known(a), Known(b)) => Known(a | b),
            (Known(0), other) => other,
            (a, b) if self.is_same(a, b) => b,
            (a, b) => self.binary(Op::Or, Range::or, a, b),
        }
    }

    #[inline]
    fn xor(self, a: Term, b: Term) -> Term {
        match self.ordered(a, b) {
            (Known(a), Known(b)) => Known(a ^ b),
            (Known(0), other) => other,
            (a, b) if self.is_same(a, b) => Known(0),
            (a, b) => match self.op(b) {
                Some(Op::Xor(same, rest) | Op::Xor(rest, same)) if same == a => rest,
                _ => self.binary(Op::Xor, Range::xor, a, b),
            },
        }
    }

    #[inline]
    fn plus(self, a: Term, b: Term) -> Term {
        match self.ordered(a, b) {
            (Known(a), Known(b)) => Known(a.wrapping_add(b)),
            (Known(0), other) => other,
            (a, b) if self.is_same(a, b) => self.left(b, 1),
            (a, b) => self.binary(Op::Plus, Range::plus, a, b),
        }
    }

    #[inline]
    fn left(self, word: Term, count: u32) -> Term {
        match word {
            Known(value) => Known(value << count),
            _ if count == 0 => word,
            _ => self.make(Op::Left(word, count), self.range(word).left(count)),
        }
    }

    #[inline]
    fn right(self, word: Term, count: u32) -> Term {
        match (word, self.op(word)) {
            (Known(value), _) => Known(value >> count),
            _ if count == 0 => word,
            (_, Some(Op::Bytes(high, _))) if count == 8 => high,
            _ => self.make(Op::Right(word, count), self.range(word).right(count)),
        }
    }

    #[inline]
    fn is_less(self, a: Term, b: Term) -> Term {
        match (a, b) {
            (Known(a), Known(b)) => self.truth(a < b),
            _ if self.is_same(a, b) => Term::FALSE,
            _ => self.binary(Op::IsLess, Range::is_less, a, b),
        }
    }

    #[inline]
    fn is_equal(self, a: Term, b: Term) -> Term {
        match self.ordered(a, b) {
            (Known(a), Known(b)) => self.truth(a == b),
            (Known(value @ 0..=1), bit) if self.range(bit) == Range::BIT => {
                self.xor(Known(value ^ 1), bit)
            }
            (a, b) if self.is_same(a, b) => Term::TRUE,
            (a, b) => self.binary(Op::IsEqual, Range::is_equal, a, b),
        }
    }

    #[inline]
    fn select(self, condition: Term, a: Term, b: Term) -> Term {
        match condition {
            Term::FALSE => b,
            Known(_) => a,
            _ => self.choose(condition, a, b),
        }
    }

    #[inline]
    fn differ(self, a: Term, b: Term) -> Term {
        self.xor(a, b)
    }

    /// The flags are comparisons of the operands, so that a branch on them narrows those.
    fn subtract(self, width: Width, a: Term, b: Term) -> Outcome<Term, Term> {
        let negated = self.plus(self.xor(b, Known(width.mask())), Known(1));
        let value = match self.is_same(a, b) {
            true => Known(0),
            false => self.masked(self.plus(a, negated), width.mask()),
        };
        let (negative, signed) = (self.has(value, width.sign()), |it| {
            self.xor(it, Known(width.sign()))
        });
        let flags = Flags {
            carry: self.negate(self.is_less(a, b)),
            zero: self.is_equal(a, b),
            negative,
            overflow: self.xor(negative, self.is_less(signed(a), signed(b))),
        };
        Outcome { value, flags }
    }
}
