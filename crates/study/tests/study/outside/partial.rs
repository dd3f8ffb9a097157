//! Faults that only some of an input's values lead to, where not every sequence can be tried.

use super::{checked, values, world_with};
use crate::program::*;
use brownout_isa::{Condition, DoubleOp, Instruction, Operand, Register, Width};
use brownout_runtime::Registers;
use brownout_sim::Options;
use brownout_study::{CheckResult, CheckVerdict};
use brownout_world::{InputConfig, Value};

/// Checks `body`, to which `sense()` and `other()` give anything from 0 to 999.
fn check(body: impl FnOnce(&mut Program, [u32; 2])) -> CheckResult {
    let mut program = Program::new(SRAM_STACK);
    let inputs = ["sense", "other"].map(|name| {
        let entry = program.here();
        program.label(name).mov(n(0), r(12)).ret();
        entry
    });
    program.start().mov(n(0), r(10)).checkpoint();
    body(&mut program, inputs);
    program.exit(n(0));
    let range = InputConfig {
        random: Some(vec![Value(0.0), Value(999.0)]),
        ..InputConfig::default()
    };
    let options = Options {
        watch: vec!["kept".into()],
        ..program.options("manual")
    };
    let world = world_with(&[("sense()", range.clone()), ("other()", range)]);
    checked(&options, &world, 1)
}

/// A write-after-read.
fn count(program: &mut Program) {
    program.add(n(1), at(KEPT));
}

/// `body` if `value` is `expected`.
fn when(program: &mut Program, value: Operand, expected: u32, body: impl FnOnce(&mut Program)) {
    program
        .op(DoubleOp::Cmp, n(expected), value)
        .unless(Condition::NotZero, body);
}

/// Adds 1 to r10 if `input` reads as `expected`, in an interval of its own.
fn tally(program: &mut Program, input: u32, expected: u32) {
    when(program.call(input), r(12), expected, |it| {
        it.add(n(1), r(10));
    });
    program.checkpoint();
}

/// The second word of `kept` if r12 is 700, and otherwise the first.
fn rare_element(program: &mut Program) -> Operand {
    program
        .op(DoubleOp::Cmp, n(700), r(12))
        .mov(r(2), r(9))
        .op(DoubleOp::And, n(2), r(9));
    Operand::Indexed(Register::new(9), KEPT as i32 - 0x10000)
}

#[track_caller]
fn is_caught(result: CheckResult) {
    let doubts = result.inconclusive;
    assert_eq!(result.verdict, CheckVerdict::Anomalies, "{doubts:?}");
}

#[test]
fn a_load_address_is_tried_with_every_value() {
    is_caught(check(|program, [sense, _]| {
        let element = rare_element(program.call(sense));
        program.mov(element, at(KEPT + 6)).mov(n(9), at(KEPT + 2));
    }));
}

#[test]
fn a_store_address_after_a_checkpoint_is_tried_with_every_value() {
    is_caught(check(|program, [sense, _]| {
        let element = rare_element(program.call(sense));
        program.checkpoint().mov(at(KEPT + 2), r(8));
        program.add(n(1), r(8)).mov(r(8), element);
    }));
}

#[test]
fn a_computed_jump_after_a_checkpoint_is_tried_with_every_value() {
    is_caught(check(|program, [sense, _]| {
        rare_element(program.call(sense));
        program.checkpoint();
        program.emit(Instruction::double(DoubleOp::Add, Width::Word, r(9), r(0)));
        program.unless(Condition::Always, count);
    }));
}

#[test]
fn a_difference_of_readings_is_tried_from_end_to_end() {
    is_caught(check(|program, [sense, _]| {
        program.call(sense).mov(r(12), r(10)).checkpoint();
        program.call(sense).op(DoubleOp::Sub, r(12), r(10));
        when(program.checkpoint(), r(10), 999, count);
    }));
}

#[test]
fn flags_from_opposite_ends_meet() {
    for second in 0..2 {
        is_caught(check(|program, inputs| {
            tally(program, inputs[0], 999);
            tally(program, inputs[second], 0);
            when(program, r(10), 2, count);
        }));
    }
}

#[test]
fn a_store_that_no_run_reaches_leaves_no_verdict() {
    let result = check(|program, [sense, _]| {
        for expected in [300, 600, 450] {
            tally(program, sense, expected);
        }
        when(program, r(10), 3, count);
    });
    assert_eq!(result.verdict, CheckVerdict::Inconclusive);
    assert!(result.inconclusive[0].contains("that no run reached"));
}

#[test]
fn a_store_that_no_value_leads_to_is_clean() {
    let result = check(|program, [sense, _]| {
        when(program.call(sense).checkpoint(), r(12), 1000, count);
    });
    let doubts = result.inconclusive;
    assert_eq!(result.verdict, CheckVerdict::Clean, "{doubts:?}");
}

#[test]
fn a_value_that_delays_its_own_use_is_not_taken_as_tried() {
    let result = check(|program, [sense, _]| {
        program.call(sense).mov(r(12), r(10));
        rare_element(program);
        program.add(r(9), r(9)).add(r(9), r(9));
        program.checkpoint();
        // Only 700 falls into the loop.
        program.op(DoubleOp::Xor, n(8), r(9)).add(r(9), r(0));
        program.repeat(r(8), 5000, |_| {});
        when(program.checkpoint(), r(10), 700, count);
    });
    assert_ne!(result.verdict, CheckVerdict::Clean);
}

#[test]
fn a_value_that_makes_a_later_interval_too_long_to_follow_leaves_no_clean_verdict() {
    let mut program = Program::new(SRAM_STACK);
    let sense = program.here();
    program.label("sense").mov(n(0), r(12)).ret();
    program.start().call(sense).mov(r(12), r(10)).checkpoint();
    when(&mut program, r(10), 1, |it| {
        it.repeat(r(8), 20, |it| _ = it.repeat(r(9), 50_000, |_| {}));
        count(it);
    });
    let options = program.exit(n(0)).options("manual");
    let world = world_with(&[("sense()", values(&[0.0, 1.0]))]);
    assert_ne!(checked(&options, &world, 1).verdict, CheckVerdict::Clean);
}

#[test]
fn a_leftover_that_a_checkpoint_holds_only_in_a_flag_or_a_slot_is_caught() {
    for registers in [Registers::Live, Registers::Spill] {
        for is_in_flag in [false, true] {
            let mut program = Program::new(SRAM_STACK);
            let sense = program.here();
            program.label("sense").mov(n(0), r(12)).ret();
            program.start().mov(n(1), r(10)).checkpoint().call(sense);
            // No continuous run sees the 9, and FRAM is the same at the checkpoint either way.
            when(&mut program, r(12), 1, |it| _ = it.mov(n(9), at(KEPT)));
            when(&mut program, r(12), 0, |it| _ = it.mov(at(KEPT), r(10)));
            program.mov(n(1), at(KEPT)).mov(n(0), r(12));
            if is_in_flag {
                program.op(DoubleOp::Cmp, n(9), r(10)).checkpoint();
                program.op(DoubleOp::Addc, n(0), r(12)).exit(r(12));
            } else {
                program.checkpoint().exit(r(10));
            }
            let mut options = program.options("manual");
            options.strategy.registers = registers;
            let world = world_with(&[("sense()", values(&[0.0, 1.0]))]);
            let verdict = checked(&options, &world, 1).verdict;
            assert_eq!(
                verdict,
                CheckVerdict::Anomalies,
                "{registers:?}, {is_in_flag}"
            );
        }
    }
}

#[test]
fn a_count_that_one_value_raises_with_no_branch_is_caught() {
    for is_delayed in [false, true] {
        let result = check(|program, [sense, _]| {
            program.repeat(r(9), 3, |it| {
                it.checkpoint().call(sense);
                if is_delayed {
                    it.checkpoint();
                }
                // Z is bit 1 of SR.
                it.op(DoubleOp::Cmp, n(617), r(12)).mov(r(2), r(12));
                it.op(DoubleOp::And, n(2), r(12)).add(r(12), at(KEPT));
            });
        });
        // A thousand values are too many to hold each for a whole run.
        let expected = [CheckVerdict::Anomalies, CheckVerdict::Inconclusive];
        assert_eq!(result.verdict, expected[usize::from(is_delayed)]);
    }
}

#[test]
fn a_write_after_a_read_that_harms_only_after_a_pause_in_rare_values_is_caught() {
    let result = check(|program, [sense, _]| {
        program.mov(n(13), at(KEPT)).repeat(r(9), 12, |it| {
            it.checkpoint().call(sense).checkpoint();
            when(it, r(12), 999, |it| {
                // The gap since the last one, which a replay takes for 0, matters from 4 on.
                it.checkpoint().mov(at(KEPT), r(11));
                it.op(DoubleOp::Sub, r(9), r(11)).mov(r(9), at(KEPT));
                it.op(DoubleOp::And, n(0xfc), r(11)).checkpoint();
                it.mov(r(11), at(KEPT + 2));
            });
        });
    });
    assert_eq!(result.verdict, CheckVerdict::Anomalies);
}

#[test]
fn a_lost_bit_that_only_a_rare_value_leads_to_is_not_right_by_luck() {
    // One seed's garbage has one of the two.
    for bit in [0, 1] {
        let result = check(|program, [sense, _]| {
            program.call(sense).checkpoint();
            when(program, r(12), 999, |it| {
                it.mov(n(bit), at(0x2000)).checkpoint();
                it.mov(at(0x2000), r(11)).op(DoubleOp::And, n(1), r(11));
                it.add(n(5), r(11)).mov(r(11), at(KEPT));
            });
        });
        assert_eq!(result.verdict, CheckVerdict::Anomalies, "{bit}");
    }
}

#[test]
fn what_is_garbage_on_one_value_of_an_input_counts_on_the_other() {
    for (is_protected, expected) in [
        (false, CheckVerdict::Anomalies),
        (true, CheckVerdict::Clean),
    ] {
        for own in [[0.0, 1.0], [1.0, 0.0]] {
            let mut program = Program::new(SRAM_STACK);
            let sense = program.here();
            program.label("sense").mov(n(0), r(12)).ret();
            program
                .start()
                .call(sense)
                .checkpoint()
                .mov(at(KEPT), r(10));
            if is_protected {
                program.checkpoint();
            }
            program.mov(n(0), at(KEPT)).checkpoint();
            when(&mut program, r(12), 0, |it| _ = it.mov(at(0x2000), r(10)));
            let options = program
                .mov(r(10), at(KEPT + 2))
                .exit(n(0))
                .options("manual");
            let world = world_with(&[("sense()", values(&own))]);
            assert_eq!(checked(&options, &world, 1).verdict, expected, "{own:?}");
        }
    }
}

#[test]
fn an_update_that_the_strategy_takes_back_leaves_nothing_open() {
    let mut program = Program::new(SRAM_STACK);
    let sense = program.here();
    program.label("sense").mov(n(0), r(12)).ret();
    program.start().repeat(r(9), 3, |it| {
        it.checkpoint().call(sense).add(r(12), at(KEPT));
        it.op(DoubleOp::Addc, n(0), at(KEPT + 2));
    });
    let range = InputConfig {
        random: Some(vec![Value(0.0), Value(999.0)]),
        ..InputConfig::default()
    };
    let options = program.exit(n(0)).options("dino");
    let result = checked(&options, &world_with(&[("sense()", range)]), 1);
    assert_eq!(result.verdict, CheckVerdict::Clean, "{result:#?}");
}
