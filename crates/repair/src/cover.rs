//! Weighted hitting set: the cheapest places such that each of the given sets contains one of them.
//! That is NP-hard, so it is solved greedily and then improved by local search.

use crate::trace::Id;
use std::collections::{BTreeMap, BTreeSet};

/// The sets to hit. Each lists, in ascending order, the places of which at least one has to be
/// chosen, and is not empty.
pub(crate) type Needs = BTreeSet<Vec<Id>>;

pub(crate) fn cheapest(needs: &Needs, cost: &dyn Fn(Id) -> u64) -> BTreeSet<Id> {
    let needs = Vec::from_iter(needs);
    let mut meets: BTreeMap<Id, Vec<usize>> = BTreeMap::new();
    for (index, need) in needs.iter().enumerate() {
        need.iter()
            .for_each(|&place| meets.entry(place).or_default().push(index));
    }
    let mut cover = Cover {
        hits: vec![0; needs.len()],
        chosen: BTreeSet::new(),
        needs,
        meets,
        cost,
    };
    cover.complete(None);
    cover.prune();
    // Local search: try dropping each chosen place, and adding each place that meets several needs.
    // Keep a change if the cover gets cheaper, and repeat until none does.
    loop {
        let before = cover.total();
        for place in cover.chosen.clone() {
            cover.attempt(|it| {
                it.set(place, false);
                it.complete(Some(place))
            });
        }
        let shared = cover
            .meets
            .iter()
            .filter(|it| it.1.len() > 1)
            .map(|it| *it.0);
        for place in Vec::from_iter(shared) {
            if cover.could_pay(place) {
                cover.attempt(|it| {
                    it.set(place, true);
                    it.prune_but(Some(place));
                    true
                });
            }
        }
        if cover.total() == before {
            return cover.chosen;
        }
    }
}

struct Cover<'a> {
    needs: Vec<&'a Vec<Id>>,
    /// The needs that each place meets.
    meets: BTreeMap<Id, Vec<usize>>,
    cost: &'a dyn Fn(Id) -> u64,
    chosen: BTreeSet<Id>,
    /// For each need, the number of chosen places that meet it.
    hits: Vec<u32>,
}

impl Cover<'_> {
    fn total(&self) -> u64 {
        self.chosen.iter().map(|&it| (self.cost)(it)).sum()
    }

    fn set(&mut self, place: Id, is_chosen: bool) {
        let has_changed = if is_chosen {
            self.chosen.insert(place)
        } else {
            self.chosen.remove(&place)
        };
        for &need in self.meets[&place].iter().filter(|_| has_changed) {
            self.hits[need] = self.hits[need].wrapping_add_signed(if is_chosen { 1 } else { -1 });
        }
    }

    /// Whether adding `place` could lower the cost: it is not chosen, and costs less than all
    /// chosen places together.
    fn could_pay(&self, place: Id) -> bool {
        !self.chosen.contains(&place) && (self.cost)(place) < self.total()
    }

    /// Greedily meets the open needs with any place but `barred`, and returns whether it could.
    fn complete(&mut self, barred: Option<Id>) -> bool {
        while self.hits.contains(&0) {
            let mut gains: BTreeMap<Id, u64> = BTreeMap::new();
            let open = self.needs.iter().zip(&self.hits).filter(|it| *it.1 == 0);
            for &place in open
                .flat_map(|it| it.0.iter())
                .filter(|&&it| Some(it) != barred)
            {
                *gains.entry(place).or_default() += 1;
            }
            let price = |(&place, &gain): (&Id, &u64)| (self.cost)(place) as f64 / gain as f64;
            let Some((&best, _)) = gains.iter().min_by(|&a, &b| price(a).total_cmp(&price(b)))
            else {
                return false;
            };
            self.set(best, true);
        }
        true
    }

    fn prune(&mut self) {
        self.prune_but(None);
    }

    /// Drops the places that others make redundant, the costliest first. `kept` is never dropped.
    fn prune_but(&mut self, kept: Option<Id>) {
        let mut order = Vec::from_iter(self.chosen.iter().copied().filter(|&it| Some(it) != kept));
        order.sort_by_key(|&it| std::cmp::Reverse((self.cost)(it)));
        for place in order {
            if self.meets[&place].iter().all(|&need| self.hits[need] > 1) {
                self.set(place, false);
            }
        }
    }

    /// Keeps what `change` does, if that meets every need and costs less.
    fn attempt(&mut self, change: impl FnOnce(&mut Self) -> bool) {
        let (total, chosen, hits) = (self.total(), self.chosen.clone(), self.hits.clone());
        let is_whole = change(self);
        self.prune();
        if !is_whole || self.total() >= total {
            (self.chosen, self.hits) = (chosen, hits);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use brownout_units::hash_of;

    #[test]
    fn a_small_cover_is_within_a_tenth_of_the_best_by_brute_force() {
        const PLACES: u32 = 12;
        let mut misses = 0;
        for seed in 0..300u32 {
            let draw = |what: u32, index: u32, range: u32| {
                (hash_of(&(seed, what, index)) % u64::from(range)) as u32
            };
            // What lies between a read and a write is a range of the code, which may wrap round a loop.
            let places = |index| {
                let all = (0..=draw(0, index, 5)).map(|it| (it + draw(1, index, PLACES)) % PLACES);
                Vec::from_iter(BTreeSet::from_iter(all))
            };
            let (needs, cost) = (Needs::from_iter((0..6).map(places)), |it| {
                1 + u64::from(draw(2, it, 20))
            });
            let meets = |set: &BTreeSet<Id>| {
                needs
                    .iter()
                    .all(|need| need.iter().any(|it| set.contains(it)))
            };
            let total = |set: &BTreeSet<Id>| set.iter().map(|&it| cost(it)).sum::<u64>();
            let sets = (0..1u32 << PLACES)
                .map(|bits| (0..PLACES).filter(|it| bits >> it & 1 == 1).collect());
            let best = sets.filter(meets).map(|it| total(&it)).min().unwrap();
            let found = cheapest(&needs, &cost);
            assert!(meets(&found));
            misses += u32::from(total(&found) * 10 > best * 11);
        }
        assert_eq!(misses, 0);
    }
}
