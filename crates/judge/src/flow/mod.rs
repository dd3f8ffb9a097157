//! How each step moves values between registers and memory, byte by byte.
//!
//! A [`Shadow`] keeps something of its own for each byte, such as where its value came from. A value
//! is *consumed* if it decides a branch or an address, or leaves for a peripheral or the host.

pub mod cell;
mod instruction;
mod step;

pub use step::{Follower, Step};

use brownout_machine::Access;
use cell::Cell;

/// What is kept beside each byte.
pub trait Shadow {
    /// The shadow of one byte, or of one flag.
    type Value: Copy;

    /// That of a constant.
    const CONSTANT: Self::Value;

    /// What is in `cell`.
    fn get(&mut self, cell: Cell) -> Self::Value;

    /// Puts `value` in `cell`.
    fn set(&mut self, cell: Cell, value: Self::Value);

    /// That of a byte that is computed from both.
    fn mix(&mut self, a: Self::Value, b: Self::Value) -> Self::Value;

    /// That of one that has each bit from the same bit of both. `open` are the bits of each that the
    /// other lets through, with the value that it has in this run.
    fn overlay(&mut self, a: Self::Value, b: Self::Value, open: [u8; 2]) -> Self::Value;

    /// That of `value`, with all but the bits of `mask` made constant.
    fn keep(value: Self::Value, mask: u8) -> Self::Value;

    /// Notes that `value` decides something.
    fn consume(&mut self, value: Self::Value);

    /// The two bytes that a read gives.
    fn load(&mut self, access: Access) -> [Self::Value; 2];

    /// Takes those that a write lands.
    fn store(&mut self, access: Access, bytes: [Self::Value; 2]);
}
