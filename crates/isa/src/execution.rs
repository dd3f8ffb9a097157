//! What one instruction reads and writes, and where. The results come from [`alu`].

use crate::{
    Core, Flags, Form, Instruction, Operand, Register, RotateOp, SingleOp, Values, Width, alu,
};
use brownout_units::Address;

type Word<P> = <<P as Processor>::Values as Values>::Word;
type Bit<P> = <<P as Processor>::Values as Values>::Bit;

/// Registers and a bus, for an instruction to work on.
pub trait Processor {
    /// What they hold.
    type Values: Values;

    /// The way to compute with that.
    fn values(&self) -> Self::Values;
    /// The value of `register`; SR has the flags.
    fn get(&mut self, register: Register) -> Word<Self>;
    /// Writes the bits that `register` has.
    fn set(&mut self, register: Register, value: Word<Self>);
    /// The four flags.
    fn flags(&mut self) -> Flags<Bit<Self>>;
    /// Writes them.
    fn set_flags(&mut self, flags: Flags<Bit<Self>>);
    /// Reads from the bus.
    fn read(&mut self, address: Word<Self>, width: Width) -> Word<Self>;
    /// Writes to the bus, once all reads are made.
    fn write(&mut self, address: Word<Self>, width: Width, value: Word<Self>);
    /// Makes PC the result of the instruction.
    fn go_to(&mut self, target: Word<Self>);
    /// `word` as a number, for when it decides what the instruction does.
    fn known(&mut self, word: Word<Self>) -> u32;
    /// `bit` as a `bool`, for when it decides what the instruction does.
    fn is_true(&mut self, bit: Bit<Self>) -> bool;
}

/// Where an operand turned out to be.
#[derive(Clone, Copy)]
enum Place<Word> {
    Register(Register),
    Memory(Word),
    Value(u32),
}

struct Execution<'a, P> {
    processor: &'a mut P,
    core: Core,
    /// What PC reads as when it is a source: the address after the opcode word.
    source_pc: u32,
    form: Form,
    width: Width,
}

/// Executes `instruction`, which is at `pc`, and says how often it was repeated.
#[inline]
pub fn execute<P: Processor>(
    processor: &mut P,
    core: Core,
    pc: Address,
    instruction: &Instruction,
) -> u32 {
    let (v, form) = (processor.values(), instruction.form());
    let times = form.repeat().times(|register| {
        let count = v.masked(processor.get(register), 15);
        processor.known(count)
    });
    processor.set(Register::PC, v.word(pc.0 + instruction.size()));
    let source_pc = pc.0
        + if matches!(form, Form::Extended { .. }) {
            4
        } else {
            2
        };
    let mut execution = Execution {
        processor,
        core,
        source_pc,
        form,
        width: instruction.width(),
    };
    for _ in 0..times {
        execution.execute(instruction);
    }
    times
}

impl<P: Processor> Execution<'_, P> {
    #[inline]
    fn execute(&mut self, instruction: &Instruction) {
        let (v, width) = (self.processor.values(), self.width);
        match *instruction {
            Instruction::Double {
                op,
                source,
                destination,
                ..
            } => {
                let source = self.source(source);
                let place = self.locate(destination);
                let old = if op.reads_destination() {
                    self.get(place)
                } else {
                    v.word(0)
                };
                let outcome = alu::double(v, op, width, source, old, self.flags(!op.reads_carry()));
                if !op.flags().is_empty() {
                    self.processor.set_flags(outcome.flags);
                }
                if op.writes_destination() {
                    self.put(place, outcome.value);
                }
            }
            Instruction::Single { op, operand, .. } => {
                let place = self.locate(operand);
                let width = match place {
                    Place::Register(_) => op.width_in_register(width, self.core),
                    _ => width,
                };
                let outcome = alu::single(
                    v,
                    op,
                    width,
                    self.get(place),
                    self.flags(op != SingleOp::Rrc),
                );
                if !op.flags().is_empty() {
                    self.processor.set_flags(outcome.flags);
                }
                self.put(place, outcome.value);
            }
            Instruction::Rotate {
                op,
                count,
                register,
                ..
            } => {
                let outcome = alu::rotate(
                    v,
                    op,
                    width,
                    count,
                    self.processor.get(register),
                    self.flags(op != RotateOp::Rrcm),
                );
                self.processor.set_flags(outcome.flags);
                self.put(Place::Register(register), outcome.value);
            }
            Instruction::Push { source, .. } => {
                let value = self.lower_sp_and_read(source);
                self.put_on_stack(value);
            }
            Instruction::Call { target, .. } => {
                let target = self.lower_sp_and_read(target);
                let next = self.processor.get(Register::PC);
                self.put_on_stack(next);
                self.processor.go_to(target);
            }
            Instruction::Reti => {
                let (sr, pc) = (self.pop(), self.pop());
                self.processor.set(Register::SR, sr);
                self.processor
                    .set(Register::PC, v.or(v.left(v.right(sr, 12), 16), pc));
            }
            Instruction::Jump { condition, target } => {
                let is_taken = condition.holds(v, self.flags(condition.flags().is_empty()));
                if self.processor.is_true(is_taken) {
                    self.processor.set(Register::PC, v.word(target.0));
                }
            }
            Instruction::PushMultiple { count, highest, .. } => {
                for n in 0..count {
                    let value =
                        self.lower_sp_and_read(Register::new(highest.index() as u8 - n).into());
                    self.put_on_stack(value);
                }
            }
            Instruction::PopMultiple { count, lowest, .. } => {
                for register in (0..count).map(|n| Register::new(lowest.index() as u8 + n)) {
                    let value = self.pop();
                    if register != Register::SP {
                        self.put(Place::Register(register), value);
                    }
                }
            }
        }
    }

    /// The flags for the ALU. They are not looked at if they `are_unused`, as they may be garbage.
    #[inline]
    fn flags(&mut self, are_unused: bool) -> Flags<Bit<P>> {
        let v = self.processor.values();
        match are_unused {
            true => Flags::unpacked(v, v.word(0)),
            false => self.form.flags_in(v, self.processor.flags()),
        }
    }

    /// The classic CPU lowers SP before it reads the operand (SLAU049F, figure 3-5); MSP430X after.
    fn lower_sp_and_read(&mut self, operand: Operand) -> Word<P> {
        let (v, early) = (
            self.processor.values(),
            self.core.is_extended().then(|| self.source(operand)),
        );
        let sp = self.processor.get(Register::SP);
        self.processor.set(
            Register::SP,
            v.plus(sp, v.word(self.width.stack_bytes().wrapping_neg())),
        );
        early.unwrap_or_else(|| self.source(operand))
    }

    fn put_on_stack(&mut self, value: Word<P>) {
        let sp = self.processor.get(Register::SP);
        self.processor.write(sp, self.width, value);
    }

    fn pop(&mut self) -> Word<P> {
        self.source(Operand::Increment(Register::SP))
    }

    #[inline]
    fn source(&mut self, operand: Operand) -> Word<P> {
        let place = match operand {
            Operand::Register(Register::PC) => Place::Value(self.source_pc),
            _ => self.locate(operand),
        };
        self.processor
            .values()
            .masked(self.get(place), self.width.mask())
    }

    #[inline]
    fn locate(&mut self, operand: Operand) -> Place<Word<P>> {
        let v = self.processor.values();
        match operand {
            Operand::Register(register) => Place::Register(register),
            Operand::Constant(value) | Operand::Immediate(value) => Place::Value(value),
            Operand::Indexed(base, index) => {
                Place::Memory(self.form.indexed_in(v, self.processor.get(base), index))
            }
            Operand::Symbolic(address) | Operand::Absolute(address) => {
                Place::Memory(v.word(address.0))
            }
            Operand::Indirect(Register::PC) => Place::Memory(v.word(self.source_pc)),
            Operand::Indirect(base) => Place::Memory(self.processor.get(base)),
            Operand::Increment(base) => {
                let address = self.processor.get(base);
                self.processor
                    .set(base, v.plus(address, v.word(self.width.step(base))));
                Place::Memory(address)
            }
        }
    }

    #[inline]
    fn get(&mut self, place: Place<Word<P>>) -> Word<P> {
        match place {
            Place::Register(register) => self.processor.get(register),
            Place::Memory(address) => self.processor.read(address, self.width),
            Place::Value(value) => self.processor.values().word(value),
        }
    }

    #[inline]
    fn put(&mut self, place: Place<Word<P>>, value: Word<P>) {
        match place {
            Place::Register(Register::PC) => self.processor.go_to(value),
            Place::Register(register) => self.processor.set(register, value),
            Place::Memory(address) => self.processor.write(address, self.width, value),
            Place::Value(_) => {}
        }
    }
}
