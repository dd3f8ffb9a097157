//! The bound of a loop that counts in registers from a constant to a constant.
//!
//! The instructions that every iteration runs are executed on the registers whose values are known,
//! until a jump is sure to leave the loop. A register that the rest of the loop may write becomes
//! unknown.

use super::nest::{Nest, is_called};
use crate::graph::{Graph, NodeId};
use brownout_isa::{Flags, Instruction, Numbers, Operand, RegisterSet, Repeat, alu};
use brownout_units::Cancellation;

/// A 16-bit counter has had every value after this many iterations.
const MOST_REPEATS: u64 = 1 << 16;

/// The most instructions that are executed for one loop before the search for its bound gives up.
const MOST_STEPS: u64 = 1 << 21;

/// The most instructions between two loops, for the second to use the register values that the
/// first has left.
const LONGEST_GAP: usize = 8;

#[derive(Clone, Default)]
struct Known {
    members: RegisterSet,
    values: [u32; 16],
    flags: Flags<bool>,
}

impl Nest<'_> {
    /// The most times that a loop goes back to its header before it is left, if the code shows
    /// that.
    pub fn found_repeats(&self, index: usize) -> Option<u64> {
        let longest = |most: u64, id| Some(self.count(index, self.known_after(id))?.0.max(most));
        let mut entries = self.entries(index).peekable();
        entries.peek()?;
        entries.try_fold(0, longest)
    }

    /// The instructions that lead to a loop's header from outside it.
    fn entries(&self, index: usize) -> impl Iterator<Item = NodeId> {
        let (graph, cycle) = (&self.analysis.graph, &self.cycles[index]);
        let ways_in = graph[cycle.header].predecessors.iter().copied();
        ways_in.filter(move |&id| !cycle.has(id))
    }

    /// What is known after `entry`. Start-up code clears .bss with the pointer that its copy of
    /// .data has left, so a counted loop just before is followed too.
    fn known_after(&self, entry: NodeId) -> Known {
        let graph = &self.analysis.graph;
        let only_before = |&id: &NodeId| match graph[id].predecessors[..] {
            [before] if !is_called(graph, id) => Some(before),
            _ => None,
        };
        let line =
            Vec::from_iter(std::iter::successors(Some(entry), only_before).take(LONGEST_GAP));
        let left_by_loop = (1..line.len()).find_map(|at| {
            let index =
                self.homes[line[at].index()].filter(|&it| !self.cycles[it].has(line[at - 1]))?;
            let cycle = &self.cycles[index];
            let leaves = |id: &&NodeId| graph[**id].successors.iter().any(|&to| !cycle.has(to));
            let [first] = Vec::from_iter(self.entries(index))[..] else {
                return None;
            };
            (cycle.members.iter().filter(leaves).count() == 1).then_some(())?;
            let (_, mut known) = self.count(index, Known::after(graph, first))?;
            line[..at]
                .iter()
                .rev()
                .for_each(|&id| known.execute(graph, id));
            Some(known)
        });
        let mut known = left_by_loop.unwrap_or_default();
        let constants = Known::after(graph, entry);
        for register in (constants.members & RegisterSet::GENERAL).registers() {
            known.members |= register;
            known.values[register.index()] = constants.values[register.index()];
        }
        known
    }

    /// The most times that a loop repeats if it is entered with the `known` registers, and what is
    /// known when it exits.
    fn count(&self, index: usize, mut known: Known) -> Option<(u64, Known)> {
        Cancellation::poll();
        let (graph, cycle) = (&self.analysis.graph, &self.cycles[index]);
        if !cycle.is_natural || cycle.parts.is_empty() || is_called(graph, cycle.header) {
            return None;
        }
        let spine = self.spine(index);
        let mut sorted = spine.clone();
        sorted.sort_unstable();
        let others = (cycle.members.iter()).filter(|id| sorted.binary_search(id).is_err());
        let unsteady: RegisterSet = others.map(|&id| written(graph, id)).collect();
        // Each instruction of the spine, with the registers that may be written between it and the
        // next.
        let nexts = spine.iter().cycle().skip(1);
        let steps = Vec::from_iter(spine.iter().zip(nexts).map(|(&id, next)| {
            let mut onward = graph[id].successors.iter();
            match onward.all(|to| to == next || !cycle.has(*to)) {
                true => (id, RegisterSet::EMPTY),
                false => (id, unsteady),
            }
        }));
        for turn in 0..=MOST_REPEATS.min(MOST_STEPS / steps.len() as u64) {
            let mut is_tested = false;
            for &(id, forgotten) in &steps {
                if graph[id].successors.iter().any(|&to| !cycle.has(to))
                    && let Some(next) = known.after_jump(graph, id)
                {
                    if !cycle.has(next) {
                        return Some((turn, known));
                    }
                    is_tested = true;
                }
                known.execute(graph, id);
                known.members -= forgotten;
            }
            is_tested.then_some(())?;
        }
        None
    }
}

/// The registers that the instruction `id` and its callees may change.
fn written(graph: &Graph, id: NodeId) -> RegisterSet {
    let node = &graph[id];
    let Some(instruction) = node.instruction else {
        return crate::TRACKED;
    };
    let by_callees = node.callees.iter().map(|&id| match graph[id].summary {
        summary if summary.lost => crate::TRACKED,
        summary => summary.clobbers | RegisterSet::FLAGS,
    });
    by_callees.fold(instruction.defines(), |all, more| all | more)
}

impl Known {
    fn after(graph: &Graph, id: NodeId) -> Self {
        let mut known = Self::default();
        for &(register, value) in &graph[id].constants {
            known.members |= register;
            known.values[register.index()] = value;
        }
        known.forget_wide_values();
        known.execute(graph, id);
        known
    }

    /// Forgets values above 16 bits. A callee that saves a register as a word counts as preserving
    /// it, but clears its upper four bits.
    fn forget_wide_values(&mut self) {
        for register in (self.members & RegisterSet::GENERAL).registers() {
            if self.values[register.index()] > u16::MAX.into() {
                self.members -= register;
            }
        }
    }

    /// Where the jump `id` goes, if it is one and its flags are known.
    fn after_jump(&self, graph: &Graph, id: NodeId) -> Option<NodeId> {
        let Instruction::Jump { condition, target } = graph[id].instruction? else {
            return None;
        };
        self.members.contains(condition.flags()).then_some(())?;
        graph.at(match condition.holds(Numbers, self.flags) {
            true => target,
            false => graph[id].next(),
        })
    }

    fn execute(&mut self, graph: &Graph, id: NodeId) {
        let before = self.clone();
        self.members -= written(graph, id);
        if !graph[id].callees.is_empty() {
            self.forget_wide_values();
        }
        let Some(Instruction::Double {
            op,
            width,
            source,
            destination,
            form,
        }) = graph[id].instruction
        else {
            return;
        };
        if form.repeat() != Repeat::ONCE {
            return;
        }
        let value = |operand: Operand| match operand {
            Operand::Register(register) => {
                (before.members.contains(register)).then(|| before.values[register.index()])
            }
            _ => operand.value(width),
        };
        // The cores differ in how a pointer is incremented past 64 KiB, so such a value stays
        // unknown.
        if let Operand::Increment(base) = source
            && destination != base.into()
            && let Some(next) = value(base.into()).map(|it| it + width.step(base))
            && next <= u16::MAX.into()
        {
            self.members |= base;
            self.values[base.index()] = next;
        }
        let old = value(destination).or((!op.reads_destination()).then_some(0));
        if let (Operand::Register(register), Some(source), Some(old)) =
            (destination, value(source), old)
            && RegisterSet::GENERAL.contains(register)
            && !op.reads_carry()
        {
            let outcome = alu::double(Numbers, op, width, source, old, before.flags);
            self.flags = outcome.flags;
            self.members |= written(graph, id) & op.flags();
            if op.writes_destination() {
                self.members |= register;
                self.values[register.index()] = outcome.value;
            }
        }
    }
}
