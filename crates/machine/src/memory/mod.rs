//! Memory: a flat working copy, filled on demand from shared pages.
//!
//! A page is *present* once the working copy has it, and *dirty* once it may differ from the shared
//! pages. So a power-up, a snapshot and a restore each cost only as much as was touched.

pub(crate) mod gates;
mod image;
mod log;
mod map;
mod pages;
mod saved;
mod volatility;

pub use image::Image;
pub use log::{FirstAccess, Tracking};
pub(crate) use log::{log_ajar, push_open};
pub(crate) use map::Medium;
pub(crate) use pages::PageNumber;
pub(crate) use saved::SavedMemory;

use crate::Layout;
use crate::span_set::SpanSet;
use brownout_device::Device;
use brownout_units::{Address, Span};
use gates::{Cells, IS_CODE};
use map::Map;
use pages::{PAGE_BYTES, PAGES, PageBytes, Pages};
use std::borrow::Cow;
use std::sync::Arc;

#[derive(Clone, Copy, Default)]
struct PageState {
    is_present: bool,
    /// Whether the page is in `Memory::known`.
    is_known: bool,
    is_dirty: bool,
    /// Whether the page's gates were worked out since it last became present or dirty.
    is_opened: bool,
    /// Whether the page is in `Memory::opened`. If not, all its gates are closed.
    was_opened: bool,
    /// Whether the page is in `Memory::volatile`.
    is_listed_volatile: bool,
    /// Whether the page has decoded code. It is then kept present, so that changes to the code are
    /// seen.
    has_code: bool,
}

/// The machine's memory. Reading it here has no effect on the machine.
pub struct Memory {
    pub(crate) cells: Cells,
    pub(crate) map: Arc<Map>,
    pages: Pages,
    states: Box<[PageState; PAGES]>,
    /// For each page, the words that were ever fetched as code.
    fetched: Vec<u128>,
    /// The pages that were ever present.
    known: Vec<PageNumber>,
    dirty: Vec<PageNumber>,
    opened: Vec<PageNumber>,
    /// The pages with volatile bytes that were present at any time since the last power-up.
    volatile: Vec<PageNumber>,
    changed_code: Vec<Address>,
    watches: Arc<[SpanSet; 2]>,
    watches_all_writes: bool,
    /// By kind of access, the memory in which a runtime has to see all of them.
    pub(crate) intercepted: [SpanSet; 2],
    pub(crate) tracking: Tracking,
    pub(crate) log: Vec<FirstAccess>,
}

impl Memory {
    pub(crate) fn new(device: &Device, layout: Layout, image: Vec<(Address, Vec<u8>)>) -> Self {
        Self {
            cells: Cells::new(),
            map: Arc::new(Map::new(device, layout, image)),
            pages: Pages::new(),
            states: Box::new([PageState::default(); PAGES]),
            fetched: vec![0; PAGES],
            known: Vec::new(),
            dirty: Vec::new(),
            opened: Vec::new(),
            volatile: Vec::new(),
            changed_code: Vec::new(),
            watches: Arc::default(),
            watches_all_writes: false,
            intercepted: Default::default(),
            tracking: Tracking::Off,
            log: Vec::new(),
        }
    }

    /// Which of it is volatile.
    pub fn layout(&self) -> &Layout {
        &self.map.layout
    }

    /// The bytes of `span`. Those that are not memory read as erased.
    #[inline(always)]
    pub fn bytes(&self, span: Span) -> Cow<'_, [u8]> {
        match self.cells.is_readable(span) {
            true => Cow::Borrowed(&self.cells.bytes()[span.indices()]),
            false => self.gather(span),
        }
    }

    /// Adds the bytes of `span` to `bytes`. It is quicker than [`Self::bytes`] for those that are
    /// watched or have not been touched.
    #[inline(always)]
    pub fn copy_to(&self, span: Span, bytes: &mut Vec<u8>) {
        // A copy of a fixed length needs no call, and most stacks are this shallow.
        const SHORT: usize = 64;
        let is_plain = |at: usize| {
            let state = self.states[at / PAGE_BYTES % PAGES];
            state.is_present & state.is_listed_volatile
        };
        let (start, length) = (span.start.index(), span.length as usize);
        match self
            .cells
            .0
            .get(start..)
            .and_then(<[u8]>::first_chunk::<SHORT>)
        {
            Some(window)
                if length <= SHORT && is_plain(start) && is_plain(start + length.max(1) - 1) =>
            {
                let end = bytes.len() + length;
                bytes.extend_from_slice(window);
                bytes.truncate(end);
            }
            _ => bytes.extend_from_slice(&self.gather(span)),
        }
    }

    #[inline(never)]
    fn gather(&self, span: Span) -> Cow<'_, [u8]> {
        let span = Span::new(self.map.resolve(span.start).0, span.length);
        let is_present = |page: PageNumber| self.states[page.index()].is_present;
        if span.end().0 <= Address::SPACE && PageNumber::across(span).all(is_present) {
            return Cow::Borrowed(&self.cells.bytes()[span.indices()]);
        }
        Cow::Owned(pages::gather(span, |page| self.page(page)))
    }

    /// The byte at `address`.
    pub fn byte(&self, address: Address) -> u8 {
        self.bytes(Span::new(address, 1))[0]
    }

    /// The word that holds the byte at `address`.
    pub fn word(&self, address: Address) -> u16 {
        self.number(Span::new(Address(address.0 & !1), 2)) as u16
    }

    /// The little-endian number in `span`, or in its first eight bytes.
    #[inline(always)]
    pub fn number(&self, span: Span) -> u64 {
        match self
            .cells
            .is_readable(span)
            .then(|| &self.cells.bytes()[span.indices()])
        {
            Some(&[low, high]) => u16::from_le_bytes([low, high]).into(),
            _ => self.any_number(span),
        }
    }

    fn any_number(&self, span: Span) -> u64 {
        let bytes = self.bytes(span);
        (bytes.iter()).rfold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    fn page(&self, page: PageNumber) -> PageBytes {
        match self.states[page.index()].is_present {
            true => self.cells.bytes().as_chunks().0[page.index()],
            false => self.pages.get(&self.map, page),
        }
    }

    #[inline]
    pub(crate) fn make_present(&mut self, page: PageNumber) {
        if !self.states[page.index()].is_present {
            self.bring_in(page);
        }
    }

    fn bring_in(&mut self, page: PageNumber) {
        self.cells.bytes_mut().as_chunks_mut().0[page.index()] = self.pages.get(&self.map, page);
        let state = &mut self.states[page.index()];
        state.is_present = true;
        if !std::mem::replace(&mut state.is_known, true) {
            self.known.push(page);
        }
        if !state.is_listed_volatile
            && self
                .map
                .parts(page)
                .any(|(_, medium)| medium == Medium::Sram)
        {
            state.is_listed_volatile = true;
            self.volatile.push(page);
        }
    }

    #[inline]
    fn make_dirty(&mut self, page: PageNumber) {
        if !self.states[page.index()].is_dirty {
            self.make_present(page);
            let state = &mut self.states[page.index()];
            (state.is_dirty, state.is_opened) = (true, false);
            self.dirty.push(page);
        }
    }

    /// A byte or an aligned word of a page that is present.
    #[inline]
    pub(crate) fn get(&self, span: Span) -> u16 {
        let byte = |offset| u16::from(self.cells.bytes()[span.start.offset(offset).index()]);
        if span.length == 1 {
            byte(0)
        } else {
            byte(0) | byte(1) << 8
        }
    }

    /// Writes a byte or an aligned word.
    #[inline]
    pub(crate) fn put(&mut self, span: Span, value: u16) {
        self.make_dirty(PageNumber::of(span.start));
        match span.length {
            1 => self.overwrite(span.start, &[value as u8]),
            _ => self.overwrite(span.start, &value.to_le_bytes()),
        }
    }

    /// Writes bytes that lie within one page.
    #[inline(always)]
    fn overwrite(&mut self, start: Address, bytes: &[u8]) {
        let span = Span::new(start, bytes.len() as u32);
        if self.states[PageNumber::of(start).index()].has_code
            && self.cells.bytes()[span.indices()] != *bytes
        {
            for (address, &byte) in span.addresses().zip(bytes) {
                if self.cells.marks()[address.index()] & IS_CODE != 0
                    && self.cells.bytes()[address.index()] != byte
                {
                    let word = Address(address.0 & !1);
                    gates::clear(&mut self.cells, Span::new(word, 2), IS_CODE);
                    self.changed_code.push(word);
                }
            }
        }
        self.cells.bytes_mut()[span.indices()].copy_from_slice(bytes);
    }

    pub(crate) fn store(&mut self, start: Address, bytes: &[u8]) {
        let span = Span::new(self.map.resolve(start).0, bytes.len() as u32);
        for part in PageNumber::across(span).filter_map(|page| span.overlap(page.span())) {
            self.make_dirty(PageNumber::of(part.start));
            self.overwrite(
                part.start,
                &bytes[part.start.index() - span.start.index()..][..part.length as usize],
            );
        }
    }

    /// Makes the working copy of `page` agree with the shared pages.
    fn discard(&mut self, page: PageNumber) {
        let state = &mut self.states[page.index()];
        if !state.is_present {
            return;
        }
        state.is_dirty = false;
        state.is_present = state.has_code;
        if state.has_code {
            self.overwrite(page.span().start, &self.pages.get(&self.map, page));
        }
        self.close_page(page);
    }
}
