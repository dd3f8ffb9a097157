//! The writes that firmware with its own runtime does not survive a failure between.
//!
//! Such a runtime has windows in which its FRAM is inconsistent. The first failure that matters is
//! found by bisection. It is then moved back, write by write, to the one that opens its window, and on to
//! the one that closes it. A write is blamed only if a failure just before it does no such harm.

use super::Case;
use super::writes::{Write, Writes};
use crate::judge::Verdict;
use brownout_sim::{Event, Pace, Simulation};
use brownout_units::Cycles;
use std::collections::VecDeque;

/// The writes that are kept on either side of a failure.
const MAX_WRITES: usize = 4096;

/// Those that are tried one by one. Beyond them, the edge of the window is found by bisection.
const NEARBY: usize = 32;

/// A failure that does harm, among the writes of its boot.
pub(super) struct Window {
    /// The fewest failures that do it. The last is just after the opening write, if there is one.
    pub(super) failures: Vec<Cycles>,
    /// The changes to non-volatile memory that its boot would have made.
    pub(super) writes: Vec<Write>,
    /// How many of them it has made.
    pub(super) landed: usize,
    /// Whether the last of those is to blame.
    pub(super) is_opened: bool,
    pub(super) closing: Closing,
}

/// What makes a later failure harmless again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Closing {
    /// The write with this index.
    Write(usize),
    /// Something that is no write.
    Output,
    Unknown,
}

/// Runs with other failures, to see whether they do the same kind of harm.
struct Trials<'a> {
    case: &'a Case<'a>,
    simulation: &'a mut Simulation,
    breaks: bool,
}

impl Trials<'_> {
    fn is_fatal(&mut self, failures: &[Cycles]) -> bool {
        (self.case).start(self.simulation, &self.case.with_failures(failures));
        self.simulation.finish().is_broken() == self.breaks
            && matches!(
                self.case.judge.verdict(self.simulation),
                Verdict::Differs(_)
            )
    }

    fn is_fatal_at(&mut self, earlier: &[Cycles], cycle: Cycles) -> bool {
        earlier.last() < Some(&cycle) && self.is_fatal(&[earlier, &[cycle]].concat())
    }

    /// How many of `cycles` in a row are fatal after the `earlier` failures.
    fn count_fatal(&mut self, earlier: &[Cycles], cycles: &[Cycles]) -> usize {
        let (near, far) = cycles.split_at(cycles.len().min(NEARBY));
        let harmless = near.iter().position(|&at| !self.is_fatal_at(earlier, at));
        harmless.unwrap_or_else(|| {
            near.len() + far.partition_point(|&at| self.is_fatal_at(earlier, at))
        })
    }
}

/// The window that the run of `case` fails in, unless a list of its failures does not show the same.
pub(super) fn find(case: &Case, breaks: bool, simulation: &mut Simulation) -> Option<Window> {
    let (all, mut trials) = (
        &case.tracker.failures,
        Trials {
            case,
            simulation,
            breaks,
        },
    );
    if all.is_empty() || case.has_seen_a_slope || !trials.is_fatal(all) {
        return None;
    }
    let counts: Vec<_> = (1..all.len()).collect();
    let (earlier, rest) =
        all.split_at(counts.partition_point(|&count| !trials.is_fatal(&all[..count])));
    let writes = writes_around(case, earlier, rest[0], trials.simulation);
    let (before, after) = writes.split_at(writes.partition_point(|write| write.cycle <= rest[0]));
    let back = Vec::from_iter(before.iter().rev().map(|write| write.cycle));
    let opening = before.len() - trials.count_fatal(earlier, &back);
    let is_opened =
        (before.get(opening)).is_some_and(|it| !trials.is_fatal_at(earlier, it.cycle - Cycles(1)));
    let mut closing = Closing::Unknown;
    if is_opened {
        let on = Vec::from_iter(after.iter().map(|write| write.cycle));
        let index = before.len() + trials.count_fatal(earlier, &on);
        closing = match writes.get(index) {
            Some(write) if trials.is_fatal_at(earlier, write.cycle - Cycles(1)) => {
                Closing::Write(index)
            }
            Some(_) => Closing::Output,
            None => Closing::Unknown,
        };
    }
    let (landed, failure) = match is_opened {
        true => (opening + 1, before[opening].cycle),
        false => (before.len(), rest[0]),
    };
    Some(Window {
        failures: [earlier, &[failure]].concat(),
        writes,
        landed,
        is_opened,
        closing,
    })
}

/// The changes to non-volatile memory before and after `cycle`, in the boot that follows `earlier`.
fn writes_around(
    case: &Case,
    earlier: &[Cycles],
    cycle: Cycles,
    simulation: &mut Simulation,
) -> Vec<Write> {
    case.start(simulation, &case.with_voltages_until(earlier, cycle));
    let (setup, mut kept, mut later) = (&case.judge.setup, VecDeque::new(), 0);
    let is_lasting = |it: &Write| {
        !setup.layout().is_volatile(it.span.start) && setup.device().has_memory_for(it.span)
    };
    while later < MAX_WRITES {
        let (mut writes, pause) = (
            Writes::default(),
            simulation.machine().next_activity() + Cycles(1 << 12),
        );
        let event = simulation.advance(Pace::Until(pause), &mut writes);
        for write in writes.0.into_iter().filter(is_lasting) {
            later += usize::from(write.cycle > cycle);
            kept.push_back(write);
        }
        kept.drain(..(kept.len() - later).saturating_sub(MAX_WRITES));
        match event {
            Event::Booted if simulation.ledger().failures as usize == earlier.len() => {
                simulation.machine_mut().watch_all_writes(true);
            }
            Event::Ended => break,
            _ => {}
        }
    }
    kept.into()
}
