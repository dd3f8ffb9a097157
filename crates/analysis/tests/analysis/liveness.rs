//! Liveness through loops, calls and interrupts. One reverse pass over a function's text, as in the
//! prior art, fails each of the first five.

use crate::EVERYTHING;
use crate::program::{Program, needs_status};
use brownout_analysis::Need;
use brownout_isa::{Register, RegisterSet};

#[test]
fn a_value_is_carried_round_a_loop() {
    let program = Program::new(".loop: add r9, r12; .after_use: sub #1, r10; jnz .loop; br #exit");
    assert_eq!(program.live(".after_use"), "r9 r10 r12");
}

#[test]
fn a_definition_on_one_path_does_not_kill_the_other() {
    let program = Program::new(".test: cmp #0, r5; jz .skip; mov #1, r12; .skip: br #exit");
    assert_eq!(program.live(".test"), "r5 r12");
}

#[test]
fn a_callers_register_is_live_in_the_callee() {
    let program = Program::new("call #f; mov r7, r12; br #exit; f: mov #0, r13; ret");
    assert_eq!(program.live("f"), "r7");
}

#[test]
fn arguments_are_live_before_a_call_whatever_the_convention() {
    let program = Program::new(".call: call #f; br #exit; f: mov r8, r12; add r15, r12; ret");
    assert_eq!(program.live(".call"), "r8 r15");
}

#[test]
fn carry_is_live_between_add_and_addc() {
    let program = Program::new("add #1, r13; .between: addc #0, r12; br #exit");
    assert_eq!(program.live(".between"), "r12 C");
    assert!(needs_status(&program.analysis, program.at(".between")));
    assert!(!needs_status(&program.analysis, program.at("start")));
}

#[test]
fn each_jump_needs_only_its_own_flags() {
    for (jump, flags) in [("jz", "Z"), ("jnc", "C"), ("jn", "N"), ("jl", "N V")] {
        let program = Program::new(&format!(
            ".test: {jump} .end; nop; .end: mov #0, r12; br #exit"
        ));
        assert_eq!(program.live(".test"), flags);
    }
}

#[test]
fn a_flag_can_be_a_result() {
    let program = Program::new("call #f; mov #0, r12; jc exit; jmp exit; f: cmp r4, r5; .ret: ret");
    assert_eq!(program.live(".ret"), "C");
}

const TWO_CALLERS: &str = "
    .first: call #helper; .one: mov r5, &0x1c00; mov #0, r6
    call #tail; .two: mov r6, r12; br #exit
    tail: br #helper
    helper: mov r13, &0x1c02; .ret: ret";

#[test]
fn one_callers_registers_do_not_leak_to_another() {
    let program = Program::new(TWO_CALLERS);
    assert_eq!(program.live(".first"), "r5 r13");
    assert_eq!(program.live("helper"), "r5 r6 r13");
}

#[test]
fn a_call_site_has_its_own_set_even_through_a_tail_call() {
    let program = Program::new(TWO_CALLERS);
    let at_call = |site| {
        let live = program
            .analysis
            .live_at_call(program.at("helper"), program.at(site));
        live.map(|live| live.to_string())
    };
    assert_eq!(at_call(".one").as_deref(), Some("r5 r13"));
    assert_eq!(at_call(".two").as_deref(), Some("r6 r13"));
    assert_eq!(at_call(".ret"), None);
    let sites = program.analysis.calls_to(program.at("helper"));
    let returns: Vec<_> = sites.iter().map(|site| site.return_address).collect();
    assert_eq!(returns, [program.at(".one"), program.at(".two")]);
}

#[test]
fn recursion_reaches_a_fixed_point() {
    let program = Program::new(
        ".call: call #f; br #exit
         f: sub #1, r13; jz .done; call #g; add r9, r12; .done: ret
         g: add r8, r12; br #f",
    );
    assert_eq!(program.live(".call"), "r8 r9 r12 r13");
}

#[test]
fn a_host_call_uses_its_arguments_and_exit_only_its_code() {
    let program = Program::new(".write: call #0x185; mov r4, r12; .exit: call #0x181; mov r5, r12");
    assert_eq!(program.live(".write"), "r4 r12 r13 r14 r15");
    assert_eq!(program.live(".exit"), "r12");
}

fn with_handler(body: &str) -> Program {
    Program::new(&format!(".main: mov #0, r12; br #exit; isr: {body}; reti"))
}

#[test]
fn a_handler_that_saves_what_it_uses_needs_nothing() {
    let program = with_handler("pushm #2, r15; mov #1, r15; add r15, &0x1c00; popm #2, r15");
    assert_eq!(program.live(".main"), "");
}

#[test]
fn what_a_handler_reads_is_live_everywhere() {
    assert_eq!(with_handler("add r4, &0x1c00").live(".main"), "r4");
}

#[test]
fn waking_the_cpu_does_not_read_the_stacked_flags() {
    let program = with_handler("push r15; bic #0xf0, 2(sp); pop r15");
    assert_eq!(program.live(".main"), "");
    assert!(program.analysis.unresolved().is_empty());
    assert!(!needs_status(&program.analysis, program.at(".main")));
}

#[test]
fn a_handler_can_read_the_stacked_flags() {
    assert_eq!(with_handler("mov @sp, &0x1c00").live(".main"), "C Z N V");
}

#[test]
fn a_handler_can_put_the_interrupted_code_to_sleep() {
    let program = with_handler("bis #0x10, 0(sp)");
    assert!(needs_status(&program.analysis, program.at(".main")));
}

#[test]
fn a_handler_that_switches_tasks_needs_everything() {
    for body in ["mov #exit, 2(sp)", "mov sp, &0x1c00; mov &0x1c02, sp"] {
        assert_eq!(with_handler(body).live(".main"), EVERYTHING, "{body}");
    }
}

#[test]
fn status_is_live_from_eint_to_dint_even_across_calls() {
    let program = Program::new(
        ".before: call #f; .still_off: call #enable; .on: call #f; bic #8, sr; .off: br #exit
         enable: bis #8, sr; ret
         f: ret",
    );
    let live = [".before", ".still_off", ".on", "f", ".off"]
        .map(|label| needs_status(&program.analysis, program.at(label)));
    assert_eq!(live, [false, false, true, true, false]);
}

#[test]
fn a_witness_is_the_nearest_instruction_that_needs_the_value() {
    let program = Program::new(
        "call #f; .reads_r10: mov r10, &0x1c00; br #exit
         f: push r10; .here: call #g; pop r10; ret
         g: mov #0, r10; .reads_r13: mov r13, &0x1c02; ret
         isr: add r4, &0x1c04; reti",
    );
    let why = |label, number| {
        let witness = program
            .analysis
            .witness(program.at(label), RegisterSet::of(Register::new(number)));
        witness.map(|witness| (witness.address, witness.need))
    };
    assert_eq!(why("f", 10), Some((program.at(".reads_r10"), Need::Read)));
    assert_eq!(why(".here", 10), None);
    assert_eq!(
        why(".here", 13),
        Some((program.at(".reads_r13"), Need::Read))
    );
    assert_eq!(why(".here", 12), Some((program.at("exit"), Need::Host)));
    assert_eq!(why(".here", 4), Some((program.at("isr"), Need::Interrupt)));
}
