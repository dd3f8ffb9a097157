//! Why a file cannot be loaded.

use crate::Format;
use brownout_units::Address;
use thiserror::Error;

/// Why a file cannot be loaded. The message is written to follow the file's name and a colon.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum LoadError {
    /// It has no content.
    #[error("the file is empty")]
    Empty,
    /// Its first bytes are those of no format that we know.
    #[error(
        "not an ELF, Intel HEX or TI-TXT file; give the file that the linker wrote, and any config with --config"
    )]
    UnknownFormat,
    /// It is in a format that we know but do not load.
    #[error("this is {what}, which cannot be loaded; {advice}")]
    Unsupported {
        /// The format.
        what: &'static str,
        /// How to get a file that does load.
        advice: &'static str,
    },
    /// It is an ELF file for another processor.
    #[error("this ELF file is for {0}, not the MSP430; build it with an MSP430 compiler")]
    ForeignMachine(String),
    /// It ends before something that it promises.
    #[error("the file is truncated: it ends before the end of {0}; copy or build it again")]
    Truncated(String),
    /// Its ELF structures contradict themselves.
    #[error("the ELF file is corrupt: {0}; copy or build it again")]
    Corrupt(String),
    /// A line of a text format is wrong.
    #[error("line {line} is not valid {format}: {fault}")]
    Line {
        /// The format that the file began in.
        format: Format,
        /// The line, from 1.
        line: usize,
        /// What is wrong with it.
        fault: TextFault,
    },
    /// It places something past the 20-bit address space.
    #[error(
        "{what} at {start:#x} does not fit the MSP430's 1 MiB of addresses; check what it was linked for"
    )]
    OutOfRange {
        /// The section, segment or line.
        what: String,
        /// Where that begins.
        start: u64,
    },
    /// It gives one address two values.
    #[error(
        "{first} and {second} give different bytes for address {address}; check the linker script, or the files that were merged"
    )]
    Conflict {
        /// The first address on which they differ.
        address: Address,
        /// One section, segment or line.
        first: String,
        /// The other.
        second: String,
    },
    /// It is well formed, but has no code or data.
    #[error(
        "the file has no bytes to program; give the linked firmware, not a file of debug information alone"
    )]
    NothingToProgram,
    /// It is past one of the stated limits.
    #[error("the file has more than the limit of {limit} {what}")]
    TooLarge {
        /// What there is too much of.
        what: &'static str,
        /// The most that is accepted.
        limit: usize,
    },
}

impl LoadError {
    /// Refuses a `count` of `what` that is over `limit`.
    pub(crate) fn check_limit(count: usize, limit: usize, what: &'static str) -> Result<(), Self> {
        if count > limit {
            return Err(Self::TooLarge { what, limit });
        }
        Ok(())
    }
}

/// What is wrong with a line of Intel HEX or TI-TXT.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum TextFault {
    /// A malformed Intel HEX record.
    #[error(transparent)]
    Record(#[from] ihex::ReaderError),
    /// `@` with no number after it.
    #[error("expected a hexadecimal address after `@`, found {0:?}")]
    Address(String),
    /// Something other than a byte among the data.
    #[error("expected a byte as two hexadecimal digits, found {0:?}")]
    Byte(String),
    /// Text above the data that is no comment.
    #[error("it is text above the data; delete it, or begin it with `;`")]
    BeforeStart,
    /// More content after the mark that ends the file. Programmers differ on whether it counts.
    #[error("it follows the end mark; if files were joined, keep only the last end mark")]
    AfterEnd,
}
