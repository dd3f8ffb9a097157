//! The three CPU cores and their timing, before FRAM wait states.
//!
//! The classic core's is from SLAU049F, tables 3-14 to 3-16, and CPUXv2's from SLAU445I, tables 4-8
//! to 4-10 and 4-17 to 4-19. The first CPUX's is at second hand, from another emulator's reading of
//! SLAU144. None was measured on a board.

use crate::{DoubleOp, Form, Instruction, Operand, Register, Width};
use brownout_units::Cycles;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A generation of the CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Core {
    /// The 16-bit MSP430, as in the F1611 and G2553.
    Classic,
    /// The first MSP430X, as in the F2618.
    Cpux,
    /// The MSP430X of the F5xx and of every FRAM part.
    CpuxV2,
}

impl Core {
    /// Whether it has 20-bit registers and the MSP430X instructions.
    #[inline(always)]
    pub const fn is_extended(self) -> bool {
        !matches!(self, Self::Classic)
    }

    /// The width of its registers.
    #[inline(always)]
    pub const fn register_width(self) -> Width {
        if self.is_extended() {
            Width::Address
        } else {
            Width::Word
        }
    }

    /// From accepting an interrupt to the start of its handler.
    pub const fn interrupt_cycles(self) -> Cycles {
        Cycles(self.pick([6, 5, 6]) as u64)
    }

    const fn pick<T: Copy>(self, by_core: [T; 3]) -> T {
        by_core[self as usize]
    }
}

/// Cycles by addressing mode: `Rn`, `@Rn`, `@Rn+`, `#N`, `x(Rn)`, symbolic, `&abs`.
type ByMode = [u32; 7];

fn by_mode(operand: Operand, cycles: ByMode) -> u32 {
    cycles[match operand {
        Operand::Register(_) | Operand::Constant(_) => 0,
        Operand::Indirect(_) => 1,
        Operand::Increment(_) => 2,
        Operand::Immediate(_) => 3,
        Operand::Indexed(..) => 4,
        Operand::Symbolic(_) => 5,
        Operand::Absolute(_) => 6,
    }]
}

impl Instruction {
    /// How long it takes, with a repeat count in a register taken as one execution.
    pub fn cycles(&self, core: Core) -> Cycles {
        self.cycles_repeated(core, self.form().repeat().times(|_| 0))
    }

    /// How long it takes when [`Repeat::times`](crate::Repeat::times) gives `times`.
    pub fn cycles_repeated(&self, core: Core, times: u32) -> Cycles {
        let once = match *self {
            Self::Double {
                op,
                width,
                source,
                destination,
                form,
            } => match form {
                Form::Plain => plain_double(core, op, source, destination),
                Form::Extended { .. } => extended_double(core, op, width, source, destination),
                Form::Address => address_double(core, op, source, destination),
            },
            Self::Single {
                width,
                operand,
                form,
                ..
            } => by_mode(
                operand,
                match (form, width) {
                    (Form::Plain, _) => [1, 3, 3, 3, 4, 4, 4],
                    (_, Width::Address) => [2, 6, 6, 6, 7, 7, 7],
                    _ => [2, 4, 4, 4, 5, 5, 5],
                },
            ),
            Self::Push {
                width,
                source,
                form,
            } => push(core, width, source, form),
            Self::Call { width, target } => call(core, width, target),
            Self::Reti => core.pick([5, 3, 5]),
            Self::Jump { .. } => 2,
            Self::Rotate { count, .. } => count.into(),
            Self::PushMultiple { width, count, .. } | Self::PopMultiple { width, count, .. } => {
                2 + u32::from(count) * width.bytes() / 2
            }
        };
        Cycles((once + times - 1).into())
    }
}

/// MOV, BIT and CMP make one access to a destination in memory, where the others make two.
fn accesses_once(op: DoubleOp) -> bool {
    !(op.reads_destination() && op.writes_destination())
}

fn plain_double(core: Core, op: DoubleOp, source: Operand, destination: Operand) -> u32 {
    match destination {
        Operand::Register(Register::PC) => by_mode(
            source,
            core.pick([
                [2, 2, 3, 3, 3, 3, 3],
                [2, 3, 3, 3, 3, 3, 3],
                [3, 4, 4, 3, 5, 5, 5],
            ]),
        ),
        Operand::Register(_) => by_mode(source, [1, 2, 2, 2, 3, 3, 3]),
        _ => {
            by_mode(source, [4, 5, 5, 5, 6, 6, 6])
                - u32::from(core.is_extended() && accesses_once(op))
        }
    }
}

fn extended_double(
    core: Core,
    op: DoubleOp,
    width: Width,
    source: Operand,
    destination: Operand,
) -> u32 {
    let wide = width == Width::Address;
    let by_width = |narrow, address| by_mode(source, if wide { address } else { narrow });
    match destination {
        Operand::Register(Register::PC) => {
            let quick =
                matches!(op, DoubleOp::Mov | DoubleOp::Add | DoubleOp::Sub) && source.has_word();
            let cycles = match core {
                Core::Cpux => by_width([3, 3, 4, 4, 5, 5, 5], [3, 4, 5, 4, 6, 6, 6]),
                _ => by_width([4, 5, 5, 4, 6, 6, 6], [4, 6, 6, 4, 7, 7, 7]),
            };
            cycles - u32::from(quick)
        }
        Operand::Register(_) => by_width([2, 3, 3, 3, 4, 4, 4], [2, 4, 4, 3, 5, 5, 5]),
        _ => {
            let saved = u32::from(accesses_once(op)) * (1 + u32::from(wide));
            by_width([5, 6, 6, 6, 7, 7, 7], [7, 9, 9, 8, 10, 10, 10]) - saved
        }
    }
}

/// For ADDA, SUBA and CMPA of an immediate TI prints 3, which is used here; mspdebug's authors saw 2
/// on an FR5739.
fn address_double(core: Core, op: DoubleOp, source: Operand, destination: Operand) -> u32 {
    let cycles = match (destination, core) {
        (Operand::Register(Register::PC), Core::Cpux) => [2, 3, 3, 3, 4, 4, 4],
        (Operand::Register(Register::PC), _) => [3, 5, 5, 3, 6, 6, 6],
        (Operand::Register(_), _) => [1, 3, 3, if op == DoubleOp::Mov { 2 } else { 3 }, 4, 4, 4],
        _ => return 4,
    };
    by_mode(source, cycles)
}

fn push(core: Core, width: Width, source: Operand, form: Form) -> u32 {
    let cycles = match (form, width, core) {
        (Form::Plain, _, Core::Classic) => [3, 4, 5, 4, 5, 5, 5],
        (Form::Plain, ..) => [3, 3, 3, 3, 4, 4, 4],
        (_, Width::Address, Core::Cpux) => [5, 6, 6, 6, 7, 7, 7],
        (_, Width::Address, _) => [5, 6, 6, 5, 7, 7, 7],
        _ => [4, 4, 4, 4, 5, 5, 5],
    };
    by_mode(source, cycles) + stack_index_penalty(core, form != Form::Plain, source)
}

fn call(core: Core, width: Width, target: Operand) -> u32 {
    let extended = width == Width::Address;
    let cycles = match (extended, core) {
        (false, _) => core.pick([
            [4, 4, 5, 5, 5, 5, 5],
            [3, 4, 4, 4, 4, 4, 4],
            [4, 4, 4, 4, 5, 5, 6],
        ]),
        (true, Core::Cpux) => [4, 5, 5, 4, 6, 6, 6],
        (true, _) => [5, 6, 6, 5, 5, 7, 7],
    };
    by_mode(target, cycles) + stack_index_penalty(core, extended, target)
}

/// Pushing or calling `x(SP)` takes a cycle more, except in the plain forms of two of the cores.
fn stack_index_penalty(core: Core, extended: bool, operand: Operand) -> u32 {
    u32::from(
        matches!(operand, Operand::Indexed(Register::SP, _)) && (extended || core == Core::Cpux),
    )
}
