//! An emulator for batteryless MSP430 firmware. It runs the file that would be flashed, cuts the
//! power, resumes from checkpoints, and reports what that cost and what it broke.
//!
//! Each function here is a command of the `brownout` program, and a [`Config`] holds its options.
//!
//! ```
//! use brownout::{Config, Format, Status};
//!
//! let config = Config::from_toml("power = 'random:2000..20000'")?;
//! let report = brownout::run("example:crc", &config)?;
//! assert_eq!(report.status(), Status::Ok);
//! assert_eq!(report.to_json()["matches_continuous"], true);
//! println!("{}", report.render(Format::Text)?);
//! # Ok::<(), brownout::Error>(())
//! ```

// The modules form layers, and each uses only those before it:
//
// 1. `error`, `suggest`, `signals`, `files`, `new_files`, `format`, `report`
// 2. `config`, `threads`, `strategy`
// 3. `setup`
// 4. `command`, `destination`
// 5. `commands`
// 6. `config_file`, `catalog`
// 7. `cli` and `embedded`, the two front ends
mod catalog;
mod cli;
mod command;
mod commands;
mod config;
mod config_file;
mod destination;
#[doc(hidden)]
pub mod embedded;
mod error;
mod files;
mod format;
mod new_files;
mod report;
mod setup;
mod signals;
pub mod strategy;
mod suggest;
mod threads;

#[doc(hidden)]
pub use cli::command_line;
pub use commands::analyze::analyze;
pub use commands::check::check;
pub use commands::compare::compare;
pub use commands::instrument::instrument;
pub use commands::repair::repair;
pub use commands::run::run;
pub use commands::size::size;
pub use config::Config;
pub use error::Error;
pub use format::Format;
pub use report::{Report, Status};
