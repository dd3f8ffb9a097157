//! The least and the most that SP can be at each instruction, with no interrupt under way.

use crate::Analysis;
use crate::graph::Worklist;
use crate::value::Value;
use brownout_isa::Width;
use brownout_units::Address;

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
        let (mut on_entry, mut widenings) = (vec![None; graph.len()], vec![0; graph.len()]);
        let roots = (graph.handlers.iter().chain(&graph.open_entries)).chain(&graph.reset);
        let mut pending: Worklist = roots.clone().copied().collect();
        roots.for_each(|root| on_entry[root.index()] = Some(ANY));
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
