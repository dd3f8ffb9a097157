//! The verdict on one run: is its result that of the same strategy on continuous power?

mod effects;
mod garbage;
mod inputs;
mod outputs;
mod repeats;

pub(crate) use effects::{Effects, by_boot};
pub(crate) use repeats::only_repeats;

use crate::outside;
use crate::run::describe;
use crate::{Continuous, Difference};
use brownout_runtime::Registers;
use brownout_sim::{Circuit, End, Options, Scenario, Setup, SetupError, Simulation};
use brownout_units::Cycles;
use brownout_world::Power;
use garbage::Undefined;
use std::sync::{Arc, Mutex, OnceLock};

/// One boot counts as endless after this many times the continuous run, and this many cycles more.
pub(crate) const PATIENCE: (u64, Cycles) = (100, Cycles(10_000_000));

/// How a run compares with the continuous one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// The result is the same. Output may have been sent more than once.
    Same { repeats_output: bool },
    /// It is not.
    Differs(Vec<Difference>),
    /// It is not, but the firmware reads a clock, which a failure rightly changes.
    DiffersOrClock(Vec<Difference>),
    /// There is no telling, for this reason.
    Inconclusive(String),
}

/// The continuous run, and all that is needed to hold others against it.
pub(crate) struct Judge {
    pub(crate) setup: Arc<Setup>,
    /// The scenario on continuous power.
    pub(crate) continuous: Scenario,
    /// The same for the search of memory, if its inputs are to be [steady](outside::steady).
    pub(crate) steady: Option<Scenario>,
    pub(crate) reference: Effects,
    /// What the user should know of how the reference came about.
    pub(crate) notes: Vec<String>,
    pub(crate) reachable: OnceLock<outside::Reachable>,
    garbage: OnceLock<Undefined>,
    spares: Mutex<Vec<Simulation>>,
}

impl Verdict {
    pub(crate) fn is_same(&self) -> bool {
        matches!(self, Self::Same { .. })
    }

    /// Whether the result is the continuous run's, if that can be told.
    pub(crate) fn matches(&self) -> Option<bool> {
        match self {
            Self::Same { .. } => Some(true),
            Self::Differs(_) => Some(false),
            Self::DiffersOrClock(_) | Self::Inconclusive(_) => None,
        }
    }

    /// Why it cannot.
    pub(crate) fn doubt(&self) -> Option<String> {
        match self {
            Self::Same { .. } | Self::Differs(_) => None,
            Self::DiffersOrClock(_) => Some(CLOCK.to_owned()),
            Self::Inconclusive(reason) => Some(reason.clone()),
        }
    }

    pub(crate) fn differences(&self) -> &[Difference] {
        match self {
            Self::Differs(differences) | Self::DiffersOrClock(differences) => differences,
            _ => &[],
        }
    }
}

impl Judge {
    /// Makes the continuous run for `scenario`, and hands back the simulation at its end.
    ///
    /// The setup is amended with what that run shows: all registers are saved if it leaves the
    /// analysed control flow, a loop that does nothing for ever becomes an end, and a constant that
    /// is written is watched.
    pub(crate) fn new(
        options: &Options,
        scenario: &Scenario,
    ) -> Result<(Self, Simulation), SetupError> {
        let continuous = Scenario {
            power: Power::Continuous,
            circuit: Circuit::default(),
            checkpoints: Vec::new(),
            ..scenario.clone()
        };
        let mut options = options.clone();
        let (mut idle_loop, mut constants) = (None, Vec::new());
        let mut notes = Vec::new();
        loop {
            let mut setup = Setup::new(&options)?;
            outside::validate(&setup, &scenario.world)?;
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
            setup.watch_also(&constants);
            let mut simulation = Simulation::new(Arc::new(setup), &continuous);
            let end = simulation.finish().clone();
            let changed = (simulation.setup()).changed_constants(simulation.machine().memory());
            if let Some(surprise) = simulation
                .surprise()
                .filter(|_| !matches!(end, End::Fault(_)))
            {
                let remedy = options.strategy.distrust_analysis();
                notes.push(format!("{}, so {remedy}", describe::surprise(surprise)));
            } else if idle_loop.is_none() && simulation.idle_loop().is_some() {
                idle_loop = simulation.idle_loop();
            } else if !changed.is_empty() {
                constants.extend(changed);
            } else {
                let judge = Self {
                    setup: simulation.setup().clone(),
                    continuous,
                    reference: Effects::of(&simulation),
                    notes,
                    garbage: OnceLock::new(),
                    spares: Mutex::default(),
                    reachable: OnceLock::new(),
                    steady: None,
                };
                return Ok((judge, simulation));
            }
        }
    }

    /// The judge of the same setup for another seed, whose continuous run `spare` makes.
    pub(crate) fn for_seed(&self, seed: u64, spare: &mut Simulation) -> Self {
        let continuous = self.continuous.with_seed(seed);
        spare.restart(&continuous);
        spare.finish();
        Self {
            setup: self.setup.clone(),
            continuous,
            reference: Effects::of(spare),
            notes: self.notes.clone(),
            garbage: OnceLock::new(),
            spares: Mutex::default(),
            reachable: OnceLock::new(),
            steady: None,
        }
    }

    /// Begins a run that is to be judged.
    pub(crate) fn start(&self, simulation: &mut Simulation, scenario: &Scenario) {
        simulation.restart(scenario);
        self.set_patience(simulation);
    }

    /// The continuous run, as results show it.
    pub(crate) fn continuous_run(&self) -> Continuous {
        Continuous {
            outcome: describe::outcome(&self.reference.end),
            exit_code: describe::exit_code(&self.reference.end),
            instructions: self.reference.instructions,
            cycles: self.reference.cycles,
        }
    }

    /// Tells `simulation` how long one boot can reasonably take.
    pub(crate) fn set_patience(&self, simulation: &mut Simulation) {
        // A program that waits for an input may take any time at all.
        if self.reference.is_final()
            && !self.reference.read_varying_input
            && !self.reference.read_a_clock
        {
            simulation.lose_patience_after(self.reference.cycles * PATIENCE.0 + PATIENCE.1);
        }
    }

    /// Judges a run that has ended.
    pub(crate) fn verdict(&self, simulation: &Simulation) -> Verdict {
        let run = Effects::of(simulation);
        if simulation.ledger().failures == 0 && run.end == self.reference.end && !run.is_final() {
            return Verdict::Inconclusive("the run has no result to compare".into());
        }
        let verdict = match run.read_varying_input || self.reference.read_varying_input {
            true => self.verdict_on_its_inputs(&run, simulation),
            false => self.compare_less(&run, &self.reference, &|| self.own_garbage()),
        };
        self.with_enough_to_go_on(verdict, simulation)
    }

    fn own_garbage(&self) -> &Undefined {
        let find = || garbage::undefined_bits(self, &self.continuous, &self.reference);
        self.garbage.get_or_init(find)
    }

    /// Lends a simulation that has not begun `scenario`. A new one costs more than a short run.
    pub(crate) fn with_spare<T>(
        &self,
        scenario: &Scenario,
        work: impl FnOnce(&mut Simulation) -> T,
    ) -> T {
        let spares = || self.spares.lock().expect("nothing panics while it is held");
        let spare = spares().pop();
        let mut spare = spare.unwrap_or_else(|| Simulation::new(self.setup.clone(), scenario));
        spare.restart(scenario);
        let result = work(&mut spare);
        spares().push(spare);
        result
    }

    /// Whether agreeing with the continuous run means anything.
    pub(crate) fn has_something_to_compare(&self) -> bool {
        let reference = &self.reference;
        matches!(reference.end, End::Exit(Some(_)))
            || reference.is_broken()
            || !reference.text.is_empty()
            || !reference.tallies.is_empty()
            || !reference.memory.is_empty()
    }

    fn with_enough_to_go_on(&self, verdict: Verdict, simulation: &Simulation) -> Verdict {
        if verdict.is_same() && simulation.ledger().failures > 0 && !self.has_something_to_compare()
        {
            return Verdict::Inconclusive(NOTHING_TO_COMPARE.into());
        }
        verdict
    }

    /// Holds every bit of `run` against `reference`, garbage or not.
    pub(crate) fn compare(&self, run: &Effects, reference: &Effects) -> Verdict {
        self.compare_less(run, reference, &|| const { &Undefined::new() })
    }

    /// The same, less the `garbage` of `reference`, which is sought only if memory differs.
    fn compare_less<'g>(
        &self,
        run: &Effects,
        reference: &Effects,
        garbage: &dyn Fn() -> &'g Undefined,
    ) -> Verdict {
        if !reference.is_final() {
            return Verdict::Inconclusive("the continuous run has no end to compare with".into());
        }
        if !run.is_final() {
            return Verdict::Inconclusive("the run did not get to an end".into());
        }
        let mut differences: Vec<_> = run
            .end_difference(reference, &self.setup)
            .into_iter()
            .collect();
        let mut repeats_output = false;
        // What a run that crashed or got stuck has left behind says nothing more.
        if differences.is_empty() || !run.is_broken() {
            match run.output_difference(reference) {
                Ok(repeats) => repeats_output = repeats,
                Err(difference) => differences.push(difference),
            }
            differences.extend(outputs::differences(&run.tallies, &reference.tallies));
            // What the user asks for by name always counts.
            let is_named = !self.setup.options().watch.is_empty();
            let counts = |at, bits: u8| {
                !self.setup.firmware().is_padding(at)
                    && (is_named || bits & !garbage().get(&at).unwrap_or(&0) != 0)
            };
            differences.extend(run.memory_differences(reference, &self.setup, counts));
        }
        match differences.is_empty() {
            true if run.is_truncated => {
                Verdict::Inconclusive("the output is too long to be compared".into())
            }
            true => Verdict::Same { repeats_output },
            false if (run.read_a_clock || reference.read_a_clock) && !run.is_broken() => {
                Verdict::DiffersOrClock(differences)
            }
            false => Verdict::Differs(differences),
        }
    }

    /// A note on the watched memory that has been found to hold garbage, if any has.
    pub(crate) fn left_out(&self) -> Option<String> {
        let firmware = self.setup.firmware();
        let mut addresses = self.garbage.get()?.keys();
        let name = firmware.variable_at(*addresses.find(|&&at| !firmware.is_padding(at))?)?;
        Some(format!(
            "bits that are garbage on continuous power too, as in `{name}`, are not compared unless --watch names them"
        ))
    }
}

pub(crate) const NOTHING_TO_COMPARE: &str = "there is no exit code, output or watched memory to compare; name the result's variables with --watch";
pub(crate) const CLOCK: &str = "the result differs, but the firmware reads a clock, or a sensor against a falling supply, which may be why";
