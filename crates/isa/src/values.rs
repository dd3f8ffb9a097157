//! The operations in which instructions are defined, so that one definition serves both numbers and
//! unknown values.

use crate::Width;
use crate::alu::{self, Outcome};

/// A way to compute with words of 32 bits and with truths.
pub trait Values: Copy {
    /// An unsigned word. Sums wrap.
    type Word: Copy;
    /// A truth.
    type Bit: Copy;

    /// A number as a word.
    fn word(self, value: u32) -> Self::Word;
    /// A truth as a bit.
    fn truth(self, value: bool) -> Self::Bit;
    /// `a & b`.
    fn and(self, a: Self::Word, b: Self::Word) -> Self::Word;
    /// `a | b`.
    fn or(self, a: Self::Word, b: Self::Word) -> Self::Word;
    /// `a ^ b`.
    fn xor(self, a: Self::Word, b: Self::Word) -> Self::Word;
    /// `a + b`.
    fn plus(self, a: Self::Word, b: Self::Word) -> Self::Word;
    /// `word << count`.
    fn left(self, word: Self::Word, count: u32) -> Self::Word;
    /// `word >> count`.
    fn right(self, word: Self::Word, count: u32) -> Self::Word;
    /// `a < b`.
    fn is_less(self, a: Self::Word, b: Self::Word) -> Self::Bit;
    /// `a == b`.
    fn is_equal(self, a: Self::Word, b: Self::Word) -> Self::Bit;
    /// `a` if `condition` holds, and else `b`.
    fn select(self, condition: Self::Bit, a: Self::Word, b: Self::Word) -> Self::Word;
    /// Whether just one of them holds.
    fn differ(self, a: Self::Bit, b: Self::Bit) -> Self::Bit;

    /// The opposite of `bit`.
    #[inline(always)]
    fn negate(self, bit: Self::Bit) -> Self::Bit {
        self.differ(bit, self.truth(true))
    }

    /// The bits of `word` under `mask`.
    #[inline(always)]
    fn masked(self, word: Self::Word, mask: u32) -> Self::Word {
        self.and(word, self.word(mask))
    }

    /// Whether `word` has any bit of `mask`.
    #[inline(always)]
    fn has(self, word: Self::Word, mask: u32) -> Self::Bit {
        self.negate(self.is_equal(self.masked(word, mask), self.word(0)))
    }

    /// `value` if `bit` holds, and else 0.
    #[inline(always)]
    fn when(self, bit: Self::Bit, value: u32) -> Self::Word {
        self.select(bit, self.word(value), self.word(0))
    }

    /// `a - b`, with its flags. An implementation that overrides this must give the same results.
    #[inline(always)]
    fn subtract(
        self,
        width: Width,
        a: Self::Word,
        b: Self::Word,
    ) -> Outcome<Self::Word, Self::Bit> {
        alu::add(
            self,
            width,
            self.xor(b, self.word(width.mask())),
            a,
            self.truth(true),
        )
    }
}

/// Plain numbers.
#[derive(Clone, Copy, Debug)]
pub struct Numbers;

impl Values for Numbers {
    type Word = u32;
    type Bit = bool;

    #[inline(always)]
    fn word(self, value: u32) -> u32 {
        value
    }

    #[inline(always)]
    fn truth(self, value: bool) -> bool {
        value
    }

    #[inline(always)]
    fn and(self, a: u32, b: u32) -> u32 {
        a & b
    }

    #[inline(always)]
    fn or(self, a: u32, b: u32) -> u32 {
        a | b
    }

    #[inline(always)]
    fn xor(self, a: u32, b: u32) -> u32 {
        a ^ b
    }

    #[inline(always)]
    fn plus(self, a: u32, b: u32) -> u32 {
        a.wrapping_add(b)
    }

    #[inline(always)]
    fn left(self, word: u32, count: u32) -> u32 {
        word << count
    }

    #[inline(always)]
    fn right(self, word: u32, count: u32) -> u32 {
        word >> count
    }

    #[inline(always)]
    fn is_less(self, a: u32, b: u32) -> bool {
        a < b
    }

    #[inline(always)]
    fn is_equal(self, a: u32, b: u32) -> bool {
        a == b
    }

    #[inline(always)]
    fn select(self, condition: bool, a: u32, b: u32) -> u32 {
        if condition { a } else { b }
    }

    #[inline(always)]
    fn differ(self, a: bool, b: bool) -> bool {
        a != b
    }
}
