//! What FRAM held before the stores of this interval.

use brownout_machine::Machine;
use brownout_units::{Address, Span};
use rustc_hash::FxHashSet;
use std::hash::{Hash, Hasher};

/// Where an old value is kept.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Keeping {
    /// In a log, from which it has to be copied back.
    Logged,
    /// In the word's other slot, which a failure leaves as the valid one.
    Slot,
}

/// Old values, each entered before the store that replaces it lands.
#[derive(Clone, Default)]
pub(super) struct UndoLog {
    entries: Vec<(Span, u16, Keeping)>,
    covered: FxHashSet<Address>,
}

/// Which bytes it has, and not their values.
impl Hash for UndoLog {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.entries.len().hash(hasher);
        for (span, _, keeping) in &self.entries {
            (span, keeping).hash(hasher);
        }
    }
}

impl UndoLog {
    /// Each byte that it has, with its old value.
    pub(super) fn old_bytes(&self) -> impl Iterator<Item = (Address, u8)> {
        let entries = self.entries.iter();
        entries.flat_map(|(span, old, _)| span.addresses().zip(old.to_le_bytes()))
    }

    pub(super) fn len(&self) -> u64 {
        self.entries.len() as u64
    }

    pub(super) fn latest(&self) -> Option<Keeping> {
        self.entries.last().map(|&(_, _, keeping)| keeping)
    }

    pub(super) fn covers(&self, span: Span) -> bool {
        span.addresses().all(|byte| self.covered.contains(&byte))
    }

    pub(super) fn enter(&mut self, span: Span, old: u16, keeping: Keeping) {
        if !self.covers(span) {
            self.covered.extend(span.addresses());
            self.entries.push((span, old, keeping));
        }
    }

    /// Takes back the latest entry. Where two overlap, the earlier thus has the last word.
    pub(super) fn undo_one(&mut self, machine: &mut Machine) {
        if let Some((span, old, _)) = self.entries.pop() {
            machine.store(span.start, &old.to_le_bytes()[..span.length as usize]);
        }
        self.covered.clear();
    }

    pub(super) fn undo_all(&mut self, machine: &mut Machine) {
        while !self.entries.is_empty() {
            self.undo_one(machine);
        }
    }

    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.covered.clear();
    }
}
