//! The parts that a strategy is made of.

mod backups;
mod device;
mod opaque;
mod privileged;
mod program;

pub use backups::Backups;
pub use device::{Act, Device, Host, PowerFailed};
pub use opaque::{Custom, Refusal};
pub(crate) use opaque::{Hook, Opaque};
pub(crate) use privileged::{Hold, Participation, Privileged};
pub(crate) use program::Facts;
pub use program::{Loop, Program, Superblock, UnknownPlace};

use brownout_machine::{Pending, Write};
use brownout_units::{Address, Span, hash_of};
use std::hash::Hash;
use std::ops::Range;

/// One part of a checkpoint strategy: a policy that says when to save, a way to protect memory, or
/// both.
///
/// Every method has a default, which either does nothing or takes a checkpoint. Addresses are those
/// of the device, and times are in cycles.
///
/// A mechanism's fields stand for variables in FRAM: they outlast a failure, unless
/// [`lose_power`](Self::lose_power) clears them. A hook takes no time except in [`Device::spend`],
/// so power can fail only there and between hooks. The same calls must have the same effects, so a
/// mechanism may keep no state outside its fields.
#[allow(unused_variables, reason = "the names document the arguments")]
pub trait Mechanism: State + Send + Sync {
    /// Lists the places and the memory accesses for which the hooks are to be called. This is
    /// called before any run of `program`.
    ///
    /// # Errors
    /// If the program lacks a place or a variable that it needs.
    fn wants(&mut self, program: &Program) -> Result<Wants, UnknownPlace> {
        Ok(Wants::default())
    }

    /// The cycles until the next call of [`on_timer`](Self::on_timer), counted from the last
    /// checkpoint, failure or such call. They include the firmware and the hooks that interrupt it,
    /// but not sleep.
    fn period(&self) -> Option<u64> {
        None
    }

    /// The volts at which [`on_threshold`](Self::on_threshold) is called: once in each charge, and
    /// again for any lower value.
    fn threshold(&self) -> Option<f64> {
        None
    }

    /// Filters the accesses that [`wants`](Self::wants) asked for. If this returns false, no hook
    /// is called for `access`, and it costs nothing.
    fn hears(&self, access: &Access) -> bool {
        true
    }

    /// Called before the firmware executes the instruction at one of the wanted places.
    fn at_place(&mut self, device: &mut Device) -> Result<Decision, PowerFailed> {
        Ok(Decision::Save)
    }

    /// Called when the [`period`](Self::period) is over.
    fn on_timer(&mut self, device: &mut Device) -> Result<Decision, PowerFailed> {
        Ok(Decision::Save)
    }

    /// Called when the supply has fallen to the [`threshold`](Self::threshold).
    fn on_threshold(&mut self, device: &mut Device) -> Result<Decision, PowerFailed> {
        Ok(Decision::SaveAndSleep)
    }

    /// Called after an instruction has read wanted memory, and before any of its wanted writes
    /// takes effect.
    fn after_read(&mut self, device: &mut Device, access: &Access) -> Result<(), PowerFailed> {
        Ok(())
    }

    /// Called before a wanted write takes effect. The write takes one cycle if nothing is spent
    /// here. If this saves, the write is part of the checkpoint, and the hook is called for it
    /// again.
    fn before_write(
        &mut self,
        device: &mut Device,
        access: &Access,
    ) -> Result<Decision, PowerFailed> {
        Ok(Decision::Continue)
    }

    /// Called after a wanted write has taken effect.
    fn after_write(&mut self, device: &mut Device, access: &Access) -> Result<(), PowerFailed> {
        Ok(())
    }

    /// The cycles that the hooks would spend on a wanted access, if they would do nothing else.
    /// Only built-in mechanisms can answer, since `check` does not test this against the hooks.
    #[doc(hidden)]
    fn flat_cost(&self, access: &Access) -> Option<FlatCost> {
        None
    }

    /// Called when a save begins. [`Device::include`] adds memory to the checkpoint.
    fn before_save(&mut self, device: &mut Device) -> Result<(), PowerFailed> {
        Ok(())
    }

    /// Called when the checkpoint becomes the valid one. Its effects are atomic with the commit.
    fn commit(&mut self) {}

    /// Called after a commit, before the firmware goes on, unless power fails in between.
    fn after_save(&mut self, device: &mut Device) -> Result<(), PowerFailed> {
        Ok(())
    }

    /// Called when power fails.
    fn lose_power(&mut self) {}

    /// Called at every power-up, the first included, before any checkpoint is restored.
    fn recover(&mut self, device: &mut Device) -> Result<(), PowerFailed> {
        Ok(())
    }

    /// Called when the firmware starts from reset, with no checkpoint to resume from.
    fn start(&mut self) {}

    /// The most cycles that the hooks add to the next instruction and to a save after it. A
    /// strategy with `low-voltage` keeps them in reserve.
    fn longest_save(&self) -> u64 {
        0
    }

    /// The bytes of FRAM that the mechanism uses now. The default is every byte that it has ever
    /// backed up.
    fn fram_bytes(&self) -> Option<u64> {
        None
    }
}

/// The answer of [`Mechanism::flat_cost`].
#[doc(hidden)]
pub struct FlatCost(pub(crate) u64);

/// What `check` needs in order to fork a run, and to tell whether two are in the same state. Any
/// type that is `Clone` and `Hash` has it.
pub trait State {
    /// A copy of the mechanism.
    fn duplicate(&self) -> Box<dyn Mechanism>;

    /// A hash of all the state that the mechanism's hooks depend on.
    fn fingerprint(&self) -> u64;
}

impl<T: Mechanism + Clone + Hash + 'static> State for T {
    fn duplicate(&self) -> Box<dyn Mechanism> {
        Box::new(self.clone())
    }

    fn fingerprint(&self) -> u64 {
        hash_of(self)
    }
}

/// The places and the memory accesses for which a mechanism's hooks are called.
#[derive(Clone, Debug, Default)]
pub struct Wants {
    /// The addresses of instructions, for [`Mechanism::at_place`].
    pub places: Vec<u32>,
    /// The memory for [`Mechanism::after_read`].
    pub reads: Vec<Range<u32>>,
    /// The memory for [`Mechanism::before_write`] and [`Mechanism::after_write`].
    pub writes: Vec<Range<u32>>,
}

/// What a hook wants to happen next. If mechanisms disagree, the variant that is listed later wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decision {
    /// The firmware goes on.
    #[default]
    Continue,
    /// A checkpoint is taken.
    Save,
    /// A checkpoint is taken, and the device sleeps until the supply is back at its on voltage, or
    /// fails.
    SaveAndSleep,
}

/// One byte or word that is read or written, by an instruction, an interrupt or DMA.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub(crate) raw: brownout_machine::Access,
    pub(crate) is_write: bool,
    /// For a write, the value before it and the value written.
    pub(crate) old: u16,
    pub(crate) new: u16,
}

impl Access {
    /// The addresses of the bytes accessed.
    pub fn bytes(&self) -> Range<u32> {
        range_of(self.span())
    }

    /// The address of the instruction that makes the access. For an interrupt or DMA, that of the
    /// next instruction.
    pub fn pc(&self) -> u32 {
        self.raw.pc.0
    }

    /// Whether it is a write.
    pub fn is_write(&self) -> bool {
        self.is_write
    }

    pub(crate) fn read(raw: brownout_machine::Access) -> Self {
        Self {
            raw,
            is_write: false,
            old: 0,
            new: 0,
        }
    }

    pub(crate) fn write(write: Write, old: u16) -> Self {
        Self {
            raw: write.access,
            is_write: true,
            old,
            new: write.value,
        }
    }

    pub(crate) fn pending(it: &Pending, is_write: bool) -> Self {
        Self {
            raw: it.access,
            is_write,
            old: it.old,
            new: it.new,
        }
    }

    pub(crate) fn span(&self) -> Span {
        self.raw.span()
    }

    pub(crate) fn word(&self) -> Address {
        Address(self.raw.address.0 & !1)
    }
}

fn range_of(span: Span) -> Range<u32> {
    span.start.0..span.end().0
}

/// The part of `bytes` that is within the address space.
fn span_of(bytes: &Range<u32>) -> Span {
    let [start, end] = [bytes.start, bytes.end].map(|it| Address(it.min(Address::SPACE)));
    Span::between(start, end.max(start))
}
