//! Sets of locations: the places in which a state keeps values.

use std::ops::Range;

/// One place in a state. The model gives the numbers their meaning.
pub type Location = u32;

/// A set of locations, kept as ranges, so that all of a memory costs no more than one byte of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Locations {
    /// Ascending, and with a gap between any two.
    ranges: Vec<Range<Location>>,
}

impl Locations {
    /// The empty set.
    pub const EMPTY: Self = Self { ranges: Vec::new() };

    /// Its ranges, in order.
    pub fn ranges(&self) -> &[Range<Location>] {
        &self.ranges
    }

    /// Its members, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Location> {
        self.ranges.iter().cloned().flatten()
    }

    /// Whether it has no member.
    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    /// Adds `range`, which must not begin before any range that is in the set already.
    pub fn push(&mut self, range: Range<Location>) {
        match self.ranges.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => self.ranges.push(range),
        }
    }

    /// The ranges that end after `location`.
    fn from(&self, location: Location) -> &[Range<Location>] {
        &self.ranges[self.ranges.partition_point(|range| range.end <= location)..]
    }

    /// Whether `location` is a member.
    pub fn contains(&self, location: Location) -> bool {
        self.meets_range(&(location..location + 1))
    }

    /// Whether any of `range` is a member.
    pub fn meets_range(&self, range: &Range<Location>) -> bool {
        let next = self.from(range.start).first();
        !range.is_empty() && next.is_some_and(|next| next.start < range.end)
    }

    /// Whether the two have a member in common.
    pub fn meets(&self, other: &Self) -> bool {
        let (few, many) = match self.ranges.len() < other.ranges.len() {
            true => (self, other),
            false => (other, self),
        };
        few.ranges.iter().any(|range| many.meets_range(range))
    }

    /// Whether it has every member of `other`.
    pub fn includes(&self, other: &Self) -> bool {
        other.ranges.iter().all(|range| {
            let next = self.from(range.start).first();
            next.is_some_and(|next| next.start <= range.start && range.end <= next.end)
        })
    }

    /// The members of either.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        let (mut ours, mut theirs) = (&self.ranges[..], &other.ranges[..]);
        let mut union = Self {
            ranges: Vec::with_capacity(ours.len().max(theirs.len()) + 1),
        };
        loop {
            let side = match (ours.first(), theirs.first()) {
                (None, None) => return union,
                (Some(a), Some(b)) if b.start < a.start => &mut theirs,
                (Some(_), _) => &mut ours,
                (None, _) => &mut theirs,
            };
            union.push(side[0].clone());
            *side = &side[1..];
        }
    }

    /// The members of both.
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        let mut both = Self::EMPTY;
        for range in &other.ranges {
            let meeting = self.from(range.start).iter();
            for own in meeting.take_while(|own| own.start < range.end) {
                both.push(own.start.max(range.start)..own.end.min(range.end));
            }
        }
        both
    }

    /// The members that `other` lacks.
    #[must_use]
    pub fn without(&self, other: &Self) -> Self {
        let mut rest = Self {
            ranges: Vec::with_capacity(self.ranges.len() + 1),
        };
        for range in &self.ranges {
            let (mut start, cuts) = (range.start, other.from(range.start).iter());
            for cut in cuts.take_while(|cut| cut.start < range.end) {
                rest.push(start..cut.start);
                start = cut.end;
            }
            rest.push(start..range.end);
        }
        rest
    }

    /// The set with `by` added to each member.
    #[must_use]
    pub fn shifted(mut self, by: i32) -> Self {
        for range in &mut self.ranges {
            *range = range.start.wrapping_add_signed(by)..range.end.wrapping_add_signed(by);
        }
        self
    }
}

impl FromIterator<Range<Location>> for Locations {
    fn from_iter<I: IntoIterator<Item = Range<Location>>>(ranges: I) -> Self {
        let mut ranges = Vec::from_iter(ranges);
        ranges.sort_unstable_by_key(|range| range.start);
        let mut set = Self::EMPTY;
        ranges.into_iter().for_each(|range| set.push(range));
        set
    }
}

impl FromIterator<Location> for Locations {
    fn from_iter<I: IntoIterator<Item = Location>>(members: I) -> Self {
        members.into_iter().map(|at| at..at + 1).collect()
    }
}

impl From<Range<Location>> for Locations {
    fn from(range: Range<Location>) -> Self {
        let mut set = Self::EMPTY;
        set.push(range);
        set
    }
}

#[cfg(test)]
mod tests {
    use super::Locations;

    #[test]
    fn every_operation_agrees_with_bit_masks() {
        let set = |bits: u32| Locations::from_iter((0..6).filter(|bit| bits >> bit & 1 == 1));
        for (a, b) in (0..64).flat_map(|a| (0..64).map(move |b| (a, b))) {
            assert_eq!(set(a).union(&set(b)), set(a | b));
            assert_eq!(set(a).intersection(&set(b)), set(a & b));
            assert_eq!(set(a).without(&set(b)), set(a & !b));
            assert_eq!(set(a).meets(&set(b)), a & b != 0);
            assert_eq!(set(a).includes(&set(b)), a & b == b);
        }
    }
}
