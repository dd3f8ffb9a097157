//! The cheapest place for a checkpoint in a loop or a function.
//!
//! A place costs the words that it saves times the weight of its block. Only places that every
//! iteration, or every call, passes through can bound the work between two checkpoints.

use crate::{BlockInstruction, Function, Loop};
use brownout_isa::{Register, RegisterSet};

/// What a checkpoint holds beside PC: SP, the live registers and perhaps SR.
pub(crate) fn saved(live: RegisterSet, control_bits: bool) -> RegisterSet {
    let saved = (live & RegisterSet::GENERAL) | Register::SP;
    if control_bits || live.intersects(RegisterSet::FLAGS) {
        saved | Register::SR
    } else {
        saved
    }
}

impl BlockInstruction {
    /// The registers that a checkpoint before it holds, beside PC.
    pub fn saved(&self) -> RegisterSet {
        saved(self.live, self.control_bits)
    }
}

impl Function {
    /// The cheapest instruction among those that every call runs before it leaves the function.
    pub fn cheapest_place(&self) -> &BlockInstruction {
        let blocks = self.blocks.iter().enumerate();
        let exits = blocks.filter(|(_, block)| block.returns || !block.departures.is_empty());
        self.cheapest_between(0, exits.map(|(index, _)| index).rev())
    }

    /// The cheapest instruction among those that every iteration of one of its loops runs.
    pub fn cheapest_place_in(&self, cycle: &Loop) -> &BlockInstruction {
        self.cheapest_between(cycle.header, cycle.latches.iter().copied().rev())
    }

    /// The cheapest instruction on every path from `first` to any of `lasts`, which `first`
    /// dominates. Takes linear time if `lasts` is in descending order.
    fn cheapest_between(
        &self,
        first: usize,
        lasts: impl Iterator<Item = usize>,
    ) -> &BlockInstruction {
        let common = lasts.reduce(|mut a, mut b| {
            while a != b {
                // A block comes after its dominators.
                let later = if a > b { &mut a } else { &mut b };
                *later = self.blocks[*later].dominator.unwrap_or(first);
            }
            a
        });
        self.dominators(common.unwrap_or(first))
            .take_while(|&index| index >= first)
            .map(|index| &self.blocks[index])
            .flat_map(|block| block.steps.iter().map(move |step| (block.weight(), step)))
            .min_by_key(|(weight, step)| {
                (
                    weight.saturating_mul(1 + step.saved().len() as u64),
                    step.address,
                )
            })
            .map_or(&self.blocks[first].steps[0], |(_, step)| step)
    }
}
