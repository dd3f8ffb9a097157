//! Linked ELF files.
//!
//! Only the tables that we need are parsed, so that an oddity elsewhere cannot stop a load.

use super::{Contents, attributes};
use crate::image::{Origin, Pieces};
use crate::limits::{MAX_ALL_NAMES_BYTES, MAX_HEADERS, MAX_NAME_BYTES, MAX_SYMBOLS};
use crate::{Binding, LoadError, Section, Symbol, SymbolKind};
use brownout_units::Address;
use goblin::container::{Container, Ctx, Endian};
use goblin::elf::header::{self, Header};
use goblin::elf::program_header::PT_LOAD;
use goblin::elf::section_header::{SHN_ABS, SHN_UNDEF, SHT_NOBITS, SHT_NULL, SHT_SYMTAB};
use goblin::elf::{Elf, ProgramHeader, SectionHeader, Symtab, sym};
use goblin::elf32;
use std::borrow::Cow;

/// The official number, then those that early binutils and IAR chose for themselves.
const MACHINES: [u16; 3] = [header::EM_MSP430, 0x1059, 0x430];
/// The low byte of `e_flags` that binutils gives MSP430X code.
const MACH_MSP430X: u32 = 45;
const CONTEXT: Ctx = Ctx {
    container: Container::Little,
    le: Endian::Little,
};

pub(super) fn read(bytes: &[u8]) -> Result<Contents, LoadError> {
    let file = File::parse(bytes)?;
    let mut contents = Contents {
        symbols: file.symbols()?,
        extended: file.is_extended(),
        ..Contents::default()
    };
    let mut pieces = Pieces::default();
    file.place_sections(&mut pieces, &mut contents)?;
    if !contents.sections.iter().any(|section| section.has_bytes) {
        file.place_segments(&mut pieces, &mut contents)?;
    }
    contents.image = pieces.join()?;
    for section in &file.sections {
        let name = file.name(section);
        if name.starts_with(".debug_") && file.content(section).is_ok() {
            contents
                .debug_sections
                .extend(section.file_range().map(|range| (name.into(), range)));
        }
    }
    Ok(contents)
}

struct File<'a> {
    bytes: &'a [u8],
    header: Header,
    segments: Vec<ProgramHeader>,
    sections: Vec<SectionHeader>,
    section_names: &'a [u8],
}

impl<'a> File<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Self, LoadError> {
        let header = parse_header(bytes)?;
        let table = |what: &'static str, offset: u64, count: u16, size: u16, expected: usize| {
            let count = if offset == 0 { 0 } else { usize::from(count) };
            if count > 0 && usize::from(size) != expected {
                return Err(corrupt(format!(
                    "its {what} have {size} bytes each, not {expected}"
                )));
            }
            LoadError::check_limit(count, MAX_HEADERS, what)?;
            slice(bytes, offset, (count * expected) as u64, || {
                format!("its {what}")
            })?;
            Ok(count)
        };
        let Header {
            e_phoff,
            e_phnum,
            e_phentsize,
            e_shoff,
            e_shnum,
            e_shentsize,
            ..
        } = header;
        let count = table(
            "program headers",
            e_phoff,
            e_phnum,
            e_phentsize,
            elf32::program_header::SIZEOF_PHDR,
        )?;
        let mut segments =
            ProgramHeader::parse(bytes, e_phoff as usize, count, CONTEXT).map_err(corrupt)?;
        segments.retain(|segment| segment.p_type == PT_LOAD);
        let sections = match table(
            "section headers",
            e_shoff,
            e_shnum,
            e_shentsize,
            elf32::section_header::SIZEOF_SHDR,
        )? {
            0 => Vec::new(),
            count => {
                SectionHeader::parse(bytes, e_shoff as usize, count, CONTEXT).map_err(corrupt)?
            }
        };
        let mut file = Self {
            bytes,
            header,
            segments,
            sections,
            section_names: &[],
        };
        if let Some(names) = file.sections.get(usize::from(header.e_shstrndx)) {
            file.section_names = file.content(names)?;
        }
        Ok(file)
    }

    fn name(&self, section: &SectionHeader) -> Cow<'a, str> {
        string(self.section_names, section.sh_name)
    }

    fn content(&self, section: &SectionHeader) -> Result<&'a [u8], LoadError> {
        slice(self.bytes, section.sh_offset, section.sh_size, || {
            Origin::Section(self.name(section).into()).to_string()
        })
    }

    /// Programs the bytes of every allocated section, of any type. Segments would include too much:
    /// GNU ld puts the ELF header in one, and `.bss` can have the load address of `.text`.
    fn place_sections(
        &self,
        pieces: &mut Pieces<'a>,
        contents: &mut Contents,
    ) -> Result<(), LoadError> {
        let allocated = |s: &&SectionHeader| s.is_alloc() && s.sh_size > 0 && s.sh_type != SHT_NULL;
        for section in self.sections.iter().filter(allocated) {
            let name = self.name(section).into_owned();
            let origin = Origin::Section(name.clone());
            let span = origin.span(section.sh_addr, section.sh_size)?;
            let has_bytes = section.sh_type != SHT_NOBITS;
            let mut load = span.start;
            if has_bytes {
                let start = self.load_address(section);
                pieces.add(origin, start, self.content(section)?)?;
                load = Address(start as u32);
            }
            let (writable, executable) = (section.is_writable(), section.is_executable());
            contents.code.extend(executable.then_some(span));
            contents.sections.push(Section {
                name,
                span,
                load,
                writable,
                executable,
                has_bytes,
            });
        }
        contents.sections.sort_by_key(|section| section.span);
        Ok(())
    }

    fn load_address(&self, section: &SectionHeader) -> u64 {
        let holders = self.segments.iter().filter_map(|segment| {
            let offset = section.sh_offset.checked_sub(segment.p_offset)?;
            (offset + section.sh_size <= segment.p_filesz).then_some((segment, offset))
        });
        holders
            .min_by_key(|(segment, offset)| segment.p_vaddr + offset != section.sh_addr)
            .map_or(section.sh_addr, |(segment, offset)| {
                physical(segment) + offset
            })
    }

    /// Programs whole segments, less the file's own headers.
    fn place_segments(
        &self,
        pieces: &mut Pieces<'a>,
        contents: &mut Contents,
    ) -> Result<(), LoadError> {
        let mut headers_end = elf32::header::SIZEOF_EHDR as u64;
        if self.header.e_phoff == headers_end {
            headers_end += u64::from(self.header.e_phnum) * u64::from(self.header.e_phentsize);
        }
        for (index, segment) in self.segments.iter().enumerate() {
            let skipped = headers_end.saturating_sub(segment.p_offset);
            let length = segment.p_filesz.saturating_sub(skipped);
            if length == 0 {
                continue;
            }
            let origin = Origin::Segment(index);
            let bytes = slice(self.bytes, segment.p_offset + skipped, length, || {
                origin.to_string()
            })?;
            if segment.is_executable() {
                contents
                    .code
                    .push(origin.span(segment.p_vaddr + skipped, length)?);
            }
            pieces.add(origin, physical(segment) + skipped, bytes)?;
        }
        Ok(())
    }

    fn symbols(&self) -> Result<Vec<Symbol>, LoadError> {
        let Some(table) = self.sections.iter().find(|s| s.sh_type == SHT_SYMTAB) else {
            return Ok(Vec::new());
        };
        let names = self.sections.get(table.sh_link as usize);
        let names =
            self.content(names.ok_or_else(|| corrupt("its symbols have no string table"))?)?;
        let entries = self.content(table)?;
        let count = entries.len() / elf32::sym::SIZEOF_SYM;
        LoadError::check_limit(count, MAX_SYMBOLS, "symbols")?;
        let is_debug: Vec<bool> = self
            .sections
            .iter()
            .map(|s| self.name(s).starts_with(".debug"))
            .collect();

        let mut symbols = Vec::with_capacity(count);
        let mut name_bytes = 0;
        for entry in Symtab::parse(entries, 0, count, CONTEXT)
            .map_err(corrupt)?
            .iter()
        {
            let kind = match entry.st_type() {
                sym::STT_FUNC => SymbolKind::Function,
                sym::STT_OBJECT | sym::STT_COMMON => SymbolKind::Object,
                sym::STT_NOTYPE => SymbolKind::Untyped,
                _ => continue,
            };
            // TI's linker gives 0xffffffff to what it leaves undefined.
            if entry.st_shndx == SHN_UNDEF as usize
                || entry.st_value > Address::SPACE.into()
                || is_debug.get(entry.st_shndx) == Some(&true)
            {
                continue;
            }
            let name = string(names, entry.st_name);
            name_bytes += name.len();
            if !is_compiler_label(&name) {
                let binding = match entry.st_bind() {
                    sym::STB_LOCAL => Binding::Local,
                    sym::STB_WEAK => Binding::Weak,
                    _ => Binding::Global,
                };
                let address = Address(entry.st_value as u32);
                let symbol = Symbol {
                    name: crate::demangle::short(&name).unwrap_or_else(|| name.to_string()),
                    raw_name: name.into(),
                    address,
                    size: (entry.st_size as u32).min(Address::SPACE - address.0),
                    kind,
                    binding,
                    absolute: entry.st_shndx == SHN_ABS as usize,
                };
                name_bytes += symbol.name.len();
                symbols.push(symbol);
            }
            LoadError::check_limit(name_bytes, MAX_ALL_NAMES_BYTES, "bytes of symbol names")?;
        }
        Ok(symbols)
    }

    fn is_extended(&self) -> Option<bool> {
        let section = self
            .sections
            .iter()
            .find(|s| s.sh_type == attributes::SECTION_TYPE);
        let stated = section.and_then(|s| attributes::is_extended(self.content(s).ok()?));
        stated.or((self.header.e_flags & 0xff == MACH_MSP430X).then_some(true))
    }
}

fn parse_header(bytes: &[u8]) -> Result<Header, LoadError> {
    slice(bytes, 0, elf32::header::SIZEOF_EHDR as u64, || {
        "its ELF header".into()
    })?;
    let header = Elf::parse_header(bytes).map_err(|_| corrupt("its header is not valid"))?;
    if !MACHINES.contains(&header.e_machine) {
        return Err(LoadError::ForeignMachine(
            match header::machine_to_str(header.e_machine) {
                "EM_UNKNOWN" | "NONE" => format!("machine {}", header.e_machine),
                name => name.into(),
            },
        ));
    }
    if header.container().ok() != Some(CONTEXT.container)
        || header.endianness().ok() != Some(CONTEXT.le)
    {
        return Err(corrupt("it is for the MSP430 but not 32-bit little-endian"));
    }
    let (what, advice) = match header.e_type {
        header::ET_EXEC => return Ok(header),
        header::ET_REL => (
            "a relocatable object file",
            "link it into a program and give that",
        ),
        header::ET_DYN => (
            "a shared object",
            "link it as a static program, without `-shared` or `-pie`",
        ),
        other => {
            return Err(corrupt(format!(
                "its type is {other}, not that of a program"
            )));
        }
    };
    Err(LoadError::Unsupported { what, advice })
}

/// Where a segment is programmed. Address 0 belongs to a peripheral, so it means that the linker
/// left the physical address unset.
fn physical(segment: &ProgramHeader) -> u64 {
    if segment.p_paddr == 0 {
        segment.p_vaddr
    } else {
        segment.p_paddr
    }
}

/// Whether a compiler or assembler made the name up for a place within a function.
fn is_compiler_label(name: &str) -> bool {
    name.is_empty()
        || name.starts_with(".L")
        || name.starts_with("$C$")
        || name.starts_with("L0\u{1}")
}

fn slice(
    bytes: &[u8],
    offset: u64,
    length: u64,
    what: impl FnOnce() -> String,
) -> Result<&[u8], LoadError> {
    let rest = bytes.get(offset as usize..);
    rest.and_then(|rest| rest.get(..length as usize))
        .ok_or_else(|| LoadError::Truncated(what()))
}

fn string(table: &[u8], offset: usize) -> Cow<'_, str> {
    let rest = table.get(offset..).unwrap_or_default();
    let length = rest
        .iter()
        .take(MAX_NAME_BYTES)
        .take_while(|&&byte| byte != 0)
        .count();
    String::from_utf8_lossy(&rest[..length])
}

fn corrupt(cause: impl ToString) -> LoadError {
    LoadError::Corrupt(cause.to_string())
}
