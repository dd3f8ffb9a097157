//! ADC12_B, as an ideal converter that looks at its input as the conversion ends.

mod registers;
mod transfer;

pub use transfer::adc_code;

use super::{Level, Reference};
use crate::clock::{Clock, Clocks, Lapse};
use crate::store::field;
use brownout_units::Time;
use brownout_world::{Exchange, World};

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
/// 0 for the supply, 1 for the reference.
const AGAINST: u16 = 0xf00;
const WINDOW: u16 = 0x4000;

// The three registers of flags are kept as one number, and so are those of enables.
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
    /// With the ticks that it still takes.
    Converting(u64),
    /// Converting over and over, with no change for as long as the input and the full scale stay.
    Coasting(u64, [Level; 2]),
    /// A timer can start it again only once ENC has been toggled.
    Spent,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct Adc {
    /// The four control registers, and the window's two.
    control: [u16; 6],
    flags: u64,
    enables: u64,
    slots: [u16; 32],
    results: [u16; 32],
    phase: Phase,
    slot: usize,
    /// The slot whose flag triggers DMA.
    last: Option<usize>,
    trigger: bool,
}

impl Adc {
    pub(crate) fn new() -> Self {
        Self {
            control: [0, 0, 0x20, 0, 0, 0xfff],
            flags: 0,
            enables: 0,
            slots: [0; 32],
            results: [0; 32],
            phase: Phase::Idle,
            slot: 0,
            last: None,
            trigger: false,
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

    pub(crate) fn has_converted(&self) -> bool {
        self.is_on() && self.last.is_some()
    }

    pub(crate) fn can_interrupt(&self) -> bool {
        self.enables != 0
    }

    pub(crate) fn needs_reference(&self) -> bool {
        self.is_enabled() && field(self.slots[self.slot], AGAINST) == 1
    }

    fn has(&self, mode: u16) -> bool {
        self.control[1] & mode != 0
    }

    fn first_slot(&self) -> usize {
        field(self.control[3], FIRST_SLOT).into()
    }

    fn bits(&self) -> u16 {
        8 + 2 * field(self.control[2], RESOLUTION).min(2)
    }

    fn clock(&self, clocks: &Clocks) -> Clock {
        let select = |mask| usize::from(field(self.control[1], mask));
        let source = [Clock::MODCLK, clocks.aclk, clocks.mclk, clocks.smclk][select(CLOCK_SOURCE)];
        source.divided([1, 4, 32, 64][select(PREDIVIDER)] * (select(DIVIDER) as u32 + 1))
    }

    /// The ticks of a conversion, with those of sampling if the converter times that itself.
    fn duration(&self) -> u64 {
        let select = field(
            self.control[0],
            if (8..24).contains(&self.slot) {
                MIDDLE_SAMPLING
            } else {
                OUTER_SAMPLING
            },
        );
        let sampling = [4, 8, 16, 32, 64, 96, 128, 192, 256, 384, 512][usize::from(select.min(10))];
        u64::from(self.bits()) + 2 + if self.has(PULSE) { sampling } else { 0 }
    }

    /// The input that triggers it, while one other than ADC12SC does.
    pub(crate) fn trigger_input(&self) -> Option<u8> {
        Some(field(self.control[1], TRIGGER) as u8).filter(|&input| input != 0 && self.is_enabled())
    }

    /// Gives it the level of that input.
    pub(crate) fn sense(&mut self, input: Option<bool>) {
        let level = input.map_or(self.control[0] & START != 0 && self.is_enabled(), |level| {
            level != self.has(INVERT)
        });
        let rises = level && !self.trigger;
        self.trigger = level;
        match self.phase {
            Phase::Idle | Phase::AwaitingTrigger if rises => {
                self.phase = if self.has(PULSE) {
                    Phase::Converting(self.duration())
                } else {
                    Phase::Sampling
                };
            }
            Phase::Sampling if !level => self.phase = Phase::Converting(self.duration()),
            Phase::Converting(_) if rises && self.control[0] & MULTIPLE == 0 => {
                self.flags |= TOO_SOON
            }
            _ => {}
        }
        if input.is_none() && level && self.has(PULSE) {
            self.control[0] &= !START;
            self.trigger = false;
        }
    }

    pub(crate) fn advance(&mut self, lapse: Lapse, clocks: &Clocks) {
        let ticks = || self.clock(clocks).ticks_in(lapse);
        self.phase = match self.phase {
            Phase::Converting(left) => Phase::Converting(left.saturating_sub(ticks())),
            Phase::Coasting(left, levels) => {
                let period = self.duration();
                Phase::Coasting((left + period - 1 - ticks() % period) % period + 1, levels)
            }
            other => other,
        };
    }

    pub(crate) fn next_event(&self, now: Time, clocks: &Clocks) -> Time {
        match self.phase {
            Phase::Converting(left) => self.clock(clocks).after(now, left),
            _ => Time::NEVER,
        }
    }

    /// Finishes the conversion that is due.
    pub(crate) fn exchange(&mut self, reference: &Reference, world: &mut World, time: Time) {
        match self.phase {
            Phase::Coasting(left, [input, _]) => {
                let levels = [input, self.full_scale(input, reference, world)];
                let result = self.formatted(self.code(levels, world.supply()));
                self.phase = match result == self.results[self.slot] {
                    true => Phase::Coasting(left, levels),
                    false => Phase::Converting(left),
                };
            }
            Phase::Converting(0) => {
                let (input, stays) = self.input(world, time);
                let full = self.full_scale(input, reference, world);
                let before = (self.flags, self.results[self.slot]);
                let result = self.formatted(self.code([input, full], world.supply()));
                if world.records_exchanges() {
                    let conversion = self.conversion([input, full], result, world);
                    world.record(|| Exchange::Converted(conversion));
                }
                // A record has each conversion, so the converter must not coast.
                let stays = stays && !world.records_exchanges();
                self.store_result(result);
                let is_same =
                    stays && !self.has(SEQUENCE) && before == (self.flags, self.results[self.slot]);
                self.phase = match self.go_on() {
                    Phase::Converting(left) if is_same => Phase::Coasting(left, [input, full]),
                    phase => phase,
                };
            }
            _ => {}
        }
        if self.needs_reference() && self.is_busy() && !reference.is_settling() {
            self.flags |= READY;
        }
    }

    fn store_result(&mut self, result: u16) {
        self.flags |= 1 << self.slot | ((self.flags >> self.slot & 1) * OVERFLOW);
        self.results[self.slot] = result;
        if self.slots[self.slot] & WINDOW != 0 {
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
        let is_last = !self.has(SEQUENCE) || self.slots[self.slot] & END_OF_SEQUENCE != 0;
        self.last = is_last.then_some(self.slot);
        self.slot = if is_last {
            self.first_slot()
        } else {
            (self.slot + 1) % 32
        };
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
