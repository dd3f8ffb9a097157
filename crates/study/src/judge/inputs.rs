//! The verdict where inputs vary: a result is right if some continuous run has it.

use super::{Effects, Judge, Verdict, garbage};
use crate::outside::{self, Alibi};
use brownout_sim::Simulation;
use std::cell::LazyCell;

impl Judge {
    /// Judges `run`, which `ended` is at the end of.
    pub(super) fn verdict_on_its_inputs(&self, run: &Effects, ended: &Simulation) -> Verdict {
        let verdict = self.compare(run, &self.reference);
        if verdict.is_same() {
            return verdict;
        }
        // The likeliest is the one on the inputs that this run kept.
        let mut scenario = self.continuous.clone();
        scenario.world.replay(ended.world().committed_inputs());
        let (aligned, is_aligned) = self.with_spare(&scenario, |spare| {
            spare.finish();
            (Effects::of(spare), spare.world().replay_is_aligned())
        });
        let garbage = LazyCell::new(|| garbage::undefined_bits(self, &scenario, &aligned));
        let against_aligned = || self.compare_less(run, &aligned, &|| &garbage);
        // Its garbage is slow to find, so that waits for the alibi unless the config's own suggests some.
        let is_likely = (self.compare_less(run, &aligned, &|| self.own_garbage())).is_same();
        let alibi = match is_likely && against_aligned().is_same() {
            true => Alibi::Silent,
            false => outside::alibi(self, ended, run),
        };
        if let Alibi::Found(same) = alibi {
            return same;
        }
        match (against_aligned(), alibi) {
            (verdict @ Verdict::Same { .. }, _) | (verdict, Alibi::Refuted) => verdict,
            (_, Alibi::Unknown) => Verdict::Inconclusive(
                "the result differs, and too many inputs changed to tell whether that is why"
                    .into(),
            ),
            (Verdict::Differs(_) | Verdict::DiffersOrClock(_), _)
                if !is_aligned && !run.is_broken() =>
            {
                Verdict::Inconclusive(
                    "the result differs, but no continuous run reads the same inputs".into(),
                )
            }
            (verdict, _) => verdict,
        }
    }
}
