//! The flow of values through one instruction.
//!
//! Moves, pushes, pops and logic keep each byte apart. Anything else mixes all that it reads.

use super::{Shadow, cell};
use brownout_isa::{
    DoubleOp, Instruction, Operand, Register, RegisterSet, Repeat, SingleOp, Width,
};
use brownout_machine::Cpu;

/// The bytes of a value of up to 20 bits.
type Lanes<S> = [<S as Shadow>::Value; cell::LANES as usize];

pub(super) struct Execution<'a, S: Shadow> {
    pub(super) shadow: &'a mut S,
    /// The shadows of the instruction's memory reads, in order.
    pub(super) loads: &'a [[S::Value; 2]],
    /// Receives the shadows of its memory writes, in order.
    pub(super) stores: &'a mut Vec<[S::Value; 2]>,
    pub(super) width: Width,
    /// The CPU before the instruction, and the concrete values that it read from memory.
    pub(super) operands: (&'a Cpu, &'a [u16]),
}

impl<S: Shadow> Execution<'_, S> {
    const CONSTANT: Lanes<S> = [S::CONSTANT; 3];

    pub(super) fn execute(&mut self, instruction: &Instruction) {
        for base in instruction.operands().filter_map(Operand::base) {
            self.consume_register(base);
        }
        let is_plain = instruction.form().repeat() == Repeat::Times(1);
        match *instruction {
            Instruction::Jump { condition, .. } => {
                for flag in cell::of_set(condition.flags()) {
                    let value = self.shadow.get(flag);
                    self.shadow.consume(value);
                }
            }
            Instruction::Double {
                op:
                    op @ (DoubleOp::Mov | DoubleOp::And | DoubleOp::Bit | DoubleOp::Bis | DoubleOp::Bic),
                source,
                destination,
                ..
            } if is_plain && destination != Register::SR.into() => {
                self.logic(op, source, destination, instruction);
            }
            Instruction::Single {
                op: SingleOp::Swpb,
                operand,
                width: Width::Word,
                ..
            } if is_plain => {
                let [low, high, top] = self.read(operand);
                self.write(operand, [high, low, top]);
            }
            Instruction::Push { source, .. } if is_plain => {
                let value = self.read(source);
                self.push(value);
            }
            Instruction::Call { target, .. } => {
                let target = self.read(target);
                self.write(Register::PC.into(), target);
                self.push(Self::CONSTANT);
            }
            Instruction::PushMultiple { .. } => {
                for register in instruction.stacked().registers().rev() {
                    let value = self.read(register.into());
                    self.push(value);
                }
            }
            Instruction::PopMultiple { .. } => {
                self.consume_register(Register::SP);
                for register in instruction.stacked().registers() {
                    let value = self.load();
                    if register != Register::SP {
                        self.write(register.into(), value);
                    }
                }
            }
            Instruction::Reti => {
                self.consume_register(Register::SP);
                for register in [Register::SR, Register::PC] {
                    let value = self.load();
                    self.write(register.into(), value);
                }
            }
            _ => self.compute(instruction),
        }
    }

    fn logic(&mut self, op: DoubleOp, source: Operand, target: Operand, instruction: &Instruction) {
        let mut value = self.read(source);
        if op != DoubleOp::Mov {
            let old = self.read(target);
            let kept = source.value(self.width).map(|bits| match op {
                DoubleOp::And | DoubleOp::Bit => bits.to_le_bytes(),
                _ => (!bits).to_le_bytes(),
            });
            let open = self.open_bits(op, source, target).map(u32::to_le_bytes);
            for lane in 0..value.len() {
                value[lane] = match kept {
                    Some(kept) => S::keep(old[lane], kept[lane]),
                    None => self
                        .shadow
                        .overlay(value[lane], old[lane], open.map(|it| it[lane])),
                };
            }
        }
        if !op.flags().is_empty() {
            let mixed = self.mixed(value);
            self.set_all(instruction.defines() & RegisterSet::FLAGS, mixed);
        }
        if op.writes_destination() {
            self.write(target, value);
        }
    }

    /// The general case: every output of `instruction` depends on all its inputs.
    fn compute(&mut self, instruction: &Instruction) {
        let (mut mixed, uses) = (S::CONSTANT, instruction.uses());
        let count = match instruction.form().repeat() {
            Repeat::Register(register) => register.into(),
            Repeat::Times(_) => RegisterSet::EMPTY,
        };
        let is_push = matches!(instruction, Instruction::Push { .. });
        let consumed = if is_push {
            count | RegisterSet::of(Register::SP)
        } else {
            count
        };
        for cell in cell::of_set(consumed) {
            let value = self.shadow.get(cell);
            self.shadow.consume(value);
        }
        let lanes = self.lanes();
        for cell in cell::of_set(uses) {
            if cell >= cell::of_flag(0) || ((cell % cell::LANES) as usize) < lanes {
                let value = self.shadow.get(cell);
                mixed = self.shadow.mix(mixed, value);
            }
        }
        for &byte in self.loads.iter().flatten() {
            mixed = self.shadow.mix(mixed, byte);
        }
        self.set_all(instruction.defines() & RegisterSet::FLAGS, mixed);
        match instruction.written() {
            Some(Operand::Register(Register::SR)) => self.shadow.consume(mixed),
            // SXT fills all 20 bits, whatever its width.
            Some(Operand::Register(register))
                if matches!(
                    instruction,
                    Instruction::Single {
                        op: SingleOp::Sxt,
                        ..
                    }
                ) =>
            {
                self.width = Width::Address;
                self.write(register.into(), [mixed; 3]);
            }
            Some(operand @ Operand::Register(_)) => self.write(operand, [mixed; 3]),
            // An instruction that is repeated makes up to sixteen stores of two words.
            _ => self.stores.extend([[mixed; 2]; 32]),
        }
    }

    fn lanes(&self) -> usize {
        self.width.bits().div_ceil(8) as usize
    }

    /// For a logic operation, the bits of the source and of the target that can affect the result,
    /// given the concrete value of the other operand.
    fn open_bits(&self, op: DoubleOp, source: Operand, target: Operand) -> [u32; 2] {
        let (cpu, mut words) = (self.operands.0, self.operands.1.iter());
        let mut word = || words.next().map_or(0, |&it| u32::from(it));
        let [source, target] = [source, target].map(|operand| match operand {
            Operand::Register(register) => cpu.get(register),
            _ if !operand.is_memory() => 0,
            _ if self.width == Width::Address => word() | word() << 16,
            _ => word(),
        });
        match op {
            DoubleOp::Bis => [!target, !source],
            DoubleOp::Bic => [target, !source],
            _ => [target, source],
        }
    }

    fn mixed(&mut self, value: Lanes<S>) -> S::Value {
        (value.into_iter()).fold(S::CONSTANT, |all, lane| self.shadow.mix(all, lane))
    }

    fn set_all(&mut self, set: RegisterSet, value: S::Value) {
        cell::of_set(set).for_each(|cell| self.shadow.set(cell, value));
    }

    fn consume_register(&mut self, register: Register) {
        for cell in cell::of_set(register.into()) {
            let value = self.shadow.get(cell);
            self.shadow.consume(value);
        }
    }

    /// The shadow of the instruction's next memory operand.
    fn load(&mut self) -> Lanes<S> {
        let mut next = || {
            let first = self.loads.split_off_first();
            first.copied().unwrap_or([S::CONSTANT; 2])
        };
        let [low, high] = next();
        let top = if self.width == Width::Address {
            next()[0]
        } else {
            S::CONSTANT
        };
        [low, high, top]
    }

    fn read(&mut self, operand: Operand) -> Lanes<S> {
        let mut value = Self::CONSTANT;
        match operand {
            Operand::Register(Register::SR) => value = status(self.shadow),
            Operand::Register(register) => {
                for (lane, cell) in cell::of_set(register.into()).enumerate() {
                    value[lane] = self.shadow.get(cell);
                }
            }
            _ if operand.is_memory() => value = self.load(),
            _ => {}
        }
        value[self.lanes()..].fill(S::CONSTANT);
        value
    }

    fn write(&mut self, operand: Operand, mut value: Lanes<S>) {
        value[self.lanes()..].fill(S::CONSTANT);
        match operand {
            Operand::Register(Register::PC) => {
                value.into_iter().for_each(|lane| self.shadow.consume(lane));
            }
            Operand::Register(Register::SR) => {
                // Restoring the flags does not use them. The other bits of SR set the CPU's mode,
                // which is a use.
                let flags = self.mixed(value);
                self.set_all(RegisterSet::FLAGS, flags);
                self.shadow.consume(S::keep(value[0], !LOW_FLAGS));
                self.shadow.consume(S::keep(value[1], !HIGH_FLAGS));
            }
            Operand::Register(register) => {
                for (lane, cell) in cell::of_set(register.into()).enumerate() {
                    self.shadow.set(cell, value[lane]);
                }
            }
            _ if operand.is_memory() => self.store(value),
            _ => {}
        }
    }

    fn store(&mut self, [low, high, top]: Lanes<S>) {
        self.stores.push([low, high]);
        if self.width == Width::Address {
            self.stores.push([top, S::CONSTANT]);
        }
    }

    fn push(&mut self, value: Lanes<S>) {
        self.consume_register(Register::SP);
        self.store(value);
    }
}

/// The flags in each byte of SR.
const LOW_FLAGS: u8 = 0x07;
const HIGH_FLAGS: u8 = 0x01;

/// The shadow of SR, built from the shadows of the flags.
pub(super) fn status<S: Shadow>(shadow: &mut S) -> Lanes<S> {
    let [c, z, n, v] = [0, 1, 2, 3].map(|index| shadow.get(cell::of_flag(index)));
    let low = shadow.mix(c, z);
    let low = shadow.mix(low, n);
    [S::keep(low, LOW_FLAGS), S::keep(v, HIGH_FLAGS), S::CONSTANT]
}
