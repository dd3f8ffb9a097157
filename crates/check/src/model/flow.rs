//! How an edge moves values: by the firmware's instructions, and by what the runtime and an outage do.

use super::banks::{BACKED_UP, Banks, COMMITTED, SAVED, UNKNOWN, bank, cells};
use super::tracer::Trace;
use brownout_judge::flow::cell;
use brownout_search::{Location, Locations};
use brownout_sim::Simulation;
use brownout_units::Span;
use std::rc::Rc;

/// One part of an edge.
pub(super) enum Stage {
    Trace(Trace),
    /// A checkpoint replaces the old one, and saves the `saved` cells. The `backed_up` locations
    /// keep their backups.
    Commit {
        saved: Locations,
        backed_up: Locations,
    },
    /// These cells come back from the checkpoint.
    Restore(Locations),
    /// These locations are copied from the locations at this offset from them.
    Copy(Locations, i32),
    /// These locations get known values.
    Set(Locations),
    /// These locations become garbage.
    Lose(Locations),
    /// Power fails. Volatile cells are lost, and non-volatile memory takes its values from the
    /// backups.
    Outage,
    /// The backups are reset to the contents of memory.
    Settle,
    /// These locations are used, as the result is at the end of a run.
    Use(Rc<Locations>),
}

/// The stages of one edge, in order.
#[derive(Default)]
pub(super) struct Flow(pub(super) Vec<Stage>);

/// `live` with each of its members in `from` moved by `offset`.
fn moved(live: Locations, from: &Locations, offset: i32) -> Locations {
    let taken = live.intersection(from);
    match taken.is_empty() {
        true => live,
        false => live.without(from).union(&taken.shifted(offset)),
    }
}

impl Flow {
    /// What is live before the edge, given what is live `after` it. Also returns a cell of garbage
    /// or of unknown bits, if one is live.
    pub(super) fn live_before(
        &self,
        after: &Locations,
        banks: &Banks,
    ) -> (Locations, Option<Location>) {
        let (mut live, mut unknown) = (after.union(&banks.always_live), None);
        let mut drop_unknown = |live: Locations, cells: &Locations| {
            unknown = unknown.or(live.intersection(cells).iter().next());
            live.without(cells)
        };
        for stage in self.0.iter().rev() {
            live = match stage {
                Stage::Trace(trace) => trace.live_before(&live),
                Stage::Commit { saved, backed_up } => {
                    let (copies, logs) = (bank(SAVED), bank(BACKED_UP));
                    let restored = live.intersection(&copies).shifted(-(SAVED as i32));
                    let still_logged = live.intersection(backed_up);
                    let rest = live.without(&Locations::from_iter([
                        COMMITTED..COMMITTED + 1,
                        SAVED..BACKED_UP,
                    ]));
                    let rest = moved(rest, &logs, -(BACKED_UP as i32));
                    rest.union(&restored.intersection(saved))
                        .union(&still_logged)
                }
                Stage::Restore(cells) => moved(live, cells, SAVED as i32),
                Stage::Copy(to, offset) => moved(live, to, *offset),
                Stage::Set(cells) => live.without(cells),
                Stage::Lose(cells) => drop_unknown(live, cells),
                Stage::Outage => {
                    let live =
                        drop_unknown(live, &banks.lost).union(&(COMMITTED..COMMITTED + 1).into());
                    match banks.has_backups {
                        true => moved(live, &banks.lasting, BACKED_UP as i32),
                        false => live,
                    }
                }
                Stage::Settle => moved(live, &bank(BACKED_UP), -(BACKED_UP as i32)),
                Stage::Use(compared) => live.union(compared),
            };
        }
        if live.meets_range(&UNKNOWN) {
            live = drop_unknown(live, &UNKNOWN.into());
        }
        if !live.includes(&banks.always_live) {
            live = live.union(&banks.always_live);
        }
        (live, unknown)
    }

    /// Adds the commit that `simulation` has just made, or the reset that has dropped its checkpoint.
    pub(super) fn commit(&mut self, simulation: &Simulation) {
        let saved = simulation.checkpoint().map(|checkpoint| {
            let memory = cells(checkpoint.contents.memory.iter().copied());
            memory.union(&saved_registers(simulation))
        });
        let old_bytes = simulation
            .runtime()
            .map(|it| it.old_bytes())
            .unwrap_or_default();
        self.0.push(Stage::Commit {
            saved: saved.unwrap_or_default(),
            backed_up: old_bytes
                .iter()
                .map(|&(at, _)| cell::of_address(at) + BACKED_UP)
                .collect(),
        });
    }

    /// Adds the first half of the restore that `simulation` is making: memory and SP.
    pub(super) fn restore_memory(&mut self, simulation: &Simulation) {
        if let Some(checkpoint) = simulation.checkpoint() {
            let sp = cell::of_register(brownout_isa::Register::SP).into();
            let memory = cells(checkpoint.contents.memory.iter().copied());
            let has_hook = simulation
                .setup()
                .plan()
                .is_some_and(|plan| plan.hook().is_some());
            let hook_frame = has_hook.then(|| Span::new(checkpoint.cpu().sp().offset(-4), 4));
            self.0.push(Stage::Restore(memory.union(&sp)));
            self.0.push(Stage::Set(cells(
                checkpoint.return_slot.into_iter().chain(hook_frame),
            )));
        }
    }

    /// Adds the second half of the restore: the registers.
    pub(super) fn restore_registers(&mut self, simulation: &Simulation) {
        // The resume point is part of the checkpoint too.
        self.0
            .push(Stage::Use(Rc::new((COMMITTED..COMMITTED + 1).into())));
        self.0.push(Stage::Lose((0..COMMITTED).into()));
        self.0.push(Stage::Restore(saved_registers(simulation)));
    }
}

/// The cells of the registers, flags and held writes in the checkpoint.
fn saved_registers(simulation: &Simulation) -> Locations {
    let mut saved = Locations::EMPTY;
    if let Some(checkpoint) = simulation.checkpoint() {
        cell::of_set(checkpoint.held_registers()).for_each(|cell| saved.push(cell..cell + 1));
        saved.push(cell::HELD.start..cell::HELD.start + 2 * checkpoint.held_writes().len() as u32);
    }
    saved
}
