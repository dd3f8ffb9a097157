//! What each shape of op does.
//!
//! Everything here is inlined into each handler, with the shape as a constant. A handler tries all
//! its gates before it changes anything, so an op that is refused can simply be started again.

use super::dispatch::Engine;
use super::op::Op;
use super::shape::{Action, Mode, Needed, Shape};
use crate::meter::Metering;
use crate::{AccessKind, Cpu};
use brownout_isa::{
    Condition, DoubleOp, Flags, Form, Numbers, Register, Repeat, RotateOp, SingleOp, Width, alu,
};
use brownout_units::{Address, Span};

const SP: usize = Register::SP.index();

/// The op was not executed. If a gate is why, the `Refusal` is left in the engine.
pub(super) struct Refused;

/// Where execution goes after an op.
pub(super) enum Next {
    On,
    /// Where the branch or link leads.
    Taken,
    Computed(u32),
}

/// The execution of one op.
pub(super) struct Execution<'a, 'b, M> {
    pub(super) engine: &'a mut Engine<'b>,
    pub(super) meter: M,
    pub(super) keeps: Needed,
}

impl<M: Metering> Execution<'_, '_, M> {
    /// Executes as many of `ops` as `shape` covers.
    #[inline(always)]
    pub(super) fn execute(&mut self, shape: Shape, ops: &[Op]) -> Result<Next, Refused> {
        let op = &ops[0];
        self.meter.fetch(&op.fetch);
        match shape.action {
            Action::Step | Action::Arrive => return Err(Refused),
            Action::TestLoaded if self.engine.spills.unloaded & op.first as u16 != 0 => {
                return Err(Refused);
            }
            Action::TestLoaded => {}
            Action::Spill => {
                let Engine { cpu, spills, .. } = &mut *self.engine;
                spills.values[op.source as usize] = cpu.registers[op.source as usize];
                spills.stored |= op.first as u16;
                spills.cycles.0 += u64::from(op.second);
            }
            Action::Link => return Ok(Next::Taken),
            Action::Nothing => {}
            Action::Double {
                op: operation,
                width,
                source,
                destination,
            } => self.double(op, operation, width, source, destination)?,
            Action::Single {
                op: operation,
                width,
                operand,
            } => self.single(op, operation, width, operand)?,
            Action::RepeatedDouble {
                op: operation,
                width,
            } => self.repeat(
                op,
                #[inline(always)]
                |cpu, value, flags| {
                    alu::double(
                        Numbers,
                        operation,
                        width,
                        cpu.registers[op.source as usize],
                        value,
                        flags,
                    )
                },
            ),
            Action::RepeatedSingle {
                op: operation,
                width,
            } => self.repeat(
                op,
                #[inline(always)]
                |_, value, flags| alu::single(Numbers, operation, width, value, flags),
            ),
            Action::Shift {
                op: operation,
                width,
            } => {
                for merged in &ops[1..shape.length(op)] {
                    self.meter.fetch(&merged.fetch);
                }
                self.shift(op, operation, width);
            }
            Action::Rotate {
                op: operation,
                width,
            } => {
                let value = self.engine.cpu.registers[op.destination as usize];
                self.finish(
                    op,
                    alu::rotate(
                        Numbers,
                        operation,
                        width,
                        op.first as u8,
                        value,
                        self.flags(),
                    ),
                );
            }
            Action::Push { width, source } => {
                let value = self.source(op, width, source)?;
                self.push(width, value)?;
            }
            Action::PushMultiple { width } => self.push_multiple(op, width)?,
            Action::PopMultiple { width } => self.pop_multiple(op, width)?,
            Action::Branch(condition) => return Ok(self.branch(condition)),
            Action::Transfer {
                width,
                target,
                is_call,
            } => return self.transfer(op, width, target, is_call),
            Action::ReadStatus => {
                self.engine.cpu.registers[op.destination as usize] = self.engine.cpu.status().into()
            }
            Action::PutCarry => self.engine.cpu.flags.carry = op.first != 0,
            Action::EditStatus => self.engine.cpu.set(
                Register::SR,
                u32::from(self.engine.cpu.status()) & !op.first | op.second,
            ),
        }
        let Some(condition) = shape.then else {
            return Ok(Next::On);
        };
        self.meter.fetch(&ops[1].fetch);
        Ok(self.branch(condition))
    }

    #[inline(always)]
    fn branch(&self, condition: Condition) -> Next {
        if condition.holds(Numbers, self.flags()) {
            Next::Taken
        } else {
            Next::On
        }
    }

    /// Shifts by several bits. Only the last one-bit shift computes flags, since it overwrites
    /// those of the others.
    #[inline(always)]
    fn shift(&mut self, op: &Op, operation: RotateOp, width: Width) {
        let (value, earlier) = (
            self.engine.cpu.registers[op.destination as usize],
            op.first - 1,
        );
        let value = match operation {
            RotateOp::Rlam => value << earlier,
            RotateOp::Rram => (width.signed(value) >> earlier).cast_unsigned(),
            _ => (value & width.mask()) >> earlier,
        };
        let outcome = match operation {
            RotateOp::Rlam => {
                alu::double(Numbers, DoubleOp::Add, width, value, value, self.flags())
            }
            _ => alu::rotate(Numbers, operation, width, 1, value, self.flags()),
        };
        self.finish(op, outcome);
    }

    #[inline(always)]
    fn double(
        &mut self,
        op: &Op,
        operation: DoubleOp,
        width: Width,
        source: Mode,
        destination: Mode,
    ) -> Result<(), Refused> {
        let value = self.source(op, width, source)?;
        if matches!(destination, Mode::Register) {
            self.increment(op, source);
            let outcome = alu::double(
                Numbers,
                operation,
                width,
                value,
                self.engine.cpu.registers[op.destination as usize],
                self.flags(),
            );
            if operation.writes_destination() {
                self.engine.cpu.registers[op.destination as usize] = outcome.value;
            }
            self.set_flags(operation, outcome.flags);
            return Ok(());
        }
        let is_incremented = matches!(source, Mode::Increment) && op.source == op.destination;
        let mut base = self.engine.cpu.registers[op.destination as usize];
        if is_incremented {
            base = (base + op.first) & self.engine.cpu.register_mask;
        }
        let address = indexed(op, base, op.second);
        let old = if operation.reads_destination() {
            self.load(address, width)?
        } else {
            0
        };
        let outcome = alu::double(Numbers, operation, width, value, old, self.flags());
        if operation.writes_destination() {
            self.store(address, width, outcome.value)?;
        }
        self.increment(op, source);
        self.set_flags(operation, outcome.flags);
        Ok(())
    }

    /// Copies the flags one by one, so that the compiler keeps them apart. A copy of the whole
    /// struct would pack them into a word.
    #[inline(always)]
    fn flags(&self) -> Flags {
        let Flags {
            carry,
            zero,
            negative,
            overflow,
        } = self.engine.cpu.flags;
        Flags {
            carry,
            zero,
            negative,
            overflow,
        }
    }

    #[inline(always)]
    fn put_flags(&mut self, flags: Flags) {
        let own = &mut self.engine.cpu.flags;
        match self.keeps {
            Needed::Nothing => {}
            Needed::Carry => own.carry = flags.carry,
            Needed::All => {
                Flags {
                    carry: own.carry,
                    zero: own.zero,
                    negative: own.negative,
                    overflow: own.overflow,
                } = flags
            }
        }
    }

    #[inline(always)]
    fn set_flags(&mut self, operation: DoubleOp, flags: Flags) {
        if !operation.flags().is_empty() {
            self.put_flags(flags);
        }
    }

    #[inline(always)]
    fn single(
        &mut self,
        op: &Op,
        operation: SingleOp,
        width: Width,
        mode: Mode,
    ) -> Result<(), Refused> {
        let register = self.engine.cpu.registers[op.destination as usize];
        if matches!(mode, Mode::Register) {
            self.finish(
                op,
                alu::single(Numbers, operation, width, register, self.flags()),
            );
        } else {
            let address = indexed(op, register, op.second);
            let outcome = alu::single(
                Numbers,
                operation,
                width,
                self.load(address, width)?,
                self.flags(),
            );
            self.store(address, width, outcome.value)?;
            self.put_flags(outcome.flags);
        }
        Ok(())
    }

    #[inline(always)]
    fn finish(&mut self, op: &Op, outcome: alu::Outcome) {
        self.engine.cpu.registers[op.destination as usize] = outcome.value;
        self.put_flags(outcome.flags);
    }

    #[inline(always)]
    fn repeat(&mut self, op: &Op, operate: impl Fn(&Cpu, u32, Flags) -> alu::Outcome) {
        let form = Form::Extended {
            repeat: Repeat::ONCE,
            zero_carry: op.second != 0,
        };
        for _ in 0..op.first {
            let value = self.engine.cpu.registers[op.destination as usize];
            self.finish(
                op,
                operate(
                    &self.engine.cpu,
                    value,
                    form.flags_in(Numbers, self.flags()),
                ),
            );
        }
    }

    #[inline(always)]
    fn transfer(
        &mut self,
        op: &Op,
        width: Width,
        target: Mode,
        is_call: bool,
    ) -> Result<Next, Refused> {
        let to = self.source(op, width, target)? & width.mask();
        if is_call {
            self.push(width, op.second)?;
        }
        self.increment(op, target);
        Ok(Next::Computed(to))
    }

    #[inline(always)]
    fn push(&mut self, width: Width, value: u32) -> Result<(), Refused> {
        let sp = self.engine.cpu.registers[SP].wrapping_sub(width.stack_bytes());
        self.check_stack(sp)?;
        self.store(sp, width, value & width.mask())?;
        self.engine.cpu.registers[SP] = sp;
        Ok(())
    }

    /// Refuses a stack that wraps round, so that the stepper handles it.
    #[inline(always)]
    fn check_stack(&self, sp: u32) -> Result<(), Refused> {
        match sp < Address::SPACE {
            true => Ok(()),
            false => Err(Refused),
        }
    }

    #[inline(always)]
    fn push_multiple(&mut self, op: &Op, width: Width) -> Result<(), Refused> {
        let (top, length) = (self.engine.cpu.registers[SP], op.first * width.bytes());
        let sp = top.wrapping_sub(length);
        self.check_stack(sp)?;
        self.try_gates(Span::new(Address(sp), length), AccessKind::Write, width)?;
        for n in 0..op.first {
            let value =
                self.engine.cpu.registers[(op.source as usize).wrapping_sub(n as usize) % 16];
            self.put(top - (n + 1) * width.bytes(), width, value & width.mask());
        }
        self.engine.cpu.registers[SP] = sp;
        Ok(())
    }

    #[inline(always)]
    fn pop_multiple(&mut self, op: &Op, width: Width) -> Result<(), Refused> {
        let popped = Span::new(self.engine.cpu.sp(), op.first * width.bytes());
        self.check_stack(popped.end().0)?;
        self.try_gates(popped, AccessKind::Read, width)?;
        for n in 0..op.first {
            self.engine.cpu.registers[((op.destination as usize) + n as usize) % 16] =
                self.get(popped.start.0 + n * width.bytes(), width);
        }
        self.engine.cpu.registers[SP] = popped.end().0;
        Ok(())
    }

    /// The source's value, which may have bits beyond the width. It is not yet incremented.
    #[inline(always)]
    fn source(&mut self, op: &Op, width: Width, mode: Mode) -> Result<u32, Refused> {
        let register = self.engine.cpu.registers[op.source as usize];
        match mode {
            Mode::Register => Ok(register),
            Mode::Value => Ok(op.first),
            Mode::Zero => Ok(0),
            Mode::Indexed => self.load(indexed(op, register, op.first), width),
            Mode::Increment => self.load(register, width),
        }
    }

    #[inline(always)]
    fn increment(&mut self, op: &Op, mode: Mode) {
        if matches!(mode, Mode::Increment) {
            let register = &mut self.engine.cpu.registers[op.source as usize];
            *register = (*register + op.first) & self.engine.cpu.register_mask;
        }
    }
}

#[inline(always)]
fn indexed(op: &Op, base: u32, index: u32) -> u32 {
    // The forms differ only in sums that leave the low 64 KiB.
    let sum = base.wrapping_add(index);
    if sum <= Width::Word.mask() {
        return sum;
    }
    std::hint::cold_path();
    let form = if op.is_plain {
        Form::Plain
    } else {
        Form::Address
    };
    form.indexed(base, index.cast_signed()).0
}
