//! The report of a check, for people.

use crate::figures::{counted, grouped};
use crate::page::{BAD, DOUBTFUL, GOOD, Page};
use crate::{Subject, finding};
use brownout_study::{CheckResult, Coverage, Standing};

const MAX_WATCHED: usize = 8;

/// The anomalies, the harmless hazards, and what was covered.
pub fn text(result: &CheckResult, subject: &Subject) -> String {
    page(result, subject).finish()
}

pub(super) fn page(result: &CheckResult, subject: &Subject) -> Page {
    let mut page = subject.page();
    page.gap();
    finding::anomalies(&mut page, &result.anomalies, subject);
    finding::listed(
        &mut page,
        "accepted",
        &result.accepted,
        "anomalies that the baseline accepts:",
    );
    finding::listed(
        &mut page,
        "hazards",
        &result.hazards,
        "a replay may read these amiss, but every result was right:",
    );
    page.gap();
    page.field("compared", compared(result));
    finding::outside::inputs(&mut page, &result.inputs);
    coverage(&mut page, &result.coverage);
    finding::unmodelled(&mut page, &result.unmodelled);
    page.lines("note", &result.notes);
    page.gap();
    verdict(&mut page, result, subject);
    page
}

/// What counts as the result.
fn compared(result: &CheckResult) -> String {
    let mut parts = vec![match result.continuous.exit_code {
        Some(code) => format!("the exit code ({code})"),
        None => "how the program ends".to_owned(),
    }];
    parts.push("the output".to_owned());
    parts.extend(
        result
            .watched
            .keys()
            .take(MAX_WATCHED)
            .map(|name| format!("`{name}`")),
    );
    if result.watched.len() > MAX_WATCHED {
        parts.push(counted(
            (result.watched.len() - MAX_WATCHED) as u64,
            "more variable",
        ));
    }
    parts.join(", ")
}

fn coverage(page: &mut Page, coverage: &Coverage) {
    let points = counted(coverage.failure_points, "failure point");
    let part = if coverage.complete {
        "all"
    } else {
        "not all of"
    };
    let replays = counted(coverage.replays, "replay");
    page.field(
        "covered",
        format!(
            "{part} {points} at depth {}, with {replays}",
            coverage.depth
        ),
    );
    if coverage.checkpoint_positions > 0 {
        let positions = grouped(coverage.checkpoint_positions);
        page.field(
            "",
            format!("and a checkpoint before each of {positions} instructions"),
        );
    }
    if let Some(cycles) = coverage.longest_interval_cycles {
        let cycles = counted(cycles.0, "cycle");
        page.field(
            "charge",
            format!("the longest interval takes {cycles}, with its restore and its save"),
        );
    }
}

/// What was tried beside the config's own values, as the end of a sentence.
fn other_values(coverage: &Coverage) -> String {
    let varied = coverage.varied.join(", ");
    match (varied.is_empty(), coverage.all_values) {
        (true, _) => String::new(),
        (false, true) => format!(", and every other sequence that it allows for {varied}"),
        (false, false) => format!(", and some of the others that it allows for {varied}"),
    }
}

/// Last, so that it is what stays on the screen.
fn verdict(page: &mut Page, result: &CheckResult, subject: &Subject) {
    let failures = match result.coverage.depth {
        1 => "no single power failure changes".to_owned(),
        depth => format!("no schedule of up to {depth} power failures changes"),
    };
    let [given, unconnected] = [&result.coverage.inputs, &result.coverage.unconnected]
        .map(|inputs| Some(inputs.join(", ")).filter(|names| !names.is_empty()));
    let given = given.map(|inputs| {
        let (seed, others) = (subject.option("seed"), other_values(&result.coverage));
        format!("for the values that the config gives to {inputs} with seed {seed}{others}")
    });
    let unconnected = unconnected.map(|inputs| format!("with nothing connected to {inputs}"));
    let inputs = (given.into_iter().chain(unconnected))
        .reduce(|first, second| format!("{first}; {second}"))
        .unwrap_or("the program reads no input".into());
    let (style, summary) = match (result.standing(), result.anomalies.len()) {
        (Standing::Sound, _) if result.accepted.is_empty() => {
            (GOOD, format!("clean: {failures} the result; {inputs}"))
        }
        (Standing::Sound, _) => (
            GOOD,
            "no anomaly beyond those that the baseline accepts".to_owned(),
        ),
        (Standing::Undecided, _) => (DOUBTFUL, "inconclusive".to_owned()),
        (Standing::Finding, 0) => (
            BAD,
            "the program goes wrong with no power failure".to_owned(),
        ),
        (Standing::Finding, 1) => (BAD, "1 anomaly".to_owned()),
        (Standing::Finding, count) => (BAD, format!("{} anomalies", grouped(count as u64))),
    };
    page.styled("verdict", style, summary);
    page.lines("", &result.inconclusive);
}
