//! Why a firmware cannot be instrumented.

use brownout_isa::Unencodable;
use brownout_units::Address;

/// Why a firmware cannot be instrumented.
#[derive(Debug, thiserror::Error)]
pub enum InstrumentError {
    /// The firmware cannot be run as it is.
    #[error(transparent)]
    Setup(#[from] brownout_sim::SetupError),
    /// `on_restore` can take a checkpoint, so a restore would never finish.
    #[error(
        "`on_restore` can call `{0}`, and a restore cannot be checkpointed; give it code of its own"
    )]
    HookCheckpoints(String),
    /// Only an ELF has the symbols that say where code can be changed.
    #[error(
        "the firmware is not an ELF with symbols; give the linker's output, unstripped. The result can be written as HEX or TI-TXT"
    )]
    NoSymbols,
    /// The device has no FRAM to keep a checkpoint in.
    #[error(
        "the {0} has no FRAM to keep checkpoints in; if the firmware is for an FRAM part, name that with --device"
    )]
    NoFram(String),
    /// The firmware has the runtime already.
    #[error("it is instrumented already; start from the linker's output")]
    Twice,
    /// The strategy, or the memory layout, needs something that the generated code cannot do.
    #[error(
        "only checkpoints at calls to a function, as under the strategy `manual`, and those of `at`, `inside` and `countdown` \
         can be built in, with live or all registers and with every variable where it was linked; \
         leave out --strategy, --to-fram and --to-sram"
    )]
    Strategy,
    /// There is no checkpoint function.
    #[error(
        "it has no function `{0}`; keep the ELF's symbols and, if the compiler inlined the function, \
         declare it weak and noinline, as brownout.h does"
    )]
    Missing(String),
    /// Nothing leads to the checkpoint function.
    #[error(
        "nothing calls `{0}`; if the compiler inlined it, declare it weak and noinline, as brownout.h does"
    )]
    NeverCalled(String),
    /// The checkpoint function is inlined somewhere, so there is no call to redirect.
    #[error("`{name}` is inlined at {at}; declare it weak and noinline, as brownout.h does")]
    Inlined {
        /// The function.
        name: String,
        /// Where its body is.
        at: Address,
    },
    /// The checkpoint function is too short for a branch at its entry.
    #[error(
        "`{0}` can be reached through a pointer or a short jump, and has no room for a branch; \
         begin it with two `nop` instructions"
    )]
    TooShort(String),
    /// `repair` is given a strategy that has places of its own.
    #[error(
        "the strategy has `at`, `inside` or `countdown` already; repair the firmware under the one that it came with"
    )]
    Placed,
    /// The code there cannot make way for a branch.
    #[error(
        "a checkpoint cannot be spliced in at {0}; choose an instruction nearby, or let `brownout repair` choose"
    )]
    NoSplice(Address),
    /// A trial run left the analysed control flow, so replaced code might be entered in its middle.
    #[error(
        "a trial run left the analysed control flow, so no code can safely be replaced; call `checkpoint` in the source instead"
    )]
    UnknownFlow,
    /// The runtime does not fit.
    #[error(
        "too little free FRAM: the runtime needs {needed} bytes in one piece below 0xff80, \
         and the largest free piece has {free}"
    )]
    NoRoom {
        /// The bytes of its code and its buffers.
        needed: u32,
        /// The bytes of the largest free piece of FRAM.
        free: u32,
    },
    /// The file's tables are not as a linker leaves them.
    #[error("the ELF cannot be extended: {0}")]
    Malformed(String),
    /// An address is out of an instruction's reach.
    #[error("the runtime cannot be generated: {0}")]
    Unencodable(#[from] Unencodable),
}
