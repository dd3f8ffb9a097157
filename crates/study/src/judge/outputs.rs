//! How the declared outputs of two runs differ, where a strategy tells what was abandoned.

use crate::Difference;
use brownout_world::{Sink, Tally};
use std::collections::BTreeSet;

pub(super) fn differences(run: &[Tally], reference: &[Tally]) -> Vec<Difference> {
    let sinks: BTreeSet<_> = run.iter().chain(reference).map(|it| it.sink).collect();
    let of = |sink| {
        let [ours, theirs] = [run, reference].map(|all| all.iter().find(|it| it.sink == sink));
        let (what, actual, continuous) = difference(sink, ours, theirs)?;
        Some(Difference {
            what,
            actual,
            continuous,
        })
    };
    sinks.into_iter().filter_map(of).collect()
}

fn difference(
    sink: Sink,
    ours: Option<&Tally>,
    theirs: Option<&Tally>,
) -> Option<(String, String, String)> {
    let figures =
        |tally: Option<&Tally>| tally.map_or((0, 0, 0), |it| (it.count, it.doubtful, it.digest));
    let ((count, doubtful, digest), (expected, _, right)) = (figures(ours), figures(theirs));
    let has_right_count = (count..=count + doubtful).contains(&expected);
    if has_right_count && digest == right {
        let [is_on, should_be] = [ours, theirs].map(|tally| tally.is_some_and(|it| it.is_driven));
        let what = format!("the last level of {sink}");
        return (is_on && !should_be).then(|| (what, "high".into(), "low".into()));
    }
    let items = match sink {
        Sink::Port(_) => "byte",
        Sink::Pin(_) => "pulse",
        Sink::Function(_) => "call",
    };
    let [sent, due] = [ours, theirs].map(|tally| tally.map(Tally::first_items).unwrap_or_default());
    let first = (1..).zip(sent.iter().zip(&due)).find(|(_, (a, b))| a != b);
    Some(match first {
        Some((number, (sent, due))) => (
            format!("{items} {number} to {sink}"),
            sink.words(sent),
            sink.words(due),
        ),
        None if has_right_count => (
            format!("the hash of the {items}s to {sink}"),
            format!("{digest:x}"),
            format!("{right:x}"),
        ),
        None => (
            format!("the number of {items}s to {sink}"),
            count.to_string(),
            expected.to_string(),
        ),
    })
}
