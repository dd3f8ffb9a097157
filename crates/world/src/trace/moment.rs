//! A time column: numbers, times of day, or dates with times.

use super::{TraceError, marks::Marks, rows::Row};
use brownout_units::Time;
use chrono::{NaiveDate, NaiveTime, Timelike};

/// A count of the column's unit, with the whole part apart so that Unix times stay exact.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Moment(i64, f64);

/// How a column writes its times.
#[derive(Clone, Copy)]
pub(super) enum Form {
    /// A count of this unit, if it is stated.
    Number(Option<Time>),
    /// Minutes and seconds, as `75:30.5`.
    Minutes,
    /// A time of day, after a date if there is a format for one.
    Calendar(Option<&'static str>),
    /// A date in this format, whose time of day is in the next cell.
    Split(&'static str),
}

pub(super) struct Clock {
    pub column: usize,
    pub form: Form,
}

impl Clock {
    pub fn has_unit(&self) -> bool {
        !matches!(self.form, Form::Number(None))
    }

    /// A column with no unit is measured only to find its faults, so any unit serves.
    pub fn between(&self, first: Moment, later: Moment) -> Time {
        let unit = match self.form {
            Form::Number(unit) => unit.unwrap_or(Time(1_000_000)),
            _ => Time::SECOND,
        };
        let whole = (i128::from(later.0) - i128::from(first.0)).saturating_mul(unit.0.into());
        let part = ((later.1 - first.1) * unit.0 as f64).round() as i128;
        Time(whole.saturating_add(part).clamp(0, u64::MAX.into()) as u64)
    }

    /// How far into a run the `first` row lies, or `None` if it is before the start. A date, a time
    /// of day and a Unix time say nothing about the run, so they are taken as its start.
    pub fn since_start(&self, first: Moment) -> Option<Time> {
        let time = self.between(Moment(0, 0.0), first);
        let is_absolute = matches!(self.form, Form::Calendar(_) | Form::Split(_))
            || time >= Time::SECOND * 1_000_000_000;
        (first.0 >= 0).then_some(if is_absolute { Time::ZERO } else { time })
    }

    pub fn read(&self, row: &Row, marks: &mut Marks) -> Result<Moment, TraceError> {
        let cell = row.cell(self.column);
        let (text, date_format) = match self.form {
            Form::Number(_) => {
                if let Ok(whole) = cell.parse() {
                    marks.see(cell, self.column, row.line);
                    return Ok(Moment(whole, 0.0));
                }
                let number = marks.number(row, self.column)?;
                return Ok(Moment(number.floor() as i64, number - number.floor()));
            }
            Form::Minutes => {
                let problem = || format!("{cell:?} is not minutes and seconds like 14:30");
                return minutes(cell).ok_or_else(|| row.error(problem()));
            }
            Form::Calendar(format) => (cell, format),
            Form::Split(format) => (&*[cell, row.cell(self.column + 1)].join(" "), Some(format)),
        };
        let problem = || format!("{text:?} is not a date or time like 2023-06-01 14:30:00");
        calendar(text, date_format).ok_or_else(|| row.error(problem()))
    }
}

fn minutes(cell: &str) -> Option<Moment> {
    let (minutes, seconds) = cell.split_once(':')?;
    let minutes = i64::from(minutes.parse::<u32>().ok()?);
    let seconds: f64 = seconds.replace(',', ".").parse().ok()?;
    (0.0..60.0)
        .contains(&seconds)
        .then(|| Moment(minutes * 60 + seconds as i64, seconds.fract()))
}

fn calendar(text: &str, date_format: Option<&str>) -> Option<Moment> {
    let (day, time) = match (
        date_format,
        text.split_once([' ', 'T']).unwrap_or((text, "0:00")),
    ) {
        (Some(format), (date, time)) => (NaiveDate::parse_from_str(date, format).ok()?, time),
        (None, _) => (NaiveDate::default(), text),
    };
    let (time, zone) = time.split_at(time.find(['+', '-', 'Z']).unwrap_or(time.len()));
    let ahead = match zone {
        "" | "Z" => 0,
        _ => zone.parse::<chrono::FixedOffset>().ok()?.local_minus_utc(),
    };
    let formats = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];
    let time = formats
        .iter()
        .find_map(|format| NaiveTime::parse_from_str(time.trim(), format).ok())?;
    let seconds = day.and_time(time).and_utc().timestamp() - i64::from(ahead);
    Some(Moment(seconds, f64::from(time.nanosecond()) * 1e-9))
}
