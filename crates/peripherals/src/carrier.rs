//! Carriers: registers whose contents are only data, so that the peripheral behaves the same
//! whatever they hold.

use crate::map::Target;
use crate::models::Module;
use crate::{CrcRegister, Peripherals, Role};
use brownout_units::Address;
use brownout_world::{Source, Unit};

/// A register that only carries data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    /// The converter's result with this number.
    Conversion(u8),
    /// The byte that a serial port has received.
    Received(Unit),
    /// The byte that a serial port is to send.
    Transmitted(Unit),
    /// The levels of a port's pins.
    Pins {
        /// The port's number.
        port: u8,
        /// A bit for each pin that is an input.
        inputs: u8,
    },
    /// The flags that edges on a port's pins set.
    PinFlags,
    /// The multiplier's register at this offset.
    Multiplier(u16),
    /// A register of the CRC unit with this number, which is below 3.
    Crc(u8, CrcRegister),
}

impl Peripherals {
    /// The data register that the byte at `address` belongs to, if any.
    pub fn carrier(&self, address: Address) -> Option<Carrier> {
        let slot = self.part.map.slot(address);
        let module = match slot.target {
            Target::Multiplier => return Some(Carrier::Multiplier(slot.word())),
            Target::Module(id) => self.state.modules.other(id),
            Target::Unnamed | Target::Unmodelled => return None,
        };
        let is_low = slot.offset == slot.word();
        Some(match (slot.role, module) {
            (Role::Conversion(number), _) => Carrier::Conversion(number),
            (Role::Received, Some(Module::Serial(it))) if is_low => Carrier::Received(it.unit()),
            (Role::Transmitted, Some(Module::Serial(it))) if is_low => {
                Carrier::Transmitted(it.unit())
            }
            (Role::Pins, Some(Module::Port(port))) => Carrier::Pins {
                port: port.pin(0).port,
                inputs: port.readable_inputs(self.locks_pins()),
            },
            (Role::PinFlags, _) => Carrier::PinFlags,
            (Role::Crc(unit, register), _) => Carrier::Crc(unit, register),
            _ => return None,
        })
    }

    /// The input whose conversions go to the result with this number.
    pub fn converted_into(&self, number: u8) -> Option<Source> {
        self.state.modules.adc.source_of_result(number)
    }

    /// How many bytes the serial port `unit` has in its shifter and its buffer.
    pub fn bytes_to_send(&self, unit: Unit) -> u32 {
        let serials = self.state.modules.serials();
        serials
            .filter(|it| it.unit() == unit)
            .map(|it| it.bytes_to_send())
            .sum()
    }

    /// Whether the comparator is on.
    pub fn compares(&self) -> bool {
        self.state.modules.comparator.is_on()
    }
}
