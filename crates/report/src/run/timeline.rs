//! The timeline of a run. Its frame is drawn here; what changes with the zoom is the script's to draw.

use crate::chart::{
    Axis, GREY, INK, Margins, VERMILION, axes, colour_of, gutter, hex, lettering, picture,
};
use crate::html;
use brownout_study::scope::{Activity, Slice, Timeline};
use brownout_units::{Time, Volts};
use maud::{Markup, PreEscaped, html};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;
use serde_json::{Value, json};

const VOLTAGE_HEIGHT: u32 = 170;
const LANE_HEIGHT: u32 = 22;

/// A lane's name, what the script fills it with, and its colour.
fn lanes(timeline: &Timeline) -> Vec<(&'static str, Value, RGBColor)> {
    let has = |test: &dyn Fn(&Slice) -> bool| timeline.slices.iter().any(test);
    let mut lanes = vec![("power on", json!("on"), GREY)];
    for activity in &Activity::ALL[1..] {
        if has(&|slice| slice.spent[*activity as usize] > Time::ZERO) {
            let name = activity.name();
            lanes.push((name, json!(*activity as usize), colour_of(name)));
        }
    }
    if has(&|slice| slice.checkpoints > 0) {
        lanes.push(("commits", json!("checkpoints"), colour_of("checkpoint")));
    }
    if has(&|slice| slice.failures > 0) {
        lanes.push(("failures", json!("failures"), VERMILION));
    }
    lanes
}

/// Its checkpoints, its failures, and then each activity with its nanoseconds.
fn packed(slice: &Slice) -> Vec<u64> {
    let spent = (0..)
        .zip(slice.spent)
        .filter(|(_, time)| *time > Time::ZERO);
    let spent = spent.flat_map(|(activity, time)| [activity, time.0]);
    [slice.checkpoints, slice.failures]
        .into_iter()
        .chain(spent)
        .collect()
}

pub(super) fn figure(timeline: &Timeline) -> Markup {
    let lanes = lanes(timeline);
    let highest = timeline.voltage.iter().map(|swing| swing.high.0);
    let highest = highest
        .chain(timeline.thresholds.map(|[_, on]| on.0))
        .fold(3.0, f64::max);
    let ceiling = (highest + 0.1).ceil();
    let volts = Axis {
        title: "Supply (V)".into(),
        range: 0.0..ceiling,
        is_logarithmic: false,
        ticks: (0..=ceiling as u32)
            .step_by(ceiling as usize / 8 + 1)
            .map(|at| (at.into(), at.to_string()))
            .collect(),
    };
    let names = Axis::named("", lanes.iter().map(|lane| lane.0.to_owned())).reversed();
    let time = Axis {
        range: 0.0..1.0,
        ..Axis::default()
    };
    let (left, right) = (gutter(&names).max(gutter(&volts)), 36);
    let mut boxes = Vec::new();
    let svg = picture(
        VOLTAGE_HEIGHT + LANE_HEIGHT * lanes.len() as u32 + 58,
        |area| {
            let (upper, lower) = area.split_vertically(VOLTAGE_HEIGHT);
            let upper = axes(
                &upper,
                time.clone(),
                volts,
                Margins {
                    left,
                    right,
                    bottom: 6,
                },
            )?;
            let lower = axes(
                &lower,
                time,
                names,
                Margins {
                    left,
                    right,
                    bottom: 44,
                },
            )?;
            for (name, Volts(level)) in ["off", "on"]
                .into_iter()
                .zip(timeline.thresholds.into_iter().flatten())
            {
                upper.draw(&PathElement::new(
                    [(0.0, level), (1.0, level)],
                    INK.mix(0.35),
                ))?;
                let (x, y) = upper.map_coordinate(&(1.0, level));
                area.draw_text(name, &lettering(HPos::Left), (x + 6, y))?;
            }
            let corners = [
                (&upper, ceiling, 0.0),
                (&lower, -0.5, lanes.len() as f64 - 0.5),
            ];
            boxes.extend(corners.map(|(plot, top, bottom)| {
                [(0.0, top), (1.0, bottom)].map(|at| plot.map_coordinate(&at))
            }));
            Ok(())
        },
    );
    let millivolts = |Volts(volts): Volts| (volts * 1e3).round() as u64;
    let voltage = timeline
        .voltage
        .iter()
        .map(|swing| [swing.time.0, millivolts(swing.low), millivolts(swing.high)]);
    // Nothing in it is the user's text.
    let data = json!({
        "boxes": boxes,
        "millivolts": 1e3 * ceiling,
        "lanes": Vec::from_iter(lanes.iter().map(|(name, shows, colour)| json!([name, shows, hex(*colour)]))),
        "slices": Vec::from_iter(timeline.slices.iter().map(packed)),
        "voltage": Vec::from_iter(voltage),
    });
    let summed = timeline.summed_from.map(|time| {
        format!(" The run is too long to keep whole: from {time:.3} on, there are only sums and extremes.")
    });
    let caption = format!(
        "The supply, and what the device does. Where there are too many segments to draw, a bar's height is their share of the time with power.{}",
        summed.unwrap_or_default()
    );
    html! {
        div #timeline {
            div.controls {
                "Drag across the chart to zoom."
                button name="in" { "Zoom in" }
                button name="out" { "Zoom out" }
                button name="earlier" { "Earlier" }
                button name="later" { "Later" }
                button name="all" { "Whole run" }
                label { input type="checkbox"; " Leave out the outages" }
            }
            noscript { "The timeline needs JavaScript." }
            (html::figure("timeline", svg, &caption))
            script type="application/json" { (PreEscaped(data.to_string())) }
        }
        script { (PreEscaped(include_str!("timeline.js"))) }
    }
}
