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

const COUNTS: &str = "counts.";

/// A program is taken to wait if its useful cycles are fewer than on continuous power by this
/// share.
const WAITING: f64 = 0.01;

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
    /// What ran in place of the strategy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub substitute: Option<crate::Substitute>,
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
    /// Its place among its rivals, from 1. It has none unless every run is correct.
    pub rank: Option<u64>,
    /// The figure that decides it: `overhead`, `time_overhead`, or `counts.` and the first count's name.
    #[schemars(skip_serializing_if = "brownout_judge::may_be_absent")]
    #[serde(default)]
    pub ranked_by: Option<String>,
    /// What `--count` and `--require` name, over all its runs.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub counts: BTreeMap<String, MeanCount>,
    /// The runs that miss a requirement.
    #[schemars(skip_serializing_if = "brownout_judge::may_be_absent")]
    #[serde(default)]
    pub unmet: u64,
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

/// One count over the runs of a row.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct MeanCount {
    /// The total of a run.
    #[serde(flatten)]
    pub total: Estimate,
    /// The mean rate, outages included.
    pub per_second: f64,
    /// The longest time without growth in any run.
    pub longest_gap_seconds: f64,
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
    /// The name of what ran.
    pub fn ran(&self) -> String {
        self.substitute
            .map_or(self.strategy.clone(), |it| it.describe(&self.strategy))
    }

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
            label: Label {
                substitute: record.substitute,
                ..label
            },
            rank: None,
            ranked_by: (record.counts.first()).map(|first| format!("{COUNTS}{}", first.name)),
            counts: record
                .counts
                .iter()
                .filter_map(|it| {
                    let count = MeanCount {
                        total: it.total.estimate()?,
                        per_second: it.per_second.mean(),
                        longest_gap_seconds: it.longest_gap_seconds,
                    };
                    Some((it.name.clone(), count))
                })
                .collect(),
            unmet: record.unmet,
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

    /// The count that it is ranked by, with its name.
    pub fn first_count(&self) -> Option<(&str, &MeanCount)> {
        let name = self.ranked_by.as_deref()?.strip_prefix(COUNTS)?;
        Some((name, self.counts.get(name)?))
    }

    /// Whether outages and checkpoints have taken the place of cycles that the program spends waiting.
    fn has_shorter_waits(&self) -> bool {
        self.overhead.zip(self.split).is_some_and(|(overhead, it)| {
            self.correct == self.runs
                && overhead.mean < it.reexecuted + it.save + it.restore + it.tracking - WAITING
        })
    }

    fn has_no_finish(&self) -> bool {
        self.no_progress + self.inconclusive == self.runs
    }
}

/// Ranks `rivals` by a count if they have one, and else by the overhead that means most.
fn rank(rivals: &mut [Row]) {
    let waits = rivals.iter().any(Row::has_shorter_waits);
    let score = |row: &Row| {
        let overhead = if waits {
            row.time_overhead
        } else {
            row.overhead
        };
        let score = row
            .first_count()
            .map(|(_, count)| -count.total.mean)
            .or(overhead.map(|it| it.mean));
        score.filter(|_| row.correct == row.runs)
    };
    let scores: Vec<_> = rivals.iter().filter_map(score).collect();
    for row in rivals {
        row.rank =
            score(row).map(|own| 1 + scores.iter().filter(|&&other| other < own).count() as u64);
        if row.counts.is_empty() && row.overhead.is_some() {
            row.ranked_by = Some(if waits { "time_overhead" } else { "overhead" }.into());
            row.notes.extend(waits.then(|| "ranked by time, since the firmware waits, and an outage or a checkpoint shortens the wait".into()));
        } else if row.counts.is_empty() && row.seconds.is_some() {
            row.notes.push(
                "runs of one length do different work, so only a --count can rank them".into(),
            );
        }
    }
}

impl CompareResult {
    /// Builds the table. Cells that are ranked against each other must be adjacent.
    pub(super) fn new(cells: impl Iterator<Item = (Label, Record)>) -> Self {
        let (mut rows, mut stalls, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
        for (label, mut record) in cells {
            match record.unfit.take() {
                None => {
                    stalls.push(record.stall.take());
                    rows.push(Row::new(label, record));
                }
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
        let mut stalls = stalls.into_iter();
        for rivals in rows.chunk_by_mut(|a, b| a.label.is_rival_of(&b.label)) {
            rank(rivals);
            let has_no_finish = rivals.iter().all(Row::has_no_finish);
            for (row, stall) in rivals.iter_mut().zip(&mut stalls) {
                let why = stall.filter(|_| has_no_finish);
                row.notes
                    .extend(why.map(|why| format!("no progress: {why}")));
            }
        }
        Self { rows, skipped }
    }

    /// The exit status. `compare` only records anomalies, so the one finding is a missed
    /// requirement. There is no verdict if some firmware finishes under no strategy.
    pub fn standing(&self) -> Standing {
        let mut groups = self.rows.chunk_by(|a, b| a.label.is_rival_of(&b.label));
        let is_undecided = |rivals: &[Row]| rivals.iter().all(Row::has_no_finish);
        match self.skipped.iter().any(|cell| cell.is_the_firmware) || groups.any(is_undecided) {
            _ if self.rows.iter().any(|row| row.unmet > 0) => Standing::Finding,
            true => Standing::Undecided,
            false => Standing::Sound,
        }
    }
}
