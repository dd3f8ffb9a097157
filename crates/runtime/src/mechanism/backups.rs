//! A second copy of memory in FRAM, which only mechanisms reach. `check` follows values through it.

use brownout_units::{Address, Span};
use std::collections::BTreeMap;
use std::sync::Arc;

const PAGE: usize = 64;

/// The backed-up bytes. A byte that was never backed up is 0. Forks share the pages that neither
/// has changed.
#[derive(Clone, Default)]
pub struct Backups {
    pages: Option<Arc<BTreeMap<usize, Arc<Page>>>>,
    bytes_used: u64,
}

#[derive(Clone)]
struct Page {
    bytes: [u8; PAGE],
    /// A bit for each byte that has been backed up.
    used: u64,
}

impl Backups {
    pub(super) fn keep(&mut self, start: Address, bytes: &[u8]) {
        let pages = Arc::make_mut(self.pages.get_or_insert_default());
        for (at, &byte) in (start.index()..).zip(bytes) {
            let blank = || {
                Arc::new(Page {
                    bytes: [0; PAGE],
                    used: 0,
                })
            };
            let page = Arc::make_mut(pages.entry(at / PAGE).or_insert_with(blank));
            self.bytes_used += !page.used >> (at % PAGE) & 1;
            (page.bytes[at % PAGE], page.used) = (byte, page.used | 1 << (at % PAGE));
        }
    }

    /// The copy of the byte at `address`.
    pub fn byte(&self, address: Address) -> u8 {
        let page = self
            .pages
            .as_ref()
            .and_then(|it| it.get(&(address.index() / PAGE)));
        page.map_or(0, |it| it.bytes[address.index() % PAGE])
    }

    /// The addresses whose backup may be non-zero.
    pub fn addresses(&self) -> impl Iterator<Item = Address> {
        let pages = self.pages.iter().flat_map(|it| it.keys());
        pages.flat_map(|&number| addresses_of(number))
    }

    pub(crate) fn bytes_used(&self) -> u64 {
        self.bytes_used
    }

    /// The addresses at which the two sets of backups differ. An address may be given twice.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Address> {
        let unshared = |ours: &'a Self, theirs: &'a Self| {
            let is_shared = move |number, page| {
                (theirs.pages.as_ref())
                    .and_then(|it| it.get(number))
                    .is_some_and(|it| Arc::ptr_eq(it, page))
            };
            let pages = ours.pages.iter().flat_map(|it| it.iter());
            pages.filter(move |&(number, page)| !is_shared(number, page))
        };
        let pages = unshared(self, other).chain(unshared(other, self));
        (pages.flat_map(|(&number, _)| addresses_of(number)))
            .filter(|&at| self.byte(at) != other.byte(at))
    }
}

fn addresses_of(page: usize) -> impl Iterator<Item = Address> {
    Span::new(Address((page * PAGE) as u32), PAGE as u32).addresses()
}
