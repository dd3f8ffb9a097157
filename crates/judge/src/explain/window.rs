//! Finds the two writes between which a failure breaks firmware with its own runtime.
//!
//! Such a runtime has windows in which its FRAM is inconsistent. Bisection finds the first failure
//! that matters. That failure is then moved back, write by write, to the write that opens the
//! window, and forward to the write that closes it. A write is blamed only if a failure just before
//! it does not do the same harm.

use super::Case;
use super::writes::{Write, Writes};
use crate::judge::Verdict;
use brownout_sim::{End, Event, Pace, Simulation, Stall};
use brownout_units::Cycles;
use std::collections::VecDeque;

/// How many writes to record on each side of a failure.
const MAX_WRITES: usize = 4096;

/// How many writes to try one by one. Beyond them the stride doubles, and bisection finds the edge
/// of the window.
const NEARBY: usize = 8;

/// When the run under study hangs, a trial counts as hanging after the usual cycle limit divided by
/// this.
const HANG_LIMIT_DIVISOR: u64 = 25;

/// How many failures, counted from the last, are tried as the cause.
const CANDIDATES: usize = 3;

/// A failure that does harm, among the writes of its boot.
pub(super) struct Window {
    /// The shortest prefix of the run's failures that still does the harm.
    pub(super) failures: Vec<Cycles>,
    /// The index in `failures` of the one to blame. It falls just after the opening write, if there
    /// is one.
    pub(super) index: usize,
    /// The writes to non-volatile memory that this boot would have made without the failure.
    pub(super) writes: Vec<Write>,
    /// How many of `writes` were made before the failure.
    pub(super) landed: usize,
    /// Whether the last write before the failure opened the window.
    pub(super) is_opened: bool,
    pub(super) closing: Closing,
}

/// What closes the window, so that a failure after it is harmless.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Closing {
    /// The write with this index.
    Write(usize),
    /// Something other than a write to memory, which is taken to be output.
    Output,
    Unknown,
}

/// Repeats the run with other failures, to see whether they do the same kind of harm.
struct Trials<'a> {
    case: &'a Case<'a>,
    simulation: &'a mut Simulation,
    /// How the original run ended.
    end: &'a End,
}

impl Trials<'_> {
    fn is_fatal(&mut self, failures: &[Cycles]) -> bool {
        (self.case).start(self.simulation, &self.case.with_failures(failures));
        // The original run is known to hang, so a similar one needs less time to count as hanging.
        if let End::NoProgress(Stall::Overrun(limit)) = *self.end {
            self.simulation
                .limit_cycles(Cycles(limit.0 / HANG_LIMIT_DIVISOR));
        }
        self.simulation.finish().is_broken() == self.end.is_broken()
            && matches!(
                self.case.judge.verdict(self.simulation),
                Verdict::Differs(_)
            )
    }

    fn is_fatal_at(&mut self, candidate: Candidate, cycle: Cycles) -> bool {
        candidate.earlier().last() < Some(&cycle) && self.is_fatal(&candidate.moved_to(cycle))
    }

    /// Moves the `candidate` failure to just after each of `writes` in turn, and counts for how
    /// many in a row it is still fatal.
    fn count_fatal<'w>(
        &mut self,
        candidate: Candidate,
        writes: impl Iterator<Item = &'w Write>,
    ) -> usize {
        let cycles = Vec::from_iter(writes.map(|write| write.cycle));
        let (mut known, mut next) = (0, 0);
        while cycles
            .get(next)
            .is_some_and(|&at| self.is_fatal_at(candidate, at))
        {
            known = next + 1;
            next = if known < NEARBY { known } else { 2 * known };
        }
        known
            + cycles[known..next.min(cycles.len())]
                .partition_point(|&at| self.is_fatal_at(candidate, at))
    }

    fn window(&mut self, candidate: Candidate) -> Window {
        let cycle = candidate.failures[candidate.index];
        let writes = writes_around(self.case, candidate.earlier(), cycle, self.simulation);
        let (before, after) = writes.split_at(writes.partition_point(|write| write.cycle <= cycle));
        let opening = before.len() - self.count_fatal(candidate, before.iter().rev());
        let is_opened = (before.get(opening))
            .is_some_and(|it| !self.is_fatal_at(candidate, it.cycle - Cycles(1)));
        let mut closing = Closing::Unknown;
        if is_opened {
            let index = before.len() + self.count_fatal(candidate, after.iter());
            // A write that recurs inside the window does not close it: it only counts off work that
            // can still go wrong.
            let is_new = |write: &Write| {
                writes[opening + 1..index]
                    .iter()
                    .all(|it| (it.span, it.pc) != (write.span, write.pc))
            };
            closing = match writes.get(index).filter(|write| is_new(write)) {
                Some(write) if self.is_fatal_at(candidate, write.cycle - Cycles(1)) => {
                    Closing::Write(index)
                }
                Some(_) => Closing::Output,
                None => Closing::Unknown,
            };
        }
        let (landed, cycle) = match is_opened {
            true => (opening + 1, before[opening].cycle),
            false => (before.len(), cycle),
        };
        Window {
            failures: candidate.moved_to(cycle),
            index: candidate.index,
            writes,
            landed,
            is_opened,
            closing,
        }
    }
}

/// The failure that is being tried as the cause, within the list of all failures.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    failures: &'a [Cycles],
    index: usize,
}

impl Candidate<'_> {
    fn earlier(&self) -> &[Cycles] {
        &self.failures[..self.index]
    }

    /// The list with this failure moved to `cycle`. Later failures move with it, so later boots
    /// keep their lengths.
    fn moved_to(&self, cycle: Cycles) -> Vec<Cycles> {
        let later = self.failures[self.index..].iter();
        let moved = later.map(|&it| cycle + (it - self.failures[self.index]));
        self.earlier().iter().copied().chain(moved).collect()
    }
}

/// The window in which the run of `case` fails, or `None` if a list of its failure times does not
/// reproduce the harm.
///
/// A later failure may only cause the reboot that reveals the harm, and is then fatal almost
/// anywhere. So the cause is the last failure whose window closes.
pub(super) fn find(case: &Case, end: &End, simulation: &mut Simulation) -> Option<Window> {
    let (all, mut trials) = (
        &case.tracker.failures,
        Trials {
            case,
            simulation,
            end,
        },
    );
    if all.is_empty() || case.saw_falling_supply || !trials.is_fatal(all) {
        return None;
    }
    let counts: Vec<_> = (1..all.len()).collect();
    let last = counts.partition_point(|&count| !trials.is_fatal(&all[..count]));
    let (failures, mut first) = (&all[..=last], None);
    // Voltage changes would not move along with the failures, so then only the last failure is
    // tried.
    let candidates = if case.scenario.voltages.is_empty() {
        CANDIDATES
    } else {
        1
    };
    for index in (0..=last).rev().take(candidates) {
        let window = trials.window(Candidate { failures, index });
        if window.closing != Closing::Unknown {
            return Some(window);
        }
        first.get_or_insert(window);
    }
    first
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
