//! The shapes that compiled code has most of. Each pair of a leader and a follower has one handler.

use super::shape::{Action, Mode, Needed, Shape};
use Mode::{Increment, Indexed, Register, Value};
use brownout_isa::Condition::{self, Carry, NoCarry, NotZero, Zero};
use brownout_isa::DoubleOp::{self, Add, Addc, And, Bis, Bit, Cmp, Mov, Sub, Xor};
use brownout_isa::Width::{self, Address, Byte, Word};
use brownout_isa::{RotateOp, SingleOp};

/// This many of the shapes can lead. All can follow.
pub(super) const LEADERS: usize = 16;

pub(super) const PAIRED: [Shape; 54] = [
    to_register(Mov, Word, Register),
    to_register(Mov, Word, Value),
    to_register(Mov, Byte, Register),
    to_register(Mov, Word, Indexed),
    to_register(Bis, Word, Register),
    quiet(to_register(Add, Word, Register)),
    quiet(to_register(Add, Word, Value)),
    quiet(to_register(Add, Address, Value)),
    quiet(to_register(Xor, Word, Register)),
    quiet(to_register(And, Word, Value)),
    single(SingleOp::Swpb),
    quiet(shift(RotateOp::Rlam)),
    quiet(shift(RotateOp::Rrum)),
    carrying(shift(RotateOp::Rrum)),
    carrying(to_register(Add, Word, Register)),
    quiet(rotate(RotateOp::Rlam, Address)),
    // The shapes from here on can only follow.
    quiet(to_register(Addc, Word, Register)),
    quiet(to_register(Sub, Word, Register)),
    quiet(to_register(And, Byte, Value)),
    quiet(single(SingleOp::Rrc)),
    quiet(shift(RotateOp::Rram)),
    quiet(rotate(RotateOp::Rlam, Word)),
    to_register(Mov, Address, Register),
    quiet(to_register(Add, Address, Register)),
    quiet(to_register(Xor, Word, Value)),
    quiet(rotate(RotateOp::Rrum, Word)),
    to_register(Add, Word, Register),
    to_register(Add, Word, Value),
    to_register(Cmp, Word, Value),
    to_register(Cmp, Word, Mode::Zero),
    to_register(Mov, Byte, Indexed),
    to_register(Mov, Byte, Increment),
    double(Mov, Word, Register, Indexed),
    double(Mov, Byte, Register, Indexed),
    Shape::new(Action::Push {
        width: Word,
        source: Value,
    }),
    Shape::new(Action::Link),
    Shape::new(Action::Branch(Zero)),
    Shape::new(Action::Branch(NotZero)),
    Shape::new(Action::Branch(Carry)),
    Shape::new(Action::Branch(NoCarry)),
    test(Cmp, Mode::Zero, Zero),
    test(Cmp, Mode::Zero, NotZero),
    test(Cmp, Value, Zero),
    test(Cmp, Value, NotZero),
    test(Cmp, Value, Carry),
    test(Cmp, Value, NoCarry),
    test(Cmp, Register, NotZero),
    test(Cmp, Register, Carry),
    test(Cmp, Register, NoCarry),
    test(Bit, Value, Zero),
    test(Bit, Value, NotZero),
    test(Add, Value, NotZero),
    test(Cmp, Indexed, Carry),
    test(Cmp, Indexed, NoCarry),
];

const fn double(op: DoubleOp, width: Width, source: Mode, destination: Mode) -> Shape {
    Shape::new(Action::Double {
        op,
        width,
        source,
        destination,
    })
}

const fn to_register(op: DoubleOp, width: Width, source: Mode) -> Shape {
    double(op, width, source, Register)
}

const fn single(op: SingleOp) -> Shape {
    Shape::new(Action::Single {
        op,
        width: Word,
        operand: Register,
    })
}

const fn shift(op: RotateOp) -> Shape {
    Shape::new(Action::Shift { op, width: Word })
}

const fn rotate(op: RotateOp, width: Width) -> Shape {
    Shape::new(Action::Rotate { op, width })
}

const fn test(op: DoubleOp, source: Mode, condition: Condition) -> Shape {
    Shape {
        then: Some(condition),
        ..to_register(op, Word, source)
    }
}

const fn quiet(shape: Shape) -> Shape {
    Shape {
        keeps: Needed::Nothing,
        ..shape
    }
}

const fn carrying(shape: Shape) -> Shape {
    Shape {
        keeps: Needed::Carry,
        ..shape
    }
}
