//! The monitor, which is kept beside a state and says what the state's result has to be. It records
//! which continuous runs the state may be compared with, what it has sent, and how this boot has
//! changed the boot counters.
//!
//! A monitor judges nothing. It only stops the search from merging states that the judge might
//! later tell apart.

use super::phases::{self, Phases};
use super::readings::Input;
use super::references::{Position, References};
use super::stacks::DataInStacks;
use brownout_judge::{Counter, Judge, Repeats, Stream, is_compared_text};
use brownout_sim::{Relevance, Simulation};
use brownout_units::hash_of;
use brownout_world::{Sink, Value};
use std::collections::VecDeque;

/// The most continuous runs that one state is compared with. Dropping some can only make the
/// verdict inconclusive.
const MAX_CANDIDATES: usize = 64;

/// What all monitors of a search share.
pub(super) struct Expectation {
    is_modelled: bool,
    /// Whether a failure drops exactly the readings since the last commit.
    knows_commits: bool,
    dropped_readings: usize,
    /// The outputs that may be repeated, each with what the continuous run sends to it. Text is
    /// `None`.
    streams: Vec<(Option<Sink>, Stream)>,
    has_inputs: bool,
    phases: Phases,
    pub(super) counters: Vec<Counter>,
}

#[derive(Clone, Default)]
pub(super) struct Monitor {
    /// The continuous runs on each sequence of readings that may have been committed so far,
    /// sorted.
    pub(super) candidates: Vec<Position>,
    /// The candidates that a failure may go back to: first those at the commit or the boot, then
    /// those before each of the latest readings.
    fallbacks: VecDeque<Vec<Position>>,
    /// The progress in each of the expectation's streams.
    repeats: Vec<Repeats>,
    /// A hash of what was sent to all other outputs: now, and at the last commit.
    sent: [u64; 2],
    /// Without a modelled runtime: for each other output, the rising edges that may only have
    /// restored its level after a reboot.
    doubtful: Vec<u64>,
    /// If the firmware's state repeats: the whole periods of work done. `periods_sent` has the
    /// whole periods sent to each other periodic output.
    pub(super) periods: u64,
    periods_sent: Vec<u64>,
    /// The furthest arrival at the progress marker so far. `lag` is how many arrivals a failure has
    /// undone.
    pub(super) furthest: u64,
    pub(super) lag: u64,
    /// How many bytes and items of output have been handled.
    seen: (u64, usize),
    /// Each boot counter's value at the latest boot or restore, and its growth since.
    pub(super) counted: Vec<(u64, u64)>,
    /// The data that the run has put in memory that is left out as stack.
    pub(super) data_in_stacks: DataInStacks,
    knows_commits: bool,
}

impl Expectation {
    pub(super) fn new(
        judge: &Judge,
        inputs: &[Input],
        dropped_readings: usize,
        phases: Phases,
    ) -> Self {
        let (is_modelled, world) = (judge.setup.plan().is_some(), &judge.continuous.world);
        let mut declared = world.declared_outputs().iter();
        let may_repeat_text = match judge.setup.has_known_runtime() {
            true => judge.reference.may_repeat_text(),
            false => declared.all(|(sink, it)| !sink.is_text() || it.idempotent),
        };
        let sinks = judge
            .reference
            .sinks()
            .filter(|&sink| world.is_idempotent(sink));
        let names = sinks.map(Some).chain(may_repeat_text.then_some(None));
        // If inputs vary, so does the right output, and there is no single stream to compare with.
        let names = names.filter(|_| !is_modelled && inputs.is_empty());
        Self {
            is_modelled,
            knows_commits: judge.setup.has_known_runtime(),
            dropped_readings,
            streams: names
                .map(|it| (it, judge.reference.stream(it, &judge.setup)))
                .collect(),
            has_inputs: !inputs.is_empty(),
            phases,
            counters: judge.counters().to_vec(),
        }
    }

    pub(super) fn start(&self, references: &References) -> Monitor {
        let candidates = Vec::from_iter(references.has_inputs().then(Position::default));
        Monitor {
            fallbacks: references
                .has_inputs()
                .then(|| candidates.clone())
                .into_iter()
                .collect(),
            candidates,
            repeats: vec![Repeats::default(); self.streams.len()],
            counted: vec![(0, 0); self.counters.len()],
            knows_commits: self.knows_commits,
            ..Monitor::default()
        }
    }
}

impl Monitor {
    /// Follows a reading of the input with index `slot`.
    pub(super) fn read(
        &mut self,
        slot: usize,
        value: Value,
        expectation: &Expectation,
        references: &mut References,
    ) {
        let after = self
            .candidates
            .iter()
            .map(|it| references.after(it, slot, value));
        let mut after = Vec::from_iter(after);
        after.sort_unstable();
        after.dedup();
        let before = std::mem::replace(&mut self.candidates, after);
        if !self.knows_commits {
            self.fallbacks.push_back(before);
            if self.fallbacks.len() > 1 + expectation.dropped_readings {
                self.fallbacks.remove(1);
            }
        }
    }

    /// Follows what `simulation` has sent since the last call.
    pub(super) fn send(&mut self, simulation: &Simulation, expectation: &Expectation) {
        let (setup, world) = (simulation.setup(), simulation.world());
        let is_kept = |sink| setup.relevance(sink, world) != Relevance::LeftOut;
        let text = world.output_since(self.seen.0).into_iter();
        let text = text.filter(|it| is_compared_text(it.port, simulation));
        let items = world
            .items_since(self.seen.1)
            .into_iter()
            .filter(|it| is_kept(it.sink));
        let items = items.map(|item| (Some(item.sink), item.content));
        let stream = |name| expectation.streams.iter().position(|it| it.0 == name);
        // If inputs vary, the right output is not known, so everything that each boot has sent is
        // hashed into the state.
        let keeps_all = !expectation.is_modelled && expectation.has_inputs;
        for (name, item) in text.map(|it| (None, it.item())).chain(items) {
            match stream(name) {
                Some(index) => self.repeats[index].send(item, &expectation.streams[index].1),
                None if keeps_all => self.sent[0] = hash_of(&(self.sent[0], name, item)),
                None => {}
            }
        }
        self.seen = (world.output_length(), world.item_count());
        if keeps_all {
            return;
        }
        let is_exact = |name: Option<Sink>| name.is_none_or(is_kept) && stream(name).is_none();
        let digests = phases::digests(simulation, is_exact);
        let (digests, turns): (Vec<_>, Vec<_>) = digests
            .map(|(sink, it)| expectation.phases.earliest_like(sink, it))
            .unzip();
        self.periods_sent = turns.into_iter().flatten().collect();
        let tallies = world.tallies().iter().filter(|it| is_exact(Some(it.sink)));
        let levels = Vec::from_iter(tallies.clone().map(|it| (it.is_driven, it.level)));
        self.doubtful = tallies.map(|it| it.doubtful).collect();
        self.sent[0] = hash_of(&(digests, levels));
    }

    /// Takes the boot counters' current values as the base of their growth.
    pub(super) fn begin_counting(&mut self, simulation: &Simulation, expectation: &Expectation) {
        let (memory, counters) = (simulation.machine().memory(), expectation.counters.iter());
        self.counted = counters.map(|it| (memory.number(it.span), 0)).collect();
    }

    /// A hash of what was sent to all other outputs, and of how many periods each is ahead of the
    /// work.
    fn sent_in_period(&self) -> u64 {
        let leads = self
            .periods_sent
            .iter()
            .map(|it| it.wrapping_sub(self.periods));
        leads.fold(self.sent[0], |hash, lead| hash_of(&(hash, lead)))
    }

    pub(super) fn commit(&mut self) {
        self.sent[1] = self.sent_in_period();
        self.commit_readings();
    }

    pub(super) fn commit_readings(&mut self) {
        self.fallbacks
            .iter_mut()
            .for_each(|it| it.clone_from(&self.candidates));
    }

    pub(super) fn fail(&mut self, expectation: &Expectation) {
        self.data_in_stacks.fail();
        if self.knows_commits {
            self.fallbacks
                .iter()
                .for_each(|it| self.candidates.clone_from(it));
        }
        if expectation.is_modelled {
            return;
        }
        (self.repeats.iter_mut().zip(&expectation.streams))
            .for_each(|(it, stream)| it.reboot(&stream.1));
        // Where one boot's output ends matters, but not how many boots sent nothing.
        if expectation.has_inputs && self.sent[0] != self.sent[1] {
            self.sent = [hash_of(&self.sent[0]); 2];
        }
        if !self.knows_commits && !self.fallbacks.is_empty() {
            for earlier in self.fallbacks.drain(..).rev().flatten() {
                if self.candidates.len() < MAX_CANDIDATES && !self.candidates.contains(&earlier) {
                    self.candidates.push(earlier);
                }
            }
            self.candidates.sort_unstable();
            self.fallbacks.push_back(self.candidates.clone());
        }
    }

    /// Two hashes of what has to be equal: as the run goes on, and only if power fails before the next commit.
    pub(super) fn fingerprints(&self) -> [u64; 2] {
        let counted = Vec::from_iter(self.counted.iter().map(|&(_, growth)| growth));
        let runs = self
            .knows_commits
            .then_some((&self.candidates, &self.fallbacks));
        [
            hash_of(&(self.sent_in_period(), counted, runs.map(|it| it.0))),
            hash_of(&(self.sent[1], runs.map(|it| it.1))),
        ]
    }

    /// Whether every future that `self` accepts is accepted by `other` too, given equal
    /// fingerprints.
    pub(super) fn is_as_strict_as(&self, other: &Self, expectation: &Expectation) -> bool {
        let has_now = |position: &Position| other.candidates.binary_search(position).is_ok();
        let has_ever = |position: &Position| {
            has_now(position)
                || other
                    .fallbacks
                    .iter()
                    .any(|it| it.binary_search(position).is_ok())
        };
        let mut repeats = self
            .repeats
            .iter()
            .zip(&other.repeats)
            .zip(&expectation.streams);
        self.lag <= other.lag
            && self.data_in_stacks.includes(&other.data_in_stacks)
            && (self.doubtful.iter().zip(&other.doubtful)).all(|(ours, theirs)| ours <= theirs)
            && (expectation.is_modelled
                || self.candidates.iter().all(has_now)
                    && self.fallbacks.iter().flatten().all(has_ever)
                    && repeats.all(|((ours, theirs), (sink, _))| {
                        let items = i64::from(expectation.phases.items_per_period(*sink));
                        let shift =
                            u32::try_from(items * (other.periods as i64 - self.periods as i64));
                        shift.is_ok_and(|shift| ours.is_as_strict_as(theirs, shift))
                    }))
    }
}
