//! A replay that has not come back to a continuous run, taken to its end on the readings that may follow.

use super::attempt::Spot;
use super::trial::Trial;
use crate::judge::{Effects, Verdict};
use crate::outside::choices::{self, Range, Sequences};
use brownout_sim::Scenario;

/// The most sequences of later readings that a doubtful state is tried with.
const MAX_FUTURES: usize = 256;

impl Trial<'_> {
    /// Whether the run from `spot` ends wrongly, for any values of the readings that are to come.
    pub(super) fn goes_wrong(&mut self, spot: &Spot, ranges: &[Range]) -> bool {
        let mut sequences = Sequences::new(ranges, MAX_FUTURES);
        let (mut held, mut is_first) = (Vec::new(), true);
        while let Some(pins) = sequences.next().or_else(|| held.pop()) {
            self.plain.resume(&spot.fork);
            self.plain.world_mut().attend_to_exchanges(false);
            pins.iter()
                .for_each(|&pin| self.plain.world_mut().override_reading(pin));
            self.plain.finish();
            self.runner.effort += 2 * self.plain.ledger().total().0 + 50_000;
            let world = &self.plain.world().clone();
            match self.judge.verdict(&self.plain) {
                Verdict::Same { .. } => {}
                Verdict::Differs(_) | Verdict::DiffersOrClock(_) => {
                    let witness = self.scenario(spot, choices::witness(world));
                    if !self.is_right_by_its_own_reference(&witness) {
                        self.witnesses.push(witness);
                        return true;
                    }
                }
                Verdict::Inconclusive(reason) if self.undecided.is_none() => {
                    self.undecided = Some((self.scenario(spot, choices::witness(world)), reason))
                }
                Verdict::Inconclusive(_) => {}
            }
            if held.is_empty() && choices::are_few(ranges, world, spot.world(), MAX_FUTURES) {
                sequences.extend(
                    &pins,
                    &choices::readings_since(world, spot.world(), MAX_FUTURES as u64),
                );
            } else if is_first {
                let readings =
                    |source| choices::count(world, source) - choices::count(spot.world(), source);
                for Range { source, values, .. } in ranges {
                    let hold =
                        |&it| vec![choices::held(*source, spot.world(), readings(*source), it)];
                    held.extend(values[1..values.len() - 1].iter().map(hold));
                }
                held.extend(choices::extremes(ranges, spot.world(), readings));
            }
            is_first = false;
        }
        false
    }

    /// Whether the run that has just ended has the result that continuous power gives on the
    /// readings of `witness`. Those include the abandoned ones, which the judge does not try.
    fn is_right_by_its_own_reference(&mut self, witness: &Scenario) -> bool {
        let run = Effects::of(&self.plain);
        self.plain.restart(&Scenario {
            world: witness.world.clone(),
            ..self.judge.continuous.clone()
        });
        self.plain.finish();
        (self.judge.compare(&run, &Effects::of(&self.plain))).is_same()
    }
}
