//! Seeded random programs, about as often correct under failures as not.

use crate::program::*;
use brownout_isa::{Condition, DoubleOp, Instruction, Operand, Register, Width};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

struct Generator {
    random: ChaCha8Rng,
    subroutine: Option<u32>,
    /// How often a statement may read what it or a later one writes in FRAM.
    risk: f64,
}

impl Generator {
    fn register(&mut self) -> Operand {
        r(self.random.random_range(10..=12))
    }

    fn kept(&mut self, for_reading: bool) -> Operand {
        // With no risk taken, the first two words are only read and the others only written.
        let is_free = self.random.random_bool(self.risk);
        let word = if is_free {
            self.random.random_range(0..4)
        } else {
            self.random.random_range(0..2) + 2 * u32::from(!for_reading)
        };
        at(KEPT + 2 * word)
    }

    fn source(&mut self) -> Operand {
        match self.random.random_range(0..6) {
            0 | 1 => n(self.random.random_range(0..6)),
            2 => self.register(),
            3 => at(SCRATCH),
            _ => self.kept(true),
        }
    }

    fn statement(&mut self, program: &mut Program, nesting: u32) {
        use DoubleOp::*;
        let source = self.source();
        match self
            .random
            .random_range(0..if nesting < 2 { 12 } else { 9 })
        {
            0 | 1 => {
                _ = program.op(
                    *[Mov, Add, Xor].choose(&mut self.random).unwrap(),
                    source,
                    self.register(),
                )
            }
            2 => _ = program.add(source, at(SCRATCH)),
            3 | 4 => _ = program.mov(source, self.kept(false)),
            5 => {
                let op = if self.random.random_bool(self.risk) {
                    *[Add, Bis, And].choose(&mut self.random).unwrap()
                } else {
                    Bis
                };
                program.op(op, n(self.random.random_range(1..8)), self.kept(false));
            }
            6 => {
                let byte =
                    at(self.kept(false).address().unwrap().0 + self.random.random_range(0..2));
                program.emit(Instruction::double(Mov, Width::Byte, self.register(), byte));
            }
            7 | 8 => _ = program.checkpoint(),
            9 => {
                let condition = *[Condition::Zero, Condition::Carry]
                    .choose(&mut self.random)
                    .unwrap();
                program
                    .op(Cmp, source, self.kept(true))
                    .unless(condition, |program| self.block(program, 2, 2));
            }
            10 if nesting == 0 => {
                program.repeat(r(9), 2, |program| {
                    self.block(program, 3, 1);
                    // A stray return may come here with garbage in the counter. That should not
                    // take longer than the brute-force search waits.
                    program.op(And, n(3), r(9));
                });
            }
            _ => _ = self.subroutine.map(|subroutine| program.call(subroutine)),
        }
    }

    fn block(&mut self, program: &mut Program, most: u32, nesting: u32) {
        for _ in 0..self.random.random_range(1..=most) {
            self.statement(program, nesting);
        }
    }
}

/// A program of at most `statements` statements, with its stack in SRAM or in FRAM.
pub fn program(seed: u64, statements: u32) -> Program {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut program = Program::new(if random.random_bool(0.3) {
        FRAM_STACK
    } else {
        SRAM_STACK
    });
    let risk = *[0.0, 0.15, 0.5].choose(&mut random).unwrap();
    let mut generator = Generator {
        random,
        subroutine: None,
        risk,
    };
    let subroutine = program.here();
    // r8 is never set, so this saves garbage, as a compiler's prologue does.
    program.emit(Instruction::push(Width::Word, r(8)));
    generator.block(&mut program, 3, 2);
    program
        .emit(Instruction::pop(Width::Word, Register::new(8)))
        .ret();
    generator.subroutine = Some(subroutine);
    program
        .start()
        .mov(n(1), r(10))
        .mov(n(2), r(11))
        .mov(n(0), r(12))
        .mov(n(0), at(SCRATCH));
    generator.block(&mut program, statements, 0);
    generator.block(&mut program, statements, 0);
    program
        .add(r(10), r(11))
        .add(at(SCRATCH), r(11))
        .add(r(12), r(11))
        .exit(r(11));
    program
}
