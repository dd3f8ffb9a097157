//! The oscillators and dividers behind MCLK, SMCLK and ACLK, in each family's design.
//!
//! The board has a 32,768 Hz crystal that starts at once, and no fast one. Oscillators are exact.

use crate::clock::{Clock, Clocks};
use crate::store::{Lock, Store, field};
use crate::{ResetCause, Trouble};
use brownout_device::Model;
use brownout_isa::status;

/// By DCORSEL and DCOFSEL (SLAS704G, table 5-6).
const DCO_KHZ: [[u32; 8]; 2] = [
    [1_000, 2_667, 3_500, 4_000, 5_333, 7_000, 8_000, 8_000],
    [1_000, 5_333, 7_000, 8_000, 16_000, 21_000, 24_000, 24_000],
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ClockSystem {
    model: Option<Model>,
    registers: [u16; 9],
    lock: Lock,
}

impl ClockSystem {
    pub(crate) fn new(model: Option<Model>) -> Self {
        let registers = match model {
            Some(Model::CsFll) => [0, 0x33, 0x101f, 0, 0x100, 0x1000, 0x8c1, 0x740, 7],
            Some(Model::BasicClock) => [0x60, 0x84, 0, 0, 0, 0, 0, 0, 0],
            Some(Model::BasicClockPlus) => [0x60, 0x87, 0, 4, 0, 0, 0, 0, 0],
            _ => [0, 0xc, 0x33, 0x33, 0xcdc9, 0xc0, 7, 0, 0],
        };
        Self {
            model,
            registers,
            lock: Lock::default(),
        }
    }

    pub(crate) fn peek(&self, offset: u16) -> u16 {
        match (self.model, offset) {
            (Some(Model::Cs), 0) => Lock::READS,
            // The loop is locked, in the middle of its range.
            (Some(Model::CsFll), 0) => 0x100,
            (Some(Model::CsFll), 0xe) => self.registers[7] & !0xf13,
            (Some(Model::Cs), 0xa) => self.registers[5] & !3,
            _ => self.registers[usize::from(offset / 2)],
        }
    }

    pub(crate) fn write(&mut self, store: Store) -> Result<(), Trouble> {
        if self.model == Some(Model::Cs) {
            match (self.lock.admits(store), store.offset) {
                (false, 0) if store.is_word() => return Err(Trouble::Reset(ResetCause::ClockKey)),
                (false, _) | (true, 0) => return Ok(()),
                (true, _) => {}
            }
        }
        store.apply(&mut self.registers[store.index()]);
        Ok(())
    }

    /// The clocks, while SR is `sleep`. In the newer families a peripheral keeps its clock running.
    pub(crate) fn clocks(&self, sleep: u16) -> Clocks {
        match self.model {
            Some(Model::CsFll) => self.with_fll(),
            Some(Model::BasicClock | Model::BasicClockPlus) => {
                let clocks = self.basic();
                let unless = |bit, clock| {
                    if sleep & bit == 0 {
                        clock
                    } else {
                        Clock::STOPPED
                    }
                };
                Clocks {
                    smclk: unless(status::SCG1, clocks.smclk),
                    aclk: unless(status::OSCOFF, clocks.aclk),
                    ..clocks
                }
            }
            _ => self.with_fixed_dco(),
        }
    }

    fn with_fixed_dco(&self) -> Clocks {
        let [_, range, select, divide, ..] = self.registers;
        let dco = Clock::new(
            1000 * DCO_KHZ[usize::from(field(range, 0x40))][usize::from(field(range, 0xe))],
        );
        let clock = |mask, fastest: u16| {
            let source = match field(select, mask).min(fastest) {
                0 => Clock::CRYSTAL,
                1 => Clock::VLO,
                2 => Clock::MODCLK.divided(128),
                3 => dco,
                _ => Clock::MODCLK,
            };
            source.divided(1 << field(divide, mask).min(5))
        };
        Clocks {
            mclk: clock(7, 7),
            smclk: clock(0x70, 7),
            aclk: clock(0x700, 2),
        }
    }

    fn with_fll(&self) -> Clocks {
        let [_, _, multiply, _, select, divide, ..] = self.registers;
        let source = match field(select, 7) {
            0 => Clock::new(32_768 * (u32::from(field(multiply, 0x3ff).max(1)) + 1)),
            3 => Clock::new(10_000),
            _ => Clock::CRYSTAL,
        };
        let mclk = source.divided(1 << field(divide, 7));
        Clocks {
            mclk,
            smclk: mclk.divided(1 << field(divide, 0x30)),
            aclk: Clock::CRYSTAL,
        }
    }

    fn basic(&self) -> Clocks {
        let [tap, range, select, slow, ..] = self.registers;
        // The frequency at the reset range and tap 3, and the ratios between ranges and between taps.
        let (middle, ranges, range_step, tap_step) = match self.model {
            Some(Model::BasicClock) => (750_000.0, i32::from(field(range, 7)) - 4, 1.65, 1.12),
            _ => (1_150_000.0, i32::from(field(range, 0xf)) - 7, 1.35, 1.08),
        };
        let (step, modulation) = (i32::from(field(tap, 0xe0)), f64::from(field(tap, 0x1f)));
        let lower: f64 = middle * f64::powi(range_step, ranges) * f64::powi(tap_step, step - 3);
        // Of every 32 periods, `modulation` are those of the next tap.
        let faster = if step == 7 { 0.0 } else { modulation };
        let dco = Clock::new((32.0 * lower / (32.0 - faster + faster / tap_step)) as u32);
        let low = if field(slow, 0x30) == 2 {
            Clock::new(12_000)
        } else {
            Clock::CRYSTAL
        };
        Clocks {
            mclk: if field(select, 0xc0) == 3 { low } else { dco }
                .divided(1 << field(select, 0x30)),
            smclk: if select & 8 != 0 { low } else { dco }.divided(1 << field(select, 6)),
            aclk: low.divided(1 << field(range, 0x30)),
        }
    }
}
