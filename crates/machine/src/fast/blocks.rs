//! The store of predecoded blocks, and the making of them.
//!
//! A block continues through untaken branches, and follows jumps and calls. It can be entered at
//! any op, so a new block is made only for an instruction that no block has yet. Each block is
//! followed by a *twin*: a copy that is not fused, and so can stop after any instruction when a
//! deadline falls within it.

use super::fusion::fuse;
use super::op::Op;
use super::shape::{Action, Shape};
use super::waiting::Wait;
use crate::memory::PageNumber;
use crate::{AccessKind, Machine};
use brownout_isa::{Flow, Instruction};
use brownout_units::{Address, Span};
use rustc_hash::FxHashMap;
use std::ops::Range;

const LONGEST_BLOCK: usize = 64;
/// A block this long ends where it meets code that another block has.
const LONG_ENOUGH: usize = 16;
/// All blocks are dropped once there are more ops than this, as happens with code that keeps
/// changing.
const MOST_OPS: usize = 1 << 18;
const EDGES: usize = 2048;

/// A cache of the computed transfers that were recently found to be expected, each with the op that
/// it leads to.
pub(super) struct Edges(Box<[[u32; 3]; EDGES]>);

impl Edges {
    #[inline(always)]
    fn slot(from: u32, to: u32) -> usize {
        (from.wrapping_mul(9).wrapping_add(to) / 2) as usize % EDGES
    }

    /// The op that the transfer leads to, or 0 if it is not cached. Op 0 is always dead.
    #[inline(always)]
    pub(super) fn find(&self, from: u32, to: u32) -> u32 {
        let [known_from, known_to, op] = self.0[Self::slot(from, to)];
        if (known_from, known_to) == (from, to) {
            op
        } else {
            std::hint::cold_path();
            0
        }
    }

    pub(super) fn insert(&mut self, from: Address, to: Address, op: usize) {
        self.0[Self::slot(from.0, to.0)] = [from.0, to.0, op as u32];
    }
}

/// The rarely used data of an op, which is kept apart to keep ops small.
#[derive(Clone, Copy, Default)]
pub(super) struct Site {
    /// The op's instruction, if it has one and the analysis expects it.
    pub(super) instruction: Option<Instruction>,
    /// Where a branch or link leads.
    pub(super) destination: Address,
    /// The loop that it closes, if that only waits.
    pub(super) wait: Option<Wait>,
}

pub(crate) struct Blocks {
    pub(super) ops: Vec<Op>,
    pub(super) sites: Vec<Site>,
    pub(super) edges: Edges,
    /// For each word of memory, an op that begins there, or a dead one.
    entries: Vec<u32>,
    /// The blocks that have code in each page.
    by_page: FxHashMap<PageNumber, Vec<Range<usize>>>,
}

impl Blocks {
    pub(crate) fn new() -> Self {
        Self {
            ops: vec![Op::marker(Action::Step, Address(0))],
            sites: vec![Site::default()],
            edges: Edges(
                vec![[0; 3]; EDGES]
                    .try_into()
                    .expect("the length is that of the type"),
            ),
            entries: vec![0; Address::SPACE as usize / 2],
            by_page: FxHashMap::default(),
        }
    }

    pub(crate) fn clear(&mut self) {
        if self.ops.len() > 1 {
            for op in self.ops.drain(1..) {
                self.entries[op.pc.index() / 2] = 0;
            }
            self.sites.truncate(1);
            self.edges.0.fill([0; 3]);
            self.by_page.clear();
        }
    }

    /// The instruction of `op`, if it has one and the analysis expects it.
    #[inline]
    pub(crate) fn instruction(&self, op: usize) -> Option<Instruction> {
        self.sites[op].instruction
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.ops.len() > MOST_OPS
    }

    pub(crate) fn pages(&self) -> impl Iterator<Item = PageNumber> {
        self.by_page.keys().copied()
    }

    #[inline]
    pub(super) fn live(&self, op: u32) -> Option<usize> {
        Some(op as usize).filter(|&op| self.ops[op].rest != Op::DEAD)
    }

    #[inline]
    fn entry(&self, pc: Address) -> Option<usize> {
        self.live(self.entries[pc.index() / 2])
    }

    /// Kills every block that was decoded from the word at `address`.
    #[inline(never)]
    pub(super) fn forget(&mut self, address: Address) {
        let Some(blocks) = self.by_page.get_mut(&PageNumber::of(address)) else {
            return;
        };
        blocks.retain(|block| {
            let ops = &mut self.ops[block.clone()];
            if ops
                .iter()
                .any(|op| Span::new(op.pc, Instruction::LONGEST).contains(address))
            {
                ops.iter_mut().for_each(|op| op.rest = Op::DEAD);
            }
            ops[0].rest != Op::DEAD
        });
    }

    fn push(&mut self, op: Op, site: Site) {
        // Until the block is complete, its ops only have to count as live.
        self.ops.push(Op { rest: 0, ..op });
        self.sites.push(site);
    }

    /// Works out what each op of the new block costs, adds its twin and fuses it. A poll is skipped
    /// only if `may_skip_reads`.
    fn complete(&mut self, start: usize, may_skip_reads: bool) {
        let (block, mut rest) = (start..self.ops.len(), 0);
        for last in block.clone() {
            self.sites[last].wait =
                Wait::closed_by(&self.ops, &self.sites, [start, last], may_skip_reads);
        }
        for op in self.ops[block.clone()].iter_mut().rev() {
            if let Action::Branch(_) = op.shape().action {
                op.second = i32::cast_unsigned(rest);
            }
            rest += op.cost();
            op.rest = rest;
        }
        // A handler runs only with an op after it.
        self.ops.push(self.ops[0]);
        self.sites.push(Site::default());
        self.ops.extend_from_within(start..);
        self.sites.extend_from_within(start..);
        let to_twin = u8::try_from(block.len() + 1).expect("a block is short");
        self.ops[block.clone()]
            .iter_mut()
            .for_each(|op| op.to_twin = to_twin);
        fuse(&mut self.ops[block]);
    }
}

impl Machine {
    /// The op that begins at `pc`, unless only the stepper can fetch from there.
    #[inline(always)]
    pub(super) fn op_at(&mut self, pc: Address) -> Option<usize> {
        if pc.0 % 2 == 1 {
            None
        } else {
            self.blocks.entry(pc).or_else(|| self.predecode(pc))
        }
    }

    #[cold]
    #[inline(never)]
    fn predecode(&mut self, mut pc: Address) -> Option<usize> {
        let start = self.blocks.ops.len();
        let mut pages = Vec::new();
        let mut fetched = self.fetch_plainly(pc)?;
        loop {
            let (instruction, span) = (fetched.0, Span::new(pc, fetched.0.size()));
            self.memory.mark_code(span);
            pages.extend(PageNumber::across(span));
            let Some(next) = self.append(pc, instruction, fetched.1) else {
                break;
            };
            let length = self.blocks.ops.len() - start;
            let is_done = match self.blocks.entry(next) {
                Some(op) => op >= start || length >= LONG_ENOUGH,
                None => length >= LONGEST_BLOCK,
            };
            if !is_done && let Some(more) = self.fetch_plainly(next) {
                (pc, fetched) = (next, more);
            } else {
                self.link(pc, next);
                break;
            }
        }
        let intercepted = &self.memory.intercepted[AccessKind::Read as usize];
        self.blocks.complete(start, intercepted.spans().is_empty());
        pages.sort_unstable();
        pages.dedup();
        for page in pages {
            self.blocks
                .by_page
                .entry(page)
                .or_default()
                .push(start..self.blocks.ops.len());
        }
        Some(start)
    }

    /// Ends the block, whose last instruction is at `pc`, with a link to `destination`.
    fn link(&mut self, pc: Address, destination: Address) {
        let blocks = &mut self.blocks;
        let last = blocks.ops.len() - 1;
        if blocks.ops[last].shape().action == Action::Nothing {
            blocks.ops[last].reshape(Shape::new(Action::Link));
            blocks.sites[last].destination = destination;
        } else {
            blocks.push(
                Op::marker(Action::Link, pc),
                Site {
                    destination,
                    ..Site::default()
                },
            );
        }
    }

    /// Adds an instruction to the block, and says where the block can go on.
    fn append(
        &mut self,
        pc: Address,
        instruction: Instruction,
        is_in_fram: bool,
    ) -> Option<Address> {
        let blocks = &mut self.blocks;
        if blocks.entry(pc).is_none() {
            blocks.entries[pc.index() / 2] = blocks.ops.len() as u32;
        }
        if self.stops.contains(&pc) {
            blocks.push(Op::marker(Action::Arrive, pc), Site::default());
        }
        let (flow, next) = (instruction.flow(), instruction.after(pc));
        let expected = Some(instruction).filter(|_| self.guard.expects(pc, &instruction));
        let site = |destination| Site {
            instruction: expected,
            destination,
            wait: None,
        };
        let op = expected.and_then(|_| Op::lower(&instruction, pc, is_in_fram, self.core));
        let ops = op.and_then(|op| match &self.spill_rule {
            Some(rule) => rule.around(op, &instruction),
            None => Some(vec![op]),
        });
        let Some(ops) = ops else {
            blocks.push(Op::marker(Action::Step, pc), site(next));
            return (flow == Flow::Next).then_some(next);
        };
        let (destination, onward) = match flow {
            Flow::Next => (next, Some(next)),
            Flow::Branch(target) => (target, Some(next)),
            Flow::Jump(target) | Flow::Call(target) => (target, Some(target)),
            _ => (next, None),
        };
        ops.into_iter()
            .for_each(|op| blocks.push(op, site(destination)));
        onward
    }
}
