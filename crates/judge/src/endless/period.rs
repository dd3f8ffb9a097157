//! Finds the period with which the whole state of a continuous run repeats, if it repeats soon
//! enough.

use super::{ProgressMarker, effort, go_on};
use brownout_machine::Snapshot;
use brownout_sim::{Event, Fingerprint, Scenario, Setup, Simulation};
use brownout_units::{Cycles, Time};
use std::sync::Arc;

/// The [`effort`] that is skipped as start-up before a marker is chosen.
const START_UP: u64 = 1 << 18;

/// The most [`effort`] to spend on waiting for a state to repeat.
const MAX_EFFORT: u64 = 1 << 26;

/// A cycle in the continuous run: the state at arrival `first` equals the state at arrival `first +
/// length`.
#[derive(Clone, Debug)]
pub struct Period {
    /// The instruction whose arrivals are counted.
    pub marker: ProgressMarker,
    /// The first arrival whose state repeats.
    pub first: u64,
    /// The number of arrivals in one period.
    pub length: u64,
    /// The powered cycles up to the end of the first period.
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
    /// The period of the continuous run. A run that reads a varying input has none.
    pub fn of(setup: &Arc<Setup>, continuous: &Scenario) -> Option<Self> {
        let mut simulation = Simulation::new(setup.clone(), continuous);
        while effort(&simulation) < START_UP
            && go_on(&mut simulation, Time::NEVER, &mut ()) != Event::Ended
        {}
        let marker = ProgressMarker::from_here(&mut simulation, Time::NEVER)?;
        let mut ahead = marker.simulation(setup, continuous);
        let mut behind = Simulation::new(ahead.setup().clone(), continuous);
        behind.resume(&ahead.fork());
        // Brent's cycle detection: compare each state with the one at the last power of two.
        let (mut count, mut earlier) = (0_u64, None);
        let length = loop {
            count += 1;
            marker.reach(count, &mut ahead, MAX_EFFORT).then_some(())?;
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
            marker.reach(first, &mut behind, u64::MAX)
                && marker.reach(first + length, &mut ahead, u64::MAX)
                && is_in(&state(&mut behind), &mut ahead)
        })?;
        Some(Self {
            marker,
            first,
            length,
            cycles: ahead.machine().now(),
        })
    }
}
