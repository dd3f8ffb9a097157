//! A file from `instrument` gets the verdict that the model of its runtime gets.

use crate::agreement::checked;
use crate::endless::forever;
use crate::outside::{between, values, world_with};
use crate::program::*;
use brownout_check::CheckVerdict::{self, Anomalies, Clean};
use brownout_instrument::instrument;
use brownout_isa::Condition::{Carry, NoCarry, NotZero, Zero};
use brownout_isa::DoubleOp::{And, Cmp};
use brownout_sim::{Options, Scenario, Until};

/// The options for `program` with the runtime of `manual` built in.
pub fn built_in(program: &Program, scenario: &Scenario) -> Options {
    Options {
        firmware: instrument(&program.options("manual"), scenario)
            .unwrap()
            .firmware,
        ..program.options("none")
    }
}

fn verdicts(program: &Program, scenario: &Scenario, until: &[Until]) -> [CheckVerdict; 2] {
    [program.options("manual"), built_in(program, scenario)].map(|mut options| {
        options.until = until.to_vec();
        checked(&options, scenario, None).verdict
    })
}

#[test]
fn a_count_that_runs_ahead_of_the_commits_is_wrong() {
    for (is_protected, expected) in [(false, Anomalies), (true, Clean)] {
        let program = forever(|it| {
            it.checkpoint().mov(at(KEPT), r(9));
            if is_protected {
                it.checkpoint();
            }
            it.add(n(1), r(9)).op(And, n(3), r(9)).mov(r(9), at(KEPT));
        });
        assert_eq!(
            verdicts(&program, &supply("continuous"), &[]),
            [expected; 2]
        );
    }
}

#[test]
fn a_write_that_a_replay_rightly_skips_loses_no_progress() {
    let program = forever(|it| {
        it.mov(at(KEPT), r(9)).add(n(1), r(9)).op(And, n(3), r(9));
        it.checkpoint().op(Cmp, r(9), at(KEPT));
        it.unless(Zero, |it| _ = it.mov(r(9), at(KEPT)))
            .checkpoint();
    });
    assert_eq!(verdicts(&program, &supply("continuous"), &[]), [Clean; 2]);
}

#[test]
fn an_arrival_within_a_restore_does_not_count_towards_an_end() {
    let mut program = Program::new(SRAM_STACK);
    let mark = program.label("mark").here();
    program.ret().label("on_restore").call(mark).ret();
    program.start().repeat(r(9), 6, |it| {
        it.checkpoint().mov(r(9), at(KEPT)).call(mark);
    });
    let until = [Until::Arrival("mark:4".into())];
    assert_eq!(
        verdicts(program.exit(n(0)), &supply("continuous"), &until),
        [Clean; 2]
    );
}

/// A program that has taken a checkpoint, and compared a reading with `value`.
fn comparing(value: u32) -> Program {
    let mut program = Program::new(SRAM_STACK);
    let sense = program.label("sense").here();
    program.ret().start().checkpoint().call(sense);
    program.op(Cmp, n(value), r(12));
    program
}

#[test]
fn a_trace_that_only_one_of_many_readings_leaves_has_a_witness() {
    let mut program = comparing(1234);
    program.unless(NotZero, |it| _ = it.mov(n(9), at(KEPT)));
    let world = world_with(&[("sense()", between(0.0, 4095.0))]);
    assert_eq!(
        verdicts(program.checkpoint().exit(n(0)), &world, &[]),
        [Anomalies; 2]
    );
}

#[test]
fn a_reading_that_no_commit_has_kept_must_leave_no_trace() {
    for signal in [values(&[100.0, 700.0]), between(0.0, 4095.0)] {
        for (is_latched, expected) in [(true, Anomalies), (false, Clean)] {
            let mut program = comparing(600);
            program.unless(NoCarry, |it| _ = it.mov(n(9), at(KEPT)));
            if !is_latched {
                program.unless(Carry, |it| _ = it.mov(n(1), at(KEPT)));
            }
            program.checkpoint().exit(n(0));
            let world = world_with(&[("sense()", signal.clone())]);
            assert_eq!(verdicts(&program, &world, &[]), [expected; 2], "{signal:?}");
        }
    }
}
