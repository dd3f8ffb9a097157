//! The analog-to-digital converters. They are ideal, and sample their input as the conversion ends.
//!
//! All designs are kept in the register layout of ADC12_B. The others have one result register, and
//! their sequences count the channel down to 0.

mod registers;
mod voltages;

pub use voltages::adc_code;

use super::Level;
use crate::clock::{Clock, Clocks};
use crate::peripheral::Surroundings;
use crate::store::field;
use brownout_device::{ClockName, Model};
use brownout_world::Exchange;

// ADC12CTL0
const START: u16 = 1;
const ENABLE: u16 = 2;
const ON: u16 = 0x10;
const MULTIPLE: u16 = 0x80;
/// For slots 0 to 7 and 24 to 31, and for the others.
const OUTER_SAMPLING: u16 = 0xf00;
const MIDDLE_SAMPLING: u16 = 0xf000;

// ADC12CTL1
const SEQUENCE: u16 = 2;
const REPEAT: u16 = 4;
const CLOCK_SOURCE: u16 = 0x18;
const DIVIDER: u16 = 0xe0;
const INVERT: u16 = 0x100;
const PULSE: u16 = 0x200;
const TRIGGER: u16 = 0x1c00;
const PREDIVIDER: u16 = 0x6000;

// ADC12CTL2
const SIGNED: u16 = 8;
const RESOLUTION: u16 = 0x30;

// ADC12CTL3
const FIRST_SLOT: u16 = 0x1f;
const MAPS_SUPPLY: u16 = 0x40;
const MAPS_TEMPERATURE: u16 = 0x80;

// ADC12MCTLx
const CHANNEL: u16 = 0x1f;
const END_OF_SEQUENCE: u16 = 0x80;
/// Selects the top and the bottom of the range.
const AGAINST: u16 = 0xf00;
const DIFFERENTIAL: u16 = 0x2000;
const WINDOW: u16 = 0x4000;

// The three flag registers are kept as one number, and so are the three enable registers.
const INSIDE: u64 = 2 << 32;
const BELOW: u64 = 4 << 32;
const ABOVE: u64 = 8 << 32;
const OVERFLOW: u64 = 0x10 << 32;
const TOO_SOON: u64 = 0x20 << 32;
const READY: u64 = 0x40 << 32;

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
enum Phase {
    Idle,
    /// Within a sequence, or between repeats.
    AwaitingTrigger,
    /// For as long as the trigger is high.
    Sampling,
    /// Converting, with the ticks that are left.
    Converting(u64),
    /// Converting over and over with the same result, so that no events are needed while the input
    /// and the full scale stay the same.
    Coasting(u64, [Level; 2]),
    /// Finished. A timer can start the converter again only after ENC has been toggled.
    Spent,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct Adc {
    design: Model,
    /// The four control registers, and the window's two.
    control: [u16; 6],
    flags: u64,
    enables: u64,
    slots: [u16; 32],
    results: [u16; 32],
    phase: Phase,
    /// The place in a sequence.
    slot: usize,
    /// The slot whose flag triggers DMA.
    last: Option<usize>,
    /// The level of the trigger input, once it has been seen since ENC was set.
    trigger: Option<bool>,
    /// Whether ADC12RDYIFG is yet to be set for the last trigger.
    owes_ready: bool,
}

impl Adc {
    pub(crate) fn new(design: Option<Model>) -> Self {
        let design = design.unwrap_or(Model::Adc12B);
        Self {
            design,
            control: match design {
                Model::Adc12B => [0, 0, 0x20, 0, 0, 0xfff],
                Model::Adc12Fr2 => [0x100, 0, 0x10, 0, 0, 0x3ff],
                _ => [0, 0, 0x10, 0, 0, 0x3ff],
            },
            flags: 0,
            enables: 0,
            slots: [0; 32],
            results: [0; 32],
            phase: Phase::Idle,
            slot: 0,
            last: None,
            trigger: None,
            owes_ready: false,
        }
    }

    pub(crate) fn is_on(&self) -> bool {
        self.control[0] & ON != 0
    }

    fn is_enabled(&self) -> bool {
        self.control[0] & (ON | ENABLE) == ON | ENABLE
    }

    pub(crate) fn is_busy(&self) -> bool {
        matches!(
            self.phase,
            Phase::Sampling | Phase::Converting(_) | Phase::Coasting(..)
        )
    }

    /// Whether it is converting, is between two conversions of a sequence, or ignores its trigger
    /// until ENC is toggled.
    pub(crate) fn is_midway(&self) -> bool {
        self.is_busy()
            || self.phase == Phase::Spent && self.is_enabled()
            || self.phase == Phase::AwaitingTrigger && self.slot != self.first_slot()
    }

    pub(crate) fn has_converted(&self) -> bool {
        self.is_on() && self.last.is_some()
    }

    fn has(&self, mode: u16) -> bool {
        self.control[1] & mode != 0
    }

    /// Whether it has a register for each result of a sequence.
    fn has_slots(&self) -> bool {
        self.design == Model::Adc12B
    }

    fn first_slot(&self) -> usize {
        match self.has_slots() {
            true => field(self.control[3], FIRST_SLOT).into(),
            false => field(self.slots[0], 0xf).into(),
        }
    }

    /// The number of the register that the next result goes to.
    fn result_slot(&self) -> usize {
        if self.has_slots() { self.slot } else { 0 }
    }

    fn has_window(&self) -> bool {
        !self.has_slots() || self.slots[self.slot] & WINDOW != 0
    }

    fn bits(&self) -> u16 {
        let most = if matches!(self.design, Model::Adc12B | Model::Adc12Fr2) {
            2
        } else {
            1
        };
        8 + 2 * field(self.control[2], RESOLUTION).min(most)
    }

    fn clock_source(&self) -> ClockName {
        use ClockName::*;
        let third = if matches!(self.design, Model::Adc12B | Model::Adc10B) {
            Mclk
        } else {
            Smclk
        };
        [Modclk, Aclk, third, Smclk][usize::from(field(self.control[1], CLOCK_SOURCE))]
    }

    fn clock(&self, clocks: &Clocks) -> Clock {
        let first = match self.has_slots() {
            true => [1, 4, 32, 64][usize::from(field(self.control[1], PREDIVIDER))],
            false => [1, 4, 64, 64][usize::from(field(self.control[2], 0x300))],
        };
        clocks
            .named(self.clock_source())
            .divided(first * (u32::from(field(self.control[1], DIVIDER)) + 1))
    }

    /// The ticks of a conversion, with those of sampling if the converter times that itself.
    fn duration(&self) -> u64 {
        let is_middle = (8..24).contains(&self.result_slot());
        let select = field(
            self.control[0],
            if is_middle {
                MIDDLE_SAMPLING
            } else {
                OUTER_SAMPLING
            },
        );
        let longest = if self.has_slots() { 10 } else { 12 };
        let sampling = [4, 8, 16, 32, 64, 96, 128, 192, 256, 384, 512, 768, 1024]
            [usize::from(select.min(longest))];
        u64::from(self.bits()) + 2 + if self.has(PULSE) { sampling } else { 0 }
    }

    /// The input that triggers a conversion, if the converter is enabled and that is not ADC12SC.
    fn trigger_input(&self) -> Option<u8> {
        Some(field(self.control[1], TRIGGER) as u8).filter(|&input| input != 0 && self.is_enabled())
    }

    /// Reacts to the trigger going from the level `before` to `level`.
    fn follow_trigger(&mut self, before: bool, level: bool) {
        self.trigger = Some(level);
        match self.phase {
            Phase::Idle | Phase::AwaitingTrigger if level && !before => {
                self.owes_ready = self.has_slots();
                self.phase = if self.has(PULSE) {
                    Phase::Converting(self.duration())
                } else {
                    Phase::Sampling
                };
            }
            Phase::Sampling if !level => self.phase = Phase::Converting(self.duration()),
            Phase::Converting(_) if level && !before && self.control[0] & MULTIPLE == 0 => {
                self.flags |= TOO_SOON
            }
            _ => {}
        }
    }

    /// Finishes the conversion that is due.
    fn convert(&mut self, surroundings: &mut Surroundings<'_>) {
        let slot = self.result_slot();
        match self.phase {
            Phase::Coasting(left, levels) => {
                let is_same = self.formatted(self.code(levels, surroundings.world.supply()))
                    == self.results[slot];
                self.phase = if is_same {
                    self.phase
                } else {
                    Phase::Converting(left)
                };
            }
            Phase::Converting(0) => {
                let (measured, before) =
                    (self.measure(surroundings), (self.flags, self.results[slot]));
                let world = &mut *surroundings.world;
                let result = self.formatted(self.code(measured.levels, world.supply()));
                let conversion = self.conversion(&measured, result, world.supply());
                world.record(|| Exchange::Converted(conversion));
                self.store_result(result);
                // If the world records exchanges, it needs every conversion, so the converter must
                // not coast.
                let stays = measured.stays && !world.records_exchanges() && !self.has(SEQUENCE);
                self.phase = match self.go_on() {
                    Phase::Converting(left) if stays && before == (self.flags, result) => {
                        Phase::Coasting(left, measured.levels)
                    }
                    phase => phase,
                };
            }
            _ => {}
        }
        if self.owes_ready && !(self.needs_reference() && surroundings.reference.1) {
            (self.flags, self.owes_ready) = (self.flags | READY, false);
        }
    }

    fn store_result(&mut self, result: u16) {
        let slot = self.result_slot();
        self.flags |= 1 << slot | ((self.flags >> slot & 1) * OVERFLOW);
        self.results[slot] = result;
        if self.has_window() {
            let [value, low, high] =
                [result, self.control[4], self.control[5]].map(|value| value ^ self.formatted(0));
            self.flags |= if value > high {
                ABOVE
            } else if value < low {
                BELOW
            } else {
                INSIDE
            };
        }
    }

    /// Moves to the next slot, and gives what follows the conversion.
    fn go_on(&mut self) -> Phase {
        let (ends, next) = match self.has_slots() {
            true => (
                self.slots[self.slot] & END_OF_SEQUENCE != 0,
                (self.slot + 1) % 32,
            ),
            false => (self.slot == 0, self.slot.saturating_sub(1)),
        };
        let is_last = !self.has(SEQUENCE) || ends;
        self.last = (is_last || !self.has_slots()).then_some(self.result_slot());
        self.slot = if is_last { self.first_slot() } else { next };
        match (
            !is_last || self.has(REPEAT) && self.is_enabled(),
            self.control[0] & MULTIPLE != 0 && self.has(PULSE),
        ) {
            (true, true) => Phase::Converting(self.duration()),
            (true, false) => Phase::AwaitingTrigger,
            _ if self.trigger_input().is_some() => Phase::Spent,
            _ => Phase::Idle,
        }
    }
}
