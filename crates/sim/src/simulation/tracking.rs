//! The runtime's work between checkpoints: logging stores, spilling registers, splitting
//! instructions.

use super::interceptor::{Holding, Interceptor, UnreportedAccesses};
use super::{Event, Phase, Simulation};
use crate::Cause;
use brownout_isa::RegisterSet;
use brownout_machine::{Agent, Hooks, Machine, Write};
use brownout_runtime::{Act, Decision, Occasion, Plan, Registers, Runtime};
use brownout_units::{Address, Cycles};

/// A step that has to be taken alone, because the runtime has work to do after it.
#[derive(Clone, Copy)]
pub(super) struct LoneStep {
    pc: Address,
    /// The instructions completed before it.
    count: u64,
    pub(super) is_split: bool,
}

impl Simulation {
    #[inline]
    pub(super) fn runtime_at_work(&mut self) -> Option<(&mut Runtime, &Plan, &mut Machine)> {
        Some((
            self.state.durable.runtime.as_deref_mut()?,
            self.setup.plan()?,
            &mut self.machine,
        ))
    }

    pub(super) fn has_held_writes(&self) -> bool {
        !self.machine.held_writes().is_empty()
    }

    /// Lets code that the strategy has added to the firmware run for `cycles`.
    pub(super) fn track(&mut self, cycles: Cycles) -> Result<(), Event> {
        if cycles == Cycles::ZERO {
            return Ok(());
        }
        self.state.statistics.tracked += cycles;
        self.spend(cycles, Cause::Tracking)
    }

    /// The program begins at its reset vector.
    pub(super) fn start_program(&mut self) {
        self.forget_counted_variables();
        self.state.volatile.phase = Phase::Running;
        if let Some(span) = self.setup.plan().and_then(Plan::unset_break) {
            self.machine
                .store(span.start, &[0; 4][..span.length as usize]);
        }
        if let Some((runtime, _, machine)) = self.runtime_at_work() {
            runtime.start(machine);
        }
    }

    /// Lets the mechanisms do what precedes the instruction at PC.
    pub(super) fn precede_instruction(&mut self) -> Result<(), Event> {
        let cycles = self
            .runtime_at_work()
            .map(|(runtime, plan, machine)| runtime.before_instruction(plan, machine));
        self.track(cycles.unwrap_or_default())
    }

    /// Does the runtime's work for the first held write, so that the write can take effect. Each
    /// held write takes at least one cycle.
    pub(super) fn clear_held_write(&mut self) -> Result<(), Option<Event>> {
        let (write, began) = (self.machine.held_writes()[0], self.machine.now());
        let Some(old) = self.machine.replaced_by(write) else {
            return Ok(self.track(Cycles(1))?);
        };
        // If no time has passed since the last save or restore, another checkpoint would hold the
        // same state.
        let may_save = self.is_running() && began > self.state.statistics.resumed;
        let decision = self.call_runtime(Some(Cause::Tracking), |runtime, host| {
            runtime.before_write(host, write, old, may_save)
        })?;
        if decision != Decision::Continue && may_save {
            return Err(self.apply_decision(decision, Occasion::Cut));
        }
        self.track(Cycles(u64::from(self.machine.now() == began)))?;
        let (runtime, plan, _) = self.runtime_at_work().expect("only mechanisms hold writes");
        runtime.land(plan, write, old, false);
        self.note_fram();
        Ok(())
    }

    /// The next step, if it has to be taken alone.
    pub(super) fn lone_step(&self) -> Option<LoneStep> {
        self.runtime()?;
        let plan = self
            .setup
            .plan()
            .filter(|_| self.is_running() && !self.has_held_writes())?;
        let pc = self.machine.cpu().pc();
        let is_split = plan.splits(pc);
        let count = self.machine.instructions();
        (is_split || plan.strategy().registers == Registers::Spill).then_some(LoneStep {
            pc,
            count,
            is_split,
        })
    }

    /// Does the runtime's work after the machine has executed `step`, or has made the write that
    /// was `released`.
    pub(super) fn follow_up(
        &mut self,
        step: Option<LoneStep>,
        released: Option<Write>,
    ) -> Result<(), Option<Event>> {
        if self.has_opaque_mechanism() {
            self.report_accesses(Some(Cause::Tracking), released.into_iter())?;
        }
        let executed = step.filter(|step| self.machine.instructions() > step.count);
        let plan = self.setup.plan().expect("only a plan has mechanisms");
        let is_entry = |write: &Write| write.access.by == Agent::Interrupt;
        let parts_entry = plan.strategy().when.cuts
            && released.is_none()
            && self.is_running()
            && self.machine.held_writes().first().is_some_and(is_entry);
        if let Some(step) = executed.filter(|_| plan.strategy().registers == Registers::Spill)
            && let Ok(instruction) = self.machine.instruction_at(step.pc)
        {
            self.spill(step.pc, instruction.uses(), instruction.defines())?;
        }
        match executed {
            _ if parts_entry => Err(self.save(Occasion::Intrusion)),
            Some(step) if step.is_split => Err(self.save(Occasion::Cut)),
            _ => Ok(()),
        }
    }

    /// Calls the hooks that follow the reads so far, and these `writes`.
    fn report_accesses(
        &mut self,
        cause: Option<Cause>,
        mut writes: impl Iterator<Item = Write>,
    ) -> Result<(), Event> {
        let mut reads = std::mem::take(&mut self.unreported.reads);
        let told = self.call_runtime(cause, |runtime, host| {
            reads
                .drain(..)
                .try_for_each(|read| runtime.after_read(host, read))?;
            writes.try_for_each(|write| runtime.after_write(host, write))
        });
        self.unreported.reads = reads;
        told
    }

    fn spill(&mut self, pc: Address, uses: RegisterSet, defines: RegisterSet) -> Result<(), Event> {
        let cycles = self.runtime_at_work().map(|(runtime, plan, machine)| {
            runtime.after_instruction(plan, pc, [uses, defines], machine)
        });
        self.track(cycles.unwrap_or_default())
    }

    /// Runs the host's `service`, and shows its accesses to the mechanisms. It may write the
    /// registers in `result`.
    pub(super) fn serve(
        &mut self,
        hooks: &mut dyn Hooks,
        result: RegisterSet,
        service: impl FnOnce(&mut Self, &mut dyn Hooks) -> Event,
    ) -> Event {
        let Some(mut runtime) = self.state.durable.runtime.take() else {
            return service(self, hooks);
        };
        let (pc, setup, mut unreported) = (
            self.machine.cpu().pc(),
            self.setup.clone(),
            UnreportedAccesses::default(),
        );
        let mut interceptor = Interceptor {
            runtime: &mut runtime,
            plan: setup.plan().expect("only a plan has mechanisms"),
            holding: Holding::Never,
            unreported: &mut unreported,
            may_spend: false,
            hidden_stores: &mut 0,
            inner: hooks,
            attention: false,
        };
        let event = service(self, &mut interceptor);
        self.state.durable.runtime = Some(runtime);
        if self.has_opaque_mechanism() && event == Event::Paused {
            self.report_host_accesses(unreported);
        }
        match event == Event::Paused && self.is_running() {
            true => self
                .spill(pc, RegisterSet::EMPTY, result)
                .err()
                .unwrap_or(event),
            false => event,
        }
    }

    /// Shows the accesses of a host service to the opaque mechanisms. The host's writes cannot be
    /// held. So they are undone for the hooks that precede a write, and then made again, all in no
    /// time.
    #[cold]
    fn report_host_accesses(
        &mut self,
        UnreportedAccesses { reads, host_writes }: UnreportedAccesses,
    ) {
        let store = |run: &mut Self, write: Write, byte: u16| {
            run.machine.store(write.access.address, &[byte as u8])
        };
        host_writes
            .iter()
            .rev()
            .for_each(|&(write, old)| store(self, write, old));
        self.driver
            .acts
            .iter_mut()
            .for_each(|acts| acts.retain(|&it| it != Act::Step));
        self.unreported.reads = reads;
        _ = self.report_accesses(None, std::iter::empty());
        for &(write, old) in &host_writes {
            _ = self.call_runtime(None, |runtime, host| {
                runtime.before_unheld_write(host, write, old)
            });
        }
        host_writes
            .iter()
            .for_each(|&(write, _)| store(self, write, write.value));
        self.note(Act::Step);
        _ = self.report_accesses(None, host_writes.iter().map(|it| it.0));
    }
}
