//! Spilled registers, which are copied to FRAM as they are written.
//!
//! Each register has two slots. The last checkpoint names one, and spills go to the other, so they
//! never overwrite what a restore needs. A commit swaps the slots of the registers that were
//! spilled.

use crate::mechanism::{Participation, Privileged};
use crate::placement::Placement;
use crate::{Checkpoint, Mechanism, Plan, Program};
use brownout_firmware::NameError;
use brownout_isa::{Register, RegisterSet};
use brownout_machine::{Machine, Spills};
use brownout_units::{Address, Cycles, hash_of};
use std::hash::{Hash, Hasher};

#[derive(Clone, Default)]
pub(crate) struct Slots {
    values: [[u32; 2]; 16],
    /// The registers whose second slot is the checkpoint's.
    turned: RegisterSet,
    /// The registers that were spilled since the checkpoint.
    spilled: RegisterSet,
    /// The registers that have not been used or written since a restore, and so are not yet
    /// reloaded.
    unloaded: RegisterSet,
}

/// The hash is empty, because [`Privileged::values`] covers the state.
impl Hash for Slots {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Slots {
    fn committed(&self, register: Register) -> usize {
        self.turned.contains(register).into()
    }

    fn store(&mut self, register: Register, value: u32) {
        self.values[register.index()][1 - self.committed(register)] = value;
        self.spilled |= register;
    }

    fn value(&self, register: Register) -> u32 {
        self.values[register.index()][self.committed(register)]
    }
}

impl Mechanism for Slots {
    fn commit(&mut self) {
        let spilled = std::mem::take(&mut self.spilled);
        self.turned = (self.turned | spilled) - (self.turned & spilled);
    }

    fn lose_power(&mut self) {
        (self.spilled, self.unloaded) = Default::default();
    }
}

impl Privileged for Slots {
    fn prepare(&mut self, _: &Program, _: &mut Placement) -> Result<Participation, NameError> {
        Ok(Participation::STEADY)
    }

    /// Makes the reloads and the spills.
    fn after_instruction(
        &mut self,
        plan: &Plan,
        pc: Address,
        [uses, defines]: [RegisterSet; 2],
        machine: &Machine,
    ) -> Cycles {
        let (loads, stores) = (self.unloaded & uses, plan.spilled_after(pc, defines));
        self.unloaded -= uses | defines;
        (stores.registers()).for_each(|it| self.store(it, machine.cpu().get(it)));
        let costs = plan.program().costs();
        Cycles(costs.reload * loads.len() as u64 + costs.spill * stores.len() as u64)
    }

    fn take_spills(&mut self, spills: &Spills) {
        let mut stored = spills.stored;
        while stored != 0 {
            let register = Register::new(stored.trailing_zeros() as u8);
            self.store(register, spills.values[register.index()]);
            stored &= stored - 1;
        }
    }

    fn unloaded(&self) -> RegisterSet {
        self.unloaded
    }

    /// A checkpoint holds one more word, which says which slot of each register is valid.
    fn add_to(&self, plan: &Plan, checkpoint: &mut Checkpoint, _: bool) {
        let copy = Cycles(plan.program().costs().copy);
        checkpoint.price.save += copy;
        checkpoint.price.restore += copy;
    }

    /// Sets the registers at once. Each reload is paid for at the register's first use.
    fn restored(&mut self, checkpoint: &Checkpoint, machine: &mut Machine) {
        for register in checkpoint.in_slots.registers() {
            machine.cpu_mut().set(register, self.value(register));
        }
        self.unloaded = checkpoint.in_slots;
    }

    /// Hashes the live registers that have yet to be reloaded, and each live register whose slot
    /// for the next commit holds a different value.
    fn values(&self, plan: &Plan, machine: &Machine) -> u64 {
        let live = plan.live_in_slots(machine.cpu().pc());
        let lagging = live.registers().filter_map(|register| {
            let slot = self.committed(register) ^ usize::from(self.spilled.contains(register));
            let value = self.values[register.index()][slot];
            (value != machine.cpu().get(register)).then_some((register, value))
        });
        hash_of(&(self.unloaded & live, lagging.collect::<Vec<_>>()))
    }

    fn slot(&self, register: Register) -> Option<u32> {
        Some(self.value(register))
    }
}
