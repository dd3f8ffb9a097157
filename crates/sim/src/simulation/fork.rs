//! Moments of a run, to go back to.

use super::{Phase, Simulation, State};
use crate::End;
use brownout_machine::Snapshot;
use brownout_runtime::{Checkpoint, Runtime};
use brownout_world::World;

/// A run at one moment. It can be resumed any number of times, on any thread.
#[derive(Clone)]
pub struct Fork {
    machine: Snapshot,
    state: State,
}

impl Simulation {
    /// This moment, to come back to.
    pub fn fork(&mut self) -> Fork {
        Fork {
            machine: self.machine.snapshot(),
            state: self.state.clone(),
        }
    }

    /// Goes to a moment of any run with the same setup.
    pub fn resume(&mut self, fork: &Fork) {
        self.machine.restore(&fork.machine);
        self.state.clone_from(&fork.state);
        self.machine.meter(self.account().is_some());
    }

    /// Runs `experiment`, and then puts the run back as it was.
    pub(super) fn on_fork<T>(&mut self, experiment: impl FnOnce(&mut Self) -> T) -> T {
        let (fork, recording) = (self.fork(), self.recording.take());
        self.state.statistics.samples = None;
        let acts = self.driver.acts.take();
        let result = experiment(self);
        self.driver.acts = acts;
        self.resume(&fork);
        self.recording = recording;
        result
    }
}

impl Fork {
    /// The device at that moment.
    pub fn machine(&self) -> &Snapshot {
        &self.machine
    }

    /// Inputs and output at that moment.
    pub fn world(&self) -> &World {
        &self.state.durable.world
    }

    /// The checkpoint that a failure would have rolled back to.
    pub fn checkpoint(&self) -> Option<&Checkpoint> {
        self.state.durable.committed.checkpoint.as_deref()
    }

    /// The state of the strategy's mechanisms.
    pub fn runtime(&self) -> Option<&Runtime> {
        self.state.durable.runtime.as_deref()
    }

    /// Whether power had come, and the runtime had yet to recover and to restore.
    pub fn is_recovering(&self) -> bool {
        self.state.volatile.phase == Phase::Restoring
    }

    /// Whether a restore was under way, so that the registers had yet to come back.
    pub fn awaits_restore(&self) -> bool {
        matches!(self.state.volatile.phase, Phase::Restoring | Phase::Hook)
    }

    /// How the run had ended, if it had.
    pub fn end(&self) -> Option<&End> {
        self.state.end.as_ref().map(|(end, _)| end)
    }

    /// The arrivals at each end.
    pub fn arrivals(&self) -> &[u64] {
        &self.state.durable.arrivals
    }
}
