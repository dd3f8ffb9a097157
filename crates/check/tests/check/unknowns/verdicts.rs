//! Programs with an input of many values, each right or wrong in one way.

use super::covered;
use crate::agreement::{BUDGET, checked, replayed};
use crate::outside::declared::declaring;
use crate::outside::{between, world_with};
use crate::program::*;
use brownout_check::CheckVerdict::{self, Anomalies, Clean, Inconclusive};
use brownout_check::{Extent, Reductions, check};
use brownout_isa::Condition::{Always, Carry, NoCarry, NotZero, Zero};
use brownout_isa::DoubleOp::{And, Bit, Cmp};
use brownout_isa::{Operand, Register};
use brownout_sim::{Options, Scenario};
use brownout_symbolic::Kind;
use brownout_units::Cycles;
use brownout_world::{InputConfig, Policy};

/// A program that `body` makes, given the address of a function that is an input.
fn sensing(body: impl FnOnce(&mut Program, u32)) -> Program {
    let mut program = Program::new(SRAM_STACK);
    let sense = program.label("sense").here();
    body(program.mov(n(0), r(12)).ret().start(), sense);
    program.exit(n(0));
    program
}

fn wide() -> Scenario {
    world_with(&[("sense()", between(0.0, 4095.0))])
}

#[track_caller]
fn verdict(program: &Program) -> CheckVerdict {
    replayed(&program.options("manual"), &wide()).verdict
}

/// Counts in FRAM, with or without a checkpoint between the read and the write.
fn count(program: &mut Program, is_safe: bool) {
    program.checkpoint().mov(at(KEPT), r(11));
    if is_safe {
        program.checkpoint();
    }
    program.add(n(1), r(11)).mov(r(11), at(KEPT));
}

#[test]
fn a_fault_behind_three_exact_readings_has_just_those_in_its_witness_and_its_repair_has_a_proof() {
    let keyed = |is_safe| {
        sensing(|program, sense| {
            program.mov(n(0), r(10));
            for key in [1234, 77, 4000] {
                program
                    .checkpoint()
                    .call(sense)
                    .op(Cmp, n(key), r(12))
                    .unless(NotZero, |it| _ = it.add(n(1), r(10)));
                program.call(sense);
            }
            program
                .op(Cmp, n(3), r(10))
                .unless(NotZero, |it| count(it, is_safe));
        })
    };
    let result = replayed(&keyed(false).options("manual"), &wide());
    let readings = Vec::from_iter(
        result.anomalies[0]
            .replay
            .iter()
            .filter(|it| it.contains('@')),
    );
    assert_eq!(
        readings,
        ["sense()@0=1234", "sense()@2=77", "sense()@4=4000"]
    );
    assert_eq!(verdict(&keyed(true)), Clean);
    let sampled = Extent {
        budget: BUDGET / 10,
        reductions: Reductions {
            unknown_values: false,
            ..Reductions::ALL
        },
        ..Extent::default()
    };
    assert_eq!(
        check(&keyed(false).options("manual"), &wide(), sampled, &())
            .unwrap()
            .verdict,
        Inconclusive
    );
}

#[test]
fn a_hazard_counts_only_if_some_history_reaches_it() {
    // Ranges alone cannot tell that the two are the same reading.
    let program = sensing(|program, sense| {
        program
            .call(sense)
            .mov(r(12), r(10))
            .mov(r(12), r(9))
            .checkpoint();
        program
            .op(Cmp, r(9), r(10))
            .unless(Zero, |it| count(it, false));
    });
    assert_eq!(verdict(&program), Clean);
}

#[test]
fn a_peak_may_be_read_and_written_unless_an_abandoned_reading_can_set_it() {
    for (is_kept, expected) in [(true, Clean), (false, Anomalies)] {
        let program = sensing(|program, sense| {
            program.checkpoint().call(sense).mov(r(12), r(10));
            if is_kept {
                program.checkpoint();
            }
            program
                .op(Cmp, at(KEPT), r(10))
                .unless(NoCarry, |it| _ = it.mov(r(10), at(KEPT)));
        });
        assert_eq!(verdict(&program), expected);
    }
}

#[test]
fn a_fault_that_takes_two_failures_is_not_proved_beyond_one() {
    let program = sensing(|program, sense| {
        program.call(sense).mov(r(12), r(10)).checkpoint();
        program
            .mov(at(KEPT + 2), at(KEPT + 4))
            .mov(at(KEPT), at(KEPT + 2))
            .mov(r(10), at(KEPT));
        program.op(Cmp, r(10), at(KEPT + 4)).unless(NotZero, |it| {
            _ = it
                .op(Cmp, n(2000), r(10))
                .unless(NotZero, |it| _ = it.exit(n(1)))
        });
        program
            .checkpoint()
            .mov(n(0), at(KEPT + 2))
            .mov(n(0), at(KEPT + 4));
    });
    assert_eq!(covered(&program.options("manual"), &wide()).depth, 1);
    let verdict = |depth| checked(&program.options("manual"), &wide(), depth).verdict;
    assert!(verdict(Some(1)) == Clean && verdict(None) != Clean);
}

#[test]
fn a_wait_for_a_reading_has_a_proof() {
    let program = sensing(|program, sense| {
        let head = program.checkpoint().here();
        program
            .call(sense)
            .op(Cmp, n(3000), r(12))
            .jump(NoCarry, head)
            .mov(r(12), at(KEPT));
    });
    assert_eq!(verdict(&program), Clean);
}

#[test]
fn endless_firmware_is_proved_for_all_time_and_a_fault_in_a_far_turn_is_not() {
    let endless = |is_safe| {
        let program = sensing(|program, sense| {
            let head = program.mov(n(0), r(10)).here();
            program
                .checkpoint()
                .call(sense)
                .mov(r(12), at(KEPT + 2))
                .add(n(1), r(10));
            program
                .op(Cmp, n(60_000), r(10))
                .unless(NotZero, |it| count(it, is_safe))
                .jump(Always, head);
        });
        checked(
            &Options {
                max_cycles: Cycles(2_000_000),
                ..program.options("manual")
            },
            &wide(),
            None,
        )
    };
    assert!(endless(true).coverage.any_depth && endless(true).verdict == Clean);
    assert_ne!(endless(false).verdict, Clean);
}

#[test]
fn a_pin_that_the_config_does_not_name_has_any_level() {
    let pressed = |is_safe| {
        let program = sensing(|it, _| {
            _ = it
                .mov(n(0), at(0x130))
                .op(Bit, n(2), at(0x200))
                .unless(Zero, |it| count(it, is_safe))
        });
        replayed(&program.options("manual"), &supply("continuous"))
    };
    assert!(
        pressed(false).anomalies[0]
            .replay
            .contains(&"P1.1@0=1".into())
    );
    assert_eq!(pressed(true).verdict, Clean);
}

#[test]
fn a_bus_that_the_config_does_not_name_answers_anything() {
    for (is_safe, expected) in [(true, Clean), (false, Anomalies)] {
        let program = sensing(|program, _| {
            let poll = program
                .mov(n(0x2980), at(0x640))
                .mov(n(0), at(0x64e))
                .here();
            program.op(Bit, n(1), at(0x66c)).jump(Zero, poll);
            program
                .op(Cmp, n(0x5a), at(0x64c))
                .unless(NotZero, |it| count(it, is_safe));
        });
        let options = Options {
            ignore: vec!["spi".into()],
            ..program.options("manual")
        };
        assert_eq!(replayed(&options, &supply("continuous")).verdict, expected);
        if is_safe {
            let asked = replayed(&program.options("manual"), &supply("continuous"));
            assert!(
                asked.divergences[0].diverging().unwrap().starts_with("spi"),
                "{asked:#?}"
            );
        }
    }
}

#[test]
fn a_reading_that_sets_a_timer_has_no_proof_and_the_place_is_named() {
    let program = sensing(|it, sense| _ = it.call(sense).mov(r(12), at(0x352)).mov(n(1), at(KEPT)));
    assert_eq!(
        covered(&program.options("manual"), &wide())
            .obstacle
            .unwrap()
            .kind,
        Kind::NeedsKnownValue
    );
    let result = checked(&program.options("manual"), &wide(), None);
    assert!(
        result
            .inconclusive
            .iter()
            .any(|it| it.contains("sets a peripheral up")),
        "{:?}",
        result.inconclusive
    );
}

#[test]
fn sram_that_a_checkpoint_loses_is_not_taken_for_garbage_that_both_runs_share() {
    let program = sensing(|it, sense| {
        _ = it
            .call(sense)
            .mov(r(12), at(0x2000))
            .checkpoint()
            .mov(at(0x2000), at(KEPT))
    });
    assert_eq!(verdict(&program), Anomalies);
}

#[test]
fn with_no_runtime_a_reading_in_flight_is_kept_or_dropped_but_not_counted_twice() {
    let slot = Operand::Indexed(Register::new(10), (KEPT + 2) as i16 as i32);
    for (is_sum, expected) in [(false, Clean), (true, Anomalies)] {
        let program = sensing(|program, sense| {
            let head = program.here();
            program
                .mov(at(KEPT), r(10))
                .op(And, n(6), r(10))
                .op(Cmp, n(6), r(10))
                .unless(Carry, |it| {
                    match is_sum {
                        true => it.call(sense).add(r(12), at(KEPT + 2)),
                        false => it.call(sense).mov(r(12), slot),
                    };
                    it.add(n(2), at(KEPT)).jump(Always, head);
                });
        });
        let options = Options {
            watch: vec!["kept".into()],
            ..program.options("none")
        };
        assert_eq!(replayed(&options, &wide()).verdict, expected);
    }
}

#[test]
fn a_wait_that_no_reading_ends_has_no_proof() {
    let program = sensing(|program, sense| {
        program
            .call(sense)
            .op(Cmp, n(1234), r(12))
            .unless(NotZero, |it| {
                count(it, false);
                let head = it.here();
                it.call(sense).jump(Always, head);
            });
    });
    assert_eq!(covered(&program.options("manual"), &wide()).depth, 0);
}

#[test]
fn sram_that_outlasts_a_failure_before_the_first_checkpoint_is_not_the_first_boots_garbage() {
    let program = sensing(|it, sense| {
        _ = it
            .add(n(1), at(SCRATCH))
            .mov(at(SCRATCH), at(KEPT))
            .checkpoint()
            .call(sense)
    });
    assert_ne!(
        checked(&program.options("manual"), &wide(), None).verdict,
        Clean
    );
}

#[test]
fn a_reading_that_a_failed_attempt_leaves_in_fram_is_stale_to_the_replay() {
    let program = sensing(|it, sense| {
        it.checkpoint()
            .op(Cmp, n(9), at(KEPT))
            .unless(Zero, |it| _ = it.mov(n(0), r(11)));
        it.call(sense).mov(r(12), at(KEPT)).mov(n(1), at(KEPT));
    });
    let input = InputConfig {
        policy: Some(Policy::MostRecent),
        ..between(0.0, 4095.0)
    };
    assert_eq!(
        replayed(
            &program.options("manual"),
            &world_with(&[("sense()", input)])
        )
        .verdict,
        Anomalies
    );
}

#[test]
fn outages_that_are_each_within_a_max_age_add_up() {
    let program = sensing(|it, sense| {
        _ = it
            .call(sense)
            .mov(r(12), r(10))
            .checkpoint()
            .mov(r(10), at(KEPT))
    });
    let input = InputConfig {
        max_age: Some("500ms".parse().unwrap()),
        ..between(0.0, 4095.0)
    };
    let scenario = Scenario {
        off_time: "300ms".parse().unwrap(),
        ..world_with(&[("sense()", input)])
    };
    let extent = Extent {
        budget: BUDGET,
        is_outage_fixed: true,
        ..Extent::default()
    };
    assert_eq!(
        check(&program.options("manual"), &scenario, extent, &())
            .unwrap()
            .verdict,
        Anomalies
    );
}

#[test]
fn a_charge_has_to_hold_the_longest_interval_on_any_readings() {
    let program = sensing(|it, sense| {
        it.checkpoint().call(sense).op(Cmp, n(1234), r(12));
        it.unless(NotZero, |it| _ = it.repeat(r(10), 400, |_| {}))
            .mov(r(12), at(KEPT));
    });
    for (power, expected) in [("every:1000", Inconclusive), ("every:2000", Clean)] {
        let result = checked(
            &program.options("manual"),
            &Scenario {
                power: power.parse().unwrap(),
                ..wide()
            },
            None,
        );
        assert_eq!(result.verdict, expected);
        assert!(result.coverage.longest_interval_cycles > Some(Cycles(3 * 400)));
    }
}

#[test]
fn a_uart_that_the_config_does_not_name_may_have_received_a_byte() {
    for (register, flag, is_clean) in [(0x5dc, 1, false), (0x5dc, 2, true), (0x5ca, 0x20, false)] {
        let program = sensing(|it, _| {
            it.mov(n(0x80), at(0x5c0))
                .op(Bit, n(flag), at(register))
                .unless(Zero, |it| _ = it.mov(n(9), at(KEPT)));
        });
        assert_eq!(
            checked(&program.options("manual"), &supply("continuous"), None).verdict == Clean,
            is_clean
        );
    }
}

#[test]
fn a_counter_of_boots_is_left_out_unless_the_result_depends_on_it() {
    let boots = KEPT + 8;
    for (is_used, expected) in [(false, Clean), (true, Anomalies)] {
        let mut program = Program::new(SRAM_STACK);
        let sense = program.label("sense").here();
        program
            .ret()
            .label("on_restore")
            .add(n(1), at(boots))
            .ret()
            .start();
        program.repeat(r(10), 3, |it| {
            _ = it.checkpoint().call(sense).mov(r(12), at(KEPT + 2))
        });
        program.exit(if is_used { at(boots) } else { n(0) });
        assert_eq!(verdict(&program), expected);
    }
}

#[test]
fn a_long_term_input_that_only_a_rare_last_interval_reads_has_a_witness() {
    let mut program = Program::new(SRAM_STACK);
    let sense = program.label("sense").here();
    let rare = program.ret().label("rare").here();
    program.ret().start().checkpoint().call(sense);
    program.op(Cmp, n(1234), r(12)).unless(NotZero, |it| {
        _ = it.call(rare).mov(r(12), at(KEPT));
    });
    program.exit(n(0));
    let long_term = InputConfig {
        policy: Some(Policy::LongTerm),
        ..between(0.0, 4095.0)
    };
    let world = world_with(&[("sense()", between(0.0, 4095.0)), ("rare()", long_term)]);
    assert_eq!(
        replayed(&program.options("manual"), &world).verdict,
        Anomalies
    );
}

#[test]
fn a_fault_that_only_the_end_of_a_wait_undoes_has_no_proof() {
    let has_proof = |before: &dyn Fn(&mut Program)| {
        let program = sensing(|it, sense| {
            before(it);
            let head = it.here();
            it.call(sense).op(Cmp, n(3000), r(12)).jump(NoCarry, head);
            it.mov(n(0), at(KEPT)).mov(n(0), at(KEPT + 2));
        });
        covered(&program.options("manual"), &wide()).depth > 0
    };
    assert!(has_proof(&|it| count(it, true)));
    assert!(!has_proof(&|it| count(it, false)));
    // The fault lies in an earlier interval.
    assert!(!has_proof(&|it| {
        count(it, false);
        it.checkpoint();
    }));
    // Only the replay makes the wrong write.
    assert!(!has_proof(&|it| {
        it.checkpoint().op(Cmp, n(1), at(KEPT + 2));
        it.unless(NotZero, |it| _ = it.mov(n(9), at(KEPT)));
        it.mov(n(1), at(KEPT + 2));
    }));
}

#[test]
fn a_charge_has_to_hold_the_longest_interval_on_any_garbage() {
    let program = sensing(|it, _| {
        it.op(Cmp, n(1234), at(SCRATCH))
            .unless(NotZero, |it| _ = it.repeat(r(10), 400, |_| {}))
            .checkpoint()
            .mov(n(1), at(KEPT));
    });
    for (power, expected) in [("every:1000", Inconclusive), ("every:2000", Clean)] {
        let result = checked(&program.options("manual"), &supply(power), None);
        assert_eq!(result.verdict, expected);
    }
}

#[test]
fn a_reading_that_is_taken_once_and_marked_as_taken_is_no_anomaly() {
    let program = sensing(|it, sense| {
        it.checkpoint().op(Cmp, n(1), at(KEPT));
        it.unless(Zero, |it| {
            _ = it.call(sense).mov(r(12), at(KEPT + 2)).mov(n(1), at(KEPT))
        });
        it.checkpoint();
    });
    assert_ne!(verdict(&program), Anomalies);
}

#[test]
fn the_proof_covers_the_level_at_which_a_restore_leaves_a_pin() {
    for (level, restored, expected) in [(1, 0, Anomalies), (0, 1, Anomalies), (1, 1, Clean)] {
        let mut program = Program::new(SRAM_STACK);
        let sense = program.label("sense").here();
        let set_up = program.mov(n(0), r(12)).ret().here();
        // P1DIR and LOCKLPM5, and then P1OUT.
        program.mov(n(1), at(0x204)).mov(n(0), at(0x130)).ret();
        program.label("on_restore");
        program.call(set_up).mov(n(restored), at(0x202)).ret();
        program.start().call(set_up).mov(n(level), at(0x202));
        program
            .checkpoint()
            .call(sense)
            .mov(r(12), at(KEPT))
            .exit(n(0));
        let mut scenario = wide();
        let outputs = declaring("P1.0").world.declared_outputs().clone();
        scenario.world.declare_outputs(outputs);
        let result = checked(&program.options("manual"), &scenario, None);
        assert_eq!(result.verdict, expected, "{level}, {restored}: {result:#?}");
    }
}
