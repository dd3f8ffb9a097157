//! A cache of prepared checkpoints, since a loop takes the same few over and over.

use crate::{Checkpoint, Occasion};
use brownout_units::{Address, Span};

const SLOTS: usize = 256;

/// The cache key: everything that decides what a checkpoint holds and costs, except what the
/// mechanisms add.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Situation {
    pub(crate) pc: Address,
    pub(crate) sp: Address,
    /// The return address on top of the stack, if the firmware called for the checkpoint.
    pub(crate) return_slot: u32,
    pub(crate) heap: Span,
    pub(crate) peripheral_words: u32,
    pub(crate) occasion: Occasion,
}

impl Situation {
    pub(crate) fn return_address(self) -> Option<Address> {
        (self.occasion == Occasion::Call).then_some(Address(self.return_slot % Address::SPACE))
    }
}

/// The checkpoints that one [`Plan`](crate::Plan) has recently prepared. The cache affects only
/// speed.
pub struct CheckpointCache(Box<[Option<Box<Prepared>>; SLOTS]>);

type Prepared = (Situation, Checkpoint);

impl Default for CheckpointCache {
    fn default() -> Self {
        Self(Box::new([const { None }; SLOTS]))
    }
}

impl CheckpointCache {
    /// The checkpoint for `situation`, which `prepare` makes if it is not there.
    #[inline(always)]
    pub(crate) fn find(
        &mut self,
        situation: Situation,
        prepare: impl Fn() -> Checkpoint,
    ) -> &Checkpoint {
        let place = situation.pc.index() + situation.return_slot as usize;
        let slot = &mut self.0[(place + 7 * situation.sp.index()) / 2 % SLOTS];
        slot.take_if(|known| known.0 != situation);
        &slot
            .get_or_insert_with(|| Box::new((situation, prepare())))
            .1
    }
}
