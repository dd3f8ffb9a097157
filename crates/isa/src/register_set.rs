//! Sets of registers and flags.

use crate::{Register, status};
use std::fmt;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

/// Any of r0 to r15, and of the flags C, Z, N and V.
///
/// Each flag is a member of its own, so `Register::SR` stands for the rest of the status register:
/// GIE and the sleep bits.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RegisterSet(u32);

/// The flags sit above the registers, laid out as they are in SR.
const FLAG_SHIFT: u32 = 16;

impl RegisterSet {
    /// Nothing.
    pub const EMPTY: Self = Self(0);
    /// The carry flag.
    pub const C: Self = Self::flags_in(status::C);
    /// The zero flag.
    pub const Z: Self = Self::flags_in(status::Z);
    /// The negative flag.
    pub const N: Self = Self::flags_in(status::N);
    /// The overflow flag.
    pub const V: Self = Self::flags_in(status::V);
    /// The four flags.
    pub const FLAGS: Self = Self::flags_in(status::FLAGS);
    /// The whole status register: the four flags and the rest.
    pub const STATUS: Self = Self::of(Register::SR).union(Self::FLAGS);
    /// r4 to r15.
    pub const GENERAL: Self = Self(0xfff0);
    /// Every register and flag.
    pub const ALL: Self = Self(0xffff).union(Self::FLAGS);

    /// One register.
    #[inline]
    pub const fn of(register: Register) -> Self {
        Self(1 << register.index())
    }

    /// The registers numbered `first` to `last`, inclusive.
    #[inline]
    pub const fn range(first: u8, last: u8) -> Self {
        Self(
            (0xffff << Register::new(first).index())
                & (0xffff >> (15 - Register::new(last).index())),
        )
    }

    /// The flags among these `bits` of SR.
    #[inline]
    pub const fn flags_in(bits: u16) -> Self {
        Self(((bits & status::FLAGS) as u32) << FLAG_SHIFT)
    }

    /// The bits of SR that hold the set's flags.
    #[inline]
    pub const fn flag_bits(self) -> u16 {
        (self.0 >> FLAG_SHIFT) as u16
    }

    /// `self | other`, for constants.
    #[inline]
    #[must_use]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether it has no register and no flag.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The number of registers and flags.
    #[inline]
    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Whether it has a register, or every member of another set.
    #[inline]
    pub fn contains(self, members: impl Into<Self>) -> bool {
        (members.into() - self).is_empty()
    }

    /// Whether the two sets share a member.
    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Its registers, with r0 as the lowest bit.
    #[inline]
    pub const fn register_bits(self) -> u16 {
        self.0 as u16
    }

    /// Its registers, from the lowest.
    pub fn registers(self) -> impl DoubleEndedIterator<Item = Register> + Clone {
        (0..16)
            .map(Register::new)
            .filter(move |&register| self.contains(register))
    }

    /// Each register and then each flag, as a set of one.
    pub fn members(self) -> impl Iterator<Item = Self> + Clone {
        let lowest_removed = |&rest: &u32| Some(rest & rest.wrapping_sub(1));
        std::iter::successors(Some(self.0), lowest_removed)
            .take_while(|&rest| rest != 0)
            .map(|rest| Self(1 << rest.trailing_zeros()))
    }

    /// The names of its registers and then of its flags: `sp`, `r12`, `C`.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let flags = [
            (Self::C, "C"),
            (Self::Z, "Z"),
            (Self::N, "N"),
            (Self::V, "V"),
        ]
        .into_iter()
        .filter_map(move |(flag, name)| self.contains(flag).then_some(name));
        self.registers().map(Register::name).chain(flags)
    }
}

impl From<Register> for RegisterSet {
    #[inline]
    fn from(register: Register) -> Self {
        Self::of(register)
    }
}

impl<T: Into<RegisterSet>> FromIterator<T> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = T>>(members: I) -> Self {
        members
            .into_iter()
            .fold(Self::EMPTY, |set, member| set | member)
    }
}

/// Defines an operator, and its assigning form, whose right side is a set or one register.
macro_rules! operator {
    ($name:ident, $method:ident, $assigning:ident, $assign:ident, $bits:expr) => {
        impl<T: Into<RegisterSet>> $name<T> for RegisterSet {
            type Output = Self;
            #[inline]
            fn $method(self, other: T) -> Self {
                Self($bits(self.0, other.into().0))
            }
        }

        impl<T: Into<RegisterSet>> $assigning<T> for RegisterSet {
            #[inline]
            fn $assign(&mut self, other: T) {
                *self = self.$method(other);
            }
        }
    };
}

operator!(BitOr, bitor, BitOrAssign, bitor_assign, u32::bitor);
operator!(BitAnd, bitand, BitAndAssign, bitand_assign, u32::bitand);
operator!(Sub, sub, SubAssign, sub_assign, |a: u32, b: u32| a & !b);

/// The names, with a space between them.
impl fmt::Display for RegisterSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.names().collect::<Vec<_>>().join(" "))
    }
}

impl fmt::Debug for RegisterSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{{self}}}")
    }
}
