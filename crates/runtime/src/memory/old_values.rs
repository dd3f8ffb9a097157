//! What FRAM held before the stores of this interval.

use crate::{Access, Costs, Device, PowerFailed, Program};
use brownout_machine::Machine;
use brownout_units::{Address, Span};
use rustc_hash::FxHashMap;
use std::hash::{Hash, Hasher};

/// Where an old value is kept.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Keeping {
    /// In a log, from which it has to be copied back.
    Logged,
    /// In the word's other slot, which a failure leaves as the valid one.
    Slot,
}

/// Old values, each recorded before the store that replaces it takes effect.
#[derive(Clone, Default)]
pub(crate) struct OldValues {
    entries: Vec<(Span, u16, Keeping)>,
    /// For each word with an entry, a bit for each of its bytes that has one.
    covered: FxHashMap<u32, u8>,
    costs: Costs,
}

/// Hashes which bytes are logged, but not their values.
impl Hash for OldValues {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.entries.len().hash(hasher);
        for (span, _, keeping) in &self.entries {
            (span, keeping).hash(hasher);
        }
    }
}

/// The number of the word that `span` lies in, and a bit for each of its bytes there.
#[inline]
fn locate(span: Span) -> (u32, u8) {
    (
        span.start.0 / 2,
        ((1 << span.length) - 1) << (span.start.0 % 2),
    )
}

impl OldValues {
    /// Each logged byte, with its old value.
    pub(crate) fn old_bytes(&self) -> impl Iterator<Item = (Address, u8)> {
        let entries = self.entries.iter();
        entries.flat_map(|(span, old, _)| span.addresses().zip(old.to_le_bytes()))
    }

    pub(crate) fn new(program: &Program) -> Self {
        Self {
            costs: program.costs(),
            ..Self::default()
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The bytes of FRAM that the log takes.
    pub(crate) fn bytes(&self) -> u64 {
        self.entries.len() as u64 * self.costs.entry_bytes
    }

    /// The cycles to look `write` up, and to make its entry if it needs one.
    #[inline]
    pub(crate) fn cost_of(&self, write: &Access) -> u64 {
        self.costs.lookup + self.costs.log_entry * u64::from(!self.covers(write.span()))
    }

    /// Undoes every entry. Each undo survives a failure, so the work can be spread over any number
    /// of charges.
    pub(crate) fn recover(&mut self, device: &mut Device) -> Result<(), PowerFailed> {
        while let Some(&(_, _, keeping)) = self.entries.last() {
            device.spend(self.costs.apply_entry * u64::from(keeping == Keeping::Logged))?;
            self.undo_one(device.machine());
        }
        Ok(())
    }

    pub(crate) fn has(&self, address: Address) -> bool {
        self.covers(Span::new(address, 1))
    }

    /// Whether a byte, or both bytes of a word, have entries.
    #[inline]
    pub(crate) fn covers(&self, span: Span) -> bool {
        let (word, bits) = locate(span);
        self.covered.get(&word).is_some_and(|it| it & bits == bits)
    }

    #[inline]
    pub(crate) fn enter(&mut self, span: Span, old: u16, keeping: Keeping) {
        let (word, bits) = locate(span);
        let covered = self.covered.entry(word).or_default();
        if *covered & bits != bits {
            *covered |= bits;
            self.entries.push((span, old, keeping));
        }
    }

    /// Undoes the latest entry. If two entries overlap, the earlier is undone last, so the oldest
    /// value wins.
    fn undo_one(&mut self, machine: &mut Machine) {
        if let Some((span, old, _)) = self.entries.pop() {
            machine.store(span.start, &old.to_le_bytes()[..span.length as usize]);
        }
        self.covered.clear();
    }

    pub(crate) fn undo_all(&mut self, machine: &mut Machine) {
        while !self.entries.is_empty() {
            self.undo_one(machine);
        }
    }

    pub(crate) fn clear(&mut self) {
        self.entries.clear();
        self.covered.clear();
    }
}
