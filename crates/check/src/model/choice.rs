//! The choices that the search can make instead of letting the run go on.

use brownout_units::{Address, Cycles, Span, Volts};
use brownout_world::Override;

/// Identifies a failure point across the iterations of a loop: the instruction or checkpoint that
/// it follows, and the variable that was written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Point {
    pub(super) pc: Address,
    pub(super) variable: Option<Span>,
}

/// A choice to fail.
#[derive(Clone, Copy)]
pub(super) struct Failure {
    pub(super) cycle: Cycles,
    pub(super) point: Point,
    /// The failure's context: a hash of the checkpoint before it, of all points in its edge, and of
    /// the points after it.
    pub(super) later: u64,
    /// Whether it follows a write, and is replayed only because that is read.
    pub(super) is_hazard: bool,
}

/// What is chosen at the start of an edge.
#[derive(Clone, Default)]
pub(super) struct Choice {
    pub(super) failure: Option<Failure>,
    /// Whether the failure is only a dip, which the firmware can tell from the cause of its reset.
    pub(super) is_dip: bool,
    /// Whether a checkpoint falls at the first place where one can.
    pub(super) saves: bool,
    /// The voltage that the supply falls to.
    pub(super) fall: Option<Volts>,
    pub(super) readings: Vec<Override>,
}

impl Choice {
    pub(super) fn only_saves(&self) -> bool {
        self.saves
            && Self {
                saves: false,
                ..self.clone()
            }
            .is_none()
    }

    pub(super) fn is_none(&self) -> bool {
        self.failure.is_none() && !self.saves && self.fall.is_none() && self.readings.is_empty()
    }
}
