//! A set of memory words that is small enough to keep at every instruction. It over-approximates:
//! it may contain words that were never added.

use crate::Location;
use std::ops::BitOr;

/// Words of the stack, by their distance from SP. The lowest and highest bits also stand for all
/// the words beyond them.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Window(u128);

impl Window {
    /// The bit of the word at SP.
    const SP: i32 = 40;
    const LAST: i32 = u128::BITS as i32 - 1;
    const ALL: Self = Self(!0);

    fn of(offset: i32, bytes: u32) -> Self {
        let bit = |offset: i32| ((offset >> 1) + Self::SP).clamp(0, Self::LAST);
        Self((!0 << bit(offset)) & (!0 >> (Self::LAST - bit(offset + bytes as i32 - 1))))
    }

    /// The same words, once SP has risen by `bytes`.
    fn seen_from(self, bytes: Option<i32>) -> Self {
        let lower = |bits: u128, by: u32| {
            let fallen = u128::from(bits.trailing_zeros() < by);
            (bits.cast_signed() >> by).cast_unsigned() | fallen
        };
        match bytes.map(|bytes| bytes / 2) {
            _ if self.0 == 0 => self,
            Some(words @ 0..Self::LAST) => Self(lower(self.0, words as u32)),
            Some(words) if (-Self::LAST..0).contains(&words) => {
                Self(lower(self.0.reverse_bits(), words.unsigned_abs()).reverse_bits())
            }
            _ => Self::ALL,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Cells {
    /// Words at fixed addresses, modulo the number of bits.
    fixed: u128,
    stack: Window,
}

impl Cells {
    /// `is_static` says that a fixed location is not on the stack.
    pub(crate) fn of(location: Location, is_static: bool) -> Self {
        let (fixed, stack) = match location {
            Location::Fixed(span) => {
                let bits = span
                    .addresses()
                    .map(|address| 1 << (address.0 / 2 % u128::BITS));
                (
                    bits.fold(0, BitOr::bitor),
                    if is_static { Window(0) } else { Window::ALL },
                )
            }
            Location::Stack { offset, bytes } => (0, Window::of(offset, bytes)),
            Location::Hidden => (!0, Window::ALL),
        };
        Self { fixed, stack }
    }

    /// The same words, once SP has risen by `bytes`, or moved by an unknown amount.
    pub(crate) fn seen_from(self, bytes: Option<i32>) -> Self {
        Self {
            fixed: self.fixed,
            stack: self.stack.seen_from(bytes),
        }
    }

    pub(crate) fn meets(self, other: Self) -> bool {
        self.fixed & other.fixed != 0 || self.stack.0 & other.stack.0 != 0
    }
}

impl BitOr for Cells {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self {
            fixed: self.fixed | other.fixed,
            stack: Window(self.stack.0 | other.stack.0),
        }
    }
}
