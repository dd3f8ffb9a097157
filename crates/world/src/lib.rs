//! What outlives a power failure outside the chip: the supply, the board, inputs and output.
//!
//! Everything here is a plain value that is cheap to clone, and opens no file.
//!
//! Internal to brownout: any release may change this API.

mod board;
mod count;
mod energy;
mod garbage;
mod input;
mod log;
mod output;
mod power;
mod schedule;
mod sink;
mod tally;
mod trace;
mod wiring;
mod world;

pub use board::{
    Board, BoardError, ChipConfig, ChipsConfig, Contents, LastChange, Load, LoadConfig,
    LoadsConfig, SetUp, TEAR_PATTERNS, TornRead, Traffic, Transaction, While,
};
pub use count::{Count, Events};
pub use energy::{Capacitor, CapacitorConfig, EnergyError, Harvest, Ledger, Trace, TraceConfig};
pub use garbage::Garbage;
pub use input::{
    Consumed, Declaration, InputConfig, InputError, Inputs, InputsConfig, Override, Policy,
    Reading, Script, Value,
};
pub use output::{
    Edge, Framing, Item, MAX_ITEMS, MAX_LOGGED_EDGES, MAX_OUTPUT_BYTES, Sent, text_of,
};
pub use power::{Power, PowerError};
pub use schedule::Schedule;
pub use sink::{OutputConfig, OutputsConfig, Sink};
pub use tally::{Level, Tally};
pub use trace::TraceError;
pub use wiring::{Function, Label, NameError, Pin, Port, Source, Unit};
pub use world::{ChipUses, Conversion, Converted, Exchange, Mark, SetUps, World};
