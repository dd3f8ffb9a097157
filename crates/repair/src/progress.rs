//! Checkpoints that make every interval fit a charge.
//!
//! Each segment of a run that is too long needs a place that saves. In a loop with short
//! iterations, such a place would save far too often, so countdowns are tried too, at several
//! spacings. The placement with the least expected overhead wins.

use crate::charge::Charge;
use crate::cover::{self, Needs};
use crate::hazards::Cuts;
use crate::trace::{Id, Recent, Traces};
use std::collections::{BTreeMap, BTreeSet};

/// The most new segments that one round looks at, and the rounds after which places are only added.
const MAX_SEGMENTS: usize = 64;
const FREE_ROUNDS: u32 = 8;

/// What a placement costs on the traces, and how long its intervals are.
pub(crate) struct Tally {
    /// The longest interval in any run, with its restore and its save.
    pub(crate) longest: u64,
    /// For each place, its number of saves and its total cycles in the run on continuous power.
    pub(crate) costs: BTreeMap<Id, (u64, u64)>,
    /// The sum of the squared lengths of that run's intervals.
    squares: f64,
}

impl Tally {
    /// `count_down` is the cycles of one pass of the countdown.
    pub(crate) fn of(traces: &Traces, cuts: &Cuts, count_down: u64) -> Self {
        let mut tally = Self {
            longest: 0,
            costs: BTreeMap::new(),
            squares: 0.0,
        };
        let (saves, steps) = (
            always_saving(traces, cuts),
            by_place(
                traces,
                cuts.countdown.1.iter().map(|(&id, &step)| (id, Some(step))),
            ),
        );
        for (number, run) in traces.runs.iter().enumerate() {
            let (mut length, mut left) = (0, cuts.countdown.0);
            let close = |length: u64, tally: &mut Self| {
                tally.longest = tally.longest.max(length);
                tally.squares += if number == 0 {
                    (length as f64).powi(2)
                } else {
                    0.0
                };
            };
            for (index, (step, _)) in run.steps().enumerate() {
                if step.begins_interval && index > 0 {
                    close(length + traces.own_price.0, &mut tally);
                    (length, left) = (traces.own_price.1, cuts.countdown.0);
                }
                let (place, mut is_due, mut cycles) =
                    (traces.place(step.place), saves[step.place as usize], 0);
                if let Some(by) = steps[step.place as usize] {
                    ((left, is_due), cycles) = (left.overflowing_sub(by), count_down);
                }
                cycles += place.save * u64::from(is_due);
                length += cycles;
                if cycles > 0 && number == 0 {
                    let cost = tally.costs.entry(step.place).or_default();
                    *cost = (cost.0 + u64::from(is_due), cost.1 + cycles);
                }
                if is_due {
                    close(length, &mut tally);
                    (length, left) = (place.restore, cuts.countdown.0);
                }
                length += u64::from(step.cycles);
            }
            close(length, &mut tally);
        }
        tally
    }

    /// The expected overhead in cycles: the saves plus re-execution. A failure strikes an interval
    /// in proportion to its length, and undoes half of it on average.
    fn overhead(&self, charge: Charge) -> f64 {
        self.costs.values().map(|it| it.1).sum::<u64>() as f64
            + self.squares / (2 * charge.mean) as f64
    }
}

fn by_place<T: Clone + Default>(traces: &Traces, values: impl Iterator<Item = (Id, T)>) -> Vec<T> {
    let mut all = vec![T::default(); traces.places.len()];
    values.for_each(|(id, value)| all[id as usize] = value);
    all
}

fn always_saving(traces: &Traces, cuts: &Cuts) -> Vec<bool> {
    by_place(
        traces,
        cuts.before.union(&cuts.inside).map(|&id| (id, true)),
    )
}

/// The cheapest places such that no more than `gap` cycles pass without one of them, or one that
/// `saves` already.
fn spaced(
    traces: &Traces,
    saves: &[bool],
    gap: u64,
    cost: &dyn Fn(Id) -> Option<u64>,
) -> BTreeSet<Id> {
    let (mut needs, mut kept, mut chosen) = (Needs::new(), BTreeSet::new(), BTreeSet::new());
    for round in 1.. {
        let (is_chosen, known) = (
            by_place(traces, chosen.iter().map(|&id| (id, true))),
            needs.len(),
        );
        for run in &traces.runs {
            let (mut recent, mut began, mut length) = (Recent::new(traces.places.len()), 0, 0);
            for (now, (step, _)) in (1..).zip(run.steps()) {
                recent.pass(step.place, now);
                if step.begins_interval
                    || saves[step.place as usize]
                    || is_chosen[step.place as usize]
                {
                    (began, length) = (now, 0);
                }
                length += u64::from(step.cycles);
                if length > gap && needs.len() < known + MAX_SEGMENTS {
                    let places =
                        BTreeSet::from_iter(recent.after(began).filter(|&it| cost(it).is_some()));
                    needs.extend((!places.is_empty()).then(|| Vec::from_iter(places)));
                    (began, length) = (now, 0);
                }
            }
        }
        if needs.len() == known {
            break;
        } else if round > FREE_ROUNDS {
            kept.clone_from(&chosen);
            needs.retain(|need| !need.iter().any(|it| kept.contains(it)));
        }
        chosen = &kept | &cover::cheapest(&needs, &|it| cost(it).unwrap_or(0));
    }
    chosen
}

/// For each of `counted`: the mean and the most cycles since the place before it that saves or
/// counts.
fn gaps(traces: &Traces, saves: &[bool], counted: &BTreeSet<Id>) -> BTreeMap<Id, [u64; 2]> {
    let (is_counted, mut all) = (
        by_place(traces, counted.iter().map(|&id| (id, true))),
        vec![(0, 0, 0); traces.places.len()],
    );
    for run in &traces.runs {
        let mut length = 0;
        for (step, _) in run.steps() {
            length *= u64::from(!step.begins_interval && !saves[step.place as usize]);
            if is_counted[step.place as usize] {
                let (count, sum, most) = all[step.place as usize];
                all[step.place as usize] = (count + 1, sum + length, length.max(most));
                length = 0;
            }
            length += u64::from(step.cycles);
        }
    }
    let of = |(count, sum, most): (u64, u64, u64)| [sum.div_ceil(count.max(1)), most];
    counted
        .iter()
        .map(|&id| (id, of(all[id as usize])))
        .collect()
}

/// `cuts`, with checkpoints added so that every interval fits `charge`. `None` if no placement that
/// was tried fits.
pub(crate) fn fit(
    traces: &Traces,
    cuts: &Cuts,
    charge: Charge,
    count_down: u64,
    mend: &dyn Fn(&mut Cuts),
) -> Option<Cuts> {
    if Tally::of(traces, cuts, count_down).longest <= charge.least {
        return Some(cuts.clone());
    }
    let places = || traces.places.iter().filter(|it| it.fits_before);
    let passes = places().map(|it| it.passes).sum::<u64>().max(1);
    let save = places().map(|it| it.passes * it.save).sum::<u64>() / passes;
    let costliest = places().map(|it| it.save + it.restore).max()?;
    let room = |price: u64| charge.least.saturating_sub(price);
    // Young's optimal checkpoint period, at which saves and re-execution cost the same.
    let best = (2.0 * save as f64 * charge.mean as f64).sqrt() as u64;
    let lengths = [
        room(costliest),
        room(2 * save),
        best.min(room(costliest)),
        room(2 * save) / 2,
    ];
    let (saves, mut tried) = (always_saving(traces, cuts), Vec::new());
    for length in BTreeSet::from(lengths)
        .into_iter()
        .filter(|&it| it > count_down)
    {
        let weight = |id: Id| traces.place(id).passes * 16 + 1;
        let fits = |id: Id| {
            traces.place(id).save + traces.place(id).restore + length <= charge.least + save
        };
        let cost = |id| {
            (traces.place(id).fits_before && fits(id)).then(|| weight(id) * traces.place(id).save)
        };
        tried.push(Cuts {
            before: &cuts.before | &spaced(traces, &saves, length, &cost),
            ..cuts.clone()
        });
        for gap in [length / 2, length / 5] {
            let cost = |id| {
                (traces.place(id).fits_countdown && fits(id))
                    .then(|| weight(id) * (count_down * 16 + traces.place(id).save / 16))
            };
            let gaps = gaps(traces, &saves, &spaced(traces, &saves, gap, &cost));
            let unit = length.div_ceil(u16::MAX.into());
            let longest = gaps
                .values()
                .map(|it| it[1] + count_down)
                .max()
                .unwrap_or(0);
            for kind in 0..2 {
                let step =
                    |cycles: u64| (cycles + count_down).div_ceil(unit).min(u16::MAX.into()) as u16;
                let from = (length.saturating_sub(longest) / unit) as u16;
                let countdown = (
                    from,
                    gaps.iter().map(|(&id, it)| (id, step(it[kind]))).collect(),
                );
                tried.push(Cuts {
                    countdown,
                    ..cuts.clone()
                });
            }
        }
    }
    tried.dedup();
    // Removing hazards takes most of the time, and seldom makes a placement cheaper. So try the
    // placements in order of estimated cost, and skip those that cannot win.
    let estimate = |cuts: Cuts| (Tally::of(traces, &cuts, count_down).overhead(charge), cuts);
    let mut tried = Vec::from_iter(tried.into_iter().map(estimate));
    tried.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut best = (f64::INFINITY, None);
    for (estimate, mut cuts) in tried {
        if estimate < best.0 {
            mend(&mut cuts);
            let tally = Tally::of(traces, &cuts, count_down);
            if tally.longest <= charge.least && tally.overhead(charge) < best.0 {
                best = (tally.overhead(charge), Some(cuts));
            }
        }
    }
    best.1
}
