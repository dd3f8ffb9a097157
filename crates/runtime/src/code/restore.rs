//! The code from reset back to the firmware.

use super::{
    BUFFER, Code, END, KEY, WATCHDOG_PASSWORD, disable_interrupts, general, jump, mov, mov_byte,
    pointer, runs, slot, word,
};
use brownout_isa::{Condition, DoubleOp, Instruction, Operand, Register, RegisterSet, Width};
use brownout_units::Address;

const WATCHDOG_HOLD: u16 = 0x80;

impl Code {
    /// The code from reset to the point where memory is copied. If the valid word is still `none`,
    /// there is no checkpoint, and it jumps to `afresh` with the watchdog as reset left it.
    pub fn begin_restore(&self, none: Address, afresh: Address) -> Vec<Instruction> {
        let hold = Operand::Immediate((WATCHDOG_PASSWORD | WATCHDOG_HOLD).into());
        vec![
            mov(Operand::Absolute(self.valid), BUFFER),
            word(DoubleOp::Cmp, pointer(none), BUFFER),
            jump(Condition::Zero, afresh),
            mov(hold, Operand::Absolute(self.watchdog)),
        ]
    }

    /// Drops the checkpoint by setting the valid word to `none`, and jumps to `start`.
    pub fn forget(&self, none: Address, start: Address) -> Vec<Instruction> {
        let mut code = self.unguarded(mov(pointer(none), Operand::Absolute(self.valid)));
        code.push(self.branch(start));
        code
    }

    /// Wraps `write` in code that lifts FRAM's write protection. That code clobbers r12.
    fn unguarded(&self, write: Instruction) -> Vec<Instruction> {
        match self.guard() {
            Some(guard) => vec![
                mov_byte(guard, END.into()),
                word(DoubleOp::Bis, KEY, END),
                mov(KEY, guard),
                write,
                mov(END, guard),
            ],
            None => vec![write],
        }
    }

    /// Calls the firmware's `on_restore`, which may change any register and enable interrupts.
    pub fn call_hook(&self, hook: Address, width: Width) -> Vec<Instruction> {
        let mut code = vec![
            self.copy(Operand::Indexed(BUFFER, slot::STACK), Register::SP),
            Instruction::Call {
                width,
                target: pointer(hook),
            },
        ];
        code.extend(disable_interrupts());
        code.push(mov(Operand::Absolute(self.valid), BUFFER));
        code
    }

    /// Puts the watchdog back as the firmware had it.
    pub fn restore_watchdog(&self) -> Instruction {
        mov(
            Operand::Indexed(BUFFER, slot::WATCHDOG),
            Operand::Absolute(self.watchdog),
        )
    }

    /// Jumps to the code that restores the set of registers which the valid buffer holds.
    pub fn choose_registers(&self) -> Vec<Instruction> {
        let mask = |[put_aside, clear]: [Instruction; 2]| {
            [self.unguarded(put_aside), vec![clear]].concat()
        };
        let mut code = self.mask_nmi().map(mask).unwrap_or_default();
        code.push(mov(Operand::Indexed(BUFFER, slot::RESUME), Register::PC));
        code
    }

    /// Restores the `saved` registers, and returns to the firmware at `next`.
    pub fn restore_registers(&self, mut saved: RegisterSet, next: Address) -> Vec<Instruction> {
        let mut code = Vec::new();
        let status = Operand::Indexed(BUFFER, slot::STATUS);
        // Interrupts have to stay off until SP is back, and by then nothing points at the buffer.
        let park = mov(status, Operand::Absolute(self.status));
        if saved.contains(Register::SR) && self.variant.interrupts {
            code.extend(self.unguarded(park));
        } else if saved.contains(Register::SR) {
            code.push(mov(status, Register::SR));
            saved -= Register::SR;
        }
        let registers = general(saved);
        code.push(mov(BUFFER, Register::SP));
        code.extend(runs(&registers).flat_map(|run| self.pop(run)));
        let popped = self.bytes_of(registers.len()).cast_signed();
        code.extend(self.hand_back(
            saved,
            Operand::Indexed(Register::SP, slot::STACK - popped),
            next,
        ));
        code
    }
}
