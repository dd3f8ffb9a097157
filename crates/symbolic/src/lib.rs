//! Covers every value of the inputs at once, by running the firmware on unknown values.
//!
//! The [`executor`] follows all paths with [`values`] that are terms with ranges, and asks the
//! [`solver`] whatever the ranges leave open. Under a modelled runtime, [`intervals`] compares each
//! replay with its continuous run. Under the firmware's own, [`reboots`] does so for each state
//! that a failure can leave.
//!
//! The judge decides what is compared. This crate never reports an anomaly: a run that may be wrong
//! is only a [`Lead`], for `check` to confirm.
//!
//! Internal to brownout: any release may change this API.

mod cells;
mod comparison;
mod counters;
mod executor;
mod intervals;
mod lead;
mod obstacle;
mod position;
mod readings;
mod reboots;
mod solver;
mod state;
mod values;
mod work;

pub use lead::Lead;
pub use obstacle::{Kind, Obstacle};
pub use work::Work;

use brownout_judge::Judge;
use brownout_sim::Simulation;
use brownout_units::Cycles;
use brownout_world::Source;
use executor::{Executor, Role, Stop};
use values::Terms;

/// What is to be covered.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// The judge that defines the right result.
    pub judge: &'a Judge,
    /// The most failures, or `None` for any number.
    pub depth: Option<u32>,
    /// When power may fail.
    pub period: FailureRange,
    /// How many iterations of a loop around a checkpoint are followed one by one.
    pub turns: u32,
}

/// The part of a run in which power may fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureRange {
    /// All of it, up to its end.
    Whole,
    /// Until the number of arrivals at the end with this index exceeds this count.
    Until(usize, u64),
    /// For ever: runs go on past the judge's ends.
    Endless,
}

/// How much has been shown to be right for every input.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// The most failures that are covered; `u32::MAX` for any number.
    pub depth: u32,
    /// What prevented a proof of greater depth.
    pub obstacle: Option<Obstacle>,
    /// The inputs that were unknowns.
    pub inputs: Vec<Source>,
    /// The number of states that runs began in.
    pub states: u64,
    /// The number of runs that began with a failure.
    pub replays: u64,
    /// Under a modelled runtime, the most cycles of an interval with its restore. It is
    /// `Cycles::NEVER` if an interval can wait for a reading.
    pub longest_interval: Option<Cycles>,
}

/// Proves as much of `question` as it can. `confirm` is given each run that may be wrong, and
/// returns whether it is.
pub fn cover(question: Question, work: &Work, confirm: &mut dyn FnMut(&Lead) -> bool) -> Answer {
    let setup = &question.judge.setup;
    let splits_a_word =
        (setup.layout().volatile_spans().iter()).any(|it| (it.start.0 | it.length) % 2 == 1);
    let scenario = &question.judge.continuous;
    let mut ages = scenario
        .world
        .inputs()
        .declarations()
        .iter()
        .filter_map(|it| it.max_age);
    let refuse = |kind: Kind| Answer {
        obstacle: Some(kind.at(brownout_isa::RESET_VECTOR)),
        ..Answer::default()
    };
    match setup.plan().map(|plan| (plan, plan.strategy())) {
        _ if scenario.world.board().has_chips() || scenario.world.has_supervisors() => {
            refuse(Kind::Board)
        }
        _ if splits_a_word => refuse(Kind::Strategy),
        // The age of a reading would then depend on when and how often power fails.
        _ if ages.any(|age| age >= scenario.off_time) => refuse(Kind::InputRules),
        Some((plan, it)) if it.floats() || it.tracks() || plan.saves_peripherals() => {
            refuse(Kind::Strategy)
        }
        Some(_) => intervals::cover(question, work, confirm),
        None => match intervals::cover_built_in(question, work, confirm) {
            Some(proved) if proved.depth > 0 => proved,
            by_intervals => {
                let mut answer = reboots::cover(question, work, confirm);
                // Only the induction follows output, so it has the more telling obstacle.
                if let (
                    Some(other),
                    Some(Obstacle {
                        kind: Kind::Output(_),
                        ..
                    }),
                ) = (by_intervals, answer.obstacle)
                {
                    answer.obstacle = other.obstacle;
                }
                answer
            }
        },
    }
}

/// Makes the continuous run with the executor, on the values that the scenario gives.
///
/// # Errors
/// If the executor cannot follow it.
pub fn run_on_known_values(judge: &Judge, work: &Work) -> Result<Simulation, Obstacle> {
    let terms = Terms::default();
    let (mut executor, mut next) = Executor::new(judge, &terms, work, false);
    loop {
        let ending = executor.run(next, Role::default())?.endings.pop();
        let ending = ending.expect("known values take one path");
        if !matches!(ending.stop, Stop::Commit(_)) {
            executor.pilot.resume(&ending.parked.fork);
            return Ok(executor.pilot);
        }
        next = ending.parked;
    }
}
