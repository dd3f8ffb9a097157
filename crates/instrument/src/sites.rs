//! Every way into the checkpoint function, and the instructions that have to change to catch it.

use crate::InstrumentError;
use brownout_analysis::{Block, BlockInstruction, Entry, Function};
use brownout_isa::{Flow, Instruction, Operand, Register, RegisterSet};
use brownout_runtime::{Occasion, Plan};
use brownout_sim::Setup;
use brownout_units::{Address, Span};
use std::collections::{BTreeMap, BTreeSet};

/// The bytes of BR and of BRA to a constant.
pub(crate) const BRANCH: u32 = 4;
/// How far JMP reaches from the address after it, either way.
const JUMP_REACH: u32 = 1022;

/// One checkpoint function.
pub(crate) struct Target {
    pub(crate) entry: Address,
    /// The calls and branches that name it in an operand, each with the registers to save there.
    pub(crate) direct: Vec<(BlockInstruction, RegisterSet)>,
    /// The patch at its entry, if control can get there other than by those instructions.
    pub(crate) detour: Option<Detour>,
}

/// A branch to the runtime in place of the function's first instructions.
pub(crate) struct Detour {
    pub(crate) registers: RegisterSet,
    /// The replaced instructions, which the runtime executes after the save.
    pub(crate) head: Vec<BlockInstruction>,
    /// If `head` has room only for a short JMP: nearby instructions that are moved too, to make
    /// room for the branch that the JMP leads to.
    pub(crate) island: Option<Vec<BlockInstruction>>,
}

pub(crate) fn span_of(steps: &[BlockInstruction]) -> Span {
    Span::between(steps[0].address, steps[steps.len() - 1].span().end())
}

/// The code that can be reached.
struct Program<'a> {
    setup: &'a Setup,
    functions: Vec<Function>,
    /// The addresses that must not be inside moved code, because a symbol or an earlier patch uses
    /// them.
    taken: BTreeSet<Address>,
}

/// Finds every way into the checkpoint function `name`. Unless the analysis `is_complete`, there
/// may be unknown ones, so the entry is always patched.
pub(crate) fn find(
    setup: &Setup,
    plan: &Plan,
    name: &str,
    is_complete: bool,
) -> Result<Vec<Target>, InstrumentError> {
    let firmware = setup.firmware();
    let mut program = Program {
        setup,
        functions: setup.analysis().functions(firmware),
        taken: firmware
            .symbols()
            .iter()
            .map(|symbol| symbol.address)
            .collect(),
    };
    program.refuse_inlined(name)?;
    let entries = plan
        .sites()
        .iter()
        .filter(|it| it.1 == Occasion::Call)
        .map(|it| it.0);
    let entries: Vec<_> = entries
        .filter(|&entry| setup.analysis().reaches(entry))
        .collect();
    if entries.is_empty() && plan.strategy().when.calls.is_some() {
        return Err(InstrumentError::NeverCalled(name.to_owned()));
    }
    if plan.hook().is_some_and(|hook| {
        reachable_from(&program.functions, hook)
            .iter()
            .any(|it| entries.contains(it))
    }) {
        return Err(InstrumentError::HookCheckpoints(name.to_owned()));
    }
    let saved = |pc, return_address| plan.registers_at(pc, return_address) | Register::SP;
    let mut targets = Vec::new();
    for &entry in &entries {
        let site = |step: &BlockInstruction| match step.instruction.flow() {
            _ if step.instruction.size() < BRANCH => None,
            Flow::Call(to) if to == entry => Some((*step, saved(entry, Some(step.span().end())))),
            Flow::Jump(to) if to == entry => Some((*step, saved(step.address, None))),
            _ => None,
        };
        let mut direct: Vec<_> = program.steps().filter_map(site).collect();
        direct.sort_by_key(|(step, _)| step.address);
        targets.push(Target {
            entry,
            direct,
            detour: None,
        });
    }
    for target in &mut targets {
        if !is_complete || program.has_other_way_to(target.entry) {
            let detour = program.detour(target.entry, saved(target.entry, None), &entries);
            target.detour = Some(detour.ok_or_else(|| InstrumentError::TooShort(name.to_owned()))?);
        }
    }
    Ok(targets)
}

impl Program<'_> {
    fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.functions.iter().flat_map(|function| &function.blocks)
    }

    fn steps(&self) -> impl Iterator<Item = &BlockInstruction> {
        self.blocks().flat_map(|block| &block.steps)
    }

    fn refuse_inlined(&self, name: &str) -> Result<(), InstrumentError> {
        for step in self.steps() {
            let frames = self.setup.firmware().frames_at(step.address);
            if frames
                .iter()
                .any(|frame| frame.inlined && frame.function.as_deref() == Some(name))
            {
                return Err(InstrumentError::Inlined {
                    name: name.to_owned(),
                    at: step.address,
                });
            }
        }
        Ok(())
    }

    /// Whether control can get to `entry` other than by an instruction that holds its address.
    fn has_other_way_to(&self, entry: Address) -> bool {
        let leads_there = |step: &BlockInstruction| match step.instruction.flow() {
            Flow::Branch(to) => to == entry || step.span().end() == entry,
            Flow::Jump(to) => to == entry && step.instruction.size() < BRANCH,
            Flow::Next | Flow::Call(_) | Flow::ComputedCall => step.span().end() == entry,
            Flow::ComputedJump | Flow::Return | Flow::InterruptReturn => false,
        };
        let is_pointed_at = |function: &Function| {
            let mut tables = function.blocks.iter();
            function.address == entry && !matches!(function.entry, Entry::Call | Entry::Jump)
                || tables.any(|block| {
                    block.last().instruction.flow() == Flow::ComputedJump
                        && block.departures.iter().any(|&(to, _)| to == entry)
                })
        };
        let analysis = self.setup.analysis();
        let is_computed = |call| {
            self.steps()
                .any(|step| step.address == call && step.instruction.flow() == Flow::ComputedCall)
        };
        !analysis.unresolved().is_empty()
            || self.functions.iter().any(is_pointed_at)
            || self.steps().any(leads_there)
            || analysis
                .calls_to(entry)
                .iter()
                .any(|site| is_computed(site.call))
    }

    fn detour(
        &mut self,
        entry: Address,
        registers: RegisterSet,
        entries: &[Address],
    ) -> Option<Detour> {
        let body = self.blocks().find_map(|block| {
            Some(&block.steps[block.steps.iter().position(|step| step.address == entry)?..])
        })?;
        let (head, island) = match self.movable(body, BRANCH, entries) {
            Some(head) => (head, None),
            None => {
                let head = self.movable(body, 2, entries)?;
                (head, Some(self.island(entry, entries)?.to_vec()))
            }
        };
        let detour = Detour {
            registers,
            head: head.to_vec(),
            island,
        };
        for steps in detour.island.iter().chain([&detour.head]) {
            self.taken.extend(span_of(steps).addresses());
        }
        Some(detour)
    }

    /// The code within a JMP of `entry` that can best make room for two branches.
    fn island(&self, entry: Address, entries: &[Address]) -> Option<&[BlockInstruction]> {
        let is_suitable = |steps: &&[BlockInstruction]| {
            (steps[0].address.0 + BRANCH).abs_diff(entry.0 + 2) <= JUMP_REACH
                && !self.taken.contains(&steps[0].address.offset(1))
                && !entries.iter().any(|&entry| span_of(steps).contains(entry))
        };
        // Moved code is slower, and an anomaly in it has no source line. So prefer code with few
        // memory accesses, and then code outside loops.
        let islands = self.blocks().flat_map(|block| {
            let starts = 0..block.steps.len();
            let candidates =
                starts.filter_map(|at| self.movable(&block.steps[at..], 2 * BRANCH, entries));
            candidates
                .filter(is_suitable)
                .map(|steps| (block.loop_depth, steps))
        });
        let (_, island) = islands.min_by_key(|&(depth, steps)| {
            let operands = steps.iter().flat_map(|step| step.instruction.operands());
            (
                operands.filter(|operand| operand.is_memory()).count(),
                depth,
            )
        })?;
        Some(island)
    }

    /// The shortest prefix of `steps` that covers `bytes`, if it can be moved to another address.
    fn movable<'s>(
        &self,
        steps: &'s [BlockInstruction],
        bytes: u32,
        entries: &[Address],
    ) -> Option<&'s [BlockInstruction]> {
        let start = steps[0].address;
        let last = steps
            .iter()
            .position(|step| step.span().end().0 - start.0 >= bytes)?;
        let steps = &steps[..=last];
        let inside = start.offset(1)..span_of(steps).end();
        let can_move = |step: &BlockInstruction| can_move(&step.instruction, entries);
        (steps.iter().all(can_move) && self.taken.range(inside).next().is_none()).then_some(steps)
    }
}

fn can_move(instruction: &Instruction, entries: &[Address]) -> bool {
    let uses_pc = |operand| {
        matches!(
            operand,
            Operand::Symbolic(_)
                | Operand::Register(Register::PC)
                | Operand::Indirect(Register::PC)
        )
    };
    match instruction.flow() {
        Flow::Next => !instruction.operands().any(uses_pc),
        Flow::Jump(to) => !entries.contains(&to),
        Flow::Return | Flow::InterruptReturn => true,
        _ => false,
    }
}

/// `function`, and every function that it reaches by direct calls and jumps.
pub(crate) fn reachable_from(functions: &[Function], function: Address) -> BTreeSet<Address> {
    let by_address: BTreeMap<_, _> = functions.iter().map(|it| (it.address, it)).collect();
    let (mut seen, mut waiting) = (BTreeSet::from([function]), vec![function]);
    while let Some(address) = waiting.pop() {
        for block in by_address.get(&address).iter().flat_map(|it| &it.blocks) {
            let calls = block
                .steps
                .iter()
                .filter_map(|step| match step.instruction.flow() {
                    Flow::Call(to) => Some(to),
                    _ => None,
                });
            let targets = calls.chain(block.departures.iter().map(|&(to, _)| to));
            waiting.extend(targets.filter(|&to| seen.insert(to)));
        }
    }
    seen
}
