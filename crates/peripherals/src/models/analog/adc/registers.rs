//! The converter as the rest of the chip sees it: its registers, its interrupt and its triggers.

use super::*;
use crate::clock::Lapse;
use crate::peripheral::{NextEvent, Peripheral, Poll, Wires, WriteError};
use crate::reset::Depth;
use crate::role::{Family, Purpose, Role};
use crate::store::Store;
use crate::{Caveat, ResetCause};
use brownout_device::Consumption;
use brownout_isa::Width;
use brownout_units::{Amperes, Time};
use brownout_world::{Source, World};

const VECTOR: u16 = 0x18;
/// The enables and the flags of a converter with one result register.
const ENABLES: u16 = 0x1a;
const FLAGS: u16 = 0x1c;
const SLOTS: u16 = 0x20;
const RESULTS: u16 = 0x60;

/// In ADC12CTL3: channels 26 to 29 are inside the chip.
const MAPS_OTHERS: u16 = 0xf00;

/// The flags in the layout of a converter that has only one result register.
fn packed(flags: u64) -> u16 {
    (flags & 1 | flags >> 32 & 0x3e) as u16
}

fn unpacked(word: u16) -> u64 {
    u64::from(word & 1) | u64::from(word & 0x3e) << 32
}

impl Adc {
    /// The flag that a read of ADC12IV clears, and the value that it gives.
    fn vector(&self) -> (u64, u16) {
        let pending = self.flags & self.enables;
        let urgent = [OVERFLOW, TOO_SOON, ABOVE, BELOW, INSIDE]
            .into_iter()
            .zip((2..).step_by(2))
            .find(|(flag, _)| pending & flag != 0);
        urgent.unwrap_or(match pending.trailing_zeros() {
            slot @ 0..32 => (0, 0xc + 2 * slot as u16),
            64 => (0, 0),
            _ => (READY, 0x4c),
        })
    }

    fn stop_coasting(&mut self) {
        if let Phase::Coasting(left, _) = self.phase {
            self.phase = Phase::Converting(left);
        }
    }

    /// The bits at `offset` that can be changed only while ENC is clear (SLAU367P, 34.3).
    fn locked_bits(&self, offset: u16) -> u16 {
        match offset {
            0 => 0xff90,
            2 => 0x7ff8,
            6 => 0xfdf,
            SLOTS..RESULTS => u16::MAX,
            _ => 0,
        }
    }

    fn set_register(&mut self, store: Store) {
        let format = self.control[2] & (SIGNED | RESOLUTION);
        match store.index() {
            1 => self.control[1] = store.onto(self.control[1]) & !1,
            index @ 0..6 => store.apply(&mut self.control[index]),
            index @ 6..9 => self.flags = store.onto_word(self.flags, index - 6) & 0x7e_ffff_ffff,
            index @ 9..12 => self.enables = store.onto_word(self.enables, index - 9),
            index @ 0x10..0x30 => store.apply(&mut self.slots[index - 0x10]),
            index @ 0x30.. => {
                store.apply(&mut self.results[index - 0x30]);
                self.flags &= !(1 << (index - 0x30));
            }
            _ if store.offset == ENABLES => {
                self.enables = unpacked(store.onto(packed(self.enables)))
            }
            _ if store.offset == FLAGS => self.flags = unpacked(store.onto(packed(self.flags))),
            _ => self.flags = 0,
        }
        // Changing the format resets the window (SLAU367P, 34.2.10).
        if format != self.control[2] & (SIGNED | RESOLUTION) {
            self.control[4..].copy_from_slice(&Self::new(Some(self.design)).control[4..]);
        }
    }
}

impl Peripheral for Adc {
    fn family(&self) -> Family {
        Family::Adc
    }

    fn purpose(&self, offset: u16) -> Purpose {
        match offset {
            0 | 2 => Role::Control.with(!1),
            0xc..0x12 | VECTOR | FLAGS => Role::Status.data(),
            0x12..VECTOR | ENABLES => Role::InterruptEnables.setting(),
            SLOTS..RESULTS => Role::ConversionControl((offset - SLOTS) as u8 / 2).setting(),
            RESULTS.. => Role::Conversion((offset - RESULTS) as u8 / 2).data(),
            _ => Role::Control.setting(),
        }
    }

    fn peek(&self, offset: u16) -> u16 {
        match usize::from(offset / 2) {
            1 => {
                let is_within_sequence =
                    self.phase == Phase::AwaitingTrigger && self.slot != self.first_slot();
                self.control[1] | u16::from(self.is_busy() || is_within_sequence)
            }
            index @ 0..6 => self.control[index],
            index @ 6..9 => (self.flags >> (16 * (index - 6))) as u16,
            index @ 9..12 => (self.enables >> (16 * (index - 9))) as u16,
            index @ 0x10..0x30 => self.slots[index - 0x10],
            index @ 0x30.. => self.results[index - 0x30],
            _ if offset == ENABLES => packed(self.enables),
            _ if offset == FLAGS => packed(self.flags),
            _ => self.vector().1,
        }
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        let stays_enabled = self.control[0] & ENABLE != 0
            && (store.offset != 0 || store.onto(ENABLE) & ENABLE != 0);
        let locked = if stays_enabled {
            self.locked_bits(store.offset)
        } else {
            0
        };
        let is_ignored = (store.value ^ self.peek(store.offset)) & store.mask & locked != 0;
        self.set_register(Store {
            value: store.value & !locked,
            mask: store.mask & !locked,
            ..store
        });
        self.stop_coasting();
        // Clearing ENC lets a sequence or a repeat finish, but cuts a single conversion short.
        let finishes = matches!(self.phase, Phase::Converting(_)) && self.has(SEQUENCE | REPEAT);
        if !self.is_on() || !self.is_enabled() && !finishes || self.phase == Phase::Idle {
            (self.phase, self.slot) = (Phase::Idle, self.first_slot());
        }
        if self.trigger_input().is_none() {
            let level = self.control[0] & START != 0 && self.is_enabled();
            self.follow_trigger(self.trigger == Some(true), level);
            if level && self.has(PULSE) {
                self.control[0] &= !START;
            }
            self.trigger = self.trigger.filter(|_| level && !self.has(PULSE));
        }
        match is_ignored {
            true => Err(WriteError::Caveat(Caveat::ConverterLocked)),
            false => {
                WriteError::unless_modelled(store.offset != 6 || store.value & MAPS_OTHERS == 0)
            }
        }
    }

    fn read_has_effect(&self, offset: u16) -> bool {
        matches!(offset, VECTOR | RESULTS..)
    }

    fn was_read(&mut self, offset: u16, _width: Width) {
        self.flags &= !match offset.checked_sub(RESULTS) {
            Some(bytes) => 1 << (bytes / 2),
            None => self.vector().0,
        };
        self.stop_coasting();
    }

    /// Some designs always compare the result with their window. A driver that replaces results
    /// with its own values cannot know those flags.
    fn unknown_bits(&self, offset: u16, world: &World) -> u16 {
        let is_open = |source| !world.is_configured(source) || world.inputs().varies(source);
        let has_compared = offset == FLAGS && world.records_exchanges() && self.last.is_some();
        if has_compared && self.source().is_none_or(is_open) {
            0xe
        } else {
            0
        }
    }

    fn outlasts_reset(&mut self, cause: ResetCause) -> bool {
        cause.depth() < Depth::Por
    }

    fn is_active(&self) -> bool {
        self.is_on()
    }

    fn counts_time(&self) -> bool {
        self.is_busy()
    }

    fn advance(&mut self, lapse: Lapse, clocks: &Clocks) {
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

    fn next_event(&self, now: Time, clocks: &Clocks, _watched: u8) -> NextEvent {
        match self.phase {
            Phase::Converting(left) => {
                NextEvent::new(self.clock(clocks).after(now, left), self.can_interrupt())
            }
            _ => NextEvent::NOTHING,
        }
    }

    fn exchange(&mut self, surroundings: &mut Surroundings<'_>) -> NextEvent {
        self.convert(surroundings);
        NextEvent::NOTHING
    }

    fn depends_on_world_time(&self) -> bool {
        self.is_busy()
    }

    fn listens(&self) -> Wires {
        self.trigger_input()
            .map_or(Wires::NONE, |input| Wires::one(input, 0))
    }

    /// A trigger that is high already as ENC is set starts nothing (SLAU367P, 34.2.6).
    fn sense(&mut self, high: Wires) -> bool {
        let level = (high != Wires::NONE) != self.has(INVERT);
        self.follow_trigger(self.trigger.unwrap_or(level), level);
        self.can_interrupt()
    }

    fn triggers(&self, _line: u8) -> bool {
        self.last
            .is_some_and(|slot| (self.flags & !self.enables) >> slot & 1 != 0)
    }

    fn requests(&self, _index: usize) -> bool {
        self.flags & self.enables != 0
    }

    fn can_interrupt(&self) -> bool {
        self.enables != 0
    }

    fn clock_request(&self) -> Option<ClockName> {
        Some(self.clock_source()).filter(|&it| it != ClockName::Modclk && self.is_busy())
    }

    fn current(&self, figures: &Consumption, _clocks: &Clocks) -> Amperes {
        let buffer = figures.adc_buffer * f64::from(self.needs_reference());
        (figures.adc + buffer + figures.adc_divider * f64::from(self.source().is_none()))
            * f64::from(self.is_busy())
    }

    fn is_settled(&self, _inputs_rest: bool) -> bool {
        !self.is_on()
    }

    fn awaited_input(&self, _poll: Option<Poll>, _world: &World) -> Option<Source> {
        self.source()
    }
}
