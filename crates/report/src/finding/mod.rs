//! Anomalies as compiler-style diagnostics, and hazards in a line each.

pub(crate) mod crash;
mod excerpt;
pub(crate) mod outside;
pub(crate) mod wording;

pub(crate) use excerpt::Mark;

use crate::escape::abridged;
use crate::figures::{counted, grouped};
use crate::page::{DOUBTFUL, Page};
use crate::{Subject, json, place, printable};
use annotate_snippets::{Group, Level, Renderer};
use brownout_study::{Difference, Finding, Kind};

const MAX_ANOMALIES: usize = 20;
const MAX_HAZARDS: usize = 9;
const MAX_EFFECTS: usize = 4;
const MAX_VALUE_CHARACTERS: usize = 80;

/// One line that says what has been found, and where.
pub fn headline(finding: &Finding) -> String {
    let class = finding.diverging().map_or("anomaly", |_| "divergence");
    let place = finding.write.as_ref().or(finding.read.as_ref());
    let place = place.filter(|_| crash::cause(finding).is_none() || finding.diverging().is_some());
    let place = place.map_or(String::new(), |it| format!(", at {}", place::in_brief(it)));
    printable(&format!("{class}: {}{place}", wording::title(finding)))
}

/// Adds a diagnostic for each of `anomalies`, or of divergences.
pub(crate) fn anomalies(page: &mut Page, anomalies: &[Finding], subject: &Subject) {
    for (index, anomaly) in anomalies.iter().enumerate().take(MAX_ANOMALIES) {
        let cause = crash::cause(anomaly);
        let is_repeat = cause.is_some()
            && anomalies[..index]
                .iter()
                .any(|it| crash::cause(it) == cause);
        page.diagnostic(&Renderer::styled().render(&[diagnostic(anomaly, is_repeat, subject)]));
    }
    if anomalies.len() > MAX_ANOMALIES {
        let rest = grouped((anomalies.len() - MAX_ANOMALIES) as u64);
        let more = format!("{rest} more; --format json has them all");
        page.only_in_text(|page| page.field("findings", more));
    }
}

/// Adds a line for each of `findings`, under `meaning`: what is known of them all.
pub(crate) fn listed(page: &mut Page, label: &str, findings: &[Finding], meaning: &str) {
    if !findings.is_empty() {
        page.field(label, meaning);
        page.abridged("", findings.iter().map(hazard).collect(), MAX_HAZARDS);
    }
}

/// Adds a line for each divergence.
pub(crate) fn divergences(page: &mut Page, findings: &[Finding]) {
    let line = |finding: &Finding| {
        let what = effects(&finding.effect)
            .pop()
            .unwrap_or_else(|| wording::title(finding));
        format!(
            "{what} (--watch {})",
            finding.diverging().map_or("", |name| name)
        )
    };
    if !findings.is_empty() {
        let meaning = "these differ from continuous power, which may be intended; if one must not, add its --watch:";
        page.styled("divergences", DOUBTFUL, meaning);
        page.abridged("", findings.iter().map(line).collect(), MAX_HAZARDS);
    }
}

/// Names the registers of hardware that is not modelled, if the firmware touched any.
pub(crate) fn unmodelled(page: &mut Page, registers: &[String]) {
    if !registers.is_empty() {
        page.styled(
            "unmodelled",
            DOUBTFUL,
            format!("the firmware touched {}, which brownout does not model; a real device may behave differently", registers.join(", ")),
        );
    }
}

/// `exit code is 1; on continuous power, 0`, for the first few of `differences`.
pub(crate) fn effects(differences: &[Difference]) -> Vec<String> {
    let effect = |difference: &Difference| {
        let actual = abridged(&difference.actual, MAX_VALUE_CHARACTERS);
        let continuous = abridged(&difference.continuous, MAX_VALUE_CHARACTERS);
        match difference.what.as_str() {
            "outcome" => format!("{}; on continuous power, {continuous}", difference.actual),
            what => format!("{what} is {actual}; on continuous power, {continuous}"),
        }
    };
    let mut effects: Vec<_> = differences.iter().take(MAX_EFFECTS).map(effect).collect();
    if differences.len() > MAX_EFFECTS {
        let rest = (differences.len() - MAX_EFFECTS) as u64;
        effects.push(format!("and {}", counted(rest, "more difference")));
    }
    effects
}

fn hazard(hazard: &Finding) -> String {
    let mut line = format!(
        "{} [{}]",
        wording::variable(hazard),
        json::name(hazard.kind)
    );
    for (verb, location) in [("read", &hazard.read), ("written", &hazard.write)] {
        if let Some(location) = location {
            line += &format!(", {verb} at {}", place::in_brief(location));
        }
    }
    format!("{line}, seen {}", counted(hazard.instances, "time"))
}

/// The diagnostic of one finding. If an earlier one has shown the same cause (`is_repeat`), it omits the source.
fn diagnostic(anomaly: &Finding, is_repeat: bool, subject: &Subject) -> Group<'static> {
    let level = match anomaly.diverging() {
        Some(_) => Level::WARNING.with_name("divergence"),
        None => Level::ERROR.with_name("anomaly"),
    };
    let title = level.primary_title(printable(&wording::title(anomaly)));
    let marks = if is_repeat {
        Vec::new()
    } else {
        wording::marks(anomaly)
    };
    let (excerpts, unshown) = excerpt::excerpts(&marks, subject.sources.as_ref());

    let mut notes = notes(anomaly, &marks, &unshown, subject);
    notes.retain(|(name, _)| !is_repeat || ["cause", "result", "replay", "help"].contains(name));
    let note = |(name, text): (&'static str, String)| {
        Level::NOTE.with_name(name).message(printable(&text))
    };
    title
        .id(json::name(anomaly.kind))
        .elements(excerpts)
        .elements(notes.into_iter().map(note))
}

/// The named notes below the source excerpt. `unshown` are the marks whose source was not found.
pub(crate) fn notes(
    anomaly: &Finding,
    marks: &[Mark],
    unshown: &[&Mark],
    subject: &Subject,
) -> Vec<(&'static str, String)> {
    let mut notes = crash::notes(anomaly);
    let mut told: Vec<_> = marks.iter().collect();
    if anomaly.outside.is_some() {
        told.sort_by_key(|mark| mark.role);
    }
    for mark in told {
        if unshown.contains(&mark) {
            notes.push((
                mark.role,
                format!("{}: {}", place::in_full(mark.location), mark.label),
            ));
        }
        if !mark.location.callers.is_empty() {
            let callers: Vec<_> = mark.location.callers.iter().map(place::line).collect();
            notes.push((
                mark.role,
                format!(
                    "{} is called from {}",
                    place::line(mark.location),
                    callers.join(", from ")
                ),
            ));
        }
    }
    if anomaly.checkpoint.is_none()
        && anomaly.crash.is_none()
        && anomaly.witness.as_deref() != Some("continuous")
    {
        notes.push(("resume", "execution starts again from reset".to_owned()));
    }
    notes.extend(
        effects(&anomaly.effect)
            .into_iter()
            .map(|effect| ("result", effect)),
    );
    if !anomaly.replay.is_empty() {
        notes.push(("replay", subject.replay.command(&anomaly.replay)));
    }
    notes.push(("help", wording::advice(anomaly)));
    if anomaly.kind == Kind::NoProgress && subject.strategy.when.low_voltage {
        notes.push(("help", wording::advice_on_reserve(&subject.strategy.when)));
    }
    notes
}
