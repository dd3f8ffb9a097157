//! Compares the memory of the chips on the board, as part of a result.

use super::Judge;
use super::effects::Effects;
use crate::finding::Difference;
use brownout_units::hash_of;
use brownout_world::{Contents, Label, World};

/// The compared addresses at which `ours` differs from `theirs`, or may differ because it is torn.
fn differing<'a>(
    judge: &'a Judge,
    chip: Label,
    [ours, theirs]: [&'a Contents; 2],
) -> impl Iterator<Item = u32> {
    ours.differences(theirs)
        .filter(move |&at| judge.setup.compares_byte(chip, at))
}

impl Judge {
    /// The first compared byte of each chip that differs from `reference`. A torn byte could hold
    /// anything, so it counts as different.
    pub(super) fn chip_differences(
        &self,
        run: &Effects,
        reference: &Effects,
    ) -> Vec<(Label, Difference)> {
        let chips = run.chips.iter().zip(&reference.chips);
        let differences = chips.filter_map(|(&(chip, ref ours), (_, theirs))| {
            let at = differing(self, chip, [ours, theirs]).next()?;
            let actual = match ours.torn_bits(at) {
                0 => format!("{:#04x}", ours.byte(at)),
                _ => "torn".into(),
            };
            let (what, continuous) = (
                format!("the byte at {at:#06x} of {chip}"),
                format!("{:#04x}", theirs.byte(at)),
            );
            Some((
                chip,
                Difference {
                    what,
                    actual,
                    continuous,
                },
            ))
        });
        differences.collect()
    }

    /// Whether the memory of any chip is compared.
    pub fn compares_chips(&self) -> bool {
        self.continuous
            .world
            .board()
            .memories()
            .any(|it| self.setup.compares_chip(it.0))
    }

    /// A hash of the compared bytes in `world`.
    pub fn chip_digest(&self, world: &World) -> u64 {
        let memories = world
            .board()
            .memories()
            .zip(self.continuous.world.board().memories());
        memories.filter(|it| self.setup.compares_chip(it.0.0)).fold(
            0,
            |hash, ((chip, now), (_, first))| {
                let changed = differing(self, chip, [now, first]);
                changed.fold(hash, |hash, at| {
                    hash_of(&(hash, chip, at, now.byte(at), now.torn_bits(at)))
                })
            },
        )
    }
}
