//! Checkpoints that were prepared before. A loop takes the same few over and over.

use crate::{Checkpoint, Occasion};
use brownout_units::{Address, Span};

const SLOTS: usize = 256;

/// All that decides what a checkpoint holds and costs, but for what the mechanisms add.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Situation {
    pub(crate) pc: Address,
    pub(crate) sp: Address,
    /// What the return slot holds, if the checkpoint was called for.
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

/// What one [`Plan`](crate::Plan) has lately prepared. It only saves time.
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
