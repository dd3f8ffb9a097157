//! From a path such as `journal.entries[2].sum` to its bytes.

use crate::layout::Layout;
use crate::{Firmware, Variable};
use brownout_units::{Address, Span};
use thiserror::Error;

/// Why a path names no memory.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum ResolveError {
    /// The file has no names at all.
    #[error("{0:?} cannot be found, because the file has no symbols; give an address and a length")]
    NoSymbols(String),
    /// Nothing has the name.
    #[error(
        "there is no variable named {0:?}; check its spelling, and that it has not been optimised away"
    )]
    Unknown(String),
    /// Nothing has the name, but a variable's name is one keystroke away.
    #[error("there is no variable named {0:?}; did you mean {1:?}?")]
    Misspelt(String, String),
    /// Several static variables have the name.
    #[error("{name:?} is ambiguous; give one of {candidates:?}")]
    Ambiguous {
        /// The name that they share.
        name: String,
        /// A name for each that is its alone.
        candidates: Vec<String>,
    },
    /// The symbol marks a place, but no extent.
    #[error("{name:?} has no size; give its address, {address}, and a length")]
    NoSize {
        /// The symbol.
        name: String,
        /// Its value.
        address: Address,
    },
    /// The path goes into a variable whose type is unknown.
    #[error("the parts of {0:?} are unknown; build with `-g`, or give an address and a length")]
    NoType(String),
    /// A structure lacks the member.
    #[error("{owner:?} has no member {member:?}; its members are {members:?}")]
    NoMember {
        /// The path so far.
        owner: String,
        /// What was asked for.
        member: String,
        /// What there is.
        members: Vec<String>,
    },
    /// An index is past the end.
    #[error("{owner:?} has {count} elements, so none with index {index}")]
    NoElement {
        /// The path so far.
        owner: String,
        /// What was asked for.
        index: u32,
        /// How many there are.
        count: u32,
    },
    /// The rest of the path does not suit the type, or is not a member or an index.
    #[error("{owner:?} has no part {rest:?}; a structure takes `.member` and an array `[index]`")]
    NoPart {
        /// The path so far.
        owner: String,
        /// What follows.
        rest: String,
    },
}

pub(crate) fn resolve(firmware: &Firmware, path: &str) -> Result<Span, ResolveError> {
    // A name can have dots of its own, as in `count.1888` and `main.c::count`, so the longest is tried first.
    let ends = path
        .match_indices(['.', '['])
        .map(|(index, _)| index)
        .chain([path.len()]);
    for end in ends.rev() {
        let name = &path[..end];
        let is_named =
            |v: &&Variable| v.name == name || v.aliases.iter().any(|alias| alias == name);
        match firmware
            .variables()
            .iter()
            .filter(is_named)
            .collect::<Vec<_>>()[..]
        {
            [] => {}
            [variable] => return descend(variable, path, end),
            ref several => {
                let candidates = several
                    .iter()
                    .map(|variable| variable.name.clone())
                    .collect();
                return Err(ResolveError::Ambiguous {
                    name: name.into(),
                    candidates,
                });
            }
        }
    }
    match firmware.symbol(path) {
        Some(symbol) if symbol.size > 0 => Ok(symbol.span()),
        Some(symbol) => Err(ResolveError::NoSize {
            name: path.into(),
            address: symbol.address,
        }),
        None if firmware.symbols().is_empty() => Err(ResolveError::NoSymbols(path.into())),
        None => Err(unknown(firmware, path)),
    }
}

fn unknown(firmware: &Firmware, path: &str) -> ResolveError {
    // Most short names are one keystroke from each other.
    let is_close = |name: &str| name.len() > 2 && strsim::osa_distance(name, path) == 1;
    match firmware.variables().iter().find(|it| is_close(&it.name)) {
        Some(variable) => ResolveError::Misspelt(path.into(), variable.name.clone()),
        None => ResolveError::Unknown(path.into()),
    }
}

/// Follows `path` from `done`, where the variable's name ends.
fn descend(variable: &Variable, path: &str, mut done: usize) -> Result<Span, ResolveError> {
    let mut span = variable.span;
    let mut layout = variable.layout.as_deref();
    while done < path.len() {
        let (owner, rest) = path.split_at(done);
        let whole = layout.ok_or_else(|| ResolveError::NoType(owner.into()))?;
        let length = rest
            .match_indices(['.', '['])
            .map(|(index, _)| index)
            .find(|&index| index > 0)
            .unwrap_or(rest.len());
        let no_part = || ResolveError::NoPart {
            owner: owner.into(),
            rest: rest.into(),
        };
        let (offset, part) = step(whole, owner, &rest[..length])?.ok_or_else(no_part)?;
        // A flexible array takes the rest of the variable.
        let size = if part.size == 0 {
            Address::SPACE
        } else {
            part.size
        };
        span = Span::new(Span::new(span.start, offset).end(), size)
            .overlap(variable.span)
            .ok_or_else(no_part)?;
        layout = Some(part);
        done += length;
    }
    Ok(span)
}

/// The offset and layout of one `.member` or `[index]`, if `whole` has parts of that kind.
fn step<'a>(
    whole: &'a Layout,
    owner: &str,
    step: &str,
) -> Result<Option<(u32, &'a Layout)>, ResolveError> {
    if let Some(member) = step.strip_prefix('.') {
        let members = whole.members();
        let found = members
            .iter()
            .find(|(name, ..)| *name == member)
            .map(|&(_, offset, part)| (offset, part));
        if found.is_none() && !members.is_empty() {
            let members = members.iter().map(|(name, ..)| name.to_string()).collect();
            return Err(ResolveError::NoMember {
                owner: owner.into(),
                member: member.into(),
                members,
            });
        }
        return Ok(found);
    }
    let digits = step
        .strip_prefix('[')
        .and_then(|step| step.strip_suffix(']'))
        .unwrap_or_default()
        .trim();
    let index = digits
        .strip_prefix("0x")
        .map_or_else(|| digits.parse(), |hex| u32::from_str_radix(hex, 16));
    match (index, whole.count()) {
        (Ok(index), Some(count)) if index >= count => Err(ResolveError::NoElement {
            owner: owner.into(),
            index,
            count,
        }),
        (index, _) => Ok(index.ok().and_then(|index| whole.element(index))),
    }
}
