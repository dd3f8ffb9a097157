//! What answers at each address, and what was programmed there.

use super::pages::{PAGES, PageNumber};
use crate::Layout;
use crate::span_set::SpanSet;
use brownout_device::{Device, RegionKind};
use brownout_units::{Address, Span};

/// What an access meets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Medium {
    Vacant,
    Peripherals,
    /// A mirror of the bytes at this offset.
    Mirror(i32),
    /// Flash or ROM, which no store changes by itself.
    Fixed,
    /// Memory that the layout treats as volatile.
    Sram,
    /// Memory that the layout treats as persistent. If it is really SRAM, it starts as garbage.
    Fram {
        starts_as_garbage: bool,
    },
}

impl Medium {
    #[inline]
    pub(crate) fn is_fram(self) -> bool {
        matches!(self, Self::Fram { .. })
    }

    #[inline]
    pub(crate) fn is_writable(self) -> bool {
        self == Self::Sram || self.is_fram()
    }

    #[inline]
    pub(crate) fn is_memory(self) -> bool {
        self == Self::Fixed || self.is_writable()
    }
}

/// The part of memory that never changes.
#[derive(Debug)]
pub(crate) struct Map {
    /// The whole address space, in order.
    segments: Vec<(Span, Medium)>,
    /// For each page, the first segment that reaches into it.
    first_segment: Vec<u32>,
    pub(super) image: Vec<(Address, Vec<u8>)>,
    pub(crate) programmed: SpanSet,
    pub(super) layout: Layout,
}

impl Map {
    pub(super) fn new(device: &Device, layout: Layout, mut image: Vec<(Address, Vec<u8>)>) -> Self {
        let spans = device
            .regions
            .iter()
            .map(|region| &region.span)
            .chain(layout.volatile_spans());
        let mut borders: Vec<_> = spans.flat_map(|span| [span.start, span.end()]).collect();
        borders.retain(|border| border.0 < Address::SPACE);
        borders.extend([Address(0), Address(Address::SPACE)]);
        borders.sort();
        borders.dedup();
        let segments: Vec<_> = borders
            .array_windows()
            .map(|&[start, end]| (Span::between(start, end), medium(device, &layout, start)))
            .collect();
        let first_segment = (0..PAGES)
            .map(|page| PageNumber(page as u16).span().start)
            .map(|start| segments.partition_point(|(span, _)| span.end() <= start) as u32)
            .collect();
        image.splice(..0, device.factory.iter().cloned());
        let mut map = Self {
            segments,
            first_segment,
            image: Vec::new(),
            programmed: SpanSet::default(),
            layout,
        };
        for (start, bytes) in image {
            let start = map.resolve(start).0;
            map.programmed.insert(Span::new(start, bytes.len() as u32));
            map.image.push((start, bytes));
        }
        map
    }

    /// The pages with bytes that start as garbage.
    pub(super) fn pages_with_garbage(&self) -> impl Iterator<Item = PageNumber> {
        let has_garbage = |medium| {
            matches!(
                medium,
                Medium::Sram
                    | Medium::Fram {
                        starts_as_garbage: true
                    }
            )
        };
        let segments = self.segments.iter().filter(move |it| has_garbage(it.1));
        segments.flat_map(|it| PageNumber::across(it.0))
    }

    #[inline]
    pub(crate) fn medium(&self, address: Address) -> Medium {
        let first = self.first_segment[PageNumber::of(address).index()] as usize;
        let found = self.segments[first..]
            .iter()
            .find(|(span, _)| address < span.end());
        found.map_or(Medium::Vacant, |&(_, medium)| medium)
    }

    /// The byte that `address` reaches, through any mirror.
    #[inline]
    pub(crate) fn resolve(&self, address: Address) -> (Address, Medium) {
        match self.medium(address) {
            Medium::Mirror(distance) => (
                address.offset(distance),
                self.medium(address.offset(distance)),
            ),
            medium => (address, medium),
        }
    }

    /// Whether `address` is in a page of nothing but registers, whose cells nothing else uses.
    #[inline]
    pub(crate) fn is_among_registers(&self, address: Address) -> bool {
        (self.parts(PageNumber::of(address))).all(|(_, medium)| medium == Medium::Peripherals)
    }

    /// The parts of `page`, each of one medium.
    pub(super) fn parts(&self, page: PageNumber) -> impl Iterator<Item = (Span, Medium)> {
        let segments = self.segments[self.first_segment[page.index()] as usize..].iter();
        segments.map_while(move |&(span, medium)| Some((span.overlap(page.span())?, medium)))
    }
}

fn medium(device: &Device, layout: &Layout, address: Address) -> Medium {
    let Some(region) = device.region_at(address) else {
        return Medium::Vacant;
    };
    match (region.kind, region.mirrors) {
        (RegionKind::Peripherals, _) => Medium::Peripherals,
        (_, Some(original)) => {
            Medium::Mirror(original.0.wrapping_sub(region.span.start.0).cast_signed())
        }
        _ if layout.is_volatile(address) => Medium::Sram,
        (RegionKind::Flash | RegionKind::Rom, _) => Medium::Fixed,
        (kind, _) => Medium::Fram {
            starts_as_garbage: kind == RegionKind::Sram,
        },
    }
}
