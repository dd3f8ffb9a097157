//! The mechanisms that keep memory and registers right across a failure.

mod buffers;
mod changes;
mod mapping;
mod old_values;
mod pages;
mod redo_log;
mod slots;
mod undo_log;
mod versions;

pub(crate) use buffers::Buffers;
pub(crate) use changes::Changes;
pub(crate) use mapping::{Mapped, target};
pub(crate) use old_values::{Keeping, OldValues};
pub(crate) use pages::Pages;
pub(crate) use redo_log::RedoLog;
pub(crate) use slots::Slots;
pub(crate) use undo_log::UndoLog;
pub(crate) use versions::{Versioned, Versions};

use crate::{Device, PowerFailed};

/// Pays for copying the words that the last checkpoint lists to their addresses. Each copy survives
/// a failure, so the work can be spread over any number of charges.
fn apply_entries(unapplied: &mut u64, device: &mut Device) -> Result<(), PowerFailed> {
    while *unapplied > 0 {
        let cycles = device.program().costs().apply_entry;
        device.spend(cycles)?;
        *unapplied -= 1;
    }
    Ok(())
}
