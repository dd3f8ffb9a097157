//! The page of a comparison.

use super::{all_tables, sweeps, tables};
use crate::chart::{Bar, bars};
use crate::html::{configuration, document, figure, table};
use crate::{json, printable};
use brownout_study::compare::{CompareResult, Label, Row};
use maud::{Markup, html};
use serde_json::{Map, Value};

/// The most bar charts on a page, and the most sweep charts. Tables have no limit.
pub(super) const MAX_CHARTS: usize = 100;

/// The curves of any sweep, and then the bars and the table of each firmware and supply.
pub fn html(result: &CompareResult, config: &Map<String, Value>) -> String {
    let shows_registers = tables::varies_registers(result.rows.iter().map(|row| &row.label));
    let mut groups = result.rows.chunk_by(|a, b| a.label.is_rival_of(&b.label));
    let body = html! {
        p.note {
            @if result.rows.iter().any(|row| !row.counts.is_empty()) { "A count is " (tables::COUNTS_LEGEND) ". " }
            @if result.rows.iter().any(|row| row.overhead.is_some()) { "Overheads are " (tables::LEGEND.join("; ")) ". " }
            "A click on a heading sorts its table." }
        (sweeps::figures(&result.rows, shows_registers))
        @for (index, shown) in all_tables(result).iter().enumerate() {
            h2 { (printable(&shown.title)) }
            @if let Some(rivals) = groups.next().filter(|rivals| index < MAX_CHARTS && !is_timed(rivals)) {
                (overheads(index + 1, rivals, shows_registers))
            }
            (table(&shown.columns, &shown.rows))
            @for note in &shown.notes { p.note { (printable(note)) } }
        }
        @if !result.skipped.is_empty() {
            h2 { "Skipped" }
            @for line in tables::skipped(result) { p.note { (printable(&line)) } }
        }
        (configuration(config, &[]))
    };
    let mut firmware: Vec<_> = result
        .rows
        .iter()
        .map(|row| row.label.firmware.as_str())
        .collect();
    firmware.sort_unstable();
    firmware.dedup();
    let about = match firmware.len() {
        ..4 => firmware.join(", "),
        count => format!("{count} programs"),
    };
    document("compare", &about, body)
}

/// Whether `--for` has ended the runs, which then have no overhead.
fn is_timed(rivals: &[Row]) -> bool {
    rivals
        .iter()
        .any(|row| row.overhead.is_none() && row.seconds.is_some())
}

/// The name that tells a row from the others in its table.
pub(super) fn row_name(label: &Label, shows_registers: bool) -> String {
    match shows_registers {
        true => format!("{} ({})", label.ran(), json::name(label.registers)),
        false => label.ran(),
    }
}

fn overheads(number: usize, rivals: &[Row], shows_registers: bool) -> Markup {
    let mean = |row: &Row| row.overhead.map_or(f64::INFINITY, |overhead| overhead.mean);
    let mut ranked: Vec<_> = rivals.iter().collect();
    ranked.sort_by(|a, b| {
        (a.rank.is_none().cmp(&b.rank.is_none())).then(mean(a).total_cmp(&mean(b)))
    });
    let bar = |row: &&Row| {
        let parts = row.split.iter().flat_map(|split| {
            [
                ("checkpoint", split.save),
                ("restore", split.restore),
                ("re-executed", split.reexecuted),
                ("tracking", split.tracking),
            ]
        });
        let overhead = row.overhead.map(|overhead| tables::percent(overhead.mean));
        let correct =
            (row.correct < row.runs).then(|| format!("{} of {} correct", row.correct, row.runs));
        Bar {
            name: row_name(&row.label, shows_registers),
            parts: parts.map(|(cause, ratio)| (cause, 100.0 * ratio)).collect(),
            interval: interval(row),
            remark: match (overhead, correct) {
                (Some(overhead), Some(correct)) => format!("{overhead} ({correct})"),
                (overhead, _) => overhead.unwrap_or_else(|| "no run finished".to_owned()),
            },
        }
    };
    let svg = bars(OVERHEAD, &Vec::from_iter(ranked.iter().map(bar)));
    let caption = "Mean overhead by cause, with the 95% confidence interval of its sum.";
    figure(&format!("overhead-{number}"), svg, caption)
}

pub(super) const OVERHEAD: &str = "Overhead in cycles (%)";

/// The confidence interval of the overhead, in per cent.
pub(super) fn interval(row: &Row) -> Option<(f64, f64)> {
    let overhead = row.overhead?;
    Some((100.0 * overhead.low?, 100.0 * overhead.high?))
}
