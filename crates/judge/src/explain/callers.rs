//! Who called the steps of an incident, which mostly lie in drivers: one more run stops for each.

use super::scene::callers;
use crate::finding::Location;
use crate::observer::Moment;
use brownout_sim::{Event, Pace, Simulation};
use brownout_units::Cycles;
use std::collections::{BTreeMap, BTreeSet};

/// A step begins at most this long before its moment, even with a checkpoint in between.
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
