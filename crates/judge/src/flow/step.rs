//! Propagates shadows through one step of a run: an instruction, an interrupt entry, a DMA transfer
//! or a call to the host.

use super::instruction::{Execution, status};
use super::{Shadow, cell};
use brownout_isa::{Instruction, Register};
use brownout_machine::{Access, AccessKind, Agent, Cpu, Hooks, Reach, Reaction};
use brownout_sim::Simulation;
use brownout_units::Address;

/// Records the instruction and the accesses of one step. The host's accesses are recorded only
/// where memory is watched.
#[derive(Default)]
pub struct Step {
    /// The instruction, with its address.
    pub instruction: Option<(Address, Instruction)>,
    /// The reads, in order.
    pub reads: Vec<Access>,
    /// The value of each read.
    values: Vec<u16>,
    /// The writes that landed, each with the value before and after.
    pub writes: Vec<(Access, u16, u16)>,
}

impl Hooks for Step {
    fn read(&mut self, access: Access, value: &mut u16, _cpu: &Cpu) -> Reaction {
        self.reads.push(access);
        self.values.push(*value);
        Reaction::default()
    }

    fn write(&mut self, access: Access, old: u16, new: u16, _cpu: &Cpu) -> Reaction {
        self.writes.push((access, old, new));
        Reaction::default()
    }

    fn instruction(&mut self, pc: Address, instruction: &Instruction, _cpu: &Cpu) {
        self.instruction = Some((pc, *instruction));
    }
}

impl Step {
    /// Empties the record for the next step.
    pub fn clear(&mut self) {
        self.instruction = None;
        self.reads.clear();
        self.values.clear();
        self.writes.clear();
    }
}

/// Applies steps to a shadow, reusing its buffers from one to the next.
pub struct Follower<S: Shadow> {
    loads: Vec<[S::Value; 2]>,
    stores: Vec<[S::Value; 2]>,
}

impl<S: Shadow> Default for Follower<S> {
    fn default() -> Self {
        Self {
            loads: Vec::new(),
            stores: Vec::new(),
        }
    }
}

impl<S: Shadow> Follower<S> {
    /// Applies `step` to `shadow`. `before` is the CPU at the start of the step, and `held` the
    /// number of writes that the runtime was holding back then.
    pub fn follow(
        &mut self,
        shadow: &mut S,
        step: &Step,
        (before, held): (&Cpu, usize),
        simulation: &Simulation,
    ) {
        self.loads.clear();
        self.stores.clear();
        for index in 0..held as u32 {
            let bytes = [0, 1].map(|byte| shadow.get(cell::HELD.start + 2 * index + byte));
            self.stores.push(bytes);
        }
        self.loads
            .extend(step.reads.iter().map(|&read| shadow.load(read)));
        match (&step.instruction, step.reads.first().map(|read| read.by)) {
            (Some((_, instruction)), _) => Execution {
                shadow,
                loads: &self.loads,
                stores: &mut self.stores,
                width: instruction.width(),
                operands: (before, &step.values),
            }
            .execute(instruction),
            (None, Some(Agent::Dma)) => self.stores.extend(&self.loads),
            (None, Some(Agent::Lea)) => self.consume_loads(shadow),
            (None, Some(Agent::Interrupt)) => self.enter_interrupt(shadow),
            (None, _) if held == 0 => self.serve(shadow, before, simulation),
            (None, _) => {}
        }
        let mut stores = self.stores.iter().copied();
        for &(access, ..) in &step.writes {
            let (bytes, machine) = (
                stores.next().unwrap_or([S::CONSTANT; 2]),
                simulation.machine(),
            );
            if access.by == Agent::Flash
                || machine.reach(access.address, AccessKind::Write) != Reach::Nothing
            {
                shadow.store(access, bytes);
            } else if machine.peripherals().programs_flash() {
                // The flash controller combines the old value with the new one, which uses both.
                for (cell, new) in cell::of_span(access.span()).zip(bytes) {
                    let old = shadow.get(cell);
                    [old, new].into_iter().for_each(|it| shadow.consume(it));
                }
            }
        }
        let still_held = stores.take(simulation.machine().held_writes().len());
        for (cell, byte) in cell::HELD.zip(still_held.flatten()) {
            shadow.set(cell, byte);
        }
    }

    fn consume_loads(&self, shadow: &mut S) {
        self.loads
            .iter()
            .flatten()
            .for_each(|&it| shadow.consume(it));
    }

    fn enter_interrupt(&mut self, shadow: &mut S) {
        self.consume_loads(shadow);
        for cell in cell::of_register(Register::SP) {
            let value = shadow.get(cell);
            shadow.consume(value);
        }
        let [low, high, _] = status(shadow);
        self.stores.extend([[S::CONSTANT; 2], [low, high]]);
        (0..cell::FLAGS.len()).for_each(|index| shadow.set(cell::of_flag(index), S::CONSTANT));
    }

    /// Applies the effect of a call to the host, unless the step was only sleep or the runtime's
    /// own work.
    fn serve(&self, shadow: &mut S, before: &Cpu, simulation: &Simulation) {
        let after = simulation.machine().cpu();
        if before.arrived || !after.arrived && after.pc() == before.pc() {
            return;
        }
        self.consume_loads(shadow);
        let call = simulation.host_call(before);
        let memory = call.reads.into_iter().flat_map(cell::of_span);
        for cell in cell::of_set(call.uses).chain(memory) {
            let value = shadow.get(cell);
            shadow.consume(value);
        }
        cell::of_set(call.defines).for_each(|cell| shadow.set(cell, S::CONSTANT));
    }
}
