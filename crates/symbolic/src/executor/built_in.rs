//! The runtime that `instrument` or `repair` has built into the firmware.
//!
//! Its code is executed like the firmware's own, and nothing about it is taken on trust. Its commit only says
//! where one interval of the induction ends and the next begins, and any such choice gives a sound proof.

use super::{Blocked, Executor, Stop};
use crate::cells::Location;
use crate::state;
use brownout_machine::SpanSet;
use brownout_sim::Setup;
use brownout_units::{Address, hash_of};

pub(crate) struct BuiltIn {
    /// The word that points at the valid buffer.
    commit_word: Location,
    /// The code of its saves and restores.
    code: SpanSet,
}

impl BuiltIn {
    /// None if the firmware has no such runtime.
    pub(crate) fn of(setup: &Setup) -> Option<Self> {
        setup.commit_word().map(|word| Self {
            commit_word: state::of_address(word.start),
            code: brownout_runtime::own_code(setup.firmware()).collect(),
        })
    }

    pub(super) fn has_code_at(&self, pc: Address) -> bool {
        self.code.contains(pc)
    }
}

impl Executor<'_> {
    /// Ends the interval if this step has committed a checkpoint. Before it, the run had made so many `stores`.
    pub(super) fn end_at_commit(&mut self, stores: usize) -> Result<(), Blocked> {
        let (Some(runtime), [store]) = (&self.built_in, &self.run.stores[stores..]) else {
            return Ok(());
        };
        if store.location != runtime.commit_word || !runtime.has_code_at(self.run.pc) {
            return Ok(());
        }
        self.check_levels()?;
        // A failure after this write belongs to the next interval, so no failed attempt at this one leaves it behind.
        self.run.stores.pop();
        let cpu = self.pilot.machine().cpu();
        Err(Blocked::Stop(Stop::Commit(hash_of(&(cpu.pc(), cpu.sp())))))
    }
}
