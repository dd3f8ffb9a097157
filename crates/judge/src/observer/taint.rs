//! Taint: which readings a value derives from, and the stores that it passed through.

use super::violation::Moment;
use brownout_units::{Address, Span, Time};
use brownout_world::Value;
use std::collections::BTreeMap;
use std::rc::Rc;

/// How many stores are remembered on a value's path: the first few, and the last.
const MAX_STORES: usize = 4;

const PAGE: u32 = 64;

/// One reading.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Origin {
    /// The index of the input's declaration.
    pub(crate) input: usize,
    pub(crate) value: Value,
    pub(crate) boot: u32,
    /// The number of checkpoints before it.
    pub(crate) interval: u64,
    pub(crate) time: Time,
    /// The instruction that read it.
    pub(crate) at: Moment,
}

/// An instruction that put a value in memory, and where.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Store {
    pub(crate) at: Moment,
    pub(crate) address: Address,
}

/// The part of a value's taint that comes from one input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct InputTaint {
    /// The oldest reading that the value derives from.
    pub(crate) origin: Origin,
    /// The interval of the newest such reading.
    pub(crate) newest: u64,
    /// The bit that a pin's level is in, until arithmetic moves it.
    pub(crate) bit: Option<u8>,
    pub(crate) stores: [Option<Store>; MAX_STORES],
}

impl InputTaint {
    pub(super) fn new(origin: Origin, bit: Option<u8>) -> Self {
        Self {
            origin,
            newest: origin.interval,
            bit,
            stores: [None; MAX_STORES],
        }
    }
}

/// The taint of a value: one entry for each input that it derives from.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Taint(Option<Rc<[InputTaint]>>);

impl FromIterator<InputTaint> for Taint {
    fn from_iter<I: IntoIterator<Item = InputTaint>>(inputs: I) -> Self {
        let mut inputs = inputs.into_iter().peekable();
        Self(inputs.peek().is_some().then(|| inputs.collect()))
    }
}

impl Taint {
    pub(super) fn is_some(&self) -> bool {
        self.0.is_some()
    }

    pub(super) fn inputs(&self) -> &[InputTaint] {
        self.0.as_deref().unwrap_or_default()
    }

    /// The taint of a value that is computed from all of `parts`.
    pub(super) fn of_all<'a>(parts: impl Iterator<Item = &'a Self>) -> Self {
        parts.fold(Self::default(), Self::join)
    }

    /// The taint of a value that is computed from both.
    pub(super) fn join(self, other: &Self) -> Self {
        match (&self.0, &other.0) {
            (_, None) => return self,
            (None, _) => return other.clone(),
            (Some(ours), Some(theirs)) if Rc::ptr_eq(ours, theirs) => return self,
            _ => {}
        }
        let mut inputs = self.inputs().to_vec();
        for &theirs in other.inputs() {
            match inputs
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
                    *ours = InputTaint {
                        newest: ours.newest.max(theirs.newest),
                        bit,
                        ..oldest
                    };
                }
                None => inputs.push(theirs),
            }
        }
        inputs.into_iter().collect()
    }

    /// The taint after an AND with `mask`. One read of a port gives all its pins, and the program
    /// picks one this way.
    pub(super) fn masked(self, mask: u32) -> Self {
        let stays = |input_taint: &InputTaint| {
            mask != 0 && input_taint.bit.is_none_or(|bit| mask >> bit & 1 != 0)
        };
        match self.inputs().iter().all(stays) {
            true => self,
            false => self.inputs().iter().copied().filter(stays).collect(),
        }
    }

    /// The taint after an operation that may move bits.
    pub(super) fn mixed(self) -> Self {
        match self
            .inputs()
            .iter()
            .any(|input_taint| input_taint.bit.is_some())
        {
            true => self
                .inputs()
                .iter()
                .map(|&input_taint| InputTaint {
                    bit: None,
                    ..input_taint
                })
                .collect(),
            false => self,
        }
    }

    /// The taint with `store` added to its path.
    pub(super) fn stored(&self, store: Store) -> Self {
        let extend = |mut input_taint: InputTaint| {
            let is_free =
                |known: &Option<Store>| known.is_none_or(|known| known.at.pc == store.at.pc);
            let place = input_taint
                .stores
                .iter()
                .position(is_free)
                .unwrap_or(MAX_STORES - 1);
            input_taint.stores[place..].fill(None);
            input_taint.stores[place] = Some(store);
            input_taint
        };
        self.inputs().iter().copied().map(extend).collect()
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

    /// Each tainted byte, with its address.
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

    /// Restores from `earlier` the taint of each byte for which `rolls_back` is true.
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
