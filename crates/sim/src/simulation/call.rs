//! The call that has just entered a function which the host stands in for.

use super::host::RESULT;
use super::{Event, Simulation};
use crate::End;
use crate::setup::Service;
use brownout_isa::{Flow, Instruction, Operand, Register, RegisterSet, Width};
use brownout_machine::Cpu;
use brownout_units::{Address, Span};

/// What the host reads and changes when it serves a call, besides the accesses that hooks are
/// shown.
#[derive(Clone, Copy, Debug, Default)]
pub struct HostCall {
    /// The registers that it looks at.
    pub uses: RegisterSet,
    /// The memory that it reads: a return address, and a buffer that is sent.
    pub reads: [Span; 2],
    /// The registers that it gives a result in.
    pub defines: RegisterSet,
}

impl Simulation {
    /// What the host has just done for the call at which the CPU stood `before`.
    pub fn host_call(&self, before: &Cpu) -> HostCall {
        let mut call = HostCall::default();
        match self.setup.stops.roles(before.pc()).service {
            Some(Service::Exit(status)) => call.uses = status.into_iter().collect(),
            Some(Service::SystemCall(_)) => {
                (call.uses, call.defines) = (RegisterSet::range(13, 14), RESULT.into());
            }
            Some(Service::Abort | Service::DebuggerIo(_)) | None => {}
        }
        if let Some(&(_, source)) = self.sensors.iter().find(|it| it.0 == before.pc()) {
            let results = self.setup.result_registers(self.returns_long(source));
            call.defines = results.collect();
        }
        if !call.defines.is_empty() {
            call.uses |= RegisterSet::of(Register::SP);
            call.reads[0] = Span::between(before.sp(), self.machine.cpu().sp());
        }
        if let Some(message) = self.message_at(before) {
            let pointer = Some(self.setup.argument_registers()[0]);
            let pointer = pointer.filter(|_| !message.buffer.is_empty());
            call.uses |= RegisterSet::from_iter(message.registers.into_iter().chain(pointer));
            call.reads[1] = message.buffer;
        }
        call
    }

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
        // The last word of a CALL can look like a CALLA, and the reverse, so prefer the call whose
        // target is here. After a tail call, neither has that target.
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

    /// Returns from the call that has just been made, with `results` in their registers.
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

    /// Ends the run, and blames the call. The call's last word has its source line, however long
    /// the call is.
    pub(super) fn conclude_at_call(&mut self, end: End) -> Event {
        self.conclude_at(end, self.return_address().0.offset(-2))
    }
}
