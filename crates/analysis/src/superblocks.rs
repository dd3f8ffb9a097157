//! Superblocks: paths with one entry that follow the likely successor and end at a join.

use crate::{Block, Function};
use brownout_isa::RegisterSet;
use brownout_units::Address;
use std::cmp::Reverse;

/// A way out of a superblock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit {
    /// The last instruction run.
    pub from: Address,
    /// The next one; None for a return.
    pub to: Option<Address>,
    /// What is live on the way out.
    pub live: RegisterSet,
}

/// Blocks that are likely to run one after another, and are entered only at the first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Superblock {
    /// Indices into its function's blocks, in the order in which they run.
    pub blocks: Vec<usize>,
    /// What it reads before it writes.
    pub inputs: RegisterSet,
    /// Every way out, in the same order.
    pub exits: Vec<Exit>,
}

impl Function {
    /// Superblocks that between them hold each block once.
    pub fn superblocks(&self) -> Vec<Superblock> {
        let mut ways_in = vec![0; self.blocks.len()];
        ways_in[0] = 1;
        for &next in self.blocks.iter().flat_map(|block| &block.successors) {
            ways_in[next] += 1;
        }
        let mut taken = vec![false; self.blocks.len()];
        let mut superblocks = Vec::new();
        for first in 0..self.blocks.len() {
            if !taken[first] {
                let onward =
                    |&block: &usize| self.predicted(block).filter(|&next| ways_in[next] == 1);
                let path: Vec<usize> = std::iter::successors(Some(first), onward).collect();
                path.iter().for_each(|&block| taken[block] = true);
                superblocks.push(self.superblock(path));
            }
        }
        superblocks
    }

    /// The likely successor of a block. Loop exits are predicted not taken, and back edges taken.
    /// Otherwise a branch avoids dead ends such as `abort`, and otherwise it falls through.
    fn predicted(&self, index: usize) -> Option<usize> {
        let block = &self.blocks[index];
        block.successors.iter().copied().max_by_key(|&next| {
            let target = &self.blocks[next];
            let enters = target
                .innermost_loop
                .filter(|&l| self.loops[l].header == next);
            let is_back_edge = enters.is_some_and(|l| self.loops[l].latches.contains(&index));
            let depth = target.loop_depth - u32::from(enters.is_some() && !is_back_edge);
            let falls_through = target.start() == block.last().span().end();
            (
                depth,
                is_back_edge,
                !is_dead_end(target),
                falls_through,
                Reverse(target.start()),
            )
        })
    }

    fn superblock(&self, path: Vec<usize>) -> Superblock {
        let steps = path.iter().flat_map(|&block| &self.blocks[block].steps);
        let inputs = steps.rev().fold(RegisterSet::EMPTY, |later, step| {
            (later & step.keeps) | step.uses
        });
        let mut exits = Vec::new();
        for (position, &index) in path.iter().enumerate() {
            let (block, onward) = (&self.blocks[index], path.get(position + 1));
            let aside = block.successors.iter().filter(|&next| Some(next) != onward);
            let aside = aside
                .map(|&next| self.blocks[next].steps[0])
                .map(|step| (step.address, step.live));
            let last = block.last();
            let exit = |to, live| Exit {
                from: last.address,
                to,
                live,
            };
            exits.extend(
                aside
                    .chain(block.departures.iter().copied())
                    .map(|(to, live)| exit(Some(to), live)),
            );
            exits.extend(block.returns.then(|| exit(None, last.live)));
        }
        Superblock {
            blocks: path,
            inputs,
            exits,
        }
    }
}

fn is_dead_end(block: &Block) -> bool {
    block.successors.is_empty() && block.departures.is_empty() && !block.returns
}
