//! The capacitor's equation, C dV/dt = inflow(V) - drain, solved while nothing else changes.

/// What the source offers, in SI units.
#[derive(Clone, Copy, Debug)]
pub(super) enum Feed {
    /// Power that reaches the capacitor, and the power that the converter wastes meanwhile.
    Power { delivered: f64, wasted: f64 },
    /// A voltage behind a resistance and an ideal diode.
    Voltage { open: f64, resistance: f64 },
}

/// A span of time with one feed and one drain.
#[derive(Clone, Copy)]
pub(super) struct Flow {
    pub feed: Feed,
    pub capacitance: f64,
    pub drain: f64,
}

/// The voltage at the end of a span, and its integral over the span.
pub(super) struct Course {
    pub volts: f64,
    pub volt_seconds: f64,
}

/// `s - (1 - exp(-s))`, which cancels for small `s` if it is computed as written.
fn lag(s: f64) -> f64 {
    if s < 1e-3 {
        s * s * (0.5 - s * (1.0 / 6.0 - s * (1.0 / 24.0 - s / 120.0)))
    } else {
        s + (-s).exp_m1()
    }
}

impl Flow {
    /// The current from the source at `volts`.
    pub fn inflow(self, volts: f64) -> f64 {
        match self.feed {
            Feed::Power { delivered: 0.0, .. } => 0.0,
            Feed::Power { delivered, .. } => delivered / volts,
            Feed::Voltage { open, resistance } => (open - volts).max(0.0) / resistance,
        }
    }

    /// The seconds from `from` to `to`; infinite if the voltage never gets there.
    pub fn time(self, from: f64, to: f64) -> f64 {
        let (change, net) = (to - from, self.inflow(to) - self.drain);
        if change == 0.0 {
            return 0.0;
        } else if change * net <= 0.0 {
            return f64::INFINITY;
        }
        self.capacitance
            * match self.feed {
                Feed::Power { delivered: 0.0, .. } => change / net,
                Feed::Power { delivered, .. } if self.drain == 0.0 => {
                    change * (from + to) / (2.0 * delivered)
                }
                Feed::Power { delivered, .. } => {
                    let settled = delivered / self.drain;
                    let s = (change / (settled - to)).ln_1p();
                    (settled * lag(s) - from * (-s).exp_m1()) / self.drain
                }
                Feed::Voltage { resistance, .. } => {
                    resistance * (change / (net * resistance)).ln_1p()
                }
            }
    }

    /// A step so short that four terms of the Taylor series are good to a few parts in 10^9.
    #[inline]
    pub fn short_course(self, from: f64, seconds: f64) -> Option<Course> {
        let Feed::Power { delivered, .. } = self.feed else {
            return None;
        };
        let per_volt = 1.0 / from;
        let scale = seconds / self.capacitance * per_volt;
        // The relative change that the source alone would make, and the net one.
        let a = delivered * per_volt * scale;
        let f = a - self.drain * scale;
        (a + self.drain * scale < 1.0 / 128.0).then(|| {
            let second = -0.5 * a * f;
            let third = a * f * (2.0 * f + a) * (1.0 / 6.0);
            let fourth = -a * f * (6.0 * f * f + 8.0 * a * f + a * a) * (1.0 / 24.0);
            let mean = 1.0 + 0.5 * f + second * (1.0 / 3.0) + 0.25 * third + 0.2 * fourth;
            Course {
                volts: from + from * (f + second + third + fourth),
                volt_seconds: from * seconds * mean,
            }
        })
    }

    /// The course over `seconds`, in which the voltage must stay in the equation's range.
    pub fn course(self, from: f64, seconds: f64) -> Course {
        let c = self.capacitance;
        let (volts, volt_seconds) = match self.feed {
            Feed::Power { delivered: 0.0, .. } => {
                let to = from - self.drain * seconds / c;
                (to, 0.5 * (from + to) * seconds)
            }
            Feed::Power { delivered, .. } if self.drain == 0.0 => {
                let to = (from * from + 2.0 * delivered * seconds / c).sqrt();
                (
                    to,
                    seconds * (to * to + to * from + from * from) / (1.5 * (to + from)),
                )
            }
            Feed::Power { delivered, .. } => {
                let settled = delivered / self.drain;
                let s = settling(from, settled, self.drain * seconds / c);
                let change = (from - settled) * (-s).exp_m1();
                let volt_seconds = if s < 1e-3 {
                    // Simpson's rule for C V^2 / I over s, where the closed form would cancel.
                    let middle = from + (from - settled) * (-0.5 * s).exp_m1();
                    let squares = from * from + 4.0 * middle * middle + (from + change).powi(2);
                    c / self.drain * s * squares / 6.0
                } else {
                    settled * seconds - c / self.drain * change * (from + 0.5 * change)
                };
                (from + change, volt_seconds)
            }
            Feed::Voltage { open, resistance } => {
                let (gap, constant) = (open - self.drain * resistance - from, resistance * c);
                let s = seconds / constant;
                (
                    from - gap * (-s).exp_m1(),
                    from * seconds + gap * constant * lag(s),
                )
            }
        };
        Course {
            volts,
            volt_seconds,
        }
    }

    /// The energy that the source offers over `seconds`, and the part lost on the way in. The
    /// voltage starts at `from` and, if `held`, stays there.
    #[inline]
    pub fn harvest(self, from: f64, seconds: f64, held: bool) -> (f64, f64) {
        match self.feed {
            Feed::Power { delivered, wasted } => ((delivered + wasted) * seconds, wasted * seconds),
            Feed::Voltage { open, resistance } => {
                // The current is steady + fading * exp(-t / RC).
                let steady = if held { self.inflow(from) } else { self.drain };
                let fading = self.inflow(from) - steady;
                let constant = resistance * self.capacitance;
                let fade = |rate: f64| -(-rate * seconds / constant).exp_m1() * constant / rate;
                let charge = steady * seconds + fading * fade(1.0);
                let squares = steady * (charge + fading * fade(1.0)) + fading * fading * fade(2.0);
                (open * charge, resistance * squares)
            }
        }
    }
}

/// Under constant power V = settled + (from - settled) exp(-s), where ds/dt = I / CV. This finds
/// `s` from `drained` = It/C. The function is monotonic with one curvature, so Newton converges.
fn settling(from: f64, settled: f64, drained: f64) -> f64 {
    let mut s = (drained / from).min((2.0 * drained / settled).sqrt() + drained / settled);
    for _ in 0..200 {
        let moved = -(-s).exp_m1();
        let step =
            (settled * lag(s) + from * moved - drained) / (from * (-s).exp() + settled * moved);
        s -= step;
        if step.abs() <= 1e-11 * s {
            break;
        }
    }
    s
}
