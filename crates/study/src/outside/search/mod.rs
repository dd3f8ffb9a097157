//! The continuous runs whose intervals are put on [trial].
//!
//! The first is on the config's own values. If some input can change what is executed or left in
//! FRAM, others follow: all of them where the inputs can be read in few ways, and otherwise each
//! input held at either end of its range, one run from each path that is new, and runs that
//! aim at the [gaps] that are left.

mod attempt;
mod futures;
mod gaps;
mod losses;
mod paths;
mod points;
mod summary;
mod trial;

pub(crate) use summary::Searched;

use super::choices;
use super::journal::Usage;
use crate::judge::Judge;
use attempt::{Attempt, Meddling, Runner, Spot};
use brownout_sim::{Event, Simulation};
use brownout_units::{Address, Cycles};
use brownout_world::{Declaration, Override};
use gaps::{Explored, Gap};
use paths::{Pathfinder, merge};
use points::LONGEST_INSTRUCTION;
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use trial::{Interval, Trial};

/// Up to this many sequences of readings, every one is followed.
const MAX_SEQUENCES: usize = 256;

/// Otherwise, this many runs are followed beside the config's own.
const MAX_SIDE_LINES: usize = 32;

/// On a run that is aimed at extremes, this many intervals of a known kind are tried again, because a
/// write after a read meets other values in them.
const MAX_RETRIALS: usize = 16;

/// Something that an interval did on values that the config allows, and that makes its trial partial.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    TooManyPaths,
    NoEnd,
}

struct Search<'a> {
    judge: &'a Judge,
    trial: Trial<'a>,
    pathfinder: Pathfinder,
    /// The runs that are yet to be followed.
    lines: VecDeque<Spot>,
    /// How many more of them there may be.
    room: usize,
    follows_all: bool,
    /// Whether any interval has been [sensitive](Attempt::is_sensitive) to values.
    values_matter: bool,
    /// The [kind](Attempt::kind) of each interval that has been met.
    met: FxHashSet<u64>,
    /// The instruction and the old and new value of each write after a read that has been tried.
    overwrites: FxHashSet<(Address, u16, u16)>,
    /// How many more intervals of this run may be tried for a new one.
    retrials: usize,
    usage: BTreeMap<usize, Usage>,
    /// The jumps, each with its input, that were tried with only some of the values.
    sampled: BTreeSet<(Address, usize)>,
    explored: Explored,
    /// What the values that were left untried may lead to.
    gap: Option<Gap>,
    /// Each with the checkpoint that its interval began at.
    obstacles: BTreeSet<(Obstacle, Option<Address>)>,
}

/// Searches the failures and input values of the run that `ended` is at the end of.
pub(crate) fn search(judge: &Judge, ended: &Simulation, depth: u32, budget: Cycles) -> Searched {
    let (world, plan) = (ended.world(), judge.setup.plan());
    let may_be_used = |input: &Declaration| {
        !input.has_signal || input.is_binding() || world.latest_reading(input.source).is_some()
    };
    let is_declared = world.inputs().declarations().iter().any(may_be_used)
        || !world.declared_outputs().is_empty();
    let may_lose = |plan: &brownout_runtime::Plan| {
        world.exchanges() > 0 || judge.reference.used_peripherals && !plan.saves_peripherals()
    };
    if !is_declared && !plan.is_some_and(may_lose) {
        return Searched::default();
    }
    let (runner, start) = Runner::new(judge);
    let (pathfinder, when) = (Pathfinder::new(world), &judge.setup.options().strategy.when);
    let ranges = pathfinder.wide_ranges();
    let follows_all = choices::are_few(ranges, world, start.world(), MAX_SEQUENCES);
    let readings = |source| choices::count(world, source);
    let extremes = choices::extremes(pathfinder.ranges(), start.world(), readings);
    let extremes = extremes.iter().filter(|pins| !pins.is_empty());
    let mut search = Search {
        judge,
        trial: Trial::new(judge, runner, depth, budget),
        pathfinder,
        lines: VecDeque::new(),
        room: [MAX_SIDE_LINES, 4 * MAX_SEQUENCES][usize::from(follows_all)],
        follows_all,
        // A checkpoint that can fall anywhere can come before any read.
        values_matter: when.is_anywhere(),
        met: FxHashSet::default(),
        overwrites: FxHashSet::default(),
        retrials: 0,
        usage: BTreeMap::new(),
        sampled: BTreeSet::new(),
        explored: Explored::default(),
        gap: None,
        obstacles: BTreeSet::new(),
    };
    search.follow(&start, &[], true);
    if search.values_matter {
        search.follow_lines();
        if !search.follows_all {
            extremes
                .clone()
                .for_each(|pins| search.follow_with_retrials(&start, pins));
            search.hold_each_value(&start, readings);
            search.follow_lines();
            search.swing(&start, readings);
            search.follow_lines();
            search.gap = search.gap();
        }
    }
    if when.timer.is_some() {
        search.move_timer(&start, &[]);
        extremes.for_each(|pins| search.move_timer(&start, pins));
    }
    search.close(budget)
}

impl Search<'_> {
    fn follow_lines(&mut self) {
        while let Some(from) = self.lines.pop_front() {
            self.follow(&from, &[], false);
        }
    }

    /// Follows one continuous run to its end.
    fn follow(&mut self, from: &Spot, pins: &[Override], is_main: bool) {
        self.follow_while(from, pins, is_main, |_, _| true);
    }

    fn follow_with_retrials(&mut self, start: &Spot, pins: &[Override]) {
        self.retrials = MAX_RETRIALS;
        self.follow(start, pins, false);
        self.retrials = 0;
    }

    /// Notes the writes after a read in `attempt`, and says whether it is to be tried for their sake.
    fn deserves_retrial(&mut self, start: &Spot, attempt: &Attempt, is_main: bool) -> bool {
        let hazards = attempt.hazards(start, &self.judge.setup);
        self.explored.enter_hazards(&hazards, is_main);
        let known = self.overwrites.len();
        if self.retrials > 0 {
            let overwrites = hazards.iter().map(|it| (it.pc, it.old, it.new));
            self.overwrites.extend(overwrites);
        }
        let is_new = self.overwrites.len() > known;
        self.retrials -= usize::from(is_new);
        is_new
    }

    /// As [`Self::follow`], into each interval at whose start it `goes_on`. It gives whether the run has ended.
    fn follow_while(
        &mut self,
        from: &Spot,
        mut pins: &[Override],
        is_main: bool,
        goes_on: impl Fn(&Self, &Spot) -> bool,
    ) -> bool {
        let mut next = Some(from.clone());
        while let Some(from) = next.take_if(|it| goes_on(self, it) && !self.trial.is_spent()) {
            let base = self.trial.runner.attempt(&from, pins, Meddling::None);
            (next, pins) = (base.checkpoint().cloned(), &[]);
            let is_sensitive = !self.pathfinder.ranges().is_empty() && base.is_sensitive();
            self.values_matter |= is_sensitive;
            let is_new = self.met.insert(base.kind(&from)) || self.is_older(&base);
            let has_input = !base.journal.readings.is_empty() || !base.journal.usage.is_empty();
            let is_exhaustive = self.follows_all && (has_input || !is_main);
            let is_thorough = is_new || is_exhaustive || is_main && base.makes_a_claim();
            let is_retrial = is_sensitive && self.deserves_retrial(&from, &base, is_main);
            if is_thorough || is_retrial || is_main && is_sensitive && has_input {
                self.try_interval(&from, base, is_thorough);
            } else {
                self.note(&from, &base);
            }
        }
        next.is_none()
    }

    /// Whether `attempt` uses a reading with a limit at a greater age than any before it.
    fn is_older(&self, attempt: &Attempt) -> bool {
        let declarations = attempt.end.world().inputs().declarations();
        attempt.journal.usage.iter().any(|(input, usage)| {
            declarations[*input].max_age.is_some()
                && usage.age() > self.usage.get(input).and_then(Usage::age)
        })
    }

    fn note(&mut self, start: &Spot, attempt: &Attempt) {
        let journal = &attempt.journal;
        for (&input, usage) in &journal.usage {
            self.usage.entry(input).or_default().merge(usage);
        }
        self.explored.enter(start, attempt);
        merge(&mut self.pathfinder.branches, &journal.branches);
        self.trial.charge(&journal.incidents, &attempt.end);
    }

    /// Tries the interval from `start`, of which `base` is one attempt. Unless `is_thorough`, a path
    /// of a known kind is only cut where it leaves something that another does not write over.
    fn try_interval(&mut self, start: &Spot, base: Attempt, mut is_thorough: bool) {
        let has_readings = !base.journal.readings.is_empty();
        let runner = &mut self.trial.runner;
        let mut paths = self.pathfinder.find(runner, start, base, self.follows_all);
        self.follows_all &= paths.are_all;
        if has_readings && !paths.are_covered {
            self.sampled.extend(paths.branches.keys());
        }
        if paths.overflows {
            self.obstacles
                .insert((Obstacle::TooManyPaths, start.site()));
        }
        for attempt in &paths.attempts {
            self.note(start, attempt);
            if has_readings && paths.are_covered {
                self.explored.settle(attempt);
            }
        }
        let endless = paths.attempts.extract_if(1.., |it| !it.is_finished());
        if endless.count() > 0 {
            self.obstacles.insert((Obstacle::NoEnd, start.site()));
        }
        for attempt in &paths.attempts[1..] {
            let is_new = self.met.insert(attempt.kind(start));
            is_thorough |= is_new;
            self.values_matter |= attempt.is_sensitive();
            self.explored
                .enter_hazards(&attempt.hazards(start, &self.judge.setup), false);
            if let Some(end) = attempt.checkpoint().filter(|_| is_new || self.follows_all) {
                self.follows_all &= self.room > 0;
                self.lines.extend((self.room > 0).then(|| end.clone()));
                self.room = self.room.saturating_sub(1);
            }
        }
        let ranges = self.pathfinder.ranges();
        self.trial
            .interval(&Interval::new(start, &paths.attempts, ranges, is_thorough));
    }

    /// Makes the timer's checkpoint fall on either side of each instruction that deals with the outside.
    fn move_timer(&mut self, start: &Spot, mut pins: &[Override]) {
        let (mut met, mut next) = (FxHashSet::default(), Some(start.clone()));
        while let Some(from) = next.filter(|_| !self.trial.is_spent()) {
            let never = Meddling::Checkpoint(Cycles::NEVER);
            let unbroken = self.trial.runner.attempt(&from, pins, never);
            let dealings = unbroken.journal.dealings.iter();
            let new = dealings.filter(|dealing| met.insert(*dealing.0));
            let cycles = new.flat_map(|(_, &cycle)| [cycle - LONGEST_INSTRUCTION, cycle]);
            for cycle in BTreeSet::from_iter(cycles.filter(|&cycle| cycle > from.now())) {
                let saved = self
                    .trial
                    .runner
                    .attempt(&from, pins, Meddling::Checkpoint(cycle));
                if saved.event == Event::Committed && !self.trial.is_spent() {
                    let base = self.trial.runner.attempt(&saved.end, &[], Meddling::None);
                    self.try_interval(&saved.end, base, true);
                }
            }
            (next, pins) = (unbroken.checkpoint().cloned(), &[]);
        }
        self.follows_all = false;
        self.lines.clear();
    }
}
