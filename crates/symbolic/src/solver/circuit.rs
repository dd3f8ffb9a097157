//! Bit-blasts terms into gates. Equal gates are stored once, so what two runs compute alike never
//! reaches the solver.

use crate::values::{Op, Range};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use std::ops::Not;

/// Twice the number of a gate, plus one if it is inverted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Wire(u32);

/// The bits of a value, from the lowest. Those that are left out are 0.
pub(super) type Bits = Vec<Wire>;

pub(super) const LOW: Wire = Wire(0);
pub(super) const HIGH: Wire = Wire(1);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Gate {
    Low,
    Input(usize),
    And(Wire, Wire),
    Xor(Wire, Wire),
    Select(Wire, Wire, Wire),
}

pub(super) struct Circuit {
    pub(super) gates: IndexSet<Gate, FxBuildHasher>,
    /// What has to hold for the inputs to be in their ranges.
    pub(super) constraints: Vec<Wire>,
}

impl Wire {
    pub(super) fn gate(self) -> usize {
        (self.0 / 2) as usize
    }

    pub(super) fn is_inverted(self) -> bool {
        self.0 % 2 == 1
    }

    fn inverted_if(self, is_inverted: bool) -> Self {
        Self(self.0 ^ u32::from(is_inverted))
    }
}

impl Not for Wire {
    type Output = Self;
    fn not(self) -> Self {
        self.inverted_if(true)
    }
}

fn bit(bits: &[Wire], index: usize) -> Wire {
    bits.get(index).copied().unwrap_or(LOW)
}

fn width(value: u32) -> usize {
    (32 - value.leading_zeros()) as usize
}

pub(super) fn number(value: u32) -> Bits {
    (0..width(value))
        .map(|index| Wire(value >> index & 1))
        .collect()
}

/// The bits of a value in `range`, with `unknown` for those that it leaves open.
fn within(range: Range, mut unknown: impl FnMut(usize) -> Wire) -> Bits {
    let bit = |index: usize| match (range.zeros | range.ones) >> index & 1 {
        0 => unknown(index),
        _ => Wire(range.ones >> index & 1),
    };
    (0..width(range.high)).map(bit).collect()
}

impl Circuit {
    pub(super) fn new() -> Self {
        Self {
            gates: IndexSet::from_iter([Gate::Low]),
            constraints: Vec::new(),
        }
    }

    fn gate(&mut self, gate: Gate) -> Wire {
        Wire(2 * self.gates.insert_full(gate).0 as u32)
    }

    fn and(&mut self, a: Wire, b: Wire) -> Wire {
        match (a.min(b), a.max(b)) {
            (LOW, _) => LOW,
            (HIGH, other) => other,
            (a, b) if a == b => a,
            (a, b) if a == !b => LOW,
            (a, b) => self.gate(Gate::And(a, b)),
        }
    }

    fn or(&mut self, a: Wire, b: Wire) -> Wire {
        !self.and(!a, !b)
    }

    fn xor(&mut self, a: Wire, b: Wire) -> Wire {
        let plain = |it: Wire| Wire(it.0 & !1);
        let wire = match (plain(a.min(b)), plain(a.max(b))) {
            (LOW, other) => other,
            (a, b) if a == b => LOW,
            (a, b) => self.gate(Gate::Xor(a, b)),
        };
        wire.inverted_if(a.is_inverted() != b.is_inverted())
    }

    fn select(&mut self, condition: Wire, a: Wire, b: Wire) -> Wire {
        match (a, b) {
            _ if condition.is_inverted() => self.select(!condition, b, a),
            _ if condition == LOW || a == b => b,
            (LOW, _) => self.and(!condition, b),
            (HIGH, _) => self.or(condition, b),
            (_, LOW) => self.and(condition, a),
            (_, HIGH) => self.or(!condition, a),
            _ if a == !b => self.xor(condition, b),
            _ => self.gate(Gate::Select(condition, a, b)),
        }
    }

    fn sum(&mut self, a: &[Wire], b: &[Wire], width: usize) -> Bits {
        let mut carry = LOW;
        let digit = |index| {
            let half = self.xor(bit(a, index), bit(b, index));
            let sum = self.xor(half, carry);
            carry = self.select(half, carry, bit(a, index));
            sum
        };
        (0..width).map(digit).collect()
    }

    fn product(&mut self, a: &[Wire], b: &[Wire], width: usize) -> Bits {
        b.iter()
            .enumerate()
            .fold(Vec::new(), |total, (shift, &factor)| {
                let mut row = vec![LOW; shift];
                row.extend(a.iter().map(|&it| self.and(it, factor)));
                self.sum(&total, &row, width)
            })
    }

    fn is_less(&mut self, a: &[Wire], b: &[Wire]) -> Wire {
        (0..a.len().max(b.len())).fold(LOW, |below, index| {
            let differs = self.xor(bit(a, index), bit(b, index));
            self.select(differs, bit(b, index), below)
        })
    }

    fn is_equal(&mut self, a: &[Wire], b: &[Wire]) -> Wire {
        (0..a.len().max(b.len())).fold(HIGH, |so_far, index| {
            let differs = self.xor(bit(a, index), bit(b, index));
            self.and(so_far, !differs)
        })
    }

    /// New input wires, constrained to `range`.
    pub(super) fn input(&mut self, range: Range) -> Bits {
        let bits = within(range, |_| self.gate(Gate::Input(self.gates.len())));
        let below = self.is_less(&bits, &number(range.low));
        let above = self.is_less(&number(range.high), &bits);
        self.constraints.extend([!below, !above]);
        bits
    }

    /// The result of `op`, which is in `range`.
    pub(super) fn apply(&mut self, op: Op, [a, b, c]: [&[Wire]; 3], range: Range) -> Bits {
        let whole = match op {
            Op::Plus(..) => self.sum(a, b, width(range.high)),
            Op::Times(..) => self.product(a, b, width(range.high)),
            Op::IsLess(..) => vec![self.is_less(a, b)],
            Op::IsEqual(..) => vec![self.is_equal(a, b)],
            _ => Vec::new(),
        };
        within(range, |index| match op {
            Op::Plus(..) | Op::Times(..) | Op::IsLess(..) | Op::IsEqual(..) => bit(&whole, index),
            Op::Unknown(_) | Op::Narrowed(_) | Op::Kept(..) => bit(a, index),
            Op::Bytes(..) => index.checked_sub(8).map_or(bit(b, index), |it| bit(a, it)),
            Op::And(..) => self.and(bit(a, index), bit(b, index)),
            Op::Or(..) => self.or(bit(a, index), bit(b, index)),
            Op::Xor(..) => self.xor(bit(a, index), bit(b, index)),
            Op::Left(_, count) => index
                .checked_sub(count as usize)
                .map_or(LOW, |it| bit(a, it)),
            Op::Right(_, count) => bit(a, index + count as usize),
            Op::Select(..) => self.select(bit(a, 0), bit(b, index), bit(c, index)),
        })
    }
}
