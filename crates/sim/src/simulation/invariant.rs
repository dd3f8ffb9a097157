//! Calling the user's invariants, in a fork that leaves no trace in the run.

use super::{Event, Phase, Simulation, Trail};
use crate::setup::{HOOK_RETURN, Invariant};
use crate::{End, Stall};
use brownout_isa::{Instruction, Register, status};
use brownout_machine::{Access, Cpu, Hooks, Limits, Reaction, Stop};
use brownout_units::{Address, Cycles, Span};
use rustc_hash::FxHashSet;

/// An invariant hangs if it has not returned after this many cycles.
const LONGEST_CALL: Cycles = Cycles(10_000_000);

/// Hooks that collect the memory which an invariant reads before it writes it, and its path to a
/// failed assertion.
#[derive(Default)]
struct FirstReads {
    touched: FxHashSet<Address>,
    reads: Vec<Span>,
    trail: Trail,
}

impl Hooks for FirstReads {
    fn instruction(&mut self, pc: Address, instruction: &Instruction, cpu: &Cpu) {
        self.trail.instruction(pc, instruction, cpu);
    }

    fn read(&mut self, access: Access, _value: &mut u16, _cpu: &Cpu) -> Reaction {
        let new = access
            .span()
            .addresses()
            .filter(|&at| self.touched.insert(at));
        self.reads.extend(new.map(|at| Span::new(at, 1)));
        Reaction::default()
    }

    fn write(&mut self, access: Access, _old: u16, _new: u16, _cpu: &Cpu) -> Reaction {
        self.touched.extend(access.span().addresses());
        Reaction::default()
    }
}

/// What the simulation itself has read to judge the run: in invariants, and to number an arrival.
#[derive(Default)]
pub struct Inspection {
    /// The memory that the invariants have read before they wrote it.
    pub reads: Vec<Span>,
    /// The memory that an arrival was numbered by.
    pub compared: Vec<Span>,
    /// The number of instructions that the invariants have executed.
    pub steps: u64,
    /// Whether they have read bytes of a chip that a failure has torn.
    pub has_read_torn: bool,
}

impl Simulation {
    /// What has been looked at in the latest step.
    pub fn take_inspection(&mut self) -> Inspection {
        std::mem::take(&mut self.inspection)
    }

    /// Whether an invariant was broken at an end that the user has given, which may lie in the
    /// middle of an update.
    pub fn has_broken_invariant_at_goal(&self) -> bool {
        self.state.statistics.broke_at_goal
    }

    /// Calls the invariants at their place, if they are due, and ends the run if one is broken.
    pub(super) fn meet_invariants(&mut self) -> Option<Event> {
        let follows_failure = std::mem::take(&mut self.state.volatile.owes_invariants);
        let is_due = follows_failure || self.setup.options().invariant_at.is_some();
        let (end, place) = is_due.then(|| self.broken_invariant())??;
        Some(self.conclude_at(end, place))
    }

    /// The first invariant that is broken now, as an end with the address to blame.
    pub(super) fn broken_invariant(&mut self) -> Option<(End, Address)> {
        self.setup.invariants().first()?;
        if self.driver.is_steering {
            self.driver.wants_invariants = true;
            return None;
        }
        let (setup, mut reads) = (self.setup.clone(), FirstReads::default());
        let (mut steps, torn, mut has_read_torn) = (0, self.world().torn_read_count(), false);
        let mut doubts = Vec::new();
        let broken = setup.invariants().iter().find_map(|invariant| {
            reads.touched.clear();
            let (end, place) = self.on_fork(|fork| {
                let broken = fork.call(invariant, &mut reads, &mut steps);
                doubts.extend_from_slice(fork.world().board_doubts());
                has_read_torn |= fork.world().torn_read_count() > torn;
                broken
            })?;
            let is_assertion = matches!(end, End::Abort | End::Halt);
            let place = if is_assertion {
                reads.trail.assertion(place, setup.firmware())
            } else {
                place
            };
            Some((End::Invariant(invariant.entry, Box::new(end)), place))
        });
        doubts
            .into_iter()
            .for_each(|it| self.state.durable.world.doubt(it));
        self.inspection.reads = reads.reads;
        self.inspection.steps = steps;
        self.inspection.has_read_torn = has_read_torn;
        broken
    }

    /// Calls `invariant`, with interrupts off and the watchdog held, even if the run has ended.
    pub fn enter_invariant(&mut self, invariant: &Invariant) {
        // A four-byte return address works for both RET and RETA.
        let frame = self.machine.cpu().sp().offset(-4);
        self.machine.store(frame, &HOOK_RETURN.0.to_le_bytes());
        self.machine.hold(&[]);
        self.machine.hold_watchdog(true);
        let cpu = self.machine.cpu_mut();
        cpu.set(Register::SP, frame.0);
        cpu.set(
            Register::SR,
            u32::from(cpu.status() & !(status::GIE | status::CPUOFF)),
        );
        cpu.set(Register::PC, invariant.entry.0);
        cpu.arrived = false;
        (self.state.volatile.phase, self.state.is_in_invariant) = (Phase::Running, true);
        self.state.end = None;
    }

    /// Calls `invariant`, and returns how it fails, if it does. No interrupt, watchdog, failure or
    /// modelled runtime disturbs the call.
    fn call(
        &mut self,
        invariant: &Invariant,
        reads: &mut FirstReads,
        steps: &mut u64,
    ) -> Option<(End, Address)> {
        self.enter_invariant(invariant);
        reads
            .touched
            .extend(Span::new(self.machine.cpu().sp(), 4).addresses());
        let limits = Limits {
            pause: self.machine.now() + LONGEST_CALL,
            cut: Cycles::NEVER,
        };
        let mut latest = invariant.entry;
        while self.machine.cpu().pc() != HOOK_RETURN {
            latest = self.machine.cpu().pc();
            *steps += 1;
            let stop = self
                .machine
                .step(limits, &mut self.state.durable.world, reads);
            match stop {
                Some(Stop::Fault(fault)) => return Some((End::Fault(fault), fault.pc)),
                Some(Stop::Reset(cause)) => {
                    return Some((End::NoProgress(Stall::Resets(cause)), latest));
                }
                Some(Stop::Arrived) => _ = self.serve_invariant(reads),
                Some(Stop::Halted) => return Some((End::Halt, latest)),
                _ if self.machine.now() >= limits.pause => return Some((End::Halt, latest)),
                _ => {}
            }
            match self.state.end.take() {
                Some((End::Exit(_), _)) => {
                    return Some((End::Abort, self.return_address().0.offset(-2)));
                }
                Some(end) => return Some(end),
                None => {}
            }
        }
        let size = invariant.result_size.filter(|&size| size > 0)?;
        let mask = if size == 1 { 0xff } else { u32::MAX };
        let mut result = self.setup.result_registers(size > 2);
        let is_zero = result.all(|register| self.machine.cpu().get(register) & mask == 0);
        is_zero.then_some((End::Exit(Some(0)), latest))
    }

    /// Does what the host does at PC, and nothing that a runtime or an end would.
    pub(super) fn serve_invariant(&mut self, hooks: &mut dyn Hooks) -> Option<Event> {
        match self.setup.stops.roles(self.machine.cpu().pc()).service {
            Some(service) => self.provide(service, hooks),
            None => self.sense(hooks),
        }
    }
}
