//! The fast path.
//!
//! `lowering` predecodes instructions into `blocks` of `op`s. Each op has a `shape`, for which one
//! of the `handlers` is compiled; `fusion` joins neighbours, and `dispatch` goes from each to the
//! next. Cycles and instructions are counted by block, against one deadline; of the block that
//! holds the deadline, only the ops that end in time are run.
//!
//! Ops change only the CPU's registers and plain memory, and can clear GIE but not set it. So no
//! interrupt, reset or transfer becomes due while they run. Four short cuts save leaving them for
//! the stepper, which does all the rest: `interception` shows a runtime its accesses, `waiting`
//! skips the iterations of polls and delays, `registers` makes the commonest accesses to
//! peripherals, and `copy` moves DMA's blocks.

mod access;
mod blocks;
mod copy;
mod dispatch;
mod fusion;
mod handlers;
mod interception;
mod lowering;
mod op;
mod pairs;
mod registers;
mod shape;
mod spills;
mod stops;
mod waiting;

pub(crate) use blocks::Blocks;
pub(crate) use interception::Interception;
pub(crate) use registers::Overlay;
pub(crate) use spills::SpillRule;
pub use spills::Spills;
pub(crate) use waiting::Iteration;

use crate::memory::Medium;
use crate::meter::Meter;
use crate::{Hooks, Machine};
use access::Refusal;
use blocks::Site;
use brownout_units::{Address, Cycles, Span};
use dispatch::{Engine, Exit};
use op::{CYCLE, Fuel, Op};

/// The most cycles in one pass, so that the counts in the fuel and the meter cannot overflow.
const MAX_FAST_CYCLES: u64 = 0x1000;
/// No instruction makes more accesses per cycle than this. Wait states are added from the meter
/// afterwards, so the fuel leaves time for every access to wait.
const MOST_STALLS_PER_CYCLE: u64 = 2;

/// An [`Exit`], with the op that it refers to.
enum Ending {
    Before(usize, Option<Refusal>),
    Taken(usize),
    Computed(usize, u32),
}

/// What is to happen after the fast path.
pub(crate) enum Handover {
    /// The stepper executes the next instruction, which is that of this op. Op 0 has none.
    Step(usize),
    /// The same, unless it is a [simple write](Machine::write_register) to this register.
    Register(usize, Span),
    /// A stop was reached before the deadline.
    Arrival,
    /// The deadline was reached, or code that the fast path cannot fetch.
    Boundary,
}

impl Machine {
    /// Executes instructions that end by `deadline`, which is still ahead.
    #[inline(never)]
    pub(crate) fn run_fast_path(&mut self, deadline: Cycles, hooks: &mut dyn Hooks) -> Handover {
        let handover = self.run_blocks(deadline, hooks);
        self.forget_registers();
        handover
    }

    #[inline(always)]
    fn run_blocks(&mut self, deadline: Cycles, hooks: &mut dyn Hooks) -> Handover {
        if self.memory.has_changed_code() {
            self.forget_changed_code();
        }
        let Some(mut at) = self.op_at(self.state.cpu.pc()) else {
            return Handover::Step(0);
        };
        if self.state.cpu.arrived && self.blocks.ops[at].is_arrival() {
            at += 1;
        }
        self.iteration = None;
        loop {
            let (from, to, op) = match self.run_from(at, deadline, hooks) {
                Ending::Before(op, refusal) => {
                    let (pc, map) = (self.blocks.ops[op].pc, &self.memory.map);
                    let register =
                        refusal.filter(|it| map.medium(it.span.start) == Medium::Peripherals);
                    if match register {
                        Some(refusal) => self.admit_register(refusal, op),
                        None => refusal.is_some_and(|it| self.admit(it, pc)),
                    } {
                        at = op;
                        continue;
                    }
                    self.state.cpu.go_to(pc);
                    if self.state.now >= deadline {
                        return Handover::Boundary;
                    } else if !self.blocks.ops[op].is_arrival() {
                        return register
                            .map_or(Handover::Step(op), |it| Handover::Register(op, it.span));
                    } else if !hooks.pass_stop(self) {
                        return Handover::Arrival;
                    }
                    at = op + 1;
                    continue;
                }
                Ending::Taken(branch) => {
                    let Site {
                        destination, wait, ..
                    } = self.blocks.sites[branch];
                    let op = self.op_at(destination);
                    match wait.filter(|it| op == Some(it.head())) {
                        Some(wait) => self.skip_iterations(wait, deadline),
                        None => self.blocks.ops[branch].first = op.unwrap_or(0) as u32,
                    }
                    (self.blocks.ops[branch].pc, destination, op)
                }
                Ending::Computed(transfer, target) => {
                    let (from, to) = (self.blocks.ops[transfer].pc, self.landing(target));
                    (from, to, self.follow_edge(from, to))
                }
            };
            self.state.from = from;
            self.state.cpu.go_to(to);
            let Some(op) = op else {
                return Handover::Boundary;
            };
            at = op;
        }
    }

    #[cold]
    fn forget_changed_code(&mut self) {
        while let Some(address) = self.memory.take_changed_code() {
            self.blocks.forget(address);
        }
        if self.blocks.is_full() {
            self.blocks.clear();
        }
    }

    #[inline(never)]
    fn follow_edge(&mut self, from: Address, to: Address) -> Option<usize> {
        self.blocks
            .live(self.blocks.edges.find(from.0, to.0))
            .or_else(|| {
                let is_expected = self.guard.check_edge(from, to);
                let op = self.op_at(to)?;
                if is_expected {
                    self.blocks.edges.insert(from, to, op);
                }
                Some(op)
            })
    }

    /// Runs the ops from `start` on until they exit, and adds up their cycles, instructions and
    /// accesses.
    #[inline(always)]
    fn run_from(&mut self, start: usize, deadline: Cycles, hooks: &mut dyn Hooks) -> Ending {
        let (wait_states, is_metered) = (self.wait_states(), self.is_metered());
        let (state, ops) = (&mut self.state, self.blocks.ops.as_slice());
        let mut allowed = (deadline - state.now).0;
        if wait_states > 0 {
            allowed /= 1 + MOST_STALLS_PER_CYCLE * wait_states;
        }
        let allowed = allowed.min(MAX_FAST_CYCLES);
        let fuel = allowed as Fuel * CYCLE;
        let spare = fuel - ops[start].rest;
        let mut window = &ops[start..];
        if spare < 0 {
            window = &window[window[0].to_twin.into()..];
            let is_in_time = |op: &&Op| spare + op.rest - op.cost() >= 0;
            window = &window[..=window.iter().take_while(is_in_time).count()];
        }
        let mut engine = Engine {
            cpu: state.cpu,
            cells: &mut self.memory.cells.0,
            log: &mut self.memory.log,
            tracking: self.memory.tracking,
            spills: &mut self.spills,
            intercepted: &self.memory.intercepted,
            interception: &mut self.interception,
            hooks,
            ops,
            edges: &self.blocks.edges,
            last: start,
            target: 0,
            refusal: None,
            fuel: spare,
            meter: state.meter,
            onward: None,
        };
        let exit = if is_metered {
            engine.run::<Meter>(window)
        } else {
            engine.run::<()>(window)
        };
        state.now.0 += allowed - (engine.fuel / CYCLE) as u64;
        state.instructions += (engine.fuel % CYCLE) as u64;
        state.cpu = engine.cpu;
        state.cpu.arrived &= engine.fuel == fuel;
        if is_metered {
            state.now.0 += u64::from(engine.meter.stalls()) * wait_states;
            state.activity += engine.meter.take();
            state.meter = engine.meter;
        }
        match exit {
            Exit::Before => Ending::Before(engine.last, engine.refusal),
            Exit::Taken => Ending::Taken(engine.last),
            Exit::Computed => Ending::Computed(engine.last, engine.target),
        }
    }

    /// Opens the gates that refused an access, unless it is one for the stepper.
    #[inline(never)]
    fn admit(&mut self, refusal: Refusal, pc: Address) -> bool {
        let Refusal {
            span,
            kind,
            is_gathered,
            ..
        } = refusal;
        let is_plain = (is_gathered || !self.memory.intercepted[kind as usize].meets(span))
            && refusal.parts().all(|part| self.can_open(part, kind));
        for part in refusal.parts().filter(|_| is_plain) {
            match is_gathered {
                true => self.memory.unlock(part, kind),
                false => self.memory.open(part, kind, pc),
            }
        }
        is_plain
    }
}
