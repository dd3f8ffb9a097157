//! The result and flags of every operation.
//!
//! This is the only statement of them. Each function is pure and always inlined, so on numbers, with a constant
//! operation and width, it folds to that one case. Inputs may have bits beyond the width; results
//! never do. Flags that an operation leaves alone are passed through.

use crate::{DoubleOp, Flags, RotateOp, SingleOp, Values, Width};

/// What an operation gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome<Word = u32, Bit = bool> {
    /// The result. CMP and BIT have one too, though they do not write it.
    pub value: Word,
    /// All four flags afterwards.
    pub flags: Flags<Bit>,
}

/// `destination op source`.
#[inline(always)]
pub fn double<V: Values>(
    v: V,
    op: DoubleOp,
    width: Width,
    source: V::Word,
    destination: V::Word,
    flags: Flags<V::Bit>,
) -> Outcome<V::Word, V::Bit> {
    let (source, destination) = (
        v.masked(source, width.mask()),
        v.masked(destination, width.mask()),
    );
    let (mask, moved) = (v.word(width.mask()), |value| Outcome { value, flags });
    match op {
        DoubleOp::Mov => moved(source),
        DoubleOp::Add => add(v, width, source, destination, v.truth(false)),
        DoubleOp::Addc => add(v, width, source, destination, flags.carry),
        DoubleOp::Subc => add(v, width, v.xor(source, mask), destination, flags.carry),
        DoubleOp::Sub | DoubleOp::Cmp => v.subtract(width, destination, source),
        DoubleOp::Dadd => add_decimal(v, width, source, destination, flags),
        DoubleOp::Bit | DoubleOp::And => {
            logical(v, width, v.and(source, destination), v.truth(false))
        }
        DoubleOp::Bic => moved(v.and(destination, v.xor(source, mask))),
        DoubleOp::Bis => moved(v.or(destination, source)),
        DoubleOp::Xor => logical(
            v,
            width,
            v.xor(source, destination),
            v.has(v.and(source, destination), width.sign()),
        ),
    }
}

/// `op value`.
#[inline(always)]
pub fn single<V: Values>(
    v: V,
    op: SingleOp,
    width: Width,
    value: V::Word,
    flags: Flags<V::Bit>,
) -> Outcome<V::Word, V::Bit> {
    let value = v.masked(value, width.mask());
    match op {
        SingleOp::Rrc => rotate(v, RotateOp::Rrcm, width, 1, value, flags),
        SingleOp::Rra => rotate(v, RotateOp::Rram, width, 1, value, flags),
        SingleOp::Swpb => {
            let swapped = v.or(
                v.left(v.masked(value, 0xff), 8),
                v.masked(v.right(value, 8), 0xff),
            );
            Outcome {
                value: v.or(v.masked(value, !0xffff), swapped),
                flags,
            }
        }
        SingleOp::Sxt => {
            let extended = signed_right(v, Width::Byte, v.masked(value, 0xff), 0);
            logical(v, width, v.masked(extended, width.mask()), v.truth(false))
        }
    }
}

/// `value` shifted by `count` bits, from 1 to 4.
///
/// TI leaves V undefined after RLAM; here it is cleared, as after the others.
#[inline(always)]
pub fn rotate<V: Values>(
    v: V,
    op: RotateOp,
    width: Width,
    count: u8,
    value: V::Word,
    flags: Flags<V::Bit>,
) -> Outcome<V::Word, V::Bit> {
    let (value, count) = (v.masked(value, width.mask()), u32::from(count));
    let shifted = match op {
        RotateOp::Rlam => v.left(value, count),
        RotateOp::Rrcm => {
            let entering = v.or(
                v.left(v.masked(value, (1 << (count - 1)) - 1), 1),
                v.when(flags.carry, 1),
            );
            v.or(
                v.left(entering, width.bits() - count),
                v.right(value, count),
            )
        }
        RotateOp::Rram => signed_right(v, width, value, count),
        RotateOp::Rrum => v.right(value, count),
    };
    let leaving = if matches!(op, RotateOp::Rlam) {
        width.bits() - count
    } else {
        count - 1
    };
    outcome(
        v,
        width,
        v.masked(shifted, width.mask()),
        v.has(value, 1 << leaving),
        v.truth(false),
    )
}

/// `value >> count` in two's complement, extended to 32 bits.
#[inline(always)]
fn signed_right<V: Values>(v: V, width: Width, value: V::Word, count: u32) -> V::Word {
    let biased = v.right(v.xor(value, v.word(width.sign())), count);
    v.plus(biased, v.word((width.sign() >> count).wrapping_neg()))
}

#[inline(always)]
fn outcome<V: Values>(
    v: V,
    width: Width,
    value: V::Word,
    carry: V::Bit,
    overflow: V::Bit,
) -> Outcome<V::Word, V::Bit> {
    let (zero, negative) = (v.is_equal(value, v.word(0)), v.has(value, width.sign()));
    Outcome {
        value,
        flags: Flags {
            carry,
            zero,
            negative,
            overflow,
        },
    }
}

#[inline(always)]
fn logical<V: Values>(
    v: V,
    width: Width,
    value: V::Word,
    overflow: V::Bit,
) -> Outcome<V::Word, V::Bit> {
    outcome(v, width, value, v.has(value, u32::MAX), overflow)
}

#[inline(always)]
pub(crate) fn add<V: Values>(
    v: V,
    width: Width,
    a: V::Word,
    b: V::Word,
    carry: V::Bit,
) -> Outcome<V::Word, V::Bit> {
    let sum = v.plus(v.plus(a, b), v.when(carry, 1));
    let overflow = v.has(v.and(v.xor(a, sum), v.xor(b, sum)), width.sign());
    outcome(
        v,
        width,
        v.masked(sum, width.mask()),
        v.is_less(v.word(width.mask()), sum),
        overflow,
    )
}

/// TI leaves V undefined, and the result of digits above 9. Here V is kept, and such digits are
/// adjusted like any other.
#[inline(always)]
fn add_decimal<V: Values>(
    v: V,
    width: Width,
    a: V::Word,
    b: V::Word,
    flags: Flags<V::Bit>,
) -> Outcome<V::Word, V::Bit> {
    let (mut value, mut carry) = (v.word(0), flags.carry);
    for shift in (0..width.bits() / 4).map(|digit| 4 * digit) {
        let digit = |word| v.masked(v.right(word, shift), 15);
        let sum = v.plus(v.plus(digit(a), digit(b)), v.when(carry, 1));
        carry = v.is_less(v.word(9), sum);
        value = v.or(
            value,
            v.left(v.masked(v.plus(sum, v.when(carry, 6)), 15), shift),
        );
    }
    outcome(v, width, value, carry, flags.overflow)
}
