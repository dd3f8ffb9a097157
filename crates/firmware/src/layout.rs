//! How a type divides its bytes into named parts.

use crate::encoding::Encoding;
use crate::limits::MAX_PARTS_TRIED;
use brownout_units::Address;
use std::sync::Arc;

pub(crate) struct Layout {
    /// In bytes; 0 for an array of unknown length.
    pub size: u32,
    /// Levels of arrays and records.
    pub depth: usize,
    shape: Shape,
}

enum Shape {
    Scalar(Encoding),
    Array(Arc<Layout>),
    /// A structure, class or union.
    Record(Vec<Member>),
}

pub(crate) struct Member {
    /// A base class or an anonymous structure or union has none.
    pub name: Option<Arc<str>>,
    pub offset: u32,
    pub layout: Arc<Layout>,
    pub is_bit_field: bool,
}

/// The smallest named part that holds a byte.
pub(crate) struct Leaf {
    /// What follows the variable's name, such as `.entries[2].sum`.
    pub path: String,
    /// Where it begins within the variable.
    pub offset: u32,
    pub size: u32,
    pub is_padding: bool,
    pub encoding: Encoding,
}

impl Leaf {
    /// One byte, known only by its offset.
    pub(crate) fn byte(offset: u32) -> Self {
        let path = if offset == 0 {
            String::new()
        } else {
            format!("+{offset}")
        };
        Self {
            path,
            offset,
            size: 1,
            is_padding: false,
            encoding: Encoding::Unsigned,
        }
    }

    fn within(self, step: &str, offset: u32) -> Self {
        Self {
            path: format!("{step}{}", self.path),
            offset: offset + self.offset,
            ..self
        }
    }
}

impl Layout {
    pub(crate) fn scalar(size: u32) -> Arc<Self> {
        Self::encoded(size, Encoding::Unsigned)
    }

    pub(crate) fn encoded(size: u32, encoding: Encoding) -> Arc<Self> {
        Self::new(size, 0, Shape::Scalar(encoding))
    }

    pub(crate) fn array(element: Arc<Self>, count: u32) -> Option<Arc<Self>> {
        Some(Self::new(
            element.size.checked_mul(count)?,
            element.depth + 1,
            Shape::Array(element),
        ))
    }

    pub(crate) fn record(size: u32, members: Vec<Member>) -> Arc<Self> {
        let Some(depth) = members.iter().map(|member| member.layout.depth).max() else {
            return Self::scalar(size);
        };
        Self::new(size, depth + 1, Shape::Record(members))
    }

    fn new(size: u32, depth: usize, shape: Shape) -> Arc<Self> {
        Arc::new(Self { size, depth, shape })
    }

    /// The part that holds the byte at `offset`. In a union, that is in the first member that has a
    /// value there.
    pub(crate) fn leaf(&self, offset: u32) -> Leaf {
        self.search(offset, &mut MAX_PARTS_TRIED.clone())
    }

    fn search(&self, offset: u32, tries: &mut usize) -> Leaf {
        let Some(left) = tries.checked_sub(1) else {
            return Leaf::byte(offset);
        };
        *tries = left;
        match &self.shape {
            &Shape::Scalar(encoding) if offset < self.size => Leaf {
                encoding,
                size: self.size,
                ..Leaf::byte(0)
            },
            Shape::Array(element) if element.size > 0 => {
                let (index, rest) = (offset / element.size, offset % element.size);
                element
                    .search(rest, tries)
                    .within(&format!("[{index}]"), offset - rest)
            }
            Shape::Record(members) => {
                let holders = reaches(members).filter(|(member, reach)| {
                    offset
                        .checked_sub(member.offset)
                        .is_some_and(|o| o < *reach)
                });
                let holders: Vec<&Member> = holders.map(|(member, _)| member).collect();
                if holders.len() > 1 && holders.iter().all(|member| member.is_bit_field) {
                    let names: Vec<&str> = holders
                        .iter()
                        .filter_map(|member| member.name.as_deref())
                        .take(8)
                        .collect();
                    return Leaf {
                        path: format!(".{{{}}}", names.join(",")),
                        ..Leaf::byte(offset)
                    };
                }
                let mut padding = None;
                for member in holders {
                    let step = member
                        .name
                        .as_ref()
                        .map_or(String::new(), |name| format!(".{name}"));
                    let leaf = member
                        .layout
                        .search(offset - member.offset, tries)
                        .within(&step, member.offset);
                    if !leaf.is_padding {
                        return leaf;
                    }
                    padding.get_or_insert(leaf);
                }
                padding.unwrap_or(Leaf {
                    is_padding: offset < self.size,
                    ..Leaf::byte(offset)
                })
            }
            _ => Leaf::byte(offset),
        }
    }

    /// The offset and layout of an element. Any index is taken if the length is unknown.
    pub(crate) fn element(&self, index: u32) -> Option<(u32, &Self)> {
        let Shape::Array(element) = &self.shape else {
            return None;
        };
        let offset = index.checked_mul(element.size)?;
        (self.size == 0 || offset < self.size).then_some((offset, element))
    }

    /// The number of elements, if this is an array of known length.
    pub(crate) fn count(&self) -> Option<u32> {
        self.size
            .checked_div(self.element(0)?.1.size)
            .filter(|&count| count > 0)
    }

    /// The name, offset and layout of each member, then those within members that have no name.
    pub(crate) fn members(&self) -> Vec<(&str, u32, &Self)> {
        let mut named = Vec::new();
        let mut records = std::collections::VecDeque::from([(0u32, self)]);
        for _ in 0..MAX_PARTS_TRIED {
            let Some((base, record)) = records.pop_front() else {
                break;
            };
            let Shape::Record(members) = &record.shape else {
                continue;
            };
            for member in members {
                let offset = base.saturating_add(member.offset);
                match &member.name {
                    Some(name) => named.push((&**name, offset, &*member.layout)),
                    None => records.push_back((offset, &member.layout)),
                }
            }
            if named.len() + records.len() > MAX_PARTS_TRIED {
                break;
            }
        }
        named
    }
}

/// Each member with the number of bytes that it may hold. A flexible array at the end holds all that follow.
fn reaches(members: &[Member]) -> impl Iterator<Item = (&Member, u32)> {
    members.iter().enumerate().map(|(index, member)| {
        let is_flexible = index + 1 == members.len()
            && member.layout.size == 0
            && matches!(member.layout.shape, Shape::Array(_));
        (
            member,
            if is_flexible {
                Address::SPACE
            } else {
                member.layout.size
            },
        )
    })
}
