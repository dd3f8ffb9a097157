//! The page of a check.

use crate::Subject;
use crate::chart::{Bar, bars};
use crate::figures::grouped;
use crate::html::{figure, finding, report};
use brownout_check::{CheckResult, Coverage};
use maud::html;

/// The verdict, each anomaly, and what was covered.
pub fn html(result: &CheckResult, subject: &Subject) -> String {
    let coverage = &result.coverage;
    let caption = match coverage.complete {
        true => format!(
            "Every schedule of {} is accounted for. Each failure point that was not run is equivalent to one that was.",
            super::text::failures(coverage)
        ),
        false => "The search is not complete: some schedules are not accounted for.".to_owned(),
    };
    let body = html! {
        (finding::anomalies(&[&result.anomalies[..], &result.divergences].concat(), subject))
        h2 { "Coverage" }
        (figure("coverage", chart(coverage), &caption))
    };
    report("check", subject, &super::text::page(result, subject), body)
}

fn chart(coverage: &Coverage) -> String {
    let counts = [
        ("failure points", coverage.failure_points),
        ("replays", coverage.replays),
    ];
    let counts = counts.map(|(name, count)| Bar {
        name: name.to_owned(),
        parts: vec![("work", count as f64)],
        interval: None,
        remark: grouped(count),
    });
    bars("Power failures (count)", &counts)
}
