//! Charts of the first count, or else of the overhead, against each option that a comparison varies.

use super::html::{MAX_CHARTS, OVERHEAD, interval, row_name};
use super::summary::grouped_by;
use crate::chart::{Axis, Curve, Point, curves, prefix};
use crate::html::figure;
use crate::printable;
use crate::shortened;
use brownout_study::compare::{Label, Row};
use brownout_units::{Count, Farads, Ohms, Time, Volts, Watts};
use maud::{Markup, html};

/// The characters that the names along a horizontal axis share.
const ROOM: usize = 84;

/// Each option that can vary, with its value.
fn settings(label: &Label) -> impl Iterator<Item = (&str, &str)> {
    let swept = label
        .sweep
        .iter()
        .map(|(key, value)| (key.as_str(), value.as_str()));
    let power = (!label.sweep.contains_key("power")).then_some(("power", label.power.as_str()));
    power.into_iter().chain(swept)
}

fn value<'a>(row: &'a Row, option: &str) -> &'a str {
    let found = settings(&row.label).find(|(key, _)| *key == option);
    found.map_or("", |(_, value)| value)
}

/// The number in `text`, and its unit.
fn quantity(text: &str) -> Option<(f64, &'static str)> {
    let counted = text.parse().ok().map(|Count(count)| count as f64);
    let plain = counted.or(text.parse().ok().filter(|number: &f64| number.is_finite()));
    let readings = [
        (plain, ""),
        (text.parse().ok().map(Time::seconds), "s"),
        (text.parse().ok().map(|Farads(number)| number), "F"),
        (text.parse().ok().map(|Watts(number)| number), "W"),
        (text.parse().ok().map(|Volts(number)| number), "V"),
        (text.parse().ok().map(|Ohms(number)| number), "Ω"),
    ];
    readings
        .into_iter()
        .find_map(|(number, unit)| Some((number?, unit)))
}

/// An axis of numbers, and where each of `values` is on it, if they all are of one kind.
fn scale(option: &str, values: &[&str]) -> Option<(Axis, Vec<f64>)> {
    let parts = values
        .iter()
        .map(|value| value.split_once(':').unwrap_or(("", value)));
    let read: Vec<_> = parts
        .map(|(kind, number)| Some((kind, quantity(number)?)))
        .collect::<Option<_>>()?;
    let (kind, (_, unit)) = read[0];
    if read
        .iter()
        .any(|&(other, (_, its))| (other, its) != (kind, unit))
    {
        return None;
    }
    let numbers = read.iter().map(|(_, (number, _))| *number);
    let (factor, prefix) = if unit.is_empty() {
        (1.0, "")
    } else {
        prefix(numbers.clone().fold(0.0, f64::max))
    };
    let title = match (option, kind, unit) {
        (_, "every", "") => "Charge (cycles)".to_owned(),
        (_, "poisson", "") => "Mean charge (cycles)".to_owned(),
        (_, "at", "") => "Failure (cycle)".to_owned(),
        (_, "constant", _) => format!("Harvested power ({prefix}{unit})"),
        ("period" | "reserve" | "max-cycles", _, "") => format!("{option} (cycles)"),
        (.., "") => option.to_owned(),
        _ => format!("{option} ({prefix}{unit})"),
    };
    let places: Vec<_> = numbers.map(|number| number * factor).collect();
    Some((Axis::spanning(title, places.iter().copied()), places))
}

/// What is plotted of `row`, with its interval.
fn height(row: &Row) -> Option<(f64, Option<(f64, f64)>)> {
    match row.first_count() {
        Some((_, count)) => Some((
            count.total.mean,
            count
                .total
                .low
                .map(|low| low.max(0.0))
                .zip(count.total.high),
        )),
        None => Some((100.0 * row.overhead?.mean, interval(row))),
    }
}

fn chart(option: &str, rows: &[&Row], shows_registers: bool) -> Option<String> {
    let settings = grouped_by(rows.iter().copied(), |row| value(row, option));
    let values: Vec<_> = settings.iter().map(|rows| value(rows[0], option)).collect();
    if values.len() < 2 || rows.iter().all(|row| height(row).is_none()) {
        return None;
    }
    let (x, places) = scale(option, &values).unwrap_or_else(|| {
        let names = values
            .iter()
            .map(|value| shortened(value, (ROOM / values.len()).max(3)));
        (
            Axis::named(option, names),
            (0..values.len()).map(|index| index as f64).collect(),
        )
    });
    let mut columns: Vec<_> = places.into_iter().zip(values).collect();
    columns.sort_by(|a, b| a.0.total_cmp(&b.0));
    let curve = |rows: &Vec<&Row>| {
        let point = |&(x, setting): &(f64, &str)| {
            let row = rows.iter().find(|row| value(row, option) == setting)?;
            let (y, interval) = height(row)?;
            Some(Point {
                x,
                y,
                interval,
                is_solid: row.correct == row.runs,
            })
        };
        Curve {
            name: row_name(&rows[0].label, shows_registers),
            points: columns.iter().map(point).collect(),
        }
    };
    let strategies = grouped_by(rows.iter().copied(), |row| {
        (&row.label.strategy, row.label.registers)
    });
    let mut all: Vec<_> = strategies.iter().map(curve).collect();
    for curve in all
        .iter_mut()
        .filter(|curve| curve.points.iter().all(Option::is_none))
    {
        curve.name += " (never finished)";
    }
    let points = all.iter().flat_map(|curve| curve.points.iter().flatten());
    let heights =
        points.flat_map(|point| [point.y, point.interval.map_or(point.y, |(_, high)| high)]);
    let y = match rows[0].first_count() {
        Some((name, _)) => Axis::linear(
            format!("{} in a run", shortened(name, 30)),
            0.0,
            heights.fold(0.0, f64::max),
        ),
        None => Axis::spanning(OVERHEAD, heights),
    };
    Some(curves(x, y, &all, None))
}

/// A chart for each option that varies, and each setting of the others.
pub(super) fn figures(rows: &[Row], shows_registers: bool) -> Markup {
    let options = rows
        .first()
        .into_iter()
        .flat_map(|row| settings(&row.label));
    let charts = options.flat_map(|(option, _)| {
        let fixed = move |row: &Row| {
            let others = settings(&row.label).filter(|(key, _)| *key != option);
            let others: String = others
                .map(|(key, value)| format!(", {key} = {value}"))
                .collect();
            format!("{} by {option}{others}", row.label.firmware)
        };
        let groups = grouped_by(rows.iter(), fixed).into_iter();
        groups
            .filter_map(move |rows| Some((fixed(rows[0]), chart(option, &rows, shows_registers)?)))
    });
    let caption = "The mean with its 95% confidence interval. A mark is hollow where some runs are not correct, and missing where none finished.";
    html! {
        @for (number, (title, svg)) in (1..).zip(charts.take(MAX_CHARTS)) {
            h2 { (printable(&title)) }
            (figure(&format!("sweep-{number}"), svg, caption))
        }
    }
}
