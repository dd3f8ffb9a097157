//! The live state at each of the continuous run's arrivals at an end. Arrivals after a failure are
//! numbered by comparison with these.
//!
//! FRAM is live if the run goes on to read it, or if a reboot would. A commit is often read only by
//! a reboot.

use super::{Event, Pace, Simulation};
use crate::Setup;
use brownout_isa::Register;
use brownout_machine::{AccessKind, Machine, SpanSet, Tracking};
use brownout_units::{Address, Cycles, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

/// The most values that are kept, to bound memory.
const MAX_VALUES: usize = 1 << 21;

/// The run is followed for this many arrivals beyond the end, and as many again to see what they
/// use.
const BEYOND: u64 = 8;

/// Beyond the end, the run is followed for at most this many cycles plus twice those that it took
/// to get there.
const GRACE: Cycles = Cycles(100_000);

/// The cycles that all trial reboots together may take. After that, a reboot is assumed to read
/// what every trial read.
const REBOOTS: Cycles = Cycles(10_000_000);

/// The cycles that each trial reboot counts as, on top of its own.
const FORK: Cycles = Cycles(5_000);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Register(Register),
    Memory(Span),
}

impl Cell {
    fn value(self, machine: &Machine) -> u32 {
        match self {
            Self::Register(register) => machine.cpu().get(register),
            Self::Memory(span) => machine.memory().number(span) as u32,
        }
    }
}

/// A value that a cell has, and that is live, from one arrival to another.
struct Held {
    first: u32,
    last: u32,
    value: u32,
}

/// The live cells in which a state differs from that of one arrival.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Distance {
    /// The FRAM cells that hold another arrival's value, and so point to that arrival.
    pub(super) lasting: i32,
    /// The same for SRAM and registers, counted in halves. PC counts as half a cell, since a
    /// compiler may have duplicated the code.
    pub(super) volatile: i32,
    /// The cells whose values no arrival has. They are garbage or wrong, and point to no arrival.
    pub(super) unknown: i32,
}

#[derive(Default)]
pub(crate) struct ArrivalStates {
    /// The values of each cell, in order of time.
    cells: FxHashMap<Cell, Vec<Held>>,
    /// Every value that each cell ever has.
    values: FxHashSet<(Cell, u32)>,
    size: usize,
    /// The number of the last arrival that is known.
    pub(super) last: u64,
    /// The FRAM whose value differs between arrivals. If there is none, each boot starts over.
    pub(super) distinguishing: Vec<Span>,
    /// Whether there were too many values to get to the end.
    pub(super) is_cut_short: bool,
}

impl ArrivalStates {
    /// The states for a goal that takes `count` arrivals, if the setup knows its continuous run.
    pub(super) fn of(setup: &Arc<Setup>, goal: usize, count: u64) -> Option<&Self> {
        let continuous = setup.continuous.as_ref()?;
        let record = || Self::record(Simulation::new(setup.clone(), continuous), goal, count);
        Some(setup.arrival_states[goal].get_or_init(record))
    }

    fn record(mut simulation: Simulation, goal: usize, count: u64) -> Self {
        let (setup, mut states) = (simulation.setup.clone(), Self::default());
        simulation.pass_ends();
        simulation.machine.track(Tracking::Everything);
        // For each byte, the arrival after which it was last written.
        let mut written: FxHashMap<Address, u32> = FxHashMap::default();
        let (mut number, mut limit) = (0, Cycles::NEVER);
        let (mut read_by_reboot, mut always, mut left) = (Vec::new(), None, REBOOTS);
        loop {
            let event = simulation.advance(Pace::Until(limit), &mut ());
            let machine = &mut simulation.machine;
            let has_arrived = simulation.state.durable.arrivals[goal] > number.into();
            let is_over = event == Event::Ended || machine.now() >= limit;
            if !has_arrived && !is_over {
                continue;
            }
            for access in machine.first_accesses() {
                let bytes = || access.span().addresses();
                let since = bytes().filter_map(|at| written.get(&at)).max();
                let first = since.map_or(1, |since| since + 1);
                let value = u32::from(access.before) & ((1 << (8 * access.span().length)) - 1);
                if access.kind == AccessKind::Read && first <= number {
                    states.hold(Cell::Memory(access.span()), first..=number, value);
                }
                if access.kind == AccessKind::Write {
                    written.extend(bytes().map(|at| (at, number)));
                }
            }
            machine.begin_interval();
            states.is_cut_short = states.size > MAX_VALUES;
            if is_over || states.is_cut_short || u64::from(number) >= count + 2 * BEYOND {
                break;
            }
            number += 1;
            if left > Cycles::ZERO {
                read_by_reboot = simulation.on_fork(|it| it.read_by_reboot(goal, &mut left));
                always
                    .get_or_insert_with(|| read_by_reboot.clone())
                    .retain(|it| read_by_reboot.contains(it));
            } else if let Some(always) = always.take() {
                read_by_reboot = always;
            }
            let machine = &simulation.machine;
            for cell in read_by_reboot.iter().copied().map(Cell::Memory) {
                states.hold(cell, number..=number, cell.value(machine));
            }
            let live = setup.analysis().live_at(machine.cpu().pc()) | Register::PC | Register::SP;
            for register in live.registers().filter(|&it| it != Register::SR) {
                states.hold(
                    Cell::Register(register),
                    number..=number,
                    machine.cpu().get(register),
                );
            }
            if u64::from(number) == count {
                limit = machine.now() * 3 + GRACE;
            }
        }
        states.last = u64::from(number).min(count + BEYOND);
        // Drop the cells that never change, which cannot tell arrivals apart, and the ignored ones,
        // which may differ.
        let is_ignored = |span: Span| {
            setup
                .ignored()
                .iter()
                .any(|it| it.span.overlap(span).is_some())
        };
        states.cells.retain(|&cell, _| match cell {
            Cell::Memory(span) => {
                span.addresses().any(|at| written.contains_key(&at)) && !is_ignored(span)
            }
            Cell::Register(_) => true,
        });
        let distinguishing = states.cells.iter().filter_map(|(&cell, all)| match cell {
            Cell::Memory(span) if all.iter().any(|it| it.value != all[0].value) => Some(span),
            _ => None,
        });
        let distinguishing: SpanSet = distinguishing
            .filter(|it| !setup.layout().is_volatile(it.start))
            .collect();
        states.distinguishing = distinguishing.spans().to_vec();
        states
    }

    fn hold(&mut self, cell: Cell, arrivals: RangeInclusive<u32>, value: u32) {
        let (all, (mut first, last)) = (self.cells.entry(cell).or_default(), arrivals.into_inner());
        while let Some(held) = all.pop_if(|it| it.value == value && it.last + 1 >= first) {
            first = first.min(held.first);
            self.size -= 1;
        }
        all.push(Held { first, last, value });
        self.values.insert((cell, value));
        self.size += 1;
    }

    /// The number of cells that are live at some arrival.
    pub(super) fn width(&self) -> u64 {
        self.cells.len() as u64
    }

    /// Whether `machine` has a value that only arrivals outside `window` have.
    pub(super) fn points_beyond(&self, window: &RangeInclusive<u64>, machine: &Machine) -> bool {
        self.cells.iter().any(|(&cell, all)| {
            let value = cell.value(machine);
            let later =
                all[all.partition_point(|held| u64::from(held.last) < *window.start())..].iter();
            let mut within = later.take_while(|held| u64::from(held.first) <= *window.end());
            self.values.contains(&(cell, value)) && !within.any(|held| held.value == value)
        })
    }

    /// How far `machine` is from each arrival in `window`.
    pub(super) fn distances(
        &self,
        window: RangeInclusive<u64>,
        machine: &Machine,
    ) -> Vec<Distance> {
        let (low, high) = (*window.start() as u32, *window.end() as u32);
        // Each entry first holds its difference from the one before. They are summed below.
        let mut distances = vec![Distance::default(); window.count() + 1];
        for (&cell, all) in self.cells.iter().filter(|_| low <= high) {
            let value = cell.value(machine);
            let is_lasting = matches!(cell, Cell::Memory(span) if !machine.memory().layout().is_volatile(span.start));
            let weight = if cell == Cell::Register(Register::PC) {
                1
            } else {
                2
            };
            let within = &all[all.partition_point(|held| held.last < low)..];
            let within = within.iter().take_while(|held| held.first <= high);
            let is_known = within.clone().any(|held| held.value == value);
            for held in within.filter(|held| held.value != value) {
                for (at, change) in [
                    (held.first.max(low), weight),
                    (held.last.min(high) + 1, -weight),
                ] {
                    let distance = &mut distances[(at - low) as usize];
                    *match (is_known, is_lasting) {
                        (false, _) => &mut distance.unknown,
                        (true, true) => &mut distance.lasting,
                        (true, false) => &mut distance.volatile,
                    } += change;
                }
            }
        }
        for index in 1..distances.len() {
            let before = distances[index - 1];
            distances[index].lasting += before.lasting;
            distances[index].volatile += before.volatile;
            distances[index].unknown += before.unknown;
        }
        distances
    }
}

impl Simulation {
    /// Makes power fail, and returns the FRAM that is read before it is written on the way to the
    /// next arrival. The cycles are subtracted from `left`.
    fn read_by_reboot(&mut self, goal: usize, left: &mut Cycles) -> Vec<Span> {
        let (began, count) = (self.machine.now(), self.arrivals()[goal]);
        let limit = began * 2 + GRACE;
        self.fail();
        self.state.statistics.trust.clear();
        while self.arrivals()[goal] == count
            && self.machine.now() < limit
            && self.advance(Pace::Until(limit), &mut ()) != Event::Ended
        {}
        *left = *left - (self.state.statistics.ledger.pending + FORK);
        let layout = self.setup.layout();
        let reads = self.machine.first_accesses().iter();
        let reads = reads
            .filter(|it| it.kind == AccessKind::Read)
            .map(|it| it.span());
        reads.filter(|it| !layout.is_volatile(it.start)).collect()
    }
}
