//! Samples of power, averaged into a bounded number of rows.

use crate::curve::Point;
use crate::{Converter, Error, Recording};

const MOST_ROWS: u64 = 20_000_000;

/// A recording under construction. Averaging conserves its energy.
pub struct Rows {
    converter: Option<Converter>,
    limit: usize,
    samples_per_row: u64,
    /// The samples in the unfinished row, and the sums of their offered and delivered watts.
    filled: u64,
    sums: (f64, f64),
    offered: Vec<f32>,
    delivered: Vec<f32>,
    negative_samples: u64,
}

impl Rows {
    /// Makes room for about `samples` samples.
    pub fn new(samples: u64, converter: Option<Converter>) -> Self {
        Self::with_limit(samples, converter, MOST_ROWS)
    }

    /// `limit` is even, so that rows can be merged in pairs.
    fn with_limit(samples: u64, converter: Option<Converter>, limit: u64) -> Self {
        let samples_per_row = samples.div_ceil(limit).max(1);
        let rows = samples.div_ceil(samples_per_row) as usize;
        Self {
            converter,
            limit: limit as usize,
            samples_per_row,
            filled: 0,
            sums: (0.0, 0.0),
            offered: Vec::with_capacity(rows),
            delivered: Vec::with_capacity(converter.map_or(0, |_| rows)),
            negative_samples: 0,
        }
    }

    /// Adds `samples` samples at one operating point.
    pub fn push_point(&mut self, point: Point, samples: u64) {
        if point.volts < 0.0 || point.amperes < 0.0 {
            self.negative_samples += samples;
            return self.push(0.0, 0.0, samples);
        }
        let delivered = self
            .converter
            .map_or(0.0, |converter| converter.output_watts(point));
        self.push(point.watts(), delivered, samples);
    }

    /// Adds `samples` samples whose voltage is not known.
    pub fn push_watts(&mut self, watts: f64, samples: u64) {
        if watts < 0.0 {
            self.negative_samples += samples;
        }
        self.push(watts.max(0.0), 0.0, samples);
    }

    fn push(&mut self, offered: f64, delivered: f64, mut samples: u64) {
        while samples > 0 {
            // With jitter there can be a few more samples than their times predicted.
            if self.offered.len() == self.limit {
                merge_pairs(&mut self.offered);
                merge_pairs(&mut self.delivered);
                self.samples_per_row *= 2;
            }
            let taken = samples.min(self.samples_per_row - self.filled);
            self.sums.0 += offered * taken as f64;
            self.sums.1 += delivered * taken as f64;
            self.filled += taken;
            samples -= taken;
            if self.filled == self.samples_per_row {
                self.end_row();
            }
        }
    }

    fn end_row(&mut self) {
        let mean = |sum: f64| (sum / self.samples_per_row as f64) as f32;
        self.offered.push(mean(self.sums.0));
        if self.converter.is_some() {
            self.delivered.push(mean(self.sums.1));
        }
        (self.filled, self.sums) = (0, (0.0, 0.0));
    }

    /// The recording, given the period of a sample. A short last row is padded with no power.
    pub fn finish(mut self, period: u64, mut notes: Vec<String>) -> Result<Recording, Error> {
        if self.filled > 0 {
            self.end_row();
        }
        if let Some(row) = self.offered.iter().position(|watts| !watts.is_finite()) {
            return Err(Error::NotFinite(row));
        }
        if self.negative_samples > 0 {
            let count = self.negative_samples;
            notes.push(format!(
                "negative samples count as no power: {count} in all"
            ));
        }
        if self.samples_per_row > 1 {
            notes.push(format!(
                "power is averaged over {} samples at a time, to fit in {} rows; energy is conserved",
                self.samples_per_row, self.limit
            ));
        }
        Ok(Recording {
            period_nanoseconds: period
                .checked_mul(self.samples_per_row)
                .ok_or(Error::Uneven)?,
            offered: self.offered,
            delivered: self.converter.map(|_| self.delivered),
            notes,
        })
    }
}

fn merge_pairs(rows: &mut Vec<f32>) {
    let half = rows.len() / 2;
    for index in 0..half {
        rows[index] = rows[2 * index].midpoint(rows[2 * index + 1]);
    }
    rows.truncate(half);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn averaging_conserves_energy_even_with_more_samples_than_foretold() {
        for (foretold, period) in [(101, 11), (100, 20)] {
            let mut rows = Rows::with_limit(foretold, None, 10);
            (0..101).for_each(|watts| rows.push_watts(f64::from(watts), 1));
            let recording = rows.finish(1, Vec::new()).unwrap();
            assert_eq!(recording.period_nanoseconds, period);
            assert!(recording.offered.len() <= 10);
            let energy = recording.offered.iter().sum::<f32>() * period as f32;
            assert!((energy - 5050.0).abs() < 0.01);
            assert!(recording.notes[0].contains("averaged"));
        }
    }
}
