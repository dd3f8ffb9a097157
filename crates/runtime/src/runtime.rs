//! The mechanisms of one run, and the calls that go to all of them.

use crate::mechanism::{Hold, Hook, Opaque, Privileged};
use crate::{Access, Backups, Checkpoint, Decision, Device, Host, Occasion, Plan, PowerFailed};
use brownout_isa::{Register, RegisterSet};
use brownout_machine::{Machine, Write};
use brownout_units::{Address, Cycles, Volts, hash_of};

/// The state of a strategy's mechanisms. It is empty if they only place checkpoints.
#[derive(Clone, Default)]
pub struct Runtime {
    pub(crate) privileged: Vec<Box<dyn Privileged>>,
    pub(crate) opaque: Vec<Opaque>,
    /// The period of the built-in timer.
    pub(crate) period: Option<Cycles>,
    backups: Backups,
}

/// A timer or a threshold of an opaque mechanism, with that mechanism's index in `Runtime::opaque`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alarm {
    /// The mechanism's period is over.
    Timer(usize),
    /// The supply has fallen to the mechanism's threshold.
    Threshold(usize),
}

impl Runtime {
    /// Whether no mechanism has to be called during a run. A timer with a fixed period needs no
    /// calls.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.privileged.is_empty() && self.opaque.is_empty()
    }

    /// Whether any mechanism is opaque, which means that it uses only the public interface.
    #[inline]
    pub fn has_opaque(&self) -> bool {
        !self.opaque.is_empty()
    }

    /// Whether an opaque mechanism wants to see writes.
    pub fn wants_writes(&self) -> bool {
        self.opaque
            .iter()
            .any(|it| !it.interests.writes.spans().is_empty())
    }

    /// The present period of the built-in timer.
    #[inline]
    pub fn period(&self) -> Option<Cycles> {
        self.period
    }

    /// The timers of opaque mechanisms, each with its remaining cycles, given those `elapsed` since
    /// the last checkpoint or failure.
    pub fn timers(&self, elapsed: Cycles) -> impl Iterator<Item = (Cycles, Alarm)> {
        let all = self.opaque.iter().enumerate();
        all.filter_map(move |(index, it)| Some((it.period_left(elapsed)?, Alarm::Timer(index))))
    }

    /// The thresholds that have yet to be passed in this charge.
    pub fn thresholds(&self) -> impl Iterator<Item = (Volts, Alarm)> {
        let all = self.opaque.iter().enumerate();
        all.filter_map(|(index, it)| Some((Volts(it.threshold()?), Alarm::Threshold(index))))
    }

    /// Rearms the thresholds below `voltage`, to which the supply has recovered with no failure.
    pub fn wake(&mut self, voltage: Volts) {
        for mechanism in &mut self.opaque {
            mechanism.passed_threshold.take_if(|it| *it < voltage.0);
        }
    }

    /// The voltage that ends the sleep after a last save, if a mechanism sets one.
    pub fn wakes_at(&self) -> Option<Volts> {
        self.privileged.iter().find_map(|it| it.wakes_at())
    }

    /// The bytes of FRAM that logs and backups take now.
    pub fn fram_bytes(&self) -> u64 {
        let logs = self.privileged.iter().filter_map(|it| it.fram_bytes());
        let others = self.opaque.iter().map(|it| {
            it.mechanism
                .fram_bytes()
                .unwrap_or(self.backups.bytes_used())
        });
        logs.chain(others).fold(0, u64::saturating_add)
    }

    pub(crate) fn longest_save(&self) -> Cycles {
        let own = self.privileged.iter().map(|it| it.longest_save());
        own.chain(self.opaque.iter().map(|it| it.mechanism.longest_save()))
            .map(Cycles)
            .sum()
    }

    /// Calls `hook` on each opaque mechanism for which `is_wanted` holds.
    #[inline]
    fn call_opaque(
        &mut self,
        hook: Hook,
        host: &mut dyn Host,
        is_wanted: impl Fn(&Opaque) -> bool,
    ) -> Result<Decision, PowerFailed> {
        let mut decision = Decision::Continue;
        for mechanism in self.opaque.iter_mut().filter(|it| is_wanted(it)) {
            decision =
                decision.max(mechanism.call(hook, &mut Device::new(host, &mut self.backups))?);
        }
        Ok(decision)
    }

    fn call_all(&mut self, hook: Hook, host: &mut dyn Host) -> Result<(), PowerFailed> {
        for mechanism in &mut self.privileged {
            hook.call(&mut **mechanism, &mut Device::new(host, &mut self.backups))?;
        }
        self.call_opaque(hook, host, |_| true).map(drop)
    }

    /// Asks the mechanisms whether to save, on arrival at a site with this `occasion`.
    pub fn at_place(
        &mut self,
        host: &mut dyn Host,
        occasion: Occasion,
    ) -> Result<Decision, PowerFailed> {
        let mut decision = if occasion == Occasion::Hook {
            Decision::Continue
        } else {
            Decision::Save
        };
        if matches!(occasion, Occasion::Call | Occasion::Place) {
            for mechanism in &mut self.privileged {
                decision =
                    decision.min(mechanism.at_place(&mut Device::new(host, &mut self.backups))?);
            }
        }
        if self.opaque.is_empty() {
            return Ok(decision);
        }
        let pc = host.parts().1.cpu().pc();
        Ok(decision
            .max(self.call_opaque(Hook::AtPlace, host, |it| it.interests.places.contains(&pc))?))
    }

    /// Calls the hook of `alarm`, which is due.
    pub fn fire_alarm(
        &mut self,
        host: &mut dyn Host,
        alarm: Alarm,
    ) -> Result<Decision, PowerFailed> {
        let (index, hook) = match alarm {
            Alarm::Timer(index) => (index, Hook::OnTimer),
            Alarm::Threshold(index) => (index, Hook::OnThreshold),
        };
        self.opaque[index].call(hook, &mut Device::new(host, &mut self.backups))
    }

    /// Shows the mechanisms a read, whose value they may replace. Returns whether
    /// [`Self::after_read`] has to be called for it.
    #[inline]
    pub fn read(&mut self, plan: &Plan, access: brownout_machine::Access, value: &mut u16) -> bool {
        let access = Access::read(access);
        if plan.participation.reads {
            self.privileged
                .iter_mut()
                .for_each(|it| it.read(plan, &access, value));
        }
        self.opaque.iter().any(|it| it.hears(&access))
    }

    /// Calls the hooks for a read, once its instruction is over.
    pub fn after_read(
        &mut self,
        host: &mut dyn Host,
        access: brownout_machine::Access,
    ) -> Result<(), PowerFailed> {
        let access = Access::read(access);
        self.call_opaque(Hook::AfterRead(&access), host, |it| it.hears(&access))
            .map(drop)
    }

    /// Whether `write`, which replaces `old`, has to wait for [`Self::before_write`].
    #[inline]
    pub fn holds(&self, plan: &Plan, write: Write, old: u16) -> bool {
        let access = Access::write(write, old);
        self.privileged
            .iter()
            .any(|it| it.hold(plan, &access).is_some())
            || self.opaque.iter().any(|it| it.hears(&access))
    }

    /// Calls the hooks for a held write. If `may_save` and a built-in mechanism wants a checkpoint
    /// first, the remaining hooks are not called yet.
    pub fn before_write(
        &mut self,
        host: &mut dyn Host,
        write: Write,
        old: u16,
        may_save: bool,
    ) -> Result<Decision, PowerFailed> {
        let access = Access::write(write, old);
        for mechanism in &self.privileged {
            match mechanism.hold(host.parts().0, &access) {
                Some(Hold::Save) if may_save => return Ok(Decision::Save),
                Some(Hold::Spend {
                    cycles, is_hidden, ..
                }) => {
                    host.spend(Cycles(cycles))
                        .then_some(())
                        .ok_or(PowerFailed)?;
                    if is_hidden {
                        host.count_hidden_store();
                    }
                }
                _ => {}
            }
        }
        self.before_unheld_write(host, write, old)
    }

    /// Calls only the opaque mechanisms' hooks for a write. This is also done for the host's
    /// writes, which cannot be held.
    #[inline]
    pub fn before_unheld_write(
        &mut self,
        host: &mut dyn Host,
        write: Write,
        old: u16,
    ) -> Result<Decision, PowerFailed> {
        let access = Access::write(write, old);
        self.call_opaque(Hook::BeforeWrite(&access), host, |it| it.hears(&access))
    }

    /// Tells the built-in mechanisms that `write` takes effect now.
    #[inline]
    pub fn land(&mut self, plan: &Plan, write: Write, old: u16, by_host: bool) {
        let access = Access::write(write, old);
        self.privileged
            .iter_mut()
            .for_each(|it| it.land(plan, &access, by_host));
    }

    /// Calls the hooks that follow a write.
    pub fn after_write(&mut self, host: &mut dyn Host, write: Write) -> Result<(), PowerFailed> {
        let access = Access::write(write, 0);
        self.call_opaque(Hook::AfterWrite(&access), host, |it| it.hears(&access))
            .map(drop)
    }

    /// Does the mechanisms' work before the instruction at PC, and returns its cycles.
    #[inline]
    pub fn before_instruction(&mut self, plan: &Plan, machine: &mut Machine) -> Cycles {
        self.privileged
            .iter_mut()
            .map(|it| it.before_instruction(plan, machine))
            .sum()
    }

    /// Does the mechanisms' work after the instruction or host call at `pc`, given the registers
    /// that it uses and defines. Returns the cycles taken.
    pub fn after_instruction(
        &mut self,
        plan: &Plan,
        pc: Address,
        registers: [RegisterSet; 2],
        machine: &Machine,
    ) -> Cycles {
        self.privileged
            .iter_mut()
            .map(|it| it.after_instruction(plan, pc, registers, machine))
            .sum()
    }

    /// Takes over the spills that the fast path has made.
    #[inline]
    pub fn take_spills(&mut self, machine: &mut Machine) {
        let spills = machine.spills();
        if spills.stored != 0 {
            (self.privileged.iter_mut()).for_each(|it| it.take_spills(spills));
            spills.stored = 0;
        }
    }

    /// The registers that have to be reloaded from their slots before they are used.
    pub fn unloaded(&self) -> RegisterSet {
        self.privileged.iter().map(|it| it.unloaded()).collect()
    }

    /// [`Self::commit`], where [all mechanisms are steady](Plan::is_steady).
    #[inline]
    pub fn commit_steadily(&mut self, template: &Checkpoint) {
        self.privileged
            .iter_mut()
            .for_each(|it| it.commit_as(template));
    }

    /// Calls the hooks for the start of a save.
    pub fn before_save(&mut self, host: &mut dyn Host) -> Result<(), PowerFailed> {
        self.call_opaque(Hook::BeforeSave, host, |_| true).map(drop)
    }

    /// Tells the mechanisms that `checkpoint`, which has just been filled, is committed.
    pub fn commit(&mut self, machine: &Machine, checkpoint: &mut Checkpoint) {
        self.privileged
            .iter_mut()
            .for_each(|it| it.commit_with(machine, checkpoint));
        self.opaque.iter_mut().for_each(|it| it.mechanism.commit());
        self.restart_timers();
    }

    /// Calls the hooks that run between a commit and the return to the firmware.
    pub fn after_save(&mut self, host: &mut dyn Host) -> Result<(), PowerFailed> {
        self.call_all(Hook::AfterSave, host)
    }

    /// Leaves in `machine` what FRAM really holds, and forgets all that is volatile.
    pub fn lose_power(&mut self, machine: &mut Machine) {
        self.privileged
            .iter_mut()
            .for_each(|it| it.lose_power_in(machine));
        for opaque in &mut self.opaque {
            opaque.mechanism.lose_power();
            opaque.passed_threshold = None;
        }
        self.restart_timers();
    }

    /// Whether a boot has anything to do before the firmware can start.
    pub fn must_recover(&self) -> bool {
        self.has_opaque() || self.privileged.iter().any(|it| it.must_recover())
    }

    /// Runs the mechanisms' recovery after a power-up.
    pub fn recover(&mut self, host: &mut dyn Host) -> Result<(), PowerFailed> {
        self.call_all(Hook::Recover, host)
    }

    /// Completes the restore of `checkpoint`.
    pub fn restored(&mut self, checkpoint: &Checkpoint, machine: &mut Machine) {
        self.privileged
            .iter_mut()
            .for_each(|it| it.restored(checkpoint, machine));
    }

    /// The program starts from reset, with no checkpoint behind it.
    pub fn start(&mut self, machine: &Machine) {
        self.privileged
            .iter_mut()
            .for_each(|it| it.start_in(machine));
        self.opaque.iter_mut().for_each(|it| it.mechanism.start());
        self.restart_timers();
    }

    /// Starts all timers again, with the period that the built-in one has now.
    pub fn restart_timers(&mut self) {
        self.period = self
            .privileged
            .iter()
            .find_map(|it| it.period())
            .map(Cycles)
            .or(self.period);
        self.opaque
            .iter_mut()
            .for_each(|it| it.period_began = Cycles::ZERO);
    }
}

/// The runtime as part of a state of the search.
impl Runtime {
    /// Two hashes of the mechanisms' state. The first covers what can affect the firmware's values
    /// as the run goes on. The second covers the built-in logs, which only decide what the run
    /// costs until power fails. Both leave out the built-in timer, the values of the [old
    /// bytes](Self::old_bytes) and the backups.
    pub fn fingerprints(&self, plan: &Plan, machine: &Machine, elapsed: Cycles) -> [u64; 2] {
        let chain = |hash: u64, next: u64| hash_of(&(hash, next));
        let values = self.privileged.iter().map(|it| it.values(plan, machine));
        let opaque = self.opaque.iter().map(|it| it.fingerprint(elapsed));
        [
            values.chain(opaque).fold(0, chain),
            self.privileged
                .iter()
                .map(|it| it.fingerprint())
                .fold(0, chain),
        ]
    }

    /// The bytes that built-in mechanisms would roll back at a failure, with their old values.
    /// Runtimes with the same fingerprints give the same addresses in the same order.
    pub fn old_bytes(&self) -> Vec<(Address, u8)> {
        let mut bytes = Vec::new();
        self.privileged
            .iter()
            .for_each(|it| it.old_bytes(&mut bytes));
        bytes
    }

    /// Whether a built-in mechanism would roll back the byte at `address` at a failure.
    pub fn has_old_byte(&self, address: Address) -> bool {
        self.privileged.iter().any(|it| it.has_old_byte(address))
    }

    /// What a restore gives `register`, if the checkpoint leaves it to its slot.
    pub fn slot(&self, register: Register) -> Option<u32> {
        self.privileged.iter().find_map(|it| it.slot(register))
    }

    /// The number of checkpoints in this charge, capped where more no longer affect the built-in
    /// timer.
    pub fn commits_in_charge(&self) -> u32 {
        self.privileged.iter().map(|it| it.commits()).sum()
    }

    /// What the mechanisms have backed up.
    pub fn backups(&self) -> &Backups {
        &self.backups
    }
}
