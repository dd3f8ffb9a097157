//! What a search has found, before it is put into words.

use super::replay::Fate;
use crate::hazards::Hazard;
use brownout_units::{Address, Cycles, Span};
use std::collections::BTreeMap;

/// What failure points are merged by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Suspect {
    /// A write after a read, of one variable or of memory outside any.
    Hazard {
        read: Address,
        write: Address,
        variable: Option<Span>,
    },
    /// A write of firmware with its own runtime.
    Write(Address),
    /// A restore of the checkpoint at this site, or a start from reset.
    Restore(Option<Address>),
    /// Output that is sent again from there.
    Repeat(Option<Address>),
}

/// The failures of one run, and the checkpoints that were made to fall before them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Schedule {
    pub(super) failures: Vec<Cycles>,
    pub(super) checkpoints: Vec<Cycles>,
}

/// The first schedule that convicts a suspect, and how many did.
#[derive(Clone)]
pub(super) struct Conviction {
    pub(super) witness: Schedule,
    pub(super) instances: u64,
}

#[derive(Default)]
pub(super) struct Evidence {
    pub(super) convictions: BTreeMap<Suspect, Conviction>,
    /// Each hazard, by its first instance. One that is also convicted is not harmless.
    pub(super) hazards: BTreeMap<Suspect, Hazard>,
    /// Failures that may lose memory which is read: the first at each site, and the last of all.
    pub(super) losses: BTreeMap<(Address, bool), Cycles>,
    /// Whether a replay of firmware with its own runtime has read SRAM that it had not written.
    pub(super) reads_garbage: bool,
    /// The first schedule that could not be judged.
    pub(super) undecided: Option<Schedule>,
    pub(super) replays: u64,
    pub(super) checkpoint_positions: u64,
    /// Whether some point was passed over because a confirmed anomaly comes first in its replay.
    pub(super) is_masked: bool,
    pub(super) is_cut_short: bool,
}

impl Schedule {
    pub(super) fn then(&self, failure: Cycles) -> Self {
        let mut longer = self.clone();
        longer.failures.push(failure);
        longer
    }
}

impl Evidence {
    pub(super) fn convictions_of(&self, suspect: Suspect) -> u64 {
        self.convictions
            .get(&suspect)
            .map_or(0, |conviction| conviction.instances)
    }

    pub(super) fn convict(&mut self, suspect: Suspect, witness: Schedule) {
        self.convictions
            .entry(suspect)
            .or_insert(Conviction {
                witness,
                instances: 0,
            })
            .instances += 1;
    }

    /// Enters a fate that is not wrong.
    pub(super) fn note(
        &mut self,
        fate: Fate,
        site: Option<Address>,
        schedule: impl FnOnce() -> Schedule,
    ) {
        match fate {
            Fate::Repeats => self.convict(Suspect::Repeat(site), schedule()),
            Fate::Unknown => _ = self.undecided.get_or_insert_with(schedule),
            Fate::Right | Fate::Wrong => {}
        }
    }

    /// Adds what a search of later or longer schedules found.
    pub(super) fn merge(&mut self, later: Self) {
        for (suspect, conviction) in later.convictions {
            let known = self.convictions.entry(suspect);
            known
                .and_modify(|known| known.instances += conviction.instances)
                .or_insert(conviction);
        }
        for (suspect, hazard) in later.hazards {
            let known = self.hazards.entry(suspect);
            known
                .and_modify(|known| known.instances += hazard.instances)
                .or_insert(hazard);
        }
        for (key, failure) in later.losses {
            self.losses.entry(key).or_insert(failure);
        }
        self.undecided = self.undecided.take().or(later.undecided);
        self.replays += later.replays;
        self.checkpoint_positions += later.checkpoint_positions;
        self.reads_garbage |= later.reads_garbage;
        self.is_masked |= later.is_masked;
        self.is_cut_short |= later.is_cut_short;
    }
}
