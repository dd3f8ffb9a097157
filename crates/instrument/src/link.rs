//! Lays the runtime out at an address, and works out the changes that lead the firmware into it.

use crate::listing::{Listing, size_of};
use crate::memory::{self, Copier};
use crate::sites::{BRANCH, Detour, Target, span_of};
use crate::splices::{Piece, Splice};
use crate::storage::Storage;
use brownout_analysis::BlockInstruction;
use brownout_isa::{Condition, DoubleOp, Flow, Instruction, Operand, RegisterSet, Width};
use brownout_runtime::code::{Code, Direction, NOP, RET, jump, pointer, word};
use brownout_runtime::{MOVED, OWN_PREFIX, Shape, Variant};
use brownout_units::{Address, Span};
use std::collections::HashMap;

/// What the runtime has to know of one firmware.
pub(crate) struct Needs {
    pub(crate) variant: Variant,
    pub(crate) shape: Shape,
    pub(crate) targets: Vec<Target>,
    pub(crate) splices: Vec<Splice>,
    /// What the countdown is set to, if there is one.
    pub(crate) countdown: Option<u16>,
    pub(crate) watchdog: Option<Address>,
    /// Registers, each with the flags in it that show a reset without loss of power.
    pub(crate) reset_flags: Vec<(Address, u16)>,
    /// The register that enables non-maskable interrupts, if the firmware may set it.
    pub(crate) nmi_enables: Option<Address>,
    /// `on_restore`, and the width of its return address.
    pub(crate) hook: Option<(Address, Width)>,
    /// Where the reset vector used to point.
    pub(crate) start: Address,
}

/// The runtime at its address. Each piece comes before those that refer to it.
pub(crate) struct Runtime {
    pub(crate) storage: Storage,
    pub(crate) text: Listing,
    /// What replaces instructions of the firmware.
    pub(crate) patches: Vec<Listing>,
    /// Where the reset vector is to point.
    pub(crate) reset: Address,
    code: Code,
    save_memory: Option<Address>,
    /// The instruction that resets the countdown, if there is one.
    rewind: Option<Instruction>,
    /// The address of the save for each set of registers and each address at which the firmware
    /// resumes.
    saves: HashMap<(RegisterSet, Address), Address>,
}

impl Runtime {
    pub(crate) fn link(needs: &Needs, start: Address) -> Self {
        let storage = Storage::new(start, memory::room(&needs.shape));
        let mut runtime = Self {
            code: Code {
                variant: needs.variant,
                protection: storage.address("protection"),
                valid: storage.address("valid"),
                status: storage.address("status"),
                stack: storage.address("stack"),
                watchdog: needs.watchdog.unwrap_or(storage.address("spare")),
                nmi_enables: (needs.nmi_enables).map(|it| [it, storage.address("nmi_enables")]),
            },
            rewind: needs.countdown.map(|from| {
                word(
                    DoubleOp::Mov,
                    Operand::Immediate(from.into()),
                    Operand::Absolute(storage.address("countdown")),
                )
            }),
            text: Listing::at(storage.span.end()),
            storage,
            patches: Vec::new(),
            reset: Address(0),
            save_memory: None,
            saves: HashMap::new(),
        };
        runtime.add_restore(needs);
        runtime.add_save_memory(&needs.shape);
        for target in &needs.targets {
            runtime.add_target(target);
        }
        for splice in &needs.splices {
            runtime.add_splice(splice);
        }
        runtime
    }

    pub(crate) fn span(&self) -> Span {
        Span::between(self.storage.span.start, self.text.here())
    }

    fn function(&mut self, name: impl std::fmt::Display) -> Address {
        self.text.function(format!("{OWN_PREFIX}{name}"))
    }

    fn add_restore(&mut self, needs: &Needs) {
        let code = self.code;
        let copier = Copier {
            code,
            shape: &needs.shape,
            direction: Direction::Restore,
        };
        let mut finish = match code.variant.omits_stack {
            true => code.copy_return(Direction::Restore),
            false => Vec::new(),
        };
        finish.push(code.restore_watchdog());
        finish.extend(
            needs
                .hook
                .iter()
                .flat_map(|&(hook, width)| code.call_hook(hook, width)),
        );
        finish.extend(code.choose_registers());

        let everything = self.text.here();
        if copier.is_partial() {
            self.function("restore_all_memory");
            copier.everything(&mut self.text);
            self.text.add(finish.clone());
        }
        let afresh = self.function("restore_nothing");
        self.text.add(memory::clear_break(&needs.shape));
        self.text.add([code.branch(needs.start)]);
        let forget = self.function("forget");
        self.text.add(code.forget(self.storage.no_buffer(), afresh));
        self.reset = self.function("boot");
        self.text.add(self.rewind);
        for &(register, flags) in &needs.reset_flags {
            let test = word(
                DoubleOp::Bit,
                Operand::number(flags.into(), Width::Word),
                Operand::Absolute(register),
            );
            // A simulator that lacks the register reads 0xffff there, which the real register never
            // holds. Its flags are ignored then.
            let is_absent = word(
                DoubleOp::Cmp,
                Operand::Constant(0xffff),
                Operand::Absolute(register),
            );
            let tests = [test, jump(Condition::NotZero, forget)];
            let past = self
                .text
                .here()
                .offset(size_of(&[is_absent]) + 2 + size_of(&tests));
            self.text.add(
                [is_absent, jump(Condition::Zero, past)]
                    .into_iter()
                    .chain(tests),
            );
        }
        self.function("restore");
        self.text
            .add(code.begin_restore(self.storage.no_buffer(), afresh));
        match copier.is_partial() {
            true => copier.in_use(&mut self.text, everything),
            false => copier.everything(&mut self.text),
        }
        self.text.add(finish);
    }

    fn add_save_memory(&mut self, shape: &Shape) {
        if shape.largest.is_empty() {
            return;
        }
        let copier = Copier {
            code: self.code,
            shape,
            direction: Direction::Save,
        };
        let everything = self.function("save_all_memory");
        copier.everything(&mut self.text);
        self.text.add([RET]);
        self.save_memory = Some(everything);
        if copier.is_partial() {
            self.save_memory = Some(self.function("save_memory"));
            copier.in_use(&mut self.text, everything);
            self.text.add([RET]);
        }
    }

    fn add_target(&mut self, target: &Target) {
        let body = target
            .detour
            .as_ref()
            .map_or(target.entry, |detour| self.add_detour(detour));
        for &(step, registers) in &target.direct {
            let save = pointer(self.save(registers, body));
            let redirected = redirect(step.instruction, save);
            self.patch(step.address, [redirected]);
        }
    }

    /// Returns where the function's body now begins.
    fn add_detour(&mut self, detour: &Detour) -> Address {
        let body = self.add_moved(&detour.head);
        let save = self.save(detour.registers, body);
        let mut way_in = self.code.branch(save);
        if let Some(island) = &detour.island {
            let (start, moved) = (island[0].address, self.add_moved(island));
            self.patch_over(island, &[self.code.branch(moved), way_in]);
            let target = Address(start.0 + BRANCH);
            way_in = jump(Condition::Always, target);
        }
        self.patch_over(&detour.head, &[way_in]);
        body
    }

    fn add_moved(&mut self, steps: &[BlockInstruction]) -> Address {
        let (span, code) = (
            span_of(steps),
            Vec::from_iter(steps.iter().map(|it| it.instruction)),
        );
        self.add_code(span.start, &code, span.end())
    }

    /// Lays out `code`, which was moved from the address `from`, with a branch to `next` unless it
    /// ends in a jump or a return. Returns its new address.
    fn add_code(&mut self, from: Address, code: &[Instruction], next: Address) -> Address {
        let Some(last) = code.last() else {
            return next;
        };
        let start = self.function(format_args!("{MOVED}{:x}", from.0));
        for &instruction in code {
            match (instruction, instruction.flow()) {
                (_, Flow::Jump(to)) => self.text.add([self.code.branch(to)]),
                (Instruction::Jump { condition, target }, _) => {
                    let taken = jump(condition, self.text.here().offset(2 + BRANCH.cast_signed()));
                    self.text
                        .add([taken, self.code.branch(next), self.code.branch(target)]);
                }
                _ => self.text.add([instruction]),
            }
        }
        if matches!(last.flow(), Flow::Next | Flow::Call(_) | Flow::ComputedCall) {
            self.text.add([self.code.branch(next)]);
        }
        start
    }

    /// Lays out the pieces of `splice` last first, so that each knows the address of the next.
    fn add_splice(&mut self, splice: &Splice) {
        let span = span_of(&splice.steps);
        let (mut next, mut code) = (span.end(), Vec::new());
        for piece in splice.pieces.iter().rev() {
            let registers = match *piece {
                Piece::Code(instruction) => {
                    code.insert(0, instruction);
                    continue;
                }
                Piece::Save(registers) | Piece::Count(registers, _) => registers,
            };
            let body = self.add_code(span.start, &std::mem::take(&mut code), next);
            next = self.save(registers, body);
            if let Piece::Count(_, step) = *piece {
                let (count, run_out) = (
                    Operand::Absolute(self.storage.address("countdown")),
                    jump(Condition::NoCarry, next),
                );
                next = self.function(format_args!("save_when_due_{}", self.saves.len()));
                self.text.add([
                    word(DoubleOp::Sub, Operand::Immediate(step.into()), count),
                    run_out,
                    self.code.branch(body),
                ]);
            }
        }
        let start = self.add_code(span.start, &code, next);
        self.patch_over(&splice.steps, &[self.code.branch(start)]);
    }

    fn save(&mut self, registers: RegisterSet, next: Address) -> Address {
        if let Some(&save) = self.saves.get(&(registers, next)) {
            return save;
        }
        let (code, number) = (self.code, self.saves.len() + 1);
        let resume = self.function(format_args!("restore_{number}"));
        self.text.add(code.restore_registers(registers, next));
        let save = self.function(format_args!("save_{number}"));
        self.text.add(code.save_registers(registers, resume));
        self.text.add(
            self.save_memory
                .into_iter()
                .flat_map(|routine| code.call_copy(routine)),
        );
        if code.variant.omits_stack {
            self.text.add(code.save_return());
        }
        self.text
            .add([code.commit()].into_iter().chain(self.rewind));
        let borrows = self.save_memory.is_some() || code.variant.omits_stack;
        self.text.add(code.leave(registers, borrows, next));
        self.saves.insert((registers, next), save);
        save
    }

    fn patch(&mut self, at: Address, code: impl IntoIterator<Item = Instruction>) {
        let mut patch = Listing::at(at);
        patch.add(code);
        self.patches.push(patch);
    }

    /// Replaces `steps` by `code`, and pads it with NOP so that a disassembler finds the next
    /// instruction.
    fn patch_over(&mut self, steps: &[BlockInstruction], code: &[Instruction]) {
        let span = span_of(steps);
        let left = span.length - size_of(code).cast_unsigned();
        let filling = std::iter::repeat_n(NOP, left as usize / 2);
        self.patch(span.start, code.iter().copied().chain(filling));
    }
}

/// Makes `instruction`, a call or a branch to a constant address, go to `to` instead.
fn redirect(mut instruction: Instruction, to: Operand) -> Instruction {
    if let Instruction::Call { target, .. } | Instruction::Double { source: target, .. } =
        &mut instruction
    {
        *target = to;
    }
    instruction
}
