//! Optimising a block's ops: skipping flags that nothing reads, and executing several instructions
//! in one handler.
//!
//! Every op keeps a handler that begins with it, so the block can still be entered anywhere. All
//! flags have to be right wherever the block can be left, which is where an op can be refused or a
//! branch taken.

use super::dispatch::paired;
use super::op::Op;
use super::shape::{Action, Mode, Needed, Shape};
use brownout_isa::{DoubleOp, RotateOp, SingleOp, Width};

/// The most bits that one op shifts by.
const LONGEST_SHIFT: u32 = 16;

/// Works out, from the end of a new block, how each op is best executed.
pub(super) fn fuse(block: &mut [Op]) {
    let mut needed = Needed::All;
    // The first op from here on whose handler also executes the op after it.
    let mut leader = block.len();
    for index in (0..block.len()).rev() {
        let (op, later) = block[index..]
            .split_first_mut()
            .expect("it is in the block");
        let shape = op.shape();
        if let Some(Action::Branch(condition)) = later.first().map(|next| next.shape().action) {
            op.reshape(Shape {
                then: Some(condition),
                ..shape
            });
        } else if needed != Needed::All {
            op.reshape(Shape {
                keeps: needed,
                ..shape
            });
        }
        needed = shape.action.needs(needed);
        while merge_shifts(op, later).is_some() {}
        let length = op.shape().length(op);
        if index + length != leader
            && let Some(handler) = later
                .get(length - 1)
                .and_then(|next| paired(op.kind, next.kind))
        {
            (op.unmetered, leader) = (handler, index);
        }
    }
}

/// What `op` does to a word register, if that is a shift: which way, by how many bits and in how
/// many ops.
fn shift(op: &Op) -> Option<(RotateOp, u32, u32)> {
    let shape = op.shape();
    match shape.action {
        _ if shape.then.is_some() => None,
        Action::Shift {
            op: way,
            width: Width::Word,
        } => Some((way, op.first, op.second)),
        Action::Double {
            op: DoubleOp::Add,
            width: Width::Word,
            source: Mode::Register,
            destination: Mode::Register,
        } if op.source == op.destination => Some((RotateOp::Rlam, 1, 1)),
        Action::Single {
            op: SingleOp::Rra,
            width: Width::Word,
            operand: Mode::Register,
        } => Some((RotateOp::Rram, 1, 1)),
        Action::Single {
            op: SingleOp::Rrc,
            width: Width::Word,
            operand: Mode::Register,
        } => Some((RotateOp::Rrcm, 1, 1)),
        _ => None,
    }
}

/// The base instruction set shifts one bit at a time, so compilers emit long runs of shifts. If
/// `op` and the first of the `later` ops that it does not yet cover form such a run, this merges
/// that op into it.
fn merge_shifts(op: &mut Op, later: &[Op]) -> Option<()> {
    use RotateOp::{Rlam, Rram, Rrcm, Rrum};
    let next = later.get(op.shape().length(op) - 1)?;
    let (later_way, later_bits, later_ops) = shift(next)?;
    let clears_carry = op.shape().action == Action::PutCarry && op.first == 0;
    let (way, bits, ops) = match (shift(op), later_way) {
        (None, Rrcm) if clears_carry => (Rrum, 0, 1),
        _ if op.destination != next.destination => return None,
        (Some(run @ (Rlam, ..)), Rlam) | (Some(run @ (Rram | Rrum, ..)), Rram) => run,
        _ => return None,
    };
    let shape = Shape {
        keeps: next.shape().keeps,
        ..Shape::new(Action::Shift {
            op: way,
            width: Width::Word,
        })
    };
    (bits + later_bits <= LONGEST_SHIFT && op.reshape(shape)).then(|| {
        (op.destination, op.first, op.second) =
            (next.destination, bits + later_bits, ops + later_ops);
    })
}
