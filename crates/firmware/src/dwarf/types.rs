//! Type entries, and the layouts that follow from them.
//!
//! A structure with anything in it that we do not understand has no named parts, so that its bytes are never
//! taken for padding.

use super::{Entry, Reader, Reference, Result, Unit, Value, number};
use crate::LoadError;
use crate::encoding::Encoding;
use crate::layout::{Layout, Member};
use crate::limits::MAX_TYPE_DEPTH;
use std::collections::HashMap;
use std::sync::Arc;

/// TI's tags for the `far`, `near`, `ioport`, `restrict` and `onchip` qualifiers (SPRAAB5).
const TI_QUALIFIERS: [u16; 5] = [0x4080, 0x4081, 0x4083, 0x4084, 0x4085];

enum Type {
    Scalar(u32, Encoding),
    Alias(Reference),
    /// A count of 0 stands for an unknown one.
    Array {
        element: Reference,
        counts: Vec<u32>,
        size: Option<u32>,
    },
    Record {
        size: u32,
        fields: Vec<Field>,
    },
}

struct Field {
    name: Option<Arc<str>>,
    type_: Reference,
    offset: u32,
    bits: Option<Bits>,
}

enum Bits {
    /// DWARF 4: counted from the start of the record.
    FromStart { first: u32, count: u32 },
    /// DWARF 2: counted down from the top of a storage unit at the field's offset.
    FromTop {
        unit_bytes: Option<u32>,
        above: i64,
        count: u32,
    },
}

#[derive(Default)]
pub(super) struct Types {
    entries: HashMap<Reference, Type>,
    layouts: HashMap<Reference, Option<Arc<Layout>>>,
    is_too_deep: bool,
}

impl Types {
    pub(super) fn alias(&mut self, name: Reference, target: Reference) {
        self.entries.insert(name, Type::Alias(target));
    }

    /// Notes `entry` if it is a type, or a part of the type `parent`.
    pub(super) fn add<'a>(
        &mut self,
        reader: &Reader<'a>,
        unit: &Unit<'a>,
        entry: &Entry<'a>,
        parent: Option<Reference>,
    ) -> Result<()> {
        match (
            parent.and_then(|parent| self.entries.get_mut(&parent)),
            entry.tag(),
        ) {
            (Some(Type::Array { counts, .. }), gimli::DW_TAG_subrange_type) => {
                let last = number(entry, gimli::DW_AT_upper_bound);
                let count =
                    number(entry, gimli::DW_AT_count).or(last.and_then(|last| last.checked_add(1)));
                counts.push(count.unwrap_or(0));
            }
            // A static member of a class lives elsewhere.
            (_, gimli::DW_TAG_member) if entry.has_attr(gimli::DW_AT_declaration) => {}
            (
                Some(record),
                gimli::DW_TAG_member | gimli::DW_TAG_inheritance | gimli::DW_TAG_variant_part,
            ) => {
                if let Type::Record { size, fields } = record {
                    match field(unit, entry, reader.name(unit, entry)?) {
                        Some(field) => fields.push(field),
                        None => *record = Type::Scalar(*size, Encoding::Unsigned),
                    }
                }
            }
            _ => self.entries.extend(
                type_of(unit, entry).map(|type_| (Reference::to(unit, entry.offset()), type_)),
            ),
        }
        Ok(())
    }

    /// Drops a type that could not be read to its end.
    pub(super) fn forget(&mut self, type_: Reference) {
        self.entries.remove(&type_);
    }

    pub(super) fn layout(&mut self, type_: Reference) -> Result<Option<Arc<Layout>>, LoadError> {
        let layout = self.layout_within(type_, 0);
        match self.is_too_deep {
            true => Err(LoadError::TooLarge {
                what: "levels of nesting in a DWARF type",
                limit: MAX_TYPE_DEPTH,
            }),
            false => Ok(layout),
        }
    }

    /// Returns `None`, and marks the file as too deeply nested, if `levels` is over the limit.
    fn allow(&mut self, levels: usize) -> Option<()> {
        self.is_too_deep |= levels > MAX_TYPE_DEPTH;
        (!self.is_too_deep).then_some(())
    }

    fn layout_within(&mut self, type_: Reference, depth: usize) -> Option<Arc<Layout>> {
        if let Some(known) = self.layouts.get(&type_) {
            return known.clone();
        }
        self.allow(depth)?;
        let depth = depth + 1;
        // The entry is removed first, so a type that contains itself does not recurse for ever.
        let layout = match self.entries.remove(&type_)? {
            Type::Scalar(size, encoding) => Some(Layout::encoded(size, encoding)),
            Type::Alias(target) => self.layout_within(target, depth),
            Type::Array {
                element,
                counts,
                size,
            } => {
                self.allow(counts.len())?;
                let element = self
                    .layout_within(element, depth)
                    .filter(|_| !counts.is_empty());
                let array = element
                    .and_then(|element| counts.into_iter().rev().try_fold(element, Layout::array));
                array
                    .filter(|array| size.is_none_or(|size| size == array.size))
                    .or(size.map(Layout::scalar))
            }
            Type::Record { size, fields } => {
                let members: Option<_> = fields
                    .into_iter()
                    .map(|field| self.member(field, depth))
                    .collect();
                Some(members.map_or_else(
                    || Layout::scalar(size),
                    |members| Layout::record(size, members),
                ))
            }
        };
        // Check the depth again, because parts with a cached layout were not descended into.
        self.allow(layout.as_ref().map_or(0, |layout| layout.depth))?;
        self.layouts.insert(type_, layout.clone());
        layout
    }

    fn member(
        &mut self,
        Field {
            name,
            type_,
            offset,
            bits,
        }: Field,
        depth: usize,
    ) -> Option<Member> {
        let layout = self.layout_within(type_, depth)?;
        let (first, count) = match bits {
            None => {
                return Some(Member {
                    name,
                    offset,
                    layout,
                    is_bit_field: false,
                });
            }
            Some(Bits::FromStart { first, count }) => (first, count),
            Some(Bits::FromTop {
                unit_bytes,
                above,
                count,
            }) => {
                let top = 8 * (i64::from(offset) + i64::from(unit_bytes.unwrap_or(layout.size)));
                (
                    top.checked_sub(above)?
                        .checked_sub(count.into())?
                        .try_into()
                        .ok()?,
                    count,
                )
            }
        };
        let layout = Layout::scalar(first.checked_add(count)?.div_ceil(8) - first / 8);
        Some(Member {
            name,
            offset: first / 8,
            layout,
            is_bit_field: true,
        })
    }
}

fn type_of(unit: &Unit, entry: &Entry) -> Option<Type> {
    let size = number(entry, gimli::DW_AT_byte_size);
    let target = Reference::in_attribute(unit, entry, gimli::DW_AT_type);
    if let Some(definition) = Reference::in_attribute(unit, entry, gimli::DW_AT_signature) {
        return Some(Type::Alias(definition));
    }
    match entry.tag() {
        gimli::DW_TAG_base_type
        | gimli::DW_TAG_enumeration_type
        | gimli::DW_TAG_ptr_to_member_type => {
            let encoding = match entry.attr_value(gimli::DW_AT_encoding) {
                Some(Value::Encoding(gimli::DW_ATE_signed | gimli::DW_ATE_signed_char)) => {
                    Encoding::Signed
                }
                Some(Value::Encoding(gimli::DW_ATE_float)) => Encoding::Float,
                _ => Encoding::Unsigned,
            };
            Some(Type::Scalar(size?, encoding))
        }
        gimli::DW_TAG_pointer_type
        | gimli::DW_TAG_reference_type
        | gimli::DW_TAG_rvalue_reference_type => {
            // TI gives a width in bits as the address class. LLVM gives nothing, and has only 16-bit pointers
            // although its units claim addresses of four bytes.
            let is_wide = matches!(entry.attr_value(gimli::DW_AT_address_class), Some(Value::AddressClass(class)) if class.0 > 16);
            Some(Type::Scalar(
                size.unwrap_or(if is_wide { 4 } else { 2 }),
                Encoding::Pointer,
            ))
        }
        gimli::DW_TAG_array_type => Some(Type::Array {
            element: target?,
            counts: Vec::new(),
            size,
        }),
        gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => {
            Some(Type::Record {
                size: size?,
                fields: Vec::new(),
            })
        }
        gimli::DW_TAG_typedef
        | gimli::DW_TAG_const_type
        | gimli::DW_TAG_volatile_type
        | gimli::DW_TAG_restrict_type
        | gimli::DW_TAG_atomic_type => target.map(Type::Alias),
        tag if TI_QUALIFIERS.contains(&tag.0) => target.map(Type::Alias),
        _ => None,
    }
}

fn field(unit: &Unit, entry: &Entry, name: Option<Arc<str>>) -> Option<Field> {
    if entry.tag() == gimli::DW_TAG_variant_part {
        return None;
    }
    let offset = match entry.attr(gimli::DW_AT_data_member_location) {
        None => 0,
        Some(location) => location.udata_value().or_else(|| {
            // DWARF 2 and TI spell an offset as an expression.
            let mut operations = location.exprloc_value()?.operations(unit.encoding());
            match (operations.next().ok()?, operations.next().ok()?) {
                (Some(gimli::Operation::PlusConstant { value }), None) => Some(value),
                _ => None,
            }
        })?,
    };
    let offset = u32::try_from(offset).ok()?;
    let bits = match (
        number(entry, gimli::DW_AT_bit_size),
        entry.attr(gimli::DW_AT_bit_offset),
    ) {
        (None, _) => None,
        (Some(count), Some(above)) => Some(Bits::FromTop {
            unit_bytes: number(entry, gimli::DW_AT_byte_size),
            above: above.raw_value().sdata_value()?,
            count,
        }),
        (Some(count), None) => Some(Bits::FromStart {
            first: number(entry, gimli::DW_AT_data_bit_offset).or(offset.checked_mul(8))?,
            count,
        }),
    };
    Some(Field {
        name,
        type_: Reference::in_attribute(unit, entry, gimli::DW_AT_type)?,
        offset,
        bits,
    })
}
