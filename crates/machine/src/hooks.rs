//! Hooks that see the machine's accesses, and can change or hold them.

use crate::{Cpu, Machine};
use brownout_isa::{Instruction, Width};
use brownout_units::{Address, Cycles, Span};

/// The direction of an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    /// From memory.
    Read,
    /// To memory.
    Write,
}

/// Who makes an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Agent {
    /// An instruction, or the host on its behalf.
    Cpu,
    /// The entry to an interrupt.
    Interrupt,
    /// The DMA controller.
    Dma,
    /// The flash controller.
    Flash,
    /// The low-energy accelerator.
    Lea,
}

/// One byte or word on the bus. A 20-bit value is two words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// The address, which is even for a word, and never in a mirror.
    pub address: Address,
    /// `Byte` or `Word`.
    pub width: Width,
    /// The instruction that makes it, or that is next if the CPU does not.
    pub pc: Address,
    /// For a write, the earliest failure cycle at which it still takes effect. For a read, the
    /// start of the instruction.
    pub cycle: Cycles,
    /// Who makes it.
    pub by: Agent,
}

impl Access {
    /// The bytes touched.
    #[inline]
    pub fn span(&self) -> Span {
        Span::new(self.address, self.width.bytes())
    }
}

/// A write that has yet to *land*, which is to take effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Write {
    /// Where, and by whom.
    pub access: Access,
    /// The value to write.
    pub value: u16,
}

impl Write {
    /// The write without its value and its time.
    pub fn place(&self) -> (Span, Address, Agent) {
        (self.access.span(), self.access.pc, self.access.by)
    }
}

/// An access of an instruction that the fast path has yet to complete. Its cycle is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pending {
    /// Where, and by which instruction.
    pub access: Access,
    /// What memory holds.
    pub old: u16,
    /// What it will hold afterwards.
    pub new: u16,
}

/// The kinds of access that a watch is for; combine them with `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Watch(u8);

impl Watch {
    /// Reads, though not fetches.
    pub const READ: Self = Self(1 << AccessKind::Read as u8);
    /// Writes.
    pub const WRITE: Self = Self(1 << AccessKind::Write as u8);

    pub(crate) fn kinds(self) -> impl Iterator<Item = AccessKind> {
        let kinds = [AccessKind::Read, AccessKind::Write].into_iter();
        kinds.filter(move |&kind| self.0 & (1 << kind as u8) != 0)
    }
}

impl std::ops::BitOr for Watch {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What a hook wants done after an access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reaction {
    /// Drop both watches on the bytes touched.
    pub unwatch: bool,
    /// Give [`Stop::Attention`](crate::Stop::Attention) after this instruction.
    pub attention: bool,
}

/// Sees watched accesses under `run`, and all accesses and instructions under `step`.
///
/// The `Cpu` is always as it was before the instruction.
pub trait Hooks {
    /// A read, whose value may be replaced.
    fn read(&mut self, _access: Access, _value: &mut u16, _cpu: &Cpu) -> Reaction {
        Reaction::default()
    }

    /// A write that is about to land.
    fn write(&mut self, _access: Access, _old: u16, _new: u16, _cpu: &Cpu) -> Reaction {
        Reaction::default()
    }

    /// An instruction that is about to begin.
    fn instruction(&mut self, _pc: Address, _instruction: &Instruction, _cpu: &Cpu) {}

    /// Whether these are a runtime's hooks, so that [`holds`](Self::holds) is worth asking.
    fn intercepts(&self) -> bool {
        false
    }

    /// A runtime's view of a read of writable memory, which comes before any watch. Says whether it
    /// wants attention.
    fn intercept_read(&mut self, _access: Access, _value: &mut u16) -> bool {
        false
    }

    /// A runtime's view of a write. Returns whether to hold it back. The step's later writes are
    /// then held too, and no watch sees them before
    /// [`Machine::release_one`](crate::Machine::release_one). The host's writes cannot be held.
    fn holds(&mut self, _write: Write, _old: u16) -> bool {
        false
    }

    /// A runtime's view of a whole instruction on the fast path, in place of
    /// [`intercept_read`](Self::intercept_read) and [`holds`](Self::holds). Returns the cycles that
    /// the runtime adds, which have to be none or fewer than `spare`. `None` leaves the instruction
    /// to the stepper, which shows its reads again.
    fn track(&mut self, _reads: &[Pending], _writes: &[Pending], _spare: Cycles) -> Option<Cycles> {
        None
    }

    /// Deals with a stop without leaving the fast path, and returns whether it has. If so, it has
    /// marked the arrival in the CPU. It may [skip](Machine::skip) cycles and [begin an
    /// interval](Machine::begin_interval), but may change nothing else.
    fn pass_stop(&mut self, _machine: &mut Machine) -> bool {
        false
    }
}

impl Hooks for () {}
