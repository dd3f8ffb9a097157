//! The code that a strategy runs between checkpoints, and its cycles.

use crate::Variant;
use crate::code::{Code, Direction, jump, time, wide_move, word};
use brownout_isa::{Condition, Core, DoubleOp, Instruction, Operand, Register};
use brownout_units::Address;

// Stand-in operands. The timing does not depend on which word, constant or register is used.
const WORD: Operand = Operand::Absolute(Address(0x4400));
const CONSTANT: Operand = Operand::Immediate(0x4400);
const POINTER: Register = Register::new(4);
const SCRATCH: Operand = Operand::Register(POINTER);
const ENTRY: Operand = Operand::Indexed(POINTER, 2);
const BRANCH: Instruction = jump(Condition::NotZero, Address(0));

/// The cycles that the built-in strategies pay for each piece of their work between checkpoints.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Costs {
    /// Comparing the latest sample of the voltage with the threshold.
    pub voltage_check: u64,
    /// Finding whether the target of a store is in a log.
    pub lookup: u64,
    /// Adding the target of a store to a log.
    pub log_entry: u64,
    /// Writing one entry of a log to its address, and dropping it.
    pub apply_entry: u64,
    /// Putting an address and its word in a checkpoint.
    pub save_entry: u64,
    /// Writing a register to its slot, and noting that the slot is the newer of its two.
    pub spill: u64,
    /// Loading a register from its slot.
    pub reload: u64,
    /// Redirecting a word's writes to the other of its two slots.
    pub turn: u64,
    /// Copying one word between SRAM and FRAM.
    pub copy: u64,
    /// Copying one word of many, in a loop.
    pub copy_in_loop: u64,
    /// Leaving the firmware's code to decrement a countdown, and coming back.
    pub count_down: u64,
    /// Not cycles: the bytes of an address and its word in a log.
    pub entry_bytes: u64,
}

impl Costs {
    pub(crate) fn new(core: Core, variant: Variant) -> Self {
        let (code, width) = (Code::unplaced(variant), variant.width);
        use DoubleOp::{Add, Bis, Bit, Cmp, Mov, Sub};
        let wide = |from, to| wide_move(width, from, to);
        let time = |code: &[Instruction]| time(core, code).0;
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
            copy_in_loop: time(&code.copy_words(Direction::Save, code.valid)),
            count_down: time(&[word(Sub, CONSTANT, WORD), BRANCH])
                + 3 * time(&[code.branch(code.valid)]),
            entry_bytes: u64::from(width.bytes()) + 2,
        }
    }
}
