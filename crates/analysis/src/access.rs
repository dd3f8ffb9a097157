//! The memory that each instruction reads and writes, as far as the binary shows it.

use crate::Analysis;
use crate::graph::{Node, NodeId, Role};
use crate::value::Value;
use brownout_firmware::Firmware;
use brownout_isa::{Core, DoubleOp, Instruction, Operand, Register, Repeat, Width};
use brownout_units::{Address, Span};
use smallvec::SmallVec;

/// Where an access goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// Always to these bytes.
    Fixed(Span),
    /// To the stack.
    Stack {
        /// The offset from SP as it is before the instruction.
        offset: i32,
        /// The number of bytes.
        bytes: u32,
    },
    /// Through a pointer or an index that could lead anywhere.
    Hidden,
}

/// What one instruction does to memory. All its reads come before its write.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Accesses {
    /// What it reads, not counting the fetch of the instruction itself.
    pub reads: SmallVec<[Location; 2]>,
    /// What it writes.
    pub write: Option<Location>,
}

impl Accesses {
    pub(crate) fn all(&self) -> impl Iterator<Item = Location> {
        self.reads.iter().copied().chain(self.write)
    }
}

impl Analysis {
    /// What the instruction at `pc` does to memory. None if the analysis has not reached it.
    pub fn accesses_at(&self, pc: Address) -> Option<Accesses> {
        self.graph.at(pc).map(|id| self.accesses(id))
    }

    pub(crate) fn accesses(&self, id: NodeId) -> Accesses {
        let (node, mut accesses) = (&self.graph[id], Accesses::default());
        let Some(instruction) = node.instruction else {
            // The host reads its arguments' buffers and the return address.
            accesses
                .reads
                .extend((node.role == Role::Return).then_some(Location::Hidden));
            return accesses;
        };
        let width = instruction.width();
        let place = |n: usize| self.locate(node, &instruction, n);
        let stacked = |offset, bytes| Location::Stack { offset, bytes };
        let moved = sp_change(node);
        match instruction {
            Instruction::Double { op, .. } => {
                accesses.reads.extend(place(0));
                accesses
                    .reads
                    .extend(place(1).filter(|_| op.reads_destination()));
                accesses.write = place(1).filter(|_| op.writes_destination());
            }
            Instruction::Single { .. } => {
                accesses.reads.extend(place(0));
                accesses.write = place(0);
            }
            Instruction::Push { .. }
            | Instruction::Call { .. }
            | Instruction::PushMultiple { .. } => {
                accesses.reads.extend(place(0).map(|read| match read {
                    // The classic CPU lowers SP before it reads the operand (SLAU049F, figure 3-5).
                    Location::Stack { offset, bytes } if self.core == Core::Classic => {
                        stacked(offset - 2, bytes + 2)
                    }
                    _ => read,
                }));
                accesses.write =
                    Some(moved.map_or(Location::Hidden, |by| stacked(by, by.unsigned_abs())));
            }
            Instruction::PopMultiple { count, .. } => {
                accesses
                    .reads
                    .push(stacked(0, u32::from(count) * width.stack_bytes()));
            }
            Instruction::Reti => accesses.reads.push(stacked(0, 4)),
            Instruction::Rotate { .. } | Instruction::Jump { .. } => {}
        }
        accesses
    }

    /// Where the instruction's `n`th operand is, if in memory.
    fn locate(&self, node: &Node, instruction: &Instruction, n: usize) -> Option<Location> {
        let operand = instruction
            .operands()
            .nth(n)
            .filter(|operand| operand.is_memory())?;
        let width = instruction.width();
        // Wider accesses ignore bit 0 of the address.
        let aligned = if width == Width::Byte { !0 } else { !1 };
        let bytes = width.bytes();
        let fixed = |address: Address| {
            Location::Fixed(Span::new(Address(address.0 & aligned as u32), bytes))
        };
        let Some(base) = operand.base() else {
            return operand.address().map(fixed);
        };
        let mut index = if let Operand::Indexed(_, index) = operand {
            index
        } else {
            0
        };
        if n == 1 && instruction.operands().next() == Some(Operand::Increment(base)) {
            index += width.step(base) as i32;
        }
        let stacked = |offset: i32| Location::Stack {
            offset: offset & aligned,
            bytes,
        };
        Some(match (node.bases[n], node.sp) {
            _ if base == Register::SP => stacked(index),
            _ if !self.keeps_its_value(base) => Location::Hidden,
            (Value::Constant(value), _) => fixed(instruction.form().indexed(value, index)),
            (Value::Stack(offset), Value::Stack(sp)) => stacked(offset - sp + index),
            _ => Location::Hidden,
        })
    }

    /// Whether `register` is sure to keep its value between two instructions: no handler changes
    /// it, and no code is unknown.
    fn keeps_its_value(&self, register: Register) -> bool {
        let mut handlers = self.graph.handlers.iter();
        !self.lost && !handlers.any(|&id| self.graph[id].summary.clobbers.contains(register))
    }
}

/// How far the instruction itself moves SP, if that is known.
pub(crate) fn sp_change(node: &Node) -> Option<i32> {
    const SP: Operand = Operand::Register(Register::SP);
    let Some(instruction) = node.instruction else {
        // The host pops a return address of either width.
        return (node.role != Role::Return).then_some(0);
    };
    let width = instruction.width();
    let slot = width.stack_bytes() as i32;
    let pops = instruction
        .operands()
        .any(|operand| operand == Operand::Increment(Register::SP));
    match instruction {
        _ if !instruction.defines().contains(Register::SP) => Some(0),
        _ if instruction.form().repeat() != Repeat::ONCE => None,
        Instruction::Push { .. } | Instruction::Call { .. } => (!pops).then_some(-slot),
        Instruction::PushMultiple { count, .. } => Some(-slot * i32::from(count)),
        Instruction::PopMultiple { count, .. } => Some(slot * i32::from(count)),
        Instruction::Reti => Some(4),
        Instruction::Double {
            op,
            source,
            destination: SP,
            ..
        } if op.writes_destination() => {
            let bytes = width.signed(source.value(width)?);
            match op {
                _ if width == Width::Byte || bytes % 2 != 0 => None,
                DoubleOp::Add => Some(bytes),
                DoubleOp::Sub => Some(-bytes),
                _ => None,
            }
        }
        _ => pops.then_some(slot),
    }
}

/// Whether the file places `span` in something other than the stack or the heap.
pub(crate) fn is_static(firmware: &Firmware, span: Span) -> bool {
    let mut sections = firmware.sections().iter();
    match sections.find(|section| section.span.contains(span.start)) {
        Some(section) => !section.name.contains("stack") && !section.name.contains("heap"),
        None => firmware.sections().is_empty() && firmware.byte(span.start).is_some(),
    }
}
