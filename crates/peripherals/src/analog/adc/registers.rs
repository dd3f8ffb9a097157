//! The converter as the CPU and DMA see it: its registers, its interrupt and its trigger.

use super::{ABOVE, Adc, BELOW, INSIDE, OVERFLOW, Phase, READY, REPEAT, SEQUENCE, TOO_SOON};
use crate::Trouble;
use crate::store::Store;

/// The bits of ADC12MCTLx that ask for a differential input or a reference from outside.
const UNMODELLED: u16 = 0x2e00;

impl Adc {
    pub(crate) const VECTOR_OFFSET: u16 = 0x18;
    const SLOTS_OFFSET: u16 = 0x20;
    pub(crate) const RESULTS_OFFSET: u16 = 0x60;

    pub(crate) fn triggers(&self) -> bool {
        self.last
            .is_some_and(|slot| (self.flags & !self.enables) >> slot & 1 != 0)
    }

    pub(crate) fn requests(&self) -> bool {
        self.flags & self.enables != 0
    }

    /// The flag that a read of ADC12IV clears, and the value that it gives.
    fn vector(&self) -> (u64, u16) {
        let pending = self.flags & self.enables;
        let urgent = [OVERFLOW, TOO_SOON, ABOVE, BELOW, INSIDE]
            .into_iter()
            .zip((2..).step_by(2))
            .find(|(flag, _)| pending & flag != 0);
        urgent.unwrap_or(match pending.trailing_zeros() {
            slot @ 0..32 => (0, 0xc + 2 * slot as u16),
            64 => (0, 0),
            _ => (READY, 0x4c),
        })
    }

    pub(crate) fn peek(&self, offset: u16) -> u16 {
        match usize::from(offset / 2) {
            1 => {
                let is_within_sequence =
                    self.phase == Phase::AwaitingTrigger && self.slot != self.first_slot();
                self.control[1] | u16::from(self.is_busy() || is_within_sequence)
            }
            index @ 0..6 => self.control[index],
            index @ 6..9 => (self.flags >> (16 * (index - 6))) as u16,
            index @ 9..12 => (self.enables >> (16 * (index - 9))) as u16,
            index @ 0x10..0x30 => self.slots[index - 0x10],
            index @ 0x30.. => self.results[index - 0x30],
            _ => self.vector().1,
        }
    }

    pub(crate) fn was_read(&mut self, offset: u16) {
        self.flags &= !match offset.checked_sub(Self::RESULTS_OFFSET) {
            Some(bytes) => 1 << (bytes / 2),
            None => self.vector().0,
        };
        self.stop_coasting();
    }

    fn stop_coasting(&mut self) {
        if let Phase::Coasting(left, _) = self.phase {
            self.phase = Phase::Converting(left);
        }
    }

    pub(crate) fn write(&mut self, store: Store) -> Result<(), Trouble> {
        match store.index() {
            1 => self.control[1] = store.onto(self.control[1]) & !1,
            index @ 0..6 => store.apply(&mut self.control[index]),
            index @ 6..9 => self.flags = store.onto_word(self.flags, index - 6) & 0x7e_ffff_ffff,
            index @ 9..12 => self.enables = store.onto_word(self.enables, index - 9),
            index @ 0x10..0x30 => store.apply(&mut self.slots[index - 0x10]),
            index @ 0x30.. => store.apply(&mut self.results[index - 0x30]),
            _ => self.flags = 0,
        }
        self.stop_coasting();
        // Clearing ENC lets a sequence or a repeat finish, but cuts a single conversion short.
        let finishes = matches!(self.phase, Phase::Converting(_)) && self.has(SEQUENCE | REPEAT);
        if !self.is_on() || !self.is_enabled() && !finishes || self.phase == Phase::Idle {
            (self.phase, self.slot) = (Phase::Idle, self.first_slot());
        }
        let is_slot = (Self::SLOTS_OFFSET..Self::RESULTS_OFFSET).contains(&store.offset);
        Trouble::unless_modelled(!is_slot || store.value & UNMODELLED == 0)
    }
}
