//! Seeded random programs whose readings decide branches, indices, loops, interrupts and DMA.

use crate::program::*;
use brownout_isa::Condition::{self, Always, Zero};
use brownout_isa::DoubleOp::*;
use brownout_isa::{Instruction, Operand, Register, SingleOp, Width};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The most readings of one run.
pub const READINGS: u32 = 2;

const TA0CCTL0: u32 = 0x342;
const DMA0CTL: u32 = 0x510;
const MPY: u32 = 0x4c0;
const CRCDI: u32 = 0x150;

struct Generator {
    random: ChaCha8Rng,
    sense: u32,
    subroutine: Option<u32>,
    /// How often a statement may read what it or a later one writes in FRAM.
    risk: f64,
    /// How often a checkpoint follows a statement.
    care: f64,
    readings: u32,
}

impl Generator {
    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        *all.choose(&mut self.random).unwrap()
    }

    fn register(&mut self) -> Operand {
        r(self.random.random_range(10..=11))
    }

    /// With no risk taken, the first two words are only read and the others only written.
    fn pair(&mut self, for_reading: bool) -> u32 {
        KEPT + 4 * u32::from(for_reading == self.random.random_bool(self.risk))
    }

    fn kept(&mut self, for_reading: bool) -> Operand {
        at(self.pair(for_reading) + self.pick(&[0, 2]))
    }

    fn source(&mut self) -> Operand {
        match self.random.random_range(0..7) {
            0 => n(self.pick(&[0, 1, 2, 3, 0xffff])),
            1..=3 => self.register(),
            4 => at(SCRATCH + self.pick(&[0, 2])),
            _ => self.kept(true),
        }
    }

    fn destination(&mut self) -> Operand {
        match self.random.random_range(0..4) {
            0 => self.register(),
            1 => at(SCRATCH + self.pick(&[0, 2])),
            _ => self.kept(false),
        }
    }

    /// Leaves in r13 the bits `mask` of a register, and gives `base` plus that.
    fn indexed(&mut self, program: &mut Program, base: u32, mask: u32) -> Operand {
        program.mov(self.register(), r(13)).op(And, n(mask), r(13));
        Operand::Indexed(Register::new(13), i32::from((base as u16).cast_signed()))
    }

    fn read(&mut self, program: &mut Program, into: Operand) {
        self.readings -= 1;
        program.call(self.sense).mov(r(12), into);
    }

    fn plain(&mut self, program: &mut Program) {
        let (source, width) = (
            self.source(),
            self.pick(&[Width::Word, Width::Word, Width::Byte]),
        );
        let base = self.pick(&[0, 0, SCRATCH]);
        match self.random.random_range(0..12) {
            0 | 1 => {
                _ = program.op(
                    self.pick(&[Mov, Add, Sub, Xor, And]),
                    source,
                    self.register(),
                )
            }
            2 => {
                _ = program.emit(Instruction::single(
                    self.pick(&[SingleOp::Rra, SingleOp::Swpb]),
                    Width::Word,
                    self.register(),
                ))
            }
            3..=5 => _ = program.mov(source, self.destination()),
            6 => _ = program.op(self.pick(&[Bis, Bic, Add]), source, self.destination()),
            7 | 8 => {
                let base = if base == 0 { self.pair(false) } else { base };
                let place = self.indexed(program, base, 4 - width.bytes());
                program.emit(Instruction::double(Mov, width, self.register(), place));
            }
            9 => {
                let base = if base == 0 { self.pair(true) } else { base };
                let place = self.indexed(program, base, 4 - width.bytes());
                program.emit(Instruction::double(Add, width, place, self.register()));
            }
            10 => {
                _ = program
                    .mov(source, at(MPY + self.pick(&[0, 2])))
                    .mov(self.register(), at(MPY + 8))
                    .mov(at(MPY + 10), self.destination())
            }
            _ => {
                _ = program
                    .mov(n(0xffff), at(CRCDI + 4))
                    .mov(source, at(CRCDI))
                    .mov(at(CRCDI + 4), self.destination())
            }
        }
    }

    fn statement(&mut self, program: &mut Program, nesting: u32) {
        match self
            .random
            .random_range(0..if nesting < 2 { 14 } else { 6 })
        {
            0..=5 => self.plain(program),
            6..=8 => {
                let condition = self.pick(&Condition::ALL[..7]);
                program
                    .op(Cmp, self.source(), self.register())
                    .unless(condition, |it| self.block(it, 2, nesting + 1));
            }
            9 if nesting == 0 => {
                let head = program
                    .mov(self.register(), r(9))
                    .op(And, n(3), r(9))
                    .here();
                program.op(Cmp, n(0), r(9)).unless(Zero, |it| {
                    self.block(it, 2, 2);
                    it.op(Sub, n(1), r(9)).jump(Always, head);
                });
            }
            10 if self.subroutine.is_some() => {
                _ = program.mov(n(0x11), at(TA0CCTL0)).mov(n(0), r(3))
            }
            11 => {
                let (from, to) = (self.pair(true), self.pair(false));
                let source = self.pick(&[from, SCRATCH]);
                self.indexed(program, 0, 2);
                program
                    .add(n(to), r(13))
                    .mov(r(13), at(DMA0CTL + 6))
                    .mov(n(source), at(DMA0CTL + 2));
                program
                    .mov(n(1), at(DMA0CTL + 10))
                    .mov(n(0x1f11), at(DMA0CTL))
                    .mov(n(0), r(3));
            }
            12 if self.readings > 0 => {
                let into = self.destination();
                self.read(program, into);
            }
            _ => _ = self.subroutine.map(|it| program.call(it)),
        }
        if self.random.random_bool(self.care) {
            program.checkpoint();
        }
    }

    fn block(&mut self, program: &mut Program, most: u32, nesting: u32) {
        for _ in 0..self.random.random_range(1..=most) {
            self.statement(program, nesting);
        }
    }
}

pub fn program(seed: u64) -> Program {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut program = Program::new(if random.random_bool(0.1) {
        FRAM_STACK
    } else {
        SRAM_STACK
    });
    let sense = program.label("sense").here();
    program.mov(n(0), r(12)).ret();
    let mut it = Generator {
        random,
        sense,
        subroutine: None,
        risk: 0.0,
        care: 0.0,
        readings: READINGS,
    };
    it.risk = it.pick(&[0.0, 0.3, 0.5]);
    program.handler().op(
        it.pick(&[Mov, Add]),
        at(SCRATCH),
        it.pick(&[at(SCRATCH + 2), at(KEPT + 6)]),
    );
    let subroutine = program.emit(Instruction::Reti).here();
    it.care = it.pick(&[0.0, 0.2, 0.6]);
    program.emit(Instruction::push(Width::Word, r(8)));
    it.block(&mut program, 2, 2);
    program
        .emit(Instruction::pop(Width::Word, Register::new(8)))
        .ret();
    it.subroutine = Some(subroutine);
    program
        .start()
        .mov(n(2), r(11))
        .mov(n(0), at(SCRATCH))
        .mov(n(1), at(SCRATCH + 2))
        .op(Bis, n(8), r(2));
    for register in [10, 11] {
        if it.readings > 0 {
            it.read(&mut program, r(register));
        }
        if it.random.random_bool(0.6) {
            program.checkpoint();
        }
        it.block(&mut program, 3, 0);
    }
    program.add(at(SCRATCH + 2), r(11)).exit(r(11));
    program
}
