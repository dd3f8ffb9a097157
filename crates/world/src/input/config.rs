//! The `[inputs]` table of a config, and the signals that it describes.

use super::signal::{Pace, Signal, Values};
use super::{Declaration, Policy, Value};
use crate::trace::{self, Layout, Purpose, Quantity};
use crate::{Pin, Source, garbage::mix};
use brownout_units::{Time, Volts};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::{collections::BTreeMap, io};

/// Every configured input, by name.
pub type InputsConfig = BTreeMap<Source, InputConfig>;

/// One input. It has exactly one of `value`, `values`, `text`, `random`, `share`, `rises-at` and `csv`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct InputConfig {
    /// A constant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    /// A list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<Vec<Value>>,
    /// A list of bytes, as UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The least and greatest value of a uniform source, drawn from the run's seed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub random: Option<Vec<Value>>,
    /// The share of the supply voltage that a divider gives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share: Option<f64>,
    /// For a pin that a supervisor drives: the supply voltage at which it goes high.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rises_at: Option<Volts>,
    /// The one below which it goes low again; the same if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub falls_at: Option<Volts>,
    /// A file of values over time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub csv: Option<PathBuf>,
    /// The file's column of values, by name or counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// The unit of the file's time column, in place of the header's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_unit: Option<String>,
    /// How long each value lasts. Without it, each reading takes the next value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub period: Option<Time>,
    /// Whether the values start again after the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<bool>,
    /// When a reading may be used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<Policy>,
    /// How old a reading may be when it is used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_age: Option<Time>,
    /// A name that it shares with the inputs that have to be read in the same boot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

/// An input that cannot be set up as configured.
#[derive(Debug, thiserror::Error)]
#[error("input {input}: {problem}")]
pub struct InputError {
    /// The input.
    pub input: Source,
    problem: String,
}

/// The signals of all inputs, which every run of a study shares.
#[derive(Clone, Default)]
pub struct Inputs {
    pub(crate) entries: Vec<Input>,
    declarations: Vec<Declaration>,
}

#[derive(Clone)]
pub(crate) struct Input {
    pub signal: Signal,
    pub varies: bool,
    /// Makes its random values independent of those of other inputs, and of which other inputs
    /// there are.
    pub salt: u64,
}

impl Input {
    fn new(signal: Signal) -> Self {
        let name = signal.source.to_string();
        Self {
            varies: signal.varies(),
            salt: name.bytes().fold(0, |salt, byte| mix(salt, byte.into())),
            signal,
        }
    }

    pub fn depends_on_time(&self) -> bool {
        let is_timed = !matches!(self.signal.pace, Pace::Reading);
        let is_uart = matches!(self.signal.source, Source::Uart(_));
        is_timed && (self.varies || is_uart) || self.signal.follows_supply()
    }
}

impl Inputs {
    /// Checks `config`, and reads each CSV file from what `open` gives.
    ///
    /// # Errors
    /// If keys conflict, a value does not suit its input, or a file cannot be read.
    pub fn new<R: io::Read>(
        config: &InputsConfig,
        mut open: impl FnMut(Source, &Path) -> io::Result<R>,
    ) -> Result<Self, InputError> {
        let declarations = Declaration::all(config);
        let declarations =
            declarations.map_err(|(input, problem)| InputError { input, problem })?;
        let signals = config
            .iter()
            .zip(&declarations)
            .filter(|(_, declared)| declared.has_signal);
        let entries = signals.map(|((&input, config), _)| {
            let signal = config.signal(input, |path| open(input, path));
            let signal = signal.map_err(|problem| InputError { input, problem })?;
            Ok(Input::new(signal))
        });
        Ok(Self {
            entries: entries.collect::<Result<_, _>>()?,
            declarations,
        })
    }

    /// The most that a pin of any part may be given.
    pub const HIGHEST_VOLTAGE: Volts = Volts(3.6);

    pub(crate) fn open(&mut self, source: Source) -> bool {
        let highest = match source {
            _ if self.find(source).is_some() => return false,
            Source::Adc(_) => Self::HIGHEST_VOLTAGE.0,
            Source::Pin(_) => 1.0,
            Source::Spi(_) | Source::I2c(..) => 255.0,
            Source::Comparator(_) | Source::Uart(_) | Source::Function(_) | Source::Chip(_) => {
                return false;
            }
        };
        let values = Values::Open(Value(highest));
        self.entries.push(Input::new(Signal {
            source,
            values,
            pace: Pace::Reading,
            repeats: false,
        }));
        self.declarations.push(Declaration {
            source,
            has_signal: true,
            policy: None,
            max_age: None,
            group: None,
        });
        true
    }

    /// What the config calls `source`, which need not name its unit.
    pub fn name_for(&self, source: Source) -> Option<Source> {
        Some(self.entries[self.find(source)?].signal.source)
    }

    /// Whether the config lists the values of `source`, and does not give a range.
    pub fn is_listed(&self, source: Source) -> bool {
        (self.find(source))
            .is_some_and(|slot| matches!(self.entries[slot].signal.values, Values::List(_)))
    }

    /// What the config says of the use of each input.
    pub fn declarations(&self) -> &[Declaration] {
        &self.declarations
    }

    /// Each pin that a supervisor drives, with the voltages at which it falls and rises.
    pub fn supervisors(&self) -> impl Iterator<Item = (Pin, [Volts; 2])> {
        self.entries
            .iter()
            .filter_map(|input| match (input.signal.source, &input.signal.values) {
                (Source::Pin(pin), &Values::Supervisor { falls, rises }) => {
                    Some((pin, [falls, rises]))
                }
                _ => None,
            })
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Whether the config allows `source` more than one value.
    pub fn varies(&self, source: Source) -> bool {
        (self.find(source)).is_some_and(|slot| self.entries[slot].varies)
    }

    /// Each configured input.
    pub fn sources(&self) -> impl Iterator<Item = Source> {
        self.entries.iter().map(|input| input.signal.source)
    }

    /// At most `limit` of the values that the config allows `source`, evenly spread from the least
    /// to the greatest, and whether those are all.
    pub fn allowed(&self, source: Source, limit: usize) -> (Vec<Value>, bool) {
        let allowed = self
            .find(source)
            .map(|slot| self.entries[slot].signal.allowed(limit));
        allowed.unwrap_or_default()
    }

    /// The entry that serves `source`; one that names the unit goes before one that does not.
    pub(crate) fn find(&self, source: Source) -> Option<usize> {
        let mut general = None;
        for (slot, configured) in self.sources().enumerate() {
            if std::mem::discriminant(&configured) != std::mem::discriminant(&source) {
                continue;
            } else if configured == source {
                return Some(slot);
            }
            general = general.or((configured == source.on_any_unit()).then_some(slot));
        }
        general
    }
}

impl InputConfig {
    /// The bytes of `text`, as `--uart-input` gives them.
    pub fn from_text(text: &str) -> Self {
        Self {
            text: Some(text.to_owned()),
            ..Self::default()
        }
    }

    fn signal<R: io::Read>(
        &self,
        source: Source,
        open: impl FnOnce(&Path) -> io::Result<R>,
    ) -> Result<Signal, String> {
        self.check_keys(source)?;
        let mut pace = self.period.map_or(Pace::Reading, Pace::Period);
        let values = if let Some(share) = self.share {
            Values::ShareOfSupply(share)
        } else if let Some(rises) = self.rises_at {
            Values::Supervisor {
                falls: self.falls_at.unwrap_or(rises),
                rises,
            }
        } else if let Some(bounds) = &self.random {
            match *fitted(bounds.clone(), source)? {
                [min, max] if min <= max => Values::Random { min, max },
                _ => return Err("`random` takes two values, [least, greatest]".into()),
            }
        } else if let Some(path) = &self.csv {
            let file = open(path).map_err(|error| format!("cannot read {path:?}: {error}"))?;
            let (values, timeline) = self
                .recording(file, source)
                .map_err(|problem| format!("{path:?}: {problem}"))?;
            pace = Pace::Recorded(timeline);
            Values::List(fitted(values, source)?)
        } else {
            let text = self.text.iter().flat_map(|text| text.bytes());
            let listed = self
                .value
                .iter()
                .chain(self.values.iter().flatten())
                .copied();
            let values = listed.chain(text.map(|byte| Value(byte.into())));
            Values::List(fitted(values.collect(), source)?)
        };
        let once = self.csv.is_some() || matches!(source, Source::Uart(_));
        Ok(Signal {
            source,
            values,
            pace,
            repeats: self.repeat.unwrap_or(!once),
        })
    }

    fn recording(
        &self,
        file: impl io::Read,
        source: Source,
    ) -> Result<(Vec<Value>, trace::Timeline), String> {
        let layout = Layout {
            purpose: Purpose::Input,
            period: self.period,
            time_unit: self.time_unit.as_deref(),
            column: self.column.as_deref(),
        };
        let mut values = Vec::new();
        let read = trace::read(file, layout, |value| values.push(Value(value)));
        let (timeline, unit) = read.map_err(|error| error.to_string())?;
        if let (Some(unit), Source::Adc(_) | Source::Comparator(_)) = (unit, source) {
            let Some(Quantity::Voltage(each)) = Quantity::of(&unit) else {
                return Err(format!(
                    "its values are in {unit:?}, but the channel takes volts; convert them to what the sensor puts out, in V or mV"
                ));
            };
            values.iter_mut().for_each(|value| value.0 *= each);
        }
        Ok((values, timeline))
    }

    fn check_keys(&self, source: Source) -> Result<(), &'static str> {
        let kinds = [
            self.value.is_some(),
            self.values.is_some(),
            self.text.is_some(),
            self.random.is_some(),
            self.share.is_some(),
            self.rises_at.is_some(),
            self.csv.is_some(),
        ];
        let is_analog = matches!(source, Source::Adc(_) | Source::Comparator(_));
        let is_bus = !is_analog && !matches!(source, Source::Pin(_) | Source::Function(_));
        let is_empty = self.values.as_ref().is_some_and(Vec::is_empty)
            || self.text.as_ref().is_some_and(String::is_empty);
        if kinds.into_iter().filter(|&given| given).count() != 1 {
            Err(
                "give exactly one of `value`, `values`, `text`, `random`, `share`, `rises-at` and `csv`",
            )
        } else if self.rises_at.is_some() && !matches!(source, Source::Pin(_)) {
            Err("`rises-at` is only for a pin")
        } else if self.falls_at > self.rises_at {
            Err("`falls-at` needs a `rises-at` that is no lower")
        } else if is_empty && !matches!(source, Source::Uart(_)) {
            Err("the list is empty")
        } else if self.text.is_some() && !is_bus {
            Err("`text` is only for uart, spi and i2c")
        } else if self.share.is_some() && !is_analog {
            Err("`share` is only for adc and comparator")
        } else if self
            .share
            .is_some_and(|share| !(0.0..=1.0).contains(&share))
        {
            Err("`share` must be from 0 to 1")
        } else if self.csv.is_none() && (self.column.is_some() || self.time_unit.is_some()) {
            Err("`column` and `time-unit` are only for `csv`")
        } else if self.period == Some(Time::ZERO) {
            Err("`period` must be longer than 0")
        } else {
            Ok(())
        }
    }
}

fn fitted(values: Vec<Value>, source: Source) -> Result<Vec<Value>, String> {
    for value in &values {
        let fit = value.fit(source);
        fit.map_err(|expected| format!("it takes {expected}, but has the value {}", value.0))?;
    }
    Ok(values)
}
