//! SPI and I2C, as their master sees them. A byte that no chip takes is output, and a read that no
//! chip answers is input.

use super::World;
use crate::board::Signal;
use crate::{Board, Port, Source, Unit};
use brownout_units::Time;
use std::sync::Arc;

/// What a line reads as that nothing drives.
const PULLED_UP: u8 = 0xff;

impl World {
    /// Lets `work` change the board, if there is one.
    pub(super) fn with_board<T>(
        &mut self,
        work: impl FnOnce(&mut Board, &mut Self) -> T,
    ) -> Option<T> {
        let mut board = self.board.take()?;
        let result = work(Arc::make_mut(&mut board), self);
        self.board = Some(board);
        Some(result)
    }

    /// Passes `signal` to the chips on `port`, and returns their answer, if any.
    fn signal(&mut self, port: Port, signal: Signal, time: Time) -> Option<u8> {
        self.with_board(|board, world| board.signal(port, signal, world, time))?
    }

    /// Sends a byte on SPI and gives the reply. Chips take the first bit for the most significant.
    pub fn swap(
        &mut self,
        unit: Unit,
        byte: u8,
        is_msb_first: bool,
        framing: crate::Framing,
        time: Time,
    ) -> Option<u8> {
        let order = |byte: u8| {
            if is_msb_first {
                byte
            } else {
                byte.reverse_bits()
            }
        };
        let (port, source) = (Port::Spi(unit), Source::Spi(unit));
        if let Some(reply) = self.signal(port, Signal::Byte(Some(order(byte))), time) {
            return Some(order(reply));
        }
        self.emit_framed(framing, port, byte, time);
        match self.inputs().find(source).is_none() && self.board().drives(source) {
            true => Some(PULLED_UP),
            false => self.receive(source, time),
        }
    }

    /// Sends a start and an address on I2C, and says whether that is acknowledged.
    pub fn address(&mut self, unit: Unit, address: u16, time: Time) -> bool {
        let port = Port::I2c(unit, address);
        self.signal(port, Signal::Start, time).is_some()
            || !self.board().drives(Source::I2c(unit, address))
    }

    /// Sends a byte to the I2C target that has been addressed.
    pub fn write_to(&mut self, unit: Unit, address: u16, byte: u8, time: Time) {
        let port = Port::I2c(unit, address);
        if self.signal(port, Signal::Byte(Some(byte)), time).is_none() {
            self.emit(port, byte, time);
        }
    }

    /// Reads a byte from the I2C target that has been addressed.
    pub fn read_from(&mut self, unit: Unit, address: u16, time: Time) -> Option<u8> {
        let reply = self.signal(Port::I2c(unit, address), Signal::Byte(None), time);
        reply.or_else(|| self.receive(Source::I2c(unit, address), time))
    }

    /// Sends a stop.
    pub fn stop(&mut self, unit: Unit, time: Time) {
        self.signal(Port::I2c(unit, 0), Signal::Stop, time);
    }

    /// Tells the board which pins of `port` are driven low, and which high.
    pub fn drive_pins(&mut self, port: u8, levels: [u8; 2], time: Time) {
        if self.board().is_news(port, levels) {
            self.attention |= self.setup.attends_to_loads;
            self.with_board(|board, world| board.drive(port, levels, world, time));
        }
    }

    /// Whether a chip may have changed its ready pin since the last call.
    #[inline]
    pub fn take_moved_pins(&mut self) -> bool {
        std::mem::take(&mut self.has_moved_pins)
    }
}
