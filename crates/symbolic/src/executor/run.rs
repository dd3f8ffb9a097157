//! One run of the executor: what it is asked, its paths, and what comes of them.

use crate::cells::{Cells, Location};
use crate::obstacle::Obstacle;
use crate::position::Position;
use crate::readings::Counts;
use crate::state::{Registers, State};
use crate::values::{Facts, Guard, Term};
use brownout_judge::Observer;
use brownout_sim::Fork;
use brownout_units::{Address, Cycles};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::rc::Rc;

/// What sets one run apart from another of the same code.
#[derive(Clone, Copy, Default)]
pub(crate) struct Role {
    /// The generation of its garbage. With none, garbage is what the pilot has.
    pub(crate) garbage: Option<u32>,
    /// The series of its readings.
    pub(crate) series: u32,
    pub(crate) begins_with_failure: bool,
    /// Whether the supply may have any voltage, and not the steady one of the continuous run.
    pub(crate) has_any_supply: bool,
    /// Whether the other paths go on when one meets an obstacle.
    pub(crate) passes_obstacles: bool,
    /// With no modelled runtime: the number of its boot, and whether its failure points are wanted.
    pub(crate) boot: Option<u64>,
    pub(crate) lists_failures: bool,
}

/// The ways through the code that have come to the same state but for its values.
#[derive(Clone)]
pub(crate) struct Path {
    pub(crate) state: State,
    pub(crate) guard: Guard,
    pub(crate) facts: Facts,
    pub(crate) counts: Counts,
    pub(crate) position: Position,
    pub(crate) observer: Observer,
    /// How much longer than the pilot the slowest of them has taken in this run.
    pub(crate) lag: Cycles,
}

/// A path with its pilot.
#[derive(Clone)]
pub(crate) struct Parked {
    pub(crate) path: Path,
    pub(crate) fork: Rc<Fork>,
    /// Paths can join if this is the same.
    pub(crate) key: u64,
    /// A hash of what the observer knows of inputs that have terms.
    pub(crate) observed: u64,
}

/// Where a path has stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// At a checkpoint, with a hash of its place and of what it holds.
    Commit(u64),
    /// At an exit, with a code or without.
    Exit(bool),
    /// At a halt or a failed assertion here.
    Halt(Address),
    Abort(Address),
    /// At the user's end with this index.
    Until(usize),
    /// It is back where it was after these readings, so the later ones have changed nothing.
    Wait(Address, Counts),
    /// An invariant has returned.
    Return,
}

#[derive(Clone)]
pub(crate) struct Ending {
    pub(crate) stop: Stop,
    pub(crate) parked: Parked,
    /// At a wait, the FRAM that the run has written before it.
    pub(crate) written: BTreeSet<Location>,
}

/// A write to one word of FRAM.
#[derive(Clone, Copy)]
pub(crate) struct Store {
    pub(crate) guard: Guard,
    pub(crate) location: Location,
    /// Whether its address is that one.
    pub(crate) condition: Term,
    /// The byte, unless it writes both.
    pub(crate) lane: Option<u32>,
    pub(crate) value: Term,
    /// Its place in the trail.
    pub(crate) ordinal: u32,
}

/// What a concrete run can count, to find the same moment.
#[derive(Clone, Copy)]
pub(crate) enum Event {
    /// The reading with this number.
    Reading(u32),
    /// A write to FRAM.
    Write,
    Commit,
    /// Power fails: just after the last write, or else as late as it can.
    Failure {
        is_late: bool,
    },
}

/// A moment at which firmware with its own runtime has changed what outlives a failure.
pub(crate) struct FailurePoint {
    pub(crate) pc: Address,
    pub(crate) parked: Parked,
    /// The length of the trail then.
    pub(crate) events: usize,
}

#[derive(Default)]
pub(crate) struct Run {
    pub(super) role: Role,
    /// Where the present step began.
    pub(super) pc: Address,
    /// Those that are furthest first.
    pub(super) pending: Vec<Parked>,
    /// What the runtime gives back once `on_restore` has returned.
    pub(super) resumed: Option<(Registers, Position)>,
    /// Memory after each write to FRAM in this step.
    pub(super) landed: Vec<(Cells, usize)>,
    pub(crate) endings: Vec<Ending>,
    pub(crate) obstacles: Vec<(Guard, Obstacle)>,
    pub(crate) stores: Vec<Store>,
    /// The words of FRAM that any path reads.
    pub(crate) reads: FxHashSet<Location>,
    pub(crate) trail: Vec<(Guard, Event)>,
    pub(crate) failure_points: Vec<FailurePoint>,
    /// A hash of the state at each of them.
    pub(crate) states: Vec<u64>,
    /// Whether it has looked at garbage or at the supply, which another run may find otherwise.
    pub(crate) is_particular: bool,
}

impl Path {
    pub(super) fn new(state: State) -> Self {
        Self {
            state,
            guard: Guard::ALWAYS,
            facts: Facts::default(),
            counts: Counts::default(),
            position: Position::default(),
            observer: Observer::default(),
            lag: Cycles::ZERO,
        }
    }
}

impl Parked {
    pub(crate) fn pc(&self) -> Address {
        self.fork.machine().cpu().pc()
    }
}
