//! What `--count` follows: how much has been delivered, when, and how soon after each event.

use crate::Pin;
use brownout_units::Time;

/// The most points that are kept of a count over time.
const MAX_POINTS: usize = 256;

/// One count, which never goes down.
#[derive(Clone, Debug, Default)]
pub struct Count {
    /// The pin whose pulses it counts, if it does that.
    pub(crate) pin: Option<Pin>,
    /// What it has reached.
    pub total: u64,
    latest: Time,
    longest_gap: Time,
    points: Vec<(Time, u64)>,
    /// The least time from one point to the next.
    spacing: Time,
    /// For each input pin that changes with time.
    pub events: Vec<Events>,
}

/// The events on one input pin: each time that it leaves its first level.
///
/// One is served if the count grows before the next comes.
#[derive(Clone, Debug)]
pub struct Events {
    /// The pin.
    pub pin: Pin,
    /// How many have come.
    pub total: u64,
    /// How many of them were served.
    pub served: u64,
    /// The sum of the times from an event until it was served.
    pub latency: Time,
    /// The longest of those times.
    pub longest_latency: Time,
    /// The time of the latest event, if it has not been served.
    waiting: Option<Time>,
    /// When the next one comes.
    next: Time,
}

impl Events {
    pub(crate) fn new(pin: Pin, first: Time) -> Self {
        Self {
            pin,
            total: 0,
            served: 0,
            latency: Time::ZERO,
            longest_latency: Time::ZERO,
            waiting: None,
            next: first,
        }
    }

    /// Counts the events before `time`. `after` gives the event that follows a given one.
    pub(crate) fn catch_up(&mut self, time: Time, after: impl Fn(Pin, Time) -> Time) {
        while self.next < time {
            self.total += 1;
            self.waiting = Some(self.next);
            self.next = after(self.pin, self.next);
        }
    }

    fn serve(&mut self, time: Time) {
        if let Some(since) = self.waiting.take() {
            self.served += 1;
            self.latency += time - since;
            self.longest_latency = self.longest_latency.max(time - since);
        }
    }
}

impl Count {
    pub(crate) fn new(pin: Option<Pin>, events: Vec<Events>) -> Self {
        Self {
            pin,
            events,
            ..Self::default()
        }
    }

    pub(crate) fn grow(&mut self, by: u64, time: Time) {
        self.total += by;
        self.longest_gap = self.longest_gap(time);
        self.latest = time;
        self.events.iter_mut().for_each(|it| it.serve(time));
        // The last point is the latest growth, until that is far enough from the point before.
        if let [.., (before, _), (last, _)] = self.points[..]
            && last - before < self.spacing
        {
            self.points.pop();
        }
        self.points.push((time, self.total));
        if self.points.len() > MAX_POINTS {
            self.thin_out(Time(time.0 / (MAX_POINTS as u64 / 2) + 1));
        }
    }

    /// Keeps the last point in each span of `spacing`.
    fn thin_out(&mut self, spacing: Time) {
        let segments = (self.points).chunk_by(|a, b| a.0.0 / spacing.0 == b.0.0 / spacing.0);
        self.points = segments.map(|points| points[points.len() - 1]).collect();
        self.spacing = spacing;
    }

    /// The longest time without growth, from the start of the run up to `end`.
    pub fn longest_gap(&self, end: Time) -> Time {
        self.longest_gap.max(end - self.latest)
    }

    /// A sample of the times at which the count grew, each with its total then. The last time is
    /// always included.
    pub fn points(&self) -> &[(Time, u64)] {
        &self.points
    }
}
