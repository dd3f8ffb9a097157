//! Terms against numbers, on seeded random sequences of operations.

use super::{Facts, Guard, Guards, Range, Term, TermDiff, Terms, View};
use crate::solver::{Answer, Effort, solve};
use crate::work::Work;
use brownout_isa::{Condition, DoubleOp, Flags, Numbers, RotateOp, SingleOp, Values, Width, alu};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashMap;

/// A term, with the number that it stands for.
type Pair = (Term, u32);

/// Unknowns, and what instructions have made of them.
struct Computation<'t> {
    terms: &'t Terms,
    random: ChaCha8Rng,
    unknowns: Vec<Pair>,
    words: Vec<Pair>,
    truths: Vec<Pair>,
    flags: (Flags<Term>, Flags),
}

impl<'t> Computation<'t> {
    fn new(terms: &'t Terms, seed: u64, steps: u32) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut number = || random.random::<u32>() >> random.random_range(12..32);
        let mut unknown = |_| {
            let (value, other) = (number(), number());
            let (spread, known) = (number(), number() & number());
            let range = Range::new(
                value.saturating_sub(spread),
                value + other,
                !value & known,
                value & known,
            );
            (terms.choice(range.unwrap()), value)
        };
        let unknowns = Vec::from_iter((0..3).map(&mut unknown));
        let numbers = [0, 1, 0xff, 0xffff, 0x8000, number()].map(|it| (Term::Known(it), it));
        let flags = (Flags::unpacked(terms, Term::Known(0)), Flags::default());
        let mut this = Self {
            terms,
            random,
            words: [&unknowns[..], &numbers].concat(),
            unknowns,
            truths: Vec::new(),
            flags,
        };
        (0..steps).for_each(|_| this.step());
        this
    }

    fn step(&mut self) {
        let (terms, random, (flags, known)) = (self.terms, &mut self.random, self.flags);
        let [(a, x), (b, y)] = [(); 2].map(|()| *self.words.choose(random).unwrap());
        let (width, condition) = (
            *Width::ALL.choose(random).unwrap(),
            *Condition::ALL.choose(random).unwrap(),
        );
        let (holds, is_true) = (
            condition.holds(terms, flags),
            condition.holds(Numbers, known),
        );
        self.truths.push((holds, is_true.into()));
        let (ours, theirs) = match random.random_range(0..9) {
            0 => {
                return self
                    .words
                    .push((terms.select(holds, a, b), if is_true { x } else { y }));
            }
            1 => {
                return self.words.push((
                    terms.with_byte(terms.masked(a, 0xffff), 1, terms.byte(b, 0)),
                    x & 0xff | (y & 0xff) << 8,
                ));
            }
            2 => {
                return self.words.push((
                    terms.times(terms.byte(a, 0), terms.byte(b, 0)),
                    (x & 0xff) * (y & 0xff),
                ));
            }
            3 => {
                let (op, width) = (
                    *SingleOp::ALL.choose(random).unwrap(),
                    width.max(Width::Word),
                );
                (
                    alu::single(terms, op, width, a, flags),
                    alu::single(Numbers, op, width, x, known),
                )
            }
            4 => {
                let (op, count) = (
                    *RotateOp::ALL.choose(random).unwrap(),
                    random.random_range(1..=4),
                );
                (
                    alu::rotate(terms, op, width, count, a, flags),
                    alu::rotate(Numbers, op, width, count, x, known),
                )
            }
            _ => {
                let op = *DoubleOp::ALL.choose(random).unwrap();
                (
                    alu::double(terms, op, width, a, b, flags),
                    alu::double(Numbers, op, width, x, y, known),
                )
            }
        };
        self.words.extend([
            (ours.value, theirs.value),
            (ours.flags.packed(terms), theirs.flags.packed(Numbers)),
        ]);
        self.flags = (ours.flags, theirs.flags);
    }

    fn all(&self) -> impl Iterator<Item = Pair> {
        self.words.iter().chain(&self.truths).copied()
    }

    fn evaluate(&self, root: Term) -> u32 {
        let mut values = FxHashMap::from_iter(self.unknowns.iter().copied());
        for term in self
            .terms
            .cone([root], 0, View::History)
            .into_iter()
            .map(Term::Node)
        {
            let (op, mut operands) = (self.terms.op(term).unwrap(), [0; 3]);
            for (slot, operand) in operands.iter_mut().zip(op.operands(View::History)) {
                *slot = operand.known().unwrap_or_else(|| values[&operand]);
            }
            values.entry(term).or_insert_with(|| op.apply(operands));
        }
        root.known().unwrap_or_else(|| values[&root])
    }
}

fn is_in(value: u32, range: Range) -> bool {
    (range.low..=range.high).contains(&value)
        && value & range.zeros == 0
        && !value & range.ones == 0
}

#[test]
fn a_range_lists_just_the_values_that_fit_it() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for _ in 0..5_000 {
        let [low, high, zeros, ones] = [(); 4].map(|()| random.random_range(0..64));
        let wanted = Range {
            low,
            high,
            zeros: zeros & ones >> 1,
            ones: ones & zeros << 2 & 63,
        };
        let range = Range::new(low, high, wanted.zeros, wanted.ones);
        let values = Vec::from_iter(range.into_iter().flat_map(Range::values));
        assert_eq!(
            values,
            Vec::from_iter((0..64).filter(|&it| is_in(it, wanted)))
        );
    }
}

#[test]
fn each_term_has_the_value_that_numbers_give_and_a_range_that_holds_it() {
    for seed in 0..3_000 {
        let terms = Terms::default();
        let computation = Computation::new(&terms, seed, 10);
        for (term, value) in computation.all() {
            assert_eq!(computation.evaluate(term), value, "seed {seed}");
            assert!(is_in(value, terms.range(term)), "seed {seed}");
        }
    }
}

#[test]
fn what_a_branch_shows_never_rules_out_the_run_that_took_it() {
    let mut narrowed = 0;
    for seed in 0..3_000 {
        let (terms, mut facts) = (Terms::default(), Facts::default());
        let computation = Computation::new(&terms, seed, 8);
        for &(truth, value) in &computation.truths {
            assert!(facts.assume(truth, value, &terms), "seed {seed}");
        }
        for &(term, value) in &computation.words {
            assert!(
                is_in(value, terms.range(facts.apply(term, &terms))),
                "seed {seed}"
            );
            narrowed += u32::from(facts.apply(term, &terms) != term);
        }
    }
    assert!(narrowed > 500, "{narrowed}");
}

#[test]
fn the_solver_finds_the_value_of_each_term_and_no_other() {
    let (work, effort) = (
        Work::new(u64::MAX, &|| false),
        Effort {
            trials: 0,
            ..Effort::INTERVAL
        },
    );
    for seed in 0..400 {
        let terms = &Terms::default();
        let computation = Computation::new(terms, seed, 8);
        let differs = |(term, value): Pair| terms.differs(term, Term::Known(value));
        let (is_other, is_wrong) = (
            terms.any(computation.unknowns.iter().copied().map(differs)),
            terms.any(computation.all().map(differs)),
        );
        assert!(
            matches!(
                solve(
                    terms,
                    terms.and(terms.negate(is_other), is_wrong),
                    effort,
                    &work
                ),
                Answer::Never
            ),
            "seed {seed}"
        );
        let Answer::When(model) = solve(terms, terms.negate(is_wrong), effort, &work) else {
            panic!("seed {seed} has a solution");
        };
        assert_eq!(
            model.evaluate(terms, &[is_wrong], View::Interval),
            [0],
            "seed {seed}"
        );
    }
}

#[test]
fn terms_that_differ_are_never_taken_to_be_alike() {
    for seed in 0..300 {
        let terms = Terms::default();
        let (computation, mut diff) = (Computation::new(&terms, seed, 12), TermDiff::new(&terms));
        for ((a, x), (b, y)) in computation
            .all()
            .flat_map(|a| computation.all().map(move |b| (a, b)))
            .step_by(7)
        {
            assert_eq!(
                computation.evaluate(diff.differs(a, b)),
                u32::from(x != y),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn guards_have_the_truth_of_the_formulas_that_they_are_built_from() {
    for seed in 0..500 {
        let terms = Terms::default();
        let (mut computation, mut guards) =
            (Computation::new(&terms, seed, 10), Guards::new(&terms));
        let mut all = Vec::from_iter(
            computation
                .truths
                .iter()
                .map(|&(truth, value)| (guards.with(Guard::ALWAYS, truth), value)),
        );
        for _ in 0..20 {
            let [(a, x), (b, y)] = [(); 2].map(|()| *all.choose(&mut computation.random).unwrap());
            let (both, either, is_free) = (
                guards.and(a, b),
                guards.or(a, b),
                |it| matches!(it, Term::Node(index) if index % 2 == 0),
            );
            let loose = guards.loosened(both, &is_free);
            assert_eq!(
                [both, either].map(|it| computation.evaluate(guards.term(it))),
                [x & y, x | y]
            );
            assert!(y == 0 || computation.evaluate(guards.given(a, b)) == x);
            assert!(computation.evaluate(guards.term(loose)) >= x & y);
            all.extend([(both, x & y), (either, x | y)]);
        }
    }
}
