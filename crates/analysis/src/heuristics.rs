//! Heuristics that tell code from data, and a function from the middle of one, where no symbol
//! does.

use crate::code::Code;
use crate::effect::Effect;
use crate::frame::Frame;
use crate::graph::Graph;
use crate::pointers::Pointee;
use brownout_isa::{DoubleOp, Flow, Instruction, Operand, Register};
use brownout_units::{Address, Span};
use rustc_hash::FxHashSet;

/// How many instructions are examined.
const LENGTH: usize = 128;
/// This many printable bytes in a row are taken to be a string.
const TEXT_BYTES: u32 = 12;
const RET: u16 = 0x4130;

/// Classifies `start`, or returns `None` if its first instructions do not look like real code. It
/// is a label if they leave the stack unbalanced, as no function would.
pub(crate) fn classify(
    start: Address,
    code: &Code,
    graph: &Graph,
    frames: &[Frame],
) -> Option<Pointee> {
    if is_text(start, code) {
        return None;
    }
    let (mut pending, mut seen) = (vec![(start, Frame::on_entry())], FxHashSet::default());
    let mut is_balanced = true;
    while let Some((address, frame)) = pending.pop().filter(|_| seen.len() < LENGTH) {
        let sp = frame.sp().stack_offset();
        if let Some(id) = graph.at(address) {
            let known = frames[id.index()].sp().stack_offset();
            is_balanced &= sp.zip(known).is_none_or(|(sp, known)| sp == known);
            continue;
        }
        if !seen.insert(address) {
            continue;
        }
        let instruction = plausible_instruction(address, code, graph)?;
        let next = address.offset(instruction.size() as i32);
        let returns = |callee| {
            graph
                .at(callee)
                .is_some_and(|id| graph[id].summary.returns.any())
        };
        let onward = match instruction.flow() {
            Flow::Next | Flow::ComputedCall => vec![next],
            Flow::Call(callee) if returns(callee) => vec![next],
            Flow::Branch(target) => vec![target, next],
            Flow::Jump(target) => vec![target],
            Flow::ComputedJump if !is_usual_jump(&instruction, address == start) => return None,
            Flow::Return | Flow::InterruptReturn => {
                is_balanced &= sp.is_none_or(|sp| sp == 0);
                continue;
            }
            _ => continue,
        };
        let after = Effect::of(&instruction, frame, code.core).frame;
        pending.extend(onward.into_iter().map(|to| (to, after.clone())));
    }
    Some(if is_balanced {
        Pointee::Function
    } else {
        Pointee::Label
    })
}

/// Any two letters are a legal instruction, and RET is `0A`.
fn is_text(start: Address, code: &Code) -> bool {
    let is_printable = |word: u16| {
        word.to_le_bytes()
            .iter()
            .all(|byte| (b' '..=b'~').contains(byte))
    };
    let mut words = Span::new(start, TEXT_BYTES).addresses().step_by(2);
    words.all(|at| {
        code.word(at)
            .is_some_and(|word| word != RET && is_printable(word))
    })
}

fn plausible_instruction(address: Address, code: &Code, graph: &Graph) -> Option<Instruction> {
    let is_inside_another = (1..Instruction::LONGEST as i32 / 2)
        .filter_map(|words| graph.at(address.offset(-2 * words)))
        .any(|id| graph[id].next() > address);
    // Zeroes and erased words are legal instructions, but real code does not contain them.
    let is_blank = matches!(code.word(address), Some(0 | u16::MAX));
    code.instruction(address)
        .filter(|_| code.may_be_code(address) && !is_inside_another && !is_blank)
}

/// Whether the instruction moves or adds to PC something that could be a pointer or an index. If it
/// is a function's first instruction, that has to be an argument.
fn is_usual_jump(instruction: &Instruction, is_first: bool) -> bool {
    let Instruction::Double {
        op: DoubleOp::Mov | DoubleOp::Add,
        source,
        ..
    } = *instruction
    else {
        return false;
    };
    let register = match source {
        Operand::Register(register) => Some(register),
        Operand::Immediate(_) => return false,
        _ => source.base(),
    };
    match register {
        _ if is_first => register.is_some_and(|register| register.index() >= 12),
        Some(Register::PC) => false,
        _ => true,
    }
}
