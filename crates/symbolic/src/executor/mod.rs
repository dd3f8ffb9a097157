//! Runs firmware on unknown values, along all its paths, up to the next checkpoint or its end.
//!
//! Values are terms. Everything else is left to a concrete simulation, the *pilot*: time,
//! peripherals, interrupts, the runtime and the ends. Each instruction is executed on terms, and
//! its accesses are then dictated to the pilot, with a stand-in for each unknown value. Where an
//! unknown would matter to the pilot, the path forks. Paths join again only if their pilots are in
//! the same state.

mod arrival;
mod built_in;
mod exchanges;
mod forks;
mod invariants;
mod memory;
mod multiplier;
mod peripherals;
mod power;
mod run;
mod step;
mod trial;
mod waits;

pub(crate) use built_in::BuiltIn;
pub(crate) use exchanges::Streams;
pub(crate) use run::{Ending, Event, FailurePoint, Parked, Path, Role, Run, Stop, Store};
pub(crate) use waits::Turn;

use crate::obstacle::{Kind, Obstacle};
use crate::position::{Entry, Order};
use crate::readings::Readings;
use crate::solver::{self, Answer, Effort};
use crate::values::{Guard, Guards, Term, Terms};
use crate::work::{self, Work};
use brownout_judge::{Journal, Judge, Probes};
use brownout_machine::{Dictation, Image};
use brownout_sim::{Pace, Simulation};
use brownout_units::{Address, hash_of};
use brownout_world::{Override, Source};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The most terms and guards of one pass, and the most paths of one run, which bound memory.
const MAX_TERMS: usize = 4_000_000;
const MAX_PATHS: usize = 1_024;

/// Why a path cannot simply take its next step.
enum Blocked {
    /// The step depends on this unknown condition.
    Branch(Term),
    /// The step needs the concrete value of this term.
    Values(Term),
    Obstacle(Kind),
    Stop(Stop),
    /// The path is infeasible, or its future has been proved already.
    Dropped,
}

pub(crate) struct Executor<'a> {
    pub(crate) judge: &'a Judge,
    pub(crate) terms: &'a Terms,
    pub(crate) work: &'a Work<'a>,
    pub(crate) guards: Guards<'a>,
    pub(crate) readings: Readings<'a>,
    pub(crate) streams: Streams,
    pub(crate) pilot: Simulation,
    /// The runtime in the firmware, if runs are to end at its commits.
    pub(crate) built_in: Option<BuiltIn>,
    /// For each word of FRAM, an instruction that writes it, to name in messages.
    pub(crate) writers: FxHashMap<u32, Address>,
    /// Without a modelled runtime: the hashes of states whose futures are proved right, each with
    /// the boot that proved it.
    pub(crate) proved: FxHashMap<u64, u64>,
    /// The serial ports that have carried data.
    serials: indexmap::IndexSet<brownout_world::Unit>,
    /// A cache of whether each condition may hold.
    answers: FxHashMap<Term, bool>,
    probes: Probes,
    journal: Journal,
    programmed: Image,
    order: Order,
    dictation: Dictation,
    /// The generation of the garbage that is in memory before the first boot.
    first_garbage: u32,
    /// How many terms and guards have been taken from the budget.
    paid: usize,
    run: Run,
}

impl<'a> Executor<'a> {
    /// A new executor, and the path at first power-up. If the firmware `is_endless`, runs go on
    /// past its ends.
    pub(crate) fn new(
        judge: &'a Judge,
        terms: &'a Terms,
        work: &'a Work<'a>,
        is_endless: bool,
    ) -> (Self, Parked) {
        let (setup, mut scenario) = (&judge.setup, judge.continuous.clone());
        // Fix every reading for the pilot, because paths whose pilots have read different values
        // could never join.
        let inputs = judge.continuous.world.inputs();
        for source in inputs
            .sources()
            .filter(|&it| inputs.varies(it) && !matches!(it, Source::Uart(_)))
        {
            let value = inputs.allowed(source, 2).0[0];
            scenario.world.override_reading(Override {
                source,
                index: 0,
                count: u64::MAX,
                value,
            });
        }
        let (mut pilot, probes) = (
            Simulation::new(setup.clone(), &scenario),
            Probes::for_breaches(judge),
        );
        probes.attach(&mut pilot);
        pilot.steer();
        if is_endless {
            pilot.pass_ends();
            pilot.count_in_a_cycle(0, 1);
        }
        pilot.advance(Pace::Ready, &mut ());
        let spliced = brownout_runtime::own_text(setup.firmware()).unwrap_or_default();
        let mut executor = Self {
            judge,
            terms,
            work,
            guards: Guards::new(terms),
            readings: Readings::new(&judge.continuous.world, terms),
            streams: Streams::default(),
            writers: FxHashMap::default(),
            proved: Default::default(),
            serials: Default::default(),
            answers: FxHashMap::default(),
            probes,
            journal: Journal::default(),
            programmed: pilot.machine().memory().image(),
            order: Order::new(
                &setup
                    .analysis()
                    .functions_ignoring(setup.firmware(), spliced),
            ),
            built_in: None,
            dictation: Dictation::default(),
            first_garbage: terms.serial(),
            paid: 0,
            run: Run::default(),
            pilot,
        };
        executor.watch_host();
        let mut path = Path::new(executor.programmed_sram());
        executor.go(&mut path, Entry::Other);
        let start = executor.parked(path);
        (executor, start)
    }

    /// A role with garbage of its own, which takes the readings of `series`.
    pub(crate) fn role(&self, series: u32) -> Role {
        Role {
            garbage: Some(self.terms.serial()),
            series,
            ..Role::default()
        }
    }

    /// Follows all paths from `start`. Fails if the budget runs out, or at an obstacle unless the
    /// role passes obstacles.
    pub(crate) fn run(&mut self, start: Parked, role: Role) -> Result<Run, Obstacle> {
        let outer = std::mem::replace(
            &mut self.run,
            Run {
                role,
                ..Run::default()
            },
        );
        let result = self.follow_all(start);
        let run = std::mem::replace(&mut self.run, outer);
        result.map(|()| run)
    }

    fn follow_all(&mut self, start: Parked) -> Result<(), Obstacle> {
        let mut next = Some(self.take_up(start));
        if self.run.role.begins_with_failure {
            next = self.fail(next.expect("there is the first"))?;
        }
        while let Some(path) = next.take().or_else(|| self.take_least()) {
            self.follow(path)?;
        }
        Ok(())
    }

    /// Steps `path` until it stops, or until it comes to a join point that a pending path has yet
    /// to pass.
    fn follow(&mut self, mut path: Path) -> Result<(), Obstacle> {
        loop {
            self.pay_for_step()?;
            if let Err(blocked) = self.step(&mut path) {
                return self.settle(path, blocked);
            }
            let is_ahead = |least: &Parked| least.path.position.compare(&path.position).is_le();
            if path.position.is_join && self.run.pending.last().is_some_and(is_ahead) {
                self.park(path);
                return Ok(());
            }
        }
    }

    fn pay_for_step(&mut self) -> Result<(), Obstacle> {
        let size = self.terms.len() + self.guards.len();
        self.work.spend(
            work::STEP + work::TERM * (size - std::mem::replace(&mut self.paid, size)) as u64,
        );
        match size > MAX_TERMS
            || self.run.pending.len() + self.run.endings.len() > MAX_PATHS
            || self.work.is_spent()
        {
            true => Err(Kind::Budget.at(self.pc())),
            false => Ok(()),
        }
    }

    /// Whether the config declares a rule for any input.
    pub(crate) fn follows_inputs(&self) -> bool {
        self.probes.follows_inputs()
    }

    /// Whether runs end at checkpoints, and a failure leads back to the last one.
    pub(crate) fn has_checkpoints(&self) -> bool {
        self.judge.setup.plan().is_some() || self.built_in.is_some()
    }

    fn pc(&self) -> Address {
        self.pilot.machine().cpu().pc()
    }

    /// Moves the position of `path` to the pilot's PC. If that begins another iteration of a loop,
    /// returns its number.
    fn go(&self, path: &mut Path, entry: Entry) -> Option<u32> {
        let cpu = self.pilot.machine().cpu();
        // A save points SP into its buffer, which would look like a return from every call.
        let is_inside = |it: &BuiltIn| it.has_code_at(self.run.pc) && it.has_code_at(cpu.pc());
        if self.built_in.as_ref().is_some_and(is_inside) {
            path.position.is_join = false;
            return None;
        }
        path.position.go(&self.order, entry, cpu.pc(), cpu.sp())
    }

    /// A hash of the current state, apart from the path's values and its counts of readings.
    fn key(&mut self, path: &Path) -> u64 {
        let [now, after_failure] = path.observer.fingerprints(&self.pilot, &self.probes);
        let after_failure = self.probes.follows_inputs().then_some(after_failure);
        hash_of(&(
            self.pilot.fingerprint(),
            self.pilot.machine().cpu().sp(),
            now,
            after_failure,
        ))
    }

    fn parked(&mut self, path: Path) -> Parked {
        self.work.spend(work::FORK);
        Parked {
            key: self.key(&path),
            observed: hash_of(
                &self
                    .probes
                    .follows_inputs()
                    .then(|| path.observer.fingerprints(&self.pilot, &self.probes)),
            ),
            fork: Rc::new(self.pilot.fork()),
            path,
        }
    }

    fn take_up(&mut self, parked: Parked) -> Path {
        self.pilot.resume(&parked.fork);
        parked.path
    }

    /// Whether `condition` may hold under `guard`, judged on the current interval alone.
    pub(crate) fn may_hold(&mut self, guard: Guard, condition: Term) -> bool {
        let guard = self.guards.with(guard, condition);
        let goal = self.guards.term(guard);
        let solve = || {
            !matches!(
                solver::solve(self.terms, goal, Effort::INTERVAL, self.work),
                Answer::Never
            )
        };
        *self.answers.entry(goal).or_insert_with(solve)
    }

    /// Records that the paths under `guard` meet `obstacle`, unless they are infeasible.
    fn meet(&mut self, guard: Guard, obstacle: Obstacle) -> Result<(), Obstacle> {
        if !self.may_hold(guard, Term::TRUE) {
            return Ok(());
        }
        self.run.obstacles.push((guard, obstacle));
        if self.run.role.passes_obstacles {
            Ok(())
        } else {
            Err(obstacle)
        }
    }
}
