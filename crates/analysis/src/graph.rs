//! The control-flow graph of a whole program, with one node for each instruction.

use crate::liveness::Transfer;
use crate::summary::Summary;
use crate::value::Value;
use brownout_isa::{Instruction, Register};
use brownout_units::{Address, Cancellation};
use smallvec::SmallVec;
use std::fmt;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NodeId(u32);

impl NodeId {
    /// The callee of a call through a pointer. It leads to every function whose address is taken.
    pub(crate) const POINTER: Self = Self(0);
    /// The callee of a call that could go anywhere.
    pub(crate) const ANYWHERE: Self = Self(1);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Why the analysis cannot tell where control goes, and so takes everything to be live.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unresolved {
    /// A computed jump that is not through a jump table.
    Jump,
    /// A call to an address that is computed, or through a pointer when no function's address is taken.
    Call,
    /// A return whose address may not be the one that the call pushed.
    Return,
    /// The image has no legal instruction here.
    Code,
}

impl fmt::Display for Unresolved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Jump => "the jump's target is computed",
            Self::Call => "the call's target is computed",
            Self::Return => "the return may not go to its caller",
            Self::Code => "the file has no instruction here",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Goes on to its successors, if it has any.
    Plain,
    /// Enters one of its callees. Its successor, if they can return, is the instruction after it.
    Call,
    /// Goes back to whatever called or was interrupted.
    Return,
    Unresolved(Unresolved),
}

pub(crate) type Edges = SmallVec<[NodeId; 2]>;

pub(crate) struct Node {
    pub(crate) address: Address,
    /// `None` for an end, a host call, missing code, and the nodes `POINTER` and `ANYWHERE`.
    pub(crate) instruction: Option<Instruction>,
    pub(crate) role: Role,
    pub(crate) successors: Edges,
    pub(crate) predecessors: Edges,
    pub(crate) callees: Edges,
    pub(crate) callers: Edges,
    pub(crate) transfer: Transfer,
    pub(crate) summary: Summary,
    /// SP before the instruction.
    pub(crate) sp: Value,
    /// The values of the base registers of its two operands.
    pub(crate) bases: [Value; 2],
    /// The registers that are constants before the instruction. Recorded only where it may lead
    /// into a loop.
    pub(crate) constants: Box<[(Register, u32)]>,
}

impl Node {
    /// The calls and the other instructions that lead to it.
    pub(crate) fn ways_in(&self) -> impl Iterator<Item = NodeId> {
        self.callers.iter().chain(&self.predecessors).copied()
    }

    /// The address after it.
    pub(crate) fn next(&self) -> Address {
        let size = self.instruction.map_or(0, |instruction| instruction.size());
        self.address.offset(size as i32)
    }
}

pub(crate) struct Graph {
    nodes: Vec<Node>,
    /// The node at each address. It starts as zeroes, so only the pages that are used take memory.
    by_address: Vec<Option<NonZeroU32>>,
    pub(crate) reset: Option<NodeId>,
    pub(crate) handlers: Vec<NodeId>,
    /// Places that are entered from outside, or from where the analysis lost track.
    pub(crate) open_entries: Vec<NodeId>,
}

impl Graph {
    pub(crate) fn new() -> Self {
        let mut graph = Self {
            nodes: Vec::new(),
            by_address: vec![None; Address::SPACE as usize],
            reset: None,
            handlers: Vec::new(),
            open_entries: Vec::new(),
        };
        graph.push(Address::default(), None);
        graph.push(Address::default(), None);
        graph
    }

    fn push(&mut self, address: Address, instruction: Option<Instruction>) -> NodeId {
        self.nodes.push(Node {
            address,
            instruction,
            role: Role::Plain,
            successors: Edges::new(),
            predecessors: Edges::new(),
            callees: Edges::new(),
            callers: Edges::new(),
            transfer: Transfer::default(),
            summary: Summary::default(),
            sp: Value::Opaque,
            bases: [Value::Opaque; 2],
            constants: Box::default(),
        });
        NodeId(self.nodes.len() as u32 - 1)
    }

    pub(crate) fn add(&mut self, address: Address, instruction: Option<Instruction>) -> NodeId {
        let id = self.push(address, instruction);
        self.by_address[address.index()] = NonZeroU32::new(id.0);
        id
    }

    #[inline]
    pub(crate) fn at(&self, address: Address) -> Option<NodeId> {
        self.by_address
            .get(address.index())?
            .map(|id| NodeId(id.get()))
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub(crate) fn has_edge(&self, from: NodeId, to: NodeId) -> bool {
        let (forward, backward) = (&self[from].successors, &self[to].predecessors);
        if forward.len() < backward.len() {
            forward.contains(&to)
        } else {
            backward.contains(&from)
        }
    }

    pub(crate) fn connect(&mut self, from: NodeId, to: NodeId) {
        if !self.has_edge(from, to) {
            self[from].successors.push(to);
            self[to].predecessors.push(from);
        }
    }

    pub(crate) fn connect_call(&mut self, call: NodeId, callee: NodeId) {
        if !self[call].callees.contains(&callee) {
            self[call].callees.push(callee);
            self[callee].callers.push(call);
        }
    }

    /// The calls that can be the innermost active call when control is at `id`.
    pub(crate) fn calls_reaching(&self, id: NodeId) -> Vec<NodeId> {
        let mut seen = rustc_hash::FxHashSet::from_iter([id]);
        let (mut pending, mut calls) = (vec![id], Vec::new());
        while let Some(id) = pending.pop() {
            calls.extend(&self[id].callers);
            pending.extend(self[id].predecessors.iter().filter(|&&p| seen.insert(p)));
        }
        calls.sort_unstable_by_key(|&call| self[call].address);
        calls.dedup();
        calls
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;
    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl IndexMut<NodeId> for Graph {
    #[inline]
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.index()]
    }
}

/// A stack of nodes to visit again, which holds each node at most once.
#[derive(Default)]
pub(crate) struct Worklist {
    stack: Vec<NodeId>,
    held: Vec<bool>,
}

impl Worklist {
    pub(crate) fn push(&mut self, id: NodeId) {
        if self.held.len() <= id.index() {
            self.held.resize(id.index() + 1, false);
        }
        if !std::mem::replace(&mut self.held[id.index()], true) {
            self.stack.push(id);
        }
    }

    pub(crate) fn pop(&mut self) -> Option<NodeId> {
        Cancellation::poll();
        let id = self.stack.pop()?;
        self.held[id.index()] = false;
        Some(id)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.stack.is_empty()
    }
}

impl FromIterator<NodeId> for Worklist {
    fn from_iter<I: IntoIterator<Item = NodeId>>(ids: I) -> Self {
        let mut list = Self::default();
        ids.into_iter().for_each(|id| list.push(id));
        list
    }
}
