//! Tracks how far each output has got, in firmware whose state repeats. Two points in an output are
//! equivalent if they are as many whole periods apart as the work at those points is.

use crate::endless::Bounds;
use brownout_judge::{Judge, Stream, committed_text, endless};
use brownout_sim::{Event, Simulation};
use brownout_units::{Time, hash_of};
use brownout_world::{Sent, Sink};
use rustc_hash::FxHashMap;

/// For each output that `is_wanted`, a hash of everything sent to it. Text is `None`.
pub(super) fn digests(
    simulation: &Simulation,
    is_wanted: impl Fn(Option<Sink>) -> bool,
) -> impl Iterator<Item = (Option<Sink>, u64)> {
    let (world, options) = (simulation.world(), simulation.setup().options());
    // The world's running hash includes all text, so it serves only if none is left out.
    let is_plain = simulation.setup().plan().is_some()
        && options.ignore_output.is_empty()
        && options.ignore.is_empty()
        && options.invariants.is_empty();
    let text = is_wanted(None).then(|| match is_plain {
        true => (None, world.text_digest()),
        false => (
            None,
            hash_of(&Vec::from_iter(
                committed_text(simulation).0.iter().map(Sent::item),
            )),
        ),
    });
    let tallies = world
        .tallies()
        .iter()
        .filter(move |it| is_wanted(Some(it.sink)));
    tallies
        .map(|it| (Some(it.sink), hash_of(&(it.sink, it.count, it.digest))))
        .chain(text)
}

#[derive(Default)]
pub(super) struct Phases {
    /// Maps each digest of the continuous run to the first digest after which the output continues
    /// in the same way, and the periods between the two.
    earliest: FxHashMap<u64, (u64, u64)>,
    /// For each output, the items in one period.
    periods: FxHashMap<Option<Sink>, u32>,
}

impl Phases {
    pub(super) fn new(judge: &Judge, bounds: Option<&Bounds>) -> Self {
        let mut phases = Self::default();
        let Some((bounds, (first, length))) = bounds.and_then(|it| Some((it, it.period?))) else {
            return phases;
        };
        let sinks = Vec::from_iter(judge.reference.sinks().map(Some).chain([None]));
        let mut simulation = Simulation::new(judge.setup.clone(), &judge.continuous);
        simulation.world_mut().attend_to_exchanges(true);
        let is_exact = |sink: Option<Sink>| {
            sink.is_some() || judge.setup.plan().is_some() || !judge.reference.may_repeat_text()
        };
        let mut histories: FxHashMap<_, Vec<u64>> = FxHashMap::default();
        // Each output's number of digests and of items, at the start and at the end of the first
        // period.
        let (mut marks, mut exchanges) = (Vec::new(), u64::MAX);
        while endless::go_on(&mut simulation, Time::NEVER, &mut ()) != Event::Ended {
            if std::mem::replace(&mut exchanges, simulation.world().exchanges()) != exchanges {
                for (sink, digest) in digests(&simulation, is_exact) {
                    let history = histories.entry(sink).or_default();
                    history.extend((history.last() != Some(&digest)).then_some(digest));
                }
            }
            let count = simulation.arrivals()[bounds.marker.goal];
            if marks.len() < 2 && count == first + length * marks.len() as u64 {
                let so_far = |sink| {
                    (
                        histories.get(sink).map_or(0, Vec::len),
                        Stream::sent(&simulation, *sink).items.len() as u32,
                    )
                };
                marks.push(Vec::from_iter(sinks.iter().map(so_far)));
            }
        }
        let [before, after] = &marks[..] else {
            return phases;
        };
        for ((sink, before), after) in sinks.iter().zip(before).zip(after) {
            phases.periods.insert(*sink, after.1 - before.1);
            let history = histories.remove(sink).unwrap_or_default();
            let (start, length) = (before.0.saturating_sub(1), after.0 - before.0);
            for index in (start + length..history.len()).filter(|_| length > 0) {
                (phases.earliest).insert(
                    history[index],
                    (
                        history[start + (index - start) % length],
                        ((index - start) / length) as u64,
                    ),
                );
            }
        }
        phases
    }

    /// The first digest of `sink` that is equivalent to `digest`. If `sink` is sent something in
    /// each period, also the periods between the two.
    pub(super) fn earliest_like(&self, sink: Option<Sink>, digest: u64) -> (u64, Option<u64>) {
        let (earliest, turns) = self.earliest.get(&digest).copied().unwrap_or((digest, 0));
        (earliest, (self.items_per_period(sink) > 0).then_some(turns))
    }

    /// Whether any output is sent something in each period.
    pub(super) fn is_periodic(&self) -> bool {
        self.periods.values().any(|&items| items > 0)
    }

    pub(super) fn items_per_period(&self, sink: Option<Sink>) -> u32 {
        self.periods.get(&sink).copied().unwrap_or(0)
    }
}
