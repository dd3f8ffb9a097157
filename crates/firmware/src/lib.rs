//! A firmware file as the bytes to program, and the names that its author gave them.
//!
//! Internal to brownout: any release may change this API.

mod demangle;
mod dwarf;
mod encoding;
mod error;
mod firmware;
mod formats;
mod frames;
mod functions;
mod image;
mod layout;
mod limits;
mod naming;
mod path;
mod stack;
mod symbols;
pub mod testing;
mod variables;

pub use dwarf::lines::SourceLine;
pub use error::{LoadError, TextFault};
pub use firmware::Firmware;
pub use formats::Format;
pub use frames::Frame;
pub use functions::Function;
pub use image::{Chunk, Section};
pub use limits::MAX_FILE_BYTES;
pub use naming::{NameError, parse_number};
pub use path::ResolveError;
pub use stack::Local;
pub use symbols::{Binding, Symbol, SymbolKind};
pub use variables::Variable;
