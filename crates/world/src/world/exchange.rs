//! Records each exchange as it happens, for a driver such as the symbolic executor that replaces
//! the values with its own.

use super::World;
use crate::{Pin, Port, Source, Unit};
use brownout_units::Volts;

/// One exchange between the chip and the world.
#[derive(Clone, Copy, Debug)]
pub enum Exchange {
    /// The converter has a result.
    Converted(Conversion),
    /// A serial port has this byte from an input.
    Received(Unit, Source, u8),
    /// A serial port has received the byte that it has just sent.
    Echoed(Unit),
    /// A function that stands for an input has returned.
    Called(Source),
    /// A byte has been sent.
    Sent(Port, crate::Framing),
    /// A pin has gone high, or low.
    Edge(Pin, bool),
}

/// What the converter has measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Converted {
    /// An input.
    Channel(Source),
    /// A share of the supply.
    Supply,
    /// One input against another.
    Several,
    /// Something that never changes.
    Constant,
}

/// One conversion.
#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    /// What was measured.
    pub input: Converted,
    /// The reference voltage.
    pub full_scale: Volts,
    /// The resolution.
    pub bits: u16,
    /// Whether the result is in the signed format.
    pub is_signed: bool,
    /// Whether the window comparator has looked at it.
    pub has_window: bool,
    /// The number of the register that has the result.
    pub slot: u8,
    /// The result.
    pub result: u16,
}

impl World {
    /// Begins to record exchanges.
    pub fn record_exchanges(&mut self) {
        self.record = Some(Vec::new());
    }

    /// Whether exchanges are being recorded.
    #[inline]
    pub fn records_exchanges(&self) -> bool {
        self.record.is_some()
    }

    /// Records an exchange, if recording is on.
    #[inline]
    pub fn record(&mut self, exchange: impl FnOnce() -> Exchange) {
        if let Some(record) = &mut self.record {
            record.push(exchange());
        }
    }

    /// Returns and clears the recorded exchanges.
    #[inline]
    pub fn take_exchanges(&mut self) -> Vec<Exchange> {
        self.record.as_mut().map(std::mem::take).unwrap_or_default()
    }
}
