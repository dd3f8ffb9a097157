//! A persistent map from locations to terms. Copies share their common parts, so comparing two
//! takes time only for what differs.

use crate::values::Term;
use brownout_units::hash_of;
use std::ops::Range;
use std::rc::Rc;

/// The number of a word of memory, a register, or another place that holds a value. It has 20 bits.
pub(crate) type Location = u32;

/// The bits of a location that each level of the tree consumes, and the shift of the top level.
const DIGIT: u32 = 4;
const TOP: u32 = 16;
const WIDTH: usize = 1 << DIGIT;

type Link = Option<Rc<Tree>>;

#[derive(Clone)]
struct Tree {
    /// The sum of the hashes of all cells below.
    hash: u64,
    children: Children,
}

#[derive(Clone)]
enum Children {
    Cells([Option<Term>; WIDTH]),
    Trees([Link; WIDTH]),
}

#[derive(Clone, Default)]
pub(crate) struct Cells(Link);

fn digit(location: Location, shift: u32) -> usize {
    (location >> shift) as usize % WIDTH
}

fn cell(link: &Link, digit: usize) -> Option<Term> {
    match &link.as_ref()?.children {
        Children::Cells(cells) => cells[digit],
        Children::Trees(_) => None,
    }
}

fn child(link: &Link, digit: usize) -> &Link {
    match link.as_ref().map(|tree| &tree.children) {
        Some(Children::Trees(trees)) => &trees[digit],
        _ => &None,
    }
}

/// Sets one cell, and returns the change in the tree's hash.
fn set(link: &mut Link, shift: u32, location: Location, term: Option<Term>) -> u64 {
    let tree = Rc::make_mut(link.get_or_insert_with(|| {
        let children = match shift {
            0 => Children::Cells(Default::default()),
            _ => Children::Trees(Default::default()),
        };
        Rc::new(Tree { hash: 0, children })
    }));
    let hash = |term: Option<Term>| term.map_or(0, |term| hash_of(&(location, term)));
    let change = match &mut tree.children {
        Children::Cells(cells) => hash(term).wrapping_sub(hash(std::mem::replace(
            &mut cells[digit(location, 0)],
            term,
        ))),
        Children::Trees(trees) => set(
            &mut trees[digit(location, shift)],
            shift - DIGIT,
            location,
            term,
        ),
    };
    tree.hash = tree.hash.wrapping_add(change);
    if tree.hash == 0 && matches!(&tree.children, Children::Cells(cells) if *cells == [None; WIDTH])
    {
        *link = None;
    }
    change
}

fn compare(
    links: [&Link; 2],
    shift: u32,
    first: Location,
    within: &Range<Location>,
    found: &mut Vec<Location>,
) {
    if links[0].as_ref().map(Rc::as_ptr) == links[1].as_ref().map(Rc::as_ptr) {
        return;
    }
    for digit in 0..WIDTH {
        let start = first + ((digit as u32) << shift);
        if start >= within.end || start + (1 << shift) <= within.start {
            continue;
        } else if shift > 0 {
            compare(
                links.map(|it| child(it, digit)),
                shift - DIGIT,
                start,
                within,
                found,
            );
        } else if cell(links[0], digit) != cell(links[1], digit) {
            found.push(start);
        }
    }
}

impl Cells {
    #[inline]
    pub(crate) fn get(&self, location: Location) -> Option<Term> {
        let shifts = (1..=TOP / DIGIT).rev().map(|level| level * DIGIT);
        let leaf = shifts.fold(&self.0, |link, shift| child(link, digit(location, shift)));
        cell(leaf, digit(location, 0))
    }

    pub(crate) fn set(&mut self, location: Location, term: Option<Term>) {
        if self.get(location) != term {
            set(&mut self.0, TOP, location, term);
        }
    }

    pub(crate) fn hash(&self) -> u64 {
        self.0.as_ref().map_or(0, |tree| tree.hash)
    }

    /// The locations `within` a range at which the two maps differ, ascending.
    pub(crate) fn differences(&self, other: &Self, within: Range<Location>) -> Vec<Location> {
        let mut found = Vec::new();
        compare([&self.0, &other.0], TOP, 0, &within, &mut found);
        found
    }

    pub(crate) fn locations(&self, within: Range<Location>) -> Vec<Location> {
        self.differences(&Self::default(), within)
    }

    pub(crate) fn clear(&mut self, within: Range<Location>) {
        for location in self.locations(within) {
            self.set(location, None);
        }
    }
}
