//! Failures, boots, restores and resets.

use super::recount::Trust;
use super::{Committed, Doing, Event, Phase, Simulation, Volatile};
use crate::setup::HOOK_RETURN;
use crate::{Cause, End, Setup, Stall};
use brownout_isa::Register;
use brownout_machine::Stop;
use brownout_peripherals::ResetCause;
use brownout_runtime::{Act, Plan, Runtime};
use brownout_units::{Cycles, Volts};
use brownout_world::Garbage;
use std::sync::Arc;

/// The middle of the range that the datasheets give for the brownout level, 0.7 to 1.66 V.
const BROWNOUT: Volts = Volts(1.2);

const RESUMED_WORK: &str = "a checkpoint was saved in the middle of a serial byte, an I2C transaction, an ADC's conversion or sequence, or a series of DMA transfers. The model goes on with that after the restore, which a board cannot; use a strategy whose checkpoints you place, and let the peripheral finish before each";

/// What can cut the runtime's own code short.
#[derive(Clone, Copy)]
pub(super) enum Interruption {
    Failure,
    Reset(ResetCause),
    /// The world has seen the output or the edge that ends the run.
    End,
    Limit,
}

impl Simulation {
    fn garbage(&self) -> Garbage {
        let boot = self.state.controls.first_garbage + self.state.statistics.ledger.failures;
        Garbage::new(self.state.seed, boot)
    }

    /// Whether the supply stays above the brownout level in the outage that has begun.
    fn is_dip(&self) -> bool {
        match self.capacitor() {
            Some(capacitor) => !capacitor.sinks_to(BROWNOUT),
            None => self.state.controls.dips.contains(&self.machine.now()),
        }
    }

    #[inline(never)]
    pub(super) fn boot(&mut self) -> Event {
        if self.state.statistics.ledger.failures > 0 {
            if let Some((end, place)) = self.stall_after_failure() {
                return self.conclude_at(end, place);
            }
            self.state.durable.world.next_boot();
        }
        let was_dip = self.state.statistics.ledger.failures > 0 && self.is_dip();
        if self.world().has_supervisors() {
            self.let_supervisors_fall();
        }
        let ready = match self.power_up_supply() {
            Ok(ready) => ready,
            Err(end) => return self.conclude(end),
        };
        if let Some(duration) = self.setup.options().duration.filter(|&it| it <= ready) {
            let (end, state) = (duration.max(self.state.power_failed), &mut self.state);
            let off = &mut state.statistics.ledger.off;
            *off = *off - (state.power_returns - end);
            state.power_returns = state.power_returns.min(end);
            return self.conclude(End::Elapsed);
        }
        let outage = self.state.power_returns - self.state.power_failed;
        match self.state.statistics.ledger.failures > 0 && outage < self.state.sram_retention {
            true => self.machine.power_up_with_sram_kept(self.garbage(), ready),
            false => self.machine.power_up(self.garbage(), ready),
        }
        if was_dip {
            self.machine.peripherals_mut().blame_supervisor();
        }
        self.state
            .durable
            .world
            .power_board(self.state.power_returns);
        self.machine.begin_interval();
        self.begin_charge();
        if self.checkpoint().is_none() {
            self.state.statistics.started_after = self.state.statistics.ledger.failures;
        }
        self.state.statistics.resumed = self.machine.now();
        match self.checkpoint().is_some() || self.runtime().is_some_and(Runtime::must_recover) {
            true => self.state.volatile.phase = Phase::Restoring,
            false => self.start_program(),
        }
        Event::Booted
    }

    #[inline(never)]
    pub(super) fn fail(&mut self) -> Event {
        let (now, time) = (self.machine.now(), self.time());
        self.machine.count_edges(&mut self.state.durable.world);
        self.state.statistics.ledger.abandon_work();
        self.close_slice();
        self.forget_voltage();
        let state = &mut self.state;
        let outage = state.supply.fail(now);
        (state.power_failed, state.power_returns) = (time, time + outage);
        state.volatile = Volatile {
            owes_invariants: !self.setup.invariants().is_empty(),
            ..Volatile::OFF
        };
        state.statistics.ledger.failures += 1;
        state.statistics.ledger.off += outage;
        state.statistics.tracked = Cycles::ZERO;
        state.statistics.helper_cause = None;
        state.statistics.calls.clear();
        let rolls_back = self.setup.plan().is_some();
        (state.statistics.trackers.iter_mut()).for_each(|it| it.fail(rolls_back));
        state.durable.world.cut_board(time);
        if let Some(runtime) = &mut state.durable.runtime {
            runtime.lose_power(&mut self.machine);
        }
        match self.setup.has_known_runtime() {
            true => (state.durable.arrivals).clone_from(&state.durable.committed.arrivals),
            false => state.statistics.trust = vec![Trust::Unsettled(0); self.setup.goals.len()],
        }
        // Firmware that is left to itself rolls nothing back, as far as anyone outside can tell.
        if self.setup.plan().is_some() {
            state.durable.world.abandon(&state.durable.committed.world);
        } else if self.setup.has_known_runtime() {
            (state.durable.world).abandon_input(&state.durable.committed.world);
        } else if state.durable.world.board().has_registers()
            && let Some(set_ups) = Setup::usual_set_ups(&self.setup)
        {
            state.durable.world.hold_to(set_ups);
        }
        state.durable.world.release_pins();
        Event::Failed
    }

    /// Lets the runtime's own code run for `cycles`, unless a failure or a reset comes first.
    #[inline]
    pub(super) fn spend(&mut self, cycles: Cycles, cause: Cause) -> Result<(), Event> {
        self.pass(cycles, cause)
            .map_err(|it| self.handle_interruption(it))
    }

    pub(super) fn handle_interruption(&mut self, interruption: Interruption) -> Event {
        match interruption {
            Interruption::Failure => self.fail(),
            Interruption::Reset(cause) => self.reset(cause),
            Interruption::End => self.conclude_by_world(),
            Interruption::Limit => self.conclude(End::Limit(None)),
        }
    }

    /// Like [`Self::spend`], but the caller has to [handle](Self::handle_interruption) whatever
    /// cuts it short.
    pub(super) fn pass(&mut self, cycles: Cycles, cause: Cause) -> Result<(), Interruption> {
        let done = self.machine.now() + cycles;
        loop {
            let due = self.follow_supply(Doing::Runtime);
            let (from, failure) = (self.machine.now(), self.state.supply.failure());
            let stop = self
                .machine
                .idle(done.min(failure).min(due), &mut self.state.durable.world);
            if let Some(energy_meter) = &mut self.state.supply.energy_meter {
                energy_meter.unexecuted.runtime += self.machine.now() - from;
            }
            self.settle(Some(cause));
            return match stop {
                _ if self.state.durable.world.has_ended() => Err(Interruption::End),
                Some(Stop::Reset(cause)) => Err(Interruption::Reset(cause)),
                _ if due < done.min(failure) => continue,
                _ if failure < done => Err(Interruption::Failure),
                _ => Ok(()),
            };
        }
    }

    #[inline(never)]
    pub(super) fn restore(&mut self) -> Option<Event> {
        let committed = self.state.durable.committed.clone();
        let was_held = self.machine.peripherals().watchdog_held();
        // The code holds the watchdog first of all, however long the rest takes.
        self.machine.hold_watchdog(true);
        if self.runtime().is_some()
            && let Err(event) = self.call_runtime(Some(Cause::Restore), Runtime::recover)
        {
            return Some(event);
        }
        let Some(checkpoint) = &committed.checkpoint else {
            self.machine.hold_watchdog(was_held);
            self.start_program();
            return None;
        };
        if let Err(event) = self.spend(checkpoint.price.restore, Cause::Restore) {
            return Some(event);
        }
        checkpoint.restore_memory(&mut self.machine);
        self.note(Act::Restore);
        let Some(hook) = self.setup.plan().and_then(Plan::hook) else {
            return Some(self.complete_restore());
        };
        // A four-byte return address works for both RET and RETA.
        let frame = self.machine.cpu().sp().offset(-4);
        self.machine.store(frame, &HOOK_RETURN.0.to_le_bytes());
        self.machine.cpu_mut().set(Register::SP, frame.0);
        self.machine.cpu_mut().set(Register::PC, hook.0);
        self.state.volatile.phase = Phase::Hook;
        self.state.durable.world.begin_restore();
        None
    }

    pub(super) fn complete_restore(&mut self) -> Event {
        let garbage = (!self.state.controls.keeps_dead_registers).then(|| self.garbage());
        let checkpoint = self
            .state
            .durable
            .committed
            .checkpoint
            .as_ref()
            .expect("there is one to restore");
        checkpoint.restore_registers(&mut self.machine, garbage);
        let saves_peripherals = self.setup.plan().is_some_and(Plan::saves_peripherals);
        if saves_peripherals && self.machine.peripherals().is_midway() {
            self.state.durable.world.doubt(RESUMED_WORK.into());
        }
        if let Some(runtime) = &mut self.state.durable.runtime {
            runtime.restored(checkpoint, &mut self.machine);
        }
        let durable = &mut self.state.durable;
        durable.world.end_restore(&durable.committed.world);
        // Output during a restore only puts pins and other chips back as they were, so it does not
        // count.
        self.state
            .durable
            .world
            .discount_since(&self.state.durable.committed.world, saves_peripherals);
        self.state.statistics.resumed = self.machine.now();
        self.state
            .statistics
            .calls
            .clone_from(&self.state.durable.committed.calls);
        self.state.volatile.phase = Phase::Running;
        self.state.volatile.owes_invariants = false;
        self.restore_counts();
        Event::Restored
    }

    /// Handles a reset without loss of power. The firmware starts afresh, as it would with no
    /// runtime, and the checkpoint is dropped.
    #[cold]
    pub(super) fn reset(&mut self, cause: ResetCause) -> Event {
        *self
            .state
            .statistics
            .ledger
            .resets
            .entry(cause.name())
            .or_default() += 1;
        if self.resets_for_ever(cause) {
            return self.conclude(End::NoProgress(Stall::Resets(cause)));
        }
        self.state.volatile.phase = Phase::Resetting(cause);
        Event::Reset
    }

    pub(super) fn start_afresh(&mut self, cause: ResetCause) -> Option<Event> {
        self.machine.reset(cause);
        self.state.statistics.helper_cause = None;
        self.state.statistics.calls.clear();
        self.start_program();
        if self.setup.plan().is_some() {
            self.machine.begin_interval();
            self.state.statistics.ledger.keep_work();
            self.state.durable.committed = Arc::new(Committed {
                checkpoint: None,
                world: self.state.durable.world.mark(),
                arrivals: self.state.durable.arrivals.clone(),
                calls: Vec::new(),
            });
        }
        None
    }
}
