//! Code and memory as users name them in options. An address works wherever a symbol does.

use crate::{Firmware, ResolveError};
use brownout_units::{Address, Count, Span};

/// Text that names nothing in the firmware.
#[derive(Debug, thiserror::Error)]
pub enum NameError {
    /// No symbol has that name.
    #[error(
        "the firmware has no symbol `{0}`; give a symbol, FILE:LINE or an address such as 0x4400"
    )]
    NoSymbol(String),
    /// No instruction comes from that line.
    #[error("the debug information has no code for `{0}`; build with `-g`, or try a nearby line")]
    NoLine(String),
    /// No instruction can begin there.
    #[error("no instruction can be at `{0}`: that takes an even address below 0x100000")]
    NotCode(String),
    /// The text is not a valid range of memory.
    #[error("`{0}` is not ADDRESS+LENGTH with 1 or more bytes, all below 0x100000")]
    NotMemory(String),
    /// It is no variable.
    #[error(transparent)]
    Variable(#[from] ResolveError),
}

/// A whole number if `text` is one.
pub fn parse_number(text: &str) -> Option<u64> {
    text.parse().ok().map(|Count(number)| number)
}

impl Firmware {
    /// The instructions that a symbol, an address or `FILE:LINE` stands for.
    pub fn code_named(&self, text: &str) -> Result<Vec<Address>, NameError> {
        let line = text
            .rsplit_once(':')
            .and_then(|(file, line)| Some((file, line.parse().ok()?)));
        let (found, missing): (Vec<u64>, fn(String) -> NameError) = match (parse_number(text), line)
        {
            (Some(address), _) => (vec![address], NameError::NotCode),
            (_, Some((file, line))) => {
                let addresses = self.addresses_of_line(file, line);
                (
                    addresses.iter().map(|at| at.0.into()).collect(),
                    NameError::NoLine,
                )
            }
            _ => {
                let symbols = self.symbols_named(text);
                (
                    symbols.map(|symbol| symbol.address.0.into()).collect(),
                    NameError::NoSymbol,
                )
            }
        };
        if found.is_empty() {
            return Err(missing(text.to_owned()));
        }
        let code = |at: u64| {
            (at.is_multiple_of(2) && at < Address::SPACE.into()).then_some(Address(at as u32))
        };
        let found: Option<Vec<_>> = found.into_iter().map(code).collect();
        let mut found = found.ok_or_else(|| NameError::NotCode(text.to_owned()))?;
        found.sort();
        found.dedup();
        Ok(found)
    }

    /// The bytes that a variable, `SYMBOL+LENGTH` or `ADDRESS+LENGTH` stands for. A bare address is a word.
    pub fn memory_named(&self, text: &str) -> Result<Span, NameError> {
        let not_memory = || NameError::NotMemory(text.to_owned());
        let (base, length) = match text.rsplit_once('+') {
            Some((base, length)) => (
                base.trim(),
                Some(parse_number(length).ok_or_else(not_memory)?),
            ),
            None => (text, None),
        };
        let (start, length) = match (parse_number(base), length) {
            (Some(start), length) => (start, length.unwrap_or(2)),
            (None, None) => return Ok(self.resolve(base)?),
            (None, Some(length)) => match (self.resolve(base), self.symbol(base)) {
                (Ok(span), _) => (span.start.0.into(), length),
                (_, Some(symbol)) => (symbol.address.0.into(), length),
                (Err(error), None) => return Err(error.into()),
            },
        };
        let fits = length > 0 && start.saturating_add(length) <= Address::SPACE.into();
        fits.then(|| Span::new(Address(start as u32), length as u32))
            .ok_or_else(not_memory)
    }
}
