//! One node of the search, and the test of whether it can stand in for another.
//!
//! Reduction `dead_values`: if two states differ only in locations that no explored future of the
//! first uses, they have the same futures, step for step.
//!
//! Reduction `last_failure`: once `--depth` allows no further failure and the last restore is over,
//! states may differ in what a failure would restore.

use super::Firmware;
use super::banks::{BACKED_UP, COMMITTED, COPIED, SAVED};
use super::choice::Point;
use super::monitor::Monitor;
use super::tracer::UnknownBits;
use crate::budget::{COMPARISON, LOOK_UP, STATE};
use crate::witness::Witness;
use brownout_isa::{Register, RegisterSet};
use brownout_judge::Observer;
use brownout_judge::flow::cell::{self, Cell};
use brownout_machine::{Cpu, Snapshot, Write};
use brownout_search::{Location, Locations, States};
use brownout_sim::{Fork, Timer};
use brownout_units::hash_of;

/// How the search reached a state. It is left out when states are compared.
#[derive(Clone, Default)]
pub(super) struct Path {
    pub(super) witness: Witness,
    pub(super) failures: u32,
    /// The latest failure point, with its [`Failure::later`](super::choice::Failure::later).
    pub(super) failed_at: Option<(Point, u64)>,
    /// The failure point that a failure now would belong to.
    pub(super) latest_change: Point,
    /// The work of tracing the path since its latest choice.
    pub(super) work: u64,
    /// The commits since the latest choice, or `None` if no reading has been chosen on the path.
    pub(super) commits: Option<u32>,
    /// Whether the latest failure came right after a write that its replay reads.
    pub(super) follows_hazard: bool,
    /// Without a modelled runtime: whether no input has been read since the latest failure.
    pub(super) is_rereading: bool,
    /// How many torn bits have been read since the latest failure.
    pub(super) torn_bits: u32,
    /// Whether the run is past the horizon, so that power may no longer fail.
    pub(super) is_past_horizon: bool,
}

pub(super) struct State {
    pub(super) number: u64,
    pub(super) fork: Fork,
    /// `None` while the observer has recorded nothing.
    pub(super) observer: Option<Box<Observer>>,
    pub(super) monitor: Monitor,
    pub(super) path: Path,
    key: u64,
    /// The hash that is the value of the location [`COMMITTED`].
    committed: u64,
    timer: Timer,
    /// Whether a failure at the current cycle would find this state. Some steps take no time, so
    /// several states can share a cycle.
    pub(super) may_fail_now: bool,
    /// Whether this state offers to move a checkpoint, and whether it can stand in for a state that
    /// does.
    pub(super) moves_checkpoints: (bool, bool),
    /// Whether a checkpoint may still be moved while a peripheral counts time.
    pub(super) may_shift_time: bool,
    /// Whether it is acceptable for a run to return to this state for ever.
    pub(super) may_recur: bool,
    /// Whether the checkpoint has just been saved or restored.
    pub(super) is_at_commit: bool,
    pub(super) unknown_bits: Vec<UnknownBits>,
}

/// The parts of a [`State`] that are built up along the edge to it.
pub(super) struct Draft {
    pub(super) observer: Observer,
    pub(super) monitor: Monitor,
    pub(super) path: Path,
    pub(super) may_fail_now: bool,
    pub(super) moves_checkpoints: (bool, bool),
    /// Whether a checkpoint may still be moved while a peripheral counts time.
    pub(super) may_shift_time: bool,
    pub(super) follows_reading: bool,
    /// Whether it is acceptable for a run to return to this state for ever.
    pub(super) may_recur: bool,
    /// Whether the checkpoint has just been saved or restored.
    pub(super) is_at_commit: bool,
    pub(super) unknown_bits: Vec<UnknownBits>,
}

impl State {
    pub(super) fn draft(&self) -> Draft {
        Draft {
            observer: self.observer.as_deref().cloned().unwrap_or_default(),
            monitor: self.monitor.clone(),
            path: self.path.clone(),
            may_fail_now: self.may_fail_now,
            moves_checkpoints: self.moves_checkpoints,
            may_shift_time: self.may_shift_time,
            follows_reading: false,
            may_recur: false,
            is_at_commit: false,
            unknown_bits: Vec::new(),
        }
    }

    /// Whether the two differ at most in their values and their checkpoints.
    pub(super) fn goes_on_like(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Firmware<'_, '_> {
    /// The state before the first boot.
    pub(super) fn start(&mut self) -> State {
        self.make_state(Draft {
            observer: Observer::default(),
            monitor: self.expectation.start(&self.references),
            path: Path::default(),
            may_fail_now: false,
            moves_checkpoints: (true, true),
            may_shift_time: true,
            follows_reading: false,
            may_recur: false,
            is_at_commit: false,
            unknown_bits: Vec::new(),
        })
    }

    /// Makes a state of `draft` and the current simulation.
    pub(super) fn make_state(&mut self, draft: Draft) -> State {
        let fingerprint = self.simulation.fingerprint();
        let has_seen = !draft.observer.has_seen_nothing(&self.probes);
        let observer =
            has_seen.then(|| draft.observer.fingerprints(&self.simulation, &self.probes));
        let monitor = draft.monitor.fingerprints();
        let [now, committed] = [0, 1].map(|part| (observer.map(|it| it[part]), monitor[part]));
        self.present = Some(self.edges);
        State {
            number: self.edges,
            fork: self.simulation.fork(),
            observer: has_seen.then(|| Box::new(draft.observer)),
            monitor: draft.monitor,
            path: draft.path,
            key: hash_of(&(
                fingerprint.durable,
                fingerprint.volatile,
                now,
                &draft.unknown_bits,
                self.simulation
                    .is_recovering()
                    .then_some(fingerprint.committed),
            )),
            committed: hash_of(&(fingerprint.committed, committed)),
            timer: fingerprint.timer,
            may_fail_now: draft.may_fail_now,
            moves_checkpoints: draft.moves_checkpoints,
            may_shift_time: draft.may_shift_time,
            may_recur: draft.may_recur || draft.follows_reading,
            is_at_commit: draft.is_at_commit,
            unknown_bits: draft.unknown_bits,
        }
    }

    /// Puts the simulation in `state`.
    pub(super) fn go_to(&mut self, state: &State) {
        match self.present.take() == Some(state.number) {
            // The simulation is there already: the search has just kept this state, so pay for its
            // memory.
            true => self.evidence.budget.spend(STATE),
            false => self.simulation.resume(&state.fork),
        }
    }

    pub(super) fn may_fail(&self, path: &Path) -> bool {
        !path.is_past_horizon
            && self
                .settings
                .depth
                .is_none_or(|depth| path.failures < depth)
    }
}

fn cpu_value(cpu: &Cpu, held: &[Write], cell: Cell) -> u8 {
    match cell.checked_sub(cell::of_flag(0)) {
        None => {
            let register = Register::new((cell / cell::LANES) as u8);
            cpu.get(register).to_le_bytes()[(cell % cell::LANES) as usize]
        }
        Some(flag @ 0..4) => u8::from(cpu.status() & cell::FLAGS[flag as usize].flag_bits() != 0),
        Some(_) => {
            let index = (cell - cell::HELD.start) as usize;
            held.get(index / 2)
                .map_or(0, |write| write.value.to_le_bytes()[index % 2])
        }
    }
}

/// Adds the cells of the registers in `set`, and of the held writes, in which two CPUs differ.
fn cpu_differences(
    cpus: [(&Cpu, &[Write]); 2],
    set: RegisterSet,
    bank: Location,
    found: &mut Locations,
) {
    let held = cell::HELD.take(2 * cpus[0].1.len());
    let (ours, theirs) = (cpus[0].0.registers(), cpus[1].0.registers());
    let mut unlike = RegisterSet::flags_in((ours[2] ^ theirs[2]) as u16);
    for number in (0..16).filter(|&number| ours[number] != theirs[number]) {
        unlike |= Register::new(number as u8);
    }
    for cell in cell::of_set(set & unlike).chain(held) {
        let [ours, theirs] = cpus.map(|(cpu, held)| cpu_value(cpu, held, cell));
        if ours != theirs {
            found.push(bank + cell..bank + cell + 1);
        }
    }
}

/// The value of `machine` at `location`. Copies in a checkpoint or a log all count as 0, so the
/// index does not sort by them.
pub(super) fn value(machine: &Snapshot, location: Location) -> u64 {
    match cell::address(location) {
        Some(address) => machine.memory().byte(address).into(),
        None if location < COMMITTED => {
            cpu_value(machine.cpu(), machine.held_writes(), location).into()
        }
        None => 0,
    }
}

/// The locations in which two machines differ, or `None` if any of those is in `live`.
pub(super) fn differences(machines: [&Snapshot; 2], live: &Locations) -> Option<Locations> {
    let mut found = Locations::EMPTY;
    cpu_differences(
        machines.map(|it| (it.cpu(), it.held_writes())),
        RegisterSet::ALL,
        0,
        &mut found,
    );
    if found.meets(live) {
        return None;
    }
    machines[0]
        .memory()
        .compare(machines[1].memory(), |span| found.push(cell::of_span(span)));
    (!found.meets(live)).then_some(found)
}

/// Where the checkpoints and the logs of two states differ, given where their `machines` do.
fn hidden_differences(states: [&State; 2], machines: &Locations) -> Locations {
    let (mut found, forks) = (Locations::EMPTY, states.map(|state| &state.fork));
    if states[0].committed != states[1].committed {
        found.push(COMMITTED..COMMITTED + 1);
    } else if let [Some(ours), Some(theirs)] = forks.map(Fork::checkpoint) {
        let cpus = [ours, theirs].map(|it| (it.cpu(), it.held_writes()));
        cpu_differences(
            cpus,
            ours.held_registers() - ours.in_slots,
            SAVED,
            &mut found,
        );
        let slots = ours.in_slots.registers().filter(|&register| {
            let [ours, theirs] = forks.map(|fork| fork.runtime().map(|it| it.slot(register)));
            ours != theirs
        });
        let mut others = Vec::from_iter(slots.flat_map(cell::of_register));
        if ours.bytes() != theirs.bytes() {
            let cells = ours
                .contents
                .memory
                .iter()
                .flat_map(|&span| cell::of_span(span));
            let bytes = cells.zip(ours.bytes().iter().zip(theirs.bytes()));
            others.extend(bytes.filter(|(_, (a, b))| a != b).map(|(cell, _)| cell));
        }
        found = found.union(&Locations::from_iter(others).shifted(SAVED as i32));
    }
    if let [Some(ours), Some(theirs)] = forks.map(Fork::runtime) {
        let pairs = ours.old_bytes().into_iter().zip(theirs.old_bytes());
        let old = pairs
            .filter(|(a, b)| a != b)
            .map(|((at, _), _)| cell::of_address(at));
        found = found.union(&machines.union(&old.collect()).shifted(BACKED_UP as i32));
    }
    found
}

impl States for Firmware<'_, '_> {
    type State = State;

    fn key(&self, state: &State) -> u64 {
        state.key
    }

    fn value(&self, state: &State, location: Location) -> u64 {
        self.unpaid.update(|work| work + LOOK_UP);
        let fork = &state.fork;
        match (fork.is_recovering(), location) {
            // All that is live at a boot is in these copies, so only they can tell two boots apart.
            (true, BACKED_UP..COPIED) => value(fork.machine(), location - BACKED_UP),
            (true, SAVED..BACKED_UP) if location - SAVED < COMMITTED => (fork.checkpoint())
                .map_or(0, |it| {
                    cpu_value(it.cpu(), it.held_writes(), location - SAVED).into()
                }),
            _ => value(fork.machine(), location),
        }
    }

    fn differences(&self, explored: &State, state: &State, live: &Locations) -> Option<Locations> {
        self.unpaid.update(|work| work + COMPARISON);
        let reductions = self.evidence.extent.reductions;
        let may_fail = self.may_fail(&state.path) || !reductions.last_failure;
        let may_restore = may_fail || state.fork.awaits_restore();
        let has_its_failures = explored.may_fail_now >= state.may_fail_now
            && explored.moves_checkpoints.1 >= state.moves_checkpoints.1
            && explored.may_shift_time >= state.may_shift_time
            && explored.timer.outlasts(state.timer);
        if may_fail && !has_its_failures
            || !explored
                .monitor
                .is_as_strict_as(&state.monitor, &self.expectation)
        {
            return None;
        }
        let mut found = differences([explored, state].map(|it| it.fork.machine()), live)?;
        if may_restore {
            found = found.union(&hidden_differences([explored, state], &found));
        }
        if let [Some(ours), Some(theirs)] = [explored, state].map(|it| it.fork.runtime()) {
            let copies = ours.backups().differences(theirs.backups());
            found = found.union(&copies.map(|at| cell::of_address(at) + COPIED).collect());
        }
        (!found.meets(live) && (reductions.dead_values || found.is_empty())).then_some(found)
    }
}
