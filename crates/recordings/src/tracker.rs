//! Trackers, which choose the voltage at which a harvester is held.

use std::str::FromStr;

use crate::curve::{Curve, Point};
use crate::rows::Rows;

/// How the operating point on an I-V curve is chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tracker {
    /// `cv:2V`: a constant voltage, in volts.
    ConstantVoltage(f64),
    /// `voc:80%`: a share, between 0 and 1, of the open-circuit voltage. Nothing is harvested
    /// while that is measured.
    OpenCircuit(f64),
    /// `perturb`: perturb and observe, which steps the voltage and turns back when power falls.
    Perturb,
    /// `optimal`: the maximum power point of every curve.
    Optimal,
}

impl FromStr for Tracker {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let quantity = |text: &str, unit: &str, divisor: f64| {
            let number: f64 = text.strip_suffix(unit)?.trim().parse().ok()?;
            (number.is_finite() && number > 0.0).then_some(number / divisor)
        };
        match text.split_once(':').unwrap_or((text, "")) {
            ("perturb", "") => Ok(Self::Perturb),
            ("optimal", "") => Ok(Self::Optimal),
            ("cv", volts) => quantity(volts, "mV", 1e3)
                .or_else(|| quantity(volts, "V", 1.0))
                .map(Self::ConstantVoltage)
                .ok_or_else(|| format!("`{text}` needs a voltage above 0, as in `cv:2V`")),
            ("voc", share) => quantity(share, "%", 100.0)
                .filter(|&share| share < 1.0)
                .map(Self::OpenCircuit)
                .ok_or_else(|| {
                    format!("`{text}` needs a share between 0% and 100%, as in `voc:80%`")
                }),
            _ => Err(format!(
                "`{text}` is not a tracker: use `cv:2V`, `voc:80%`, `perturb` or `optimal`"
            )),
        }
    }
}

/// How often the open-circuit voltage is measured, and for how long, in seconds.
#[derive(Clone, Copy)]
pub(crate) struct Sampling {
    pub interval: f64,
    pub pause: f64,
}

impl Sampling {
    /// Shepherd's timing for a generic tracker, as opposed to that of a particular chip.
    pub const GENERIC: Self = Self {
        interval: 0.1,
        pause: 0.0012,
    };
}

/// Shepherd's settings for perturb and observe, which starts halfway up its range.
const PERTURB_SECONDS: f64 = 0.018;
const PERTURB_MOST_VOLTS: f64 = 5.0;
const RETREAT_STEPS: f64 = 4.0;

/// A tracker at work. Its times are counted in samples.
pub(crate) struct Tracking {
    tracker: Tracker,
    interval: u64,
    pause: u64,
    /// How far the present interval has run.
    phase: u64,
    set_volts: f64,
    /// The next perturbation if power rises, in steps of the curve. `last_watts` is the power to
    /// beat.
    stride: f64,
    last_watts: f64,
}

impl Tracking {
    pub fn new(tracker: Tracker, sampling: Sampling, period_nanoseconds: u64) -> Self {
        let samples = |seconds: f64| (seconds * 1e9 / period_nanoseconds as f64).round() as u64;
        let (interval, pause) = match tracker {
            Tracker::OpenCircuit(_) => (samples(sampling.interval), samples(sampling.pause)),
            Tracker::Perturb => (samples(PERTURB_SECONDS), 0),
            Tracker::ConstantVoltage(_) | Tracker::Optimal => (u64::MAX, 0),
        };
        Self {
            tracker,
            interval: interval.max(pause + 1),
            pause,
            phase: 0,
            set_volts: PERTURB_MOST_VOLTS / 2.0,
            stride: 1.0,
            last_watts: 0.0,
        }
    }

    /// Like Shepherd's, perturb and observe takes its first step as the second sweep of `length`
    /// samples ends, if its interval is longer. In changing light, its whole path depends on that.
    pub fn after_two_sweeps(mut self, length: u64) -> Self {
        if self.tracker == Tracker::Perturb && 2 * length < self.interval {
            self.phase = self.interval - 2 * length + 1;
        }
        self
    }

    /// Harvests into `rows` from a curve that holds for `samples` samples.
    pub fn follow(&mut self, curve: Curve, mut samples: u64, rows: &mut Rows) {
        while samples > 0 {
            let (point, until) = if self.phase < self.pause {
                (Point::default(), self.pause)
            } else {
                (self.operating_point(curve), self.interval)
            };
            let taken = samples.min(until - self.phase);
            rows.push_point(point, taken);
            samples -= taken;
            self.phase = (self.phase + taken) % self.interval;
        }
    }

    fn operating_point(&mut self, curve: Curve) -> Point {
        let is_due = self.phase == self.pause;
        match self.tracker {
            Tracker::Optimal => return curve.best(),
            Tracker::ConstantVoltage(volts) => self.set_volts = volts,
            Tracker::OpenCircuit(share) if is_due => self.set_volts = share * curve.open_volts(),
            Tracker::Perturb if is_due => self.perturb(curve),
            Tracker::OpenCircuit(_) | Tracker::Perturb => {}
        }
        curve.at(self.set_volts)
    }

    /// The step doubles from the second gain in a row, so growing light can lead it off the peak.
    fn perturb(&mut self, curve: Curve) {
        let watts = curve.at(self.set_volts).watts();
        let steps = if watts > self.last_watts {
            let steps = self.stride;
            self.stride *= 2.0;
            steps
        } else if watts > 0.0 {
            self.stride = -self.stride.signum();
            self.stride
        } else {
            // Beyond the open circuit there is no slope to climb.
            self.stride = 1.0;
            -RETREAT_STEPS
        };
        self.last_watts = watts;
        let step_volts = curve.resolution_volts();
        let wanted = self.set_volts + steps * step_volts;
        self.set_volts = wanted.min(PERTURB_MOST_VOLTS).max(step_volts);
        if self.set_volts != wanted {
            self.stride = (self.set_volts - wanted).signum();
        }
    }
}
