//! The data of one run of the executor: its settings, its paths and its results.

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

/// The settings that distinguish one run from another of the same code.
#[derive(Clone, Copy, Default)]
pub(crate) struct Role {
    /// The generation of the run's garbage unknowns. With `None`, garbage has the pilot's concrete
    /// values.
    pub(crate) garbage: Option<u32>,
    /// The series that its readings belong to. Runs with the same series read the same values.
    pub(crate) series: u32,
    pub(crate) begins_with_failure: bool,
    /// Whether the supply may have any voltage, rather than the steady one of the continuous run.
    pub(crate) has_any_supply: bool,
    /// Whether the other paths go on when one meets an obstacle.
    pub(crate) passes_obstacles: bool,
    /// Without a modelled runtime, the number of the run's boot. `lists_failures` says whether to
    /// collect its failure points.
    pub(crate) boot: Option<u64>,
    pub(crate) lists_failures: bool,
}

/// A set of executions that have reached the same state, apart from its values.
#[derive(Clone)]
pub(crate) struct Path {
    pub(crate) state: State,
    pub(crate) guard: Guard,
    pub(crate) facts: Facts,
    pub(crate) counts: Counts,
    pub(crate) position: Position,
    pub(crate) observer: Observer,
    /// How many more cycles than the pilot the slowest of these executions has taken in this run.
    pub(crate) lag: Cycles,
}

/// A suspended path, with a fork of its pilot.
#[derive(Clone)]
pub(crate) struct Parked {
    pub(crate) path: Path,
    pub(crate) fork: Rc<Fork>,
    /// Paths can join only if their keys are equal.
    pub(crate) key: u64,
    /// A hash of what the observer knows about inputs with declared rules.
    pub(crate) observed: u64,
}

/// Where a path has stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// At a checkpoint, with a hash of its place and of what it holds.
    Commit(u64),
    /// At an exit, with a code or without.
    Exit(bool),
    /// At a halt at this address. `Abort` is a failed assertion there.
    Halt(Address),
    Abort(Address),
    /// At the user's end with this index.
    Until(usize),
    /// In a wait: the path is back in the state that it had after these readings, so the later
    /// readings changed nothing.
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
    /// The condition that the write's address is this location.
    pub(crate) condition: Term,
    /// Which byte is written, or `None` for both.
    pub(crate) lane: Option<u32>,
    pub(crate) value: Term,
    /// The write's index in the run's trail.
    pub(crate) ordinal: u32,
}

/// An event that a concrete run can count, in order to find the same moment.
#[derive(Clone, Copy)]
pub(crate) enum Event {
    /// The reading with this number.
    Reading(u32),
    /// A write to FRAM.
    Write,
    Commit,
    /// Power fails: just after the last write or, if it `is_late`, as late in the interval as
    /// possible.
    Failure {
        is_late: bool,
    },
}

/// A moment at which firmware with its own runtime has changed its durable state.
pub(crate) struct FailurePoint {
    pub(crate) pc: Address,
    pub(crate) parked: Parked,
    /// The length of the run's trail at that moment.
    pub(crate) events: usize,
}

#[derive(Default)]
pub(crate) struct Run {
    pub(super) role: Role,
    /// Where the present step began.
    pub(super) pc: Address,
    /// The paths that wait to be stepped, the furthest first.
    pub(super) pending: Vec<Parked>,
    /// The registers and position that the runtime restores once `on_restore` has returned.
    pub(super) resumed: Option<(Registers, Position)>,
    /// Memory after each write to FRAM in this step.
    pub(super) landed: Vec<(Cells, usize)>,
    pub(crate) endings: Vec<Ending>,
    pub(crate) obstacles: Vec<(Guard, Obstacle)>,
    pub(crate) stores: Vec<Store>,
    /// The words of FRAM that any path reads.
    pub(crate) reads: FxHashSet<Location>,
    pub(crate) trail: Vec<(Guard, Event)>,
    /// The commits of a built-in runtime, each with its place in `trail`.
    pub(crate) commits: Vec<(Guard, usize)>,
    pub(crate) failure_points: Vec<FailurePoint>,
    /// A hash of the state at each failure point.
    pub(crate) states: Vec<u64>,
    /// Whether the run has read garbage or measured the supply, so that another run from the same
    /// state may go differently.
    pub(crate) is_run_specific: bool,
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
