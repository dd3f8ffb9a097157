//! The table of `compare`, for people and for programs.

mod csv;
mod html;
mod summary;
mod sweeps;
mod tables;

pub use csv::csv;
pub(crate) use csv::of_lines;
pub use html::html;

use crate::page::Page;
use crate::table::Table;
use brownout_study::compare::CompareResult;

/// For the terminal.
pub fn text(result: &CompareResult) -> String {
    let mut page = Page::default();
    for table in all_tables(result) {
        page.diagnostic(table.text().trim_end());
    }
    page.lines("skipped", tables::skipped(result));
    if result.rows.iter().any(|row| !row.counts.is_empty()) {
        page.field("counts", tables::COUNTS_LEGEND);
    }
    if result.rows.iter().any(|row| row.overhead.is_some()) {
        page.lines("overheads", tables::LEGEND);
    }
    if result.rows.iter().any(|row| row.first_wrong_seed.is_some()) {
        page.field("help", "to see a finding, give `brownout run` its row's --strategy, --power and --seed; `brownout explain` describes each kind");
    }
    page.finish()
}

/// For a README or an issue.
pub fn markdown(result: &CompareResult) -> String {
    let tables: Vec<_> = with_remarks(result).iter().map(Table::markdown).collect();
    tables.join("\n")
}

/// For a paper. It needs no package.
pub fn latex(result: &CompareResult) -> String {
    let tables: Vec<_> = with_remarks(result).iter().map(Table::latex).collect();
    tables.join("\n")
}

fn all_tables(result: &CompareResult) -> Vec<Table> {
    let groups = result.rows.chunk_by(|a, b| a.label.is_rival_of(&b.label));
    groups
        .map(tables::ranking)
        .chain(summary::tables(&result.rows))
        .collect()
}

/// The tables, with the skipped cells added to the notes of the last.
fn with_remarks(result: &CompareResult) -> Vec<Table> {
    let mut tables = all_tables(result);
    if tables.is_empty() {
        tables.push(Table::default());
    }
    let skipped = tables::skipped(result)
        .into_iter()
        .map(|line| format!("skipped {line}"));
    tables
        .last_mut()
        .expect("there is one")
        .notes
        .extend(skipped);
    tables
}
