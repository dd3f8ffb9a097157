//! The code that copies volatile memory, for a save and for a restore.

use super::{BUFFER, Code, END, jump, mov, pointer, slot, word};
use brownout_isa::{Condition, DoubleOp, Instruction, Operand, Register, Width};
use brownout_units::Address;

const IN_MEMORY: Register = Register::new(14);
const IN_BUFFER: Register = Register::new(15);

/// Which way memory is copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Into the buffer.
    Save,
    /// Out of it.
    Restore,
}

impl Code {
    /// Calls the shared code that saves memory. The return address goes just below the buffer.
    pub fn call_copy(&self, routine: Address) -> Vec<Instruction> {
        let call = Instruction::Call {
            width: Width::Word,
            target: pointer(routine),
        };
        vec![mov(Register::SP, BUFFER), call]
    }

    /// Copies the return address on top of the saved stack, for a stack that is not itself copied.
    pub fn copy_return(&self, direction: Direction) -> Vec<Instruction> {
        let mut code = vec![self.copy(Operand::Indexed(BUFFER, slot::STACK), END)];
        for offset in [0, 2]
            .into_iter()
            .take(1 + usize::from(self.variant.returns_far))
        {
            let (stacked, kept) = (
                Operand::Indexed(END, offset),
                Operand::Indexed(BUFFER, slot::RETURN + offset),
            );
            code.push(match direction {
                Direction::Save => mov(stacked, kept),
                Direction::Restore => mov(kept, stacked),
            });
        }
        code
    }

    /// The code that saves the return address after the registers, if the stack is never copied.
    pub fn save_return(&self) -> Vec<Instruction> {
        [
            vec![mov(Register::SP, BUFFER)],
            self.copy_return(Direction::Save),
        ]
        .concat()
    }

    /// Goes to `otherwise` unless the saved SP is in `low..high`.
    pub fn require_stack(
        &self,
        low: Address,
        high: Address,
        otherwise: Address,
    ) -> Vec<Instruction> {
        let compare = |bound| match self.variant.width {
            Width::Address => Instruction::address(DoubleOp::Cmp, pointer(bound), END.into()),
            _ => word(DoubleOp::Cmp, pointer(bound), END),
        };
        vec![
            self.copy(Operand::Indexed(BUFFER, slot::STACK), END),
            compare(low),
            jump(Condition::NoCarry, otherwise),
            compare(high),
            jump(Condition::Carry, otherwise),
        ]
    }

    /// Sets the pointers up to copy one span of memory. The byte at address `a` is kept at
    /// `a + shift` in the buffer.
    pub fn begin_span(&self, start: Operand, end: Operand, shift: u16) -> Vec<Instruction> {
        vec![
            mov(start, IN_MEMORY),
            mov(end, END),
            mov(Operand::Immediate(shift.into()), IN_BUFFER),
            word(DoubleOp::Add, IN_MEMORY, IN_BUFFER),
            word(DoubleOp::Add, BUFFER, IN_BUFFER),
        ]
    }

    /// The loop, placed at `top`, that copies a span. It copies one word at the least.
    pub fn copy_words(&self, direction: Direction, top: Address) -> Vec<Instruction> {
        let (from, to) = match direction {
            Direction::Save => (IN_MEMORY, IN_BUFFER),
            Direction::Restore => (IN_BUFFER, IN_MEMORY),
        };
        vec![
            mov(Operand::Increment(from), Operand::Indexed(to, 0)),
            word(DoubleOp::Add, Operand::Constant(2), to),
            word(DoubleOp::Cmp, END, IN_MEMORY),
            jump(Condition::NoCarry, top),
        ]
    }

    /// Moves one peripheral register to or from the buffer.
    pub(crate) fn copy_peripheral(&self) -> Instruction {
        mov(
            Operand::Absolute(self.watchdog),
            Operand::Indexed(BUFFER, slot::MEMORY),
        )
    }
}
