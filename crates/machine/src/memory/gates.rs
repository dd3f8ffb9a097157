//! The gates: for each byte, whether the fast path may read or write it directly.
//!
//! The gates are a cache, like a TLB. All start closed, closing one is always safe, and they are
//! opened a page at a time. A gate stays closed while its byte is not plain memory, is protected or
//! watched, or has yet to be logged. A write gate also stays closed while its byte is decoded code
//! or its page is clean. A gate that is closed only for the log is *ajar*: the fast path logs the
//! access and opens it by itself. The gate of a byte that a runtime intercepts is never more than
//! ajar.

use super::Memory;
use super::pages::{PAGE_BYTES, PageNumber};
use crate::{AccessKind, Watch};
use brownout_units::{Address, Span};
use std::sync::Arc;

pub(crate) const SPACE: usize = Address::SPACE as usize;

pub(crate) const MAY_READ: u8 = 1;
pub(crate) const MAY_WRITE: u8 = 2;
/// Valid while either gate is open or ajar.
pub(crate) const IS_FRAM: u8 = 4;
pub(super) const IS_CODE: u8 = 8;
pub(super) const WAS_READ: u8 = 16;
pub(super) const WAS_WRITTEN: u8 = 32;
/// A gate's bit multiplied by this is the mark that the gate is open or ajar.
pub(crate) const AJAR: u8 = 64;
pub(super) const GATES: u8 = MAY_READ | MAY_WRITE;
const OPENINGS: u8 = GATES * (1 + AJAR);

impl AccessKind {
    #[inline(always)]
    pub(crate) const fn gate(self) -> u8 {
        match self {
            Self::Read => MAY_READ,
            Self::Write => MAY_WRITE,
        }
    }

    /// The marks of a gate that is open. To close it, both have to go.
    #[inline(always)]
    pub(crate) const fn opening(self) -> u8 {
        self.gate() * (1 + AJAR)
    }

    /// The marks that spare an access of this kind from being logged.
    #[inline]
    pub(super) const fn logged(self) -> u8 {
        match self {
            Self::Read => WAS_READ | WAS_WRITTEN,
            Self::Write => WAS_WRITTEN,
        }
    }
}

/// Every byte, and then every byte's gate, behind one pointer. The host maps only what is touched.
pub(crate) struct Cells(pub(crate) Box<[u8; 2 * SPACE]>);

impl Cells {
    pub(super) fn new() -> Self {
        Self(
            vec![0; 2 * SPACE]
                .try_into()
                .expect("the length is that of the type"),
        )
    }

    #[inline]
    pub(super) fn bytes(&self) -> &[u8] {
        &self.0[..SPACE]
    }

    #[inline]
    pub(super) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.0[..SPACE]
    }

    #[inline]
    pub(super) fn marks(&self) -> &[u8] {
        &self.0[SPACE..]
    }

    /// Whether the gates at both ends of `span` show that it is plain memory, in pages that are
    /// present. It may wrongly say no.
    #[inline]
    pub(super) fn is_readable(&self, span: Span) -> bool {
        let is_open = |index| self.marks()[index] & AccessKind::Read.opening() != 0;
        (1..=PAGE_BYTES as u32).contains(&span.length)
            && span.end().0 <= Address::SPACE
            && ends(span).into_iter().all(is_open)
    }

    #[inline]
    pub(super) fn marks_mut(&mut self) -> &mut [u8] {
        &mut self.0[SPACE..]
    }
}

impl Memory {
    /// Whether an access to `span` needs nothing but the log and the runtime's interception to
    /// pass the gates. `permits` is the memory protection.
    pub(crate) fn can_open(
        &mut self,
        span: Span,
        kind: AccessKind,
        permits: impl Fn(Address, AccessKind) -> bool,
    ) -> bool {
        let (page, medium) = (PageNumber::of(span.start), self.map.medium(span.start));
        let is_plain = match kind {
            AccessKind::Read => medium.is_memory(),
            AccessKind::Write => medium.is_writable(),
        };
        if !is_plain || self.is_watched(span, kind) || !permits(span.start, kind) {
            return false;
        }
        if kind == AccessKind::Write {
            if self.cells.marks()[span.start.index()] & IS_CODE != 0 {
                return false;
            }
            self.make_dirty(page);
        }
        if !self.states[page.index()].is_opened {
            self.open_page(page, permits);
        }
        true
    }

    /// Opens the gates of an access that [`can_open`](Self::can_open) allowed.
    pub(crate) fn open(&mut self, span: Span, kind: AccessKind, pc: Address) {
        self.note(span, kind, pc);
        for marks in &mut self.cells.marks_mut()[span.indices()] {
            *marks |= kind.opening();
        }
    }

    /// Like [`Self::open`], but logs nothing. So the gates of bytes that are intercepted or have
    /// yet to be logged become only ajar.
    pub(crate) fn unlock(&mut self, span: Span, kind: AccessKind) {
        for address in span.addresses() {
            let marks = &mut self.cells.marks_mut()[address.index()];
            let is_seen = self.intercepted[kind as usize].contains(address)
                || *marks & kind.logged() == 0
                    && self.tracking.covers(kind, self.map.medium(address));
            *marks |= if is_seen {
                kind.gate() * AJAR
            } else {
                kind.opening()
            };
        }
    }

    fn open_page(&mut self, page: PageNumber, permits: impl Fn(Address, AccessKind) -> bool) {
        self.make_present(page);
        let state = &mut self.states[page.index()];
        state.is_opened = true;
        if !std::mem::replace(&mut state.was_opened, true) {
            self.opened.push(page);
        }
        for (part, medium) in self
            .map
            .parts(page)
            .filter(|(_, medium)| medium.is_memory())
        {
            let gate = |kind: AccessKind, is_possible| {
                u8::from(is_possible && permits(part.start, kind)) * kind.opening()
            };
            let read = gate(AccessKind::Read, true);
            let write = gate(
                AccessKind::Write,
                medium.is_writable() && state.is_dirty && !self.watches_all_writes,
            );
            let unlogged =
                |kind: AccessKind| u8::from(!self.tracking.covers(kind, medium)) * kind.logged();
            let (free_reads, free_writes) =
                (unlogged(AccessKind::Read), unlogged(AccessKind::Write));
            let fram = u8::from(medium.is_fram()) * IS_FRAM;
            for marks in &mut self.cells.marks_mut()[part.indices()] {
                let logs_read = (*marks | free_reads) & AccessKind::Read.logged() == 0;
                let logs_write = (*marks | free_writes) & WAS_WRITTEN == 0;
                let ajar = (u8::from(logs_read) * MAY_READ) | (u8::from(logs_write) * MAY_WRITE);
                let write = if *marks & IS_CODE == 0 { write } else { 0 };
                *marks = *marks & !OPENINGS | fram | (read | write) & !ajar;
            }
        }
        for kind in [AccessKind::Read, AccessKind::Write] {
            for part in self.watches[kind as usize].within(page.span()) {
                clear(&mut self.cells, part, kind.opening());
            }
            for part in self.intercepted[kind as usize].within(page.span()) {
                clear(&mut self.cells, part, kind.gate());
            }
        }
    }

    pub(super) fn close_page(&mut self, page: PageNumber) {
        let state = &mut self.states[page.index()];
        state.is_opened = false;
        if state.was_opened {
            clear(&mut self.cells, page.span(), OPENINGS);
        }
    }

    pub(crate) fn close_all(&mut self) {
        while let Some(page) = self.opened.pop() {
            self.close_page(page);
            self.states[page.index()].was_opened = false;
        }
    }

    #[inline]
    pub(crate) fn is_watched(&self, span: Span, kind: AccessKind) -> bool {
        self.watches_all_writes && kind == AccessKind::Write
            || self.watches[kind as usize].meets(span)
    }

    pub(crate) fn watch_all_writes(&mut self, wanted: bool) {
        if std::mem::replace(&mut self.watches_all_writes, wanted) != wanted {
            self.close_all();
        }
    }

    pub(crate) fn watch(&mut self, span: Span, watch: Watch) {
        for kind in watch.kinds() {
            Arc::make_mut(&mut self.watches)[kind as usize].insert(span);
            for page in PageNumber::across(span).filter(|page| self.states[page.index()].was_opened)
            {
                clear(
                    &mut self.cells,
                    span.overlap(page.span()).unwrap_or_default(),
                    kind.opening(),
                );
            }
        }
    }

    /// Ends watches on `span`. The gates open again when they are next tried.
    pub(crate) fn unwatch(&mut self, span: Span, watch: Watch) {
        for kind in watch.kinds() {
            if self.watches[kind as usize].meets(span) {
                Arc::make_mut(&mut self.watches)[kind as usize].remove(span);
            }
        }
    }

    /// Makes a change to any word of `span` show in [`take_changed_code`](Self::take_changed_code).
    pub(crate) fn mark_code(&mut self, span: Span) {
        for page in PageNumber::across(span) {
            self.make_present(page);
            self.states[page.index()].has_code = true;
        }
        for marks in &mut self.cells.marks_mut()[span.indices()] {
            *marks = *marks & !AccessKind::Write.opening() | IS_CODE;
        }
    }

    /// The word at `address`, which is remembered as fetched.
    #[inline]
    pub(crate) fn fetch(&mut self, address: Address) -> u16 {
        let page = PageNumber::of(address);
        self.make_present(page);
        self.fetched[page.index()] |= word_bit(address);
        self.get(Span::new(Address(address.0 & !1), 2))
    }

    pub(crate) fn has_fetched(&self, address: Address) -> bool {
        address.0 < Address::SPACE
            && self.fetched[PageNumber::of(address).index()] & word_bit(address) != 0
    }

    pub(crate) fn fetched(&self) -> impl Iterator<Item = Address> {
        let pages = PageNumber::across(Span::new(Address(0), Address::SPACE))
            .filter(|page| self.fetched[page.index()] != 0);
        pages
            .flat_map(|page| page.span().addresses())
            .filter(|&address| self.has_fetched(address))
    }

    #[inline]
    pub(crate) fn has_changed_code(&self) -> bool {
        !self.changed_code.is_empty()
    }

    #[inline]
    pub(crate) fn take_changed_code(&mut self) -> Option<Address> {
        self.changed_code.pop()
    }
}

/// The bit that stands for the word at `address` among those of its page.
#[inline]
fn word_bit(address: Address) -> u128 {
    1 << (address.index() % PAGE_BYTES / 2)
}

/// The indices of the first and last bytes of a byte or a word.
#[inline]
pub(super) fn ends(span: Span) -> [usize; 2] {
    [span.start.index() % SPACE, (span.end().index() - 1) % SPACE]
}

#[inline]
pub(super) fn clear(cells: &mut Cells, span: Span, bits: u8) {
    for marks in &mut cells.marks_mut()[span.indices()] {
        *marks &= !bits;
    }
}
