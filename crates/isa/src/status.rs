//! The bits of the status register (SLAU049F, 3.2.3).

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
pub struct Flags {
    /// C. After a subtraction it means that there was no borrow.
    pub carry: bool,
    /// Z.
    pub zero: bool,
    /// N.
    pub negative: bool,
    /// V.
    pub overflow: bool,
}

impl Flags {
    /// The flags in a value of SR.
    #[inline(always)]
    pub const fn unpack(status: u16) -> Self {
        Self {
            carry: status & C != 0,
            zero: status & Z != 0,
            negative: status & N != 0,
            overflow: status & V != 0,
        }
    }

    /// The flags at their places in SR, with every other bit clear.
    #[inline(always)]
    pub const fn pack(self) -> u16 {
        (self.carry as u16 * C)
            | (self.zero as u16 * Z)
            | (self.negative as u16 * N)
            | (self.overflow as u16 * V)
    }
}
