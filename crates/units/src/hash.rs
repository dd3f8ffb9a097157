//! The hash that states are told apart by.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

/// A hash of `value` that is the same in every run, and good enough to stand for it.
pub fn hash_of(value: &impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
