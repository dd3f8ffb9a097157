//! The `[outputs]` table of a config.

use crate::{Function, NameError, Pin, Port, Source, Unit};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt, str::FromStr};

/// Every output that a config names.
pub type OutputsConfig = BTreeMap<Sink, OutputConfig>;

/// What a config says of one output.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OutputConfig {
    /// Whether sending the same again does no harm.
    pub idempotent: bool,
    /// For a function: how many of its argument registers say what is sent; one if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<u8>,
    /// For a function: how many bytes it sends from where its first argument points.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u16>,
}

impl OutputConfig {
    /// How many of a function's argument registers say what is sent.
    pub fn argument_count(&self) -> usize {
        self.arguments.unwrap_or(1).into()
    }
}

/// Where an output goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sink {
    /// A console or a bus.
    Port(Port),
    /// A pin.
    Pin(Pin),
    /// A function, each call to which has an effect on the world.
    Function(Function),
}

impl Sink {
    /// One byte, level or call that is sent to it, as a report shows it.
    pub fn words(self, content: &[u16]) -> String {
        match (self, content) {
            (Self::Pin(_), [0]) => "low".into(),
            (Self::Pin(_), _) => "high".into(),
            (Self::Port(port), &[byte]) if port.is_text() => {
                format!("'{}'", (byte as u8).escape_ascii())
            }
            (Self::Port(_), &[byte]) => format!("{byte:#04x}"),
            (_, words) => {
                let words: Vec<_> = words.iter().map(u16::to_string).collect();
                format!("({})", words.join(", "))
            }
        }
    }

    /// Whether it is a console.
    pub fn is_text(self) -> bool {
        matches!(self, Self::Port(port) if port.is_text())
    }

    /// Whether `name` stands for it. A name need not give the unit.
    pub fn is_named_by(self, name: Self) -> bool {
        name == self || name == self.on_any_unit()
    }

    /// The name that stands for it on whichever unit.
    pub fn on_any_unit(self) -> Self {
        match self {
            Self::Port(Port::Uart(_)) => Self::Port(Port::Uart(Unit::ANY)),
            Self::Port(Port::Spi(_)) => Self::Port(Port::Spi(Unit::ANY)),
            Self::Port(Port::I2c(_, address)) => Self::Port(Port::I2c(Unit::ANY, address)),
            other => other,
        }
    }
}

impl FromStr for Sink {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        Ok(match text.parse() {
            Ok(Source::Pin(pin)) => Self::Pin(pin),
            Ok(Source::Uart(unit)) => Self::Port(Port::Uart(unit)),
            Ok(Source::Spi(unit)) => Self::Port(Port::Spi(unit)),
            Ok(Source::I2c(unit, address)) => Self::Port(Port::I2c(unit, address)),
            Ok(Source::Function(function)) => Self::Function(function),
            _ if text.trim().eq_ignore_ascii_case("host") => Self::Port(Port::Host),
            _ => return Err(NameError::Sink(text.to_owned())),
        })
    }
}

impl fmt::Display for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Port(port) => port.fmt(f),
            Self::Pin(pin) => pin.fmt(f),
            Self::Function(function) => Source::Function(function).fmt(f),
        }
    }
}

brownout_units::serde_as_text!(Sink);
