//! Operand widths and addressing modes.

use crate::Register;
use brownout_units::Address;

/// How many bits an instruction works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Width {
    /// 8 bits.
    Byte,
    /// 16 bits.
    Word,
    /// 20 bits; in memory, two words with the low one first.
    Address,
}

impl Width {
    /// Every width, such that `ALL[width as usize] == width`.
    pub const ALL: [Self; 3] = [Self::Byte, Self::Word, Self::Address];

    /// The number of bits.
    #[inline(always)]
    pub const fn bits(self) -> u32 {
        match self {
            Self::Byte => 8,
            Self::Word => 16,
            Self::Address => 20,
        }
    }

    /// The number of bytes that a value takes in memory.
    #[inline(always)]
    pub const fn bytes(self) -> u32 {
        1 << self as u32
    }

    /// The number of bytes that a value takes on the stack.
    #[inline(always)]
    pub const fn stack_bytes(self) -> u32 {
        self.bytes().next_multiple_of(2)
    }

    /// How far `@register+` moves the register.
    #[inline(always)]
    pub const fn step(self, register: Register) -> u32 {
        // SP stays even, so a byte pop moves it by two (SLAU049F, 3.2.2).
        if register.index() == Register::SP.index() {
            self.stack_bytes()
        } else {
            self.bytes()
        }
    }

    /// All ones.
    #[inline(always)]
    pub const fn mask(self) -> u32 {
        (1 << self.bits()) - 1
    }

    /// The top bit.
    #[inline(always)]
    pub const fn sign(self) -> u32 {
        1 << (self.bits() - 1)
    }

    /// The low bits of `value`, read as two's complement.
    #[inline(always)]
    pub const fn signed(self, value: u32) -> i32 {
        let spare = 32 - self.bits();
        (value << spare).cast_signed() >> spare
    }
}

/// Where an instruction finds or puts a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// `r5`. PC reads as the address after the opcode word. r3 appears only as a destination.
    Register(Register),
    /// 0, 1, 2, 4, 8 or all ones at the instruction's width, from a constant generator. It takes no
    /// word and is timed as a register. A write to it vanishes.
    Constant(u32),
    /// `#1234`, as encoded: it may have bits beyond the instruction's width.
    Immediate(u32),
    /// `6(r5)`, with the index sign-extended; see [`Form::indexed`](crate::Form::indexed). The base
    /// is never PC or SR.
    Indexed(Register, i32),
    /// An address relative to PC, already resolved.
    Symbolic(Address),
    /// `&0x1c00`.
    Absolute(Address),
    /// `@r5`. The register is never SR or r3.
    Indirect(Register),
    /// `@r5+`. The register is never PC, SR or r3.
    Increment(Register),
}

impl Operand {
    /// The shortest source that gives `value`, in any but an address instruction.
    pub const fn number(value: u32, width: Width) -> Self {
        let value = value & width.mask();
        if matches!(value, 0 | 1 | 2 | 4 | 8) || value == width.mask() {
            Self::Constant(value)
        } else {
            Self::Immediate(value)
        }
    }

    /// The value of a constant or an immediate, cut to `width`.
    #[inline]
    pub const fn value(self, width: Width) -> Option<u32> {
        match self {
            Self::Constant(value) | Self::Immediate(value) => Some(value & width.mask()),
            _ => None,
        }
    }

    /// The address of a symbolic or absolute operand.
    #[inline]
    pub const fn address(self) -> Option<Address> {
        match self {
            Self::Symbolic(address) | Self::Absolute(address) => Some(address),
            _ => None,
        }
    }

    /// The register that a memory operand's address comes from.
    #[inline]
    pub const fn base(self) -> Option<Register> {
        match self {
            Self::Indexed(base, _) | Self::Indirect(base) | Self::Increment(base) => Some(base),
            _ => None,
        }
    }

    /// Whether it is data in memory.
    #[inline]
    pub const fn is_memory(self) -> bool {
        self.base().is_some() || self.address().is_some()
    }

    /// Whether it adds a word to the instruction.
    #[inline]
    pub(crate) const fn has_word(self) -> bool {
        matches!(
            self,
            Self::Immediate(_) | Self::Indexed(..) | Self::Symbolic(_) | Self::Absolute(_)
        )
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}
