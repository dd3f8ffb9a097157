//! Follows the data that a run puts in the memory that is left out as stack.
//!
//! Such data is not compared, so there is no proof if any is still there at an end. It is gone once
//! SP has moved down over it.

use super::Firmware;
use super::state::Draft;
use crate::gap::Gap;
use brownout_machine::SpanSet;

/// The bytes of the stacks that hold data.
#[derive(Clone, Default)]
pub(super) struct DataInStacks {
    /// Those from writes that the continuous run makes too. They count only until the first
    /// failure, because a reboot may clear a stack that the rest of the run never fills again.
    usual: SpanSet,
    other: SpanSet,
}

impl DataInStacks {
    fn sets(&self) -> [&SpanSet; 2] {
        [&self.usual, &self.other]
    }

    pub(super) fn fail(&mut self) {
        self.usual = SpanSet::default();
    }

    /// Whether `self` has all the bytes of `other`.
    pub(super) fn includes(&self, other: &Self) -> bool {
        (self.sets().into_iter().zip(other.sets()))
            .all(|(ours, theirs)| theirs.spans().iter().all(|&it| ours.within(it).eq([it])))
    }
}

impl Firmware<'_, '_> {
    /// Updates the data in the stacks with the latest step.
    pub(super) fn follow_data_in_stacks(&self, draft: &mut Draft) {
        let (stacks, machine) = (self.judge.stacks(), self.simulation.machine());
        let data = &mut draft.monitor.data_in_stacks;
        for &(write, _, value) in &self.step.writes {
            let span = write.span();
            if stacks.is_data(span, write.by, write.pc, machine) {
                let set = match stacks.is_usual(span, write.pc, value) {
                    true if draft.path.failures > 0 || stacks.is_linked(span) => continue,
                    true => &mut data.usual,
                    false => &mut data.other,
                };
                stacks.left_out().within(span).for_each(|it| set.insert(it));
            }
        }
        for set in [&mut data.usual, &mut data.other] {
            if !set.spans().is_empty() {
                set.remove(stacks.frames(machine));
            }
        }
    }

    /// Adds a gap if the run leaves data in a stack.
    pub(super) fn verify_stacks(&mut self, draft: &Draft) {
        let sets = draft.monitor.data_in_stacks.sets().into_iter();
        if let Some(&span) = sets.flat_map(SpanSet::spans).next() {
            self.evidence.add_gap(Gap::DataInStack(span));
        }
    }
}
