//! The findings of a check in SARIF 2.1.0, for code scanning tools.

use super::fingerprint::Fingerprints;
use crate::explain::Explanation;
use crate::finding::{self, wording};
use crate::{Subject, json};
use anstyle::Style;
use brownout_check::{CheckResult, Identity};
use brownout_study::{Finding, Kind, Location, Standing};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// All but the unreserved characters of RFC 3986, and the slash.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// One run, with a result for each anomaly and divergence, and a notification for each reason to doubt it.
pub fn sarif(result: &CheckResult, subject: &Subject) -> String {
    let reported = || result.anomalies.iter().chain(&result.divergences);
    let kinds = BTreeSet::from_iter(
        reported()
            .chain(&result.accepted)
            .map(|finding| finding.kind),
    );
    let mut fingerprints = Fingerprints::default();
    let mut results =
        Vec::from_iter(reported().map(|finding| entry(finding, subject, &mut fingerprints)));
    results.extend(result.accepted.iter().map(|finding| {
        let mut entry = entry(finding, subject, &mut fingerprints);
        entry["suppressions"] =
            json!([{ "kind": "external", "justification": "accepted by the baseline" }]);
        entry
    }));
    let doubt = |reason: &String| json!({ "level": "error", "message": message(reason) });
    json::text(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "brownout",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(kinds.into_iter().map(rule)),
            } },
            "invocations": [{
                "executionSuccessful": result.standing() == Standing::Sound || !result.anomalies.is_empty(),
                "toolExecutionNotifications": result.inconclusive.iter().map(doubt).collect::<Vec<_>>(),
            }],
            "results": results,
            "properties": { "verdict": result.verdict, "coverage": result.coverage, "firmware": subject.hash },
        }],
    }))
}

/// GitHub requires both descriptions and `help.text`, and shows `help.markdown` in place of the last.
fn rule(kind: Kind) -> Value {
    let page = Explanation::of(kind);
    json!({
        "id": kind,
        "shortDescription": { "text": page.summary() },
        "fullDescription": { "text": page.definition() },
        "help": { "text": page.laid_out(Style::new()), "markdown": page.markdown },
    })
}

/// Braces are placeholders and square brackets links, unless escaped (3.11.5 and 3.11.6).
fn message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}");
    json!({ "text": text.replace("](", "\\](") })
}

fn entry(finding: &Finding, subject: &Subject, fingerprints: &mut Fingerprints) -> Value {
    let mut lines = vec![wording::title(finding)];
    lines.extend(
        finding::crash::notes(finding)
            .iter()
            .map(|(name, text)| format!("{name}: {text}")),
    );
    lines.extend(
        finding::effects(&finding.effect)
            .iter()
            .map(|effect| format!("result: {effect}")),
    );
    lines.push(format!(
        "replay: {}",
        subject.replay.command(&finding.replay)
    ));
    lines.push(format!("help: {}", wording::advice(finding)));
    let marks = wording::marks(finding);
    let mut places = marks.iter().map(|mark| {
        let mut place = place(mark.location, subject);
        place["message"] = message(&mark.label);
        place
    });
    let whole_file =
        json!({ "physicalLocation": { "artifactLocation": artifact(&subject.firmware) } });
    // One write may make several variables diverge, so the name is part of the identity.
    let identity =
        json!(Identity::of(finding)).to_string() + finding.diverging().map_or("", |it| it);
    let primary = marks.first().map(|mark| mark.location);
    let source = primary.and_then(|location| subject.sources.text(location));
    let line = source
        .as_deref()
        .zip(primary.and_then(|location| location.line));
    let scope = json!([
        finding.kind,
        primary.and_then(|location| location.file.as_ref())
    ]);
    let line_hash = fingerprints.next(&scope.to_string(), line, &identity);
    json!({
        "ruleId": finding.kind,
        "level": if finding.diverging().is_some() { "warning" } else { "error" },
        "message": message(&lines.join("\n")),
        "locations": [places.next().unwrap_or(whole_file)],
        "relatedLocations": places.collect::<Vec<_>>(),
        "partialFingerprints": { "primaryLocationLineHash": line_hash, "identity/v1": identity },
        "properties": { "witness": finding.witness, "replay": finding.replay },
    })
}

fn place(location: &Location, subject: &Subject) -> Value {
    let physical = match (&location.file, location.line) {
        (Some(file), Some(line @ 1..)) => {
            json!({ "artifactLocation": artifact(file), "region": { "startLine": line } })
        }
        _ => {
            json!({ "artifactLocation": artifact(&subject.firmware), "address": { "absoluteAddress": location.pc } })
        }
    };
    let functions = location
        .function
        .iter()
        .map(|name| json!({ "name": name, "kind": "function" }));
    json!({ "physicalLocation": physical, "logicalLocations": functions.collect::<Vec<_>>() })
}

fn artifact(path: &str) -> Value {
    let path = path.replace('\\', "/");
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    json!({ "uri": format!("{scheme}{}", utf8_percent_encode(&path, ESCAPED)) })
}
