//! What the chip reads: each input's signal, and the record of its readings.

mod config;
mod declaration;
mod history;
mod signal;
mod value;

pub use config::{InputConfig, InputError, Inputs, InputsConfig};
pub use declaration::{Declaration, Policy};
pub use history::{Consumed, Reading, Script};
pub(crate) use history::{Progress, Readings};
pub use value::{Override, Value};
