//! Why a run cannot begin.

use brownout_firmware::NameError;
use brownout_isa::RESET_VECTOR;
use brownout_runtime::StrategyError;
use brownout_units::Span;

/// Options that do not go with the firmware.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    /// The firmware was linked for another part.
    #[error(
        "{what} ({} to {}) does not fit the memory of {device}; name the right part with --device, or give it a TOML file that describes the part",
        span.start, span.end().offset(-1)
    )]
    DoesNotFit {
        /// The part of the file.
        what: String,
        /// Where it would go.
        span: Span,
        /// The device's name.
        device: String,
    },
    /// There is nowhere to start.
    #[error(
        "the firmware programs no reset vector at {RESET_VECTOR}, so there is nothing to run; link it with start-up code and the part's linker script"
    )]
    NoResetVector,
    /// The strategy cannot work.
    #[error(transparent)]
    Strategy(#[from] StrategyError),
    /// The strategy checkpoints at a place that the firmware lacks.
    #[error(
        "the strategy has nowhere to take its checkpoints: {0}. If the compiler inlined that function, \
         mark it noinline; or choose another --strategy"
    )]
    CheckpointSite(NameError),
    /// An option's value is wrong.
    #[error("{option}: {problem}")]
    Option {
        /// The option, as on the command line.
        option: &'static str,
        /// What is wrong with it.
        problem: String,
    },
}

impl SetupError {
    /// Makes an error of whatever went wrong with the value of `option`.
    pub fn naming<E: ToString>(option: &'static str) -> impl Fn(E) -> Self {
        move |problem| Self::Option {
            option,
            problem: problem.to_string(),
        }
    }
}
