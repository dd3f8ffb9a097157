//! Dictated steps: a driver, such as symbolic execution, computes the values, while the machine
//! keeps the time and serves the peripherals.

use super::bus::{Bus, permission};
use crate::memory::Medium;
use crate::{AccessKind, Agent, Cpu, Machine};
use brownout_isa::{Instruction, Width, status};
use brownout_peripherals::Transfer;
use brownout_units::Address;
use brownout_world::World;

/// What an instruction or an item of DMA is to do. Each access is to a byte or a word.
#[derive(Default)]
pub struct Dictation {
    /// The registers after an instruction.
    pub cpu: Cpu,
    /// How often it is repeated.
    pub times: u32,
    /// Its reads.
    pub reads: Vec<(Address, Width)>,
    /// Its writes.
    pub writes: Vec<(Address, Width, u32)>,
}

/// The next step.
#[derive(Clone, Copy, Debug)]
pub enum Upcoming {
    /// This instruction.
    Instruction(Instruction),
    /// This transfer by a peripheral.
    Transfer(Transfer),
    /// The entry to the interrupt with this vector.
    Interrupt(Address),
    /// The arrival at a stop.
    Arrival,
    /// Sleep, or a fault.
    Other,
}

/// What an access meets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The memory at this address, which is in no mirror.
    Memory(Address),
    /// A peripheral.
    Register,
    /// Vacant space, or memory that refuses it.
    Nothing,
}

impl Machine {
    /// Brings the peripherals up to now, and says what [`step`](Self::step) will do.
    pub fn upcoming(&mut self, world: &mut World) -> Upcoming {
        self.tell_sleep_bits();
        self.peripherals.advance(self.state.now, world);
        world.take_attention();
        let (cpu, is_asleep) = (self.state.cpu, self.state.cpu.has(status::CPUOFF));
        match (self.peripherals.next_transfer(), self.pending_interrupt()) {
            (Some(transfer), _) => Upcoming::Transfer(transfer),
            (_, Some(vector)) if is_asleep || !(cpu.eint_shadow || cpu.arrived) => {
                Upcoming::Interrupt(vector)
            }
            _ if is_asleep => Upcoming::Other,
            _ if !cpu.arrived && self.stops.contains(&cpu.pc()) => Upcoming::Arrival,
            _ => self.fetch().map_or(Upcoming::Other, Upcoming::Instruction),
        }
    }

    /// What an access to `address` would meet now.
    #[inline]
    pub fn reach(&self, address: Address, kind: AccessKind) -> Reach {
        match self.memory.map.resolve(address) {
            (_, Medium::Peripherals) => Reach::Register,
            (_, Medium::Fixed) if kind == AccessKind::Write => Reach::Nothing,
            (address, medium)
                if medium.is_memory() && self.peripherals.permits(address, permission(kind)) =>
            {
                Reach::Memory(address)
            }
            _ => Reach::Nothing,
        }
    }

    /// Whether `address` outlives a failure, but held garbage when power first came.
    #[inline]
    pub fn starts_as_garbage(&self, address: Address) -> bool {
        let map = &self.memory.map;
        map.medium(address)
            == Medium::Fram {
                starts_as_garbage: true,
            }
            && !map.programmed.contains(address)
    }

    /// Makes the next instruction or item of DMA do what `dictation` says. The previous dictation
    /// is swapped into it, to reuse its buffers.
    pub fn dictate(&mut self, dictation: &mut Dictation) {
        std::mem::swap(&mut self.dictation, dictation);
        self.is_dictated = true;
    }

    /// Cancels the dictation, and returns whether it was still unused.
    pub fn withdraw_dictation(&mut self) -> bool {
        std::mem::take(&mut self.is_dictated)
    }

    /// Makes the dictated reads and gathers the dictated writes. Returns the registers afterwards,
    /// and how often the instruction is repeated.
    #[cold]
    pub(super) fn follow_dictation(&mut self, by: Agent, bus: &mut Bus<'_>) -> (Cpu, u32) {
        let dictation = std::mem::take(&mut self.dictation);
        for &(address, width) in &dictation.reads {
            self.read(address, width, by, bus);
        }
        for &(address, width, value) in &dictation.writes {
            self.write(address, width, value, by);
        }
        (self.dictation, self.is_dictated) = (dictation, false);
        (self.dictation.cpu, self.dictation.times)
    }
}
