//! How a run has ended, and what that means for the exit status.

use brownout_runtime::Strategy;
use brownout_units::Cycles;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The ways in which a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// The program reached its end.
    Completed,
    /// It crashed or aborted.
    Fault,
    /// It can never reach its end.
    NoProgress,
    /// The run gave up.
    Limit,
    /// It waits on hardware that is not modelled, or on an input that was not given.
    Unsupported,
}

/// What a result means for the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub enum Standing {
    /// Nothing is wrong.
    #[serde(rename = "ok")]
    Sound,
    /// There is a finding.
    #[serde(rename = "finding")]
    Finding,
    /// There is no verdict.
    #[serde(rename = "inconclusive")]
    Undecided,
}

/// The run that another is judged against.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Continuous {
    /// How it ended.
    pub outcome: Outcome,
    /// The status that it exited with.
    pub exit_code: Option<i32>,
    /// Its instructions.
    pub instructions: u64,
    /// Its awake cycles, less those of its checkpoints.
    pub cycles: Cycles,
    /// What ran in place of the strategy, here and under failures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub substitute: Option<Substitute>,
}

/// What runs in place of a strategy that relies on the analysis, for firmware that the analysis does not cover.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Substitute {
    /// The same strategy, but it saves all registers.
    AllRegisters,
    /// It saves all registers, and an undo log protects FRAM.
    UndoLog,
}

impl Substitute {
    /// The substitution that turned the strategy `asked` into the one that `ran`, if they differ.
    pub(crate) fn between(asked: &Strategy, ran: &Strategy) -> Option<Self> {
        match asked.fram == ran.fram && asked.when == ran.when {
            true => (asked != ran).then_some(Self::AllRegisters),
            false => Some(Self::UndoLog),
        }
    }

    /// What to call it, in place of the strategy with this `name`.
    pub fn describe(self, name: &str) -> String {
        match self {
            Self::AllRegisters => format!("{name} with all registers"),
            Self::UndoLog => format!("an undo log in place of {name}"),
        }
    }
}
