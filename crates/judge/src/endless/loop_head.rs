//! Finds the head of the loop around a write.
//!
//! If a runtime leaves FRAM unprotected, a replay may rightly skip a write that the failed attempt
//! has made, as in `if (t > highest) highest = t`. A count of such writes falls behind the work, and
//! a count of the loop's turns does not.

use brownout_sim::{Event, Pace, Simulation};
use brownout_units::Address;

/// The most steps that are taken to see the write twice.
const MAX_STEPS: u32 = 1 << 17;

/// Steps `simulation` from one arrival at `write` to the next, and returns the target of the
/// outermost jump back. Returns `None` if the turns of that loop may depend on time.
pub(super) fn around(
    write: Address,
    simulation: &mut Simulation,
    has_interrupts: bool,
) -> Option<Address> {
    let position = |it: &Simulation| (it.machine().cpu().pc(), it.machine().cpu().sp());
    let interactions = |it: &Simulation| it.machine().peripherals().interactions();
    let (mut began, mut jumps) = (None, Vec::new());
    for _ in 0..MAX_STEPS {
        let (from, sp) = position(simulation);
        (simulation.advance(Pace::Step, &mut ()) != Event::Ended).then_some(())?;
        let (to, sp_after) = position(simulation);
        if began.is_some() && to < from && sp == sp_after {
            jumps.push((sp, from.0 - to.0, to));
        }
        if to == write
            && from != write
            && let Some(before) = began.replace(interactions(simulation))
        {
            let &(.., head) = jumps.iter().max()?;
            let turns = jumps.iter().filter(|it| it.2 == head).count();
            let is_timeless = !has_interrupts && before == interactions(simulation);
            return (turns == 1 || is_timeless).then_some(head);
        }
    }
    None
}
