//! Failures in one interval: each attempt at it, cut at each point that matters, against each replay.
//!
//! A replay that comes to the same checkpoint as the attempt with its values and no failure is right.
//! Any other is [run to the end](super::futures) and judged.

use super::attempt::{Attempt, Meddling, Runner, Spot};
use super::{losses, points};
use crate::judge::Judge;
use crate::outside::choices::{self, Range};
use crate::outside::incident::{Incident, Key, Weight};
use crate::outside::own_runtime::unlike_continuous;
use brownout_machine::AccessKind;
use brownout_sim::{Event, Scenario, Simulation};
use brownout_units::{Address, Cycles};
use brownout_world::{Override, Power};
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::BuildHasher;

/// What a witness stands for. One of each is enough.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Charge {
    Incident(Key),
    /// A wrong result, after a failure from this checkpoint and after this write.
    Result(Option<Address>, Option<Address>),
}

pub(super) struct Trial<'a> {
    pub(super) judge: &'a Judge,
    pub(super) runner: Runner<'a>,
    /// For running to the end unobserved.
    pub(super) plain: Simulation,
    depth: usize,
    budget: u64,
    charges: FxHashSet<Charge>,
    pub(super) witnesses: Vec<Scenario>,
    /// The first run that could not be judged, and why.
    pub(super) undecided: Option<(Scenario, String)>,
    pub(super) replays: u64,
    pub(super) reads_garbage: bool,
    /// The failures that have been looked into for that, each with the choices of its replay.
    seen_losses: FxHashSet<(Charge, u64)>,
}

/// One interval under trial.
pub(super) struct Interval<'a> {
    start: &'a Spot,
    attempts: &'a [Attempt],
    ranges: &'a [Range],
    /// What every attempt writes before reading it.
    pub(super) overwritten: FxHashSet<Address>,
    /// Whether failures that leave nothing in FRAM are tried too.
    pub(super) is_thorough: bool,
}

impl<'a> Interval<'a> {
    pub(super) fn new(
        start: &'a Spot,
        attempts: &'a [Attempt],
        ranges: &'a [Range],
        is_thorough: bool,
    ) -> Self {
        let written = attempts.iter().map(|it| it.first(AccessKind::Write));
        Self {
            start,
            attempts,
            ranges,
            overwritten: written.reduce(|a, b| &a & &b).unwrap_or_default(),
            is_thorough,
        }
    }
}

impl<'a> Trial<'a> {
    pub(super) fn new(judge: &'a Judge, runner: Runner<'a>, depth: u32, budget: Cycles) -> Self {
        let plain = Simulation::new(judge.setup.clone(), &judge.continuous);
        let (depth, budget) = (depth as usize, budget.0);
        Self {
            judge,
            runner,
            plain,
            depth,
            budget,
            charges: FxHashSet::default(),
            witnesses: Vec::new(),
            undecided: None,
            replays: 0,
            reads_garbage: false,
            seen_losses: FxHashSet::default(),
        }
    }

    pub(super) fn is_spent(&self) -> bool {
        self.runner.effort > self.budget
    }

    pub(super) fn scenario(&self, spot: &Spot, readings: Vec<Override>) -> Scenario {
        let power = if spot.failures.is_empty() {
            Power::Continuous
        } else {
            Power::At(spot.failures.as_slice().into())
        };
        let mut scenario = Scenario {
            power,
            checkpoints: spot.checkpoints.clone(),
            ..self.judge.continuous.clone()
        };
        readings
            .into_iter()
            .for_each(|reading| scenario.world.override_reading(reading));
        scenario
    }

    /// Keeps a witness for each of `incidents` that is new, which were met on the way to `end`.
    pub(super) fn charge(&mut self, incidents: &[Incident], end: &Spot) {
        let certain = incidents
            .iter()
            .filter(|incident| incident.weight == Weight::Certain);
        if certain
            .filter(|incident| self.charges.insert(Charge::Incident(incident.key())))
            .count()
            > 0
        {
            self.witnesses
                .push(self.scenario(end, choices::witness(end.world())));
        }
    }

    pub(super) fn interval(&mut self, interval: &Interval) {
        for (number, attempt) in interval.attempts.iter().enumerate() {
            self.cut(interval, interval.start, attempt, number > 0);
        }
    }

    /// Tries the failures in `attempt`, which began at `from`.
    fn cut(&mut self, interval: &Interval, from: &Spot, attempt: &Attempt, skips_start: bool) {
        let replays_nothing = self.judge.setup.options().strategy.when.low_voltage;
        for (cycle, write) in points::of(attempt, from, interval, &mut self.plain) {
            if self.is_spent() || skips_start && cycle == from.now() {
                continue;
            }
            let failed = self
                .runner
                .attempt(from, &attempt.pins, Meddling::Failure(cycle));
            let charge = Charge::Result(from.site(), write);
            match failed.event {
                Event::Failed if replays_nothing => {
                    self.replay(interval, &failed, attempt, &[], &charge);
                }
                Event::Failed => {
                    for twin in interval.attempts {
                        let pins = twin.again(interval.start, &failed.end, interval.ranges);
                        let replay = self.replay(interval, &failed, twin, &pins, &charge);
                        if let Some(replay) =
                            replay.filter(|_| failed.end.failures.len() < self.depth)
                        {
                            self.cut(interval, &failed.end, &replay, true);
                        }
                    }
                }
                _ => {}
            }
        }
    }

    /// Replays `failed` on `pins`, the values of `twin`. It gives the replay unless the result is wrong.
    fn replay(
        &mut self,
        interval: &Interval,
        failed: &Attempt,
        twin: &Attempt,
        pins: &[Override],
        charge: &Charge,
    ) -> Option<Attempt> {
        let replay = self.runner.attempt(&failed.end, pins, Meddling::None);
        // With nothing kept, a replay is one more continuous run, though on other garbage.
        let starts_afresh = failed.end.failures.len() == 1
            && failed.end.site().is_none()
            && failed.journal.writes.is_empty()
            && failed.journal.emissions.is_empty()
            && self.judge.setup.plan().is_some();
        let has_rejoined = starts_afresh || self.runner.has_rejoined(&replay, twin);
        self.replays += 1;
        if !self.reads_garbage
            && !interval.ranges.is_empty()
            && replay.event != Event::Paused
            && self.seen_losses.insert((
                charge.clone(),
                FxBuildHasher.hash_one(&replay.journal.choices),
            ))
        {
            self.reads_garbage = losses::reads_lost_memory(&failed.end, pins, &mut self.plain);
        }
        self.charge(&failed.journal.incidents, &replay.end);
        self.charge(&replay.journal.incidents, &replay.end);
        // With no input to vary, the search of memory has judged the result already.
        if interval.ranges.is_empty() {
            if self.judge.setup.plan().is_none() && failed.end.failures.len() == 1 {
                let sent = [&failed.journal.emissions[..], &replay.journal.emissions].concat();
                let incidents = unlike_continuous(&sent, &twin.journal.emissions, twin.end.world());
                self.charge(&incidents, &replay.end);
            }
        } else if !has_rejoined
            && (self.charges.contains(charge) || self.goes_wrong(&replay.end, interval.ranges))
        {
            self.charges.insert(charge.clone());
            return None;
        }
        Some(replay)
    }
}
