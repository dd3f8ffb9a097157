//! Tracks how each step moves values between registers and memory, byte by byte.
//!
//! A [`Shadow`] keeps its own fact about each byte, such as where the value came from. A value is
//! *consumed* if it decides a branch or an address, or is passed to a peripheral or the host.

pub mod cell;
mod instruction;
mod step;

pub use step::{Follower, Step};

use brownout_machine::Access;
use cell::Cell;

/// Shadow memory: a fact about each byte, and the rules by which instructions propagate it.
pub trait Shadow {
    /// The shadow of one byte, or of one flag.
    type Value: Copy;

    /// The shadow of a constant.
    const CONSTANT: Self::Value;

    /// What is in `cell`.
    fn get(&mut self, cell: Cell) -> Self::Value;

    /// Puts `value` in `cell`.
    fn set(&mut self, cell: Cell, value: Self::Value);

    /// The shadow of a byte that is computed from `a` and `b`.
    fn mix(&mut self, a: Self::Value, b: Self::Value) -> Self::Value;

    /// The shadow of a bitwise operation on `a` and `b`. `open` gives the bits of each operand that
    /// can affect the result, given the other's concrete value in this run.
    fn overlay(&mut self, a: Self::Value, b: Self::Value, open: [u8; 2]) -> Self::Value;

    /// The shadow of `value` after the bits outside `mask` are made constant.
    fn keep(value: Self::Value, mask: u8) -> Self::Value;

    /// Records that `value` decides a branch or an address, or leaves the CPU.
    fn consume(&mut self, value: Self::Value);

    /// The shadows of the two bytes that `access` reads.
    fn load(&mut self, access: Access) -> [Self::Value; 2];

    /// Records the shadows of the bytes that `access` writes.
    fn store(&mut self, access: Access, bytes: [Self::Value; 2]);
}
