//! Checkpoints that are taken once the charge is below a threshold.
//!
//! Where they fall depends on when the charge ends, so no two failure cycles share their past. Each
//! is run from before the threshold, which makes this search quadratic once FRAM has been written,
//! unless [`harmless_from`] settles the matter.

use super::convergence::Milestone;
use super::evidence::Suspect;
use super::points::Trail;
use super::search::Search;
use super::stretch::{Point, Stretch};
use super::survey::Survey;
use super::{CheckVerdict, Extent};
use crate::judge::Judge;
use brownout_sim::Fork;
use brownout_units::Cycles;

/// The cycle from which a first failure is known to be harmless.
///
/// Once the low part of a charge is longer than two intervals, a failure goes back to the last site,
/// just as it would with no threshold. That strategy is quick to check, and differs only in timing.
pub(super) fn harmless_from(judge: &Judge, survey: &Survey, extent: Extent) -> Cycles {
    let mut options = judge.setup.options().clone();
    let is_timeless = survey.peripherals_unused_from <= 1
        && !judge.reference.read_a_clock
        && !judge.continuous.world.inputs().depend_on_time();
    let has_only_sites = !options.strategy.when.is_anywhere() && !options.strategy.when.cuts;
    let below = options.strategy.when.below.take();
    let Some(share) = below.filter(|_| is_timeless && has_only_sites) else {
        return Cycles::NEVER;
    };
    let extent = Extent { depth: 1, ..extent };
    let checked = super::check(&options, &judge.continuous, extent, &|_, _| {}).ok();
    let longest = checked
        .filter(|checked| checked.verdict == CheckVerdict::Clean)
        .and_then(|checked| checked.coverage.longest_interval_cycles);
    // Twice that again, for the looks at the voltage.
    longest.map_or(Cycles::NEVER, |longest| {
        Cycles((4.0 * longest.0 as f64 / share) as u64)
    })
}

impl Search<'_> {
    /// Tries each failure cycle of the stretch from milestone `number`, with saves from `share` of
    /// the charge on. Saves make a run longer, so the last stretch has the cycles beyond it too.
    pub(super) fn threshold(
        &mut self,
        number: u32,
        stretch: &Stretch,
        share: f64,
        is_transparent: bool,
        targets: &[Milestone],
        trail: &mut Trail,
    ) {
        let survey = self.brief.survey;
        // Until the run does something that lasts, it makes no difference where a failure sends it.
        let unchanged_until = if self.brief.depth == 1 {
            number
        } else {
            survey.milestones
        };
        let is_known = is_transparent
            && survey
                .first_effect
                .is_none_or(|first| first > unchanged_until);
        let cycles = match (is_known, stretch.is_last) {
            (true, _) if number.is_power_of_two() || number == 0 => {
                stretch.ends.0.saturating_sub(1)..stretch.ends.0
            }
            (true, _) => return,
            (false, true) => stretch.begins.0..u64::MAX,
            (false, false) => stretch.begins.0..stretch.ends.0,
        };
        // A reserve can be reached before the threshold is.
        let has_reserve = self.brief.judge.setup.options().strategy.when.low_voltage;
        let share = if has_reserve { 1.0 } else { share };
        let harmless_from = self.brief.harmless_from;
        for cycle in cycles
            .map(Cycles)
            .take_while(|&cycle| cycle < harmless_from)
        {
            let high_until = Cycles((cycle.0 as f64 * (1.0 - share)) as u64);
            let later = survey
                .landmarks
                .partition_point(|landmark| landmark.machine().now() < high_until);
            if !self.fail_from(
                &survey.landmarks[later.saturating_sub(1)],
                cycle,
                targets,
                trail,
            ) {
                return;
            }
        }
    }

    /// Tries each failure cycle of the run from `boot`.
    pub(super) fn threshold_from(&mut self, boot: &Fork, targets: &[Milestone], trail: &mut Trail) {
        let mut cycle = boot.machine().now() + Cycles(1);
        while self.fail_from(boot, cycle, targets, trail) {
            cycle += Cycles(1);
        }
    }

    /// Says whether later cycles are worth trying.
    fn fail_from(
        &mut self,
        from: &Fork,
        cycle: Cycles,
        targets: &[Milestone],
        trail: &mut Trail,
    ) -> bool {
        // Each try is dear, and one anomaly shows after most checkpoints.
        let is_fatal = |suspect: &Suspect| matches!(suspect, Suspect::Restore(_));
        if self.evidence.convictions.keys().any(is_fatal) {
            self.evidence.is_masked = true;
            return false;
        }
        self.replayer.effort += (cycle - from.machine().now()).0 * 2;
        if self.is_spent() || !self.replayer.fail(from, cycle, &[]) {
            return false;
        }
        let checkpoint = self.replayer.simulation.checkpoint();
        let suspect = Suspect::Restore(checkpoint.map(|checkpoint| checkpoint.site));
        self.follow_failure(from, Point { cycle, write: None }, suspect, targets, trail);
        true
    }
}
