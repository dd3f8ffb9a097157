//! What a strategy's mechanisms have planned for the code of one firmware.

use crate::memory::Versions;
use crate::triggers::LowVoltage;
use brownout_analysis::Mapping;
use brownout_units::Address;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// Why a checkpoint is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// The firmware has called the checkpoint function.
    Call,
    /// The firmware has arrived at a place that the strategy chose.
    Place,
    /// A write has to be separated from an earlier read.
    Cut,
    /// An interrupt or a debugger breaks into the code, at a place that was not planned for.
    Intrusion,
    /// The timer has run out.
    Timer,
    /// Only the reserve is left.
    LowVoltage,
    /// A mechanism's hook has asked for it.
    Hook,
}

#[derive(Default)]
pub(crate) struct Placement {
    /// Where a checkpoint may precede an instruction.
    pub(crate) sites: Vec<(Address, Occasion)>,
    /// The instructions that have a checkpoint between their reads and their writes.
    pub(crate) splits: FxHashSet<Address>,
    /// The sites that count down, each with what it subtracts.
    pub(crate) counted: FxHashMap<Address, u16>,
    /// Other instructions before which a mechanism has work to do.
    pub(crate) stops: Vec<Address>,
    pub(crate) low_voltage: Option<LowVoltage>,
    pub(crate) versions: Option<Versions>,
    pub(crate) mapping: Option<Arc<Mapping>>,
}

impl Placement {
    pub(crate) fn add(&mut self, places: impl IntoIterator<Item = Address>, occasion: Occasion) {
        self.sites
            .extend(places.into_iter().map(|at| (at, occasion)));
    }

    pub(crate) fn addresses(&self) -> Vec<Address> {
        self.sites.iter().map(|&(address, _)| address).collect()
    }
}
