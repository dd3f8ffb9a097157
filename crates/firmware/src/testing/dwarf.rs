//! Writes one unit of DWARF 4 with any types, for shapes that the examples lack. Codes are from chapter 7.

use super::ElfBuilder;

/// The offset of an entry in its unit.
pub type Type = u32;

/// Tag, whether it has children, then pairs of attribute and form. An entry's code is its place, from 1.
const ABBREVIATIONS: [&[u8]; 10] = [
    &[0x11, 1],                                              // compile_unit
    &[0x24, 0, 0x0b, 0x06],                                  // base_type: byte_size
    &[0x16, 0, 0x49, 0x13],                                  // typedef: type
    &[0x01, 1, 0x49, 0x13],                                  // array_type: type
    &[0x21, 0, 0x37, 0x06],                                  // subrange_type: count
    &[0x13, 1, 0x0b, 0x06],                                  // structure_type: byte_size
    &[0x0d, 0, 0x49, 0x13, 0x38, 0x06, 0x03, 0x08], // member: type, data_member_location, name
    &[0x0d, 0, 0x49, 0x13, 0x38, 0x06],             // the same with no name
    &[0x0d, 0, 0x49, 0x13, 0x6b, 0x06, 0x0d, 0x06, 3, 0x08], // member: type, data_bit_offset, bit_size, name
    &[0x34, 0, 0x49, 0x13, 0x03, 0x08, 0x02, 0x18],          // variable: type, name, location
];

/// A compilation unit in the making.
pub struct Unit(Vec<u8>);

impl Default for Unit {
    fn default() -> Self {
        Self(vec![0, 0, 0, 0, 4, 0, 0, 0, 0, 0, 4, 1])
    }
}

impl Unit {
    /// The offset that the next entry will have.
    pub fn next_offset(&self) -> Type {
        self.0.len() as u32
    }

    fn entry(&mut self, code: u8, numbers: &[u32], name: &str) -> Type {
        let offset = self.next_offset();
        self.0.push(code);
        self.0
            .extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
        self.0
            .extend(name.bytes().chain((!name.is_empty()).then_some(0)));
        offset
    }

    fn parent(&mut self, code: u8, number: u32, children: impl FnOnce(&mut Self)) -> Type {
        let offset = self.entry(code, &[number], "");
        children(self);
        self.0.push(0);
        offset
    }

    /// A base type.
    pub fn scalar(&mut self, size: u32) -> Type {
        self.entry(2, &[size], "")
    }

    /// Another name for `target`.
    pub fn typedef(&mut self, target: Type) -> Type {
        self.entry(3, &[target], "")
    }

    /// An array with a dimension for each of `counts`.
    pub fn array(&mut self, element: Type, counts: &[u32]) -> Type {
        self.parent(4, element, |unit| {
            counts
                .iter()
                .for_each(|&count| _ = unit.entry(5, &[count], ""))
        })
    }

    /// Each member has a name, which may be empty, a type and an offset.
    pub fn record(&mut self, size: u32, members: &[(&str, Type, u32)]) -> Type {
        self.parent(6, size, |unit| {
            for &(name, type_, offset) in members {
                unit.entry(if name.is_empty() { 8 } else { 7 }, &[type_, offset], name);
            }
        })
    }

    /// A word of fields, each with its first bit and its width.
    pub fn bit_fields(&mut self, fields: &[(&str, u32, u32)]) -> Type {
        let word = self.scalar(2);
        self.parent(6, 2, |unit| {
            for &(name, first, width) in fields {
                unit.entry(9, &[word, first, width], name);
            }
        })
    }
}

impl ElfBuilder {
    /// Adds `unit`, and at 0x5000 a variable `v` of this type and size.
    pub fn typed(self, mut unit: Unit, type_: Type, size: u32) -> Self {
        unit.entry(10, &[type_], "v");
        unit.0.extend([5, 0x03, 0x00, 0x50, 0, 0, 0]);
        let length = unit.next_offset() - 4;
        unit.0[..4].copy_from_slice(&length.to_le_bytes());
        let table = (1..)
            .zip(ABBREVIATIONS)
            .flat_map(|(code, rest)| [&[code], rest, &[0, 0]].concat());
        let table: Vec<u8> = table.chain([0]).collect();
        self.reserve(".bss", 0x5000, size as usize)
            .variable("v", 0x5000, size)
            .section(".debug_info", 1, 0, 0, &unit.0)
            .section(".debug_abbrev", 1, 0, 0, &table)
    }
}
