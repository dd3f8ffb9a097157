//! Hazards, anomalies and divergences, as they are reported.

mod account;
mod crash;

pub use account::{Account, Action, Breach, Hop, InputUse};
pub use crash::{Crash, Misread, Store, Torn};

use brownout_firmware::{Firmware, Frame};
use brownout_units::Address;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An instruction, and where it came from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    /// The instruction's address.
    pub pc: Address,
    /// The function that holds it.
    pub function: Option<String>,
    /// The source file, as the debug information names it.
    pub file: Option<String>,
    /// The line in that file, from 1.
    pub line: Option<u32>,
    /// The column in that line, from 1.
    pub column: Option<u32>,
    /// The calls that led here, innermost first, where they were recorded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub callers: Vec<Location>,
}

/// The ways in which a power failure can break a program.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A replay reads a non-volatile variable that an abandoned attempt wrote.
    Data,
    /// The same, in a stack frame.
    StackFrame,
    /// The same, in the heap or in the allocator's records.
    Heap,
    /// The firmware's own recovery does not cope with what a failure left.
    Recovery,
    /// Attempts that read different inputs leave a state that no continuous run reaches.
    RepeatedInput,
    /// An input is used later than its policy allows.
    StaleInput,
    /// A replay sends output again.
    RepeatedOutput,
    /// A peripheral is relied on after a failure reset it.
    PeripheralState,
    /// Volatile memory that the checkpoint did not hold is read after a restore.
    LostVolatile,
    /// The program can never finish.
    NoProgress,
}

/// What a replay does wrong with a block of the heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Misuse {
    /// It uses a block that the abandoned attempt freed.
    UseAfterFree,
    /// It frees such a block again.
    DoubleFree,
    /// It allocates again, and the abandoned attempt's block is lost.
    Leak,
}

/// A hazard or, with a witness, an anomaly or a divergence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// What kind of trouble it is.
    pub kind: Kind,
    /// The variable, down to its field and element.
    pub variable: Option<String>,
    /// The first byte concerned.
    pub address: Option<Address>,
    /// The read that a replay may see differently; for no progress, where the attempts end.
    pub read: Option<Location>,
    /// The write that changed it; for repeated output, what sent it.
    pub write: Option<Location>,
    /// Where execution resumes; null when it starts again from reset.
    pub checkpoint: Option<Location>,
    /// The value before the abandoned write, or before it was lost.
    pub right_value: Option<u32>,
    /// The value that the replay read.
    pub actual_value: Option<u32>,
    /// How many times it was met.
    pub instances: u64,
    /// How the witness's result differs from the continuous run's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub effect: Vec<Difference>,
    /// The failures that prove it, as a value for `--power`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub witness: Option<String>,
    /// The options that make `run` show it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replay: Vec<String>,
    /// For a finding in the heap: what the replay does to the allocator, where that has a name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub misuse: Option<Misuse>,
    /// For a finding about the outside world: the rule that is broken, and the way there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outside: Option<Account>,
    /// For firmware with its own runtime: where power failed, and what that left half done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub crash: Option<Box<Crash>>,
    /// For a divergence: the option that says that it is intended, with its value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub intended: Vec<String>,
    /// How bad its effect is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub harm: Option<Harm>,
}

/// The worst that a witness comes to.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Harm {
    /// Output differs, or is repeated.
    Output,
    /// Memory differs.
    Memory,
    /// The exit code does, or the program comes to another of its ends.
    End,
    /// It can never finish.
    Hang,
    /// An assertion or an invariant fails.
    Assertion,
    /// It crashes.
    Fault,
}

/// One part of a result that is not as on continuous power.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    /// `outcome`, `exit code`, `output`, or the name of a watched variable.
    pub what: String,
    /// What it is with failures.
    pub actual: String,
    /// What it is on continuous power.
    pub continuous: String,
}

/// A place in the source or, where there is none, an instruction.
pub type Origin = Result<(String, u32, Option<u32>), Address>;

impl Location {
    /// The source position, which identifies a statement across its copies in unrolled loops and
    /// inlined functions.
    pub fn origin(&self) -> Origin {
        let line = self.file.clone().zip(self.line).ok_or(self.pc);
        line.map(|(file, line)| (file, line, self.column))
    }

    /// The instruction at `pc`, in the innermost function that it is part of.
    pub fn of(firmware: &Firmware, pc: Address) -> Self {
        let frame = firmware.frames_at(pc).into_iter().next();
        frame.map_or(
            Self {
                pc,
                ..Self::default()
            },
            Self::from,
        )
    }
}

impl From<Frame> for Location {
    fn from(frame: Frame) -> Self {
        Self {
            pc: frame.pc,
            function: frame.function,
            line: frame.line.as_ref().map(|line| line.line),
            column: frame.line.as_ref().and_then(|line| line.column),
            file: frame.line.map(|line| line.file),
            callers: Vec::new(),
        }
    }
}

impl Finding {
    /// For a divergence: what `--watch` and `--ignore` call the thing that differs.
    pub fn diverging(&self) -> Option<&String> {
        match &self.replay[..] {
            [.., option, name] if option == "--watch" => Some(name),
            _ => None,
        }
    }

    /// For a divergence: the two options that settle it, ready to paste into a shell.
    pub fn question(&self) -> Option<String> {
        let (option, value) = (self.intended.first()?, self.intended.last()?);
        let [wrong, intended] =
            [self.diverging()?, value].map(|it| shlex::try_quote(it).unwrap_or_default());
        Some(format!(
            "If that is a bug, add --watch {wrong}. If it is intended, add {option} {intended}"
        ))
    }

    /// A finding with one instance, and no details yet but its kind.
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            variable: None,
            address: None,
            read: None,
            write: None,
            checkpoint: None,
            right_value: None,
            actual_value: None,
            instances: 1,
            effect: Vec::new(),
            witness: None,
            replay: Vec::new(),
            misuse: None,
            outside: None,
            crash: None,
            intended: Vec::new(),
            harm: None,
        }
    }
}
