//! Location expressions, as far as they put a variable in memory: a base plus a constant, in pieces or whole.

use super::{Bytes, Reader, Result, Unit, Value, kept};
use brownout_units::{Address, Span};
use gimli::Operation;

/// What a location is counted from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Base {
    Zero,
    Register(u16),
    /// The enclosing function's `DW_AT_frame_base`.
    Frame,
    /// The canonical frame address, from the call frame information.
    Cfa,
}

/// Some or all of a variable, in memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    /// The instructions during which it is there.
    pub code: Span,
    pub base: Base,
    pub displacement: i32,
    /// Its offset within the variable.
    pub offset: u32,
    /// Its length, unless it is the whole.
    pub length: Option<u32>,
}

/// What an expression gives the location of. For a variable, a bare register means that it is not
/// in memory. For a frame, it means that the register points to it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Of {
    Variable,
    Frame,
}

pub(super) fn read<'a>(
    reader: &Reader<'a>,
    unit: &Unit<'a>,
    value: Option<Value<'a>>,
    of: Of,
) -> Result<Vec<Piece>> {
    let Some(value) = value else {
        return Ok(Vec::new());
    };
    if let Some(expression) = value.exprloc_value() {
        return pieces(
            reader,
            unit,
            expression,
            Span::new(Address(0), Address::SPACE),
            of,
        );
    }
    let mut all = Vec::new();
    if let Some(mut list) = reader.dwarf.attr_locations(unit, value)? {
        while let Some(entry) = list.next()? {
            reader.spend(1)?;
            if let Some(code) = kept(entry.range.begin, entry.range.end) {
                all.extend(pieces(reader, unit, entry.data, code, of)?);
            }
        }
    }
    Ok(all)
}

fn pieces<'a>(
    reader: &Reader<'a>,
    unit: &Unit<'a>,
    expression: gimli::Expression<Bytes<'a>>,
    code: Span,
    of: Of,
) -> Result<Vec<Piece>> {
    reader.spend(expression.0.len())?;
    let mut operations = expression.operations(unit.encoding());
    let mut pieces = Vec::new();
    let mut offset = 0u32;
    // The place that the operations since the last piece describe, if they are simple enough.
    let mut place: Option<(Base, i32)> = None;
    let mut is_first = true;
    loop {
        // An unknown vendor operation loses only this variable, not the whole unit.
        let Ok(operation) = operations.next() else {
            return Ok(pieces);
        };
        let length = match operation {
            None => None,
            Some(Operation::Piece { size_in_bits, .. }) => Some((size_in_bits / 8) as u32),
            Some(Operation::PlusConstant { value }) => {
                place = place
                    .map(|(base, displacement)| (base, displacement.wrapping_add(value as i32)));
                continue;
            }
            Some(operation) => {
                place = start(reader, unit, operation, of).filter(|_| is_first);
                is_first = false;
                continue;
            }
        };
        pieces.extend(place.take().map(|(base, displacement)| Piece {
            code,
            base,
            displacement,
            offset,
            length,
        }));
        let Some(length) = length else {
            return Ok(pieces);
        };
        offset = offset.saturating_add(length);
        is_first = true;
    }
}

fn start<'a>(
    reader: &Reader<'a>,
    unit: &Unit<'a>,
    operation: Operation<Bytes<'a>>,
    of: Of,
) -> Option<(Base, i32)> {
    let absolute = |address| Some((Base::Zero, kept(address, address)?.start.0 as i32));
    match operation {
        Operation::Address { address } => absolute(address),
        Operation::AddressIndex { index } => absolute(reader.dwarf.address(unit, index).ok()?),
        Operation::RegisterOffset {
            register, offset, ..
        } => Some((Base::Register(register.0), offset as i32)),
        Operation::Register { register } if of == Of::Frame => {
            Some((Base::Register(register.0), 0))
        }
        Operation::FrameOffset { offset } => Some((Base::Frame, offset as i32)),
        Operation::CallFrameCFA => Some((Base::Cfa, 0)),
        _ => None,
    }
}
