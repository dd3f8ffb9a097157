//! Bounds on what a file can make us do, all far above real use. docs/usage.md states them.

/// The size of the largest file that is loaded.
pub const MAX_FILE_BYTES: usize = 64 << 20;
/// Sections, and segments, in an ELF file.
pub(crate) const MAX_HEADERS: usize = 8192;
/// Entries of the symbol table.
pub(crate) const MAX_SYMBOLS: usize = 1 << 20;
/// One name. The rest of a longer one is dropped.
pub(crate) const MAX_NAME_BYTES: usize = 4096;
/// All names of symbols together. A string table can give the same bytes to any number of them.
pub(crate) const MAX_ALL_NAMES_BYTES: usize = 64 << 20;
/// Bytes to program, counting those that are given more than once.
pub(crate) const MAX_PROGRAMMED_BYTES: usize = 16 << 20;
/// Levels of typedefs, arrays and structures within one type.
pub(crate) const MAX_TYPE_DEPTH: usize = 256;
/// Parts of a type that are tried for one byte. Nested unions can offer exponentially many.
pub(crate) const MAX_PARTS_TRIED: usize = 4096;
/// DWARF compilation units.
pub(crate) const MAX_UNITS: usize = 8192;
/// The table of abbreviations of one unit.
pub(crate) const MAX_ABBREVIATION_BYTES: usize = 64 << 10;
/// Attributes, rows and ranges that one pass over DWARF reads.
pub(crate) const MAX_DWARF_ITEMS: usize = 8 << 20;
/// Calls in a call stack. Outer ones are left out.
pub(crate) const MAX_CALL_DEPTH: usize = 256;
