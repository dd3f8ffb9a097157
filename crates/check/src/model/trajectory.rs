//! Records the values that the continuous run of endless firmware goes through, so that other runs
//! can be checked on their way.
//!
//! Such firmware may start its work over, and so erase a wrong result before any end is reached.
//! Therefore no run may store a value at an address where the continuous run never has that value.
//! Memory must also be the same when a run first reaches each arrival at the progress marker; by
//! then it has rewritten whatever failed attempts left.

use super::banks::cells;
use super::end;
use crate::endless::Bounds;
use crate::evidence::Symptom;
use brownout_judge::flow::cell;
use brownout_judge::{Judge, endless};
use brownout_machine::{Access, Cpu, Hooks, Image, Reaction, Watch};
use brownout_search::Locations;
use brownout_sim::{Event, Simulation};
use brownout_units::{Address, Span, Time, hash_of};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

pub(super) struct Trajectory {
    /// The cells that are checked.
    pub(super) judged: Rc<Locations>,
    /// The checked memory that the continuous run writes.
    written: Vec<Span>,
    /// Every value that the continuous run ever has in each byte or word that it writes.
    values: FxHashSet<(Span, u16)>,
    /// A hash of the written cells, and of the chips' memory, at each arrival.
    memories: Vec<u64>,
}

struct Stores<'a> {
    programmed: Image,
    words: FxHashMap<Span, u16>,
    values: &'a mut FxHashSet<(Span, u16)>,
}

impl Hooks for Stores<'_> {
    fn write(&mut self, access: Access, old: u16, new: u16, _cpu: &Cpu) -> Reaction {
        let span = Span::new(Address(access.address.0 & !1), 2);
        let first =
            || u16::from_le_bytes([0, 1].map(|at| self.programmed.byte(span.start.offset(at))));
        let word = self.words.entry(span).or_insert_with(first);
        for value in [old, new] {
            let mut bytes = word.to_le_bytes();
            for (at, byte) in access.span().addresses().zip(value.to_le_bytes()) {
                bytes[at.index() & 1] = byte;
                self.values.insert((Span::new(at, 1), byte.into()));
            }
            *word = u16::from_le_bytes(bytes);
            self.values.insert((span, *word));
        }
        Reaction::default()
    }
}

impl Trajectory {
    /// Records the continuous run. With `knows_garbage`, bytes that end as copies of garbage are
    /// not checked.
    pub(super) fn new(judge: &Judge, bounds: &Bounds, knows_garbage: bool) -> Self {
        let mut judged = end::compared(judge);
        if knows_garbage {
            judged = judged.without(&end::garbage(judge, &judge.reference));
        }
        let spans = |cells: &Locations| {
            let ranges = cells.ranges().iter();
            Vec::from_iter(
                ranges.filter_map(|it| Some(Span::new(cell::address(it.start)?, it.len() as u32))),
            )
        };
        let mut trajectory = Self {
            written: spans(
                &cells(judge.written_memory().spans().iter().copied()).intersection(&judged),
            ),
            judged: Rc::new(judged),
            values: FxHashSet::default(),
            memories: Vec::new(),
        };
        let mut simulation = Simulation::new(judge.setup.clone(), &judge.continuous);
        (spans(&trajectory.judged).into_iter())
            .for_each(|span| simulation.machine_mut().watch(span, Watch::WRITE));
        endless::go_on(&mut simulation, Time::NEVER, &mut ());
        let mut values = FxHashSet::default();
        let mut stores = Stores {
            programmed: simulation.machine().memory().image(),
            words: FxHashMap::default(),
            values: &mut values,
        };
        while endless::go_on(&mut simulation, Time::NEVER, &mut stores) != Event::Ended {
            let is_new =
                simulation.arrivals()[bounds.marker.goal] > trajectory.memories.len() as u64;
            if is_new {
                trajectory
                    .memories
                    .push(trajectory.memory(judge, &simulation));
            }
        }
        Self {
            values,
            ..trajectory
        }
    }

    fn memory(&self, judge: &Judge, simulation: &Simulation) -> u64 {
        let memory = simulation.machine().memory();
        let bytes = Vec::from_iter(self.written.iter().map(|&span| memory.bytes(span)));
        hash_of(&(bytes, judge.chip_digest(simulation.world())))
    }

    /// The symptom, if memory at arrival number `count` differs from the continuous run's.
    pub(super) fn arrival(
        &self,
        count: u64,
        judge: &Judge,
        simulation: &Simulation,
    ) -> Option<Symptom> {
        let expected = self.memories.get(count as usize - 1)?;
        (*expected != self.memory(judge, simulation)).then_some(Symptom::Arrival(count))
    }

    /// The symptom, if a write gives `span` a `value` that the continuous run never has there. Only
    /// checked bytes count.
    pub(super) fn store(&self, span: Span, value: u16) -> Option<Symptom> {
        let is_judged = |at| self.judged.contains(cell::of_address(at));
        let bytes = span
            .addresses()
            .zip(value.to_le_bytes())
            .filter(|&(at, _)| is_judged(at));
        let bytes = bytes.map(|(at, byte)| (Span::new(at, 1), u16::from(byte)));
        let whole = span.addresses().all(is_judged).then_some((span, value));
        let stray = whole
            .into_iter()
            .chain(bytes)
            .find(|it| !self.values.contains(it));
        stray.map(|(span, value)| Symptom::Store(span, value))
    }
}
