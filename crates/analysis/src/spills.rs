//! Finds where registers are stored to their slots in FRAM and reloaded from them, for checkpoints
//! that leave registers out.
//!
//! A backward fixed point finds the registers whose current values a checkpoint may rely on; each
//! definition of one is spilled. A forward fixed point finds those that may not have been loaded
//! since a restore; each use of one reloads it. Flags have no slot.

use crate::graph::{Node, NodeId, Role, Worklist};
use crate::paths::Paths;
use crate::{Analysis, Cut};
use brownout_isa::{Register, RegisterSet};
use brownout_units::Address;

const GENERAL: RegisterSet = RegisterSet::GENERAL;

/// The instructions that move registers to or from their slots. Both lists ascend.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spills {
    /// After the instruction or host call at this address, these registers go to their slots.
    pub stores: Vec<(Address, RegisterSet)>,
    /// Before the instruction at this address, each of these registers is reloaded from its slot,
    /// unless it has been set since the restore.
    pub reloads: Vec<(Address, RegisterSet)>,
}

impl Analysis {
    /// The spills and reloads. `omitted` gives the registers that a checkpoint at a cut leaves in
    /// their slots if they are live, and is empty where there is no checkpoint. A [`Cut::Inside`]
    /// comes after that instruction's store.
    ///
    /// In code that the analysis does not [reach](Self::reaches), every definition has to be
    /// stored.
    pub fn spills(&self, omitted: impl Fn(Cut) -> RegisterSet) -> Spills {
        let (graph, paths) = (&self.graph, self.paths());
        let relied_on = |id: NodeId| match graph[id].instruction {
            Some(_) => [
                omitted(Cut::Before(graph[id].address)) & self.liveness.live(id) & GENERAL,
                omitted(Cut::Inside(graph[id].address)) & self.live_after(id, &paths) & GENERAL,
            ],
            None => [RegisterSet::EMPTY; 2],
        };
        let sites: Vec<[RegisterSet; 2]> = graph.ids().map(relied_on).collect();
        let (owed, unloaded) = (
            self.owed_after(&sites, &paths),
            self.unloaded_before(&sites, &paths),
        );
        let list = |registers: &dyn Fn(NodeId) -> RegisterSet| {
            let all = graph.ids().map(|id| (graph[id].address, registers(id)));
            let mut list: Vec<_> = all.filter(|(_, registers)| !registers.is_empty()).collect();
            list.sort_by_key(|&(address, _)| address);
            list
        };
        Spills {
            stores: list(&|id| owed[id.index()] & defines(&graph[id])),
            reloads: list(&|id| unloaded[id.index()] & self.needs_loaded(id)),
        }
    }

    fn live_after(&self, id: NodeId, paths: &Paths) -> RegisterSet {
        if self.leaves_the_paths(id) {
            return GENERAL;
        }
        paths.onward[id.index()]
            .iter()
            .map(|&next| self.liveness.live(next))
            .collect()
    }

    /// What must be in the registers themselves for `id` to run.
    fn needs_loaded(&self, id: NodeId) -> RegisterSet {
        let node = &self.graph[id];
        match node.instruction {
            _ if self.leaves_the_paths(id) => GENERAL,
            Some(instruction) => instruction.uses(),
            // The two stand-ins for callees have no address.
            None if id <= NodeId::ANYWHERE => RegisterSet::EMPTY,
            None => node.transfer.uses,
        }
    }

    fn owed_after(&self, sites: &[[RegisterSet; 2]], paths: &Paths) -> Vec<RegisterSet> {
        let graph = &self.graph;
        let anywhere: RegisterSet = sites.iter().flatten().copied().collect();
        let seed = |id: NodeId| match self.leaves_the_paths(id) {
            true => anywhere,
            false => sites[id.index()][1],
        };
        let mut after: Vec<RegisterSet> = graph.ids().map(seed).collect();
        let mut pending: Worklist = graph.ids().collect();
        let by_handlers = self.relied_on_in_handlers(sites);
        while let Some(id) = pending.pop() {
            let mut before = (after[id.index()] - defines(&graph[id])) | sites[id.index()][0];
            if self.can_be_interrupted(id) {
                before |= by_handlers;
            }
            before &= self.liveness.live(id);
            for &earlier in &paths.backward[id.index()] {
                if !after[earlier.index()].contains(before) {
                    after[earlier.index()] |= before;
                    pending.push(earlier);
                }
            }
        }
        after
    }

    fn relied_on_in_handlers(&self, sites: &[[RegisterSet; 2]]) -> RegisterSet {
        self.handler_code()
            .iter()
            .flat_map(|id| sites[id.index()])
            .collect()
    }

    fn unloaded_before(&self, sites: &[[RegisterSet; 2]], paths: &Paths) -> Vec<RegisterSet> {
        let graph = &self.graph;
        let mut before: Vec<RegisterSet> = sites.iter().map(|site| site[0]).collect();
        let anywhere: RegisterSet = sites.iter().flatten().copied().collect();
        for id in &graph.handlers {
            before[id.index()] = anywhere;
        }
        let mut pending: Worklist = graph.ids().rev().collect();
        while let Some(id) = pending.pop() {
            let loaded = self.needs_loaded(id) | defines(&graph[id]);
            let after = (before[id.index()] - loaded) | sites[id.index()][1];
            // A checkpoint inside an instruction with unknown successors can resume anywhere.
            if self.leaves_the_paths(id) && !after.is_empty() {
                return vec![anywhere; graph.len()];
            }
            for &next in &paths.onward[id.index()] {
                if !before[next.index()].contains(after) {
                    before[next.index()] |= after;
                    pending.push(next);
                }
            }
        }
        before
    }
}

fn defines(node: &Node) -> RegisterSet {
    match node.instruction {
        Some(instruction) => instruction.defines() & GENERAL,
        None if node.role == Role::Return => Register::new(12).into(),
        None => RegisterSet::EMPTY,
    }
}
