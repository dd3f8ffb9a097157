//! When a run is given up, and when it is searched for an endless loop.

use super::{Event, Simulation};
use crate::{End, Stall};
use brownout_units::Cycles;
use std::sync::atomic::Ordering;

/// A device that only sleeps spends no cycles, so what its peripherals exchange is limited too.
const MAX_EXCHANGES: u64 = 50_000_000;

/// The peripherals' events in one sleep are limited too: to the run's cycle limit divided by this,
/// but to no fewer than `MIN_EVENTS_ASLEEP`.
const CYCLES_PER_EVENT: u64 = 20;
const MIN_EVENTS_ASLEEP: u64 = 1_000_000;

/// The awake cycles before the first search for an endless loop. The search is repeated each time
/// that the run has doubled in length.
const FIRST_LOOK: Cycles = Cycles(1 << 15);

/// The most cycles for which the machine is left to itself, so that Ctrl-C is soon heeded.
const LONGEST_SLICE: Cycles = Cycles(1 << 22);

/// The firmware may slow its clock, so the end of `--for` is approached by halving the remaining
/// time, down to this many cycles.
const CLOCK_SLICE: Cycles = Cycles(256);

impl Simulation {
    /// Ends the run if it is past a limit or in an endless loop. Otherwise returns the cycles until
    /// the next such check.
    #[inline]
    pub(super) fn review(&mut self) -> Result<Cycles, Event> {
        if self.driver.is_steering {
            return Ok(self.machine.next_activity() - self.machine.now() + LONGEST_SLICE);
        }
        let Some(duration) = self.setup.options().duration else {
            return self.review_limits();
        };
        if let Some(progress) = &self.setup.options().progress {
            progress.store(self.time().0, Ordering::Relaxed);
        }
        let left = self.machine.peripherals().cycles_at(duration) - self.machine.now();
        match self.time() >= duration {
            true => Err(self.conclude(End::Elapsed)),
            false => Ok(self
                .review_limits()?
                .min(left.clamp(Cycles(1), Cycles(CLOCK_SLICE.0.max(left.0 / 2))))),
        }
    }

    #[inline]
    fn review_limits(&mut self) -> Result<Cycles, Event> {
        let total = self.state.statistics.ledger.total();
        let limit = self.setup.options().cycle_limit();
        let is_spent = total >= limit || limit != Cycles::NEVER && self.has_slept_too_long(total);
        let progress = &self.state.statistics.progress;
        let overrun = progress.total_at_boot + self.state.cycle_limit;
        let look = (progress.total_at_look * 2).max(FIRST_LOOK);
        if total < overrun.min(look) && !is_spent {
            let awake_from = self.machine.next_activity();
            let slice = (limit.min(overrun).min(look) - total).min(LONGEST_SLICE);
            return Ok(awake_from - self.machine.now() + slice);
        }
        self.look_for_loop(is_spent, total >= overrun)
    }

    #[cold]
    fn look_for_loop(&mut self, is_spent: bool, has_overrun: bool) -> Result<Cycles, Event> {
        self.state.statistics.progress.total_at_look = self.state.statistics.ledger.total();
        let found = self.find_loop();
        Err(
            match found.as_ref().and_then(|found| self.judge_loop(found)) {
                Some(event) => event,
                None if is_spent => {
                    self.conclude(End::Limit(found.and_then(|found| found.register())))
                }
                None if self.only_polls_supply() => self.conclude(End::PollsSupply),
                None if has_overrun => {
                    self.conclude(End::NoProgress(Stall::Overrun(self.state.cycle_limit)))
                }
                None => return self.review(),
            },
        )
    }

    /// Whether too much has happened that costs no cycles.
    #[inline]
    fn has_slept_too_long(&mut self, total: Cycles) -> bool {
        let (state, interactions) = (&mut self.state, self.machine.peripherals().interactions());
        if state.statistics.progress.last_awake.0 != total {
            state.statistics.progress.last_awake = (total, interactions);
        }
        let events = interactions - state.statistics.progress.last_awake.1;
        let allowed = || self.setup.options().max_cycles.0 / CYCLES_PER_EVENT;
        events > MIN_EVENTS_ASLEEP && events > allowed()
            || state
                .durable
                .world
                .exchanges()
                .max(state.supply.slices_asleep.0)
                > MAX_EXCHANGES
    }
}
