//! Decides whether a condition can hold, by trying random values first and then SAT.

mod circuit;
mod sat;

use crate::values::{Name, Op, Range, Term, Terms, View};
use crate::work::{self, Work};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashMap;

/// How much work to put into one question.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    pub(crate) view: View,
    pub(crate) trials: u32,
    /// The most conflicts that the SAT solver may have. With 0, it is not used.
    pub(crate) conflicts: u64,
}

impl Effort {
    /// For the many small questions about one interval.
    pub(crate) const INTERVAL: Self = Self {
        view: View::Interval,
        trials: 16,
        conflicts: 20_000,
    };
}

pub(crate) enum Answer {
    Never,
    When(Model),
    Unknown,
}

/// Values for the free terms of a question. Any other free term has the least value of its range.
#[derive(Default)]
pub(crate) struct Model(FxHashMap<u32, u32>);

/// Some terms and all their operands, in an order in which they can be evaluated.
struct Program {
    nodes: Vec<u32>,
    /// For each node: its operation, its range, and the slots of its operands unless it is free.
    steps: Vec<(Op, Range, Option<[usize; 3]>)>,
    /// The value of each node, followed by the constants.
    slots: Vec<u32>,
}

impl Program {
    fn new(terms: &Terms, roots: impl IntoIterator<Item = Term>, view: View) -> Self {
        let nodes = terms.cone(roots, 0, view);
        let mut program = Self {
            steps: Vec::new(),
            slots: vec![0; nodes.len()],
            nodes,
        };
        for place in 0..program.nodes.len() {
            let term = Term::Node(program.nodes[place]);
            let (op, mut slots) = (terms.op(term).expect("it is a node"), None);
            for (index, operand) in op.operands(view).enumerate() {
                slots.get_or_insert([0; 3])[index] = program.slot(operand);
            }
            program.steps.push((op, terms.range(term), slots));
        }
        program
    }

    fn slot(&mut self, term: Term) -> usize {
        match term {
            Term::Node(index) => self.nodes.binary_search(&index).expect("it is in the cone"),
            Term::Known(value) => {
                self.slots.push(value);
                self.slots.len() - 1
            }
        }
    }

    fn run(&mut self, mut free: impl FnMut(u32, Op, Range) -> u32) {
        for (place, &(op, range, slots)) in self.steps.iter().enumerate() {
            self.slots[place] = match slots {
                Some(slots) => op.apply(slots.map(|it| self.slots[it])),
                None => free(self.nodes[place], op, range),
            };
        }
    }

    /// The values that the free terms have been given.
    fn model(&self) -> Model {
        let free = (0..self.steps.len()).filter(|&place| self.steps[place].2.is_none());
        Model(
            free.map(|place| (self.nodes[place], self.slots[place]))
                .collect(),
        )
    }
}

impl Model {
    /// Whether the question depended on this free term.
    pub(crate) fn has(&self, term: Term) -> bool {
        matches!(term, Term::Node(index) if self.0.contains_key(&index))
    }

    pub(crate) fn evaluate(&self, terms: &Terms, roots: &[Term], view: View) -> Vec<u32> {
        let mut program = Program::new(terms, roots.iter().copied(), view);
        program.run(|node, _, range| self.0.get(&node).copied().unwrap_or(range.low));
        let slots = Vec::from_iter(roots.iter().map(|&root| program.slot(root)));
        slots.into_iter().map(|slot| program.slots[slot]).collect()
    }
}

/// A random value of `range`, biased towards its two ends.
fn draw(range: Range, random: &mut ChaCha8Rng) -> u32 {
    match random.random_range(0..16) {
        0 => range.low,
        1 => range.high,
        _ => range
            .next_from(random.random_range(range.low..=range.high))
            .unwrap_or(range.high),
    }
}

/// Whether `goal` can hold.
pub(crate) fn solve(terms: &Terms, goal: Term, effort: Effort, work: &Work) -> Answer {
    match goal {
        Term::FALSE => return Answer::Never,
        Term::Known(_) => return Answer::When(Model::default()),
        Term::Node(_) if work.is_spent() => return Answer::Unknown,
        Term::Node(_) => {}
    }
    let mut program = Program::new(terms, [goal], effort.view);
    let (size, root) = (program.steps.len() as u64, program.slot(goal));
    let mut random = ChaCha8Rng::seed_from_u64(size);
    work.spend(size * work::TERM);
    for trial in (0..effort.trials).take_while(|_| !work.is_spent()) {
        // Only the first chosen failure happens, so later trials make failures rarer in order to
        // reach later intervals.
        let rarity = 2 << (12 * trial / effort.trials);
        program.run(|_, op, range| match op {
            Op::Unknown(Name::Failure(_)) => (random.random_range(0..rarity) == 0).into(),
            _ => draw(range, &mut random),
        });
        work.spend(size * work::EVALUATION);
        if program.slots[root] == 1 {
            return Answer::When(program.model());
        }
    }
    match effort.conflicts {
        0 => Answer::Unknown,
        conflicts => sat::solve(&program, root, conflicts, work),
    }
}
