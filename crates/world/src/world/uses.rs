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
    /// Without a rollback, the different uses.
    all: SetUps,
    /// With one, the series of readings of each input register.
    series: BTreeMap<Label, Series>,
    is_restoring: bool,
}

/// What a run's uses of the chips are compared by.
#[derive(Clone, Debug)]
pub struct ChipUses {
    /// Hashes that equal those of the continuous run, if the chips have been used rightly. Without
    /// a rollback, that shows only that both runs make each use at some time.
    pub hashes: SetUps,
    /// With a rollback, the number of readings. A replay that skips one changes the hashes.
    pub readings: u64,
}

#[derive(Clone, Default)]
struct Series {
    readings: u64,
    latest: u64,
    /// A hash of each change of the set-up, with the number of the reading at which it came.
    changes: u64,
    has_changed: bool,
}

/// The number of readings is left out, so that a loop which keeps its set-up comes back to the same
/// state.
impl Hash for Series {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.changes.hash(hasher);
    }
}

impl World {
    /// The uses that no abandoned attempt and no restore has made.
    pub fn committed_uses(&self) -> ChipUses {
        let Uses { all, series, .. } = &self.committed.0.uses;
        let changes = series.values().map(|it| it.changes);
        ChipUses {
            hashes: Arc::new(all.iter().copied().chain(changes).collect()),
            readings: series.values().map(|it| it.readings).sum(),
        }
    }

    /// Records a use of a chip. `input` is its register, if it is a reading.
    pub(crate) fn note_use(&mut self, set_up: u64, input: Option<Label>) {
        let (rolls_back, all) = (self.rolls_back(), &self.committed.0.uses.all);
        let is_new = !rolls_back && !all.contains(&set_up);
        if is_new && all.len() == MAX_USES {
            return self.doubt(format!(
                "the chips are used with more than {MAX_USES} different set-ups, and the rest are not compared; list the registers whose values do not matter with `set-up = false`, or shorten the run with --until or --for"
            ));
        }
        let uses = &mut Arc::make_mut(&mut self.committed.0).uses;
        if is_new {
            Arc::make_mut(&mut uses.all).insert(set_up);
        }
        if let Some(input) = input.filter(|_| rolls_back) {
            let series = uses.series.entry(input).or_default();
            if std::mem::replace(&mut series.latest, set_up) != set_up {
                series.changes = hash_of(&(series.changes, series.readings, set_up));
                series.has_changed = series.readings > 0;
            }
            series.readings += 1;
        }
    }

    /// Whether `on_restore` is running.
    pub(crate) fn is_restoring(&self) -> bool {
        self.committed.0.uses.is_restoring
    }

    /// Whether the program has read `input` with any set-up but this one.
    pub(crate) fn has_read_otherwise(&self, input: Label, set_up: u64) -> bool {
        let series = self.committed.0.uses.series.get(&input);
        series.is_some_and(|it| it.has_changed || it.latest != set_up)
    }

    /// Whether any `on_restore` has taken a reading, which the continuous run does not.
    pub fn has_read_in_restore(&self) -> bool {
        self.history.has_read_in_restore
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
        let readings = |it: &Mark| it.0.inputs.iter().map(|it| it.count).sum::<u64>();
        if readings(&self.committed) != readings(mark) {
            Arc::make_mut(&mut self.history).has_read_in_restore = true;
        }
        if self.board().has_registers() {
            let committed = Arc::make_mut(&mut self.committed.0);
            committed.set_up.clone_from(&mark.0.set_up);
            committed.uses.clone_from(&mark.0.uses);
        }
    }
}
