//! Quantities as engineers write them: `10uF`, `200 µW`, `30k`.

use serde::de;
use std::{fmt, marker::PhantomData, str::FromStr};

const PREFIXES: [(&str, i32); 9] = [
    ("p", -12),
    ("n", -9),
    ("u", -6),
    ("m", -3),
    ("", 0),
    ("k", 3),
    ("K", 3),
    ("M", 6),
    ("G", 9),
];

/// Text that is not a quantity of the kind that was asked for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not {kind}: {reason}; write it like {example}")]
pub struct QuantityError {
    text: String,
    kind: &'static str,
    reason: &'static str,
    example: &'static str,
}

/// How one kind of quantity is written.
pub(crate) struct Notation {
    pub kind: &'static str,
    /// The unit's spellings in any letter case, the usual one first; empty if it may be left out.
    pub symbols: &'static [&'static str],
    pub example: &'static str,
}

impl Notation {
    /// The error for `text`, with an example of the right notation.
    pub fn error(&self, text: &str, reason: &'static str) -> QuantityError {
        QuantityError {
            text: text.to_owned(),
            kind: self.kind,
            reason,
            example: self.example,
        }
    }

    /// The number that `text` begins with, and the unit after it.
    pub fn split<'a>(&self, text: &'a str) -> Result<(f64, &'a str), QuantityError> {
        let trimmed = text.trim();
        let end = trimmed.find(|c: char| !c.is_ascii_digit() && !"+-.,eE".contains(c));
        let (number, unit) = trimmed.split_at(end.unwrap_or(trimmed.len()));
        match number.parse::<f64>() {
            Ok(number) if number < 0.0 => Err(self.error(text, "it is negative")),
            Ok(number) if number.is_finite() => Ok((number.abs(), unit.trim_start())),
            _ if number.contains(',') => Err(self.error(text, "it has a comma")),
            _ => Err(self.error(text, "it does not begin with a number")),
        }
    }

    /// The quantity in the unit that has no prefix.
    pub fn parse(&self, text: &str) -> Result<f64, QuantityError> {
        let (number, unit) = self.split(text)?;
        let unit = unit.replace(['µ', 'μ'], "u");
        let is_symbol = |rest: &str| self.symbols.iter().any(|s| s.eq_ignore_ascii_case(rest));
        let exponent = PREFIXES
            .iter()
            .find(|(prefix, _)| unit.strip_prefix(prefix).is_some_and(is_symbol));
        match exponent {
            Some(&(_, exponent)) => Some(shift(number, exponent))
                .filter(|value| value.is_finite())
                .ok_or_else(|| self.error(text, "it is too large")),
            None if unit.is_empty() && number == 0.0 => Ok(0.0),
            None if unit.is_empty() => Err(self.error(text, "it has no unit")),
            None => Err(self.error(text, "it has the wrong unit")),
        }
    }

    /// Writes `value` with the prefix that suits it. A precision counts significant digits.
    pub fn write(&self, value: f64, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = round(value, f.precision());
        let exponent = (scientific(value).1.div_euclid(3) * 3).clamp(-12, 9);
        // The last of 17 digits may not survive the move of the point, there and back.
        let is_exact = shift(shift(value, -exponent), exponent) == value;
        let exponent = if is_exact { exponent } else { 0 };
        let prefix = PREFIXES.iter().find(|prefix| prefix.1 == exponent);
        let prefix = prefix.map_or("", |prefix| prefix.0);
        write!(f, "{}{prefix}{}", shift(value, -exponent), self.symbols[0])
    }
}

fn scientific(value: f64) -> (String, i32) {
    let text = format!("{value:e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.to_owned(), exponent.parse().unwrap_or(0))
}

/// Moves the decimal point, since multiplying would turn 4.7u into 4.6999999999999995e-6.
fn shift(value: f64, places: i32) -> f64 {
    let (digits, exponent) = scientific(value);
    let shifted = format!("{digits}e{}", exponent + places);
    shifted.parse().unwrap_or(value)
}

pub(crate) fn round(value: f64, significant_digits: Option<usize>) -> f64 {
    significant_digits
        .and_then(|digits| {
            format!("{value:.*e}", digits.saturating_sub(1))
                .parse()
                .ok()
        })
        .unwrap_or(value)
}

/// Reads a value from a string, or from a number as if it were in quotes.
///
/// # Errors
/// If `T`'s `FromStr` fails.
pub fn deserialize_text<'de, T, D>(deserializer: D) -> Result<T, D::Error>
where
    T: FromStr<Err: fmt::Display>,
    D: de::Deserializer<'de>,
{
    deserializer.deserialize_any(TextVisitor(PhantomData))
}

struct TextVisitor<T>(PhantomData<T>);

impl<T: FromStr<Err: fmt::Display>> de::Visitor<'_> for TextVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a number")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<T, E> {
        self.visit_str(&flag.to_string())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }
}

/// Gives a type with `Display` and `FromStr` the same spelling in configs as on the command line.
#[macro_export]
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                $crate::deserialize_text(from)
            }
        }

        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                if generator.contract().is_serialize() {
                    schemars::json_schema!({ "type": "string" })
                } else {
                    schemars::json_schema!({ "type": ["string", "number"] })
                }
            }
        }
    };
}
