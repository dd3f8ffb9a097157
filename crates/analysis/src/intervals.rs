//! The memory that can be touched between one checkpoint and the next.

use crate::graph::{NodeId, Role, Worklist};
use crate::{Analysis, Location};
use brownout_units::{Address, Cancellation, Span};
use rustc_hash::FxHashSet;

/// What the code after a checkpoint can touch, with the interrupt handlers, until the next one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    /// The fixed locations that it can read, ascending.
    reads: Vec<Span>,
    /// The fixed locations that it can write, ascending. A hidden write is logged as it happens.
    pub writes: Vec<Span>,
    /// Whether it can also read at a hidden address.
    has_hidden_read: bool,
    /// Whether it can go where the analysis cannot follow, and so touch anything.
    pub is_open: bool,
}

/// A program divided by its checkpoints.
pub struct Intervals<'a> {
    analysis: &'a Analysis,
    is_site: Vec<bool>,
    /// For each node, whether its function can return from there without passing a checkpoint.
    passes: Vec<bool>,
}

impl Interval {
    /// The fixed locations that it can write and also read.
    pub fn at_risk(&self) -> impl Iterator<Item = Span> {
        let is_read = |write: &Span| self.reads.iter().any(|read| read.overlap(*write).is_some());
        let any = self.has_hidden_read || self.is_open;
        self.writes
            .iter()
            .copied()
            .filter(move |write| any || is_read(write))
    }
}

impl Analysis {
    /// Divides the program at `sites`, before each of which there is always a checkpoint.
    pub fn intervals(&self, sites: &[Address]) -> Intervals<'_> {
        let graph = &self.graph;
        let (mut is_site, mut passes) = (vec![false; graph.len()], vec![false; graph.len()]);
        sites
            .iter()
            .filter_map(|&site| graph.at(site))
            .for_each(|id| is_site[id.index()] = true);
        let mut pending: Worklist = graph.ids().collect();
        while let Some(id) = pending.pop() {
            let node = &graph[id];
            let any = |ids: &[NodeId]| ids.iter().any(|id| passes[id.index()]);
            let gets_through = match node.role {
                Role::Return | Role::Unresolved(_) => true,
                Role::Call => any(&node.callees) && any(&node.successors),
                Role::Plain => any(&node.successors),
            };
            if gets_through
                && !is_site[id.index()]
                && !std::mem::replace(&mut passes[id.index()], true)
            {
                node.predecessors
                    .iter()
                    .chain(&node.callers)
                    .for_each(|&id| pending.push(id));
            }
        }
        Intervals {
            analysis: self,
            is_site,
            passes,
        }
    }
}

impl Intervals<'_> {
    /// The interval that begins at `pc`. If `pc` is the entry of a function that has just been
    /// called, `return_address` excludes the other callers.
    pub fn from(&self, pc: Address, return_address: Option<Address>) -> Interval {
        Cancellation::poll();
        let (analysis, graph) = (self.analysis, &self.analysis.graph);
        let mut interval = Interval::default();
        let Some(start) = graph.at(pc) else {
            interval.is_open = true;
            return interval;
        };
        // Each node is paired with whether it is inside a callee, whose return the caller follows.
        let back = return_address.and_then(|to| graph.at(to));
        let mut pending = vec![(start, back.is_some())];
        let arrivals = back
            .map(|id| (id, false))
            .into_iter()
            .chain(graph.handlers.iter().map(|&id| (id, true)));
        pending.extend(arrivals.filter(|(id, _)| !self.is_site[id.index()]));
        let (mut seen, mut counted) = (FxHashSet::default(), FxHashSet::default());
        while let Some((id, in_callee)) = pending.pop() {
            if !seen.insert((id, in_callee)) {
                continue;
            }
            if counted.insert(id) {
                self.count(id, &mut interval);
            }
            let node = &graph[id];
            let mut go = |next: NodeId, in_callee| {
                pending.extend((!self.is_site[next.index()]).then_some((next, in_callee)))
            };
            node.callees.iter().for_each(|&callee| go(callee, true));
            match node.role {
                Role::Return if in_callee => {}
                Role::Return => {
                    interval.is_open |= analysis.leaves_the_paths(id);
                    analysis
                        .return_sites(id)
                        .iter()
                        .for_each(|&next| go(next, false));
                }
                Role::Unresolved(_) => interval.is_open = true,
                Role::Call if !node.callees.iter().any(|id| self.passes[id.index()]) => {}
                Role::Call | Role::Plain => {
                    node.successors.iter().for_each(|&next| go(next, in_callee))
                }
            }
        }
        for spans in [&mut interval.reads, &mut interval.writes] {
            spans.sort_by_key(|span| (span.start, span.length));
            spans.dedup();
        }
        interval
    }

    fn count(&self, id: NodeId, interval: &mut Interval) {
        let accesses = self.analysis.accesses(id);
        let fixed = |location: &Location| match *location {
            Location::Fixed(span) => Some(span),
            _ => None,
        };
        interval
            .reads
            .extend(accesses.reads.iter().filter_map(fixed));
        interval
            .writes
            .extend(accesses.write.iter().filter_map(fixed));
        interval.has_hidden_read |= accesses.reads.contains(&Location::Hidden);
    }
}
