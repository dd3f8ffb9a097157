//! The page of `analyze`: each function's code, with its live ranges beside it.

use super::listing::{SourceLines, spelled};
use crate::chart::{BLUE, GREEN, GRID, ORANGE, hex};
use crate::figures::counted;
use crate::html::{blocks, diagram, figure, report};
use crate::shortened;
use crate::{Subject, printable};
use brownout_study::analyze::{AnalyzeResult, AnalyzedFunction, AnalyzedInstruction, Entry};
use brownout_units::Address;
use maud::{Markup, html};
use std::collections::HashSet;

const LANES: [&str; 16] = [
    "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "C", "Z", "N",
    "V",
];

/// A picture has no more rows than a printed page.
const ROWS: usize = 72;

/// The listings are folded if there are more instructions than this.
const MAX_UNFOLDED: usize = 1500;

// The layout, in pixels.
const ROW: usize = 16;
const HEAD: usize = 40;
const CODE: usize = 74;
const RANGES: usize = 316;
const LANE: usize = 20;
const BYTES: usize = RANGES + LANE * LANES.len() + 36;
const WIDTH: usize = 1020;

/// The summary, and the listing of each function that a known path leads to, or of all.
pub fn html(result: &AnalyzeResult, subject: &Subject, in_detail: bool) -> String {
    let shown = result
        .functions
        .iter()
        .filter(|function| in_detail || function.entry != Entry::None);
    let length: usize = shown
        .clone()
        .map(|function| function.instructions.len())
        .sum();
    let sites: HashSet<_> = result.sites.iter().map(|site| site.location.pc).collect();
    let mut sources = SourceLines::new(subject);
    let page = super::text::summary_page(result, subject, in_detail);
    let body = html! {
        (blocks(&page.blocks))
        h2 { "Live ranges" }
        p.note {
            "A bar that reaches an instruction from above is a register or a flag that is live before it. "
            "Size is that of the registers in a checkpoint there. Lines separate the basic blocks, and a dot marks a checkpoint of the strategy."
        }
        @for function in shown {
            details open[length <= MAX_UNFOLDED] {
                summary {
                    code { (printable(&function.name)) } " at " (function.address) ", "
                    (counted(function.instructions.len() as u64, "instruction"))
                }
                @for part in function.instructions.chunks(ROWS) {
                    @let start = part[0].address;
                    @let caption = format!("Live ranges of {} from {start}.", function.name);
                    (figure(&format!("live-ranges-{start}"), listing(function, part, &sites, &mut sources), &caption))
                }
            }
        }
    };
    report("analyze", subject, &page, body)
}

/// The beginning of `code`, in at most `limit` characters.
fn clipped(code: &str, limit: usize) -> String {
    let code = printable(code);
    match code.chars().nth(limit) {
        Some(_) => code.chars().take(limit - 1).chain(['…']).collect(),
        None => code,
    }
}

/// The middle of a row.
fn middle(row: usize) -> usize {
    HEAD + ROW * row + ROW / 2
}

/// The bars of `lanes`, as one path.
fn ranges(part: &[AnalyzedInstruction], lanes: std::ops::Range<usize>) -> String {
    let mut path = String::new();
    for lane in lanes {
        let is_live = |instruction: &AnalyzedInstruction| instruction.live.contains(&LANES[lane]);
        let mut row = 0;
        for alike in part.chunk_by(|a, b| is_live(a) == is_live(b)) {
            if is_live(&alike[0]) {
                let (x, top) = (
                    RANGES + LANE * lane + LANE / 2,
                    (middle(row) + 3 - ROW).max(HEAD),
                );
                path += &format!("M{x} {top}V{}", middle(row + alike.len() - 1));
            }
            row += alike.len();
        }
    }
    path
}

fn headings() -> Markup {
    html! {
        g font-size="12" {
            text x="14" y=(HEAD - 7) { "Address" }
            text x=(CODE) y=(HEAD - 7) { "Instruction" }
            text x=(RANGES + LANE * LANES.len() / 2) y="14" text-anchor="middle" { "Live registers and flags" }
            text x=(BYTES) y="19" text-anchor="end" { "Size" }
            text x=(BYTES) y=(HEAD - 7) text-anchor="end" { "(B)" }
            text x=(BYTES + 14) y=(HEAD - 7) { "Source" }
        }
        g font-size="10.5" text-anchor="middle" {
            @for (lane, name) in LANES.iter().enumerate() {
                text x=(RANGES + LANE * lane + LANE / 2) y=(HEAD - 7) { (name) }
            }
        }
    }
}

fn listing(
    function: &AnalyzedFunction,
    part: &[AnalyzedInstruction],
    sites: &HashSet<Address>,
    sources: &mut SourceLines,
) -> String {
    let bottom = HEAD + ROW * part.len();
    let starts: HashSet<_> = function.blocks.iter().map(|block| block.start).collect();
    let rules = (0..part.len()).filter(|&row| starts.contains(&part[row].address));
    let rules = rules.map(|row| format!("M0 {}.5H{WIDTH}", HEAD + ROW * row));
    let guides = (0..LANES.len())
        .map(|lane| format!("M{} {HEAD}V{bottom}", RANGES + LANE * lane + LANE / 2));
    sources.begin();
    let content = html! {
        (headings())
        path stroke=(hex(GRID)) d=(rules.chain(guides).collect::<String>()) {}
        path stroke="#222222" d={ "M0 " (HEAD) ".5H" (WIDTH) } {}
        path stroke=(hex(BLUE)) stroke-width="8" d=(ranges(part, 0..12)) {}
        path stroke=(hex(ORANGE)) stroke-width="8" d=(ranges(part, 12..16)) {}
        g font-family="Menlo, Consolas, Liberation Mono, monospace" font-size="11.5" {
            @for (row, instruction) in part.iter().enumerate() {
                @let y = middle(row) + 4;
                @if sites.contains(&instruction.address) {
                    circle cx="6" cy=(middle(row)) r="4" fill=(hex(GREEN)) {}
                }
                text y=(y) {
                    tspan x="14" fill="#666666" { (instruction.address) }
                    tspan x=(CODE) { (clipped(&spelled(instruction), 34)) }
                    tspan x=(BYTES) text-anchor="end" { (instruction.bytes) }
                    @if let Some((file, number, source)) = sources.new_line(instruction) {
                        @let name = shortened(file.rsplit(['/', '\\']).next().unwrap_or(file), 20);
                        tspan x=(BYTES + 14) fill="#666666" { (clipped(&format!("{name}:{number} {source}"), 48)) }
                    }
                }
            }
        }
    };
    diagram(WIDTH, bottom + 4, content)
}
