//! The names that the linker knew.

use crate::demangle;
use brownout_units::{Address, Span};

/// A defined symbol.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Its name, demangled and without parameters.
    pub name: String,
    /// Its name as the file has it.
    pub raw_name: String,
    /// Its value. That of an end marker can be just past the address space.
    pub address: Address,
    /// Its size in bytes, or 0 if the file gives none.
    pub size: u32,
    /// What it says that it names.
    pub kind: SymbolKind,
    /// How widely it is known.
    pub binding: Binding,
    /// Whether it belongs to no section, as with a peripheral register or a constant of the linker script.
    pub absolute: bool,
}

/// What a symbol says that it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SymbolKind {
    /// Code.
    Function,
    /// Data.
    Object,
    /// It does not say, as is usual in assembly and linker scripts.
    Untyped,
}

/// How widely a symbol is known, from the strongest claim to a name to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    /// Throughout the program.
    Global,
    /// Throughout the program, as a default that nothing replaced.
    Weak,
    /// In one file. Others may have the same name.
    Local,
}

impl Symbol {
    /// The bytes that it says it covers.
    pub fn span(&self) -> Span {
        Span::new(self.address, self.size)
    }

    pub(crate) fn answers_to(&self, name: &str) -> bool {
        self.name == name
            || self.raw_name == name
            || name.contains('(')
                && demangle::with_parameters(&self.raw_name).as_deref() == Some(name)
    }

    /// Orders the names of one address, from the one that an author would expect to see.
    pub(crate) fn preference(&self) -> impl Ord + use<> {
        let underscores = self.name.bytes().take_while(|&byte| byte == b'_').count();
        (self.size == 0, self.kind, self.binding, underscores)
    }
}
