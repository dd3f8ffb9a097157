//! The source of energy: constant power, or a recording.

use super::{EnergyError, flow::Feed, is_share, require};
use crate::trace::{self, Layout, Purpose, Timeline};
use brownout_units::{Ohms, Time, Volts, Watts};
use serde::{Deserialize, Serialize};
use std::{fmt, io, sync::Arc};

/// How to read a trace. Each key is also an option, `--trace-KEY`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TraceConfig {
    /// The unit of the values, in place of the header's.
    pub unit: Option<String>,
    /// The time from one row to the next, in place of the time column.
    pub period: Option<Time>,
    /// The unit of the time column, in place of the header's.
    pub time_unit: Option<String>,
    /// The column of values, by name or counted from 1.
    pub column: Option<String>,
    /// The resistor across which a voltage was recorded.
    pub load: Option<Ohms>,
    /// The resistance behind which a voltage charges the capacitor.
    pub resistance: Option<Ohms>,
    /// The panel's area in square centimetres.
    pub panel_cm2: Option<f64>,
    /// The share of irradiance that the panel turns into power.
    pub panel_efficiency: Option<f64>,
    /// How far into the trace the run begins.
    pub offset: Option<Time>,
    /// Whether the trace starts again at its end, as it does by default.
    pub repeat: Option<bool>,
}

/// What a trace's values measure, and how they become a feed.
#[derive(Clone, Copy)]
enum Measure {
    WattsEach(f64),
    AcrossLoad { volts_each: f64, load: Ohms },
    BehindResistance { volts_each: f64, resistance: Ohms },
}

impl TraceConfig {
    fn measure(&self, unit: &str) -> Result<Measure, EnergyError> {
        let refuse = |problem: String| Err(EnergyError::Config(problem));
        let (one, per) = unit.split_once('/').unwrap_or((unit, ""));
        // Headings come in capitals, and in small letters.
        let one = format!(
            "1{}",
            one.trim()
                .to_lowercase()
                .replace('w', "W")
                .replace('v', "V")
        );
        let square_metres = match per
            .trim()
            .replace('^', "")
            .replace('²', "2")
            .to_lowercase()
            .as_str()
        {
            "m2" => Some(1.0),
            "cm2" => Some(1e-4),
            _ => None,
        };
        match (one.parse::<Watts>(), one.parse::<Volts>(), square_metres) {
            _ if unit.starts_with('M') => refuse(format!("the trace's unit {unit:?} may mean milli or mega; give it with --trace-unit")),
            (Ok(watts), _, None) if per.is_empty() => Ok(Measure::WattsEach(watts.0)),
            (Ok(watts), _, Some(square_metres)) => match (self.panel_cm2, self.panel_efficiency) {
                (Some(area), Some(share)) if area > 0.0 && area <= 1e6 && is_share(share) => {
                    Ok(Measure::WattsEach(watts.0 / square_metres * area * 1e-4 * share))
                }
                _ => refuse("a trace of irradiance needs --trace-panel-cm2 (above 0) and --trace-panel-efficiency (above 0, at most 1)".into()),
            },
            (_, Ok(Volts(volts_each)), _) if one.ends_with('V') && per.is_empty() => match (self.load, self.resistance) {
                (Some(load), None) if load.0 >= 1e-3 => Ok(Measure::AcrossLoad { volts_each, load }),
                (None, Some(resistance)) if resistance.0 >= 1e-3 => Ok(Measure::BehindResistance { volts_each, resistance }),
                _ => refuse("a trace of voltage needs one resistance above 0: --trace-load if it was recorded across a resistor, or --trace-resistance if it is a source behind one".into()),
            },
            _ if unit.contains(char::REPLACEMENT_CHARACTER) => refuse(format!("the trace's unit {unit:?} is not UTF-8; save the file as UTF-8, or give the unit with --trace-unit")),
            _ => refuse(format!("the trace's unit {unit:?} is not a power, a voltage or an irradiance; set --trace-unit to W, mW, uW, V, mV, W/m2 or the like")),
        }
    }
}

/// A source of energy over time. Clones share the recording.
#[derive(Clone)]
pub struct Harvest(Arc<Recording>);

struct Recording {
    timeline: Timeline,
    values: Vec<f32>,
    peak: f32,
    measure: Measure,
    offset: Time,
    repeats: bool,
    negative_rows: usize,
}

/// The most rows that one look-up merges, so that it stays cheap however long a night lasts.
const MAX_MERGED_ROWS: usize = 4096;

/// The most rows that are searched for a crossing, which takes a few seconds.
const MAX_ROWS_AHEAD: u64 = 50_000_000;

impl Harvest {
    /// The same power for ever.
    pub fn constant(power: Watts) -> Self {
        Self::steady(1.0, Measure::WattsEach(power.0))
    }

    /// Its highest value for ever.
    pub(super) fn peak(&self) -> Self {
        Self::steady(self.0.peak, self.0.measure)
    }

    fn steady(value: f32, measure: Measure) -> Self {
        Self(Arc::new(Recording {
            timeline: Timeline::regular(1, Time::NEVER),
            values: vec![value],
            peak: value,
            measure,
            offset: Time::ZERO,
            repeats: false,
            negative_rows: 0,
        }))
    }

    /// Reads a trace. Each row's value holds until the next row.
    ///
    /// # Errors
    /// If the file is malformed, or neither it nor `config` says what it measures.
    pub fn read(file: impl io::Read, config: &TraceConfig) -> Result<Self, EnergyError> {
        let layout = Layout {
            purpose: Purpose::Harvest,
            period: config.period,
            time_unit: config.time_unit.as_deref(),
            column: config.column.as_deref(),
        };
        let (mut values, mut negative_rows) = (Vec::new(), 0);
        let (timeline, unit) = trace::read(file, layout, |value| {
            negative_rows += usize::from(value < 0.0);
            values.push(value.max(0.0) as f32);
        })?;
        let unit = config.unit.clone().or(unit).unwrap_or_default();
        require(
            !unit.is_empty(),
            "the trace does not state its unit; give it with --trace-unit (W, mW, uW, V, mV, W/m2, ...)",
        )?;
        let (offset, length) = (config.offset.unwrap_or_default(), timeline.end());
        require(
            offset < length,
            &format!("--trace-offset is {offset}, but the trace lasts {length}"),
        )?;
        let (measure, repeats) = (config.measure(&unit)?, config.repeat.unwrap_or(true));
        Ok(Self(Arc::new(Recording {
            timeline,
            peak: values.iter().copied().fold(0.0, f32::max),
            values,
            measure,
            offset,
            repeats,
            negative_rows,
        })))
    }

    /// When the source runs out; never, unless it is a trace that does not repeat.
    pub fn end(&self) -> Time {
        self.lap()
            .map_or(self.0.timeline.end() - self.0.offset, |_| Time::NEVER)
    }

    /// What a result should say about how the trace was read.
    pub fn note(&self) -> Option<String> {
        let (negative, rows) = (self.0.negative_rows, self.0.values.len());
        (negative > 0).then(|| {
            format!("negative values count as no power ({negative} of the trace's {rows} rows)")
        })
    }

    /// Whether it offers the same for ever.
    pub fn is_constant(&self) -> bool {
        self.0.values.len() == 1 && self.end() > Time::SECOND * 10_000_000_000
    }

    /// How far it is worth looking ahead: ten years, or fewer if they take too many rows.
    pub(super) fn horizon(&self) -> Time {
        let laps = (MAX_ROWS_AHEAD / self.0.values.len() as u64).max(2);
        let decade = Time::SECOND * (3_650 * 86_400);
        self.lap().map_or(decade, |lap| decade.min(lap * laps))
    }

    /// The time after which it repeats, if it does.
    pub fn lap(&self) -> Option<Time> {
        self.0.repeats.then(|| self.0.timeline.end())
    }

    /// The feed at `now`, and a later time until which it holds.
    pub(super) fn feed_at(&self, now: Time, efficiency: f64) -> (Feed, Time) {
        let Recording {
            timeline,
            values,
            measure,
            offset,
            ..
        } = &*self.0;
        let (value, ends) = if now < self.end() {
            let position = Time(
                ((u128::from(now.0) + u128::from(offset.0)) % u128::from(timeline.end().0)) as u64,
            );
            let row = timeline.row_at(position);
            let equal = values[row..]
                .iter()
                .take(MAX_MERGED_ROWS)
                .take_while(|&&value| value == values[row]);
            (
                f64::from(values[row]),
                now + (timeline.start(row + equal.count()) - position),
            )
        } else {
            (0.0, Time::NEVER)
        };
        let power = |watts: f64| Feed::Power {
            delivered: watts * efficiency,
            wasted: watts * (1.0 - efficiency),
        };
        let feed = match *measure {
            Measure::WattsEach(watts) => power(value * watts),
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
        write!(f, "Harvest({} rows)", self.0.values.len())
    }
}
