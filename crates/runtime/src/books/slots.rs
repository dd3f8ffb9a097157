//! Registers that are kept in FRAM as they are written.
//!
//! Each has two slots. The last checkpoint names one; spills go to the other, so they never
//! overwrite what a restore needs. A commit turns over those that were spilled.

use brownout_isa::{Register, RegisterSet};
use brownout_machine::Cpu;
use brownout_units::hash_of;

#[derive(Clone, Default)]
pub(super) struct Slots {
    values: [[u32; 2]; 16],
    /// The registers whose second slot is the checkpoint's.
    turned: RegisterSet,
    /// Those spilled since the checkpoint.
    spilled: RegisterSet,
    /// Those that have not been used or written since a restore.
    unloaded: RegisterSet,
}

impl Slots {
    fn committed(&self, register: Register) -> usize {
        self.turned.contains(register).into()
    }

    /// The value that a restore gives `register`, if its checkpoint leaves it to its slot.
    pub(super) fn value(&self, register: Register) -> u32 {
        self.values[register.index()][self.committed(register)]
    }

    /// Those of `live` that have yet to be loaded, and the next slot of each that it does not hold.
    pub(super) fn fingerprint(&self, live: RegisterSet, cpu: &Cpu) -> u64 {
        let lagging = live.registers().filter_map(|register| {
            let slot = self.committed(register) ^ usize::from(self.spilled.contains(register));
            let value = self.values[register.index()][slot];
            (value != cpu.get(register)).then_some((register, value))
        });
        hash_of(&(self.unloaded & live, lagging.collect::<Vec<_>>()))
    }

    pub(super) fn spill(&mut self, registers: RegisterSet, cpu: &Cpu) {
        for register in registers.registers() {
            self.values[register.index()][1 - self.committed(register)] = cpu.get(register);
        }
        self.spilled |= registers;
    }

    /// Says which of `uses` have to be loaded first.
    pub(super) fn touch(&mut self, uses: RegisterSet, defines: RegisterSet) -> RegisterSet {
        let loads = self.unloaded & uses;
        self.unloaded -= uses | defines;
        loads
    }

    pub(super) fn commit(&mut self) {
        let spilled = std::mem::take(&mut self.spilled);
        self.turned = (self.turned | spilled) - (self.turned & spilled);
    }

    /// Gives `registers` the values of the checkpoint's slots. Each is paid for at its first use.
    pub(super) fn restore(&mut self, registers: RegisterSet, cpu: &mut Cpu) {
        for register in registers.registers() {
            cpu.set(register, self.value(register));
        }
        self.unloaded = registers;
    }

    pub(super) fn lose_power(&mut self) {
        (self.spilled, self.unloaded) = Default::default();
    }
}
