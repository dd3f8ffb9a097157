//! The clock system of the FR2xx family. Its frequency-locked loop finds the DCO's tap at once.

use super::ClockSystem;
use crate::clock::{Clock, Clocks};
use crate::store::field;
use brownout_isa::status;

/// The DCO at its lowest trim and tap, by DCORSEL (SLASE59F and SLASEC4D, table 5-6).
const LOWEST_KHZ: [f64; 8] = [
    532.0, 1022.0, 2026.0, 3910.0, 5750.0, 7460.0, 10500.0, 12600.0,
];

/// What each step of DCOFTRIM adds to that frequency, as a fraction. The datasheets give only the
/// two ends of the range.
const TRIM_STEP: f64 = 0.206;
const FACTORY_TRIM: u16 = 3;

/// The highest tap, and by what factor it is faster than the lowest.
const TAPS: u16 = 0x1ff;
const TAP_RANGE: f64 = 1.65;

// In CSCTL7.
const OUT_OF_RANGE: u16 = 1;
const UNLOCKED: u16 = 0x300;

impl ClockSystem {
    /// Whether SCG0 or SCG1 leaves the loop running.
    fn is_locking(&self) -> bool {
        self.sleep & (status::SCG0 | status::SCG1) == 0
    }

    /// Whether a clock, or the loop, has selected the crystal.
    pub(super) fn fll_wants_crystal(&self) -> bool {
        let [_, _, _, reference, select, _, options, ..] = self.registers;
        field(reference, 0x30) == 0 || select & 7 == 2 || select & 0x300 == 0 || options & 1 == 0
    }

    /// The frequency that the loop aims DCOCLKDIV at, in hertz. The crystal and REFO have the same
    /// frequency.
    fn target(&self) -> u32 {
        32_768 * (u32::from(field(self.registers[2], 0x3ff).max(1)) + 1)
    }

    /// DCOCLKDIV at the lowest tap.
    fn lowest(&self) -> f64 {
        let [_, range, multiply, ..] = self.registers;
        let trim = if range & 0x80 != 0 {
            field(range, 0x70)
        } else {
            FACTORY_TRIM
        };
        let dco =
            1e3 * LOWEST_KHZ[usize::from(field(range, 0xe))] * (1.0 + TRIM_STEP * f64::from(trim));
        dco / f64::from(1u8 << field(multiply, 0x7000).min(5))
    }

    /// The tap that gives the target. It may be out of range.
    fn locked_tap(&self) -> f64 {
        (f64::from(TAPS) * (f64::from(self.target()) / self.lowest()).log(TAP_RANGE)).round()
    }

    /// Lets the loop set the tap and its flags.
    pub(super) fn lock(&mut self) {
        if self.is_locking() {
            let tap = self.locked_tap();
            self.registers[0] = tap.clamp(0.0, TAPS.into()) as u16;
            let is_locked = tap == f64::from(self.registers[0]);
            self.registers[7] = self.registers[7] & !UNLOCKED
                | if is_locked {
                    0
                } else {
                    UNLOCKED | OUT_OF_RANGE
                };
        }
    }

    pub(super) fn with_fll(&self) -> Clocks {
        let [tap, _, _, _, select, divide, ..] = self.registers;
        let (tap, vlo) = (f64::from(tap & TAPS), Clock::new(10_000));
        let source = match field(select, 7) {
            0 if tap == self.locked_tap() => Clock::new(self.target()),
            0 => Clock::new((self.lowest() * TAP_RANGE.powf(tap / f64::from(TAPS))) as u32),
            3 => vlo,
            _ => Clock::CRYSTAL,
        };
        let mclk = source.divided(1 << field(divide, 7));
        Clocks {
            mclk,
            smclk: mclk.divided(1 << field(divide, 0x30)),
            aclk: if field(select, 0x300) == 2 {
                vlo
            } else {
                Clock::CRYSTAL
            },
            crystal: self.crystal.clock(),
            resting: 0,
        }
    }

    /// The share of REFO's current that flows while SR is `sr`. REFO also runs in place of a
    /// crystal that has a fault.
    pub(crate) fn refo_share(&self, sr: u16, needs_aclk: bool) -> f64 {
        let [_, _, _, reference, select, ..] = self.registers;
        let is_refo =
            |choice, refo, crystal| choice == refo || choice == crystal && self.falls_back;
        let is_on = is_refo(field(select, 0x300), 1, 0) && (sr & status::OSCOFF == 0 || needs_aclk)
            || sr & status::SCG1 == 0
                && (is_refo(select & 7, 1, 2)
                    || sr & status::SCG0 == 0 && is_refo(field(reference, 0x30), 1, 0));
        match is_on && self.design == brownout_device::Model::CsFll {
            // REFOLP (SLASEC4D, table 5-7).
            true if reference & 0x80 != 0 => 1.0 / 15.0,
            is_on => is_on.into(),
        }
    }
}
