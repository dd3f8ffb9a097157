//! The serial ports of every family, as UART, SPI master or I2C master.
//!
//! All are kept in the layout of the eUSCI. Which pins they are routed to is not looked at.

mod i2c;
mod registers;
mod shifter;

use crate::clock::{Clock, Clocks, Lapse};
use crate::store::field;
use brownout_device::Model;
use brownout_units::{Address, Time};
use brownout_world::{Source, Unit, World};

const RESET: u16 = 1;
const CLOCK_SOURCE: u16 = 0xc0;
const SYNCHRONOUS: u16 = 0x100;
/// Of a UART, multiprocessor or automatic baud rate; with both bits set and `SYNCHRONOUS`, I2C.
const VARIANT: u16 = 0x600;
const MASTER: u16 = 0x800;
const TWO_STOP_BITS: u16 = 0x800;
const SEVEN_BITS: u16 = 0x1000;
const PARITY: u16 = 0x8000;

const RECEIVED: u16 = 1;
const READY: u16 = 2;
const COMPLETE: u16 = 8;

const OVERRUN: u16 = 0x20;
const LOOPBACK: u16 = 0x80;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Mode {
    Uart,
    Spi,
    I2c,
}

/// What the port is busy with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Task {
    /// Moving the buffer to the shifter.
    Load,
    Send(u8),
    Address,
    Receive,
    Stop,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Serial {
    model: Model,
    unit: Unit,
    /// In the older families, the place of its two flags and enables among the SFRs.
    sfr_shift: Option<u8>,
    control: u16,
    rate: u16,
    modulation: u16,
    status: u16,
    pub enables: u16,
    flags: u16,
    /// The registers that matter little or not at all, by their index.
    others: [u16; 0x1b],
    buffer: Option<u8>,
    received: u8,
    /// With the ticks that it still takes.
    task: Option<(Task, u64)>,
    /// When the next byte on the UART has arrived, and when it was sent, in the world's time.
    arrival: Option<(Time, Time)>,
    bus: i2c::Bus,
}

impl Serial {
    pub(crate) fn new(model: Model, unit: Unit, base: Address) -> Self {
        let sfr_shift = match (model, base.0) {
            (Model::Usart, 0x70) => Some(6),
            (Model::Usart, _) => Some(12),
            (Model::UsciA, _) => Some(8),
            (Model::UsciB, _) => Some(10),
            _ => None,
        };
        let control = match model {
            Model::EusciB => RESET | SYNCHRONOUS | CLOCK_SOURCE,
            Model::UsciB => RESET | SYNCHRONOUS,
            _ => RESET,
        };
        Self {
            model,
            unit,
            sfr_shift,
            control,
            rate: 0,
            modulation: 0,
            status: 0,
            enables: 0,
            flags: READY,
            others: [0; 0x1b],
            buffer: None,
            received: 0,
            task: None,
            arrival: None,
            bus: i2c::Bus::default(),
        }
    }

    fn is_b(&self) -> bool {
        matches!(self.model, Model::EusciB | Model::UsciB)
    }

    fn mode(&self) -> Mode {
        match self.control & (SYNCHRONOUS | VARIANT) {
            bits if bits == SYNCHRONOUS | VARIANT => Mode::I2c,
            bits if bits & SYNCHRONOUS != 0 || self.is_b() => Mode::Spi,
            _ => Mode::Uart,
        }
    }

    pub(crate) fn is_on(&self) -> bool {
        self.control & RESET == 0
    }

    /// The input that it receives from.
    pub(crate) fn source(&self) -> Source {
        match self.mode() {
            Mode::Uart => Source::Uart(self.unit),
            Mode::Spi => Source::Spi(self.unit),
            Mode::I2c => Source::I2c(self.unit, self.target()),
        }
    }

    /// The bits of the register at `offset` that an input with no signal decides: the byte, and whether a UART has one or has lost one.
    pub(crate) fn unknown_bits(&self, offset: u16, world: &World) -> u16 {
        match offset {
            _ if world.is_configured(self.source()) => 0,
            0xa if self.is_listening(world) => OVERRUN,
            0xc => 0xff,
            0x1c if self.is_listening(world) => RECEIVED,
            _ => 0,
        }
    }

    /// Whether it is a UART on which anything may arrive.
    fn is_listening(&self, world: &World) -> bool {
        self.is_on() && self.mode() == Mode::Uart && !world.is_configured(self.source())
    }

    /// Its bit of that kind among the flags of the SFRs.
    pub(crate) fn unknown_sfr_flags(&self, world: &World) -> u16 {
        self.sfr_shift
            .filter(|_| self.is_listening(world))
            .map_or(0, |shift| RECEIVED << shift)
    }

    pub(crate) fn unit(&self) -> Unit {
        self.unit
    }

    pub(crate) fn bytes_to_send(&self) -> u32 {
        u32::from(self.buffer.is_some()) + u32::from(matches!(self.task, Some((Task::Send(_), _))))
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.task.is_some()
    }

    /// Whether it is neither sending nor receiving.
    pub(crate) fn is_settled(&self) -> bool {
        !self.is_busy() && self.arrival.is_none()
    }

    /// Whether an interrupt is enabled that an input could raise.
    pub(crate) fn can_interrupt(&self) -> bool {
        self.enables != 0 && (self.mode() != Mode::Uart || self.enables & !(READY | COMPLETE) != 0)
    }

    pub(crate) fn clock(&self, clocks: &Clocks) -> Clock {
        [Clock::STOPPED, clocks.aclk, clocks.smclk, clocks.smclk]
            [usize::from(field(self.control, CLOCK_SOURCE))]
    }

    /// Whether it asks for each vector. The older ports have one to receive and one to transmit.
    pub(crate) fn requests(&self) -> [bool; 2] {
        let pending = self.flags & self.enables;
        match (self.model, self.mode()) {
            (Model::EusciA | Model::EusciB, _) => [pending != 0, false],
            (_, Mode::I2c) => [false, pending & (RECEIVED | READY) != 0],
            _ => [pending & RECEIVED != 0, pending & READY != 0],
        }
    }

    /// The flag of `line`, 0 to receive and 1 to transmit, triggers DMA unless it interrupts.
    pub(crate) fn triggers(&self, line: u8) -> bool {
        self.flags & !self.enables & RECEIVED << line != 0
    }

    /// The world's time has jumped, so the byte that was under way is asked for again.
    pub(crate) fn forget_arrival(&mut self) {
        self.arrival = None;
    }

    /// A USART's flags clear when their interrupt is taken.
    pub(crate) fn acknowledge(&mut self, vector: usize) {
        if self.model == Model::Usart {
            self.flags &= !(RECEIVED << vector);
        }
    }

    pub(crate) fn advance(&mut self, lapse: Lapse, clocks: &Clocks) {
        let clock = self.clock(clocks);
        if let Some((_, ticks)) = &mut self.task {
            *ticks = ticks.saturating_sub(clock.ticks_in(lapse));
        }
    }

    /// Finishes what is due at `now`, which is `time` in the world, begins what comes next, and says
    /// when that is due.
    pub(crate) fn exchange(
        &mut self,
        now: Time,
        clocks: &Clocks,
        world: &mut World,
        time: Time,
    ) -> Time {
        if !self.is_on() {
            return Time::NEVER;
        }
        let finished = self
            .task
            .take_if(|(_, ticks)| *ticks == 0)
            .map(|(task, _)| task);
        let clock = self.clock(clocks);
        match self.mode() {
            Mode::I2c => self.drive_bus(finished, world, time),
            _ => self.shift(finished, clock, world, time),
        }
        let arrival = if self.mode() == Mode::Uart {
            self.listen(clock, world, time)
        } else {
            Time::NEVER
        };
        let done = self
            .task
            .map_or(Time::NEVER, |(_, ticks)| clock.after(now, ticks));
        if arrival == Time::NEVER {
            done
        } else {
            done.min(now + (arrival - time))
        }
    }

    /// The input that it is waiting for, if it is waiting for one.
    pub(crate) fn awaited_input(&self, world: &World) -> Option<Source> {
        let source = self.source();
        let is_waiting = match self.mode() {
            Mode::Uart => self.flags & RECEIVED == 0,
            _ => !world.is_configured(source),
        };
        (self.is_on() && is_waiting && !self.is_busy()).then_some(source)
    }
}
