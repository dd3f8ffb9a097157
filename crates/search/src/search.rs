//! The search loop and its work list.
//!
//! Work is done in *strands*. A strand begins with one choice, and then follows default edges until
//! it ends or is covered. Its nodes may cover other states only once the strand is complete. So
//! every covered state is known to reach an end, or a cycle that the model allows.

use crate::graph::{Distance, Graph};
use crate::{Edge, Index, Locations, Model, Offer, Price, Target};
use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::rc::Rc;

/// How far a search got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Some paths without any failure are still unexplored.
    Nothing,
    /// Every path with up to this many failures was explored.
    Depth(u32),
    /// Every path was explored, with any number of failures.
    Closed,
}

/// What a search has done.
#[derive(Clone, Debug)]
pub struct Explored {
    /// How far the search got, not counting abandoned strands.
    pub reach: Reach,
    /// The strands that the model abandoned.
    pub abandoned: u64,
    /// The states that were explored.
    pub nodes: u64,
    /// The most failures on the path to any explored state.
    pub deepest: u32,
    /// What is live at the start.
    pub live_at_start: Locations,
}

/// All the offers of an edge.
type Offers<C> = Rc<[Offer<C>]>;

/// The priority of work: the number of choices on its path, and how many of those are failures.
/// Fewer choices come first, and then more failures.
type Level = (u32, Reverse<u32>);

/// Edges to explore from one node.
struct Work<C> {
    from: u32,
    /// A range of the node's offers, all at one price, or `None` for the default edge.
    offers: Option<(Offers<C>, Range<usize>)>,
    /// Whether the first edge has been followed before, so that its offers are queued already.
    is_repeat: bool,
}

/// One edge of a strand that is under way.
struct Taken<M: Model> {
    from: u32,
    flow: M::Flow,
    offers: Vec<Offer<M::Choice>>,
    inherits: Option<M::Flow>,
    /// The node that the edge leads to. If that node is a cover, also the locations in which the
    /// real target differs from it.
    to: Option<(u32, Locations)>,
}

struct Search<'a, M: Model> {
    model: &'a mut M,
    graph: Graph<M, Work<M::Choice>>,
    index: Index,
    queue: BTreeMap<Level, VecDeque<Work<M::Choice>>>,
    max_failures: u32,
    abandoned: u64,
}

/// Explores all that can follow `start`, with up to `max_failures` failures.
pub fn search<M: Model>(model: &mut M, start: M::State, max_failures: Option<u32>) -> Explored {
    let mut search = Search {
        model,
        graph: Graph::new(),
        index: Index::default(),
        queue: BTreeMap::new(),
        max_failures: max_failures.unwrap_or(u32::MAX),
        abandoned: 0,
    };
    let root = search.graph.add(start, Distance::default());
    search.enqueue(Work {
        from: root,
        offers: None,
        is_repeat: false,
    });
    let reach = search.run();
    let nodes = &search.graph.nodes;
    let failures = nodes.iter().map(|node| node.distance.failures);
    Explored {
        reach,
        abandoned: search.abandoned,
        nodes: nodes.len() as u64,
        deepest: failures.max().unwrap_or_default(),
        live_at_start: search.graph.node(root).live.clone(),
    }
}

impl<M: Model> Search<'_, M> {
    fn run(&mut self) -> Reach {
        let (mut reach, mut batches) = (Reach::Nothing, BTreeMap::new());
        loop {
            for work in self.graph.settle(self.model) {
                self.enqueue(work);
            }
            let Some(fewest) = self
                .queue
                .keys()
                .map(|&(_, Reverse(failures))| failures)
                .min()
            else {
                return Reach::Closed;
            };
            if let Some(depth) = fewest.checked_sub(1).filter(|&it| Reach::Depth(it) > reach) {
                reach = Reach::Depth(depth);
                self.model.completed(depth);
            }
            let mut levels = self.queue.keys().copied();
            let Some(level) = levels.find(|&(_, Reverse(failures))| failures <= self.max_failures)
            else {
                return reach;
            };
            // Settling the live sets may bring up cheaper work. Doubling the batch between
            // settlements keeps their total cost nearly linear.
            let batch = batches.entry(level).or_insert(1_u64);
            for _ in 0..std::mem::replace(batch, batch.saturating_mul(2)) {
                let Some(work) = self.queue.get_mut(&level).and_then(VecDeque::pop_front) else {
                    break;
                };
                if self.explore(work).is_none() {
                    return reach;
                }
            }
            self.queue.retain(|_, work| !work.is_empty());
        }
    }

    fn distance(&self, work: &Work<M::Choice>) -> Distance {
        let from = self.graph.node(work.from).distance;
        let offer = work.offers.as_ref().map(|(all, range)| &all[range.start]);
        offer.map_or(from, |offer| Distance {
            failures: from.failures + u32::from(offer.price == Price::Failure),
            choices: from.choices + u32::from(offer.price != Price::Free),
        })
    }

    fn level(&mut self, work: &Work<M::Choice>) -> &mut VecDeque<Work<M::Choice>> {
        let Distance { failures, choices } = self.distance(work);
        self.queue.entry((choices, Reverse(failures))).or_default()
    }

    fn enqueue(&mut self, work: Work<M::Choice>) {
        let is_free = |(all, range): &(Offers<M::Choice>, Range<usize>)| {
            all[range.start].price == Price::Free
        };
        let is_urgent = work.is_repeat || work.offers.as_ref().is_some_and(is_free);
        match self.graph.node(work.from).state {
            Some(_) if is_urgent => self.level(&work).push_front(work),
            Some(_) => self.level(&work).push_back(work),
            None => {}
        }
    }

    /// Explores the strand that begins with the first edge of `work`. Returns `None` if the model
    /// gave up.
    fn explore(&mut self, work: Work<M::Choice>) -> Option<()> {
        let first_new = self.graph.nodes.len() as u32;
        let (mut strand, is_abandoned) = self.follow(&work)?;
        if work.is_repeat {
            strand[0].offers.clear();
        }
        let is_root = work.offers.is_none() && !work.is_repeat;
        let new_nodes = if is_root { work.from } else { first_new }..self.graph.nodes.len() as u32;
        let mut offered = Vec::new();
        while let Some(mut taken) = strand.pop() {
            offered.push((taken.from, std::mem::take(&mut taken.offers)));
            self.enter(taken, strand.is_empty().then_some(&work));
        }
        if is_abandoned {
            self.abandoned += 1;
            for number in new_nodes {
                self.graph.nodes[number as usize].state = None;
            }
        } else {
            for number in new_nodes {
                (self.index).insert(self.model, number, |number| self.graph.entry(number));
            }
        }
        for (from, offers) in offered.into_iter().rev() {
            self.offer(from, offers);
        }
        Some(())
    }

    /// The edges of one strand, and whether it was abandoned.
    fn follow(&mut self, work: &Work<M::Choice>) -> Option<(Vec<Taken<M>>, bool)> {
        let (distance, mut from) = (self.distance(work), work.from);
        let mut choice = (work.offers.as_ref()).map(|(all, range)| &all[range.start].choice);
        let (mut strand, mut earlier, mut recurrent) = (Vec::new(), None, 0_u64);
        loop {
            if self.model.must_stop() {
                return None;
            }
            let Edge {
                flow,
                target,
                offers,
                inherits,
            } = self.model.follow(self.graph.entry(from).0, choice.take());
            let is_abandoned = matches!(target, Target::Abandoned);
            let (to, is_new) = match target {
                Target::State(state) => match self.cover(&state, distance, earlier) {
                    Some(cover) => (Some(cover), false),
                    None => (
                        Some((self.graph.add(state, distance), Locations::EMPTY)),
                        true,
                    ),
                },
                Target::End | Target::Abandoned => (None, false),
            };
            let next = to.as_ref().map(|&(number, _)| number).filter(|_| is_new);
            strand.push(Taken {
                from,
                flow,
                offers,
                inherits: inherits.filter(|_| is_new),
                to,
            });
            let Some(next) = next else {
                return Some((strand, is_abandoned));
            };
            from = next;
            // Brent's cycle detection: compare each state that may recur with the one at the last
            // power of two.
            if self.model.may_recur(self.graph.entry(from).0) {
                recurrent += 1;
                earlier = recurrent.is_power_of_two().then_some(from).or(earlier);
            }
        }
    }

    /// A node that covers `state`, or else the `earlier` node of the same strand if it is
    /// identical.
    fn cover(
        &self,
        state: &M::State,
        distance: Distance,
        earlier: Option<u32>,
    ) -> Option<(u32, Locations)> {
        let model = &*self.model;
        // A node that took more failures to reach is explored with fewer left, so it cannot cover
        // this state.
        let is_fit = |number| self.graph.node(number).distance.failures <= distance.failures;
        let entry = |number| self.graph.entry(number);
        self.index.find(model, state, entry, is_fit).or_else(|| {
            let number = earlier.filter(|_| model.may_recur(state))?;
            let (explored, _) = entry(number);
            let everything = Locations::from(0..u32::MAX);
            let is_alike = model.key(explored) == model.key(state);
            let differences = is_alike.then(|| model.differences(explored, state, &everything));
            Some((number, differences??))
        })
    }

    /// Adds an edge to the graph, once its target has a live set. `work` is given for the first
    /// edge of a strand: its later offers are then skipped or queued.
    fn enter(&mut self, taken: Taken<M>, work: Option<&Work<M::Choice>>) {
        let Taken { from, flow, to, .. } = taken;
        let mut repeat = Work {
            from,
            offers: work.and_then(|work| work.offers.clone()),
            is_repeat: true,
        };
        let mut skipped = Vec::new();
        if let Some((all, range)) = &mut repeat.offers {
            let live = to
                .as_ref()
                .map(|&(number, _)| &self.graph.node(number).live);
            let is_dead = |changes: &Range<u32>| live.is_none_or(|live| !live.meets_range(changes));
            let later = all[range.start + 1..range.end].iter();
            skipped.extend(later.map_while(|offer| offer.changes.clone().filter(is_dead)));
            let rest = range.start + 1 + skipped.len()..range.end;
            range.end = rest.start;
            if !rest.is_empty() {
                let rest = Work {
                    from,
                    offers: Some((all.clone(), rest)),
                    is_repeat: false,
                };
                self.level(&rest).push_front(rest);
            }
        }
        let Some((to, mut dead)) = to else {
            let live = self.model.live_before(&flow, &Locations::EMPTY);
            return self.graph.grow(from, live);
        };
        if !skipped.is_empty() {
            dead = dead.union(&skipped.into_iter().collect());
        }
        if let Some(flow) = taken.inherits {
            self.graph.link(self.model, (to, from), flow, None);
        }
        let condition = (!dead.is_empty()).then_some((dead, repeat));
        self.graph.link(self.model, (from, to), flow, condition);
    }

    fn offer(&mut self, from: u32, offers: Vec<Offer<M::Choice>>) {
        if offers.is_empty() {
            return;
        }
        let (all, mut start): (Rc<[_]>, _) = (offers.into(), 0);
        for alike in all.chunk_by(|a, b| a.price == b.price) {
            self.enqueue(Work {
                from,
                offers: Some((all.clone(), start..start + alike.len())),
                is_repeat: false,
            });
            start += alike.len();
        }
    }
}
