//! Why a device cannot be loaded.

use thiserror::Error;

/// A fault in a device's name or file.
#[derive(Debug, Error)]
pub enum DeviceError {
    /// No built-in device has the name.
    #[error("there is no built-in device {0:?}; there are {names}", names = built_in_names())]
    Unknown(String),
    /// The firmware is for a part that is not built in.
    #[error(
        "the firmware seems to be for the {}, as {reason}, and that part is not built in; name the nearest with --device (see `brownout list devices`), or describe it in a device file",
        full_name(part)
    )]
    NotBuiltIn {
        /// Its short name.
        part: String,
        /// Why it seems so.
        reason: &'static str,
    },
    /// The text is not TOML, or has an unknown key or a value of the wrong type.
    #[error("{0}")]
    Syntax(#[from] toml::de::Error),
    /// A key that every device needs is neither given nor inherited.
    #[error("the device has no `{0}`; give it, or inherit it with `like = \"fr5969\"`")]
    Missing(&'static str),
    /// An entry cannot describe a part.
    #[error("`{}`: {problem}", key.escape_debug())]
    Invalid {
        /// The entry, such as `memory.ram`.
        key: String,
        /// What is wrong with it.
        problem: String,
    },
}

impl DeviceError {
    pub(crate) fn invalid(table: &str, name: &str, problem: impl Into<String>) -> Self {
        Self::Invalid {
            key: format!("{table}.{name}"),
            problem: problem.into(),
        }
    }
}

fn built_in_names() -> String {
    crate::Device::built_in_names()
        .collect::<Vec<_>>()
        .join(", ")
}

fn full_name(part: &str) -> String {
    let family = if part.starts_with("cc") { "" } else { "MSP430" };
    format!("{family}{}", part.to_uppercase())
}
