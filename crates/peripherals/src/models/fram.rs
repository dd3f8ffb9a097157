//! The FRAM controller: wait states, the array's power and, on some parts, write protection.

use super::{Consequence, Generation};
use crate::ResetCause;
use crate::peripheral::{Peripheral, WriteError};
use crate::reset::Depth;
use crate::role::{Family, Purpose, Role};
use crate::store::{Lock, Store, field};
use brownout_device::Model;

/// FRAM takes one access at this rate without a wait state.
const MEGAHERTZ: f64 = 8.0;

/// In FRCTL0: the controller chooses the wait states itself, and it refuses all writes.
const AUTOMATIC: u16 = 8;
const PROTECT: u16 = 1;

/// In GCCTL0.
const POWERED: u16 = 4;
/// Flags in GCCTL1, whose enables have the same places in GCCTL0.
const TOO_SLOW: u16 = 8;
const REFUSED: u16 = 0x10;

// GCCTL0 and GCCTL1.
const GENERAL: usize = 2;
const FLAGS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Design {
    /// The part has no FRAM controller, so its memory works at any clock rate.
    Absent,
    /// Too few wait states cause a reset (SLAU367P, 7.5).
    Plain,
    /// Too few wait states block writes, and make every access slow (SLAU367P, 8.2.3.4).
    A,
    /// Too few wait states only lengthen the access (SLAU272A, chapter 5).
    Fr57,
    /// Too few wait states need not cause a reset (SLAU445I, 6.5), and TI's own demo runs with too
    /// few.
    Fr2,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FramController {
    design: Design,
    registers: [u16; 4],
    lock: Lock,
    /// The wait states that MCLK needs.
    needed: u8,
}

impl FramController {
    pub(crate) fn new(model: Option<Model>, generation: Generation) -> Self {
        let (design, control, general) = match (model, generation) {
            (None, _) => (Design::Absent, 0, POWERED),
            (Some(Model::FrctlA), _) => (Design::A, 0, POWERED),
            (_, Generation::Fr57) => (Design::Fr57, AUTOMATIC, 0),
            (_, Generation::Fr2) => (Design::Fr2, 0, POWERED | 2),
            _ => (Design::Plain, 0, POWERED | 2),
        };
        // The boot code leaves FRCTL_A unlocked (SLAU367P, 8.6).
        let lock = if design == Design::A {
            Lock::OPEN
        } else {
            Lock::default()
        };
        Self {
            design,
            registers: [control, 0, general, 0],
            lock,
            needed: 0,
        }
    }

    pub(crate) fn follow_clock(&mut self, megahertz: f64) {
        self.needed = match (self.design, (megahertz / MEGAHERTZ) as u8) {
            (Design::Absent, _) => 0,
            (Design::Fr57, 2) => 3,
            (_, needed) => needed,
        };
    }

    /// The wait states that FRCTL0 asks for.
    fn chosen(&self) -> u8 {
        let control = self.registers[0];
        match (self.design, control & AUTOMATIC != 0) {
            (Design::A, true) => 3,
            (Design::A, false) => field(control, 0xf0) as u8,
            (Design::Fr57, true) => self.needed,
            (Design::Fr57, false) => (field(control, 0x70) + field(control, 7)) as u8,
            _ => field(control, 0x70) as u8,
        }
    }

    pub(crate) fn wait_states(&self) -> u8 {
        match self.design {
            Design::A if self.registers[FLAGS] & TOO_SLOW != 0 => 15,
            Design::Fr57 => self.chosen().max(self.needed),
            _ => self.chosen(),
        }
    }

    /// Whether an access now would be outside the part's limits.
    pub(crate) fn is_too_slow(&self) -> bool {
        self.wait_states() < self.needed
    }

    /// FRPWR.
    pub(crate) fn is_powered(&self) -> bool {
        self.design == Design::Fr57 || self.registers[GENERAL] & POWERED != 0
    }

    /// Whether an access to FRAM would change the controller's state.
    pub(crate) fn access_has_effect(&self) -> bool {
        let is_news = self.design == Design::Plain || self.registers[FLAGS] & TOO_SLOW == 0;
        !self.is_powered() || self.chosen() < self.needed && is_news
    }

    /// FRAM is accessed, which powers it (SLAU367P, 7.8).
    pub(crate) fn access(&mut self) -> Consequence {
        if !self.is_powered() {
            self.registers[GENERAL] |= POWERED;
        }
        match self.design {
            _ if !self.access_has_effect() => Consequence::None,
            Design::Plain => {
                self.registers[FLAGS] |= TOO_SLOW;
                Consequence::Reset(ResetCause::AccessTime)
            }
            Design::A => self.flag(TOO_SLOW, 6),
            _ => self.flag(TOO_SLOW, 4),
        }
    }

    /// Sets a flag, whose NMI SYSSNIV shows as `value`.
    fn flag(&mut self, flag: u16, value: u16) -> Consequence {
        self.registers[FLAGS] |= flag;
        if self.registers[GENERAL] & flag != 0 {
            Consequence::Interrupt(value)
        } else {
            Consequence::None
        }
    }

    /// Why the controller refuses all writes, if it does.
    pub(crate) fn blocks_writes(&self) -> Option<&'static str> {
        match self.design {
            Design::A if self.registers[0] & PROTECT != 0 => Some("WPROT in FRCTL0 protects FRAM"),
            Design::A if self.registers[FLAGS] & TOO_SLOW != 0 => {
                Some("ACCTEIFG in GCCTL1 blocks FRAM after an access with too few wait states")
            }
            _ => None,
        }
    }

    pub(crate) fn refuse_write(&mut self) -> Consequence {
        if self.design == Design::A {
            self.flag(REFUSED, 0x1a)
        } else {
            Consequence::None
        }
    }

    pub(crate) fn cause_was_read(&mut self, shown: u16) {
        if shown == ResetCause::AccessTime as u16 {
            self.registers[FLAGS] &= !TOO_SLOW;
        }
    }
}

impl Peripheral for FramController {
    fn family(&self) -> Family {
        Family::Other
    }

    fn purpose(&self, offset: u16) -> Purpose {
        match usize::from(offset / 2) {
            FLAGS => Role::Status.data(),
            _ => Role::Control.setting(),
        }
    }

    fn peek(&self, offset: u16) -> u16 {
        Lock::peek(&self.registers, offset)
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        if !self.lock.admits(store) {
            return Err(WriteError::Reset(ResetCause::FramKey));
        }
        match store.index() {
            FLAGS => self.registers[FLAGS] &= store.onto(u16::MAX),
            index => self.registers[index] = store.onto(self.registers[index]) & 0xff,
        }
        Ok(())
    }

    /// Only a BOR resets the wait states and the protection (SLAU367P, 7.10.1 and 8.6.1).
    fn outlasts_reset(&mut self, cause: ResetCause) -> bool {
        self.registers[GENERAL] = match self.design {
            Design::Plain => POWERED | 2,
            Design::Fr57 => 0,
            _ => POWERED,
        };
        self.registers[FLAGS] &= u16::from(cause == ResetCause::AccessTime) * TOO_SLOW;
        cause.depth() < Depth::Bor
    }
}
