//! The registers.

use brownout_isa::{Core, Flags, Numbers, Register, RegisterSet, status};
use brownout_units::Address;
use std::hash::Hash;

/// The bits of SR that exist and are not flags.
const CONTROL_BITS: u16 = 0x0fff & !status::FLAGS;

/// The state of the CPU between two instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
// With the registers first, the fast path reaches all of it through one pointer.
#[repr(C)]
pub struct Cpu {
    /// r3 is always 0, and r2 lacks the flags.
    pub(crate) registers: [u32; 16],
    pub(crate) flags: Flags,
    /// The bits that a register has.
    pub(crate) register_mask: u32,
    /// The last instruction enabled interrupts, so the next runs before any is taken.
    pub eint_shadow: bool,
    /// The arrival at PC has been reported, so the instruction there is the next thing to run.
    pub arrived: bool,
}

impl Cpu {
    pub(crate) fn new(core: Core) -> Self {
        Self {
            registers: [0; 16],
            flags: Flags::default(),
            register_mask: core.register_width().mask(),
            eint_shadow: false,
            arrived: false,
        }
    }

    /// The value of `register`.
    #[inline]
    pub fn get(&self, register: Register) -> u32 {
        match register {
            Register::SR => self.status().into(),
            _ => self.registers[register.index()],
        }
    }

    /// r0 to r15, with the flags in r2.
    pub fn registers(&self) -> [u32; 16] {
        std::array::from_fn(|number| self.get(Register::new(number as u8)))
    }

    /// The control state: everything but the general registers, SP and the flags.
    pub fn course(&self) -> impl Hash + use<> {
        (self.pc(), self.control(), self.eint_shadow, self.arrived)
    }

    /// Whether it differs from `other` at most in general registers and flags that are not `live`.
    pub fn agrees_on(mut self, live: RegisterSet, other: &Self) -> bool {
        for register in (RegisterSet::GENERAL - live).registers() {
            self.set(register, other.get(register));
        }
        let dead = status::FLAGS & !live.flag_bits();
        let merged = self.status() & !dead | other.status() & dead;
        self.set(Register::SR, merged.into());
        self == *other
    }

    /// Writes `register` as an instruction would: it keeps only the bits that it has.
    #[inline]
    pub fn set(&mut self, register: Register, value: u32) {
        let kept = match register {
            Register::PC | Register::SP => self.register_mask & !1,
            Register::SR => {
                self.flags = Flags::unpacked(Numbers, value);
                CONTROL_BITS.into()
            }
            Register::CG => 0,
            _ => self.register_mask,
        };
        self.registers[register.index()] = value & kept;
    }

    /// The address of the next instruction. It is odd only on arrival at an odd stop.
    #[inline]
    pub fn pc(&self) -> Address {
        Address(self.registers[Register::PC.index()])
    }

    /// The top of the stack.
    #[inline]
    pub fn sp(&self) -> Address {
        Address(self.registers[Register::SP.index()])
    }

    /// SR.
    #[inline]
    pub fn status(&self) -> u16 {
        self.control() | self.flags.packed(Numbers) as u16
    }

    /// SR without the flags.
    #[inline]
    pub(crate) fn control(&self) -> u16 {
        self.registers[Register::SR.index()] as u16
    }

    #[inline]
    pub(crate) fn has(&self, control_bit: u16) -> bool {
        self.control() & control_bit != 0
    }

    /// The four flags.
    pub fn flags(&self) -> Flags {
        self.flags
    }

    /// Sets the four flags.
    pub fn set_flags(&mut self, flags: Flags) {
        self.flags = flags;
    }

    /// Writes PC, even with an odd address.
    #[inline]
    pub fn go_to(&mut self, pc: Address) {
        self.registers[Register::PC.index()] = pc.0;
    }
}
