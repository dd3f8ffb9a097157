//! Finds which hazards change the result, under a modelled runtime.
//!
//! The run is repeated, and at each failure the attempt's writes to FRAM are undone at no cost. If
//! that gives the right result, a variable is a cause when undoing everything except that variable
//! makes the result wrong again.

use super::Case;
use super::naming::Group;
use crate::judge::Verdict;
use brownout_machine::Tracking;
use brownout_sim::{End, Event, Pace, Simulation};
use brownout_units::Span;

/// Each candidate costs one run, so only this many are tried.
const MAX_CANDIDATES: usize = 24;

/// The indices of the `groups` that cause the wrong result.
pub(super) fn causes(case: &Case, groups: &[Group], simulation: &mut Simulation) -> Vec<usize> {
    let select = |wanted: &dyn Fn(&Group) -> bool| {
        (0..groups.len())
            .filter(|&index| wanted(&groups[index]))
            .collect::<Vec<_>>()
    };
    let changed = select(&|group| group.first.write.is_some() && group.first.saw_change());
    if is_right_when_undone(case, &[], simulation) {
        let mut verdicts: Vec<(&[Span], bool)> = Vec::new();
        let mut causes = changed.clone();
        causes.retain(|&index| {
            let spans = &groups[index].extent[..];
            let known = verdicts
                .iter()
                .find(|(tried, _)| *tried == spans)
                .map(|&(_, breaks)| breaks);
            known.unwrap_or_else(|| {
                let breaks = changed.len() == 1
                    || verdicts.len() < MAX_CANDIDATES
                        && !is_right_when_undone(case, spans, simulation);
                verdicts.push((spans, breaks));
                breaks
            })
        });
        // If no single variable breaks the run, they break it together.
        return if causes.is_empty() { changed } else { causes };
    }
    let lost = select(&|group| group.first.write.is_none() && !group.first.is_unset_local);
    let lacks_charge = simulation.end().is_some_and(End::lacks_charge);
    match case.verdict {
        Verdict::Differs(_) if !lost.is_empty() => lost,
        Verdict::Differs(_) if !lacks_charge && !case.judge.reference.used_peripherals => {
            select(&|group| group.first.is_unset_local)
        }
        _ => Vec::new(),
    }
}

/// Whether the result is right when each failure undoes the attempt's writes, except those to
/// `spared`.
fn is_right_when_undone(case: &Case, spared: &[Span], simulation: &mut Simulation) -> bool {
    case.start(simulation, case.scenario);
    simulation.machine_mut().track(Tracking::Writes);
    loop {
        match simulation.advance(Pace::Run, &mut ()) {
            Event::Ended => return case.judge.verdict(simulation).is_same(),
            Event::Failed => undo(simulation, |span| {
                spared.iter().all(|kept| kept.overlap(span).is_none())
            }),
            _ => {}
        }
    }
}

/// Undoes the current interval's writes to each span that `is_wanted`.
fn undo(simulation: &mut Simulation, is_wanted: impl Fn(Span) -> bool) {
    let machine = simulation.machine_mut();
    for index in 0..machine.first_accesses().len() {
        let access = machine.first_accesses()[index];
        if is_wanted(access.span()) {
            machine.store(
                access.address,
                &access.before.to_le_bytes()[..access.span().length as usize],
            );
        }
    }
}
