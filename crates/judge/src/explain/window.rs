//! The write that firmware with its own runtime does not survive a failure after.
//!
//! Such a runtime has windows in which its FRAM is inconsistent. The first failure that matters is
//! found by bisection, and then moved back, write by write, to the one that opens its window.

use super::writes::{Write, Writes};
use super::{Case, Namer, scene};
use crate::finding::{Finding, Kind, Location};
use crate::judge::Verdict;
use brownout_sim::{Event, Pace, Simulation};
use brownout_units::{Address, Cycles};

/// How many writes back a window is followed.
const LONGEST_WINDOW: usize = 64;

pub(super) fn fatal_write(
    case: &Case,
    namer: &Namer,
    simulation: &mut Simulation,
) -> Option<Finding> {
    let all = &case.tracker.failures;
    if all.is_empty() || !is_fatal(case, all, simulation) {
        return None;
    }
    let counts: Vec<_> = (1..all.len()).collect();
    let count = 1 + counts.partition_point(|&count| !is_fatal(case, &all[..count], simulation));
    let mut failures = all[..count].to_vec();
    let mut writes = last_writes(case, &failures, simulation);
    let mut opening = writes.pop()?;
    while let Some(earlier) = writes.pop() {
        failures[count - 1] = earlier.cycle;
        if !is_fatal(case, &failures, simulation) {
            break;
        }
        opening = earlier;
    }
    failures[count - 1] = opening.cycle;
    if !is_fatal(case, &failures, simulation) {
        failures[count - 1] = all[count - 1];
    }
    let firmware = case.judge.setup.firmware();
    let is_recovery = count > 1 && !runs_without_failures(case, opening.pc);
    let address = opening.span.start;
    let mut finding = Finding {
        variable: firmware.variable_at(address),
        address: Some(address),
        write: Some(Location::of(firmware, opening.pc)),
        right_value: Some(opening.old.into()),
        ..Finding::new(if is_recovery {
            Kind::Recovery
        } else {
            namer.kind(address, opening.pc, opening.sp)
        })
    };
    scene::add(
        case,
        &case.with_failures(&failures),
        opening.span,
        count as u64,
        &mut finding,
        simulation,
    );
    case.prove(&mut finding, &failures);
    Some(finding)
}

fn is_fatal(case: &Case, failures: &[Cycles], simulation: &mut Simulation) -> bool {
    case.start(simulation, &case.with_failures(failures));
    simulation.finish();
    matches!(case.judge.verdict(simulation), Verdict::Differs(_))
}

/// The last changes to FRAM in the attempt that the last of `failures` ends.
fn last_writes(case: &Case, failures: &[Cycles], simulation: &mut Simulation) -> Vec<Write> {
    case.start(simulation, &case.with_failures(failures));
    let mut writes = Writes::default();
    loop {
        let event = simulation.advance(
            Pace::Until(simulation.machine().now() + Cycles(1 << 16)),
            &mut writes,
        );
        writes
            .0
            .drain(..writes.0.len().saturating_sub(LONGEST_WINDOW));
        let to_come = failures.len() - simulation.ledger().failures as usize;
        match event {
            Event::Booted if to_come == 1 => simulation.machine_mut().watch_all_writes(true),
            _ if to_come == 0 || event == Event::Ended => return writes.0,
            _ => {}
        }
    }
}

fn runs_without_failures(case: &Case, pc: Address) -> bool {
    let mut simulation = Simulation::new(case.judge.setup.clone(), &case.judge.continuous);
    simulation.machine_mut().stop_at(pc);
    while simulation.advance(Pace::Run, &mut ()) != Event::Ended {
        if simulation.place() == pc {
            return true;
        }
    }
    false
}
