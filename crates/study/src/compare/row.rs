//! What `compare` reports.

use super::Estimate;
use super::bench::Unfit;
use super::record::{Figure, Record, Tally};
use crate::Standing;
use brownout_runtime::Registers;
use brownout_units::Count;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use std::collections::BTreeMap;

/// The table.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct CompareResult {
    /// One for each cell that could be run.
    pub rows: Vec<Row>,
    /// The others.
    pub skipped: Vec<Skipped>,
}

/// What tells one cell from the others.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Label {
    /// The firmware, as a path or `example:NAME`.
    pub firmware: String,
    /// The strategy's name or file.
    pub strategy: String,
    /// The registers that its checkpoints hold.
    pub registers: Registers,
    /// The supply, as `--power` spells it.
    pub power: String,
    /// The value of each swept option: a number if it is one, else as it was written.
    #[serde(serialize_with = "with_numbers")]
    #[schemars(with = "BTreeMap<String, Swept>")]
    pub sweep: BTreeMap<String, String>,
}

/// The value of a swept option.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Swept<'a> {
    Whole(u64),
    Number(f64),
    Text(&'a str),
}

fn with_numbers<S: Serializer>(sweep: &BTreeMap<String, String>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(sweep.iter().map(|(key, text)| {
        let value = match (text.parse(), text.parse::<f64>()) {
            (Ok(Count(count)), _) if !text.starts_with("0x") => Swept::Whole(count),
            (_, Ok(number)) if number.is_finite() => Swept::Number(number),
            _ => Swept::Text(text),
        };
        (key, value)
    }))
}

/// The runs of one cell. Each is correct, an anomaly, without progress or inconclusive.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Row {
    /// The cell.
    #[serde(flatten)]
    pub label: Label,
    /// Its place by overhead among its rivals, from 1. It has none unless every run is correct.
    pub rank: Option<u64>,
    /// The number of runs.
    pub runs: u64,
    /// Those with the result of the continuous run.
    pub correct: u64,
    /// Those with another result, or with a fault.
    pub anomalies: u64,
    /// Those that can never reach the end.
    pub no_progress: u64,
    /// Those with no verdict.
    pub inconclusive: u64,
    /// The correct runs that sent some output more than once.
    pub repeated_output: u64,
    /// The first seed with an anomaly or without progress.
    pub first_wrong_seed: Option<u64>,
    /// Cycles over those of a continuous run with no strategy, less 1, in the runs that reached an end.
    pub overhead: Option<Estimate>,
    /// The same for time, outages included.
    pub time_overhead: Option<Estimate>,
    /// The same for the energy consumed, at equal voltage.
    pub energy_overhead: Option<Estimate>,
    /// The time of a run that reached an end.
    pub seconds: Option<Estimate>,
    /// The energy that it consumed.
    pub joules: Option<Estimate>,
    /// The causes of the overhead in cycles.
    pub split: Option<OverheadSplit>,
    /// Power failures in a run, on average.
    pub failures: f64,
    /// The checkpoints of a run that reached an end, on average.
    pub checkpoints: Option<MeanCheckpoints>,
    /// The stores in such a run that were logged because the binary does not show their address.
    pub hidden_stores: f64,
    /// The most FRAM that the runtime needed for its data.
    pub fram_bytes: u64,
    /// Anything else that bears on how far to trust the row.
    pub notes: Vec<String>,
}

/// Cycles by cause, each over those of a continuous run with no strategy.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct OverheadSplit {
    /// Work that a failure threw away.
    pub reexecuted: f64,
    /// Saving checkpoints.
    pub save: f64,
    /// Restoring them.
    pub restore: f64,
    /// What the strategy does between checkpoints: logging, spills and voltage checks.
    pub tracking: f64,
}

/// The committed checkpoints of one run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct MeanCheckpoints {
    /// How many there were.
    pub count: f64,
    /// The sum of their bytes.
    pub bytes: f64,
    /// The registers' share.
    pub register_bytes: f64,
}

/// A cell that could not be run.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Skipped {
    /// The cell.
    #[serde(flatten)]
    pub label: Label,
    /// Why not.
    pub reason: String,
    /// Whether that holds for every strategy.
    #[serde(skip)]
    pub is_the_firmware: bool,
}

impl Label {
    /// Whether two cells differ only in their strategy, and so are ranked against each other.
    pub fn is_rival_of(&self, other: &Self) -> bool {
        (&self.firmware, &self.power, &self.sweep) == (&other.firmware, &other.power, &other.sweep)
    }
}

impl Row {
    fn new(label: Label, record: Record) -> Self {
        let count = |tally| record.tallies.get(&tally).copied().unwrap_or(0);
        let estimate = |figure| record.figures.get(&figure)?.estimate();
        let mean = |figure| {
            record
                .figures
                .get(&figure)
                .map_or(0.0, |moments| moments.mean())
        };
        let overhead = estimate(Figure::Cycles);
        Self {
            label,
            rank: None,
            runs: record.tallies.values().sum::<u64>() - count(Tally::RepeatedOutput),
            correct: count(Tally::Correct),
            anomalies: count(Tally::Anomaly),
            no_progress: count(Tally::NoProgress),
            inconclusive: count(Tally::Inconclusive),
            repeated_output: count(Tally::RepeatedOutput),
            first_wrong_seed: record.first_wrong_seed,
            overhead,
            time_overhead: estimate(Figure::Time),
            energy_overhead: estimate(Figure::Energy),
            seconds: estimate(Figure::Seconds),
            joules: estimate(Figure::Joules),
            split: overhead.map(|_| OverheadSplit {
                reexecuted: mean(Figure::Reexecuted),
                save: mean(Figure::Checkpoint),
                restore: mean(Figure::Restore),
                tracking: mean(Figure::Tracking),
            }),
            failures: mean(Figure::Failures),
            checkpoints: overhead.map(|_| MeanCheckpoints {
                count: mean(Figure::Checkpoints),
                bytes: mean(Figure::Bytes),
                register_bytes: mean(Figure::RegisterBytes),
            }),
            hidden_stores: mean(Figure::HiddenStores),
            fram_bytes: record.fram_bytes,
            notes: record.notes.iter().cloned().collect(),
        }
    }

    fn score(&self) -> Option<f64> {
        Some(self.overhead.filter(|_| self.correct == self.runs)?.mean)
    }
}

impl CompareResult {
    /// Rivals have to be next to each other.
    pub(super) fn new(cells: impl Iterator<Item = (Label, Record)>) -> Self {
        let (mut rows, mut skipped) = (Vec::new(), Vec::new());
        for (label, mut record) in cells {
            match record.unfit.take() {
                None => rows.push(Row::new(label, record)),
                Some(Unfit::Strategy(reason)) => skipped.push(Skipped {
                    label,
                    reason,
                    is_the_firmware: false,
                }),
                Some(Unfit::Firmware(reason)) => skipped.push(Skipped {
                    label,
                    reason,
                    is_the_firmware: true,
                }),
            }
        }
        for rivals in rows.chunk_by_mut(|a, b| a.label.is_rival_of(&b.label)) {
            let scores: Vec<_> = rivals.iter().filter_map(Row::score).collect();
            for row in rivals {
                row.rank = row
                    .score()
                    .map(|own| 1 + scores.iter().filter(|&&other| other < own).count() as u64);
            }
        }
        Self { rows, skipped }
    }

    /// Findings are only recorded. There is no verdict if a firmware has none under any strategy.
    pub fn standing(&self) -> Standing {
        let mut groups = self.rows.chunk_by(|a, b| a.label.is_rival_of(&b.label));
        let is_undecided = |rivals: &[Row]| rivals.iter().all(|row| row.inconclusive == row.runs);
        match self.skipped.iter().any(|cell| cell.is_the_firmware) || groups.any(is_undecided) {
            true => Standing::Undecided,
            false => Standing::Sound,
        }
    }
}
