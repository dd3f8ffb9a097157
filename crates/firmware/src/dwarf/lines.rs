//! The line tables: which source line each instruction came from.

use super::{Reader, Result, Unit, Value, kept};
use crate::image::containing;
use brownout_units::{Address, Span};
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

/// A place in the source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceLine {
    /// The file's path: absolute, or relative to `directory`.
    pub file: String,
    /// The directory in which the compiler ran.
    pub directory: Option<String>,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: Option<u32>,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

pub(crate) struct SourceFile {
    path: String,
    directory: Option<Arc<str>>,
}

impl SourceFile {
    /// Whether the last components of its path are those of `path`, with either separator.
    fn is_named(&self, path: &str) -> bool {
        let components =
            |path| str::rsplit(path, ['/', '\\']).filter(|part| !matches!(*part, "" | "."));
        let directory = self
            .directory
            .as_deref()
            .filter(|_| !is_absolute(&self.path));
        let mut own = components(&self.path).chain(components(directory.unwrap_or_default()));
        components(path).next().is_some() && components(path).all(|part| own.next() == Some(part))
    }
}

/// A `SourceLine` that shares its file with others.
#[derive(Clone)]
pub(crate) struct Position {
    file: Arc<SourceFile>,
    line: u32,
    column: u32,
}

impl Position {
    pub(crate) fn source_line(&self) -> SourceLine {
        SourceLine {
            file: self.file.path.clone(),
            directory: self.file.directory.as_deref().map(Into::into),
            line: self.line,
            column: (self.column > 0).then_some(self.column),
        }
    }
}

/// The files of one unit, each read when first referred to.
#[derive(Default)]
pub(super) struct Files(HashMap<u64, Option<Arc<SourceFile>>>);

impl Files {
    /// Line 0 is code that belongs to no line.
    pub(super) fn position<'a>(
        &mut self,
        reader: &Reader<'a>,
        unit: &Unit<'a>,
        file: u64,
        line: u32,
        column: u32,
    ) -> Option<Position> {
        let file = self
            .0
            .entry(file)
            .or_insert_with(|| read_file(reader, unit, file).map(Arc::new));
        Some(Position {
            file: file.clone()?,
            line,
            column,
        })
        .filter(|_| line > 0)
    }
}

fn read_file<'a>(reader: &Reader<'a>, unit: &Unit<'a>, index: u64) -> Option<SourceFile> {
    let header = unit.line_program.as_ref()?.header();
    let file = header.file(index)?;
    let text = |value| reader.text(unit, value).ok();
    let name = text(file.path_name())?;
    let path = match file.directory(header).and_then(text) {
        Some(folder)
            if file.directory_index() != 0 && !folder.is_empty() && !is_absolute(&name) =>
        {
            format!("{}/{name}", folder.trim_end_matches(['/', '\\']))
        }
        _ => name.to_string(),
    };
    let directory = unit
        .comp_dir
        .and_then(|directory| text(Value::String(directory)))
        .filter(|d| !d.is_empty());
    let within = directory
        .as_deref()
        .and_then(|directory| path.strip_prefix(directory)?.strip_prefix(['/', '\\']));
    let path = within.unwrap_or(&path).trim_start_matches("./").into();
    Some(SourceFile { path, directory })
}

/// By the rules of whichever system the compiler ran on.
fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', ..] | [_, b':', ..])
}

#[derive(Default)]
pub(crate) struct Lines {
    /// Ascending.
    rows: Vec<(Span, Position)>,
    /// Where control enters a line from another.
    statements: Vec<(Address, Position)>,
}

impl Lines {
    pub(crate) fn read(reader: &Reader) -> Self {
        let mut lines = Self::default();
        if reader.has_split_lines {
            log::warn!(
                "source lines are unknown; in the linker script, put `*(.debug_line .debug_line.* .debug_line_end)` in one section"
            );
            return lines;
        }
        if let Err(excess) = reader.for_each_unit(|unit| lines.read_unit(reader, unit)) {
            log::warn!("some source lines are unknown: {excess}");
        }
        lines.rows.sort_by_key(|(span, _)| span.start);
        lines
    }

    fn read_unit<'a>(&mut self, reader: &Reader<'a>, unit: &Unit<'a>) -> Result<()> {
        let Some(program) = unit.line_program.clone() else {
            return Ok(());
        };
        if unit.header.type_() != gimli::UnitType::Compilation {
            return Ok(());
        }
        reader.spend(program.header().unit_length() / 8)?;
        let mut files = Files::default();
        let mut rows = program.rows();
        let mut sequence = Vec::new();
        while let Some((_, row)) = rows.next_row()? {
            reader.spend(1)?;
            if row.end_sequence() {
                self.add_sequence(&sequence, row.address());
                sequence.clear();
                continue;
            }
            let line = row.line().map_or(0, |line| line.get() as u32);
            let column = match row.column() {
                gimli::ColumnType::LeftEdge => 0,
                gimli::ColumnType::Column(column) => column.get() as u32,
            };
            let position = files.position(reader, unit, row.file_index(), line, column);
            sequence.push((row.address(), position, row.is_stmt()));
        }
        Ok(())
    }

    fn add_sequence(&mut self, sequence: &[(u64, Option<Position>, bool)], end: u64) {
        if sequence
            .first()
            .is_none_or(|&(start, ..)| kept(start, end).is_none())
        {
            return;
        }
        let ends = sequence
            .iter()
            .skip(1)
            .map(|&(address, ..)| address)
            .chain([end]);
        let mut previous = None;
        for ((start, position, is_statement), next) in sequence.iter().zip(ends) {
            let (Some(span), Some(position)) = (kept(*start, next), position) else {
                continue;
            };
            let line = (Arc::as_ptr(&position.file), position.line);
            if *is_statement && *start < end && previous.replace(line) != Some(line) {
                self.statements.push((span.start, position.clone()));
            }
            if !span.is_empty() {
                self.rows.push((span, position.clone()));
            }
        }
    }

    pub(crate) fn at(&self, address: Address) -> Option<SourceLine> {
        containing(&self.rows, address, |&(span, _)| span)
            .map(|(_, position)| position.source_line())
    }

    pub(crate) fn addresses_of(&self, file: &str, line: u32) -> Vec<Address> {
        let matching = self
            .statements
            .iter()
            .filter(|(_, at)| at.line == line && at.file.is_named(file));
        let mut addresses: Vec<Address> = matching.map(|&(address, _)| address).collect();
        addresses.sort();
        addresses.dedup();
        addresses
    }
}
