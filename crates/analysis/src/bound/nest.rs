//! Every cycle of the graph, as loops inside loops.
//!
//! A loop is a strongly connected set of instructions, and its header one at which it is entered.
//! The loops inside it are what stays connected without the edges to that header. Unlike natural
//! loops, these cover irreducible flow too.

use crate::Analysis;
use crate::dominators::Dominators;
use crate::graph::{Graph, NodeId};
use crate::order::depth_first;
use brownout_units::{Address, Cancellation};
use rustc_hash::FxHashMap;

/// Each level takes another pass over its instructions, so a loop that is nested deeper than this
/// is not decomposed.
const DEEPEST: usize = 24;

#[derive(Clone, Copy)]
pub(super) enum Part {
    Node(NodeId),
    Loop(usize),
}

pub(super) struct Cycle {
    pub(super) header: NodeId,
    /// All its nodes, ascending.
    pub(super) members: Vec<NodeId>,
    /// Its nodes and inner loops, each after its successors, so the header is last. Empty if the
    /// loop is nested too deep.
    pub(super) parts: Vec<Part>,
    /// Whether it is entered only at its header.
    pub(super) is_natural: bool,
    pub(super) parent: Option<usize>,
}

/// The loops of a program, numbered from 0.
pub struct Nest<'a> {
    pub(super) analysis: &'a Analysis,
    pub(super) cycles: Vec<Cycle>,
    pub(super) outermost: Vec<Part>,
    /// For each node, the innermost loop that it is in.
    pub(super) homes: Vec<Option<usize>>,
}

impl Cycle {
    pub(super) fn has(&self, id: NodeId) -> bool {
        self.members.binary_search(&id).is_ok()
    }
}

impl<'a> Nest<'a> {
    /// Finds the loops of `analysis`.
    pub fn new(analysis: &'a Analysis) -> Self {
        let mut nest = Self {
            analysis,
            cycles: Vec::new(),
            outermost: Vec::new(),
            homes: vec![None; analysis.graph.len()],
        };
        nest.outermost = nest.take_apart(&Vec::from_iter(analysis.graph.ids()), None, 0);
        nest
    }

    /// The indices of the loops.
    pub fn loops(&self) -> std::ops::Range<usize> {
        0..self.cycles.len()
    }

    /// The first instruction of a loop.
    pub fn header(&self, index: usize) -> Address {
        self.analysis.graph[self.cycles[index].header].address
    }

    /// The instructions that jump back to a loop's header.
    pub fn latches(&self, index: usize) -> impl Iterator<Item = Address> {
        let (graph, cycle) = (&self.analysis.graph, &self.cycles[index]);
        let ways_in = graph[cycle.header].predecessors.iter();
        ways_in
            .filter(|&&id| cycle.has(id))
            .map(|&id| graph[id].address)
    }

    fn take_apart(&mut self, nodes: &[NodeId], parent: Option<usize>, depth: usize) -> Vec<Part> {
        Cancellation::poll();
        let graph = &self.analysis.graph;
        let open = parent.map(|index| self.cycles[index].header);
        let mut parts = Vec::new();
        for members in components(graph, nodes, open) {
            if let [id] = members[..]
                && (Some(id) == open || !graph.has_edge(id, id))
            {
                parts.push(Part::Node(id));
                continue;
            }
            let is_entry = |id: &NodeId| {
                let is_outside = |from| members.binary_search(from).is_err();
                is_called(graph, *id) || graph[*id].predecessors.iter().any(is_outside)
            };
            let entries = Vec::from_iter(members.iter().copied().filter(is_entry));
            let index = self.cycles.len();
            (members.iter()).for_each(|id| self.homes[id.index()] = Some(index));
            self.cycles.push(Cycle {
                header: *entries.first().unwrap_or(&members[0]),
                members: members.clone(),
                parts: Vec::new(),
                is_natural: entries.len() == 1,
                parent,
            });
            if depth < DEEPEST {
                self.cycles[index].parts = self.take_apart(&members, Some(index), depth + 1);
            }
            parts.push(Part::Loop(index));
        }
        parts
    }

    /// The loop's *spine*: the nodes that run exactly once in each whole iteration, in the order in
    /// which they run.
    pub(super) fn spine(&self, index: usize) -> Vec<NodeId> {
        let (graph, cycle) = (&self.analysis.graph, &self.cycles[index]);
        let local = |id: &NodeId| cycle.members.binary_search(id).ok();
        // An extra vertex stands for the header as the end of an iteration.
        let (root, end) = (local(&cycle.header).unwrap_or(0), cycle.members.len());
        let mut successors = vec![Vec::new(); end + 1];
        let mut predecessors = successors.clone();
        for (from, &id) in cycle.members.iter().enumerate() {
            for to in graph[id].successors.iter().filter_map(local) {
                let to = if to == root { end } else { to };
                successors[from].push(to);
                predecessors[to].push(from);
            }
        }
        let above = Dominators::of(root, &successors, &predecessors).immediate;
        let chain = std::iter::successors(Some(above[end]), |&at| (at != root).then(|| above[at]));
        let mut spine = Vec::from_iter(chain.map(|at| cycle.members[at]));
        spine.retain(|id| self.homes[id.index()] == Some(index));
        spine.reverse();
        spine
    }
}

/// Whether control can get to `id` other than from its predecessors.
pub(super) fn is_called(graph: &Graph, id: NodeId) -> bool {
    !graph[id].callers.is_empty()
        || graph.reset == Some(id)
        || graph.handlers.contains(&id)
        || graph.open_entries.contains(&id)
}

/// The strongly connected sets of `nodes` without the edges to `open`, each ascending and after
/// those that it leads to. This is Kosaraju's algorithm.
fn components(graph: &Graph, nodes: &[NodeId], open: Option<NodeId>) -> Vec<Vec<NodeId>> {
    let numbers: FxHashMap<NodeId, usize> = nodes.iter().copied().zip(0..).collect();
    let local = |id: &NodeId| numbers.get(id).copied();
    let (postorder, _) = depth_first(nodes.len(), 0..nodes.len(), |at| {
        let onward = graph[nodes[at]].successors.iter();
        onward.filter(|&&id| Some(id) != open).filter_map(local)
    });
    let (mut is_taken, mut components) = (vec![false; nodes.len()], Vec::new());
    for &root in postorder.iter().rev() {
        let (mut pending, mut members) = (vec![root], Vec::new());
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut is_taken[at], true) {
                members.push(nodes[at]);
                if Some(nodes[at]) != open {
                    pending.extend(graph[nodes[at]].predecessors.iter().filter_map(local));
                }
            }
        }
        members.sort_unstable();
        components.extend((!members.is_empty()).then_some(members));
    }
    components.reverse();
    components
}
