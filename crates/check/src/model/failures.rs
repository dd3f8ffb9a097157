//! The cycles at which power is made to fail: one for each class of cycles with the same future.
//!
//! After a failure, the future depends only on durable state. So one failure is tried at the start
//! of each edge, and one after each change to FRAM or to the world within it.
//!
//! Reduction `dead_writes`: a failure after a write leads to the same state as a failure before it,
//! except for the bytes written. Those bytes are dead there unless the replay reads them before
//! writing them. If they are dead, the later failure needs no replay.
//!
//! Reduction `known_anomalies`: once a failure point is known to be wrong, the same point in a
//! later iteration of a loop is counted but not replayed. It must have the same checkpoint, the
//! same points in its edge and the same points after it. A proof is impossible by then anyway.

use super::choice::{Choice, Failure, Point};
use brownout_judge::{Finding, Judge};
use brownout_search::{Location, Offer, Price};
use brownout_units::{Address, Cycles, hash_of};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// The failures of one edge, in order. Each comes with the locations in which its state differs
/// from the previous failure's, if that is the only difference.
#[derive(Default)]
pub(super) struct Failures(Vec<(Failure, Option<Range<Location>>)>);

impl Failures {
    pub(super) fn add(&mut self, cycle: Cycles, point: Point, changes: Option<Range<Location>>) {
        let is_hazard = changes.is_some();
        match self.0.last_mut() {
            Some((last, only)) if last.cycle >= cycle => *only = None,
            _ => self.0.push((
                Failure {
                    cycle,
                    point,
                    later: 0,
                    is_hazard,
                },
                changes,
            )),
        }
    }

    /// Drops the last failure if it is at `cycle` or later, since the next edge begins with a
    /// failure of its own.
    pub(super) fn end_before(&mut self, cycle: Cycles) {
        if self.0.len() > 1 {
            self.0.pop_if(|(last, _)| last.cycle >= cycle);
        }
    }

    /// The failures as offers. Each would resume from the checkpoint at `site`.
    pub(super) fn offers(
        mut self,
        site: Option<Address>,
        skips_dead_writes: bool,
    ) -> impl Iterator<Item = Offer<Choice>> {
        let mut seen = FxHashSet::default();
        let points = self.0.iter().map(|(failure, _)| failure.point);
        let points = Vec::from_iter(points.filter(|&point| seen.insert(point)));
        let mut later = hash_of(&(site, points));
        seen.clear();
        for (failure, _) in self.0.iter_mut().rev() {
            failure.later = later;
            if seen.insert(failure.point) {
                later = later.wrapping_add(hash_of(&failure.point));
            }
        }
        self.0.into_iter().map(move |(failure, changes)| Offer {
            choice: Choice {
                failure: Some(failure),
                ..Choice::default()
            },
            price: Price::Failure,
            changes: changes.filter(|_| skips_dead_writes),
        })
    }
}

/// Whether `point` follows the write that is to blame for `anomaly`, or a copy of that statement.
pub(super) fn blames(anomaly: &Finding, point: Point, judge: &Judge) -> bool {
    let place = brownout_judge::Location::of(judge.setup.firmware(), point.pc);
    (anomaly.write.as_ref()).is_some_and(|write| write.origin() == place.origin())
}

/// The failure points that are known to be wrong.
#[derive(Default)]
pub(super) struct KnownFailures {
    /// For each point, the indices of its anomalies and how often it was met.
    points: FxHashMap<Point, (Vec<usize>, u64)>,
    /// Each point with each [`Failure::later`] that it was met with.
    contexts: FxHashSet<(Point, u64)>,
}

impl KnownFailures {
    pub(super) fn is_wrong(&self, point: Point) -> bool {
        self.points.contains_key(&point)
    }

    /// Whether confirming a failure in this context can show nothing new: the context is known, or
    /// its point is the very write that is to blame.
    pub(super) fn explains(&self, context: (Point, u64), anomalies: &[Finding]) -> bool {
        let is_blamed = |&index: &usize| {
            anomalies[index]
                .write
                .as_ref()
                .is_some_and(|it| it.pc == context.0.pc)
        };
        let shown = self.points.get(&context.0).map(|(shown, _)| shown);
        self.contexts.contains(&context)
            || shown.is_some_and(|it| it.is_empty() || it.iter().any(is_blamed))
    }

    /// Whether any known point has shown the anomaly with this index.
    pub(super) fn has_shown(&self, anomaly: usize) -> bool {
        self.points
            .values()
            .any(|(shown, _)| shown.contains(&anomaly))
    }

    /// Whether `failure` is known to be wrong in this same context. If so, counts another instance.
    pub(super) fn repeats(&mut self, failure: &Failure) -> bool {
        let is_known = self.contexts.contains(&(failure.point, failure.later));
        if is_known {
            self.add((failure.point, failure.later), Vec::new());
        }
        is_known
    }

    pub(super) fn add(&mut self, context: (Point, u64), anomalies: Vec<usize>) {
        self.contexts.insert(context);
        let (shown, count) = self.points.entry(context.0).or_default();
        shown.extend(anomalies);
        *count += 1;
    }

    /// Sets each anomaly's instances: how often the points after its write were met, or the count
    /// of its most frequent point if that is larger.
    pub(super) fn count_instances(&self, anomalies: &mut [Finding], judge: &Judge) {
        for (index, anomaly) in anomalies.iter_mut().enumerate() {
            let (mut of_write, mut most) = (0, anomaly.instances);
            for (&point, (shown, count)) in &self.points {
                if shown.contains(&index) {
                    of_write += count * u64::from(blames(anomaly, point, judge));
                    most = most.max(*count);
                }
            }
            anomaly.instances = most.max(of_write);
        }
    }
}
