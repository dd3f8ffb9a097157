//! What power failures and checkpoints have cost one run.

use crate::Subject;
use crate::figures::{counted, grouped, share};
use crate::page::Page;
use brownout_study::{CheckpointTotals, CycleSplit, Outcome, RunResult};
use brownout_units::{Cycles, Time};

pub(super) fn describe(page: &mut Page, result: &RunResult, subject: &Subject) {
    let time = result.time_seconds;
    let [total, on, off] = [time.total, time.on, time.off]
        .map(|seconds| format!("{:.3}", Time::from_seconds(seconds)));
    let instructions = counted(result.instructions, "instruction");
    if result.failures == 0 {
        page.field("ran", format!("{instructions} in {total}"));
    } else {
        page.field(
            "ran",
            format!("{instructions} in {total} ({on} on, {off} off)"),
        );
        page.field("failures", grouped(result.failures));
    }
    page.lines(
        "resets",
        result
            .resets
            .iter()
            .map(|(cause, &count)| format!("{} by {cause}", grouped(count))),
    );
    cycles(page, result.cycles);
    if subject.config.get("for").is_none_or(|time| time.is_null()) {
        overhead(page, result);
    }
    checkpoints(page, result.checkpoints);
}

/// The parts of `cycles` by name. Few strategies have any tracking.
pub(super) fn causes(cycles: CycleSplit) -> impl Iterator<Item = (&'static str, Cycles)> {
    let causes = [
        ("useful", cycles.useful),
        ("re-executed", cycles.reexecuted),
        ("checkpoint", cycles.checkpoint - cycles.tracking),
        ("tracking", cycles.tracking),
        ("restore", cycles.restore),
    ];
    (causes.into_iter()).filter(|&(cause, part)| cause != "tracking" || part.0 > 0)
}

fn cycles(page: &mut Page, cycles: CycleSplit) {
    let total = grouped(cycles.total.0);
    page.field("cycles", &total);
    if cycles.useful == cycles.total {
        return;
    }
    for (cause, part) in causes(cycles) {
        let (count, share) = (grouped(part.0), share(part.0, cycles.total.0));
        page.field(
            "",
            format!("{count:>width$}  {share:>6}  {cause}", width = total.len()),
        );
    }
}

/// Only two runs that both reached the end have done the same work.
fn overhead(page: &mut Page, result: &RunResult) {
    let (total, continuous) = (result.cycles.total.0, result.continuous.cycles.0);
    let comparable = [result.outcome, result.continuous.outcome] == [Outcome::Completed; 2];
    if comparable && total > continuous {
        let (extra, base) = (
            share(total - continuous, continuous),
            counted(continuous, "cycle"),
        );
        page.field(
            "overhead",
            format!("{extra} over the {base} of continuous power with no checkpoints"),
        );
    }
}

fn checkpoints(page: &mut Page, totals: CheckpointTotals) {
    if totals.count == 0 {
        return;
    }
    let mean = |bytes: u64| format!("{:.1}", bytes as f64 / totals.count as f64);
    page.field(
        "checkpoints",
        format!(
            "{}, of {} bytes on average",
            grouped(totals.count),
            mean(totals.bytes)
        ),
    );
    let registers = format!("{} bytes of registers", mean(totals.register_bytes));
    if totals.register_bytes == totals.all_register_bytes {
        page.field("", registers);
    } else {
        page.field(
            "",
            format!(
                "{registers}, where saving every register takes {}",
                mean(totals.all_register_bytes)
            ),
        );
    }
    if totals.bytes > totals.register_bytes {
        page.field(
            "",
            format!(
                "{} bytes of memory and peripherals",
                mean(totals.bytes - totals.register_bytes)
            ),
        );
    }
}
