//! Single runs: what a failure loses, what is paid for, and how a run ends.

use crate::program::*;
use brownout_isa::{Condition, DoubleOp, Instruction, Operand, Register, RegisterSet, Width};
use brownout_runtime::Registers;
use brownout_sim::{End, Event, Options, Pace, Setup, Simulation, Until};
use brownout_study::{Kind, Outcome, RunResult, Standing, run};
use brownout_units::Cycles;
use std::sync::Arc;

fn under(options: &Options, power: &str) -> RunResult {
    run(options, &supply(power)).unwrap()
}

/// `kept[0] += 1`, five times, with a checkpoint before each.
fn counter() -> Program {
    let mut program = Program::new(SRAM_STACK);
    program
        .start()
        .repeat(r(10), 5, |program| {
            _ = program.checkpoint().add(n(1), at(KEPT))
        })
        .exit(at(KEPT));
    program
}

/// Sums 1 to 40 in registers, with a checkpoint in each turn.
fn sum() -> Program {
    let mut program = Program::new(SRAM_STACK);
    program
        .start()
        .mov(n(0), r(11))
        .repeat(r(10), 40, |program| {
            _ = program.checkpoint().add(r(10), r(11))
        })
        .exit(r(11));
    program
}

#[test]
fn a_failure_at_any_cycle_of_a_save_or_a_restore_leaves_one_whole_checkpoint() {
    let options = sum().options("manual");
    for first in 100..260 {
        let result = under(&options, &format!("at:{first},{}", first + 1 + first % 70));
        assert_eq!(
            (result.exit_code, result.failures),
            (Some(820), 2),
            "at {first}"
        );
    }
}

#[test]
fn the_four_causes_add_up_and_useful_work_is_that_of_the_continuous_run() {
    let continuous = under(&sum().options("none"), "continuous").cycles.total;
    for strategy in ["manual", "periodic", "quickrecall"] {
        let mut options = sum().options(strategy);
        options.strategy.when.timer = options.strategy.when.timer.map(|_| Cycles(50));
        let result = under(&options, "random:200..400");
        let cycles = result.cycles;
        assert!(
            result.failures > 0 && cycles.restore > Cycles::ZERO,
            "{strategy}"
        );
        assert_eq!(cycles.useful, continuous, "{strategy}");
        assert_eq!(
            cycles.total,
            cycles.useful + cycles.reexecuted + cycles.checkpoint + cycles.restore
        );
        assert_eq!(cycles.reexecuted == Cycles::ZERO, strategy == "quickrecall");
    }
}

#[test]
fn a_checkpoint_holds_pc_sp_and_just_the_live_registers() {
    let mut options = sum().options("manual");
    let live = under(&options, "continuous").checkpoints;
    // PC, SP, r10 and r11; then `scratch` and the return address.
    assert_eq!(
        (live.count, live.register_bytes, live.bytes),
        (40, 40 * 8, 40 * (8 + 4 + 2))
    );
    options.strategy.registers = Registers::All;
    let all = under(&options, "continuous").checkpoints;
    assert_eq!(
        (all.register_bytes, live.all_register_bytes),
        (40 * 30, 40 * 30)
    );
}

#[test]
fn spoiling_any_saved_register_changes_the_result_and_spoiling_any_other_does_not() {
    let mut program = Program::new(SRAM_STACK);
    program
        .start()
        .mov(n(3), r(4))
        .mov(n(5), r(9))
        .mov(n(0xffff), r(15))
        .add(n(1), r(15))
        .checkpoint();
    program.op(DoubleOp::Addc, r(4), r(9)).exit(r(9));
    let setup = Arc::new(Setup::new(&program.options("manual")).unwrap());
    for register in (RegisterSet::GENERAL | Register::SR).registers() {
        let mut simulation = Simulation::new(setup.clone(), &supply("continuous"));
        while simulation.advance(Pace::Run, &mut ()) != Event::Committed {}
        let is_saved = simulation
            .checkpoint()
            .unwrap()
            .contents
            .registers
            .contains(register);
        simulation.fail_at(simulation.machine().now());
        while simulation.advance(Pace::Run, &mut ()) != Event::Restored {}
        let cpu = simulation.machine_mut().cpu_mut();
        cpu.set(register, cpu.get(register) ^ 1);
        assert_eq!(
            simulation.finish() != &End::Exit(Some(9)),
            is_saved,
            "{register:?}"
        );
    }
}

#[test]
fn what_a_checkpoint_lacks_comes_back_as_garbage_that_differs_from_boot_to_boot() {
    let setup = Arc::new(Setup::new(&sum().options("manual")).unwrap());
    let mut simulation = Simulation::new(setup, &supply("every:300"));
    let mut seen = Vec::new();
    while seen.len() < 3 {
        if simulation.advance(Pace::Run, &mut ()) == Event::Restored {
            let machine = simulation.machine();
            seen.push((
                machine.cpu().get(Register::new(5)),
                machine.memory().word(brownout_units::Address(0x2000)),
            ));
        }
    }
    assert!(
        seen.windows(2)
            .all(|pair| pair[0].0 != pair[1].0 && pair[0].1 != pair[1].1),
        "{seen:?}"
    );
}

#[test]
fn only_the_variable_that_changes_the_result_is_an_anomaly() {
    let mut program = Program::new(SRAM_STACK);
    program
        .start()
        .checkpoint()
        .op(DoubleOp::Bis, n(8), at(KEPT))
        .add(n(1), at(KEPT + 8))
        .repeat(r(10), 40, |_| {})
        .exit(at(KEPT + 8));
    let result = under(&program.options("manual"), "at:150");
    let addresses = |findings: &[brownout_study::Finding]| {
        findings
            .iter()
            .map(|found| found.address.unwrap().0)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (addresses(&result.anomalies), addresses(&result.hazards)),
        (vec![KEPT + 8], vec![KEPT])
    );
}

#[test]
fn reading_sram_that_the_checkpoint_lacks_is_lost_volatile() {
    let mut program = Program::new(FRAM_STACK);
    program
        .start()
        .mov(n(42), at(SCRATCH))
        .checkpoint()
        .repeat(r(10), 40, |_| {})
        .exit(at(SCRATCH));
    let result = under(&program.options("registers-only"), "at:100");
    let anomaly = &result.anomalies[0];
    assert_eq!(
        (
            anomaly.kind,
            anomaly.variable.as_deref(),
            anomaly.right_value
        ),
        (Kind::LostVolatile, Some("scratch"), Some(42))
    );
    let moved = Options {
        to_fram: vec!["scratch".into()],
        ..program.options("registers-only")
    };
    assert_eq!(under(&moved, "at:100").exit_code, Some(42));
}

#[test]
fn an_interval_longer_than_the_largest_charge_is_no_progress_even_if_it_keeps_changing_fram() {
    for step in [0, 1] {
        let mut program = Program::new(SRAM_STACK);
        program
            .start()
            .checkpoint()
            .add(n(step), at(KEPT))
            .op(DoubleOp::Addc, n(0), at(KEPT + 2));
        let spin = program.here();
        program.repeat(r(10), 1000, |_| {}).exit(n(0));
        for power in ["every:500", "random:200..500"] {
            let result = under(&program.options("manual"), power);
            assert_eq!(
                (result.outcome, result.anomalies[0].kind),
                (Outcome::NoProgress, Kind::NoProgress),
                "{power}"
            );
            assert!(result.location.pc.0 > spin, "{power}");
        }
    }
}

#[test]
fn progress_that_only_the_largest_charges_make_or_that_is_kept_in_fram_is_progress() {
    let mut rare = Program::new(SRAM_STACK);
    rare.start().repeat(r(10), 160, |_| {}).exit(n(0));
    assert_eq!(
        under(&rare.options("none"), "random:10..500").outcome,
        Outcome::Completed
    );
    let mut slow = Program::new(SRAM_STACK);
    let head = slow.start().here();
    slow.add(n(1), at(KEPT))
        .op(DoubleOp::Cmp, n(20_000), at(KEPT))
        .jump(Condition::NoCarry, head)
        .exit(n(0));
    let result = under(&slow.options("none"), "every:50");
    assert!(
        result.outcome == Outcome::Completed && result.failures >= 4_000,
        "{result:?}"
    );
}

#[test]
fn arrivals_roll_back_with_the_checkpoint() {
    let mut program = Program::new(SRAM_STACK);
    let head = program.start().mov(n(0), r(11)).here();
    program
        .checkpoint()
        .add(n(1), r(11))
        .mov(r(11), at(KEPT))
        .label("turn")
        .repeat(r(10), 30, |_| {})
        .jump(Condition::Always, head);
    let options = Options {
        until: vec![Until::Arrival("turn:9".into())],
        ..program.options("manual")
    };
    let result = under(&options, "random:200..300");
    assert!(
        result.failures > 3 && result.watched["kept"].starts_with("0900"),
        "{result:?}"
    );
    let options = Options {
        until: vec![Until::Value("kept+2=7".into())],
        ..program.options("manual")
    };
    assert!(under(&options, "random:200..300").watched["kept"].starts_with("0700"));
}

#[test]
fn a_loop_that_does_nothing_is_a_halt_but_one_that_waits_on_memory_is_stuck() {
    let mut idle = Program::new(SRAM_STACK);
    let head = idle.start().mov(n(9), at(KEPT)).here();
    idle.mov(n(0), r(3)).jump(Condition::Always, head);
    let result = under(&idle.options("none"), "continuous");
    assert_eq!(
        (result.outcome, result.instructions),
        (Outcome::Completed, 3)
    );
    let mut waiting = Program::new(SRAM_STACK);
    let head = waiting.start().here();
    waiting
        .op(DoubleOp::Cmp, n(0), at(KEPT))
        .jump(Condition::NotZero, head)
        .exit(n(0));
    let result = under(&waiting.options("none"), "continuous");
    assert!(
        result.outcome == Outcome::NoProgress && result.end.contains("kept"),
        "{result:?}"
    );
}

#[test]
fn a_watchdog_that_always_bites_is_no_progress() {
    let mut program = Program::new(SRAM_STACK);
    program
        .start()
        .mov(n(0x5a0c), at(0x15c))
        .repeat(r(10), 20_000, |_| {})
        .exit(n(0));
    let result = under(&program.options("none"), "continuous");
    assert!(
        result.outcome == Outcome::NoProgress && result.end.contains("watchdog"),
        "{result:?}"
    );
}

#[test]
fn with_nothing_to_compare_there_is_no_verdict() {
    let mut program = Program::new(SRAM_STACK);
    let end = program.start().repeat(r(10), 100, |_| {}).here();
    program.jump(Condition::Always, end);
    let result = under(&program.options("none"), "at:50");
    assert!(result.standing() == Standing::Undecided && result.inconclusive[0].contains("--watch"));
}

#[test]
fn code_that_the_analysis_could_not_see_makes_every_register_saved() {
    let mut program = Program::new(SRAM_STACK);
    let patched = program.here();
    program.mov(n(0), r(12)).ret();
    // `mov r7, r12` replaces `mov #0, r12`, so r7 is needed although the binary never reads it.
    program
        .start()
        .mov(n(77), r(7))
        .mov(n(0x470c), at(patched))
        .checkpoint()
        .repeat(r(10), 100, |_| {})
        .call(patched)
        .call(EXIT);
    let result = under(&program.options("manual"), "at:250");
    assert_eq!(
        (result.exit_code, result.checkpoints.register_bytes),
        (Some(77), 30)
    );
    assert!(
        result.notes[0].contains("all registers"),
        "{:?}",
        result.notes
    );
}

#[test]
fn the_hook_runs_after_each_restore_and_may_use_every_register() {
    let mut program = Program::new(SRAM_STACK);
    program
        .label("on_restore")
        .mov(n(0), r(10))
        .mov(n(0), r(11))
        .emit(Instruction::push(Width::Word, r(10)));
    program
        .mov(Operand::Increment(Register::SP), r(4))
        .mov(n(0x55), at(KEPT + 8))
        .ret();
    program
        .start()
        .mov(n(0), r(11))
        .repeat(r(10), 40, |program| {
            _ = program.checkpoint().add(r(10), r(11))
        })
        .exit(r(11));
    let options = Options {
        watch: vec![format!("{}+2", KEPT + 8)],
        ..program.options("manual")
    };
    let result = under(&options, "every:400");
    assert_eq!(
        (
            result.exit_code,
            result.watched.values().next().unwrap().as_str()
        ),
        (Some(820), "5500")
    );
}

#[test]
fn a_replayed_increment_is_reported_with_both_values() {
    let options = counter().options("manual");
    let broken = (0..400)
        .map(|cycle| under(&options, &format!("at:{cycle}")))
        .find(|result| result.exit_code != Some(6))
        .unwrap();
    let anomaly = &broken.anomalies[0];
    assert_eq!((broken.exit_code, anomaly.kind), (Some(7), Kind::Data));
    assert_eq!(
        (anomaly.right_value, anomaly.actual_value),
        (Some(1), Some(2))
    );
}

#[test]
fn dma_makes_up_for_the_triggers_that_come_during_a_save() {
    let mut program = Program::new(SRAM_STACK);
    program.start();
    // Channel 0 moves `kept[0]` to each of the next three words, one for each period of TA0.
    for (value, register) in [
        (1, 0x500),
        (KEPT, 0x512),
        (KEPT + 2, 0x516),
        (3, 0x51a),
        (0x0c10, 0x510),
        (15, 0x352),
        (0x214, 0x340),
    ] {
        program.mov(n(value), at(register));
    }
    let poll = program.checkpoint().here();
    program.op(DoubleOp::Bit, n(8), at(0x510));
    program.jump(Condition::Zero, poll).exit(at(KEPT + 6));
    for strategy in ["none", "manual"] {
        let result = run(&program.options(strategy), &supply("continuous")).unwrap();
        assert_eq!(result.exit_code, Some(1), "{strategy}");
    }
}

#[test]
fn an_idle_loop_with_a_call_is_one_end_wherever_it_is_noticed() {
    let mut program = Program::new(SRAM_STACK);
    let idle = program.here();
    program.mov(r(4), r(4)).mov(r(5), r(5)).ret();
    let head = program.start().checkpoint().mov(n(3), at(KEPT)).here();
    program.call(idle).jump(Condition::Always, head);
    for failure in 1..200 {
        let result = run(
            &program.options("manual"),
            &supply(&format!("at:{failure}")),
        );
        assert_eq!(result.unwrap().matches_continuous, Some(true), "{failure}");
    }
}
