//! Finds the call stack at each hop of a violation, by running once more and stopping there. The
//! hops are mostly in drivers, so their callers are what the user needs.

use super::stacks::callers;
use crate::finding::Location;
use crate::observer::Moment;
use brownout_sim::{Event, Pace, Simulation};
use brownout_units::Cycles;
use std::collections::{BTreeMap, BTreeSet};

/// The most cycles from the start of an instruction to its `Moment`, allowing for a checkpoint in
/// between.
const LEAD: Cycles = Cycles(20_000);

/// The callers at each of `moments` of the run that `simulation` is about to make.
pub(super) fn at(
    moments: &BTreeSet<Moment>,
    simulation: &mut Simulation,
) -> BTreeMap<Moment, Vec<Location>> {
    let starts = |moment: &Moment| [moment.pc.offset(-2), moment.pc];
    for start in moments.iter().flat_map(starts) {
        simulation.machine_mut().stop_at(start);
    }
    let last = moments.iter().map(|moment| moment.cycle).max();
    let mut found = BTreeMap::new();
    while Some(simulation.machine().now()) < last
        && simulation.advance(Pace::Run, &mut ()) != Event::Ended
    {
        let (pc, now) = (simulation.machine().cpu().pc(), simulation.machine().now());
        let is_near = |moment: &&Moment| now < moment.cycle && moment.cycle <= now + LEAD;
        for moment in moments.iter().filter(is_near) {
            if starts(moment).contains(&pc) {
                let registers = simulation.machine().cpu().registers();
                found.insert(*moment, callers(simulation, &registers));
            }
        }
    }
    found
}
