//! Small ELF files for tests, in this crate and others, with no cross compiler.

mod dwarf;

pub use dwarf::{Type, Unit};

use crate::{Binding, Firmware, SymbolKind};
use goblin::elf::header::{EM_MSP430, ET_EXEC};
use goblin::elf::program_header::{PF_R, PF_X, PT_LOAD};
use goblin::elf::section_header::{
    SHF_ALLOC, SHF_EXECINSTR, SHF_WRITE, SHN_ABS, SHT_NOBITS, SHT_PROGBITS, SHT_STRTAB, SHT_SYMTAB,
};
use goblin::elf::sym;

const HEADER_BYTES: u32 = 52;
const SEGMENT_BYTES: u32 = 32;
const SECTION_BYTES: u32 = 40;

/// An ELF file in the making. Each allocated section gets a segment of its own.
#[derive(Clone, Debug, Default)]
pub struct ElfBuilder {
    flags: u32,
    sections: Vec<SectionDraft>,
    symbols: Vec<SymbolDraft>,
}

#[derive(Clone, Debug)]
struct SectionDraft {
    name: String,
    kind: u32,
    flags: u32,
    address: u32,
    load: u32,
    bytes: Vec<u8>,
}

#[derive(Clone, Debug)]
struct SymbolDraft {
    name: String,
    address: u32,
    size: u32,
    info: u8,
}

impl ElfBuilder {
    /// A file with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Marks the file as MSP430X.
    pub fn extended(self) -> Self {
        Self { flags: 45, ..self }
    }

    /// Adds a section with the given `sh_type` and `sh_flags`.
    pub fn section(
        mut self,
        name: &str,
        kind: u32,
        flags: u32,
        address: u32,
        bytes: &[u8],
    ) -> Self {
        let (name, bytes) = (name.into(), bytes.into());
        self.sections.push(SectionDraft {
            name,
            kind,
            flags,
            address,
            load: address,
            bytes,
        });
        self
    }

    /// Gives the last section a load address other than its run address.
    pub fn loaded_at(mut self, load: u32) -> Self {
        self.sections.last_mut().expect("a section was added").load = load;
        self
    }

    /// Adds a `.text` section.
    pub fn code(self, address: u32, words: &[u16]) -> Self {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.section(
            ".text",
            SHT_PROGBITS,
            SHF_ALLOC | SHF_EXECINSTR,
            address,
            &bytes,
        )
    }

    /// Adds a read-only section.
    pub fn constants(self, address: u32, bytes: &[u8]) -> Self {
        self.section(".rodata", SHT_PROGBITS, SHF_ALLOC, address, bytes)
    }

    /// Adds a writable section with contents.
    pub fn data(self, name: &str, address: u32, bytes: &[u8]) -> Self {
        self.section(name, SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, address, bytes)
    }

    /// Adds a writable section with no contents.
    pub fn reserve(self, name: &str, address: u32, length: usize) -> Self {
        self.section(
            name,
            SHT_NOBITS,
            SHF_ALLOC | SHF_WRITE,
            address,
            &vec![0; length],
        )
    }

    /// Points the interrupt vector at `vector` to `handler`.
    pub fn vector(self, vector: u32, handler: u16) -> Self {
        self.section(
            ".vector",
            SHT_PROGBITS,
            SHF_ALLOC,
            vector,
            &handler.to_le_bytes(),
        )
    }

    /// Points the reset vector to `entry`.
    pub fn reset(self, entry: u16) -> Self {
        self.vector(0xfffe, entry)
    }

    /// Adds a symbol. It belongs to the section that holds its address, and is absolute if none does.
    pub fn symbol(
        mut self,
        name: &str,
        address: u32,
        size: u32,
        kind: SymbolKind,
        binding: Binding,
    ) -> Self {
        let kind = match kind {
            SymbolKind::Function => sym::STT_FUNC,
            SymbolKind::Object => sym::STT_OBJECT,
            SymbolKind::Untyped => sym::STT_NOTYPE,
        };
        let binding = match binding {
            Binding::Global => sym::STB_GLOBAL,
            Binding::Weak => sym::STB_WEAK,
            Binding::Local => sym::STB_LOCAL,
        };
        self.symbols.push(SymbolDraft {
            name: name.into(),
            address,
            size,
            info: binding << 4 | kind,
        });
        self
    }

    /// Adds a global function. With size 0 it reaches to the next.
    pub fn function(self, name: &str, address: u32, size: u32) -> Self {
        self.symbol(name, address, size, SymbolKind::Function, Binding::Global)
    }

    /// Adds a global variable.
    pub fn variable(self, name: &str, address: u32, size: u32) -> Self {
        self.symbol(name, address, size, SymbolKind::Object, Binding::Global)
    }

    /// Adds a global symbol with no type or size.
    pub fn label(self, name: &str, address: u32) -> Self {
        self.symbol(name, address, 0, SymbolKind::Untyped, Binding::Global)
    }

    /// The file, loaded.
    ///
    /// # Panics
    /// If it does not load.
    pub fn firmware(&self) -> Firmware {
        Firmware::load(&self.bytes()).expect("the built file loads")
    }

    /// The file: its header, the program headers, each section's contents, then the section headers.
    pub fn bytes(&self) -> Vec<u8> {
        let sections = self.with_tables().sections;
        let segments = sections.iter().filter(|s| s.flags & SHF_ALLOC != 0).count() as u32;
        let (mut program_headers, mut contents) = (Vec::new(), Vec::new());
        let mut section_headers = vec![0; SECTION_BYTES as usize];
        let contents_offset = HEADER_BYTES + segments * SEGMENT_BYTES;
        let strings_index = sections.len() as u32;
        let mut name = 1;
        for section in &sections {
            let &SectionDraft {
                kind,
                flags,
                address,
                load,
                ..
            } = section;
            let (offset, size) = (
                contents_offset + contents.len() as u32,
                section.bytes.len() as u32,
            );
            let stored = if kind == SHT_NOBITS { 0 } else { size };
            contents.extend(&section.bytes[..stored as usize]);
            if flags & SHF_ALLOC != 0 {
                let access = if flags & SHF_EXECINSTR == 0 {
                    PF_R
                } else {
                    PF_R | PF_X
                };
                put(
                    &mut program_headers,
                    &[PT_LOAD, offset, address, load, stored, size, access, 1],
                );
            }
            let (link, entry) = if kind == SHT_SYMTAB {
                (strings_index, 16)
            } else {
                (0, 0)
            };
            put(
                &mut section_headers,
                &[name, kind, flags, address, offset, size, link, 0, 1, entry],
            );
            name += section.name.len() as u32 + 1;
        }
        let pair = |low: u32, high: u32| low | high << 16;
        let mut file = b"\x7fELF\x01\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
        put(
            &mut file,
            &[pair(ET_EXEC.into(), EM_MSP430.into()), 1, 0, HEADER_BYTES],
        );
        put(
            &mut file,
            &[contents_offset + contents.len() as u32, self.flags],
        );
        put(
            &mut file,
            &[
                pair(HEADER_BYTES, SEGMENT_BYTES),
                pair(segments, SECTION_BYTES),
            ],
        );
        put(&mut file, &[pair(strings_index + 1, strings_index)]);
        [file, program_headers, contents, section_headers].concat()
    }

    /// Adds the symbol table, and last one string table that begins with the sections' names.
    fn with_tables(&self) -> Self {
        let names = self.sections.iter().map(|section| section.name.as_str());
        let mut strings: String = names
            .chain([".symtab", ".strtab"])
            .flat_map(|name| [name, "\0"])
            .collect();
        strings.insert(0, '\0');
        let mut table = vec![0; 16];
        for symbol in &self.symbols {
            let holder = self.sections.iter().position(|s| {
                s.flags & SHF_ALLOC != 0
                    && (s.address..s.address + s.bytes.len() as u32).contains(&symbol.address)
            });
            let section = holder.map_or(SHN_ABS, |index| index as u32 + 1);
            let last = u32::from(symbol.info) | section << 16;
            put(
                &mut table,
                &[strings.len() as u32, symbol.address, symbol.size, last],
            );
            strings.extend([&symbol.name, "\0"]);
        }
        self.clone()
            .section(".symtab", SHT_SYMTAB, 0, 0, &table)
            .section(".strtab", SHT_STRTAB, 0, 0, strings.as_bytes())
    }
}

fn put(bytes: &mut Vec<u8>, words: &[u32]) {
    bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
}
