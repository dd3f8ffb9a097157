//! The contents of memory at one moment, to read and to compare without a machine.

use super::Memory;
use super::map::{Map, Medium};
use super::pages::{self, PAGE_BYTES, PageBytes, PageNumber, Pages};
use brownout_units::{Address, Span};
use std::sync::Arc;

/// All of memory. Images share the pages that they have in common.
#[derive(Clone, Debug)]
pub struct Image {
    pub(super) map: Arc<Map>,
    pub(super) pages: Pages,
}

/// Gives `sink` each run of bytes in which two versions of `page` differ.
fn compare(page: PageNumber, ours: &PageBytes, theirs: &PageBytes, sink: &mut impl FnMut(Span)) {
    let groups = ours
        .as_chunks::<8>()
        .0
        .iter()
        .zip(theirs.as_chunks::<8>().0);
    for (group, (ours, theirs)) in groups.enumerate().filter(|(_, (a, b))| a != b) {
        let start = page.span().start.offset(8 * group as i32);
        match ours.iter().zip(theirs).all(|(a, b)| a != b) {
            true => sink(Span::new(start, 8)),
            false => (0..8)
                .filter(|&at| ours[at] != theirs[at])
                .for_each(|at| sink(Span::new(start.offset(at as i32), 1))),
        }
    }
}

impl Image {
    /// The bytes of `span`.
    pub fn bytes(&self, span: Span) -> Vec<u8> {
        let span = Span::new(self.map.resolve(span.start).0, span.length);
        pages::gather(span, |page| self.pages.get(&self.map, page))
    }

    /// The byte at `address`, which is in no mirror.
    pub fn byte(&self, address: Address) -> u8 {
        let (page, offset) = (PageNumber::of(address), address.index() % PAGE_BYTES);
        match self.pages.current(page) {
            Some(bytes) => bytes[offset],
            None => self.pages.get(&self.map, page)[offset],
        }
    }

    /// The pages in which the two images may differ, in order.
    fn candidates(&self, other: &Self, volatile_too: bool) -> Vec<PageNumber> {
        let mut candidates = Vec::new();
        self.pages.unshared(&other.pages, &mut candidates);
        let (ours, theirs) = (self.pages.era, other.pages.era);
        if ours.first_garbage != theirs.first_garbage {
            candidates.extend(self.map.pages_with_garbage());
        } else if volatile_too && ours != theirs {
            let volatile = self.map.layout.volatile_spans().iter();
            candidates.extend(volatile.flat_map(|&span| PageNumber::across(span)));
        }
        candidates.sort_unstable();
        candidates.dedup();
        candidates
    }

    fn is_all_volatile(&self, page: PageNumber) -> bool {
        (self.map.parts(page)).all(|(_, medium)| medium == Medium::Sram)
    }

    /// The addresses, in order, at which memory that is not volatile differs from that of `other`.
    /// In SRAM that is treated as FRAM, a word that still holds each image's own garbage does not.
    pub fn lasting_differences(&self, other: &Self) -> Vec<Address> {
        let mut differences = Vec::new();
        let mut sink = |span: Span| {
            let is_lasting = |&at: &Address| self.map.medium(at) != Medium::Sram;
            differences.extend(span.addresses().filter(is_lasting));
        };
        for page in self.candidates(other, false) {
            if !self.is_all_volatile(page) {
                let mut both = [self, other].map(|it| it.pages.get(&self.map, page));
                if self.pages.era.first_garbage != other.pages.era.first_garbage {
                    self.clear_unwritten(other, page, &mut both);
                }
                compare(page, &both[0], &both[1], &mut sink);
            }
        }
        differences
    }

    /// In `both` versions of `page`, clears each word that holds its own image's first garbage in both.
    fn clear_unwritten(&self, other: &Self, page: PageNumber, both: &mut [PageBytes; 2]) {
        let garbage = [self, other].map(|it| {
            let mut bytes = [0; PAGE_BYTES];
            it.pages
                .era
                .first_garbage
                .fill(page.span().start, &mut bytes);
            bytes
        });
        let began_so = Medium::Fram {
            starts_as_garbage: true,
        };
        for (part, _) in self.map.parts(page).filter(|it| it.1 == began_so) {
            let start = part.start.index() % PAGE_BYTES;
            for word in start / 2..(start + part.length as usize).div_ceil(2) {
                let at = |bytes: &PageBytes| bytes.as_chunks::<2>().0[word];
                if at(&both[0]) == at(&garbage[0]) && at(&both[1]) == at(&garbage[1]) {
                    both.iter_mut()
                        .for_each(|it| it.as_chunks_mut().0[word] = [0; 2]);
                }
            }
        }
    }

    /// Gives `sink` the spans in which the two images differ, in order. If they are from different
    /// power-ups, a volatile page that either has not written since counts as wholly different.
    pub fn compare(&self, other: &Self, mut sink: impl FnMut(Span)) {
        let has_other_garbage = self.pages.era != other.pages.era;
        for page in self.candidates(other, true) {
            match [self, other].map(|it| it.pages.current(page)) {
                [Some(ours), Some(theirs)] => compare(page, ours, theirs, &mut sink),
                _ if has_other_garbage && self.is_all_volatile(page) => sink(page.span()),
                _ => {
                    let [ours, theirs] = [self, other].map(|it| it.pages.get(&self.map, page));
                    compare(page, &ours, &theirs, &mut sink);
                }
            }
        }
    }
}

impl Memory {
    /// Its contents now, in time proportional to the pages written since the last snapshot.
    pub fn image(&self) -> Image {
        let mut pages = self.pages.clone();
        for &page in &self.dirty {
            pages.put(page, &self.page(page));
        }
        Image {
            map: self.map.clone(),
            pages,
        }
    }
}
