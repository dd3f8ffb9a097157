//! The analysis of one program, and the questions that a run asks of it.

use crate::code::Code;
use crate::explore::explore;
use crate::graph::{Graph, Node, NodeId, Role, Unresolved};
use crate::liveness::{Liveness, TRACKED};
use crate::{Assumptions, Entry, Function, stack_pointer, status};
use brownout_firmware::Firmware;
use brownout_isa::{Core, Instruction, RegisterSet};
use brownout_units::{Address, Span};
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

/// A call, and where it returns to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallSite {
    /// The call instruction.
    pub call: Address,
    /// The address that it pushes.
    pub return_address: Address,
}

/// Control flow and liveness of a whole program.
///
/// Its sets hold r4-r15 and the four flags. At an address that it has not reached, all are live.
pub struct Analysis {
    pub(crate) core: Core,
    assumptions: Assumptions,
    pub(crate) graph: Graph,
    pub(crate) liveness: Liveness,
    /// Whether control can go where the analysis cannot follow.
    pub(crate) lost: bool,
    control_bits: Vec<u8>,
    /// For each return, the places that it can return to, ascending.
    return_sites: FxHashMap<NodeId, OnceLock<Vec<NodeId>>>,
    stack_pointers: OnceLock<Vec<Option<Address>>>,
}

impl Analysis {
    /// Analyses all the code that the vectors and `assumptions.entries` lead to.
    pub fn new(firmware: &Firmware, core: Core, assumptions: &Assumptions) -> Self {
        let graph = explore(&Code::new(firmware, core), assumptions);
        let lost = graph.open_entries.contains(&NodeId::POINTER);
        let returns = graph.ids().filter(|&id| graph[id].role == Role::Return);
        Self {
            core,
            assumptions: assumptions.clone(),
            liveness: Liveness::of(&graph),
            lost,
            control_bits: status::control_bits(&graph, lost),
            return_sites: returns.map(|id| (id, OnceLock::new())).collect(),
            stack_pointers: OnceLock::new(),
            graph,
        }
    }

    /// The named functions that the analysis does not reach, analysed as if anything might call
    /// them. They include the functions at which the program is taken to end, such as `exit`.
    pub fn unreached_functions(&self, firmware: &Firmware) -> Vec<Function> {
        let starts = firmware
            .functions()
            .iter()
            .map(|function| function.span.start);
        let mut rest = Assumptions {
            vectors: Span::default(),
            entries: starts.filter(|&start| !self.reaches(start)).collect(),
            ..self.assumptions.clone()
        };
        rest.ends.retain(|&(end, _)| firmware.word(end).is_none());
        if rest.entries.is_empty() {
            return Vec::new();
        }
        let mut functions = Self::new(firmware, self.core, &rest).functions(firmware);
        functions.retain(|function| !self.reaches(function.address));
        for function in &mut functions {
            function.entry = Entry::None;
        }
        functions
    }

    /// What is live just before the instruction at `pc`, with what interrupt handlers need.
    #[inline]
    pub fn live_at(&self, pc: Address) -> RegisterSet {
        self.graph
            .at(pc)
            .map_or(TRACKED, |id| self.liveness.live(id))
    }

    /// What is live on entry to `callee` when `return_address` is on top of the stack, whether it
    /// was called directly, through a pointer or by a tail call. None if nothing known returns there.
    #[inline]
    pub fn live_at_call(&self, callee: Address, return_address: Address) -> Option<RegisterSet> {
        let callee = self.with_return_address_on_top(callee)?;
        self.call_before(return_address)?;
        let live = self.liveness.before[callee.index()].live(self.live_at(return_address));
        Some((live | self.liveness.everywhere) & self.liveness.live(callee))
    }

    /// Whether the function at `entry` returns by RETA, so that its return address has 20 bits.
    #[inline]
    pub fn returns_far(&self, entry: Address) -> bool {
        self.graph
            .at(entry)
            .is_some_and(|id| self.graph[id].summary.returns.far)
    }

    /// Whether GIE or a sleep bit can be set at `pc`.
    #[inline]
    pub fn control_bits_at(&self, pc: Address) -> bool {
        self.graph
            .at(pc)
            .is_none_or(|id| self.control_bits[id.index()] != 0)
    }

    pub(crate) fn can_be_interrupted(&self, id: NodeId) -> bool {
        let enabled = u16::from(self.control_bits[id.index()]) & brownout_isa::status::GIE != 0;
        enabled && !self.graph.handlers.is_empty()
    }

    /// SP just before the instruction at `pc`, if it is the same on every path.
    pub fn constant_sp_at(&self, pc: Address) -> Option<Address> {
        let id = self.graph.at(pc).filter(|_| !self.lost)?;
        self.stack_pointers
            .get_or_init(|| stack_pointer::constants(&self.graph))[id.index()]
    }

    /// SP on entry to `callee` with `return_address` on top of the stack, if that is always the same.
    pub fn constant_sp_at_call(&self, callee: Address, return_address: Address) -> Option<Address> {
        self.with_return_address_on_top(callee)?;
        let call = self.call_before(return_address)?;
        let pushed = call.instruction?.width().stack_bytes();
        Some(self.constant_sp_at(call.address)?.offset(-(pushed as i32)))
    }

    /// SP at a checkpoint at `pc`, if it is constant. With the `return_address` of a checkpoint
    /// call, only that caller is considered.
    pub fn constant_sp_at_site(
        &self,
        pc: Address,
        return_address: Option<Address>,
    ) -> Option<Address> {
        let at_call = return_address.and_then(|to| self.constant_sp_at_call(pc, to));
        at_call.or_else(|| self.constant_sp_at(pc))
    }

    fn with_return_address_on_top(&self, pc: Address) -> Option<NodeId> {
        self.graph
            .at(pc)
            .filter(|&id| self.graph[id].sp.stack_offset() == Some(0))
    }

    /// The call that returns to `return_address`.
    fn call_before(&self, return_address: Address) -> Option<&Node> {
        let ways_in = &self.graph[self.graph.at(return_address)?].predecessors;
        ways_in
            .iter()
            .map(|&id| &self.graph[id])
            .find(|node| node.role == Role::Call)
    }

    /// Whether the analysis allowed for `instruction` running at `pc`.
    pub fn expects_instruction(&self, pc: Address, instruction: &Instruction) -> bool {
        self.graph.at(pc).map_or(self.lost, |id| {
            self.graph[id]
                .instruction
                .is_none_or(|known| known == *instruction)
        })
    }

    /// Whether the analysis allowed for the computed jump, call or return at `from` going to `to`.
    pub fn expects_edge(&self, from: Address, to: Address) -> bool {
        let graph = &self.graph;
        let Some(from) = graph.at(from) else {
            return self.lost;
        };
        let (node, target) = (&graph[from], graph.at(to));
        match (node.role, node.instruction) {
            (Role::Unresolved(_), _) | (_, None) => true,
            (Role::Return, _) if self.liveness.open[from.index()] => true,
            (Role::Return, Some(Instruction::Reti)) => target.is_some() || self.lost,
            (Role::Return, _) => self
                .return_sites(from)
                .binary_search_by_key(&to, |&site| graph[site].address)
                .is_ok(),
            (Role::Plain, _) if graph.has_edge(from, NodeId::POINTER) => {
                graph[NodeId::POINTER].role != Role::Plain
                    || target.is_some_and(|to| {
                        graph.has_edge(NodeId::POINTER, to) || graph.has_edge(from, to)
                    })
            }
            (Role::Plain, _) => target.is_some_and(|to| graph.has_edge(from, to)),
            (Role::Call, Some(call)) => node.callees.iter().any(|&callee| {
                graph[callee].role == Role::Unresolved(Unresolved::Call)
                    || target.is_some_and(|to| {
                        to == callee
                            || (callee == NodeId::POINTER
                                && graph.has_edge(callee, to)
                                && graph[to].summary.returns.suit(call.width()))
                    })
            }),
        }
    }

    /// The places that the return `id` can go to, by address: those after each call that can lead
    /// to it.
    pub(crate) fn return_sites(&self, id: NodeId) -> &[NodeId] {
        self.return_sites[&id].get_or_init(|| {
            let calls = self.graph.calls_reaching(id).into_iter();
            let mut sites: Vec<_> = calls
                .flat_map(|call| self.graph[call].successors.iter().copied())
                .collect();
            sites.sort_by_key(|&site| self.graph[site].address);
            sites
        })
    }

    /// The calls that can lead to `entry`: directly, through a pointer or by a tail call.
    pub fn calls_to(&self, entry: Address) -> Vec<CallSite> {
        let calls = self
            .graph
            .at(entry)
            .into_iter()
            .flat_map(|id| self.graph.calls_reaching(id));
        calls
            .map(|call| &self.graph[call])
            .map(|call| CallSite {
                call: call.address,
                return_address: call.next(),
            })
            .collect()
    }

    /// Every RETI, ascending.
    pub fn interrupt_returns(&self) -> Vec<Address> {
        self.addresses_where(|instruction| *instruction == Instruction::Reti)
    }

    /// Every RET and RETA, ascending.
    pub fn returns(&self) -> Vec<Address> {
        self.addresses_where(|instruction| instruction.flow() == brownout_isa::Flow::Return)
    }

    /// Whether any MSP430X instruction can be reached, so that registers may hold 20 bits.
    pub fn uses_extended(&self) -> bool {
        !self.addresses_where(Instruction::is_extended).is_empty()
    }

    /// The instructions that can be reached and pass `test`, ascending.
    pub fn addresses_where(&self, test: impl Fn(&Instruction) -> bool) -> Vec<Address> {
        let nodes = self.graph.nodes().iter();
        let found = nodes.filter(|node| node.instruction.as_ref().is_some_and(&test));
        let mut addresses: Vec<_> = found.map(|node| node.address).collect();
        addresses.sort_unstable();
        addresses
    }

    /// The instructions that close a loop, such that every cycle has one. Ascending.
    pub fn latches(&self) -> Vec<Address> {
        let (_, retreating) =
            crate::order::depth_first(self.graph.len(), self.graph.ids().map(NodeId::index), |n| {
                self.graph.nodes()[n].successors.iter().map(|id| id.index())
            });
        let mut latches: Vec<_> = retreating
            .iter()
            .map(|&(from, _)| self.graph.nodes()[from].address)
            .collect();
        latches.sort_unstable();
        latches.dedup();
        latches
    }

    /// Whether any known path leads to `pc`.
    pub fn reaches(&self, pc: Address) -> bool {
        self.graph
            .at(pc)
            .is_some_and(|id| self.graph[id].instruction.is_some())
    }

    /// The places where the analysis had to treat everything as live, ascending.
    pub fn unresolved(&self) -> Vec<(Address, Unresolved)> {
        let mut places = Vec::new();
        for node in self.graph.nodes() {
            match node.role {
                Role::Unresolved(why @ Unresolved::Call) => {
                    places.extend(node.ways_in().map(|from| (self.graph[from].address, why)));
                }
                Role::Unresolved(why) => places.push((node.address, why)),
                _ => {}
            }
        }
        places.sort_by_key(|&(address, _)| address);
        places.dedup_by_key(|&mut (address, _)| address);
        places
    }
}
