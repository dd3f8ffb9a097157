//! The wording for a failure that firmware with its own runtime does not survive.

use super::excerpt::Mark;
use crate::place;
use brownout_study::{Crash, Finding, Store};

/// The write after which a failure does harm, if one is to blame.
fn blamed_write<'a>(finding: &Finding, crash: &'a Crash) -> Option<&'a Store> {
    crash
        .landed
        .last()
        .filter(|_| finding.address.is_some() && finding.outside.is_none())
}

/// `` `head` was written (log.c:61) ``, or what it was set to if `other` is the same variable.
fn written(store: &Store, other: Option<&Store>) -> String {
    let (name, place) = (&store.variable, place::line(&store.location));
    match other.is_some_and(|other| other.variable == *name) {
        true => format!("`{name}` was set to {} ({place})", store.new),
        false => format!("`{name}` was written ({place})"),
    }
}

/// The cause, unless none was found.
pub(super) fn cause(finding: &Finding) -> Option<String> {
    let crash = finding.crash.as_ref()?;
    let Some(blamed_write) = blamed_write(finding, crash) else {
        return crash
            .chip
            .as_ref()
            .map(|when| format!("power failed {when}"));
    };
    if let Some(Store {
        variable, location, ..
    }) = &crash.unread
    {
        return Some(format!(
            "`{variable}` is saved ({}), but is not read after the reboot",
            place::line(location)
        ));
    }
    let after = written(blamed_write, crash.awaited.as_ref());
    Some(match (&crash.torn, &crash.awaited) {
        (Some(torn), _) => {
            format!(
                "power failed in the middle of a write to `{}` ({})",
                torn.variable,
                place::line(&blamed_write.location)
            )
        }
        (_, Some(awaited)) => format!(
            "power failed after {after} and before {}",
            written(awaited, Some(blamed_write))
        ),
        _ if crash.awaits_output => {
            format!("power failed after {after} and before the output that follows had left")
        }
        _ => format!(
            "power failed after {after}, and the reboot neither undoes nor completes that update"
        ),
    })
}

/// What to do about that cause.
pub(super) fn advice(finding: &Finding) -> Option<String> {
    let crash = finding
        .crash
        .as_ref()
        .filter(|_| finding.outside.is_none())?;
    let Some(Store { variable: name, .. }) = blamed_write(finding, crash) else {
        if crash.chip.is_some() {
            return Some("keep the old data until the new is complete: write it elsewhere (in flash or EEPROM, to another sector or page), and then switch to it with one write that cannot tear".into());
        }
        let is_false_at_once = crash.failure == 1 && crash.landed.is_empty();
        let is_invariant = finding
            .effect
            .iter()
            .any(|it| it.actual.starts_with("the invariant"));
        return Some(match is_false_at_once && is_invariant {
            true => "the invariant fails even on FRAM as it was first programmed; it has to return a value other than 0 if all is well".into(),
            false => "add --trace to the replay, and look for set-up or volatile state that the reboot does not bring back".into(),
        });
    };
    if let Some(Store { variable, .. }) = &crash.unread {
        return Some(format!(
            "read `{variable}` back after the reboot, and restore the state that it holds"
        ));
    }
    Some(match (&crash.torn, &crash.awaited) {
        (Some(_), _) => format!(
            "only a 16-bit write is atomic: narrow `{name}`, or keep two copies and switch between them with one word"
        ),
        (_, Some(awaited)) if awaited.variable == *name => {
            format!(
                "let start-up code recover from this value of `{name}`, or keep it out of FRAM until it is final"
            )
        }
        (
            _,
            Some(Store {
                variable: other, ..
            }),
        ) => format!(
            "`{name}` and `{other}` have to change as one: write a flag or an index only after all that it stands for, or derive one from the other, or build the new state in a second copy and switch to it with one word"
        ),
        _ if crash.awaits_output => format!(
            "write `{name}` only once the output has left, and let the receiver drop duplicates"
        ),
        _ => format!(
            "make the code after the reboot safe for this value of `{name}`, or commit it with one word once the rest is written"
        ),
    })
}

/// The places to point at, the primary one first. There are none if no write is to blame.
pub(super) fn marks(finding: &Finding) -> Option<Vec<Mark<'_>>> {
    let crash = finding.crash.as_ref()?;
    let Some(blamed_write) = blamed_write(finding, crash) else {
        let places = [
            ("write", Some(&crash.failed_at), "power fails here"),
            ("end", crash.broke_at.as_ref(), "the run goes wrong here"),
        ];
        let marks = places.into_iter().filter_map(|(role, location, label)| {
            Some(Mark {
                role,
                location: location?,
                label: label.into(),
            })
        });
        return crash.chip.as_ref().map(|_| marks.collect());
    };
    let change = |it: &Store| format!("`{}` from {} to {}", it.variable, it.old, it.new);
    let misread = crash.misread.as_ref();
    let places = [
        (
            "write",
            finding.write.as_ref(),
            Some(format!(
                "written before the failure: {}",
                change(blamed_write)
            )),
        ),
        (
            "missed",
            crash.awaited.as_ref().map(|it| &it.location),
            crash
                .awaited
                .as_ref()
                .map(|it| format!("not yet written: {}", change(it))),
        ),
        (
            "read",
            finding.read.as_ref(),
            misread.map(|it| {
                format!(
                    "after the reboot, `{}` is {}, not {}",
                    it.variable, it.value, it.instead
                )
            }),
        ),
        (
            "end",
            crash.broke_at.as_ref(),
            Some("the run goes wrong here".into()),
        ),
    ];
    let mark = |(role, location, label): (_, Option<_>, Option<_>)| {
        Some(Mark {
            role,
            location: location?,
            label: label?,
        })
    };
    Some(places.into_iter().filter_map(mark).collect())
}

/// Where power failed and what that left, each under a name.
pub(crate) fn notes(finding: &Finding) -> Vec<(&'static str, String)> {
    let Some(crash) = &finding.crash else {
        return Vec::new();
    };
    let list = |stores: &[Store]| {
        let store = |it: &Store| {
            format!(
                "`{}` = {} ({})",
                it.variable,
                it.new,
                place::line(&it.location)
            )
        };
        (!stores.is_empty()).then(|| Vec::from_iter(stores.iter().map(store)).join(", "))
    };
    let callers = crash
        .failed_at
        .callers
        .iter()
        .map(|it| format!(", called from {}", place::line(it)));
    let is_unexplained =
        finding.address.is_none() && finding.outside.is_none() && crash.chip.is_none();
    let cause = match is_unexplained {
        true => Some("no single write to FRAM makes the difference".into()),
        false => cause(finding).filter(|_| finding.diverging().is_some()),
    };
    let count = finding
        .witness
        .as_ref()
        .map_or(1, |it| it.split(',').count());
    let which = (count > 1).then(|| format!("number {} of {count}, ", crash.failure));
    let torn = crash.torn.as_ref();
    let notes = [
        ("cause", cause),
        (
            "failure",
            Some(format!(
                "{}at {}{}",
                which.unwrap_or_default(),
                place::line(&crash.failed_at),
                String::from_iter(callers)
            )),
        ),
        (
            "chip",
            crash
                .chip
                .as_ref()
                .filter(|_| finding.address.is_some())
                .map(|when| format!("power failed {when}")),
        ),
        (
            "chip",
            (crash.busy_chip.as_ref()).map(|it| {
                format!("{it}; a busy chip ignores commands, so wait for it after each boot")
            }),
        ),
        ("written", list(&crash.landed)),
        ("next writes", list(&crash.pending)),
        (
            "torn",
            torn.map(|it| {
                format!(
                    "`{}` is left at {}, on its way from {} to {}",
                    it.variable, it.value, it.old, it.new
                )
            }),
        ),
    ];
    notes
        .into_iter()
        .filter_map(|(name, text)| Some((name, text?)))
        .collect()
}
