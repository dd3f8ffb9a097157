//! Functions in full: advice, the code with its source lines, ranges and paths.

use super::names;
use crate::figures::grouped;
use crate::page::Page;
use crate::{Subject, place, printable};
use brownout_study::Location;
use brownout_study::analyze::{
    Advice, AnalyzeResult, AnalyzedFunction, AnalyzedInstruction, Path, ValueRange,
};
use std::collections::{HashMap, HashSet};

/// The source lines of a listing.
pub(super) struct SourceLines<'a> {
    subject: &'a Subject,
    files: HashMap<String, Vec<String>>,
    last: Option<(String, u32)>,
}

impl<'a> SourceLines<'a> {
    pub(super) fn new(subject: &'a Subject) -> Self {
        Self {
            subject,
            files: HashMap::new(),
            last: None,
        }
    }

    /// Starts another listing.
    pub(super) fn begin(&mut self) {
        self.last = None;
    }

    /// The file, the number and the text of the line of `instruction`, unless that was the last one given.
    pub(super) fn new_line<'b>(
        &mut self,
        instruction: &'b AnalyzedInstruction,
    ) -> Option<(&'b str, u32, &str)> {
        let (file, number) = instruction.file.as_ref().zip(instruction.line)?;
        let line = Some((file.clone(), number));
        if std::mem::replace(&mut self.last, line) == self.last {
            return None;
        }
        let lines = self.files.entry(file.clone()).or_insert_with(|| {
            let location = Location {
                pc: instruction.address,
                file: Some(file.clone()),
                ..Location::default()
            };
            let text = self.subject.sources.text(&location).unwrap_or_default();
            text.lines()
                .map(|line| line.trim().replace('\t', " "))
                .collect()
        });
        let source = lines.get((number as usize).wrapping_sub(1));
        Some((file, number, source.map_or("", String::as_str)))
    }
}

pub(super) fn functions(page: &mut Page, result: &AnalyzeResult, subject: &Subject) {
    let mut sources = SourceLines::new(subject);
    for function in &result.functions {
        page.gap();
        page.field(
            "function",
            format!("{} at {}", function.name, function.address),
        );
        let each_loop = function.loops.iter().map(|cycle| {
            format!(
                "to checkpoint each iteration of the loop at {} (depth {}): {}",
                cycle.header,
                cycle.depth,
                advice(&cycle.cheapest)
            )
        });
        page.lines(
            "advice",
            [format!(
                "to checkpoint each call: {}",
                advice(&function.cheapest)
            )]
            .into_iter()
            .chain(each_loop),
        );
        page.diagnostic(code(function, &mut sources).trim_end());
        page.table(
            &[
                "value",
                ">definitions",
                ">blocks",
                ">weighted uses",
                "live range",
            ],
            function.ranges.iter().map(range),
        );
        page.table(
            &["superblock", "inputs", "exit", "live there"],
            function.superblocks.iter().flat_map(path),
        );
    }
}

fn advice(advice: &Advice) -> String {
    let line = place::source_line(&advice.location).map(|line| format!(" at {line}"));
    format!(
        "{} bytes before {}{}",
        advice.bytes,
        advice.location.pc,
        line.unwrap_or_default()
    )
}

/// One instruction with the name of what it calls.
pub(super) fn spelled(instruction: &AnalyzedInstruction) -> String {
    let target = instruction
        .target
        .as_ref()
        .map(|name| format!(" <{}>", printable(name)));
    format!("{}{}", instruction.text, target.unwrap_or_default())
}

fn code(function: &AnalyzedFunction, sources: &mut SourceLines) -> String {
    const WIDTH: usize = 34;
    let starts: HashSet<_> = function.blocks.iter().map(|block| block.start).collect();
    let mut text = format!("{:10} {:WIDTH$} bytes  live before it\n", "", "");
    sources.begin();
    for instruction in &function.instructions {
        if let Some((file, number, source)) = sources.new_line(instruction) {
            text += printable(&format!("{file}:{number}  {source}")).trim_end();
            text.push('\n');
        }
        let mark = if starts.contains(&instruction.address) {
            '>'
        } else {
            ' '
        };
        let (address, spelled) = (instruction.address.to_string(), spelled(instruction));
        text += &format!(
            "  {mark} {address:6} {spelled:WIDTH$} {:5}  {}\n",
            instruction.bytes,
            names(&instruction.live)
        );
    }
    text
}

fn range(range: &ValueRange) -> Vec<String> {
    let segments: Vec<_> = range
        .segments
        .iter()
        .map(|[start, end]| format!("{start}..{end}"))
        .collect();
    let counts = [
        range.definition_count as u64,
        range.block_count as u64,
        range.weighted_uses,
    ]
    .map(grouped);
    [range.register.to_owned()]
        .into_iter()
        .chain(counts)
        .chain([segments.join(" ")])
        .collect()
}

fn path(path: &Path) -> Vec<Vec<String>> {
    let exits = path.exits.iter().map(|exit| {
        let to = exit.to.map_or("return".to_owned(), |to| to.to_string());
        vec![
            String::new(),
            String::new(),
            format!("{} -> {to}", exit.from),
            names(&exit.live),
        ]
    });
    let mut rows: Vec<_> = exits.collect();
    rows.resize(rows.len().max(1), vec![String::new(); 4]);
    rows[0][0] = path.blocks[0].to_string();
    rows[0][1] = names(&path.inputs);
    rows
}
