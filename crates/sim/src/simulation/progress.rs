//! Telling a run that will never end from one that is only slow.
//!
//! After a failure, the future depends only on non-volatile state and the world. So if the largest
//! charge leaves both as they were, no number of charges will finish the program.

use super::{Event, Fingerprint, Pace, Simulation};
use crate::supply::Supply;
use crate::{End, Ledger, Stall};
use brownout_machine::Snapshot;
use brownout_peripherals::ResetCause;
use brownout_units::{Address, Coulombs, Cycles, Time};
use brownout_world::Source;
use std::sync::Arc;

/// Attempts that keep changing FRAM never repeat a state. Under a modelled runtime they count as
/// stuck after this many failures and cycles with no checkpoint.
const HOPELESS: (u64, Cycles) = (1_000, Cycles(20_000_000));

/// Such attempts also count as stuck after this many failures, however few the cycles.
const HOPELESS_FAILURES: u64 = 20_000;

/// A run is given up after this many failures in a row with no checkpoint.
const MAX_FAILURES: u64 = 10_000_000;

/// The most charges that are spent on finding out what the largest would do.
const TRIAL_CHARGES: u64 = 64;

/// What is known about whether the run is getting anywhere.
#[derive(Clone, Default)]
pub(super) struct Progress {
    /// Looks for a repeated state at the failures since the last checkpoint.
    failures: Recurrence,
    /// Looks for a repeated state at the resets since the last failure.
    resets: Recurrence,
    total_at_commit: Cycles,
    pub(super) total_at_boot: Cycles,
    pub(super) total_at_look: Cycles,
    /// The awake cycles so far, and the peripherals' count of interactions when that number was
    /// first seen.
    pub(super) last_awake: (Cycles, u64),
    /// The largest charge and the most cycles that the supply has given since the last checkpoint.
    pub(super) largest_discharge: (Coulombs, Cycles),
    pub(super) stuck: Option<StuckCharges>,
    /// Whether this is a trial run on the largest charges.
    on_trial: bool,
}

/// A series of charges from a harvest trace in which the run has made no progress.
#[derive(Clone, Copy)]
pub(super) struct StuckCharges {
    since: Time,
    /// The numbers of the first and the latest failure that showed no progress.
    first: u64,
    pub(super) last: u64,
}

/// Brent's cycle detection: each state is compared with the one at the last power of two.
#[derive(Clone, Default)]
struct Recurrence {
    count: u64,
    earlier: Option<Arc<Earlier>>,
    /// Whether a trial has been made since that state.
    tried: bool,
}

struct Earlier {
    memory: Snapshot,
    fingerprint: Fingerprint,
    /// The count of the recurrence then, and the exchanges with the world.
    counts: (u64, u64),
}

impl Progress {
    pub(super) fn commit(&mut self, ledger: &Ledger) {
        self.failures = Recurrence::default();
        self.total_at_commit = ledger.total();
        (self.largest_discharge, self.stuck) = Default::default();
    }
}

impl Simulation {
    /// The end of the run, if the failure that has just struck shows that it cannot finish.
    pub(super) fn stall_after_failure(&mut self) -> Option<(End, Address)> {
        let total = self.state.statistics.ledger.total();
        self.note_discharge(total);
        self.state.statistics.progress.resets = Recurrence::default();
        // Whether the firmware's own runtime makes progress can be told only if the run has an end.
        if self.state.supply.is_finite() || self.setup.plan().is_none() && self.may_go_on() {
            return None;
        }
        // An endless loop that takes checkpoints goes on from one boot to the next.
        if self.state.statistics.ledger.useful >= self.state.cycle_limit {
            let end = End::NoProgress(Stall::Overrun(self.state.cycle_limit));
            return Some((end, self.machine.cpu().pc()));
        }
        let mut failures = std::mem::take(&mut self.state.statistics.progress.failures);
        let recurs = self.recurs(&mut failures, self.state.sram_retention > Time::ZERO)
            && !self.awaits_input(true);
        let (count, stalled) = (
            failures.count,
            total - self.state.statistics.progress.total_at_commit,
        );
        let hopeless = self.setup.plan().is_some()
            && (count >= HOPELESS.0 && stalled >= HOPELESS.1 || count >= HOPELESS_FAILURES)
            && !self.awaits_input(false);
        let worth_a_trial = (recurs || hopeless) && !std::mem::replace(&mut failures.tried, true);
        self.state.statistics.progress.failures = failures;
        let pc = self.machine.cpu().pc();
        if self.capacitor_is_too_small(recurs || hopeless) {
            return Some((End::NoProgress(Stall::Capacitor(count)), pc));
        }
        match self.state.supply.largest_charge() {
            Some(charge) if self.state.statistics.progress.on_trial => {
                recurs.then_some((End::NoProgress(Stall::Charge(charge)), pc))
            }
            Some(charge) if worth_a_trial => {
                match self.try_supply(|supply| supply.give_charges_of(charge)) {
                    Trial::Stuck(end, place) => Some((end, place)),
                    Trial::Inconclusive(place) if hopeless || self.state.supply.is_constant() => {
                        Some((
                            End::NoProgress(Stall::NoCheckpoint {
                                charge,
                                failures: count,
                            }),
                            place,
                        ))
                    }
                    Trial::Inconclusive(_) | Trial::Advances => None,
                }
            }
            // This supply has no largest charge, but has given none that suffices in a very long
            // time.
            None if self.capacitor().is_none()
                && (hopeless || recurs && count >= HOPELESS_FAILURES) =>
            {
                let stall = Stall::NoCheckpoint {
                    charge: self.state.statistics.progress.largest_discharge.1,
                    failures: count,
                };
                Some((End::NoProgress(stall), pc))
            }
            _ => (total >= self.setup.options().cycle_limit() || count >= MAX_FAILURES)
                .then_some((End::Limit(None), pc)),
        }
    }

    fn note_discharge(&mut self, total: Cycles) {
        let cycles =
            total - std::mem::replace(&mut self.state.statistics.progress.total_at_boot, total);
        let largest = &mut self.state.statistics.progress.largest_discharge;
        largest.1 = largest.1.max(cycles);
        if let Some(energy_meter) = &self.state.supply.energy_meter {
            largest.0 = Coulombs(largest.0.0.max(energy_meter.since_power_up().0));
        }
    }

    /// Whether a run that `is_stuck` will stay so on this capacitor. A constant source repeats its
    /// charge, so it will. If a trace's peak would get the run further, the run is given two laps
    /// of the trace, and as many charges as a trial.
    fn capacitor_is_too_small(&mut self, is_stuck: bool) -> bool {
        let Some(capacitor) = self.capacitor().filter(|_| is_stuck) else {
            return false;
        };
        if self.state.supply.is_constant() {
            return true;
        }
        let (now, lap) = (capacitor.now(), capacitor.harvest().lap());
        let failure = self.state.statistics.ledger.failures;
        match &mut self.state.statistics.progress.stuck {
            Some(stuck) if failure - stuck.last <= TRIAL_CHARGES => {
                stuck.last = failure;
                lap.is_some_and(|lap| now - stuck.since >= lap * 2)
                    && failure - stuck.first >= TRIAL_CHARGES
            }
            stuck => {
                *stuck = Some(StuckCharges {
                    since: now,
                    first: failure,
                    last: failure,
                });
                // To firmware that watches its supply, more power is not always better.
                !self.machine.peripherals().senses_supply()
                    && matches!(
                        self.try_supply(Supply::give_peak_harvest),
                        Trial::Stuck(End::NoProgress(Stall::Capacitor(_) | Stall::Reserve), _)
                    )
            }
        }
    }

    /// Whether the reset that is about to happen leaves all memory as an earlier one did.
    pub(super) fn resets_for_ever(&mut self, cause: ResetCause) -> bool {
        let mut resets = std::mem::take(&mut self.state.statistics.progress.resets);
        let recurs = self.recurs(&mut resets, true);
        self.state.statistics.progress.resets = resets;
        // Repeated wake-ups from LPMx.5 are how some programs wait, and a failure may break any
        // other cycle of resets.
        recurs && !cause.is_wake_up() && !self.awaits_input(true) && !self.state.supply.can_fail()
    }

    /// Whether the run may legitimately return to a state for ever, with FRAM or output changing on
    /// the way. It may not if it should end: because the user gave an end, or because a failure may
    /// have kept it from its own.
    pub(super) fn may_go_on(&self) -> bool {
        let has_no_end =
            self.state.statistics.ledger.failures == 0 || self.setup.options().duration.is_some();
        has_no_end && self.setup.goals.is_empty() || self.state.controls.passes_ends
    }

    fn recurs(&mut self, recurrence: &mut Recurrence, volatile_too: bool) -> bool {
        recurrence.count += 1;
        let is_as_in = |memory| match volatile_too {
            true => self.machine.differences(memory).next().is_none(),
            false => self.machine.lasting_differences(memory).next().is_none(),
        };
        let (counts, may_go_on) = (
            (recurrence.count, self.world().exchanges()),
            self.may_go_on(),
        );
        let recurs = recurrence.earlier.as_ref().is_some_and(|earlier| {
            let is_idle = counts == (earlier.counts.0 + 1, earlier.counts.1);
            (is_idle || !may_go_on)
                && is_as_in(&earlier.memory)
                && earlier.fingerprint == self.lasting_fingerprint()
        });
        if recurrence.count > 1 && recurrence.count.is_power_of_two() {
            let memory = self.machine.snapshot();
            recurrence.earlier = Some(Arc::new(Earlier {
                memory,
                fingerprint: self.lasting_fingerprint(),
                counts,
            }));
            recurrence.tried = false;
        }
        recurs
    }

    /// Whether an input may yet change by itself or, if `by_reading`, by being read.
    pub(super) fn awaits_input(&self, by_reading: bool) -> bool {
        let (world, time) = (self.world(), self.time());
        let may_change = |&input: &Source| world.next_change(input, time) != Time::NEVER;
        world.input_is_pending(time, by_reading)
            || self
                .machine
                .peripherals()
                .listened_to()
                .iter()
                .any(may_change)
    }

    /// What the run would achieve on the supply that `improve` makes of its own.
    fn try_supply(&mut self, improve: impl FnOnce(&mut Supply)) -> Trial {
        let (trial, largest) = self.on_fork(|run| {
            improve(&mut run.state.supply);
            (
                run.make_trial(),
                run.state.statistics.progress.largest_discharge,
            )
        });
        if let Trial::Stuck(..) = trial {
            self.state.statistics.progress.largest_discharge = largest;
        }
        trial
    }

    fn make_trial(&mut self) -> Trial {
        self.state.statistics.progress = Progress {
            on_trial: true,
            ..Progress::default()
        };
        let last = self.state.statistics.ledger.failures + TRIAL_CHARGES;
        loop {
            match (self.advance(Pace::Run, &mut ()), self.end()) {
                (_, Some(end @ End::NoProgress(_))) => {
                    break Trial::Stuck(end.clone(), self.place());
                }
                (Event::Committed | Event::Ended, _) => break Trial::Advances,
                (Event::Failed, _) if self.state.statistics.ledger.failures == last => {
                    break Trial::Inconclusive(self.place());
                }
                _ => {}
            }
        }
    }
}

/// What the largest charges achieve.
enum Trial {
    /// They reach a checkpoint, or the end.
    Advances,
    /// They reach neither, though FRAM keeps changing.
    Inconclusive(Address),
    /// They provably make no progress.
    Stuck(End, Address),
}
