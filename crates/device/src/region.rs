//! The memory map.

use crate::DeviceError;
use brownout_units::{Address, Span};
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;

/// What answers at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RegionKind {
    /// Lost with power.
    Sram,
    /// Kept, and written like RAM.
    Fram,
    /// Kept, and written through its controller.
    Flash,
    /// Fixed by the factory.
    Rom,
    /// Registers.
    Peripherals,
}

impl RegionKind {
    /// Whether firmware can keep data there through a failure.
    pub fn keeps_data(self) -> bool {
        matches!(self, Self::Fram | Self::Flash)
    }
}

/// A range of the address space of one kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    /// Its key in the device file.
    pub name: String,
    /// Its addresses.
    pub span: Span,
    /// What it is made of.
    pub kind: RegionKind,
    /// If it is only a second view of other bytes, the address of the first of those.
    pub mirrors: Option<Address>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RegionEntry {
    kind: RegionKind,
    first: Address,
    last: Address,
    mirrors: Option<Address>,
}

impl RegionEntry {
    pub(crate) fn span(&self) -> Span {
        Span::between(self.first, self.last.offset(1))
    }

    pub(crate) fn move_to(&mut self, span: Span) {
        (self.first, self.last) = (span.start, span.end().offset(-1));
    }
}

/// The address after the last that a register of any MSP430 has.
pub(crate) const PERIPHERALS_END: Address = Address(0x1000);

/// The regions in order of address.
pub(crate) fn regions(entries: BTreeMap<String, RegionEntry>) -> Result<Vec<Region>, DeviceError> {
    let mut regions = Vec::new();
    for (
        name,
        RegionEntry {
            kind,
            first,
            last,
            mirrors,
        },
    ) in entries
    {
        let problem = if last < first {
            "`last` is below `first`"
        } else if last.0 >= Address::SPACE {
            "it ends above 0xfffff, the highest address"
        } else if first.0 % 2 == 1 || last.0 % 2 == 0 {
            "it must hold whole words: `first` even and `last` odd"
        } else if kind == RegionKind::Peripherals && last >= PERIPHERALS_END {
            "peripherals must lie below 0x1000"
        } else {
            let span = Span::new(first, last.0 - first.0 + 1);
            regions.push(Region {
                name,
                span,
                kind,
                mirrors,
            });
            continue;
        };
        return Err(DeviceError::invalid("memory", &name, problem));
    }
    regions.sort_by_key(|region| region.span);
    for (lower, upper) in regions.iter().zip(regions.iter().skip(1)) {
        if lower.span.overlap(upper.span).is_some() {
            let problem = format!("it overlaps {:?}", lower.name);
            return Err(DeviceError::invalid("memory", &upper.name, problem));
        }
    }
    for region in &regions {
        let Some(start) = region.mirrors else {
            continue;
        };
        let seen = Span::new(start, region.span.length);
        let is_original = |other: &Region| {
            other.mirrors.is_none()
                && other.kind == region.kind
                && other.span.overlap(seen) == Some(seen)
        };
        if start.0 % 2 == 1 || !regions.iter().any(is_original) {
            let problem = "the words that it mirrors must lie in one other region of its kind";
            return Err(DeviceError::invalid("memory", &region.name, problem));
        }
    }
    Ok(regions)
}
