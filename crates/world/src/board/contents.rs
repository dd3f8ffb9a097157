//! The bytes of a memory chip, and what a failure makes of a change to them.

use super::chip::Context;
use crate::garbage::mix;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

/// The number of ways in which a change is torn. Consecutive seeds leave it half done in order,
/// half done at random, not begun, and complete.
pub const TEAR_PATTERNS: u64 = 4;

/// The bytes in a leaf of the tree, and the leaves in a branch.
const FAN: usize = 256;

/// A byte's value, and those of its bits that a failure has torn, so that they could be anything.
type Cell = (u8, u8);

type Leaf = Arc<[Cell; FAN]>;

/// A memory's bytes. Clones share all that neither has changed.
#[derive(Clone)]
pub struct Contents {
    branches: Arc<Vec<Arc<[Leaf; FAN]>>>,
    size: u32,
    /// A hash of the cells, less the values that torn bits happen to have.
    digest: u64,
}

fn split(address: u32) -> [usize; 3] {
    let address = address as usize;
    [address / FAN / FAN, address / FAN % FAN, address % FAN]
}

impl Contents {
    /// `size` bytes that begin with `image`, and are `blank` after it.
    pub(super) fn new(size: u32, blank: u8, image: &[u8]) -> Self {
        let leaf = Arc::new([(blank, 0); FAN]);
        let branch = Arc::new(std::array::from_fn(|_| leaf.clone()));
        let branches = Arc::new(vec![branch; (size as usize).div_ceil(FAN * FAN)]);
        let mut contents = Self {
            branches,
            size,
            digest: 0,
        };
        (0..)
            .zip(image)
            .for_each(|(address, &byte)| contents.set(address, (byte, 0)));
        contents
    }

    /// The number of bytes.
    pub fn size(&self) -> u32 {
        self.size
    }

    /// The byte at `address`.
    pub fn byte(&self, address: u32) -> u8 {
        self.cell(address).0
    }

    /// The bits of the byte at `address` that could be anything.
    pub fn torn_bits(&self, address: u32) -> u8 {
        self.cell(address).1
    }

    /// The addresses at which `other`, which has the same size, has another value or other torn
    /// bits, in order.
    pub fn differences(&self, other: &Self) -> impl Iterator<Item = u32> {
        let branches = self.branches.iter().zip(other.branches.iter()).enumerate();
        let leaves = branches
            .filter(|(_, (a, b))| !Arc::ptr_eq(a, b))
            .flat_map(|(index, (a, b))| (index * FAN..).zip(a.iter().zip(b.iter())));
        let cells = leaves
            .filter(|(_, (a, b))| !Arc::ptr_eq(a, b))
            .flat_map(|(index, (a, b))| (index * FAN..).zip(a.iter().zip(b.iter())));
        cells
            .filter(|(_, (a, b))| a != b)
            .map(|(address, _)| address as u32)
    }

    fn cell(&self, address: u32) -> Cell {
        let [branch, leaf, index] = split(address);
        self.branches[branch][leaf][index]
    }

    fn set(&mut self, address: u32, new: Cell) {
        let (old, [branch, leaf, index]) = (self.cell(address), split(address));
        if old != new {
            let hash = |(value, torn): Cell| {
                mix(
                    address.into(),
                    u16::from_le_bytes([value & !torn, torn]).into(),
                )
            };
            self.digest ^= hash(old) ^ hash(new);
            let branch = Arc::make_mut(&mut Arc::make_mut(&mut self.branches)[branch]);
            Arc::make_mut(&mut branch[leaf])[index] = new;
        }
    }

    /// Writes a byte whole.
    pub(super) fn write(&mut self, address: u32, byte: u8) {
        self.set(address, (byte, 0));
    }

    /// Reads the byte at `*address`, which then moves on, and wraps at the end.
    pub(super) fn read_on(&mut self, address: &mut u32, context: &mut Context) -> u8 {
        let at = std::mem::replace(address, (*address + 1) % self.size);
        if let (value, torn @ 1..) = self.cell(at) {
            self.write(at, context.world.read_torn(context.label, value, torn));
        }
        self.byte(at)
    }

    /// Gives each of `bytes` the value that `new` has for its offset, if any. Until that is complete,
    /// all their bits could be anything.
    pub(super) fn replace(
        &mut self,
        action: &'static str,
        bytes: Range<u32>,
        new: impl Fn(u32) -> Option<u8>,
    ) -> Change {
        let before = self.clone();
        for address in bytes.clone() {
            new(address - bytes.start)
                .into_iter()
                .for_each(|byte| self.write(address, byte));
        }
        Change {
            action,
            bytes,
            bits: None,
            before,
        }
    }

    /// Clears the bits that are 0 in `page`, from `start` on. Until that is complete, only they could be anything.
    pub(super) fn program(&mut self, start: u32, page: &[u8]) -> Change {
        let (before, mut bits) = (self.clone(), Vec::new());
        for (address, &byte) in (start..).zip(page) {
            let (old, torn) = self.cell(address);
            bits.push((old | torn) & !byte);
            self.set(address, (old & byte, torn & byte));
        }
        let first = bits.iter().position(|&it| it != 0).unwrap_or(0);
        let last = bits.iter().rposition(|&it| it != 0).unwrap_or(0);
        let bytes = start + first as u32..start + last as u32 + 1;
        Change {
            action: "programming",
            bytes,
            bits: Some(bits[first..=last].into()),
            before,
        }
    }
}

impl Hash for Contents {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.digest.hash(hasher);
    }
}

impl std::fmt::Debug for Contents {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Contents({} bytes)", self.size)
    }
}

/// A change that takes time. The contents have their new values from its beginning.
#[derive(Clone)]
pub(super) struct Change {
    pub action: &'static str,
    pub bytes: Range<u32>,
    /// For each byte, the bits that a failure would tear, or `None` for all of them.
    bits: Option<Arc<[u8]>>,
    before: Contents,
}

impl Change {
    /// Tears the change, in the [pattern](TEAR_PATTERNS) that `tear_seed` chooses.
    pub(super) fn tear(self, contents: &mut Contents, tear_seed: u64) {
        let reached =
            self.bytes.start + (mix(tear_seed, u64::MAX) % self.bytes.len() as u64) as u32;
        for (index, address) in self.bytes.clone().enumerate() {
            let ((new, torn), old) = (contents.cell(address), self.before.byte(address));
            let left = match tear_seed % TEAR_PATTERNS {
                0 if address < reached => new,
                0 | 2 => old,
                1 => mix(tear_seed, address.into()) as u8,
                _ => new,
            };
            let bits = self.bits.as_ref().map_or(u8::MAX, |bits| bits[index]);
            contents.set(address, (new & !bits | left & bits, torn | bits));
        }
    }
}

/// The old values only decide what torn bits happen to be.
impl Hash for Change {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.bytes, &self.bits).hash(hasher);
    }
}
