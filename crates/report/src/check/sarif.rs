//! The findings of a check in SARIF 2.1.0, for code scanning tools.

use crate::finding::{self, wording};
use crate::{Subject, json};
use brownout_check::{CheckResult, Identity};
use brownout_study::{Finding, Location, Standing};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// All but the unreserved characters of RFC 3986, and the slash.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// One run, with a result for each anomaly and divergence, and a notification for each reason to doubt it.
pub fn sarif(result: &CheckResult, subject: &Subject) -> String {
    let findings = || (result.anomalies.iter().chain(&result.divergences)).chain(&result.accepted);
    let rules: BTreeMap<_, _> = findings()
        .map(|finding| (finding.kind, rule(finding)))
        .collect();
    let accepted = result.accepted.iter().map(|finding| {
        let mut entry = entry(finding, subject);
        entry["suppressions"] =
            json!([{ "kind": "external", "justification": "accepted by the baseline" }]);
        entry
    });
    let results = result
        .anomalies
        .iter()
        .chain(&result.divergences)
        .map(|finding| entry(finding, subject))
        .chain(accepted);
    let doubt = |reason: &String| json!({ "level": "error", "message": message(reason) });
    json::text(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "brownout",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.into_values().collect::<Vec<_>>(),
            } },
            "invocations": [{
                "executionSuccessful": result.standing() == Standing::Sound || !result.anomalies.is_empty(),
                "toolExecutionNotifications": result.inconclusive.iter().map(doubt).collect::<Vec<_>>(),
            }],
            "results": results.collect::<Vec<_>>(),
            "properties": { "verdict": result.verdict, "coverage": result.coverage, "firmware": subject.hash },
        }],
    }))
}

fn rule(finding: &Finding) -> Value {
    let id = json::name(finding.kind);
    json!({
        "id": id,
        "shortDescription": { "text": format!("Power failure anomaly: {id}") },
        "help": { "text": wording::advice_on_kind(finding) },
    })
}

/// Braces are placeholders and square brackets links, unless escaped (3.11.5 and 3.11.6).
fn message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}");
    json!({ "text": text.replace("](", "\\](") })
}

fn entry(finding: &Finding, subject: &Subject) -> Value {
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
    lines.push(format!(
        "help: {}",
        finding
            .question()
            .unwrap_or_else(|| wording::advice(finding))
    ));
    let marks = wording::marks(finding);
    let mut places = marks.iter().map(|mark| {
        let mut place = place(mark.location, subject);
        place["message"] = message(&mark.label);
        place
    });
    let whole_file =
        json!({ "physicalLocation": { "artifactLocation": artifact(&subject.firmware) } });
    // One write may make several things diverge.
    let identity =
        json!(Identity::of(finding)).to_string() + finding.diverging().map_or("", |it| it);
    json!({
        "ruleId": finding.kind,
        "level": if finding.diverging().is_some() { "warning" } else { "error" },
        "message": message(&lines.join("\n")),
        "locations": [places.next().unwrap_or(whole_file)],
        "relatedLocations": places.collect::<Vec<_>>(),
        "partialFingerprints": { "identity/v1": identity },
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
