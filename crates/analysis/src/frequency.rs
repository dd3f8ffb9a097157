//! How often, and in what order, instructions can be expected to run.

use crate::Analysis;
use crate::graph::{NodeId, Worklist};
use crate::order::depth_first;
use brownout_firmware::Firmware;

/// The greatest loop depth that a callee inherits. Without a limit, recursion would increase it for
/// ever.
const DEEPEST_CALL: u32 = 8;

impl Analysis {
    /// For each node, its loop depth, including the loops around the most deeply nested call that
    /// leads to it.
    pub(crate) fn depths(&self, firmware: &Firmware) -> Vec<u32> {
        let graph = &self.graph;
        let mut own = vec![0; graph.len()];
        for block in self
            .functions(firmware)
            .iter()
            .flat_map(|function| &function.blocks)
        {
            for id in block.steps.iter().filter_map(|step| graph.at(step.address)) {
                own[id.index()] = block.loop_depth;
            }
        }
        let mut inherited = vec![0; graph.len()];
        let mut pending: Worklist = graph.ids().rev().collect();
        while let Some(id) = pending.pop() {
            let depth = inherited[id.index()];
            let in_callee = (depth + own[id.index()]).min(DEEPEST_CALL);
            let onward = graph[id].successors.iter().map(|&next| (next, depth));
            for (next, depth) in
                onward.chain(graph[id].callees.iter().map(|&callee| (callee, in_callee)))
            {
                if inherited[next.index()] < depth {
                    inherited[next.index()] = depth;
                    pending.push(next);
                }
            }
        }
        own.iter()
            .zip(inherited)
            .map(|(own, inherited)| own + inherited)
            .collect()
    }

    /// Every node, each after those that lead to it unless they close a loop.
    pub(crate) fn in_running_order(&self) -> impl Iterator<Item = NodeId> {
        let ids: Vec<NodeId> = self.graph.ids().collect();
        let (postorder, _) = depth_first(ids.len(), 0..ids.len(), |n| {
            let node = &self.graph.nodes()[n];
            node.successors
                .iter()
                .chain(&node.callees)
                .map(|id| id.index())
        });
        postorder.into_iter().rev().map(move |n| ids[n])
    }
}
