//! The analysis, for people.

use super::{listing, names};
use crate::figures::{counted, grouped};
use crate::page::{DOUBTFUL, Page};
use crate::{Subject, json, place};
use brownout_study::analyze::{
    AnalyzeResult, AnalyzedFunction, CheckpointSite, Entry, MemoryMapping, Need, Reason,
};

const MAX_UNRESOLVED: usize = 11;
const MAX_SITES: usize = 20;

/// A summary of each function and each checkpoint site. `in_detail` adds each function's code.
pub fn text(result: &AnalyzeResult, subject: &Subject, in_detail: bool) -> String {
    let mut page = summary_page(result, subject, in_detail);
    if in_detail {
        listing::functions(&mut page, result, subject);
    } else {
        page.gap();
        page.field("next", "--function NAME shows what is live at each instruction, and where to checkpoint each loop");
    }
    page.finish()
}

pub(super) fn summary_page(result: &AnalyzeResult, subject: &Subject, in_detail: bool) -> Page {
    let mut page = subject.page();
    page.gap();
    overview(&mut page, result);
    if let Some(bound) = &result.bound {
        crate::bound::describe(&mut page, bound, "");
    } else if subject.strategy.floats() {
        page.field("bound", "none: this strategy's checkpoints depend on the supply or on the run, so its intervals are not fixed; `brownout size` finds a capacitor by running it");
    }
    let shown = |function: &&AnalyzedFunction| in_detail || function.entry != Entry::None;
    let heading = [
        "function",
        "address",
        "entry",
        ">instructions",
        ">loops",
        ">mean bytes",
        "needs",
        "cheapest checkpoint",
    ];
    page.table(&heading, result.functions.iter().filter(shown).map(summary));

    let limit = if in_detail { usize::MAX } else { MAX_SITES };
    result
        .sites
        .iter()
        .take(limit)
        .for_each(|one| site(&mut page, one));
    if result.sites.len() > limit {
        page.gap();
        let more = counted((result.sites.len() - limit) as u64, "more site");
        page.field(
            "",
            format!("... {more}; --function NAME and --disassemble show them"),
        );
    }
    result
        .mapping
        .iter()
        .for_each(|mapping| describe_mapping(&mut page, mapping));
    page
}

fn overview(page: &mut Page, result: &AnalyzeResult) {
    let (unreached, reached): (Vec<_>, Vec<_>) = result
        .functions
        .iter()
        .partition(|function| function.entry == Entry::None);
    let instructions: usize = reached
        .iter()
        .map(|function| function.instruction_count)
        .sum();
    let (count, functions) = (
        counted(instructions as u64, "instruction"),
        counted(reached.len() as u64, "function"),
    );
    let others = match unreached.len() {
        0 => String::new(),
        others => format!("; no known path leads to {} more", grouped(others as u64)),
    };
    page.field("code", format!("{count} in {functions}{others}"));
    let all = result.all_register_bytes;
    if !reached.is_empty() {
        let bytes = reached
            .iter()
            .map(|function| function.mean_bytes * function.instruction_count as f64);
        let anywhere = bytes.sum::<f64>() / instructions as f64;
        page.field(
            "registers",
            format!("on average, {anywhere:.1} of their {all} bytes are live at an instruction"),
        );
    }
    if !result.sites.is_empty() {
        let (count, bytes) = (
            counted(result.sites.len() as u64, "site"),
            result.sites.iter().map(|site| site.bytes).sum::<u64>() as f64
                / result.sites.len() as f64,
        );
        page.field(
            "checkpoints",
            format!("{count}, saving {bytes:.1} bytes of registers on average"),
        );
    }
    if result.unresolved.is_empty() {
        return page.field(
            "unresolved",
            "none: every jump, call and return was followed",
        );
    }
    let places = counted(result.unresolved.len() as u64, "place");
    page.styled(
        "unresolved",
        DOUBTFUL,
        format!("{places} could not be followed, so every register counts as live there"),
    );
    let lines = result
        .unresolved
        .iter()
        .map(|one| format!("{}: {}", place::in_full(&one.location), one.reason));
    page.abridged("", lines.collect(), MAX_UNRESOLVED);
}

fn summary(function: &AnalyzedFunction) -> Vec<String> {
    let cheapest = &function.cheapest;
    let line = place::source_line(&cheapest.location).map(|line| format!(", {line}"));
    vec![
        function.name.clone(),
        function.address.to_string(),
        json::name(function.entry),
        grouped(function.instruction_count as u64),
        function.loops.len().to_string(),
        format!("{:.1}", function.mean_bytes),
        names(&function.needs),
        format!(
            "{} bytes at {}{}",
            cheapest.bytes,
            cheapest.location.pc,
            line.unwrap_or_default()
        ),
    ]
}

fn site(page: &mut Page, site: &CheckpointSite) {
    page.gap();
    let inside = if site.inside {
        ", between its read and its write"
    } else {
        ""
    };
    page.field(
        "site",
        format!("{}{inside}", place::in_full(&site.location)),
    );
    let sp = site
        .constant_sp
        .map(|sp| match site.registers.contains(&"sp") {
            true => format!("; sp is always {sp}, so --constant-sp leaves it out"),
            false => format!("; sp is always {sp}"),
        });
    page.field(
        "",
        format!(
            "{} bytes: {}{}",
            site.bytes,
            names(&site.registers),
            sp.unwrap_or_default()
        ),
    );
    page.lines("", site.reasons.iter().map(reason));
}

fn reason(reason: &Reason) -> String {
    let place = place::in_full(&reason.location);
    let text = reason
        .text
        .as_ref()
        .map(|text| format!("`{text}`, "))
        .unwrap_or_default();
    let why = match reason.need {
        Need::Read => format!("is read by {text}{place}"),
        Need::Slot => format!("is pushed, and its slot may be read from {text}{place}"),
        Need::Host => format!("is the exit code or an argument to the host, {place}"),
        Need::Unresolved => format!("reaches {text}{place}, which is unresolved"),
        Need::Return => format!("is handed back to unknown code by {text}{place}"),
        Need::Interrupt => format!("may be seen by the interrupt handler {place}"),
    };
    format!("{:3} {why}", reason.register)
}

fn describe_mapping(page: &mut Page, mapping: &MemoryMapping) {
    page.gap();
    let (stack, hidden) = (
        counted(mapping.stack_operands as u64, "operand"),
        grouped(mapping.hidden_operands as u64),
    );
    page.field(
        "mapping",
        format!("{stack} on the stack and {hidden} whose address is not known go to FRAM"),
    );
    let heading = [
        "variable",
        ">SRAM reads",
        ">SRAM writes",
        ">FRAM reads",
        ">FRAM writes",
        ">read copies",
        ">dummy writes",
        "versioned",
    ];
    let rows = mapping.variables.iter().map(|v| {
        let counts = [
            v.sram_reads,
            v.sram_writes,
            v.fram_reads,
            v.fram_writes,
            v.read_copies,
            v.dummy_writes,
        ];
        let versioned = if v.versioned { "yes" } else { "no" };
        [v.name.clone()]
            .into_iter()
            .chain(counts.map(|count| count.to_string()))
            .chain([versioned.to_owned()])
            .collect()
    });
    page.table(&heading, rows);
}
