//! What is known of the registers and the stack frame before one instruction.
//!
//! Everything is relative to the entry of the running function, whichever that is.

use crate::value::Value;
use brownout_isa::{Register, RegisterSet, Width};

/// r4 to r15, in a form that the compiler unrolls.
pub(crate) fn general() -> impl Iterator<Item = Register> {
    (4..16).map(Register::new)
}

/// Where a register has been pushed. Each register has one slot at a time; a second push of it is
/// an ordinary store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Empty,
    At {
        offset: i16,
        width: Width,
        /// Whether the slot holds the value that the register had on entry.
        pristine: bool,
    },
    /// Paths disagree, so any read of the stack may see the saved value.
    Mixed,
}

impl Slot {
    fn join(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (
                Self::At { offset, width, .. },
                Self::At {
                    offset: o,
                    width: w,
                    ..
                },
            ) if (offset, width) == (o, w) => Self::At {
                offset,
                width,
                pristine: false,
            },
            _ => Self::Mixed,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Frame {
    values: [Value; 16],
    pub(crate) slots: [Slot; 16],
    /// Whether an address in the frame has been taken, so that any load may read any of it.
    pub(crate) exposed: bool,
    /// Whether each of the two words at the entry SP has been written.
    pub(crate) overwritten: [bool; 2],
}

impl Frame {
    pub(crate) fn on_entry() -> Self {
        let mut frame = Self::unknown();
        for register in general() {
            frame.set(register, Value::Entry(register));
        }
        frame.set(Register::SP, Value::Stack(0));
        frame.exposed = false;
        frame
    }

    pub(crate) fn unknown() -> Self {
        Self {
            values: [Value::Opaque; 16],
            slots: [Slot::Empty; 16],
            exposed: true,
            overwritten: [false; 2],
        }
    }

    pub(crate) fn get(&self, register: Register) -> Value {
        match register {
            Register::PC | Register::SR => Value::Computed,
            _ => self.values[register.index()],
        }
    }

    pub(crate) fn set(&mut self, register: Register, value: Value) {
        if register == Register::SP || RegisterSet::GENERAL.contains(register) {
            self.values[register.index()] = value;
        }
    }

    pub(crate) fn sp(&self) -> Value {
        self.get(Register::SP)
    }

    /// The registers that may no longer hold what they did on entry.
    pub(crate) fn changed(&self) -> RegisterSet {
        general()
            .filter(|&r| self.get(r) != Value::Entry(r))
            .collect()
    }

    /// Forgets the values of these registers, except for those that the function has not changed.
    pub(crate) fn forget(&mut self, registers: RegisterSet) {
        for register in (registers & self.changed()).registers() {
            self.set(register, self.get(register).join(Value::Opaque));
        }
    }

    pub(crate) fn slots_where(&self, test: impl Fn(Slot) -> bool) -> RegisterSet {
        general().filter(|r| test(self.slots[r.index()])).collect()
    }

    /// Merges another path to the same instruction. Returns whether that changed anything.
    pub(crate) fn join(&mut self, other: &Self) -> bool {
        let mut changed = join_each(&mut self.values, &other.values, Value::join);
        changed |= join_each(&mut self.slots, &other.slots, Slot::join);
        changed |= join_each(&mut self.overwritten, &other.overwritten, |a, b| a || b);
        changed |= other.exposed && !self.exposed;
        self.exposed |= other.exposed;
        changed
    }
}

fn join_each<T: Copy + Eq>(own: &mut [T], other: &[T], join: impl Fn(T, T) -> T) -> bool {
    let mut changed = false;
    for (own, &other) in own
        .iter_mut()
        .zip(other)
        .filter(|(own, other)| *own != *other)
    {
        let joined = join(*own, other);
        changed |= std::mem::replace(own, joined) != joined;
    }
    changed
}
