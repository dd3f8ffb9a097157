//! The page of `size`.

use crate::chart::{Axis, Curve, Point, curves, prefix};
use crate::html::{figure, report};
use crate::{Subject, shortened};
use brownout_study::{Outcome, SizeResult, SizedRun};
use maud::html;

/// The answer, and the counts or else the time against the size.
pub fn html(result: &SizeResult, subject: &Subject) -> String {
    let (sizes, noun) = (&result.sizes, super::noun(result));
    let body = html! {
        @if sizes.iter().any(|run| !run.counts.is_empty()) {
            h2 { "Counts against size" }
            (figure("counts-by-size", counts(sizes), &format!("What each {noun} delivers. A hollow mark is a wrong result.")))
        } @else if sizes.iter().any(SizedRun::completes) {
            h2 { "Time against " (if noun == "panel" { "area" } else { "capacitance" }) }
            (figure("time-by-capacitance", times(sizes), &format!("The time to complete on each {noun}, the first charge included. A hollow mark is a wrong result.")))
        }
    };
    report("size", subject, &super::page(result, subject), body)
}

fn times(sizes: &[SizedRun]) -> String {
    let times = sizes
        .iter()
        .filter(|run| run.completes())
        .map(|run| run.seconds);
    let (factor, prefix) = prefix(times.clone().fold(0.0, f64::max));
    let y = Axis::spanning(
        format!("Time to complete ({prefix}s)"),
        times.map(|time| time * factor),
    );
    chart(
        sizes,
        y,
        &[curve(String::new(), sizes, |run| run.seconds * factor)],
    )
}

fn counts(sizes: &[SizedRun]) -> String {
    let highest = sizes.iter().flat_map(|run| run.counts.values()).max();
    let curve = |name: &String| curve(shortened(name, 40), sizes, |run| run.counts[name] as f64);
    let y = Axis::linear("Count", 0.0, highest.map_or(0.0, |&it| it as f64));
    chart(sizes, y, &Vec::from_iter(sizes[0].counts.keys().map(curve)))
}

/// In square centimetres or microfarads.
fn place(run: &SizedRun) -> f64 {
    run.panel_cm2.unwrap_or(run.farads * 1e6)
}

fn curve(name: String, sizes: &[SizedRun], height: impl Fn(&SizedRun) -> f64) -> Curve {
    let point = |run: &SizedRun| {
        (run.outcome == Outcome::Completed).then(|| Point {
            x: place(run),
            y: height(run),
            interval: None,
            is_solid: run.matches_continuous != Some(false),
        })
    };
    Curve {
        name,
        points: sizes.iter().map(point).collect(),
    }
}

fn chart(sizes: &[SizedRun], y: Axis, all: &[Curve]) -> String {
    let title = sizes[0]
        .panel_cm2
        .map_or("Capacitance (µF)", |_| "Panel (cm²)");
    let smallest = sizes
        .iter()
        .position(SizedRun::completes)
        .filter(|&at| at > 0);
    let shaded = smallest.map(|at| (place(&sizes[at]), "too small"));
    curves(
        Axis::spanning(title, sizes.iter().map(place)),
        y,
        all,
        shaded,
    )
}
