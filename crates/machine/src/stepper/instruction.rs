//! The machine as the [`Processor`] that an instruction executes on.

use super::bus::Bus;
use crate::{Agent, Cpu, Machine};
use brownout_isa::{Flags, Instruction, Numbers, Processor, Register, Width, execute, status};
use brownout_units::{Address, Cycles};

struct Execution<'a, 'b> {
    machine: &'a mut Machine,
    bus: &'a mut Bus<'b>,
    /// The registers as they become.
    cpu: Cpu,
}

impl Machine {
    /// Makes the reads and gathers the writes of the instruction at PC. It gives the registers
    /// afterwards, and the cycles before wait states.
    #[inline]
    pub(super) fn execute(
        &mut self,
        instruction: &Instruction,
        bus: &mut Bus<'_>,
    ) -> (Cpu, Cycles) {
        let (cpu, core) = (self.state.cpu, self.core);
        let (mut after, times) = match self.is_dictated {
            true => self.follow_dictation(Agent::Cpu, bus),
            false => {
                let mut execution = Execution {
                    machine: self,
                    bus,
                    cpu,
                };
                let times = execute(&mut execution, core, cpu.pc(), instruction);
                (execution.cpu, times)
            }
        };
        // After RETI, a pending interrupt is taken with no instruction between.
        after.eint_shadow =
            after.has(status::GIE) && !cpu.has(status::GIE) && *instruction != Instruction::Reti;
        (after, instruction.cycles_repeated(core, times))
    }
}

impl Processor for Execution<'_, '_> {
    type Values = Numbers;

    #[inline]
    fn values(&self) -> Numbers {
        Numbers
    }

    #[inline]
    fn get(&mut self, register: Register) -> u32 {
        self.cpu.get(register)
    }

    #[inline]
    fn set(&mut self, register: Register, value: u32) {
        self.cpu.set(register, value);
    }

    #[inline]
    fn flags(&mut self) -> Flags {
        self.cpu.flags
    }

    #[inline]
    fn set_flags(&mut self, flags: Flags) {
        self.cpu.flags = flags;
    }

    #[inline]
    fn read(&mut self, address: u32, width: Width) -> u32 {
        self.machine
            .read(Address(address), width, Agent::Cpu, self.bus)
    }

    #[inline]
    fn write(&mut self, address: u32, width: Width, value: u32) {
        self.machine
            .write(Address(address), width, value, Agent::Cpu);
    }

    #[inline]
    fn go_to(&mut self, target: u32) {
        self.cpu.go_to(self.machine.landing(target));
    }

    #[inline]
    fn known(&mut self, word: u32) -> u32 {
        word
    }

    #[inline]
    fn is_true(&mut self, bit: bool) -> bool {
        bit
    }
}
