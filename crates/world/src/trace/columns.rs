//! Which columns hold the time and the value, and in which units.

use super::headings::{
    has_time_unit, headings, leading_field, length_of, names_index, names_time, unit_in,
};
use super::moment::{Clock, Form};
use super::{Layout, rows::Row, rows::starts_like_data};
use brownout_units::Time;

pub(super) struct Columns {
    /// `None` if a period replaces the time column.
    pub clock: Option<Clock>,
    /// The number and heading of the time column, for errors.
    pub time_label: String,
    /// A column that nothing names as time, and that a period is taken to replace.
    pub passed_over: Option<usize>,
    /// Whether some column is known to hold times, even if a period replaces them.
    pub has_time: bool,
    pub value: usize,
    pub unit: Option<String>,
    /// The most cells that a row may have.
    pub width: usize,
}

/// The format of the date in `cell`, if it holds one.
fn date_format(cell: &str, heading: &str) -> Option<Result<&'static str, String>> {
    let date = cell.split([' ', 'T']).next()?;
    let mark = ['-', '/', '.']
        .into_iter()
        .find(|&mark| date.matches(mark).count() == 2)?;
    let lengths: Vec<_> = date.split(mark).map(str::len).collect();
    let heading = heading.to_uppercase();
    Some(match (mark, lengths.as_slice()) {
        (_, [0, ..]) => return None,
        ('-', [4, ..]) => Ok("%Y-%m-%d"),
        ('/', [4, ..]) => Ok("%Y/%m/%d"),
        ('.', [.., 4]) => Ok("%d.%m.%Y"),
        ('/', [.., 4]) if heading.contains("MM/DD") => Ok("%m/%d/%Y"),
        ('/', [.., 4]) if heading.contains("DD/MM") => Ok("%d/%m/%Y"),
        _ => Err(format!(
            "the order of day and month in {date:?} is not stated; put MM/DD/YYYY or DD/MM/YYYY in its heading"
        )),
    })
}

fn label(column: usize, headings: &[String]) -> String {
    match headings[column].as_str() {
        "" => (column + 1).to_string(),
        heading => format!("{} ({heading:?})", column + 1),
    }
}

/// The clock of a `column` that holds a date or has colons.
fn calendar(
    column: usize,
    row: &Row,
    headings: &[String],
    layout: Layout,
) -> Result<Clock, String> {
    let period = layout.option("period");
    let format = date_format(row.cell(column), &headings[column]).transpose();
    let format =
        format.map_err(|problem| format!("{problem}, or give the rows' spacing with {period}"))?;
    let (of_day, form) = match format {
        Some(format) if row.cell(column + 1).contains(':') => (column + 1, Form::Split(format)),
        _ => (column, Form::Calendar(format)),
    };
    let cell = row.cell(of_day);
    let last_field = layout.time_unit.and_then(length_of);
    let is_minutes = match (leading_field(&headings[of_day]), last_field) {
        _ if cell.replace(|c| "0123456789.,".contains(c), "") != ":" => false,
        (Some(field @ ('m' | 'h')), _) => field == 'm',
        _ if cell.contains(['.', ',']) => true,
        _ if row.cells().any(|cell| date_format(cell, "").is_some()) => false,
        (_, Some(Time::SECOND)) => true,
        (_, Some(unit)) if unit == Time::SECOND * 60 => false,
        _ => {
            let (label, option) = (label(column, headings), layout.option("time-unit"));
            return Err(format!(
                "{cell:?} in column {label} may be hh:mm or mm:ss; put one of them in its heading, or give the unit of its last part with {option} (min or s)"
            ));
        }
    };
    let (column, form) = if is_minutes {
        (of_day, Form::Minutes)
    } else {
        (column, form)
    };
    Ok(Clock { column, form })
}

/// The column that the user calls `name`: its number, its heading, or that without the unit.
fn column_called(name: &str, headings: &[String]) -> Result<usize, String> {
    let is_name = |form: &str| form.trim().eq_ignore_ascii_case(name);
    let is_named = |it: &String| is_name(it) || it.split(['[', '(']).take(1).any(is_name);
    let by_number = (0..headings.len()).find(|column| name.parse() == Ok(column + 1));
    by_number
        .or_else(|| headings.iter().position(is_named))
        .ok_or_else(|| format!("there is no column {name:?} among {headings:?}"))
}

impl Columns {
    /// Finds the columns from the rows `above` the data, and from its first `row`.
    pub fn find(above: &[Row], row: &Row, layout: Layout) -> Result<Self, String> {
        let (filled, headings) = (Vec::from_iter(row.filled()), headings(above, row.width()));
        let (period, choose) = (layout.option("period"), layout.option("column"));
        let is_headed = headings.iter().any(|heading| !heading.is_empty());
        let is_lost = |&column: &usize| !headings[column].is_empty() && row.cell(column).is_empty();
        if let (Some(column), [_]) = ((0..headings.len()).find(is_lost), &filled[..]) {
            return Err(format!("column {} is empty", column + 1));
        }
        if (row.separator, row.width(), is_headed, layout.column) == (b',', 2, false, None)
            && layout.period.is_some()
            && row.cells().all(|cell| cell.parse::<i64>().is_ok())
        {
            let (before, after) = (row.cell(0), row.cell(1));
            return Err(format!(
                "\"{before},{after}\" may be two columns or one number with a decimal comma; write decimal points, or choose with {choose}"
            ));
        }
        let is_calendar =
            |column| row.cell(column).contains(':') || date_format(row.cell(column), "").is_some();
        let chosen = layout.column.map(|name| column_called(name, &headings));
        let chosen = chosen.transpose()?;
        // A heading with no unit is trusted more if the user gives the unit, or if the only other
        // column must be the values.
        let trusts_name = layout.time_unit.is_some() || filled.len() == 2;
        let claim_to_time = |column: usize| {
            let heading = &headings[column];
            match (names_time(heading), has_time_unit(heading)) {
                _ if is_calendar(column) => Some(1),
                (true, true) => Some(0),
                (true, false) if trusts_name => Some(2),
                (false, true) => Some(3),
                (true, false) => Some(4),
                (false, false) => None,
            }
        };
        let others = filled.iter().filter(|&&column| Some(column) != chosen);
        let claims = others.filter_map(|&column| Some((claim_to_time(column)?, column)));
        let named = claims.min().map(|(_, column)| column);
        let may_be_time = |&first: &usize| filled.len() > 1 && unit_in(&headings[first]).is_none();
        let time = named.or(filled.first().copied().filter(may_be_time));
        let mut candidates = filled.clone();
        candidates.retain(|&column| Some(column) != time && !is_calendar(column));
        if candidates.len() > 1 && is_headed {
            let has_digits = |column| row.cell(column).contains(|c: char| c.is_ascii_digit());
            candidates.retain(|&column| !headings[column].is_empty() && has_digits(column));
        }
        let has_unit = |&column: &usize| unit_in(&headings[column]).is_some();
        if candidates.iter().any(has_unit) {
            candidates.retain(|&column| !names_index(&headings[column]));
        }
        let value = match (chosen, &candidates[..]) {
            (Some(value), _) | (None, &[value]) => value,
            (None, []) => return Err("there is no column of values beside the time".into()),
            (None, _) => {
                return Err(format!(
                    "it is not clear which of {headings:?} holds the values; choose one with {choose}"
                ));
            }
        };
        let clock = match (layout.period, time.filter(|&time| time != value)) {
            (Some(_), _) => None,
            (None, None) => {
                return Err(format!(
                    "there is no time column; give the rows' spacing with {period}"
                ));
            }
            (None, Some(column)) if is_calendar(column) => {
                Some(calendar(column, row, &headings, layout)?)
            }
            (None, Some(column)) => {
                let stated = unit_in(&headings[column]).and_then(length_of);
                let unit = layout.time_unit.map_or(stated, length_of);
                if stated.is_some() && unit != stated {
                    let (option, label) = (layout.option("time-unit"), label(column, &headings));
                    return Err(format!(
                        "{option} contradicts the heading of column {label}; leave it out, or correct the file"
                    ));
                }
                let form = Form::Number(unit);
                Some(Clock { column, form })
            }
        };
        let passed_over = time.filter(|_| clock.is_none() && named.or(chosen).is_none());
        let counts = passed_over.is_some_and(|column| starts_like_data(row.cell(column)));
        Ok(Self {
            has_time: clock.is_some() || named.is_some() || counts,
            clock,
            time_label: time.map(|time| label(time, &headings)).unwrap_or_default(),
            passed_over,
            value,
            unit: unit_in(&headings[value]).map(str::to_owned),
            width: headings.len(),
        })
    }
}
