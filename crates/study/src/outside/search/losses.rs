//! Whether a replay reads memory that its failure has lost, so that its result may be luck.

use super::attempt::Spot;
use brownout_machine::{AccessKind, FirstAccess, Tracking};
use brownout_sim::{Event, Pace, Simulation};
use brownout_world::Override;

/// Replays the interval after `failed` on `pins`, with `spare`.
pub(super) fn reads_lost_memory(failed: &Spot, pins: &[Override], spare: &mut Simulation) -> bool {
    let setup = spare.setup().clone();
    let lost = match setup.plan().zip(failed.fork.checkpoint()) {
        Some((plan, checkpoint)) => plan.unsaved(&checkpoint.contents),
        None => setup.layout().volatile_spans().to_vec(),
    };
    if lost.is_empty() {
        return false;
    }
    spare.resume(&failed.fork);
    spare.world_mut().attend_to_exchanges(false);
    for &pin in pins {
        spare.world_mut().override_reading(pin);
    }
    spare.machine_mut().track(Tracking::Everything);
    while !matches!(
        spare.advance(Pace::Run, &mut ()),
        Event::Committed | Event::Ended
    ) {}
    let reads_it = |access: &FirstAccess| {
        access.kind == AccessKind::Read && lost.iter().any(|it| it.overlap(access.span()).is_some())
    };
    let found = spare.machine().first_accesses().iter().any(reads_it);
    spare.machine_mut().track(Tracking::Off);
    found
}
