//! Counting arrivals at an end, for firmware with its own runtime.
//!
//! An end is a point in the work, so an arrival that is repeated after a failure must count once.
//! Nothing tells where the firmware's own runtime resumes. So after a failure, each arrival takes
//! the number of the continuous run's arrival whose live state is nearest to its own, until the two
//! runs agree. A runtime from `instrument` needs none of that: the counts go back to its last commit.

use super::Simulation;
use super::arrival_states::{ArrivalStates, Distance};
use crate::setup::Goal;
use brownout_world::Pin;

/// How many arrivals on either side are compared. The window widens if the first arrival of a boot
/// matches none of them.
const NEARBY: u64 = 32;

/// How far the count towards one end can be trusted.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Trust {
    /// The count is in step with the continuous run's.
    #[default]
    InStep,
    /// Power has failed, and the count is not in step again yet. The number is that of the arrivals
    /// looked up since.
    Unsettled(u64),
}

impl Simulation {
    /// Counts an arrival at PC, and says which goal it completes.
    pub(super) fn count_arrival(&mut self) -> Option<usize> {
        let (pc, setup) = (self.machine.cpu().pc(), self.setup.clone());
        let mut goals = setup.goals.iter().enumerate();
        goals.position(|(index, goal)| match *goal {
            Goal::Arrival { ref places, count } => {
                places.contains(&pc) && self.count_towards(index, count)
            }
            _ => false,
        })
    }

    /// Counts an edge of `pin`, and says which goal it completes.
    pub(super) fn count_edge(&mut self, pin: Pin) -> Option<usize> {
        let setup = self.setup.clone();
        let mut goals = setup.goals.iter().enumerate();
        goals.position(|(index, goal)| match *goal {
            Goal::Edge {
                pin: awaited,
                count,
            } => awaited == pin && self.count_towards(index, count),
            _ => false,
        })
    }

    /// Whether the run has passed its end during an outage, or has gone beyond the arrivals that
    /// can be looked up.
    pub fn has_missed_its_end(&self) -> bool {
        self.state.statistics.has_missed_end
    }

    /// The cells that have been looked up to number arrivals.
    pub fn look_ups(&self) -> u64 {
        self.state.statistics.look_ups
    }

    /// Makes fingerprints treat the counts from `first` on as repeating every `length` arrivals.
    pub fn count_in_a_cycle(&mut self, first: u64, length: u64) {
        self.state.controls.count_repeats = Some((first, length));
    }

    /// Makes arrivals only be counted, without ending the run.
    pub fn pass_ends(&mut self) {
        self.state.controls.passes_ends = true;
    }

    /// Counts one arrival, and says whether that makes `count`.
    fn count_towards(&mut self, goal: usize, count: u64) -> bool {
        let before = self.state.durable.arrivals[goal];
        let number = match self.state.statistics.trust.get(goal) {
            Some(&Trust::Unsettled(looks)) => self.look_up(goal, looks, count),
            _ => None,
        };
        let number = number.unwrap_or(before + 1);
        self.state.durable.arrivals[goal] = number;
        self.state.statistics.has_missed_end |= number > count;
        number >= count && !self.state.controls.passes_ends
    }

    /// The number of the continuous run's arrival that this one stands for.
    fn look_up(&mut self, goal: usize, looks: u64, count: u64) -> Option<u64> {
        let (setup, before) = (self.setup.clone(), self.state.durable.arrivals[goal]);
        let states = ArrivalStates::of(&setup, goal, count)?;
        self.state.statistics.has_missed_end |= states.is_cut_short && before >= states.last;
        self.inspection.compared.clone_from(&states.distinguishing);
        let mut reach = NEARBY;
        let (number, distance) = loop {
            let window = before.saturating_sub(reach).max(1)..=states.last.min(before + reach);
            self.state.statistics.look_ups += states.width();
            let numbers = window
                .clone()
                .zip(states.distances(window.clone(), &self.machine));
            // A run counts as past the end only if it matches a later arrival in FRAM, with no
            // unknown value.
            let numbers =
                numbers.filter(|&(number, it)| number <= count || it.lasting + it.unknown == 0);
            // If two arrivals fit equally well, assume that no work was skipped, and that the
            // variable written last is the commit.
            let (number, distance) = numbers.min_by_key(|&(number, distance)| {
                let likeliest = before
                    + u64::from(
                        looks > 0 || distance.lasting == 0 && !states.distinguishing.is_empty(),
                    );
                (
                    distance.lasting,
                    distance.volatile,
                    number > likeliest,
                    number.abs_diff(likeliest),
                )
            })?;
            let is_settled = looks > 0 || distance == Distance::default() || reach >= states.last;
            if is_settled
                || distance.lasting + distance.volatile == 0
                    && !states.points_beyond(&window, &self.machine)
            {
                break (number, distance);
            }
            reach *= NEARBY;
        };
        let agrees = distance == Distance::default()
            || distance.lasting == 0 && looks > 0 && number == before + 1;
        // Give up after enough look-ups, so that a state which matches no arrival cannot put the
        // end off for ever.
        self.state.statistics.trust[goal] = match agrees || looks > 2 * states.last {
            true => Trust::InStep,
            false => Trust::Unsettled(looks + 1),
        };
        Some(number)
    }
}
