//! Seeded random loops with a checkpoint in each turn. Their writes after reads are often harmless, or
//! do harm only in a late turn.

use crate::program::*;
use brownout_isa::{Condition, DoubleOp, Operand};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const TURNS: u32 = 5;

fn place(random: &mut ChaCha8Rng) -> Operand {
    let places = [at(KEPT), at(KEPT), at(KEPT + 2), at(SCRATCH), r(10), r(11)];
    *places.choose(random).unwrap()
}

fn statement(random: &mut ChaCha8Rng, program: &mut Program, is_nested: bool) {
    use DoubleOp::*;
    let (source, target) = (place(random), place(random));
    match random.random_range(0..if is_nested { 6 } else { 9 }) {
        0 | 1 => _ = program.mov(r(9), target),
        2 => _ = program.op(Bis, r(9), target),
        3..6 => {
            _ = program.op(
                *[Mov, Mov, Bis, Add].choose(random).unwrap(),
                source,
                target,
            )
        }
        6 => {
            program.op(Cmp, r(9), source);
            program.unless(Condition::Zero, |it| statement(random, it, true));
        }
        _ => {
            program.op(Cmp, n(random.random_range(1..=3)), r(9));
            program.unless(Condition::NotZero, |it| statement(random, it, true));
        }
    }
}

pub fn program(seed: u64) -> Program {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut program = Program::new(SRAM_STACK);
    program.start();
    for place in [r(10), r(11), at(SCRATCH)] {
        program.mov(n(0), place);
    }
    program.repeat(r(9), TURNS, |it| {
        it.checkpoint();
        for _ in 0..random.random_range(2..=5) {
            statement(&mut random, it, false);
        }
    });
    program.checkpoint().add(at(SCRATCH), r(10)).exit(r(10));
    program
}
