//! Arithmetic shared by the units that count upwards.

/// Gives a `u64` newtype saturating arithmetic, so that `NEVER` plus anything is still never.
macro_rules! counter {
    ($unit:ident) => {
        impl $unit {
            /// No length, or the start of the run.
            pub const ZERO: Self = Self(0);
            /// A moment that is never reached.
            pub const NEVER: Self = Self(u64::MAX);
        }

        impl std::ops::Add for $unit {
            type Output = Self;
            #[inline]
            fn add(self, other: Self) -> Self {
                Self(self.0.saturating_add(other.0))
            }
        }

        impl std::ops::Sub for $unit {
            type Output = Self;
            #[inline]
            fn sub(self, other: Self) -> Self {
                Self(self.0.saturating_sub(other.0))
            }
        }

        impl std::ops::Mul<u64> for $unit {
            type Output = Self;
            #[inline]
            fn mul(self, times: u64) -> Self {
                Self(self.0.saturating_mul(times))
            }
        }

        impl std::ops::AddAssign for $unit {
            #[inline]
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }

        impl std::iter::Sum for $unit {
            fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
                parts.fold(Self::ZERO, |sum, part| sum + part)
            }
        }
    };
}

pub(crate) use counter;
