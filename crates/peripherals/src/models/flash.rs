//! The flash controller of the x1xx and x2xx families (SLAU049F, chapter 5).
//!
//! An erase or a write first turns each bit that it may change into garbage, then takes its time,
//! and then writes the final values. So a failure in between leaves the word or the segment torn.
//! The CPU is held meanwhile, even if it runs from RAM, and a block is written word by word.

use super::Generation;
use crate::clock::{Clock, Clocks, Lapse};
use crate::peripheral::{NextEvent, Peripheral, Surroundings, WriteError};
use crate::reset::Depth;
use crate::role::{Family, Purpose, Role};
use crate::store::{Lock, Store, field};
use crate::{Caveat, Output, ResetCause, Transfer};
use brownout_device::{Consumption, Device, RegionKind};
use brownout_isa::Width;
use brownout_units::{Address, Amperes, Span, Time};
use std::ops::RangeInclusive;

// FCTL1
const ERASE: u16 = 2;
const MASS_ERASE: u16 = 4;
const WRITE: u16 = 0x40;

// FCTL3
const WRONG_KEY: u16 = 2;
const VIOLATION: u16 = 4;
const READY: u16 = 8;
const LOCKED: u16 = 0x10;
/// Guards the last segment of information memory, which holds calibration data. Writing 1 toggles
/// it.
const A_LOCKED: u16 = 0x40;

const SEGMENT: u32 = 512;

/// The allowed frequencies of the timing generator, from the datasheets.
const HERTZ: RangeInclusive<f64> = 257e3..=476e3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Stage {
    /// Writing garbage, with the number of bytes done.
    Tearing(u32),
    /// Waiting, with the ticks that are left.
    Waiting(u64),
    Finishing(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Operation {
    /// The memory that it changes, in order.
    spans: [Span; 2],
    width: Width,
    value: u16,
    torn: u16,
    ticks: u64,
    stage: Stage,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FlashController {
    is_x1: bool,
    /// FCTL1 to FCTL3.
    registers: [u16; 3],
    operation: Option<Operation>,
}

impl Operation {
    fn length(&self) -> u32 {
        self.spans[0].length + self.spans[1].length
    }

    fn output(&self, done: u32, torn: u16) -> Transfer {
        let address = match done.checked_sub(self.spans[0].length) {
            None => Address(self.spans[0].start.0 + done),
            Some(rest) => Address(self.spans[1].start.0 + rest),
        };
        Transfer::Flash(Output {
            address,
            width: self.width,
            value: self.value,
            torn,
        })
    }
}

impl FlashController {
    pub(crate) fn new(generation: Generation) -> Self {
        let is_x1 = generation == Generation::X1;
        Self {
            is_x1,
            registers: [0, 0x42, READY | LOCKED | if is_x1 { 0 } else { A_LOCKED }],
            operation: None,
        }
    }

    pub(crate) fn has_violation(&self) -> bool {
        self.registers[2] & VIOLATION != 0
    }

    pub(crate) fn is_programming(&self) -> bool {
        self.registers[0] & (WRITE | ERASE | MASS_ERASE) == WRITE && self.registers[2] & LOCKED == 0
    }

    /// The CPU stores `new` over `old`, in flash. An error says why that changes nothing.
    pub(crate) fn store(
        &mut self,
        device: &Device,
        (address, width): (Address, Width),
        [old, new]: [u16; 2],
    ) -> Result<(), &'static str> {
        let [mode, _, status] = self.registers;
        if status & LOCKED != 0 || mode & (WRITE | ERASE | MASS_ERASE) == 0 {
            self.registers[2] |= VIOLATION;
            return Err(
                "flash takes a store only with LOCK clear in FCTL3, and a mode set in FCTL1",
            );
        }
        let nothing = Span::new(address, 0);
        let flash = |is_info| {
            let mut regions = device
                .regions
                .iter()
                .filter(|it| it.kind == RegionKind::Flash);
            regions
                .find(|it| (it.name == "info") == is_info)
                .map_or(nothing, |it| it.span)
        };
        let (main, info) = (flash(false), flash(true));
        let size = if !info.contains(address) {
            SEGMENT
        } else if self.is_x1 {
            128
        } else {
            64
        };
        let segment = Span::new(Address(address.0 / size * size), size);
        if status & A_LOCKED != 0 && segment.end() == info.end() {
            return Err("LOCKA in FCTL3 protects segment A");
        }
        let mass = if self.is_x1 { 5297 } else { 10593 };
        let (spans, ticks) = match mode & (ERASE | MASS_ERASE) {
            0 => (
                [Span::new(address, width.bytes()), nothing],
                if self.is_x1 { 35 } else { 30 },
            ),
            ERASE => (
                [
                    [main, info]
                        .iter()
                        .find_map(|it| it.overlap(segment))
                        .unwrap_or(nothing),
                    nothing,
                ],
                4819,
            ),
            MASS_ERASE if info.contains(address) => return Ok(()),
            both => (
                [
                    main,
                    if both & ERASE != 0 && status & A_LOCKED == 0 {
                        info
                    } else {
                        nothing
                    },
                ],
                mass,
            ),
        };
        let (width, value, torn) = match mode & (ERASE | MASS_ERASE) {
            0 => (width, old & new, old & !new),
            _ => (Width::Word, u16::MAX, u16::MAX),
        };
        // A single bit cannot be torn: it has either its old value or its new one.
        let stage = if torn.count_ones() > 1 {
            Stage::Tearing(0)
        } else {
            Stage::Waiting(ticks)
        };
        self.operation = Some(Operation {
            spans,
            width,
            value,
            torn,
            ticks,
            stage,
        })
        .filter(|it| it.length() > 0);
        Ok(())
    }

    /// The timing generator's clock. If the selected source has stopped, MCLK is used.
    fn generator(&self, clocks: &Clocks) -> Clock {
        let source = [clocks.aclk, clocks.mclk, clocks.smclk, clocks.smclk]
            [usize::from(field(self.registers[1], 0xc0))];
        if source.is_running() {
            source
        } else {
            clocks.mclk
        }
        .divided(u32::from(self.registers[1] & 0x3f) + 1)
    }
}

impl Peripheral for FlashController {
    fn family(&self) -> Family {
        Family::Other
    }

    fn purpose(&self, offset: u16) -> Purpose {
        Role::Control.with([0xc6, 0xff, LOCKED | A_LOCKED][usize::from(offset / 2)])
    }

    fn peek(&self, offset: u16) -> u16 {
        Lock::READS | self.registers[usize::from(offset / 2)]
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        if !store.is_word() || store.value >> 8 != 0xa5 {
            self.registers[2] |= WRONG_KEY;
            return Err(WriteError::Reset(ResetCause::FlashKey));
        }
        let guard = if self.is_x1 {
            0
        } else {
            (self.registers[2] ^ store.value) & A_LOCKED
        };
        self.registers[store.index()] = match store.index() {
            2 => store.value & (WRONG_KEY | VIOLATION | LOCKED) | READY | guard,
            _ => store.value & 0xff,
        };
        Ok(())
    }

    fn outlasts_reset(&mut self, cause: ResetCause) -> bool {
        let wrong_key = self.registers[2] & WRONG_KEY;
        *self = Self::new(if self.is_x1 {
            Generation::X1
        } else {
            Generation::X2
        });
        self.registers[2] |= wrong_key;
        cause.depth() < Depth::Por
    }

    fn counts_time(&self) -> bool {
        self.operation.is_some()
    }

    fn advance(&mut self, lapse: Lapse, clocks: &Clocks) {
        let ticks = self.generator(clocks).ticks_in(lapse);
        if let Some(Operation { stage, .. }) = &mut self.operation
            && let Stage::Waiting(left) = *stage
        {
            *stage = if left > ticks {
                Stage::Waiting(left - ticks)
            } else {
                Stage::Finishing(0)
            };
        }
    }

    fn next_event(&self, now: Time, clocks: &Clocks, _watched: u8) -> NextEvent {
        match self.operation.map(|it| it.stage) {
            Some(Stage::Waiting(left)) => {
                NextEvent::new(self.generator(clocks).after(now, left), false)
            }
            _ => NextEvent::NOTHING,
        }
    }

    fn exchange(&mut self, surroundings: &mut Surroundings<'_>) -> NextEvent {
        if self.operation.is_some() {
            let (hertz, least) = (
                self.generator(surroundings.clocks).hertz(),
                if self.is_x1 { 2.7 } else { 2.2 },
            );
            surroundings
                .caveats
                .note(Caveat::FlashClock, !HERTZ.contains(&hertz));
            surroundings
                .caveats
                .note(Caveat::FlashSupply, surroundings.world.supply().0 < least);
        }
        NextEvent::NOTHING
    }

    fn transfer(&self) -> Option<Transfer> {
        let operation = self.operation?;
        Some(match operation.stage {
            Stage::Tearing(done) => operation.output(done, operation.torn),
            Stage::Waiting(_) => Transfer::Hold,
            Stage::Finishing(done) => operation.output(done, 0),
        })
    }

    fn finish_transfer(&mut self) -> bool {
        let Some(operation) = &mut self.operation else {
            return false;
        };
        let (step, length) = (operation.width.bytes(), operation.length());
        match &mut operation.stage {
            Stage::Tearing(done) | Stage::Finishing(done) if *done + step < length => {
                *done += step;
                return true;
            }
            Stage::Tearing(_) => operation.stage = Stage::Waiting(operation.ticks),
            _ => {
                (self.operation, self.registers[0]) =
                    (None, self.registers[0] & !(ERASE | MASS_ERASE))
            }
        }
        false
    }

    fn current(&self, figures: &Consumption, _clocks: &Clocks) -> Amperes {
        figures.flash * f64::from(self.operation.is_some())
    }
}
