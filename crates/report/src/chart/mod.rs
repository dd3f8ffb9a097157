//! Charts as SVG, drawn by plotters for a white background. The style sheet adapts them to a dark theme.

mod axis;
mod bars;
mod curves;

pub(crate) use axis::{Axis, prefix};
pub(crate) use bars::{Bar, bars};
pub(crate) use curves::{Curve, Point, curves, lines};

use crate::{printable, shortened};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub(crate) const WIDTH: u32 = 760;

pub(crate) const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);
pub(crate) const GRID: RGBColor = RGBColor(0xe4, 0xe4, 0xe4);

// The palette of Okabe and Ito, which colour-blind readers can tell apart.
pub(crate) const BLUE: RGBColor = RGBColor(0x00, 0x72, 0xb2);
pub(crate) const VERMILION: RGBColor = RGBColor(0xd5, 0x5e, 0x00);
pub(crate) const GREEN: RGBColor = RGBColor(0x00, 0x9e, 0x73);
pub(crate) const ORANGE: RGBColor = RGBColor(0xe6, 0x9f, 0x00);
pub(crate) const PURPLE: RGBColor = RGBColor(0xcc, 0x79, 0xa7);
pub(crate) const SKY: RGBColor = RGBColor(0x56, 0xb4, 0xe9);
pub(crate) const GREY: RGBColor = RGBColor(0x8c, 0x8c, 0x8c);

pub(crate) const FONT: &str = "Helvetica, Arial, sans-serif";
const MAX_LABEL_CHARACTERS: usize = 36;
const LEGEND_ROW: u32 = 20;

pub(crate) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(crate) type Plot<'a> = DrawingArea<SVGBackend<'a>, Cartesian2d<Axis, Axis>>;
pub(crate) type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

/// The colour that a cause has in every chart.
pub(crate) fn colour_of(cause: &str) -> RGBColor {
    match cause {
        "useful" | "work" => BLUE,
        "re-executed" => VERMILION,
        "checkpoint" => GREEN,
        "restore" => ORANGE,
        "tracking" => PURPLE,
        "sleep" => SKY,
        _ => GREY,
    }
}

/// `#0072B2`.
pub(crate) fn hex(RGBColor(red, green, blue): RGBColor) -> String {
    format!("#{red:02X}{green:02X}{blue:02X}")
}

fn label(text: &str) -> String {
    shortened(text, MAX_LABEL_CHARACTERS)
}

/// An upper estimate of the width of `text` in pixels, since only the browser knows the font.
fn width_of(text: &str) -> u32 {
    let width = |c: char| match c {
        'A'..='Z' | 'm' | 'w' | '%' | '…' => 10,
        ' ' | ',' | '.' | ':' | 'i' | 'l' | 't' | 'r' | 'f' | '(' | ')' | '/' | '-' => 4,
        _ => 8,
    };
    text.chars().map(width).sum()
}

pub(crate) fn lettering(anchor: HPos) -> TextStyle<'static> {
    let font = FontDesc::from((FONT, 16)).color(&INK);
    font.pos(Pos::new(anchor, VPos::Center))
}

/// The SVG of what `draw` draws.
pub(crate) fn picture(height: u32, draw: impl FnOnce(&Area) -> Drawn) -> String {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
    let drawn = (area.fill(&WHITE))
        .and_then(|()| draw(&area))
        .and_then(|()| area.present());
    drawn.expect("drawing into memory cannot fail");
    drop(area);
    svg
}

/// The room that the ticks and the title of a vertical `axis` take.
pub(crate) fn gutter(axis: &Axis) -> u32 {
    let widest = axis.ticks.iter().map(|(_, text)| width_of(text)).max();
    widest.unwrap_or(0) + if axis.title.is_empty() { 16 } else { 40 }
}

/// The room around a plot.
#[derive(Clone, Copy)]
pub(crate) struct Margins {
    pub left: u32,
    pub right: u32,
    pub bottom: u32,
}

/// Draws two axes and their grid, and gives the plot between them.
pub(crate) fn axes<'a>(area: &Area<'a>, x: Axis, y: Axis, margins: Margins) -> Drawn<Plot<'a>> {
    let mut chart = ChartBuilder::on(area)
        .margin_top(10)
        .margin_right(margins.right)
        .margin_left(6)
        .margin_bottom(2)
        .x_label_area_size(margins.bottom)
        .y_label_area_size(margins.left)
        .build_cartesian_2d(x.clone(), y.clone())?;
    let font = FontDesc::from((FONT, 16)).color(&INK);
    let mut mesh = chart.configure_mesh();
    mesh.axis_style(INK)
        .bold_line_style(GRID)
        .label_style(font.clone());
    mesh.axis_desc_style(font)
        .x_desc(printable(&x.title))
        .y_desc(printable(&y.title));
    mesh.set_all_tick_mark_size(5);
    if y.title.is_empty() {
        mesh.disable_y_mesh();
    }
    mesh.draw()?;
    Ok(chart.plotting_area().clone())
}

/// Where each entry of a legend goes, in rows above a plot.
struct Legend {
    entries: Vec<((i32, i32), String)>,
    height: u32,
}

impl Legend {
    fn new<'a>(names: impl Iterator<Item = &'a str>, left: u32) -> Self {
        let (mut x, mut row, mut entries) = (left, 0, Vec::new());
        for name in names.map(label) {
            let width = width_of(&name) + 36;
            if x + width > WIDTH && x > left {
                (x, row) = (left, row + 1);
            }
            entries.push(((x as i32 + 8, (LEGEND_ROW * row + 12) as i32), name));
            x += width;
        }
        let height = if entries.is_empty() {
            0
        } else {
            LEGEND_ROW * (row + 1)
        };
        Self { entries, height }
    }

    /// Draws the names and has `key` draw what each stands for. It gives the area below.
    fn draw<'a>(
        &self,
        area: &Area<'a>,
        key: impl Fn(usize, (i32, i32)) -> Drawn,
    ) -> Drawn<Area<'a>> {
        for (index, ((x, y), name)) in self.entries.iter().enumerate() {
            key(index, (*x, *y))?;
            area.draw_text(name, &lettering(HPos::Left), (x + 12, *y))?;
        }
        Ok(area.margin(self.height, 0, 0, 0))
    }
}

/// An interval between two pixels that are in one row or in one column.
fn whisker(area: &Area, from: (i32, i32), to: (i32, i32), colour: RGBColor) -> Drawn {
    let (across, down) = if from.1 == to.1 { (0, 3) } else { (3, 0) };
    let cap = |(x, y): (i32, i32)| {
        [
            (x, y),
            (x - across, y - down),
            (x + across, y + down),
            (x, y),
        ]
    };
    match from == to {
        true => Ok(()),
        false => area.draw(&PathElement::new([cap(from), cap(to)].concat(), colour)),
    }
}
