//! Incremental checkpoints: an image of volatile memory in FRAM, in which a checkpoint updates only
//! the words that changed.
//!
//! A save lists those words with their addresses, and they go into the image after the commit. So a
//! torn save leaves the image whole.

use super::apply_entries;
use crate::mechanism::{Hold, Participation, Privileged};
use crate::placement::Placement;
use crate::{Access, Checkpoint, Device, Mechanism, Plan, PowerFailed, Price, Program};
use brownout_firmware::NameError;
use brownout_machine::Machine;
use brownout_units::{Address, Span, hash_of};
use rustc_hash::FxHashSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

#[derive(Clone, Default)]
pub(crate) struct Changes {
    /// From the first volatile word to the last.
    extent: Span,
    image: Arc<Vec<u8>>,
    words: FxHashSet<Address>,
    /// How many words of the last checkpoint have yet to be copied to the image.
    unapplied: u64,
    save_entry: u64,
}

impl Hash for Changes {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (
            self.words.iter().map(hash_of).fold(0, u64::wrapping_add),
            self.unapplied,
        )
            .hash(hasher);
    }
}

impl Changes {
    fn indices(&self, span: Span) -> std::ops::Range<usize> {
        Span::new(Address(span.start.0 - self.extent.start.0), span.length).indices()
    }

    fn renew(&mut self, span: Span, machine: &Machine) {
        let indices = self.indices(span);
        Arc::make_mut(&mut self.image)[indices].copy_from_slice(&machine.memory().bytes(span));
    }

    /// The changed words that are still in use.
    fn within(&self, in_use: &[Span]) -> impl Iterator<Item = Span> {
        let words = self.words.iter().map(|&word| Span::new(word, 2));
        words.filter(|&word| in_use.iter().any(|span| span.overlap(word).is_some()))
    }
}

impl Mechanism for Changes {
    fn after_save(&mut self, device: &mut Device) -> Result<(), PowerFailed> {
        apply_entries(&mut self.unapplied, device)
    }

    fn lose_power(&mut self) {
        self.words.clear();
    }

    fn recover(&mut self, device: &mut Device) -> Result<(), PowerFailed> {
        self.after_save(device)
    }

    fn longest_save(&self) -> u64 {
        self.save_entry * self.words.len() as u64
    }
}

impl Privileged for Changes {
    fn prepare(
        &mut self,
        program: &Program,
        _: &mut Placement,
    ) -> Result<Participation, NameError> {
        self.save_entry = program.costs().save_entry;
        Ok(Participation::VOLATILE_WRITES)
    }

    fn hold(&self, plan: &Plan, write: &Access) -> Option<Hold> {
        let is_new =
            (plan.is_volatile(write.span())).then(|| !self.words.contains(&write.word()))?;
        let costs = plan.program().costs();
        Some(Hold::Spend {
            cycles: costs.lookup + costs.log_entry * u64::from(is_new),
            is_hidden: false,
            lengthens_save: is_new,
        })
    }

    fn land(&mut self, plan: &Plan, write: &Access, _: bool) {
        if plan.has_volatile(write.span()) {
            self.words.insert(write.word());
        }
    }

    /// The list of changed words replaces the copy of volatile memory, in price and in size.
    fn add_to(&self, plan: &Plan, checkpoint: &mut Checkpoint, called: bool) {
        let mut copied = checkpoint.contents.clone();
        copied.memory.retain(|&span| !plan.is_volatile(span));
        checkpoint.price = Price {
            restore: checkpoint.price.restore,
            ..plan.price(&copied, called)
        };
        checkpoint.size = plan.size(&copied);
        checkpoint.add_entries(
            self.within(&checkpoint.contents.memory).count() as u64,
            plan.program().costs(),
        );
    }

    /// Updates the image, and then takes the checkpoint's bytes from it.
    fn commit_with(&mut self, machine: &Machine, checkpoint: &mut Checkpoint) {
        let (in_use, mut bytes) = (&checkpoint.contents.memory, &mut checkpoint.bytes[..]);
        let listed = Vec::from_iter(self.within(in_use));
        self.unapplied = listed.len() as u64;
        listed
            .into_iter()
            .for_each(|word| self.renew(word, machine));
        self.words.clear();
        for &span in in_use {
            let (part, rest) = bytes.split_at_mut(span.length as usize);
            if [span.start, span.end().offset(-1)]
                .into_iter()
                .all(|at| machine.memory().layout().is_volatile(at))
            {
                part.copy_from_slice(&self.image[self.indices(span)]);
            }
            bytes = rest;
        }
    }

    fn start_in(&mut self, machine: &Machine) {
        self.words.clear();
        let volatile = machine.memory().layout().volatile_spans();
        let (Some(first), Some(last)) = (volatile.first(), volatile.last()) else {
            return;
        };
        let end = Address(last.end().0.next_multiple_of(2));
        self.extent = Span::between(Address(first.start.0 & !1), end);
        self.image = Arc::new(vec![0; self.extent.length as usize]);
        volatile.iter().for_each(|&span| self.renew(span, machine));
    }

    fn must_recover(&self) -> bool {
        self.unapplied > 0
    }
}
