//! Seeded random programs that read a two-valued input, and store, branch and index by it.

use crate::program::*;
use brownout_isa::{Condition, DoubleOp, Instruction, Operand, Register, Width};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub const P1IN: u32 = 0x200;

struct Generator {
    random: ChaCha8Rng,
    /// The function that is the input, if it is not a pin.
    sense: Option<u32>,
    /// How many more readings the program may make.
    readings: u32,
    /// Whether it may read FRAM, and so have a write-after-read.
    reads_fram: bool,
}

impl Generator {
    fn register(&mut self) -> Operand {
        r(self.random.random_range(10..=11))
    }

    fn kept(&mut self) -> Operand {
        at(KEPT + 2 * self.random.random_range(0..3))
    }

    fn source(&mut self) -> Operand {
        match self.random.random_range(0..5) {
            0 | 1 => n(self.random.random_range(0..4)),
            2 if self.reads_fram => self.kept(),
            3 => at(SCRATCH),
            _ => self.register(),
        }
    }

    fn read(&mut self, program: &mut Program, into: Operand) {
        self.readings -= 1;
        match self.sense {
            Some(sense) => program.call(sense).mov(r(12), into),
            None => {
                let test = Instruction::double(DoubleOp::Bit, Width::Byte, n(1), at(P1IN));
                program
                    .emit(test)
                    .mov(n(0), into)
                    .op(DoubleOp::Addc, n(0), into)
            }
        };
    }

    fn statement(&mut self, program: &mut Program, is_nested: bool) {
        let (source, register) = (self.source(), self.register());
        match self.random.random_range(0..if is_nested { 8 } else { 12 }) {
            0 if self.readings > 0 => self.read(program, register),
            0..=2 => _ = program.mov(source, self.kept()),
            3 => _ = program.add(source, register),
            4 => _ = program.mov(register, at(SCRATCH)),
            5 if self.reads_fram => _ = program.op(DoubleOp::Bis, register, self.kept()),
            5..=7 => _ = program.checkpoint(),
            8 => {
                let element = Operand::Indexed(Register::new(9), KEPT as i32 - 0x10000);
                program
                    .mov(register, r(9))
                    .op(DoubleOp::And, n(1), r(9))
                    .add(r(9), r(9))
                    .mov(source, element);
            }
            _ => {
                let condition = *[Condition::Zero, Condition::NotZero]
                    .choose(&mut self.random)
                    .unwrap();
                program
                    .op(DoubleOp::Bit, n(1), register)
                    .unless(condition, |program| self.block(program, 2, true));
            }
        }
    }

    fn block(&mut self, program: &mut Program, most: u32, is_nested: bool) {
        for _ in 0..self.random.random_range(1..=most) {
            self.statement(program, is_nested);
        }
    }
}

/// A program that makes at most `readings` readings, and the name of its input.
pub fn program(seed: u64, statements: u32, readings: u32) -> (Program, &'static str) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut program = Program::new(SRAM_STACK);
    let sense = random.random_bool(0.5).then_some(program.here());
    program.label("sense").mov(n(0), r(12)).ret();
    let mut generator = Generator {
        reads_fram: random.random_bool(0.3),
        random,
        sense,
        readings,
    };
    program.start().mov(n(0), r(11)).mov(n(0), at(SCRATCH));
    generator.read(&mut program, r(10));
    generator.block(&mut program, statements, false);
    if generator.readings > 0 {
        generator.read(&mut program, r(11));
    }
    generator.block(&mut program, statements, false);
    program.exit(generator.source());
    (program, if sense.is_some() { "sense()" } else { "P1.0" })
}
