//! Lines through measured points, with intervals.

use super::{Area, Axis, Drawn, Legend, Margins, axes, gutter, picture, whisker};
use super::{BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION};
use plotters::prelude::*;

const COLOURS: [RGBColor; 7] = [BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, GREY];

/// With the colours, these tell 35 curves apart, and in grey the first five.
const SHAPES: [&[(i32, i32)]; 5] = [
    &[
        (-4, -2),
        (-2, -4),
        (2, -4),
        (4, -2),
        (4, 2),
        (2, 4),
        (-2, 4),
        (-4, 2),
    ],
    &[(0, -5), (5, 4), (-5, 4)],
    &[(-4, -4), (4, -4), (4, 4), (-4, 4)],
    &[(0, -5), (5, 0), (0, 5), (-5, 0)],
    &[(0, 5), (5, -4), (-5, -4)],
];

pub(crate) struct Curve {
    /// Empty for one that needs no place in the legend.
    pub name: String,
    /// A missing one breaks the line.
    pub points: Vec<Option<Point>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub x: f64,
    pub y: f64,
    pub interval: Option<(f64, f64)>,
    /// A hollow marker stands for a wrong result.
    pub is_solid: bool,
}

fn marker(area: &Area, curve: usize, (x, y): (i32, i32), is_solid: bool) -> Drawn {
    let (shape, colour) = (SHAPES[curve % SHAPES.len()], COLOURS[curve % COLOURS.len()]);
    let corners = shape.iter().chain(&shape[..2]);
    let outline: Vec<_> = corners
        .map(|(across, down)| (x + across, y + down))
        .collect();
    area.draw(&Polygon::new(
        outline.clone(),
        if is_solid { colour } else { WHITE },
    ))?;
    area.draw(&PathElement::new(outline, colour))
}

/// Curves with a marker at each point. `shaded` is an x up to which the plot is grey, and a label for that area.
pub(crate) fn curves(x: Axis, y: Axis, curves: &[Curve], shaded: Option<(f64, &str)>) -> String {
    draw(x, y, curves, shaded, usize::MAX)
}

/// Curves with a marker only at the last point of each.
pub(crate) fn lines(x: Axis, y: Axis, curves: &[Curve]) -> String {
    draw(x, y, curves, None, 1)
}

/// The last `marks` points of each curve are marked.
fn draw(x: Axis, y: Axis, curves: &[Curve], shaded: Option<(f64, &str)>, marks: usize) -> String {
    let margins = Margins {
        left: gutter(&y),
        right: 36,
        bottom: 44,
    };
    let names = curves.iter().map(|curve| curve.name.as_str());
    let legend = Legend::new(names.filter(|name| !name.is_empty()), margins.left);
    picture(legend.height + 320, |area| {
        let below = legend.draw(area, |index, at| marker(area, index, at, true))?;
        let (corner, top) = ((x.range.start, y.range.start), y.range.end);
        let plot = axes(&below, x, y, margins)?;
        if let Some((end, reason)) = shaded {
            plot.draw(&Rectangle::new(
                [corner, (end, top)],
                GREY.mix(0.2).filled(),
            ))?;
            let (left, top) = plot.map_coordinate(&(corner.0, top));
            let style = super::lettering(plotters::style::text_anchor::HPos::Left);
            area.draw_text(reason, &style, (left + 8, top + 14))?;
        }
        for (index, curve) in curves.iter().enumerate() {
            let colour = COLOURS[index % COLOURS.len()];
            for unbroken in curve.points.split(Option::is_none) {
                let line: Vec<_> = unbroken
                    .iter()
                    .flatten()
                    .map(|point| (point.x, point.y))
                    .collect();
                plot.draw(&PathElement::new(line, colour.stroke_width(2)))?;
            }
            for point in curve
                .points
                .iter()
                .skip(curve.points.len().saturating_sub(marks))
                .flatten()
            {
                let pixel = |value: f64| plot.map_coordinate(&(point.x, value));
                if let Some((low, high)) = point.interval {
                    whisker(area, pixel(low), pixel(high), colour)?;
                }
                marker(area, index, pixel(point.y), point.is_solid)?;
            }
        }
        Ok(())
    })
}
