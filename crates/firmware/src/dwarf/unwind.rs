//! Call frame information: at each instruction, where the frame is and where it keeps its caller's registers.

use super::{Bytes, Reader, Result, kept};
use brownout_units::{Address, Span};
use gimli::{BaseAddresses, CfaRule, CieOrFde, DebugFrame, RegisterRule, UnwindSection};

/// Where a function has its caller's value of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Saved {
    /// The table is silent, so the calling convention decides.
    Unstated,
    /// At this distance from the canonical frame address.
    At(i16),
    Unknown,
}

/// The rules for a range of instructions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub code: Span,
    /// The canonical frame address, which is SP before the call, is this register plus `cfa_offset`.
    pub cfa_register: u16,
    pub cfa_offset: i32,
    /// By register. PC's is the return address.
    pub saved: [Saved; 16],
}

impl Row {
    /// What holds at the first instruction of any function whose call pushed so many bytes.
    pub(crate) fn on_entry(entry: Address, pushed: i16) -> Self {
        let mut saved = [Saved::Unstated; 16];
        saved[0] = Saved::At(-pushed);
        Self {
            code: Span::new(entry, 2),
            cfa_register: 1,
            cfa_offset: pushed.into(),
            saved,
        }
    }
}

/// The rows of `.debug_frame`, ascending.
pub(crate) struct Unwind(Vec<Row>);

impl Unwind {
    pub(crate) fn read(reader: &Reader) -> Self {
        let mut rows = Vec::new();
        if let Err(trouble) = read_rows(reader, &mut rows) {
            log::info!("skipped the rest of the call frame information: {trouble}");
        }
        rows.sort_by_key(|row| row.code);
        Self(rows)
    }

    pub(crate) fn at(&self, pc: Address) -> Option<&Row> {
        crate::image::containing(&self.0, pc, |row| row.code)
    }
}

fn read_rows(reader: &Reader, rows: &mut Vec<Row>) -> Result<()> {
    let mut section: DebugFrame<Bytes> = reader.frames.into();
    // Before version 4 the section does not give its address size, so take that of the units.
    let unit = reader.dwarf.units().next().ok().flatten();
    section.set_address_size(unit.map_or(4, |unit| unit.address_size()));
    let bases = BaseAddresses::default();
    let mut context = gimli::UnwindContext::new();
    let mut entries = section.entries(&bases);
    while let Some(entry) = entries.next()? {
        let CieOrFde::Fde(partial) = entry else {
            continue;
        };
        let function = partial.parse(DebugFrame::cie_from_offset)?;
        reader.spend(function.cie().entry_len() + 4 * function.entry_len())?;
        let Some(whole) = kept(function.initial_address(), function.end_address()) else {
            continue;
        };
        let Ok(mut table) = function.rows(&section, &bases, &mut context) else {
            continue;
        };
        while let Ok(Some(row)) = table.next_row() {
            let code =
                kept(row.start_address(), row.end_address()).and_then(|code| code.overlap(whole));
            let (Some(code), &CfaRule::RegisterAndOffset { register, offset }) = (code, row.cfa())
            else {
                continue;
            };
            let saved = std::array::from_fn(|number| {
                let column = match number {
                    0 => function.cie().return_address_register(),
                    _ => gimli::Register(number as u16),
                };
                match row.register(column) {
                    None | Some(RegisterRule::SameValue) => Saved::Unstated,
                    Some(RegisterRule::Offset(offset)) => {
                        offset.try_into().map_or(Saved::Unknown, Saved::At)
                    }
                    Some(_) => Saved::Unknown,
                }
            });
            rows.push(Row {
                code,
                cfa_register: register.0,
                cfa_offset: offset as i32,
                saved,
            });
        }
    }
    Ok(())
}
