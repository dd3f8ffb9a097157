//! Forks of a machine.

use crate::machine::State;
use crate::memory::SavedMemory;
use crate::{Cpu, Image, Machine, Surprise, Write};
use brownout_peripherals::Peripherals;
use brownout_units::{Address, Cycles, Span};

/// A machine at one moment. Snapshots share the pages of memory that they have in common.
#[derive(Clone)]
pub struct Snapshot {
    state: State,
    peripherals: Peripherals,
    memory: SavedMemory,
    surprise: Option<Surprise>,
}

impl Snapshot {
    /// The registers.
    pub fn cpu(&self) -> &Cpu {
        &self.state.cpu
    }

    /// The powered cycles since the first boot.
    pub fn now(&self) -> Cycles {
        self.state.now
    }

    /// The writes that were held back.
    pub fn held_writes(&self) -> &[Write] {
        &self.state.writes
    }

    /// The peripherals.
    pub fn peripherals(&self) -> &Peripherals {
        &self.peripherals
    }

    /// The memory.
    pub fn memory(&self) -> &Image {
        &self.memory.image
    }
}

impl Machine {
    /// All of the machine but its stops and its expectations. It takes time in
    /// proportion to the pages written since the last one, and to the first-access log.
    pub fn snapshot(&mut self) -> Snapshot {
        Snapshot {
            state: self.state.clone(),
            peripherals: self.peripherals.clone(),
            memory: self.memory.save(),
            surprise: self.guard.surprise,
        }
    }

    /// Goes back to a snapshot of this machine, or of one with the same device, layout and image.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.state.clone_from(&snapshot.state);
        self.peripherals.clone_from(&snapshot.peripherals);
        self.memory.restore(&snapshot.memory);
        self.guard.surprise = snapshot.surprise;
    }

    /// The addresses, in order, at which memory differs from that of `snapshot`.
    pub fn differences(&self, snapshot: &Snapshot) -> impl Iterator<Item = Address> {
        self.memory.all_differences(&snapshot.memory, true)
    }

    /// The differences within `span`, in time proportional to its length.
    pub fn differences_in(&self, snapshot: &Snapshot, span: Span) -> impl Iterator<Item = Address> {
        self.memory.differences(&snapshot.memory, span)
    }

    /// The differences in non-volatile memory, in time proportional to the pages that the two do
    /// not share.
    pub fn lasting_differences(&self, snapshot: &Snapshot) -> impl Iterator<Item = Address> {
        self.memory.all_differences(&snapshot.memory, false)
    }
}
