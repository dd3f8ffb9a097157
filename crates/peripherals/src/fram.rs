//! The FRAM controller: wait states and, on some parts, write protection.

use crate::store::{Lock, Store, field};
use crate::{ResetCause, Trouble};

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
            lock: Lock::default(),
        }
    }

    #[inline]
    pub(crate) fn wait_states(&self) -> u8 {
        field(
            self.registers[0],
            if self.can_protect { 0xf0 } else { 0x70 },
        ) as u8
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
