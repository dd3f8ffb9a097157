//! The encodings that an instruction can have, and what an extension word adds.

use crate::{Flags, Numbers, Register, Values, Width};
use brownout_units::Address;

/// How often an extended instruction on registers is executed (RPT).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Repeat {
    /// 1 to 16 times.
    Times(u8),
    /// Once more than the low four bits of this register say, as it is before the first time.
    Register(Register),
}

impl Repeat {
    /// No repetition.
    pub const ONCE: Self = Self::Times(1);

    /// The number of executions, given a way to read registers.
    #[inline(always)]
    pub fn times(self, read: impl FnOnce(Register) -> u32) -> u32 {
        match self {
            Self::Times(times) => times.into(),
            Self::Register(register) => (read(register) & 15) + 1,
        }
    }
}

/// Which encoding an instruction has. It decides timing and how far an index reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// The original MSP430 encoding.
    Plain,
    /// After an extension word: MOVX, RRAX, PUSHX and so on.
    Extended {
        /// Always once if an operand is in memory.
        repeat: Repeat,
        /// Every execution takes the carry as zero (ZC). Set only on RRCX, ADDCX, SUBCX and DADDX
        /// of registers: on the others the bit means nothing.
        zero_carry: bool,
    },
    /// An address instruction: MOVA, CMPA, ADDA, SUBA or CALLA. Its width is `Width::Address`.
    Address,
}

impl Form {
    /// Extended, executed once, with the carry as it is.
    pub(crate) const EXTENDED: Self = Self::Extended {
        repeat: Repeat::ONCE,
        zero_carry: false,
    };

    /// The address of `index(Rn)` when Rn holds `base`.
    #[inline(always)]
    pub fn indexed(self, base: u32, index: i32) -> Address {
        Address(self.indexed_in(Numbers, base, index))
    }

    /// Like [`indexed`](Self::indexed), on any kind of values.
    #[inline(always)]
    pub fn indexed_in<V: Values>(self, v: V, base: V::Word, index: i32) -> V::Word {
        let (near, far) = (v.word(Width::Word.mask()), v.word(Width::Address.mask()));
        // A plain instruction cannot index its way out of the low 64 KiB (SLAU445I, 4.4.2).
        let reach = match self {
            Self::Plain => v.select(v.is_less(near, base), far, near),
            _ => far,
        };
        v.and(v.plus(base, v.word(index.cast_unsigned())), reach)
    }

    /// How often the instruction is executed.
    #[inline(always)]
    pub const fn repeat(self) -> Repeat {
        match self {
            Self::Extended { repeat, .. } => repeat,
            _ => Repeat::ONCE,
        }
    }

    /// Whether the carry is taken as zero.
    #[inline(always)]
    pub const fn zero_carry(self) -> bool {
        matches!(
            self,
            Self::Extended {
                zero_carry: true,
                ..
            }
        )
    }

    /// The flags to hand to the ALU, at each execution.
    #[inline(always)]
    pub fn flags_in<V: Values>(self, v: V, flags: Flags<V::Bit>) -> Flags<V::Bit> {
        let carry = if self.zero_carry() {
            v.truth(false)
        } else {
            flags.carry
        };
        Flags { carry, ..flags }
    }

    pub(crate) const fn for_width(width: Width) -> Self {
        match width {
            Width::Address => Self::EXTENDED,
            _ => Self::Plain,
        }
    }
}
