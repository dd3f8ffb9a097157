//! Names for the places where the chip meets the world.

use brownout_units::Count;
use std::{collections::BTreeSet, fmt, str::FromStr, sync::Mutex};

/// Text that names no pin or input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NameError {
    /// It is not a pin.
    #[error("{0:?} is not a pin; write it like P1.0 or PJ.4")]
    Pin(String),
    /// It is not an input.
    #[error(
        "{0:?} is not an input; use adc.3, comparator.0, P1.1, uart, spi or i2c.0x1d, name a \
         bus's unit as in uart.UCA0, or a function as in read_sensor() (in TOML, a name with a dot \
         or brackets needs quotes)"
    )]
    Source(String),
    /// It is not an output.
    #[error(
        "{0:?} is not an output; use P1.0, uart, spi, i2c.0x1d or host, name a bus's unit as in \
         uart.UCA0, or a function as in send() (in TOML, a name with a dot or brackets needs quotes)"
    )]
    Sink(String),
    /// It is not an input with a reading's number and value.
    #[error("{0:?} does not set a reading; write it like adc.3@0=1.5 (input@reading=value)")]
    Override(String),
}

/// One general-purpose pin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pin {
    /// 1 for P1, and so on, or [`Pin::PORT_J`].
    pub port: u8,
    /// The bit in the port's registers.
    pub bit: u8,
}

impl Pin {
    /// The number that stands for port J.
    pub const PORT_J: u8 = 0;
}

impl FromStr for Pin {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        let parse = || {
            let (port, bit) = text.trim().strip_prefix(['P', 'p'])?.split_once('.')?;
            let port = match port {
                "J" | "j" => Self::PORT_J,
                _ => port.parse().ok().filter(|port| (1..=11).contains(port))?,
            };
            let bit = bit.parse().ok().filter(|&bit| bit < 8)?;
            Some(Self { port, bit })
        };
        parse().ok_or_else(|| NameError::Pin(text.to_owned()))
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.port {
            Self::PORT_J => write!(f, "PJ.{}", self.bit),
            port => write!(f, "P{port}.{}", self.bit),
        }
    }
}

brownout_units::serde_as_text!(Pin);

/// The name of a serial peripheral, such as `UCA0`, in upper case.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Unit([u8; 14]);

impl Unit {
    /// Stands for any unit, in a config that names none.
    pub const ANY: Self = Self([0; 14]);

    /// The unit called `name`. Only its first 14 ASCII characters count.
    pub fn new(name: &str) -> Self {
        let mut unit = Self::ANY;
        for (slot, byte) in unit.0.iter_mut().zip(name.bytes().filter(u8::is_ascii)) {
            *slot = byte.to_ascii_uppercase();
        }
        unit
    }

    /// Writes `bus`, and the unit after it unless that is any.
    fn write_after(self, bus: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dot = if self == Self::ANY { "" } else { "." };
        write!(f, "{bus}{dot}{self:?}")
    }
}

impl fmt::Debug for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(String::from_utf8_lossy(&self.0).trim_end_matches('\0'))
    }
}

/// The symbol of a function that stands for an input or an output, written `name()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Function(&'static str);

impl Function {
    /// Its symbol.
    pub fn name(self) -> &'static str {
        self.0
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let is_symbol = |c: char| c.is_ascii_alphanumeric() || "_$.".contains(c);
        let name = text.trim().strip_suffix("()");
        let name = name.filter(|name| !name.is_empty() && name.chars().all(is_symbol))?;
        Some(Self(intern(name)))
    }
}

/// Each name is kept once and for good, so that a source stays a small copyable value.
fn intern(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().expect("nothing panics while it is held");
    if !names.contains(name) {
        names.insert(name.to_owned().leak());
    }
    names.get(name).expect("it has been inserted")
}

/// The name of a chip on the board, or of one of its registers: `chips.accel` or `chips.accel.CTRL`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(&'static str);

impl Label {
    /// The label for `name`, if that has only letters, digits, `_`, `-` and dots.
    pub fn new(name: &str) -> Option<Self> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        (!name.is_empty() && name.chars().all(is_plain)).then(|| Self(intern(name)))
    }

    /// Parses a name that begins with `chips.`.
    pub fn parse(text: &str) -> Option<Self> {
        Self::new(text.trim().strip_prefix("chips.")?)
    }

    /// Its name without `chips.`.
    pub fn name(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "chips.{}", self.0)
    }
}

/// Where an input comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    /// The voltage on an ADC channel.
    Adc(u8),
    /// The voltage on one of the comparator's channels.
    Comparator(u8),
    /// The level of a pin.
    Pin(Pin),
    /// Bytes that arrive on a UART.
    Uart(Unit),
    /// The byte that comes back for each one sent on SPI.
    Spi(Unit),
    /// Bytes read from the I2C target with this address.
    I2c(Unit, u16),
    /// What a function returns.
    Function(Function),
    /// A register of a chip on the board, or the torn bytes of a chip's memory.
    Chip(Label),
}

impl Source {
    /// The serial unit that it names, if any.
    pub fn unit(self) -> Option<Unit> {
        match self {
            Self::Uart(unit) | Self::Spi(unit) | Self::I2c(unit, _) if unit != Unit::ANY => {
                Some(unit)
            }
            _ => None,
        }
    }

    /// The same input on whichever unit.
    pub(crate) fn on_any_unit(self) -> Self {
        match self {
            Self::Uart(_) => Self::Uart(Unit::ANY),
            Self::Spi(_) => Self::Spi(Unit::ANY),
            Self::I2c(_, address) => Self::I2c(Unit::ANY, address),
            other => other,
        }
    }
}

/// A number in decimal, or in hexadecimal after `0x`.
pub(crate) fn whole_number(text: &str) -> Option<u16> {
    text.parse::<Count>().ok()?.0.try_into().ok()
}

impl FromStr for Source {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        let lower = text.trim().to_ascii_lowercase();
        let unit = |name: &str| {
            let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic());
            is_name.then(|| Unit::new(name))
        };
        let i2c = |unit, address| {
            Some(Self::I2c(
                unit,
                whole_number(address).filter(|&a| a < 1024)?,
            ))
        };
        let source = match *lower.split('.').collect::<Vec<_>>() {
            ["adc", channel] => channel.parse().ok().map(Self::Adc),
            ["comparator", channel] => channel.parse().ok().map(Self::Comparator),
            ["uart"] => Some(Self::Uart(Unit::ANY)),
            ["uart", name] => unit(name).map(Self::Uart),
            ["spi"] => Some(Self::Spi(Unit::ANY)),
            ["spi", name] => unit(name).map(Self::Spi),
            ["i2c", address] => i2c(Unit::ANY, address),
            ["i2c", name, address] => unit(name).and_then(|unit| i2c(unit, address)),
            _ => text.parse().ok().map(Self::Pin),
        };
        let source = Label::parse(text).map(Self::Chip).or(source);
        let source = Function::parse(text).map(Self::Function).or(source);
        source.ok_or_else(|| NameError::Source(text.to_owned()))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Adc(channel) => write!(f, "adc.{channel}"),
            Self::Comparator(channel) => write!(f, "comparator.{channel}"),
            Self::Pin(pin) => pin.fmt(f),
            Self::Uart(unit) => Port::Uart(unit).fmt(f),
            Self::Spi(unit) => Port::Spi(unit).fmt(f),
            Self::I2c(unit, address) => Port::I2c(unit, address).fmt(f),
            Self::Function(function) => write!(f, "{}()", function.0),
            Self::Chip(label) => label.fmt(f),
        }
    }
}

brownout_units::serde_as_text!(Source);

/// Where a byte of output goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Port {
    /// The debugger's console, or the simulator's.
    Host,
    /// A UART.
    Uart(Unit),
    /// An SPI bus.
    Spi(Unit),
    /// The I2C target with this address.
    I2c(Unit, u16),
}

impl Port {
    /// Whether its bytes are part of the program's printed text.
    pub fn is_text(self) -> bool {
        matches!(self, Self::Host | Self::Uart(_))
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Host => f.write_str("host"),
            Self::Uart(unit) => unit.write_after("uart", f),
            Self::Spi(unit) => unit.write_after("spi", f),
            Self::I2c(unit, address) => {
                unit.write_after("i2c", f)?;
                write!(f, ".{address:#04x}")
            }
        }
    }
}
