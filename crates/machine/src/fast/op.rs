//! The predecoded form of an instruction.

use super::dispatch::{Handler, handler};
use super::shape::{ARRIVAL, Action, Shape};
use crate::meter::{Fetch, Meter};
use brownout_isa::Register;
use brownout_units::Address;

/// The cycles that may still be spent, above a 16-bit count of the instructions executed. One
/// subtraction keeps both, and the sign tells when the cycles have run out.
pub(super) type Fuel = i32;
pub(super) const CYCLE: Fuel = 1 << 16;

seq_macro::seq!(N in 0..16 {
    /// A register number, as an enum so that the compiler needs no bounds check.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) enum Slot { #(R~N,)* }

    impl From<Register> for Slot {
        fn from(register: Register) -> Self {
            [#(Self::R~N,)*][register.index()]
        }
    }
});

/// One instruction, ready to run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Op {
    pub(super) unmetered: Handler<()>,
    pub(super) metered: Handler<Meter>,
    /// The number of its [`Shape`].
    pub(super) kind: u16,
    pub(super) source: Slot,
    pub(super) destination: Slot,
    /// The source's value or index, or a count. In a branch or link, the op that it leads to.
    pub(super) first: u32,
    /// The destination's index, or a return address. In a branch, the `rest` of the op after it; in
    /// a shift, the number of ops that it executes.
    pub(super) second: u32,
    /// The fuel that it and the rest of its block take, or `DEAD`.
    pub(super) rest: Fuel,
    pub(super) pc: Address,
    pub(super) fetch: Fetch,
    /// 0 if the fast path executes no instruction here.
    pub(super) cycles: u8,
    /// Whether an index keeps to the low 64 KiB, as in [`Form::Plain`](brownout_isa::Form::Plain).
    pub(super) is_plain: bool,
    /// The distance to this op's copy in the unfused twin block, or 0 if this is that copy.
    pub(super) to_twin: u8,
}

impl Op {
    /// More fuel than there ever is, so that nothing enters a block whose code has changed.
    pub(super) const DEAD: Fuel = 0x7000 * CYCLE;

    /// An op that executes no instruction.
    pub(super) fn marker(action: Action, pc: Address) -> Self {
        let kind = Shape::new(action)
            .kind()
            .expect("every marker has a handler");
        Self {
            unmetered: handler(kind),
            metered: handler(kind),
            kind,
            source: Slot::R3,
            destination: Slot::R3,
            first: 0,
            second: 0,
            rest: Self::DEAD,
            pc,
            fetch: Fetch::default(),
            cycles: 0,
            is_plain: false,
            to_twin: 0,
        }
    }

    #[inline]
    pub(super) fn shape(&self) -> Shape {
        Shape::of(self.kind)
    }

    #[inline]
    pub(super) fn is_arrival(&self) -> bool {
        self.kind == ARRIVAL
    }

    /// Gives it `shape`, if there is a handler for that.
    pub(super) fn reshape(&mut self, shape: Shape) -> bool {
        let Some(kind) = shape.kind() else {
            return false;
        };
        (self.kind, self.unmetered, self.metered) = (kind, handler(kind), handler(kind));
        true
    }

    /// The fuel that it takes alone.
    #[inline]
    pub(super) fn cost(&self) -> Fuel {
        (Fuel::from(self.cycles) * CYCLE - 1).max(0)
    }
}
