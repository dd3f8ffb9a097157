//! Ends that a failure must not move, and the ways in which firmware says that it has gone wrong.

use crate::agreement::{checked, decided};
use crate::program::*;
use brownout_check::CheckVerdict::{Anomalies, Clean};
use brownout_isa::Condition::{Always, Carry, NotZero, Zero};
use brownout_isa::DoubleOp::{Cmp, Xor};
use brownout_sim::{Options, Until};
use brownout_study::run;

fn until(program: &Program, end: Until, watch: &str) -> Options {
    Options {
        until: vec![end],
        watch: vec![watch.into()],
        ..program.options("none")
    }
}

/// Calls `tick` `calls` times, does `work`, and counts the turn in the first word of `kept`.
fn ticking(calls: u32, work: impl FnOnce(&mut Program)) -> Program {
    let mut program = Program::new(SRAM_STACK);
    let tick = program.label("tick").here();
    let head = program.ret().start().here();
    program.repeat(r(10), calls, |it| _ = it.call(tick));
    work(&mut program);
    program.add(n(1), at(KEPT)).jump(Always, head);
    program
}

#[test]
fn arrivals_that_a_failure_repeats_count_once_however_many_it_takes_back() {
    for calls in [1, 3] {
        let options = until(
            &ticking(calls, |_| {}),
            Until::Arrival("tick:8".into()),
            "kept",
        );
        assert_eq!(decided(&options).verdict, Clean, "{calls}");
    }
}

#[test]
fn a_sum_that_a_failure_repeats_does_not_move_the_end_to_where_it_would_be_right() {
    let program = ticking(1, |it| _ = it.add(n(5), at(KEPT + 2)));
    let verdict = |watch| {
        let options = until(&program, Until::Arrival("tick:5".into()), watch);
        checked(&options, &supply("continuous"), Some(3)).verdict
    };
    assert_eq!(["0x8002+2", "0x8000+2"].map(verdict), [Anomalies, Clean]);
}

#[test]
fn an_edge_that_a_failure_repeats_counts_once() {
    let mut program = Program::new(SRAM_STACK);
    let head = program
        .start()
        .mov(n(0), at(0x130))
        .mov(n(0), at(0x202))
        .mov(n(1), at(0x204))
        .here();
    program.op(Xor, n(1), at(0x202)).op(Xor, n(1), at(0x202));
    program.add(n(1), at(KEPT)).jump(Always, head);
    assert_eq!(
        decided(&until(&program, Until::Edge("P1.0:7".into()), "kept")).verdict,
        Clean
    );
}

#[test]
fn an_end_that_an_outage_skips_convicts_nobody() {
    let mut program = Program::new(SRAM_STACK);
    let head = program.start().here();
    program.add(n(1), at(KEPT)).label("tick").jump(Always, head);
    for end in ["tick", "tick:5"] {
        let result = decided(&until(&program, Until::Arrival(end.into()), "kept"));
        assert!(result.anomalies.is_empty() && result.inconclusive[0].contains("--until-value"));
    }
}

#[test]
fn a_value_ends_the_run_even_if_power_fails_as_it_lands() {
    let options = until(
        &ticking(1, |_| {}),
        Until::Value("0x8000+2=4".into()),
        "kept",
    );
    assert_eq!(decided(&options).verdict, Clean);
}

#[test]
fn a_wait_that_the_continuous_run_shares_is_an_end() {
    let mut program = Program::new(SRAM_STACK);
    let head = program.start().here();
    program
        .op(Cmp, n(4), at(KEPT))
        .jump(Carry, head)
        .add(n(1), at(KEPT))
        .jump(Always, head);
    assert_eq!(decided(&program.options("none")).verdict, Clean);
}

/// Sets a flag in FRAM and clears it again. If it finds it set, it does `otherwise`.
fn flagging(program: &mut Program, otherwise: impl FnOnce(&mut Program)) -> &mut Program {
    program.op(Cmp, n(1), at(KEPT)).unless(Zero, otherwise);
    program.mov(n(0), at(KEPT)).mov(n(1), at(KEPT))
}

#[test]
fn each_librarys_failed_assertion_is_an_anomaly_even_if_it_would_return() {
    for name in [
        "abort",
        "__assert_func",
        "_abort_msg",
        "brownout_assertion_failed",
    ] {
        let mut program = Program::new(SRAM_STACK);
        let handler = program.label(name).here();
        flagging(program.ret().start(), |it| _ = it.call(handler)).exit(n(0));
        let result = decided(&program.options("none"));
        assert!(
            result.anomalies[0].effect[0]
                .actual
                .starts_with("the assertion at"),
            "{name}"
        );
    }
}

#[test]
fn what_main_returns_is_the_exit_code_where_start_up_code_drops_it() {
    let endings: [fn(&mut Program); 2] =
        [|it| _ = it.exit(n(1)), |it| _ = it.jump(Always, it.here())];
    for ending in endings {
        let mut program = Program::new(SRAM_STACK);
        let main = program.label("main").here();
        flagging(&mut program, |it| _ = it.mov(n(7), r(12)).ret())
            .mov(n(0), r(12))
            .ret();
        ending(program.start().call(main));
        let options = program.options("none");
        assert_eq!(
            run(&options, &supply("continuous")).unwrap().exit_code,
            Some(0)
        );
        assert_eq!(decided(&options).anomalies[0].effect[0].actual, "7");
    }
}

#[test]
fn start_up_code_that_passes_on_something_else_keeps_its_exit_code() {
    let mut program = Program::new(SRAM_STACK);
    let main = program.label("main").here();
    program.mov(n(3), r(12)).ret().start().call(main);
    program
        .op(Cmp, n(3), r(12))
        .unless(NotZero, |it| _ = it.exit(n(9)))
        .exit(n(1));
    assert_eq!(
        run(&program.options("none"), &supply("continuous"))
            .unwrap()
            .exit_code,
        Some(9)
    );
}

/// Takes the turn's number from the first word of `kept`, does `work`, and stores the next number.
fn numbered(work: impl FnOnce(&mut Program)) -> Program {
    let mut program = Program::new(SRAM_STACK);
    let head = program.start().here();
    work(program.mov(at(KEPT), r(10)));
    program.add(n(1), r(10)).mov(r(10), at(KEPT));
    program.jump(Always, head);
    program
}

#[test]
fn a_commit_that_only_a_reboot_reads_still_numbers_the_arrivals() {
    let program = numbered(|it| _ = it.label("bill").add(n(3), at(KEPT + 2)));
    let options = until(&program, Until::Arrival("bill:5".into()), "0x8002+2");
    assert_eq!(decided(&options).verdict, Anomalies);
}

#[test]
fn scratch_that_is_about_to_be_cleared_does_not_number_the_arrivals() {
    let program = numbered(|it| {
        it.label("clear").mov(n(0), at(KEPT + 2));
        it.add(r(10), at(KEPT + 2)).add(n(5), at(KEPT + 2));
    });
    let options = until(&program, Until::Arrival("clear:5".into()), "0x8000+2");
    assert_eq!(decided(&options).verdict, Clean);
}

#[test]
fn a_variable_that_only_numbers_the_arrivals_sets_states_apart() {
    let mut program = Program::new(SRAM_STACK);
    let head = program.start().here();
    program.mov(at(KEPT), r(11)).op(Xor, n(1), at(KEPT + 2));
    program.op(Xor, n(1), r(11)).mov(r(11), at(KEPT));
    program.jump(Always, head);
    let options = Options {
        watch: vec!["0x8002+2".into()],
        ..program.options("none")
    };
    assert_eq!(decided(&options).verdict, Anomalies);
}
