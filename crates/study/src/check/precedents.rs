//! Replays that meet an earlier replay.
//!
//! Firmware with its own runtime may never come back to the continuous run: a failure leaves its
//! buffers swapped, or a peripheral reset, for good. But replays from nearby failures do fall into
//! step with each other. One that is in the very state of an earlier one has that one's fate.

use super::replay::Fate;
use brownout_sim::{Fork, Simulation};
use brownout_units::Cycles;
use brownout_world::{Sent, World};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The most states that are kept, for each number of failures.
const MAX_STATES: usize = 1024;

/// A replay's states are kept this far apart at first, and later a sixteenth of its length.
const CLOSEST: Cycles = Cycles(256);

/// A state's powered cycle, and a number that tells apart those that share one.
type Key = (Cycles, u64);

struct Precedent {
    state: Fork,
    /// The bytes that had been sent at its first failure.
    sent: u64,
    fate: Fate,
}

/// States of replays that are over, all with the same number of failures behind them.
#[derive(Default)]
pub(super) struct Precedents {
    states: BTreeMap<Key, Precedent>,
    by_registers: FxHashMap<[u32; 16], Vec<Key>>,
    entered: u64,
}

/// The states of the replay in progress.
pub(super) struct Track {
    began: Cycles,
    /// When the next is to be kept.
    pub(super) due: Cycles,
    states: Vec<Fork>,
}

impl Track {
    pub(super) fn new(began: Cycles) -> Self {
        Self {
            began,
            due: began + CLOSEST,
            states: Vec::new(),
        }
    }

    /// Keeps the present state, if one is due.
    pub(super) fn follow(&mut self, simulation: &mut Simulation) {
        let now = simulation.machine().now();
        if now >= self.due && simulation.is_running() && simulation.end().is_none() {
            self.states.push(simulation.fork());
        }
        if now >= self.due {
            self.due = now + CLOSEST.max(Cycles((now - self.began).0 / 16));
        }
    }
}

impl Precedents {
    pub(super) fn enter(&mut self, track: Track, sent: u64, fate: Fate) {
        for state in track.states {
            self.entered += 1;
            let key = (state.machine().now(), self.entered);
            let alike = self.by_registers.entry(state.machine().cpu().registers());
            alike.or_default().push(key);
            self.states.insert(key, Precedent { state, sent, fate });
        }
        // The search moves forward, so the earliest states are the least likely to be met again.
        while self.states.len() > MAX_STATES {
            let (key, gone) = self.states.pop_first().expect("there are many");
            let registers = gone.state.machine().cpu().registers();
            let alike = self.by_registers.get_mut(&registers).expect("it is listed");
            alike.retain(|&other| other != key);
            if alike.is_empty() {
                self.by_registers.remove(&registers);
            }
        }
    }

    /// The fate of an earlier replay that was just where `replay` is, which first failed after `sent` bytes.
    pub(super) fn fate(&self, replay: &Simulation, sent: u64) -> Option<Fate> {
        let alike = self.by_registers.get(&replay.machine().cpu().registers())?;
        let mut candidates = alike.iter().rev().map(|key| &self.states[key]);
        let met = candidates.find(|precedent| precedent.is_state_of(replay, sent))?;
        Some(met.fate)
    }
}

impl Precedent {
    fn is_state_of(&self, replay: &Simulation, sent: u64) -> bool {
        let (ours, theirs) = (replay.machine(), self.state.machine());
        let mut volatile = replay.setup().layout().volatile_spans().iter();
        ours.cpu() == theirs.cpu()
            && replay.arrivals() == self.state.arrivals()
            && ours.lasting_differences(theirs).next().is_none()
            && volatile.all(|&span| ours.differences_in(theirs, span).next().is_none())
            && ours.peripherals().read_a_clock() == theirs.peripherals().read_a_clock()
            && (ours.peripherals()).same_state(ours.now(), theirs.peripherals(), theirs.now())
            && same_past(replay.world(), self.state.world(), sent.min(self.sent))
    }
}

/// Whether two runs, which share their first `shared` bytes of output, have dealt alike with the world.
fn same_past(ours: &World, theirs: &World, shared: u64) -> bool {
    let output = |world: &World| {
        let timeless = |sent: Sent| (sent.port, sent.byte, sent.boot);
        world.output_since(shared).into_iter().map(timeless)
    };
    !ours.inputs().depend_on_time()
        && ours.positions().eq(theirs.positions())
        && ours.edge_counts() == theirs.edge_counts()
        && ours.output_length() == theirs.output_length()
        && !ours.output_is_truncated()
        && output(ours).eq(output(theirs))
}
