//! The bits of the status register (SLAU049F, 3.2.3).

use crate::Values;

/// Carry.
pub const C: u16 = 0x001;
/// Zero.
pub const Z: u16 = 0x002;
/// Negative.
pub const N: u16 = 0x004;
/// Maskable interrupts are enabled.
pub const GIE: u16 = 0x008;
/// The CPU sleeps.
pub const CPUOFF: u16 = 0x010;
/// The crystal oscillator is off.
pub const OSCOFF: u16 = 0x020;
/// System clock generator 0 is off.
pub const SCG0: u16 = 0x040;
/// System clock generator 1 is off.
pub const SCG1: u16 = 0x080;
/// Signed overflow.
pub const V: u16 = 0x100;
/// The four arithmetic flags.
pub const FLAGS: u16 = C | Z | N | V;
/// The bits that choose a low-power mode.
pub const SLEEP: u16 = CPUOFF | OSCOFF | SCG0 | SCG1;

/// The arithmetic flags, unpacked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags<Bit = bool> {
    /// C. After a subtraction it means that there was no borrow.
    pub carry: Bit,
    /// Z.
    pub zero: Bit,
    /// N.
    pub negative: Bit,
    /// V.
    pub overflow: Bit,
}

impl<Bit: Copy> Flags<Bit> {
    /// The flags in a value of SR.
    #[inline(always)]
    pub fn unpacked<A: Values<Bit = Bit>>(v: A, status: A::Word) -> Self {
        Self {
            carry: v.has(status, C.into()),
            zero: v.has(status, Z.into()),
            negative: v.has(status, N.into()),
            overflow: v.has(status, V.into()),
        }
    }

    /// The flags at their places in SR, with every other bit clear.
    #[inline(always)]
    pub fn packed<A: Values<Bit = Bit>>(self, v: A) -> A::Word {
        v.or(
            v.or(v.when(self.carry, C.into()), v.when(self.zero, Z.into())),
            v.or(
                v.when(self.negative, N.into()),
                v.when(self.overflow, V.into()),
            ),
        )
    }
}
