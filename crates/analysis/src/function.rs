//! A function as the analysis finds it: blocks, loops and what is live in them.

use brownout_isa::{Instruction, RegisterSet};
use brownout_units::{Address, Span};
use schemars::JsonSchema;
use serde::Serialize;

/// One instruction of a block, with what the analysis knows about it.
#[derive(Clone, Copy, Debug)]
pub struct BlockInstruction {
    /// The instruction's address.
    pub address: Address,
    /// The decoded instruction.
    pub instruction: Instruction,
    /// What is live just before it.
    pub live: RegisterSet,
    /// What it reads; for a call, what the callee needs too.
    pub uses: RegisterSet,
    /// What it writes; for a call, what the callee may change too.
    pub defines: RegisterSet,
    /// What may still hold the same value after it.
    pub keeps: RegisterSet,
    /// Whether GIE or a sleep bit can be set before it.
    pub control_bits: bool,
}

impl BlockInstruction {
    /// Its bytes.
    pub fn span(&self) -> Span {
        Span::new(self.address, self.instruction.size())
    }
}

/// Consecutive instructions that are entered only at the first. A call does not end one.
#[derive(Clone, Debug)]
pub struct Block {
    /// At least one.
    pub steps: Vec<BlockInstruction>,
    /// The blocks of the same function that can follow, as indices.
    pub successors: Vec<usize>,
    /// Where it can jump or fall out of the function to, with what is live there.
    pub departures: Vec<(Address, RegisterSet)>,
    /// Whether it ends with a return or a tail call through a pointer, or goes where the analysis cannot follow.
    pub returns: bool,
    /// Its immediate dominator, as an index. The entry has none.
    pub dominator: Option<usize>,
    /// The innermost loop that it is in, as an index.
    pub innermost_loop: Option<usize>,
    /// The number of loops that it is in.
    pub loop_depth: u32,
}

impl Block {
    /// The address of its first instruction.
    pub fn start(&self) -> Address {
        self.steps[0].address
    }

    /// Its last instruction.
    pub fn last(&self) -> &BlockInstruction {
        &self.steps[self.steps.len() - 1]
    }

    /// How much more often than its function it is taken to run: 4 to the power of its loop depth.
    pub fn weight(&self) -> u64 {
        4u64.saturating_pow(self.loop_depth)
    }
}

/// A natural loop: all the cycles through one block that dominates them.
#[derive(Clone, Debug)]
pub struct Loop {
    /// That block, as an index.
    pub header: usize,
    /// The blocks that go back to the header, as indices.
    pub latches: Vec<usize>,
    /// 1 for a loop that is in no other.
    pub depth: u32,
    /// The innermost loop that it is in, as an index.
    pub parent: Option<usize>,
}

/// How control gets to a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Entry {
    /// From the reset vector.
    Reset,
    /// From an interrupt vector.
    Interrupt,
    /// Its address is taken, so any call through a pointer may lead to it.
    Pointer,
    /// By a direct call.
    Call,
    /// Only by jumping or falling into it: a tail call, or code that several functions share.
    Jump,
    /// No known path leads to it.
    None,
}

/// The code that one entry dominates.
#[derive(Clone, Debug)]
pub struct Function {
    /// Where it is entered.
    pub address: Address,
    /// How it is entered.
    pub entry: Entry,
    /// The entry first, and each block after its dominators.
    pub blocks: Vec<Block>,
    /// Each loop before those inside it.
    pub loops: Vec<Loop>,
    /// Whether it can return.
    pub returns: bool,
    /// What it needs on entry, whoever calls it.
    pub needs: RegisterSet,
}

impl Function {
    /// The block with this index and then its dominators, up to the entry.
    pub(crate) fn dominators(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(block), |&block| self.blocks[block].dominator)
    }
}
