//! The totals of some runs of one cell.

use super::bench::Unfit;
use super::estimate::Moments;
use crate::CountReport;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The most notes that a row has. Addresses in them can differ from run to run.
const MAX_NOTES: usize = 4;

/// What is counted, in runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Tally {
    Correct,
    Anomaly,
    NoProgress,
    Inconclusive,
    /// Correct runs that repeated output. They are counted as `Correct` too.
    RepeatedOutput,
}

/// What is averaged. All but failures are taken from the runs that reach an end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Figure {
    Failures,
    Cycles,
    Time,
    Energy,
    Seconds,
    Joules,
    Reexecuted,
    Checkpoint,
    Restore,
    Tracking,
    Checkpoints,
    Bytes,
    RegisterBytes,
    HiddenStores,
}

impl Figure {
    /// Whether it is a ratio to the continuous run.
    pub(super) fn is_overhead(self) -> bool {
        use Figure::*;
        matches!(
            self,
            Cycles | Time | Energy | Reexecuted | Checkpoint | Restore | Tracking
        )
    }
}

/// The statistics of one `--count` over some runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Delivered {
    pub(super) name: String,
    pub(super) total: Moments,
    pub(super) per_second: Moments,
    pub(super) longest_gap_seconds: f64,
}

/// The sum of some runs of one cell. It can be stored or sent, and comes back exactly from JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub(super) unfit: Option<Unfit>,
    pub(super) tallies: BTreeMap<Tally, u64>,
    pub(super) figures: BTreeMap<Figure, Moments>,
    pub(super) fram_bytes: u64,
    pub(super) first_wrong_seed: Option<u64>,
    pub(super) notes: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) substitute: Option<crate::Substitute>,
    /// The counts, in the order in which the options name them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) counts: Vec<Delivered>,
    /// The runs that miss a requirement.
    #[serde(default)]
    pub(super) unmet: u64,
    /// Why the first run without progress had none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) stall: Option<String>,
}

impl Record {
    pub(super) fn of_unfit(unfit: Unfit) -> Self {
        Self {
            unfit: Some(unfit),
            ..Self::default()
        }
    }

    pub(super) fn count(&mut self, tally: Tally) {
        *self.tallies.entry(tally).or_default() += 1;
    }

    pub(super) fn measure(&mut self, figure: Figure, value: f64) {
        if value.is_finite() {
            self.figures.entry(figure).or_default().add(value);
        }
    }

    pub(super) fn deliver(&mut self, name: &str, count: &CountReport) {
        let mut one = Delivered {
            name: name.to_owned(),
            longest_gap_seconds: count.longest_gap_seconds,
            ..Delivered::default()
        };
        one.total.add(count.total as f64);
        one.per_second.add(count.per_second);
        self.merge_count(one);
    }

    fn merge_count(&mut self, later: Delivered) {
        let Some(sum) = self.counts.iter_mut().find(|it| it.name == later.name) else {
            return self.counts.push(later);
        };
        sum.total.merge(later.total);
        sum.per_second.merge(later.per_second);
        sum.longest_gap_seconds = sum.longest_gap_seconds.max(later.longest_gap_seconds);
    }

    pub(super) fn note(&mut self, notes: impl IntoIterator<Item = String>) {
        for note in notes {
            if self.notes.len() < MAX_NOTES {
                self.notes.insert(note);
            }
        }
    }

    /// Adds the runs that follow these.
    pub(super) fn merge(&mut self, later: Self) {
        self.unfit = self.unfit.take().or(later.unfit);
        for (tally, count) in later.tallies {
            *self.tallies.entry(tally).or_default() += count;
        }
        for (figure, moments) in later.figures {
            self.figures.entry(figure).or_default().merge(moments);
        }
        self.fram_bytes = self.fram_bytes.max(later.fram_bytes);
        self.first_wrong_seed = self.first_wrong_seed.or(later.first_wrong_seed);
        self.note(later.notes);
        self.substitute = self.substitute.max(later.substitute);
        later.counts.into_iter().for_each(|it| self.merge_count(it));
        self.unmet += later.unmet;
        self.stall = self.stall.take().or(later.stall);
    }
}
