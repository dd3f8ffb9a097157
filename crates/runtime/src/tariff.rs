//! The code that a strategy runs between checkpoints, and its cycles.

use crate::code::{jump, time, wide_move, word};
use brownout_isa::{Condition, Core, DoubleOp, Instruction, Operand, Register, Width};
use brownout_units::{Address, Cycles};

// Which word, constant or register it is does not change the timing.
const WORD: Operand = Operand::Absolute(Address(0x4400));
const CONSTANT: Operand = Operand::Immediate(0x4400);
const POINTER: Register = Register::new(4);
const SCRATCH: Operand = Operand::Register(POINTER);
const ENTRY: Operand = Operand::Indexed(POINTER, 2);
const BRANCH: Instruction = jump(Condition::NotZero, Address(0));

/// The cycles of each piece of that code.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tariff {
    /// Comparing the latest sample of the voltage with the threshold.
    pub(crate) voltage_check: Cycles,
    /// Finding whether the target of a store is in a log.
    pub(crate) lookup: Cycles,
    /// Adding it.
    pub(crate) log_entry: Cycles,
    /// Writing one entry of a log to its address, and dropping it.
    pub(crate) apply_entry: Cycles,
    /// Putting an address and its word in a checkpoint.
    pub(crate) save_entry: Cycles,
    /// Writing a register to its slot, and noting that the slot is the newer of its two.
    pub(crate) spill: Cycles,
    /// Loading it again.
    pub(crate) reload: Cycles,
    /// Sending a word's writes to the other of its two slots.
    pub(crate) turn: Cycles,
    /// Copying one word between SRAM and FRAM.
    pub(crate) copy: Cycles,
}

impl Tariff {
    /// For `core`, with registers and addresses of `width`.
    pub(crate) fn new(core: Core, width: Width) -> Self {
        use DoubleOp::{Add, Bis, Bit, Cmp, Mov, Sub};
        let wide = |from, to| wide_move(width, from, to);
        let time = |code: &[Instruction]| time(core, code);
        let status = Operand::Register(Register::SR);
        let step = Operand::Constant(4);
        Self {
            voltage_check: time(&[
                word(Mov, status, WORD),
                word(Cmp, CONSTANT, WORD),
                BRANCH,
                word(Mov, WORD, status),
            ]),
            lookup: time(&[word(Bit, CONSTANT, ENTRY), BRANCH]),
            log_entry: time(&[
                word(Bis, CONSTANT, ENTRY),
                word(Mov, WORD, SCRATCH),
                wide(SCRATCH, ENTRY),
                word(Mov, Operand::Indirect(POINTER), ENTRY),
                word(Add, step, WORD),
            ]),
            apply_entry: time(&[
                wide(ENTRY, SCRATCH),
                word(Mov, ENTRY, ENTRY),
                word(Sub, step, WORD),
                BRANCH,
            ]),
            save_entry: time(&[
                wide(SCRATCH, ENTRY),
                word(Mov, Operand::Indirect(POINTER), ENTRY),
                word(Add, step, SCRATCH),
                BRANCH,
            ]),
            spill: time(&[wide(SCRATCH, WORD), word(Bis, CONSTANT, WORD)]),
            reload: time(&[wide(WORD, SCRATCH)]),
            turn: time(&[word(Bis, CONSTANT, WORD)]),
            copy: time(&[word(Mov, WORD, WORD)]),
        }
    }
}
