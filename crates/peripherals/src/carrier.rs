//! The registers whose contents are only data to a peripheral: whatever they hold, it behaves alike.

use crate::Peripherals;
use crate::analog::Adc;
use crate::crc::{Crc16, Crc32, CrcRegister};
use crate::map::Target;
use crate::port::{FLAGS_OFFSET, INPUT_OFFSET};
use brownout_units::Address;
use brownout_world::Unit;

/// One of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    /// The converter's result with this number.
    Conversion(u8),
    /// The byte that a serial port has received.
    Received(Unit),
    /// The byte that it is to send.
    Transmitted(Unit),
    /// The levels of a port's pins.
    Pins {
        /// Its number.
        port: u8,
        /// Those that are inputs.
        inputs: u8,
    },
    /// The flags of their edges.
    PinFlags,
    /// The multiplier's register at this offset.
    Multiplier(u16),
    /// A register of the CRC unit with this number, which is below 3.
    Crc(u8, CrcRegister),
}

impl Peripherals {
    /// The one that the byte at `address` belongs to, if any.
    pub fn carrier(&self, address: Address) -> Option<Carrier> {
        let (slot, modules) = (self.part.map.slot(address), &self.state.modules);
        let (offset, unit) = (slot.offset & !1, |index: u8| {
            modules.serials[usize::from(index)].unit()
        });
        Some(match (slot.target, slot.offset) {
            (Target::Adc, Adc::RESULTS_OFFSET..) => {
                Carrier::Conversion(((offset - Adc::RESULTS_OFFSET) / 2) as u8)
            }
            (Target::Serial(index), 0xc) => Carrier::Received(unit(index)),
            (Target::Serial(index), 0xe) => Carrier::Transmitted(unit(index)),
            (Target::Port(index), INPUT_OFFSET) => {
                let port = &modules.ports[usize::from(index)];
                Carrier::Pins {
                    port: port.pin(0).port,
                    inputs: port.inputs(),
                }
            }
            (Target::Port(_), FLAGS_OFFSET) => Carrier::PinFlags,
            (Target::Multiplier, _) => Carrier::Multiplier(offset),
            (Target::Crc16, _) => Carrier::Crc(0, Crc16::register(offset)),
            (Target::Crc32, _) => {
                Carrier::Crc(1 + u8::from(offset >= 0x10), Crc32::register(offset))
            }
            _ => return None,
        })
    }

    /// How many bytes the serial port `unit` has in its shifter and its buffer.
    pub fn bytes_to_send(&self, unit: Unit) -> u32 {
        let serials = self.state.modules.serials.iter();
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
