//! The commands that take no firmware. They show, or write out, what is built into brownout.

pub(crate) mod explain;
pub(crate) mod list;
pub(crate) mod new;
pub(crate) mod schema;

use crate::command::Command;

/// In the order of `--help`.
pub(crate) const ALL: [&Command; 4] = [
    &new::COMMAND,
    &explain::COMMAND,
    &list::COMMAND,
    &schema::COMMAND,
];
