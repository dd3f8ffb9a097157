//! Hardware that watches the bus for a write after a read.
//!
//! It tracks words. A write to one that was read first waits in the write-back buffer, which is
//! volatile, until the next checkpoint. The machine's memory always shows what the program sees, so
//! that buffer is kept here as what FRAM still holds, and a failure puts that back.

use super::undo_log::{Keeping, UndoLog};
use super::word_of;
use crate::Buffers as Sizes;
use brownout_isa::Width;
use brownout_machine::{Access, Machine};
use brownout_units::Address;

#[derive(Clone, Default, Hash)]
pub(super) struct Buffers {
    sizes: Sizes,
    read_first: Vec<Address>,
    write_first: Vec<Address>,
    write_back: Vec<Address>,
    /// A read found no room, so any word that is not known to be written first may have been read.
    has_overflowed: bool,
    pub(super) in_fram: UndoLog,
}

impl Buffers {
    pub(super) fn new(sizes: Sizes) -> Self {
        Self {
            sizes,
            ..Self::default()
        }
    }

    /// The words that wait for a checkpoint.
    pub(super) fn waiting(&self) -> u64 {
        self.write_back.len() as u64
    }

    pub(super) fn read(&mut self, access: Access) {
        let word = word_of(access);
        if self.has_overflowed
            || self.write_first.contains(&word)
            || self.read_first.contains(&word)
        {
            return;
        }
        match self.read_first.len() < self.sizes.read_first.into() {
            true => self.read_first.push(word),
            false => self.has_overflowed = true,
        }
    }

    fn may_have_read(&self, word: Address) -> bool {
        self.read_first.contains(&word) || self.has_overflowed && !self.write_first.contains(&word)
    }

    /// Whether the write can go neither to FRAM nor to the write-back buffer.
    pub(super) fn is_full_for(&self, access: Access, changes: bool) -> bool {
        let word = word_of(access);
        changes
            && self.write_back.len() >= self.sizes.write_back.into()
            && !self.write_back.contains(&word)
            && self.may_have_read(word)
    }

    pub(super) fn write(&mut self, access: Access, old: u16, changes: bool) {
        let word = word_of(access);
        if !self.may_have_read(word) {
            // The other byte of a word may yet be read first.
            let has_room = self.write_first.len() < self.sizes.write_first.into();
            if access.width == Width::Word && has_room && !self.write_first.contains(&word) {
                self.write_first.push(word);
            }
        } else if changes {
            if !self.write_back.contains(&word) {
                self.write_back.push(word);
            }
            self.in_fram.enter(access.span(), old, Keeping::Slot);
        }
    }

    pub(super) fn lose_power(&mut self, machine: &mut Machine) {
        self.in_fram.undo_all(machine);
        self.clear();
    }

    pub(super) fn clear(&mut self) {
        self.read_first.clear();
        self.write_first.clear();
        self.write_back.clear();
        self.has_overflowed = false;
        self.in_fram.clear();
    }
}
