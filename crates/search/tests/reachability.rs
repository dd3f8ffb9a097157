//! The search against plain breadth-first reachability, on seeded random toy machines.

use brownout_search::{
    Edge, Explored, Location, Locations, Model, Offer, Price, Reach, States, Target, search,
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// The registers that outlive a failure come first.
const DURABLE: Location = 3;
const REGISTERS: Location = 5;

/// The location of the block that a reboot goes to.
const RESUME: Location = REGISTERS;

/// Registers count modulo this.
const VALUES: u8 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct State {
    block: u8,
    values: [u8; RESUME as usize + 1],
}

const START: State = State {
    block: 0,
    values: [0; _],
};

/// `target = sources + constant`. A commit is one that sets [`RESUME`].
#[derive(Clone, Debug)]
struct Assignment {
    target: Location,
    sources: Vec<Location>,
    constant: u8,
}

#[derive(Clone, Copy, Debug)]
enum Exit {
    Jump(u8),
    /// To the first block if the register has this value, and else to the second.
    Branch(Location, u8, [u8; 2]),
    /// To the first block, or as an alternative to the second.
    Either([u8; 2]),
    /// Shows a register to the outside, and jumps.
    Show(Location, u8),
    /// Shows one and ends. That is wrong if it has its highest value, on a machine that can be wrong.
    End(Location),
}

#[derive(Clone, Debug)]
struct Block {
    assignments: Vec<Assignment>,
    exit: Exit,
}

/// A block, and the value that it has shown.
type Sighting = (u8, u8);

#[derive(Clone, Copy)]
enum Choice {
    /// Power fails after so many assignments.
    Failure(usize),
    Alternative,
}

#[derive(Debug)]
struct Machine {
    blocks: Vec<Block>,
    can_be_wrong: bool,
}

impl Machine {
    fn new(seed: u64, can_be_wrong: bool) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let count = random.random_range(2..10);
        let blocks = (0..count).map(|number| Block::new(&mut random, number, count));
        Self {
            blocks: blocks.collect(),
            can_be_wrong,
        }
    }

    /// Where `choice` leads from `state`, and what is shown on the way.
    fn step(&self, mut state: State, choice: Option<Choice>) -> (Target<State>, Option<Sighting>) {
        let block = &self.blocks[usize::from(state.block)];
        for assignment in block.executed(choice) {
            let sources = assignment.sources.iter();
            let sum = sources.fold(assignment.constant, |sum, &source| {
                (sum + state.values[source as usize]) % VALUES
            });
            state.values[assignment.target as usize] = sum;
        }
        let value = |register: Location| state.values[register as usize];
        let values = state.values;
        let go = |block| Target::State(State { block, values });
        match (choice, block.exit) {
            (Some(Choice::Failure(_)), _) => {
                state.block = value(RESUME);
                state.values[DURABLE as usize..REGISTERS as usize].fill(0);
                (Target::State(state), None)
            }
            (_, Exit::Jump(next)) => (go(next), None),
            (_, Exit::Branch(register, wanted, next)) => {
                (go(next[usize::from(value(register) != wanted)]), None)
            }
            (_, Exit::Either(next)) => (go(next[usize::from(choice.is_some())]), None),
            (_, Exit::Show(register, next)) => (go(next), Some((state.block, value(register)))),
            (_, Exit::End(register)) => {
                let is_wrong = self.can_be_wrong && value(register) == VALUES - 1;
                let end = if is_wrong {
                    Target::Abandoned
                } else {
                    Target::End
                };
                (end, Some((state.block, value(register))))
            }
        }
    }

    /// For all that can be shown, and for a wrong end, the fewest failures that it takes.
    fn breadth_first(&self) -> (BTreeMap<Sighting, u32>, Option<u32>) {
        let (mut sightings, mut wrong) = (BTreeMap::new(), None);
        let (mut visited, mut open, mut failures) = (HashSet::new(), vec![START], 0);
        while !open.is_empty() {
            let mut after_failure = Vec::new();
            while let Some(state) = open.pop() {
                if !visited.insert(state) {
                    continue;
                }
                let length = self.blocks[usize::from(state.block)].assignments.len();
                let cuts = (0..=length).map(|done| Some(Choice::Failure(done)));
                for choice in cuts.chain([None, Some(Choice::Alternative)]) {
                    let (target, sighting) = self.step(state, choice);
                    if let Some(sighting) = sighting {
                        sightings.entry(sighting).or_insert(failures);
                    }
                    match (target, choice) {
                        (Target::State(next), Some(Choice::Failure(_))) => after_failure.push(next),
                        (Target::State(next), _) => open.push(next),
                        (Target::Abandoned, _) => wrong = wrong.or(Some(failures)),
                        (Target::End, _) => {}
                    }
                }
            }
            (open, failures) = (after_failure, failures + 1);
        }
        (sightings, wrong)
    }

    /// All that can be shown with up to `depth` failures.
    fn shows_within(&self, depth: Option<u32>) -> BTreeSet<Sighting> {
        let all = self.breadth_first().0.into_iter();
        let near = all.filter(|&(_, failures)| depth.is_none_or(|depth| failures <= depth));
        near.map(|(sighting, _)| sighting).collect()
    }
}

impl Block {
    fn new(random: &mut ChaCha8Rng, number: u8, count: u8) -> Self {
        // Most jumps go on to the next block, and the others make cycles.
        let next = [0.8, 0.2].map(|odds| match random.random_bool(odds) {
            true => (number + 1) % count,
            false => random.random_range(0..count),
        });
        let mut assignments = Vec::new();
        for _ in 0..random.random_range(0..4) {
            let sources = random.random_range(0..3);
            assignments.push(match random.random_range(0..=RESUME) {
                RESUME => Assignment {
                    target: RESUME,
                    sources: Vec::new(),
                    constant: next[0],
                },
                target => Assignment {
                    target,
                    sources: Vec::from_iter(
                        (0..sources).map(|_| random.random_range(0..REGISTERS)),
                    ),
                    constant: random.random_range(0..VALUES),
                },
            });
        }
        let register = random.random_range(0..REGISTERS);
        let exit = match random.random_range(0..8) {
            _ if number + 1 == count => Exit::End(register),
            0 | 1 => Exit::Jump(next[0]),
            2..5 => Exit::Branch(register, random.random_range(0..VALUES), [next[1], next[0]]),
            5 => Exit::Either(next),
            _ => Exit::Show(register, next[0]),
        };
        Self { assignments, exit }
    }

    fn executed(&self, choice: Option<Choice>) -> &[Assignment] {
        match choice {
            Some(Choice::Failure(done)) => &self.assignments[..done],
            _ => &self.assignments,
        }
    }

    /// A failure at its start and after each durable assignment, and any alternative.
    fn offers(&self, are_conditional: bool) -> Vec<Offer<Choice>> {
        let targets = (1..).zip(self.assignments.iter().map(|it| it.target));
        let durable = targets.filter(|(_, target)| !(DURABLE..REGISTERS).contains(target));
        // A commit also changes the block that a failure leads to, which is in no location.
        let later =
            durable.map(|(done, target)| (done, (target != RESUME).then_some(target..target + 1)));
        let failures = [(0, None)].into_iter().chain(later);
        let failures = failures.map(|(done, changes)| Offer {
            choice: Choice::Failure(done),
            price: Price::Failure,
            changes: changes.filter(|_| are_conditional),
        });
        let alternative = matches!(self.exit, Exit::Either(_)).then_some(Offer {
            choice: Choice::Alternative,
            price: Price::Alternative,
            changes: None,
        });
        failures.chain(alternative).collect()
    }
}

/// A machine as a model, which records what the search has made it do.
struct Toy<'a> {
    machine: &'a Machine,
    has_conditional_offers: bool,
    most_edges: u64,
    edges: u64,
    sightings: BTreeSet<Sighting>,
    /// Each depth that the search has called complete, with what had been shown by then.
    completed: Vec<(u32, BTreeSet<Sighting>)>,
}

impl<'a> Toy<'a> {
    fn new(machine: &'a Machine) -> Self {
        Self {
            machine,
            has_conditional_offers: true,
            most_edges: 1_000_000,
            edges: 0,
            sightings: BTreeSet::new(),
            completed: Vec::new(),
        }
    }

    fn searched(mut self, depth: Option<u32>) -> (Self, Explored) {
        let explored = search(&mut self, START, depth);
        (self, explored)
    }
}

impl States for Toy<'_> {
    type State = State;

    fn key(&self, state: &State) -> u64 {
        state.block.into()
    }

    fn value(&self, state: &State, location: Location) -> u64 {
        state.values[location as usize].into()
    }

    fn differences(&self, explored: &State, state: &State, live: &Locations) -> Option<Locations> {
        let differs = |&at: &Location| self.value(explored, at) != self.value(state, at);
        let found = Locations::from_iter((0..=RESUME).filter(differs));
        (!found.meets(live)).then_some(found)
    }
}

impl Model for Toy<'_> {
    type Choice = Choice;
    type Flow = (u8, Option<Choice>);

    fn follow(&mut self, state: &State, choice: Option<&Choice>) -> Edge<Self> {
        let (target, sighting) = self.machine.step(*state, choice.copied());
        self.edges += 1;
        self.sightings.extend(sighting);
        let block = &self.machine.blocks[usize::from(state.block)];
        Edge {
            flow: (state.block, choice.copied()),
            target,
            offers: match choice {
                None => block.offers(self.has_conditional_offers),
                Some(_) => Vec::new(),
            },
            inherits: None,
        }
    }

    fn live_before(&mut self, &(block, choice): &Self::Flow, after: &Locations) -> Locations {
        let block = &self.machine.blocks[usize::from(block)];
        let mut live = BTreeSet::from_iter(after.iter());
        match (choice, block.exit) {
            (Some(Choice::Failure(_)), _) => {
                live.retain(|&location| location < DURABLE);
                live.insert(RESUME);
            }
            (_, Exit::Branch(used, ..) | Exit::Show(used, _) | Exit::End(used)) => {
                live.insert(used);
            }
            (_, Exit::Jump(_) | Exit::Either(_)) => {}
        }
        for assignment in block.executed(choice).iter().rev() {
            if live.remove(&assignment.target) {
                live.extend(&assignment.sources);
            }
        }
        live.into_iter().collect()
    }

    fn may_recur(&self, _: &State) -> bool {
        true
    }

    fn completed(&mut self, depth: u32) {
        self.completed.push((depth, self.sightings.clone()));
    }

    fn must_stop(&mut self) -> bool {
        self.edges >= self.most_edges
    }
}

/// `BROWNOUT_SEEDS` multiplies their number, for a longer hunt.
fn machines(can_be_wrong: bool) -> impl Iterator<Item = (u64, Machine)> {
    let factor = std::env::var("BROWNOUT_SEEDS").map_or(1, |factor| factor.parse().unwrap());
    (0..1_000 * factor).map(move |seed| (seed, Machine::new(seed, can_be_wrong)))
}

#[test]
fn an_unbounded_search_closes_and_shows_just_what_is_reachable() {
    let mut depths = BTreeSet::new();
    for (seed, machine) in machines(false) {
        let (toy, explored) = Toy::new(&machine).searched(None);
        assert_eq!(explored.reach, Reach::Closed, "seed {seed}");
        assert_eq!(toy.sightings, machine.shows_within(None), "seed {seed}");
        depths.extend(machine.breadth_first().0.into_values());
    }
    assert!(depths.is_superset(&(0..5).collect()), "{depths:?}");
}

#[test]
fn a_bounded_search_shows_just_what_is_reachable_within_its_depth() {
    let mut reaches = BTreeSet::new();
    for (seed, machine) in machines(false) {
        for depth in 0..4 {
            let (toy, explored) = Toy::new(&machine).searched(Some(depth));
            let case = format!("seed {seed}, depth {depth}");
            assert!(explored.reach >= Reach::Depth(depth), "{case}");
            assert!(explored.deepest <= depth, "{case}");
            assert_eq!(toy.sightings, machine.shows_within(Some(depth)), "{case}");
            if explored.reach == Reach::Closed {
                assert_eq!(toy.sightings, machine.shows_within(None), "{case}");
            }
            reaches.insert(explored.reach);
        }
    }
    assert!(reaches.contains(&Reach::Depth(3)) && reaches.contains(&Reach::Closed));
}

#[test]
fn a_strand_is_abandoned_just_if_a_wrong_end_is_reachable() {
    let mut answers = BTreeSet::new();
    for (seed, machine) in machines(true) {
        let fewest = machine.breadth_first().1;
        for depth in [Some(0), Some(1), Some(2), None] {
            let is_wrong = fewest.is_some_and(|it| depth.is_none_or(|depth| it <= depth));
            let (_, explored) = Toy::new(&machine).searched(depth);
            assert_eq!(explored.abandoned > 0, is_wrong, "seed {seed}, {depth:?}");
        }
        answers.insert(fewest);
    }
    assert!(answers.is_superset(&[None, Some(0), Some(1), Some(2), Some(3)].into()));
}

#[test]
fn a_depth_is_called_complete_only_once_all_within_it_is_shown() {
    let mut reaches = BTreeSet::new();
    for (seed, machine) in machines(false) {
        let mut toy = Toy::new(&machine);
        toy.most_edges = 1 << (seed % 9);
        let (toy, explored) = toy.searched(None);
        let last = match explored.reach {
            Reach::Nothing => None,
            Reach::Depth(depth) => Some((Some(depth), &toy.sightings)),
            Reach::Closed => Some((None, &toy.sightings)),
        };
        let earlier = toy.completed.iter();
        for (depth, shown) in earlier.map(|it| (Some(it.0), &it.1)).chain(last) {
            assert!(
                shown.is_superset(&machine.shows_within(depth)),
                "seed {seed}, {depth:?}"
            );
        }
        assert!(toy.edges <= toy.most_edges, "seed {seed}");
        reaches.insert(explored.reach);
    }
    assert!(reaches.is_superset(&[Reach::Nothing, Reach::Depth(1), Reach::Closed].into()));
}

#[test]
fn conditional_offers_save_edges_and_hide_nothing() {
    let mut edges = [0, 0];
    for (seed, machine) in machines(false) {
        let toys = [true, false].map(|has_conditional_offers| {
            let toy = Toy {
                has_conditional_offers,
                ..Toy::new(&machine)
            };
            toy.searched(None).0
        });
        assert_eq!(toys[0].sightings, toys[1].sightings, "seed {seed}");
        edges = [0, 1].map(|index| edges[index] + toys[index].edges);
    }
    assert!(edges[0] < edges[1], "{edges:?}");
}
