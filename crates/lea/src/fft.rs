//! The complex FFT, and the step that makes a real FFT of it. Both work in place.

use std::f64::consts::TAU;

use crate::block::{Block, fitting, require};
use crate::number::{Format, Number};
use crate::vector::Vector;
use crate::{Ram, Refusal, cost};

/// `exp(-2πik/n)`, scaled by 2^15.
fn root_of_unity(k: u32, n: u32) -> Number {
    let (sin, cos) = (-TAU * f64::from(k) / f64::from(n)).sin_cos();
    let fixed = |part: f64| (part * 32768.0).round() as i128;
    Number::new(fixed(cos), fixed(sin))
}

/// The same root of unity in Q15, which cannot represent 1. DSPLib's C version uses Q15 factors for
/// Q31 data too.
fn twiddle(k: u32, n: u32) -> Number {
    root_of_unity(k, n).map(|part| part.clamp(-0x7fff, 0x7fff))
}

/// Checks `points` against the logarithm that the block also gives.
fn require_logarithm(block: &mut Block, points: u32) -> Result<(), Refusal> {
    require(1u32.checked_shl(block.field(1)?.into()) == Some(points))
}

/// When a stage of the FFT halves its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scaling {
    Never,
    Always,
    /// If any part of any of its inputs is outside a quarter of the Q15 range.
    Automatic,
}

/// Radix 2, with decimation in time: the input is in bit-reversed order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fft {
    scaling: Scaling,
    points: u32,
    x: Vector,
}

impl Fft {
    pub fn read(block: &mut Block, format: Format, scaling: Scaling) -> Result<Self, Refusal> {
        // The Q15 commands are given half the number of points.
        let size = u32::from(block.field(0)?);
        let points = if format.is_long() { size } else { 2 * size };
        require_logarithm(block, points)?;
        require(points >= 2)?;
        Ok(Self {
            scaling,
            points: fitting(points, format)?,
            x: block.source(format),
        })
    }

    pub fn cycles(self) -> u32 {
        cost::products(self.points / 2 * self.points.ilog2(), self.x.format)
    }

    /// With automatic scaling, returns the number of stages that were halved.
    pub fn run(self, ram: &mut dyn Ram) -> Result<Option<u32>, Refusal> {
        let mut data = (0..self.points)
            .map(|index| self.x.get(ram, index))
            .collect::<Result<Vec<_>, _>>()?;
        let mut halvings = 0;
        for stage in 1..=self.points.ilog2() {
            let shift = u32::from(self.halves(&data));
            self.stage(&mut data, 1 << stage, shift);
            halvings += shift;
        }
        for (index, value) in (0..).zip(data) {
            self.x.set(ram, index, value)?;
        }
        Ok((self.scaling == Scaling::Automatic).then_some(halvings))
    }

    fn halves(self, data: &[Number]) -> bool {
        let large = |part| !(-0x2000..0x2000).contains(&part);
        match self.scaling {
            Scaling::Never => false,
            Scaling::Always => true,
            Scaling::Automatic => data.iter().any(|x| large(x.re) || large(x.im)),
        }
    }

    /// Joins pairs of transforms into transforms of `size` points.
    fn stage(self, data: &mut [Number], size: u32, shift: u32) {
        // The first two stages turn only by right angles, which takes no multiplier and is exact.
        let factor = if size <= 4 { root_of_unity } else { twiddle };
        let half = size as usize / 2;
        for k in 0..half {
            let factor = factor(k as u32, size);
            for group in data.chunks_exact_mut(2 * half) {
                let (a, b) = (group[k], (group[k + half] * factor) >> 15);
                group[k] = self.x.format.saturate((a + b) >> shift);
                group[k + half] = self.x.format.saturate((a - b) >> shift);
            }
        }
    }
}

/// Turns the FFT of real samples, taken in pairs as complex ones, into the lower half of their
/// spectrum. The bin at half the sampling rate is dropped. Q31 results are doubled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Split {
    bins: u32,
    x: Vector,
}

impl Split {
    pub fn read(block: &mut Block, format: Format) -> Result<Self, Refusal> {
        let samples = u32::from(block.field(0)?);
        require_logarithm(block, samples)?;
        require(samples >= 4)?;
        Ok(Self {
            bins: fitting(samples / 2, format)?,
            x: block.source(format),
        })
    }

    pub fn cycles(self) -> u32 {
        // Two butterflies for each pair of bins.
        cost::products(self.bins, self.x.format)
    }

    pub fn run(self, ram: &mut dyn Ram) -> Result<(), Refusal> {
        let Self { bins, x } = self;
        let doubling = u32::from(x.format.is_long());
        let halving = 1 - doubling;

        let first = x.get(ram, 0)?;
        x.set(ram, 0, Number::real(first.re + first.im) << doubling)?;
        for k in 1..bins / 2 {
            let (low, high) = (x.get(ram, k)?, x.get(ram, bins - k)?.conjugate());
            // The spectra of the even samples and, delayed by one sample, of the odd ones.
            let even = (low + high) >> halving;
            let turned = ((low - high) * (twiddle(k, 2 * bins) >> halving)) >> 15;
            let odd = turned * Number::new(0, -1);
            x.set(ram, k, even + odd)?;
            x.set(ram, bins - k, (even - odd).conjugate())?;
        }
        let middle = x.get(ram, bins / 2)?;
        x.set(ram, bins / 2, middle.conjugate() << doubling)
    }
}
