//! What a power-up does to memory, and the garbage that it leaves.

use super::pages::ERASED;
use super::{Medium, Memory, PageNumber};
use brownout_units::{Address, Span};
use brownout_world::Garbage;

impl Memory {
    pub(crate) fn garbage(&self) -> Garbage {
        self.pages.era.garbage
    }

    pub(crate) fn power_up(&mut self, garbage: Garbage) {
        let era = &mut self.pages.era;
        (era.number, era.garbage) = (era.number + 1, garbage);
        if era.number == 1 {
            era.first_garbage = garbage.of_first_boot();
            self.share_dirty_pages();
            return self.discard_all();
        }
        self.discard_volatile(|memory, page| {
            let keeps_some = memory
                .map
                .parts(page)
                .any(|(_, medium)| medium != Medium::Sram && medium.is_memory());
            if !(keeps_some && memory.states[page.index()].is_dirty) {
                return memory.discard(page);
            }
            let mut bytes = memory.page(page);
            memory.pages.lose_volatile(&memory.map, page, &mut bytes);
            memory.overwrite(page.span().start, &bytes);
        });
        self.dirty.retain(|page| self.states[page.index()].is_dirty);
    }

    /// Applies `discard` to each page with volatile bytes that is present.
    pub(super) fn discard_volatile(&mut self, discard: impl Fn(&mut Self, PageNumber)) {
        let mut volatile = std::mem::take(&mut self.volatile);
        volatile.retain(|&page| {
            discard(self, page);
            let state = &mut self.states[page.index()];
            state.is_listed_volatile = state.is_present;
            state.is_present
        });
        self.volatile = volatile;
    }

    pub(super) fn discard_all(&mut self) {
        for index in 0..self.known.len() {
            self.discard(self.known[index]);
        }
    }

    /// The garbage that `medium` began with, unless it began erased.
    fn garbage_of(&self, medium: Medium) -> Option<Garbage> {
        match medium {
            Medium::Sram => Some(self.pages.era.garbage),
            Medium::Fram {
                starts_as_garbage: true,
            } => Some(self.pages.era.first_garbage),
            _ => None,
        }
    }

    /// Whether the word at `address` equals the garbage that was there.
    pub(crate) fn equals_garbage(&self, address: Address, medium: Medium) -> bool {
        self.garbage_of(medium)
            .is_some_and(|garbage| self.word(address) == garbage.word(address))
    }

    /// Whether the word at `address`, which is present, has never been programmed or written.
    pub(crate) fn is_unwritten(&self, address: Address, medium: Medium) -> bool {
        let word = self.get(Span::new(address, 2));
        let Some(garbage) = self.garbage_of(medium) else {
            return word == u16::from_le_bytes([ERASED; 2])
                && !self.map.programmed.contains(address);
        };
        // A word of real code equals the garbage by chance too often, so its two neighbours have to
        // match as well.
        let agrees = |at: Address| self.map.medium(at) != medium || self.equals_garbage(at, medium);
        word == garbage.word(address) && agrees(address.offset(-2)) && agrees(address.offset(2))
    }
}
