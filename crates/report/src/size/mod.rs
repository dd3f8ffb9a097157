//! The report of `size`.

mod html;

pub use html::html;

use crate::energy::{budget, extent, joules, seconds};
use crate::figures::grouped;
use crate::page::{Page, style_of};
use crate::{Subject, json, printable};
use brownout_study::{Outcome, SizeResult, SizedRun};
use brownout_units::Farads;

fn farads(farads: f64) -> String {
    format!("{:.3}", Farads(farads))
}

/// The run's capacitance or panel area, whichever is being sized.
fn size_of(run: &SizedRun) -> String {
    run.panel_cm2
        .map_or_else(|| farads(run.farads), |area| format!("{area}cm2"))
}

/// The part that is being sized.
fn noun(result: &SizeResult) -> &'static str {
    match result.sizes.iter().any(|run| run.panel_cm2.is_some()) {
        true => "panel",
        false => "capacitor",
    }
}

/// Each size's run, the costliest interval, and the answer.
pub fn text(result: &SizeResult, subject: &Subject) -> String {
    page(result, subject).finish()
}

fn page(result: &SizeResult, subject: &Subject) -> Page {
    let mut page = subject.page_of(result.continuous.substitute);
    let [power, on, off] = ["power", "on-voltage", "off-voltage"].map(|key| subject.option(key));
    page.field("power", format!("{power}, on at {on} and off at {off}"));
    page.gap();
    if !result.sizes.is_empty() {
        page.field(
            noun(result),
            format!("{:>8}  {:>7}  {:>9}", "time", "energy", "failures"),
        );
    }
    // Of consecutive sizes that fail in the same way, only the first and the last are shown.
    for alike in result
        .sizes
        .chunk_by(|a, b| a.outcome != Outcome::Completed && a.outcome == b.outcome)
    {
        if let [first, _, ..] = alike {
            page.field(
                &size_of(first),
                format!("{}, as with every size up to the next", failure(first)),
            );
        }
        let last = alike.last().expect("a chunk is not empty");
        page.field(&size_of(last), row(last));
    }
    page.gap();
    if let Some(interval) = &result.costliest_interval {
        page.field("costliest", format!("the interval {}", extent(interval)));
        let alone = result.interval_farads.map(|size| {
            format!(
                ", which {} holds even if nothing is harvested meanwhile",
                farads(size)
            )
        });
        page.field(
            "",
            format!(
                "needs {}{}",
                budget(interval.needs),
                alone.unwrap_or_default()
            ),
        );
    }
    if let Some(bound) = &result.bound {
        let holder = (result.bound_farads).map(|size| format!(", which {} holds", farads(size)));
        crate::bound::describe(&mut page, bound, &holder.unwrap_or_default());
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
    if run.outcome != Outcome::Completed {
        return format!("{}: {}", failure(run), run.end);
    }
    let counts = run
        .counts
        .iter()
        .map(|(name, &total)| format!("{name}: {}", grouped(total)));
    let faults = [
        (run.meets_requirements, "below --require"),
        (run.matches_continuous, "wrong result"),
    ];
    let faults = faults
        .iter()
        .filter(|it| it.0 == Some(false))
        .map(|it| it.1.to_owned());
    let remark = Vec::from_iter(counts.chain(faults)).join(", ");
    format!(
        "{:>8}  {:>7}  {:>9}  {remark}",
        seconds(run.seconds),
        joules(run.joules),
        grouped(run.failures)
    )
}

fn verdict(page: &mut Page, result: &SizeResult) {
    let style = style_of(result.standing());
    let (noun, has_requirements) = (
        noun(result),
        result
            .sizes
            .iter()
            .any(|run| run.meets_requirements.is_some()),
    );
    let (does, do_not) = match has_requirements {
        true => ("delivers what is required", "fall short"),
        false => ("completes", "do not complete"),
    };
    let listed = |wanted: &dyn Fn(&SizedRun) -> bool| {
        let sizes: Vec<_> = result
            .sizes
            .iter()
            .filter(|run| wanted(run))
            .map(size_of)
            .collect();
        (!sizes.is_empty()).then(|| sizes.join(", "))
    };
    let wrong = listed(&SizedRun::is_wrong)
        .map(|sizes| format!("the result is wrong with {sizes}; `brownout check` says why"));
    let Some(smallest) = result.sizes.iter().find(|run| run.completes()) else {
        page.styled("verdict", style, format!("no {noun} that was tried {does}"));
        if noun == "capacitor" && wrong.is_none() {
            page.field("", "try a larger --max-capacitor or a stronger --power; `brownout run --capacitor SIZE` shows what stops one size");
        }
        return page.lines("", wrong);
    };
    let fastest = result
        .fastest_farads
        .map(|size| format!("; the fastest is {}", farads(size)));
    let answer = format!("the smallest {noun} that {does} is {}", size_of(smallest));
    page.styled("verdict", style, answer + &fastest.unwrap_or_default());
    if result.sizes[0].completes() {
        let remedy = smallest
            .panel_cm2
            .map_or("; lower --min-capacitor to try some", |_| "");
        page.field("", format!("no smaller one was tried{remedy}"));
    }
    let larger = listed(&|run| run.size() > smallest.size() && !run.completes());
    page.lines(
        "",
        larger.map(|sizes| format!("some that are larger {do_not}: {sizes}")),
    );
    page.lines("", wrong);
    page.lines(
        "",
        (smallest.inconclusive.as_ref())
            .map(|reason| format!("whether its result is right is not known: {reason}")),
    );
}

/// One row for each size.
pub fn csv(result: &SizeResult) -> String {
    let optional = |value: Option<bool>| value.map(|it| it.to_string()).unwrap_or_default();
    let fixed = "farads outcome seconds joules failures matches_continuous";
    let mut headings = Vec::from_iter(fixed.split(' ').map(String::from));
    if let Some(first) = result.sizes.first() {
        headings.extend(first.panel_cm2.map(|_| "panel_cm2".into()));
        headings.extend(
            first
                .meets_requirements
                .map(|_| "meets_requirements".into()),
        );
        headings.extend(
            first
                .counts
                .keys()
                .map(|name| format!("counts_{}", printable(name))),
        );
    }
    let cells = |run: &SizedRun| {
        let mut cells = vec![
            format!("{:e}", run.farads),
            json::name(run.outcome),
            run.seconds.to_string(),
            format!("{:e}", run.joules),
            run.failures.to_string(),
            optional(run.matches_continuous),
        ];
        cells.extend(run.panel_cm2.map(|area| area.to_string()));
        cells.extend(run.meets_requirements.map(|meets| meets.to_string()));
        cells.extend(run.counts.values().map(u64::to_string));
        cells
    };
    crate::compare::of_lines([headings].into_iter().chain(result.sizes.iter().map(cells)))
}
