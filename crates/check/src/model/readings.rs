//! The choices of value for each reading.
//!
//! By default, a reading has the value that the continuous run read at the same place in the work,
//! so that a replay soon rejoins it. Every other value that the config allows is a choice.

use super::Firmware;
use super::state::Draft;
use crate::gap::Gap;
use crate::witness;
use brownout_world::{Override, Source, Value, World};

/// An input with more values than this is sampled.
const MAX_VALUES: usize = 256;

/// The size of a sample. It has the least value, the greatest, and some in between.
const SAMPLE: usize = 3;

/// An input for which the config allows several values.
pub(super) struct Input {
    pub(super) source: Source,
    /// The values to try. A UART has none, because it receives a fixed message.
    values: Vec<Value>,
    is_whole: bool,
}

impl Input {
    pub(super) fn all(world: &World) -> Vec<Self> {
        let inputs = world.inputs();
        let input = |source| {
            let (values, is_whole) = match inputs.allowed(source, MAX_VALUES) {
                _ if matches!(source, Source::Uart(_)) => (Vec::new(), true),
                (_, false) => (inputs.allowed(source, SAMPLE).0, false),
                whole => whole,
            };
            Self {
                source,
                values,
                is_whole,
            }
        };
        let varying = inputs.sources().filter(|&source| inputs.varies(source));
        varying.map(input).collect()
    }
}

pub(super) fn one(source: Source, index: u64, value: Value) -> Override {
    Override {
        source,
        index,
        count: 1,
        value,
    }
}

/// The readings of one edge.
pub(super) struct Readings {
    /// How many readings of each input have been handled.
    counts: Vec<u64>,
    /// The readings that the edge has made.
    made: Vec<Override>,
    /// The other ways in which the readings could have gone. Each lists the readings up to and
    /// including the one that differs.
    pub(super) alternatives: Vec<Vec<Override>>,
}

impl Firmware<'_, '_> {
    /// Sets the next reading of each input: as `chosen`, or else as the continuous run has it.
    pub(super) fn begin_readings(&mut self, chosen: &[Override]) -> Readings {
        let (given, world) = (
            self.judge.continuous.world.overrides(),
            self.simulation.world_mut(),
        );
        world.truncate_overrides(given.len());
        let mut counts = Vec::new();
        for &Input { source, .. } in &self.inputs {
            let (index, place) = (
                world.reading_count(source),
                world.committed_reading_count(source),
            );
            if index != place
                && !matches!(source, Source::Uart(_))
                && let Some(value) = world.signalled(source, place)
            {
                world.override_reading(one(source, index, value));
            }
            counts.push(index);
        }
        chosen.iter().for_each(|&it| world.override_reading(it));
        Readings {
            counts,
            made: Vec::new(),
            alternatives: Vec::new(),
        }
    }

    /// Records the new readings and their alternatives. Returns whether there were any.
    pub(super) fn note_readings(
        &mut self,
        readings: &mut Readings,
        chosen: &[Override],
        draft: &mut Draft,
    ) -> bool {
        let (world, before) = (self.simulation.world(), readings.made.len());
        for (slot, input) in self.inputs.iter().enumerate() {
            let (source, first) = (input.source, readings.counts[slot]);
            readings.counts[slot] = world.reading_count(source);
            for (index, value) in (first..).zip(world.values_since(source, first)) {
                let reading = one(source, index, value);
                if !chosen.iter().any(|it| it.covers(source, index)) {
                    let others = input.values.iter().filter(|&&other| other != value);
                    let with = |&other| [&readings.made[..], &[one(source, index, other)]].concat();
                    readings.alternatives.extend(others.map(with));
                }
                let is_set = world.overrides().iter().any(|it| it.covers(source, index));
                let is_given = self
                    .judge
                    .continuous
                    .world
                    .overrides()
                    .iter()
                    .any(|it| it.covers(source, index));
                if is_given || is_set && world.signalled(source, index) != Some(value) {
                    draft.path.witness.push(witness::Choice::Reading(reading));
                }
                readings.made.push(reading);
                draft
                    .monitor
                    .read(slot, value, &self.expectation, &mut self.references);
                self.evidence.read.insert(source);
                self.evidence
                    .varied
                    .extend((!input.values.is_empty()).then_some(source));
                self.evidence
                    .gaps
                    .extend((!input.is_whole).then_some(Gap::Sampled(source)));
            }
        }
        self.evidence.budget.spend(self.references.take_work());
        readings.made.len() > before
    }
}
