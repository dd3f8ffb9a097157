//! The chip, device and strategy files that are built into the binary.
//!
//! Internal to brownout: any release may change this API.

/// The name and text of each file in `chips/`, sorted by name.
pub const CHIPS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/chips"));

/// The name and text of each file in `devices/`, sorted by name.
pub const DEVICES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/devices"));

/// The name and text of each file in `strategies/`, sorted by name.
pub const STRATEGIES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/strategies"));

/// The parts that differ from one of those only in memory or by lacking peripherals, a line each.
pub const RELATIVES: &str = include_str!("relatives.txt");
