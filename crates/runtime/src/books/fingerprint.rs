//! The books as part of a state: the old values that they keep, and a hash of the rest.

use super::Books;
use crate::Plan;
use brownout_isa::Register;
use brownout_machine::Machine;
use brownout_units::{Address, Span, hash_of};

impl Books {
    /// Two hashes of all but the [old values](Self::old_bytes) and the timer: of what can decide a
    /// value as the run goes on, and of the logs, which only decide what it costs until power fails.
    pub fn fingerprints(&self, plan: &Plan, machine: &Machine) -> [u64; 2] {
        let Self {
            undo,
            buffers,
            changes,
            copies,
            slots,
            unapplied,
            lacks_versions,
            pacer: _,
        } = self;
        let changed = changes.words.iter().map(hash_of).fold(0, u64::wrapping_add);
        let slots = slots.fingerprint(plan.live_in_slots(machine.cpu().pc()), machine.cpu());
        let copies = copies.fingerprint(machine);
        [
            hash_of(&(copies, slots)),
            hash_of(&(undo, buffers, changed, unapplied, lacks_versions)),
        ]
    }

    /// The bytes that a failure would give an older value, with that value. Books with one
    /// fingerprint give the same addresses in the same order.
    pub fn old_bytes(&self) -> Vec<(Address, u8)> {
        let mut bytes = Vec::from_iter(self.copies.stale.iter().map(|(&at, &old)| (at, old)));
        bytes.sort_unstable();
        bytes.extend(
            self.undo
                .old_bytes()
                .chain(self.buffers.in_fram.old_bytes()),
        );
        bytes
    }

    /// Whether the byte at `address` is among them.
    pub fn has_old_byte(&self, address: Address) -> bool {
        let logs = [&self.undo, &self.buffers.in_fram];
        logs.iter().any(|log| log.covers(Span::new(address, 1)))
            || self.copies.stale.contains_key(&address)
    }

    /// What a restore gives `register`, if the checkpoint leaves it to its slot.
    pub fn slot(&self, register: Register) -> u32 {
        self.slots.value(register)
    }

    /// The checkpoints of this charge, as far as they bear on an adaptive timer.
    pub fn commits_in_charge(&self) -> u32 {
        self.pacer.map_or(0, |pacer| pacer.commits())
    }
}
