//! The FRAM controller: wait states and, on some parts, write protection.

use crate::store::{Lock, Store, field};
use crate::{ResetCause, Trouble};

/// In FRCTL0 of FRCTL_A: it chooses the wait states itself, three up to 24 MHz (SLAU367P, table 8-1).
const AUTOMATIC: u16 = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FramController {
    can_protect: bool,
    registers: [u16; 4],
    lock: Lock,
}

impl FramController {
    pub(crate) fn new(can_protect: bool) -> Self {
        Self {
            can_protect,
            registers: [0, 0, if can_protect { 4 } else { 6 }, 0],
            // The boot code leaves FRCTL_A unlocked (SLAU367P, 8.6).
            lock: if can_protect {
                Lock::OPEN
            } else {
                Lock::default()
            },
        }
    }

    /// Takes over from `before` what only a BOR resets.
    pub(crate) fn inherit(&mut self, before: &Self) {
        (self.registers[0], self.lock) = (before.registers[0], before.lock);
    }

    #[inline]
    pub(crate) fn wait_states(&self) -> u8 {
        match self.registers[0] {
            control if !self.can_protect => field(control, 0x70) as u8,
            control if control & AUTOMATIC != 0 => 3,
            control => field(control, 0xf0) as u8,
        }
    }

    /// FRPWR.
    pub(crate) fn is_powered(&self) -> bool {
        self.registers[2] & 4 != 0
    }

    pub(crate) fn blocks_writes(&self) -> bool {
        self.can_protect && self.registers[0] & 1 != 0
    }

    pub(crate) fn peek(&self, offset: u16) -> u16 {
        Lock::peek(&self.registers, offset)
    }

    pub(crate) fn write(&mut self, store: Store) -> Result<(), Trouble> {
        if !self.lock.admits(store) {
            return Err(Trouble::Reset(ResetCause::FramKey));
        }
        store.apply(&mut self.registers[store.index()]);
        self.registers[0] &= 0xff;
        Ok(())
    }
}
