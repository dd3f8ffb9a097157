//! The variables at fixed addresses, from symbols and DWARF together.

use crate::dwarf::entries::Static;
use crate::image::containing;
use crate::layout::{Layout, Leaf};
use crate::{Section, Symbol, SymbolKind};
use brownout_units::{Address, Span};
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;

/// A variable or constant at a fixed address.
#[derive(Clone)]
pub struct Variable {
    /// A name that no other has: the one in the source, with its function or file if it needs that.
    pub name: String,
    /// Its bytes while the program runs.
    pub span: Span,
    /// Every name that it is known by, from the plainest.
    pub(crate) aliases: Vec<String>,
    pub(crate) layout: Option<Arc<Layout>>,
}

impl fmt::Debug for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {}", self.name, self.span)
    }
}

impl Variable {
    /// Whether the debug information gives its type.
    pub fn has_type(&self) -> bool {
        self.layout.is_some()
    }

    pub(crate) fn leaf(&self, address: Address) -> Leaf {
        let offset = address.0 - self.span.start.0;
        match &self.layout {
            Some(layout) => layout.leaf(offset),
            None if self.span.length <= 2 => Leaf {
                size: self.span.length,
                ..Leaf::byte(0)
            },
            None => Leaf::byte(offset),
        }
    }
}

/// All variables, ascending and not overlapping.
pub(crate) fn collect(
    symbols: &[Symbol],
    sections: &[Section],
    statics: &[Static],
) -> Vec<Variable> {
    let mut sources: BTreeMap<Address, (Vec<&Symbol>, Option<&Static>)> = BTreeMap::new();
    for symbol in symbols.iter().filter(|symbol| names_data(symbol, sections)) {
        sources.entry(symbol.address).or_default().0.push(symbol);
    }
    for described in statics {
        // A variable of no size shares its address with the next.
        let size = |s: &Static| s.layout.as_ref().map(|layout| layout.size);
        let slot = &mut sources.entry(described.address).or_default().1;
        *slot = Some(
            slot.filter(|first| size(first) >= size(described))
                .unwrap_or(described),
        );
    }
    let mut boundaries: Vec<Address> = symbols
        .iter()
        .filter(|s| !s.absolute)
        .map(|s| s.address)
        .chain(sources.keys().copied())
        .collect();
    boundaries.sort();

    let mut variables: Vec<Variable> = Vec::new();
    for (start, (mut symbols, described)) in sources {
        symbols.sort_by_key(|symbol| symbol.preference());
        let layout = described.and_then(|described| described.layout.clone());
        let stated = symbols
            .iter()
            .map(|symbol| symbol.size)
            .max()
            .filter(|&size| size > 0);
        let stated = stated.or(layout
            .as_ref()
            .map(|layout| layout.size)
            .filter(|&size| size > 0));
        let end = stated.map(|size| Span::new(start, size).end()).or_else(|| {
            let end = containing(sections, start, |section| section.span)?
                .span
                .end();
            Some(
                boundaries
                    .get(boundaries.partition_point(|&b| b <= start))
                    .map_or(end, |&next| next.min(end)),
            )
        });
        // A variable within another keeps only the bytes that stick out.
        let free = variables
            .last()
            .map_or(start, |last| last.span.end().max(start));
        let span = Span::between(free, end.unwrap_or(start).min(Address(Address::SPACE)));
        if !span.is_empty() {
            let (aliases, layout) = (
                aliases(&symbols, described),
                layout.filter(|_| free == start),
            );
            variables.push(Variable {
                name: String::new(),
                span,
                aliases,
                layout,
            });
        }
    }
    choose_names(&mut variables);
    variables
}

fn names_data(symbol: &Symbol, sections: &[Section]) -> bool {
    if symbol.kind == SymbolKind::Object && symbol.size > 0 {
        return true;
    }
    // Assembly often gives a variable neither type nor size. A linker script's markers have neither
    // too, so they are told apart by name.
    let is_mark = symbol.kind == SymbolKind::Untyped
        && symbol.size == 0
        && (symbol.name.starts_with('_') || symbol.name == "end");
    let section = containing(sections, symbol.address, |section| section.span);
    let holds_variables = |section: &Section| {
        section.writable
            && !section.executable
            && ![".stack", ".heap", ".sysmem"].contains(&section.name.as_str())
    };
    symbol.kind != SymbolKind::Function
        && !symbol.absolute
        && !is_mark
        && section.is_some_and(holds_variables)
}

fn aliases(symbols: &[&Symbol], described: Option<&Static>) -> Vec<String> {
    let mut aliases = Vec::new();
    if let Some(Static {
        name,
        function,
        file,
        ..
    }) = described
    {
        if function.is_none() {
            // The symbol of a C++ or Rust variable has its namespaces.
            aliases.extend(
                symbols
                    .iter()
                    .filter(|s| s.name != s.raw_name)
                    .map(|s| s.name.clone()),
            );
        }
        aliases.push(name.to_string());
        aliases.extend(
            [function, file]
                .into_iter()
                .flatten()
                .map(|scope| format!("{scope}::{name}")),
        );
    }
    for name in symbols
        .iter()
        .flat_map(|symbol| [&symbol.name, &symbol.raw_name])
        .take(16)
    {
        if !aliases.contains(name) {
            aliases.push(name.clone());
        }
    }
    aliases
}

/// Gives each variable the simplest of its names that no other variable has.
fn choose_names(variables: &mut [Variable]) {
    let mut owners: HashMap<String, usize> = HashMap::new();
    for alias in variables.iter().flat_map(|variable| &variable.aliases) {
        *owners.entry(alias.clone()).or_default() += 1;
    }
    for variable in variables {
        let own = variable
            .aliases
            .iter()
            .find(|alias| owners[*alias] == 1)
            .cloned();
        variable.name =
            own.unwrap_or_else(|| format!("{}@{}", variable.aliases[0], variable.span.start));
    }
}
