//! The targets of a jump through a table.
//!
//! The straight run of code before the jump is evaluated with each value as `scale * x + offset`,
//! where x is an unknown index or an entry of a table. That covers tables of addresses (clang,
//! cl430, GCC), tables of offsets (GCC's large model) and additions to PC (cl430, IAR, assembly).

use crate::cases::Dispatch;
use crate::code::Code;
use crate::frame::Frame;
use crate::graph::{Graph, NodeId};
use brownout_isa::{
    Condition, DoubleOp, Flow, Instruction, Operand, Register, RegisterSet, Repeat, RotateOp, Width,
};
use brownout_units::{Address, Span};

const LONGEST_RUN: usize = 16;

pub(crate) enum Targets {
    Cases(Vec<Address>),
    /// It goes through a table whose extent cannot be told.
    Anywhere,
    /// It goes through no table of constants.
    NoTable,
}

#[derive(Clone, Copy)]
pub(crate) struct Table {
    start: i64,
    pub(crate) stride: i64,
    pub(crate) width: Width,
    pub(crate) signed: bool,
}

impl Table {
    pub(crate) fn place(self, index: i64) -> Address {
        // Wider accesses ignore bit 0 of the address.
        let ignored = u32::from(self.width != Width::Byte);
        Address((self.start + self.stride * index) as u32 & Width::Address.mask() & !ignored)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Linear {
    /// The table that x is loaded from, or `None` if x is the index itself.
    pub(crate) table: Option<Table>,
    pub(crate) scale: i64,
    pub(crate) offset: i64,
    /// How many values the index can have, if that is known.
    pub(crate) count: Option<u32>,
}

impl Linear {
    const UNKNOWN: Self = Self {
        table: None,
        scale: 1,
        offset: 0,
        count: None,
    };

    fn constant(value: u32) -> Self {
        Self {
            scale: 0,
            offset: value.into(),
            ..Self::UNKNOWN
        }
    }

    fn below(count: u32) -> Self {
        Self {
            count: Some(count),
            ..Self::UNKNOWN
        }
    }

    fn as_constant(self) -> Option<i64> {
        (self.scale == 0).then_some(self.offset)
    }

    fn plus(self, more: i64) -> Self {
        Self {
            offset: self.offset + more,
            ..self
        }
    }

    fn times(self, factor: i64) -> Self {
        let (scale, offset) = (self.scale * factor, self.offset * factor);
        if scale.max(offset.abs()) > i64::from(u32::MAX) {
            return Self::UNKNOWN;
        }
        Self {
            scale,
            offset,
            ..self
        }
    }

    /// Undoes a shift to the left, which is how a word is extended to 20 bits.
    fn shifted_right(self, bits: u8, signed: bool) -> Self {
        if (self.scale | self.offset) % (1 << bits) != 0 {
            return Self::UNKNOWN;
        }
        Self {
            table: self.table.map(|table| Table { signed, ..table }),
            scale: self.scale >> bits,
            offset: self.offset >> bits,
            ..self
        }
    }

    fn loaded(self, width: Width) -> Self {
        if self.table.is_some() || self.scale == 0 || self.offset == 0 {
            return Self::UNKNOWN;
        }
        let table = Table {
            start: self.offset,
            stride: self.scale,
            width,
            signed: false,
        };
        Self {
            table: Some(table),
            count: self.count,
            ..Self::UNKNOWN
        }
    }
}

/// Where the computed jump `jump` can go. A handler may change `unstable` at any time.
pub(crate) fn targets(
    jump: NodeId,
    graph: &Graph,
    frames: &[Frame],
    code: &Code,
    unstable: RegisterSet,
) -> Targets {
    let node = &graph[jump];
    let found = node.instruction.zip(target(jump, graph, frames, unstable));
    found.map_or(Targets::NoTable, |(instruction, target)| {
        let dispatch = Dispatch {
            code,
            jump: Span::between(node.address, node.next()),
            width: instruction.width(),
            target,
        };
        dispatch.targets()
    })
}

fn target(jump: NodeId, graph: &Graph, frames: &[Frame], unstable: RegisterSet) -> Option<Linear> {
    let mut run = vec![jump];
    while let Some((before, instruction)) = only_way_in(graph, run[run.len() - 1])
        && matches!(instruction.flow(), Flow::Next | Flow::Jump(_))
        && run.len() < LONGEST_RUN
    {
        run.push(before);
    }
    let head = run[run.len() - 1];
    let mut values: [Linear; 16] = std::array::from_fn(|n| {
        let known = frames[head.index()].get(Register::new(n as u8)).constant();
        known.map_or(Linear::UNKNOWN, Linear::constant)
    });
    if let Some((index, count)) = guard(head, graph, frames) {
        values[index.index()] = Linear::below(count);
    }
    for &id in run.iter().rev() {
        for register in unstable.registers() {
            values[register.index()] = Linear::UNKNOWN;
        }
        values[Register::PC.index()] = Linear::constant(graph[id].next().0);
        evaluate(&graph[id].instruction?, &mut values);
    }
    Some(values[Register::PC.index()])
}

fn only_way_in(graph: &Graph, id: NodeId) -> Option<(NodeId, Instruction)> {
    match graph[id].predecessors[..] {
        [before] if graph[id].callers.is_empty() => Some((before, graph[before].instruction?)),
        _ => None,
    }
}

/// The register that an unsigned comparison keeps below a constant on the way to `head`.
fn guard(head: NodeId, graph: &Graph, frames: &[Frame]) -> Option<(Register, u32)> {
    let (branch, Instruction::Jump { condition, target }) = only_way_in(graph, head)? else {
        return None;
    };
    let (
        compare,
        Instruction::Double {
            op: DoubleOp::Cmp,
            width,
            source,
            destination,
            ..
        },
    ) = only_way_in(graph, branch)?
    else {
        return None;
    };
    let carry = match condition {
        Condition::Carry => target == graph[head].address,
        Condition::NoCarry => target != graph[head].address,
        _ => return None,
    };
    // Carry means that the destination is at least the source.
    let (index, limit) = if carry {
        (source, destination)
    } else {
        (destination, source)
    };
    let limit = match limit {
        Operand::Register(register) => frames[compare.index()].get(register).constant(),
        _ => limit.value(width),
    };
    match index {
        Operand::Register(index) => Some((index, limit? + u32::from(carry))),
        _ => None,
    }
}

fn evaluate(instruction: &Instruction, values: &mut [Linear; 16]) {
    let result = result_of(instruction, values).unwrap_or(Linear::UNKNOWN);
    for register in instruction.defines().registers() {
        values[register.index()] = Linear::UNKNOWN;
    }
    match instruction.written() {
        Some(Operand::Register(register)) => values[register.index()] = result,
        _ => values[Register::PC.index()] = Linear::UNKNOWN,
    }
}

fn result_of(instruction: &Instruction, values: &[Linear; 16]) -> Option<Linear> {
    let Repeat::Times(times) = instruction.form().repeat() else {
        return None;
    };
    let (op, width, source, destination) = match *instruction {
        Instruction::Rotate {
            op,
            count,
            register,
            ..
        } => {
            let value = values[register.index()];
            return match op {
                RotateOp::Rlam => Some(value.times(1 << count)),
                RotateOp::Rram => Some(value.shifted_right(count, true)),
                RotateOp::Rrum => Some(value.shifted_right(count, false)),
                RotateOp::Rrcm => None,
            };
        }
        Instruction::Double {
            op,
            width,
            source,
            destination: Operand::Register(to),
            ..
        } => (op, width, source, to),
        _ => return None,
    };
    let old = values[destination.index()];
    if op == DoubleOp::Add && source == destination.into() {
        return Some(old.times(1 << times));
    }
    let new = match source {
        Operand::Register(register) => values[register.index()],
        Operand::Indexed(base, index) => {
            let plain = !instruction.is_extended();
            let index = if plain { index & 0xffff } else { index };
            values[base.index()].plus(index.into()).loaded(width)
        }
        Operand::Indirect(base) | Operand::Increment(base) => values[base.index()].loaded(width),
        _ => source
            .value(width)
            .map_or(Linear::UNKNOWN, Linear::constant),
    };
    match (op, new.as_constant(), old.as_constant()) {
        _ if times > 1 => None,
        (DoubleOp::Mov, ..) => Some(new),
        (DoubleOp::Add, Some(more), _) => Some(old.plus(more)),
        (DoubleOp::Add, _, Some(base)) => Some(new.plus(base)),
        // A mask of 0xff only widens a byte; it says nothing of the table's length.
        (DoubleOp::And, Some(0xff), None) => Some(old),
        (DoubleOp::And, Some(mask @ 1..), None) => {
            let step = 1 << mask.trailing_zeros();
            Some(Linear::below((mask / step + 1) as u32).times(step))
        }
        // TI's shift routines reverse their index with this XOR, which keeps it below the same
        // power of two.
        (DoubleOp::Xor, Some(bits), None) => {
            let count = old.count.filter(|count| count.is_power_of_two())?;
            let is_index = old.table.is_none() && (old.scale, old.offset) == (1, 0);
            (is_index && bits < count.into()).then_some(old)
        }
        _ => None,
    }
}
