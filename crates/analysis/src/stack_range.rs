//! The least and the most that SP can be at each instruction, with no interrupt under way.

use crate::Analysis;
use crate::graph::{NodeId, Worklist};
use crate::value::Value;
use brownout_isa::{DoubleOp, Instruction, Operand, Register, Width};
use brownout_units::Address;
use std::collections::BTreeSet;

type Range = (i64, i64);

const ANY: Range = (i64::MIN / 2, i64::MAX / 2);

/// Recursion would widen a range without end, so one that has grown this often becomes [`ANY`].
const MOST_WIDENINGS: u8 = 32;

/// The values of SP in one program.
pub struct StackRanges<'a> {
    analysis: &'a Analysis,
    /// For each node, SP on entry to its function.
    on_entry: Vec<Option<Range>>,
}

fn absolute(sp: Value, (least, most): Range) -> Range {
    match sp {
        Value::Constant(value) => (value.into(), value.into()),
        Value::Stack(offset) => (least + i64::from(offset), most + i64::from(offset)),
        _ => ANY,
    }
}

impl<'a> StackRanges<'a> {
    /// Computes the ranges by a forward fixed point.
    pub fn new(analysis: &'a Analysis) -> Self {
        let graph = &analysis.graph;
        let roots = (graph.handlers.iter().chain(&graph.open_entries)).chain(&graph.reset);
        Self::from_roots(analysis, &Vec::from_iter(roots.copied()), ANY)
    }

    /// The ranges in the code that `roots` lead to, if they are entered with SP in `first`.
    fn from_roots(analysis: &'a Analysis, roots: &[NodeId], first: Range) -> Self {
        let graph = &analysis.graph;
        let (mut on_entry, mut widenings) = (vec![None; graph.len()], vec![0; graph.len()]);
        let mut pending: Worklist = roots.iter().copied().collect();
        (roots.iter()).for_each(|root| on_entry[root.index()] = Some(first));
        while let Some(id) = pending.pop() {
            let (node, entry) = (&graph[id], on_entry[id.index()].unwrap_or(ANY));
            let width = node.instruction.map_or(Width::Word, |call| call.width());
            let pushed = Value::Stack(-(width.stack_bytes() as i32));
            let in_callee = absolute(pushed, absolute(node.sp, entry));
            let onward = node.successors.iter().map(|&next| (next, entry));
            for (next, more) in onward.chain(node.callees.iter().map(|&it| (it, in_callee))) {
                let (known, count) = (&mut on_entry[next.index()], &mut widenings[next.index()]);
                let joined = known.map_or(more, |it| (it.0.min(more.0), it.1.max(more.1)));
                if *known != Some(joined) && *count <= MOST_WIDENINGS {
                    *count += 1;
                    *known = Some(if *count > MOST_WIDENINGS { ANY } else { joined });
                    pending.push(next);
                }
            }
        }
        Self { analysis, on_entry }
    }

    /// The least and the most that SP is before the instruction at `pc`, if that is known.
    pub fn at(&self, pc: Address) -> Option<[Address; 2]> {
        let id = (self.analysis.graph.at(pc)).filter(|_| !self.analysis.lost)?;
        let (least, most) = absolute(self.analysis.graph[id].sp, self.on_entry[id.index()]?);
        let address = |sp: i64| u32::try_from(sp & !1).ok().map(Address);
        Some([address(least)?, address(most)?])
    }
}

impl Analysis {
    /// The lowest address that the stack can reach, with every handler and outside call nested
    /// once at the deepest point. `None` if the code does not bound it, as with recursion or
    /// several stacks.
    pub fn lowest_sp(&self) -> Option<Address> {
        /// What an interrupt pushes, and a call that the host serves.
        const UNSEEN: i64 = 8;
        let graph = &self.graph;
        let lowest = |root: NodeId, sp: i64| {
            let ranges = StackRanges::from_roots(self, &[root], (sp, sp));
            let entries = graph
                .ids()
                .filter_map(|id| Some((id, ranges.on_entry[id.index()]?)));
            let least = entries.map(|(id, entry)| absolute(graph[id].sp, entry).0);
            least.fold(sp, i64::min) - UNSEEN
        };
        let loaded = |id: NodeId| match graph[id].instruction? {
            Instruction::Double {
                op: DoubleOp::Mov,
                destination: Operand::Register(Register::SP),
                ..
            } => match graph[*graph[id].successors.first()?].sp {
                Value::Constant(top) => Some(top),
                _ => None,
            },
            _ => None,
        };
        let tops = BTreeSet::from_iter(graph.ids().filter_map(loaded));
        let reset = graph.reset.filter(|_| !self.lost && tops.len() == 1)?;
        let others = BTreeSet::from_iter(graph.handlers.iter().chain(&graph.open_entries));
        let nested = others.into_iter().map(|&root| lowest(root, 0));
        let sp = nested.fold(lowest(reset, Address::SPACE.into()), i64::saturating_add);
        u32::try_from(sp).ok().map(Address)
    }
}
