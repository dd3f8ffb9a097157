//! The report of a check, for people.

use crate::explain::Reported;
use crate::figures::{counted, grouped};
use crate::page::{BAD, DOUBTFUL, GOOD, Page};
use crate::{Subject, finding};
use brownout_check::{CheckResult, Coverage};
use brownout_study::Standing;
use brownout_units::Time;

const MAX_WATCHED: usize = 8;

/// The anomalies, the harmless hazards, and what was covered.
pub fn text(result: &CheckResult, subject: &Subject) -> String {
    page(result, subject).finish()
}

pub(super) fn page(result: &CheckResult, subject: &Subject) -> Page {
    let mut page = subject.page_of(result.continuous.substitute);
    page.gap();
    finding::anomalies(&mut page, &result.anomalies, subject);
    finding::anomalies(&mut page, &result.divergences, subject);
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
        "these can be read with another value after a failure, but that never changed the result:",
    );
    page.gap();
    page.field("compared", compared(result, subject));
    finding::outside::inputs(&mut page, &result.inputs);
    coverage(&mut page, &result.coverage);
    finding::unmodelled(&mut page, &result.unmodelled);
    page.lines("note", &result.notes);
    page.gap();
    verdict(&mut page, result, subject);
    let reported = Reported {
        anomalies: &result.anomalies,
        divergences: &result.divergences,
        hazards: &result.hazards,
        is_inconclusive: result.standing() == Standing::Undecided,
    };
    reported.point_to_explanations(&mut page);
    page
}

/// What counts as the result.
fn compared(result: &CheckResult, subject: &Subject) -> String {
    let mut parts = vec![match result.continuous.exit_code {
        Some(code) => format!("the exit code ({code})"),
        None => "how the program ends".to_owned(),
    }];
    let invariants = values(subject, "invariant");
    parts.push(
        if invariants.is_empty() {
            "the output"
        } else {
            "declared output"
        }
        .to_owned(),
    );
    parts.extend(
        invariants
            .iter()
            .map(|name| format!("the invariant `{name}`")),
    );
    // A leading underscore marks what belongs to a library or a compiler.
    let (chips, variables): (Vec<_>, Vec<_>) = result
        .watched
        .keys()
        .partition(|it| it.starts_with("chips."));
    let (own, others): (Vec<&String>, Vec<_>) = variables
        .iter()
        .copied()
        .partition(|it| !it.starts_with('_'));
    let mut names = Vec::from_iter(
        own.into_iter()
            .chain(others)
            .take(MAX_WATCHED)
            .map(|it| format!("`{it}`")),
    );
    if variables.len() > MAX_WATCHED {
        names.push(counted(
            (variables.len() - MAX_WATCHED) as u64,
            "more variable",
        ));
    }
    match (
        values(subject, "watch").is_empty() && invariants.is_empty(),
        names.is_empty(),
    ) {
        (true, true) => parts.push("all of FRAM".into()),
        (true, false) => parts.push(format!("all of FRAM ({})", names.join(", "))),
        (false, _) => parts.extend(names),
    }
    if let (Some(fram), stacks @ [_, ..]) = (parts.last_mut(), &result.uncompared_stacks[..]) {
        let mut named = Vec::from_iter(stacks.iter().take(MAX_WATCHED).cloned());
        named.extend(
            (stacks.len() > MAX_WATCHED).then(|| format!("{} more", stacks.len() - MAX_WATCHED)),
        );
        let noun = if stacks.len() == 1 { "stack" } else { "stacks" };
        *fram += &format!(" except the {noun} at {}", named.join(" and "));
    }
    parts.extend(chips.iter().map(|it| format!("`{it}`")));
    parts.join(", ")
}

/// What the user gave for a repeatable option.
fn values<'a>(subject: &'a Subject, key: &str) -> Vec<&'a str> {
    let given = subject.config.get(key).into_iter();
    let all = given.flat_map(|it| {
        it.as_array()
            .map_or(std::slice::from_ref(it), Vec::as_slice)
    });
    all.filter_map(|it| it.as_str()).collect()
}

/// How many failures were covered.
pub(super) fn failures(coverage: &Coverage) -> String {
    match coverage.depth {
        _ if coverage.any_depth => "any number of power failures".into(),
        1 => "one power failure".into(),
        depth => format!("up to {depth} power failures"),
    }
}

fn coverage(page: &mut Page, coverage: &Coverage) {
    let points = counted(coverage.failure_points, "failure point");
    let searched = match (coverage.depth, coverage.any_depth) {
        (_, true) => format!("all {points} at any depth"),
        (0, _) => format!("not all of {points}"),
        (depth, _) => format!("all {points} at depth {depth}"),
    };
    let (replays, states) = (
        counted(coverage.replays, "replay"),
        counted(coverage.states, "state"),
    );
    page.field(
        "searched",
        format!("{searched}, with {replays} and {states}"),
    );
    if let Some(seconds) = coverage.horizon_seconds {
        let time = Time::from_seconds(seconds);
        page.field(
            "",
            format!("within the first {time}, with each run followed for twice that time"),
        );
    } else if coverage.repeats {
        page.field(
            "",
            "the firmware never ends, but its state repeats, so these points cover all time",
        );
    }
    if coverage.supply_falls > 0 {
        page.field(
            "",
            format!(
                "also with the supply voltage falling at each of {}",
                counted(coverage.supply_falls, "point")
            ),
        );
    }
    if coverage.checkpoint_positions > 0 {
        let positions = grouped(coverage.checkpoint_positions);
        page.field(
            "",
            format!("also with a checkpoint before each of {positions} instructions"),
        );
    }
    if let Some(cycles) = coverage.longest_interval_cycles {
        let cycles = counted(cycles.0, "cycle");
        page.field(
            "charge",
            format!("has to last {cycles}: the longest interval between checkpoints, with its restore and its save"),
        );
    }
}

/// The options that have narrowed the question, as they are typed.
fn narrowing(subject: &Subject) -> Vec<String> {
    let keys = [
        "watch",
        "ignore",
        "ignore-output",
        "invariant",
        "invariant-at",
        "for",
        "sram-retention",
        "until",
        "until-output",
        "until-edge",
        "until-value",
    ];
    let typed = |key| {
        values(subject, key)
            .into_iter()
            .map(move |it| format!("--{key} {}", crate::replay::quote(it)))
    };
    keys.into_iter().flat_map(typed).collect()
}

/// What `clean` is a proof of.
fn claim(coverage: &Coverage, subject: &Subject) -> String {
    let mut parts = vec![match (coverage.depth, coverage.any_depth) {
        (1, false) => "no single power failure changes the result".to_owned(),
        _ => format!("no schedule of {} changes the result", failures(coverage)),
    }];
    let mut fixed = coverage.inputs.clone();
    fixed.retain(|input| !coverage.varied.contains(input));
    let (free, listed): (Vec<_>, Vec<_>) =
        (coverage.varied.iter().cloned()).partition(|input| coverage.unconnected.contains(input));
    let clauses = [
        ("for every sequence of readings of", free.join(", ")),
        (
            "for every sequence of the values that the config allows for",
            listed.join(", "),
        ),
        ("for the values that the config gives to", fixed.join(", ")),
        ("with", narrowing(subject).join(" ")),
    ];
    let clauses = clauses.into_iter().filter(|(_, names)| !names.is_empty());
    parts.extend(clauses.map(|(words, names)| format!("{words} {names}")));
    parts.extend(
        coverage
            .inputs
            .is_empty()
            .then(|| "the program uses no input".into()),
    );
    parts.join("; ")
}

/// The verdict comes at the end, so that it stays on the screen.
fn verdict(page: &mut Page, result: &CheckResult, subject: &Subject) {
    let (style, summary) = match (result.standing(), result.anomalies.len()) {
        (Standing::Sound, _) if result.accepted.is_empty() => {
            (GOOD, format!("clean: {}", claim(&result.coverage, subject)))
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
