//! The functions of a firmware's own runtime, whose cycles count as overhead and not as work.
//!
//! A run stops only where control can enter or leave these functions, so their loops stay on the
//! fast path.

use super::SetupError;
use crate::{Cause, Options};
use brownout_firmware::Firmware;
use brownout_isa::{DoubleOp, Flow, Instruction, Operand, Register, decode};
use brownout_runtime::{OWN_PREFIX, Plan};
use brownout_units::{Address, Span};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub(crate) struct OwnRuntime {
    /// Their code, ascending.
    code: Vec<(Span, Cause)>,
    borders: FxHashMap<Address, Border>,
}

/// What can happen at one instruction of the runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Border {
    /// Control can enter the runtime here.
    Entry,
    /// Control can enter or leave the runtime here.
    Exit,
    /// The runtime calls a helper here, such as `memcpy`, whose cycles count as the runtime's until
    /// it returns.
    HelperCall,
}

/// The code of the functions with this name, or with these first letters before a `*`.
fn code_of(firmware: &Firmware, pattern: &str) -> Vec<Span> {
    let Some(prefix) = pattern.strip_suffix('*') else {
        let symbols = firmware.symbols_named(pattern);
        let functions = symbols.filter_map(|symbol| firmware.function_at(symbol.address));
        return functions.map(|function| function.span).collect();
    };
    let functions = firmware.functions().iter();
    let matching = functions.filter(|function| function.name.starts_with(prefix));
    matching.map(|function| function.span).collect()
}

fn instruction_at(options: &Options, pc: Address) -> Option<Instruction> {
    let word = |at| options.firmware.word(at).unwrap_or(0);
    options.firmware.word(pc)?;
    decode(options.device.core, pc, word).ok()
}

/// Where control is next, with a call counted as returning. None if that is computed.
fn successors(instruction: &Instruction, next: Address) -> Option<Vec<Address>> {
    match instruction.flow() {
        Flow::Next => Some(vec![next]),
        Flow::Jump(to) => Some(vec![to]),
        Flow::Branch(to) | Flow::Call(to) => Some(vec![to, next]),
        _ => None,
    }
}

impl OwnRuntime {
    pub(super) fn new(options: &Options) -> Result<Self, SetupError> {
        let mut runtime = Self::default();
        let kinds = [
            (
                "--checkpoint-function",
                &options.checkpoint_functions,
                "save",
                Cause::Checkpoint,
            ),
            (
                "--restore-function",
                &options.restore_functions,
                "restore",
                Cause::Restore,
            ),
        ];
        for (option, patterns, generated, cause) in kinds {
            let mut spans = code_of(&options.firmware, &format!("{OWN_PREFIX}{generated}*"));
            for pattern in patterns {
                let named = code_of(&options.firmware, pattern);
                if named.is_empty() {
                    let problem = format!(
                        "the firmware has no function `{pattern}`; check the name, and mark the function noinline if the compiler inlined it"
                    );
                    return Err(SetupError::Option { option, problem });
                }
                spans.extend(named);
            }
            runtime
                .code
                .extend(spans.into_iter().map(|span| (span, cause)));
        }
        runtime.code.sort_by_key(|&(span, _)| span.start);
        runtime.code.dedup_by_key(|&mut (span, _)| span.start);
        for (span, cause) in runtime.code.clone() {
            runtime.find_borders(options, span, cause);
        }
        let labels = options
            .firmware
            .symbols()
            .iter()
            .map(|symbol| symbol.address);
        for label in labels
            .filter(|&at| runtime.cause_at(at).is_some())
            .collect::<Vec<_>>()
        {
            runtime.borders.entry(label).or_insert(Border::Entry);
        }
        Ok(runtime)
    }

    fn find_borders(&mut self, options: &Options, span: Span, cause: Cause) {
        let (mut pc, mut is_entry) = (span.start, true);
        while span.contains(pc) {
            let Some(instruction) = instruction_at(options, pc) else {
                self.borders.insert(pc, Border::Exit);
                (pc, is_entry) = (pc.offset(2), true);
                continue;
            };
            let next = instruction.after(pc);
            let stays = |&to: &Address| self.cause_at(to) == Some(cause);
            let border = match instruction.flow() {
                _ if successors(&instruction, next).is_some_and(|all| all.iter().all(stays)) => {
                    is_entry.then_some(Border::Entry)
                }
                Flow::Call(to) if stays(&next) && self.is_helper(options, to) => {
                    Some(Border::HelperCall)
                }
                _ => Some(Border::Exit),
            };
            self.borders.extend(border.map(|border| (pc, border)));
            // An instruction that reads PC may be saving it, so execution may later resume just
            // after that instruction.
            let reads_pc = instruction
                .operands()
                .any(|operand| operand == Register::PC.into());
            (pc, is_entry) = (
                next,
                reads_pc || !matches!(instruction.flow(), Flow::Next | Flow::Branch(_)),
            );
        }
    }

    /// Whether the function at `entry` is a helper, which can only return to its caller and never
    /// resumes the program.
    fn is_helper(&self, options: &Options, entry: Address) -> bool {
        let is_named = |name, at| {
            options
                .firmware
                .symbol(name)
                .is_some_and(|symbol| symbol.address == at)
        };
        let (mut seen, mut waiting) = (FxHashSet::default(), vec![entry]);
        while let Some(pc) = waiting.pop().filter(|_| !is_named(Plan::HOOK, entry)) {
            let is_foreign = self.cause_at(pc).is_none() && !is_named("main", pc);
            let Some(instruction) = instruction_at(options, pc).filter(|_| is_foreign) else {
                return false;
            };
            let loads_sp = matches!(
                instruction,
                Instruction::Double {
                    op: DoubleOp::Mov,
                    ..
                }
            ) && instruction.written() == Some(Operand::Register(Register::SP));
            match successors(&instruction, instruction.after(pc)) {
                Some(all) if !loads_sp => {
                    waiting.extend(all.into_iter().filter(|&to| seen.insert(to)))
                }
                _ if instruction.flow() == Flow::Return => {}
                _ => return false,
            }
        }
        true
    }

    /// What the cycles of the instruction at `pc` count as. `None` if they are work.
    #[inline]
    pub(crate) fn cause_at(&self, pc: Address) -> Option<Cause> {
        let after = self.code.partition_point(|(span, _)| span.start <= pc);
        let &(span, cause) = self.code[..after].last()?;
        span.contains(pc).then_some(cause)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.code.is_empty()
    }

    pub(crate) fn border_at(&self, pc: Address) -> Option<Border> {
        self.borders.get(&pc).copied()
    }

    /// Where a run has to stop.
    pub(super) fn addresses(&self) -> impl Iterator<Item = Address> {
        self.borders.keys().copied()
    }
}
