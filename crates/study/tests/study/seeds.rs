//! How many generated programs a test tries.

/// `BROWNOUT_SEEDS` multiplies the usual number, for a longer hunt.
pub fn seeds(usual: u64) -> u64 {
    usual * std::env::var("BROWNOUT_SEEDS").map_or(1, |factor| factor.parse().unwrap())
}
