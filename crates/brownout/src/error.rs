//! Bad usage or input.

use brownout_report::{printable, shortened};
use std::fmt;

/// Longer lines are shortened, since a message may quote any amount of a file.
const MAX_LINE_CHARACTERS: usize = 1000;

/// Bad usage or input. Its message names the cause, and is safe to print to a terminal.
///
/// Firmware that goes wrong is no error: that is a [`Report`](crate::Report) with a finding.
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
}

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        let lines: Vec<_> = message
            .to_string()
            .trim_end()
            .lines()
            .map(|line| shortened(line, MAX_LINE_CHARACTERS))
            .collect();
        Self {
            message: lines.join("\n"),
        }
    }

    /// Runs `work`, and turns the unwinding `Refusal` of a user's mechanism into an error.
    pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Self> {
        brownout_runtime::Refusal::catch(work).map_err(Self::new)
    }

    /// Something is wrong with the file at `path`.
    pub(crate) fn in_file(path: impl AsRef<std::path::Path>, problem: impl fmt::Display) -> Self {
        Self::new(format!(
            "{}: {problem}",
            printable(&path.as_ref().to_string_lossy())
        ))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
