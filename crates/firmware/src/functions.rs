//! Where functions begin and end, from symbols that often do not say.

use crate::image::containing;
use crate::{Binding, Chunk, Symbol, SymbolKind};
use brownout_units::{Address, Span};
use std::cell::LazyCell;
use std::collections::HashSet;

/// A range of code with a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// Its demangled name. Static functions can share one.
    pub name: String,
    /// From its entry to its stated end or, with none stated, to the next function.
    pub span: Span,
}

/// The functions among `symbols`, ascending and not overlapping. `code` is what is marked executable.
pub(crate) fn infer(symbols: &[Symbol], code: &[Span], image: &[Chunk]) -> Vec<Function> {
    let called = LazyCell::new(|| call_targets(image));
    let mut code = code.to_vec();
    code.sort();
    let mut candidates: Vec<(&Symbol, Span)> = symbols
        .iter()
        // TI's `C$$EXIT` and `C$$IO$$` are places for a debugger to stop, within other functions.
        .filter(|symbol| !symbol.name.starts_with("C$$"))
        .filter_map(|symbol| {
            let section = containing(&code, symbol.address, |&span| span).copied();
            let room = match symbol.kind {
                // Code that runs from SRAM is often linked into `.data`.
                SymbolKind::Function => section.unwrap_or(symbol.span()),
                SymbolKind::Untyped if symbol.absolute => return None,
                _ => section?,
            };
            (!room.is_empty()).then_some((symbol, room))
        })
        .collect();
    candidates.sort_by_key(|(symbol, _)| (symbol.address, symbol.preference()));
    candidates.dedup_by_key(|(symbol, _)| symbol.address);

    let mut functions: Vec<Function> = Vec::new();
    let mut stated = Span::default();
    for (symbol, room) in candidates {
        let enclosing = functions
            .last_mut()
            .filter(|last| last.span.contains(symbol.address));
        let is_local_label = symbol.kind == SymbolKind::Untyped && symbol.binding == Binding::Local;
        let is_inner =
            || is_local_label && enclosing.is_some() && !called.contains(&symbol.address);
        if symbol.size == 0 && (stated.contains(symbol.address) || is_inner()) {
            continue;
        }
        if let Some(last) = enclosing {
            last.span = Span::between(last.span.start, symbol.address);
        }
        stated = symbol.span();
        if symbol.kind != SymbolKind::Object {
            let end = if stated.is_empty() {
                room.end()
            } else {
                stated.end()
            };
            functions.push(Function {
                name: symbol.name.clone(),
                span: Span::between(symbol.address, end),
            });
        }
    }
    functions
}

/// The operands of all that reads as `CALL #address` or `CALLA #address`.
fn call_targets(image: &[Chunk]) -> HashSet<Address> {
    let pairs = image.iter().flat_map(|chunk| {
        let windows = chunk.bytes.windows(4);
        windows.skip(chunk.start.index() % 2).step_by(2)
    });
    pairs
        .filter_map(|bytes| match *bytes {
            [page @ 0xb0, 0x12, low, high] | [page @ 0xb0..=0xbf, 0x13, low, high] => {
                Some(Address(u32::from_le_bytes([low, high, page & 0xf, 0])))
            }
            _ => None,
        })
        .collect()
}
