//! When execution has to stop, and why it did.

use brownout_peripherals::ResetCause;
use brownout_units::{Address, Cycles};

/// The two moments at which execution stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Stop at the first instruction boundary at or after this cycle; in sleep, exactly at it.
    pub pause: Cycles,
    /// Power fails exactly at this cycle. An instruction completes if it ends by then, and its `k`
    /// writes land one in each of its last `k` cycles.
    pub cut: Cycles,
}

impl Limits {
    /// Neither a pause nor a failure.
    pub const NONE: Self = Self {
        pause: Cycles::NEVER,
        cut: Cycles::NEVER,
    };
}

/// Why execution stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The pause was reached, or the [load watch](crate::Machine::watch_load) has seen a change.
    Paused,
    /// Power failed.
    Cut,
    /// The next instruction is at an address given to
    /// [`Machine::stop_at`](crate::Machine::stop_at).
    Arrived,
    /// A runtime held a write back.
    Held,
    /// A hook or the world asked for a stop.
    Attention,
    /// The CPU is at a jump to itself, or asleep, and nothing can ever end that.
    Halted,
    /// The hardware calls for a reset, which [`Machine::reset`](crate::Machine::reset) carries out.
    Reset(ResetCause),
    /// Execution makes no sense from here on.
    Fault(Fault),
}

/// Something that no working program does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind} at {pc}")]
pub struct Fault {
    /// What it is.
    pub kind: FaultKind,
    /// Where the CPU stands.
    pub pc: Address,
    /// The instruction executed before, or the vector that led here.
    pub from: Address,
}

/// The kinds of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FaultKind {
    /// This word begins no instruction of the CPU.
    #[error("illegal instruction {0:#06x}")]
    IllegalInstruction(u16),
    /// PC is in vacant space, among the peripherals, or in memory that nothing has written.
    #[error("wild jump: there is no code")]
    WildJump,
    /// An interrupt is due whose vector, at this address, was not programmed.
    #[error("interrupt with no handler in its vector, {0},")]
    MissingVector(Address),
}
