//! Why there is no proof.

use brownout_units::{Address, Span};
use brownout_world::{Sink, Source};

/// What stands in the way of a proof, and the instruction where that shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Obstacle {
    /// What it is.
    pub kind: Kind,
    /// The instruction; for memory that differs, one that writes it.
    pub pc: Address,
}

/// The kinds of [`Obstacle`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// After a failure, this byte may differ.
    Differs(Address),
    /// After a failure, the run may come to another checkpoint or end, or read its inputs otherwise.
    TakesOtherPath,
    /// A failure may repeat, lose or change what is sent here.
    Sends(Sink),
    /// A failure may break a rule about inputs, output or the set-up of a peripheral.
    BreaksRule,
    /// An input has a declared rule that depends on what a failed attempt leaves, or on how long it
    /// took.
    InputRules,
    /// The variable at this address looks like a boot counter, but is not incremented exactly once
    /// in each boot.
    Counter(Address),
    /// Data is written here, in memory that is left out as stack.
    DataInStack(Span),
    /// An invariant may not hold.
    Invariant,
    /// The firmware may crash, reset itself or get stuck.
    Crashes,
    /// An unknown with too many values decides an address, or what a peripheral does.
    NeedsKnownValue,
    /// A loop may run for too many iterations.
    Loops,
    /// This input acts at times, or in a way, that only a concrete run follows.
    Input(Source),
    /// The comparator, the ADC's window, or a mode of another peripheral is used that only a
    /// concrete run follows.
    Peripheral,
    /// The board has a chip or a supervisor.
    Board,
    /// The strategy's checkpoints have no fixed places, or it keeps a log.
    Strategy,
    /// Firmware with its own runtime sends output that is compared.
    Output(Sink),
    /// The budget or the memory is used up.
    Budget,
}

impl Kind {
    /// Whether a run that meets this obstacle may be wrong, rather than just hard to follow.
    pub(crate) fn may_be_wrong(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Differs(_) | TakesOtherPath | Sends(_) | BreaksRule | Invariant | Crashes
        )
    }

    pub(crate) fn at(self, pc: Address) -> Obstacle {
        Obstacle { kind: self, pc }
    }
}
