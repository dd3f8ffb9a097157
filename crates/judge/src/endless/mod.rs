//! Gives firmware that never ends an artificial end, so that its runs can be compared.
//!
//! Two runs cannot be compared at the same time, because outages and replays delay one of them.
//! They can be compared at the nth arrival at an instruction, so a horizon in time is converted to
//! such an arrival.

mod loop_head;
mod marker;
mod period;

pub use marker::ProgressMarker;
pub use period::Period;

use crate::Judge;
use brownout_sim::{Event, Pace, Scenario, Setup, Simulation};
use brownout_units::{Cycles, Time};
use std::sync::Arc;

/// The fewest arrivals to run on for after the horizon, so that the effect of the last failure has
/// time to show.
const LEAST_FOLLOW_UP: u64 = 3;

/// The [`effort`] after which the marker is assumed never to be reached again.
const LONGEST_GAP: u64 = 1 << 27;

/// A time in the continuous run, expressed as a number of arrivals at a progress marker.
#[derive(Clone, Debug)]
pub struct Horizon {
    /// The instruction whose arrivals are counted.
    pub marker: ProgressMarker,
    /// The number of arrivals up to the horizon.
    pub within: u64,
    /// The powered cycles up to the first arrival after the horizon.
    pub cycles: Cycles,
    /// The arrival at which runs end: the first after twice the horizon, or a few later.
    pub end: u64,
}

/// What the run has cost to emulate so far: its awake cycles, plus a surcharge for each peripheral
/// event and each look-up of an arrival's number, which are slower.
pub fn effort(simulation: &Simulation) -> u64 {
    let extras = simulation.machine().peripherals().interactions() + simulation.look_ups();
    simulation.ledger().total().0 + 64 * extras
}

/// Advances `simulation` by a short slice, but not beyond `time`.
pub fn go_on(
    simulation: &mut Simulation,
    time: Time,
    hooks: &mut dyn brownout_machine::Hooks,
) -> Event {
    let machine = simulation.machine();
    let slice = machine.next_activity() + Cycles(1 << 14);
    let due = (time != Time::NEVER).then(|| machine.peripherals().cycles_at(time));
    let pause = due.map_or(slice, |due| slice.min(due.max(machine.now() + Cycles(1))));
    simulation.advance(Pace::Until(pause), hooks)
}

impl Horizon {
    /// The horizon at `time`. Returns `None` if the run ends by itself soon after, or executes
    /// nothing more.
    pub fn at(time: Time, setup: &Arc<Setup>, continuous: &Scenario) -> Option<Self> {
        let mut simulation = Simulation::new(setup.clone(), continuous);
        while simulation.time() < time && go_on(&mut simulation, time, &mut ()) != Event::Ended {}
        let marker = ProgressMarker::from_here(&mut simulation, time * 2)?;
        let mut simulation = marker.simulation(setup, continuous);
        let (mut within, mut cycles) = (0, Cycles::NEVER);
        for count in 1.. {
            let limit = effort(&simulation) + LONGEST_GAP;
            marker.reach(count, &mut simulation, limit).then_some(())?;
            match simulation.time() <= time {
                true => within = count,
                false => cycles = cycles.min(simulation.machine().now()),
            }
            if count >= within + LEAST_FOLLOW_UP && simulation.time() >= time * 2 {
                return Some(Self {
                    marker,
                    within,
                    cycles,
                    end: count,
                });
            }
        }
        None
    }

    /// A horizon for a continuous run that `--for` has ended. It lies at half that duration, so its
    /// `end` comes soon after the run's.
    pub fn within(judge: &Judge) -> Option<Self> {
        let mut options = judge.setup.options().clone();
        (options.max_cycles, options.counts) = (options.cycle_limit(), Vec::new());
        let half = Time(options.duration.take()?.0 / 2);
        Self::at(
            half,
            &Arc::new(Setup::new(&options).ok()?),
            &judge.continuous,
        )
    }
}
