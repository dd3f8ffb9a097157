//! Sets of addresses.

use brownout_units::{Address, Span};

/// Addresses, as ordered spans that neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SpanSet(Vec<Span>);

impl SpanSet {
    /// Its spans, from the lowest.
    pub fn spans(&self) -> &[Span] {
        &self.0
    }

    /// The parts of `span` that are in the set.
    #[inline]
    pub fn within(&self, span: Span) -> impl Iterator<Item = Span> {
        let first = self.0.partition_point(|own| own.end() <= span.start);
        self.0[first..]
            .iter()
            .map_while(move |own| own.overlap(span))
    }

    /// Whether any of `span` is in the set.
    #[inline]
    pub fn meets(&self, span: Span) -> bool {
        // Most sets have too few spans for a binary search to pay.
        match self.0.len() {
            ..=4 => self.0.iter().any(|own| own.overlap(span).is_some()),
            _ => self.within(span).next().is_some(),
        }
    }

    /// Whether `address` is in the set.
    #[inline]
    pub fn contains(&self, address: Address) -> bool {
        self.meets(Span::new(address, 1))
    }

    /// Adds the addresses of `span`.
    pub fn insert(&mut self, span: Span) {
        if span.is_empty() {
            return;
        }
        let first = self.0.partition_point(|own| own.end() < span.start);
        let after = self.0.partition_point(|own| own.start <= span.end());
        let merged = self.0[first..after].iter().fold(span, |all, own| {
            Span::between(all.start.min(own.start), all.end().max(own.end()))
        });
        self.0.splice(first..after, [merged]);
    }

    /// Takes the addresses of `span` out.
    pub fn remove(&mut self, span: Span) {
        let first = self.0.partition_point(|own| own.end() <= span.start);
        let after = self.0.partition_point(|own| own.start < span.end());
        if first < after && !span.is_empty() {
            let below = Span::between(self.0[first].start, span.start);
            let above = Span::between(span.end(), self.0[after - 1].end());
            let kept = [below, above].into_iter().filter(|part| !part.is_empty());
            self.0.splice(first..after, kept);
        }
    }
}

impl FromIterator<Span> for SpanSet {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut set = Self::default();
        spans.into_iter().for_each(|span| set.insert(span));
        set
    }
}
