//! Union-find over items that are numbered from 0.

/// The parent of each item. The least item of a set is its root.
pub(crate) struct Partition(Vec<usize>);

impl Partition {
    /// Each of `items` in a set of its own.
    pub(crate) fn new(items: usize) -> Self {
        Self((0..items).collect())
    }

    pub(crate) fn find(&mut self, mut item: usize) -> usize {
        while self.0[item] != item {
            self.0[item] = self.0[self.0[item]];
            item = self.0[item];
        }
        item
    }

    pub(crate) fn unite(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b)] = a.min(b);
    }
}
