//! The commands that work on firmware, one to a module. A config can hold the options of any of them.

pub(crate) mod analyze;
pub(crate) mod check;
pub(crate) mod compare;
mod debug;
pub(crate) mod instrument;
pub(crate) mod repair;
pub(crate) mod run;
pub(crate) mod size;

use crate::command::Command;
use crate::config::AnyKey;

/// In the order of `--help`.
pub(crate) const ALL: [&Command; 8] = [
    &run::COMMAND,
    &check::COMMAND,
    &analyze::COMMAND,
    &size::COMMAND,
    &compare::COMMAND,
    &repair::COMMAND,
    &instrument::COMMAND,
    &debug::COMMAND,
];

/// Every key that a config may hold. One that several commands take comes once for each.
pub(crate) fn keys() -> impl Iterator<Item = &'static AnyKey> {
    ALL.into_iter().flat_map(Command::keys)
}
