//! What a run has delivered, by `--count` and `--require`.

use brownout_sim::{End, Simulation};
use brownout_world::Events;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// One count in one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CountReport {
    /// What it reached.
    pub total: u64,
    /// That over the time of the run, outages included.
    pub per_second: f64,
    /// The longest time without growth. The start and the end of the run bound a gap too.
    pub longest_gap_seconds: f64,
    /// The least total that `--require` asks for.
    pub required: Option<u64>,
    /// For each input pin that changes with time.
    pub events: BTreeMap<String, EventReport>,
    /// Up to 256 pairs of seconds and the total by then.
    pub history: Vec<(f64, u64)>,
}

/// The events on an input pin: each time that it leaves its first level.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EventReport {
    /// Those after which the count grew before the next one came.
    pub served: u64,
    /// The others.
    pub missed: u64,
    /// The mean time until it grew.
    pub mean_latency_seconds: Option<f64>,
    /// The longest.
    pub longest_latency_seconds: Option<f64>,
}

impl CountReport {
    /// The counts of a run that has ended. A run that crashed, stalled or waits for ever delivers
    /// nothing for the rest of its time.
    pub(crate) fn all(ended: &Simulation) -> BTreeMap<String, Self> {
        let options = ended.setup().options();
        let rest = options.duration.filter(|_| {
            ended
                .end()
                .is_some_and(|end| end.is_broken() || matches!(end, End::Waiting(_)))
        });
        let end = rest.unwrap_or_default().max(ended.time());
        let report = |(index, name): (usize, &String)| {
            let count = ended.world().count(index, end);
            let asked = options.requirements.iter().filter(|it| it.count == *name);
            let report = Self {
                total: count.total,
                per_second: count.total as f64 / end.seconds().max(1e-9),
                longest_gap_seconds: count.longest_gap(end).seconds(),
                required: asked.map(|it| it.least).max(),
                events: (count.events.iter())
                    .map(|it| (it.pin.to_string(), EventReport::of(it)))
                    .collect(),
                history: (count.points().iter())
                    .map(|&(time, total)| (time.seconds(), total))
                    .collect(),
            };
            (name.clone(), report)
        };
        options.counts.iter().enumerate().map(report).collect()
    }

    /// Whether it falls short of what is required.
    pub fn is_unmet(&self) -> bool {
        self.required.is_some_and(|least| self.total < least)
    }
}

impl EventReport {
    fn of(events: &Events) -> Self {
        let is_served = events.served > 0;
        Self {
            served: events.served,
            missed: events.total - events.served,
            mean_latency_seconds: is_served
                .then(|| events.latency.seconds() / events.served as f64),
            longest_latency_seconds: is_served.then(|| events.longest_latency.seconds()),
        }
    }
}
