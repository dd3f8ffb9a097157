//! The chips on the buses, and the loads on the supply.

mod chip;
mod config;
mod contents;
mod eeprom;
mod load;
mod register_map;
mod registers;
mod socket;
mod spi_flash;
mod spi_fram;

pub use chip::{LastChange, SetUp, TornRead, Traffic, Transaction};
pub use config::{BoardError, ChipConfig, ChipsConfig};
pub use contents::{Contents, TEAR_PATTERNS};
pub use load::{Load, LoadConfig, LoadsConfig, While};

use crate::{Label, Pin, Port, Source, Unit, World};
use brownout_units::{Time, hash_of};
use socket::{Link, Socket};
use std::sync::Arc;

/// What a master does on a bus.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Signal {
    /// A start or a repeated start on I2C, with its address.
    Start,
    /// The master sends a byte or, with `None`, reads one from I2C.
    Byte(Option<u8>),
    Stop,
}

/// The board at one moment.
#[derive(Clone, Default)]
pub struct Board {
    sockets: Vec<Socket>,
    loads: Arc<[Load]>,
    /// By port, the pins that select a chip or switch a load.
    watched_pins: [u8; 12],
    /// By port, which of those pins are driven low, and which high.
    levels: [[u8; 2]; 12],
    /// The unit that has had the latest byte, and the input that the reply came from.
    latest: Option<(Unit, Source)>,
    last_change: Option<LastChange>,
}

impl Board {
    /// Whether the board has any chip.
    pub fn has_chips(&self) -> bool {
        !self.sockets.is_empty()
    }

    /// Whether any chip is on the bus of `unit`.
    pub fn has_chip_on(&self, unit: Unit) -> bool {
        self.sockets.iter().any(|it| it.wiring.unit == unit)
    }

    /// The chips.
    pub fn chips(&self) -> impl Iterator<Item = Label> {
        self.sockets.iter().map(|it| it.wiring.label)
    }

    /// The memory chips, with their contents.
    pub fn memories(&self) -> impl Iterator<Item = (Label, &Contents)> {
        self.sockets
            .iter()
            .filter_map(|it| Some((it.wiring.label, it.chip.contents()?)))
    }

    /// What the memory with this label holds.
    pub fn memory(&self, label: Label) -> Option<&Contents> {
        self.memories().find(|it| it.0 == label).map(|it| it.1)
    }

    /// The chips that have never been selected or addressed.
    pub fn unused_chips(&self) -> impl Iterator<Item = Label> {
        self.sockets
            .iter()
            .filter(|it| !it.was_selected)
            .map(|it| it.wiring.label)
    }

    /// A change to a chip's memory that is still under way at `time`.
    pub fn work_at(&self, time: Time) -> Option<&LastChange> {
        self.sockets.iter().find_map(|it| it.work_at(time))
    }

    /// The longest time for which a chip that keeps its power has been busy, or took to start.
    pub fn longest_separate_work(&self) -> Time {
        let separate = self
            .sockets
            .iter()
            .filter(|it| it.wiring.is_powered_separately);
        separate.map(|it| it.longest_work).max().unwrap_or_default()
    }

    /// Whether any chip is a sensor or a radio, rather than a memory.
    pub fn has_registers(&self) -> bool {
        self.memories().count() < self.sockets.len()
    }

    /// Each bus and pin that it needs, with the name of what needs it.
    pub fn connections(&self) -> Vec<(String, Source)> {
        let chips = self.sockets.iter().flat_map(|Socket { wiring, .. }| {
            let pins = wiring
                .select()
                .into_iter()
                .chain(wiring.ready.map(|it| it.0));
            let all = [wiring.bus()].into_iter().chain(pins.map(Source::Pin));
            all.map(|source| (wiring.label.to_string(), source))
        });
        let loads = self.loads.iter().filter_map(|load| match load.during {
            While::High(pin) => Some((format!("loads.{}", load.name), Source::Pin(pin))),
            _ => None,
        });
        chips.chain(loads).collect()
    }

    /// The loads.
    pub fn loads(&self) -> &[Load] {
        &self.loads
    }

    /// A bit for each load that a pin or a chip has switched on at `time`, and the next time at
    /// which a chip switches one off.
    pub fn loads_on(&self, time: Time) -> (u32, Time) {
        let (mut on, mut change) = (0, Time::NEVER);
        for (index, load) in self.loads.iter().enumerate() {
            let is_on = match load.during {
                While::High(pin) => self.levels[usize::from(pin.port)][1] >> pin.bit & 1 != 0,
                While::Busy(label) => {
                    let socket = self.sockets.iter().find(|it| it.wiring.label == label);
                    let end = socket
                        .and_then(|it| it.busy_until)
                        .filter(|&end| end > time);
                    change = change.min(end.unwrap_or(Time::NEVER));
                    end.is_some()
                }
                While::Running(_) => false,
            };
            on |= u32::from(is_on) << index;
        }
        (on, change)
    }

    /// The change to a memory that the latest failure has cut short, or else the last in the boot that it ended.
    pub fn last_change(&self) -> Option<&LastChange> {
        self.last_change.as_ref()
    }

    /// The input register that the latest byte on `unit` came from, if it came from one.
    pub fn latest_input(&self, unit: Unit) -> Option<Source> {
        self.latest.filter(|it| it.0 == unit).map(|it| it.1)
    }

    /// A hash of all that decides what the chips do from `time` on.
    pub fn fingerprint(&self, time: Time) -> u64 {
        self.sockets
            .iter()
            .fold(0, |hash, it| hash_of(&(hash, it.fingerprint(time))))
    }

    /// The pins of `port` whose levels it has to be told of.
    #[inline]
    pub fn listens_to(&self, port: u8) -> u8 {
        self.watched_pins[usize::from(port)]
    }

    pub(crate) fn is_select(&self, pin: Pin) -> bool {
        self.sockets
            .iter()
            .any(|it| it.wiring.select() == Some(pin))
    }

    /// Whether `source` is a bus with a chip that answers, a ready pin, or the torn bytes of a memory.
    pub(crate) fn drives(&self, source: Source) -> bool {
        self.sockets
            .iter()
            .any(|Socket { wiring, chip, .. }| match source {
                Source::Spi(unit) => wiring.is_on(Port::Spi(unit)),
                Source::I2c(unit, address) => {
                    wiring.unit == unit && wiring.block_at(address).is_some()
                }
                Source::Pin(pin) => wiring.ready.is_some_and(|it| it.0 == pin),
                Source::Chip(label) => wiring.label == label && chip.contents().is_some(),
                _ => false,
            })
    }

    pub(crate) fn ready_pins(&self) -> impl Iterator<Item = Pin> {
        self.sockets
            .iter()
            .filter_map(|it| Some(it.wiring.ready?.0))
    }

    pub(crate) fn ready_level(&self, pin: Pin, time: Time) -> Option<bool> {
        self.sockets.iter().find_map(|socket| {
            let (_, level) = socket.wiring.ready.filter(|it| it.0 == pin)?;
            Some((socket.ready_at() <= time) == level)
        })
    }

    /// When a ready pin next changes by itself.
    pub(crate) fn next_change(&self, source: Source, after: Time) -> Time {
        let is_own = |it: &&Socket| it.wiring.ready.map(|it| Source::Pin(it.0)) == Some(source);
        let ready = self.sockets.iter().find(is_own).map(Socket::ready_at);
        ready.filter(|&at| at > after).unwrap_or(Time::NEVER)
    }

    pub(crate) fn is_news(&self, port: u8, levels: [u8; 2]) -> bool {
        levels.map(|pins| pins & self.listens_to(port)) != self.levels[usize::from(port)]
    }

    /// Updates the chips for the new pin `levels` of `port`. A select that nothing drives is pulled
    /// up.
    pub(crate) fn drive(&mut self, port: u8, levels: [u8; 2], world: &mut World, time: Time) {
        self.levels[usize::from(port)] = levels.map(|pins| pins & self.listens_to(port));
        for socket in &mut self.sockets {
            match socket.wiring.select().filter(|pin| pin.port == port) {
                Some(pin) if levels[0] >> pin.bit & 1 == 0 => socket.end(true, world, time),
                Some(_) if !socket.is_selected => socket.begin(0, world, time),
                _ => {}
            }
        }
    }

    /// Passes `signal` to the chips on `port`. Returns the reply (for a start, any byte), or `None`
    /// if no chip takes part.
    pub(crate) fn signal(
        &mut self,
        port: Port,
        signal: Signal,
        world: &mut World,
        time: Time,
    ) -> Option<u8> {
        let mut answer: Option<(Label, u8)> = None;
        self.latest = None;
        for socket in self.sockets.iter_mut().filter(|it| it.wiring.is_on(port)) {
            let (label, unit) = (socket.wiring.label, socket.wiring.unit);
            match (signal, port) {
                (Signal::Byte(byte), _) if socket.is_selected => {
                    let (mut reply, input) = socket.transfer(byte, world, time);
                    if let Some((other, byte)) = answer {
                        world.doubt(format!("`{other}` and `{label}` were both selected while a byte was sent, so their outputs fight"));
                        reply &= byte;
                    }
                    (answer, self.latest) = (Some((label, reply)), input.map(|it| (unit, it)));
                }
                (Signal::Start, Port::I2c(_, address)) => {
                    socket.end(false, world, time);
                    if let Some(block) = socket
                        .wiring
                        .block_at(address)
                        .filter(|_| socket.acknowledges(time))
                    {
                        socket.begin(block, world, time);
                        answer = Some((label, 0));
                    }
                }
                (Signal::Stop, _) => socket.end(true, world, time),
                _ => {}
            }
        }
        answer.map(|(_, byte)| byte)
    }

    /// Finishes the work that is over by `time`.
    pub(crate) fn settle(&mut self, world: &mut World, time: Time) {
        self.sockets
            .iter_mut()
            .for_each(|it| it.settle(world, time));
    }

    /// When the work of a chip is next over.
    pub(crate) fn next_finish(&self) -> Time {
        let ends = self.sockets.iter().filter_map(|it| it.busy_until);
        ends.min().unwrap_or(Time::NEVER)
    }

    pub(crate) fn conclude(&mut self, world: &mut World, time: Time) {
        self.sockets
            .iter_mut()
            .for_each(|it| it.conclude(world, time));
    }

    pub(crate) fn power_up(&mut self, time: Time) {
        self.sockets.iter_mut().for_each(|it| it.power_up(time));
    }

    pub(crate) fn lose_power(&mut self, world: &mut World, time: Time) {
        (self.levels, self.latest) = Default::default();
        let mut changes = Vec::new();
        for socket in &mut self.sockets {
            match socket.wiring.is_powered_separately {
                // An SPI select rises when the pin stops driving it, which completes the
                // transaction. I2C gets no stop.
                true => socket.end(matches!(socket.wiring.link, Link::Spi(_)), world, time),
                false => changes.extend(socket.lose_power(world, time)),
            }
        }
        self.last_change = changes.into_iter().max_by_key(|it| (it.is_torn, it.began));
    }
}
