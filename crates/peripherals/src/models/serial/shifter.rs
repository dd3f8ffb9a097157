//! Bytes through a UART or an SPI master.

use super::{
    COMPLETE, ERROR, EVEN_PARITY, LOOPBACK, MSB_FIRST, Mode, OVERRUN, PARITY, READY, RECEIVED,
    SEVEN_BITS, Serial, TWO_STOP_BITS, Task,
};
use crate::clock::{Clock, Clocks};
use crate::store::field;
use brownout_device::Model;
use brownout_units::Time;
use brownout_world::{Exchange, Framing, Port, Source, World};

impl Serial {
    /// The ticks of the port's clock that one byte takes.
    fn frame(&self) -> u64 {
        let data = if self.control & SEVEN_BITS != 0 { 7 } else { 8 };
        let rate = u64::from(self.rate.max(1));
        if self.mode() == Mode::Spi {
            return data * rate;
        }
        let bits = data + 2 + u64::from((self.control & (PARITY | TWO_STOP_BITS)).count_ones());
        bits * self.eight_bits() / 8
    }

    /// The ticks of the port's clock that eight bits take on the UART.
    fn eight_bits(&self) -> u64 {
        let rate = u64::from(self.rate.max(1));
        let whole = if self.modulation & 1 != 0 {
            16 * rate + u64::from(field(self.modulation, 0xf0))
        } else {
            rate
        };
        let eighths = match self.model {
            Model::UsciA => field(self.modulation, 0xe).into(),
            _ => (self.modulation >> 8).count_ones(),
        };
        8 * whole + u64::from(eighths)
    }

    fn framing(&self, clock: Clock) -> Framing {
        let is_uart = self.mode() == Mode::Uart;
        let duration = (is_uart && clock.is_running()).then(|| clock.time_of(self.eight_bits()));
        // On SPI, the two bits for parity are the phase and the polarity of the clock.
        let has_no_parity = is_uart && self.control & PARITY == 0;
        let parity = if has_no_parity {
            0
        } else {
            PARITY | EVEN_PARITY
        };
        Framing {
            duration: duration.unwrap_or_default(),
            format: u32::from(self.control & (parity | MSB_FIRST | SEVEN_BITS)) >> 8,
        }
    }

    fn port(&self) -> Port {
        if self.mode() == Mode::Uart {
            Port::Uart(self.unit)
        } else {
            Port::Spi(self.unit)
        }
    }

    pub(super) fn take_in(&mut self, byte: Option<u8>) {
        let Some(byte) = byte else { return };
        let errors = if self.mode() == Mode::Uart {
            OVERRUN | ERROR
        } else {
            OVERRUN
        };
        self.status |= (self.flags & RECEIVED) * errors;
        self.flags |= RECEIVED;
        self.received = byte;
    }

    /// Sends a byte, and returns the reply. If the config has no reply, none is made up, and
    /// firmware that waits for one is reported as waiting.
    fn send(&self, byte: u8, clock: Clock, world: &mut World, time: Time) -> Option<u8> {
        if self.mode() == Mode::Spi && self.status & LOOPBACK == 0 {
            let is_msb_first = self.model == Model::Usart || self.control & MSB_FIRST != 0;
            return world.swap(self.unit, byte, is_msb_first, self.framing(clock), time);
        }
        self.emit(byte, clock, world, time);
        (self.status & LOOPBACK != 0).then(|| {
            world.record(|| Exchange::Echoed(self.unit));
            byte
        })
    }

    fn emit(&self, byte: u8, clock: Clock, world: &mut World, time: Time) {
        world.emit_framed(self.framing(clock), self.port(), byte, time);
    }

    pub(super) fn shift(
        &mut self,
        finished: Option<Task>,
        clock: Clock,
        world: &mut World,
        time: Time,
    ) {
        if let Some(Task::Send(byte)) = finished {
            let reply = self.send(byte, clock, world, time);
            self.take_in(reply);
            // Silicon sets it after every byte, even with another waiting (erratum USCI42).
            if self.mode() == Mode::Uart {
                self.flags |= COMPLETE;
            }
        }
        match (self.buffer, self.task, finished) {
            (Some(byte), None, Some(_)) => {
                (self.buffer, self.task) = (None, Some((Task::Send(byte), self.frame())));
                self.flags |= READY;
            }
            (Some(_), None, None) => self.task = Some((Task::Load, 1)),
            _ => {}
        }
    }

    /// Takes the byte that has arrived on the UART, and says when the next will have.
    pub(super) fn listen(&mut self, clock: Clock, world: &mut World, time: Time) -> Time {
        let source = Source::Uart(self.unit);
        if let Some((_, sent)) = self.arrival.take_if(|(arrival, _)| *arrival <= time) {
            self.take_in(world.receive(source, sent));
        }
        if self.arrival.is_none() && clock.is_running() {
            let sent = world.next_arrival(self.unit, time);
            self.arrival = match sent {
                Time::NEVER => None,
                _ if sent > time => Some((sent, sent)),
                // A sender with no times of its own waits until the last byte has been read.
                _ => {
                    (self.flags & RECEIVED == 0).then(|| (time + clock.time_of(self.frame()), sent))
                }
            };
        }
        self.arrival.map_or(Time::NEVER, |(arrival, _)| arrival)
    }

    /// Sends at once what is still in the shifter and the buffer.
    pub(crate) fn flush(&mut self, clocks: &Clocks, world: &mut World, time: Time) {
        let clock = self.clock(clocks);
        if self.mode() == Mode::I2c {
            return;
        }
        let shifting = match self.task.take() {
            Some((Task::Send(byte), _)) => Some(byte),
            _ => None,
        };
        for byte in shifting.into_iter().chain(self.buffer.take()) {
            match world.board().has_chip_on(self.unit) {
                true => _ = self.send(byte, clock, world, time),
                false => self.emit(byte, clock, world, time),
            }
        }
    }
}
