//! The MSP430 and MSP430X instruction sets: encodings, timing, data flow and arithmetic.
//!
//! Nothing here has state or memory of its own.
//!
//! Internal to brownout: any release may change this API.

pub mod alu;
mod cycles;
mod dataflow;
mod decode;
mod encode;
mod execution;
mod flow;
mod form;
mod instruction;
mod operand;
mod operation;
mod print;
mod register;
mod register_set;
pub mod status;
mod values;

pub use cycles::Core;
pub use decode::{IllegalInstruction, decode};
pub use encode::{Unencodable, encode};
pub use execution::{Processor, execute};
pub use flow::Flow;
pub use form::{Form, Repeat};
pub use instruction::Instruction;
pub use operand::{Operand, Width};
pub use operation::{Condition, DoubleOp, RotateOp, SingleOp};
pub use register::Register;
pub use register_set::RegisterSet;
pub use status::Flags;
pub use values::{Numbers, Values};

use brownout_units::Address;

/// The word that holds the address of the first instruction, on every part.
pub const RESET_VECTOR: Address = Address(0xfffe);
