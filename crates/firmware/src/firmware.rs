//! One loaded file.

use crate::dwarf::{self, entries::Entries, lines::Lines, unwind::Unwind};
use crate::formats::{self, Contents};
use crate::image::containing;
use crate::{Chunk, Format, Function, LoadError, MAX_FILE_BYTES, Section, Symbol, functions};
use crate::{Frame, ResolveError, SourceLine, Variable, frames, path, variables};
use brownout_units::{Address, Span};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;

/// The bytes to program, and whatever the file tells of their meaning.
///
/// Lines and call frames are read when they are first needed.
pub struct Firmware {
    file: Box<[u8]>,
    format: Format,
    contents: Contents,
    functions: Vec<Function>,
    lines: OnceLock<Lines>,
    entries: Entries,
    unwind: OnceLock<Unwind>,
    variables: OnceLock<Vec<Variable>>,
}

impl Firmware {
    /// Loads an ELF, Intel HEX or TI-TXT file.
    pub fn load(file: &[u8]) -> Result<Self, LoadError> {
        LoadError::check_limit(file.len(), MAX_FILE_BYTES, "bytes")?;
        let (format, contents) = formats::read(file)?;
        let functions = functions::infer(&contents.symbols, &contents.code, &contents.image);
        let entries = Entries::read(&dwarf::Reader::new(file, &contents.debug_sections))?;
        Ok(Self {
            file: file.into(),
            format,
            contents,
            functions,
            lines: OnceLock::new(),
            entries,
            unwind: OnceLock::new(),
            variables: OnceLock::new(),
        })
    }

    /// The SHA-256 of the file, in hexadecimal.
    pub fn hash(&self) -> String {
        Sha256::digest(&self.file)
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect()
    }

    /// The bytes of the file.
    pub fn file(&self) -> &[u8] {
        &self.file
    }

    /// The format of the file.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Whether it was built for the MSP430X, if the file says.
    pub fn is_extended(&self) -> Option<bool> {
        self.contents.extended
    }

    /// The part that the file mentions most, as `msp430fr5969.h` mentions `fr5969`.
    pub fn mentioned_part(&self) -> Option<String> {
        let words = self.file.split(|byte| !byte.is_ascii_alphanumeric());
        let mut counts = BTreeMap::<_, usize>::new();
        for word in words.filter(|word| (10..=13).contains(&word.len())) {
            let (maker, part) = word.split_at(6);
            let letters = part.iter().take_while(|c| c.is_ascii_alphabetic()).count();
            // In a part's name, an x stands for a whole family, and a final A for a second design
            // of the part.
            let number = part[letters..]
                .strip_suffix(b"a")
                .or(part[letters..].strip_suffix(b"A"));
            let is_part = (1..=2).contains(&letters)
                && !part[0].eq_ignore_ascii_case(&b'x')
                && number
                    .unwrap_or(&part[letters..])
                    .iter()
                    .all(u8::is_ascii_digit);
            if is_part && maker.eq_ignore_ascii_case(b"msp430") {
                *counts.entry(part.to_ascii_lowercase()).or_default() += 1;
            }
        }
        let (part, _) = counts.into_iter().max_by_key(|&(_, count)| count)?;
        String::from_utf8(part).ok()
    }

    /// The bytes to program, at their load addresses. Chunks ascend and do not touch.
    pub fn image(&self) -> &[Chunk] {
        &self.contents.image
    }

    /// The byte that is programmed at `address`.
    pub fn byte(&self, address: Address) -> Option<u8> {
        let chunk = containing(self.image(), address, Chunk::span)?;
        Some(chunk.bytes[address.index() - chunk.start.index()])
    }

    /// The word whose low byte is programmed at `address`.
    pub fn word(&self, address: Address) -> Option<u16> {
        Some(u16::from_le_bytes([
            self.byte(address)?,
            self.byte(address.offset(1))?,
        ]))
    }

    /// The sections that take up memory, by run address. None at all means that the file does not
    /// tell what memory the program uses.
    pub fn sections(&self) -> &[Section] {
        &self.contents.sections
    }

    /// Every defined symbol but the labels that compilers make up.
    pub fn symbols(&self) -> &[Symbol] {
        &self.contents.symbols
    }

    /// Each symbol with this raw or demangled name. Statics and overloads can share one.
    pub fn symbols_named(&self, name: &str) -> impl Iterator<Item = &Symbol> {
        self.symbols()
            .iter()
            .filter(move |symbol| symbol.answers_to(name))
    }

    /// The symbol with this raw or demangled name: the global one if there are several, else the first.
    pub fn symbol(&self, name: &str) -> Option<&Symbol> {
        self.symbols_named(name).min_by_key(|symbol| symbol.binding)
    }

    /// The functions, ascending and not overlapping.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The function that holds `address`.
    pub fn function_at(&self, address: Address) -> Option<&Function> {
        containing(&self.functions, address, |function| function.span)
    }

    /// The source line of the instruction at `address`. In inlined code, it is the innermost.
    pub fn line_at(&self, address: Address) -> Option<SourceLine> {
        self.lines().at(address)
    }

    /// Where control enters a line, ascending. `file` is the last components of a path.
    pub fn addresses_of_line(&self, file: &str, line: u32) -> Vec<Address> {
        self.lines().addresses_of(file, line)
    }

    /// The calls that were inlined at `pc`, from the innermost, and last the function that holds it.
    pub fn frames_at(&self, pc: Address) -> Vec<Frame> {
        frames::at(self, pc)
    }

    /// The variables and constants at fixed addresses, ascending and not overlapping.
    pub fn variables(&self) -> &[Variable] {
        self.variables.get_or_init(|| {
            variables::collect(self.symbols(), self.sections(), &self.entries().statics)
        })
    }

    /// The name of the byte at `address`: `journal.entries[2].sum`, or `journal+12` with no type to go by.
    pub fn variable_at(&self, address: Address) -> Option<String> {
        self.leaf_at(address).map(|(name, _)| name)
    }

    /// The name of the smallest part of a variable that contains `address`, and that part's extent.
    pub fn leaf_at(&self, address: Address) -> Option<(String, Span)> {
        let variable = self.variable_holding(address)?;
        let leaf = variable.leaf(address);
        let span = Span::new(variable.span.start.offset(leaf.offset as i32), leaf.size);
        Some((
            variable.name.clone() + &leaf.path,
            span.overlap(variable.span)?,
        ))
    }

    /// Formats `bits` as the value of `span`. If `span` is exactly one scalar of a variable, its
    /// type decides the format.
    pub fn value_in(&self, span: Span, bits: u64) -> String {
        let variable = self.variable_holding(span.start);
        let leaf = variable.map(|variable| variable.leaf(span.start));
        let leaf = leaf.filter(|leaf| leaf.size == span.length);
        (leaf.map(|it| it.encoding).unwrap_or_default()).words(bits, span.length)
    }

    /// The bytes that the function at `entry` returns, if the debug information says: 0 for `void`.
    pub fn result_size(&self, entry: Address) -> Option<u32> {
        self.entries().scopes_at(entry).last()?.result_size
    }

    /// Whether the byte is within a variable and is known to belong to none of its members.
    pub fn is_padding(&self, address: Address) -> bool {
        self.variable_holding(address)
            .is_some_and(|variable| variable.leaf(address).is_padding)
    }

    /// The bytes of a variable or of a part of one, such as `journal.entries[2]`.
    pub fn resolve(&self, path: &str) -> Result<Span, ResolveError> {
        path::resolve(self, path.trim())
    }

    /// The variable that has the byte at `address`.
    pub fn variable_holding(&self, address: Address) -> Option<&Variable> {
        containing(self.variables(), address, |variable| variable.span)
    }

    fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| Lines::read(&self.dwarf()))
    }

    pub(crate) fn entries(&self) -> &Entries {
        &self.entries
    }

    pub(crate) fn unwind(&self) -> &Unwind {
        self.unwind.get_or_init(|| Unwind::read(&self.dwarf()))
    }

    fn dwarf(&self) -> dwarf::Reader<'_> {
        dwarf::Reader::new(&self.file, &self.contents.debug_sections)
    }
}

impl fmt::Debug for Firmware {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Firmware({} {})", self.format, self.hash())
    }
}
