//! The ways in which a run ends.

use brownout_machine::Fault;
use brownout_peripherals::ResetCause;
use brownout_units::{Address, Cycles};

/// Why a run is over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// The program exited, with this status if it gave one.
    Exit(Option<i32>),
    /// It stopped for good.
    Halt,
    /// It reached the end with this index in [`Options::until`](crate::Options::until).
    Until(usize),
    /// It has lasted as long as was asked.
    Elapsed,
    /// It called `abort`, or a function that reports a failed assertion.
    Abort,
    /// The invariant at this address is broken, and its call ended in this way. `Exit(Some(0))`
    /// means that it returned 0.
    Invariant(Address, Box<End>),
    /// It crashed.
    Fault(Fault),
    /// It can never finish.
    NoProgress(Stall),
    /// It waits for something that the run cannot give it.
    Waiting(Wait),
    /// It made a system call with this number, which is not served.
    SystemCall(u32),
    /// The harvest trace ran out first.
    TraceEnded,
    /// The capacitor had reached no threshold when the search for one gave up, though it still
    /// might.
    SlowCapacitor,
    /// A reference run was cut short, as it did little but measure its steady supply.
    PollsSupply,
    /// The run gave up, perhaps while the program was polling this address.
    Limit(Option<Address>),
}

/// What keeps a program from finishing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stall {
    /// The largest charge leaves non-volatile state as it was.
    Charge(Cycles),
    /// So many charges have changed FRAM without reaching a checkpoint that none is expected to.
    NoCheckpoint {
        /// The largest charge.
        charge: Cycles,
        /// The failures since the last checkpoint.
        failures: u64,
    },
    /// This many charges of the capacitor in a row have got the run no further.
    Capacitor(u64),
    /// A charge holds no more than a low-voltage strategy's reserve.
    Reserve,
    /// The source never brings the capacitor to the on threshold.
    Starved,
    /// The device resets itself over and over, to the same state.
    Resets(ResetCause),
    /// It waits in a loop for memory at this address, which nothing can change.
    Loop(Address),
    /// It halted before the end that was asked for.
    Halted,
    /// One boot, or the work that checkpoints have kept, has reached this many cycles, which is far
    /// beyond the whole continuous run.
    Overrun(Cycles),
}

/// A poll or a sleep that only something outside the model could end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wait {
    /// The register or variable that is polled; none in sleep.
    pub register: Option<Address>,
    /// What would end it, and the option that supplies that.
    pub remedy: String,
}

impl End {
    /// Whether the firmware has crashed, failed an assertion or got stuck.
    pub fn is_broken(&self) -> bool {
        matches!(
            self,
            Self::Fault(_) | Self::Abort | Self::Invariant(..) | Self::NoProgress(_)
        )
    }

    /// Whether the run has stalled for want of a larger charge.
    pub fn lacks_charge(&self) -> bool {
        matches!(
            self,
            Self::NoProgress(
                Stall::Charge(_)
                    | Stall::NoCheckpoint { .. }
                    | Stall::Capacitor(_)
                    | Stall::Reserve
                    | Stall::Starved
            )
        )
    }
}

impl Wait {
    /// Whether all that is missing is a supply whose voltage changes.
    pub fn is_for_voltage(&self) -> bool {
        self.remedy.ends_with(brownout_peripherals::STEADY_SUPPLY)
    }
}
