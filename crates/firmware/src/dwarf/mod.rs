//! DWARF, versions 2 to 5, read into plain tables.
//!
//! A fault never stops a load. What was read of a unit before its first fault is kept, and so are the other units.

pub(crate) mod entries;
pub(crate) mod lines;
pub(crate) mod locations;
mod types;
pub(crate) mod unwind;

use crate::LoadError;
use crate::limits::{MAX_ABBREVIATION_BYTES, MAX_DWARF_ITEMS, MAX_NAME_BYTES, MAX_UNITS};
use brownout_units::{Address, Span};
use gimli::{EndianSlice, LittleEndian};
use std::cell::Cell;
use std::convert::Infallible;
use std::ops::Range;
use std::sync::Arc;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;
type Unit<'a> = gimli::Unit<Bytes<'a>>;
type Entry<'a> = gimli::DebuggingInformationEntry<Bytes<'a>>;
type Value<'a> = gimli::AttributeValue<Bytes<'a>>;
type Result<T, E = Trouble> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
enum Trouble {
    #[error("{0}")]
    Malformed(#[from] gimli::Error),
    #[error(transparent)]
    TooLarge(#[from] LoadError),
}

/// One pass over a file's DWARF sections.
pub(crate) struct Reader<'a> {
    dwarf: gimli::Dwarf<Bytes<'a>>,
    frames: Bytes<'a>,
    /// GNU as writes a line table in fragments. If the linker leaves them apart, their order is lost.
    has_split_lines: bool,
    /// Counts the work done. Entries can share strings and lists, so the file's size does not bound
    /// it.
    items: Cell<usize>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(file: &'a [u8], sections: &[(String, Range<usize>)]) -> Self {
        let section = |name: &str| {
            let found = sections.iter().find(|(candidate, _)| candidate == name);
            Bytes::new(
                found.map_or(&[], |(_, range)| &file[range.clone()]),
                LittleEndian,
            )
        };
        let Ok(dwarf) = gimli::Dwarf::load(|id| Ok::<_, Infallible>(section(id.name())));
        Self {
            dwarf,
            has_split_lines: sections
                .iter()
                .any(|(name, _)| name.starts_with(".debug_line.")),
            frames: section(".debug_frame"),
            items: Cell::new(0),
        }
    }

    fn spend(&self, items: usize) -> Result<()> {
        self.items.set(self.items.get().saturating_add(items));
        Ok(self.check_items()?)
    }

    fn check_items(&self) -> Result<(), LoadError> {
        let what = "attributes, rows and ranges in its DWARF";
        LoadError::check_limit(self.items.get(), MAX_DWARF_ITEMS, what)
    }

    fn for_each_unit(
        &self,
        mut visit: impl FnMut(&Unit<'a>) -> Result<()>,
    ) -> Result<(), LoadError> {
        let (mut units, mut type_units) = (self.dwarf.units(), self.dwarf.type_units());
        let headers = std::iter::from_fn(|| units.next().transpose())
            .chain(std::iter::from_fn(|| type_units.next().transpose()));
        for (count, header) in (1..).zip(headers) {
            LoadError::check_limit(count, MAX_UNITS, "DWARF units")?;
            let unit = header
                .map_err(Trouble::from)
                .and_then(|header| self.unit(header));
            if let Err(Trouble::Malformed(fault)) = unit.and_then(|unit| visit(&unit)) {
                log::info!("skipped part of the debug information: {fault}");
            }
            self.check_items()?;
        }
        Ok(())
    }

    fn unit(&self, header: gimli::UnitHeader<Bytes<'a>>) -> Result<Unit<'a>> {
        let section = gimli::Section::reader(&self.dwarf.debug_abbrev).slice();
        let table = section
            .get(header.debug_abbrev_offset().0..)
            .unwrap_or_default();
        let table = gimli::DebugAbbrev::new(
            &table[..table.len().min(MAX_ABBREVIATION_BYTES)],
            LittleEndian,
        );
        let abbreviations = Arc::new(table.abbreviations(gimli::DebugAbbrevOffset(0))?);
        let unit = Unit::new_with_abbreviations(&self.dwarf, header, abbreviations)?;
        let files = unit
            .line_program
            .as_ref()
            .map_or(0, |program| program.header().header_length());
        let names = [unit.name, unit.comp_dir]
            .iter()
            .flatten()
            .map(|name| name.len())
            .sum::<usize>();
        self.spend((files + names) / 8)?;
        Ok(unit)
    }

    fn text(&self, unit: &Unit<'a>, value: Value<'a>) -> Result<Arc<str>> {
        let bytes = self.dwarf.attr_string(unit, value)?.slice();
        self.spend(1 + bytes.len() / 8)?;
        Ok(String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_NAME_BYTES)]).into())
    }

    fn name(&self, unit: &Unit<'a>, entry: &Entry<'a>) -> Result<Option<Arc<str>>> {
        entry
            .attr_value(gimli::DW_AT_name)
            .map(|name| self.text(unit, name))
            .transpose()
    }
}

/// Names an entry from any unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Reference {
    Info(usize),
    Types(usize),
    Signature(u64),
}

impl Reference {
    fn to(unit: &Unit, offset: gimli::UnitOffset) -> Self {
        let offset = unit.header.offset().0.wrapping_add(offset.0);
        match unit.header.section() {
            gimli::SectionId::DebugTypes => Self::Types(offset),
            _ => Self::Info(offset),
        }
    }

    fn in_attribute(unit: &Unit, entry: &Entry, attribute: gimli::DwAt) -> Option<Self> {
        match entry.attr_value(attribute)? {
            Value::UnitRef(offset) => Some(Self::to(unit, offset)),
            Value::DebugInfoRef(offset) => Some(Self::Info(offset.0)),
            Value::DebugTypesRef(signature) => Some(Self::Signature(signature.0)),
            _ => None,
        }
    }
}

fn number(entry: &Entry, attribute: gimli::DwAt) -> Option<u32> {
    entry.attr(attribute)?.udata_value()?.try_into().ok()
}

/// The addresses from `begin` to `end`, unless the linker discarded what was there. The linker then
/// leaves 0, 1 or all ones, and below 0x200 every MSP430 has only peripherals.
fn kept(begin: u64, end: u64) -> Option<Span> {
    (0x200 <= begin && begin <= end && end <= Address::SPACE.into())
        .then(|| Span::between(Address(begin as u32), Address(end as u32)))
}
