//! The hardware multiplier. A result is there at once: compiled code always waits long enough.

use crate::ResetCause;
use crate::peripheral::{Peripheral, WriteError};
use crate::role::{Family, Purpose, Role};
use crate::store::{Store, field};
use brownout_world::Garbage;
use std::hash::{Hash, Hasher};

const CARRY: u16 = 1;
const FRACTIONAL: u16 = 4;
const SATURATE: u16 = 8;
const SIGNED: u16 = 0x10;
const ACCUMULATE: u16 = 0x20;
const MODE: u16 = SIGNED | ACCUMULATE;
const WIDE_FIRST: u16 = 0x40;
const WIDE_SECOND: u16 = 0x80;

/// Registers, as bits of `written`.
const FIRST_OPERANDS: u32 = 0xff0f;
const SECOND_OPERANDS: u32 = 0x3_0010;
const RESULTS: u32 = 0x3c_0060;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Multiplier {
    first: [u16; 2],
    second: [u16; 2],
    result: u64,
    extension: u16,
    control: u16,
    /// A bit for each register that has been written since the boot.
    written: u32,
}

/// The hash leaves out garbage: registers, and halves of operands, that nothing has set.
impl Hash for Multiplier {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self {
            first,
            second,
            result,
            extension,
            control,
            written,
        } = *self;
        let operand = |[low, high]: [u16; 2], setters: u32, wide| {
            (written & setters != 0).then_some((low, self.has(wide).then_some(high)))
        };
        operand(first, FIRST_OPERANDS, WIDE_FIRST).hash(hasher);
        operand(second, SECOND_OPERANDS, WIDE_SECOND).hash(hasher);
        let result = (self.garbage_bits(0xa) == 0).then_some(result);
        (result, extension, control).hash(hasher);
    }
}

impl Multiplier {
    /// Power-up does not initialise the operands or the result (SLAU049F, 7.3).
    pub(crate) fn holding(garbage: Garbage) -> Self {
        let (operands, result) = (garbage.register(16), garbage.register(17));
        Self {
            first: [operands as u16; 2],
            second: [(operands >> 16) as u16; 2],
            result: u64::from(result) * 0x1_0000_0001,
            ..Self::default()
        }
    }

    pub(crate) fn registers_in_use(&self) -> u32 {
        self.written.count_ones()
    }

    fn has(&self, bits: u16) -> bool {
        self.control & bits != 0
    }

    fn result_bits(&self) -> u32 {
        if self.has(WIDE_FIRST | WIDE_SECOND) {
            64
        } else {
            32
        }
    }

    /// The result as it reads: doubled in fractional mode, and clamped in saturation mode.
    fn shown(&self) -> u64 {
        if !self.has(FRACTIONAL | SATURATE) {
            return self.result;
        }
        let bits = self.result_bits();
        let unsigned = i128::from(self.result << (64 - bits) >> (64 - bits));
        let exact = (unsigned - (i128::from(self.control & CARRY) << bits))
            << u32::from(self.has(FRACTIONAL));
        let limit = 1 << (bits - 1);
        (if self.has(SATURATE) && self.has(SIGNED) {
            exact.clamp(-limit, limit - 1)
        } else {
            exact
        }) as u64
    }

    #[inline]
    pub(crate) fn take(&mut self, store: Store) {
        self.written |= 1 << store.index();
        match store.offset {
            0..=6 => self.set_first(store, store.offset / 2, 0),
            0x10..=0x1e => self.set_first(store, field(store.offset, 0xc), store.index() % 2),
            8 | 0x20 | 0x22 => {
                self.second[usize::from(store.offset == 0x22)] = self.operand(store);
                self.control =
                    self.control & !WIDE_SECOND | if store.offset == 8 { 0 } else { WIDE_SECOND };
                if store.offset != 0x20 {
                    self.multiply();
                }
            }
            0xa | 0xc => self.preload(store, store.offset - 0xa),
            0x24..=0x2a => self.preload(store, store.offset - 0x24),
            0x2c => self.control = store.onto(self.control) & 0x3ff,
            _ => {}
        }
    }

    /// A byte is sign-extended in the signed modes.
    fn operand(&self, store: Store) -> u16 {
        if store.mask == 0xff && self.has(SIGNED) {
            store.value as i8 as u16
        } else {
            store.value
        }
    }

    fn set_first(&mut self, store: Store, mode: u16, half: usize) {
        self.control = self.control & !(MODE | WIDE_FIRST)
            | mode << 4
            | if half == 1 { WIDE_FIRST } else { 0 };
        self.first[half] = self.operand(store);
    }

    fn preload(&mut self, store: Store, byte: u16) {
        self.result = store.onto_word(self.result, usize::from(byte / 2));
    }

    fn multiply(&mut self) {
        let value = |[low, high]: [u16; 2], wide| match (self.has(wide), self.has(SIGNED)) {
            (false, false) => i128::from(low),
            (false, true) => i128::from(low.cast_signed()),
            (true, false) => i128::from(high) << 16 | i128::from(low),
            (true, true) => i128::from(high.cast_signed()) << 16 | i128::from(low),
        };
        let (bits, product) = (
            self.result_bits(),
            value(self.first, WIDE_FIRST) * value(self.second, WIDE_SECOND),
        );
        let kept = match (self.result << (64 - bits), self.has(CARRY)) {
            (kept, _) if !self.has(SATURATE) || !self.has(SIGNED) => kept,
            // The accumulator is saturated before the addition (SLAU367P, 5.2.4.2).
            (kept, false) if kept >> 63 == 1 => u64::MAX >> 1,
            (kept, true) if kept >> 63 == 0 => 1 << 63,
            (kept, _) => kept,
        };
        let sum = product
            + match (self.has(ACCUMULATE), self.has(SIGNED)) {
                (false, _) => 0,
                (true, false) => i128::from(kept >> (64 - bits)),
                (true, true) => i128::from(kept.cast_signed() >> (64 - bits)),
            };
        let (carry, is_negative) = ((sum >> bits) as u16 & 1, sum >> (bits - 1) & 1 != 0);
        self.result = sum as u64;
        self.control = self.control & !CARRY | carry;
        self.extension = if self.has(SIGNED) {
            0xffff * u16::from(is_negative)
        } else {
            carry
        };
    }
}

impl Peripheral for Multiplier {
    fn family(&self) -> Family {
        Family::Multiplier
    }

    fn purpose(&self, offset: u16) -> Purpose {
        let role = match offset {
            0..=6 | 0x10..=0x1e => Role::FirstOperand {
                starts_afresh: matches!(offset, 0 | 2 | 0x10 | 0x14),
            },
            8 | 0x20 | 0x22 => Role::SecondOperand,
            0x2c => Role::MultiplierControl,
            _ => Role::Product,
        };
        role.setting()
    }

    #[inline]
    fn peek(&self, offset: u16) -> u16 {
        match offset {
            0..=6 => self.first[0],
            8 | 0x20 => self.second[0],
            0xa | 0xc => (self.shown() >> (8 * (offset - 0xa))) as u16,
            0xe => self.extension,
            0x10..=0x1e => self.first[usize::from(offset / 2 % 2)],
            0x22 => self.second[1],
            0x24..=0x2a => (self.shown() >> (8 * (offset - 0x24))) as u16,
            _ => self.control,
        }
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        self.take(store);
        Ok(())
    }

    /// The bits of the register at `offset` that still hold what power-up left.
    fn garbage_bits(&self, offset: u16) -> u16 {
        let setters = match offset {
            0..=6 | 0x10..=0x1e => FIRST_OPERANDS,
            8 | 0x20 | 0x22 => SECOND_OPERANDS,
            0xa | 0xc | 0x24..=0x2a => SECOND_OPERANDS | RESULTS,
            _ => return 0,
        };
        u16::MAX * u16::from(self.written & setters == 0)
    }

    /// Whether it is in a signed or an accumulating mode. That is hidden only without MPY32CTL0.
    fn has_hidden_state(&self) -> bool {
        self.has(MODE)
    }

    fn lose_hidden_state(&mut self) {
        self.control &= !MODE;
    }

    /// A reset clears only its options (SLAU367P, figure 5-6).
    fn outlasts_reset(&mut self, _cause: ResetCause) -> bool {
        self.control &= !(FRACTIONAL | SATURATE | 0x300);
        true
    }
}
