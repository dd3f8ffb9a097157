//! The writes that firmware with its own runtime does not survive a failure between.
//!
//! Such a runtime has windows in which its FRAM is inconsistent. The first failure that matters is
//! found by bisection. It is then moved back, write by write, to the one that opens its window, and on to
//! the one that closes it. A write is blamed only if a failure just before it does no such harm.

use super::Case;
use super::writes::{Write, Writes};
use crate::judge::Verdict;
use brownout_sim::{End, Event, Pace, Simulation, Stall};
use brownout_units::Cycles;
use std::collections::VecDeque;

/// The writes that are kept on either side of a failure.
const MAX_WRITES: usize = 4096;

/// Those that are tried one by one. Beyond them, the steps double, and bisection finds the edge of the window.
const NEARBY: usize = 8;

/// The share of the usual limit after which a trial counts as a hang too.
const IMPATIENCE: u64 = 25;

/// The failures, from the last, that are tried as the one to blame.
const SUSPECTS: usize = 3;

/// A failure that does harm, among the writes of its boot.
pub(super) struct Window {
    /// The fewest failures that do it.
    pub(super) failures: Vec<Cycles>,
    /// Which of them this is. It comes just after the opening write, if there is one.
    pub(super) index: usize,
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
    /// How the run itself has ended.
    end: &'a End,
}

impl Trials<'_> {
    fn is_fatal(&mut self, failures: &[Cycles]) -> bool {
        (self.case).start(self.simulation, &self.case.with_failures(failures));
        // The run itself has shown that it hangs, so one that is like it need not be waited for as long.
        if let End::NoProgress(Stall::Overrun(limit)) = *self.end {
            self.simulation.limit_cycles(Cycles(limit.0 / IMPATIENCE));
        }
        self.simulation.finish().is_broken() == self.end.is_broken()
            && matches!(
                self.case.judge.verdict(self.simulation),
                Verdict::Differs(_)
            )
    }

    fn is_fatal_at(&mut self, suspect: Suspect, cycle: Cycles) -> bool {
        suspect.earlier().last() < Some(&cycle) && self.is_fatal(&suspect.moved_to(cycle))
    }

    /// How many of `writes` in a row the `suspect` is fatal after.
    fn count_fatal<'w>(
        &mut self,
        suspect: Suspect,
        writes: impl Iterator<Item = &'w Write>,
    ) -> usize {
        let cycles = Vec::from_iter(writes.map(|write| write.cycle));
        let (mut known, mut next) = (0, 0);
        while cycles
            .get(next)
            .is_some_and(|&at| self.is_fatal_at(suspect, at))
        {
            known = next + 1;
            next = if known < NEARBY { known } else { 2 * known };
        }
        known
            + cycles[known..next.min(cycles.len())]
                .partition_point(|&at| self.is_fatal_at(suspect, at))
    }

    fn window(&mut self, suspect: Suspect) -> Window {
        let cycle = suspect.failures[suspect.index];
        let writes = writes_around(self.case, suspect.earlier(), cycle, self.simulation);
        let (before, after) = writes.split_at(writes.partition_point(|write| write.cycle <= cycle));
        let opening = before.len() - self.count_fatal(suspect, before.iter().rev());
        let is_opened = (before.get(opening))
            .is_some_and(|it| !self.is_fatal_at(suspect, it.cycle - Cycles(1)));
        let mut closing = Closing::Unknown;
        if is_opened {
            let index = before.len() + self.count_fatal(suspect, after.iter());
            // What is written over and over in the window only counts the work that is left to go wrong.
            let is_new = |write: &Write| {
                writes[opening + 1..index]
                    .iter()
                    .all(|it| (it.span, it.pc) != (write.span, write.pc))
            };
            closing = match writes.get(index).filter(|write| is_new(write)) {
                Some(write) if self.is_fatal_at(suspect, write.cycle - Cycles(1)) => {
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
            failures: suspect.moved_to(cycle),
            index: suspect.index,
            writes,
            landed,
            is_opened,
            closing,
        }
    }
}

/// One of a list of failures.
#[derive(Clone, Copy)]
struct Suspect<'a> {
    failures: &'a [Cycles],
    index: usize,
}

impl Suspect<'_> {
    fn earlier(&self) -> &[Cycles] {
        &self.failures[..self.index]
    }

    /// The list with it at `cycle`, and each later boot as long as it was.
    fn moved_to(&self, cycle: Cycles) -> Vec<Cycles> {
        let later = self.failures[self.index..].iter();
        let moved = later.map(|&it| cycle + (it - self.failures[self.index]));
        self.earlier().iter().copied().chain(moved).collect()
    }
}

/// The window that the run of `case` fails in, unless a list of its failures does not show the same.
///
/// A later failure may only bring the reboot that shows the harm, and is then fatal almost anywhere. So
/// the last one whose window closes is to blame.
pub(super) fn find(case: &Case, end: &End, simulation: &mut Simulation) -> Option<Window> {
    let (all, mut trials) = (
        &case.tracker.failures,
        Trials {
            case,
            simulation,
            end,
        },
    );
    if all.is_empty() || case.has_seen_a_slope || !trials.is_fatal(all) {
        return None;
    }
    let counts: Vec<_> = (1..all.len()).collect();
    let last = counts.partition_point(|&count| !trials.is_fatal(&all[..count]));
    let (failures, mut first) = (&all[..=last], None);
    // Changes of voltage would not move along with the failures.
    let suspects = if case.scenario.voltages.is_empty() {
        SUSPECTS
    } else {
        1
    };
    for index in (0..=last).rev().take(suspects) {
        let window = trials.window(Suspect { failures, index });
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
