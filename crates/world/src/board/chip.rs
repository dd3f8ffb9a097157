//! The [`Chip`] trait that every kind of chip implements, and the events that chips report.

use super::contents::{Change, Contents};
use crate::{Label, Port, Source, World};
use brownout_units::Time;
use dyn_clone::DynClone;
use std::ops::Range;

/// One chip on SPI or I2C. Its [socket](super::socket) keeps its wiring, and the time for which it is busy.
pub(super) trait Chip: DynClone + Send + Sync {
    /// Called when the chip's select falls, or when it acknowledges the I2C address that is `block`
    /// above its first.
    fn begin(&mut self, block: u16, context: &mut Context);

    /// Receives the master's byte and returns the reply. An I2C master that reads sends `None`.
    fn transfer(&mut self, byte: Option<u8>, context: &mut Context) -> u8;

    /// Called when the chip's select rises, or at an I2C stop.
    fn end(&mut self, _context: &mut Context) {}

    /// Called when the chip stops being busy.
    fn finish(&mut self, _context: &mut Context) {}

    /// Called when the program ends by itself.
    fn conclude(&mut self, _context: &mut Context) {}

    /// Drops the chip's volatile state. `tear_seed` decides what an unfinished change leaves.
    fn lose_power(&mut self, tear_seed: u64);

    /// A hash of all its state.
    fn fingerprint(&self) -> u64;

    /// Its memory, if it is one.
    fn contents(&self) -> Option<&Contents> {
        None
    }
}

dyn_clone::clone_trait_object!(Chip);

/// What a chip can see during a call, and what it reports back.
pub(super) struct Context<'a> {
    pub world: &'a mut World,
    pub label: Label,
    /// Its bus.
    pub port: Port,
    pub time: Time,
    pub is_busy: bool,
    pub is_powered_separately: bool,
    /// Set by the chip: it is busy for this long from now on.
    pub work: Option<Time>,
    /// Set by the chip: it has begun this action on these bytes of its memory.
    pub change: Option<(&'static str, Range<u32>)>,
    /// Set by the chip: the input that its reply comes from.
    pub input: Option<Source>,
}

/// What a chip replies when it does not drive the line.
pub(super) const SILENT: u8 = 0xff;

impl Context<'_> {
    /// Reports that the chip has begun `change`, which takes `duration`.
    pub fn begin_change(&mut self, change: &Change, duration: Time) {
        (self.change, self.work) = (Some((change.action, change.bytes.clone())), Some(duration));
    }

    /// Reports that the firmware has sent something that is not modelled.
    pub fn refuse(&mut self, what: &str) {
        self.world.doubt(format!(
            "`{}` was sent {what}, which is not modelled",
            self.label
        ));
    }
}

/// The last change to a chip's memory before a failure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LastChange {
    /// The chip.
    pub chip: Label,
    /// What it was doing, such as `erasing`.
    pub action: &'static str,
    /// To which bytes.
    pub bytes: Range<u32>,
    /// When it began.
    pub began: Time,
    /// Whether the failure has cut it short.
    pub is_torn: bool,
}

/// The first read of a byte that a failure has torn. The byte keeps the value that is read.
#[derive(Clone, Copy, Debug)]
pub struct TornRead {
    /// The chip.
    pub source: Source,
    /// The number of such reads before this one.
    pub index: u64,
    /// What was read.
    pub value: u8,
    /// The bits that could have been anything.
    pub bits: u8,
}

/// An event in a chip's set-up: a register is set, or the chip is used although a failure has reset
/// that register.
#[derive(Clone, Copy, Debug)]
pub struct SetUp {
    /// The register.
    pub register: Label,
    /// For a use: the value that the program left in the register, and the value that is there.
    pub lost: Option<(u32, u32)>,
}

/// One thing that happens to a chip.
#[derive(Clone, Copy, Debug)]
pub struct Traffic {
    /// The chip.
    pub chip: Label,
    /// When.
    pub time: Time,
    /// What.
    pub what: Transaction,
}

/// The parts of a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transaction {
    /// The chip is selected, or acknowledges its address.
    Begin,
    /// It is sent one byte and replies with another. On I2C there is only one of the two.
    Byte(Option<u8>, Option<u8>),
    /// It is no longer selected.
    End,
    /// It is busy up to this time.
    Busy(Time),
}
