//! The log of each byte's first read and first write in an interval.

use super::Memory;
use super::gates::{AJAR, GATES, IS_FRAM, MAY_WRITE, SPACE, WAS_READ, WAS_WRITTEN, ends};
use super::map::Medium;
use crate::{Access, AccessKind};
use brownout_units::{Address, Span};

/// The first read or write of one or two bytes in an interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FirstAccess {
    /// The first of the bytes.
    pub address: Address,
    /// 1 or 2.
    pub length: u8,
    /// Whether it was a read or a write. A read of a byte that has been written is not logged.
    pub kind: AccessKind,
    /// The instruction that made it, or that was next if the CPU did not.
    pub pc: Address,
    /// What the bytes held before it.
    pub before: u16,
}

impl FirstAccess {
    /// The bytes.
    #[inline]
    pub fn span(&self) -> Span {
        Span::new(self.address, self.length.into())
    }
}

/// Which first accesses are logged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tracking {
    /// None.
    #[default]
    Off,
    /// Writes to non-volatile memory.
    Writes,
    /// Writes to non-volatile memory, and reads of its bytes that have not been written.
    ReadsAndWrites,
    /// First reads and first writes of all memory, volatile too.
    Everything,
}

impl Tracking {
    #[inline]
    pub(super) fn covers(self, kind: AccessKind, medium: Medium) -> bool {
        // Only its controller writes to flash, and that is never on the fast path.
        let is_flash = medium == Medium::Fixed && kind == AccessKind::Write;
        (medium.is_writable() || is_flash)
            && self.gates(medium.is_fram() || is_flash) & kind.gate() != 0
    }

    /// The gates of a writable byte that are closed until it has been logged.
    #[inline]
    fn gates(self, is_fram: bool) -> u8 {
        match (self, is_fram) {
            (Self::Everything, _) | (Self::ReadsAndWrites, true) => GATES,
            (Self::Writes, true) => MAY_WRITE,
            _ => 0,
        }
    }
}

impl Memory {
    /// Logs the bytes of a byte or word access that are touched for the first time. Their page must
    /// be present.
    #[inline]
    pub(crate) fn note(&mut self, span: Span, kind: AccessKind, pc: Address) {
        if self.tracking == Tracking::Off {
            return;
        }
        let is_covered = [span.start, span.end().offset(-1)]
            .map(|at| self.tracking.covers(kind, self.map.medium(at)));
        record(&mut self.cells.0, &mut self.log, span, is_covered, kind, pc);
    }

    pub(crate) fn track(&mut self, tracking: Tracking) {
        if std::mem::replace(&mut self.tracking, tracking) != tracking {
            self.close_all();
        }
    }

    #[inline]
    pub(crate) fn begin_interval(&mut self) {
        if self.log.is_empty() {
            return;
        }
        // What is tracked may have changed since the log began, so close the gates that are tracked
        // now.
        let kept = |is_fram| !(self.tracking.gates(is_fram) | WAS_READ | WAS_WRITTEN);
        let (elsewhere, in_fram) = (kept(false), kept(true));
        for access in &self.log {
            let [first, last] = ends(access.span());
            let mut close = |index| {
                let marks: &mut u8 = &mut self.cells.0[SPACE + index];
                *marks &= if *marks & IS_FRAM != 0 {
                    in_fram
                } else {
                    elsewhere
                };
            };
            close(first);
            close(last);
        }
        self.log.clear();
    }
}

/// Logs an access to a byte or a word and opens its gates, if they are ajar.
#[inline(always)]
pub(crate) fn push_open(
    cells: &mut [u8; 2 * SPACE],
    log: &mut Vec<FirstAccess>,
    span: Span,
    kind: AccessKind,
    pc: Address,
) -> bool {
    let [first, last] = ends(span);
    let marks = [cells[SPACE + first], cells[SPACE + last]];
    let is_ajar = span.length <= 2 && marks[0] & marks[1] & (kind.gate() * AJAR) != 0;
    if is_ajar {
        let is_covered = [marks[0] & kind.gate() == 0, marks[1] & kind.gate() == 0];
        record(cells, log, span, is_covered, kind, pc);
        cells[SPACE + first] |= kind.gate();
        cells[SPACE + last] |= kind.gate();
    }
    is_ajar
}

/// Logs an access to a byte or a word whose gates are at least ajar, and leaves them as they are.
#[inline(always)]
pub(crate) fn log_ajar(
    cells: &mut [u8; 2 * SPACE],
    log: &mut Vec<FirstAccess>,
    tracking: Tracking,
    access: Access,
    kind: AccessKind,
) {
    let is_covered = ends(access.span()).map(|index| {
        let marks = cells[SPACE + index];
        !marks & tracking.gates(marks & IS_FRAM != 0) & kind.gate() != 0
    });
    record(cells, log, access.span(), is_covered, kind, access.pc);
}

/// Logs each byte of `span` that `is_covered` and that is not in the log yet.
#[inline(always)]
fn record(
    cells: &mut [u8; 2 * SPACE],
    log: &mut Vec<FirstAccess>,
    span: Span,
    is_covered: [bool; 2],
    kind: AccessKind,
    pc: Address,
) {
    let ends = ends(span);
    let is_first = |end: usize| is_covered[end] && cells[SPACE + ends[end]] & kind.logged() == 0;
    let (index, length, before) = match (is_first(0), span.length > 1 && is_first(1)) {
        (false, false) => return,
        (true, true) => (
            ends[0],
            2,
            u16::from_le_bytes([cells[ends[0]], cells[ends[1]]]),
        ),
        (true, false) => (ends[0], 1, cells[ends[0]].into()),
        (false, true) => (ends[1], 1, cells[ends[1]].into()),
    };
    let access = FirstAccess {
        address: Address(index as u32),
        length,
        kind,
        pc,
        before,
    };
    access.mark(cells);
    log.push(access);
}

impl FirstAccess {
    #[inline]
    pub(super) fn mark(&self, cells: &mut [u8; 2 * SPACE]) {
        let mark = match self.kind {
            AccessKind::Read => WAS_READ,
            AccessKind::Write => WAS_WRITTEN,
        };
        for index in ends(self.span()) {
            cells[SPACE + index] |= mark;
        }
    }
}
