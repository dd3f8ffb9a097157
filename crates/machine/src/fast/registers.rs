//! The commonest accesses to the peripherals' registers, which do without the stepper.
//!
//! If a register stays the same up to the deadline, the first read puts its value into the memory
//! cells and opens its read gates, until the fast path ends. So a loop that polls a flag runs as
//! fast as plain code. A write ends the fast path, since it may bring the deadline forward.

use super::access::Refusal;
use super::shape::{Action, Mode};
use crate::memory::PageNumber;
use crate::memory::gates::{IS_FRAM, SPACE};
use crate::meter::Metering;
use crate::{AccessKind, Limits, Machine};
use brownout_isa::{DoubleOp, Instruction, Operand, Width};
use brownout_units::{Cycles, Span};
use brownout_world::World;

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
        // Otherwise a jump into the page would fill its cells over the register's.
        self.memory.make_present(PageNumber::of(span.start));
        let cells = &mut self.memory.cells.0;
        for (at, byte) in span.indices().zip(value.to_le_bytes()) {
            let gate = cells[SPACE + at] & !IS_FRAM | AccessKind::Read.opening();
            for (at, new) in [(at, byte), (SPACE + at, gate)] {
                self.overlays
                    .push((at, std::mem::replace(&mut cells[at], new)));
            }
        }
        true
    }

    /// Executes the op at `index`, if it is a MOV, BIS or BIC of a CPU register or a constant to
    /// the register at `span`, and ends by the cut. Returns whether it has.
    #[inline(never)]
    pub(crate) fn write_register(
        &mut self,
        index: usize,
        span: Span,
        limits: Limits,
        world: &mut World,
    ) -> bool {
        let (op, address) = (&self.blocks.ops[index], span.start);
        let Action::Double {
            op: operation @ (DoubleOp::Mov | DoubleOp::Bis | DoubleOp::Bic),
            width: width @ (Width::Byte | Width::Word),
            source: source @ (Mode::Register | Mode::Value),
            ..
        } = op.shape().action
        else {
            return false;
        };
        let mut meter = self.state.meter;
        if self.is_metered() {
            meter.fetch(&op.fetch);
            if operation.reads_destination() {
                meter.read(address.0, false);
            }
            meter.write(address.0, false);
        }
        let stalled = self.wait_states() * u64::from(meter.stalls());
        let (state, peripherals) = (&mut self.state, &mut self.peripherals);
        let end = state.now + Cycles(u64::from(op.cycles) + stalled);
        if end > limits.cut
            || self.memory.is_watched(span, AccessKind::Read)
            || self.memory.is_watched(span, AccessKind::Write)
            || peripherals.awaits_crystal() && peripherals.tells_of_clocks(address)
        {
            return false;
        }
        let bits = match source {
            Mode::Register => state.cpu.registers[op.source as usize],
            _ => op.first,
        };
        let bits = (bits & width.mask()) as u16;
        let value = match operation {
            DoubleOp::Mov => bits,
            DoubleOp::Bis => peripherals.read(address, width, state.now, world) | bits,
            _ => peripherals.read(address, width, state.now, world) & !bits,
        };
        peripherals.write(address, width, value, end, world);
        state.activity += meter.take();
        (state.meter, state.now, state.from) = (meter, end, op.pc);
        state.instructions += 1;
        state.cpu.go_to(self.blocks.sites[index].destination);
        state.cpu.arrived = false;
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
