//! The choices of value for bytes that a failure has torn in a chip on the board.
//!
//! A torn byte gets its value when it is first read, and each value that it could have is a choice.
//! If a boot reads more torn bits than can be tried, there is no proof, and each pass of the search
//! tries one pattern of them.

use super::Firmware;
use super::choice::Choice;
use super::readings::one;
use super::step::Walk;
use crate::gap::Gap;
use crate::witness;
use brownout_world::{Source, TornRead, Value};

/// The torn bits that one boot may read.
const MAX_BITS: u32 = 8;

impl Firmware<'_, '_> {
    /// Records the reads of torn bytes from number `first` on, and their alternatives.
    pub(super) fn note_torn_reads(&mut self, first: usize, walk: &mut Walk) {
        for TornRead {
            source,
            index,
            value,
            bits,
        } in self.simulation.world().torn_reads(first)
        {
            let reading = |value: u8| one(source, index, Value(value.into()));
            walk.draft.path.torn_bits += bits.count_ones();
            if walk
                .choice
                .readings
                .iter()
                .any(|it| it.covers(source, index))
            {
                walk.draft
                    .path
                    .witness
                    .push(witness::Choice::Reading(reading(value)));
            } else if walk.draft.path.torn_bits > MAX_BITS {
                self.evidence.add_gap(Gap::Torn);
            } else {
                let others = (1..=bits).filter(|flipped| flipped & !bits == 0);
                let with =
                    |flipped: u8| [&walk.choice.readings[..], &[reading(value ^ flipped)]].concat();
                walk.readings.alternatives.extend(others.map(with));
            }
            walk.has_arrived = true;
        }
    }

    /// Whether `choice` gives a torn byte another value, although there can be no proof any more.
    pub(super) fn is_futile(&self, choice: &Choice) -> bool {
        let board = self.simulation.world().board();
        let is_torn = |source| matches!(source, Source::Chip(chip) if board.memory(chip).is_some());
        choice.readings.iter().any(|it| is_torn(it.source))
            && self.evidence.gaps.contains(&Gap::Torn)
    }
}
