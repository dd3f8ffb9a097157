//! Parts of a whole.

use std::str::FromStr;

/// A part of a whole, above 0 and at most 1, read from `0.8` or `80%`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Share(pub f64);

/// Text that is not a [`Share`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a share above 0 and at most 1, such as 0.8 or 80%")]
pub struct ShareError(String);

impl FromStr for Share {
    type Err = ShareError;

    fn from_str(text: &str) -> Result<Self, ShareError> {
        let percent = text.trim_end().strip_suffix('%');
        let (number, whole) = percent.map_or((text, 1.0), |number| (number, 100.0));
        let share = number.trim().parse().map(|number: f64| number / whole);
        let share = share.ok().filter(|&share| share > 0.0 && share <= 1.0);
        share.map(Self).ok_or_else(|| ShareError(text.to_owned()))
    }
}
