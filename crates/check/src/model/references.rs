//! The continuous runs on every sequence of readings, as a graph that is built on demand.
//!
//! A node is a continuous run just after a reading. Runs that reach exactly the same state share a
//! node, so that the runs with failures that are compared with them can merge too.

use super::readings::{Input, one};
use super::state;
use crate::budget::{EDGE, STATE};
use brownout_judge::{Judge, Reference};
use brownout_search::{Index, Location, Locations, States};
use brownout_sim::{Event, Fork, Pace, Simulation};
use brownout_units::hash_of;
use brownout_world::{Source, Value};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A continuous run on given readings.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Position {
    node: u32,
    /// The readings that the run has been given but has not asked for yet, each as an input's index
    /// and the bits of the value.
    pending: Vec<(usize, u64)>,
    /// How many readings it was given after its end. They are counted so that a loop of such
    /// readings is not mistaken for a wait.
    surplus: u64,
}

struct Node {
    fork: Fork,
    key: u64,
}

/// Compares nodes on everything.
struct Exactly;

impl States for Exactly {
    type State = Node;

    fn key(&self, node: &Node) -> u64 {
        node.key
    }

    fn value(&self, node: &Node, location: Location) -> u64 {
        state::value(node.fork.machine(), location)
    }

    fn differences(&self, known: &Node, node: &Node, live: &Locations) -> Option<Locations> {
        state::differences([known, node].map(|it| it.fork.machine()), live)
    }
}

pub(super) struct References<'a> {
    judge: &'a Judge,
    sources: Vec<Source>,
    /// `None` if no input varies.
    simulation: Option<Simulation>,
    nodes: Vec<Node>,
    index: Index,
    /// A cache of where each position gets to by consuming its pending readings.
    successors: FxHashMap<Position, Position>,
    ends: FxHashMap<Position, Arc<Reference>>,
    work: u64,
}

impl<'a> References<'a> {
    pub(super) fn new(judge: &'a Judge, inputs: &[Input]) -> Self {
        let mut references = Self {
            judge,
            sources: inputs.iter().map(|input| input.source).collect(),
            simulation: None,
            nodes: Vec::new(),
            index: Index::default(),
            successors: FxHashMap::default(),
            ends: FxHashMap::default(),
            work: 0,
        };
        if !inputs.is_empty() {
            let mut simulation = Simulation::new(judge.setup.clone(), &judge.continuous);
            simulation.world_mut().attend_to_exchanges(true);
            references.node_of(&mut simulation);
            references.simulation = Some(simulation);
        }
        references
    }

    pub(super) fn has_inputs(&self) -> bool {
        !self.sources.is_empty()
    }

    /// Returns the work done since the last call.
    pub(super) fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work)
    }

    fn node_of(&mut self, simulation: &mut Simulation) -> u32 {
        let (fingerprint, fork) = (simulation.fingerprint(), simulation.fork());
        let output = (fork.world().text_digest(), fork.world().tallies());
        let key = hash_of(&(
            fingerprint.durable,
            fingerprint.volatile,
            output,
            fork.end().is_some(),
        ));
        let (node, everything) = (Node { fork, key }, Locations::from(0..u32::MAX));
        let entry = |number: u32| (&self.nodes[number as usize], &everything);
        if let Some((known, _)) = self.index.find(&Exactly, &node, entry, |_| true) {
            return known;
        }
        let number = self.nodes.len() as u32;
        self.nodes.push(node);
        self.index.insert(&Exactly, number, |it| {
            (&self.nodes[it as usize], &everything)
        });
        self.work += STATE;
        number
    }

    /// Calls `work` on a simulation at `position`, with the pending readings set.
    fn at<T>(
        &mut self,
        position: &Position,
        work: impl FnOnce(&mut Self, &mut Simulation) -> T,
    ) -> T {
        let mut simulation = self.simulation.take().expect("an input varies");
        simulation.resume(&self.nodes[position.node as usize].fork);
        let world = simulation.world_mut();
        world.truncate_overrides(self.judge.continuous.world.overrides().len());
        let mut counts = self.counts(&simulation);
        for &(slot, bits) in &position.pending {
            let reading = one(
                self.sources[slot],
                counts[slot],
                Value(f64::from_bits(bits)),
            );
            simulation.world_mut().override_reading(reading);
            counts[slot] += 1;
        }
        let began = simulation.machine().now();
        let result = work(self, &mut simulation);
        self.work += EDGE + (simulation.machine().now() - began).0;
        self.simulation = Some(simulation);
        result
    }

    fn counts(&self, simulation: &Simulation) -> Vec<u64> {
        let sources = self.sources.iter();
        sources
            .map(|&it| simulation.world().reading_count(it))
            .collect()
    }

    /// Where `position` gets to once the input with this index has given `value`.
    pub(super) fn after(&mut self, position: &Position, slot: usize, value: Value) -> Position {
        let mut asked = position.clone();
        asked.pending.push((slot, value.0.to_bits()));
        if let Some(known) = self.successors.get(&asked) {
            return known.clone();
        }
        let mut reached = asked.clone();
        while !reached.pending.is_empty()
            && let Some(next) = self.at(&reached, |this, it| this.read_on(it, &reached))
        {
            reached = next;
        }
        self.successors.insert(asked, reached.clone());
        reached
    }

    /// The position after the run's next reading, or `None` if no value is pending for the input
    /// that it reads.
    fn read_on(&mut self, simulation: &mut Simulation, from: &Position) -> Option<Position> {
        let (before, mut next) = (self.counts(simulation), from.clone());
        while self.counts(simulation) == before {
            if simulation.advance(Pace::Run, &mut ()) == Event::Ended {
                next.surplus += next.pending.drain(..).len() as u64;
                next.node = self.node_of(simulation);
                return Some(next);
            }
        }
        for (slot, (now, before)) in self.counts(simulation).into_iter().zip(before).enumerate() {
            for _ in before..now {
                next.pending
                    .remove(next.pending.iter().position(|it| it.0 == slot)?);
            }
        }
        next.node = self.node_of(simulation);
        Some(next)
    }

    /// The continuous run at `position`, run to its end.
    pub(super) fn end(&mut self, position: &Position) -> Arc<Reference> {
        if self.sources.is_empty() {
            return self.judge.reference.clone();
        } else if let Some(known) = self.ends.get(position) {
            return known.clone();
        }
        let reference = self.at(position, |this, simulation| {
            simulation.world_mut().attend_to_exchanges(false);
            simulation.finish();
            let mut scenario = this.judge.continuous.clone();
            scenario.world.replay(simulation.world().committed_inputs());
            Arc::new(Reference::new(simulation, scenario, 0))
        });
        self.ends.insert(position.clone(), reference.clone());
        reference
    }
}
