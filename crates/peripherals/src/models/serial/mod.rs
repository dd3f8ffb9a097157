//! The serial ports of every family, as UART, SPI master or I2C master.
//!
//! All designs are kept in the register layout of the eUSCI. The model ignores which pins they are
//! routed to.

mod i2c;
mod registers;
mod shifter;

use super::SFR_OFFSET;
use crate::clock::{Clock, Clocks, Lapse};
use crate::peripheral::{NextEvent, Peripheral, Poll, Surroundings, WriteError};
use crate::role::{Family, Purpose, Role};
use crate::store::{Store, field};
use brownout_device::{ClockName, Consumption, Model, Signal};
use brownout_isa::Width;
use brownout_units::{Amperes, Time};
use brownout_world::{Source, Unit, World};

const RESET: u16 = 1;
const CLOCK_SOURCE: u16 = 0xc0;
const SYNCHRONOUS: u16 = 0x100;
/// Of a UART, multiprocessor or automatic baud rate; with both bits set and `SYNCHRONOUS`, I2C.
const VARIANT: u16 = 0x600;
const MASTER: u16 = 0x800;
const TWO_STOP_BITS: u16 = 0x800;
const SEVEN_BITS: u16 = 0x1000;
const MSB_FIRST: u16 = 0x2000;
const EVEN_PARITY: u16 = 0x4000;
const PARITY: u16 = 0x8000;

const RECEIVED: u16 = 1;
const READY: u16 = 2;
const COMPLETE: u16 = 8;

/// The index of the older port's UCBxI2CIE among the other registers.
const I2C_ENABLES: usize = 0x18;

const ERROR: u16 = 4;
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
    /// What a clock source of 1 selects.
    second_clock: ClockName,
    /// In the older families, the place of its two flags and enables among the SFRs.
    sfr_shift: Option<u8>,
    control: u16,
    rate: u16,
    modulation: u16,
    status: u16,
    enables: u16,
    flags: u16,
    /// The registers that matter little or not at all, by their index.
    others: [u16; 0x1b],
    buffer: Option<u8>,
    /// What the buffer reads as, which it keeps after the shifter has taken it.
    written: u8,
    received: u8,
    /// The present task, with the ticks that are left.
    task: Option<(Task, u64)>,
    /// When the next byte on the UART has arrived, and when it was sent, in the world's time.
    arrival: Option<(Time, Time)>,
    bus: i2c::Bus,
}

impl Serial {
    pub(crate) fn new(model: Model, entry: &brownout_device::Peripheral) -> Self {
        let second_clock = entry.inputs.iter().find_map(|input| match input.signal {
            Signal::Clock(name) if input.number == 1 => Some(name),
            _ => None,
        });
        let sfr_shift = match (model, entry.base.0) {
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
            unit: Unit::new(&entry.name),
            second_clock: second_clock.unwrap_or(ClockName::Aclk),
            sfr_shift,
            control,
            rate: 0,
            modulation: 0,
            status: 0,
            enables: 0,
            flags: READY,
            others: [0; 0x1b],
            buffer: None,
            written: 0,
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

    /// Whether it is a UART on which anything may arrive.
    fn is_listening(&self, world: &World) -> bool {
        self.is_on() && self.mode() == Mode::Uart && !world.is_configured(self.source())
    }

    /// The port's receive flag in the SFR at `offset`, if an input with no signal decides it.
    pub(crate) fn unknown_in_sfr(&self, offset: u16, world: &World) -> u16 {
        self.sfr_shift
            .filter(|_| offset == SFR_OFFSET + 2 && self.is_listening(world))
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

    pub(crate) fn is_midway(&self) -> bool {
        self.is_busy() || self.is_on() && self.mode() == Mode::I2c && !self.bus_is_free()
    }

    fn clock_source(&self) -> Option<ClockName> {
        match field(self.control, CLOCK_SOURCE) {
            0 => None,
            1 => Some(self.second_clock),
            _ => Some(ClockName::Smclk),
        }
    }

    fn clock(&self, clocks: &Clocks) -> Clock {
        clocks.selected(self.clock_source())
    }
}

impl Peripheral for Serial {
    fn family(&self) -> Family {
        Family::Serial(self.unit)
    }

    fn purpose(&self, offset: u16) -> Purpose {
        match self.as_a(offset) {
            // The bits that start and stop a transfer are not set-up.
            0 => Role::Control.with(0xffe1),
            0xa | 0x1c | 0x1e => Role::Status.data(),
            0xc => Role::Received.data(),
            0xe => Role::Transmitted.data(),
            0x1a => Role::InterruptEnables.setting(),
            0x30 if self.model == Model::UsciB => Role::InterruptEnables.setting(),
            _ => Role::Control.setting(),
        }
    }

    fn peek(&self, offset: u16) -> u16 {
        self.register(self.as_a(offset))
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        self.set_register(self.as_a(store.offset), store)
    }

    fn read_has_effect(&self, offset: u16) -> bool {
        matches!(self.as_a(offset), 0xc | 0x1e)
    }

    fn was_read(&mut self, offset: u16, _width: Width) {
        if self.as_a(offset) == 0xc {
            self.flags &= !RECEIVED;
            self.status &= !(OVERRUN | ERROR);
        } else if let Some((flag, _)) = self.vector() {
            self.flags &= !flag;
        }
    }

    /// The bits of the register at `offset` that an input with no signal decides: the byte, and
    /// whether a UART has one or has lost one.
    fn unknown_bits(&self, offset: u16, world: &World) -> u16 {
        match self.as_a(offset) {
            _ if world.is_configured(self.source()) => 0,
            0xa if self.is_listening(world) => OVERRUN | ERROR,
            0xc => 0xff,
            0x1c if self.is_listening(world) => RECEIVED,
            _ => 0,
        }
    }

    fn is_active(&self) -> bool {
        self.is_on()
    }

    fn is_idle(&self, world: &World) -> bool {
        (self.task, self.buffer, self.arrival) == (None, None, None)
            && match self.mode() {
                Mode::Uart => !world.is_configured(self.source()),
                Mode::Spi => true,
                Mode::I2c => self.bus_is_free(),
            }
    }

    fn counts_time(&self) -> bool {
        self.is_busy()
    }

    fn advance(&mut self, lapse: Lapse, clocks: &Clocks) {
        let clock = self.clock(clocks);
        if let Some((_, ticks)) = &mut self.task {
            *ticks = ticks.saturating_sub(clock.ticks_in(lapse));
        }
    }

    fn next_event(&self, now: Time, clocks: &Clocks, _watched: u8) -> NextEvent {
        let done = self
            .task
            .map(|(_, ticks)| self.clock(clocks).after(now, ticks));
        NextEvent::new(done.unwrap_or(Time::NEVER), self.enables != 0)
    }

    /// Finishes what is due, and begins what comes next.
    fn exchange(&mut self, surroundings: &mut Surroundings<'_>) -> NextEvent {
        surroundings
            .caveats
            .note(crate::Caveat::SerialInReset, self.is_enabled_in_reset());
        if !self.is_on() {
            return NextEvent::NOTHING;
        }
        let (world, time) = (&mut *surroundings.world, surroundings.time);
        let finished = self
            .task
            .take_if(|(_, ticks)| *ticks == 0)
            .map(|(task, _)| task);
        let clock = self.clock(surroundings.clocks);
        match self.mode() {
            Mode::I2c => self.drive_bus(finished, world, time),
            _ => self.shift(finished, clock, world, time),
        }
        let arrival = if self.mode() == Mode::Uart {
            self.listen(clock, world, time)
        } else {
            Time::NEVER
        };
        NextEvent::new(surroundings.local(arrival), self.enables != 0)
    }

    fn depends_on_world_time(&self) -> bool {
        self.is_on()
    }

    fn forget_world(&mut self) {
        self.arrival = None;
    }

    /// The flag of `line`, 0 to receive and 1 to transmit, triggers DMA unless it interrupts.
    fn triggers(&self, line: u8) -> bool {
        self.flags & !self.enables & RECEIVED << line != 0
    }

    /// The older ports have one vector to receive and one to transmit.
    fn requests(&self, index: usize) -> bool {
        let pending = self.flags & self.enables;
        match (self.model, self.mode()) {
            (Model::EusciA | Model::EusciB, _) => pending != 0,
            (_, Mode::I2c) if index == 0 => {
                self.flags & self.others[I2C_ENABLES] << 2 & i2c::REFUSED != 0
            }
            (_, Mode::I2c) => pending & (RECEIVED | READY) != 0,
            _ => pending & RECEIVED << index != 0,
        }
    }

    /// A USART's flags clear when their interrupt is taken.
    fn acknowledge(&mut self, vector: usize) {
        if self.model == Model::Usart {
            self.flags &= !(RECEIVED << vector);
        }
    }

    /// Whether an interrupt is enabled that an input could raise.
    fn can_interrupt(&self) -> bool {
        self.enables != 0 && (self.mode() != Mode::Uart || self.enables & !(READY | COMPLETE) != 0)
    }

    fn clock_request(&self) -> Option<ClockName> {
        self.clock_source().filter(|_| self.is_busy())
    }

    fn current(&self, figures: &Consumption, clocks: &Clocks) -> Amperes {
        Amperes(figures.serial.0 * clocks.selected(self.clock_request()).hertz())
    }

    fn is_settled(&self, _inputs_rest: bool) -> bool {
        !self.is_busy() && self.arrival.is_none()
    }

    fn source_of(&self, line: u8) -> Option<Source> {
        (line == 0 && self.is_on()).then(|| self.source())
    }

    fn interrupting_inputs(&self) -> Vec<Source> {
        Vec::from_iter(self.source_of(0).filter(|_| self.can_interrupt()))
    }

    fn awaited_input(&self, _poll: Option<Poll>, world: &World) -> Option<Source> {
        let source = self.source();
        let is_waiting = match self.mode() {
            Mode::Uart => self.flags & RECEIVED == 0,
            _ => !world.is_configured(source),
        };
        (self.is_on() && is_waiting && !self.is_busy()).then_some(source)
    }

    fn obstacle(&self) -> &'static str {
        match (self.is_on(), self.is_busy()) {
            (false, _) => "held in reset, so the firmware has to set it up first",
            (_, true) => "unclocked",
            _ => "set up to do nothing more",
        }
    }
}
