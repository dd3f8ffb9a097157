//! Traces data flow through a segment of a run: which initial values the segment uses, and which
//! initial values each of its results is computed from.
//!
//! A value is used only if it reaches a branch, an address, a peripheral or the host. So a dead
//! register that is pushed and popped is not used, and neither is a counter that only feeds itself.

use super::banks::{BACKED_UP, Banks, Class, GARBAGE, UNKNOWN};
use brownout_judge::flow::Shadow;
use brownout_judge::flow::cell::{self, Cell};
use brownout_machine::Access;
use brownout_search::{Location, Locations};
use brownout_units::Address;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// Where a value comes from: nowhere, a location at the start, or a pair of other origins.
type Origin = u32;

const NOWHERE: Origin = 0;

/// Marks an origin that is a location.
const LEAF: Origin = 1 << 31;

/// A pseudo-address in [`Tracer::unknown`] that stands for all torn flash.
pub(super) const TORN: Address = Address(Address::SPACE);

/// The shadow of one byte.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Value {
    origin: Origin,
    /// The bits that depend on the origin.
    bits: u8,
    /// The bits that came from a peripheral and could be anything, and the index of that register
    /// in [`Tracer::unknown`].
    unknown: (u8, u8),
}

/// A byte of a register with [unknown bits](Value::unknown). The next instruction may yet mask them off.
pub(super) type UnknownBits = (Cell, (u8, u8));

/// What is known of one cell in this segment.
#[derive(Clone, Copy, Default)]
struct Slot {
    value: Value,
    is_written: bool,
    /// Whether the cell's initial value is used.
    is_used: bool,
}

/// A finished segment.
#[derive(Default)]
pub(super) struct Trace {
    uses: Locations,
    written: Locations,
    /// Each written location whose final value depends on initial values that are not in `uses`,
    /// with its origin.
    results: Vec<(Location, Origin)>,
    pairs: Vec<[Origin; 2]>,
}

pub(super) struct Tracer {
    banks: Rc<Banks>,
    slots: Vec<Slot>,
    /// The cells whose slots are not blank.
    touched: Vec<Cell>,
    /// The pairs of origins, from index 1, each with whether it is used.
    pairs: Vec<([Origin; 2], bool)>,
    /// For each byte whose write no log protects, the value that a failure would leave there.
    backups: FxHashMap<Cell, Value>,
    stack: Vec<Origin>,
    /// The registers that [`UNKNOWN`] cells stand for.
    pub(super) unknown: Vec<Address>,
    /// The bits of this step's reads that could be anything.
    pub(super) unknown_reads: Vec<(Address, u16)>,
}

impl Tracer {
    pub(super) fn new(banks: Rc<Banks>) -> Self {
        Self {
            banks,
            slots: vec![Slot::default(); cell::MEMORY.end as usize],
            touched: Vec::new(),
            pairs: vec![([NOWHERE; 2], true)],
            backups: FxHashMap::default(),
            stack: Vec::new(),
            unknown: Vec::new(),
            unknown_reads: Vec::new(),
        }
    }

    #[inline]
    fn slot(&mut self, cell: Cell) -> &mut Slot {
        let slot = &mut self.slots[cell as usize];
        if !slot.is_written && !slot.is_used {
            self.touched.push(cell);
        }
        slot
    }

    /// Whether `origin` is constant or used already, so that using it makes nothing more live.
    #[inline]
    fn is_settled(&self, origin: Origin) -> bool {
        match origin & LEAF {
            0 => self.pairs[origin as usize].1,
            _ => self.slots[(origin & !LEAF) as usize].is_used,
        }
    }

    #[inline]
    fn pair(&mut self, a: Origin, b: Origin) -> Origin {
        if self.is_settled(a) || a == b {
            return b;
        } else if self.is_settled(b) || a & LEAF == 0 && self.pairs[a as usize].0.contains(&b) {
            return a;
        }
        self.pairs.push(([a, b], false));
        self.pairs.len() as Origin - 1
    }

    /// The origin of all of `value`, its unknown bits included.
    #[inline]
    fn whole(&mut self, value: Value) -> Origin {
        match value.unknown {
            (0, _) => value.origin,
            (_, place) => self.pair(value.origin, LEAF | (UNKNOWN.start + u32::from(place))),
        }
    }

    #[inline(never)]
    fn mark_used(&mut self, origin: Origin) {
        self.stack.push(origin);
        while let Some(origin) = self.stack.pop() {
            if self.is_settled(origin) {
            } else if origin & LEAF != 0 {
                self.slot(origin & !LEAF).is_used = true;
            } else {
                self.pairs[origin as usize].1 = true;
                self.stack.extend(self.pairs[origin as usize].0);
            }
        }
    }

    /// The cells whose initial values the current value of `cell` is computed from. Those that are
    /// used already may be missing.
    pub(super) fn sources(&mut self, cell: Cell) -> Vec<Cell> {
        let value = self.get(cell);
        let (mut open, mut seen) = (vec![self.whole(value)], FxHashSet::default());
        let mut sources = Vec::new();
        while let Some(origin) = open.pop() {
            if origin & LEAF != 0 {
                sources.push(origin & !LEAF);
            } else if seen.insert(origin) {
                open.extend(self.pairs[origin as usize].0);
            }
        }
        sources
    }

    /// Marks the initial value of `cell` as used.
    pub(super) fn consume_source(&mut self, cell: Cell) {
        self.mark_used(LEAF | cell);
    }

    /// Marks the current values of `cells` as used.
    #[inline]
    pub(super) fn consume_cells(&mut self, cells: impl Iterator<Item = Cell>) {
        for cell in cells {
            if self.banks.class(cell) != Class::Outside {
                let value = self.get(cell);
                self.consume(value);
            }
        }
    }

    /// Records writes to `cells` of values that depend only on what is used already.
    #[inline]
    pub(super) fn overwrite(&mut self, cells: impl Iterator<Item = Cell>) {
        cells.for_each(|cell| self.set(cell, Self::CONSTANT));
    }

    /// Removes the unknown bits from the registers and returns them, to be carried into the next
    /// segment.
    pub(super) fn take_unknown_bits(&mut self) -> Vec<UnknownBits> {
        let cells = cell::CPU.filter(|_| !self.unknown.is_empty());
        let bits = cells.map(|cell| {
            (
                cell,
                std::mem::take(&mut self.slots[cell as usize].value.unknown),
            )
        });
        bits.filter(|&(_, (bits, _))| bits != 0).collect()
    }

    pub(super) fn give_unknown_bits(&mut self, all: &[UnknownBits]) {
        for &(cell, unknown) in all {
            let value = self.get(cell);
            self.set(cell, Value { unknown, ..value });
        }
    }

    /// A word whose `bits` are unknown, and are attributed to the register `at`.
    fn with_unknown_bits(&mut self, at: Address, bits: u16) -> [Value; 2] {
        let known = self.unknown.iter().position(|&known| known == at);
        let place = known.unwrap_or(self.unknown.len()).min(UNKNOWN.len() - 2);
        self.unknown
            .extend((place == self.unknown.len()).then_some(at));
        bits.to_le_bytes().map(|bits| Value {
            unknown: (bits, place as u8),
            ..Self::CONSTANT
        })
    }

    /// Records that these `bits` of the flash controller's write are torn.
    pub(super) fn tear(&mut self, access: Access, bits: u16) {
        let bytes = self.with_unknown_bits(TORN, bits);
        self.store(access, bytes);
    }

    /// Makes `cells` garbage.
    pub(super) fn spoil(&mut self, cells: impl Iterator<Item = Cell>) {
        let garbage = self.get(GARBAGE);
        cells.for_each(|cell| self.set(cell, garbage));
    }

    /// Records that a failure would now leave `cell` with its current value.
    pub(super) fn back_up(&mut self, cell: Cell) {
        let value = self.get(cell);
        self.backups.insert(cell, value);
    }

    /// Ends the segment, and begins the next.
    pub(super) fn finish(&mut self) -> Trace {
        self.touched.sort_unstable();
        let (mut trace, touched) = (Trace::default(), std::mem::take(&mut self.touched));
        let mut backups = Vec::from_iter(
            self.backups
                .drain()
                .map(|(cell, it)| (cell + BACKED_UP, it)),
        );
        backups.sort_unstable_by_key(|&(location, _)| location);
        let mut results = Vec::new();
        for &cell in &touched {
            let slot = self.slots[cell as usize];
            if slot.is_used {
                trace.uses.push(cell..cell + 1);
            }
            results.extend(slot.is_written.then_some((cell, slot.value)));
        }
        for (location, value) in results.into_iter().chain(backups) {
            trace.written.push(location..location + 1);
            let origin = self.whole(value);
            trace
                .results
                .extend((!self.is_settled(origin)).then_some((location, origin)));
        }
        self.keep_pairs(&mut trace);
        touched
            .iter()
            .for_each(|&cell| self.slots[cell as usize] = Slot::default());
        self.touched = touched;
        self.touched.clear();
        self.pairs.truncate(1);
        trace
    }

    /// Copies into `trace` the pairs that its results depend on, renumbered.
    fn keep_pairs(&self, trace: &mut Trace) {
        let is_pair = |origin: Origin| origin & LEAF == 0 && !self.is_settled(origin);
        let mut numbers = vec![NOWHERE; self.pairs.len()];
        let mut kept = Vec::new();
        let mut renumber = |origin: Origin, kept: &mut Vec<[Origin; 2]>| {
            if !is_pair(origin) {
                return if self.is_settled(origin) {
                    NOWHERE
                } else {
                    origin
                };
            }
            if numbers[origin as usize] == NOWHERE {
                kept.push(self.pairs[origin as usize].0);
                numbers[origin as usize] = kept.len() as Origin;
            }
            numbers[origin as usize]
        };
        for (_, origin) in &mut trace.results {
            *origin = renumber(*origin, &mut kept);
        }
        let mut next = 0;
        while let Some(&pair) = kept.get(next) {
            kept[next] = pair.map(|origin| renumber(origin, &mut kept));
            next += 1;
        }
        trace.pairs = kept;
    }
}

impl Shadow for Tracer {
    type Value = Value;
    const CONSTANT: Value = Value {
        origin: NOWHERE,
        bits: 0,
        unknown: (0, 0),
    };

    #[inline]
    fn get(&mut self, cell: Cell) -> Value {
        match self.slots[cell as usize] {
            Slot {
                value,
                is_written: true,
                ..
            } => value,
            Slot { is_used: true, .. } => Self::CONSTANT,
            _ if self.banks.class(cell) == Class::Constant => Self::CONSTANT,
            _ => Value {
                origin: LEAF | cell,
                bits: u8::MAX,
                unknown: (0, 0),
            },
        }
    }

    #[inline]
    fn set(&mut self, cell: Cell, value: Value) {
        let slot = self.slot(cell);
        (slot.value, slot.is_written) = (value, true);
    }

    #[inline]
    fn mix(&mut self, a: Value, b: Value) -> Value {
        let (a, b) = (self.whole(a), self.whole(b));
        Value {
            origin: self.pair(a, b),
            bits: u8::MAX,
            unknown: (0, 0),
        }
    }

    #[inline]
    fn overlay(&mut self, a: Value, b: Value, _open: [u8; 2]) -> Value {
        let (a, b) = if a.unknown.0 == 0 { (b, a) } else { (a, b) };
        let other = self.whole(b);
        Value {
            origin: self.pair(a.origin, other),
            bits: a.bits | b.bits | b.unknown.0,
            unknown: a.unknown,
        }
    }

    #[inline]
    fn keep(value: Value, mask: u8) -> Value {
        Value {
            origin: if value.bits & mask == 0 {
                NOWHERE
            } else {
                value.origin
            },
            bits: value.bits & mask,
            unknown: (value.unknown.0 & mask, value.unknown.1),
        }
    }

    #[inline]
    fn consume(&mut self, value: Value) {
        let origin = self.whole(value);
        if !self.is_settled(origin) {
            self.mark_used(origin);
        }
    }

    #[inline]
    fn load(&mut self, access: Access) -> [Value; 2] {
        let (mut bytes, cells) = ([Self::CONSTANT; 2], cell::of_span(access.span()));
        if self.banks.class(cells.start) != Class::Outside {
            bytes
                .iter_mut()
                .zip(cells)
                .for_each(|(byte, cell)| *byte = self.get(cell));
        } else if let Some(&(at, bits)) =
            self.unknown_reads.iter().find(|it| it.0 == access.address)
        {
            bytes = self.with_unknown_bits(at, bits);
        }
        bytes
    }

    #[inline]
    fn store(&mut self, access: Access, bytes: [Value; 2]) {
        for (cell, byte) in cell::of_span(access.span()).zip(bytes) {
            match self.banks.class(cell) {
                Class::Outside => self.consume(byte),
                _ => self.set(cell, byte),
            }
        }
    }
}

impl Trace {
    pub(super) fn is_empty(&self) -> bool {
        self.uses.is_empty() && self.written.is_empty()
    }

    /// What is live before the segment, given what is live `after` it.
    pub(super) fn live_before(&self, after: &Locations) -> Locations {
        let live = self
            .results
            .iter()
            .filter(|(location, _)| after.contains(*location));
        let mut open = Vec::from_iter(live.map(|&(_, origin)| origin));
        let (mut is_seen, mut sources) = (vec![false; self.pairs.len()], Vec::new());
        while let Some(origin) = open.pop() {
            if origin & LEAF != 0 {
                sources.push(origin & !LEAF);
            } else if origin != NOWHERE
                && !std::mem::replace(&mut is_seen[origin as usize - 1], true)
            {
                open.extend(self.pairs[origin as usize - 1]);
            }
        }
        let before = after.without(&self.written).union(&self.uses);
        match sources.is_empty() {
            true => before,
            false => before.union(&sources.into_iter().collect()),
        }
    }
}
