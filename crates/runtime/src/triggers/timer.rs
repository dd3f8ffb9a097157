//! A checkpoint timer, which may adapt to the supply.

use crate::mechanism::{Participation, Privileged};
use crate::placement::Placement;
use crate::{Mechanism, Program};
use brownout_firmware::NameError;
use brownout_units::Cycles;
use std::hash::{Hash, Hasher};

/// The range of an adaptive period, unless it starts outside.
const SHORTEST: u64 = 8;
const LONGEST: u64 = 1 << 15;

/// An adaptive period grows once a charge has more checkpoints than this.
const WANTED: u32 = 2;

/// An adaptive timer halves its period after a charge with no checkpoint, and adds a quarter for
/// each checkpoint beyond [`WANTED`].
#[derive(Clone)]
pub(crate) struct Timer {
    period: u64,
    adapts: bool,
    commits: u32,
}

/// The hash is empty, because `check` compares timers by which runs out sooner.
impl Hash for Timer {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Timer {
    pub(crate) fn new(Cycles(period): Cycles, adapts: bool) -> Self {
        Self {
            period,
            adapts,
            commits: 0,
        }
    }
}

impl Mechanism for Timer {
    fn period(&self) -> Option<u64> {
        Some(self.period)
    }

    fn commit(&mut self) {
        self.commits = self.commits.saturating_add(1);
        if self.commits > WANTED && self.period < LONGEST {
            self.period = (self.period + self.period.div_ceil(4)).min(LONGEST);
        }
    }

    fn lose_power(&mut self) {
        if std::mem::take(&mut self.commits) == 0 && self.period > SHORTEST {
            self.period = (self.period / 2).max(SHORTEST);
        }
    }
}

impl Privileged for Timer {
    fn prepare(&mut self, _: &Program, _: &mut Placement) -> Result<Participation, NameError> {
        Ok(Participation {
            runs: self.adapts,
            is_steady: true,
            ..Participation::default()
        })
    }

    fn commits(&self) -> u32 {
        self.commits.min(WANTED)
    }
}
