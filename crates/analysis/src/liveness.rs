//! Which registers and flags are live before each instruction.
//!
//! The lattice is a set of r4-r15, C, Z, N and V, and of the stack slots in which r4-r15 are saved.
//! A backward fixed point gives each instruction two such sets, which between them describe the rest
//! of its function for any caller: what is *needed* whoever called, and what is *kept* until the
//! return. A call applies its callee's pair to what is live after it, so callers stay apart. A
//! forward fixed point then gives each instruction what its function's callers want back:
//!
//! `live = needed | (kept & wanted)`

use crate::graph::{Graph, NodeId, Role, Worklist};
use brownout_isa::RegisterSet;
use std::ops::BitOr;

/// The registers and flags whose liveness is tracked. PC and SP are always live, and SR's other
/// bits have an analysis of their own.
pub const TRACKED: RegisterSet = RegisterSet::GENERAL.union(RegisterSet::FLAGS);

/// The bytes that an interrupt pushes.
const INTERRUPT_FRAME: u8 = 4;

/// What one instruction does to liveness.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Transfer {
    pub(crate) uses: RegisterSet,
    pub(crate) defines: RegisterSet,
    /// The registers that it pushes into their slots. They are not among `uses`.
    pub(crate) saves: RegisterSet,
    /// The registers that it pops from their own slots.
    pub(crate) restores: RegisterSet,
    /// The registers whose slots it may read in any other way.
    pub(crate) reads_saved: RegisterSet,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Places {
    pub(crate) registers: RegisterSet,
    pub(crate) slots: RegisterSet,
}

impl Places {
    fn before(self, transfer: &Transfer) -> Self {
        Self {
            registers: (self.registers - transfer.defines) | (self.slots & transfer.saves),
            slots: (self.slots - transfer.saves) | (self.registers & transfer.restores),
        }
    }
}

impl BitOr for Places {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self {
            registers: self.registers | other.registers,
            slots: self.slots | other.slots,
        }
    }
}

/// What the rest of a function does with the values that it has at one point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Demand {
    pub(crate) needed: Places,
    pub(crate) kept: Places,
}

impl Demand {
    /// The live registers, given what is live once the function has returned.
    pub(crate) fn live(self, wanted: RegisterSet) -> RegisterSet {
        self.needed.registers | (self.kept.registers & wanted)
    }

    /// Merges `other`, and returns whether that added anything.
    fn absorb(&mut self, other: Self) -> bool {
        let joined = Self {
            needed: self.needed | other.needed,
            kept: self.kept | other.kept,
        };
        std::mem::replace(self, joined) != joined
    }
}

pub(crate) struct Liveness {
    pub(crate) before: Vec<Demand>,
    /// What is live after any return that can end the running function.
    pub(crate) wanted: Vec<RegisterSet>,
    /// Whether that return may go anywhere at all.
    pub(crate) open: Vec<bool>,
    /// What interrupt handlers read of the code that they interrupt.
    pub(crate) everywhere: RegisterSet,
}

impl Liveness {
    pub(crate) fn of(graph: &Graph) -> Self {
        let mut liveness = Self {
            before: demands(graph),
            wanted: vec![RegisterSet::EMPTY; graph.len()],
            open: vec![false; graph.len()],
            everywhere: RegisterSet::EMPTY,
        };
        let handlers = graph.handlers.iter();
        liveness.everywhere = handlers
            .map(|&id| liveness.handler_needs(graph, id))
            .collect();
        liveness.spread_wants(graph);
        liveness
    }

    #[inline]
    pub(crate) fn live(&self, id: NodeId) -> RegisterSet {
        self.before[id.index()].live(self.wanted[id.index()]) | self.everywhere
    }

    pub(crate) fn handler_needs(&self, graph: &Graph, handler: NodeId) -> RegisterSet {
        let summary = graph[handler].summary;
        if summary.lost || summary.exposes_caller || summary.reach > INTERRUPT_FRAME {
            return TRACKED;
        }
        // Entry clears SR, so the interrupted flags can be seen only on the stack.
        let registers = self.before[handler.index()].needed.registers - RegisterSet::FLAGS;
        if summary.reach > 0 || summary.exposes_frame {
            registers | RegisterSet::FLAGS
        } else {
            registers
        }
    }

    fn spread_wants(&mut self, graph: &Graph) {
        let mut pending: Worklist = graph.ids().rev().collect();
        for &id in graph
            .handlers
            .iter()
            .chain(&graph.open_entries)
            .chain(&graph.reset)
        {
            self.wanted[id.index()] = TRACKED;
        }
        for &id in graph.open_entries.iter().chain(&graph.reset) {
            self.open[id.index()] = true;
        }
        while let Some(id) = pending.pop() {
            let (node, wanted, open) = (&graph[id], self.wanted[id.index()], self.open[id.index()]);
            let mut after_call = RegisterSet::EMPTY;
            for &next in &node.successors {
                let known = (self.wanted[next.index()], self.open[next.index()]);
                self.wanted[next.index()] |= wanted;
                self.open[next.index()] |= open;
                if known != (known.0 | wanted, known.1 | open) {
                    pending.push(next);
                }
                after_call |= self.before[next.index()].live(wanted);
            }
            for &callee in &node.callees {
                if !self.wanted[callee.index()].contains(after_call) {
                    self.wanted[callee.index()] |= after_call;
                    pending.push(callee);
                }
            }
        }
    }
}

fn demands(graph: &Graph) -> Vec<Demand> {
    let mut before = vec![Demand::default(); graph.len()];
    let mut after = before.clone();
    let mut pending: Worklist = graph.ids().collect();
    while let Some(id) = pending.pop() {
        let node = &graph[id];
        let mut demand = after[id.index()];
        match node.role {
            Role::Return => demand.kept.registers = TRACKED,
            Role::Call => {
                let callees = node.callees.iter().map(|callee| before[callee.index()]);
                let rest = demand;
                demand.needed.registers = callees
                    .clone()
                    .map(|c| c.live(rest.needed.registers))
                    .collect();
                demand.kept.registers = callees
                    .map(|c| c.kept.registers & rest.kept.registers)
                    .collect();
            }
            Role::Plain | Role::Unresolved(_) => {}
        }
        let transfer = &node.transfer;
        let own = Places {
            registers: transfer.uses,
            slots: transfer.reads_saved,
        };
        demand = Demand {
            needed: demand.needed.before(transfer) | own,
            kept: demand.kept.before(transfer),
        };
        if before[id.index()].absorb(demand) {
            for &earlier in &node.predecessors {
                if after[earlier.index()].absorb(demand) {
                    pending.push(earlier);
                }
            }
            node.callers.iter().for_each(|&call| pending.push(call));
        }
    }
    before
}
