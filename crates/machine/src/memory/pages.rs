//! The contents of memory at one moment, as pages that are shared between copies.
//!
//! Only pages that were written are stored. The others, and volatile bytes that were written before
//! the latest power-up, are worked out when they are asked for.

use super::map::{Map, Medium};
use brownout_units::{Address, Span};
use brownout_world::Garbage;
use std::ops::Range;
use std::sync::Arc;

pub(crate) const PAGE_BYTES: usize = 256;
pub(crate) const PAGES: usize = Address::SPACE as usize / PAGE_BYTES;
/// The entries of a table. Three levels of them reach every page, and keep a copy with one changed
/// page small.
const FAN: usize = 16;
const _: () = assert!(FAN.pow(3) == PAGES);
/// What non-volatile memory holds where nothing was programmed.
pub(super) const ERASED: u8 = 0xff;

pub(super) type PageBytes = [u8; PAGE_BYTES];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PageNumber(pub(super) u16);

impl PageNumber {
    #[inline]
    pub(crate) fn of(address: Address) -> Self {
        Self((address.index() / PAGE_BYTES % PAGES) as u16)
    }

    /// The pages that `span` has bytes in.
    #[inline]
    pub(crate) fn across(span: Span) -> impl Iterator<Item = Self> {
        let end = span.end().index().div_ceil(PAGE_BYTES).min(PAGES);
        (span.start.index() / PAGE_BYTES..end).map(|page| Self(page as u16))
    }

    #[inline]
    pub(super) fn index(self) -> usize {
        usize::from(self.0) % PAGES
    }

    /// Its entry in each level of tables.
    #[inline]
    fn digits(self) -> [usize; 3] {
        [FAN * FAN, FAN, 1].map(|unit| self.index() / unit % FAN)
    }

    #[inline]
    pub(crate) fn span(self) -> Span {
        Span::new(
            Address((self.index() * PAGE_BYTES) as u32),
            PAGE_BYTES as u32,
        )
    }
}

/// Where the bytes of `part` are within its page.
pub(super) fn offsets(part: Span) -> Range<usize> {
    let start = part.start.index() % PAGE_BYTES;
    start..start + part.length as usize
}

/// The present boot, which decides what garbage unwritten memory holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Era {
    /// The power-ups so far.
    pub(super) number: u64,
    pub(super) garbage: Garbage,
    pub(super) first_garbage: Garbage,
}

#[derive(Debug)]
struct Page {
    bytes: PageBytes,
    era: u64,
}

type Table<T> = [Option<Arc<T>>; FAN];

fn filled<T>(entry: &mut Option<Arc<Table<T>>>) -> &mut Table<T> {
    Arc::make_mut(entry.get_or_insert_with(|| Arc::new([const { None }; FAN])))
}

/// The entries that two tables do not share, each with its index.
fn unshared<T>(tables: [Option<&Table<T>>; 2]) -> impl Iterator<Item = (usize, [Option<&T>; 2])> {
    let entries = (0..FAN).map(move |index| (index, tables.map(|table| table?[index].as_deref())));
    entries.filter(|(_, [own, other])| own.map(std::ptr::from_ref) != other.map(std::ptr::from_ref))
}

#[derive(Clone, Debug)]
pub(super) struct Pages {
    groups: Arc<Table<Table<Table<Page>>>>,
    pub(super) era: Era,
}

impl Pages {
    pub(super) fn new() -> Self {
        let garbage = Garbage::new(0, 0);
        Self {
            groups: Arc::new([const { None }; FAN]),
            era: Era {
                number: 0,
                garbage,
                first_garbage: garbage,
            },
        }
    }

    fn stored(&self, page: PageNumber) -> Option<&Arc<Page>> {
        let [top, middle, low] = page.digits();
        self.groups[top].as_ref()?[middle].as_ref()?[low].as_ref()
    }

    /// The page, if it has been written since the latest power-up.
    pub(super) fn current(&self, page: PageNumber) -> Option<&PageBytes> {
        let stored = self.stored(page).filter(|it| it.era == self.era.number);
        stored.map(|stored| &stored.bytes)
    }

    pub(super) fn put(&mut self, page: PageNumber, bytes: &PageBytes) {
        let [top, middle, low] = page.digits();
        let group = filled(&mut Arc::make_mut(&mut self.groups)[top]);
        filled(&mut group[middle])[low] = Some(Arc::new(Page {
            bytes: *bytes,
            era: self.era.number,
        }));
    }

    pub(super) fn get(&self, map: &Map, page: PageNumber) -> PageBytes {
        let (mut bytes, era) = match self.stored(page) {
            Some(stored) => (stored.bytes, stored.era),
            None => (self.as_programmed(map, page), self.era.number.min(1)),
        };
        if era != self.era.number {
            self.lose_volatile(map, page, &mut bytes);
        }
        bytes
    }

    pub(super) fn lose_volatile(&self, map: &Map, page: PageNumber, bytes: &mut PageBytes) {
        for (part, _) in map
            .parts(page)
            .filter(|&(_, medium)| medium == Medium::Sram)
        {
            self.era.garbage.fill(part.start, &mut bytes[offsets(part)]);
        }
    }

    /// The page at the first boot. Its volatile bytes are right only during that boot.
    fn as_programmed(&self, map: &Map, page: PageNumber) -> PageBytes {
        let mut bytes = [ERASED; PAGE_BYTES];
        for (part, medium) in map.parts(page) {
            let garbage = match medium {
                Medium::Sram if self.era.number <= 1 => self.era.garbage,
                Medium::Fram {
                    starts_as_garbage: true,
                } => self.era.first_garbage,
                _ => continue,
            };
            garbage.fill(part.start, &mut bytes[offsets(part)]);
        }
        if map.programmed.meets(page.span()) {
            for (start, chunk) in &map.image {
                if let Some(part) = Span::new(*start, chunk.len() as u32).overlap(page.span()) {
                    let skipped = part.start.index() - start.index();
                    bytes[offsets(part)].copy_from_slice(&chunk[skipped..][..part.length as usize]);
                }
            }
        }
        bytes
    }

    /// Adds to `pages` those that the two do not share.
    pub(super) fn unshared(&self, other: &Self, pages: &mut Vec<PageNumber>) {
        if Arc::ptr_eq(&self.groups, &other.groups) {
            return;
        }
        for (top, tables) in unshared([Some(&*self.groups), Some(&*other.groups)]) {
            for (middle, tables) in unshared(tables) {
                let first = (top * FAN + middle) * FAN;
                pages.extend(unshared(tables).map(|(low, _)| PageNumber((first + low) as u16)));
            }
        }
    }
}

/// The bytes of `span`, out of the pages that `page` gives.
pub(super) fn gather(span: Span, page: impl Fn(PageNumber) -> PageBytes) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(span.length as usize);
    for part in PageNumber::across(span).filter_map(|page| span.overlap(page.span())) {
        bytes.extend(&page(PageNumber::of(part.start))[offsets(part)]);
    }
    bytes.resize(span.length as usize, ERASED);
    bytes
}
