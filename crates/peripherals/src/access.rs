//! Reads and writes of registers.

use crate::analog::Comparator;
use crate::map::{BYTE_BUS_END, END, Slot, Target};
use crate::port::INPUT_OFFSET;
use crate::store::Store;
use crate::{Peripherals, Trouble};
use brownout_isa::Width;
use brownout_units::{Address, Cycles};
use brownout_world::World;
use std::sync::Arc;

/// What a byte or word of vacant space reads as (SLAU445I, 1.9.2).
#[inline]
pub fn vacant(address: Address, width: Width) -> u16 {
    0x3fff >> (8 * (address.0 % 2)) & width.mask() as u16
}

/// The same among the registers, where the byte-wide bus gives 0.
fn unanswered(address: Address, width: Width) -> u16 {
    if address.0 < BYTE_BUS_END {
        0
    } else {
        vacant(address, width)
    }
}

impl Slot {
    /// Its byte of `word`.
    fn byte_of(self, word: u16) -> u16 {
        word >> (8 * (self.offset & 1)) & 0xff
    }
}

impl Peripherals {
    /// Puts together a value from the words that `word` gives: one, or two if each byte is a register.
    #[inline]
    pub(crate) fn gather(
        first: Slot,
        second: Slot,
        width: Width,
        mut word: impl FnMut(Slot) -> u16,
    ) -> u16 {
        match width {
            Width::Byte => first.byte_of(word(first)),
            _ if first.is_half_of_word => word(first),
            _ => first.byte_of(word(first)) | second.byte_of(word(second)) << 8,
        }
    }

    /// The slots of the byte at `address` and of the other in its word.
    #[inline]
    pub(crate) fn slots(&self, address: Address) -> (Slot, Slot) {
        (
            self.part.map.slot(address),
            self.part.map.slot(Address(address.0 ^ 1)),
        )
    }

    /// What a read would give, with none of its effects.
    pub fn peek(&self, address: Address, width: Width, now: Cycles) -> u16 {
        let (first, second) = self.slots(address);
        if (first.target, second.target) == (Target::Unnamed, Target::Unnamed) {
            return unanswered(address, width);
        }
        Self::gather(first, second, width, |slot| match slot.target {
            Target::Multiplier => self.multiplier.peek(slot.offset & !1),
            Target::Backup => self.backup_word(slot.offset & !1),
            target if self.state.modules.runs(target) => {
                let mut later = self.clone();
                later.pass(now);
                later.state.modules.peek(target, slot.offset & !1)
            }
            target => self.state.modules.peek(target, slot.offset & !1),
        })
    }

    /// Reads a byte, or the word at an even address.
    #[inline]
    pub fn read(&mut self, address: Address, width: Width, now: Cycles, world: &mut World) -> u16 {
        let (first, second) = self.slots(address);
        self.record.dealings += 1;
        if first.target == Target::Multiplier {
            return Self::gather(first, second, width, |slot| {
                self.multiplier.peek(slot.offset & !1)
            });
        }
        self.advance(now, world);
        if self.is_missing(address, first, second) && first.target == Target::Unnamed {
            return unanswered(address, width);
        }
        Self::gather(first, second, width, |slot| {
            self.read_word(slot.target, slot.offset & !1, now, world)
        })
    }

    fn backup_word(&self, offset: u16) -> u16 {
        self.state
            .modules
            .backup
            .peek(offset, self.garbage.word(Address(offset.into())))
    }

    fn read_word(&mut self, target: Target, offset: u16, now: Cycles, world: &mut World) -> u16 {
        match (target, offset) {
            (Target::Port(index), INPUT_OFFSET) => {
                return self.state.modules.ports[usize::from(index)]
                    .read_pins(world, self.time_at(now));
            }
            (Target::Backup, _) => return self.backup_word(offset),
            // A look at the output is a reading of the inputs.
            (Target::Comparator, Comparator::OUTPUT_OFFSET) => {
                self.change_in(now, Some(world), |state, _| {
                    state.modules.comparator.forget_inputs()
                })
            }
            _ if self.state.modules.runs(target) => self.pass(now),
            _ => {}
        }
        self.record.read_a_clock |= self.state.modules.tells_time(target, offset);
        let value = self.state.modules.peek(target, offset);
        if self.state.modules.minds_reading(target, offset) {
            self.change_in(now, Some(world), |state, _| {
                state.modules.was_read(target, offset)
            });
        }
        value
    }

    /// Writes a byte, or the word at an even address.
    #[inline]
    pub fn write(
        &mut self,
        address: Address,
        width: Width,
        value: u16,
        now: Cycles,
        world: &mut World,
    ) {
        let (first, second) = self.slots(address);
        let [low, high] = value.to_le_bytes();
        let (store, rest) = match width {
            Width::Byte => (Store::byte(first.offset, low), None),
            _ if first.is_half_of_word => (Store::word(first.offset, value), None),
            _ => (
                Store::byte(first.offset, low),
                Some((second.target, Store::byte(second.offset, high))),
            ),
        };
        self.record.dealings += 1;
        if first.target == Target::Multiplier {
            self.record.multiplier_writes += 1;
            self.multiplier.write(store);
        } else if !self.is_missing(address, first, second) {
            self.record.crc_writes +=
                u64::from(matches!(first.target, Target::Crc16 | Target::Crc32));
            self.store(address, [Some((first.target, store)), rest], now, world);
        }
    }

    fn store(
        &mut self,
        address: Address,
        stores: [Option<(Target, Store)>; 2],
        now: Cycles,
        world: &mut World,
    ) {
        self.advance(now, world);
        let is_modelled = self.change_in(now, Some(world), |state, map| {
            let word = address.index() % END / 2;
            state.written[word / 64] |= 1 << (word % 64);
            let mut is_modelled = true;
            for (target, store) in stores.into_iter().flatten() {
                match state.modules.write(target, store) {
                    Ok(()) => is_modelled &= !state.modules.lacks_wire(map, target, store),
                    Err(Trouble::Reset(cause)) => state.reset = Some(cause),
                    Err(Trouble::Unmodelled) => is_modelled = false,
                }
            }
            is_modelled
        });
        if !is_modelled {
            self.note_unmodelled(address);
        }
    }

    /// Whether no model is behind `address`, which is then noted.
    fn is_missing(&mut self, address: Address, first: Slot, second: Slot) -> bool {
        let is_missing = matches!(
            (first.target, second.target),
            (Target::Unmodelled, _) | (Target::Unnamed, Target::Unnamed)
        );
        if is_missing {
            self.note_unmodelled(address);
        }
        is_missing
    }

    fn note_unmodelled(&mut self, address: Address) {
        let noted = self.record.unmodelled.get_or_insert_default();
        if !noted.contains(&address) {
            Arc::make_mut(noted).insert(address);
        }
    }
}
