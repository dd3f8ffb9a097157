//! A mean with its confidence interval.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The 97.5% quantile of Student's t, for 1 to 20 degrees of freedom.
const STUDENT: [f64; 20] = [
    12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228, 2.201, 2.179, 2.160,
    2.145, 2.131, 2.120, 2.110, 2.101, 2.093, 2.086,
];

/// A mean over runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Estimate {
    /// The mean.
    pub mean: f64,
    /// The lower end of its 95% confidence interval. One run gives none.
    pub low: Option<f64>,
    /// The upper end.
    pub high: Option<f64>,
}

/// The running count, mean and spread from which an [`Estimate`] is computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Moments {
    count: u64,
    mean: f64,
    /// The sum of the squared distances from the mean.
    spread: f64,
}

fn student(freedom: u64) -> f64 {
    let n = freedom as f64;
    // The first terms of the series in Abramowitz and Stegun, 26.7.5.
    let series = || 1.959_964 + 2.372_3 / n + 2.822_5 / (n * n);
    STUDENT
        .get(freedom as usize - 1)
        .copied()
        .unwrap_or_else(series)
}

impl Moments {
    pub(super) fn add(&mut self, value: f64) {
        self.merge(Self {
            count: 1,
            mean: value,
            spread: 0.0,
        });
    }

    /// Merges two sets of values, by the formula of Chan, Golub and LeVeque.
    pub(super) fn merge(&mut self, other: Self) {
        if other.count > 0 {
            let (step, count) = (other.mean - self.mean, self.count + other.count);
            let share = other.count as f64 / count as f64;
            self.spread += other.spread + step * step * share * self.count as f64;
            self.mean += step * share;
            self.count = count;
        }
    }

    pub(super) fn mean(&self) -> f64 {
        self.mean
    }

    pub(super) fn estimate(&self) -> Option<Estimate> {
        let freedom = self.count.checked_sub(1)?;
        let error = || (self.spread / freedom as f64 / self.count as f64).sqrt();
        let margin = (freedom > 0).then(|| student(freedom) * error());
        Some(Estimate {
            mean: self.mean,
            low: margin.map(|margin| self.mean - margin),
            high: margin.map(|margin| self.mean + margin),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_parts_give_the_textbook_interval() {
        // The mean is 5 and the standard deviation 2.138, so the margin is 2.365 * 2.138 / sqrt(8).
        let mut whole = Moments::default();
        for values in [&[2.0, 4.0, 4.0][..], &[], &[4.0, 5.0, 5.0, 7.0, 9.0]] {
            let mut part = Moments::default();
            values.iter().for_each(|&value| part.add(value));
            whole.merge(part);
        }
        let Estimate { mean, low, high } = whole.estimate().unwrap();
        for (found, expected) in [(mean, 5.0), (low.unwrap(), 3.212), (high.unwrap(), 6.788)] {
            assert!((found - expected).abs() < 1e-3, "{found}");
        }
    }

    #[test]
    fn the_series_continues_the_printed_table() {
        for (freedom, printed) in [(21, 2.080), (30, 2.042), (120, 1.980)] {
            assert!((student(freedom) - printed).abs() < 1e-3);
        }
    }
}
