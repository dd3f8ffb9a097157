//! The wording of findings about the outside world, and of how inputs are used.

use super::excerpt::Mark;
use super::wording::variable;
use crate::energy::seconds;
use crate::page::Page;
use crate::place;
use brownout_study::{Account, Action, Breach, Finding, Hop, InputUse};

const STEPS: [&str; 9] = [
    "step 1", "step 2", "step 3", "step 4", "step 5", "step 6", "step 7", "step 8", "step 9",
];

/// What happened.
pub(super) fn title(finding: &Finding, account: &Account) -> String {
    let it = variable(finding);
    match &account.breach {
        Breach::Leftover { input } => {
            format!("{it} is left from an attempt that read another value of `{input}`")
        }
        Breach::MostRecent { age_seconds } => format!(
            "{it} is declared most-recent, but is used after an outage, {} old",
            seconds(*age_seconds)
        ),
        Breach::LongTerm => {
            format!("{it} is declared long-term, but is acted on before a checkpoint keeps it")
        }
        Breach::MaxAge {
            age_seconds,
            limit_seconds,
        } => format!(
            "{it} is {} old when it is used; its max-age is {}",
            seconds(*age_seconds),
            seconds(*limit_seconds)
        ),
        Breach::Group { group, earlier } => {
            format!("`{earlier}` and {it}, of the group `{group}`, are read in different boots")
        }
        Breach::Repeated => format!("output to {it} is sent again after a failure"),
        Breach::NotIdempotent { first, second } => format!(
            "{it} is declared idempotent, but its replay sends {} in place of {first}",
            second.as_deref().unwrap_or("nothing")
        ),
        Breach::CutOff => format!("output to {it} is cut off by a failure, and never sent again"),
        Breach::Lost => format!("{it} is relied on after a failure has reset it"),
    }
}

/// What to do next.
pub(super) fn advice(finding: &Finding, account: &Account) -> &'static str {
    match account.breach {
        Breach::Leftover { .. } => {
            "take a checkpoint just after reading the input, or write the same variables on every path"
        }
        Breach::MostRecent { .. } => {
            "read the input after the checkpoint, with none between reading and using it"
        }
        Breach::LongTerm => "take a checkpoint between reading the input and using it",
        Breach::MaxAge { .. } => "read the input closer to its use, with no checkpoint between",
        Breach::Group { .. } => "read the whole group with no checkpoint between",
        Breach::Repeated => {
            "make a repeat harmless, as with a number by which the receiver drops duplicates, and then add `idempotent = true` to the config under the output's name, as in [outputs.\"uart.UCA0\"]"
        }
        Breach::NotIdempotent { .. } => {
            "work out what to send, take a checkpoint, and then send it"
        }
        Breach::CutOff => "wait until the last byte has left before the checkpoint",
        Breach::Lost if finding.address.is_none() => {
            "set the chip up on every boot, or in `on_restore`; if it keeps its power, give it `separate-power = true`; if the register is only a command, `set-up = false`"
        }
        Breach::Lost if finding.checkpoint.is_none() => "set the peripheral up on every boot",
        Breach::Lost => {
            "set it up again in `on_restore`, finish the operation before the checkpoint, or use a strategy that saves peripherals"
        }
    }
}

pub(crate) fn label(hop: &Hop) -> String {
    let what = hop.what.as_deref();
    match (hop.action, what.unwrap_or_default()) {
        (Action::Read, reading) => format!("reads {reading}"),
        (Action::Store, "") => "stores it".to_owned(),
        (Action::Store, name) => format!("stores it in `{name}`"),
        (Action::Branch, _) => "branches on it".to_owned(),
        (Action::Address, _) => "computes an address from it".to_owned(),
        (Action::Send, _) => format!("sends {}", what.unwrap_or("it")),
        (Action::Exit, _) => "exits with it".to_owned(),
        (Action::Leave, "") => "writes FRAM, and power fails".to_owned(),
        (Action::Leave, name) => format!("writes `{name}`, and power fails"),
        (Action::Reread, reading) => format!("the replay reads {reading}"),
        (Action::Write, "") => "the replay writes FRAM".to_owned(),
        (Action::Write, name) => format!("the replay writes `{name}`"),
        (Action::Resend, output) => format!("the replay sends {output}"),
        (Action::SetUp, name) => format!("sets `{name}` before the failure"),
        (Action::Rely, _) => "relies on it after the failure".to_owned(),
    }
}

/// Each step from the cause to the effect, numbered. The last is the primary mark, and so comes first.
pub(super) fn marks<'a>(finding: &'a Finding, account: &'a Account) -> Vec<Mark<'a>> {
    let step = |(index, hop): (usize, &'a Hop)| {
        let (role, label) = match (account.way.len(), STEPS.get(index)) {
            (2.., Some(&step)) => (step, format!("{}. {}", index + 1, label(hop))),
            _ => ("step", label(hop)),
        };
        let location = &hop.location;
        Mark {
            role,
            location,
            label,
        }
    };
    let resume = finding.checkpoint.as_ref().map(|location| Mark {
        role: "resume",
        location,
        label: "execution resumes here".to_owned(),
    });
    let steps = account.way.iter().enumerate().map(step);
    steps.rev().chain(resume).collect()
}

/// Adds a line on how each input is in fact used.
pub(crate) fn inputs(page: &mut Page, inputs: &[InputUse]) {
    let line = |used: &InputUse| {
        let policy = match (used.most_recent, used.long_term) {
            (false, false) => return format!("`{}` is read, but never used", used.input),
            (true, false) => "most-recent (only before the next checkpoint)",
            (false, true) => "long-term (only after a checkpoint)",
            (true, true) => "both most-recent and long-term (before and after a checkpoint)",
        };
        let ends = used.way.first().zip(used.way.last());
        let way = ends.map(|(from, to)| {
            format!(
                ", from {} to {}",
                place::in_brief(&from.location),
                place::in_brief(&to.location)
            )
        });
        let steers = if used.steers {
            "; a branch or an address depends on it"
        } else {
            ""
        };
        format!(
            "`{}` is used as {policy}; up to {} old{}{steers}",
            used.input,
            seconds(used.oldest_seconds),
            way.unwrap_or_default()
        )
    };
    page.lines("input", inputs.iter().map(line));
}
