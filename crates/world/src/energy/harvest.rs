//! The source of energy: constant power, or a recording.

use super::trace::{Measure, Trace, TraceConfig};
use super::{EnergyError, flow::Feed, require};
use brownout_units::{Time, Watts};
use std::{fmt, io, sync::Arc};

/// A source of energy over time. Clones share the recording.
#[derive(Clone)]
pub struct Harvest {
    trace: Arc<Trace>,
    measure: Measure,
    offset: Time,
    /// Whether the offset is the same for every seed.
    is_fixed: bool,
    repeats: bool,
}

/// The most rows that one look-up merges, so that it stays cheap however long a night lasts.
const MAX_MERGED_ROWS: usize = 4096;

/// The most rows that are searched for a crossing, which takes a few seconds.
const MAX_ROWS_AHEAD: u64 = 50_000_000;

/// The fraction of the golden ratio, in 64 bits. Any run of its multiples is spread evenly.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

impl Harvest {
    /// The same power for ever.
    pub fn constant(power: Watts) -> Self {
        Self::steady(1.0, Measure::WattsEach(power.0))
    }

    /// A source that gives this one's highest value for ever.
    pub(super) fn peak(&self) -> Self {
        Self::steady(self.trace.peak, self.measure)
    }

    fn steady(value: f32, measure: Measure) -> Self {
        Self {
            trace: Arc::new(Trace::of_watts(Time::NEVER, vec![value], None, Vec::new())),
            measure,
            offset: Time::ZERO,
            is_fixed: true,
            repeats: false,
        }
    }

    /// Reads a trace from a text file.
    ///
    /// # Errors
    /// As for [`Trace::read`] and [`Self::new`].
    pub fn read(file: impl io::Read, config: &TraceConfig) -> Result<Self, EnergyError> {
        Self::new(Arc::new(Trace::read(file, config)?), config)
    }

    /// Plays `trace`. Each row's value holds until the next row.
    ///
    /// # Errors
    /// If neither it nor `config` says what it measures, or they disagree.
    pub fn new(trace: Arc<Trace>, config: &TraceConfig) -> Result<Self, EnergyError> {
        let measure = trace.measure(config).map_err(EnergyError::Config)?;
        let (offset, length) = (config.offset.unwrap_or_default(), trace.timeline.end());
        require(
            offset < length,
            &format!("--trace-offset is {offset}, but the trace lasts {length}"),
        )?;
        let repeats = config.repeat.unwrap_or(true);
        Ok(Self {
            trace,
            measure,
            offset,
            is_fixed: config.offset.is_some() || !repeats,
            repeats,
        })
    }

    /// The source as a run with `seed` sees it. Seed 1 starts at the first row.
    pub fn for_seed(mut self, seed: u64) -> Self {
        if !self.is_fixed {
            let share = u128::from(seed.wrapping_sub(1).wrapping_mul(GOLDEN));
            self.offset = Time(((share * u128::from(self.trace.timeline.end().0)) >> 64) as u64);
        }
        self
    }

    /// The same light on a panel of another area, if it is a trace of irradiance.
    pub fn with_panel(mut self, area_cm2: f64) -> Option<Self> {
        let Measure::Panel { cm2, .. } = &mut self.measure else {
            return None;
        };
        *cm2 = area_cm2;
        Some(self)
    }

    /// When the source runs out; never, unless it is a trace that does not repeat.
    pub fn end(&self) -> Time {
        self.lap()
            .map_or(self.trace.timeline.end() - self.offset, |_| Time::NEVER)
    }

    /// What a result should say about how the trace was read, and where it starts.
    pub fn notes(&self) -> Vec<String> {
        let start = (!self.is_fixed && self.offset > Time::ZERO).then(|| {
            format!(
                "this seed starts {:.4} into the trace; --trace-offset chooses",
                self.offset
            )
        });
        self.trace.notes.iter().cloned().chain(start).collect()
    }

    /// Whether it offers the same for ever.
    pub fn is_constant(&self) -> bool {
        self.trace.values.len() == 1 && self.end() > Time::SECOND * 10_000_000_000
    }

    /// How far it is worth looking ahead: ten years, or fewer if they take too many rows.
    pub(super) fn horizon(&self) -> Time {
        let laps = (MAX_ROWS_AHEAD / self.trace.values.len() as u64).max(2);
        let decade = Time::SECOND * (3_650 * 86_400);
        self.lap().map_or(decade, |lap| decade.min(lap * laps))
    }

    /// The time after which it repeats, if it does.
    pub fn lap(&self) -> Option<Time> {
        self.repeats.then(|| self.trace.timeline.end())
    }

    /// The feed at `now`, and a later time until which it holds.
    pub(super) fn feed_at(&self, now: Time, efficiency: f64) -> (Feed, Time) {
        let Trace {
            timeline,
            values,
            delivered,
            ..
        } = &*self.trace;
        let ((value, converted), ends) = if now < self.end() {
            let position = Time(
                ((u128::from(now.0) + u128::from(self.offset.0)) % u128::from(timeline.end().0))
                    as u64,
            );
            let row = timeline.row_at(position);
            let rows = values[row..]
                .iter()
                .zip(&delivered.as_ref().unwrap_or(values)[row..]);
            let first = rows.clone().next().expect("the position lies in a row");
            let equal = rows.take(MAX_MERGED_ROWS).take_while(|&it| it == first);
            (
                (f64::from(*first.0), f64::from(*first.1)),
                now + (timeline.start(row + equal.count()) - position),
            )
        } else {
            ((0.0, 0.0), Time::NEVER)
        };
        let efficiency = if converted < value {
            efficiency * converted / value
        } else {
            efficiency
        };
        let power = |watts: f64| Feed::Power {
            delivered: watts * efficiency,
            wasted: watts * (1.0 - efficiency),
        };
        let feed = match self.measure {
            Measure::WattsEach(watts) => power(value * watts),
            Measure::Panel {
                watts_each_per_cm2,
                cm2,
            } => power(value * watts_each_per_cm2 * cm2),
            Measure::AcrossLoad { volts_each, load } => {
                power((value * volts_each).powi(2) / load.0)
            }
            Measure::BehindResistance {
                volts_each,
                resistance,
            } => Feed::Voltage {
                open: value * volts_each,
                resistance: resistance.0,
            },
        };
        (feed, ends)
    }
}

impl fmt::Debug for Harvest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Harvest({} rows)", self.trace.values.len())
    }
}
