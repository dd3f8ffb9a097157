//! Energy, and the intervals that a charge has to hold, in words.

use crate::figures::{counted, grouped};
use crate::page::Page;
use crate::place;
use brownout_study::{
    Budget, EnergyBalance, EnergyReport, Expense, Interval, IntervalEnd, Losses, Shortfall,
};
use brownout_units::{Coulombs, Joules, Time};

const MAX_FUNCTIONS: usize = 5;

pub(crate) fn joules(joules: f64) -> String {
    let sign = if joules < 0.0 { "-" } else { "" };
    format!("{sign}{:.3}", Joules(joules.abs()))
}

pub(crate) fn seconds(seconds: f64) -> String {
    format!("{:.3}", Time::from_seconds(seconds))
}

pub(crate) fn describe(page: &mut Page, balance: &EnergyBalance, report: &EnergyReport) {
    let row = |name: &str, expense: Expense| {
        let share = 100.0 * expense.joules / balance.consumed.max(f64::MIN_POSITIVE);
        format!(
            "{:>7}  {share:5.1}%  {:>8}  {name}",
            joules(expense.joules),
            seconds(expense.seconds)
        )
    };
    page.gap();
    page.field(
        "energy",
        format!(
            "{} consumed, estimated from {}",
            joules(balance.consumed),
            report.figures
        ),
    );
    let causes = report
        .by_cause
        .named()
        .into_iter()
        .filter(|(_, expense)| expense.seconds > 0.0);
    page.lines("", causes.map(|(cause, expense)| row(cause, expense)));
    page.lines(
        "loads",
        report
            .by_load
            .iter()
            .map(|(name, &expense)| row(name, expense)),
    );
    let functions = report.by_function.iter().take(MAX_FUNCTIONS);
    page.lines(
        "functions",
        functions.map(|function| {
            row(
                function.name.as_deref().unwrap_or("(in no function)"),
                function.expense,
            )
        }),
    );
    if let more @ 1.. = report.by_function.len().saturating_sub(MAX_FUNCTIONS) {
        page.field(
            "",
            format!(
                "... {} more; --format json has them all",
                grouped(more as u64)
            ),
        );
    }
    harvest(page, balance, report.lost_joules);
}

/// Where the rest of the harvest went. Only a supply with a capacitor has any.
fn harvest(page: &mut Page, balance: &EnergyBalance, lost: Losses) {
    let parts = [
        (balance.stored, "stored"),
        (lost.converter, "lost in the converter or the source"),
        (lost.leakage, "leaked"),
        (lost.esr, "lost in the series resistance"),
        (lost.clamp, "lost in the clamp"),
    ];
    let rest: String = parts
        .into_iter()
        .filter(|&(part, _)| part != 0.0)
        .map(|(part, fate)| format!(", {} {fate}", joules(part)))
        .collect();
    if !rest.is_empty() {
        let [harvested, consumed] = [balance.harvested, balance.consumed].map(joules);
        page.field(
            "harvested",
            format!("{harvested}: {consumed} consumed{rest}"),
        );
    }
}

/// `from reset to the checkpoint at main.c:12`.
pub(crate) fn extent(interval: &Interval) -> String {
    let from = interval.from.as_ref().map_or("reset".to_owned(), |from| {
        format!("the checkpoint at {}", place::in_brief(from))
    });
    let to = place::in_brief(&interval.to);
    match interval.ends_with {
        IntervalEnd::Checkpoint => format!("from {from} to the checkpoint at {to}"),
        IntervalEnd::End => format!("from {from} to the end of the program"),
        IntervalEnd::Reserve => format!("from {from}, with the reserve for the next save"),
        IntervalEnd::Unknown => format!("from {from} to {to} and beyond"),
    }
}

/// `12.5uC (40,000 cycles)`.
pub(crate) fn budget(budget: Budget) -> String {
    let cycles = counted(budget.cycles.0, "cycle");
    budget.coulombs.map_or(cycles.clone(), |charge| {
        format!("{:.3} ({cycles})", Coulombs(charge))
    })
}

pub(crate) fn shortfall(page: &mut Page, Shortfall { interval, has }: &Shortfall) {
    let needs = interval.needs;
    let missing = match (needs.coulombs, has.coulombs) {
        (Some(needs), Some(has)) => format!("{:.3}", Coulombs(needs - has)),
        _ => counted((needs.cycles - has.cycles).0.max(1), "cycle"),
    };
    let at_least = if interval.ends_with == IntervalEnd::Unknown {
        "at least "
    } else {
        ""
    };
    page.field("interval", extent(interval));
    page.field(
        "",
        format!(
            "needs {at_least}{}, {missing} more than the largest charge's {}",
            budget(needs),
            budget(*has)
        ),
    );
    if interval.ends_with == IntervalEnd::Reserve {
        page.field("", "the charge does not cover the restore and the strategy's reserve, so nothing is left for the firmware");
    }
    if has.coulombs.is_some() {
        page.field(
            "",
            "`brownout size` looks for a capacitor that is large enough",
        );
    }
}
