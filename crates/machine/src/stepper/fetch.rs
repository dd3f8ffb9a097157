//! Getting instructions out of memory.

use crate::meter::{Fetch, Metering};
use crate::{FaultKind, Machine};
use brownout_isa::{Condition, Instruction, Width, decode};
use brownout_peripherals::{Permission, vacant};
use brownout_units::{Address, Span};

impl Machine {
    /// The instruction at PC.
    pub(super) fn fetch(&mut self) -> Result<Instruction, FaultKind> {
        let pc = self.state.cpu.pc();
        let instruction = self.decode_at(pc)?;
        if self.peripherals.is_plain(pc, Permission::Execute)
            || self.peripherals.request(pc, Permission::Execute, pc)
        {
            return Ok(instruction);
        }
        // A refused read gives the vacant word, which is a jump to itself.
        Ok(Instruction::Jump {
            condition: Condition::Always,
            target: pc,
        })
    }

    /// The instruction at `pc` and whether it is in FRAM, if it lies in one kind of plain memory
    /// and may run.
    pub(crate) fn fetch_plainly(&mut self, pc: Address) -> Option<(Instruction, bool)> {
        let instruction = self.decode_at(pc).ok()?;
        let (medium, end) = (self.memory.map.medium(pc), pc.0 + instruction.size());
        let is_alike = (pc.0..end)
            .step_by(2)
            .all(|word| self.memory.map.medium(Address(word)) == medium);
        let is_plain = medium.is_memory() && is_alike && end < self.state.cpu.register_mask;
        // Whether a word that equals the garbage is code depends on its neighbours, whose changes a
        // block would not see.
        let is_settled = !self.memory.equals_garbage(pc, medium);
        (is_plain && is_settled && self.peripherals.is_plain(pc, Permission::Execute))
            .then_some((instruction, medium.is_fram()))
    }

    fn decode_at(&mut self, pc: Address) -> Result<Instruction, FaultKind> {
        let memory = &mut self.memory;
        let (first, medium) = memory.map.resolve(pc);
        memory.fetch(first);
        if !medium.is_memory() || pc.0 % 2 == 1 || memory.is_unwritten(first, medium) {
            return Err(FaultKind::WildJump);
        }
        let word = |address: Address| match memory.map.resolve(address) {
            (address, medium) if medium.is_memory() => memory.fetch(address),
            _ => vacant(address, Width::Word),
        };
        decode(self.core, pc, word).map_err(|illegal| FaultKind::IllegalInstruction(illegal.word))
    }

    #[inline]
    pub(super) fn meter_fetch(&mut self, pc: Address, size: u32) {
        if self.is_metered() {
            let (address, medium) = self.memory.map.resolve(pc);
            self.state
                .meter
                .fetch(&Fetch::of(Span::new(address, size), medium.is_fram()));
        }
    }
}
