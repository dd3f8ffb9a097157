//! Clank's buffers: hardware that watches the bus for a write after a read.
//!
//! The buffers track words. A write to a word that was read first waits in the volatile write-back
//! buffer until the next checkpoint. The machine's memory always shows what the program sees. So
//! the model makes the write at once, keeps the value that FRAM would still hold, and puts that
//! back at a failure.
//!
//! The rules are those of `Trial.java` in impedimentToProgress/ClankRepo.

use super::{Keeping, OldValues, apply_entries};
use crate::mechanism::{Hold, Participation, Privileged};
use crate::placement::Placement;
use crate::{Access, Buffers as Sizes, Checkpoint, Device, Mechanism, Plan, PowerFailed, Program};
use brownout_firmware::NameError;
use brownout_isa::Width;
use brownout_machine::Machine;
use brownout_units::Address;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Default, Hash)]
pub(crate) struct Buffers {
    sizes: Sizes,
    read_first: Vec<Address>,
    write_first: Vec<Address>,
    write_back: Vec<Address>,
    /// Whether the read-first buffer overflowed. Any word that is not known to be written first may
    /// then have been read.
    has_overflowed: bool,
    in_fram: OldValues,
    /// How many words of the last checkpoint have yet to be copied to their addresses.
    unapplied: u64,
    save_entry: u64,
    /// Code and constants. Their reads are not tracked, so any of them may have been read.
    constants: Arc<[Range<u32>]>,
}

/// The buffers are so short that `contains`, which is vectorised, would be slower.
#[inline(always)]
#[expect(clippy::manual_contains)]
fn has(buffer: &[Address], word: Address) -> bool {
    buffer.iter().any(|&it| it == word)
}

impl Buffers {
    pub(crate) fn new(sizes: Sizes) -> Self {
        Self {
            sizes,
            ..Self::default()
        }
    }

    fn may_have_read(&self, word: Address) -> bool {
        self.is_known_to_be_read(word) || self.has_overflowed && !has(&self.write_first, word)
    }

    fn is_known_to_be_read(&self, word: Address) -> bool {
        has(&self.read_first, word)
            || has(&self.write_back, word)
            || self.constants.iter().any(|it| it.contains(&word.0))
    }

    fn clear(&mut self) {
        self.read_first.clear();
        self.write_first.clear();
        self.write_back.clear();
        self.has_overflowed = false;
        self.in_fram.clear();
    }
}

impl Mechanism for Buffers {
    fn commit(&mut self) {
        self.unapplied = self.write_back.len() as u64;
        self.clear();
    }

    fn after_save(&mut self, device: &mut Device) -> Result<(), PowerFailed> {
        apply_entries(&mut self.unapplied, device)
    }

    fn recover(&mut self, device: &mut Device) -> Result<(), PowerFailed> {
        self.after_save(device)
    }

    fn start(&mut self) {
        self.clear();
    }

    fn longest_save(&self) -> u64 {
        self.save_entry * self.write_back.len() as u64
    }
}

impl Privileged for Buffers {
    fn prepare(
        &mut self,
        program: &Program,
        _: &mut Placement,
    ) -> Result<Participation, NameError> {
        self.save_entry = program.costs().save_entry;
        let sections = program.0.firmware.sections().iter();
        self.constants = sections
            .filter(|it| !it.writable)
            .map(|it| it.span.start.0..it.span.end().0)
            .collect();
        Ok(Participation {
            buffers: true,
            ..Participation::ACCESSES
        })
    }

    fn read(&mut self, plan: &Plan, access: &Access, _: &mut u16) {
        let word = access.word();
        if self.has_overflowed
            || plan.is_volatile(access.span())
            || has(&self.write_first, word)
            || self.is_known_to_be_read(word)
        {
            return;
        }
        match self.read_first.len() < self.sizes.read_first.into() {
            true => self.read_first.push(word),
            false => self.has_overflowed = true,
        }
    }

    /// A write forces a checkpoint if it changes a word that may have been read, and the write-back
    /// buffer cannot take it. That buffer may be full, or closed to the word because the read-first
    /// buffer has overflowed.
    fn hold(&self, plan: &Plan, write: &Access) -> Option<Hold> {
        let word = write.word();
        let must_save = write.new != write.old
            && !plan.is_volatile(write.span())
            && !has(&self.write_back, word)
            && self.may_have_read(word)
            && (self.write_back.len() >= self.sizes.write_back.into()
                || !self.is_known_to_be_read(word));
        must_save.then_some(Hold::Save)
    }

    fn land(&mut self, plan: &Plan, write: &Access, _: bool) {
        let word = write.word();
        if plan.is_volatile(write.span()) {
        } else if !self.may_have_read(word) {
            // A byte write is not entered, since the other byte of its word may yet be read first.
            let has_room = self.write_first.len() < self.sizes.write_first.into();
            if write.raw.width == Width::Word && has_room && !has(&self.write_first, word) {
                self.write_first.push(word);
            }
        } else if write.new != write.old {
            if !has(&self.write_back, word) {
                self.write_back.push(word);
                self.read_first.retain(|&it| it != word);
            }
            self.in_fram.enter(write.span(), write.old, Keeping::Slot);
        }
    }

    fn add_to(&self, plan: &Plan, checkpoint: &mut Checkpoint, _: bool) {
        checkpoint.add_entries(self.write_back.len() as u64, plan.program().costs());
    }

    fn lose_power_in(&mut self, machine: &mut Machine) {
        self.in_fram.undo_all(machine);
        self.clear();
    }

    fn must_recover(&self) -> bool {
        self.unapplied > 0
    }

    fn old_bytes(&self, bytes: &mut Vec<(Address, u8)>) {
        bytes.extend(self.in_fram.old_bytes());
    }

    fn has_old_byte(&self, address: Address) -> bool {
        self.in_fram.has(address)
    }
}
