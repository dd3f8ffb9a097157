//! What `check` reports.

use brownout_judge::{Continuous, Finding, InputUse, Outcome, Standing};
use brownout_units::Cycles;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Every failure point, judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CheckResult {
    /// The answer.
    pub verdict: CheckVerdict,
    /// What the answer holds for.
    pub coverage: Coverage,
    /// What stands in the way of a complete answer, each with what would finish it.
    pub inconclusive: Vec<String>,
    /// Failures that change the result, each with its witness.
    pub anomalies: Vec<Finding>,
    /// What differs and may be meant to. The replay of each ends with the `--watch` that makes it an anomaly.
    #[serde(default)]
    #[schemars(skip_serializing_if = "brownout_judge::may_be_absent")]
    pub divergences: Vec<Finding>,
    /// Anomalies that the baseline accepts.
    pub accepted: Vec<Finding>,
    /// What a replay may read differently, though every result was right.
    pub hazards: Vec<Finding>,
    /// How each input is in fact used.
    pub inputs: Vec<InputUse>,
    /// The run that the replays are judged against.
    pub continuous: Continuous,
    /// Watched memory at the end of that run, in hexadecimal and in memory order.
    pub watched: BTreeMap<String, String>,
    /// The stacks in FRAM, which are not compared, each as `ADDRESS+LENGTH`.
    #[serde(default)]
    #[schemars(skip_serializing_if = "brownout_judge::may_be_absent")]
    pub uncompared_stacks: Vec<String>,
    /// Registers of hardware that is not modelled, which the firmware touched.
    pub unmodelled: Vec<String>,
    /// Anything else that bears on how far to trust the result.
    pub notes: Vec<String>,
}

/// The answer of a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CheckVerdict {
    /// It is proved that no schedule that was asked for changes the result.
    Clean,
    /// Some failure does, whether or not a baseline accepts it.
    Anomalies,
    /// None was found, but there is no proof.
    Inconclusive,
}

/// What was searched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Coverage {
    /// The moments at which a first failure can strike: one for each powered cycle.
    pub failure_points: u64,
    /// The failures that were really executed; the others are equivalent to one of them.
    pub replays: u64,
    /// The states that were explored.
    #[serde(default)]
    #[schemars(skip_serializing_if = "brownout_judge::may_be_absent")]
    pub states: u64,
    /// The most failures for which every schedule was searched.
    pub depth: u32,
    /// Whether the search closed, and so covers any number of failures.
    #[serde(default)]
    #[schemars(skip_serializing_if = "brownout_judge::may_be_absent")]
    pub any_depth: bool,
    /// For firmware that never ends: the time of the continuous run within which failures fell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub horizon_seconds: Option<f64>,
    /// Whether it never ends but its state repeats, so that the search covers all time.
    #[serde(default)]
    #[schemars(skip_serializing_if = "brownout_judge::may_be_absent")]
    pub repeats: bool,
    /// The points at which the supply was made to fall, for firmware that measures it.
    #[serde(default)]
    #[schemars(skip_serializing_if = "brownout_judge::may_be_absent")]
    pub supply_falls: u64,
    /// Whether every schedule that was asked for is accounted for, with nothing left out.
    pub complete: bool,
    /// Whether points were passed over because a known anomaly spoils their replay.
    pub masked: bool,
    /// The instructions before which a timer's or a voltage's checkpoint was made to fall.
    pub checkpoint_positions: u64,
    /// The inputs that the firmware read, as the config gives them.
    pub inputs: Vec<String>,
    /// The inputs that it read and the config does not give, which had nothing connected.
    pub unconnected: Vec<String>,
    /// Those of `inputs` that were also given other values.
    pub varied: Vec<String>,
    /// Whether these were given every sequence of values that the config allows.
    pub all_values: bool,
    /// The most cycles from one checkpoint to the next: a smaller charge makes no progress.
    pub longest_interval_cycles: Option<Cycles>,
}

impl CheckResult {
    /// Whether something is wrong, nothing is, or it cannot be told.
    pub fn standing(&self) -> Standing {
        match self.continuous.outcome {
            Outcome::Fault | Outcome::NoProgress => Standing::Finding,
            _ if !self.anomalies.is_empty() => Standing::Finding,
            _ if !self.coverage.complete => Standing::Undecided,
            _ => Standing::Sound,
        }
    }
}
