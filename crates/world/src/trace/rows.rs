//! A file as rows of cells, whatever its encoding, separator and line ends.

use super::{TraceError, whole_file};
use brownout_units::Cancellation;
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::collections::VecDeque;
use std::io::{self, Read};

/// The start of the file that shows its separator and its header, and the longest row.
const HEAD_BYTES: u64 = 1 << 16;

/// A row that is not empty.
#[derive(Clone, Default)]
pub(super) struct Row {
    pub record: csv::StringRecord,
    pub separator: u8,
    pub line: u64,
    /// How many empty rows lie right above it.
    pub gap: u64,
}

impl Row {
    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        let cells = self.record.iter().map(str::trim);
        cells.filter(|cell| self.separator != b' ' || !cell.is_empty())
    }

    pub fn cell(&self, index: usize) -> &str {
        self.cells().nth(index).unwrap_or_default()
    }

    /// The columns whose cells are not empty.
    pub fn filled(&self) -> impl Iterator<Item = usize> {
        let cells = self.cells().enumerate();
        cells.filter_map(|(column, cell)| (!cell.is_empty()).then_some(column))
    }

    pub fn width(&self) -> usize {
        self.filled().last().map_or(0, |last| last + 1)
    }

    pub fn is_comment(&self) -> bool {
        let first = self.cell(0);
        first.starts_with('#') && !is_missing(first)
    }

    pub fn error(&self, problem: String) -> TraceError {
        TraceError::at(self.line, problem)
    }
}

/// What a program writes in the place of a value: `NaN`, or a spreadsheet's `#N/A` or `#DIV/0!`.
pub(super) fn is_missing(cell: &str) -> bool {
    let marks = ["nan", "-nan", "inf", "-inf", "n/a", "#n/a", "#nv"];
    marks.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
        || cell.starts_with('#') && cell.ends_with(['!', '?']) && !cell.contains(' ')
}

pub(super) fn starts_like_data(text: &str) -> bool {
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || "\"+-.,;".contains(c));
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// The separator in the last of the `lines` that looks like data; the first may be a title.
fn separator_of(lines: &str) -> u8 {
    let lines = || lines.rsplit('\n');
    let row = lines().find(|line| starts_like_data(line));
    let row = row.or_else(|| lines().find(|line| line.ends_with(|c: char| c.is_ascii_digit())));
    let row = row.unwrap_or_default();
    let is_number = |word: &str| {
        word.trim_matches(',').len() == word.len() && word.replace(',', ".").parse::<f64>().is_ok()
    };
    let is_spaced = row.trim().contains(' ') && row.split_whitespace().all(is_number);
    let is_in_row = |byte: &u8| row.as_bytes().contains(byte) && !(*byte == b',' && is_spaced);
    b"\t;|,".iter().copied().find(is_in_row).unwrap_or(b' ')
}

/// Replaces the given line-end byte with `\n`, the only one that `csv` counts lines by.
struct Newlines<R>(R, u8);

impl<R: Read> Read for Newlines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        for byte in &mut buffer[..length] {
            *byte = if *byte == self.1 { b'\n' } else { *byte };
        }
        Ok(length)
    }
}

pub(super) struct Rows<'a> {
    reader: csv::Reader<io::Take<Box<dyn Read + 'a>>>,
    /// The rows of the head that [`Self::next`] has yet to give.
    pub head: VecDeque<Row>,
    row: Row,
}

impl<'a> Rows<'a> {
    pub fn open(file: impl Read + 'a) -> Result<Self, TraceError> {
        let decoder = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding_rs::UTF_8))
            .bom_override(true)
            .build(file);
        let (mut rest, mut head) = (decoder.take(HEAD_BYTES), Vec::new());
        rest.read_to_end(&mut head).map_err(whole_file)?;
        if head.contains(&0) {
            return Err(whole_file("it is not a text file; export it as CSV"));
        }
        let text = String::from_utf8_lossy(&head).replace('\r', "\n");
        // The last line of the head may be cut short.
        let whole_lines = text.rfind('\n').filter(|_| rest.limit() == 0);
        let separator = separator_of(&text[..whole_lines.unwrap_or(text.len())]);
        let line_end = if head.contains(&b'\n') { b'\n' } else { b'\r' };
        let text = io::Cursor::new(head).chain(rest.into_inner());
        let text: Box<dyn Read> = Box::new(Newlines(text, line_end).chain(&b"\n"[..]));
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(separator)
            .terminator(csv::Terminator::Any(b'\n'))
            .from_reader(text.take(0));
        let (head, row) = Default::default();
        let mut rows = Self { reader, head, row };
        rows.row.separator = separator;
        while rows.reader.position().byte() < HEAD_BYTES && rows.read()? {
            rows.head.push_back(rows.row.clone());
        }
        Ok(rows)
    }

    pub fn next(&mut self) -> Result<Option<&Row>, TraceError> {
        match self.head.pop_front() {
            Some(row) => self.row = row,
            None if !self.read()? => return Ok(None),
            None => {}
        }
        Ok(Some(&self.row))
    }

    fn read(&mut self) -> Result<bool, TraceError> {
        let (row, above) = (&mut self.row, self.reader.position().line());
        loop {
            Cancellation::poll();
            self.reader.get_mut().set_limit(2 * HEAD_BYTES);
            let read = self.reader.read_record(&mut row.record);
            // Every row has a line end, so the reader stands on the next line.
            row.line = self.reader.position().line() - 1;
            if self.reader.get_ref().limit() == 0 {
                return Err(row.error(format!(
                    "a row is longer than {HEAD_BYTES} bytes, or a quote is not closed"
                )));
            } else if !read.map_err(|error| row.error(error.to_string()))? {
                return Ok(false);
            } else if row.filled().next().is_some() {
                row.gap = row.line.saturating_sub(above);
                if row.gap > 0 {
                    // A quoted cell may hold line ends too.
                    let quoted = row.record.as_slice().matches('\n').count();
                    row.gap = row.gap.saturating_sub(quoted as u64);
                }
                return Ok(true);
            }
        }
    }
}
