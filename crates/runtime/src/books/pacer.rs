//! A checkpoint timer that adapts to the supply.

use brownout_units::Cycles;

/// The range of the period, unless it starts outside.
const SHORTEST: Cycles = Cycles(8);
const LONGEST: Cycles = Cycles(1 << 15);

/// So many checkpoints in one charge are not too many.
const WANTED: u32 = 2;

/// Halves the period after a charge with no checkpoint, and adds a quarter for each one too many.
#[derive(Clone, Copy)]
pub(super) struct Pacer {
    pub(super) period: Cycles,
    commits: u32,
}

impl Pacer {
    pub(super) fn new(period: Cycles) -> Self {
        Self { period, commits: 0 }
    }

    /// The checkpoints of this charge, as far as their number matters.
    pub(super) fn commits(self) -> u32 {
        self.commits.min(WANTED)
    }

    pub(super) fn commit(&mut self) {
        self.commits = self.commits.saturating_add(1);
        if self.commits > WANTED && self.period < LONGEST {
            self.period = (self.period + Cycles(self.period.0.div_ceil(4))).min(LONGEST);
        }
    }

    pub(super) fn lose_power(&mut self) {
        if std::mem::take(&mut self.commits) == 0 && self.period > SHORTEST {
            self.period = Cycles(self.period.0 / 2).max(SHORTEST);
        }
    }
}
