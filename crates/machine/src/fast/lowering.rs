//! From an instruction to its op: which instructions the fast path takes, and where their operands
//! go.

use super::op::Op;
use super::shape::{Action, Mode, Shape};
use crate::meter::Fetch;
use brownout_isa::{
    Core, DoubleOp, Flow, Form, Instruction, Operand, Register, Repeat, RotateOp, SingleOp, Width,
    status,
};
use brownout_units::{Address, Span};

impl Op {
    /// The op for `instruction`, unless the stepper has to execute it. For a jump or call to a
    /// fixed address, the op only takes the time and pushes, and the block continues at the target.
    pub(super) fn lower(
        instruction: &Instruction,
        pc: Address,
        is_in_fram: bool,
        core: Core,
    ) -> Option<Self> {
        let mut op = Self::marker(Action::Step, pc);
        op.cycles = instruction.cycles(core).0 as u8;
        op.fetch = Fetch::of(Span::new(pc, instruction.size()), is_in_fram);
        op.is_plain = instruction.form() == Form::Plain
            && instruction
                .operands()
                .any(|operand| matches!(operand, Operand::Indexed(..)));
        let action = op.take_operands(instruction, core)?;
        if let Action::Shift { .. } = action {
            op.second = 1;
        }
        op.reshape(Shape::new(action)).then_some(op)
    }

    fn take_operands(&mut self, instruction: &Instruction, core: Core) -> Option<Action> {
        if instruction.form().repeat() != Repeat::ONCE || instruction.form().zero_carry() {
            return self.take_repeated(instruction);
        }
        let (width, next) = (instruction.width(), instruction.after(self.pc));
        let is_odd = |target: Operand| target.value(width).is_some_and(|to| to % 2 == 1);
        Some(match (*instruction, instruction.flow()) {
            // The stepper knows when a jump to itself is the end, and which odd addresses are
            // stops.
            (_, Flow::Jump(to) | Flow::Branch(to)) if to == self.pc => return None,
            (_, Flow::Jump(_) | Flow::Call(_)) if instruction.operands().any(is_odd) => {
                return None;
            }
            (_, Flow::Jump(_)) => Action::Nothing,
            (_, Flow::Call(_)) => {
                self.first = next.0;
                Action::Push {
                    width,
                    source: Mode::Value,
                }
            }
            (Instruction::Jump { condition, .. }, _) => Action::Branch(condition),
            (Instruction::Call { target, .. }, _) => {
                self.second = next.0;
                let target = self.take_source_of_push(target, width, core)?;
                Action::Transfer {
                    width,
                    target,
                    is_call: true,
                }
            }
            (
                Instruction::Double {
                    op,
                    source,
                    destination,
                    ..
                },
                _,
            ) => self.take_double(op, width, source, destination)?,
            (Instruction::Single { op, operand, .. }, _) => {
                let operand = self.take_destination(operand)?;
                let width = match operand {
                    Mode::Register => op.width_in_register(width, core),
                    _ => width,
                };
                Action::Single { op, width, operand }
            }
            (Instruction::Push { source, .. }, _) => {
                let source = self.take_source_of_push(source, width, core)?;
                Action::Push { width, source }
            }
            (
                Instruction::Rotate {
                    op,
                    count,
                    register,
                    ..
                },
                _,
            ) => {
                self.take_destination(register.into())?;
                self.first = count.into();
                Action::Rotate { op, width }
            }
            (Instruction::PushMultiple { count, highest, .. }, _)
                if highest.index() >= 3 + usize::from(count) =>
            {
                (self.source, self.first) = (highest.into(), count.into());
                Action::PushMultiple { width }
            }
            (Instruction::PopMultiple { count, lowest, .. }, _) if lowest > Register::CG => {
                (self.destination, self.first) = (lowest.into(), count.into());
                Action::PopMultiple { width }
            }
            _ => return None,
        })
    }

    /// An instruction on registers, with RPT or ZC.
    fn take_repeated(&mut self, instruction: &Instruction) -> Option<Action> {
        let (form, width) = (instruction.form(), instruction.width());
        let Repeat::Times(times) = form.repeat() else {
            return None;
        };
        let shift = |op| Action::Shift { op, width };
        let action = match *instruction {
            Instruction::Double {
                op,
                source,
                destination,
                ..
            } => {
                self.take_source(source, width)
                    .filter(|&mode| mode == Mode::Register)?;
                self.take_destination(destination)?;
                match op {
                    DoubleOp::Add if source == destination => shift(RotateOp::Rlam),
                    _ => Action::RepeatedDouble { op, width },
                }
            }
            Instruction::Single { op, operand, .. } => {
                self.take_destination(operand)?;
                match op {
                    SingleOp::Rra => shift(RotateOp::Rram),
                    SingleOp::Rrc if form.zero_carry() => shift(RotateOp::Rrum),
                    _ => Action::RepeatedSingle { op, width },
                }
            }
            _ => return None,
        };
        (self.first, self.second) = (times.into(), form.zero_carry().into());
        Some(action)
    }

    /// The classic core lowers SP before it reads the operand, which the handlers do not.
    fn take_source_of_push(&mut self, operand: Operand, width: Width, core: Core) -> Option<Mode> {
        let uses_sp = operand == Register::SP.into() || operand.base() == Some(Register::SP);
        self.take_source(operand, width)
            .filter(|_| core.is_extended() || !uses_sp)
    }

    fn take_double(
        &mut self,
        op: DoubleOp,
        width: Width,
        source: Operand,
        destination: Operand,
    ) -> Option<Action> {
        let value = source.value(width);
        let double = |source, destination| Action::Double {
            op,
            width,
            source,
            destination,
        };
        let only =
            |bits: u16| value.filter(|value| value & !u32::from(bits) == 0 && width == Width::Word);
        Some(match (op, destination) {
            (DoubleOp::Mov, Operand::Register(Register::PC)) => Action::Transfer {
                width,
                target: self.take_source(source, width)?,
                is_call: false,
            },
            (DoubleOp::Mov, Operand::Register(Register::CG)) if !source.is_memory() => {
                Action::Nothing
            }
            (DoubleOp::Mov, Operand::Register(_))
                if source == Register::SR.into() && width == Width::Word =>
            {
                self.take_destination(destination)?;
                Action::ReadStatus
            }
            (DoubleOp::Bic | DoubleOp::Bis, Operand::Register(Register::SR))
                if only(status::C) == Some(status::C.into()) =>
            {
                self.first = (op == DoubleOp::Bis).into();
                Action::PutCarry
            }
            (DoubleOp::Bic, Operand::Register(Register::SR)) => {
                self.first = only(status::FLAGS | status::GIE)?;
                Action::EditStatus
            }
            (DoubleOp::Bis, Operand::Register(Register::SR)) => {
                self.second = only(status::FLAGS)?;
                Action::EditStatus
            }
            (DoubleOp::Cmp, Operand::Register(_)) if value == Some(0) => {
                double(Mode::Zero, self.take_destination(destination)?)
            }
            // These leave SP even.
            (DoubleOp::Mov | DoubleOp::Add | DoubleOp::Sub, Operand::Register(Register::SP))
                if value? % 2 == 0 =>
            {
                self.destination = Register::SP.into();
                double(self.take_source(source, width)?, Mode::Register)
            }
            _ => double(
                self.take_source(source, width)?,
                self.take_destination(destination)?,
            ),
        })
    }

    fn take_source(&mut self, operand: Operand, width: Width) -> Option<Mode> {
        let (mode, register, number) = match operand {
            Operand::Register(Register::PC | Register::SR) => return None,
            Operand::Register(register) => (Mode::Register, register, 0),
            Operand::Constant(_) | Operand::Immediate(_) => {
                (Mode::Value, Register::CG, operand.value(width)?)
            }
            Operand::Increment(register) => (Mode::Increment, register, width.step(register)),
            _ => self.in_memory(operand)?,
        };
        (self.source, self.first) = (register.into(), number);
        Some(mode)
    }

    fn take_destination(&mut self, operand: Operand) -> Option<Mode> {
        let (mode, register, number) = match operand {
            Operand::Register(register) if register > Register::CG => (Mode::Register, register, 0),
            _ => self.in_memory(operand)?,
        };
        (self.destination, self.second) = (register.into(), number);
        Some(mode)
    }

    fn in_memory(&self, operand: Operand) -> Option<(Mode, Register, u32)> {
        let (base, index) = match operand {
            Operand::Indexed(base, index) => (base, index.cast_unsigned()),
            Operand::Indirect(base) if base != Register::PC => (base, 0),
            _ => (
                Register::CG,
                operand
                    .address()
                    .filter(|address| !self.is_plain || address.0 <= Width::Word.mask())?
                    .0,
            ),
        };
        Some((Mode::Indexed, base, index))
    }
}
