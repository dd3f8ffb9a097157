//! Judges one run: is its result the same as that of the same strategy on continuous power?

mod chips;
mod counters;
mod departures;
mod effects;
mod frames;
mod garbage;
mod inputs;
mod memory;
mod outputs;
mod reference;
mod repeats;
mod sampling;
mod scope;
mod stacks;
pub(crate) mod text;
mod validation;
mod verdict;

pub use counters::Counter;
pub use effects::{Effects, by_boot};
pub use frames::Stacks;
pub use reference::Reference;
pub(crate) use repeats::only_repeats;
pub use repeats::{Repeats, Stream};
pub use text::{committed_text, is_compared_text};
pub use verdict::{Divergence, NOTHING_TO_COMPARE, Verdict};

use crate::describe;
use crate::outcome::{Continuous, Substitute};
use brownout_machine::SpanSet;
use brownout_runtime::Registers;
use brownout_sim::{End, Options, Relevance, Scenario, Setup, SetupError, Simulation};
use brownout_units::{Cycles, Span};
use brownout_world::{Power, Script, Sink, World};
use scope::Scope;
use stacks::Trace;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

/// A boot counts as hanging after this multiple of the continuous run's cycles, plus this many
/// more.
pub const CYCLE_LIMIT: (u64, Cycles) = (100, Cycles(10_000_000));

/// How many continuous runs with other initial garbage are cached.
const MAX_REFERENCES: usize = 16;

/// The continuous run, and everything needed to compare other runs with it.
pub struct Judge {
    /// What all runs share.
    pub setup: Arc<Setup>,
    /// The scenario on continuous power.
    pub continuous: Scenario,
    /// The run of that scenario.
    pub reference: Arc<Reference>,
    /// Notes for the user on settings that had to be changed to make the continuous run.
    pub(crate) notes: Vec<String>,
    /// What runs in place of the strategy that was asked for.
    pub substitute: Option<Substitute>,
    scope: OnceLock<Scope>,
    counters: OnceLock<Vec<Counter>>,
    /// The continuous runs that began with the garbage of a later boot.
    later_starts: Mutex<BTreeMap<u64, Arc<Reference>>>,
    spares: Mutex<Vec<Simulation>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics while it is held")
}

impl Judge {
    /// Makes the continuous run for `scenario`, and hands back the simulation at its end.
    ///
    /// The setup is amended with what that run shows: all registers are saved if it leaves the
    /// analysed control flow, and a loop that does nothing for ever becomes an end.
    pub fn new(options: &Options, scenario: &Scenario) -> Result<(Self, Simulation), SetupError> {
        let judge = Self::unless_given_up(options, scenario, &mut |simulation| {
            simulation.finish();
        })?;
        Ok(judge.map_err(drop).expect("it was run to its end"))
    }

    /// Like [`new`](Self::new), but `run` drives the continuous run. If `run` leaves it unfinished,
    /// the inner result is `Err` with the setup.
    pub fn unless_given_up(
        options: &Options,
        scenario: &Scenario,
        run: &mut dyn FnMut(&mut Simulation),
    ) -> Result<Result<(Self, Simulation), Arc<Setup>>, SetupError> {
        let continuous = scenario.on_continuous_power();
        let (asked, mut options) = (&options.strategy, options.clone());
        let (mut idle_loop, mut spares_invariants, mut notes) = (None, false, Vec::new());
        loop {
            let mut setup = Setup::new(&options)?;
            validation::validate(&setup, &scenario.world)?;
            if let Some(sink) = setup.sender_with_dead_argument(&scenario.world) {
                options.strategy.registers = Registers::All;
                notes.push(format!("`{sink}` does not use an argument that is declared to be sent, so all registers are saved"));
                continue;
            }
            let is_steady = matches!(scenario.power, Power::Continuous | Power::At(_));
            if !is_steady && options.max_cycles == Options::MAX_CYCLES {
                setup.cut_supply_polls();
            }
            idle_loop
                .into_iter()
                .for_each(|address| setup.add_idle_loop(address));
            setup.count_like(&continuous);
            if spares_invariants {
                setup.spare_invariants_at_goals();
            }
            let mut simulation = Simulation::new(Arc::new(setup), &continuous);
            run(&mut simulation);
            let Some(end) = simulation.end().cloned() else {
                return Ok(Err(simulation.setup().clone()));
            };
            let is_checked_elsewhere =
                simulation.setup().plan().is_none() || options.invariant_at.is_some();
            if let Some(surprise) = simulation
                .surprise()
                .filter(|_| !matches!(end, End::Fault(_)))
            {
                let remedy = options.strategy.distrust_analysis();
                notes.push(format!("{}, so {remedy}", describe::surprise(surprise)));
            } else if idle_loop.is_none() && simulation.idle_loop().is_some() {
                idle_loop = simulation.idle_loop();
            } else if simulation.has_broken_invariant_at_goal()
                && is_checked_elsewhere
                && !spares_invariants
            {
                spares_invariants = true;
                notes.push("the invariants are not called at the end, where they do not hold even on continuous power".into());
            } else {
                return Ok(Ok((
                    Self::after(
                        &simulation,
                        continuous,
                        notes,
                        Substitute::between(asked, &options.strategy),
                    ),
                    simulation,
                )));
            }
        }
    }

    /// The judge whose continuous run has `ended`.
    fn after(
        ended: &Simulation,
        continuous: Scenario,
        notes: Vec<String>,
        substitute: Option<Substitute>,
    ) -> Self {
        Self {
            substitute,
            setup: ended.setup().clone(),
            reference: Arc::new(Reference::new(ended, continuous.clone(), 0)),
            continuous,
            notes,
            scope: OnceLock::new(),
            counters: OnceLock::new(),
            later_starts: Mutex::default(),
            spares: Mutex::default(),
        }
    }

    /// A judge with the same setup and another seed. Its continuous run is made on `spare`.
    pub fn for_seed(&self, seed: u64, spare: &mut Simulation) -> Self {
        let continuous = self.continuous.with_seed(seed);
        spare.restart(&continuous);
        spare.finish();
        Self::after(spare, continuous, self.notes.clone(), self.substitute)
    }

    /// Begins a run that is to be judged.
    pub fn start(&self, simulation: &mut Simulation, scenario: &Scenario) {
        simulation.restart(scenario);
        self.limit_cycles(simulation);
    }

    /// The continuous run, as results show it.
    pub fn continuous_run(&self) -> Continuous {
        Continuous {
            outcome: describe::outcome(&self.reference.end),
            exit_code: describe::exit_code(&self.reference.end),
            instructions: self.reference.instructions,
            cycles: self.reference.cycles,
            substitute: self.substitute,
        }
    }

    /// Tells `simulation` how long one boot can reasonably take.
    pub fn limit_cycles(&self, simulation: &mut Simulation) {
        // A program that waits for an input may take any time at all.
        if self.reference.is_final()
            && !self.reference.read_varying_input
            && !self.reference.read_a_clock
        {
            simulation.limit_cycles(self.reference.cycles * CYCLE_LIMIT.0 + CYCLE_LIMIT.1);
        }
    }

    /// Calls `work` with a pooled simulation at the start of `scenario`. Making a new simulation
    /// costs more than a short run.
    fn with_spare<T>(&self, scenario: &Scenario, work: impl FnOnce(&mut Simulation) -> T) -> T {
        let spare = locked(&self.spares).pop();
        let mut spare = spare.unwrap_or_else(|| Simulation::new(self.setup.clone(), scenario));
        spare.restart(scenario);
        let result = work(&mut spare);
        locked(&self.spares).push(spare);
        result
    }

    /// The continuous run that gets the readings in `script` and begins with the garbage of `boot`.
    /// Also returns whether it used exactly as many readings as the script has.
    fn continuous_on(&self, script: Option<Script>, boot: u64) -> (Arc<Reference>, bool) {
        let is_scripted = script.is_some();
        let known = match boot {
            0 => Some(self.reference.clone()),
            _ => locked(&self.later_starts).get(&boot).cloned(),
        };
        if let Some(known) = known.filter(|_| !is_scripted) {
            return (known, true);
        }
        let mut scenario = self.continuous.clone();
        script.into_iter().for_each(|it| scenario.world.replay(it));
        let (reference, is_aligned) = self.with_spare(&scenario, |spare| {
            spare.begin_with_garbage_of(boot);
            spare.finish();
            let reference = Reference::new(spare, scenario.clone(), boot);
            (Arc::new(reference), spare.world().replay_is_aligned())
        });
        let mut later_starts = locked(&self.later_starts);
        if !is_scripted && later_starts.len() < MAX_REFERENCES {
            later_starts.insert(boot, reference.clone());
        }
        (reference, is_aligned)
    }

    fn scope(&self) -> &Scope {
        self.scope.get_or_init(|| {
            self.with_spare(&self.continuous, |it| Scope::of(it, self.reference.now))
        })
    }

    /// The memory that is compared. Padding, boot counters and copies of garbage inside it are
    /// still left out.
    pub fn compared_memory(&self) -> &SpanSet {
        &self.scope().memory
    }

    /// The stacks in non-volatile memory, which are left out of the compared memory.
    pub fn stacks(&self) -> &Stacks {
        &self.scope().stacks
    }

    /// The memory that is left out as stack, named as `--watch` takes it.
    pub fn uncompared_stacks(&self) -> Vec<String> {
        let spans = self.stacks().left_out().spans().iter();
        spans.map(Span::to_string).collect()
    }

    /// Whether the continuous run has a stack in memory that outlasts a failure.
    pub fn has_stack_in_fram(&self) -> bool {
        self.scope().has_lasting_stack
    }

    /// The stacks of the run of `scenario` that lie in compared memory, as the continuous run does
    /// not use them. Each is named as `--ignore` takes it.
    pub fn compared_stacks(&self, scenario: &Scenario) -> Vec<String> {
        if self.setup.options().names_the_result() {
            return Vec::new();
        }
        let mut simulation = Simulation::new(self.setup.clone(), scenario);
        self.limit_cycles(&mut simulation);
        let (_, stacks) = Trace::of(&mut simulation, self.reference.now).stacks(&simulation);
        let stacks = stacks.spans().iter().copied();
        let compared = stacks.filter(|&it| self.compared_memory().meets(it));
        compared.map(|it| it.to_string()).collect()
    }

    /// The part of the compared non-volatile memory that the continuous run writes.
    pub fn written_memory(&self) -> SpanSet {
        self.scope().writes.iter().map(|write| write.span).collect()
    }

    /// Whether a difference in the compared memory is an anomaly rather than a divergence. Firmware
    /// with its own runtime changes its bookkeeping on purpose, and only for a runtime from
    /// `instrument` is it known which memory that is.
    pub fn memory_is_result(&self) -> bool {
        self.setup.has_known_runtime() || self.setup.options().names_the_result()
    }

    /// The variables that only count boots.
    pub fn counters(&self) -> &[Counter] {
        self.counters.get_or_init(|| {
            let may_count = match self.setup.plan() {
                Some(plan) => plan.hook().is_some(),
                None => !self.setup.has_known_runtime(),
            };
            if !may_count || self.setup.options().names_the_result() {
                return Vec::new();
            }
            let (continuous, scope) = (&self.continuous, self.scope());
            self.with_spare(continuous, |it| {
                counters::find(it, continuous, &self.reference, scope)
            })
        })
    }

    /// Notes on what has been left out of the comparison, for a run in `world`.
    pub(crate) fn left_out(&self, world: &World) -> Vec<String> {
        let firmware = self.setup.firmware();
        let counters = self.counters.get().into_iter().flatten();
        let mut notes = Vec::from_iter(counters.map(|Counter { name, .. }| {
            format!("`{name}` only counts boots, so it is not compared unless --watch names it")
        }));
        notes.extend(self.reference.first_garbage().map(|address| {
            let name = firmware.variable_at(address).unwrap_or(address.to_string());
            format!("bits that are garbage on continuous power too, as in `{name}`, are not compared unless --watch names them")
        }));
        let silent = self
            .setup
            .invariants()
            .iter()
            .filter(|it| it.result_size.is_none());
        notes.extend(silent.map(|it| {
            format!("what `{}` returns was not judged, as no debug information gives its type; build with -g", it.name)
        }));
        if self.setup.plan().is_some()
            && !self.setup.invariants().is_empty()
            && self.setup.options().invariant_at.is_none()
        {
            notes.push("a restore does not enter `main`, so the invariants are not called after one; give them a place with --invariant-at".into());
        }
        let ports = BTreeSet::from_iter(world.output().iter().map(|sent| sent.port));
        let text = ports
            .into_iter()
            .filter(|port| port.is_text())
            .map(Sink::Port);
        let sinks = text.chain(world.tallies().iter().map(|tally| tally.sink));
        let unwatched =
            sinks.filter(|&sink| self.setup.relevance(sink, world) == Relevance::LeftOut);
        let unwatched = Vec::from_iter(unwatched.map(|sink| sink.to_string()));
        if !unwatched.is_empty() {
            notes.push(format!(
                "what is sent to {} is not compared",
                unwatched.join(", ")
            ));
        }
        notes
    }
}
