//! Finds the head of the loop around a write.
//!
//! If a runtime leaves FRAM unprotected, a replay may rightly skip a write that the failed attempt
//! has made, as in `if (t > highest) highest = t`. A count of such writes falls behind the work, and
//! a count of the loop's turns does not.

use brownout_sim::{Event, Pace, Simulation};
use brownout_units::Address;
use std::collections::BTreeMap;

/// The run is stepped through this many arrivals at the write, or for this many steps.
const WINDOW: (u64, u32) = (16, 1 << 17);

/// Steps `simulation` through some arrivals at `write`, and returns the target of the outermost
/// jump back that recurs. Returns `None` if the turns of that loop may depend on time.
pub(super) fn around(
    write: Address,
    simulation: &mut Simulation,
    has_interrupts: bool,
) -> Option<Address> {
    let position = |it: &Simulation| (it.machine().cpu().pc(), it.machine().cpu().sp());
    let interactions = |it: &Simulation| it.machine().peripherals().interactions();
    let (accessed, exchanged) = (interactions(simulation), simulation.world().exchanges());
    // How often each jump back is taken, by its SP, its length and its target.
    let (mut jumps, mut writes) = (BTreeMap::<_, u64>::new(), 0);
    for _ in 0..WINDOW.1 {
        let (from, sp) = position(simulation);
        (simulation.advance(Pace::Step, &mut ()) != Event::Ended).then_some(())?;
        let (to, sp_after) = position(simulation);
        if to < from && sp == sp_after {
            *jumps.entry((sp, from.0 - to.0, to)).or_default() += 1;
        }
        writes += u64::from(to == write && from != write);
        if writes == WINDOW.0 {
            break;
        }
    }
    let (&(.., head), _) = jumps.iter().rfind(|(_, count)| **count > 1)?;
    let to_head = jumps.iter().filter(|(jump, _)| jump.2 == head);
    let turns: u64 = to_head.map(|(_, count)| count).sum();
    // A loop that only polls a peripheral has turns with no write, no reading and no output.
    let works = interactions(simulation) == accessed
        || simulation.world().exchanges() - exchanged + 1 >= turns;
    (writes > 1 && (turns <= writes + 1 || works && !has_interrupts)).then_some(head)
}
