//! Compares the declared outputs of firmware with its own runtime with the continuous run's. Whole
//! streams are compared, since nothing says which output a failure abandoned.

use crate::finding::Breach;
use crate::judge::{Stream, only_repeats};
use crate::observer::{Context, Emission, Violation};
use brownout_sim::Relevance;
use brownout_units::hash_of;
use std::collections::BTreeSet;

fn contents(sent: &[&Emission]) -> Vec<u64> {
    sent.iter().map(|sent| hash_of(&sent.content)).collect()
}

/// The first difference between `ours` and the continuous run's `theirs`, unless it is only an
/// allowed repeat.
fn compare(ours: &[&Emission], theirs: &[&Emission], is_idempotent: bool) -> Option<Violation> {
    let pairs = ours.iter().zip(theirs);
    let agreed = pairs.take_while(|(a, b)| a.content == b.content).count();
    let (expected, actual) = (theirs.get(agreed), ours.get(agreed));
    let sent = actual.or(expected)?;
    let boots: Vec<_> = ours
        .chunk_by(|a, b| a.boot == b.boot)
        .map(contents)
        .collect();
    let stream = Stream {
        items: contents(theirs),
        ..Stream::default()
    };
    let breach = match (only_repeats(&boots, &stream), is_idempotent) {
        (true, true) => return None,
        (false, _) if ours.len() < theirs.len() => Breach::CutOff,
        (false, true) => Breach::NotIdempotent {
            first: expected.map_or("nothing".into(), |sent| sent.words()),
            second: actual.map(|sent| sent.words()),
        },
        (_, false) => Breach::Repeated,
    };
    Some(sent.violation(breach, None))
}

/// How `emissions` differ from the `continuous` run's, on each output that is part of the result.
/// Text is left to the verdict, which compares it already.
pub(super) fn unlike_continuous(
    emissions: &[Emission],
    continuous: &[Emission],
    context: &Context,
) -> Vec<Violation> {
    let world = context.simulation.world();
    let sinks = emissions.iter().chain(continuous).map(|sent| sent.sink);
    let sinks =
        sinks.filter(|&sink| context.relevance(sink) == Relevance::Result && !sink.is_text());
    let difference = |sink| {
        let [ours, theirs]: [Vec<_>; 2] =
            [emissions, continuous].map(|all| all.iter().filter(|it| it.sink == sink).collect());
        compare(&ours, &theirs, world.is_idempotent(sink))
    };
    BTreeSet::from_iter(sinks)
        .into_iter()
        .filter_map(difference)
        .collect()
}
