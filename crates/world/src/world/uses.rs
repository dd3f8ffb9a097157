//! The set-ups with which a run has used the chips that have registers.
//!
//! A chip's readings do not depend on its registers in the model, as they do on a board. So the
//! set-up of each reading is compared with the continuous run's. A use is known by a hash of the
//! register and the set-up.

use super::{Mark, SetUps, World};
use crate::Label;
use brownout_units::hash_of;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// The most different uses that are kept.
const MAX_USES: usize = 1024;

#[derive(Clone, Default, Hash)]
pub(super) struct Uses {
    all: SetUps,
    /// Under a runtime that rolls back, the series of readings of each input register.
    series: BTreeMap<Label, Series>,
    is_restoring: bool,
}

#[derive(Clone, Default)]
struct Series {
    readings: u64,
    latest: u64,
    /// A hash of each change of the set-up, with the number of the reading at which it came.
    changes: u64,
}

/// The number of readings is left out, so that a loop which keeps its set-up comes back to the same
/// state.
impl Hash for Series {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.changes.hash(hasher);
    }
}

impl World {
    /// Hashes that equal those of the continuous run, if the chips have been used rightly. Without
    /// a rollback, that shows only that both runs make each use at some time.
    pub fn committed_uses(&self) -> SetUps {
        let uses = &self.committed.0.uses;
        match self.rolls_back() {
            true => Arc::new(uses.series.values().map(|it| it.changes).collect()),
            false => uses.all.clone(),
        }
    }

    /// Records a use of a chip. `input` is its register, if it is a reading.
    pub(crate) fn note_use(&mut self, set_up: u64, input: Option<Label>) {
        let input = input.filter(|_| self.rolls_back());
        let uses = &mut Arc::make_mut(&mut self.committed.0).uses;
        if !uses.all.contains(&set_up) && uses.all.len() < MAX_USES {
            Arc::make_mut(&mut uses.all).insert(set_up);
        }
        if let Some(series) = input.map(|it| uses.series.entry(it).or_default()) {
            if std::mem::replace(&mut series.latest, set_up) != set_up {
                series.changes = hash_of(&(series.changes, series.readings, set_up));
            }
            series.readings += 1;
        }
    }

    /// Whether a restore is making a use that the program has made too, as it does if it goes
    /// through the chip's start-up again.
    pub(crate) fn is_repeated_by_restore(&self, set_up: u64) -> bool {
        let uses = &self.committed.0.uses;
        uses.is_restoring && uses.all.contains(&set_up)
    }

    /// Notes that `on_restore` is called.
    pub fn begin_restore(&mut self) {
        if self.board().has_registers() {
            Arc::make_mut(&mut self.committed.0).uses.is_restoring = true;
        }
    }

    /// Notes that the restore to `mark` is over. Whatever it has written, the chips are meant to
    /// have the set-up that the program had given them.
    pub fn end_restore(&mut self, mark: &Mark) {
        if self.board().has_registers() {
            let committed = Arc::make_mut(&mut self.committed.0);
            committed.set_up.clone_from(&mark.0.set_up);
            committed.uses.clone_from(&mark.0.uses);
        }
    }
}
