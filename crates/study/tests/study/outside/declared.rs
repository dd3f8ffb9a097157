//! What goes to a declared output is part of the result.

use super::checked;
use crate::program::*;
use brownout_isa::{Condition, DoubleOp};
use brownout_sim::Scenario;
use brownout_study::{CheckResult, CheckVerdict};
use brownout_world::OutputConfig;

const P1OUT: u32 = 0x202;

/// A program that takes the 1 in `kept` and clears it, and after a checkpoint `sends` it from r10.
fn check(sink: &str, is_protected: bool, sends: impl Fn(&mut Program, u32)) -> CheckResult {
    let mut program = Program::new(SRAM_STACK);
    // It sets P1DIR and clears LOCKLPM5.
    let hook = program.here();
    program.label("on_restore");
    program.mov(n(1), at(0x204)).mov(n(0), at(0x130)).ret();
    let send = program.here();
    program.label("send").mov(r(12), at(SCRATCH)).ret();
    program.start().call(hook).checkpoint().mov(at(KEPT), r(10));
    if is_protected {
        program.checkpoint();
    }
    program.mov(n(0), at(KEPT)).checkpoint();
    sends(&mut program, send);
    program.checkpoint().exit(n(0));
    let mut scenario: Scenario = supply("continuous");
    let idempotent = OutputConfig {
        idempotent: true,
        ..OutputConfig::default()
    };
    let outputs = [(sink.parse().unwrap(), idempotent)];
    scenario.world.declare_outputs(outputs.into());
    checked(&program.options("manual"), &scenario, 1)
}

fn effect(sink: &str, sends: impl Fn(&mut Program, u32)) -> [String; 3] {
    let repaired = check(sink, true, &sends);
    assert_eq!(repaired.verdict, CheckVerdict::Clean, "{repaired:#?}");
    let effect = check(sink, false, &sends).anomalies[0].effect[0].clone();
    [effect.what, effect.actual, effect.continuous]
}

#[test]
fn a_call_with_a_wrong_argument_is_an_anomaly() {
    let effect = effect("send()", |it, send| _ = it.mov(r(10), r(12)).call(send));
    assert_eq!(effect, ["call 1 to send()", "(0)", "(1)"]);
}

#[test]
fn a_pulse_that_is_left_out_is_an_anomaly() {
    let effect = effect("P1.0", |it, _| {
        it.op(DoubleOp::Cmp, n(0), r(10))
            .unless(Condition::Zero, |it| {
                it.mov(n(1), at(P1OUT)).mov(n(0), at(P1OUT));
            });
    });
    assert_eq!(effect, ["the number of pulses to P1.0", "0", "1"]);
}

#[test]
fn a_pin_that_is_raised_again_after_a_failure_makes_no_second_pulse() {
    let result = check("P1.0", true, |it, _| {
        it.mov(n(1), at(P1OUT)).checkpoint();
        it.mov(n(1), at(P1OUT)).mov(n(0), at(P1OUT));
    });
    let effects = result.anomalies.iter().flat_map(|it| &it.effect);
    assert_eq!(effects.count(), 0, "{result:#?}");
}
