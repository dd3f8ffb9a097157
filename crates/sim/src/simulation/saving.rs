//! Taking checkpoints.

use super::rest::Rested;
use super::{Doing, Event, Phase, Simulation};
use crate::{Cause, End, Stall};
use brownout_isa::status;
use brownout_machine::Cpu;
use brownout_peripherals::Transfer;
use brownout_runtime::{Decision, Occasion, Plan, Price, Runtime};
use brownout_units::{Cycles, Span, Volts};
use std::sync::Arc;

impl Simulation {
    /// When the timer or the voltage next has to be looked at. If that is now, a checkpoint is due.
    pub(super) fn next_checkpoint(&self) -> Option<(Cycles, Occasion)> {
        let plan = self.setup.plan()?;
        if plan.strategy().when.timer.is_none() && !plan.keeps_reserve() {
            return None;
        } else if let Some(end) = self.held_until() {
            return Some((end, Occasion::Timer));
        }
        let timer = self.timer_due().map(|due| (due, Occasion::Timer));
        let low_voltage = self
            .voltage_due(plan)
            .map(|due| (due, Occasion::LowVoltage));
        low_voltage
            .into_iter()
            .chain(timer)
            .min_by_key(|&(due, _)| due.max(self.machine.now()))
    }

    /// When to look again, if a transfer holds the CPU.
    #[inline]
    pub(super) fn held_until(&self) -> Option<Cycles> {
        let peripherals = self.machine.peripherals();
        peripherals.holds_cpu().then(|| {
            let is_waiting = peripherals.next_transfer() == Some(Transfer::Hold);
            let end = if is_waiting {
                peripherals.next_event()
            } else {
                Cycles::ZERO
            };
            end.max(self.machine.now() + Cycles(1))
        })
    }

    /// What timers count: the cycles of the firmware and of its tracking since the last checkpoint
    /// or failure.
    #[inline]
    pub(super) fn elapsed(&self) -> Cycles {
        self.state.statistics.ledger.pending + self.state.statistics.tracked
    }

    /// The earliest moment by which the CPU can have been awake for so many more `cycles`.
    #[inline]
    pub(super) fn awake_after(&self, cycles: Cycles) -> Cycles {
        match self.status_has(status::CPUOFF) && cycles > Cycles::ZERO {
            true => self.machine.next_activity() + cycles,
            false => self.machine.now() + cycles,
        }
    }

    /// What is left of the built-in timer's period.
    pub(super) fn timer_left(&self) -> Option<Cycles> {
        let given = self.setup.plan()?.strategy().when.timer?;
        Some(self.runtime().and_then(Runtime::period).unwrap_or(given) - self.elapsed())
    }

    fn timer_due(&self) -> Option<Cycles> {
        let due = self.awake_after(self.timer_left()?);
        let dictated = self
            .state
            .controls
            .dictated
            .as_ref()
            .and_then(|all| all.last());
        Some(due.min(*dictated.unwrap_or(&Cycles::NEVER)))
    }

    /// Whether the strategy could take a checkpoint before the next instruction, on another supply.
    pub fn may_save_anywhere(&self) -> bool {
        self.timer_left().is_some()
            && self.is_running()
            && !self.has_held_writes()
            && !self.machine.peripherals().holds_cpu()
    }

    /// Whether its timer is about to take one.
    pub fn is_timer_due(&self) -> bool {
        self.timer_left() == Some(Cycles::ZERO)
    }

    /// The volatile memory that a checkpoint would hold, if it were taken now.
    pub fn would_save(&mut self) -> &[Span] {
        let plan = self.setup.plan().expect("only a plan saves");
        plan.prepare(
            &self.machine,
            Occasion::Timer,
            &mut self.cache,
            &mut self.draft,
        );
        &self.draft.contents.memory
    }

    /// What a checkpoint would cost, if it were taken now.
    pub fn price_of_save(&mut self) -> Price {
        self.would_save();
        self.draft.price
    }

    /// The number of sites so far at which the strategy would have saved, had the voltage been low.
    pub fn sites_passed(&self) -> u64 {
        self.state.statistics.sites_passed
    }

    /// Consumes the forced checkpoint that is due, if any. Under a strategy with a threshold, the
    /// voltage then counts as low.
    fn follow_dictation(&mut self) {
        let (now, dictated) = (self.machine.now(), self.state.controls.dictated.as_mut());
        let is_due = dictated.is_some_and(|all| all.pop_if(|due| *due <= now).is_some());
        let has_threshold = self.setup.options().strategy.when.below.is_some();
        self.state.volatile.is_low |= is_due && has_threshold;
    }

    /// The charge at which the strategy would now save for the last time, if it watches the
    /// voltage.
    #[inline(never)]
    pub fn reserve(&self) -> Option<Cycles> {
        let (plan, reserve) = (self.setup.plan()?, self.plain_reserve()?);
        let charge =
            |way: Cycles| (way.0 as f64 * self.state.supply.costliest_cycle()).ceil() as u64;
        Some(reserve + Cycles(plan.distance_ahead(&self.machine).map_or(0, charge)))
    }

    /// The [reserve](Self::reserve) without the cycles to the next site, which a strategy that
    /// looks ahead adds.
    pub fn plain_reserve(&self) -> Option<Cycles> {
        self.setup.plan()?.reserve(&self.machine, self.runtime())
    }

    /// Whether the reserve is known to be enough for any instruction and the save after it. What a
    /// user's mechanism says that it needs is not trusted.
    pub fn has_safe_reserve(&self) -> bool {
        let safe = |plan: &Plan| plan.safe_reserve(&self.machine, self.runtime());
        self.plain_reserve() >= self.setup.plan().map(safe)
            && self.setup.options().strategy.custom.is_none()
    }

    /// Saves at a site, unless the mechanisms are asked there and decide otherwise.
    pub(super) fn save_at_site(&mut self, occasion: Occasion) -> Option<Event> {
        if !self.setup.plan().is_some_and(Plan::asks_at_sites) {
            return self.save(occasion);
        }
        match self.call_runtime(Some(Cause::Tracking), |runtime, host| {
            runtime.at_place(host, occasion)
        }) {
            Ok(Decision::Continue) => Some(Event::Paused),
            Ok(decision) => self.apply_decision(decision, occasion),
            Err(event) => Some(event),
        }
    }

    /// Whether less than this `share` of the charge is left, as the supply or the scenario has it.
    pub(super) fn is_below(&mut self, share: f64) -> bool {
        self.follow_dictation();
        let is_low = match self.state.controls.dictated {
            Some(_) => self.state.volatile.is_low || share >= 1.0,
            None => self.state.supply.share_left(self.machine.now()) < share,
        };
        self.state.statistics.sites_passed += u64::from(!is_low);
        is_low
    }

    /// What is left of the charge above the reserve, if the strategy keeps one.
    #[inline(always)]
    fn voltage_slack(&self) -> Option<Cycles> {
        let supply = &self.state.supply;
        let is_watched = self.setup.plan()?.keeps_reserve() && supply.can_fail();
        let reserve = is_watched.then(|| self.reserve())??;
        Some(supply.cycles_left(self.machine.now()) - reserve)
    }

    fn voltage_due(&self, plan: &Plan) -> Option<Cycles> {
        let (now, slack) = (self.machine.now(), self.voltage_slack()?);
        // The capacitor's own forecast ends a sleep at the reserve.
        if slack > Cycles::ZERO && self.capacitor().is_some() && self.status_has(status::CPUOFF) {
            return None;
        }
        // The reserve grows as peripherals come into use, but by less than two cycles per cycle.
        let may_grow = plan.saves_peripherals() && !self.setup.device().peripherals.is_empty();
        let growth = 2 * u64::from(may_grow) + plan.reserve_growth();
        let rate = self.state.supply.costliest_cycle() + growth as f64;
        Some(now + Cycles((slack.0 as f64 / rate).ceil() as u64))
    }

    #[inline]
    pub(super) fn save(&mut self, occasion: Occasion) -> Option<Event> {
        self.save_and(occasion, occasion == Occasion::LowVoltage)
    }

    pub(super) fn save_and(&mut self, occasion: Occasion, then_sleep: bool) -> Option<Event> {
        let now = self.machine.now();
        // A host service takes no time, so the cycle alone does not show whether the firmware has
        // moved.
        let place = |cpu: &Cpu| (cpu.pc(), cpu.arrived);
        let has_not_moved = || {
            self.checkpoint()
                .is_none_or(|it| place(it.cpu()) == place(self.machine.cpu()))
        };
        let statistics = &self.state.statistics;
        if then_sleep
            && now == statistics.resumed
            && statistics.ledger.pending == Cycles::ZERO
            && has_not_moved()
        {
            self.sleep_until_failure();
            return None;
        }
        if occasion == Occasion::Timer {
            self.follow_dictation();
        }
        if self.has_opaque_mechanism() {
            self.included.clear();
            if let Err(event) = self.call_runtime(Some(Cause::Checkpoint), Runtime::before_save) {
                return Some(event);
            }
        }
        self.write_checkpoint(occasion, then_sleep)
    }

    #[inline]
    fn write_checkpoint(&mut self, occasion: Occasion, then_sleep: bool) -> Option<Event> {
        let plan = self.setup.plan().expect("only a plan has occasions");
        plan.prepare(&self.machine, occasion, &mut self.cache, &mut self.draft);
        if let Some(runtime) = &self.state.durable.runtime {
            plan.add_mechanisms(&self.machine, runtime, &self.included, &mut self.draft);
        }
        // A save that would eat into the reserve has to be the last one.
        let price = self.draft.price;
        if !then_sleep
            && self
                .voltage_slack()
                .is_some_and(|slack| slack < price.save + price.leave)
        {
            return match self.has_opaque_mechanism() {
                // The opaque mechanisms' `before_save` has run already, and must not run twice.
                true => self.write_checkpoint(Occasion::LowVoltage, true),
                false => self.save(Occasion::LowVoltage),
            };
        }
        if let Err(event) = self.spend(self.draft.price.save, Cause::Checkpoint) {
            return Some(event);
        }
        let plan = self.setup.plan().expect("only a plan has occasions");
        plan.fill(&self.machine, &mut self.draft);
        let state = &mut self.state;
        if let Some(runtime) = &mut state.durable.runtime {
            runtime.commit(&self.machine, &mut self.draft);
        }
        state.statistics.ledger.count_checkpoint(self.draft.size);
        state.volatile.phase = Phase::Leaving { then_sleep };
        self.commit_draft();
        Some(Event::Committed)
    }

    /// Makes the draft, which is filled, the checkpoint that a failure rolls back to.
    #[inline]
    pub(super) fn commit_draft(&mut self) {
        let state = &mut self.state;
        state.statistics.tracked = Cycles::ZERO;
        state.statistics.ledger.keep_work();
        state.statistics.progress.commit(&state.statistics.ledger);
        if Arc::get_mut(&mut state.durable.committed).is_none() {
            state.durable.committed = Arc::default();
        }
        let committed = Arc::get_mut(&mut state.durable.committed).expect("no fork shares it");
        std::mem::swap(
            committed.checkpoint.get_or_insert_default(),
            &mut self.draft,
        );
        committed.world = state.durable.world.mark();
        committed.arrivals.clone_from(&state.durable.arrivals);
        if !self.switches.is_empty() {
            committed.calls.clone_from(&state.statistics.calls);
        }
        self.commit_counts();
    }

    pub(super) fn leave(&mut self, then_sleep: bool) -> Option<Event> {
        self.machine.begin_interval();
        if then_sleep {
            self.sleep_until_failure();
            return None;
        }
        let cycles = self
            .checkpoint()
            .expect("it has just been saved")
            .price
            .leave;
        self.state.volatile.phase = Phase::Running;
        let followed_up = match self.runtime() {
            Some(_) => self.call_runtime(Some(Cause::Checkpoint), Runtime::after_save),
            None => Ok(()),
        };
        let interruption = followed_up
            .and_then(|()| self.spend(cycles, Cause::Checkpoint))
            .err();
        self.state.statistics.resumed = self.machine.now();
        interruption
    }

    /// The runtime stops the peripherals, so that they do nothing that the checkpoint lacks.
    fn sleep_until_failure(&mut self) {
        let stopped = || Arc::new((self.machine.peripherals().clone(), self.machine.now()));
        self.state.stopped = self.capacitor().is_some().then(stopped);
        self.machine.stop_peripherals();
        self.state.volatile.phase = Phase::Draining;
    }

    /// The voltage that ends the sleep after a last save. If a mechanism wakes below the on
    /// voltage, at least twice the reserve has to be left.
    pub(super) fn wake_voltage(&self) -> Volts {
        let (supply, early) = (
            &self.state.supply,
            self.runtime().and_then(Runtime::wakes_at),
        );
        let least = || supply.voltage_for(self.reserve()? * 2);
        early
            .and_then(|it| Some(Volts(it.0.max(least()?.0).min(supply.on().0))))
            .unwrap_or(supply.on())
    }

    /// Sleeps until power fails, or goes on with no restore if the capacitor recovers first.
    #[inline(never)]
    pub(super) fn await_recovery(&mut self) -> Option<Event> {
        match self.rest(None) {
            Rested::Until(event) => return Some(event),
            // A steady supply that the scenario has lowered is assumed to fall on until it fails.
            Rested::ForEver if self.has_low_supply() => return Some(self.fail()),
            Rested::ForEver => return Some(self.conclude(End::NoProgress(Stall::Starved))),
            Rested::Recovered => {}
        }
        let (peripherals, stopped_at) =
            &*self.state.stopped.take().expect("a capacitor keeps them");
        self.machine.resume_peripherals(peripherals, *stopped_at);
        let voltage = self.state.supply.voltage(self.machine.now());
        (self.state.durable.runtime.iter_mut()).for_each(|it| it.wake(voltage));
        let has_saved = *stopped_at > self.state.statistics.resumed;
        self.state.volatile.phase = if has_saved {
            Phase::Leaving { then_sleep: false }
        } else {
            Phase::Running
        };
        self.follow_supply(Doing::Runtime);
        let slack = self.voltage_slack();
        (slack == Some(Cycles::ZERO)).then(|| self.conclude(End::NoProgress(Stall::Reserve)))
    }
}
