//! What is part of the result, and what a run that never ends comes to.

use crate::agreement::checked;
use crate::outside::{between, values, world_with};
use crate::program::*;
use brownout_check::CheckVerdict::{self, Anomalies, Clean, Inconclusive};
use brownout_isa::{Condition, DoubleOp, Instruction, Width};
use brownout_judge::Judge;
use brownout_sim::Options;
use brownout_units::Address;

fn verdict(options: &Options) -> CheckVerdict {
    checked(options, &supply("continuous"), Some(1)).verdict
}

/// Adds one to the word at `address` after a checkpoint, so that a replay adds two.
fn counting(stack: u32, address: u32) -> Program {
    let mut program = Program::new(stack);
    program.start().checkpoint().add(n(1), at(address));
    program.exit(n(0));
    program
}

#[test]
fn a_variable_just_below_a_stack_in_fram_is_compared() {
    assert_eq!(
        verdict(&counting(KEPT + 0x30, KEPT).options("manual")),
        Anomalies
    );
}

#[test]
fn data_that_only_a_replay_writes_is_compared_wherever_no_stack_can_reach() {
    let cases = [
        (FRAM_STACK, FRAM_STACK - 0x30),
        (SRAM_STACK, SCRATCH + 0x100),
    ];
    for (stack, address) in cases {
        let mut program = Program::new(stack);
        program
            .start()
            .checkpoint()
            .op(DoubleOp::Cmp, n(1), at(KEPT));
        program.unless(Condition::Zero, |it| {
            it.mov(n(7), at(address));
        });
        program.mov(n(0), at(KEPT)).checkpoint().exit(n(0));
        let mut options = program.options("manual");
        options.strategy.sram_as_fram = true;
        assert_eq!(verdict(&options), Anomalies, "{address:#x}");
    }
}

/// Pushes r4, which is garbage, on a task's stack that ends at `top`.
fn visit(program: &mut Program, top: u32) {
    program.mov(r(1), r(12)).mov(r(12), r(10));
    program.mov(n(top), r(12)).mov(r(12), r(1));
    program.emit(Instruction::push(Width::Word, r(4)));
    program.mov(r(10), r(1));
}

#[test]
fn data_below_and_between_task_stacks_is_compared_and_the_stacks_are_not() {
    for (address, step, expected) in [
        (0xa000, 1, Anomalies),
        (0xa080, 1, Anomalies),
        (0xa080, 0, Clean),
    ] {
        let mut program = Program::new(SRAM_STACK);
        program.start().checkpoint();
        visit(&mut program, 0xa040);
        visit(&mut program, 0xa0c0);
        program.checkpoint().add(n(step), at(address)).exit(n(0));
        assert_eq!(
            verdict(&program.options("manual")),
            expected,
            "{address:#x}"
        );
    }
}

#[test]
fn data_that_takes_the_place_of_a_stack_is_compared() {
    // With delays, the data is written in the middle of the run, where writes are only sampled.
    for [before, after] in [[1, 1], [60_000, 60_000], [1, 60_000]] {
        let mut program = Program::new(SRAM_STACK);
        program.start().repeat(r(9), 25_000, |it| visit(it, 0xa040));
        program.repeat(r(9), before, |_| {});
        program.mov(n(0), at(0xa03e)).checkpoint();
        program.add(n(1), at(0xa03e));
        program.repeat(r(9), after, |_| {}).exit(n(0));
        let judge = Judge::new(&program.options("manual"), &supply("continuous"))
            .unwrap()
            .0;
        let is_compared = |address| judge.compared_memory().contains(Address(address));
        assert_eq!(
            [0xa03c, 0xa03e].map(is_compared),
            [false, true],
            "{before}, {after}"
        );
        let stacks = judge.uncompared_stacks();
        assert!(stacks.iter().any(|it| it == "0x9e3e+512"), "{stacks:?}");
    }
}

/// A program whose replay, and only that, writes 7 to `address`.
fn replay_writing(address: u32, then: impl Fn(&mut Program)) -> Options {
    let mut program = Program::new(FRAM_STACK);
    program
        .start()
        .checkpoint()
        .op(DoubleOp::Cmp, n(1), at(KEPT));
    program.unless(Condition::Zero, |it| _ = it.mov(n(7), at(address)));
    then(program.mov(n(0), at(KEPT)).checkpoint());
    program.exit(n(0)).options("manual")
}

#[test]
fn data_that_a_replay_leaves_where_a_stack_may_reach_has_no_proof() {
    // With a second stack, the code does not bound the depth of the first.
    let (address, switch) = (FRAM_STACK - 0x30, |it: &mut Program| visit(it, 0xa040));
    let mut options = replay_writing(address, switch);
    let result = checked(&options, &supply("continuous"), None);
    assert_eq!(result.verdict, Inconclusive);
    assert!(
        result.inconclusive[0].contains("--watch 0xefd0+2"),
        "{result:#?}"
    );
    options.ignore = vec!["0xefd0+2".into()];
    assert_eq!(verdict(&options), Clean);
    options.watch = std::mem::take(&mut options.ignore);
    assert_eq!(verdict(&options), Anomalies);

    let covered = replay_writing(address, |it| {
        switch(it.op(DoubleOp::Sub, n(0x40), r(1)).add(n(0x40), r(1)));
    });
    assert_eq!(verdict(&covered), Clean);
}

#[test]
fn data_in_the_place_of_a_stack_is_never_clean_wherever_it_is_written() {
    // Just below SP, the write looks like a push.
    let mut program = Program::new(FRAM_STACK);
    program.start().op(DoubleOp::Sub, n(0x40), r(1));
    program.mov(n(0), at(FRAM_STACK - 0x20)).add(n(0x40), r(1));
    program.checkpoint().add(n(1), at(FRAM_STACK - 0x20));
    assert_ne!(verdict(&program.exit(n(0)).options("manual")), Clean);
}

#[test]
fn data_that_a_rare_reading_puts_where_a_stack_may_reach_has_no_proof() {
    let mut program = Program::new(FRAM_STACK);
    let sense = program.label("sense").here();
    program.ret().start().checkpoint().call(sense);
    program.op(DoubleOp::Cmp, n(1234), r(12));
    program.unless(Condition::NotZero, |it| {
        _ = it.add(n(1), at(FRAM_STACK - 0x30))
    });
    visit(program.checkpoint(), 0xa040);
    let world = world_with(&[("sense()", between(0.0, 4095.0))]);
    let result = checked(&program.exit(n(0)).options("manual"), &world, None);
    assert_ne!(result.verdict, Clean, "{result:#?}");
}

#[test]
fn data_that_a_call_covers_on_all_readings_but_one_has_no_proof() {
    let mut program = Program::new(FRAM_STACK);
    let sense = program.label("sense").here();
    program
        .ret()
        .start()
        .checkpoint()
        .add(n(1), at(FRAM_STACK - 0x80));
    program
        .checkpoint()
        .call(sense)
        .op(DoubleOp::Cmp, n(1234), r(12));
    program.unless(Condition::Zero, |it| {
        it.op(DoubleOp::Sub, n(0x7e), r(1));
        it.emit(Instruction::push(Width::Word, n(0)))
            .add(n(0x80), r(1));
    });
    let world = world_with(&[("sense()", between(0.0, 4095.0))]);
    let result = checked(&program.exit(n(0)).options("manual"), &world, None);
    assert_ne!(result.verdict, Clean, "{result:#?}");
}

#[test]
fn the_main_stack_does_not_reach_down_to_a_task_stack() {
    let options = replay_writing(0xc000, |it| _ = it.mov(n(0xa040), r(1)));
    assert_eq!(verdict(&options), Anomalies);
}

#[test]
fn a_stack_that_only_a_replay_uses_is_no_anomaly() {
    let mut program = Program::new(SRAM_STACK);
    program
        .start()
        .checkpoint()
        .op(DoubleOp::Cmp, n(1), at(KEPT));
    program.unless(Condition::Zero, |it| visit(it, 0xa040));
    program.mov(n(0), at(KEPT)).checkpoint().exit(n(0));
    assert_eq!(verdict(&program.options("manual")), Inconclusive);
}

#[test]
fn a_copy_of_a_released_frame_or_of_a_new_array_of_variable_length_is_garbage() {
    for has_array in [false, true] {
        let mut program = Program::new(SRAM_STACK);
        program.start().mov(n(5), at(SRAM_STACK - 0x40));
        if !has_array {
            program.op(DoubleOp::Sub, n(0x40), r(1)).add(n(0x40), r(1));
        }
        program.checkpoint();
        if has_array {
            program.mov(r(1), r(12)).op(DoubleOp::Sub, n(0x40), r(12));
            program.mov(r(12), r(1));
        }
        program.mov(at(SRAM_STACK - 0x40), at(KEPT)).exit(n(0));
        assert_ne!(verdict(&program.options("manual")), Anomalies);
    }
}

#[test]
fn a_result_made_from_the_garbage_of_a_later_boot_is_no_anomaly() {
    for (garbage, sram_as_fram) in [(at(SCRATCH + 0x100), false), (r(4), true)] {
        let mut program = Program::new(SRAM_STACK);
        program.start().mov(garbage, r(10)).add(n(1), r(10));
        program.checkpoint().mov(r(10), at(KEPT)).exit(n(0));
        let mut options = program.options("manual");
        options.strategy.sram_as_fram = sram_as_fram;
        assert_ne!(verdict(&options), Anomalies);
    }
}

#[test]
fn fram_that_has_no_symbol_is_compared() {
    assert_eq!(
        verdict(&counting(SRAM_STACK, 0xa000).options("manual")),
        Anomalies
    );
}

#[test]
fn data_in_sram_is_compared_once_sram_stands_for_fram() {
    // The second has no symbol, like a block on a heap.
    for address in [SCRATCH, SCRATCH + 0x100] {
        let mut program = Program::new(SRAM_STACK);
        program.start().mov(n(0), at(address)).checkpoint();
        program.add(n(1), at(address)).exit(n(0));
        let mut options = program.options("manual");
        assert!(address != SCRATCH || verdict(&options) == Clean);
        options.strategy.sram_as_fram = true;
        assert_eq!(verdict(&options), Anomalies);
    }
}

#[test]
fn garbage_that_a_mask_in_a_register_has_cleared_excuses_nothing() {
    let mut program = Program::new(SRAM_STACK);
    program
        .start()
        .checkpoint()
        .mov(at(KEPT), r(11))
        .add(n(1), r(11));
    program.mov(n(0xffff), r(9)).op(DoubleOp::Bic, r(9), r(10));
    program.op(DoubleOp::Bis, r(11), r(10)).mov(r(10), at(KEPT));
    assert_eq!(verdict(&program.exit(n(0)).options("manual")), Anomalies);
}

#[test]
fn a_branch_on_the_reset_cause_is_tried_both_ways() {
    const SYSRSTIV: u32 = 0x19e;
    for (mask, expected) in [(0x10, Clean), (0x04, Anomalies)] {
        let mut program = Program::new(SRAM_STACK);
        program.start().op(DoubleOp::Bit, n(mask), at(SYSRSTIV));
        program.unless(Condition::Zero, |it| _ = it.exit(n(1)));
        assert_eq!(verdict(&program.exit(n(0)).options("manual")), expected);
    }
}

#[test]
fn a_replay_that_polls_an_input_for_ever_is_named() {
    let mut program = Program::new(SRAM_STACK);
    let sense = program.here();
    program.label("sense").ret().start().checkpoint();
    let poll = program.here();
    program.call(sense).op(DoubleOp::Cmp, n(4), at(KEPT + 6));
    program.jump(Condition::NotZero, poll);
    program
        .mov(n(1), at(KEPT + 6))
        .mov(n(4), at(KEPT + 6))
        .exit(n(0));
    let options = Options {
        watch: vec!["kept".into()],
        ..program.options("manual")
    };
    let world = world_with(&[("sense()", values(&[0.0, 1.0]))]);
    let result = checked(&options, &world, Some(1));
    assert_eq!(result.verdict, Inconclusive);
    assert!(
        result.inconclusive[0].contains("it may hang"),
        "{result:#?}"
    );
}
