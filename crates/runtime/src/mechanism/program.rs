//! The firmware and its analysis, as a mechanism sees them.

use super::{Access, range_of};
use crate::Costs;
use brownout_analysis::{Analysis, Function, Location};
use brownout_firmware::{Firmware, NameError};
use brownout_isa::{Register, RegisterSet};
use brownout_machine::{Agent, SpanSet};
use brownout_units::{Address, Span};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// One firmware on one device. Copies are cheap.
#[derive(Clone)]
pub struct Program(pub(crate) Arc<Facts>);

pub(crate) struct Facts {
    pub(crate) firmware: Arc<Firmware>,
    pub(crate) analysis: Arc<Analysis>,
    /// The memory that can be written and outlives a failure.
    pub(crate) lasting: Vec<Span>,
    /// The part of `lasting` that is really SRAM, and only treated as FRAM.
    pub(crate) lasting_sram: Vec<Span>,
    pub(crate) volatile: Vec<Span>,
    /// `lasting` and `volatile` together.
    pub(crate) memory: SpanSet,
    pub(crate) costs: Costs,
    /// Worked out when it is first needed.
    pub(crate) direct: OnceLock<DirectAccesses>,
}

/// For each instruction, the fixed addresses that it accesses, each with whether it writes there.
type DirectAccesses = FxHashMap<Address, Vec<(bool, Span)>>;

/// A name that the firmware does not have, or that stands for something else.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UnknownPlace(pub(crate) NameError);

/// A natural loop.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loop {
    /// Its first instruction.
    pub header: u32,
    /// The instructions that jump back to the header.
    pub latches: Vec<u32>,
    /// 1 if it is in no other loop of its function.
    pub depth: u32,
}

/// Basic blocks that are likely to run one after another, and are entered only at the first.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Superblock {
    /// The bytes of each block, in the order in which the blocks run.
    pub blocks: Vec<Range<u32>>,
    /// The instructions at which it can be left.
    pub exits: Vec<u32>,
}

fn numbers(addresses: Vec<Address>) -> Vec<u32> {
    addresses.into_iter().map(|it| it.0).collect()
}

impl Program {
    /// The cycles that the built-in strategies pay for each piece of their work.
    pub fn costs(&self) -> Costs {
        self.0.costs
    }

    /// The memory that can be written and outlives a failure. With `sram-as-fram`, that is all of
    /// it.
    pub fn fram(&self) -> Vec<Range<u32>> {
        self.0.lasting.iter().copied().map(range_of).collect()
    }

    /// The memory that is lost when power fails.
    pub fn sram(&self) -> Vec<Range<u32>> {
        self.0.volatile.iter().copied().map(range_of).collect()
    }

    /// The instructions that a symbol, an address or `FILE:LINE` stands for.
    ///
    /// # Errors
    /// If it stands for none.
    pub fn places(&self, name: &str) -> Result<Vec<u32>, UnknownPlace> {
        self.0
            .firmware
            .code_named(name)
            .map(numbers)
            .map_err(UnknownPlace)
    }

    /// The bytes of a variable, or of `ADDRESS+LENGTH`.
    ///
    /// # Errors
    /// If the firmware has no such variable.
    pub fn variable(&self, name: &str) -> Result<Range<u32>, UnknownPlace> {
        self.0
            .firmware
            .memory_named(name)
            .map(range_of)
            .map_err(UnknownPlace)
    }

    /// The sections that the firmware can write, in SRAM and in FRAM.
    pub fn variables(&self) -> Vec<Range<u32>> {
        let sections = self.0.firmware.sections().iter();
        sections
            .filter(|it| it.writable)
            .map(|it| range_of(it.span))
            .collect()
    }

    /// Every instruction that returns from a function.
    pub fn returns(&self) -> Vec<u32> {
        numbers(self.0.analysis.returns())
    }

    /// Every loop, each before those inside it.
    pub fn loops(&self) -> Vec<Loop> {
        let of = |function: &Function| {
            Vec::from_iter(function.loops.iter().map(|it| {
                Loop {
                    header: function.blocks[it.header].start().0,
                    latches: it
                        .latches
                        .iter()
                        .map(|&at| function.blocks[at].last().address.0)
                        .collect(),
                    depth: it.depth,
                }
            }))
        };
        self.functions().iter().flat_map(of).collect()
    }

    /// Every superblock. Each instruction is in one.
    pub fn superblocks(&self) -> Vec<Superblock> {
        let of = |function: &Function| {
            let bytes = |&at: &usize| {
                function.blocks[at].start().0..function.blocks[at].last().span().end().0
            };
            Vec::from_iter(function.superblocks().iter().map(|it| {
                let mut exits = Vec::from_iter(it.exits.iter().map(|exit| exit.from.0));
                exits.dedup();
                Superblock {
                    blocks: it.blocks.iter().map(bytes).collect(),
                    exits,
                }
            }))
        };
        self.functions().iter().flat_map(of).collect()
    }

    /// The numbers of the registers that are live before the instruction at `address`: any of 4 to
    /// 15, and 2 if a flag is.
    pub fn live_registers(&self, address: u32) -> Vec<u8> {
        let live = self.0.analysis.live_at(Address(address % Address::SPACE));
        let status = live.intersects(RegisterSet::FLAGS).then_some(Register::SR);
        let all = status
            .into_iter()
            .chain((live & RegisterSet::GENERAL).registers());
        all.map(|it| it.index() as u8).collect()
    }

    /// Whether the instruction that makes `access` always goes to that address, so that a compiler
    /// could tell which it is.
    pub fn is_direct(&self, access: &Access) -> bool {
        let (all, raw) = (
            self.0.direct.get_or_init(|| self.direct_accesses()),
            access.raw,
        );
        let is_there = |&(is_write, span): &(bool, Span)| {
            is_write == access.is_write && span.contains(raw.address)
        };
        raw.by == Agent::Cpu && all.get(&raw.pc).is_some_and(|it| it.iter().any(is_there))
    }

    fn direct_accesses(&self) -> DirectAccesses {
        let (analysis, mut all) = (&self.0.analysis, DirectAccesses::default());
        for pc in analysis.addresses_where(|_| true) {
            let accesses = analysis.accesses_at(pc).unwrap_or_default();
            let reads = accesses.reads.into_iter().map(|it| (false, it));
            for (is_write, location) in reads.chain(accesses.write.map(|it| (true, it))) {
                if let Location::Fixed(span) = location {
                    all.entry(pc).or_default().push((is_write, span));
                }
            }
        }
        all
    }

    pub(crate) fn functions(&self) -> Vec<Function> {
        self.0.analysis.functions(&self.0.firmware)
    }

    pub(super) fn has_memory_for(&self, span: Span) -> bool {
        let holds = |memory: &Span| memory.start <= span.start && span.end() <= memory.end();
        span.length == 0 || self.0.memory.spans().iter().any(holds)
    }
}
