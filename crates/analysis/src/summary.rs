//! What the rest of a function may do, from one instruction until it returns.
//!
//! It is a fact about an instruction, not about a function, so tail calls and shared epilogues need
//! nothing special. Every field only grows.

use brownout_isa::{RegisterSet, Width};

/// The kinds of return that can be reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Returns {
    /// RET.
    pub(crate) near: bool,
    /// RETA.
    pub(crate) far: bool,
    /// RETI.
    pub(crate) interrupt: bool,
    /// The host returns, in whichever way it was called.
    pub(crate) host: bool,
}

impl Returns {
    pub(crate) fn any(self) -> bool {
        self != Self::default()
    }

    /// Whether each of these returns pops exactly what a call of this width pushes.
    pub(crate) fn suit(self, call: Width) -> bool {
        let other = if call == Width::Address {
            self.near
        } else {
            self.far
        };
        !other && !self.interrupt
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Summary {
    pub(crate) returns: Returns,
    /// The registers that may not hold their values from entry when it returns.
    pub(crate) clobbers: RegisterSet,
    /// Control may go where the analysis cannot follow, here or in a callee.
    pub(crate) lost: bool,
    /// How many bytes it may touch from the entry SP upwards: return address and arguments.
    pub(crate) reach: u8,
    /// How many of those it may write.
    pub(crate) write_reach: u8,
    /// It takes the address of something in its own frame.
    pub(crate) exposes_frame: bool,
    /// It may touch any of its caller's frame.
    pub(crate) exposes_caller: bool,
    /// It sets bits in the word at the entry SP, which in a handler is the stacked SR.
    pub(crate) sets_stacked_bits: bool,
    /// The control bits of SR that it or a callee may set.
    pub(crate) sets_status: u8,
}

impl Summary {
    /// The largest `reach`. Anything beyond it sets `exposes_caller` instead, which keeps the
    /// lattice short.
    pub(crate) const MAX_REACH: u8 = 64;

    pub(crate) fn join(self, other: Self) -> Self {
        let (a, b) = (self.returns, other.returns);
        Self {
            returns: Returns {
                near: a.near || b.near,
                far: a.far || b.far,
                interrupt: a.interrupt || b.interrupt,
                host: a.host || b.host,
            },
            clobbers: self.clobbers | other.clobbers,
            lost: self.lost || other.lost,
            reach: self.reach.max(other.reach),
            write_reach: self.write_reach.max(other.write_reach),
            exposes_frame: self.exposes_frame || other.exposes_frame,
            exposes_caller: self.exposes_caller || other.exposes_caller,
            sets_stacked_bits: self.sets_stacked_bits || other.sets_stacked_bits,
            sets_status: self.sets_status | other.sets_status,
        }
    }
}
