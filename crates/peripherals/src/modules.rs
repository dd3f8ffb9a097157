//! The state of all of a part's models, and the way from a register to the one that has it.

use crate::analog::{Adc, Comparator, Reference};
use crate::backup::BackupRam;
use crate::clock_system::ClockSystem;
use crate::crc::{Crc16, Crc32};
use crate::dma::Dma;
use crate::fram::FramController;
use crate::map::{Map, Target};
use crate::mpu::Mpu;
use crate::port::{self, Port};
use crate::power::PowerModule;
use crate::reset::Depth;
use crate::rtc::Rtc;
use crate::serial::Serial;
use crate::store::Store;
use crate::system::{self, System};
use crate::timer::{CaptureInput, Timer};
use crate::watchdog::Watchdog;
use crate::{ResetCause, Trouble};
use brownout_device::Model;
use brownout_world::{Pin, Unit};

/// A model that the part lacks is here too, but no address leads to it.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Modules {
    pub system: System,
    pub power: PowerModule,
    pub fram: FramController,
    pub mpu: Mpu,
    pub watchdog: Watchdog,
    pub clock_system: ClockSystem,
    pub ports: Vec<Port>,
    pub timers: Vec<Timer>,
    pub serials: Vec<Serial>,
    pub dma: Dma,
    pub reference: Reference,
    pub adc: Adc,
    pub comparator: Comparator,
    pub rtc: Rtc,
    pub backup: BackupRam,
    crc16: Crc16,
    crc32: Crc32,
    /// The bits of SR that stop clocks, on the parts where they do.
    pub sleep: u16,
    /// Whether it is in LPM3.5 or LPM4.5.
    pub is_shut_down: bool,
}

impl Modules {
    /// The state that every reset starts from.
    pub(crate) fn new(map: &Map) -> Self {
        let (mut ports, mut timers, mut serials) = (Vec::new(), Vec::new(), Vec::new());
        for (target, peripheral) in map.all() {
            match (target, peripheral.model) {
                (Target::Port(_), _) => ports.push(Port::new(
                    peripheral.name[1..].parse().unwrap_or(Pin::PORT_J),
                )),
                (Target::Timer(_), model) => timers.push(Timer::new(
                    model == Some(Model::TimerB),
                    map.is_classic,
                    peripheral.channels,
                )),
                (Target::Serial(_), Some(model)) => serials.push(Serial::new(
                    model,
                    Unit::new(&peripheral.name),
                    peripheral.base,
                )),
                _ => {}
            }
        }
        Self {
            system: System::new(map.is_classic),
            power: PowerModule::new(map.model(Target::Power).is_some()),
            fram: FramController::new(map.model(Target::Fram) == Some(Model::FrctlA)),
            mpu: Mpu::new(),
            watchdog: Watchdog::new(map.model(Target::Watchdog)),
            clock_system: ClockSystem::new(map.model(Target::Clocks)),
            ports,
            timers,
            serials,
            dma: Dma::default(),
            reference: Reference::default(),
            adc: Adc::new(),
            comparator: Comparator::default(),
            rtc: Rtc::new(map.model(Target::Rtc)),
            backup: BackupRam::default(),
            crc16: Crc16::new(),
            crc32: Crc32::new(),
            sleep: 0,
            is_shut_down: false,
        }
    }

    pub(crate) fn reset(&mut self, map: &Map, cause: ResetCause) {
        let before = std::mem::replace(self, Self::new(map));
        self.system.inherit(&before.system, cause);
        self.ports = before
            .ports
            .iter()
            .map(|port| port.after_reset(cause.is_wake_up()))
            .collect();
        if cause.depth() < Depth::Bor || cause.is_wake_up() {
            (self.rtc, self.backup) = (before.rtc, before.backup);
        }
        if cause.depth() < Depth::Bor {
            (self.power, self.mpu) = (before.power, before.mpu);
            self.fram.inherit(&before.fram);
        }
        if cause.depth() < Depth::Por {
            (self.timers, self.dma, self.adc) = (before.timers, before.dma, before.adc);
            self.reference = before.reference;
        }
        self.power.note(cause);
    }

    /// Enters LPMx.5, where only what can end it has power.
    pub(crate) fn shut_down(&mut self, map: &Map) {
        let before = std::mem::replace(self, Self::new(map));
        (self.ports, self.power, self.clock_system) =
            (before.ports, before.power, before.clock_system);
        if before.rtc.is_running() {
            (self.rtc, self.backup) = (before.rtc, before.backup);
        }
        self.watchdog.hold(true);
        self.is_shut_down = true;
    }

    /// The word at `offset`, which is even.
    pub(crate) fn peek(&self, target: Target, offset: u16) -> u16 {
        match target {
            Target::Sfr => self
                .serials
                .iter()
                .fold(self.system.peek_sfr(offset), |word, serial| {
                    serial.show_in_sfr(offset, word)
                }),
            Target::System => self.system.peek(offset),
            Target::Power => self.power.peek(offset),
            Target::Fram => self.fram.peek(offset),
            Target::Mpu => self.mpu.peek(offset),
            Target::Watchdog => self.watchdog.peek(),
            Target::Clocks => self.clock_system.peek(offset),
            Target::Port(index) => self.ports[usize::from(index)].peek(offset),
            Target::Timer(index) => self.timers[usize::from(index)].peek(offset),
            Target::Serial(index) => self.serials[usize::from(index)].peek(offset),
            Target::Dma => self.dma.peek(offset),
            Target::Crc16 => self.crc16.peek(offset),
            Target::Crc32 => self.crc32.peek(offset),
            Target::Reference => self.reference.peek(),
            Target::Adc => self.adc.peek(offset),
            Target::Comparator => self.comparator.peek(offset),
            Target::Rtc => self.rtc.peek(offset),
            Target::Unnamed | Target::Unmodelled | Target::Multiplier | Target::Backup => 0,
        }
    }

    /// Whether the registers of `target` change between events.
    pub(crate) fn runs(&self, target: Target) -> bool {
        match target {
            Target::Timer(index) => self.timers[usize::from(index)].is_running(),
            Target::Rtc => self.rtc.is_running(),
            _ => false,
        }
    }

    /// Whether anything at all changes between events.
    pub(crate) fn counts_time(&self) -> bool {
        !self.watchdog.is_held()
            || self.rtc.is_running()
            || self.adc.is_busy()
            || self.reference.is_settling()
            || self.timers.iter().any(Timer::is_running)
            || self.serials.iter().any(Serial::is_busy)
    }

    /// Whether anything depends on the world's time.
    pub(crate) fn faces_the_world(&self) -> bool {
        self.comparator.is_on()
            || self.adc.is_busy()
            || self.serials.iter().any(Serial::is_on)
            || self.ports.iter().any(Port::is_driven_from_outside)
    }

    pub(crate) fn tells_time(&self, target: Target, offset: u16) -> bool {
        match target {
            Target::Timer(index) => self.timers[usize::from(index)].tells_time(offset),
            Target::Rtc => self.rtc.tells_time(offset),
            _ => false,
        }
    }

    /// Whether reading a register changes anything.
    pub(crate) fn minds_reading(&self, target: Target, offset: u16) -> bool {
        match (target, offset) {
            (Target::Serial(index), _) => self.serials[usize::from(index)].minds_reading(offset),
            (Target::Rtc, _) => offset == self.rtc.vector_offset(),
            (Target::Adc, Adc::VECTOR_OFFSET | Adc::RESULTS_OFFSET..)
            | (Target::Comparator, Comparator::VECTOR_OFFSET)
            | (Target::System, 0x1a..=0x1e)
            | (Target::Port(_), port::VECTOR_OFFSET)
            | (Target::Dma, Dma::VECTOR_OFFSET)
            | (Target::Timer(_), Timer::VECTOR_OFFSET) => true,
            _ => false,
        }
    }

    pub(crate) fn was_read(&mut self, target: Target, offset: u16) {
        match target {
            Target::System => {
                if offset == system::RESET_VECTOR_OFFSET {
                    self.power.cause_was_read(self.system.peek(offset));
                }
                self.system.was_read(offset);
            }
            Target::Port(index) => self.ports[usize::from(index)].vector_was_read(),
            Target::Timer(index) => self.timers[usize::from(index)].vector_was_read(),
            Target::Serial(index) => self.serials[usize::from(index)].was_read(offset),
            Target::Dma => self.dma.vector_was_read(),
            Target::Adc => self.adc.was_read(offset),
            Target::Comparator => self.comparator.vector_was_read(),
            Target::Rtc => self.rtc.vector_was_read(),
            _ => {}
        }
    }

    pub(crate) fn write(&mut self, target: Target, store: Store) -> Result<(), Trouble> {
        match target {
            Target::Sfr => {
                self.system.write_sfr(store);
                self.serials
                    .iter_mut()
                    .for_each(|serial| serial.write_sfr(store));
            }
            Target::System => self.system.write(store)?,
            Target::Power => self.power.write(store)?,
            Target::Fram => self.fram.write(store)?,
            Target::Mpu => self.mpu.write(store)?,
            Target::Watchdog => self.watchdog.write(store)?,
            Target::Clocks => self.clock_system.write(store)?,
            Target::Port(index) => self.ports[usize::from(index)].write(store),
            Target::Timer(index) => self.timers[usize::from(index)].write(store)?,
            Target::Serial(index) => self.serials[usize::from(index)].write(store)?,
            Target::Dma => self.dma.write(store)?,
            Target::Crc16 => self.crc16.write(store),
            Target::Crc32 => self.crc32.write(store),
            Target::Reference => self.reference.write(store),
            Target::Adc => self.adc.write(store)?,
            Target::Comparator => self.comparator.write(store),
            Target::Rtc => self.rtc.write(store),
            Target::Backup => self.backup.write(store),
            Target::Unnamed | Target::Unmodelled | Target::Multiplier => {}
        }
        Ok(())
    }

    /// Whether `store` has selected a signal that is not modelled.
    pub(crate) fn lacks_wire(&self, map: &Map, target: Target, store: Store) -> bool {
        match (target, store.index()) {
            (Target::Timer(index), channel @ 1..=7) => {
                let (timer, channel) = (&self.timers[usize::from(index)], channel as u8 - 1);
                let is_missing = |is_b| map.wire(target, channel, is_b).is_none();
                timer.capturing() >> channel & 1 != 0
                    && matches!(timer.capture_input(channel), CaptureInput::Wire { is_b } if is_missing(is_b))
            }
            (Target::Dma, 0..=3) => self.dma.listening().any(|(channel, trigger, _)| {
                matches!(
                    map.dma_trigger(channel, trigger),
                    None | Some((Target::Multiplier, _))
                )
            }),
            (Target::Adc, 0) => self
                .adc
                .trigger_input()
                .is_some_and(|input| map.wire(target, input, false).is_none()),
            _ => false,
        }
    }

    /// Whether `target` asks for the vector that is its `index`th.
    pub(crate) fn requests(&self, target: Target, index: usize) -> bool {
        match target {
            Target::Watchdog => self.system.watchdog_requests(),
            Target::Port(port) => self.ports[usize::from(port)].requests(),
            Target::Timer(timer) => self.timers[usize::from(timer)].requests(index),
            Target::Serial(serial) => self.serials[usize::from(serial)].requests()[index],
            Target::Dma => self.dma.requests(),
            Target::Adc => self.adc.requests(),
            Target::Comparator => self.comparator.requests(),
            Target::Rtc => self.rtc.requests(),
            _ => false,
        }
    }

    /// Taking a vector that has only one source clears its flag.
    pub(crate) fn acknowledge(&mut self, target: Target, index: usize) {
        match target {
            Target::Watchdog => self.system.flags &= !system::WATCHDOG,
            Target::Timer(timer) if index == 0 => self.timers[usize::from(timer)].clear_flag(0),
            Target::Serial(serial) => self.serials[usize::from(serial)].acknowledge(index),
            _ => {}
        }
    }
}
