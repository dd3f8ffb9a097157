//! What is known of a register's value at one instruction.
//!
//! The lattice is flat: `Constant`, `Stack` and `Entry` lie below `Opaque`, and that below `Computed`.

use brownout_isa::{DoubleOp, Flags, Numbers, Register, Width, alu};
use brownout_units::Address;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Constant(u32),
    /// SP as it was on entry to the function, plus this many bytes.
    Stack(i32),
    /// What that register held on entry to the function.
    Entry(Register),
    /// Loaded from memory, or one of several values. If it is a code address, the linker wrote it
    /// somewhere.
    Opaque,
    /// The result of arithmetic, which could be any address at all.
    Computed,
}

impl Value {
    pub(crate) fn join(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Computed, _) | (_, Self::Computed) => Self::Computed,
            _ => Self::Opaque,
        }
    }

    pub(crate) fn plus(self, bytes: i32) -> Self {
        match self {
            Self::Constant(value) => {
                Self::Constant(value.wrapping_add_signed(bytes) & Width::Address.mask())
            }
            Self::Stack(offset) if (offset + bytes).unsigned_abs() < Address::SPACE => {
                Self::Stack(offset + bytes)
            }
            _ => Self::Computed,
        }
    }

    pub(crate) fn constant(self) -> Option<u32> {
        match self {
            Self::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub(crate) fn stack_offset(self) -> Option<i32> {
        match self {
            Self::Stack(offset) => Some(offset),
            _ => None,
        }
    }

    /// The result of one execution of `op`.
    pub(crate) fn apply(op: DoubleOp, width: Width, source: Self, destination: Self) -> Self {
        use DoubleOp::{Add, Mov, Sub};
        use Value::{Computed, Constant, Stack};
        match (op, source, destination) {
            (Mov, Constant(value), _) => Constant(value & width.mask()),
            (_, Constant(a), Constant(b)) if !op.reads_carry() => {
                Constant(alu::double(Numbers, op, width, a, b, Flags::default()).value)
            }
            _ if width == Width::Byte => Computed,
            (Mov, ..) => source,
            (Add, Constant(bytes), base @ Stack(_)) | (Add, base @ Stack(_), Constant(bytes)) => {
                base.plus(width.signed(bytes))
            }
            (Sub, Constant(bytes), Stack(_)) => destination.plus(-width.signed(bytes)),
            _ => Computed,
        }
    }
}
