//! A series in time that stays small however long the run is.

use brownout_units::Time;

/// The first items are kept as they are.
pub(super) const EXACT: usize = 30_000;

/// The later ones are summed up in at most this many spans of equal length.
const SPANS: usize = 4096;

/// An item of a series that can absorb later items.
pub(super) trait Summary {
    fn time(&self) -> Time;

    fn absorb(&mut self, later: &Self);
}

pub(super) struct Thinned<T> {
    pub items: Vec<T>,
    /// The spans are `1 << width` nanoseconds long.
    width: u32,
}

impl<T> Default for Thinned<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            width: 0,
        }
    }
}

impl<T: Summary> Thinned<T> {
    pub(super) fn push(&mut self, item: T) {
        self.add(item);
        while self.items.len() > EXACT + SPANS {
            self.width += 1;
            for item in self.items.split_off(EXACT) {
                self.add(item);
            }
        }
    }

    fn add(&mut self, item: T) {
        let span = |item: &T| item.time().0 >> self.width;
        match self.items.get_mut(EXACT..).and_then(<[T]>::last_mut) {
            Some(last) if span(last) == span(&item) => last.absorb(&item),
            _ => self.items.push(item),
        }
    }
}
