//! The account of a run's cycles and time.

use brownout_runtime::Size;
use brownout_units::{Cycles, Time};
use std::collections::BTreeMap;

/// What the CPU is awake for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The firmware's own work, which a checkpoint keeps or a failure throws away.
    Work,
    /// Saving a checkpoint.
    Checkpoint,
    /// Restoring one.
    Restore,
    /// What the strategy adds between checkpoints: logging, spills, copies, looks at the voltage.
    Tracking,
}

/// What a run has cost so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ledger {
    /// Work that no failure can take back.
    pub useful: Cycles,
    /// Work since the last checkpoint, which may yet be kept or thrown away.
    pub pending: Cycles,
    /// Work that a failure threw away.
    pub reexecuted: Cycles,
    /// Saves, including those that a failure cut short.
    pub checkpoint: Cycles,
    /// Restores, including those that a failure cut short.
    pub restore: Cycles,
    /// The strategy's own work between checkpoints, in attempts that failed too.
    pub tracking: Cycles,
    /// Stores that were logged because the binary does not show their address.
    pub hidden_stores: u64,
    /// The bytes of the largest checkpoint.
    pub largest_checkpoint: u64,
    /// The bytes of the strategy's logs and backups at their largest.
    pub largest_log: u64,
    /// Committed checkpoints.
    pub commits: u64,
    /// The total size of the committed checkpoints.
    pub saved: Size,
    /// Power failures.
    pub failures: u64,
    /// Resets with the supply kept, by cause.
    pub resets: BTreeMap<&'static str, u64>,
    /// Time without power.
    pub off: Time,
}

impl Ledger {
    /// Notes that the runtime's logs take this many `bytes` now.
    #[inline]
    pub(crate) fn note_log(&mut self, bytes: u64) {
        self.largest_log = self.largest_log.max(bytes);
    }

    /// All awake cycles.
    pub fn total(&self) -> Cycles {
        self.work() + self.checkpoint + self.restore + self.tracking
    }

    /// The firmware's own cycles.
    pub fn work(&self) -> Cycles {
        self.useful + self.pending + self.reexecuted
    }

    pub(crate) fn add_cycles(&mut self, cause: Cause, cycles: Cycles) {
        *match cause {
            Cause::Work => &mut self.pending,
            Cause::Checkpoint => &mut self.checkpoint,
            Cause::Restore => &mut self.restore,
            Cause::Tracking => &mut self.tracking,
        } += cycles;
    }

    #[inline]
    pub(crate) fn count_checkpoint(&mut self, size: Size) {
        self.commits += 1;
        self.largest_checkpoint = self.largest_checkpoint.max(size.registers + size.memory);
        self.saved.registers += size.registers;
        self.saved.all_registers += size.all_registers;
        self.saved.memory += size.memory;
    }

    pub(crate) fn keep_work(&mut self) {
        self.useful += std::mem::take(&mut self.pending);
    }

    pub(crate) fn abandon_work(&mut self) {
        self.reexecuted += std::mem::take(&mut self.pending);
    }
}
