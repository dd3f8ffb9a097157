//! Decides where in one function one word lives in SRAM.
//!
//! A *gap* is the place between two instructions; gaps that an edge joins count as one. Each gap
//! has the word either in SRAM or in FRAM, and an instruction between gaps that differ moves it.
//! Any such labelling is correct if the gaps around calls, checkpoints and the function's ends have
//! the word in FRAM. The labels of the other gaps affect only the cost.

use super::{Route, Target, words};
use crate::partition::Partition;
use crate::{Accesses, Analysis, Function, Location};
use brownout_isa::Flow;
use brownout_units::Address;
use rustc_hash::FxHashSet;

/// A copy costs a read of FRAM and a write of SRAM, so it takes this many reads to pay for one.
const READS_TO_PAY: usize = 4;

struct Node {
    address: Address,
    accesses: Accesses,
    /// The gaps before and after it.
    gaps: [usize; 2],
    /// Whether it is a call, a checkpoint's site or an exit from the function.
    is_barrier: bool,
    /// The loops that it is in.
    loops: Vec<usize>,
}

pub(super) struct Body {
    steps: Vec<Node>,
    /// For each gap, whether every word has to be in FRAM there.
    is_home: Vec<bool>,
    loops: usize,
}

/// What one instruction does to the word.
#[derive(Clone, Copy)]
struct Touch {
    reads: bool,
    writes: bool,
    writes_whole: bool,
    may_read: bool,
}

impl Node {
    fn touch(&self, word: Address) -> Touch {
        let has_word = |location: &Location| words(*location).any(|other| other == word);
        let write = self.accesses.write.filter(has_word);
        Touch {
            reads: self.accesses.reads.iter().any(has_word),
            writes: write.is_some(),
            writes_whole: matches!(write, Some(Location::Fixed(span)) if span.length > 1),
            may_read: self.accesses.reads.contains(&Location::Hidden),
        }
    }
}

impl Body {
    pub(super) fn of(function: &Function, analysis: &Analysis, sites: &FxHashSet<Address>) -> Self {
        let blocks = &function.blocks;
        // Gap 2n begins block n, and gap 2n + 1 ends it.
        let mut joined = Partition::new(2 * blocks.len());
        for (index, block) in blocks.iter().enumerate() {
            for next in &block.successors {
                joined.unite(2 * index + 1, 2 * next);
            }
        }
        let (mut steps, mut is_home) = (Vec::new(), vec![false; 2 * blocks.len()]);
        is_home[joined.find(0)] = true;
        for (index, block) in blocks.iter().enumerate() {
            let loops =
                std::iter::successors(block.innermost_loop, |&inner| function.loops[inner].parent);
            let mut before = joined.find(2 * index);
            for step in &block.steps {
                let is_last = step.address == block.last().address;
                let after = if is_last {
                    joined.find(2 * index + 1)
                } else {
                    is_home.len()
                };
                is_home.extend((!is_last).then_some(false));
                let is_barrier =
                    matches!(step.instruction.flow(), Flow::Call(_) | Flow::ComputedCall)
                        || sites.contains(&step.address)
                        || (is_last && (block.returns || !block.departures.is_empty()));
                is_home[after] |= is_barrier;
                steps.push(Node {
                    address: step.address,
                    accesses: analysis.accesses_at(step.address).unwrap_or_default(),
                    gaps: [before, after],
                    is_barrier,
                    loops: loops.clone().collect(),
                });
                before = after;
            }
        }
        Self {
            steps,
            is_home,
            loops: function.loops.len(),
        }
    }

    pub(super) fn accesses(&self) -> impl Iterator<Item = &Accesses> {
        self.steps.iter().map(|step| &step.accesses)
    }

    pub(super) fn routes(&self, word: Address, may_move: bool) -> Vec<(Address, Route)> {
        let touches: Vec<Touch> = self.steps.iter().map(|step| step.touch(word)).collect();
        let mut in_sram = vec![false; self.is_home.len()];
        if may_move {
            self.hold_through_loops(&touches, &mut in_sram);
            self.hold_between_accesses(&touches, &mut in_sram);
        }
        let stale = self.stale_homes(&touches, &in_sram);
        let target = |in_sram| if in_sram { Target::Sram } else { Target::Fram };
        let route = |(step, touch): (&Node, &Touch)| {
            let [before, after] = step.gaps.map(|gap| in_sram[gap]);
            let needs_home = step.is_barrier || touch.may_read || !(after || touch.writes_whole);
            let copy = match (before, after) {
                (true, _) if needs_home && stale[step.gaps[0]] => Some(Target::Fram),
                (false, true) if !touch.writes_whole => Some(Target::Sram),
                _ => None,
            };
            let read = touch.reads.then_some(target(
                (before && !step.is_barrier) || copy == Some(Target::Sram),
            ));
            let write = touch.writes.then_some(target(after));
            copy.or(read).or(write).map(|_| {
                (
                    step.address,
                    Route {
                        word,
                        copy,
                        read,
                        write,
                    },
                )
            })
        };
        self.steps.iter().zip(&touches).filter_map(route).collect()
    }

    /// Keeps the word in SRAM throughout each loop that uses it and never needs it in FRAM.
    fn hold_through_loops(&self, touches: &[Touch], in_sram: &mut [bool]) {
        let [mut used, mut written, mut may_be_read, mut barred] =
            std::array::from_fn(|_| vec![false; self.loops]);
        for (step, touch) in self.steps.iter().zip(touches) {
            for &cycle in &step.loops {
                used[cycle] |= touch.reads || touch.writes;
                written[cycle] |= touch.writes;
                may_be_read[cycle] |= touch.may_read;
                barred[cycle] |= step.gaps.iter().any(|&gap| self.is_home[gap]);
            }
        }
        let pays = |&cycle: &usize| {
            used[cycle] && !barred[cycle] && !(written[cycle] && may_be_read[cycle])
        };
        for step in self.steps.iter().filter(|step| step.loops.iter().any(pays)) {
            step.gaps.iter().for_each(|&gap| in_sram[gap] = true);
        }
    }

    /// In straight-line code, keeps the word in SRAM from its first write to its last, or across
    /// many reads.
    fn hold_between_accesses(&self, touches: &[Touch], in_sram: &mut [bool]) {
        let mut start = 0;
        for (index, step) in self.steps.iter().enumerate() {
            let next = self.steps.get(index + 1).zip(touches.get(index + 1));
            let goes_on =
                |(next, touch): (&Node, &Touch)| next.gaps[0] == step.gaps[1] && !touch.may_read;
            if next.is_some_and(goes_on) && !self.is_home[step.gaps[1]] {
                continue;
            }
            let those = |test: fn(&Touch) -> bool| {
                (start..=index)
                    .filter(|&n| test(&touches[n]))
                    .collect::<Vec<_>>()
            };
            let (reads, writes) = (those(|touch| touch.reads), those(|touch| touch.writes));
            let held = if writes.is_empty() && reads.len() >= READS_TO_PAY {
                reads
            } else {
                writes
            };
            if let [first, .., last] = held[..] {
                self.steps[first..last]
                    .iter()
                    .for_each(|step| in_sram[step.gaps[1]] = true);
            }
            start = index + 1;
        }
    }

    /// For each gap, whether SRAM may have a newer value than FRAM.
    fn stale_homes(&self, touches: &[Touch], in_sram: &[bool]) -> Vec<bool> {
        let (mut stale, mut changed) = (vec![false; in_sram.len()], true);
        while std::mem::take(&mut changed) {
            for (step, touch) in self.steps.iter().zip(touches) {
                let [before, after] = step.gaps;
                if in_sram[after] && (touch.writes || (stale[before] && !touch.may_read)) {
                    changed |= !std::mem::replace(&mut stale[after], true);
                }
            }
        }
        stale
    }
}
