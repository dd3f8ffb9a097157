//! Checkpoints where the firmware has no call: which instructions make way for a branch, and what
//! runs in their place.

use crate::InstrumentError;
use crate::sites::{BRANCH, Target, reachable_from, span_of};
use brownout_analysis::BlockInstruction;
use brownout_isa::{DoubleOp, Flow, Form, Instruction, Operand, Register, RegisterSet, status};
use brownout_runtime::code::{NOP, word};
use brownout_runtime::{Occasion, Plan};
use brownout_sim::Setup;
use brownout_units::{Address, Span};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// The code that checkpoints can be spliced into.
pub struct Room<'a> {
    setup: &'a Setup,
    /// Runs of consecutive instructions that can be moved, are entered only at the first, and are
    /// long enough to be replaced by a branch.
    runs: Vec<Vec<BlockInstruction>>,
    /// For each of those instructions, its run and its index there.
    places: BTreeMap<Address, (usize, usize)>,
}

/// One piece of the code that runs in place of the replaced instructions.
pub(crate) enum Piece {
    Code(Instruction),
    /// A checkpoint of these registers.
    Save(RegisterSet),
    /// A countdown step: subtracts this number, and saves these registers if the count goes below
    /// 0.
    Count(RegisterSet, u16),
}

/// Instructions that are replaced by a branch.
pub(crate) struct Splice {
    pub(crate) steps: Vec<BlockInstruction>,
    pub(crate) pieces: Vec<Piece>,
}

/// An instruction that changes a word of memory, in two parts that a checkpoint can come between.
struct Split {
    before: Vec<Instruction>,
    after: Vec<Instruction>,
    /// The registers that the second part needs.
    needs: RegisterSet,
}

impl<'a> Room<'a> {
    /// Finds the code that can still be patched, after the patches that `targets` need.
    pub(crate) fn new(setup: &'a Setup, plan: &Plan, targets: &[Target]) -> Self {
        let (firmware, functions) = (
            setup.firmware(),
            setup.analysis().functions(setup.firmware()),
        );
        let changed = targets.iter().flat_map(|target| {
            let moved = target
                .detour
                .iter()
                .flat_map(|it| it.head.iter().chain(it.island.iter().flatten()));
            target
                .direct
                .iter()
                .map(|it| &it.0)
                .chain(moved)
                .map(|it| it.address)
                .chain([target.entry])
        });
        let mut changed = BTreeSet::from_iter(changed);
        let spliced = BTreeSet::from_iter(
            plan.instrumented()
                .chain(plan.sites().iter().map(|it| it.0)),
        );
        let stops = setup.stops().filter(|it| !spliced.contains(it));
        let entries = BTreeSet::from_iter(
            firmware
                .symbols()
                .iter()
                .filter(|it| !it.name.starts_with(".L"))
                .map(|it| it.address)
                .chain(stops),
        );
        // A restore cannot be checkpointed.
        let restoring = plan
            .hook()
            .map(|hook| reachable_from(&functions, hook))
            .unwrap_or_default();
        let is_flashed = |span: Span| {
            firmware.word(span.start).is_some()
                && setup
                    .device()
                    .region_at(span.start)
                    .is_some_and(|it| it.kind.keeps_data())
        };
        // The instruction after one that enables interrupts runs before any of them, so nothing may
        // come between the two.
        let steps = functions
            .iter()
            .flat_map(|it| &it.blocks)
            .flat_map(|it| &it.steps);
        let pairs = steps.filter(|it| may_enable_interrupts(it.instruction));
        changed.extend(pairs.flat_map(|it| [it.address, it.span().end()]));
        let mut runs = vec![Vec::new()];
        for block in functions
            .iter()
            .filter(|it| !restoring.contains(&it.address))
            .flat_map(|it| &it.blocks)
        {
            let mut follows = false;
            for step in &block.steps {
                let is_movable = moved(step.instruction).is_some()
                    && !changed.contains(&step.address)
                    && is_flashed(step.span());
                if !follows || entries.contains(&step.address) {
                    runs.push(Vec::new());
                }
                runs.last_mut()
                    .expect("there is one")
                    .extend(is_movable.then_some(*step));
                follows = is_movable && step.instruction.flow() == Flow::Next;
            }
        }
        runs.retain(|run| !run.is_empty() && span_of(run).length >= BRANCH);
        let places = runs.iter().enumerate().flat_map(|(number, run)| {
            run.iter()
                .enumerate()
                .map(move |(index, step)| (step.address, (number, index)))
        });
        Self {
            setup,
            places: places.collect(),
            runs,
        }
    }

    fn step(&self, pc: Address) -> Option<&BlockInstruction> {
        self.places
            .get(&pc)
            .map(|&(run, index)| &self.runs[run][index])
    }

    /// Whether a checkpoint can precede the instruction at `pc`.
    pub fn fits_before(&self, pc: Address) -> bool {
        self.places.contains_key(&pc)
    }

    /// Whether a checkpoint can come between the reads and the writes of the instruction at `pc`.
    pub fn fits_inside(&self, pc: Address) -> bool {
        self.step(pc).is_some_and(|step| self.split(step).is_some())
    }

    /// Whether a countdown step can precede the instruction at `pc`. The step changes the flags,
    /// and writes FRAM without lifting its protection.
    pub fn fits_countdown(&self, pc: Address) -> bool {
        self.step(pc)
            .is_some_and(|step| !step.live.intersects(RegisterSet::FLAGS))
            && self
                .setup
                .plan()
                .is_some_and(|it| it.variant().guard.is_none())
    }

    /// The splices for those checkpoints of `plan` that are not at a call.
    pub(crate) fn splices(&self, plan: &Plan) -> Result<Vec<Splice>, InstrumentError> {
        let calls = BTreeSet::from_iter(
            plan.sites()
                .iter()
                .filter(|it| it.1 == Occasion::Call)
                .map(|it| it.0),
        );
        let before = BTreeSet::from_iter(
            plan.sites()
                .iter()
                .map(|it| it.0)
                .filter(|it| !calls.contains(it)),
        );
        let inside = BTreeSet::from_iter(plan.split_instructions());
        let mut ranges: Vec<(usize, Range<usize>)> = Vec::new();
        for &pc in before.union(&inside) {
            let fits = (!inside.contains(&pc) || self.fits_inside(pc))
                && (plan.counted_at(pc).is_none() || self.fits_countdown(pc));
            let &(run, index) = self
                .places
                .get(&pc)
                .filter(|_| fits)
                .ok_or(InstrumentError::NoSplice(pc))?;
            let is_enough =
                |range: &Range<usize>| span_of(&self.runs[run][range.clone()]).length >= BRANCH;
            let onward = (index + 1..=self.runs[run].len()).map(|end| index..end);
            let backward = (0..index).rev().map(|start| start..self.runs[run].len());
            let range = onward
                .chain(backward)
                .find(is_enough)
                .expect("a run can hold a branch");
            match ranges.last_mut() {
                Some((same, last)) if *same == run && range.start < last.end => {
                    last.end = last.end.max(range.end)
                }
                _ => ranges.push((run, range)),
            }
        }
        let saved = |pc| plan.registers_at(pc, None) | Register::SP;
        let splice = |(run, range): (usize, Range<usize>)| {
            let (steps, mut pieces) = (self.runs[run][range].to_vec(), Vec::new());
            for step in &steps {
                let (pc, registers) = (step.address, saved(step.address));
                pieces.extend(before.contains(&pc).then(|| {
                    plan.counted_at(pc)
                        .map_or(Piece::Save(registers), |it| Piece::Count(registers, it))
                }));
                match self.split(step).filter(|_| inside.contains(&pc)) {
                    Some(Split {
                        before,
                        after,
                        needs,
                    }) => {
                        pieces.extend(before.into_iter().map(Piece::Code));
                        pieces.push(Piece::Save(saved(step.span().end()) | needs));
                        pieces.extend(after.into_iter().map(Piece::Code));
                    }
                    None => pieces.extend(moved(step.instruction).map(Piece::Code)),
                }
            }
            Splice { steps, pieces }
        };
        Ok(ranges.into_iter().map(splice).collect())
    }

    /// Splits an instruction that writes memory: its result goes to a spare register, and from
    /// there to memory. Interrupts are disabled in between, since the original instruction was
    /// atomic.
    fn split(&self, step: &BlockInstruction) -> Option<Split> {
        let mut compute = moved(step.instruction)?;
        let target = match compute.written().filter(|it| it.is_memory())? {
            Operand::Indirect(base) => Operand::Indexed(base, 0),
            Operand::Increment(_) => return None,
            other => other,
        };
        if target
            .base()
            .is_some_and(|base| compute.operands().any(|it| it == Operand::Increment(base)))
        {
            return None;
        }
        let busy = step.live
            | compute.uses()
            | compute.defines()
            | self.setup.analysis().live_at(step.span().end());
        // If too few registers are dead, live ones are pushed to free them. That works only if
        // checkpoints hold the stack.
        let may_push = self
            .setup
            .plan()
            .is_some_and(|it| !it.variant().omits_stack)
            && !(compute.uses() | compute.defines()).contains(Register::SP);
        let unused = RegisterSet::GENERAL - compute.uses() - compute.defines();
        let mut dead = (unused - busy)
            .registers()
            .chain((unused & busy).registers().filter(|_| may_push));
        let (result, width, form) = (dead.next()?, compute.width(), compute.form());
        let copy = |source, destination| Instruction::Double {
            op: DoubleOp::Mov,
            width,
            source,
            destination,
            form,
        };
        let mut before = Vec::from_iter(
            (!matches!(
                compute,
                Instruction::Double {
                    op: DoubleOp::Mov,
                    ..
                }
            ))
            .then(|| copy(target, result.into())),
        );
        if let Instruction::Double {
            destination: operand,
            ..
        }
        | Instruction::Single { operand, .. } = &mut compute
        {
            *operand = result.into();
        }
        before.push(compute);
        let mut after = vec![copy(result.into(), target)];
        let mut needs = RegisterSet::from_iter(target.base().into_iter().chain([result]));
        if step.control_bits {
            let (kept, enable) = (dead.next()?, u32::from(status::GIE));
            let hold = [
                word(DoubleOp::Mov, Register::SR, kept),
                word(DoubleOp::Bic, Operand::Constant(enable), Register::SR),
                word(DoubleOp::Bic, Operand::Immediate(0xffff & !enable), kept),
            ];
            before.splice(0..0, hold);
            after.extend([NOP, word(DoubleOp::Bis, kept, Register::SR), NOP]);
            needs |= kept;
        }
        for borrowed in (needs & unused & busy).registers() {
            let width = self.setup.plan()?.variant().width;
            before.insert(0, Instruction::push(width, borrowed.into()));
            after.push(Instruction::pop(width, borrowed));
        }
        Some(Split {
            before,
            after,
            needs,
        })
    }
}

fn may_enable_interrupts(instruction: Instruction) -> bool {
    let may_set = match instruction {
        Instruction::Double {
            op: DoubleOp::Bic | DoubleOp::And,
            ..
        } => false,
        Instruction::Double {
            op: DoubleOp::Bis | DoubleOp::Mov,
            source,
            width,
            ..
        } => (source.value(width)).is_none_or(|bits| bits & u32::from(status::GIE) != 0),
        _ => true,
    };
    may_set && instruction.written() == Some(Register::SR.into())
}

/// An instruction that does the same as `instruction` at another address, if there is one. A
/// relative jump is returned as it is, and `link` lengthens it.
fn moved(mut instruction: Instruction) -> Option<Instruction> {
    let (flow, form) = (instruction.flow(), instruction.form());
    let place = |operand: &mut Operand| match *operand {
        Operand::Symbolic(address) if address.0 <= 0xffff || form != Form::Plain => {
            *operand = Operand::Absolute(address);
            true
        }
        Operand::Symbolic(_)
        | Operand::Register(Register::PC)
        | Operand::Indirect(Register::PC) => false,
        _ => true,
    };
    let is_movable = match &mut instruction {
        Instruction::Double {
            op: DoubleOp::Mov,
            source,
            ..
        } if flow != Flow::Next => place(source),
        Instruction::Double {
            source,
            destination,
            ..
        } => place(source) && place(destination),
        Instruction::Single { operand, .. }
        | Instruction::Push {
            source: operand, ..
        }
        | Instruction::Call {
            target: operand, ..
        } => place(operand),
        Instruction::PushMultiple { count, highest, .. } => usize::from(*count) <= highest.index(),
        Instruction::Rotate { .. } | Instruction::PopMultiple { .. } => flow == Flow::Next,
        Instruction::Jump { .. } | Instruction::Reti => true,
    };
    is_movable.then_some(instruction)
}
