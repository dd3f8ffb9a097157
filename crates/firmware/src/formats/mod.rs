//! File formats, told apart by content: ELF files are also named `.out`, `.sky` and `.z1`.

mod attributes;
mod elf;
mod intel_hex;
mod ti_txt;

use crate::{Chunk, LoadError, Section, Symbol, TextFault};
use brownout_units::Span;
use std::fmt;
use std::ops::Range;

/// How many lines of other text are searched for data that follows them.
const MAX_TITLE_LINES: usize = 100;

/// A format that can be loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A linked ELF file.
    Elf,
    /// Intel HEX.
    IntelHex,
    /// TI-TXT.
    TiTxt,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Elf => "ELF",
            Self::IntelHex => "Intel HEX",
            Self::TiTxt => "TI-TXT",
        })
    }
}

impl Format {
    fn fault(self, line: usize, fault: TextFault) -> LoadError {
        LoadError::Line {
            format: self,
            line,
            fault,
        }
    }
}

/// What a file holds, whatever its format.
#[derive(Default)]
pub(crate) struct Contents {
    pub image: Vec<Chunk>,
    pub sections: Vec<Section>,
    /// The run addresses that are marked as code.
    pub code: Vec<Span>,
    pub symbols: Vec<Symbol>,
    pub extended: Option<bool>,
    /// Each DWARF section's name and place in the file.
    pub debug_sections: Vec<(String, Range<usize>)>,
}

pub(crate) fn read(file: &[u8]) -> Result<(Format, Contents), LoadError> {
    if file.starts_with(goblin::elf::header::ELFMAG) {
        return Ok((Format::Elf, elf::read(file)?));
    }
    if let Some((what, advice)) = unsupported(file) {
        return Err(LoadError::Unsupported { what, advice });
    }
    let text = String::from_utf8_lossy(file);
    let mut lines = lines(&text).peekable();
    let (format, pieces) = match lines.peek().map(|(_, line)| line.as_bytes()) {
        None if text.chars().all(is_blank) => return Err(LoadError::Empty),
        Some([b':', ..]) => (Format::IntelHex, intel_hex::read(lines)?),
        Some([b'@', ..]) => (Format::TiTxt, ti_txt::read(lines)?),
        _ => return Err(stray_title(lines).unwrap_or(LoadError::UnknownFormat)),
    };
    let image = pieces.join()?;
    Ok((
        format,
        Contents {
            image,
            ..Contents::default()
        },
    ))
}

/// A byte-order mark may lead, and DOS tools end a file with Ctrl-Z.
fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\x1a')
}

/// The lines that are neither blank nor comments, trimmed, each with its number.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    (1..)
        .zip(lines.map(move |line| line.trim_matches(is_blank)))
        .filter(|(_, line)| {
            !line.is_empty() && !line.starts_with([';', '#']) && !line.starts_with("//")
        })
}

/// The fault of a file whose data begins after other text. That text could be damaged data, so it is not skipped.
fn stray_title<'a>(mut lines: impl Iterator<Item = (usize, &'a str)>) -> Option<LoadError> {
    let (title, _) = lines.next()?;
    lines.take(MAX_TITLE_LINES).find_map(|(_, line)| {
        let (format, digits) = match line.split_at_checked(1)? {
            (":", digits) if digits.len() >= 10 => (Format::IntelHex, digits),
            ("@", digits) if !digits.is_empty() => (Format::TiTxt, digits),
            _ => return None,
        };
        let is_data = digits.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_data.then(|| format.fault(title, TextFault::BeforeStart))
    })
}

/// The name of a format that gets mistaken for firmware we can load, and what to do about it.
fn unsupported(file: &[u8]) -> Option<(&'static str, &'static str)> {
    Some(match file {
        [0xc1 | 0xc2, 0, ..] => (
            "a TI COFF file",
            "link with `--abi=eabi` to get ELF, or convert it with `hex430 --ti_txt`",
        ),
        [0xa5, _, _, 0x11, ..] | [0xa5, 0x09, ..] => (
            "an IAR UBROF file",
            "set the linker's output format to ELF or TI-TXT (msp430-txt)",
        ),
        _ if file.starts_with(b"!<arch>\n") || file.starts_with(b"!<thin>\n") => (
            "an archive of object files",
            "link it into a program and give that",
        ),
        [b'S', b'0'..=b'3', a, b, ..] if a.is_ascii_hexdigit() && b.is_ascii_hexdigit() => (
            "a Motorola S-record file",
            "convert it with `objcopy -I srec -O ihex`",
        ),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => ("UTF-16 text", "save it as ASCII or UTF-8"),
        [b'P', b'K', 3, 4, ..] | [0x1f, 0x8b, ..] | [b'B', b'Z', b'h', ..] => {
            ("a compressed file", "unpack it first")
        }
        _ if file.starts_with(b"version https://git-lfs") => {
            ("a Git LFS pointer", "get the real file with `git lfs pull`")
        }
        _ => return None,
    })
}
