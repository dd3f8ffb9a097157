//! Physical quantities, each held in its SI unit with no prefix.
//!
//! They are written with their unit (`10uF`), and `{:.3}` rounds to three significant digits.

use crate::Time;
use crate::notation::{Notation, QuantityError};
use std::ops::{Add, AddAssign, Div, Mul, Sub};
use std::{fmt, iter::Sum, str::FromStr};

macro_rules! quantity {
    ($unit:ident, $kind:literal, $symbols:expr, $example:literal) => {
        #[doc = concat!("The measure of ", $kind, ", such as `", $example, "`.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
        pub struct $unit(pub f64);

        impl $unit {
            /// Zero of this unit.
            pub const ZERO: Self = Self(0.0);

            const NOTATION: Notation = Notation {
                kind: $kind,
                symbols: &$symbols,
                example: $example,
            };
        }

        impl FromStr for $unit {
            type Err = QuantityError;
            fn from_str(text: &str) -> Result<Self, QuantityError> {
                Self::NOTATION.parse(text).map(Self)
            }
        }

        impl fmt::Display for $unit {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                Self::NOTATION.write(self.0, f)
            }
        }

        crate::serde_as_text!($unit);

        operation!($unit, Add, add, $unit => $unit, |a, b| a.0 + b.0);
        operation!($unit, Sub, sub, $unit => $unit, |a, b| a.0 - b.0);
        operation!($unit, Mul, mul, f64 => $unit, |a, b| a.0 * b);

        impl AddAssign for $unit {
            #[inline]
            fn add_assign(&mut self, other: Self) {
                self.0 += other.0;
            }
        }

        impl Sum for $unit {
            fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
                parts.fold(Self::ZERO, Add::add)
            }
        }
    };
}

macro_rules! operation {
    ($left:ty, $trait:ident, $method:ident, $right:ty => $result:ident, |$a:ident, $b:ident| $value:expr) => {
        impl $trait<$right> for $left {
            type Output = $result;
            #[inline]
            fn $method(self, $b: $right) -> $result {
                let $a = self;
                $result($value)
            }
        }
    };
}

quantity!(Volts, "a voltage", ["V", ""], "2.8V");
quantity!(Amperes, "a current", ["A"], "120uA");
quantity!(Watts, "a power", ["W"], "200uW");
quantity!(Joules, "an energy", ["J"], "15uJ");
quantity!(Coulombs, "a charge", ["C"], "75nC");
quantity!(Farads, "a capacitance", ["F"], "10uF");
quantity!(
    Ohms,
    "a resistance",
    ["ohm", "ohms", "\u{3a9}", "\u{2126}", ""],
    "30k"
);

operation!(Amperes, Mul, mul, Time => Coulombs, |current, time| current.0 * time.seconds());
operation!(Coulombs, Div, div, Time => Amperes, |charge, time| charge.0 / time.seconds());
operation!(Coulombs, Mul, mul, Volts => Joules, |charge, voltage| charge.0 * voltage.0);
operation!(Farads, Mul, mul, Volts => Coulombs, |capacitance, voltage| capacitance.0 * voltage.0);
