//! The report of one run, for people.

use super::{cost, counts};
use crate::escape::abridged;
use crate::explain::Reported;
use crate::figures::{counted, grouped};
use crate::page::{BAD, DOUBTFUL, PLAIN, Page, style_of};
use crate::{Subject, energy, finding, json, place};
use brownout_study::{Attempt, Outcome, RunResult, Standing};

const MAX_OUTPUT_LINES: usize = 41;
const MAX_OUTPUT_CHARACTERS: usize = 200;
const MAX_WATCHED: usize = 11;
const MAX_WATCHED_BYTES: usize = 24;

/// The result, what it cost, and what went wrong.
pub fn text(result: &RunResult, subject: &Subject) -> String {
    page(result, subject).finish()
}

pub(super) fn page(result: &RunResult, subject: &Subject) -> Page {
    let mut page = subject.page_of(result.continuous.substitute);
    page.field(
        "power",
        format!(
            "{}, seed {}",
            subject.option("power"),
            subject.option("seed")
        ),
    );
    page.gap();
    end(&mut page, result);
    if let Some(shortfall) = &result.shortfall {
        energy::shortfall(&mut page, shortfall);
    }
    page.abridged("output", output(result), MAX_OUTPUT_LINES);
    page.abridged("watched", watched(result), MAX_WATCHED);
    let edges = result
        .pin_edges
        .iter()
        .map(|(pin, &edges)| format!("{pin}: {}", counted(edges, "edge")));
    page.lines("pins", edges);
    counts::describe(&mut page, result);
    page.abridged("attempts", attempts(result), MAX_OUTPUT_LINES);
    page.gap();
    cost::describe(&mut page, result, subject);
    if let (Some(balance), Some(report)) = (&result.energy_joules, &result.energy) {
        energy::describe(&mut page, balance, report);
    }
    page.gap();
    finding::anomalies(&mut page, &result.anomalies, subject);
    finding::divergences(&mut page, &result.divergences);
    finding::listed(
        &mut page,
        "hazards",
        &result.hazards,
        "read differently after a failure, but not shown to change this run's result:",
    );
    finding::unmodelled(&mut page, &result.unmodelled);
    page.lines("note", &result.notes);
    page.gap();
    verdict(&mut page, result);
    let reported = Reported {
        anomalies: &result.anomalies,
        divergences: &result.divergences,
        hazards: &result.hazards,
        is_inconclusive: result.standing() == Standing::Undecided,
    };
    reported.point_to_explanations(&mut page);
    page
}

fn end(page: &mut Page, result: &RunResult) {
    let (outcome, style) = match result.outcome {
        Outcome::Completed => ("completed", PLAIN),
        Outcome::Fault => ("fault", BAD),
        Outcome::NoProgress => ("no progress", BAD),
        Outcome::Limit => ("limit reached", DOUBTFUL),
        Outcome::Unsupported => ("unsupported", DOUBTFUL),
    };
    page.styled("result", style, format!("{outcome}: {}", result.end));
    if result.exit_code.is_none() {
        page.field("", format!("PC {}", place::in_full(&result.location)));
    }
    for caller in &result.location.callers {
        page.field("", format!("called from {}", place::in_full(caller)));
    }
}

fn output(result: &RunResult) -> Vec<String> {
    let width = result
        .output_by_boot
        .last()
        .map_or(0, |last| last.boot.to_string().len());
    let lines = result.output_by_boot.iter().flat_map(|sent| {
        let line = move |line: &str| {
            let line = abridged(&line.replace('\t', "    "), MAX_OUTPUT_CHARACTERS);
            format!("boot {:width$} | {line}", sent.boot)
        };
        sent.text.lines().map(line)
    });
    lines.collect()
}

fn watched(result: &RunResult) -> Vec<String> {
    let line = |(name, hex): (&String, &String)| match number(hex) {
        Some(value) => format!("{name} = {value} ({})", bytes(hex)),
        None => format!("{name} = {}", bytes(hex)),
    };
    result.watched.iter().map(line).collect()
}

/// What `hex`, in memory order, is as a number, if it is short enough for one.
fn number(hex: &str) -> Option<u32> {
    let value = u32::from_str_radix(hex, 16)
        .ok()
        .filter(|_| hex.len() <= 8)?;
    Some(value.swap_bytes() >> (32 - 4 * hex.len()))
}

fn bytes(hex: &str) -> String {
    let pairs = (0..hex.len())
        .step_by(2)
        .filter_map(|at| hex.get(at..at + 2));
    let shown: Vec<_> = pairs.take(MAX_WATCHED_BYTES).collect();
    match hex.len() / 2 {
        ..=MAX_WATCHED_BYTES => format!("bytes {}", shown.join(" ")),
        all => format!(
            "bytes {} ... ({} in all)",
            shown.join(" "),
            grouped(all as u64)
        ),
    }
}

fn attempts(result: &RunResult) -> Vec<String> {
    let value = |hex: &String| number(hex).map_or_else(|| bytes(hex), |value| value.to_string());
    let line = |attempt: &Attempt| {
        let changes = attempt
            .start
            .iter()
            .zip(attempt.end.values())
            .map(|((name, start), end)| match start == end {
                true => format!("{name} = {}", value(start)),
                false => format!("{name} = {} -> {}", value(start), value(end)),
            });
        let changes = changes.collect::<Vec<_>>().join(", ");
        let (cycle, place) = (attempt.end_cycle, place::in_brief(&attempt.end_location));
        format!(
            "boot {}: {changes}; ends at cycle {cycle}, {place}",
            attempt.boot
        )
    };
    result.attempts.iter().map(line).collect()
}

/// The verdict comes at the end, so that it stays on the screen.
fn verdict(page: &mut Page, result: &RunResult) {
    let style = style_of(result.standing());
    let failures = counted(result.failures, "power failure");
    let comparison = match (result.matches_continuous, result.outcome) {
        (Some(false), Outcome::NoProgress) if result.failures == 0 => {
            "the program can never finish on this supply".to_owned()
        }
        (Some(false), _) => {
            format!("after {failures}, the result differs from the continuous run's")
        }
        (_, Outcome::Fault) if result.failures == 0 => {
            "the firmware faults with no power failure".to_owned()
        }
        (Some(true), Outcome::Fault) => {
            "the firmware faults, as it does on continuous power".to_owned()
        }
        (_, Outcome::Fault) => format!("after {failures}, the firmware faults"),
        (_, Outcome::NoProgress) => "the program can never finish".to_owned(),
        (_, Outcome::Limit | Outcome::Unsupported) => {
            "none, since the program did not reach its end".to_owned()
        }
        (None, Outcome::Completed) => "inconclusive".to_owned(),
        (Some(true), _) if result.failures == 0 => {
            "it ran to its end with no power failure".to_owned()
        }
        (Some(true), _) if !result.divergences.is_empty() => {
            format!(
                "after {failures}, the result is the same as on continuous power, apart from the divergences"
            )
        }
        (Some(true), _) => {
            format!("after {failures}, the result is the same as on continuous power")
        }
    };
    let anomalies = match result.anomalies.as_slice() {
        [] => String::new(),
        [only] => format!("; 1 anomaly ({})", json::name(only.kind)),
        several => format!("; {} anomalies", grouped(several.len() as u64)),
    };
    let unmet = counts::unmet(result);
    if unmet.is_empty() || result.outcome != Outcome::Completed {
        page.styled("verdict", style, comparison + &anomalies);
    } else {
        page.styled("verdict", style, unmet.join("; "));
        page.field("", comparison + &anomalies);
    }
    page.lines("", &result.inconclusive);
    if result.failures == 0 && result.standing() == Standing::Sound {
        page.field(
            "",
            "to test power failures, give a --power that runs out, or use `brownout check`",
        );
    }
    if !result
        .anomalies
        .iter()
        .any(|anomaly| anomaly.effect == result.differences)
    {
        page.lines("", finding::effects(&result.differences));
    }
}
