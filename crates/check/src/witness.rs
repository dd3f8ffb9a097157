//! A witness: the choices on the path to a state, and their conversion to a scenario that `run` can
//! follow.

use brownout_judge::Judge;
use brownout_sim::Scenario;
use brownout_units::{Cycles, Volts};
use brownout_world::{Override, Power};
use std::rc::Rc;

/// A `--checkpoint-at` cycle that no run reaches. Giving it keeps the voltage above every
/// threshold.
pub(crate) const NO_CHECKPOINT: Cycles = Cycles(1_000_000_000_000);

/// One choice.
#[derive(Clone, Copy)]
pub(crate) enum Choice {
    Failure(Cycles),
    /// The failure at this cycle is only a dip.
    Dip(Cycles),
    Checkpoint(Cycles),
    Voltage(Cycles, Volts),
    Reading(Override),
}

/// A list of choices. Paths with a common prefix share it.
#[derive(Clone, Default)]
pub(crate) struct Witness(Option<Rc<(Choice, Witness)>>);

/// The derived drop would recurse once for each choice.
impl Drop for Witness {
    fn drop(&mut self) {
        let mut next = self.0.take();
        while let Some((_, mut earlier)) = next.and_then(Rc::into_inner) {
            next = earlier.0.take();
        }
    }
}

impl Witness {
    pub(crate) fn push(&mut self, choice: Choice) {
        *self = Self(Some(Rc::new((choice, self.clone()))));
    }

    fn choices(&self) -> Vec<Choice> {
        let links = std::iter::successors(self.0.as_deref(), |link| link.1.0.as_deref());
        let mut choices = Vec::from_iter(links.map(|link| link.0));
        choices.reverse();
        choices
    }

    /// The judge's continuous scenario, with all these choices made.
    pub(crate) fn exact_scenario(&self, judge: &Judge) -> Scenario {
        self.scenarios(judge).pop().expect("there is the exact one")
    }

    /// The judge's continuous scenario with these choices made, in several versions: the simplest
    /// first and the exact one last. The simpler ones leave later readings, and the checkpoints of
    /// a voltage threshold, at their defaults.
    pub(crate) fn scenarios(&self, judge: &Judge) -> Vec<Scenario> {
        let (mut failures, mut checkpoints, mut voltages) = (Vec::new(), Vec::new(), Vec::new());
        let (mut readings, mut dips) = (Vec::<Override>::new(), Vec::new());
        for choice in self.choices() {
            match (choice, readings.last_mut()) {
                (Choice::Failure(cycle), _) => failures.push(cycle),
                (Choice::Dip(cycle), _) => dips.push(cycle),
                (Choice::Checkpoint(cycle), _) => checkpoints.push(cycle),
                (Choice::Voltage(cycle, voltage), _) => voltages.push((cycle, voltage)),
                (Choice::Reading(next), Some(last)) if continues(last, &next) => last.count += 1,
                (Choice::Reading(next), _) => readings.push(next),
            }
        }
        let power = match failures.is_empty() {
            true => Power::Continuous,
            false => Power::At(failures.into()),
        };
        let with = |checkpoints: &[Cycles], readings: &[Override]| {
            let mut scenario = judge.continuous.clone();
            (scenario.power, scenario.checkpoints) = (power.clone(), checkpoints.to_vec());
            scenario.voltages.clone_from(&voltages);
            scenario.dips.clone_from(&dips);
            (readings.iter()).for_each(|&reading| scenario.world.override_reading(reading));
            scenario
        };
        let mut scenarios = Vec::new();
        if judge.setup.options().strategy.when.below.is_some() {
            scenarios.push(with(&[], &readings));
            checkpoints.extend(checkpoints.is_empty().then_some(NO_CHECKPOINT));
        }
        let counts = std::iter::successors(Some(0), |&count| Some((2 * count).max(1)));
        let counts = counts.take_while(|&count| count < readings.len());
        scenarios.extend(counts.map(|count| with(&checkpoints, &readings[..count])));
        scenarios.push(with(&checkpoints, &readings));
        scenarios
    }
}

fn continues(last: &Override, next: &Override) -> bool {
    (last.source, last.index + last.count, last.value) == (next.source, next.index, next.value)
}

/// The options that make `run` fail, save and read as in `scenario`.
pub(crate) fn options(scenario: &Scenario) -> String {
    let mut options = format!("--power {}", scenario.power);
    for cycle in &scenario.checkpoints {
        options += &format!(" --checkpoint-at {cycle}");
    }
    for (cycle, voltage) in &scenario.voltages {
        options += &format!(" --voltage-at {cycle}={voltage}");
    }
    for cycle in &scenario.dips {
        options += &format!(" --dip-at {cycle}");
    }
    for reading in scenario.world.overrides() {
        options += &format!(" --reading {reading}");
    }
    options
}
