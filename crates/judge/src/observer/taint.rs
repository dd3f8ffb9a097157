//! Which readings a value derives from, and the way that it took.

use super::incident::Moment;
use brownout_units::{Address, Span, Time};
use brownout_world::Value;
use std::collections::BTreeMap;
use std::rc::Rc;

/// The stores that are remembered of one way: the first few, and the last.
const MAX_STORES: usize = 4;

const PAGE: u32 = 64;

/// One reading.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Origin {
    /// The input's place among the declarations.
    pub(crate) input: usize,
    pub(crate) value: Value,
    pub(crate) boot: u32,
    /// The number of checkpoints before it.
    pub(crate) interval: u64,
    pub(crate) time: Time,
    /// The instruction that took it in.
    pub(crate) at: Moment,
}

/// An instruction that put a value in memory, and where.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Store {
    pub(crate) at: Moment,
    pub(crate) address: Address,
}

/// What a value has of one input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Strand {
    /// The oldest reading in it.
    pub(crate) origin: Origin,
    /// The interval of the newest.
    pub(crate) newest: u64,
    /// Whether there is more than one.
    pub(crate) is_mixed: bool,
    /// The bit that a pin's level is in, until arithmetic moves it.
    pub(crate) bit: Option<u8>,
    pub(crate) stores: [Option<Store>; MAX_STORES],
}

impl Strand {
    pub(super) fn new(origin: Origin, bit: Option<u8>) -> Self {
        Self {
            origin,
            newest: origin.interval,
            is_mixed: false,
            bit,
            stores: [None; MAX_STORES],
        }
    }
}

/// One strand for each input that a value derives from.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Taint(Option<Rc<[Strand]>>);

impl FromIterator<Strand> for Taint {
    fn from_iter<I: IntoIterator<Item = Strand>>(strands: I) -> Self {
        let mut strands = strands.into_iter().peekable();
        Self(strands.peek().is_some().then(|| strands.collect()))
    }
}

impl Taint {
    pub(super) fn is_some(&self) -> bool {
        self.0.is_some()
    }

    pub(super) fn strands(&self) -> &[Strand] {
        self.0.as_deref().unwrap_or_default()
    }

    /// That of a value made from all of `parts`.
    pub(super) fn of_all<'a>(parts: impl Iterator<Item = &'a Self>) -> Self {
        parts.fold(Self::default(), Self::join)
    }

    /// That of a value made from both.
    pub(super) fn join(self, other: &Self) -> Self {
        match (&self.0, &other.0) {
            (_, None) => return self,
            (None, _) => return other.clone(),
            (Some(ours), Some(theirs)) if Rc::ptr_eq(ours, theirs) => return self,
            _ => {}
        }
        let mut strands = self.strands().to_vec();
        for &theirs in other.strands() {
            match strands
                .iter_mut()
                .find(|ours| ours.origin.input == theirs.origin.input)
            {
                Some(ours) => {
                    let oldest = if theirs.origin.time < ours.origin.time {
                        theirs
                    } else {
                        *ours
                    };
                    let bit = ours.bit.filter(|_| ours.bit == theirs.bit);
                    *ours = Strand {
                        newest: ours.newest.max(theirs.newest),
                        is_mixed: ours.is_mixed
                            || theirs.is_mixed
                            || ours.origin.time != theirs.origin.time,
                        bit,
                        ..oldest
                    };
                }
                None => strands.push(theirs),
            }
        }
        strands.into_iter().collect()
    }

    /// What is left under `mask`: one read of a port gives all its pins, and the program picks one.
    pub(super) fn masked(self, mask: u32) -> Self {
        let stays =
            |strand: &Strand| mask != 0 && strand.bit.is_none_or(|bit| mask >> bit & 1 != 0);
        match self.strands().iter().all(stays) {
            true => self,
            false => self.strands().iter().copied().filter(stays).collect(),
        }
    }

    /// After an operation that may move bits.
    pub(super) fn mixed(self) -> Self {
        match self.strands().iter().any(|strand| strand.bit.is_some()) {
            true => self
                .strands()
                .iter()
                .map(|&strand| Strand {
                    bit: None,
                    ..strand
                })
                .collect(),
            false => self,
        }
    }

    /// After `store`.
    pub(super) fn stored(&self, store: Store) -> Self {
        let extend = |mut strand: Strand| {
            let is_free =
                |known: &Option<Store>| known.is_none_or(|known| known.at.pc == store.at.pc);
            let place = strand
                .stores
                .iter()
                .position(is_free)
                .unwrap_or(MAX_STORES - 1);
            strand.stores[place..].fill(None);
            strand.stores[place] = Some(store);
            strand
        };
        self.strands().iter().copied().map(extend).collect()
    }
}

/// The taint of every byte. A copy shares its pages.
#[derive(Clone, Default)]
pub(super) struct Shadow {
    pages: Rc<BTreeMap<u32, Rc<[Taint; PAGE as usize]>>>,
}

impl Shadow {
    fn byte(&self, address: Address) -> Option<&Taint> {
        Some(&self.pages.get(&(address.0 / PAGE))?[(address.0 % PAGE) as usize])
    }

    /// Each byte that has any.
    pub(super) fn all(&self) -> impl Iterator<Item = (u32, &Taint)> {
        let pages = self.pages.iter();
        let bytes = pages.flat_map(|(number, page)| (number * PAGE..).zip(page.iter()));
        bytes.filter(|(_, taint)| taint.is_some())
    }

    pub(super) fn is_tainted(&self, span: Span) -> bool {
        span.addresses()
            .filter_map(|address| self.byte(address))
            .any(Taint::is_some)
    }

    pub(super) fn get(&self, span: Span) -> Taint {
        Taint::of_all(span.addresses().filter_map(|address| self.byte(address)))
    }

    pub(super) fn set(&mut self, span: Span, taint: &Taint) {
        if !taint.is_some() && !self.is_tainted(span) {
            return;
        }
        for address in span.addresses() {
            let page = Rc::make_mut(&mut self.pages).entry(address.0 / PAGE);
            let page = page.or_insert_with(|| Rc::new(std::array::from_fn(|_| Taint::default())));
            Rc::make_mut(page)[(address.0 % PAGE) as usize] = taint.clone();
        }
    }

    /// Takes from `earlier` the bytes that `rolls_back`.
    pub(super) fn roll_back(&mut self, earlier: &Self, rolls_back: impl Fn(Address) -> bool) {
        for (number, page) in Rc::make_mut(&mut self.pages) {
            let old = earlier.pages.get(number);
            if old.is_some_and(|old| Rc::ptr_eq(old, page)) {
                continue;
            }
            for (offset, taint) in (0..).zip(Rc::make_mut(page)) {
                if rolls_back(Address(number * PAGE + offset)) {
                    *taint = old
                        .map(|old| old[offset as usize].clone())
                        .unwrap_or_default();
                }
            }
        }
    }
}
