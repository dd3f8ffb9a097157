//! Memory's part of a snapshot.

use super::gates;
use super::map::Medium;
use super::pages::{PAGE_BYTES, PageNumber};
use super::{FirstAccess, Image, Memory, Tracking};
use crate::AccessKind;
use crate::span_set::SpanSet;
use brownout_units::{Address, Span};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(crate) struct SavedMemory {
    pub(crate) image: Image,
    watches: Arc<[SpanSet; 2]>,
    watches_all_writes: bool,
    tracking: Tracking,
    log: Vec<FirstAccess>,
}

impl Memory {
    pub(super) fn share_dirty_pages(&mut self) {
        while let Some(page) = self.dirty.pop() {
            self.pages.put(page, &self.page(page));
            self.states[page.index()].is_dirty = false;
            gates::clear(&mut self.cells, page.span(), AccessKind::Write.opening());
        }
    }

    pub(crate) fn save(&mut self) -> SavedMemory {
        self.share_dirty_pages();
        SavedMemory {
            image: self.image(),
            watches: self.watches.clone(),
            watches_all_writes: self.watches_all_writes,
            tracking: self.tracking,
            log: self.log.clone(),
        }
    }

    pub(crate) fn restore(&mut self, saved: &SavedMemory) {
        self.pages.unshared(&saved.image.pages, &mut self.dirty);
        let era = std::mem::replace(&mut self.pages, saved.image.pages.clone()).era;
        while let Some(page) = self.dirty.pop() {
            self.discard(page);
        }
        if era.first_garbage != saved.image.pages.era.first_garbage {
            self.discard_all();
        } else if era != saved.image.pages.era {
            self.discard_volatile(Self::discard);
        }

        if self.watches != saved.watches {
            self.watches = saved.watches.clone();
            self.close_all();
        }
        self.watch_all_writes(saved.watches_all_writes);
        self.track(saved.tracking);
        self.begin_interval();
        self.log.extend(&saved.log);
        self.log
            .iter()
            .for_each(|access| access.mark(&mut self.cells.0));
    }

    /// The differences within `span`.
    pub(crate) fn differences(
        &self,
        saved: &SavedMemory,
        span: Span,
    ) -> impl Iterator<Item = Address> {
        PageNumber::across(span)
            .flat_map(|page| self.differences_on(page, saved))
            .filter(move |&address| span.contains(address))
    }

    /// The differences in all memory, or in what is not volatile.
    pub(crate) fn all_differences(
        &self,
        saved: &SavedMemory,
        volatile_too: bool,
    ) -> impl Iterator<Item = Address> {
        let mut candidates = self.dirty.clone();
        self.pages.unshared(&saved.image.pages, &mut candidates);
        if self.pages.era.first_garbage != saved.image.pages.era.first_garbage {
            candidates.extend(self.map.pages_with_garbage());
        } else if volatile_too && self.pages.era != saved.image.pages.era {
            let volatile = self.layout().volatile_spans().iter();
            candidates.extend(volatile.flat_map(|&span| PageNumber::across(span)));
        }
        let counts = move |medium| volatile_too || medium != Medium::Sram;
        candidates.retain(|&page| self.map.parts(page).any(|(_, medium)| counts(medium)));
        candidates.sort_unstable();
        candidates.dedup();
        let differences = candidates
            .into_iter()
            .flat_map(|page| self.differences_on(page, saved));
        differences.filter(move |&address| counts(self.map.medium(address)))
    }

    fn differences_on(
        &self,
        page: PageNumber,
        saved: &SavedMemory,
    ) -> impl Iterator<Item = Address> + use<> {
        let (own, other) = (self.page(page), saved.image.pages.get(&self.map, page));
        let offsets = 0..if own == other { 0 } else { PAGE_BYTES };
        offsets
            .filter(move |&at| own[at] != other[at])
            .map(move |at| page.span().start.offset(at as i32))
    }
}
