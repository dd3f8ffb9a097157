//! Operations and jump conditions, each in the order of its opcodes.

use crate::{Core, Flags, RegisterSet, Values, Width};

/// An operation on a source and a destination (format I).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DoubleOp {
    /// Copy.
    Mov,
    /// Add.
    Add,
    /// Add with carry.
    Addc,
    /// Subtract with carry.
    Subc,
    /// Subtract.
    Sub,
    /// Subtract, for the flags alone.
    Cmp,
    /// Add decimal digits, with carry.
    Dadd,
    /// And, for the flags alone.
    Bit,
    /// Clear bits.
    Bic,
    /// Set bits.
    Bis,
    /// Exclusive or.
    Xor,
    /// And.
    And,
}

impl DoubleOp {
    /// Every one, such that `ALL[x as usize] == x`.
    pub const ALL: [Self; 12] = [
        Self::Mov,
        Self::Add,
        Self::Addc,
        Self::Subc,
        Self::Sub,
        Self::Cmp,
        Self::Dadd,
        Self::Bit,
        Self::Bic,
        Self::Bis,
        Self::Xor,
        Self::And,
    ];

    /// Whether the destination's old value is read.
    #[inline(always)]
    pub const fn reads_destination(self) -> bool {
        !matches!(self, Self::Mov)
    }

    /// Whether the result is written.
    #[inline(always)]
    pub const fn writes_destination(self) -> bool {
        !matches!(self, Self::Cmp | Self::Bit)
    }

    /// Whether C is an input.
    #[inline(always)]
    pub const fn reads_carry(self) -> bool {
        matches!(self, Self::Addc | Self::Subc | Self::Dadd)
    }

    /// The flags that it sets or clears.
    #[inline(always)]
    pub const fn flags(self) -> RegisterSet {
        match self {
            Self::Mov | Self::Bic | Self::Bis => RegisterSet::EMPTY,
            Self::Dadd => RegisterSet::C.union(RegisterSet::Z).union(RegisterSet::N),
            _ => RegisterSet::FLAGS,
        }
    }
}

/// An operation that rewrites its one operand (format II).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SingleOp {
    /// Rotate right through carry. RRUX is this with the carry taken as zero.
    Rrc,
    /// Swap the two low bytes.
    Swpb,
    /// Shift right, keeping the sign.
    Rra,
    /// Extend the sign of the low byte.
    Sxt,
}

impl SingleOp {
    /// Every one, such that `ALL[x as usize] == x`.
    pub const ALL: [Self; 4] = [Self::Rrc, Self::Swpb, Self::Rra, Self::Sxt];

    /// The flags that it sets or clears.
    #[inline(always)]
    pub const fn flags(self) -> RegisterSet {
        match self {
            Self::Swpb => RegisterSet::EMPTY,
            _ => RegisterSet::FLAGS,
        }
    }

    /// The width to work at when the operand is a register: SXT fills all of it (SLAU445I, 4.6.2).
    #[inline(always)]
    pub const fn width_in_register(self, width: Width, core: Core) -> Width {
        match self {
            Self::Sxt => core.register_width(),
            _ => width,
        }
    }
}

/// A shift of a register by one to four bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RotateOp {
    /// Right, through carry.
    Rrcm,
    /// Right, keeping the sign.
    Rram,
    /// Left.
    Rlam,
    /// Right, filling with zeros.
    Rrum,
}

impl RotateOp {
    /// Every one, such that `ALL[x as usize] == x`.
    pub const ALL: [Self; 4] = [Self::Rrcm, Self::Rram, Self::Rlam, Self::Rrum];
}

/// When a jump is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    /// JNZ, JNE.
    NotZero,
    /// JZ, JEQ.
    Zero,
    /// JNC, JLO.
    NoCarry,
    /// JC, JHS.
    Carry,
    /// JN.
    Negative,
    /// JGE.
    GreaterOrEqual,
    /// JL.
    Less,
    /// JMP.
    Always,
}

impl Condition {
    /// Every one, such that `ALL[x as usize] == x`.
    pub const ALL: [Self; 8] = [
        Self::NotZero,
        Self::Zero,
        Self::NoCarry,
        Self::Carry,
        Self::Negative,
        Self::GreaterOrEqual,
        Self::Less,
        Self::Always,
    ];

    /// Whether the jump is taken.
    #[inline(always)]
    pub fn holds<V: Values>(self, v: V, flags: Flags<V::Bit>) -> V::Bit {
        match self {
            Self::NotZero => v.negate(flags.zero),
            Self::Zero => flags.zero,
            Self::NoCarry => v.negate(flags.carry),
            Self::Carry => flags.carry,
            Self::Negative => flags.negative,
            Self::GreaterOrEqual => v.negate(v.differ(flags.negative, flags.overflow)),
            Self::Less => v.differ(flags.negative, flags.overflow),
            Self::Always => v.truth(true),
        }
    }

    /// The flags that decide it.
    #[inline]
    pub const fn flags(self) -> RegisterSet {
        match self {
            Self::NotZero | Self::Zero => RegisterSet::Z,
            Self::NoCarry | Self::Carry => RegisterSet::C,
            Self::Negative => RegisterSet::N,
            Self::GreaterOrEqual | Self::Less => RegisterSet::N.union(RegisterSet::V),
            Self::Always => RegisterSet::EMPTY,
        }
    }
}
