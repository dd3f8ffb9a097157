//! The results of `--count` and `--require`.

use crate::chart::{Axis, Curve, Point, lines};
use crate::energy::seconds;
use crate::figures::{grouped, rate};
use crate::html::figure;
use crate::page::Page;
use crate::shortened;
use brownout_study::{CountReport, RunResult};
use maud::{Markup, html};

pub(super) fn describe(page: &mut Page, result: &RunResult) {
    let lines = result.counts.iter().flat_map(|(name, count)| {
        let (total, gap) = (grouped(count.total), seconds(count.longest_gap_seconds));
        let summary = format!(
            "{name}: {total}, or {}; the longest gap is {gap}",
            rate(count.per_second)
        );
        let events = count.events.iter().map(|(pin, events)| {
            let latency = events
                .mean_latency_seconds
                .zip(events.longest_latency_seconds);
            let latency = latency.map(|(mean, longest)| {
                format!(
                    "; latency {} on average, {} at most",
                    seconds(mean),
                    seconds(longest)
                )
            });
            format!(
                "  events on {pin}: {} served, {} missed{}",
                grouped(events.served),
                grouped(events.missed),
                latency.unwrap_or_default()
            )
        });
        [summary].into_iter().chain(events)
    });
    page.lines("counts", lines);
}

/// Each requirement that is not met.
pub(super) fn unmet(result: &RunResult) -> Vec<String> {
    let unmet = result.counts.iter().filter(|(_, count)| count.is_unmet());
    let line = |(name, count): (&String, &CountReport)| {
        format!(
            "`{name}` reached {}, and {} are required",
            grouped(count.total),
            grouped(count.required.unwrap_or_default())
        )
    };
    unmet.map(line).collect()
}

/// The counts over time.
pub(super) fn chart(result: &RunResult) -> Markup {
    let length = result.time_seconds.total;
    let (unit, symbol) = [(3600.0, "h"), (60.0, "min"), (1.0, "s")]
        .into_iter()
        .find(|it| length >= 2.0 * it.0)
        .unwrap_or((1e-3, "ms"));
    let curve = |(name, count): (&String, &CountReport)| {
        let mut reached = 0;
        let steps = count.history.iter().copied().chain([(length, count.total)]);
        let corners = steps.flat_map(|(time, total)| {
            [
                (time, std::mem::replace(&mut reached, total)),
                (time, total),
            ]
        });
        let point = |(time, total): (f64, u64)| {
            Some(Point {
                x: time / unit,
                y: total as f64,
                interval: None,
                is_solid: true,
            })
        };
        Curve {
            name: shortened(name, 40),
            points: [(0.0, 0)].into_iter().chain(corners).map(point).collect(),
        }
    };
    let curves = Vec::from_iter(result.counts.iter().map(curve));
    html! {
        @if let Some(highest) = result.counts.values().map(|count| count.total).max() {
            @let time = Axis::linear(format!("Time ({symbol})"), 0.0, length / unit);
            h2 { "Counts" }
            (figure("counts", lines(time, Axis::linear("Count", 0.0, highest as f64), &curves), "What has been delivered by each time, outages included."))
        }
    }
}
