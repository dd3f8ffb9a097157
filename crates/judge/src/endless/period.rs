//! The turn after which the whole state of a continuous run repeats, if it does so soon.

use super::{Landmark, effort, go_on};
use brownout_machine::Snapshot;
use brownout_sim::{Event, Fingerprint, Scenario, Setup, Simulation};
use brownout_units::{Cycles, Time};
use std::sync::Arc;

/// The effort that is left to start-up before a landmark is chosen.
const START_UP: u64 = 1 << 18;

/// The effort that is spent on waiting for a state to come again.
const PATIENCE: u64 = 1 << 26;

/// The state at arrival `first` is that at `first + length`.
#[derive(Clone, Debug)]
pub struct Period {
    /// What is counted.
    pub landmark: Landmark,
    /// The first arrival that comes again.
    pub first: u64,
    /// The arrivals in one turn.
    pub length: u64,
    /// The powered cycles up to the end of the first turn.
    pub cycles: Cycles,
}

fn state(simulation: &mut Simulation) -> (Fingerprint, Snapshot) {
    (
        simulation.fingerprint(),
        simulation.machine_mut().snapshot(),
    )
}

fn is_in((fingerprint, snapshot): &(Fingerprint, Snapshot), simulation: &mut Simulation) -> bool {
    let machine = simulation.machine();
    machine.cpu() == snapshot.cpu()
        && machine.differences(snapshot).next().is_none()
        && simulation.fingerprint() == *fingerprint
}

impl Period {
    /// That of the continuous run, which has none if an input varies.
    pub fn of(setup: &Arc<Setup>, continuous: &Scenario) -> Option<Self> {
        let mut simulation = Simulation::new(setup.clone(), continuous);
        while effort(&simulation) < START_UP
            && go_on(&mut simulation, Time::NEVER, &mut ()) != Event::Ended
        {}
        let landmark = Landmark::from_here(&mut simulation, Time::NEVER)?;
        let mut ahead = landmark.simulation(setup, continuous);
        let mut behind = Simulation::new(ahead.setup().clone(), continuous);
        behind.resume(&ahead.fork());
        // Brent's way: each state is compared with the one at the last power of two.
        let (mut count, mut earlier) = (0_u64, None);
        let length = loop {
            count += 1;
            landmark.reach(count, &mut ahead, PATIENCE).then_some(())?;
            match &earlier {
                Some((number, state)) if is_in(state, &mut ahead) => break count - number,
                _ if count.is_power_of_two() => earlier = Some((count, state(&mut ahead))),
                _ => {}
            }
        };
        ahead
            .world()
            .consumed()
            .all(|input| !input.varies)
            .then_some(())?;
        ahead.resume(&behind.fork());
        let first = (1..count).find(|&first| {
            landmark.reach(first, &mut behind, u64::MAX)
                && landmark.reach(first + length, &mut ahead, u64::MAX)
                && is_in(&state(&mut behind), &mut ahead)
        })?;
        Some(Self {
            landmark,
            first,
            length,
            cycles: ahead.machine().now(),
        })
    }
}
