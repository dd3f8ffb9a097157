//! Directs each load and store of volatile data to SRAM or to FRAM, so that a checkpoint has no
//! memory to save.
//!
//! Every word has a home in FRAM, which is up to date at each checkpoint, call and return, and at
//! each read whose address is hidden. In between, a word at a fixed address may live in SRAM.

mod residence;

use crate::access::is_static;
use crate::{Accesses, Analysis, Location};
use brownout_firmware::Firmware;
use brownout_units::{Address, Span};
use residence::Body;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// Where an access to one word goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// To its copy in SRAM.
    Sram,
    /// To its home in FRAM.
    Fram,
}

/// What happens to one word at one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Route {
    /// The word's even address.
    pub word: Address,
    /// The memory that the word is first copied to, from the other one: a read copy to SRAM, or a
    /// dummy write to FRAM. The copy comes before any checkpoint that precedes the instruction.
    pub copy: Option<Target>,
    /// Where the instruction reads it, if it does.
    pub read: Option<Target>,
    /// Where the instruction writes it, if it does.
    pub write: Option<Target>,
}

/// The targets of a program's accesses. With no route, a read goes to FRAM. So does a write, and
/// if its address is [hidden](Location::Hidden) it goes to SRAM too.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mapping {
    /// For each instruction with a fixed volatile operand or a copy before it, the words concerned.
    pub routes: BTreeMap<Address, Vec<Route>>,
    /// The number of operands in the code that are on the stack.
    pub stack_operands: usize,
    /// The number of operands whose address is hidden.
    pub hidden_operands: usize,
}

impl Analysis {
    /// Maps the words of `volatile`, for checkpoints that can fall only before `sites`.
    ///
    /// DMA is not accounted for.
    pub fn mapping(&self, firmware: &Firmware, volatile: &[Span], sites: &[Address]) -> Mapping {
        let sites: FxHashSet<Address> = sites.iter().copied().collect();
        let (mut all_pinned, mut pinned) = (self.lost, FxHashSet::default());
        // A handler can run while any other function holds a word in SRAM.
        for id in self.handler_code() {
            let accesses = self.accesses(id);
            all_pinned |= accesses.reads.contains(&Location::Hidden)
                || sites.contains(&self.graph[id].address);
            pinned.extend(accesses.all().flat_map(words));
        }
        let is_volatile = |word: &Address| {
            volatile
                .iter()
                .any(|span| span.contains(*word) && span.contains(word.offset(1)))
        };

        let mut mapping = Mapping::default();
        for function in self.functions(firmware) {
            let body = Body::of(&function, self, &sites);
            let operands: Vec<Location> = body.accesses().flat_map(operands).collect();
            let count = |test: fn(&&Location) -> bool| operands.iter().filter(test).count();
            mapping.stack_operands += count(|location| matches!(location, Location::Stack { .. }));
            mapping.hidden_operands += count(|location| **location == Location::Hidden);

            let mut touched: Vec<Address> = operands
                .into_iter()
                .flat_map(words)
                .filter(is_volatile)
                .collect();
            touched.sort_unstable();
            touched.dedup();
            for word in touched {
                let may_move = !all_pinned
                    && !pinned.contains(&word)
                    && is_static(firmware, Span::new(word, 2));
                for (pc, route) in body.routes(word, may_move) {
                    mapping.routes.entry(pc).or_default().push(route);
                }
            }
        }
        mapping
    }
}

/// The locations of `accesses`. One that is both read and written counts once.
fn operands(accesses: &Accesses) -> impl Iterator<Item = Location> {
    let write = accesses
        .write
        .filter(|write| *write == Location::Hidden || !accesses.reads.contains(write));
    accesses.reads.iter().copied().chain(write)
}

/// The words that a fixed location has a part of.
fn words(location: Location) -> impl Iterator<Item = Address> {
    let span = if let Location::Fixed(span) = location {
        span
    } else {
        Span::default()
    };
    span.addresses()
        .step_by(2)
        .map(|address| Address(address.0 & !1))
}
