//! The one reader of recordings over time: harvest traces and inputs.

mod columns;
mod headings;
mod marks;
mod moment;
mod quantity;
mod rows;
mod timeline;
mod titles;

pub(crate) use quantity::Quantity;
pub(crate) use timeline::Timeline;

use brownout_units::Time;
use columns::Columns;
use marks::Marks;
use rows::Rows;
use std::{io, mem};

const MAX_ROWS: usize = 50_000_000;

/// In an evenly spaced trace, a step this many times the usual one is a fault of the recording.
const JUMP: u64 = 10;

/// A recording that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{}{problem}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct TraceError {
    line: Option<u64>,
    problem: String,
}

impl TraceError {
    fn at(line: u64, problem: String) -> Self {
        let line = Some(line);
        Self { line, problem }
    }
}

fn whole_file(problem: impl ToString) -> TraceError {
    let (line, problem) = (None, problem.to_string());
    TraceError { line, problem }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Harvest,
    Input,
}

/// What the user has said about the file.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'a> {
    pub purpose: Purpose,
    pub period: Option<Time>,
    pub time_unit: Option<&'a str>,
    pub column: Option<&'a str>,
}

impl Layout<'_> {
    /// The way in which the user sets `key`.
    fn option(self, key: &str) -> String {
        match self.purpose {
            Purpose::Harvest => format!("--trace-{key}"),
            Purpose::Input => format!("`{key}`"),
        }
    }
}

/// Gives each row's value to `take`, and returns the rows' times and the unit in the header.
pub(crate) fn read(
    file: impl io::Read,
    layout: Layout,
    mut take: impl FnMut(f64),
) -> Result<(Timeline, Option<String>), TraceError> {
    let period = layout.option("period");
    let remedy = format!("if the rows are evenly spaced, give their spacing with {period}");
    let mut rows = Rows::open(file)?;
    let start = titles::data_begins(rows.head.make_contiguous())?;
    let (above, top) = (Vec::from_iter(rows.head.drain(..start)), &rows.head[0]);
    let columns = Columns::find(&above, top, layout).map_err(|problem| top.error(problem))?;
    let (time_column, separator, mut marks) =
        (&columns.time_label, top.separator, Marks::default());
    let (mut timeline, mut first_and_last) = (Timeline::default(), None);
    let (mut count, mut longest_step) = (0, (Time::ZERO, 0));
    let (mut rises, mut previous) = (0, f64::MIN);
    let (mut widest_gap, mut first_gap) = ((0, 0), None);
    while let Some(row) = rows.next()? {
        widest_gap = widest_gap.max((row.gap, row.line - 1));
        if row.is_comment() {
            continue;
        } else if row.record.len() > columns.width && row.width() > columns.width {
            let problem = format!("the row has more than the {} cells expected", columns.width);
            return Err(row.error(problem));
        }
        // With no times, an empty row may be a lost sample, unless every row has one above it.
        let gap = mem::take(&mut widest_gap);
        if count > 0 && !columns.has_time && first_gap.get_or_insert(gap).0 != gap.0 {
            let (_, line) = gap.max(first_gap.unwrap_or(gap));
            return Err(TraceError::at(line, "the row is empty, and no time column tells whether a sample is missing; fill it in, or delete it".into()));
        }
        take(marks.number(row, columns.value)?);
        if let Some(column) = columns.passed_over {
            let number = row.cell(column).replace(',', ".").parse();
            // A cell of text counts as a rise, since it is not a value either.
            rises += usize::from(number.map_or(true, |it| it > mem::replace(&mut previous, it)));
        }
        if let Some(clock) = &columns.clock {
            let moment = clock.read(row, &mut marks)?;
            let (first, last) = first_and_last.unwrap_or((moment, moment));
            let start = clock.between(first, moment);
            let step = start - timeline.start(timeline.rows().saturating_sub(1));
            if count > 0 && (moment <= last || step == Time::ZERO && clock.has_unit()) {
                marks.check(separator)?;
                let fault = match moment < last {
                    true => "runs backwards",
                    false => "stands still",
                };
                return Err(row.error(format!("time {fault} in column {time_column}; {remedy}")));
            }
            if step > longest_step.0 {
                longest_step = (step, row.line);
            }
            timeline.push(start);
            first_and_last = Some((first, moment));
        }
        count += 1;
        if count > MAX_ROWS {
            return Err(whole_file(format!("there are more than {MAX_ROWS} rows")));
        }
    }
    marks.check(separator)?;
    if columns.passed_over.is_some() && rises * 10 < count * 9 {
        let choose = layout.option("column");
        return Err(whole_file(format!(
            "column {time_column} does not keep rising, so it is not time; choose the column of values with {choose}"
        )));
    }
    let (longest, line) = longest_step;
    if let (Some(usual), Purpose::Harvest) = (timeline.usual_step(), layout.purpose)
        && usual > Time::ZERO
        && longest > usual * JUMP
    {
        let steps = longest.0 / usual.0;
        let problem = format!("time jumps by {steps} usual steps in column {time_column}");
        return Err(TraceError::at(line, format!("{problem}; {remedy}")));
    }
    match columns.clock.zip(first_and_last) {
        None => timeline = Timeline::regular(count, layout.period.unwrap_or_default()),
        Some((clock, _)) if !clock.has_unit() => {
            let unit = layout.option("time-unit");
            return Err(whole_file(format!(
                "column {time_column} is taken for time, and does not state its unit; give it with {unit} (s, ms, us, ...) or, {remedy}"
            )));
        }
        Some((clock, (first, _))) if layout.purpose == Purpose::Input => {
            timeline.delay = clock.since_start(first).ok_or(whole_file(format!(
                "column {time_column} begins below 0, but an input's times count from the start of the run"
            )))?;
        }
        Some(_) => {}
    }
    match timeline.end() {
        Time::ZERO => Err(whole_file(format!(
            "it lasts no time; give it a second row, or a {period} above 0"
        ))),
        Time::NEVER => Err(whole_file("it lasts longer than 584 years")),
        _ => Ok((timeline, columns.unit)),
    }
}
