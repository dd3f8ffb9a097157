//! Why a register or a flag is live: the nearest later instruction that needs it.
//!
//! The search follows the value forwards, into callees, through its stack slot and back to callers,
//! along just the paths on which the fixed point found it live.

use crate::Analysis;
use crate::graph::{NodeId, Role};
use crate::liveness::Places;
use brownout_isa::{Instruction, RegisterSet};
use brownout_units::{Address, Cancellation};
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::VecDeque;

/// The way in which a value is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Need {
    /// An instruction reads it.
    Read,
    /// It has been pushed, and from this instruction on its slot may be read.
    Slot,
    /// The program ends with it as the exit code, or the host takes it as an argument.
    Host,
    /// The analysis cannot tell what follows this place.
    Unresolved,
    /// It is still there at this return, and the analysis does not know the code that follows.
    Return,
    /// This interrupt handler may see it.
    Interrupt,
}

/// Where a value is needed, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Witness {
    /// The place.
    pub address: Address,
    /// The instruction there, if the file has one.
    pub instruction: Option<Instruction>,
    /// How the value is needed there.
    pub need: Need,
}

/// Where the search has followed the value to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Position {
    node: NodeId,
    in_slot: bool,
    /// Whether it is inside a call that the search entered, whose return the caller follows.
    in_callee: bool,
}

impl Analysis {
    /// Why `member`, one register or flag, is live at `pc`. None if it is not, or `pc` is unknown.
    pub fn witness(&self, pc: Address, member: RegisterSet) -> Option<Witness> {
        let start = self.graph.at(pc)?;
        self.search(start, false, member)
            .or_else(|| self.handler_witness(member))
    }

    /// Why `member` is in [`Self::live_at_call`].
    pub fn witness_at_call(
        &self,
        callee: Address,
        return_address: Address,
        member: RegisterSet,
    ) -> Option<Witness> {
        self.search(self.graph.at(callee)?, true, member)
            .or_else(|| self.witness(return_address, member))
    }

    fn handler_witness(&self, member: RegisterSet) -> Option<Witness> {
        let mut handlers = self.graph.handlers.iter();
        let handler = handlers.find(|&&id| {
            self.liveness
                .handler_needs(&self.graph, id)
                .contains(member)
        });
        handler.map(|&id| self.witness_of(id, Need::Interrupt))
    }

    fn witness_of(&self, id: NodeId, need: Need) -> Witness {
        let node = &self.graph[id];
        Witness {
            address: node.address,
            instruction: node.instruction,
            need,
        }
    }

    fn is_live(&self, at: Position, member: RegisterSet) -> bool {
        let has = |places: Places| {
            if at.in_slot {
                places.slots
            } else {
                places.registers
            }
            .contains(member)
        };
        let demand = self.liveness.before[at.node.index()];
        let is_wanted = !at.in_callee && self.liveness.wanted[at.node.index()].contains(member);
        has(demand.needed) || (is_wanted && has(demand.kept))
    }

    fn search(&self, node: NodeId, in_callee: bool, member: RegisterSet) -> Option<Witness> {
        let graph = &self.graph;
        let start = Position {
            node,
            in_slot: false,
            in_callee,
        };
        let mut pending = VecDeque::from_iter(self.is_live(start, member).then_some(start));
        let mut seen = FxHashSet::from_iter([start]);
        let mut last_return = None;
        while let Some(at) = pending.pop_front() {
            Cancellation::poll();
            if let Some(need) = self.need(at, member) {
                return Some(self.witness_of(at.node, need));
            }
            let (node, transfer) = (&graph[at.node], graph[at.node].transfer);
            let mut go = |nodes: &[NodeId], in_slot, in_callee| {
                let onward = nodes.iter().map(|&node| Position {
                    node,
                    in_slot,
                    in_callee,
                });
                pending.extend(onward.filter(|&at| self.is_live(at, member) && seen.insert(at)));
            };
            let (moves, ends) = if at.in_slot {
                (transfer.restores, transfer.saves)
            } else {
                (transfer.saves, transfer.defines)
            };
            if moves.contains(member) {
                go(&node.successors, !at.in_slot, at.in_callee);
            }
            match node.role {
                Role::Call if !at.in_slot => {
                    go(&node.callees, false, true);
                    let mut callees = node
                        .callees
                        .iter()
                        .map(|id| self.liveness.before[id.index()]);
                    if callees.any(|callee| callee.kept.registers.contains(member)) {
                        go(&node.successors, false, at.in_callee);
                    }
                }
                Role::Return => {
                    last_return = Some(at.node);
                    go(self.return_sites(at.node), false, false);
                }
                _ if !ends.contains(member) => go(&node.successors, at.in_slot, at.in_callee),
                _ => {}
            }
        }
        last_return.map(|id| self.witness_of(id, Need::Return))
    }

    fn need(&self, at: Position, member: RegisterSet) -> Option<Need> {
        let node = &self.graph[at.node];
        if node.role != Role::Return && self.leaves_the_paths(at.node) {
            Some(Need::Unresolved)
        } else if at.in_slot {
            node.transfer
                .reads_saved
                .contains(member)
                .then_some(Need::Slot)
        } else {
            let need = if node.instruction.is_some() {
                Need::Read
            } else {
                Need::Host
            };
            node.transfer.uses.contains(member).then_some(need)
        }
    }
}
