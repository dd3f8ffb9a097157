//! Finds the source line of the assertion that a run failed.
//!
//! A compiler lets all the assertions of a function share one call of `abort`, or one endless loop.
//! That shared code has no line, or the line of another assertion. The branch that led to it has
//! the right line.

use super::Case;
use crate::describe;
use crate::finding::Difference;
use brownout_sim::{End, Event, Pace, Scenario, Simulation, Stall, Trail};
use brownout_units::{Address, Cycles};

/// How many cycles before the end to start single-stepping.
const LEAD: Cycles = Cycles(256);

/// The instruction at which `ended`, the run of `scenario`, crashed, hung or failed an assertion,
/// if it did. Also rewrites `effect` to name that place.
pub(super) fn place(
    case: &Case,
    scenario: &Scenario,
    ended: &Simulation,
    effect: &mut [Difference],
) -> Option<Address> {
    let (end, place, setup) = (ended.end()?, ended.place(), &case.judge.setup);
    let mut simulation = Simulation::new(setup.clone(), scenario);
    let last = match end {
        End::Halt if (end, place) == (&case.judge.reference.end, case.judge.reference.place) => {
            return None;
        }
        End::Abort => ended.machine().now(),
        End::Halt | End::NoProgress(Stall::Halted) => {
            case.start(&mut simulation, scenario);
            simulation.machine_mut().stop_at(place);
            let is_there = |it: &Simulation| {
                it.place() == place && it.ledger().failures == ended.ledger().failures
            };
            while simulation.advance(Pace::Run, &mut ()) != Event::Ended && !is_there(&simulation) {
            }
            simulation.machine().now()
        }
        _ => return end.is_broken().then_some(place),
    };
    case.start(&mut simulation, scenario);
    let mut trail = Trail::default();
    while simulation.end().is_none() && simulation.machine().now() < last {
        let is_near = simulation.machine().now() + LEAD >= last;
        simulation.advance(
            if is_near {
                Pace::Step
            } else {
                Pace::Until(last - LEAD)
            },
            &mut trail,
        );
    }
    let blamed = trail.assertion(place, setup.firmware());
    let [vague, exact] = [place, blamed].map(|at| describe::briefly(end, at, setup));
    for difference in effect.iter_mut().filter(|it| it.actual == vague) {
        difference.actual.clone_from(&exact);
    }
    Some(blamed)
}
