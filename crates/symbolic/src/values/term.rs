//! Terms of 32 bits. Equal ones are stored once, and each comes after its operands.

use super::Range;
use brownout_units::hash_of;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::cell::{Cell, RefCell};

/// A constant, or the index of a node in [`Terms`]. A truth value is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Term {
    Known(u32),
    Node(u32),
}

/// What an unknown stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Name {
    /// The reading with this number, which runs with and without failures share.
    Reading(u32),
    /// The garbage of one generation in one location. No two runs share it.
    Garbage(u32, u32),
    /// A choice of when power fails, or any value of a range.
    Choice(u32),
    /// Whether power fails in one interval at all.
    Failure(u32),
}

/// How a node is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Unknown(Name),
    /// The term itself, with a narrower range.
    Narrowed(Term),
    /// The term as a checkpoint has kept it in this location. In [`View::Interval`] it is free,
    /// with any value of its range.
    Kept(u32, Term),
    /// The word with this high and this low byte.
    Bytes(Term, Term),
    And(Term, Term),
    Or(Term, Term),
    Xor(Term, Term),
    Plus(Term, Term),
    Times(Term, Term),
    Left(Term, u32),
    Right(Term, u32),
    IsLess(Term, Term),
    IsEqual(Term, Term),
    Select(Term, Term, Term),
}

/// How much of the past a question looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum View {
    /// One interval, with ranges in place of what came before.
    Interval,
    History,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    op: Op,
    range: Range,
    is_recent: bool,
    has_garbage: bool,
    /// If the node depends on garbage: the index of the first node that equals it apart from the
    /// generations of that garbage.
    shape_of: Option<u32>,
}

/// All the terms of one pass.
#[derive(Default)]
pub(crate) struct Terms {
    nodes: RefCell<IndexSet<Node, FxBuildHasher>>,
    /// For a hash of each shape that has garbage, the first node with it.
    shapes: RefCell<FxHashMap<u64, u32>>,
    serial: Cell<u32>,
    /// Whether a value is [kept](Self::kept) as one term, wherever its copies lie.
    pub(crate) links_copies: bool,
}

impl Term {
    pub(crate) const FALSE: Self = Self::Known(0);
    pub(crate) const TRUE: Self = Self::Known(1);

    pub(crate) fn known(self) -> Option<u32> {
        match self {
            Self::Known(value) => Some(value),
            Self::Node(_) => None,
        }
    }
}

impl Op {
    /// The operands. There are none if the node is free in this `view`.
    pub(crate) fn operands(self, view: View) -> impl Iterator<Item = Term> {
        use Op::*;
        let none = Term::FALSE;
        let (all, count) = match self {
            Unknown(_) => ([none; 3], 0),
            Kept(_, a) => ([a, none, none], usize::from(view == View::History)),
            Narrowed(a) | Left(a, _) | Right(a, _) => ([a, none, none], 1),
            Bytes(a, b)
            | And(a, b)
            | Or(a, b)
            | Xor(a, b)
            | Plus(a, b)
            | Times(a, b)
            | IsLess(a, b)
            | IsEqual(a, b) => ([a, b, none], 2),
            Select(a, b, c) => ([a, b, c], 3),
        };
        all.into_iter().take(count)
    }

    /// Its value, given those of its operands.
    pub(crate) fn apply(self, [a, b, c]: [u32; 3]) -> u32 {
        match self {
            Self::Unknown(_) | Self::Narrowed(_) | Self::Kept(..) => a,
            Self::Bytes(..) => a << 8 | b,
            Self::And(..) => a & b,
            Self::Or(..) => a | b,
            Self::Xor(..) => a ^ b,
            Self::Plus(..) => a.wrapping_add(b),
            Self::Times(..) => a.wrapping_mul(b),
            Self::Left(_, count) => a << count,
            Self::Right(_, count) => a >> count,
            Self::IsLess(..) => (a < b).into(),
            Self::IsEqual(..) => (a == b).into(),
            Self::Select(..) if a != 0 => b,
            Self::Select(..) => c,
        }
    }
}

impl Terms {
    pub(crate) fn len(&self) -> usize {
        self.nodes.borrow().len()
    }

    /// A new number, for naming an unknown or a generation.
    pub(crate) fn serial(&self) -> u32 {
        self.serial.replace(self.serial.get() + 1)
    }

    fn node(&self, term: Term) -> Option<Node> {
        match term {
            Term::Known(_) => None,
            Term::Node(index) => Some(self.nodes.borrow()[index as usize]),
        }
    }

    pub(crate) fn op(&self, term: Term) -> Option<Op> {
        self.node(term).map(|node| node.op)
    }

    pub(crate) fn range(&self, term: Term) -> Range {
        match term {
            Term::Known(value) => Range::only(value),
            Term::Node(index) => self.nodes.borrow()[index as usize].range,
        }
    }

    /// The key that terms are ordered by: constants first, then by age. Runs that differ only in
    /// their garbage order their terms in the same way.
    pub(super) fn rank(&self, term: Term) -> (Term, Term) {
        (
            self.node(term)
                .and_then(|it| it.shape_of)
                .map_or(term, Term::Node),
            term,
        )
    }

    /// Whether `term` depends on an unknown of the current interval, which another attempt may find
    /// different.
    pub(crate) fn is_recent(&self, term: Term) -> bool {
        self.node(term).is_some_and(|node| node.is_recent)
    }

    /// Whether `term` depends on garbage of the current interval.
    pub(crate) fn has_garbage(&self, term: Term) -> bool {
        self.node(term).is_some_and(|node| node.has_garbage)
    }

    /// The term for `op`, whose values are all in `range`.
    pub(super) fn make(&self, op: Op, range: Range) -> Term {
        if let Some(value) = range.single() {
            return Term::Known(value);
        }
        let mut node = Node {
            op,
            range,
            is_recent: matches!(op, Op::Unknown(_)),
            has_garbage: matches!(op, Op::Unknown(Name::Garbage(..))),
            shape_of: None,
        };
        for operand in op.operands(View::Interval).filter_map(|it| self.node(it)) {
            node.is_recent |= operand.is_recent;
            node.has_garbage |= operand.has_garbage;
        }
        if node.has_garbage {
            let operands = SmallVec::<[_; 3]>::from_iter(
                op.operands(View::Interval).map(|it| self.rank(it).0),
            );
            let shape = match op {
                Op::Unknown(Name::Garbage(_, location)) => hash_of(&location),
                _ => hash_of(&(std::mem::discriminant(&op), operands, range)),
            };
            node.shape_of = Some(
                *self
                    .shapes
                    .borrow_mut()
                    .entry(shape)
                    .or_insert(self.len() as u32),
            );
        }
        Term::Node(self.nodes.borrow_mut().insert_full(node).0 as u32)
    }

    pub(crate) fn unknown(&self, name: Name, range: Range) -> Term {
        self.make(Op::Unknown(name), range)
    }

    /// A new unknown with any value of `range`.
    pub(crate) fn choice(&self, range: Range) -> Term {
        self.unknown(Name::Choice(self.serial()), range)
    }

    /// A new unknown for garbage, with any value of `range`.
    pub(crate) fn garbage(&self, range: Range) -> Term {
        self.unknown(Name::Garbage(self.serial(), 0), range)
    }

    /// `term`, without what a path has learnt of it.
    pub(crate) fn bare(&self, term: Term) -> Term {
        match self.op(term) {
            Some(Op::Narrowed(inner)) => inner,
            _ => term,
        }
    }

    /// `term`, on a path where it is in `range`.
    pub(crate) fn narrowed(&self, term: Term, range: Range) -> Term {
        let bare = self.bare(term);
        match self.range(bare).meet(range) {
            Some(range) if range != self.range(bare) => self.make(Op::Narrowed(bare), range),
            _ => bare,
        }
    }

    /// `term`, as a checkpoint keeps it in `location`.
    pub(crate) fn kept(&self, location: u32, term: Term) -> Term {
        match self.op(term) {
            Some(Op::Bytes(high, low)) => {
                self.bytes(self.kept(!location, high), self.kept(location, low))
            }
            Some(Op::Kept(..)) if self.links_copies => term,
            _ if self.links_copies => self.make(Op::Kept(0, self.bare(term)), self.range(term)),
            _ => self.make(Op::Kept(location, self.bare(term)), self.range(term)),
        }
    }

    /// Whether `term` is garbage that has only been copied.
    pub(crate) fn is_copy_of_garbage(&self, mut term: Term) -> bool {
        loop {
            term = match self.op(term) {
                Some(Op::Unknown(name)) => return matches!(name, Name::Garbage(..)),
                Some(
                    Op::Kept(_, it) | Op::Right(it, 8) | Op::And(Term::Known(0xff | 0xffff), it),
                ) => it,
                _ => return false,
            };
        }
    }

    /// The nodes that `roots` depend on, from index `floor` on, each after its operands.
    pub(crate) fn cone(
        &self,
        roots: impl IntoIterator<Item = Term>,
        floor: u32,
        view: View,
    ) -> Vec<u32> {
        let (mut seen, mut pending) = (FxHashSet::default(), Vec::from_iter(roots));
        let nodes = self.nodes.borrow();
        while let Some(term) = pending.pop() {
            if let Term::Node(index) = term
                && index >= floor
                && seen.insert(index)
            {
                pending.extend(nodes[index as usize].op.operands(view));
            }
        }
        let mut cone = Vec::from_iter(seen);
        cone.sort_unstable();
        cone
    }
}
