//! Simulated time.

use crate::notation::{Notation, QuantityError, round};
use std::{fmt, str::FromStr};

const NOTATION: Notation = Notation {
    kind: "a time",
    symbols: &["s", "sec"],
    example: "50ms, 2s, 10min, 1h or 30d",
};

/// The units above a second, in seconds, from the longest.
const LONG_UNITS: [(&str, u64); 3] = [("d", 86_400), ("h", 3_600), ("min", 60)];

/// A duration, or the moment that long after the run began, in nanoseconds.
///
/// It is an integer so that clocks stay exact however long a run lasts; the range is 584 years.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub u64);

crate::counter::counter!(Time);

impl Time {
    /// One second.
    pub const SECOND: Self = Self(1_000_000_000);

    /// The nearest time to `seconds`.
    pub fn from_seconds(seconds: f64) -> Self {
        Self((seconds * Self::SECOND.0 as f64).round() as u64)
    }

    /// The time in seconds.
    #[inline]
    pub fn seconds(self) -> f64 {
        self.0 as f64 / Self::SECOND.0 as f64
    }
}

impl FromStr for Time {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, QuantityError> {
        let (number, unit) = NOTATION.split(text)?;
        let seconds = match LONG_UNITS
            .iter()
            .find(|long| long.0.eq_ignore_ascii_case(unit))
        {
            Some(&(_, length)) => number * length as f64,
            // Nobody means megaseconds.
            None if unit.starts_with('M') => {
                return Err(NOTATION.error(text, "it has the wrong unit"));
            }
            None => NOTATION.parse(text)?,
        };
        match Self::from_seconds(seconds) {
            Self::NEVER => Err(NOTATION.error(text, "it is longer than 584 years")),
            Self::ZERO if seconds > 0.0 => Err(NOTATION.error(text, "it is shorter than 1ns")),
            time => Ok(time),
        }
    }
}

/// A precision counts significant digits.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self < Self::SECOND {
            return NOTATION.write(self.seconds(), f);
        }
        let suits = |length: Self| {
            *self >= length && (f.precision().is_some() || self.0.is_multiple_of(length.0))
        };
        let long = LONG_UNITS
            .into_iter()
            .find(|long| suits(Self::SECOND * long.1));
        let (unit, length) = long.unwrap_or(("s", 1));
        let count = round(self.seconds() / length as f64, f.precision());
        write!(f, "{count}{unit}")
    }
}

crate::serde_as_text!(Time);
