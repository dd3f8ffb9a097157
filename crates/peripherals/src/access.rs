//! Reads and writes of registers.

use crate::events::State;
use crate::map::{BYTE_BUS_END, END, Map, Slot, Target};
use crate::models::Module;
use crate::modules::{Id, Modules};
use crate::peripheral::{Peripheral, WriteError};
use crate::store::Store;
use crate::{Family, Peripherals, Role};
use brownout_isa::Width;
use brownout_units::{Address, Cycles};
use brownout_world::World;
use std::sync::Arc;

/// What a byte or word of vacant space reads as (SLAU445I, 1.9.2).
#[inline]
pub fn vacant(address: Address, width: Width) -> u16 {
    0x3fff >> (8 * (address.0 % 2)) & width.mask() as u16
}

/// What an address with no register reads as: like vacant space, except that the byte-wide bus
/// gives 0.
fn unanswered(address: Address, width: Width) -> u16 {
    if address.0 < BYTE_BUS_END {
        0
    } else {
        vacant(address, width)
    }
}

impl Role {
    /// Whether each read of such a register has to be passed to the world or noted in the run's
    /// record.
    fn is_reported(self) -> bool {
        matches!(self, Self::Pins | Self::ComparatorOutput | Self::ResetCause)
    }
}

impl Slot {
    /// This slot's byte of `word`.
    fn byte_of(self, word: u16) -> u16 {
        word >> (8 * (self.offset & 1)) & 0xff
    }
}

impl Peripherals {
    /// Assembles the value of an access from the register words that `word` gives: one word, or two
    /// if each byte is a register of its own.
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

    /// The slots of the byte at `address` and of the other byte in its word.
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
            Target::Multiplier => self.multiplier.peek(slot.word()),
            Target::Module(id) if self.state.modules.get(id).shows_time() => {
                let mut later = State::clone(&self.state);
                later.pass(self.local(now));
                self.word(&later.modules, id, slot)
            }
            Target::Module(id) => self.word(&self.state.modules, id, slot),
            Target::Unnamed | Target::Unmodelled => 0,
        })
    }

    /// The word of `slot` in `modules`.
    fn word(&self, modules: &Modules, id: Id, slot: Slot) -> u16 {
        let (model, offset) = (modules.get(id), slot.word());
        let word = match model.garbage_bits(offset) {
            0 => model.peek(offset),
            bits => model.peek(offset) | self.garbage.word(Address(offset.into())) & bits,
        };
        match slot.is_sfr() {
            true => modules
                .serials()
                .fold(word, |word, it| it.show_in_sfr(offset, word)),
            false => word,
        }
    }

    /// Reads a byte, or the word at an even address.
    #[inline]
    pub fn read(&mut self, address: Address, width: Width, now: Cycles, world: &mut World) -> u16 {
        let (first, second) = self.slots(address);
        self.record.interactions += 1;
        if first.target == Target::Multiplier {
            return Self::gather(first, second, width, |slot| {
                self.multiplier.peek(slot.word())
            });
        }
        self.advance(now, world);
        if self.is_missing(address, first, second) && first.target == Target::Unnamed {
            return unanswered(address, width);
        }
        Self::gather(first, second, width, |slot| match slot.target {
            Target::Module(id) => self.read_word((id, slot), width, now, world),
            _ => 0,
        })
    }

    /// Reads a byte or a word, if the read has no side effect and would give the same value until
    /// the next event or access.
    #[inline]
    pub fn read_steady(&mut self, address: Address, width: Width, now: Cycles) -> Option<u16> {
        let slot = self.part.map.slot(address);
        let is_steady = match slot.target {
            Target::Module(id) => {
                let (model, offset) = (self.state.modules.get(id), slot.word());
                !(slot.role.is_reported()
                    || model.read_has_effect(offset)
                    || model.tells_time(offset)
                    || model.garbage_bits(offset) != 0)
            }
            target => target == Target::Multiplier,
        };
        let is_whole = width == Width::Byte || slot.is_half_of_word;
        (is_whole && is_steady && !self.changes_with_time(address)).then(|| {
            self.record.interactions += 1;
            self.peek(address, width, now)
        })
    }

    fn read_word(
        &mut self,
        (id, slot): (Id, Slot),
        width: Width,
        now: Cycles,
        world: &mut World,
    ) -> u16 {
        let (modules, offset) = (&self.state.modules, slot.word());
        match (slot.role, modules.other(id)) {
            (role, _) if !role.is_reported() && modules.get(id).shows_time() => self.pass(now),
            (role, _) if !role.is_reported() => {}
            (Role::Pins, Some(Module::Port(port))) => {
                return port.read_pins(modules.power.locks_pins(), world, self.time_at(now));
            }
            // Reading the comparator's output counts as a reading of its inputs.
            (Role::ComparatorOutput, _) => {
                self.change_in(now, Some(world), |state, _| {
                    state.modules.get_mut(id).forget_world()
                });
            }
            (Role::ResetCause, _) => self.record.read_reset_cause = true,
            _ => {}
        }
        let (model, value) = (
            self.state.modules.get(id),
            self.word(&self.state.modules, id, slot),
        );
        self.record.read_a_clock |= model.tells_time(offset);
        if model.read_has_effect(offset) {
            self.change_in(now, Some(world), |state, _| {
                state.modules.get_mut(id).was_read(offset, width);
                if (id, slot.role) == (Id::SYSTEM, Role::ResetCause) {
                    state.modules.power.cause_was_read(value);
                    state.modules.fram.cause_was_read(value);
                }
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
                Some((second, Store::byte(second.offset, high))),
            ),
        };
        self.record.interactions += 1;
        if first.target == Target::Multiplier {
            self.record.multiplier_writes += u64::from(first.role == Role::SecondOperand);
            self.multiplier.take(store);
        } else if !self.is_missing(address, first, second) {
            self.record.crc_writes += u64::from(matches!(first.role, Role::Crc(..)));
            self.store(address, [Some((first, store)), rest], now, world);
        }
    }

    fn store(
        &mut self,
        address: Address,
        stores: [Option<(Slot, Store)>; 2],
        now: Cycles,
        world: &mut World,
    ) {
        self.advance(now, world);
        let write = |state: &mut State, map: &Map| {
            let word = address.index() % END / 2;
            let (bits, bit) = (&mut state.written[word / 64], 1 << (word % 64));
            state.words_written += u32::from(*bits & bit == 0);
            *bits |= bit;
            let stores = stores.into_iter().flatten();
            stores.fold(true, |all, (slot, store)| {
                state.write(map, slot, store) && all
            })
        };
        let is_modelled = match stores {
            [
                Some((
                    Slot {
                        target: Target::Module(id),
                        ..
                    },
                    store,
                )),
                None,
            ] if self.state.modules.get(id).write_is_local(store.offset) => {
                self.record.revision += 1;
                write(Arc::make_mut(&mut self.state), &self.part.map)
            }
            _ => self.change_in(now, Some(world), write),
        };
        if !is_modelled {
            self.note_unmodelled(address);
        }
    }

    /// Whether `address` has no model. If so, it is recorded as unmodelled.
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

    /// Records the register of `id` at `offset` as set to an unmodelled mode.
    pub(crate) fn note_unmodelled_in(&mut self, id: Id, offset: u16) {
        let mut registers = self
            .part
            .map
            .peripheral(id)
            .into_iter()
            .flat_map(|it| &it.registers);
        if let Some(address) = registers
            .find(|it| it.offset == offset)
            .map(|it| it.address)
        {
            self.note_unmodelled(address);
        }
    }
}

impl State {
    /// Makes a write, and returns whether every mode that it selects is modelled.
    fn write(&mut self, map: &Map, slot: Slot, store: Store) -> bool {
        let (Target::Module(id), modules) = (slot.target, &mut self.modules) else {
            return true;
        };
        let listened = modules.get(id).listens();
        let outcome = modules.get_mut(id).write(store);
        if slot.is_sfr() && map.generation.is_classic() {
            modules
                .serials_mut()
                .for_each(|serial| serial.write_sfr(store));
        } else if slot.role == Role::PinLock {
            modules.mark_all_changed();
        }
        match outcome {
            Ok(()) => {}
            Err(WriteError::Reset(cause)) => self.reset = Some(cause),
            Err(WriteError::Caveat(caveat)) => self.caveats.note(caveat, true),
            Err(WriteError::Unmodelled) => return false,
        }
        let model = modules.get(id);
        if model.family() == Family::Dma && slot.role == Role::Control {
            return modules
                .dma
                .listening()
                .all(|(channel, trigger, _)| map.dma_trigger(channel, trigger).is_some());
        }
        let listens = model.listens();
        listens == listened || listens.iter().all(|input| map.wire(id, input).is_some())
    }
}
