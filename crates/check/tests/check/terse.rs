//! Seeded random programs that are short enough for brute force with three failures. Some print, and
//! some go wrong only after two or three.

use crate::program::*;
use brownout_isa::{Condition, DoubleOp, Instruction, Operand, Width};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Where a debugger finds a request: a length, a command, and from byte 11 on the text.
const REQUEST: u32 = 0x9000;
const WRITE: u32 = 0xf3;

struct Generator {
    random: ChaCha8Rng,
    debugger: u32,
    subroutine: u32,
    prints: bool,
}

impl Generator {
    fn kept(&mut self) -> u32 {
        KEPT + 2 * self.random.random_range(0..3)
    }

    fn source(&mut self) -> Operand {
        match self.random.random_range(0..4) {
            0 => n(self.random.random_range(0..3)),
            1 => r(10),
            _ => at(self.kept()),
        }
    }

    fn print(&mut self, program: &mut Program) {
        program
            .mov(n(1), at(REQUEST))
            .mov(n(WRITE), at(REQUEST + 2));
        let (byte, text) = (at(self.kept()), at(REQUEST + 11));
        program.emit(Instruction::double(DoubleOp::Mov, Width::Byte, byte, text));
        program.call(self.debugger);
    }

    fn statement(&mut self, program: &mut Program, is_nested: bool) {
        let (source, kept) = (self.source(), at(self.kept()));
        match self.random.random_range(0..if is_nested { 9 } else { 13 }) {
            0 | 1 => _ = program.mov(source, kept),
            2 => {
                let op = [DoubleOp::Add, DoubleOp::Bis].choose(&mut self.random);
                program.op(*op.unwrap(), source, kept);
            }
            3 | 4 => _ = program.add(source, r(10)),
            5 if self.prints => self.print(program),
            5 | 6 => _ = program.checkpoint(),
            7 => _ = program.call(self.subroutine),
            8 => _ = program.mov(r(10), at(SCRATCH)).add(at(SCRATCH), r(10)),
            9 => {
                program.op(DoubleOp::Cmp, source, kept);
                program.unless(Condition::Carry, |it| self.statement(it, true));
            }
            10 => _ = program.repeat(r(9), 2, |it| self.statement(it, true)),
            _ => count_attempts(program, self.random.random_range(2..=3)),
        }
    }
}

/// Counts in the last word of `kept` and then resets it. It changes r10 once it has been repeated
/// `failures` times.
pub fn count_attempts(program: &mut Program, failures: u32) {
    let count = at(KEPT + 6);
    program.add(n(1), count);
    program.op(DoubleOp::Cmp, n(5 + failures), count);
    program.op(DoubleOp::Addc, n(0), r(10)).mov(n(4), count);
}

/// A program of `statements` statements. One that `prints` does so at least once.
pub fn program(seed: u64, statements: u32, prints: bool) -> Program {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let stacks = [SRAM_STACK, SRAM_STACK, FRAM_STACK];
    let mut program = Program::new(*stacks.choose(&mut random).unwrap());
    let printing = random.random_range(0..statements);
    let debugger = program.here();
    if prints {
        program.label("C$$IO$$").label_at("_CIOBUF_", REQUEST);
        program.mov(r(4), r(4)).ret();
    }
    let mut generator = Generator {
        random,
        debugger,
        subroutine: program.here(),
        prints,
    };
    program.add(generator.source(), r(10)).ret();
    program.start().mov(n(1), r(10));
    for number in 0..statements {
        if prints && number == printing {
            generator.print(&mut program);
        }
        generator.statement(&mut program, false);
    }
    program.exit(r(10));
    program
}
