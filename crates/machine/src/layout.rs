//! Which memory is lost with power.

use crate::span_set::SpanSet;
use brownout_device::{Device, RegionKind};
use brownout_units::{Address, Span};

/// A device's volatility by address, with any overrides.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    volatile: SpanSet,
}

impl Layout {
    /// The device as it is built: its SRAM is volatile.
    pub fn of(device: &Device) -> Self {
        let regions = device.regions.iter();
        let sram =
            regions.filter(|region| region.kind == RegionKind::Sram && region.mirrors.is_none());
        Self {
            volatile: sram.map(|region| region.span).collect(),
        }
    }

    /// Treats `span` as FRAM.
    pub fn make_persistent(&mut self, span: Span) {
        self.volatile.remove(span);
    }

    /// Treats `span` as SRAM.
    pub fn make_volatile(&mut self, span: Span) {
        self.volatile.insert(span);
    }

    /// Whether the byte at `address` is lost with power.
    #[inline]
    pub fn is_volatile(&self, address: Address) -> bool {
        self.volatile.contains(address)
    }

    /// All that is lost with power, in order of address.
    pub fn volatile_spans(&self) -> &[Span] {
        self.volatile.spans()
    }
}
