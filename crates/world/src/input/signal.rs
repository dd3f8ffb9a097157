//! An input as a sequence of values, and what moves it from one to the next.

use super::Value;
use crate::{Source, garbage::mix, trace::Timeline};
use brownout_units::{Time, Volts};

#[derive(Clone)]
pub(crate) struct Signal {
    pub source: Source,
    pub values: Values,
    pub pace: Pace,
    /// Whether a list starts again after its last value.
    pub repeats: bool,
}

#[derive(Clone)]
pub(crate) enum Values {
    List(Vec<Value>),
    Random {
        min: Value,
        max: Value,
    },
    ShareOfSupply(f64),
    /// High from when the supply reaches `rises` until it is below `falls`.
    Supervisor {
        falls: Volts,
        rises: Volts,
    },
    /// Any value from 0 up to this one. A reading is 0 unless it is overridden.
    Open(Value),
}

#[derive(Clone)]
pub(crate) enum Pace {
    /// Each reading takes the next value.
    Reading,
    /// Each value lasts this long.
    Period(Time),
    /// Each value starts at its own time.
    Recorded(Timeline),
}

impl Signal {
    /// The number of values, unless they go on for ever.
    pub fn length(&self) -> Option<u64> {
        match &self.values {
            Values::List(values) if !self.repeats => Some(values.len() as u64),
            Values::List(values) if values.is_empty() => Some(0),
            _ => None,
        }
    }

    /// The position in the sequence at `time`, if time is what moves it.
    pub fn step_at(&self, time: Time) -> Option<u64> {
        match &self.pace {
            Pace::Reading => None,
            Pace::Period(period) => Some(time.0 / period.0),
            Pace::Recorded(timeline) => {
                let time = time - timeline.delay;
                let (laps, within) = (time.0 / timeline.end().0, time.0 % timeline.end().0);
                Some(laps * timeline.rows() as u64 + timeline.row_at(Time(within)) as u64)
            }
        }
    }

    /// When `step` begins, if time is what moves it.
    pub fn start_of(&self, step: u64) -> Option<Time> {
        match &self.pace {
            Pace::Reading => None,
            Pace::Period(period) => Some(*period * step),
            Pace::Recorded(timeline) => {
                let rows = timeline.rows() as u64;
                Some(
                    timeline.delay
                        + timeline.end() * (step / rows)
                        + timeline.start((step % rows) as usize),
                )
            }
        }
    }

    pub fn value(&self, step: u64, seed: u64, supply: Volts) -> Value {
        match self.values {
            Values::List(ref values) => {
                let length = values.len() as u64;
                let index = if self.repeats {
                    step % length
                } else {
                    step.min(length - 1)
                };
                values[index as usize]
            }
            Values::Random { min, max } => {
                let share = (mix(seed, step) >> 11) as f64 / (1u64 << 53) as f64;
                if self.is_analog() {
                    Value(min.0 + share * (max.0 - min.0))
                } else {
                    Value(min.0 + (share * (max.0 - min.0 + 1.0)).floor())
                }
            }
            Values::ShareOfSupply(share) => Value(supply.0 * share),
            // The world keeps a supervisor's level.
            Values::Open(_) | Values::Supervisor { .. } => Value(0.0),
        }
    }

    pub fn share(&self) -> Option<f64> {
        match self.values {
            Values::ShareOfSupply(share) => Some(share),
            _ => None,
        }
    }

    pub fn follows_supply(&self) -> bool {
        matches!(
            self.values,
            Values::ShareOfSupply(_) | Values::Supervisor { .. }
        )
    }

    fn is_analog(&self) -> bool {
        matches!(self.source, Source::Adc(_) | Source::Comparator(_))
    }

    /// Whether the config allows it more than one value.
    pub fn varies(&self) -> bool {
        match &self.values {
            Values::List(values) => values.iter().any(|value| *value != values[0]),
            Values::Random { min, max } => min != max,
            Values::ShareOfSupply(_) | Values::Supervisor { .. } => false,
            Values::Open(_) => true,
        }
    }

    /// At most `limit` of its values, evenly spread from the least to the greatest, and whether
    /// those are all.
    pub fn allowed(&self, limit: usize) -> (Vec<Value>, bool) {
        let all: Vec<Value> = match self.values {
            Values::List(ref values) => {
                let mut values = values.clone();
                values.sort_by(|a, b| a.0.total_cmp(&b.0));
                values.dedup();
                values
            }
            Values::Random { min, max } if self.is_analog() && min != max => {
                let step = (max.0 - min.0) / (limit.max(2) - 1) as f64;
                let spread = (0..limit).map(|n| Value((min.0 + step * n as f64).min(max.0)));
                return (spread.collect(), false);
            }
            Values::Random { min, max } => {
                let (width, steps) = (max.0 - min.0, limit.max(2) as f64 - 1.0);
                let step = (width / steps).max(1.0);
                let spread = (0..limit).map(|n| Value(min.0 + (step * n as f64).round()));
                let within = spread.take_while(|value| *value <= max);
                return (within.collect(), width < limit as f64);
            }
            Values::Open(max) => {
                let values = Values::Random {
                    min: Value(0.0),
                    max,
                };
                return Self {
                    values,
                    ..self.clone()
                }
                .allowed(limit);
            }
            Values::ShareOfSupply(_) | Values::Supervisor { .. } => return (Vec::new(), false),
        };
        if all.len() <= limit {
            return (all, true);
        }
        let spread = (0..limit).map(|n| all[n * (all.len() - 1) / (limit.max(2) - 1)]);
        (spread.collect(), false)
    }
}
