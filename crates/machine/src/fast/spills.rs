//! Registers that are copied aside as they are written, as a strategy that spills them to FRAM
//! does.
//!
//! Each copy is an op of its own after the instruction. The instruction's op pays for its cycles,
//! so that the two always run together.

use super::op::Op;
use super::shape::Action;
use crate::Machine;
use brownout_isa::{Flow, Instruction, Register, RegisterSet};
use brownout_units::{Address, Cycles};

/// What the fast path has spilled since these were last cleared.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spills {
    /// The latest value that each register has been spilled with.
    pub values: [u32; 16],
    /// A bit for each register that has been spilled.
    pub stored: u16,
    /// The cycles that this has taken.
    pub cycles: Cycles,
    /// A bit for each register that has to be reloaded first. The fast path stops before an
    /// instruction that touches one.
    pub(super) unloaded: u16,
}

type Spilled = dyn Fn(Address, &Instruction) -> RegisterSet + Send + Sync;

/// Which registers are spilled, and what that costs.
pub(crate) struct SpillRule {
    /// Gives the registers that are spilled after an instruction at an address.
    after: Box<Spilled>,
    cycles: u8,
    /// Whether blocks test for registers that have to be reloaded. A run with no restore is spared
    /// that.
    tests_for_reloads: bool,
}

impl Machine {
    /// Makes [`Self::run_past_stops`] spill the registers that `after` gives, at so many `cycles`
    /// each. All other ways to run then use only the stepper, and leave the spills to their caller.
    pub fn spill(
        &mut self,
        after: impl Fn(Address, &Instruction) -> RegisterSet + Send + Sync + 'static,
        cycles: Cycles,
    ) {
        self.spill_rule = Some(SpillRule {
            after: Box::new(after),
            cycles: cycles.0.try_into().expect("a spill is one instruction"),
            tests_for_reloads: false,
        });
        self.blocks.clear();
    }

    /// Keeps the fast path from instructions that touch these registers.
    pub fn await_reloads(&mut self, registers: RegisterSet) {
        self.spills.unloaded = registers.register_bits();
        if let Some(rule) = &mut self.spill_rule
            && !registers.is_empty()
            && !std::mem::replace(&mut rule.tests_for_reloads, true)
        {
            self.blocks.clear();
        }
    }

    /// What has been spilled, for the caller to take and to clear.
    #[inline]
    pub fn spills(&mut self) -> &mut Spills {
        &mut self.spills
    }
}

impl SpillRule {
    /// The ops that execute `instruction` with its spills, around its own `op`. `None` if the
    /// stepper has to execute it.
    pub(super) fn around(&self, mut op: Op, instruction: &Instruction) -> Option<Vec<Op>> {
        let stores = (self.after)(op.pc, instruction);
        if stores.contains(Register::SR) || !stores.is_empty() && instruction.flow() != Flow::Next {
            return None;
        }
        op.cycles = op
            .cycles
            .checked_add(self.cycles.checked_mul(stores.len() as u8)?)?;
        let touched = (instruction.uses() | instruction.defines()).register_bits();
        let test = self.tests_for_reloads.then(|| Op {
            first: touched.into(),
            ..Op::marker(Action::TestLoaded, op.pc)
        });
        let spills = stores.registers().map(|register| Op {
            source: register.into(),
            first: RegisterSet::of(register).register_bits().into(),
            second: self.cycles.into(),
            ..Op::marker(Action::Spill, op.pc)
        });
        Some(test.into_iter().chain([op]).chain(spills).collect())
    }
}
