//! What goes to a declared output is part of the result.

use crate::agreement::checked;
use crate::program::*;
use brownout_check::{CheckResult, CheckVerdict};
use brownout_isa::{Condition, DoubleOp, Instruction, Operand, Width};
use brownout_sim::Scenario;
use brownout_world::OutputConfig;

const P1OUT: u32 = 0x202;

/// Continuous power, with `sink` declared idempotent.
pub fn declaring(sink: &str) -> Scenario {
    let mut scenario = supply("continuous");
    let idempotent = OutputConfig {
        idempotent: true,
        ..OutputConfig::default()
    };
    let outputs = [(sink.parse().unwrap(), idempotent)];
    scenario.world.declare_outputs(outputs.into());
    scenario
}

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
    checked(&program.options("manual"), &declaring(sink), None)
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
fn a_call_whose_argument_differs_only_above_bit_15_is_an_anomaly() {
    let [what, ..] = effect("send()", |it, send| {
        it.mov(n(0x1800), r(12)).op(DoubleOp::Cmp, n(0), r(10));
        it.unless(Condition::Zero, |it| {
            let far = Operand::number(0x11800, Width::Address);
            it.emit(Instruction::double(
                DoubleOp::Mov,
                Width::Address,
                far,
                r(12),
            ));
        });
        it.call(send);
    });
    assert!(what.contains("all 20 bits"), "{what}");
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

#[test]
fn a_pin_that_is_left_high_is_an_anomaly() {
    let effect = effect("P1.0", |it, _| {
        it.mov(n(1), at(P1OUT)).op(DoubleOp::Cmp, n(0), r(10));
        it.unless(Condition::Zero, |it| _ = it.mov(n(0), at(P1OUT)));
    });
    assert_eq!(effect, ["the last level of P1.0", "high", "low"]);
}

#[test]
fn a_stub_that_ignores_its_argument_is_not_sent_garbage() {
    let mut program = Program::new(SRAM_STACK);
    let send = program.here();
    program.label("send").ret();
    program.start().mov(n(7), r(12)).call(send).exit(n(0));
    let result = checked(&program.options("quickrecall"), &declaring("send()"), None);
    assert_eq!(result.verdict, CheckVerdict::Clean, "{result:#?}");
}

#[test]
fn a_timers_checkpoint_may_come_before_the_replay_has_sent_everything_again() {
    let mut program = Program::new(SRAM_STACK);
    let send = program.here();
    program.label("send").mov(r(12), at(SCRATCH)).ret();
    program.start().repeat(r(9), 6, |it| {
        it.repeat(r(8), 40, |_| {}).mov(r(9), r(12)).call(send);
    });
    let options = program.exit(n(0)).options("chinchilla");
    let result = checked(&options, &declaring("send()"), Some(1));
    assert_eq!(result.verdict, CheckVerdict::Clean, "{result:#?}");
}

/// A program that has set P1.0 up as an output. Its `on_restore` does so too, and drives `restored`.
fn with_pin(restored: Operand) -> Program {
    let mut program = Program::new(SRAM_STACK);
    let set_up = program.here();
    program.mov(n(1), at(0x204)).mov(n(0), at(0x130)).ret();
    program.label("on_restore");
    program.call(set_up).mov(restored, at(P1OUT)).ret();
    program.start().call(set_up);
    program
}

#[test]
fn a_restore_has_to_give_a_pin_the_level_that_it_had() {
    use CheckVerdict::{Anomalies, Clean};
    for (strategy, level, restored, expected) in [
        ("manual", 1, 0, Anomalies),
        ("manual", 0, 1, Anomalies),
        ("manual", 1, 1, Clean),
        ("manual", 0, 0, Clean),
        ("quickrecall", 1, 0, Clean),
    ] {
        let mut program = with_pin(n(restored));
        program.mov(n(level), at(P1OUT));
        program.checkpoint().mov(n(7), r(10)).exit(n(0));
        let result = checked(&program.options(strategy), &declaring("P1.0"), None);
        assert_eq!(result.verdict, expected, "{level}, {restored}: {result:#?}");
    }
}

#[test]
fn a_pulse_that_a_restore_begins_and_the_program_ends_is_an_anomaly() {
    let mut program = with_pin(n(1));
    program.checkpoint().mov(n(0), at(P1OUT)).exit(n(0));
    let result = checked(&program.options("manual"), &declaring("P1.0"), None);
    assert_eq!(result.verdict, CheckVerdict::Anomalies, "{result:#?}");
}

#[test]
fn a_restore_that_raises_a_pin_just_before_the_program_would_adds_no_pulse() {
    let mut program = with_pin(at(KEPT + 2));
    program
        .checkpoint()
        .mov(n(1), at(KEPT + 2))
        .mov(n(1), at(P1OUT));
    program.checkpoint().mov(n(7), r(10)).exit(n(0));
    let result = checked(&program.options("manual"), &declaring("P1.0"), None);
    let effects = result.anomalies.iter().flat_map(|it| &it.effect);
    assert_eq!(effects.count(), 0, "{result:#?}");
}
