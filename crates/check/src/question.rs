//! The parameters of a check, and the listener that is told of its progress.

use brownout_judge::Finding;

/// How far a check goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// The most failures in one schedule, or `None` for any number.
    pub depth: Option<u32>,
    /// The work after which it gives up. A unit is about one cycle on the fast path.
    pub budget: u64,
    /// Whether every outage lasts as long as the scenario says, rather than any length of time.
    pub is_outage_fixed: bool,
    /// Whether to spend the whole budget even once there is an anomaly, as a baseline needs.
    pub wants_every_anomaly: bool,
    /// The short cuts that it may take.
    pub reductions: Reductions,
}

impl Default for Extent {
    fn default() -> Self {
        Self {
            depth: None,
            budget: 50_000_000_000,
            is_outage_fixed: false,
            wants_every_anomaly: false,
            reductions: Reductions::ALL,
        }
    }
}

/// Short cuts that change no finding. The tests turn each off to show that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reductions {
    /// A state is covered by one that differs from it only in what is dead.
    pub dead_values: bool,
    /// A failure after a write is not replayed if the written bytes are dead after the previous
    /// failure.
    pub dead_writes: bool,
    /// A run with a moved checkpoint does not offer later checkpoint positions, since the original
    /// run does.
    pub shared_checkpoints: bool,
    /// With no failure left, states may differ in what a failure would restore.
    pub last_failure: bool,
    /// A failure point that is known to be wrong is not replayed in later iterations of a loop.
    pub known_anomalies: bool,
    /// Under a modelled runtime, whatever is read before it is written counts as used, with no data flow.
    pub first_accesses: bool,
    /// An interval whose every replay ends just as it did needs no state of its own.
    pub idempotent_intervals: bool,
    /// Checkpoints are not moved in a run where no position for one can do harm.
    pub harmless_positions: bool,
    /// A long replay is first run to its end on the fast path, in case it is wrong.
    pub look_ahead: bool,
    /// All values of an input are covered at once by the symbolic executor, where that is possible.
    pub unknown_values: bool,
}

impl Reductions {
    /// All of them.
    pub const ALL: Self = Self {
        dead_values: true,
        dead_writes: true,
        shared_checkpoints: true,
        last_failure: true,
        known_anomalies: true,
        first_accesses: true,
        idempotent_intervals: true,
        harmless_positions: true,
        look_ahead: true,
        unknown_values: true,
    };
}

/// Receives progress and findings while a check is under way.
pub trait Listener {
    /// Reports how much of the budget is spent, and the depth up to which every schedule is
    /// covered.
    fn progress(&self, _spent: u64, _depth: u32) {}

    /// An anomaly or a divergence has been confirmed.
    fn found(&self, _finding: &Finding) {}

    /// Whether to stop now, and report what is known so far.
    fn is_interrupted(&self) -> bool {
        false
    }
}

impl Listener for () {}
