//! Letting the firmware run, and answering whatever stops it.

use super::interceptor::{Holding, Interceptor};
use super::rest::Rested;
use super::tracking::LoneStep;
use super::value_watch::ValueWatch;
use super::{Doing, Event, Pace, Simulation};
use crate::setup::{Border, Goal};
use crate::{Cause, End, Stall, Wait};
use brownout_isa::status;
use brownout_machine::{FaultKind, Hooks, Limits, Stop, Watch};
use brownout_runtime::Act;
use brownout_units::Cycles;

impl Simulation {
    /// Runs up to the next thing that is due.
    pub(super) fn execute(&mut self, pace: Pace, hooks: &mut dyn Hooks) -> Option<Event> {
        let now = self.machine.now();
        if self.has_held_writes() {
            return match self.clear_held_write() {
                Ok(()) => self.proceed(pace, Cycles::NEVER, None, None, hooks),
                Err(event) => event,
            };
        }
        let mut pause = match pace {
            Pace::Until(cycle) if cycle <= now => return Some(Event::Paused),
            Pace::Until(cycle) => cycle,
            Pace::Run | Pace::Through | Pace::Step | Pace::Ready => Cycles::NEVER,
        };
        pause = (pause.min(self.follow_voltages())).min(self.follow_supply(Doing::Firmware));
        if self.is_running() {
            if let Some((due, occasion)) = self.next_checkpoint() {
                if due <= now {
                    return self.save(occasion);
                }
                pause = pause.min(due);
            }
            if self.has_opaque_mechanism()
                && let Some((due, alarm)) = self.next_alarm()
            {
                if due <= now {
                    return self.fire_alarm(alarm);
                }
                pause = pause.min(due);
            }
            pause = pause.min(self.take_sample());
        }
        match self.review() {
            Ok(cycles) => pause = pause.min(now + cycles),
            Err(event) => return Some(event),
        }
        let limits = Limits {
            pause,
            cut: self.state.supply.failure(),
        };
        let mut step = self.lone_step();
        if pace == Pace::Through
            && step.is_some_and(|it| !it.is_split)
            && self.run_batch(limits, false)
        {
            step = self.lone_step();
        }
        let batch = (pace == Pace::Through).then_some(limits);
        if step.is_some() {
            pause = pause.min(self.machine.next_activity() + Cycles(1));
        }
        self.proceed(pace, pause, step, batch, hooks)
    }

    /// Makes a held write take effect if there is one, or else runs up to `pause`, and then handles
    /// whatever stopped the machine. At a site, a batch may begin within the limits `batch`.
    fn proceed(
        &mut self,
        pace: Pace,
        mut pause: Cycles,
        step: Option<LoneStep>,
        batch: Option<Limits>,
        hooks: &mut dyn Hooks,
    ) -> Option<Event> {
        let cause = self.cause_until(&mut pause);
        let released = self.machine.held_writes().first().copied();
        let limits = Limits {
            pause,
            cut: self.state.supply.failure(),
        };
        let (stop, wrote_awaited) = self.drive(pace, limits, step, hooks);
        self.settle_tracking();
        self.settle(Some(cause));
        self.note(Act::Step);
        let mut reached = self.reached_goal(wrote_awaited);
        while let Some(pin) = self.state.durable.world.take_attended_edge() {
            reached = reached.or_else(|| self.count_edge(pin));
        }
        if self.runtime().is_some()
            && reached.is_none()
            && matches!(stop, Stop::Paused | Stop::Held | Stop::Attention)
            && let Err(event) = self.follow_up(step, released)
        {
            return event;
        }
        let event = match (stop, reached) {
            (_, Some(goal)) => Some(self.conclude(End::Until(goal))),
            (Stop::Paused | Stop::Held, _) => None,
            (Stop::Attention, _) => Some(Event::Paused),
            (Stop::Cut, _) => Some(self.fail()),
            (Stop::Arrived, _) if batch.is_some_and(|it| self.run_batch(it, true)) => None,
            (Stop::Arrived, _) => self.arrive(hooks),
            (Stop::Halted, _) => Some(self.halt()),
            (Stop::Reset(cause), _) => Some(self.reset(cause)),
            (Stop::Fault(fault), _) => {
                let is_wild = fault.kind == FaultKind::WildJump;
                Some(self.conclude_at(
                    End::Fault(fault),
                    if is_wild { fault.from } else { fault.pc },
                ))
            }
        };
        let is_whole = !self.has_held_writes() || self.driver.acts.is_some();
        event.or((pace == Pace::Step && is_whole).then_some(Event::Paused))
    }

    /// What the coming cycles count as. Brings `pause` forward if the next instruction may change
    /// that.
    fn cause_until(&mut self, pause: &mut Cycles) -> Cause {
        let (runtime, pc) = (&self.setup.own_runtime, self.machine.cpu().pc());
        let own = runtime.cause_at(pc);
        if own.is_some() {
            let border = runtime.border_at(pc);
            let was_in_hook = self.is_in_built_in_hook();
            self.state.statistics.helper_cause = own.filter(|_| border == Some(Border::HelperCall));
            self.follow_built_in_hook(was_in_hook);
            if border == Some(Border::Exit) {
                *pause = (*pause).min(self.machine.next_activity() + Cycles(1));
            }
        }
        match self.is_running() {
            true => own
                .or(self.state.statistics.helper_cause)
                .unwrap_or(Cause::Work),
            false => Cause::Restore,
        }
    }

    /// Runs the machine with the runtime's hooks and the value watch in place. Also returns whether
    /// memory that a goal awaits was written.
    fn drive(
        &mut self,
        pace: Pace,
        limits: Limits,
        step: Option<LoneStep>,
        hooks: &mut dyn Hooks,
    ) -> (Stop, bool) {
        let may_spend = self.runtime().is_some()
            && self.setup.own_runtime.is_empty()
            && !self.status_has(status::SLEEP & !status::CPUOFF)
            && self.can_batch();
        let (machine, world) = (&mut self.machine, &mut self.state.durable.world);
        let is_watching = !self.watched.is_empty();
        (self.watched.iter()).for_each(|&span| machine.watch(span, Watch::WRITE));
        let mut run = |hooks: &mut dyn Hooks| match pace {
            _ if !machine.held_writes().is_empty() => machine
                .release_one(world, hooks, pace == Pace::Step)
                .unwrap_or(Stop::Paused),
            Pace::Step => machine.step(limits, world, hooks).unwrap_or(Stop::Paused),
            _ => machine.run(limits, world, hooks),
        };
        let mut go = |hooks: &mut dyn Hooks| {
            let plan = self.setup.plan().filter(|it| it.intercepts());
            let Some((runtime, plan)) = self.state.durable.runtime.as_deref_mut().zip(plan) else {
                return run(hooks);
            };
            let holding = if step.is_some_and(|step| step.is_split) {
                Holding::Always
            } else {
                Holding::AsNeeded
            };
            self.unreported.reads.clear();
            let mut interceptor = Interceptor {
                runtime,
                plan,
                holding,
                unreported: &mut self.unreported,
                may_spend,
                hidden_stores: &mut self.state.statistics.ledger.hidden_stores,
                inner: hooks,
                attention: false,
            };
            match run(&mut interceptor) {
                Stop::Held if interceptor.attention => Stop::Attention,
                stop => stop,
            }
        };
        if !is_watching {
            return (go(hooks), false);
        }
        let mut counted = Vec::new();
        let mut watch = ValueWatch {
            counted: &mut counted,
            setup: &self.setup,
            watched: &self.watched,
            inner: hooks,
            is_touched: false,
            has_committed: false,
        };
        let outcome = (go(&mut watch), watch.is_touched);
        if watch.has_committed {
            self.commit_built_in();
        }
        self.count_writes(&counted);
        outcome
    }

    /// Ends the run on the output or the edge that the world has seen.
    pub(super) fn conclude_by_world(&mut self) -> Event {
        let goal = self
            .reached_goal(false)
            .expect("the world only ends on a goal");
        self.conclude(End::Until(goal))
    }

    /// The index of the end by output, pin or value that has been reached, if any.
    fn reached_goal(&self, wrote_awaited: bool) -> Option<usize> {
        let is_held = |goal: &Goal| match *goal {
            Goal::Value { span, value } => self.machine.memory().number(span) == u64::from(value),
            _ => false,
        };
        let by_value = || self.setup.goals.iter().position(is_held);
        let by_world = self.state.durable.world.reached_end();
        by_world.or_else(|| wrote_awaited.then(by_value)?)
    }

    pub(super) fn status_has(&self, bit: u16) -> bool {
        self.machine.cpu().status() & bit != 0
    }

    /// Handles a CPU that sleeps or spins with nothing to wake it: waits for a failure if that can
    /// matter, and otherwise ends the run.
    pub(super) fn halt(&mut self) -> Event {
        let asleep = self.status_has(status::CPUOFF);
        let awaited = self.machine.awaited_interrupt(&self.state.durable.world);
        let has_goal = !self.setup.goals.is_empty();
        // A runtime that saves the peripherals would only bring the same halt back.
        let failure_matters = self.state.supply.can_fail()
            && !self
                .setup
                .plan()
                .is_some_and(|plan| plan.saves_peripherals());
        let awaits_failure =
            awaited.is_some() && self.state.supply.is_finite() || self.has_low_supply();
        if failure_matters
            && (has_goal || awaits_failure)
            && let Rested::Until(event) = self.rest((!asleep).then_some(Cause::Work))
        {
            return event;
        }
        self.conclude(match awaited {
            Some(remedy) => End::Waiting(Wait {
                register: None,
                remedy,
            }),
            None if has_goal => End::NoProgress(Stall::Halted),
            None => End::Halt,
        })
    }
}
