//! Where the titles and the header end, and the data begins.

use super::headings::{names_time, split, unit_in};
use super::rows::{Row, is_missing, starts_like_data};
use super::{TraceError, whole_file};

fn is_word(cell: &str) -> bool {
    !is_missing(cell) && cell.contains(|c| !"0123456789 +-.,:/eETZ".contains(c))
}

/// A number, a date, a time, or the mark of a missing one.
fn is_datum(cell: &str) -> bool {
    is_missing(cell) || starts_like_data(cell) && !is_word(cell)
}

/// How many rows of titles there are, down to a header that is right above the first row of
/// numbers. Titles may contain anything.
fn titles(head: &[Row]) -> Option<usize> {
    let data = |row: &Row| row.cells().filter(|cell| is_datum(cell)).count();
    let is_numbers = |row: &Row| !row.is_comment() && data(row) >= row.width().min(2);
    let first = head.iter().position(is_numbers)?;
    let says = |cell: &str| names_time(cell) || unit_in(cell).is_some();
    let is_header =
        |row: &Row| data(row) == 0 && row.width() >= head[first].width() && row.cells().any(says);
    let index = head[..first]
        .iter()
        .rposition(|row| !row.is_comment() || is_header(row))?;
    is_header(&head[index]).then_some(index + 1)
}

fn begins_with_datum(row: &Row) -> bool {
    let first = row.cell(row.filled().next().unwrap_or(0));
    let is_title = match row.separator {
        b' ' => row.cells().any(is_word),
        separator => row.record.len() == 1 && !first.contains(char::from(separator)),
    };
    is_datum(first) && !is_title
}

/// Whether `row` has a label and then numbers, under words that may head them.
fn is_labelled(row: &Row, above: &Row) -> bool {
    let count = row.cells().count();
    let headings = split(above, count);
    (count > 1 && headings.len() == count && headings[1..].iter().all(|it| is_word(it)))
        && (!row.is_comment() && row.cells().skip(1).all(is_datum))
}

/// The index of the first row of data in the `head` of a file.
pub(super) fn data_begins(head: &[Row]) -> Result<usize, TraceError> {
    let above = |index: usize| head[..index].last();
    let below_titles = || titles(head).unwrap_or(0)..head.len();
    let plain = below_titles().find(|&index| begins_with_datum(&head[index]));
    let labelled = below_titles().find(|&it| it > 0 && is_labelled(&head[it], &head[it - 1]));
    let index = match (plain, labelled) {
        // One column has no room for labels.
        (Some(plain), _) if head[plain].cells().count() == 1 => plain,
        (Some(plain), Some(index)) if index < plain && is_datum(head[plain].cell(0)) => {
            let (row, cell) = (&head[index], head[index].cell(0));
            return Err(row.error(format!("{cell:?} may begin a setting or a damaged row; correct it, or put # before the settings")));
        }
        (Some(plain), Some(index)) => plain.min(index),
        (Some(index), None) | (None, Some(index)) => index,
        (None, None) => return Err(whole_file("it has no rows of numbers in its first 64 KiB")),
    };
    let row = &head[index];
    let repeats = |above: &Row| row.filled().all(|column| is_datum(above.cell(column)));
    if row.filled().count() > 1 && above(index).is_some_and(|it| !it.is_comment() && repeats(it)) {
        return Err(row.error("the row above has numbers in the same columns, and text beside them; delete the columns of text".into()));
    }
    Ok(index)
}
