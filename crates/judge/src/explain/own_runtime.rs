//! The declared outputs of firmware with its own runtime, where nothing tells what is abandoned.

use crate::finding::Breach;
use crate::judge::{Stream, only_repeats};
use crate::observer::{Emission, Incident, Scene};
use brownout_sim::Regard;
use brownout_units::hash_of;
use std::collections::BTreeSet;

fn contents(sent: &[&Emission]) -> Vec<u64> {
    sent.iter().map(|sent| hash_of(&sent.content)).collect()
}

/// Where `ours` parts from `theirs`, the continuous run's, unless that is allowed.
fn compare(ours: &[&Emission], theirs: &[&Emission], is_idempotent: bool) -> Option<Incident> {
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
    Some(sent.incident(breach, None))
}

/// How `emissions` differ from the `continuous` run's, for each output that is part of the result.
/// Text is part of the result, and is compared there.
pub(super) fn unlike_continuous(
    emissions: &[Emission],
    continuous: &[Emission],
    scene: &Scene,
) -> Vec<Incident> {
    let world = scene.simulation.world();
    let sinks = emissions.iter().chain(continuous).map(|sent| sent.sink);
    let sinks = sinks.filter(|&sink| scene.regard(sink) == Regard::Result && !sink.is_text());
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
