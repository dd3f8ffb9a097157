//! The hash that states are told apart by.

use foldhash::quality::FixedState;
use std::hash::{BuildHasher, Hash};

/// A hash of `value` that is the same in every run, and good enough to stand for it.
pub fn hash_of(value: &impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
