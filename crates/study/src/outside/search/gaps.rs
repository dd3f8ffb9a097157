//! What a search over only some values has not come to, and the runs that try to get there.

use super::Search;
use super::attempt::{Attempt, Spot};
use crate::outside::choices::{self, Range};
use crate::outside::journal::{Decision, Decisions, Subject};
use crate::writes::Write;
use brownout_isa::{Instruction, Operand, Register};
use brownout_units::{Address, Cycles};
use brownout_world::{Override, Source};
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};

/// The cycles of all the runs that hold one value each to the end.
const HOLDING_BUDGET: u64 = 2_000_000;

/// Those of the runs that hold every value, as far as one decision.
const SETTLING_BUDGET: u64 = 16_000_000;

/// An input stays at one end of its range for this many readings, and then goes to the other.
const STRETCHES: [u64; 6] = [1, 2, 3, 4, 5, 8];

/// It changes ends at most this often in one run.
const MAX_SWINGS: usize = 64;

/// No device has FRAM below this.
const LOWEST_FRAM: Address = Address(0x1800);

/// An instruction, and an input that it depends on.
type Key = (Address, usize);

/// What all the attempts so far have come to.
#[derive(Default)]
pub(super) struct Explored {
    decisions: Decisions,
    /// Those that have been tried with every value.
    settled: BTreeSet<Key>,
    /// Those that have been made since this was last emptied.
    recent: BTreeSet<Key>,
    /// The end of the first interval in which each was made on a reading from before its checkpoint.
    first_delayed: BTreeMap<Key, Cycles>,
    /// The start of the first interval that read each input.
    first_read: BTreeMap<Source, Spot>,
    stores: FxHashSet<Address>,
    /// The writes after a read, each with whether the run on the config's own values makes it.
    hazards: BTreeMap<Address, bool>,
}

/// A reason why values that were not tried may matter.
pub(super) enum Gap {
    /// A jump on several readings has gone only one way.
    Jump(Key),
    /// An address in FRAM may have values that were not met.
    Address(Key),
    /// An instruction that may write FRAM has not been executed.
    Store(Address),
    /// A write after a read has been tried with only some of the values that it can meet.
    Hazard(Address),
    /// The analysis cannot tell what code can run after this instruction.
    Unknown(Address),
}

impl Explored {
    pub(super) fn enter(&mut self, start: &Spot, attempt: &Attempt) {
        self.stores.extend(&attempt.journal.stores);
        for (key, decision) in attempt.decisions() {
            decision.enter(key, &mut self.decisions);
            self.recent.insert(key);
            if decision.is_delayed {
                self.first_delayed.entry(key).or_insert(attempt.end.now());
            }
        }
        for reading in &attempt.journal.readings {
            let first = self.first_read.entry(reading.source);
            first.or_insert_with(|| start.clone());
        }
    }

    pub(super) fn enter_hazards(&mut self, hazards: &[Write], is_main: bool) {
        for write in hazards {
            *self.hazards.entry(write.pc).or_default() |= is_main;
        }
    }

    /// The readings of `attempt` have been tried with every value.
    pub(super) fn settle(&mut self, attempt: &Attempt) {
        let made = attempt.decisions().map(|(key, _)| key);
        self.settled
            .extend(made.filter(|key| !self.first_delayed.contains_key(key)));
    }
}

/// Each input swinging between the ends of its range, and each at one end with the rest at the other.
fn swings(ranges: &[Range], start: &Spot, readings: impl Fn(Source) -> u64) -> Vec<Vec<Override>> {
    let run = |stretch: u64, starts_high: &dyn Fn(usize) -> bool| {
        let mut pins = Vec::new();
        for (number, range) in ranges.iter().enumerate() {
            let ends = [range.values[0], range.values[range.values.len() - 1]];
            let firsts = (0..readings(range.source)).step_by(stretch as usize);
            for (swing, index) in firsts.take(MAX_SWINGS).enumerate() {
                let value = ends[(swing + usize::from(starts_high(number))) % 2];
                let held = choices::held(range.source, start.world(), stretch, value);
                pins.push(Override { index, ..held });
            }
        }
        pins
    };
    let longest = ranges.iter().map(|range| readings(range.source)).max();
    let (longest, mut runs) = (longest.unwrap_or(0).max(1), Vec::new());
    for is_high in [false, true] {
        for stretch in STRETCHES.into_iter().filter(|&stretch| stretch < longest) {
            runs.push(run(stretch, &|_| is_high));
        }
        for odd in (0..ranges.len()).filter(|_| ranges.len() > 1) {
            runs.push(run(longest, &|number| (number == odd) == is_high));
        }
    }
    runs
}

impl Search<'_> {
    fn decisions(&self) -> impl Iterator<Item = (Key, Decision)> {
        let all = self.explored.decisions.iter();
        all.map(|(&key, &decision)| (key, decision))
            .filter(|(key, _)| self.is_varied(key.1))
    }

    /// Whether a value that has not been tried may give the decision an outcome that it has not had.
    fn is_open(&self, key: &Key, decision: Decision) -> bool {
        let is_settled = self.explored.settled.contains(key);
        match decision.subject {
            Subject::Jump => {
                self.pathfinder.is_one_way(key) && (!is_settled || self.sampled.contains(key))
            }
            Subject::Target | Subject::Address => !is_settled,
            Subject::Scratch => false,
        }
    }

    /// The open decisions on `input` that a reading from before their checkpoint has made.
    fn delayed(&self, input: usize) -> Vec<(Key, Decision)> {
        let is_wanted =
            |(key, it): &(Key, Decision)| key.1 == input && it.is_delayed && self.is_open(key, *it);
        self.decisions().filter(is_wanted).collect()
    }

    /// Varying one interval cannot turn a decision in a later one, so each value is held for a whole run.
    pub(super) fn hold_each_value(&mut self, start: &Spot, readings: impl Fn(Source) -> u64) {
        let runs = (HOLDING_BUDGET / self.judge.reference.cycles.0.max(1)).clamp(8, 256);
        let some = choices::ranges(start.world(), runs as usize);
        for (range, finest) in some.iter().zip(self.pathfinder.finest_ranges().to_vec()) {
            let (source, mut declared) = (range.source, self.declarations().iter());
            let input = declared.position(|it| it.source == source);
            let input = input.expect("every input is declared");
            self.explored.recent.clear();
            for &value in &range.values {
                if !self.delayed(input).is_empty() {
                    let held = choices::held(source, start.world(), readings(source), value);
                    self.follow(start, &[held], false);
                }
            }
            let open = self.delayed(input).into_iter();
            let single = open.filter(|(_, it)| !it.is_mixed).map(|(key, _)| key);
            // One that these runs never came to takes something else besides this input's value.
            let single = single.filter(|key| self.explored.recent.contains(key));
            let single: Vec<_> = single.collect();
            if range.is_whole {
                self.explored.settled.extend(single);
            } else if finest.is_whole {
                self.hold_every_value(&finest, readings(source), single);
            } else {
                let open = self.delayed(input).into_iter();
                let jumps = open.filter(|(_, it)| it.subject == Subject::Jump);
                self.sampled.extend(jumps.map(|(key, _)| key));
            }
        }
    }

    /// Settles those of `keys` that come soon enough after the first reading.
    fn hold_every_value(&mut self, range: &Range, readings: u64, mut keys: Vec<Key>) {
        let Some(from) = self.explored.first_read.get(&range.source).cloned() else {
            return;
        };
        let ends = &self.explored.first_delayed;
        let latest = from.now() + Cycles(SETTLING_BUDGET / range.values.len() as u64);
        keys.retain(|key| ends[key] <= latest);
        let Some(until) = keys.iter().map(|key| ends[key]).max() else {
            return;
        };
        // Other values may take longer to get there.
        let until = until + (until - from.now().min(until));
        let mut made = BTreeSet::new();
        for &value in &range.values {
            let held = choices::held(range.source, from.world(), readings.max(1), value);
            self.explored.recent.clear();
            let goes_on = |search: &Self, spot: &Spot| {
                spot.now() < until && keys.iter().any(|key| !search.explored.recent.contains(key))
            };
            let has_ended = self.follow_while(&from, &[held], false, goes_on);
            keys.retain(|key| has_ended || self.explored.recent.contains(key));
            made.append(&mut self.explored.recent);
        }
        keys.retain(|key| made.contains(key));
        self.explored.settled.extend(keys);
    }

    /// Readings that are all alike leave a difference, or a count of equal ones, where it was.
    pub(super) fn swing(&mut self, start: &Spot, readings: impl Fn(Source) -> u64) {
        for pins in swings(self.pathfinder.ranges(), start, readings) {
            if self.gap().is_none() && self.explored.hazards.is_empty() {
                break;
            }
            self.follow_with_retrials(start, &pins);
        }
    }

    /// Whether `instruction` may write FRAM other than the stack, to judge by its operand.
    fn may_write_fram(&self, instruction: &Instruction) -> bool {
        let is_fram = |at| at >= LOWEST_FRAM && !self.judge.setup.layout().is_volatile(at);
        match instruction.written().filter(|it| it.is_memory()) {
            None => false,
            Some(Operand::Absolute(at) | Operand::Symbolic(at)) => is_fram(at),
            Some(operand) if operand.base() == Some(Register::SP) => false,
            // A local, below the frame pointer.
            Some(Operand::Indexed(base, -256..0)) if base == Register::new(4) => false,
            Some(Operand::Indexed(_, index)) => {
                let table = instruction.form().indexed(0, index);
                table < LOWEST_FRAM || is_fram(table)
            }
            Some(_) => true,
        }
    }

    /// A store that no run has executed, and that can follow a decision. What a branch chooses is
    /// not tracked, so any condition on the way to it may depend on the inputs.
    fn unreached_store(&self) -> Option<Gap> {
        let roots: Vec<_> = self.decisions().map(|((pc, _), _)| pc).collect();
        let is_barred = |pc: Address, is_taken: bool| {
            let mut here = self.explored.decisions.range((pc, 0)..=(pc, usize::MAX));
            let bars = |(key, it): (&Key, &Decision)| {
                let ways = self.pathfinder.branches.get(key);
                ways.is_some_and(|ways| !ways[usize::from(is_taken)])
                    && !(self.is_varied(key.1) && self.is_open(key, *it))
            };
            here.clone().next().is_some() && here.all(bars)
        };
        let analysis = self.judge.setup.analysis();
        let code = analysis.code_after(&roots, is_barred);
        let is_missed = |(pc, instruction): &(Address, Instruction)| {
            self.may_write_fram(instruction) && !self.explored.stores.contains(pc)
        };
        let missed = code.iter().copied().filter(is_missed).map(|(pc, _)| pc);
        missed.min().map(Gap::Store).or_else(|| {
            let unresolved = analysis.unresolved().into_iter().map(|(pc, _)| pc);
            let met = unresolved.filter(|&pc| code.iter().any(|it| it.0 == pc));
            let unseen = roots.iter().copied().filter(|&pc| !analysis.reaches(pc));
            met.chain(unseen).next().map(Gap::Unknown)
        })
    }

    /// The first thing that stands between the values that were tried and a verdict on all.
    pub(super) fn gap(&self) -> Option<Gap> {
        let mut open = self.decisions().filter(|(key, it)| self.is_open(key, *it));
        let gap = open.find_map(|(key, it)| match it.subject {
            Subject::Jump if it.is_delayed && it.is_mixed => Some(Gap::Jump(key)),
            Subject::Address => Some(Gap::Address(key)),
            _ => None,
        });
        let mut hazards = self.explored.hazards.iter();
        let aside = hazards.find_map(|(&pc, is_main)| (!is_main).then_some(Gap::Hazard(pc)));
        gap.or_else(|| self.unreached_store()).or(aside)
    }

    /// The jumps that have gone only one way, and have not been tried with every value.
    pub(super) fn open_jumps(&self) -> Vec<Key> {
        let is_wanted =
            |(key, it): &(Key, Decision)| it.subject == Subject::Jump && self.is_open(key, *it);
        let open = self.decisions().filter(is_wanted);
        open.map(|(key, _)| key).collect()
    }
}
