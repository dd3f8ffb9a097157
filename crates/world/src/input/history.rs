//! The record of what the firmware has read.

use super::Value;
use crate::{Source, log::Log};
use brownout_units::Time;
use std::ops::Range;

/// The most changes of value that are recorded for one input. A replay cannot be aligned beyond
/// them.
const MAX_STREAKS: usize = 1 << 20;

/// A streak: one reading of an input, and the readings straight after it that gave the same value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// The input, as the config names it.
    pub source: Source,
    /// The number of readings of that input before this one, abandoned ones included.
    pub index: u64,
    /// The number of readings that it stands for.
    pub count: u64,
    /// What was read.
    pub value: Value,
    /// The boot of the first reading. Only readings of an input that cannot vary are merged across
    /// boots.
    pub boot: u32,
    /// The time of the first reading.
    pub time: Time,
}

/// How one configured input has been used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Consumed {
    /// The input, as the config names it.
    pub source: Source,
    /// The number of readings, abandoned ones included.
    pub count: u64,
    /// Whether the config allows it more than one value.
    pub varies: bool,
    /// Whether what it gives depends on when it is read; a share of the supply does.
    pub depends_on_time: bool,
}

/// Readings of one input, with equal neighbours merged.
#[derive(Clone, Default)]
pub(crate) struct Readings {
    pub streaks: Log<Reading>,
    pub count: u64,
}

impl Readings {
    pub fn record(&mut self, reading: Reading, varies: bool) {
        self.count += 1;
        if self.streaks.len() == MAX_STREAKS {
            return;
        }
        let continues = |last: &Reading| {
            let adjoins = last.boot == reading.boot && last.index + last.count == reading.index;
            last.value == reading.value && (adjoins || !varies)
        };
        match self.streaks.last_mut() {
            Some(last) if continues(last) => last.count += 1,
            _ => self.streaks.push(reading),
        }
    }
}

/// How far one input has got. No failure turns it back.
#[derive(Clone, Default)]
pub(crate) struct Progress {
    pub readings: Readings,
    /// The first step of the signal that has been neither read nor missed.
    pub next_step: u64,
    pub latest: Option<Reading>,
    /// Whether it is a supervisor's pin, and high.
    pub is_high: bool,
}

/// The values that the committed attempts of a run read, for another run to read again.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    tracks: Vec<Track>,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Track {
    /// Each value, with the number of readings up to the last that gave it.
    values: Vec<(Value, u64)>,
    count: u64,
}

impl Script {
    pub(crate) fn new(inputs: &[Readings]) -> Self {
        let track = |readings: &Readings| {
            let values = readings
                .streaks
                .since(0)
                .into_iter()
                .scan(0, |end, streak| {
                    *end += streak.count;
                    Some((streak.value, *end))
                });
            Track {
                values: values.collect(),
                count: readings.count,
            }
        };
        Self {
            tracks: inputs.iter().map(track).collect(),
        }
    }

    /// Whether it has no readings, so that replaying it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.tracks.iter().all(|track| track.count == 0)
    }

    /// Puts `values` in place of the readings `replaced` of the `slot`th configured input.
    pub fn splice(&mut self, slot: usize, replaced: Range<u64>, values: &[Value]) {
        let Some(track) = self.tracks.get_mut(slot) else {
            return;
        };
        let (start, end) = (
            replaced.start.min(track.count),
            replaced.end.min(track.count),
        );
        let resumes = start + values.len() as u64;
        let before = track
            .values
            .iter()
            .map(|&(value, last)| (value, last.min(start)));
        let after = track.values.iter().filter(|&&(_, last)| last > end);
        let after = after.map(|&(value, last)| (value, last - end + resumes));
        let inserted = values.iter().copied().zip(start + 1..);
        track.values = before.chain(inserted).chain(after).collect();
        track.values.dedup_by_key(|&mut (_, last)| last);
        track.count = track.count - end + resumes;
    }

    /// Adds `count` readings of `value` to the `slot`th configured input.
    pub fn push(&mut self, slot: usize, value: Value, count: u64) {
        self.tracks
            .resize(self.tracks.len().max(slot + 1), Track::default());
        let track = &mut self.tracks[slot];
        track.count += count;
        track.values.push((value, track.count));
    }

    /// What reading `index` of the `slot`th configured input gives.
    pub fn value(&self, slot: usize, index: u64) -> Option<Value> {
        let values = &self.tracks.get(slot)?.values;
        let streak = values.partition_point(|&(_, end)| end <= index);
        values.get(streak).map(|&(value, _)| value)
    }

    /// Whether `count` readings use up the input's values exactly.
    pub(crate) fn ends_at(&self, slot: usize, count: u64) -> bool {
        self.tracks.get(slot).map_or(count == 0, |track| {
            track.count == count && track.values.last().map_or(0, |last| last.1) == count
        })
    }
}
