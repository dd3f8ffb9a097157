//! A run under a debugger's control. Unless it is interfered with, it is the run that `run` makes.

mod inspection;

pub use inspection::{Ending, Liveness, Situation};

use crate::Outcome;
use brownout_isa::status;
use brownout_judge::Judge;
use brownout_judge::describe;
use brownout_machine::{Access, Cpu, Hooks, Reaction};
use brownout_sim::{Event, Options, Pace, Scenario, SetupError, Simulation};
use brownout_units::{Address, Cycles, Span};
use brownout_world::Power;
use std::collections::VecDeque;

/// How far one call goes when nothing stops it, in cycles on the fast path or else in steps.
const STRIDE: (Cycles, u32) = (Cycles(1 << 22), 1 << 14);

/// The accesses that a watchpoint is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// Reads.
    Read,
    /// Writes.
    Write,
    /// Both.
    Access,
}

/// Why a run has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// A step is complete.
    Stepped,
    /// The next instruction has a breakpoint.
    Breakpoint,
    /// The last instruction made a watched access to this address.
    Watchpoint(Trigger, Address),
    /// The charge is spent. Registers and memory are as the failure finds them.
    Failure,
    /// The run has ended in this way, and can still be looked at.
    Stuck(Outcome),
    /// The run is over.
    Ended(Outcome, Option<i32>),
}

/// One run, with its breakpoints and watchpoints. They are not part of the device, so they survive
/// failures.
pub struct Debugger {
    simulation: Simulation,
    /// A breakpoint that was set twice is here twice.
    pub breakpoints: Vec<Address>,
    /// A watchpoint that was set twice is here twice.
    pub watchpoints: Vec<(Span, Trigger)>,
    /// Whether the run stops at each failure.
    pub stops_at_failures: bool,
    /// The failure that the user has asked for, and whether to stop at it.
    cut: Option<(Cycles, bool)>,
    /// Reasons to stop that have not been reported yet.
    halts: VecDeque<Halt>,
    /// The last place between two instructions that was seen.
    boundary: Boundary,
    is_off: bool,
    has_shown_end: bool,
}

/// Identifies a place between two instructions: the counts of instructions and of failures, and PC.
type Boundary = (u64, u64, Address);

struct Watcher<'a> {
    watchpoints: &'a [(Span, Trigger)],
    hit: Option<Halt>,
}

impl Watcher<'_> {
    fn see(&mut self, access: Access, kind: Trigger) {
        let mut hits = self.watchpoints.iter().filter_map(|&(span, trigger)| {
            let touched = span.overlap(access.span())?;
            [kind, Trigger::Access]
                .contains(&trigger)
                .then_some(Halt::Watchpoint(trigger, touched.start))
        });
        self.hit = hits.next().or(self.hit);
    }
}

impl Hooks for Watcher<'_> {
    fn read(&mut self, access: Access, _: &mut u16, _: &Cpu) -> Reaction {
        self.see(access, Trigger::Read);
        Reaction::default()
    }

    fn write(&mut self, access: Access, _: u16, _: u16, _: &Cpu) -> Reaction {
        self.see(access, Trigger::Write);
        Reaction::default()
    }
}

impl Debugger {
    /// The run of `scenario`, before its first instruction. If its supply is a list of failures, it
    /// stops at each.
    pub fn new(options: &Options, scenario: &Scenario) -> Result<Self, SetupError> {
        let (judge, mut simulation) = Judge::new(options, scenario)?;
        judge.start(&mut simulation, scenario);
        let mut debugger = Self {
            simulation,
            breakpoints: Vec::new(),
            watchpoints: Vec::new(),
            stops_at_failures: matches!(scenario.power, Power::At(_)),
            cut: None,
            halts: VecDeque::new(),
            boundary: Boundary::default(),
            is_off: true,
            has_shown_end: false,
        };
        debugger.advance(Pace::Until(Cycles::ZERO));
        debugger.is_at_new_boundary();
        Ok(debugger)
    }

    /// Goes on for one instruction, or to the next reason to stop. It gives up after a short while,
    /// so that the caller can look for an interruption and call again.
    pub fn proceed(&mut self, is_stepping: bool) -> Option<Halt> {
        let is_free = !is_stepping && self.breakpoints.is_empty() && self.watchpoints.is_empty();
        let pause = self.simulation.machine().now() + STRIDE.0;
        for _ in 0..STRIDE.1 {
            if !self.halts.is_empty() || self.simulation.machine().now() >= pause {
                break;
            }
            self.advance(match self.has_control() {
                true if is_free => Pace::Until(pause),
                true => Pace::Step,
                // Only as far as the firmware's next instruction.
                false => Pace::Until(Cycles::ZERO),
            });
            if self.is_at_new_boundary() && self.halts.is_empty() {
                let cpu = self.simulation.machine().cpu();
                if cpu.status() & status::CPUOFF == 0 && self.breakpoints.contains(&cpu.pc()) {
                    return Some(Halt::Breakpoint);
                } else if is_stepping {
                    return Some(Halt::Stepped);
                }
            }
        }
        self.halts.pop_front()
    }

    /// Makes power fail after `cycles` more, in place of any cut that was asked for before.
    pub fn cut(&mut self, cycles: Cycles) -> Result<(), &'static str> {
        self.check_power()?;
        let moment = self.simulation.machine().now() + cycles;
        self.simulation.fail_at(moment);
        self.cut = Some((moment, cycles > Cycles::ZERO));
        Ok(())
    }

    /// Saves a checkpoint here, at its usual price.
    pub fn checkpoint(&mut self) -> Result<(), &'static str> {
        self.check_power()?;
        if self.simulation.setup().plan().is_none() {
            return Err(
                "this strategy has no runtime to save one; try --strategy manual or periodic",
            );
        }
        let event = self.simulation.checkpoint_now();
        let event = event.ok_or("the runtime is busy with a save or a restore")?;
        self.follow(event);
        if event != Event::Committed {
            return Err("the save was cut short");
        }
        self.advance(Pace::Until(Cycles::ZERO));
        Ok(())
    }

    fn check_power(&self) -> Result<(), &'static str> {
        match self.simulation.end() {
            Some(_) => Err("the run has ended"),
            None if self.is_off => Err("power is failing already"),
            None => Ok(()),
        }
    }

    fn has_control(&self) -> bool {
        self.simulation.is_running() || self.simulation.is_restoring()
    }

    fn is_at_new_boundary(&mut self) -> bool {
        let (machine, ledger) = (self.simulation.machine(), self.simulation.ledger());
        let boundary = (machine.instructions(), ledger.failures, machine.cpu().pc());
        self.has_control()
            && machine.held_writes().is_empty()
            && std::mem::replace(&mut self.boundary, boundary) != boundary
    }

    fn advance(&mut self, pace: Pace) {
        let mut watcher = Watcher {
            watchpoints: &self.watchpoints,
            hit: None,
        };
        let event = self.simulation.advance(pace, &mut watcher);
        self.halts.extend(watcher.hit);
        self.follow(event);
    }

    fn follow(&mut self, event: Event) {
        match (event, self.simulation.end()) {
            (Event::Booted, _) => self.is_off = false,
            (Event::Failed, _) => {
                self.is_off = true;
                let now = self.simulation.machine().now();
                let asked = self.cut.take_if(|&mut (moment, _)| moment <= now);
                if asked.map_or(self.stops_at_failures, |(_, stops)| stops) {
                    self.halts.push_back(Halt::Failure);
                }
            }
            (Event::Ended, Some(end)) => {
                let outcome = describe::outcome(end);
                let is_new = !std::mem::replace(&mut self.has_shown_end, true);
                self.halts.push_back(match outcome {
                    _ if is_new && outcome != Outcome::Completed => Halt::Stuck(outcome),
                    _ => Halt::Ended(outcome, describe::exit_code(end)),
                });
            }
            _ => {}
        }
    }
}
