//! The one definition of when two states are the same.
//!
//! Two moments are in the same state if they have the same fingerprint and the same values: in
//! registers and memory, in the checkpoint, and in the runtime's logs.

use super::Simulation;
use super::state::{Committed, Durable};
use brownout_units::{Cycles, hash_of};

/// Hashes of all of a state that is not a value in a register or in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fingerprint {
    /// What outlives a failure: the world and the counts towards an end. This includes the
    /// runtime's logs while a peripheral is timing, since it could observe the cycles that they
    /// cost.
    pub durable: u64,
    /// What a failure rolls back to: the checkpoint and the runtime's logs.
    pub committed: u64,
    /// PC, the peripherals, and what the runtime is doing.
    pub volatile: u64,
    /// When the strategy's timer takes a checkpoint.
    pub timer: Timer,
}

/// The state of a checkpoint timer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Timer {
    left: Cycles,
    period: Cycles,
    commits: u32,
}

impl Timer {
    /// Whether it runs out no sooner than `other`, now and from now on.
    pub fn outlasts(self, other: Self) -> bool {
        self.left >= other.left && self.period >= other.period && self.commits >= other.commits
    }
}

impl Simulation {
    /// The fingerprint of this moment.
    pub fn fingerprint(&mut self) -> Fingerprint {
        Fingerprint {
            volatile: hash_of(&(self.machine.fingerprint(), &self.state.volatile)),
            ..self.lasting_fingerprint()
        }
    }

    /// The part of the fingerprint that decides what follows a failure.
    pub(super) fn lasting_fingerprint(&self) -> Fingerprint {
        let Durable {
            world,
            committed,
            runtime,
            arrivals,
        } = &self.state.durable;
        let Committed {
            checkpoint,
            world: mark,
            arrivals: committed_arrivals,
            calls: _,
        } = &**committed;
        let in_cycle = |&count: &u64| match self.state.controls.count_repeats {
            Some((first, length)) if count > first => first + (count - first) % length,
            _ => count,
        };
        let [arrivals, committed_arrivals] =
            [arrivals, committed_arrivals].map(|all| Vec::from_iter(all.iter().map(in_cycle)));
        let plan = self.setup.plan();
        let logs = runtime.as_ref().zip(plan);
        let logs =
            logs.map(|(runtime, plan)| runtime.fingerprints(plan, &self.machine, self.elapsed()));
        let [copies, logs] = logs.unwrap_or_default();
        let is_timed = self.machine.peripherals().next_event() != Cycles::NEVER;
        Fingerprint {
            durable: hash_of(&(
                world,
                world.board().fingerprint(self.time()),
                arrivals,
                copies,
                is_timed.then_some(logs),
            )),
            committed: hash_of(&(checkpoint, world.bearing_of(mark), committed_arrivals, logs)),
            volatile: 0,
            timer: Timer {
                left: self.timer_left().unwrap_or_default(),
                period: runtime
                    .as_ref()
                    .and_then(|it| it.period())
                    .unwrap_or_default(),
                commits: runtime.as_ref().map_or(0, |it| it.commits_in_charge()),
            },
        }
    }
}
