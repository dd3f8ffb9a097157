//! Reads of registers that stay the same up to the deadline.
//!
//! The first read puts the register's value into the memory cells and opens its read gates, until
//! the fast path ends. So a loop that polls a flag runs as fast as plain code.

use super::access::Refusal;
use crate::memory::gates::{IS_FRAM, MAY_READ, SPACE};
use crate::{AccessKind, Machine};
use brownout_isa::{DoubleOp, Instruction, Operand, Width};

/// The index of a cell that temporarily holds a register's byte or gate, with what it held before.
pub(crate) type Overlay = (usize, u8);

/// Whether `instruction` leaves memory alone. If it wrote to the register too, the fast path would
/// stop at that write anyway.
fn only_reads(instruction: Instruction) -> bool {
    matches!(instruction, Instruction::Double { op, destination, .. }
        if matches!(op, DoubleOp::Cmp | DoubleOp::Bit) || matches!(destination, Operand::Register(_)))
}

impl Machine {
    /// Opens the gates that refused the op at `index`, if it reads a register that stays the same
    /// up to the deadline.
    pub(super) fn admit_register(&mut self, refusal: Refusal, index: usize) -> bool {
        let (span, peripherals) = (refusal.span, &mut self.peripherals);
        let width = match span.length {
            1 => Width::Byte,
            2 => Width::Word,
            _ => return false,
        };
        let is_plain = self.blocks.sites[index].instruction.is_some_and(only_reads)
            && self.memory.map.is_among_registers(span.start)
            && !self.memory.is_watched(span, AccessKind::Read)
            && !(peripherals.awaits_crystal() && peripherals.tells_of_clocks(span.start));
        let read = || peripherals.read_steady(span.start, width, self.state.now);
        let Some(value) = is_plain.then(read).flatten() else {
            return false;
        };
        let cells = &mut self.memory.cells.0;
        for (at, byte) in span.indices().zip(value.to_le_bytes()) {
            let gate = cells[SPACE + at] & !IS_FRAM | MAY_READ;
            for (at, new) in [(at, byte), (SPACE + at, gate)] {
                self.overlays
                    .push((at, std::mem::replace(&mut cells[at], new)));
            }
        }
        true
    }

    /// Closes the gates that [`Self::admit_register`] opened.
    #[inline]
    pub(super) fn forget_registers(&mut self) {
        while let Some((at, old)) = self.overlays.pop() {
            self.memory.cells.0[at] = old;
        }
    }
}
