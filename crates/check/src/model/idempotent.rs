//! Lets one edge span many intervals, if no failure can harm any of them.
//!
//! Reduction `idempotent_intervals`, in a search without data flow. Suppose that a restore brings
//! back everything that an interval uses except FRAM, and that the interval has no input or output.
//! A replay then repeats the first attempt, unless it reads a byte that an attempt has changed. So
//! only a write after a read needs a replay: one for each set of values that attempts, replays
//! included, can leave in the bytes that are read first. Suppose that each such replay ends in the
//! same state as the first attempt, and also writes every other byte that the first attempt wrote.
//! Then any number of failures in the interval lead to that one state.

use super::banks::Class;
use super::choice::Point;
use super::state::State;
use super::step::Walk;
use super::{Firmware, coarse};
use crate::budget::STEP;
use brownout_judge::flow::cell;
use brownout_machine::{Access, AccessKind, Cpu, FirstAccess};
use brownout_sim::{Event, Pace, Simulation};
use brownout_units::{Address, Cycles, Span};
use rustc_hash::FxHashMap;

/// An edge ends at each commit whose number is a multiple of this, so that runs can merge there.
const STRIDE: u64 = 256;

/// An interval that needs more replays, or more cycles, is searched state by state.
const MAX_REPLAYS: usize = 4;
const MAX_CYCLES: Cycles = Cycles(1 << 22);

/// What one attempt at an interval has accessed and changed.
#[derive(Default)]
struct Attempt {
    accesses: Vec<FirstAccess>,
    hazards: Vec<Hazard>,
}

/// A change to a byte of FRAM that is read first.
struct Hazard {
    write: Access,
    address: Address,
    value: u8,
}

/// What is kept from one interval to the next, mostly for its buffers.
#[derive(Default)]
pub(super) struct Scratch {
    first: Attempt,
    replay: Attempt,
    /// The volatile memory that the checkpoint holds.
    saved: Vec<Span>,
    /// Each byte that the first attempt wrote, with what it left there and whether it was read first.
    results: FxHashMap<Address, (u8, bool)>,
    /// For each fingerprint of the peripherals, whether a restore brings them back unchanged.
    restores: FxHashMap<u64, bool>,
}

fn bytes(accesses: &[FirstAccess], kind: AccessKind) -> impl Iterator<Item = Address> {
    let accesses = accesses.iter().filter(move |access| access.kind == kind);
    accesses.flat_map(|access| access.span().addresses())
}

fn note_saved(simulation: &Simulation, saved: &mut Vec<Span>) {
    let checkpoint = simulation.checkpoint().expect("it is at a commit");
    saved.clone_from(&checkpoint.contents.memory);
    saved.extend(checkpoint.return_slot);
}

impl Firmware<'_, '_> {
    /// Advances `walk` over the idempotent intervals that follow `state`, if there are any.
    pub(super) fn pass_idempotent_intervals(&mut self, state: &State, walk: &mut Walk) {
        let plan = self.judge.setup.plan().expect("only a plan has commits");
        let machine = self.simulation.machine();
        let is_still = machine.peripherals().next_event() == Cycles::NEVER;
        let keeps_set_up = plan.saves_peripherals() || state.observer.is_none();
        if !is_still || plan.hook().is_some() || !keeps_set_up {
            return;
        }
        let mut scratch = std::mem::take(&mut self.scratch);
        let mut count = 0;
        if self.restores_peripherals(state, &mut scratch) {
            self.tracer
                .consume_cells(cell::of_set(self.live_registers()));
            let most = STRIDE - self.simulation.ledger().commits % STRIDE;
            while count < most && self.is_idempotent(&mut scratch, walk) {
                count += 1;
            }
            // The trial replays have advanced the clock, so go back and run the intervals once
            // more.
            self.simulation.resume(&state.fork);
        }
        self.scratch = scratch;
        if count > 0 {
            self.run_intervals(count, walk);
        }
    }

    fn restores_peripherals(&mut self, state: &State, scratch: &mut Scratch) -> bool {
        let simulation = &mut self.simulation;
        let fingerprint =
            |it: &Simulation| it.machine().peripherals().fingerprint(it.machine().now());
        let before = fingerprint(simulation);
        *scratch.restores.entry(before).or_insert_with(|| {
            simulation.fail_at(simulation.machine().now());
            while !matches!(
                simulation.advance(Pace::Run, &mut ()),
                Event::Restored | Event::Ended
            ) {}
            let after = fingerprint(simulation);
            simulation.resume(&state.fork);
            before == after
        })
    }

    /// Runs to the next commit. Returns whether it got there without using a peripheral, exchanging
    /// anything with the world or arriving at an end.
    fn attempt(&mut self, attempt: &mut Attempt, walk: &mut Walk) -> bool {
        let interactions = |it: &Simulation| {
            let arrivals = it.arrivals().iter().sum::<u64>();
            (
                it.machine().peripherals().interactions(),
                it.world().exchanges(),
                arrivals,
            )
        };
        let (before, began) = (
            interactions(&self.simulation),
            self.simulation.machine().now(),
        );
        self.step.clear();
        let mut event = Event::Paused;
        while event == Event::Paused && self.simulation.machine().now() < began + MAX_CYCLES {
            event = self
                .simulation
                .advance(Pace::Until(began + MAX_CYCLES), &mut self.step);
        }
        let machine = self.simulation.machine();
        walk.work += (machine.now() - began).0 + STEP * (4 + self.step.writes.len() as u64);
        machine.first_accesses().clone_into(&mut attempt.accesses);
        let is_plain = event == Event::Committed && interactions(&self.simulation) == before;
        self.simulation.advance(Pace::Ready, &mut ());
        is_plain && self.simulation.surprise().is_none()
    }

    /// Notes in `attempt` the changes that it has made to bytes of FRAM that are read first.
    fn note_hazards(&self, attempt: &mut Attempt, results: &FxHashMap<Address, (u8, bool)>) {
        attempt.hazards.clear();
        for &(write, old, new) in &self.step.writes {
            let bytes = write
                .span()
                .addresses()
                .zip(old.to_le_bytes())
                .zip(new.to_le_bytes());
            for ((address, old), new) in bytes {
                if old != new && results.get(&address).is_some_and(|&(_, is_read)| is_read) {
                    attempt.hazards.push(Hazard {
                        write,
                        address,
                        value: new,
                    });
                }
            }
        }
    }

    /// Runs the next interval and its replays. If it is idempotent, records its writes and returns
    /// true.
    fn is_idempotent(&mut self, scratch: &mut Scratch, walk: &mut Walk) -> bool {
        let Scratch {
            first,
            replay,
            saved,
            results,
            ..
        } = scratch;
        let start = *self.simulation.machine().cpu();
        note_saved(&self.simulation, saved);
        if !self.attempt(first, walk) || !self.use_reads(first, saved) {
            return false;
        }
        let memory = self.simulation.machine().memory();
        results.clear();
        results.extend(
            bytes(&first.accesses, AccessKind::Write).map(|at| (at, (memory.byte(at), false))),
        );
        for address in bytes(&first.accesses, AccessKind::Read) {
            results
                .entry(address)
                .and_modify(|(_, is_read)| *is_read = true);
        }
        self.note_hazards(first, results);
        let mut open = Vec::new();
        let mut is_right = add_leftovers(&[], &first.hazards, &mut open);
        // The first instance of each hazard is searched state by state, so that the report has a
        // witness for it.
        let points = first
            .hazards
            .iter()
            .map(|it| self.point(it.write.pc, it.write.address));
        let mut points = Vec::from_iter(points);
        points.dedup();
        for &point in &points {
            is_right &= self.passed_hazards.contains_key(&point);
            self.passed_hazards.entry(point).or_default();
        }
        let mut done = 0;
        while is_right && let Some(left) = open.get(done).cloned() {
            let end = self.go_back(&start, first, &left);
            is_right = self.attempt(replay, walk)
                && self.use_reads(replay, saved)
                && self.ends_alike(&end, replay, results);
            self.note_hazards(replay, results);
            is_right &= add_leftovers(&left, &replay.hazards, &mut open);
            done += 1;
        }
        if is_right {
            self.evidence.replays += done as u64;
            for point in points {
                *self.passed_hazards.entry(point).or_default() +=
                    u64::from(walk.draft.path.failures == 0);
            }
            self.overwrite(first, saved, results);
        }
        is_right
    }

    /// Marks what `attempt` read first as used. Returns whether a restore of `saved` brings back
    /// all of it that is volatile.
    fn use_reads(&mut self, attempt: &Attempt, saved: &[Span]) -> bool {
        bytes(&attempt.accesses, AccessKind::Read).all(|address| {
            let cell = cell::of_address(address);
            self.tracer.consume_cells(cell..cell + 1);
            self.banks.class(cell) != Class::Volatile || saved.iter().any(|it| it.contains(address))
        })
    }

    /// Rewinds the machine to `start`, with the bytes that failed attempts have `left`. Returns the
    /// CPU from before the rewind.
    fn go_back(&mut self, start: &Cpu, first: &Attempt, left: &[(Address, u8)]) -> Cpu {
        let machine = self.simulation.machine_mut();
        for write in first
            .accesses
            .iter()
            .filter(|it| it.kind == AccessKind::Write)
        {
            machine.store(
                write.address,
                &write.before.to_le_bytes()[..write.length.into()],
            );
        }
        left.iter()
            .for_each(|&(address, byte)| machine.store(address, &[byte]));
        std::mem::replace(machine.cpu_mut(), *start)
    }

    /// Whether `replay` has left the machine as the first attempt did, with the CPU as at `end`.
    fn ends_alike(
        &self,
        end: &Cpu,
        replay: &Attempt,
        results: &FxHashMap<Address, (u8, bool)>,
    ) -> bool {
        let machine = self.simulation.machine();
        let was_read = |address| results.get(&address).map(|&(_, is_read)| is_read);
        let mut written_first = 0;
        let writes_no_more = bytes(&replay.accesses, AccessKind::Write).all(|address| {
            written_first += usize::from(was_read(address) == Some(false));
            was_read(address).is_some()
        });
        writes_no_more
            && written_first == results.values().filter(|(_, is_read)| !is_read).count()
            && bytes(&replay.accesses, AccessKind::Read).all(|at| was_read(at) != Some(false))
            && results
                .iter()
                .all(|(&at, &(byte, _))| machine.memory().byte(at) == byte)
            && machine.cpu().agrees_on(self.live_registers(), end)
    }

    /// Records the writes of an interval whose checkpoint held `saved`.
    fn overwrite(
        &mut self,
        first: &Attempt,
        saved: &[Span],
        results: &FxHashMap<Address, (u8, bool)>,
    ) {
        self.tracer
            .overwrite(bytes(&first.accesses, AccessKind::Write).map(cell::of_address));
        let plan = self.judge.setup.plan().expect("only a plan has commits");
        let looked_at = plan
            .heap_break()
            .into_iter()
            .chain(self.judge.setup.awaited_memory());
        self.tracer.consume_cells(looked_at.flat_map(cell::of_span));
        let checkpoint = self
            .simulation
            .checkpoint()
            .expect("it has just been saved");
        // What only the new checkpoint holds is garbage after a failure in this interval.
        for span in checkpoint
            .contents
            .memory
            .iter()
            .filter(|span| !saved.contains(span))
        {
            let is_lost = |at: &Address| {
                !saved.iter().any(|it| it.contains(*at)) && !results.contains_key(at)
            };
            self.tracer
                .spoil(span.addresses().filter(is_lost).map(cell::of_address));
        }
    }

    /// Runs `count` intervals with only the observer watching, and records the last commit.
    fn run_intervals(&mut self, mut count: u64, walk: &mut Walk) {
        let began = self.simulation.machine().now();
        coarse::trace(self.simulation.machine_mut(), &self.banks, false);
        while count > 0 {
            let event =
                walk.draft
                    .observer
                    .run(&mut self.simulation, &self.probes, &mut self.journal);
            assert!(event != Event::Ended, "they have been run before");
            count -= u64::from(event == Event::Committed);
        }
        coarse::trace(self.simulation.machine_mut(), &self.banks, true);
        walk.work += (self.simulation.machine().now() - began).0;
        self.tracer.overwrite(cell::CPU);
        walk.draft.may_fail_now = true;
        self.meet(Event::Committed, walk);
    }

    /// The failure point after the write of the instruction at `pc` to `address`.
    pub(super) fn point(&self, pc: Address, address: Address) -> Point {
        let variable = self.judge.setup.firmware().variable_holding(address);
        Point {
            pc,
            variable: variable.map(|variable| variable.span),
        }
    }
}

/// Adds to `open` the bytes that a failure after each of `hazards` would leave, for an attempt that
/// began with `left`. Returns false if that makes too many replays.
fn add_leftovers(
    left: &[(Address, u8)],
    hazards: &[Hazard],
    open: &mut Vec<Vec<(Address, u8)>>,
) -> bool {
    let mut left = left.to_vec();
    for write in hazards.chunk_by(|a, b| a.write == b.write) {
        for &Hazard { address, value, .. } in write {
            left.retain(|&(known, _)| known != address);
            left.push((address, value));
        }
        left.sort_unstable();
        if !open.contains(&left) {
            open.push(left.clone());
        }
        if open.len() > MAX_REPLAYS {
            return false;
        }
    }
    true
}
