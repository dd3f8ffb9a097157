//! The independent check of liveness, and how near it comes to what a run needed.

use super::recording::{Happening, Recording, Subject};
use crate::program::needs_status;
use brownout_analysis::TRACKED;
use brownout_isa::{Instruction, Operand, Register, RegisterSet};
use brownout_machine::AccessKind;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashSet;
use std::fmt::Debug;

/// Runs it again, with garbage in every dead register and flag before every instruction.
pub fn change_nothing(subject: &Subject, reference: &Recording) {
    let change = what_changes(subject, reference, RegisterSet::EMPTY);
    assert_eq!(change, None, "{}", subject.name);
}

/// The first difference that the garbage makes, if `overlooked` is taken for dead everywhere.
pub fn what_changes(
    subject: &Subject,
    reference: &Recording,
    overlooked: RegisterSet,
) -> Option<String> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let meddled = subject.record_with(|cpu| {
        let dead = (TRACKED - subject.analysis().live_at(cpu.pc())) | overlooked;
        let garbage: u32 = random.random();
        for register in dead.registers() {
            cpu.set(register, garbage.rotate_left(register.index() as u32));
        }
        let mut status = cpu.status() ^ (garbage as u16 & dead.flag_bits());
        if !needs_status(subject.analysis(), cpu.pc()) {
            status &= brownout_isa::status::FLAGS;
        }
        cpu.set(Register::SR, status.into());
        if let Some(sp) = subject.analysis().constant_sp_at(cpu.pc()) {
            cpu.set(Register::SP, sp.0);
        }
    });
    let (ours, theirs) = (reference, &meddled);
    first_difference(ours.path(), theirs.path())
        .or_else(|| first_difference(&ours.end, &theirs.end))
        .or_else(|| first_difference([&ours.output], [&theirs.output]))
        // What a dead register left on the stack is garbage in both runs.
        .or_else(|| {
            first_difference(&ours.variables, &theirs.variables).filter(|_| !ours.reads_leftovers)
        })
        .or_else(|| first_difference([ours.surprise], [theirs.surprise]))
}

fn first_difference<T: PartialEq + Debug>(
    a: impl IntoIterator<Item = T>,
    b: impl IntoIterator<Item = T>,
) -> Option<String> {
    let mut pairs = a.into_iter().zip(b);
    pairs.find(|(a, b)| a != b).map(|pair| format!("{pair:?}"))
}

/// Means over the executed instructions, in registers of r4 to r15.
pub struct Precision {
    /// What the analysis has live.
    pub live: f64,
    /// What the run went on to read before writing it.
    pub read: f64,
    /// The same, but a push counts only if what is read back from its slot does.
    pub used: f64,
    pub is_unresolved: bool,
    pub was_interrupted: bool,
}

impl Precision {
    pub fn of(subject: &Subject, recording: &Recording) -> Self {
        let exit_code = RegisterSet::of(Register::new(12));
        let (mut read, mut used) = (exit_code, exit_code);
        let (mut used_words, mut accesses) = (FxHashSet::default(), Vec::new());
        let (mut sums, mut count) = ([0; 3], 0);
        for happening in recording.happenings.iter().rev() {
            let (pc, instruction) = match *happening {
                Happening::Access(kind, access) => {
                    accesses.push((kind, access.address.0 / 2));
                    continue;
                }
                Happening::Instruction(pc, instruction) => (pc, instruction),
                Happening::Interrupted(_) => continue,
            };
            read = (read - instruction.defines()) | instruction.uses();
            let (moved, later) = (stacked_in_order(&instruction), used);
            used = (used - instruction.defines())
                | (instruction.uses() - moved.iter().copied().collect::<RegisterSet>());
            let words = instruction.width().stack_bytes() as usize / 2;
            for (n, (kind, word)) in accesses.drain(..).rev().enumerate() {
                let register = moved.get(n / words).copied();
                if kind == AccessKind::Write {
                    used |= register
                        .filter(|_| used_words.remove(&word))
                        .into_iter()
                        .collect::<RegisterSet>();
                    used_words.remove(&word);
                } else if register.is_none_or(|register| later.contains(register)) {
                    used_words.insert(word);
                }
            }
            for (sum, set) in sums
                .iter_mut()
                .zip([subject.analysis().live_at(pc), read, used])
            {
                *sum += (set & RegisterSet::GENERAL).len();
            }
            count += 1;
        }
        let [live, read, used] = sums.map(|sum| sum as f64 / f64::from(count));
        Self {
            live,
            read,
            used,
            is_unresolved: !subject.analysis().unresolved().is_empty(),
            was_interrupted: (recording.happenings.iter())
                .any(|one| matches!(one, Happening::Interrupted(_))),
        }
    }
}

/// The registers that it pushes or pops.
fn stacked_in_order(instruction: &Instruction) -> Vec<Register> {
    match *instruction {
        Instruction::Push {
            source: Operand::Register(register),
            ..
        } => vec![register],
        Instruction::PushMultiple { .. } => instruction.stacked().registers().rev().collect(),
        Instruction::PopMultiple { .. } => instruction.stacked().registers().collect(),
        Instruction::Double {
            destination: Operand::Register(register),
            width,
            ..
        } if register != Register::PC && *instruction == Instruction::pop(width, register) => {
            vec![register]
        }
        _ => Vec::new(),
    }
}
