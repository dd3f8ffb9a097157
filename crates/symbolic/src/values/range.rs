//! An interval with known bits. Each operation gives a range that holds all of its results.

/// The values from `low` to `high` that have all of `ones` and none of `zeros`. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Range {
    pub(crate) low: u32,
    pub(crate) high: u32,
    pub(crate) zeros: u32,
    pub(crate) ones: u32,
}

/// `value` with every bit below its highest set bit also set.
fn filled(value: u32) -> u32 {
    u32::MAX.checked_shr(value.leading_zeros()).unwrap_or(0)
}

/// The least number from `value` on that has all of `ones` and none of `zeros`.
fn at_least(value: u32, zeros: u32, ones: u32) -> Option<u32> {
    let wrong = filled(value & zeros | !value & ones);
    if wrong == 0 {
        return Some(value);
    }
    let raisable = !value & !zeros & !(wrong >> 1);
    let below = (raisable & raisable.wrapping_neg()).checked_sub(1)?;
    Some(value & !below | (below + 1) | ones & below)
}

impl Range {
    pub(crate) const BIT: Self = Self::of_bits(1);
    pub(crate) const WORD: Self = Self::of_bits(16);
    pub(crate) const ANY: Self = Self::of_bits(32);

    pub(crate) const fn of_bits(bits: u32) -> Self {
        let high = u32::MAX >> (32 - bits);
        Self {
            low: 0,
            high,
            zeros: !high,
            ones: 0,
        }
    }

    pub(crate) const fn only(value: u32) -> Self {
        Self {
            low: value,
            high: value,
            zeros: !value,
            ones: value,
        }
    }

    /// The tightest description of these values, if there are any.
    pub(crate) fn new(low: u32, high: u32, zeros: u32, ones: u32) -> Option<Self> {
        let (low, high) = (at_least(low, zeros, ones)?, !at_least(!high, ones, zeros)?);
        let common = !filled(low ^ high);
        (zeros & ones == 0 && low <= high).then_some(Self {
            low,
            high,
            zeros: zeros | !low & common,
            ones: ones | low & common,
        })
    }

    pub(crate) fn between(low: u32, high: u32) -> Option<Self> {
        Self::new(low, high, 0, 0)
    }

    /// The result of an operation, which cannot be empty.
    fn result((low, high): (u32, u32), zeros: u32, ones: u32) -> Self {
        Self::new(low, high, zeros, ones).expect("it holds the result of some operands")
    }

    fn truth(is_certain: bool, is_possible: bool) -> Self {
        match (is_certain, is_possible) {
            (false, true) => Self::BIT,
            _ => Self::only(is_certain.into()),
        }
    }

    pub(crate) fn single(self) -> Option<u32> {
        (self.low == self.high).then_some(self.low)
    }

    /// Its least value from `value` on.
    pub(crate) fn next_from(self, value: u32) -> Option<u32> {
        at_least(value.max(self.low), self.zeros, self.ones).filter(|&it| it <= self.high)
    }

    pub(crate) fn values(self) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(self.low), move |it| self.next_from(it.checked_add(1)?))
    }

    pub(crate) fn includes(self, other: Self) -> bool {
        self.join(other) == self
    }

    pub(crate) fn join(self, other: Self) -> Self {
        let ends = (self.low.min(other.low), self.high.max(other.high));
        Self::result(ends, self.zeros & other.zeros, self.ones & other.ones)
    }

    pub(crate) fn meet(self, other: Self) -> Option<Self> {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        Self::new(low, high, self.zeros | other.zeros, self.ones | other.ones)
    }

    /// A join in which a bound that moves jumps to 0 or to the next power of two, so that repeated
    /// widening ends soon.
    pub(crate) fn widen(self, other: Self) -> Self {
        let joined = self.join(other);
        let low = if joined.low < self.low { 0 } else { joined.low };
        let high = if joined.high > self.high {
            filled(joined.high)
        } else {
            joined.high
        };
        let known = joined.zeros | joined.ones;
        let trailing = known & !known.wrapping_add(1);
        Self::result((low, high), joined.zeros & trailing, joined.ones & trailing)
    }

    /// A mask of the highest bit that varies, and all bits below it.
    fn varying(self) -> u32 {
        filled(self.low ^ self.high)
    }

    pub(crate) fn and(self, other: Self) -> Self {
        // A mask that only drops known bits and the lowest ones keeps the order.
        let keeps_order = |it: Self, mask: &u32| {
            let dropped = it.varying() & !mask;
            dropped == filled(dropped)
        };
        let ordered = |it: Self, mask: Self| {
            let mask = mask.single().filter(|mask| keeps_order(it, mask))?;
            Some((it.low & mask, it.high & mask))
        };
        let ends = ordered(self, other).or(ordered(other, self));
        let ends = ends.unwrap_or((0, self.high.min(other.high)));
        Self::result(ends, self.zeros | other.zeros, self.ones & other.ones)
    }

    pub(crate) fn or(self, other: Self) -> Self {
        let ends = match self.zeros | other.zeros {
            u32::MAX => (self.low + other.low, self.high + other.high),
            _ => (self.low.max(other.low), u32::MAX),
        };
        Self::result(ends, self.zeros & other.zeros, self.ones | other.ones)
    }

    pub(crate) fn xor(self, other: Self) -> Self {
        let ordered = |it: Self, mask: Self| {
            let mask = mask.single()?;
            match mask & it.varying() {
                0 => Some((it.low ^ mask, it.high ^ mask)),
                all if all == it.varying() => Some((it.high ^ mask, it.low ^ mask)),
                _ => None,
            }
        };
        Self::result(
            (ordered(self, other).or(ordered(other, self))).unwrap_or((0, u32::MAX)),
            self.zeros & other.zeros | self.ones & other.ones,
            self.zeros & other.ones | self.ones & other.zeros,
        )
    }

    /// A bit of the sum is known where both operands' are, and the least and the greatest sum carry alike.
    pub(crate) fn plus(self, other: Self) -> Self {
        let (low, low_wraps) = self.low.overflowing_add(other.low);
        let (high, high_wraps) = self.high.overflowing_add(other.high);
        let least = self.ones.wrapping_add(other.ones);
        let greatest = (!self.zeros).wrapping_add(!other.zeros);
        let known = (self.zeros | self.ones) & (other.zeros | other.ones) & !(least ^ greatest);
        let ends = if low_wraps == high_wraps {
            (low, high)
        } else {
            (0, u32::MAX)
        };
        Self::result(ends, !least & known, least & known)
    }

    pub(crate) fn times(self, other: Self) -> Self {
        let high = self.high.checked_mul(other.high);
        let ends = high.map_or((0, u32::MAX), |high| (self.low * other.low, high));
        let zeros = self.zeros.trailing_ones() + other.zeros.trailing_ones();
        Self::result(ends, !u32::MAX.checked_shl(zeros).unwrap_or(0), 0)
    }

    pub(crate) fn left(self, count: u32) -> Self {
        let ends = match self.varying().leading_zeros() >= count {
            true => (self.low << count, self.high << count),
            false => (0, u32::MAX),
        };
        Self::result(ends, !(!self.zeros << count), self.ones << count)
    }

    pub(crate) fn right(self, count: u32) -> Self {
        let ends = (self.low >> count, self.high >> count);
        Self::result(ends, !(!self.zeros >> count), self.ones >> count)
    }

    pub(crate) fn is_less(self, other: Self) -> Self {
        Self::truth(self.high < other.low, self.low < other.high)
    }

    pub(crate) fn is_equal(self, other: Self) -> Self {
        Self::truth(
            self == other && self.single().is_some(),
            self.meet(other).is_some(),
        )
    }
}
