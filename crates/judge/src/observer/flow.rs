//! How one instruction moves taint.
//!
//! A result derives from the operands and from the registers that address them, so a value that is
//! looked up in a table is followed. What a branch chooses is not: the branch is itself a use.

use super::taint::Taint;
use brownout_isa::{DoubleOp, Instruction, Operand, Register, RegisterSet, Width};
use brownout_units::Address;

/// The taint of each register. That of SR is the flags'.
#[derive(Clone, Default)]
pub(super) struct Registers([Taint; 16]);

/// The taint of an instruction's effects, other than those on registers.
#[derive(Default)]
pub(super) struct Effect {
    /// The taint of its memory writes: one entry for all of them, or one for each register that it
    /// pushes.
    pub(super) written: Vec<Taint>,
    /// The taint of its branch condition or target.
    pub(super) branch: Taint,
    /// The taint of the address that it reads.
    pub(super) load_address: Taint,
    /// The taint of the address that it writes.
    pub(super) store_address: Taint,
}

impl Registers {
    /// Each tainted register, with its number.
    pub(super) fn all(&self) -> impl Iterator<Item = (u32, &Taint)> {
        (0..).zip(&self.0).filter(|(_, taint)| taint.is_some())
    }

    pub(super) fn any(&self) -> bool {
        self.0.iter().any(Taint::is_some)
    }

    pub(super) fn get(&self, register: Register) -> &Taint {
        &self.0[register.index()]
    }

    pub(super) fn set(&mut self, register: Register, taint: Taint) {
        // A frame whose size depends on an input would otherwise taint every local.
        if !matches!(register, Register::PC | Register::SP | Register::CG) {
            self.0[register.index()] = taint;
        }
    }

    /// Forgets all but `kept`.
    pub(super) fn retain(&mut self, kept: RegisterSet) {
        for register in (RegisterSet::range(0, 15) - kept).registers() {
            self.set(register, Taint::default());
        }
    }

    fn of(&self, members: RegisterSet) -> Taint {
        let flags = members
            .intersects(RegisterSet::FLAGS)
            .then_some(Register::SR);
        let registers = (members & RegisterSet::GENERAL).registers().chain(flags);
        Taint::of_all(registers.map(|register| self.get(register)))
    }

    fn address(&self, operand: Option<Operand>) -> Taint {
        operand
            .and_then(Operand::base)
            .map(|base| self.get(base).clone())
            .unwrap_or_default()
    }

    /// Executes `instruction`, which began with the stack at `sp` and read `loads`.
    pub(super) fn execute(
        &mut self,
        instruction: &Instruction,
        sp: Address,
        loads: &[(Address, Taint)],
    ) -> Effect {
        let slot = |number: u32, width: Width| {
            let at = sp.offset((number * width.stack_bytes()).cast_signed());
            loads
                .iter()
                .find(|load| load.0 == at)
                .map(|load| load.1.clone())
                .unwrap_or_default()
        };
        let mut effect = Effect::default();
        match *instruction {
            Instruction::PushMultiple { .. } => {
                effect.written = instruction
                    .stacked()
                    .registers()
                    .rev()
                    .map(|register| self.get(register).clone())
                    .collect();
            }
            Instruction::PopMultiple { .. } => {
                for (number, register) in (0..).zip(instruction.stacked().registers()) {
                    self.set(register, slot(number, instruction.width()));
                }
            }
            Instruction::Reti => self.set(Register::SR, slot(0, Width::Word)),
            _ => {
                let value = loads
                    .iter()
                    .fold(self.of(instruction.uses()), |taint, load| {
                        taint.join(&load.1)
                    });
                self.compute(instruction, value, &mut effect);
            }
        }
        effect
    }

    fn compute(&mut self, instruction: &Instruction, value: Taint, effect: &mut Effect) {
        let written = instruction.written();
        let value = match *instruction {
            Instruction::Double {
                op,
                source,
                destination,
                width,
                ..
            } => match (op, source.value(width)) {
                (DoubleOp::And | DoubleOp::Bit, Some(mask)) => value.masked(mask),
                (DoubleOp::Xor, _) if source == destination && !source.is_memory() => {
                    Taint::default()
                }
                (
                    DoubleOp::Mov
                    | DoubleOp::And
                    | DoubleOp::Bit
                    | DoubleOp::Bic
                    | DoubleOp::Bis
                    | DoubleOp::Xor,
                    _,
                ) => value,
                _ => value.mixed(),
            },
            Instruction::Push { .. } => value,
            _ => value.mixed(),
        };
        effect.load_address = self.address(
            instruction
                .operands()
                .find(|&operand| operand.is_memory() && Some(operand) != written),
        );
        effect.store_address = self.address(written);
        if matches!(
            instruction,
            Instruction::Jump { .. } | Instruction::Call { .. }
        ) || written == Some(Register::PC.into())
        {
            effect.branch = value;
            return;
        }
        if instruction.defines().contains(RegisterSet::FLAGS) {
            self.set(Register::SR, value.clone());
        }
        match written {
            Some(Operand::Register(Register::SR)) => {}
            Some(Operand::Register(register)) => self.set(register, value),
            _ => effect.written.push(value),
        }
    }
}
