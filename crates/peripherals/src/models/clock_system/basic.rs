//! The basic clock module of the x1xx and x2xx families. Its crystal starts at once.

use super::ClockSystem;
use crate::clock::{Clock, Clocks};
use crate::store::field;
use brownout_device::Model;
use brownout_isa::status;

/// In BCSCTL1: the first oscillator has a fast crystal.
const FAST: u16 = 0x40;

impl ClockSystem {
    /// Whether a clock comes from a fast crystal. Of the built-in parts only the x1xx has a second
    /// oscillator.
    pub(super) fn basic_needs_fast_crystal(&self) -> bool {
        let [_, range, select, ..] = self.registers;
        range & FAST != 0
            || self.design == Model::BasicClock && (field(select, 0xc0) == 2 || select & 8 != 0)
    }

    pub(super) fn basic(&self) -> Clocks {
        let [tap, range, select, slow, ..] = self.registers;
        // The frequency at the reset range and tap 3, and the ratios between ranges and between
        // taps.
        let (middle, ranges, range_step, tap_step) = match self.design {
            Model::BasicClock => (750_000.0, i32::from(field(range, 7)) - 4, 1.65, 1.12),
            _ => (1_150_000.0, i32::from(field(range, 0xf)) - 7, 1.35, 1.08),
        };
        let (step, modulation) = (i32::from(field(tap, 0xe0)), f64::from(field(tap, 0x1f)));
        let lower: f64 = middle * f64::powi(range_step, ranges) * f64::powi(tap_step, step - 3);
        // Of every 32 periods, `modulation` are those of the next tap.
        let faster = if step == 7 { 0.0 } else { modulation };
        let hertz = 32.0 * lower / (32.0 - faster + faster / tap_step);
        // Firmware's trim loops end on an exact count, which jitter provides on silicon. Here, the
        // setting nearest to a whole MHz gives exactly that frequency.
        let whole = (hertz / 1e6).round() * 1e6;
        let is_nearest = (whole / hertz - 1.0).abs() < (tap_step - 1.0) / 60.0;
        let dco = Clock::new(if is_nearest { whole } else { hertz } as u32);
        let low = match self.fast_crystal {
            Some(fast) if range & FAST != 0 => fast,
            _ if field(slow, 0x30) == 2 => Clock::new(12_000),
            _ => Clock::CRYSTAL,
        };
        let second = if self.design == Model::BasicClock {
            self.fast_crystal.unwrap_or(dco)
        } else {
            low
        };
        let unless = |bit, clock| {
            if self.sleep & bit == 0 {
                clock
            } else {
                Clock::STOPPED
            }
        };
        let smclk = if select & 8 != 0 { second } else { dco };
        Clocks {
            mclk: [dco, dco, second, low][usize::from(field(select, 0xc0))]
                .divided(1 << field(select, 0x30)),
            smclk: unless(status::SCG1, smclk.divided(1 << field(select, 6))),
            aclk: unless(status::OSCOFF, low.divided(1 << field(range, 0x30))),
            crystal: Clock::CRYSTAL,
            resting: 0,
        }
    }
}
