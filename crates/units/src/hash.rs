//! The hash by which the search tells states apart.

use foldhash::quality::FixedState;
use std::hash::{BuildHasher, Hash};

/// A hash of `value` that is the same in every run, and mixes well enough to serve as a fingerprint.
pub fn hash_of(value: &impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
