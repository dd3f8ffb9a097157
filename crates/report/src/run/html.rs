//! The page of one run.

use super::timeline;
use crate::Subject;
use crate::chart::{Bar, bars, prefix};
use crate::energy::joules;
use crate::figures::share;
use crate::html::{figure, finding, report};
use brownout_study::scope::Timeline;
use brownout_study::{EnergyReport, RunResult};
use maud::{Markup, html};

const MAX_FUNCTIONS: usize = 15;

/// The verdict, the timeline, the anomalies and the costs.
pub fn html(result: &RunResult, timeline: &Timeline, subject: &Subject) -> String {
    let body = html! {
        h2 { "Timeline" }
        (timeline::figure(timeline))
        (super::counts::chart(result))
        (finding::anomalies(&result.anomalies, subject))
        h2 { "Cost by cause" }
        (cycles(result))
        (energy(&timeline.energy))
    };
    report("run", subject, &super::text::page(result, subject), body)
}

fn cycles(result: &RunResult) -> Markup {
    let total = result.cycles.total.0;
    let (unit, title) = match total {
        ..10_000 => (1.0, "Awake time (cycles)"),
        10_000..10_000_000 => (1e3, "Awake time (thousand cycles)"),
        _ => (1e6, "Awake time (million cycles)"),
    };
    let causes = super::cost::causes(result.cycles).map(|(cause, cycles)| Bar {
        name: cause.to_owned(),
        parts: vec![(cause, cycles.0 as f64 / unit)],
        interval: None,
        remark: share(cycles.0, total),
    });
    let svg = bars(title, &causes.collect::<Vec<_>>());
    figure("cycles-by-cause", svg, "Awake cycles by cause.")
}

/// A chart of things that each have a name, the cause whose colour they take, and joules.
fn energy_bars(costs: &[(&str, &'static str, f64)]) -> String {
    let total: f64 = costs.iter().map(|cost| cost.2).sum();
    let (factor, prefix) = prefix(costs.iter().map(|cost| cost.2).fold(0.0, f64::max));
    let bar = |&(name, cause, joules): &(&str, &'static str, f64)| Bar {
        name: name.to_owned(),
        parts: vec![(cause, joules * factor)],
        interval: None,
        remark: format!("{:.1}%", 100.0 * joules / total),
    };
    bars(
        &format!("Energy ({prefix}J)"),
        &Vec::from_iter(costs.iter().map(bar)),
    )
}

fn energy(report: &EnergyReport) -> Markup {
    let causes = report
        .by_cause
        .named()
        .map(|(cause, expense)| (cause, cause, expense.joules));
    let causes: Vec<_> = causes.into_iter().filter(|cost| cost.2 > 0.0).collect();
    let mut functions: Vec<_> = (report.by_function.iter())
        .map(|cost| {
            (
                cost.name.as_deref().unwrap_or("(in no function)"),
                "work",
                cost.expense.joules,
            )
        })
        .collect();
    if functions.len() > MAX_FUNCTIONS {
        let rest = functions
            .drain(MAX_FUNCTIONS - 1..)
            .map(|cost| cost.2)
            .sum();
        functions.push(("(all others)", "other", rest));
    }
    let total = joules(causes.iter().map(|cost| cost.2).sum());
    html! {
        @if !causes.is_empty() {
            @let caption = format!("Energy by cause: {total} in all, estimated from {}.", report.figures);
            (figure("energy-by-cause", energy_bars(&causes), &caption))
        }
        @if !functions.is_empty() {
            h2 { "Cost by function" }
            @let caption = "The firmware's own work, useful or re-executed, by sampling. A function's share leaves out the functions that it calls.";
            (figure("energy-by-function", energy_bars(&functions), caption))
        }
    }
}
