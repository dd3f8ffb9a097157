//! The extra details of a finding about inputs, outputs or peripherals.

use super::{Kind, Location};
use brownout_world::Policy;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What went wrong, and how it came about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Account {
    /// The rule that is broken.
    #[serde(flatten)]
    pub breach: Breach,
    /// The steps that lead there, in order.
    pub way: Vec<Hop>,
}

/// The ways to be wrong about the outside world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "breach", rename_all = "kebab-case")]
pub enum Breach {
    /// FRAM keeps what an attempt wrote because of a reading that its replay did not get.
    Leftover {
        /// The input that was read.
        input: String,
    },
    /// A most-recent input is used after an outage.
    MostRecent {
        /// The age of the reading at its use.
        age_seconds: f64,
    },
    /// A long-term input is acted on before a checkpoint keeps it, and is then lost.
    LongTerm,
    /// A reading is older than its limit.
    MaxAge {
        /// Its age at its use.
        age_seconds: f64,
        /// The limit.
        limit_seconds: f64,
    },
    /// An outage comes between the readings of a group.
    Group {
        /// The group's name.
        group: String,
        /// The member that was read before the outage.
        earlier: String,
    },
    /// Output is sent by an attempt that a failure then abandons.
    Repeated,
    /// The replay of an output that is declared idempotent does not send the same.
    NotIdempotent {
        /// What the abandoned attempt sent, where the two part.
        first: String,
        /// What the replay sent in its place, if anything.
        second: Option<String>,
    },
    /// Output that no replay sends again had not left when power failed.
    CutOff,
    /// A register is relied on after a failure has reset it.
    Lost,
}

/// One step on the way from a cause to its effect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Hop {
    /// What happens.
    pub action: Action,
    /// To what: an input with its value, a variable, an output or a register.
    pub what: Option<String>,
    /// Where.
    pub location: Location,
}

/// What an instruction does with a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// It takes in a reading.
    Read,
    /// It puts the value in memory.
    Store,
    /// It branches on it.
    Branch,
    /// It makes an address of it.
    Address,
    /// It sends it out.
    Send,
    /// It exits with it.
    Exit,
    /// It writes FRAM on the path that the value chose, and then power fails.
    Leave,
    /// It takes in another reading, in the replay.
    Reread,
    /// It writes FRAM on the path that this one chose.
    Write,
    /// It sends something in the replay.
    Resend,
    /// It sets a peripheral up.
    SetUp,
    /// It relies on that.
    Rely,
}

/// How an input is in fact used on continuous power.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InputUse {
    /// The input.
    pub input: String,
    /// The policy that the config gives it.
    pub policy: Option<Policy>,
    /// Whether it is used in the interval that read it.
    pub most_recent: bool,
    /// Whether it is used after a checkpoint.
    pub long_term: bool,
    /// Whether it decides a branch, or where something is written.
    pub steers: bool,
    /// The greatest age of a reading at its use.
    pub oldest_seconds: f64,
    /// The way to that use; empty if there is none.
    pub way: Vec<Hop>,
}

impl Breach {
    /// The name of this breach in JSON.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Leftover { .. } => "leftover",
            Self::MostRecent { .. } => "most-recent",
            Self::LongTerm => "long-term",
            Self::MaxAge { .. } => "max-age",
            Self::Group { .. } => "group",
            Self::Repeated => "repeated",
            Self::NotIdempotent { .. } => "not-idempotent",
            Self::CutOff => "cut-off",
            Self::Lost => "lost",
        }
    }

    /// The kind of finding that this breach is reported as.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Leftover { .. } => Kind::RepeatedInput,
            Self::MostRecent { .. } | Self::LongTerm | Self::MaxAge { .. } | Self::Group { .. } => {
                Kind::StaleInput
            }
            Self::Repeated | Self::NotIdempotent { .. } | Self::CutOff => Kind::RepeatedOutput,
            Self::Lost => Kind::PeripheralState,
        }
    }
}
