//! The forms of instruction that have a handler of their own, and their numbers.

use super::op::Op;
use brownout_isa::{Condition, DoubleOp, RotateOp, SingleOp, Width};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// How an operand is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Mode {
    Register,
    /// An immediate or a constant.
    Value,
    /// The 0 of TST, which leaves little of the flags to work out.
    Zero,
    /// In memory. Without a base register, the base is r3, which holds 0.
    Indexed,
    Increment,
}

const MODES: [Mode; 4] = [Mode::Register, Mode::Value, Mode::Indexed, Mode::Increment];

/// The flags that matter, because something may look at them before they are next set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Needed {
    Nothing,
    Carry,
    All,
}

/// All that a handler knows when it is compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    pub(super) action: Action,
    /// Which of the flags that it sets are really worked out.
    pub(super) keeps: Needed,
    /// If set, the handler also executes the branch that comes next, on this condition.
    pub(super) then: Option<Condition>,
}

/// What an op does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Action {
    /// An instruction for the stepper.
    Step,
    /// No instruction: the next one is at a stop.
    Arrive,
    /// No instruction: the next one is for the stepper if a register that it touches has to be
    /// reloaded.
    TestLoaded,
    /// No instruction: a register that the last one has written is spilled.
    Spill,
    /// The block goes on in another.
    Link,
    /// NOP, or a jump that the block follows.
    Nothing,
    Double {
        op: DoubleOp,
        width: Width,
        source: Mode,
        destination: Mode,
    },
    Single {
        op: SingleOp,
        width: Width,
        operand: Mode,
    },
    /// On registers, with RPT or ZC.
    RepeatedDouble {
        op: DoubleOp,
        width: Width,
    },
    RepeatedSingle {
        op: SingleOp,
        width: Width,
    },
    /// RLAX, RRAX or RRUX of a register, however often it is repeated, or a run of plain shifts.
    Shift {
        op: RotateOp,
        width: Width,
    },
    Rotate {
        op: RotateOp,
        width: Width,
    },
    /// Also a call that the block follows.
    Push {
        width: Width,
        source: Mode,
    },
    PushMultiple {
        width: Width,
    },
    PopMultiple {
        width: Width,
    },
    Branch(Condition),
    /// A return, or a computed jump or call.
    Transfer {
        width: Width,
        target: Mode,
        is_call: bool,
    },
    /// `mov sr, Rn`.
    ReadStatus,
    /// CLRC or SETC.
    PutCarry,
    /// Clears and sets flags, and may clear GIE.
    EditStatus,
}

/// The number of handlers. Unused entries are `Step`.
pub(super) const KINDS: usize = 640;

/// The kind of [`Action::Arrive`].
pub(super) const ARRIVAL: u16 = 1;
const _: () = assert!(matches!(SHAPES[ARRIVAL as usize].action, Action::Arrive));

/// Nested loops over arrays, which `for` cannot do in a constant.
macro_rules! each {
    (; $body:expr) => { $body };
    ($item:pat in $items:expr $(, $inner:pat in $inners:expr)*; $body:expr) => {{
        let mut index = 0;
        while index < $items.len() {
            let $item = $items[index];
            each!($($inner in $inners),*; $body);
            index += 1;
        }
    }};
}

/// The shape of each kind.
pub(super) const SHAPES: [Shape; KINDS] = {
    use {Action::*, Condition::*, DoubleOp::*, Mode::*};
    let (mut shapes, mut count) = ([Shape::new(Step); KINDS], 0);
    macro_rules! add {
        ($action:expr $(, $field:ident: $value:expr)?) => {{
            count += 1;
            shapes[count] = Shape { $($field: $value,)? ..Shape::new($action) };
        }};
    }
    let (places, wide) = ([Register, Indexed], [Width::Word, Width::Address]);
    let conditions = Condition::ALL.split_last().expect("the last is `Always`").1;
    let (shifts, lesser) = (
        [RotateOp::Rlam, RotateOp::Rram, RotateOp::Rrum],
        [Needed::Nothing, Needed::Carry],
    );
    each!(action in [Arrive, TestLoaded, Spill, Link, Nothing, ReadStatus, PutCarry, EditStatus]; add!(action));
    each!(condition in Condition::ALL; add!(Branch(condition)));
    each!(op in [Mov, Add, Addc, Subc, Sub, Cmp, Bit, Bic, Bis, Xor, And], width in Width::ALL, source in MODES, destination in places;
        add!(Double { op, width, source, destination }));
    each!(width in Width::ALL; add!(Double { op: Cmp, width, source: Mode::Zero, destination: Register }));
    each!(op in SingleOp::ALL, width in Width::ALL, operand in places; add!(Single { op, width, operand }));
    each!(op in [Add, Addc], width in Width::ALL; add!(RepeatedDouble { op, width }));
    each!(width in Width::ALL; add!(RepeatedSingle { op: SingleOp::Rrc, width }));
    each!(op in shifts, width in Width::ALL; add!(Shift { op, width }));
    each!(op in RotateOp::ALL, width in wide; add!(Rotate { op, width }));
    each!(width in Width::ALL, source in [Register, Value, Indexed]; add!(Push { width, source }));
    each!(width in wide, action in [PushMultiple { width }, PopMultiple { width }]; add!(action));
    each!(width in wide, target in [Register, Indexed], is_call in [false, true]; add!(Transfer { width, target, is_call }));
    each!(width in wide; add!(Transfer { width, target: Increment, is_call: false }));

    each!(width in Width::ALL, (source, destination) in [(Register, Register), (Value, Register), (Mode::Zero, Register), (Indexed, Register), (Value, Indexed)], condition in conditions;
        add!(Double { op: Cmp, width, source, destination }, then: Some(condition)));
    each!(op in [Add, Sub, Bit, And], width in [Width::Byte, Width::Word], source in [Register, Value], condition in [Condition::Zero, NotZero];
        add!(Double { op, width, source, destination: Register }, then: Some(condition)));

    each!(op in [Add, Addc, Subc, Sub, Xor, And], width in Width::ALL, source in [Register, Value, Indexed];
        add!(Double { op, width, source, destination: Register }, keeps: Needed::Nothing));
    each!(op in [Add, Addc, Subc, Sub], source in [Register, Value];
        add!(Double { op, width: Width::Word, source, destination: Register }, keeps: Needed::Carry));
    each!(op in [SingleOp::Rrc, SingleOp::Rra, SingleOp::Sxt], width in Width::ALL, keeps in lesser;
        add!(Single { op, width, operand: Register }, keeps: keeps));
    each!(op in shifts, width in wide, action in [Shift { op, width }, Rotate { op, width }], keeps in lesser; add!(action, keeps: keeps));
    shapes
};

impl Shape {
    pub(super) const fn new(action: Action) -> Self {
        Self {
            action,
            keeps: Needed::All,
            then: None,
        }
    }

    /// The number of its handler, if it has one.
    pub(super) fn kind(self) -> Option<u16> {
        static BY_SHAPE: LazyLock<FxHashMap<Shape, u16>> =
            LazyLock::new(|| SHAPES.into_iter().zip(0..).collect());
        BY_SHAPE.get(&self).copied()
    }

    #[inline]
    pub(super) fn of(kind: u16) -> Self {
        static TABLE: [Shape; KINDS] = SHAPES;
        TABLE[usize::from(kind)]
    }

    /// The number of ops that are executed as one, from `op` on, which has this shape.
    #[inline(always)]
    pub(super) fn length(self, op: &Op) -> usize {
        match self.action {
            Action::Shift { .. } => op.second.max(1) as usize,
            _ => 1 + usize::from(self.then.is_some()),
        }
    }
}

impl Action {
    /// Whether the fast path may have to stop before this action even though there is time left.
    #[inline(always)]
    pub(super) fn may_be_refused(self) -> bool {
        let is_memory = |mode| matches!(mode, Mode::Indexed | Mode::Increment);
        match self {
            Self::Double {
                source,
                destination,
                ..
            } => is_memory(source) || is_memory(destination),
            Self::Single { operand, .. } => is_memory(operand),
            Self::Step
            | Self::Arrive
            | Self::TestLoaded
            | Self::Push { .. }
            | Self::PushMultiple { .. }
            | Self::PopMultiple { .. }
            | Self::Transfer { .. } => true,
            _ => false,
        }
    }

    /// The flags that matter before this action, given those that matter after it. Wherever the
    /// fast path can stop, all do.
    pub(super) fn needs(self, after: Needed) -> Needed {
        match self {
            _ if self.may_be_refused() => Needed::All,
            Self::Double { op, .. } if op.flags().is_empty() => after,
            Self::Nothing
            | Self::Spill
            | Self::Single {
                op: SingleOp::Swpb, ..
            } => after,
            Self::Double {
                op: DoubleOp::Addc | DoubleOp::Subc,
                ..
            }
            | Self::Single {
                op: SingleOp::Rrc, ..
            }
            | Self::Rotate {
                op: RotateOp::Rrcm, ..
            } => Needed::Carry,
            Self::Double { .. }
            | Self::Single { .. }
            | Self::Shift { .. }
            | Self::Rotate { .. } => Needed::Nothing,
            Self::PutCarry if after != Needed::All => Needed::Nothing,
            _ => Needed::All,
        }
    }
}
