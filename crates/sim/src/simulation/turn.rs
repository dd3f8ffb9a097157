//! Stepping a fork through the iterations of a loop, to see what it reads and writes.

use super::Simulation;
use brownout_device::{Device, RegionKind};
use brownout_isa::{Flow, Instruction, status};
use brownout_machine::{Access, Agent, Cpu, Hooks, Limits, Reaction, Snapshot};
use brownout_units::Address;
use brownout_world::{Source, World};
use rustc_hash::FxHashSet;
use std::cmp::Reverse;

/// The most peripheral registers that are tracked in one loop.
const MAX_REGISTERS: usize = 8;

/// What was seen in whole iterations of a loop that leaves the CPU and memory as they were.
#[derive(Clone, Default)]
pub(super) struct Loop {
    /// The first read of each peripheral register.
    pub(super) registers: Vec<Access>,
    /// The registers that it both reads and writes.
    pub(super) written: Vec<Address>,
    /// Whether it reads memory other than its own stack.
    pub(super) reads_memory: bool,
    /// The first read of a variable that it does not write itself.
    pub(super) memory: Option<Access>,
    /// The input that it reads last.
    pub(super) input: Option<Source>,
    /// Its lowest address.
    pub(super) head: Option<Address>,
    /// Its highest SP, and the lowest address that it executes with that SP. This names the loop
    /// the same way wherever it is entered.
    pub(super) outermost: Option<(Reverse<Address>, Address)>,
    pub(super) has_choice: bool,
    /// Whether an iteration changes data in FRAM, so that the loop is working and not waiting.
    pub(super) changes_fram: bool,
    pub(super) steps: u64,
    /// A digest of the addresses that it executes.
    pub(super) path: u64,
    pub(super) fate: Fate,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Fate {
    /// It may end.
    #[default]
    Open,
    /// Nothing that it reads will change, though other peripherals go on.
    ReadsSettled,
    /// Nothing at all will change.
    AllSettled,
}

/// The hooks that watch a stepped fork, and what they have seen.
pub(super) struct Turn<'a> {
    device: &'a Device,
    sp: Address,
    /// Bits to invert in each read of an address.
    flipped: Option<(Address, u16)>,
    is_interrupted: bool,
    pub(super) reads: Vec<Access>,
    pub(super) written: FxHashSet<Address>,
    pub(super) found: Loop,
}

impl Loop {
    /// The register that it polls. One that it writes itself is only being updated.
    pub(super) fn register(&self) -> Option<Address> {
        let mut read = self.registers.iter().map(|read| read.address);
        read.find(|address| !self.written.contains(address))
    }
}

impl Hooks for Turn<'_> {
    fn read(&mut self, access: Access, value: &mut u16, cpu: &Cpu) -> Reaction {
        let (address, registers) = (access.address, &mut self.found.registers);
        let region = self.device.region_at(address);
        let is_stack = (cpu.sp().0.saturating_sub(64)..self.sp.0).contains(&address.0);
        self.is_interrupted |= access.by != Agent::Cpu;
        if region.is_some_and(|region| region.kind == RegionKind::Peripherals) {
            if registers.iter().all(|read| read.address != address) {
                registers.push(access);
            }
        } else {
            self.found.reads_memory |= !is_stack;
            if !self.written.contains(&address) {
                self.reads.push(access);
            }
        }
        if let Some((_, bits)) = self.flipped.filter(|&(at, _)| at == address) {
            *value ^= bits;
        }
        Reaction::default()
    }

    fn write(&mut self, access: Access, old: u16, new: u16, cpu: &Cpu) -> Reaction {
        let is_fram =
            (self.device.region_at(access.address)).is_some_and(|it| it.kind.keeps_data());
        self.found.changes_fram |=
            is_fram && old != new && access.address.0.abs_diff(cpu.sp().0) > 64;
        self.written.extend(access.span().addresses());
        Reaction::default()
    }

    fn instruction(&mut self, pc: Address, instruction: &Instruction, cpu: &Cpu) {
        let (found, here) = (&mut self.found, (Reverse(cpu.sp()), pc));
        found.outermost = Some(found.outermost.map_or(here, |known| known.min(here)));
        found.head = Some(found.head.map_or(pc, |head| head.min(pc)));
        found.has_choice |= !matches!(instruction.flow(), Flow::Next | Flow::Jump(_));
        found.steps += 1;
        found.path = found.path.wrapping_mul(1_000_003) ^ u64::from(pc.0);
    }
}

impl Simulation {
    /// Steps a fork, and calls `sink` after each step until it returns false. `flipped` has bits to
    /// invert in each read of one address.
    pub(super) fn step_fork(
        &mut self,
        flipped: Option<(Address, u16)>,
        mut sink: impl FnMut(&Self, &Snapshot, &World, &Turn) -> bool,
    ) {
        let (start, setup) = (self.machine.snapshot(), self.setup.clone());
        let mut world = self.state.durable.world.clone();
        let mut turn = Turn {
            device: setup.device(),
            sp: self.machine.cpu().sp(),
            flipped,
            is_interrupted: false,
            reads: Vec::new(),
            written: FxHashSet::default(),
            found: Loop::default(),
        };
        while !self.status_has(status::CPUOFF)
            && (self.machine.step(Limits::NONE, &mut world, &mut turn)).is_none()
            && !turn.is_interrupted
            && turn.found.registers.len() <= MAX_REGISTERS
            && sink(self, &start, &world, &turn)
        {}
        self.machine.restore(&start);
    }
}
