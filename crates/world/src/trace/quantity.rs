//! What the unit of a column of values measures.

use super::headings::symbol_of;
use brownout_units::{Amperes, Volts, Watts};

/// A kind of quantity, with the size of one unit in SI.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Quantity {
    Power(f64),
    Voltage(f64),
    Irradiance(f64),
    /// One that gives neither a power nor a voltage without facts that the file lacks.
    Other(&'static str),
}

impl Quantity {
    /// Parses a unit. Returns `None` if it is unknown, or has a capital M, which may mean milli or
    /// mega.
    pub fn of(unit: &str) -> Option<Self> {
        let unit = unit.replace(" m-2", "/m2");
        let (one, per) = unit.split_once('/').unwrap_or((&unit, ""));
        let symbol = symbol_of(one.trim()).unwrap_or(one.trim());
        if symbol.starts_with('M') {
            return None;
        }
        // Headings come in capitals, and in small letters.
        let lower = symbol.to_lowercase();
        let (prefix, base) = lower.split_at(lower.char_indices().last()?.0);
        let one = format!("1{prefix}{}", base.to_uppercase());
        let per = per.trim().replace('^', "").replace('²', "2");
        let watts = || one.parse().ok().map(|Watts(each)| each);
        match (base, per.to_lowercase().as_str()) {
            ("w", "") => watts().map(Self::Power),
            ("w", "m2") => watts().map(Self::Irradiance),
            ("w", "cm2") => watts().map(|each| Self::Irradiance(each * 1e4)),
            ("v", "") => one.parse().ok().map(|Volts(each)| Self::Voltage(each)),
            ("a", "") => one
                .parse::<Amperes>()
                .ok()
                .map(|_| Self::Other("a current")),
            _ if lower == "dbm" => Some(Self::Other("a level")),
            _ if base == "j" || lower.ends_with("wh") => Some(Self::Other("an energy")),
            _ => ["lx", "klx", "lux", "klux"]
                .contains(&&*lower)
                .then_some(Self::Other("an illuminance")),
        }
    }
}
