//! Whether a replay has come back to the continuous run.
//!
//! It has if it agrees with a milestone on everything that the continuous run still uses from there.
//! The rest of the replay would then be the rest of that run, so its result is known.

use super::survey::Survey;
use brownout_isa::RegisterSet;
use brownout_machine::Write;
use brownout_sim::{Fork, Simulation};
use brownout_units::Cycles;

/// A state of the continuous run.
#[derive(Clone, Copy)]
pub(super) struct Milestone<'a> {
    pub(super) number: u32,
    pub(super) state: &'a Fork,
}

/// What a replay needs to know of its own past to be compared.
#[derive(Clone, Copy)]
pub(super) struct Departure {
    /// The bytes sent when its first failure struck, all of which the continuous run sends too.
    pub(super) sent: u64,
    /// Whether more failures are to come. Recovery may read any of FRAM, so then all of it has to agree.
    pub(super) is_strict: bool,
}

pub(super) fn agrees(
    survey: &Survey,
    replay: &Simulation,
    departure: Departure,
    milestone: Milestone,
) -> bool {
    let (ours, theirs) = (replay.machine().cpu(), milestone.state.machine().cpu());
    ours.pc() == theirs.pc()
        && ours.sp() == theirs.sp()
        && ours.agrees_on(live_registers(survey, replay, milestone), theirs)
        && held_writes_agree(replay, milestone)
        && replay.arrivals() == milestone.state.arrivals()
        && worlds_agree(survey, replay, departure, milestone)
        && peripherals_agree(survey, replay, departure, milestone)
        && memory_agrees(survey, replay, departure, milestone)
}

/// A checkpoint can come between an instruction and its writes.
fn held_writes_agree(replay: &Simulation, milestone: Milestone) -> bool {
    let effect = |write: &Write| (write.access.span(), write.value);
    let theirs = milestone.state.machine().held_writes().iter().map(effect);
    replay.machine().held_writes().iter().map(effect).eq(theirs)
}

fn live_registers(survey: &Survey, replay: &Simulation, milestone: Milestone) -> RegisterSet {
    if !survey.follows_analysis {
        return RegisterSet::ALL;
    }
    let cpu = milestone.state.machine().cpu();
    let live = replay.setup().analysis().live_at(cpu.pc());
    // A call's own checkpoint knows the caller, which the function's entry alone does not.
    match milestone.state.checkpoint() {
        Some(checkpoint) if checkpoint.cpu() == cpu => live & checkpoint.held_registers(),
        _ => live,
    }
}

fn worlds_agree(
    survey: &Survey,
    replay: &Simulation,
    departure: Departure,
    milestone: Milestone,
) -> bool {
    let (ours, theirs) = (replay.world(), milestone.state.world());
    if replay.setup().plan().is_some() && ours.tallies() != theirs.tallies() {
        return false;
    }
    if ours.exchanges() == 0 && theirs.exchanges() == 0 && ours.inputs().is_empty() {
        return true;
    }
    let output_agrees = || {
        let sent = ours.output_since(departure.sent);
        // With one failure, all that was sent since is committed; with more, only the end of it may be.
        let kept = &sent[sent
            .len()
            .saturating_sub(ours.committed_output_length() as usize)..];
        let expected = survey
            .output
            .get(..ours.committed_output_length() as usize)
            .unwrap_or_default();
        kept.len() <= expected.len()
            && kept
                .iter()
                .rev()
                .zip(expected.iter().rev())
                .all(|(a, b)| (a.port, a.byte) == (b.port, b.byte))
    };
    !ours.inputs().depend_on_time()
        && ours.positions().eq(theirs.positions())
        && ours.committed_edge_counts() == theirs.committed_edge_counts()
        && ours.committed_output_length() == theirs.committed_output_length()
        && output_agrees()
}

fn peripherals_agree(
    survey: &Survey,
    replay: &Simulation,
    departure: Departure,
    milestone: Milestone,
) -> bool {
    let (machine, theirs) = (replay.machine(), milestone.state.machine());
    let (ours, left) = (machine.peripherals(), survey.length - theirs.now());
    let is_inert = milestone.number >= survey.peripherals_unused_from
        && ours.protection_generation() == theirs.peripherals().protection_generation()
        && (ours.next_event() == Cycles::NEVER
            || !departure.is_strict && ours.next_event() > machine.now() + left * 2)
        && ours.pending_interrupt(true).is_none();
    is_inert || ours.same_state(machine.now(), theirs.peripherals(), theirs.now())
}

fn memory_agrees(
    survey: &Survey,
    replay: &Simulation,
    departure: Departure,
    milestone: Milestone,
) -> bool {
    let (machine, theirs) = (replay.machine(), milestone.state.machine());
    let is_needed = |address| survey.needs.is_needed(address, milestone.number);
    let volatile_agrees = |&span| {
        machine
            .differences_in(theirs, span)
            .all(|address| !is_needed(address))
    };
    machine
        .lasting_differences(theirs)
        .all(|address| !departure.is_strict && !is_needed(address))
        && survey.volatile_needs.iter().all(volatile_agrees)
}
