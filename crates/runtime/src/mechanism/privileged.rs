//! What a built-in mechanism can do beyond the public interface, and what it tells `check` in return.
//!
//! `check` takes such a mechanism on trust: a failure leaves its [old bytes](Privileged::old_bytes) in memory, however often
//! its recovery is cut. Its hash covers all but those values, and decides only what the run costs until power fails.

use super::{Access, Mechanism, Program};
use crate::placement::Placement;
use crate::{Checkpoint, Plan};
use brownout_firmware::NameError;
use brownout_isa::{Register, RegisterSet};
use brownout_machine::{Machine, Spills};
use brownout_units::{Address, Cycles, Volts};
use dyn_clone::DynClone;

/// What a built-in mechanism takes part in.
#[derive(Clone, Copy, Default)]
pub(crate) struct Role {
    /// Whether it has any part in a run. If not, it only places checkpoints.
    pub(crate) runs: bool,
    /// Whether it may keep the checkpoint at a site from being taken.
    pub(crate) vetoes: bool,
    /// Whether it has to see every read of the memory that outlives a failure, and every write to it.
    pub(crate) reads: bool,
    pub(crate) writes: bool,
    /// Whether it has to see every write to volatile memory.
    pub(crate) volatile_writes: bool,
    /// Whether it adds the same to every save, spends no more at a site than a look at the voltage or a count takes, and does nothing
    /// at a commit but [`Mechanism::commit`]. The fast path can then take its checkpoints.
    pub(crate) is_steady: bool,
}

impl Role {
    pub(crate) const RUNS: Self = Self {
        runs: true,
        vetoes: false,
        reads: false,
        writes: false,
        volatile_writes: false,
        is_steady: false,
    };
    pub(crate) const STEADY: Self = Self {
        is_steady: true,
        ..Self::RUNS
    };
    pub(crate) const WRITES: Self = Self {
        writes: true,
        ..Self::RUNS
    };
    pub(crate) const VOLATILE_WRITES: Self = Self {
        volatile_writes: true,
        ..Self::RUNS
    };
    pub(crate) const ACCESSES: Self = Self {
        reads: true,
        ..Self::WRITES
    };
}

#[allow(unused_variables, reason = "the names document the arguments")]
pub(crate) trait Privileged: Mechanism + DynClone {
    /// In place of [`Mechanism::wants`]. `placement` has the checkpoints of the mechanisms before it.
    fn prepare(&mut self, program: &Program, placement: &mut Placement) -> Result<Role, NameError>;

    /// Sees a read as it is made, and may give it another value.
    fn read(&mut self, plan: &Plan, access: &Access, value: &mut u16) {}

    /// Whether the write has to wait for [`Mechanism::before_write`].
    fn holds(&self, plan: &Plan, write: &Access) -> bool {
        false
    }

    /// Enters a write that lands now, whether it was held or not. One `by_host` cannot be held.
    fn land(&mut self, plan: &Plan, write: &Access, by_host: bool) {}

    /// Does what precedes the instruction at PC, which [the placement](Placement::stops) has named. Gives its cycles.
    fn before_instruction(&mut self, plan: &Plan, machine: &mut Machine) -> Cycles {
        Cycles::ZERO
    }

    /// Does what follows the instruction or host call at `pc`, given the registers that it uses and defines.
    fn after_instruction(
        &mut self,
        plan: &Plan,
        pc: Address,
        registers: [RegisterSet; 2],
        machine: &Machine,
    ) -> Cycles {
        Cycles::ZERO
    }

    /// Takes over the spills that the fast path has made in place of [`Self::after_instruction`].
    fn take_spills(&mut self, spills: &Spills) {}

    /// The registers that have to be reloaded before they are used.
    fn unloaded(&self) -> RegisterSet {
        RegisterSet::EMPTY
    }

    /// Adds its own part to the price and the size of a checkpoint, which the firmware may have `called` for.
    fn add_to(&self, plan: &Plan, checkpoint: &mut Checkpoint, called: bool) {}

    /// [`Mechanism::commit`], with the checkpoint that has just been filled.
    fn commit_with(&mut self, machine: &Machine, checkpoint: &mut Checkpoint) {
        self.commit();
    }

    /// [`Mechanism::lose_power`], which also leaves in `machine` what FRAM really holds.
    fn lose_power_in(&mut self, machine: &mut Machine) {
        self.lose_power();
    }

    /// [`Mechanism::start`], with memory as the program finds it.
    fn start_in(&mut self, machine: &Machine) {
        self.start();
    }

    /// Whether [`Mechanism::recover`] has anything to do.
    fn must_recover(&self) -> bool {
        false
    }

    /// Completes the restore of `checkpoint`.
    fn restored(&mut self, checkpoint: &Checkpoint, machine: &mut Machine) {}

    /// The voltage that ends the sleep after a last save, if it is below the on voltage.
    fn wakes_at(&self) -> Option<Volts> {
        None
    }

    /// A hash of whatever it has that can decide a value as the run goes on.
    fn values(&self, plan: &Plan, machine: &Machine) -> u64 {
        0
    }

    /// Adds the bytes that a failure would give an older value, with that value. The hash decides their order.
    fn old_bytes(&self, bytes: &mut Vec<(Address, u8)>) {}

    /// Whether the byte at `address` is among them.
    fn has_old_byte(&self, address: Address) -> bool {
        false
    }

    /// What a restore gives `register`, if this keeps it.
    fn slot(&self, register: Register) -> Option<u32> {
        None
    }

    /// The checkpoints of this charge, as far as they bear on its period.
    fn commits(&self) -> u32 {
        0
    }
}

dyn_clone::clone_trait_object!(Privileged);
