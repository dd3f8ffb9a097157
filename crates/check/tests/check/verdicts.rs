//! Programs that are wrong in a way that `check` could take for right.

use crate::agreement::{check_agrees, checked};
use crate::program::*;
use brownout_check::CheckVerdict::{self, Anomalies, Clean, Inconclusive};
use brownout_isa::{Condition, DoubleOp, Instruction, Register, Width};
use brownout_sim::Options;
use brownout_study::run;

/// With no runtime, and no divergence in what it counts.
fn ignoring_kept(program: &Program) -> Options {
    Options {
        ignore: vec!["kept".into()],
        ..program.options("none")
    }
}

#[test]
fn variables_between_two_stacks_are_not_taken_for_garbage() {
    let mut program = Program::new(SRAM_STACK);
    program.start().mov(n(5), at(SCRATCH + 0x100));
    // A task on a stack of its own, below the variable.
    program
        .mov(n(SCRATCH + 0x80), r(1))
        .mov(n(SRAM_STACK), r(1));
    program
        .checkpoint()
        .add(at(SCRATCH + 0x100), at(KEPT))
        .exit(n(0));
    assert!(check_agrees(&program.options("manual"), 1));
}

#[test]
fn a_wrong_result_on_the_given_supply_is_an_anomaly_whatever_the_depth() {
    // It counts its boots, and is wrong from the fourth on. Each boot gets some of the work done.
    let mut program = Program::new(SRAM_STACK);
    program.start().add(n(1), at(KEPT));
    let work = program.here();
    program
        .add(n(1), at(KEPT + 2))
        .op(DoubleOp::Cmp, n(100), at(KEPT + 2))
        .jump(Condition::NoCarry, work)
        .mov(n(0), r(12))
        .op(DoubleOp::Cmp, n(5), at(KEPT))
        .op(DoubleOp::Addc, n(0), r(12))
        .exit(r(12));
    let (options, scenario) = (ignoring_kept(&program), supply("every:200"));
    assert!(!check_agrees(&options, 1));
    assert_eq!(run(&options, &scenario).unwrap().exit_code, Some(1));
    let checked = checked(&options, &scenario, Some(1));
    assert_eq!(checked.verdict, Anomalies);
    let witness = supply(checked.anomalies[0].witness.as_ref().unwrap());
    assert_eq!(run(&options, &witness).unwrap().exit_code, Some(1));
}

fn verdict(options: &Options, power: &str) -> CheckVerdict {
    checked(options, &supply(power), Some(1)).verdict
}

#[test]
fn a_wrong_run_on_listed_failures_or_beside_a_clock_is_not_clean() {
    for (reads_clock, expected) in [(false, Anomalies), (true, Inconclusive)] {
        let mut program = Program::new(SRAM_STACK);
        program.start().add(n(1), at(KEPT));
        if reads_clock {
            program.mov(n(0x224), at(0x340)).mov(at(0x350), r(11));
        }
        // It is wrong from its third boot on.
        program.repeat(r(9), 20, |_| {}).mov(n(0), r(12));
        program.op(DoubleOp::Cmp, n(4), at(KEPT));
        program.op(DoubleOp::Addc, n(0), r(12)).exit(r(12));
        let options = ignoring_kept(&program);
        assert_eq!(verdict(&options, "continuous"), Clean);
        assert_eq!(verdict(&options, "at:40,80"), expected);
    }
}

#[test]
fn firmware_with_its_own_runtime_is_not_right_by_the_luck_of_one_lost_bit() {
    for bit in [0, 1] {
        let mut program = Program::new(SRAM_STACK);
        program.start().op(DoubleOp::Cmp, n(1), at(KEPT));
        program.unless(Condition::NotZero, |it| {
            it.mov(n(bit), at(SCRATCH)).mov(n(2), at(KEPT));
        });
        program.mov(at(SCRATCH), r(12));
        program.op(DoubleOp::And, n(1), r(12)).exit(r(12));
        assert_eq!(verdict(&program.options("none"), "continuous"), Anomalies);
    }
}

#[test]
fn masked_garbage_in_the_result_is_never_clean() {
    for counts in [true, false] {
        let mut program = Program::new(SRAM_STACK);
        program.start().checkpoint().mov(at(0x2000), r(11));
        program.op(DoubleOp::And, n(0xfff0), r(11));
        program.mov(r(11), at(KEPT)).checkpoint();
        program.add(n(counts.into()), at(KEPT)).exit(n(0));
        let verdict = verdict(&program.options("manual"), "continuous");
        assert!(
            verdict == Anomalies || verdict == Inconclusive && !counts,
            "{verdict:?}"
        );
    }
}

#[test]
fn halting_in_another_loop_is_another_end() {
    let mut program = Program::new(SRAM_STACK);
    program.start().checkpoint().mov(at(KEPT), r(10));
    program.mov(n(0), at(KEPT)).checkpoint();
    program.op(DoubleOp::Cmp, n(0), r(10));
    let halt = |it: &mut Program| _ = it.jump(Condition::Always, it.here());
    halt(program.unless(Condition::NotZero, halt));
    assert_eq!(verdict(&program.options("manual"), "continuous"), Anomalies);
}

#[test]
fn a_constant_that_is_written_is_watched() {
    let mut program = Program::new(SRAM_STACK);
    program
        .start()
        .checkpoint()
        .add(n(1), at(0x9000))
        .exit(n(0));
    let elf = program.elf().constants(0x9000, &[0, 0]);
    let options = Options {
        firmware: elf.variable("boots", 0x9000, 2).firmware().into(),
        ..program.options("manual")
    };
    assert_eq!(verdict(&options, "continuous"), Anomalies);
}

#[test]
fn a_known_anomaly_does_not_hide_another_that_only_the_supply_shows() {
    // A failure can count `kept[0]` twice, and from the third boot on the exit code is wrong.
    let mut program = Program::new(SRAM_STACK);
    program.start().add(n(1), at(KEPT));
    program.repeat(r(9), 20, |_| {}).mov(n(0), r(12));
    program.op(DoubleOp::Cmp, n(4), at(KEPT));
    program.op(DoubleOp::Addc, n(0), r(12)).exit(r(12));
    let options = Options {
        watch: vec!["kept".into()],
        ..program.options("none")
    };
    let is_all_known = |power| {
        let checked = checked(&options, &supply(power), Some(1));
        checked.anomalies.len() == 1 && !checked.coverage.masked
    };
    assert!(is_all_known("at:40"));
    assert!(!is_all_known("at:40,80"));
}

#[test]
fn garbage_that_is_pushed_on_a_stack_in_fram_is_no_part_of_the_result() {
    let mut program = Program::new(FRAM_STACK);
    let subroutine = program.here();
    program
        .emit(Instruction::push(Width::Word, r(8)))
        .checkpoint();
    program
        .emit(Instruction::pop(Width::Word, Register::new(8)))
        .ret();
    program.start().checkpoint().call(subroutine).exit(n(0));
    assert!(!check_agrees(&program.options("dino"), 1));
}

#[test]
fn with_no_line_information_another_halt_in_the_same_function_is_not_clean() {
    let mut program = Program::new(SRAM_STACK);
    let main = program.start().here();
    program.add(n(1), at(KEPT)).add(n(1), at(KEPT + 2));
    program.op(DoubleOp::Cmp, at(KEPT), at(KEPT + 2));
    let halt = |it: &mut Program| _ = it.jump(Condition::Always, it.here());
    halt(program.unless(Condition::NotZero, halt));
    let elf = program.elf().function("main", main, program.here() - main);
    let options = Options {
        firmware: elf.variable("result", KEPT + 4, 2).firmware().into(),
        watch: vec!["result".into()],
        ..program.options("none")
    };
    assert_ne!(verdict(&options, "continuous"), Clean);
}
