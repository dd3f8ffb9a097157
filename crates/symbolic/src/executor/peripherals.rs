//! Reads and writes of peripheral registers. A register that only carries data holds a term. Any
//! other needs a known value.

use super::memory::lane;
use super::trial::{Trial, stand_in};
use super::{Blocked, Executor, Path, multiplier};
use crate::cells::Location;
use crate::obstacle::Kind;
use crate::readings::Scale;
use crate::state::CARRIED;
use crate::values::{Range, Term};
use brownout_isa::{Processor, Values, Width};
use brownout_peripherals::{Carrier, CrcRegister, crc_after, reversed};
use brownout_units::Address;
use brownout_world::{Pin, Source, Unit};

/// The ADC's 32 results.
pub(super) const CONVERSIONS: Location = CARRIED.start;

/// The low and the high word of each CRC unit.
const CRCS: Location = CONVERSIONS + 32;
pub(super) const MULTIPLIER: Location = CRCS + 8;

/// Three locations for each serial port: the byte being sent, the next one to send, and the one
/// received.
const SERIALS: Location = MULTIPLIER + 16;
pub(super) const RECEIVED: Location = 2;

/// The power-up value of a location that is neither memory nor a CPU register, or `None` if it is
/// garbage.
pub(super) fn initial(location: Location) -> Option<u32> {
    match location {
        CRCS..MULTIPLIER => Some(0xffff),
        MULTIPLIER..SERIALS => multiplier::initial(location),
        _ => Some(0),
    }
}

impl Trial<'_, '_> {
    pub(super) fn read_register(&mut self, address: Address, width: Width) -> Term {
        let (terms, pilot) = (self.values(), &self.executor.pilot);
        let (peripherals, world) = self
            .outside
            .get_or_insert_with(|| (pilot.machine().peripherals().clone(), pilot.world().clone()));
        let unknown = peripherals.unknown_bits(address, width, world);
        let value = peripherals.read(address, width, pilot.machine().now(), world);
        let mut byte = |index: u32| {
            let (value, unknown) = (
                value.to_le_bytes()[index as usize],
                unknown.to_le_bytes()[index as usize],
            );
            self.read_byte(
                address.offset(index.cast_signed()),
                value.into(),
                unknown.into(),
            )
        };
        let low = byte(0);
        if width == Width::Byte {
            low
        } else {
            terms.bytes(byte(1), low)
        }
    }

    /// The term for the register byte at `address`. The pilot reads it as `value`, and its
    /// `unknown` bits could be anything.
    fn read_byte(&mut self, address: Address, value: u32, unknown: u32) -> Term {
        let (terms, executor, path) = (self.values(), &mut *self.executor, self.path);
        let carrier = executor.pilot.machine().peripherals().carrier(address);
        let (is_free, lane) = (executor.run.role.garbage.is_some(), address.0 % 2);
        match carrier {
            Some(Carrier::Pins { port, inputs }) if is_free => self.read_pins(port, inputs, value),
            Some(Carrier::Multiplier(offset)) if is_free || unknown == 0 => {
                terms.byte(executor.read_multiplier(path, offset), lane)
            }
            Some(Carrier::Transmitted(_)) if is_free => executor.unknown_bits(0, 0xff),
            _ if unknown != 0 && is_free => executor.unknown_bits(value, unknown),
            Some(Carrier::Conversion(slot)) => {
                terms.byte(executor.value(path, CONVERSIONS + u32::from(slot)), lane)
            }
            Some(Carrier::Received(unit)) => {
                let location = executor.carried(unit) + RECEIVED;
                executor.value(path, location)
            }
            Some(Carrier::Crc(unit, CrcRegister::Result { word, is_reversed })) => {
                let word = executor.value(path, CRCS + 2 * u32::from(unit) + u32::from(word));
                terms.byte(
                    if is_reversed {
                        terms.right(reversed(terms, word), 16)
                    } else {
                        word
                    },
                    lane,
                )
            }
            _ => Term::Known(value),
        }
    }

    fn read_pins(&mut self, port: u8, inputs: u8, value: u32) -> Term {
        let (terms, mut byte) = (self.values(), Term::Known(value));
        for bit in (0..8).filter(|bit| inputs >> bit & 1 != 0) {
            if let Some(input) = self.executor.readings.input(Source::Pin(Pin { port, bit })) {
                let counts = self
                    .effects
                    .counts
                    .get_or_insert_with(|| self.path.counts.clone());
                let (number, level) = self.executor.take_reading(counts, input, Scale::Whole);
                self.effects.readings.push(number);
                byte = terms.or(
                    terms.masked(byte, !(1 << bit)),
                    terms.left(level, bit.into()),
                );
            }
        }
        byte
    }

    /// The concrete value that the pilot writes to a register in place of `value`.
    pub(super) fn given_to_register(&mut self, address: Address, width: Width, value: Term) -> u32 {
        let (terms, pilot) = (self.values(), &self.executor.pilot);
        let peripherals = pilot.machine().peripherals();
        match peripherals.carrier(address) {
            Some(Carrier::Multiplier(multiplier::CONTROL_OFFSET)) => {
                self.known(terms.masked(value, !1))
            }
            // Write 0, because paths whose pilots have computed different results could never join.
            Some(Carrier::Multiplier(_) | Carrier::Crc(..)) => 0,
            Some(Carrier::Transmitted(_)) => stand_in(terms.masked(value, 0xff)),
            Some(Carrier::PinFlags) if self.executor.run.role.garbage.is_some() => {
                let unknown = peripherals.unknown_bits(address, width, pilot.world());
                self.known(terms.masked(value, (!unknown).into()))
            }
            _ => self.known(value),
        }
    }
}

impl Executor<'_> {
    fn unknown_bits(&mut self, value: u32, unknown: u32) -> Term {
        self.run.is_run_specific = true;
        let range = Range::new(0, 0xff, !value & !unknown, value & !unknown);
        self.terms.garbage(range.expect("it holds the value"))
    }

    /// The first location of the serial port `unit`.
    pub(super) fn carried(&mut self, unit: Unit) -> Location {
        SERIALS + 3 * self.serials.insert_full(unit).0 as u32
    }

    /// The byte that `unit` has just sent.
    pub(super) fn take_sent(&mut self, path: &mut Path, unit: Unit) -> Term {
        let first = self.carried(unit);
        let byte = self.value(path, first);
        path.state.set(first, path.state.get(first + 1));
        path.state.set(first + 1, None);
        byte
    }

    /// Follows a write that the pilot has just made.
    pub(super) fn write_register(
        &mut self,
        path: &mut Path,
        address: Address,
        width: Width,
        value: Term,
    ) -> Result<(), Blocked> {
        let (terms, lane) = (self.terms, lane(address, width));
        let mut overwrite = |this: &mut Self, location| {
            let old = this.value(path, location);
            path.state.set(
                location,
                Some(this.overwritten(old, lane, Term::TRUE, value)),
            );
        };
        match self.pilot.machine().peripherals().carrier(address) {
            Some(Carrier::Multiplier(offset)) => {
                return self.write_multiplier(path, offset, lane, value);
            }
            Some(Carrier::Conversion(slot)) => overwrite(self, CONVERSIONS + u32::from(slot)),
            Some(Carrier::Crc(
                unit,
                CrcRegister::Result {
                    word,
                    is_reversed: false,
                },
            )) => {
                overwrite(self, CRCS + 2 * u32::from(unit) + u32::from(word));
            }
            Some(Carrier::Crc(
                unit,
                CrcRegister::Data {
                    polynomial,
                    from_lowest_bit,
                    from_high_byte,
                },
            )) => {
                let (low, is_wide) = (CRCS + 2 * u32::from(unit), polynomial & 0xffff != 0);
                let top = self.value(path, low + u32::from(is_wide));
                let rest = if is_wide {
                    self.value(path, low)
                } else {
                    Term::Known(0)
                };
                let first = u32::from(from_high_byte) * (width.bytes() - 1);
                let bytes = (0..width.bytes()).map(|it| terms.byte(value, it ^ first));
                let register = bytes.fold(terms.or(terms.left(top, 16), rest), |it, byte| {
                    crc_after(terms, it, polynomial, byte, from_lowest_bit)
                });
                path.state.set(low, Some(terms.masked(register, 0xffff)));
                path.state
                    .set(low + u32::from(is_wide), Some(terms.right(register, 16)));
            }
            Some(Carrier::Transmitted(unit)) => {
                let place = self
                    .pilot
                    .machine()
                    .peripherals()
                    .bytes_to_send(unit)
                    .checked_sub(1);
                let first = self.carried(unit);
                place.inspect(|place| {
                    path.state
                        .set(first + place, Some(terms.masked(value, 0xff)))
                });
            }
            _ => return self.check_peripherals(),
        }
        Ok(())
    }

    /// Fails if the peripherals, as now set up, depend on something that the executor does not
    /// follow.
    fn check_peripherals(&self) -> Result<(), Blocked> {
        let (peripherals, world) = (self.pilot.machine().peripherals(), self.pilot.world());
        let is_open =
            |&source: &Source| !world.is_configured(source) || world.inputs().varies(source);
        match peripherals.listened_to().into_iter().find(is_open) {
            _ if self.run.role.garbage.is_none() => Ok(()),
            Some(source) => Err(Blocked::Obstacle(Kind::Input(source))),
            None if peripherals.compares() => Err(Blocked::Obstacle(Kind::Peripheral)),
            None => Ok(()),
        }
    }
}
