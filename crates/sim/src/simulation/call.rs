//! The call that has just entered a function which the host stands in for.

use super::{Event, Simulation};
use crate::End;
use brownout_isa::{Flow, Instruction, Operand, Register, Width};
use brownout_units::Address;

impl Simulation {
    /// Where the call that has just been made returns to, and the width of that stacked address.
    pub fn return_address(&self) -> (Address, Width) {
        let (memory, cpu) = (self.machine.memory(), self.machine.cpu());
        let word = |offset| u32::from(memory.word(cpu.sp().offset(offset)));
        let near = (Address(word(0)), Width::Word);
        let far = (Address((word(2) & 0xf) << 16 | word(0)), Width::Address);
        let leads_here = |call: Instruction| match call {
            Instruction::Call {
                target: Operand::Register(register),
                ..
            } => cpu.get(register) == cpu.pc().0,
            _ => call.flow() == Flow::Call(cpu.pc()),
        };
        // The last word of a CALL can look like a CALLA, and the reverse. After a tail call, neither leads here.
        let certain = [far, near]
            .into_iter()
            .find(|&to| self.calls_before(to).any(leads_here));
        certain.unwrap_or_else(|| self.calls_before(far).next().map_or(near, |_| far))
    }

    /// The calls of `width` that could end at `end`.
    fn calls_before(&self, (end, width): (Address, Width)) -> impl Iterator<Item = Instruction> {
        [-4, -2].into_iter().filter_map(move |back| {
            let start = end.offset(back);
            let call = self.machine.instruction_at(start).ok()?;
            let is_call = matches!(call, Instruction::Call { .. }) && call.width() == width;
            (is_call && call.after(start) == end).then_some(call)
        })
    }

    /// Returns from it, with `results` in their registers.
    pub(super) fn return_with(
        &mut self,
        results: impl IntoIterator<Item = (Register, u32)>,
    ) -> Event {
        let (caller, width) = self.return_address();
        let cpu = self.machine.cpu_mut();
        for (register, value) in results {
            cpu.set(register, value);
        }
        cpu.set(Register::SP, cpu.sp().offset(width.bytes().cast_signed()).0);
        cpu.set(Register::PC, caller.0);
        cpu.arrived = false;
        Event::Paused
    }

    /// Ends the run, and blames the call. Its last word belongs to its line, whatever its length.
    pub(super) fn conclude_at_call(&mut self, end: End) -> Event {
        self.conclude_at(end, self.return_address().0.offset(-2))
    }
}
