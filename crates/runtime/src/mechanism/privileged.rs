//! What a built-in mechanism can do beyond the public interface, and what it tells `check` in
//! return.
//!
//! `check` trusts such a mechanism to keep this contract. A failure leaves its [old
//! bytes](Privileged::old_bytes) in memory, however often power fails during its recovery. Its hash
//! covers all its state except those values, and that state decides only what the run costs until
//! power fails.

use super::{Access, Mechanism, Program};
use crate::placement::Placement;
use crate::{Checkpoint, Plan};
use brownout_firmware::NameError;
use brownout_isa::{Register, RegisterSet};
use brownout_machine::{Machine, Spills};
use brownout_units::{Address, Cycles, Volts};
use dyn_clone::DynClone;

/// The events of a run that a built-in mechanism takes part in.
#[derive(Clone, Copy, Default)]
pub(crate) struct Participation {
    /// Whether the mechanism is called during a run at all. If not, it only places checkpoints.
    pub(crate) runs: bool,
    /// Whether it may keep the checkpoint at a site from being taken.
    pub(crate) vetoes: bool,
    /// Whether it has to see every read of non-volatile memory, and every write to it.
    pub(crate) reads: bool,
    pub(crate) writes: bool,
    /// Whether it has to see every write to volatile memory.
    pub(crate) volatile_writes: bool,
    /// Whether the mechanism is *steady*: it adds the same cost to every save, spends at most a
    /// voltage check or a countdown step at a site, and does nothing at a commit but
    /// [`Privileged::commit_as`]. Its checkpoints can then be taken in batches, on the fast path.
    pub(crate) is_steady: bool,
    /// Whether it buffers writes. Each write then lengthens the next save, and may fill the buffer
    /// and so decide what the next write has to wait for.
    pub(crate) buffers: bool,
}

impl Participation {
    pub(crate) const RUNS: Self = Self {
        runs: true,
        vetoes: false,
        reads: false,
        writes: false,
        volatile_writes: false,
        is_steady: false,
        buffers: false,
    };
    pub(crate) const STEADY: Self = Self::RUNS.steady();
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

    /// The same for a mechanism that is [steady](Self::is_steady).
    pub(crate) const fn steady(self) -> Self {
        Self {
            is_steady: true,
            ..self
        }
    }
}

/// What a mechanism does before a write may take effect.
#[derive(Clone, Copy)]
pub(crate) enum Hold {
    /// It runs for a while.
    Spend {
        cycles: u64,
        /// Whether the store is logged because the binary does not show its address.
        is_hidden: bool,
        /// Whether the write adds to [`Mechanism::longest_save`].
        lengthens_save: bool,
    },
    /// It takes a checkpoint.
    Save,
}

impl Hold {
    pub(crate) fn spend(cycles: u64, is_hidden: bool) -> Self {
        Self::Spend {
            cycles,
            is_hidden,
            lengthens_save: false,
        }
    }
}

#[allow(unused_variables, reason = "the names document the arguments")]
pub(crate) trait Privileged: Mechanism + DynClone {
    /// Plans for `program`, in place of [`Mechanism::wants`]. `placement` has the checkpoints of
    /// the earlier mechanisms.
    fn prepare(
        &mut self,
        program: &Program,
        placement: &mut Placement,
    ) -> Result<Participation, NameError>;

    /// Sees a read as it is made, and may replace its value. It may be shown the reads of an
    /// instruction twice.
    fn read(&mut self, plan: &Plan, access: &Access, value: &mut u16) {}

    /// What the write has to wait for, in place of [`Mechanism::before_write`].
    fn hold(&self, plan: &Plan, write: &Access) -> Option<Hold> {
        None
    }

    /// Records a write as it takes effect, whether it was held or not. A write `by_host` cannot be
    /// held.
    fn land(&mut self, plan: &Plan, write: &Access, by_host: bool) {}

    /// Does the mechanism's work before the instruction at PC, which is one of [the placement's
    /// stops](Placement::stops). Returns the cycles taken.
    fn before_instruction(&mut self, plan: &Plan, machine: &mut Machine) -> Cycles {
        Cycles::ZERO
    }

    /// Does the mechanism's work after the instruction or host call at `pc`, given the registers
    /// that it uses and defines. Returns the cycles taken.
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

    /// Adds the mechanism's share to the price and the size of a checkpoint. `called` says that the
    /// firmware called for the checkpoint.
    fn add_to(&self, plan: &Plan, checkpoint: &mut Checkpoint, called: bool) {}

    /// [`Mechanism::commit`], with the template of the checkpoint.
    fn commit_as(&mut self, template: &Checkpoint) {
        self.commit();
    }

    /// [`Self::commit_as`], with the checkpoint that has just been filled.
    fn commit_with(&mut self, machine: &Machine, checkpoint: &mut Checkpoint) {
        self.commit_as(checkpoint);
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

    /// A hash of the part of its state that can affect the firmware's values as the run goes on.
    fn values(&self, plan: &Plan, machine: &Machine) -> u64 {
        0
    }

    /// Appends each byte that a failure would roll back, with its old value. Mechanisms with equal
    /// hashes must give them in the same order.
    fn old_bytes(&self, bytes: &mut Vec<(Address, u8)>) {}

    /// Whether a failure would roll back the byte at `address`.
    fn has_old_byte(&self, address: Address) -> bool {
        false
    }

    /// The value that a restore gives `register`, if this mechanism keeps it in a slot.
    fn slot(&self, register: Register) -> Option<u32> {
        None
    }

    /// The number of checkpoints in this charge, capped where more no longer affect a timer's
    /// period.
    fn commits(&self) -> u32 {
        0
    }
}

dyn_clone::clone_trait_object!(Privileged);
