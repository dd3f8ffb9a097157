//! The `[chips]` table of a config, and the board that it describes.

use super::chip::Chip;
use super::eeprom::{self, Eeprom};
use super::register_map::{Framing, RegisterConfig, RegisterMap};
use super::registers::Registers;
use super::socket::{Link, Socket, Wiring};
use super::spi_flash::{self, SpiFlash};
use super::spi_fram::SpiFram;
use super::{Board, Contents, Load, LoadsConfig, While};
use crate::{InputConfig, Inputs, Label, Pin, Source, Unit};
use brownout_units::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The most chips, and the most loads.
const MAX_PARTS: usize = 32;

/// Every chip, by name.
pub type ChipsConfig = BTreeMap<String, ChipConfig>;

/// The kinds of chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// An FRAM on SPI.
    SpiFram,
    /// A NOR flash on SPI.
    SpiFlash,
    /// An EEPROM on I2C.
    I2cEeprom,
    /// A sensor or a radio on I2C.
    I2cRegisters,
    /// The same on SPI.
    SpiRegisters,
}

/// One chip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ChipConfig {
    /// What it is.
    pub kind: Kind,
    /// The serial unit that it is wired to, such as `UCB1`.
    pub bus: String,
    /// On SPI: the pin that selects it by going low.
    pub select: Option<Pin>,
    /// On I2C: its address; 0x50 for an EEPROM if absent.
    pub address: Option<u16>,
    /// Whether it keeps its power when the device loses its own.
    #[serde(default)]
    pub separate_power: bool,
    /// For how long it does not answer after power has come.
    pub start_up: Option<Time>,
    /// A pin that it drives high while it has started and is not busy.
    pub ready: Option<Pin>,
    /// Whether it drives that pin low instead.
    #[serde(default)]
    pub ready_low: bool,
    /// For a memory: its bytes.
    pub size: Option<u32>,
    /// A file with its first bytes.
    pub image: Option<PathBuf>,
    /// On SPI: what it answers to command 0x9f.
    pub id: Option<Vec<u8>>,
    /// For an EEPROM: the bytes in a page.
    pub page: Option<u32>,
    /// How long it takes to write or program a page.
    pub write_time: Option<Time>,
    /// For flash: how long it takes to erase a sector.
    pub erase_time: Option<Time>,
    /// For a sensor or a radio: its registers, by name.
    pub registers: Option<BTreeMap<String, RegisterConfig>>,
    /// The bytes at each address; 1 if absent.
    pub width: Option<u8>,
    /// Whether the most significant byte of a register comes first.
    pub big_endian: Option<bool>,
    /// Whether a transaction goes on from one address to the next; it does unless there is an `increment-bit`.
    pub auto_increment: Option<bool>,
    /// The bit of the address that asks for that.
    pub increment_bit: Option<u8>,
    /// On SPI: the bit of the address that is set for a read.
    pub read_bit: Option<u8>,
    /// Or the one that is set for a write.
    pub write_bit: Option<u8>,
    /// Or the command that comes before the address in a read.
    pub read_command: Option<u8>,
    /// The same in a write.
    pub write_command: Option<u8>,
}

/// A board that cannot be built as configured.
#[derive(Debug, thiserror::Error)]
pub enum BoardError {
    /// The chip's name, and its problem.
    #[error("chip {0:?}: {1}")]
    Chip(String, String),
    /// The load's name, and its problem.
    #[error("load {0:?}: {1}")]
    Load(String, String),
}

impl ChipConfig {
    /// The largest memory, which three bytes can address.
    pub const LARGEST: u32 = 1 << 24;

    /// The inputs of its registers, if it is called `name`.
    pub fn inputs(&self, name: &str) -> impl Iterator<Item = (Source, InputConfig)> {
        self.registers
            .iter()
            .flatten()
            .filter_map(move |(register, config)| {
                Some((
                    Source::Chip(Label::new(&format!("{name}.{register}"))?),
                    config.input.clone()?,
                ))
            })
    }

    /// Refuses a key that its kind has no use for.
    fn check_keys(&self) -> Result<(), String> {
        use Kind::*;
        let (memories, maps) = (
            &[SpiFram, SpiFlash, I2cEeprom][..],
            &[I2cRegisters, SpiRegisters][..],
        );
        let keys: [(&str, bool, &[Kind]); _] = [
            (
                "select",
                self.select.is_some(),
                &[SpiFram, SpiFlash, SpiRegisters],
            ),
            (
                "address",
                self.address.is_some(),
                &[I2cEeprom, I2cRegisters],
            ),
            ("size", self.size.is_some(), memories),
            ("image", self.image.is_some(), memories),
            ("id", self.id.is_some(), &[SpiFram, SpiFlash]),
            ("page", self.page.is_some(), &[I2cEeprom]),
            (
                "write-time",
                self.write_time.is_some(),
                &[SpiFlash, I2cEeprom],
            ),
            ("erase-time", self.erase_time.is_some(), &[SpiFlash]),
            ("registers", self.registers.is_some(), maps),
            ("width", self.width.is_some(), maps),
            ("big-endian", self.big_endian.is_some(), maps),
            ("auto-increment", self.auto_increment.is_some(), maps),
            ("increment-bit", self.increment_bit.is_some(), maps),
            ("read-bit", self.read_bit.is_some(), &[SpiRegisters]),
            ("write-bit", self.write_bit.is_some(), &[SpiRegisters]),
            ("read-command", self.read_command.is_some(), &[SpiRegisters]),
            (
                "write-command",
                self.write_command.is_some(),
                &[SpiRegisters],
            ),
        ];
        match keys
            .iter()
            .find(|(_, is_given, kinds)| *is_given && !kinds.contains(&self.kind))
        {
            Some((key, ..)) => Err(format!("its `kind` takes no `{key}`")),
            None if self.id.as_ref().is_some_and(|it| it.len() > 16) => {
                Err("`id` has at most 16 bytes".into())
            }
            None => Ok(()),
        }
    }

    /// Its memory, whose size has to be from `least` to `most`.
    fn contents(
        &self,
        [least, most]: [u32; 2],
        blank: u8,
        image: &[u8],
    ) -> Result<Contents, String> {
        match self
            .size
            .filter(|it| it.is_power_of_two() && (least..=most).contains(it))
        {
            None => Err(format!(
                "give its `size` in bytes, a power of two from {least} to {most}"
            )),
            Some(size) if image.len() > size as usize => Err(format!(
                "its `image` has {} bytes, but its `size` is {size}",
                image.len()
            )),
            Some(size) => Ok(Contents::new(size, blank, image)),
        }
    }

    fn framing(&self) -> Result<Framing, String> {
        match (self.read_bit, self.write_bit, self.read_command, self.write_command) {
            (Some(bit), None, None, None) | (None, Some(bit), None, None) if bit.is_power_of_two() => Ok(Framing::Bit(bit, self.read_bit.is_some())),
            (None, None, Some(read), Some(write)) if read != write => Ok(Framing::Commands([read, write])),
            _ => Err("say how a read differs from a write: give a `read-bit` or a `write-bit` such as 0x80, or a `read-command` and a `write-command`".into()),
        }
    }

    fn chip(&self, label: Label, image: &[u8]) -> Result<Box<dyn Chip>, String> {
        Ok(match self.kind {
            Kind::SpiFram => Box::new(SpiFram::new(
                self.contents([2048, Self::LARGEST], 0, image)?,
                self.id.as_deref().unwrap_or_default(),
            )),
            Kind::SpiFlash => {
                let contents = self.contents([spi_flash::SECTOR, Self::LARGEST], 0xff, image)?;
                let winbond = [0xef, 0x40, contents.size().ilog2() as u8];
                let [write, erase] = spi_flash::TIMES;
                let times = [
                    self.write_time.unwrap_or(write),
                    self.erase_time.unwrap_or(erase),
                ];
                Box::new(SpiFlash::new(
                    contents,
                    self.id.as_deref().unwrap_or(&winbond),
                    times,
                ))
            }
            Kind::I2cEeprom => {
                let contents = self.contents([128, 1 << 18], 0xff, image)?;
                let page = self.page.unwrap_or(eeprom::page(contents.size()));
                if !page.is_power_of_two() || page > contents.size() {
                    return Err("`page` must be a power of two, and no more than `size`".into());
                }
                Box::new(Eeprom::new(
                    contents,
                    page,
                    self.write_time.unwrap_or(eeprom::WRITE_TIME),
                ))
            }
            Kind::I2cRegisters => Box::new(Registers::new(RegisterMap::new(label, self, None)?)),
            Kind::SpiRegisters => Box::new(Registers::new(RegisterMap::new(
                label,
                self,
                Some(self.framing()?),
            )?)),
        })
    }

    fn link(&self) -> Result<Link, String> {
        let (first, count) = match self.kind {
            Kind::I2cEeprom => (
                self.address.unwrap_or(0x50),
                eeprom::addresses(self.size.unwrap_or(0)),
            ),
            Kind::I2cRegisters => (self.address.ok_or("give its I2C `address`")?, 1),
            _ => {
                return Ok(Link::Spi(
                    self.select
                        .ok_or("give the pin that selects it, as in select = \"P1.3\"")?,
                ));
            }
        };
        match first.saturating_add(count) <= 0x80 {
            true => Ok(Link::I2c { first, count }),
            false => Err("`address` has 7 bits, without the one for reading and writing".into()),
        }
    }

    fn socket(&self, name: &str, image: &[u8]) -> Result<Socket, String> {
        let label = Label::new(name)
            .filter(|_| !name.contains('.'))
            .ok_or("a name has only letters, digits, _ and -")?;
        if self.bus.is_empty() || !self.bus.chars().all(|it| it.is_ascii_alphanumeric()) {
            return Err(format!(
                "`bus` takes a serial unit such as UCB0, not {:?}",
                self.bus
            ));
        }
        self.check_keys()?;
        let chip = self.chip(label, image)?;
        let wiring = Wiring {
            label,
            unit: Unit::new(&self.bus),
            link: self.link()?,
            ready: self.ready.map(|pin| (pin, !self.ready_low)),
            start_up: self.start_up.unwrap_or_default(),
            is_powered_separately: self.separate_power,
        };
        Ok(Socket::new(wiring, chip))
    }
}

/// What keeps two chips from being on one board.
fn conflict(ours: &Wiring, theirs: &Wiring) -> Option<String> {
    let pins = |it: &Wiring| it.select().into_iter().chain(it.ready.map(|it| it.0));
    let (other, unit) = (theirs.label, ours.unit);
    match (ours.link, theirs.link) {
        (Link::Spi(pin), Link::Spi(same)) if pin == same => Some(format!(
            "{pin} selects `{other}` too, so both would answer at once"
        )),
        _ if pins(ours).any(|pin| pins(theirs).any(|it| it == pin)) => {
            Some(format!("`{other}` uses one of its pins too"))
        }
        _ if unit != theirs.unit => None,
        (Link::I2c { first, count }, Link::I2c { .. }) => {
            let shared = (first..first + count).find(|&it| theirs.block_at(it).is_some())?;
            Some(format!(
                "`{other}` has the address {shared:#04x} too, so both would answer at once"
            ))
        }
        _ => None,
    }
}

impl Board {
    /// The board before its first power. `read` gives the bytes of an image file.
    ///
    /// # Errors
    /// If a key is missing or out of place, two parts share a pin or an address, or an image cannot be read.
    pub fn new(
        chips: &ChipsConfig,
        loads: &LoadsConfig,
        inputs: &Inputs,
        mut read: impl FnMut(&Path) -> Result<Vec<u8>, String>,
    ) -> Result<Self, BoardError> {
        let mut board = Self::default();
        for (name, config) in chips {
            let refuse = |problem| BoardError::Chip(name.clone(), problem);
            if board.sockets.len() == MAX_PARTS {
                return Err(refuse(format!("a board has at most {MAX_PARTS} chips")));
            }
            let image = config
                .image
                .as_deref()
                .map(&mut read)
                .transpose()
                .map_err(refuse)?;
            let socket = config
                .socket(name, &image.unwrap_or_default())
                .map_err(refuse)?;
            let wiring = &socket.wiring;
            let mut own = wiring
                .select()
                .into_iter()
                .chain(config.ready)
                .map(Source::Pin)
                .chain(wiring.select().is_none().then(|| wiring.bus()));
            let taken = own
                .find(|&it| inputs.find(it).is_some())
                .map(|it| format!("[inputs] gives {it} values too"));
            let twice = config
                .ready
                .filter(|&it| Some(it) == config.select)
                .map(|it| format!("{it} is both its `select` and its `ready`"));
            let shared = || {
                board
                    .sockets
                    .iter()
                    .find_map(|it| conflict(wiring, &it.wiring))
            };
            if let Some(problem) = taken.or(twice).or_else(shared) {
                return Err(refuse(problem));
            }
            board.sockets.push(socket);
        }
        let labels = Vec::from_iter(board.chips());
        let loads = loads.iter().enumerate().map(|(index, (name, config))| {
            let load = match index < MAX_PARTS {
                true => Load::new(name, config, &labels),
                false => Err(format!("a board has at most {MAX_PARTS} loads")),
            };
            load.map_err(|problem| BoardError::Load(name.clone(), problem))
        });
        board.loads = loads.collect::<Result<_, _>>()?;
        let switches = board.loads.iter().filter_map(|load| match load.during {
            While::High(pin) => Some(pin),
            _ => None,
        });
        for pin in board
            .sockets
            .iter()
            .filter_map(|it| it.wiring.select())
            .chain(switches)
        {
            board.watched_pins[usize::from(pin.port)] |= 1 << pin.bit;
        }
        Ok(board)
    }
}
