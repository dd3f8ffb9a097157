//! Whole numbers as people type them.

use std::str::FromStr;

/// A whole number, read from `1000`, `1_000`, `1e3` or `0x3e8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count(pub u64);

/// Text that is not a [`Count`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} is not a whole number from 0 to 2^64 - 1; write it like 20000, 20_000, 2e4 or 0x4e20"
)]
pub struct CountError(String);

impl FromStr for Count {
    type Err = CountError;

    fn from_str(text: &str) -> Result<Self, CountError> {
        let plain = text.trim().to_ascii_lowercase().replace('_', "");
        let count = match plain.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None => decimal(&plain),
        };
        count.map(Self).ok_or_else(|| CountError(text.to_owned()))
    }
}

/// Parses `2500` or `2.5e3` in integers, because a float would round a large seed.
fn decimal(text: &str) -> Option<u64> {
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    // A float in a config ends in `.0`, but `2.000` is two thousand in much of the world.
    let fraction = if fraction == "0" { "" } else { fraction };
    let zeros = exponent
        .parse::<u32>()
        .ok()?
        .checked_sub(fraction.len().try_into().ok()?)?;
    let digits: u64 = format!("{whole}{fraction}").parse().ok()?;
    digits.checked_mul(10u64.checked_pow(zeros)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_number() {
        for text in ["2500", " 2_500 ", "2.5e3", "25E+2", "0x9C4", "2500.0"] {
            assert_eq!(text.parse(), Ok(Count(2500)), "{text}");
        }
        assert_eq!("18446744073709551615".parse(), Ok(Count(u64::MAX)));
    }

    #[test]
    fn what_is_ambiguous_fractional_or_too_large_is_refused() {
        for text in [
            "", "2,500", "2.500", "2.000", "1.25e1", "-1", "1e-1", "2e19", "e3", "0x",
        ] {
            assert!(text.parse::<Count>().is_err(), "{text}");
        }
    }
}
