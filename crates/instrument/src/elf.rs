//! Adds sections and symbols to a linked ELF.
//!
//! The file only grows: each table that changes is written again at its end. Existing offsets and
//! indices stay as they were, so compiler-specific sections that refer to them stay valid.

use crate::InstrumentError;
use brownout_units::{Address, Span};
use goblin::elf::program_header::{PF_R, PF_W, PF_X, PT_LOAD, PT_PHDR};
use goblin::elf::section_header::{SHF_ALLOC, SHF_EXECINSTR, SHF_WRITE, SHT_PROGBITS, SHT_SYMTAB};
use goblin::elf::sym::{STB_GLOBAL, STT_FUNC, STT_OBJECT};
use goblin::elf32::header::Header;
use goblin::elf32::program_header::ProgramHeader;
use goblin::elf32::section_header::SectionHeader;
use goblin::elf32::sym::Sym;
use scroll::ctx::{TryFromCtx, TryIntoCtx};
use scroll::{Endian, LE, Pread, Pwrite};

const SHT_ATTRIBUTES: u32 = 0x7000_0003;
/// The byte that an attributes section begins with, before the length of its first part.
const ATTRIBUTES_VERSION: u8 = b'A';

/// A section to add.
pub(crate) struct Addition {
    pub(crate) name: &'static str,
    pub(crate) start: Address,
    pub(crate) bytes: Vec<u8>,
    pub(crate) is_code: bool,
    pub(crate) symbols: Vec<(String, Span)>,
}

pub(crate) struct Elf {
    file: Vec<u8>,
    header: Header,
    sections: Vec<SectionHeader>,
    segments: Vec<ProgramHeader>,
}

fn malformed(why: impl ToString) -> InstrumentError {
    InstrumentError::Malformed(why.to_string())
}

fn read_table<'a, T>(file: &'a [u8], offset: u32, count: u16) -> Result<Vec<T>, InstrumentError>
where
    T: TryFromCtx<'a, Endian, Error = scroll::Error>,
{
    let mut offset = offset as usize;
    (0..count)
        .map(|_| file.gread_with(&mut offset, LE).map_err(malformed))
        .collect()
}

fn bytes_of<T: TryIntoCtx<Endian, Error = scroll::Error>>(entry: T) -> Vec<u8> {
    let mut bytes = vec![0; size_of::<T>()];
    bytes
        .pwrite_with(entry, 0, LE)
        .expect("an entry has the same size in the file");
    bytes
}

impl Elf {
    pub(crate) fn read(file: &[u8]) -> Result<Self, InstrumentError> {
        let header: Header = file.pread_with(0, LE).map_err(malformed)?;
        Ok(Self {
            sections: read_table(file, header.e_shoff, header.e_shnum)?,
            segments: read_table(file, header.e_phoff, header.e_phnum)?,
            file: file.to_vec(),
            header,
        })
    }

    /// Changes the bytes that are at `address` while the program runs.
    pub(crate) fn overwrite(
        &mut self,
        address: Address,
        bytes: &[u8],
    ) -> Result<(), InstrumentError> {
        let offset = self.sections.iter().find_map(|section| {
            let within = address.0.checked_sub(section.sh_addr)?;
            let is_programmed =
                section.sh_type == SHT_PROGBITS && section.sh_flags & SHF_ALLOC != 0;
            (is_programmed && within + bytes.len() as u32 <= section.sh_size)
                .then_some(section.sh_offset as usize + within as usize)
        });
        let place = offset.and_then(|offset| self.file.get_mut(offset..offset + bytes.len()));
        place
            .ok_or_else(|| malformed(format!("no section holds {address}")))?
            .copy_from_slice(bytes);
        Ok(())
    }

    pub(crate) fn add(&mut self, addition: &Addition) -> Result<(), InstrumentError> {
        let (flags, access, kind) = match addition.is_code {
            true => (SHF_EXECINSTR, PF_X, STT_FUNC),
            false => (SHF_WRITE, PF_W, STT_OBJECT),
        };
        let (address, size) = (addition.start.0, addition.bytes.len() as u32);
        let sh_name = self.extend(
            self.header.e_shstrndx.into(),
            &[addition.name.as_bytes(), &[0]].concat(),
        )?;
        let offset = self.append(&addition.bytes);
        let index = self.sections.len() as u16;
        self.sections.push(SectionHeader {
            sh_name,
            sh_type: SHT_PROGBITS,
            sh_flags: SHF_ALLOC | flags,
            sh_addr: address,
            sh_offset: offset,
            sh_size: size,
            sh_addralign: 2,
            ..SectionHeader::default()
        });
        let lower =
            |segment: &ProgramHeader| segment.p_type == PT_LOAD && segment.p_vaddr < address;
        let position = self
            .segments
            .iter()
            .rposition(lower)
            .map_or(0, |last| last + 1);
        let segment = ProgramHeader {
            p_type: PT_LOAD,
            p_offset: offset,
            p_vaddr: address,
            p_paddr: address,
            p_filesz: size,
            p_memsz: size,
            p_flags: PF_R | access,
            p_align: 2,
        };
        self.segments.insert(position, segment);

        let table = self
            .sections
            .iter()
            .position(|section| section.sh_type == SHT_SYMTAB);
        let table = table.ok_or_else(|| malformed("it has no symbol table"))?;
        let names: String = addition
            .symbols
            .iter()
            .flat_map(|(name, _)| [name, "\0"])
            .collect();
        let mut st_name = self.extend(self.sections[table].sh_link as usize, names.as_bytes())?;
        let mut symbols = Vec::new();
        for (name, span) in &addition.symbols {
            symbols.extend(bytes_of(Sym {
                st_name,
                st_value: span.start.0,
                st_size: span.length,
                st_info: STB_GLOBAL << 4 | kind,
                st_other: 0,
                st_shndx: index,
            }));
            st_name += name.len() as u32 + 1;
        }
        self.extend(table, &symbols).map(drop)
    }

    /// Appends `more` to a section that is not loaded, and returns its offset in that section.
    fn extend(&mut self, index: usize, more: &[u8]) -> Result<u32, InstrumentError> {
        let old = self.sections.get(index).and_then(|section| {
            self.file
                .get(section.sh_offset as usize..)?
                .get(..section.sh_size as usize)
        });
        let old = old.ok_or_else(|| malformed(format!("section {index} is missing")))?;
        let (size, all) = (old.len() as u32, [old, more].concat());
        self.sections[index].sh_offset = self.append(&all);
        self.sections[index].sh_size = all.len() as u32;
        Ok(size)
    }

    fn append(&mut self, bytes: &[u8]) -> u32 {
        let offset = self.file.len().next_multiple_of(4);
        self.file.resize(offset, 0);
        self.file.extend_from_slice(bytes);
        offset as u32
    }

    /// lld concatenates the attributes of all objects, which GNU readelf refuses. This keeps only
    /// the first object's.
    fn mend_attributes(&mut self) {
        for section in self
            .sections
            .iter_mut()
            .filter(|section| section.sh_type == SHT_ATTRIBUTES)
        {
            let bytes = self
                .file
                .get(section.sh_offset as usize..)
                .unwrap_or_default();
            let first = bytes
                .pread_with::<u32>(1, LE)
                .map_or(u32::MAX, |length| length.saturating_add(1));
            if first < section.sh_size && bytes.get(first as usize) == Some(&ATTRIBUTES_VERSION) {
                section.sh_size = first;
            }
        }
    }

    pub(crate) fn finish(mut self, entry: Address) -> Result<Vec<u8>, InstrumentError> {
        self.mend_attributes();
        // PT_PHDR says that the table of segments is loaded, which the new table is not.
        self.segments.retain(|segment| segment.p_type != PT_PHDR);
        let segments: Vec<u8> = self.segments.iter().copied().flat_map(bytes_of).collect();
        let sections: Vec<u8> = self.sections.iter().copied().flat_map(bytes_of).collect();
        let header = Header {
            e_entry: entry.0,
            e_phoff: self.append(&segments),
            e_phnum: self.segments.len() as u16,
            e_phentsize: size_of::<ProgramHeader>() as u16,
            e_shoff: self.append(&sections),
            e_shnum: self.sections.len() as u16,
            ..self.header
        };
        self.file.pwrite_with(header, 0, LE).map_err(malformed)?;
        Ok(self.file)
    }
}
