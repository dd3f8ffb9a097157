//! The parts of a long run that are worth tracing: where new code is reached, and where an interval
//! is too long.
//!
//! One simulation, the scout, looks ahead for them on the fast path. A second follows it, and is
//! traced from shortly before each part.

use crate::trace::Traces;
use brownout_instrument::Room;
use brownout_judge::endless::{effort, go_on};
use brownout_sim::{Event, Pace, Scenario, Setup, Simulation};
use brownout_units::{Cycles, Time};
use std::collections::BTreeSet;
use std::sync::Arc;

/// A trace begins this long before the new code, so that it includes the reads which that code's
/// writes may conflict with.
const LEAD: Cycles = Cycles(20_000);

/// The most intervals that one call traces. Each starts at a different checkpoint site.
const MAX_INTERVALS: usize = 16;

/// A run on continuous power that goes on after its first trace.
pub(crate) struct LongRun<'a> {
    pub(crate) scenario: &'a Scenario,
    pub(crate) room: &'a Room<'a>,
    /// The [`effort`] after which the run is taken never to end.
    pub(crate) limit: u64,
}

/// Lets `simulation` go on to `cycle`.
fn skip_to(cycle: Cycles, simulation: &mut Simulation) {
    while simulation.machine().now() < cycle
        && simulation.advance(Pace::Until(cycle), &mut ()) != Event::Ended
    {}
}

impl LongRun<'_> {
    /// Traces each part of the run, after the cycle `traced`, that reaches a basic block which is
    /// in no trace yet.
    pub(crate) fn trace_new_code(
        &self,
        setup: &Arc<Setup>,
        mut traced: Cycles,
        traces: &mut Traces,
    ) {
        let functions = setup.analysis().functions(setup.firmware());
        let blocks = functions.iter().flat_map(|it| &it.blocks);
        let mut unseen =
            BTreeSet::from_iter(blocks.filter_map(|it| Some(it.steps.first()?.address)));
        let mut follower = Simulation::new(setup.clone(), self.scenario);
        while traces.has_room() {
            skip_to(traced, &mut follower);
            unseen.retain(|&it| !traces.has_passed(it));
            let mut scout = Simulation::new(setup.clone(), self.scenario);
            scout.resume(&follower.fork());
            unseen
                .iter()
                .for_each(|&it| scout.machine_mut().stop_at(it));
            while !unseen.remove(&scout.place()) {
                if effort(&scout) > self.limit
                    || go_on(&mut scout, Time::NEVER, &mut ()) == Event::Ended
                {
                    return;
                }
            }
            skip_to(scout.machine().now() - LEAD, &mut follower);
            traced = traces.record_later(&mut follower, self.room);
        }
    }

    /// Traces intervals that take more than `charge` cycles under the checkpoints of `setup`. Says
    /// whether there were any.
    pub(crate) fn trace_long_intervals(
        &self,
        setup: &Arc<Setup>,
        charge: Cycles,
        traces: &mut Traces,
    ) -> bool {
        let [mut scout, mut follower] =
            [(); 2].map(|()| Simulation::new(setup.clone(), self.scenario));
        // `began` is the start of the interval, in powered cycles. `due` is the count of awake
        // cycles by which it has to end.
        let (mut began, mut due, mut sites) = (Cycles::ZERO, charge, BTreeSet::new());
        while effort(&scout) <= self.limit && traces.has_room() && sites.len() < MAX_INTERVALS {
            let site = scout.checkpoint().map(|it| it.site);
            let event = go_on(&mut scout, Time::NEVER, &mut ());
            let awake = scout.ledger().total();
            if awake > due && sites.insert(site) {
                skip_to(began - charge.min(LEAD), &mut follower);
                traces.record_later(&mut follower, self.room);
            }
            match (event, scout.checkpoint()) {
                (Event::Ended, _) => break,
                (Event::Committed, Some(it)) => {
                    (began, due) = (scout.machine().now(), awake + charge - it.price.restore);
                }
                _ => {}
            }
        }
        !sites.is_empty()
    }
}
