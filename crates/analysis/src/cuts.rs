//! Places checkpoints, called *cuts*, between every read and each later write that may change what
//! it read.
//!
//! The algorithm begins with a cut before every instruction, and then removes cuts, the most often
//! executed first. A cut can go if nothing that was read since the previous cuts is written before
//! the next ones. Both sets only grow, so the work is nearly linear. Finally, each remaining cut
//! moves back to where the fewest registers are live.
//!
//! A read counts even if a write precedes it, so a timer's checkpoint can be added anywhere.
//! Instruction fetches, DMA and a debugger's writes are not counted.

use crate::access::{is_static, sp_change};
use crate::cells::Cells;
use crate::graph::{NodeId, Role};
use crate::paths::Paths;
use crate::placement::saved;
use crate::{Analysis, Location};
use brownout_firmware::Firmware;
use brownout_isa::Instruction;
use brownout_units::{Address, Cancellation, Span};
use std::cmp::Reverse;

/// A place for a checkpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cut {
    /// Before the instruction at this address.
    Before(Address),
    /// After that instruction's reads and before its writes, if it has any.
    Inside(Address),
}

impl Cut {
    /// The instruction's address.
    pub fn address(self) -> Address {
        let (Self::Before(address) | Self::Inside(address)) = self;
        address
    }
}

/// One instruction. Its sets are relative to SP as it is before it.
#[derive(Clone, Copy, Default)]
struct Site {
    reads: Cells,
    sp_change: Option<i32>,
    cut_before: bool,
    cut_inside: bool,
    /// What may have been read since the last cut, on arrival at this instruction.
    behind: Cells,
    /// What may be written between here and the next cut, including by this instruction.
    ahead: Cells,
}

impl Site {
    fn read_by_its_end(&self) -> Cells {
        match (self.cut_inside, self.cut_before) {
            (true, _) => Cells::default(),
            (false, true) => self.reads,
            (false, false) => self.reads | self.behind,
        }
    }

    fn written_from_its_start(&self) -> Cells {
        if self.cut_inside {
            Cells::default()
        } else {
            self.ahead
        }
    }
}

struct Cutter {
    paths: Paths,
    sites: Vec<Site>,
}

impl Analysis {
    /// Cuts that leave no write-after-read on the stack or in `memory`, ascending.
    ///
    /// An interrupt needs two more checkpoints: before its pushes, and after its RETI.
    ///
    /// The cuts are valid for the code that the analysis [reaches](Self::reaches). Every
    /// instruction that leads to other code has a cut inside it, and each instruction of that code
    /// needs one too.
    pub fn cuts(&self, firmware: &Firmware, memory: &[Span]) -> Vec<Cut> {
        let graph = &self.graph;
        let mut cutter = Cutter {
            paths: self.paths(),
            sites: graph
                .ids()
                .map(|id| self.site(id, firmware, memory))
                .collect(),
        };
        graph.ids().for_each(|id| cutter.spread(id));
        let depths = self.depths(firmware);
        let mut order: Vec<NodeId> = self.in_running_order().collect();
        order.sort_by_key(|id| Reverse(depths[id.index()]));
        for &id in &order {
            let site = &mut cutter.sites[id.index()];
            if !site.behind.meets(site.written_from_its_start()) {
                site.cut_before = false;
                cutter.spread(id);
            }
        }

        let mut cuts = Vec::new();
        for id in graph.ids() {
            let site = &cutter.sites[id.index()];
            cuts.extend(site.cut_inside.then_some(Cut::Inside(graph[id].address)));
            if site.cut_before {
                let cost = |at: &NodeId| {
                    let control_bits = self.control_bits_at(graph[*at].address);
                    saved(self.liveness.live(*at), control_bits).len()
                };
                let best = cutter
                    .earlier_places(id, self)
                    .min_by_key(cost)
                    .unwrap_or(id);
                cuts.push(Cut::Before(graph[best].address));
            }
        }
        cuts.sort_by_key(|&cut| (cut.address(), cut));
        cuts
    }

    fn site(&self, id: NodeId, firmware: &Firmware, memory: &[Span]) -> Site {
        let (node, accesses) = (&self.graph[id], self.accesses(id));
        let add = |cells: Cells, location: Location| match location {
            Location::Fixed(span) if memory.iter().all(|part| part.overlap(span).is_none()) => {
                cells
            }
            Location::Fixed(span) => cells | Cells::of(location, is_static(firmware, span)),
            _ => cells | Cells::of(location, false),
        };
        let reads = accesses.reads.into_iter().fold(Cells::default(), add);
        let writes = accesses.write.into_iter().fold(Cells::default(), add);
        let escapes = self.leaves_the_paths(id) && node.instruction != Some(Instruction::Reti);
        Site {
            reads,
            sp_change: sp_change(node),
            cut_before: node.instruction.is_some(),
            cut_inside: node.instruction.is_some() && (escapes || reads.meets(writes)),
            behind: Cells::default(),
            ahead: writes,
        }
    }
}

impl Cutter {
    /// Propagates reads forwards and writes backwards from `id`, as far as the cuts allow.
    fn spread(&mut self, id: NodeId) {
        Cancellation::poll();
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            let site = &self.sites[id.index()];
            let read = site.read_by_its_end().seen_from(site.sp_change);
            for &next in &self.paths.onward[id.index()] {
                let site = &mut self.sites[next.index()];
                if grow(&mut site.behind, read) && !site.cut_before {
                    pending.push(next);
                }
            }
        }
        pending.push(id);
        while let Some(id) = pending.pop() {
            let site = self.sites[id.index()];
            if site.cut_before {
                continue;
            }
            for &earlier in &self.paths.backward[id.index()] {
                let before = &mut self.sites[earlier.index()];
                let written = site
                    .written_from_its_start()
                    .seen_from(before.sp_change.map(|bytes| -bytes));
                if grow(&mut before.ahead, written) {
                    pending.push(earlier);
                }
            }
        }
    }

    /// `id`, and the places in the straight line before it where its cut would serve as well.
    fn earlier_places(&self, id: NodeId, analysis: &Analysis) -> impl Iterator<Item = NodeId> {
        let graph = &analysis.graph;
        let first = (id, self.sites[id.index()].written_from_its_start());
        let places = std::iter::successors(Some(first), move |&(id, written)| {
            let &[earlier] = &self.paths.backward[id.index()][..] else {
                return None;
            };
            let site = &self.sites[earlier.index()];
            let written = written.seen_from(site.sp_change.map(|bytes| -bytes));
            let is_straight = graph[earlier].role == Role::Plain
                && graph[earlier].instruction.is_some()
                && graph[earlier].successors.len() == 1;
            let is_free = !site.cut_before && !site.cut_inside && !site.reads.meets(written);
            (is_straight && is_free).then_some((earlier, written))
        });
        places.map(|(id, _)| id)
    }
}

fn grow(cells: &mut Cells, more: Cells) -> bool {
    let joined = *cells | more;
    std::mem::replace(cells, joined) != joined
}
