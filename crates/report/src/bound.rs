//! The static bound on the interval between two checkpoints, as text.

use crate::energy::{budget, extent};
use crate::figures::{counted, grouped};
use crate::page::Page;
use crate::place;
use brownout_study::bound::{Basis, Bound, Unbounded};

/// Of the observed loops, only those that repeat most are named.
const MAX_OBSERVED: usize = 3;

/// Adds the bound to `page`. `suffix` is appended to the line that says what the interval needs.
pub(crate) fn describe(page: &mut Page, bound: &Bound, suffix: &str) {
    if let Some(missing) = &bound.missing {
        let at = (missing.location.as_ref()).map(|it| format!(" at {}", place::in_brief(it)));
        page.field(
            "bound",
            format!("none: {}{}", missing.reason, at.unwrap_or_default()),
        );
        if let (Unbounded::Loop, Some(location)) = (missing.cause, &missing.location) {
            let name = place::source_line(location).unwrap_or(location.pc.to_string());
            page.field(
                "",
                format!("--loop-bound {name}=N promises that this loop repeats at most N times"),
            );
        }
    }
    let Some(longest) = &bound.longest else {
        return;
    };
    let scope = match bound.loops.iter().any(|it| it.basis == Basis::Observed) {
        true => "if no loop repeats more often than it did in one run",
        false => "on any path",
    };
    page.field(
        "bound",
        format!(
            "{scope}, an interval between checkpoints needs at most {}{suffix}",
            budget(longest.needs)
        ),
    );
    page.field("", format!("the longest is {}", extent(longest)));
    let having = |basis| bound.loops.iter().filter(move |it| it.basis == basis);
    let kinds = [
        (Basis::Found, "found in the code"),
        (Basis::Given, "given"),
        (Basis::Observed, "only observed in one run"),
    ];
    let counts = kinds.map(|(basis, words)| (having(basis).count() as u64, words));
    let counts = counts.iter().filter(|it| it.0 > 0);
    let counts =
        Vec::from_iter(counts.map(|&(count, words)| format!("{} {words}", grouped(count))));
    if !counts.is_empty() {
        let loops = counted(bound.loops.len() as u64, "loop bound");
        page.field("", format!("it rests on {loops}: {}", counts.join(", ")));
    }
    let mut observed = Vec::from_iter(having(Basis::Observed));
    observed.sort_by_key(|it| std::cmp::Reverse(it.repeats));
    for one in observed.iter().take(MAX_OBSERVED) {
        let (at, times) = (place::in_brief(&one.location), counted(one.repeats, "time"));
        page.field("", format!("the loop at {at} was seen to repeat {times}"));
    }
    if !observed.is_empty() {
        page.field("", "other inputs may take longer; give each such loop's limit with --loop-bound FILE:LINE=N");
    }
}
