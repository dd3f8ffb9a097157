//! The tree of entries: functions, their scopes, and the variables of each.

use super::lines::{Files, Position};
use super::locations::{self, Base, Of, Piece};
use super::types::Types;
use super::{Entry, Reader, Reference, Result, Unit, Value, kept, number};
use crate::LoadError;
use crate::layout::Layout;
use brownout_units::{Address, Span};
use std::collections::HashMap;
use std::sync::Arc;

/// An inlined copy refers to an abstract function, and that to a declaration. More hops than this are a cycle.
const MAX_ORIGIN_HOPS: usize = 8;

/// A variable at a fixed address.
pub(crate) struct Static {
    pub name: Arc<str>,
    pub address: Address,
    pub layout: Option<Arc<Layout>>,
    /// The function that declares it.
    pub function: Option<Arc<str>>,
    /// The last component of the name of its compilation unit.
    pub file: Option<Arc<str>>,
}

/// A variable or parameter that is at times in a stack frame.
pub(crate) struct Automatic {
    pub name: Arc<str>,
    pub layout: Option<Arc<Layout>>,
    pub pieces: Vec<Piece>,
}

/// A function, an inlined call or a block.
pub(crate) struct Scope {
    code: Vec<Span>,
    /// The index of the scope that it lies in, which comes before it. A function lies in none.
    parent: Option<usize>,
    pub kind: ScopeKind,
    pub name: Option<Arc<str>>,
    pub variables: Vec<Automatic>,
    /// The bytes that a function returns, if that is known.
    pub result_size: Option<u32>,
}

pub(crate) enum ScopeKind {
    Function { frame_base: Vec<Piece> },
    Inlined { call: Option<Position> },
    Block,
}

pub(crate) struct Entries {
    pub statics: Vec<Static>,
    scopes: Vec<Scope>,
}

impl Entries {
    pub(crate) fn read(reader: &Reader) -> Result<Self, LoadError> {
        let mut walk = Walk::default();
        reader.for_each_unit(|unit| {
            let mut path = Vec::new();
            // Forget the types that were being read at the fault, since they may lack members.
            walk.unit(reader, unit, &mut path)
                .inspect_err(|_| path.iter().for_each(|open| walk.types.forget(open.entry)))
        })?;
        walk.finish()
    }

    /// The scopes around `pc`, from the innermost out to its function.
    pub(crate) fn scopes_at(&self, pc: Address) -> impl Iterator<Item = &Scope> + Clone {
        let innermost = self
            .scopes
            .iter()
            .rfind(|scope| scope.code.iter().any(|span| span.contains(pc)));
        std::iter::successors(innermost, |scope| Some(&self.scopes[scope.parent?]))
    }
}

/// The attributes that an entry has itself. It inherits the rest from its origin.
#[derive(Clone, Default)]
struct Declaration {
    name: Option<Arc<str>>,
    type_: Option<Reference>,
    origin: Option<Reference>,
}

/// An entry whose children are being read.
#[derive(Clone, Copy)]
struct Open {
    entry: Reference,
    function: Option<Reference>,
    scope: Option<usize>,
}

struct Located {
    entry: Reference,
    within: Open,
    pieces: Vec<Piece>,
    file: Option<Arc<str>>,
}

/// References can point forwards and into other units, so they are followed only after the walk.
#[derive(Default)]
struct Walk {
    types: Types,
    declarations: HashMap<Reference, Declaration>,
    scopes: Vec<(Reference, Scope)>,
    variables: Vec<Located>,
}

impl Walk {
    fn unit<'a>(
        &mut self,
        reader: &Reader<'a>,
        unit: &Unit<'a>,
        path: &mut Vec<Open>,
    ) -> Result<()> {
        if let gimli::UnitType::Type {
            type_signature,
            type_offset,
        } = unit.header.type_()
        {
            self.types.alias(
                Reference::Signature(type_signature.0),
                Reference::to(unit, type_offset),
            );
        }
        let name = unit
            .name
            .map(|name| reader.text(unit, Value::String(name)))
            .transpose()?;
        let file: Option<Arc<str>> = name
            .as_deref()
            .and_then(|name| name.rsplit(['/', '\\']).next())
            .map(Into::into);
        let mut files = Files::default();
        let mut cursor = unit.entries();
        while let Some(entry) = cursor.next_dfs()? {
            reader.spend(1 + entry.attrs().len())?;
            path.truncate(entry.depth().max(0) as usize);
            let this = Reference::to(unit, entry.offset());
            let parent = path.last().copied();
            let mut open = Open {
                entry: this,
                ..parent.unwrap_or(Open {
                    entry: this,
                    function: None,
                    scope: None,
                })
            };
            match entry.tag() {
                gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter => {
                    self.declare(reader, unit, entry)?;
                    let location = entry.attr_value(gimli::DW_AT_location);
                    let pieces = tolerate(locations::read(reader, unit, location, Of::Variable));
                    if !pieces.is_empty() {
                        self.variables.push(Located {
                            entry: this,
                            within: open,
                            pieces,
                            file: file.clone(),
                        });
                    }
                }
                gimli::DW_TAG_subprogram => {
                    self.declare(reader, unit, entry)?;
                    let frame_base = entry.attr_value(gimli::DW_AT_frame_base);
                    let frame_base = tolerate(locations::read(reader, unit, frame_base, Of::Frame));
                    open.function = Some(this);
                    open.scope = self.add_scope(
                        reader,
                        unit,
                        entry,
                        None,
                        ScopeKind::Function { frame_base },
                    );
                }
                gimli::DW_TAG_inlined_subroutine if open.scope.is_some() => {
                    self.declare(reader, unit, entry)?;
                    let [line, column] = [gimli::DW_AT_call_line, gimli::DW_AT_call_column]
                        .map(|at| number(entry, at).unwrap_or(0));
                    let call = match entry.attr_value(gimli::DW_AT_call_file) {
                        Some(Value::FileIndex(file)) => {
                            files.position(reader, unit, file, line, column)
                        }
                        _ => None,
                    };
                    open.function = Some(this);
                    open.scope = self.add_scope(
                        reader,
                        unit,
                        entry,
                        open.scope,
                        ScopeKind::Inlined { call },
                    );
                }
                gimli::DW_TAG_lexical_block if open.scope.is_some() => {
                    open.scope = self
                        .add_scope(reader, unit, entry, open.scope, ScopeKind::Block)
                        .or(open.scope);
                }
                tag => {
                    if tag == gimli::DW_TAG_member && entry.has_attr(gimli::DW_AT_declaration) {
                        self.declare(reader, unit, entry)?;
                    }
                    self.types
                        .add(reader, unit, entry, parent.map(|parent| parent.entry))?;
                }
            }
            path.push(open);
        }
        Ok(())
    }

    fn declare<'a>(
        &mut self,
        reader: &Reader<'a>,
        unit: &Unit<'a>,
        entry: &Entry<'a>,
    ) -> Result<()> {
        let reference = |attribute| Reference::in_attribute(unit, entry, attribute);
        let declaration = Declaration {
            name: reader.name(unit, entry)?,
            type_: reference(gimli::DW_AT_type),
            origin: reference(gimli::DW_AT_abstract_origin)
                .or(reference(gimli::DW_AT_specification)),
        };
        self.declarations
            .insert(Reference::to(unit, entry.offset()), declaration);
        Ok(())
    }

    /// Gives the new scope's index, unless it has no code.
    fn add_scope<'a>(
        &mut self,
        reader: &Reader<'a>,
        unit: &Unit<'a>,
        entry: &Entry<'a>,
        parent: Option<usize>,
        kind: ScopeKind,
    ) -> Option<usize> {
        let code = tolerate(code_of(reader, unit, entry));
        if code.is_empty() {
            return None;
        }
        let scope = Scope {
            code,
            parent,
            kind,
            name: None,
            variables: Vec::new(),
            result_size: None,
        };
        self.scopes
            .push((Reference::to(unit, entry.offset()), scope));
        Some(self.scopes.len() - 1)
    }

    fn finish(self) -> Result<Entries, LoadError> {
        let Self {
            mut types,
            declarations,
            scopes,
            variables,
        } = self;
        let origins = |entry: Reference| {
            std::iter::successors(declarations.get(&entry), |own| {
                declarations.get(&own.origin?)
            })
            .take(MAX_ORIGIN_HOPS)
        };
        let name_of = |entry| origins(entry).find_map(|declaration| declaration.name.clone());
        let type_of = |entry| origins(entry).find_map(|declaration| declaration.type_);
        let mut described = |(entry, scope): (Reference, Scope)| {
            let result = type_of(entry)
                .map(|type_| types.layout(type_))
                .transpose()?;
            Ok(Scope {
                name: name_of(entry),
                result_size: result.map_or(Some(0), |layout| layout.map(|it| it.size)),
                ..scope
            })
        };
        let mut scopes =
            (scopes.into_iter().map(&mut described)).collect::<Result<Vec<_>, LoadError>>()?;
        let mut statics = Vec::new();
        for Located {
            entry,
            within,
            pieces,
            file,
        } in variables
        {
            let Some(name) = name_of(entry) else { continue };
            let layout = type_of(entry).map_or(Ok(None), |type_| types.layout(type_))?;
            if let [
                Piece {
                    base: Base::Zero,
                    displacement,
                    length: None,
                    code,
                    ..
                },
            ] = pieces[..]
                && code.length == Address::SPACE
            {
                let (address, function) = (
                    Address(0).offset(displacement),
                    within.function.and_then(name_of),
                );
                statics.push(Static {
                    name,
                    address,
                    layout,
                    function,
                    file,
                });
            } else if let Some(scope) = within.scope {
                scopes[scope].variables.push(Automatic {
                    name,
                    layout,
                    pieces,
                });
            }
        }
        Ok(Entries { statics, scopes })
    }
}

fn code_of<'a>(reader: &Reader<'a>, unit: &Unit<'a>, entry: &Entry<'a>) -> Result<Vec<Span>> {
    let mut ranges = reader.dwarf.die_ranges(unit, entry)?;
    let mut code = Vec::new();
    while let Some(range) = ranges.next()? {
        reader.spend(1)?;
        code.extend(kept(range.begin, range.end));
    }
    Ok(code)
}

/// Ignores a broken list in another section, so that only the entry that refers to it is affected.
fn tolerate<T>(list: Result<Vec<T>>) -> Vec<T> {
    list.unwrap_or_default()
}
