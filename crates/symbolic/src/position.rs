//! Orders paths by how far they have come. The path that is furthest behind is stepped first, so
//! that paths meet where their branches join.
//!
//! A position is the stack of calls and loops that a path is in, with each loop's iteration.
//! Nothing here affects whether a proof is sound, only how many paths it takes.

use crate::executor::Turn;
use brownout_analysis::Function;
use brownout_isa::{Operand, RegisterSet};
use brownout_units::{Address, hash_of};
use rustc_hash::FxHashMap;
use std::cmp::Ordering;
use std::rc::Rc;

/// Added to the rank of code that a function has jumped out to, so that it sorts after all of the
/// function's own code.
const TAIL: u32 = 1 << 31;

/// The rank of address 0 in code that the analysis has not found.
const UNKNOWN: u32 = 1 << 30;

/// Firmware that switches stacks never returns from some calls, so the oldest are forgotten.
const MAX_LEVELS: usize = 256;

/// The order of paths at one instruction: in a handler that interrupts it, at the instruction, then
/// in its callee.
const IN_HANDLER: u32 = 0;
const AT: u32 = 1;
const IN_CALLEE: u32 = 2;

struct Place {
    /// The instruction's number in reverse postorder.
    rank: u32,
    function: Address,
    /// The ranks of the headers of its loops, the outermost first.
    loops: Rc<[u32]>,
    is_join: bool,
    /// In an irreducible function, the live registers that it uses as pointers.
    pointers: Option<RegisterSet>,
}

/// The registers that `function` uses as pointers, if it is irreducible (it has a cycle with two
/// entries). Iteration counts then say little, so paths are told apart by those registers.
fn pointers(function: &Function) -> Option<RegisterSet> {
    let is_header = |block| function.loops.iter().any(|it| it.header == block);
    let mut blocks = function.blocks.iter().enumerate();
    let is_irreducible = blocks.any(|(index, block)| {
        block
            .successors
            .iter()
            .any(|&it| it <= index && !is_header(it))
    });
    let steps = function.blocks.iter().flat_map(|it| &it.steps);
    is_irreducible.then(|| {
        steps
            .flat_map(|it| it.instruction.operands())
            .filter_map(Operand::base)
            .collect()
    })
}

/// The place of each instruction.
pub(crate) struct Order(FxHashMap<Address, Place>);

impl Order {
    pub(crate) fn new(functions: &[Function]) -> Self {
        let (mut places, mut next) = (FxHashMap::default(), 0);
        for function in functions {
            let (mut ranks, mut ways_in) = (Vec::new(), vec![0; function.blocks.len()]);
            for block in &function.blocks {
                ranks.push(next);
                next += block.steps.len() as u32;
                block.successors.iter().for_each(|&it| ways_in[it] += 1);
            }
            let pointers = pointers(function);
            for (index, block) in function.blocks.iter().enumerate() {
                let outwards =
                    std::iter::successors(block.innermost_loop, |&it| function.loops[it].parent);
                let headers = Vec::from_iter(outwards.map(|it| ranks[function.loops[it].header]));
                let loops: Rc<[u32]> = headers.into_iter().rev().collect();
                places.extend(block.steps.iter().zip(ranks[index]..).map(|(step, rank)| {
                    let is_join = rank == ranks[index] && ways_in[index] != 1;
                    (
                        step.address,
                        Place {
                            rank,
                            function: function.address,
                            loops: loops.clone(),
                            is_join,
                            pointers: pointers.map(|it| it & step.live),
                        },
                    )
                }));
            }
        }
        Self(places)
    }
}

/// How control has come to an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entry {
    Call,
    Interrupt,
    Other,
}

#[derive(Clone)]
struct Level {
    /// The rank of the call, or of the loop's header.
    rank: u32,
    turn: u32,
    /// Whether this level takes part in the order of paths.
    counts: bool,
    /// For a call: SP on entry, and the callee.
    frame: Option<(Address, Address)>,
    /// For a loop: an earlier iteration, to compare the current one with.
    earlier: Option<Rc<Turn>>,
}

#[derive(Clone, Default)]
pub(crate) struct Position {
    levels: Vec<Level>,
    rank: u32,
    /// Whether other paths may come here too.
    pub(crate) is_join: bool,
    /// Paths with different known values in one of these registers are in different iterations.
    pub(crate) pointers: RegisterSet,
}

impl Position {
    fn key(&self) -> impl Iterator<Item = (u32, u32)> {
        let levels = self
            .levels
            .iter()
            .filter(|it| it.counts)
            .map(|it| (it.rank, it.turn));
        levels.chain([(self.rank, AT)])
    }

    pub(crate) fn compare(&self, other: &Self) -> Ordering {
        self.key().cmp(other.key())
    }

    fn frame(&self) -> Option<(usize, (Address, Address))> {
        let mut levels = self.levels.iter().enumerate().rev();
        levels.find_map(|(index, level)| Some((index, level.frame?)))
    }

    /// Moves to `pc`. If that begins another iteration of a loop, returns its number.
    pub(crate) fn go(
        &mut self,
        order: &Order,
        entry: Entry,
        pc: Address,
        sp: Address,
    ) -> Option<u32> {
        let (place, mut may_turn) = (order.0.get(&pc), true);
        self.is_join = place.is_none_or(|it| it.is_join);
        let pointers = place.and_then(|it| it.pointers);
        self.pointers = pointers.unwrap_or_default();
        if entry != Entry::Other {
            self.levels
                .drain(..self.levels.len().saturating_sub(MAX_LEVELS));
            let turn = if entry == Entry::Call {
                IN_CALLEE
            } else {
                IN_HANDLER
            };
            self.levels.push(Level {
                rank: self.rank,
                turn,
                counts: true,
                frame: Some((sp, pc)),
                earlier: None,
            });
        }
        while let Some((index, _)) = self.frame().filter(|(_, frame)| frame.0 < sp) {
            may_turn = self.levels[index].turn != IN_HANDLER;
            self.levels.truncate(index);
            self.is_join = true;
        }
        let (base, callee) = self
            .frame()
            .map_or((0, None), |(index, frame)| (index + 1, Some(frame.1)));
        let tail = TAIL * u32::from(place.map(|it| it.function) != callee);
        self.rank = place.map_or(UNKNOWN + pc.0, |it| it.rank) + tail;
        let loops = place.map_or(&[][..], |it| &it.loops);
        let shared = self.levels[base..].iter().zip(loops);
        let shared = shared
            .take_while(|(level, header)| level.rank == *header + tail)
            .count();
        self.levels.truncate(base + shared);
        let entered = loops[shared..].iter().map(|it| Level {
            rank: it + tail,
            turn: 0,
            counts: pointers.is_none(),
            frame: None,
            earlier: None,
        });
        self.levels.extend(entered);
        let has_turned = may_turn && shared > 0 && shared == loops.len();
        let innermost = self
            .levels
            .last_mut()
            .filter(|it| has_turned && it.rank == self.rank)?;
        innermost.turn = innermost.turn.saturating_add(1);
        Some(innermost.turn)
    }

    /// The earlier iteration that the innermost loop remembers. The path must be in a loop.
    pub(crate) fn earlier_turn(&mut self) -> &mut Option<Rc<Turn>> {
        &mut self.levels.last_mut().expect("it is in a loop").earlier
    }

    /// Prepares the position for a checkpoint: every loop counts in the order, and iterations from
    /// `limit` on are treated as one. Returns whether any loop has reached `limit`.
    pub(crate) fn saturate(&mut self, limit: u32) -> bool {
        self.levels
            .iter_mut()
            .for_each(|it| (it.turn, it.counts, it.earlier) = (it.turn.min(limit), true, None));
        self.levels.iter().any(|it| it.turn == limit)
    }

    /// A hash of the position without its iteration counts.
    pub(crate) fn shape(&self) -> u64 {
        hash_of(&Vec::from_iter(self.key().map(|it| it.0)))
    }
}
