//! The table that ranks the strategies on one firmware and supply. Its rows are rivals of each other.

use crate::energy::seconds;
use crate::figures::grouped;
use crate::table::Table;
use crate::{json, printable};
use brownout_study::compare::{CompareResult, Estimate, Label, Row};

pub(super) const LEGEND: [&str; 2] = [
    "relative to continuous power with no checkpoints, ± the 95% confidence interval; time includes the outages",
    "cycles is the sum of save, restore, redo (re-executed work) and track (logging between checkpoints)",
];

pub(super) const COUNTS_LEGEND: &str =
    "the mean total of a run, ± the 95% confidence interval, and the longest gap in any run";

const COLUMNS: [&str; 17] = [
    ">#",
    "strategy",
    "registers",
    ">correct",
    ">cycles",
    ">time",
    ">energy",
    ">save",
    ">restore",
    ">redo",
    ">track",
    ">failures",
    ">checkpoints",
    ">bytes each",
    ">FRAM",
    ">hidden stores",
    "findings",
];

/// A ratio in per cent, with a decimal only where it tells something.
pub(super) fn percent(ratio: f64) -> String {
    match 100.0 * ratio {
        percent if percent >= 99.95 => format!("{}%", grouped(percent.round() as u64)),
        percent => format!("{percent:.1}%"),
    }
}

fn with_margin(estimate: Option<Estimate>) -> String {
    let Some(Estimate { mean, high, .. }) = estimate else {
        return String::new();
    };
    let margin = high.map(|high| format!(" ±{}", percent(high - mean).trim_end_matches('%')));
    percent(mean) + &margin.unwrap_or_default()
}

pub(super) fn mean_count(mean: f64) -> String {
    if mean < 99.95 {
        format!("{mean:.1}")
    } else {
        grouped(mean.round() as u64)
    }
}

/// The supply and the swept options.
pub(super) fn conditions(label: &Label) -> String {
    let swept = label
        .sweep
        .iter()
        .map(|(key, value)| format!(", {key} = {value}"));
    label.power.clone() + &swept.collect::<String>()
}

fn findings(row: &Row) -> String {
    let counts = [
        (row.anomalies, "wrong"),
        (row.no_progress, "no progress"),
        (row.inconclusive, "inconclusive"),
        (row.unmet, "below --require"),
        (row.repeated_output, "repeat output"),
    ];
    let met = counts.iter().filter(|(count, _)| *count > 0);
    let met: Vec<_> = met
        .map(|(count, what)| format!("{} {what}", grouped(*count)))
        .collect();
    met.join(", ")
        + &row
            .first_wrong_seed
            .map_or(String::new(), |seed| format!(" (--seed {seed})"))
}

/// The headings. The columns of the counts come after `correct`.
fn columns(row: &Row) -> Vec<String> {
    let mut columns = Vec::from(COLUMNS.map(String::from));
    let counts = row
        .counts
        .keys()
        .flat_map(|name| [format!(">{}", printable(name)), ">longest gap".into()]);
    columns.splice(4..4, counts);
    columns
}

fn cells(row: &Row, shows_registers: bool) -> Vec<String> {
    let mut cells = vec![
        row.rank.map_or("-".into(), |rank| rank.to_string()),
        row.label.ran(),
        if shows_registers {
            json::name(row.label.registers)
        } else {
            String::new()
        },
        format!("{}/{}", row.correct, row.runs),
    ];
    for count in row.counts.values() {
        let Estimate { mean, high, .. } = count.total;
        let margin = high.map(|high| format!(" ±{}", mean_count(high - mean)));
        cells.extend([
            mean_count(mean) + &margin.unwrap_or_default(),
            seconds(count.longest_gap_seconds),
        ]);
    }
    cells.extend([row.overhead, row.time_overhead, row.energy_overhead].map(with_margin));
    let split = row
        .split
        .map_or([0.0; 4], |s| [s.save, s.restore, s.reexecuted, s.tracking]);
    cells.extend(split.map(|share| {
        if share > 0.0 {
            percent(share)
        } else {
            String::new()
        }
    }));
    let taken = row.checkpoints.filter(|taken| taken.count > 0.0);
    cells.extend([
        mean_count(row.failures),
        taken.map_or(String::new(), |taken| mean_count(taken.count)),
        taken.map_or(String::new(), |taken| mean_count(taken.bytes / taken.count)),
        if row.fram_bytes > 0 {
            grouped(row.fram_bytes)
        } else {
            String::new()
        },
        hidden_stores(row).map_or(String::new(), |_| mean_count(row.hidden_stores)),
        findings(row),
    ]);
    cells
}

/// Whether some strategy is there with more than one choice of registers.
pub(super) fn varies_registers<'a>(labels: impl Iterator<Item = &'a Label> + Clone) -> bool {
    let differs = |(a, b): (&Label, &Label)| a.strategy == b.strategy && a.registers != b.registers;
    labels.clone().zip(labels.skip(1)).any(differs)
}

/// Each distinct text once, after the names that it came with. If it came with `all` names, they are left out.
fn gathered<'a>(texts: impl Iterator<Item = (&'a str, String)>, all: usize) -> Vec<String> {
    let mut gathered: Vec<(String, Vec<&str>)> = Vec::new();
    for (name, text) in texts {
        match gathered.iter_mut().find(|(known, _)| *known == text) {
            Some((_, names)) => names.push(name),
            None => gathered.push((text, vec![name])),
        }
    }
    let line = |(text, mut names): (String, Vec<&str>)| {
        if names.len() == all {
            return text;
        }
        names.sort_unstable();
        names.dedup();
        format!("{}: {text}", names.join(", "))
    };
    gathered.into_iter().map(line).collect()
}

fn hidden_stores(row: &Row) -> Option<String> {
    let note = "hidden stores are the writes that were logged because the binary does not show their address";
    (row.hidden_stores > 0.0).then(|| note.to_owned())
}

pub(super) fn ranking(rivals: &[Row]) -> Table {
    let shows_registers = varies_registers(rivals.iter().map(|row| &row.label));
    let mut ranked: Vec<_> = rivals.iter().collect();
    ranked.sort_by_key(|row| (row.rank.is_none(), row.rank, row.runs - row.correct));
    let notes = rivals.iter().flat_map(|row| {
        let untested = row.failures == 0.0 && row.label.power != "continuous";
        let untested = untested
            .then(|| "power never failed; give --power shorter charges to test it".to_owned());
        row.notes
            .iter()
            .cloned()
            .chain(hidden_stores(row))
            .chain(untested)
            .map(|note| (&*row.label.strategy, note))
    });
    let table = Table {
        title: format!(
            "{} on {}",
            rivals[0].label.firmware,
            conditions(&rivals[0].label)
        ),
        columns: columns(&rivals[0]),
        rows: ranked
            .into_iter()
            .map(|row| cells(row, shows_registers))
            .collect(),
        notes: gathered(notes, rivals.len()),
    };
    table.without_empty_columns()
}

pub(super) fn skipped(result: &CompareResult) -> Vec<String> {
    let by_firmware = result
        .skipped
        .chunk_by(|a, b| a.label.firmware == b.label.firmware);
    let lines = by_firmware.flat_map(|cells| {
        let reasons = cells.iter().map(|cell| {
            let name = if cell.is_the_firmware {
                "every strategy"
            } else {
                &cell.label.strategy
            };
            (name, cell.reason.clone())
        });
        gathered(reasons, 0)
            .into_iter()
            .map(|line| format!("{}, {line}", cells[0].label.firmware))
    });
    lines.collect()
}
