//! The report of `size`.

mod html;

pub use html::html;

use crate::energy::{budget, extent, joules, seconds};
use crate::figures::grouped;
use crate::page::{Page, style_of};
use crate::{Subject, json};
use brownout_study::{Outcome, SizeResult, SizedRun};
use brownout_units::Farads;

fn farads(farads: f64) -> String {
    format!("{:.3}", Farads(farads))
}

/// Each size's run, the costliest interval, and the answer.
pub fn text(result: &SizeResult, subject: &Subject) -> String {
    page(result, subject).finish()
}

fn page(result: &SizeResult, subject: &Subject) -> Page {
    let mut page = subject.page();
    let [power, on, off] = ["power", "on-voltage", "off-voltage"].map(|key| subject.option(key));
    page.field("power", format!("{power}, on at {on} and off at {off}"));
    page.gap();
    if !result.sizes.is_empty() {
        page.field(
            "capacitor",
            format!("{:>8}  {:>7}  {:>9}", "time", "energy", "failures"),
        );
    }
    // Of sizes that fail alike, the first and the last say it all.
    for alike in result
        .sizes
        .chunk_by(|a, b| !a.completes() && a.outcome == b.outcome)
    {
        if let [first, _, ..] = alike {
            page.field(
                &farads(first.farads),
                format!("{}, and so on up to", failure(first)),
            );
        }
        let last = alike.last().expect("a chunk is not empty");
        page.field(&farads(last.farads), row(last));
    }
    page.gap();
    if let Some(interval) = &result.costliest_interval {
        page.field("costliest", format!("the interval {}", extent(interval)));
        let alone = result
            .interval_farads
            .map(|size| format!(", which {} holds with no harvest meanwhile", farads(size)));
        page.field(
            "",
            format!(
                "needs {}{}",
                budget(interval.needs),
                alone.unwrap_or_default()
            ),
        );
    }
    page.lines("note", &result.notes);
    page.gap();
    verdict(&mut page, result);
    page
}

fn failure(run: &SizedRun) -> &'static str {
    match run.outcome {
        Outcome::NoProgress => "no progress",
        Outcome::Fault => "fault",
        _ => "no end",
    }
}

fn row(run: &SizedRun) -> String {
    if !run.completes() {
        return format!("{}: {}", failure(run), run.end);
    }
    let remark = if run.matches_continuous == Some(false) {
        "wrong result"
    } else {
        ""
    };
    format!(
        "{:>8}  {:>7}  {:>9}  {remark}",
        seconds(run.seconds),
        joules(run.joules),
        grouped(run.failures)
    )
}

fn verdict(page: &mut Page, result: &SizeResult) {
    let style = style_of(result.standing());
    let (Some(smallest), Some(fastest)) = (result.smallest_farads, result.fastest_farads) else {
        return page.styled("verdict", style, "no capacitor that was tried completes");
    };
    page.styled(
        "verdict",
        style,
        format!(
            "the smallest capacitor that completes is {}; the fastest is {}",
            farads(smallest),
            farads(fastest)
        ),
    );
    if result.sizes[0].completes() {
        page.field(
            "",
            "no smaller one was tried; --min-capacitor sets where to begin",
        );
    }
    let listed = |wanted: &dyn Fn(&SizedRun) -> bool| {
        let sizes: Vec<_> = result
            .sizes
            .iter()
            .filter(|run| wanted(run))
            .map(|run| farads(run.farads))
            .collect();
        (!sizes.is_empty()).then(|| sizes.join(", "))
    };
    let larger = listed(&|run| run.farads > smallest && !run.completes());
    page.lines(
        "",
        larger.map(|sizes| format!("some that are larger do not complete: {sizes}")),
    );
    let wrong = listed(&|run| run.completes() && run.matches_continuous == Some(false));
    page.lines(
        "",
        wrong.map(|sizes| format!("the result is wrong with {sizes}; `brownout check` says why")),
    );
}

/// One row for each size. No cell holds text of the user's.
pub fn csv(result: &SizeResult) -> String {
    let rows = result.sizes.iter().map(|run| {
        let matches = run
            .matches_continuous
            .map(|matches| matches.to_string())
            .unwrap_or_default();
        format!(
            "{:e},{},{},{:e},{},{matches}\n",
            run.farads,
            json::name(run.outcome),
            run.seconds,
            run.joules,
            run.failures
        )
    });
    "farads,outcome,seconds,joules,failures,matches_continuous\n".to_owned()
        + &rows.collect::<String>()
}
