//! The graph as execution follows it: from a call into its callees, and from a return to every
//! place that it can return to. Interrupts are no part of it.

use crate::Analysis;
use crate::graph::{Edges, NodeId, Role};
use brownout_isa::Instruction;
use brownout_units::Address;

pub(crate) struct Paths {
    pub(crate) onward: Vec<Edges>,
    pub(crate) backward: Vec<Edges>,
}

impl Analysis {
    pub(crate) fn paths(&self) -> Paths {
        let graph = &self.graph;
        let onward = graph.ids().map(|id| match graph[id].role {
            Role::Call => graph[id].callees.clone(),
            Role::Return => Edges::from_slice(self.return_sites(id)),
            Role::Plain | Role::Unresolved(_) => graph[id].successors.clone(),
        });
        let onward: Vec<Edges> = onward.collect();
        let mut backward = vec![Edges::new(); graph.len()];
        for id in graph.ids() {
            for next in &onward[id.index()] {
                backward[next.index()].push(id);
            }
        }
        Paths { onward, backward }
    }

    /// The addresses that can run next after the instruction at `pc`, which must not be a return.
    /// An unknown successor is given as an address that the analysis does not
    /// [reach](Self::reaches).
    pub fn next_after(&self, pc: Address) -> Vec<Address> {
        let graph = &self.graph;
        let Some(id) = graph.at(pc).filter(|&id| !self.leaves_the_paths(id)) else {
            return vec![Address(Address::SPACE)];
        };
        let next = match graph[id].role {
            Role::Call => &graph[id].callees,
            _ => &graph[id].successors,
        };
        let code = next.iter().flat_map(|id| match *id {
            NodeId::POINTER => &graph[NodeId::POINTER].successors[..],
            _ => std::slice::from_ref(id),
        });
        code.map(|&id| graph[id].address).collect()
    }

    /// All that can run between the entry to an interrupt and its return.
    pub(crate) fn handler_code(&self) -> Vec<NodeId> {
        let (mut seen, mut code) = (vec![false; self.graph.len()], Vec::new());
        let mut pending = self.graph.handlers.clone();
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut seen[id.index()], true) {
                code.push(id);
                pending.extend(
                    self.graph[id]
                        .successors
                        .iter()
                        .chain(&self.graph[id].callees),
                );
            }
        }
        code
    }

    /// Whether control may go from `id` to code that is not among its successors in [`Paths`].
    pub(crate) fn leaves_the_paths(&self, id: NodeId) -> bool {
        let node = &self.graph[id];
        let is_unresolved = |id: &NodeId| matches!(self.graph[*id].role, Role::Unresolved(_));
        match node.role {
            Role::Return => {
                self.liveness.open[id.index()] || node.instruction == Some(Instruction::Reti)
            }
            Role::Unresolved(_) => true,
            Role::Call => node.callees.iter().any(is_unresolved),
            Role::Plain => node
                .successors
                .iter()
                .any(|next| is_unresolved(next) && self.graph[*next].instruction.is_none()),
        }
    }
}
