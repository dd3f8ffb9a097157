//! How often each loop goes round in one run.

use super::nest::Nest;
use crate::graph::Role;
use brownout_units::Address;

/// One visit to a loop, from entry to exit.
struct Stay {
    index: usize,
    /// How often its header has run since the last checkpoint.
    passes: u64,
}

/// Follows a run with no interrupts, one instruction at a time.
pub struct LoopCounter<'a> {
    nest: &'a Nest<'a>,
    /// The loops that control is in, the outermost first.
    stays: Vec<Stay>,
    /// For each call in progress, SP before it and how many of `stays` belong to its callers.
    calls: Vec<(Address, usize)>,
    most: Vec<Option<u64>>,
}

impl<'a> LoopCounter<'a> {
    /// A counter for a run that has not begun.
    pub fn new(nest: &'a Nest<'a>) -> Self {
        Self {
            nest,
            stays: Vec::new(),
            calls: Vec::new(),
            most: vec![None; nest.cycles.len()],
        }
    }

    /// Counts the instruction at `pc`, which is about to run.
    pub fn step(&mut self, pc: Address, sp: Address) {
        let (nest, graph) = (self.nest, &self.nest.analysis.graph);
        let Some(id) = graph.at(pc) else { return };
        while let Some((_, kept)) = self.calls.pop_if(|(before, _)| sp >= *before) {
            self.stays.truncate(kept);
        }
        let (own, home) = (
            self.calls.last().map_or(0, |it| it.1),
            nest.homes[id.index()],
        );
        if self.stays[own..].last().map(|it| it.index) != home {
            let mut around =
                Vec::from_iter(std::iter::successors(home, |&it| nest.cycles[it].parent));
            around.reverse();
            let pairs = self.stays[own..].iter().zip(&around);
            let same = pairs
                .take_while(|(stay, index)| stay.index == **index)
                .count();
            self.stays.truncate(own + same);
            for &index in &around[same..] {
                self.most[index].get_or_insert_default();
                self.stays.push(Stay { index, passes: 0 });
            }
        }
        if home.is_some_and(|index| nest.cycles[index].header == id) {
            self.pass(self.stays.len() - 1);
        }
        if graph[id].role == Role::Call {
            self.calls.push((sp, self.stays.len()));
        }
    }

    fn pass(&mut self, stay: usize) {
        let Stay { index, passes } = &mut self.stays[stay];
        *passes += 1;
        self.most[*index] = self.most[*index].max(Some(*passes));
    }

    /// Restarts the counts, since a checkpoint has been committed.
    pub fn commit(&mut self) {
        self.stays.iter_mut().for_each(|it| it.passes = 0);
    }

    /// For each loop that the run entered, the most times that it went back to its header within
    /// one visit and one interval. An iteration that the end of the run cut short counts as whole.
    pub fn finish(mut self) -> Vec<Option<u64>> {
        (0..self.stays.len()).for_each(|stay| self.pass(stay));
        let repeats = |passes: u64| passes.saturating_sub(1);
        self.most.iter().map(|it| it.map(repeats)).collect()
    }
}
