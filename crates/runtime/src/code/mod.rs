//! The instructions of a save and of a restore. Their cycles are the model's prices, and
//! `brownout instrument` puts the same instructions in the binary.
//!
//! There are two buffers in FRAM, and one word that points at the valid one. A save fills the
//! other buffer and then commits by writing that word, so a failure at any point leaves one whole
//! checkpoint. Each set of registers has its own code, which moves SP into the buffer to push and
//! pop them. Memory is copied by code that all share.

mod memory;
mod restore;

pub use memory::Direction;

use crate::Variant;
use brownout_isa::{
    Condition, Core, DoubleOp, Instruction, Operand, Register, RegisterSet, Width, status,
};
use brownout_units::{Address, Cycles};

/// Offsets in a buffer. The general registers come first.
pub mod slot {
    /// The address of the buffer that the next save fills.
    pub const NEXT: i32 = 48;
    /// The address of the code that loads this checkpoint's registers.
    pub(crate) const RESUME: i32 = 50;
    /// What to write to WDTCTL. Its upper byte, the password, is set when the part is programmed.
    pub const WATCHDOG: i32 = 52;
    /// SR.
    pub(crate) const STATUS: i32 = 54;
    /// SP.
    pub const STACK: i32 = 56;
    /// The heap's break.
    pub const BREAK: i32 = 60;
    /// The return address of the call to the checkpoint function.
    pub(crate) const RETURN: i32 = 62;
    /// The copy of volatile memory.
    pub const MEMORY: i32 = 66;
}

/// WDTPW, without which a write to WDTCTL resets the part.
pub const WATCHDOG_PASSWORD: u16 = 0x5a00;
/// The key of MPUCTL0 and of SYSCFG0. Written alone, it lifts their protection.
pub const PROTECTION_KEY: u16 = 0xa500;

/// Holds the address at which a copy of memory ends. In every C compiler this register and the next
/// three are dead after a call, so a copy seldom has to restore them.
pub const END: Register = Register::new(12);
/// Points at the checkpoint buffer while memory is copied.
pub const BUFFER: Register = Register::new(13);
const SCRATCH: RegisterSet = RegisterSet::range(12, 15);

const KEY: Operand = Operand::Immediate(PROTECTION_KEY as u32);

/// Returns from [`Code::call_copy`].
pub const RET: Instruction = Instruction::pop(Width::Word, Register::PC);

/// Does nothing, in one word.
pub const NOP: Instruction = Instruction::double(
    DoubleOp::Mov,
    Width::Word,
    Operand::Constant(0),
    Operand::Register(Register::CG),
);

/// The runtime's code for one firmware. No address here changes its timing or its size.
#[derive(Clone, Copy, Debug)]
pub struct Code {
    /// The features that this firmware needs in that code.
    pub variant: Variant,
    /// Where the firmware's write-protection setting is kept, with [`PROTECTION_KEY`], while a save
    /// lifts it.
    pub protection: Address,
    /// The word that points at the valid buffer.
    pub valid: Address,
    /// Where SR is kept while the runtime has control.
    pub status: Address,
    /// Where SP is kept while the runtime has control.
    pub stack: Address,
    /// WDTCTL.
    pub watchdog: Address,
    /// The register that enables non-maskable interrupts, if the firmware may set it, and the word
    /// that keeps its value. Such an interrupt would push into the buffer that SP points at, so the
    /// runtime clears the register while it works.
    pub nmi_enables: Option<[Address; 2]>,
}

/// A plain instruction on words.
pub fn word(op: DoubleOp, source: impl Into<Operand>, target: impl Into<Operand>) -> Instruction {
    Instruction::double(op, Width::Word, source.into(), target.into())
}

/// An address as an operand that always takes a word.
pub fn pointer(address: Address) -> Operand {
    Operand::Immediate(address.0)
}

/// A jump relative to PC.
pub const fn jump(condition: Condition, target: Address) -> Instruction {
    Instruction::Jump { condition, target }
}

/// The cycles of running each instruction of `code` once.
pub(crate) fn time(core: Core, code: &[Instruction]) -> Cycles {
    code.iter()
        .map(|instruction| instruction.cycles(core))
        .sum()
}

/// The quickest move at `width`.
pub(crate) fn wide_move(width: Width, source: Operand, target: Operand) -> Instruction {
    match width {
        Width::Address if !(source.is_memory() && target.is_memory()) => {
            Instruction::address(DoubleOp::Mov, source, target)
        }
        _ => Instruction::double(DoubleOp::Mov, width, source, target),
    }
}

fn mov(source: impl Into<Operand>, target: impl Into<Operand>) -> Instruction {
    word(DoubleOp::Mov, source, target)
}

fn mov_byte(source: Operand, target: Operand) -> Instruction {
    Instruction::double(DoubleOp::Mov, Width::Byte, source, target)
}

/// An interrupt can still be taken after DINT itself, so TI's guides ask for a NOP.
fn disable_interrupts() -> [Instruction; 2] {
    let enable = Operand::Constant(status::GIE.into());
    [word(DoubleOp::Bic, enable, Register::SR), NOP]
}

fn general(saved: RegisterSet) -> Vec<Register> {
    (saved & RegisterSet::GENERAL).registers().collect()
}

/// Splits `registers` into runs of consecutive ones, each of which one PUSHM or POPM can take.
fn runs(registers: &[Register]) -> impl DoubleEndedIterator<Item = &[Register]> {
    registers.chunk_by(|low, high| low.index() + 1 == high.index())
}

impl Code {
    /// Code with dummy addresses, which is used only to count cycles.
    pub(crate) fn unplaced(variant: Variant) -> Self {
        let anywhere = Address(0x4400);
        Self {
            variant,
            protection: anywhere,
            valid: anywhere,
            status: anywhere,
            stack: anywhere,
            watchdog: anywhere,
            nmi_enables: None,
        }
    }

    /// The instruction that puts the enable bits of non-maskable interrupts aside, and the one that
    /// clears them.
    fn mask_nmi(&self) -> Option<[Instruction; 2]> {
        let [enables, kept] = self.nmi_enables?.map(Operand::Absolute);
        Some([mov(enables, kept), mov(Operand::Constant(0), enables)])
    }

    fn guard(&self) -> Option<Operand> {
        self.variant.guard.map(Operand::Absolute)
    }

    /// A move at the full width of a register.
    fn copy(&self, source: impl Into<Operand>, target: impl Into<Operand>) -> Instruction {
        wide_move(self.variant.width, source.into(), target.into())
    }

    /// Goes to `target`, in four bytes and with the flags kept.
    pub fn branch(&self, target: Address) -> Instruction {
        self.copy(pointer(target), Register::PC)
    }

    /// The call that enters the runtime at a checkpoint for which the firmware has no call of its
    /// own.
    pub(crate) fn intrusion(&self) -> Instruction {
        Instruction::Call {
            width: self.variant.width,
            target: pointer(self.valid),
        }
    }

    /// Saves everything except memory into the buffer that is not valid, and leaves SP at that
    /// buffer's start. `saved` is any of SP, SR and r4 to r15. A restore will go to `resume`.
    pub fn save_registers(&self, saved: RegisterSet, resume: Address) -> Vec<Instruction> {
        let slot = |offset| Operand::Indexed(Register::SP, offset);
        let (status, stack) = (
            Operand::Absolute(self.status),
            Operand::Absolute(self.stack),
        );
        let mut code = Vec::new();
        let (mut old_status, popped) = (Register::SR.into(), Operand::Increment(Register::SP));
        if saved.contains(Register::SR) && self.variant.interrupts {
            // SR goes through the stack, since an interrupt handler that checkpoints can still run
            // before interrupts are disabled.
            code.push(Instruction::push(Width::Word, old_status));
            code.extend(disable_interrupts());
            old_status = popped;
        }
        if let Some(guard) = self.guard() {
            code.extend([
                Instruction::push(Width::Word, guard),
                mov(KEY, guard),
                mov_byte(popped, Operand::Absolute(self.protection)),
            ]);
        }
        if saved.contains(Register::SR) {
            code.push(mov(old_status, status));
        }
        code.extend(self.mask_nmi().into_iter().flatten());
        if saved.contains(Register::SP) {
            code.push(self.copy(Register::SP, stack));
        }
        let watchdog = Operand::Absolute(self.watchdog);
        code.extend([
            mov(Operand::Absolute(self.valid), Register::SP),
            mov(slot(slot::NEXT), Register::SP),
            mov(pointer(resume), slot(slot::RESUME)),
            mov_byte(watchdog, slot(slot::WATCHDOG)),
        ]);
        if saved.contains(Register::SR) {
            code.push(mov(status, slot(slot::STATUS)));
        }
        if saved.contains(Register::SP) {
            code.push(self.copy(stack, slot(slot::STACK)));
        }
        let registers = general(saved);
        if !registers.is_empty() {
            let bytes = Operand::number(self.bytes_of(registers.len()), Width::Word);
            code.push(word(DoubleOp::Add, bytes, Register::SP));
        }
        code.extend(runs(&registers).rev().flat_map(|run| self.push(run)));
        code
    }

    fn bytes_of(&self, registers: usize) -> u32 {
        registers as u32 * self.variant.width.bytes()
    }

    fn push(&self, run: &[Register]) -> Vec<Instruction> {
        let (width, count, highest) = (self.variant.width, run.len() as u8, run[run.len() - 1]);
        let one = |&register: &Register| Instruction::push(width, register.into());
        match width {
            Width::Address => vec![Instruction::PushMultiple {
                width,
                count,
                highest,
            }],
            _ => run.iter().rev().map(one).collect(),
        }
    }

    fn pop(&self, run: &[Register]) -> Vec<Instruction> {
        let (width, count, lowest) = (self.variant.width, run.len() as u8, run[0]);
        match width {
            Width::Address => vec![Instruction::PopMultiple {
                width,
                count,
                lowest,
            }],
            _ => run
                .iter()
                .map(|&one| Instruction::pop(width, one))
                .collect(),
        }
    }

    /// The one write that makes the new buffer the valid one.
    pub fn commit(&self) -> Instruction {
        mov(Register::SP, Operand::Absolute(self.valid))
    }

    /// Restores the registers that the save used, and returns to the firmware at `next`.
    pub fn leave(&self, saved: RegisterSet, copied: bool, next: Address) -> Vec<Instruction> {
        let registers = general(saved).into_iter().enumerate();
        let borrowed = registers.filter(|&(_, register)| copied && SCRATCH.contains(register));
        let slot = |index| Operand::Indexed(Register::SP, self.bytes_of(index).cast_signed());
        let mut code: Vec<_> = borrowed
            .map(|(index, r)| self.copy(slot(index), r))
            .collect();
        code.extend(
            self.guard()
                .map(|guard| mov(Operand::Absolute(self.protection), guard)),
        );
        code.extend(self.hand_back(saved, Operand::Absolute(self.stack), next));
        code
    }

    fn hand_back(&self, saved: RegisterSet, stack: Operand, next: Address) -> Vec<Instruction> {
        // A site that does not save SP has it as a constant.
        let stack = if saved.contains(Register::SP) {
            stack
        } else {
            pointer(self.stack)
        };
        let mut code = vec![self.copy(stack, Register::SP)];
        let unmask = |[enables, kept]: [Address; 2]| {
            mov(Operand::Absolute(kept), Operand::Absolute(enables))
        };
        code.extend(self.nmi_enables.map(unmask));
        if saved.contains(Register::SR) {
            code.push(mov(Operand::Absolute(self.status), Register::SR));
        }
        code.push(self.branch(next));
        code
    }
}
