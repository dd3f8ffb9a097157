//! Places in the 20-bit address space.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The address of one byte.
#[derive(
    Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct Address(pub u32);

impl Address {
    /// The number of bytes that an MSP430X can address.
    pub const SPACE: u32 = 1 << 20;

    /// The address `bytes` further on, wrapping as the address bus does.
    #[inline]
    #[must_use]
    pub const fn offset(self, bytes: i32) -> Self {
        Self(self.0.wrapping_add_signed(bytes) % Self::SPACE)
    }

    /// The first byte of the word that holds this one.
    #[inline]
    #[must_use]
    pub const fn word_start(self) -> Self {
        Self(self.0 & !1)
    }

    /// The address as an index into an array of bytes.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:#06x}", self.0))
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Consecutive bytes.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Span {
    /// The first byte.
    pub start: Address,
    /// The number of bytes.
    pub length: u32,
}

impl Span {
    /// `length` bytes from `start`.
    #[inline]
    pub const fn new(start: Address, length: u32) -> Self {
        Self { start, length }
    }

    /// From `start` up to, but not including, `end`; empty unless `end` is the higher.
    #[inline]
    pub const fn between(start: Address, end: Address) -> Self {
        Self::new(start, end.0.saturating_sub(start.0))
    }

    /// The address after the last byte.
    #[inline]
    pub const fn end(self) -> Address {
        Address(self.start.0.saturating_add(self.length))
    }

    /// Whether it has no bytes.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.length == 0
    }

    /// Whether `address` is one of its bytes.
    #[inline]
    pub const fn contains(self, address: Address) -> bool {
        self.start.0 <= address.0 && address.0 < self.end().0
    }

    /// The bytes that both have, if any.
    #[inline]
    pub fn overlap(self, other: Self) -> Option<Self> {
        let shared = Self::between(self.start.max(other.start), self.end().min(other.end()));
        (!shared.is_empty()).then_some(shared)
    }

    /// The smallest word-aligned span that contains this one.
    #[inline]
    #[must_use]
    pub const fn whole_words(self) -> Self {
        let end = Address(self.end().0.saturating_add(1));
        Self::between(self.start.word_start(), end.word_start())
    }

    /// Each of its bytes, from the lowest.
    pub fn addresses(self) -> impl DoubleEndedIterator<Item = Address> {
        (self.start.0..self.end().0).map(Address)
    }

    /// The span as indices into an array of bytes.
    #[inline]
    pub const fn indices(self) -> std::ops::Range<usize> {
        self.start.index()..self.end().index()
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}+{}", self.start, self.length)
    }
}
