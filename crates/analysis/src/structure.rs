//! Groups instructions into blocks, functions and loops.
//!
//! A function is what an entry dominates. Code that several entries lead to, such as a shared
//! epilogue, is dominated by none of them, and so becomes a function of its own.

use crate::Analysis;
use crate::dominators::Dominators;
use crate::function::{Block, BlockInstruction, Entry, Function, Loop};
use crate::graph::{NodeId, Role};
use crate::liveness::TRACKED;
use brownout_firmware::Firmware;
use brownout_isa::{Flow, RegisterSet};
use brownout_units::Span;

/// All the blocks of a program. The vertex after the last is a root that leads to every entry.
struct Blocks {
    nodes: Vec<Vec<NodeId>>,
    successors: Vec<Vec<usize>>,
    predecessors: Vec<Vec<usize>>,
}

impl Analysis {
    /// Every function that can run, ascending. Symbols only add entries; none are needed.
    pub fn functions(&self, firmware: &Firmware) -> Vec<Function> {
        self.functions_ignoring(firmware, Span::default())
    }

    /// The same, where the code in `spliced` begins a function only if it is called or a vector leads to it.
    /// Code that is spliced into a function is then a part of it, and does not cut its loops apart.
    pub fn functions_ignoring(&self, firmware: &Firmware, spliced: Span) -> Vec<Function> {
        let mut entries = self.entries(firmware);
        for id in self.graph.ids() {
            let is_spliced = spliced.contains(self.graph[id].address);
            entries[id.index()]
                .take_if(|it| is_spliced && matches!(it, Entry::Jump | Entry::Pointer));
        }
        let blocks = self.blocks(&entries);
        let root = blocks.nodes.len();
        let dominators = Dominators::of(root, &blocks.successors, &blocks.predecessors);

        // For each block, its function and its index there.
        let mut homes = vec![(0, 0); root];
        let mut members: Vec<Vec<usize>> = Vec::new();
        for &block in &dominators.order[1..] {
            let function = match dominators.immediate[block] {
                above if above == root => {
                    members.push(Vec::new());
                    members.len() - 1
                }
                above => homes[above].0,
            };
            homes[block] = (function, members[function].len());
            members[function].push(block);
        }

        let mut functions: Vec<Function> = (members.iter().enumerate())
            .map(|(function, members)| {
                let local =
                    |block: usize| homes.get(block).filter(|h| h.0 == function).map(|h| h.1);
                let head = blocks.nodes[members[0]][0];
                let own = members.iter().map(|&block| {
                    let successors = blocks.successors[block]
                        .iter()
                        .filter_map(|&next| local(next));
                    let starts = |next: &usize| blocks.nodes[*next][0];
                    let inside = blocks.successors[block]
                        .iter()
                        .filter(|&&b| local(b).is_some());
                    let mut built = self.block(&blocks.nodes[block], inside.map(starts).collect());
                    built.successors = successors.collect();
                    built.dominator = local(dominators.immediate[block]);
                    built
                });
                let entry = entries[head.index()].unwrap_or(Entry::Jump);
                let mut function = self.function(head, entry, own.collect());
                find_loops(&mut function, |a, b| {
                    dominators.dominates(members[a], members[b])
                });
                function
            })
            .collect();
        functions.sort_by_key(|function| function.address);
        functions
    }

    fn entries(&self, firmware: &Firmware) -> Vec<Option<Entry>> {
        let graph = &self.graph;
        let called = |id: NodeId| (!graph[id].callers.is_empty()).then_some(Entry::Call);
        let mut entries: Vec<_> = graph.ids().map(called).collect();
        let named = firmware
            .functions()
            .iter()
            .filter_map(|f| graph.at(f.span.start));
        for id in named.chain(graph.open_entries.iter().copied()) {
            entries[id.index()].get_or_insert(Entry::Jump);
        }
        for (ids, entry) in [
            (&graph[NodeId::POINTER].successors[..], Entry::Pointer),
            (&graph.handlers[..], Entry::Interrupt),
            (graph.reset.as_slice(), Entry::Reset),
        ] {
            ids.iter().for_each(|id| entries[id.index()] = Some(entry));
        }
        entries
    }

    fn blocks(&self, entries: &[Option<Entry>]) -> Blocks {
        let graph = &self.graph;
        let is_code = |id: &NodeId| graph[*id].instruction.is_some();
        let continues = |id: NodeId| match graph[id].predecessors[..] {
            [before] if entries[id.index()].is_none() => {
                graph[before].instruction.is_some_and(|i| {
                    matches!(i.flow(), Flow::Next | Flow::Call(_) | Flow::ComputedCall)
                })
            }
            _ => false,
        };
        let next = |&id: &NodeId| {
            graph[id]
                .successors
                .first()
                .copied()
                .filter(|next| is_code(next) && continues(*next))
        };
        let heads = graph.ids().filter(|id| is_code(id) && !continues(*id));
        let nodes: Vec<Vec<NodeId>> = heads
            .map(|head| std::iter::successors(Some(head), next).collect())
            .collect();
        let mut block_at = vec![None; graph.len()];
        for (block, nodes) in nodes.iter().enumerate() {
            block_at[nodes[0].index()] = Some(block);
        }

        let onward = |nodes: &Vec<NodeId>| {
            let last = &graph[nodes[nodes.len() - 1]];
            last.successors
                .iter()
                .filter_map(|next| block_at[next.index()])
                .collect()
        };
        let mut successors: Vec<Vec<usize>> = nodes.iter().map(onward).collect();
        let entered = (0..nodes.len()).filter(|&block| entries[nodes[block][0].index()].is_some());
        successors.push(entered.collect());
        let mut predecessors = vec![Vec::new(); successors.len()];
        // The root comes first, which settles an entry's dominator at once.
        for (block, successors) in successors.iter().enumerate().rev() {
            successors
                .iter()
                .for_each(|&next| predecessors[next].push(block));
        }
        Blocks {
            nodes,
            successors,
            predecessors,
        }
    }

    /// A block, with its place in its function left blank. `inside` are its successors there.
    fn block(&self, nodes: &[NodeId], inside: Vec<NodeId>) -> Block {
        let last = &self.graph[nodes[nodes.len() - 1]];
        let outside = last
            .successors
            .iter()
            .filter(|&&next| !inside.contains(&next) && next != NodeId::POINTER);
        Block {
            steps: nodes.iter().filter_map(|&id| self.step(id)).collect(),
            successors: Vec::new(),
            departures: outside
                .map(|&id| (self.graph[id].address, self.liveness.live(id)))
                .collect(),
            returns: matches!(last.role, Role::Return | Role::Unresolved(_))
                || last.successors.contains(&NodeId::POINTER),
            dominator: None,
            innermost_loop: None,
            loop_depth: 0,
        }
    }

    fn step(&self, id: NodeId) -> Option<BlockInstruction> {
        let node = &self.graph[id];
        let (mut uses, mut defines) = (node.transfer.uses, node.transfer.defines);
        let mut keeps = if node.role == Role::Call {
            RegisterSet::EMPTY
        } else {
            TRACKED - defines
        };
        for callee in &node.callees {
            let demand = self.liveness.before[callee.index()];
            uses |= demand.needed.registers;
            keeps |= demand.kept.registers;
            defines |= self.graph[*callee].summary.clobbers | (TRACKED - demand.kept.registers);
        }
        let live = self.liveness.live(id);
        Some(BlockInstruction {
            address: node.address,
            instruction: node.instruction?,
            live,
            uses: uses | (node.transfer.saves & live),
            defines,
            keeps,
            control_bits: self.control_bits_at(node.address),
        })
    }

    fn function(&self, head: NodeId, entry: Entry, blocks: Vec<Block>) -> Function {
        let (node, demand) = (&self.graph[head], self.liveness.before[head.index()]);
        let entry_flags = if entry == Entry::Interrupt {
            RegisterSet::FLAGS
        } else {
            RegisterSet::EMPTY
        };
        Function {
            address: node.address,
            entry,
            blocks,
            loops: Vec::new(),
            returns: node.summary.returns.any() || node.summary.lost,
            needs: demand.needed.registers - entry_flags,
        }
    }
}

fn find_loops(function: &mut Function, dominates: impl Fn(usize, usize) -> bool) {
    let blocks = &mut function.blocks;
    let mut predecessors = vec![Vec::new(); blocks.len()];
    for (index, block) in blocks.iter().enumerate() {
        block
            .successors
            .iter()
            .for_each(|&next| predecessors[next].push(index));
    }
    // An outer header dominates an inner one, so it comes first, and the inner loop overwrites its
    // blocks' entries.
    for header in 0..blocks.len() {
        let ways_in = predecessors[header].iter().copied();
        let latches: Vec<usize> = ways_in.filter(|&from| dominates(header, from)).collect();
        if latches.is_empty() {
            continue;
        }
        let (this, depth) = (Some(function.loops.len()), blocks[header].loop_depth + 1);
        let parent = blocks[header].innermost_loop;
        let mut pending = latches.clone();
        pending.push(header);
        while let Some(index) = pending.pop() {
            let block = &mut blocks[index];
            if block.innermost_loop != this {
                (block.innermost_loop, block.loop_depth) = (this, depth);
                if index != header {
                    pending.extend(&predecessors[index]);
                }
            }
        }
        function.loops.push(Loop {
            header,
            latches,
            depth,
            parent,
        });
    }
}
