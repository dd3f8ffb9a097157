//! Faults that only some of an input's values lead to.

use super::generated::P1IN;
use super::{values, world_with};
use crate::agreement::checked;
use crate::program::*;
use brownout_check::{CheckResult, CheckVerdict};
use brownout_isa::{Condition, DoubleOp, Instruction, Operand, Register, Width};
use brownout_runtime::Registers;
use brownout_sim::Options;
use brownout_world::{InputConfig, Value};

/// Anything from 0 to 999, which is too many values to try.
fn range() -> InputConfig {
    InputConfig {
        random: Some(vec![Value(0.0), Value(999.0)]),
        ..InputConfig::default()
    }
}

/// Checks `body` where `sense()` and `other()` have a range, and where they have three listed values.
fn check(body: impl FnOnce(&mut Program, [u32; 2])) -> [CheckResult; 2] {
    let mut program = Program::new(SRAM_STACK);
    let inputs = ["sense", "other"].map(|name| {
        let entry = program.here();
        program.label(name).mov(n(0), r(12)).ret();
        entry
    });
    program.start().mov(n(0), r(10)).checkpoint();
    body(&mut program, inputs);
    program.exit(n(0));
    let options = Options {
        watch: vec!["kept".into()],
        ..program.options("manual")
    };
    [range(), values(&[0.0, 700.0, 999.0])].map(|input| {
        let world = world_with(&[("sense()", input.clone()), ("other()", input)]);
        checked(&options, &world, Some(1))
    })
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
fn is_caught([sampled, listed]: [CheckResult; 2]) {
    assert_ne!(sampled.verdict, CheckVerdict::Clean);
    let doubts = listed.inconclusive;
    assert_eq!(listed.verdict, CheckVerdict::Anomalies, "{doubts:?}");
}

/// A sample is no proof.
#[track_caller]
fn is_clean_if_listed([sampled, listed]: [CheckResult; 2]) {
    assert_eq!(sampled.verdict, CheckVerdict::Inconclusive);
    assert!(sampled.inconclusive[0].contains("only a sample"));
    let doubts = listed.inconclusive;
    assert_eq!(listed.verdict, CheckVerdict::Clean, "{doubts:?}");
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
fn a_store_that_no_value_leads_to_is_clean() {
    let result = check(|program, [sense, _]| {
        when(program.call(sense).checkpoint(), r(12), 1000, count);
    });
    assert_eq!(result.map(|it| it.verdict), [CheckVerdict::Clean; 2]);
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
    is_caught(result);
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
    assert_ne!(
        checked(&options, &world, Some(1)).verdict,
        CheckVerdict::Clean
    );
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
            let verdict = checked(&options, &world, Some(1)).verdict;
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
                it.op(DoubleOp::Cmp, n(700), r(12)).mov(r(2), r(12));
                it.op(DoubleOp::And, n(2), r(12)).add(r(12), at(KEPT));
            });
        });
        is_caught(result);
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
    is_caught(result);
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
        is_caught(result);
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
            let result = checked(&options, &world, Some(1));
            assert_eq!(
                result.verdict, expected,
                "{own:?} {:?}",
                result.inconclusive
            );
        }
    }
}

#[test]
fn an_update_that_the_strategy_takes_back_is_clean_if_the_values_are_listed() {
    let mut program = Program::new(SRAM_STACK);
    let sense = program.here();
    program.label("sense").mov(n(0), r(12)).ret();
    program.start().repeat(r(9), 3, |it| {
        it.checkpoint().call(sense).add(r(12), at(KEPT));
        it.op(DoubleOp::Addc, n(0), at(KEPT + 2));
    });
    let options = program.exit(n(0)).options("dino");
    let worlds = [range(), values(&[0.0, 999.0])].map(|it| world_with(&[("sense()", it)]));
    is_clean_if_listed(worlds.map(|world| checked(&options, &world, None)));
}

#[test]
fn pins_that_are_masked_off_after_the_read_need_no_values_under_any_strategy() {
    for (mask, expected) in [(1, CheckVerdict::Clean), (3, CheckVerdict::Inconclusive)] {
        let mut program = Program::new(SRAM_STACK);
        let read = Instruction::double(DoubleOp::Mov, Width::Byte, at(P1IN), r(10));
        program.start().emit(read).op(DoubleOp::And, n(mask), r(10));
        let options = program.exit(r(10)).options("dino");
        let result = checked(
            &options,
            &world_with(&[("P1.0", values(&[0.0, 1.0]))]),
            None,
        );
        assert_eq!(result.verdict, expected, "{:?}", result.inconclusive);
    }
}
