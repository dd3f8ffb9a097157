//! Compares the results of two paths. The judge decides what belongs to a result.

use crate::cells::Location;
use crate::executor::{Ending, Executor, Path, Stop};
use crate::obstacle::{Kind, Obstacle};
use crate::state::{self, EXIT_CODE, MEMORY, RESULTS};
use crate::values::{Term, TermDiff};
use brownout_units::Address;

impl Executor<'_> {
    /// The value of each path at `location`.
    pub(crate) fn values_in(&self, paths: [&Path; 2], location: Location) -> [Term; 2] {
        paths.map(|it| {
            it.facts
                .apply(self.value_in(&it.state, location), self.terms)
        })
    }

    /// Each compared byte of the word at `location`: the obstacle to report if it differs, and its
    /// part of the two `values`.
    pub(crate) fn compared_bytes(
        &self,
        location: Location,
        values: [Term; 2],
    ) -> impl Iterator<Item = (Obstacle, [Term; 2])> {
        let (judge, terms) = (self.judge, self.terms);
        let bytes = state::address(location)
            .into_iter()
            .flat_map(|it| [it, it.offset(1)]);
        bytes
            .filter(move |&it| {
                judge.compared_memory().contains(it) && self.counters().all(|it| it.0 != location)
            })
            .filter_map(move |address| {
                let [right, other] = values.map(|it| terms.byte(it, address.0 % 2));
                let is_excused =
                    terms.is_copy_of_garbage(right) && judge.setup.firmware().is_padding(address);
                let pc = self.writers.get(&location).copied().unwrap_or(Address(0));
                (!is_excused).then(|| (Kind::Differs(address).at(pc), [right, other]))
            })
    }

    /// The ways in which the ending `other` may differ from the ending `right`, each with its
    /// condition.
    ///
    /// Memory is compared at an end, and at a checkpoint if it `is_compared_on_the_way`. A wait may
    /// last for ever, so memory is compared there too: what either path wrote before it, and the
    /// differences `carried` into the interval.
    pub(crate) fn differences(
        &self,
        right: &Ending,
        other: &Ending,
        is_compared_on_the_way: bool,
        carried: impl IntoIterator<Item = Location>,
    ) -> Vec<(Obstacle, Term)> {
        let (paths, pc) = ([&right.parked.path, &other.parked.path], other.parked.pc());
        // With no modelled runtime, a boot may keep any number of its readings.
        let reads_alike = paths[0].counts == paths[1].counts || !self.has_checkpoints();
        if right.stop != other.stop || !reads_alike {
            return vec![(Kind::TakesOtherPath.at(pc), Term::TRUE)];
        }
        let changed = |within| {
            paths[0]
                .state
                .cells
                .differences(&paths[1].state.cells, within)
        };
        let mut found = Vec::from_iter(changed(RESULTS).into_iter().map(|location| {
            let stream = self
                .streams
                .all()
                .find(|it| it.1.contains(&location) && location != EXIT_CODE);
            (
                stream
                    .map_or(Kind::TakesOtherPath, |it| Kind::Sends(it.0))
                    .at(pc),
                self.values_in(paths, location),
            )
        }));
        if is_compared_on_the_way || !matches!(right.stop, Stop::Commit(_) | Stop::Wait(..)) {
            // Volatile memory that neither path has written holds different garbage in each.
            let layout = self.judge.setup.layout();
            let spans = self.judge.compared_memory().spans().iter();
            let volatile = spans.flat_map(|span| {
                layout
                    .volatile_spans()
                    .iter()
                    .filter_map(|it| it.overlap(*span))
            });
            let unset = volatile
                .flat_map(state::touched)
                .filter(|&it| paths.iter().all(|path| path.state.get(it).is_none()));
            for location in changed(MEMORY).into_iter().chain(unset) {
                found.extend(self.compared_bytes(location, self.values_in(paths, location)));
            }
        } else if matches!(right.stop, Stop::Wait(..)) {
            for location in right.written.union(&other.written).copied().chain(carried) {
                found.extend(self.compared_bytes(location, self.values_in(paths, location)));
            }
        }
        let mut diff = TermDiff::new(self.terms);
        let conditions = found
            .into_iter()
            .map(|(obstacle, [a, b])| (obstacle, diff.differs(a, b)));
        conditions.filter(|it| it.1 != Term::FALSE).collect()
    }
}
