//! The energy store, between a source and a load that is a current sink.

use super::flow::{Course, Feed, Flow};
use super::{CapacitorConfig, EnergyError, Harvest, Ledger};
use brownout_units::{Amperes, Coulombs, Joules, Time, Volts};

/// A capacitor and its source at one moment. Cloning takes constant time.
#[derive(Clone, Debug)]
pub struct Capacitor {
    config: CapacitorConfig,
    harvest: Harvest,
    now: Time,
    volts: f64,
    feed: Feed,
    feed_ends: Time,
    ledger: Ledger,
}

/// The most laps of a looping trace that are spent on showing that a threshold is never reached.
const PROBES: usize = 12;

/// The voltages at which to stop.
#[derive(Clone, Copy)]
struct Window {
    low: f64,
    high: f64,
}

impl Window {
    const OPEN: Self = Self {
        low: f64::NEG_INFINITY,
        high: f64::INFINITY,
    };

    fn is_left(self, volts: f64) -> bool {
        volts <= self.low || volts >= self.high
    }
}

impl Capacitor {
    /// The capacitor at the start of a run.
    ///
    /// # Errors
    /// If a figure is out of range, or the thresholds are out of order.
    pub fn new(config: &CapacitorConfig, harvest: Harvest) -> Result<Self, EnergyError> {
        config.check()?;
        let (feed, feed_ends) = harvest.feed_at(Time::ZERO, config.efficiency);
        let (now, volts, ledger) = (Time::ZERO, config.initial.0, Ledger::default());
        Ok(Self {
            config: *config,
            harvest,
            now,
            volts,
            feed,
            feed_ends,
            ledger,
        })
    }

    /// Replaces the source with one that gives its peak for ever.
    pub fn feed_at_peak(&mut self) {
        self.harvest = self.harvest.peak();
        (self.feed, self.feed_ends) = self.harvest.feed_at(self.now, self.config.efficiency);
    }

    /// Its figures.
    pub fn config(&self) -> &CapacitorConfig {
        &self.config
    }

    /// Its source.
    pub fn harvest(&self) -> &Harvest {
        &self.harvest
    }

    /// The time within which a crossing has to come, if it is to count.
    pub fn horizon(&self) -> Time {
        self.harvest.horizon()
    }

    /// How long the source stays as it is, at least.
    pub fn steady_for(&self) -> Time {
        (self.feed_ends - self.now).min(self.horizon())
    }

    /// Its voltage.
    #[inline]
    pub fn voltage(&self) -> Volts {
        Volts(self.volts)
    }

    /// The time since the run began.
    #[inline]
    pub fn now(&self) -> Time {
        self.now
    }

    /// Where the energy has gone so far.
    #[inline]
    pub fn ledger(&self) -> Ledger {
        let squares = self.volts.powi(2) - self.config.initial.0.powi(2);
        Ledger {
            stored: Joules(0.5 * self.config.capacitance.0 * squares),
            ..self.ledger
        }
    }

    /// Takes `charge` at once, or all that there is, and gives the energy that it carried.
    pub fn draw(&mut self, charge: Coulombs) -> Joules {
        let charge = charge.0.min(self.volts * self.config.capacitance.0);
        let before = self.volts;
        self.volts = (before - charge / self.config.capacitance.0).max(0.0);
        let energy = Coulombs(charge) * Volts(0.5 * (before + self.volts));
        self.ledger.consumed += energy;
        energy
    }

    /// Lets `duration` pass under `load`, whatever the voltage does, and gives the energy consumed.
    #[inline]
    pub fn advance(&mut self, duration: Time, load: Amperes) -> Joules {
        let (before, end) = (self.ledger.consumed, self.now + duration);
        if end <= self.feed_ends && self.glide(duration.seconds(), load, Window::OPEN) {
            self.now = end;
        } else {
            self.walk(end, load, Window::OPEN);
        }
        self.ledger.consumed - before
    }

    /// How long it takes under `load` to fall to `low` or rise to `high`, if not beyond `horizon`.
    /// It is rounded up to a nanosecond; a `high` above the clamp is never reached.
    pub fn time_until(
        &self,
        low: Volts,
        high: Volts,
        load: Amperes,
        horizon: Time,
    ) -> Option<Time> {
        let mut ahead = self.clone();
        let window = Window {
            low: low.0,
            high: high.0,
        };
        ahead
            .walk(self.now + horizon, load, window)
            .then(|| ahead.now - self.now)
    }

    /// Charges with no load up to the `on` threshold. Returns false if that takes longer than
    /// `horizon`.
    pub fn recharge(&mut self, horizon: Time) -> bool {
        let window = Window {
            high: self.config.on.0,
            ..Window::OPEN
        };
        self.walk(self.now + horizon, Amperes::ZERO, window)
    }

    /// Whether it is at `level` or below, now or before it has charged again.
    pub fn sinks_to(&self, level: Volts) -> bool {
        self.voltage() <= level
            || self.config.leakage > Amperes::ZERO && {
                let (mut ahead, window) = (
                    self.clone(),
                    Window {
                        low: level.0,
                        high: self.config.on.0,
                    },
                );
                ahead.walk(self.now + self.horizon(), Amperes::ZERO, window)
                    && ahead.voltage() < self.config.off
            }
    }

    /// Whether the voltage is sure never to reach `threshold` under `load`.
    ///
    /// Two voltage curves on the same source never cross. So it is enough to find a starting
    /// voltage between here and the threshold that one lap of the source neither takes to the
    /// threshold nor leaves nearer to it.
    pub fn never_reaches(&self, threshold: Volts, load: Amperes) -> bool {
        let lap = self.harvest.lap().unwrap_or(self.horizon());
        let (mut near, mut far) = (self.volts, threshold.0);
        let rises = far > near;
        let window = match rises {
            true => Window {
                high: far,
                ..Window::OPEN
            },
            false => Window {
                low: far,
                ..Window::OPEN
            },
        };
        let mut volts = near;
        for _ in 0..PROBES {
            let mut probe = Self {
                volts,
                ..self.clone()
            };
            if probe.walk(self.now + lap, load, window) {
                far = volts;
            } else if probe.volts == volts || (probe.volts < volts) == rises {
                return true;
            } else {
                near = volts;
            }
            volts = near.midpoint(far);
        }
        false
    }

    /// If the period from now to `later` left the voltage unchanged, repeats that period for as
    /// long as the source stays the same. Returns the number of repeats.
    pub fn repeat(&mut self, later: &Self) -> u64 {
        let period = later.now - self.now;
        if later.volts != self.volts || period == Time::ZERO || self.feed_ends == Time::NEVER {
            return 0;
        }
        let times = (self.feed_ends - self.now).0 / period.0;
        if times > 0 {
            let earlier = std::mem::replace(&mut self.ledger, later.ledger);
            self.ledger.repeat_since(earlier, (times - 1) as f64);
            self.now += period * times;
        }
        times
    }

    /// Advances until `end`, or until the voltage leaves `window`. Returns whether it left.
    fn walk(&mut self, end: Time, load: Amperes, window: Window) -> bool {
        let mut lap_start = (self.now, self.volts, self.ledger);
        while !window.is_left(self.volts) && self.now < end {
            if self.now >= self.feed_ends {
                if let Some(lap) = self
                    .harvest
                    .lap()
                    .filter(|&lap| self.now - lap_start.0 >= lap)
                {
                    // A lap of a looping trace that ends as it began repeats for ever.
                    if self.now - lap_start.0 == lap && (self.volts - lap_start.1).abs() < 1e-13 {
                        let laps = (end - self.now).0 / lap.0;
                        self.ledger.repeat_since(lap_start.2, laps as f64);
                        self.now += lap * laps;
                    }
                    lap_start = (self.now, self.volts, self.ledger);
                }
                (self.feed, self.feed_ends) =
                    self.harvest.feed_at(self.now, self.config.efficiency);
            }
            let segment = end.min(self.feed_ends) - self.now;
            if self.glide(segment.seconds(), load, window) {
                self.now += segment;
            } else {
                let spent = self.solve(segment.seconds(), load, window);
                let spent = Time((spent * Time::SECOND.0 as f64).ceil() as u64).min(segment);
                self.now += if window.is_left(self.volts) {
                    spent
                } else {
                    segment
                };
            }
        }
        window.is_left(self.volts)
    }

    #[inline]
    fn flow(&self, load: Amperes) -> Flow {
        let (capacitance, drain) = (self.config.capacitance.0, load.0 + self.config.leakage.0);
        Flow {
            feed: self.feed,
            capacitance,
            drain,
        }
    }

    /// The fast path for the usual case: a short step that meets no boundary.
    #[inline]
    fn glide(&mut self, seconds: f64, load: Amperes, window: Window) -> bool {
        let (flow, clamp) = (self.flow(load), self.config.clamp.0);
        let course = flow.short_course(self.volts, seconds);
        let course = course.filter(|course| course.volts <= clamp && !window.is_left(course.volts));
        course
            .map(|course| self.book(flow, load, seconds, &course, false))
            .is_some()
    }

    /// Follows the present feed from boundary to boundary, and gives the seconds spent.
    fn solve(&mut self, seconds: f64, load: Amperes, window: Window) -> f64 {
        // Counted apart, since subtracting from a horizon of years would lose microseconds.
        let (mut spent, mut left) = (0.0, seconds);
        let clamp = self.config.clamp.0;
        while left > 0.0 && !window.is_left(self.volts) {
            let (mut flow, from, mut floor) = (self.flow(load), self.volts, 0.0);
            if let Feed::Voltage { open, .. } = flow.feed
                && from > open
            {
                (flow.feed, floor) = (
                    Feed::Power {
                        delivered: 0.0,
                        wasted: 0.0,
                    },
                    open,
                );
            }
            let net = flow.inflow(from) - flow.drain;
            let boundary = if net > 0.0 {
                window.high.min(clamp)
            } else {
                window.low.max(floor)
            };
            if net == 0.0 || from == boundary {
                self.book(
                    flow,
                    load,
                    left,
                    &Course {
                        volts: from,
                        volt_seconds: from * left,
                    },
                    true,
                );
                self.ledger.clamp += Joules(net.max(0.0) * from * left);
                return seconds;
            }
            let arrival = flow.time(from, boundary);
            let step = arrival.min(left);
            let mut course = flow.course(from, step);
            let within = course.volts.clamp(from.min(boundary), from.max(boundary));
            course.volts = if arrival <= left { boundary } else { within };
            self.book(flow, load, step, &course, false);
            left -= step;
            spent += step;
        }
        spent
    }

    #[inline]
    fn book(&mut self, flow: Flow, load: Amperes, seconds: f64, course: &Course, held: bool) {
        let (offered, lost) = flow.harvest(self.volts, seconds, held);
        self.ledger.harvested += Joules(offered);
        self.ledger.converter += Joules(lost);
        let taken = load.0 * course.volt_seconds;
        let heat = (load.0 * self.config.sag(load).0 * seconds).min(taken);
        self.ledger.consumed += Joules(taken - heat);
        self.ledger.esr += Joules(heat);
        self.ledger.leakage += Joules(self.config.leakage.0 * course.volt_seconds);
        self.volts = course.volts;
    }
}
