//! Each reduction saves work, and changes no finding.

use crate::agreement::BUDGET;
use crate::program::*;
use crate::seeds::seeds;
use crate::{generated, looping, tangled, terse};
use brownout_check::CheckVerdict::{self, Anomalies, Clean};
use brownout_check::{CheckResult, Extent, Reductions, check};
use brownout_isa::{Condition, DoubleOp};
use brownout_sim::Options;
use brownout_units::Address;
use std::collections::BTreeSet;

/// SRAM that is in no variable and no stack, so that no checkpoint holds it.
const UNSAVED: u32 = 0x2000;

type Switch = fn(&mut Reductions) -> &mut bool;

/// For each anomaly, its variable and the write that is blamed.
type Causes = BTreeSet<(Option<String>, Option<Address>)>;

/// What a check says with a reduction and without.
struct Comparison {
    verdict: CheckVerdict,
    causes: Causes,
    saves_work: bool,
}

fn causes(result: &CheckResult) -> Causes {
    let anomalies = result.anomalies.iter();
    let causes = anomalies.map(|it| (it.variable.clone(), it.write.as_ref().map(|at| at.pc)));
    causes.collect()
}

/// Asserts that the two have the same findings.
#[track_caller]
fn compare(switch: Switch, program: &Program, strategy: &str, depth: u32) -> Comparison {
    let options = Options {
        watch: vec!["kept".into()],
        ..program.options(strategy)
    };
    let [on, off] = [true, false].map(|is_on| {
        let mut extent = Extent {
            depth: Some(depth),
            budget: BUDGET / 2,
            wants_every_anomaly: true,
            ..Extent::default()
        };
        *switch(&mut extent.reductions) = is_on;
        check(&options, &supply("continuous"), extent, &()).unwrap()
    });
    assert_eq!(
        (on.verdict, causes(&on)),
        (off.verdict, causes(&off)),
        "under {strategy} at depth {depth}:\n{program}\n{:?}",
        [&on, &off].map(|it| Vec::from_iter(it.anomalies.iter().map(|it| it.replay.join(" "))))
    );
    Comparison {
        verdict: on.verdict,
        causes: causes(&on),
        saves_work: on.coverage.replays < off.coverage.replays
            || on.coverage.states < off.coverage.states,
    }
}

/// Does so on generated programs, and gives the verdicts of those on which it saves work.
#[track_caller]
fn compare_generated(switch: Switch, strategies: &[&str], usual: u64) -> Vec<CheckVerdict> {
    let mut verdicts = Vec::new();
    for seed in 0..seeds(usual) {
        let program = terse::program(seed, 4, false);
        for strategy in strategies {
            let comparison = compare(switch, &program, strategy, 1 + seed as u32 % 2);
            verdicts.extend(comparison.saves_work.then_some(comparison.verdict));
        }
    }
    verdicts
}

#[track_caller]
fn helps_both_verdicts(verdicts: &[CheckVerdict]) {
    assert!(verdicts.contains(&Clean) && verdicts.contains(&Anomalies));
}

#[test]
fn every_reduction_is_on_by_default() {
    // A new field stops this from compiling, until it has a test here.
    let all = Reductions {
        dead_values: true,
        dead_writes: true,
        shared_checkpoints: true,
        last_failure: true,
        known_anomalies: true,
        first_accesses: true,
        idempotent_intervals: true,
        harmless_positions: true,
        look_ahead: true,
        unknown_values: true,
    };
    assert_eq!(Extent::default().reductions, all);
}

#[test]
fn covering_on_live_values_changes_no_finding() {
    let strategies = ["none", "manual", "dino", "periodic"];
    helps_both_verdicts(&compare_generated(
        |it| &mut it.dead_values,
        &strategies,
        12,
    ));
}

#[test]
fn skipping_dead_writes_changes_no_finding() {
    let strategies = ["none", "manual", "mementos", "periodic"];
    helps_both_verdicts(&compare_generated(
        |it| &mut it.dead_writes,
        &strategies,
        20,
    ));
}

#[test]
fn sharing_later_checkpoints_changes_no_finding() {
    let switch: Switch = |it| {
        // That one would leave nothing to share in a right program.
        it.harmless_positions = false;
        &mut it.shared_checkpoints
    };
    let strategies = ["periodic", "clank"];
    helps_both_verdicts(&compare_generated(switch, &strategies, 12));
}

#[test]
fn forgetting_the_checkpoint_after_the_last_failure_changes_no_finding() {
    let strategies = ["manual", "dino", "mementos", "periodic"];
    helps_both_verdicts(&compare_generated(
        |it| &mut it.last_failure,
        &strategies,
        20,
    ));
}

#[test]
fn a_restore_that_is_under_way_still_needs_its_checkpoint() {
    let mut program = Program::new(SRAM_STACK);
    program.label("on_restore").mov(n(0), at(SCRATCH)).ret();
    program.start().mov(n(0), at(SCRATCH));
    program.repeat(r(9), 3, |it| _ = it.checkpoint().add(r(9), at(SCRATCH)));
    program.exit(at(SCRATCH));
    let comparison = compare(|it| &mut it.last_failure, &program, "manual", 1);
    assert_eq!(comparison.verdict, Anomalies);
}

#[test]
fn counting_known_anomalies_changes_no_finding() {
    let verdicts = compare_generated(|it| &mut it.known_anomalies, &["manual", "periodic"], 20);
    assert!(verdicts.contains(&Anomalies));
}

#[test]
fn an_anomaly_in_every_turn_of_a_loop_hides_no_later_one() {
    let mut program = Program::new(SRAM_STACK);
    program.start().repeat(r(9), 10, |it| {
        it.checkpoint().add(n(1), at(KEPT));
    });
    program.checkpoint().add(n(1), at(KEPT + 2)).exit(n(0));
    let comparison = compare(|it| &mut it.known_anomalies, &program, "manual", 1);
    assert!(comparison.saves_work);
    assert_eq!(comparison.causes.len(), 2);
}

/// A replay finds another value in `kept`, and takes it through a long loop to these bits of its exit code.
fn long_replay(bits: u32) -> Program {
    let mut program = Program::new(SRAM_STACK);
    program.start().checkpoint();
    program.mov(at(KEPT), r(10)).mov(n(3), at(KEPT));
    program.repeat(r(9), 20_000, |it| _ = it.add(n(4), r(10)));
    program.op(DoubleOp::And, n(bits), r(10)).exit(r(10));
    program
}

#[test]
fn looking_ahead_cuts_a_wrong_replay_short() {
    let comparison = compare(|it| &mut it.look_ahead, &long_replay(2), "none", 1);
    assert_eq!(
        (comparison.verdict, comparison.saves_work),
        (Anomalies, true)
    );
}

#[test]
fn looking_ahead_lets_a_right_replay_go_on() {
    let comparison = compare(|it| &mut it.look_ahead, &long_replay(1), "none", 1);
    assert_eq!(comparison.verdict, Clean);
}

#[test]
fn taking_first_accesses_for_uses_changes_no_finding() {
    let switch: Switch = |it| &mut it.first_accesses;
    for seed in 0..seeds(15) {
        for program in [
            generated::program(seed, 6),
            tangled::program(seed, 2, false),
        ] {
            compare(switch, &program, "manual", 2);
            compare(switch, &program, "registers-only", 1);
        }
    }
    for (bits, verdict) in [(1, Clean), (2, Anomalies)] {
        let comparison = compare(switch, &long_replay(bits), "manual", 1);
        assert_eq!((comparison.verdict, comparison.saves_work), (verdict, true));
    }
}

#[test]
fn passing_over_idempotent_intervals_changes_no_finding() {
    let switch: Switch = |it| &mut it.idempotent_intervals;
    let comparisons =
        (0..seeds(60)).map(|seed| compare(switch, &looping::program(seed), "manual", 2));
    let helped = comparisons.filter(|it| it.saves_work).map(|it| it.verdict);
    helps_both_verdicts(&Vec::from_iter(helped));
}

#[test]
fn a_hazard_that_is_harmless_in_early_intervals_is_replayed_in_later_ones() {
    // What a replay reads differently ends up in a register, in FRAM or in SRAM.
    for target in [r(10), at(KEPT + 2), at(SCRATCH)] {
        let mut program = Program::new(SRAM_STACK);
        program.start().mov(n(0), target).repeat(r(9), 8, |it| {
            it.checkpoint().mov(at(KEPT), r(11)).mov(r(9), at(KEPT));
            in_turn(it, 3, |it| _ = it.mov(r(11), target));
        });
        program.checkpoint().exit(target);
        let comparison = compare(|it| &mut it.idempotent_intervals, &program, "manual", 1);
        assert_eq!(
            (comparison.verdict, comparison.saves_work),
            (Anomalies, true)
        );
    }
}

#[test]
fn leaving_harmless_checkpoints_in_place_changes_no_finding() {
    let strategies = [
        "periodic",
        "mementos",
        "chinchilla",
        "ratchet",
        "quickrecall",
    ];
    let verdicts = compare_generated(|it| &mut it.harmless_positions, &strategies, 12);
    assert!(verdicts.contains(&Clean));
}

#[test]
fn a_moved_checkpoint_keeps_live_what_only_a_later_one_uses() {
    // The first failure brings a 9 into r11, and the second into r10. Each needs its own checkpoint.
    let (first, second) = (at(KEPT), at(KEPT + 2));
    let mut program = Program::new(SRAM_STACK);
    program
        .start()
        .mov(n(2), first)
        .mov(first, r(11))
        .mov(n(9), first);
    program
        .mov(n(2), second)
        .mov(second, r(10))
        .mov(r(11), second);
    program.mov(n(2), second).exit(r(10));
    for (depth, verdict) in [(1, Clean), (2, Anomalies)] {
        let comparison = compare(|it| &mut it.shared_checkpoints, &program, "periodic", depth);
        assert_eq!(comparison.verdict, verdict);
    }
}

#[test]
fn first_accesses_include_the_registers_that_cross_a_checkpoint() {
    let mut program = Program::new(SRAM_STACK);
    program
        .start()
        .checkpoint()
        .mov(at(KEPT), r(10))
        .mov(n(3), at(KEPT));
    program.checkpoint().exit(r(10));
    let switch: Switch = |it| {
        // That one uses the live registers too.
        it.idempotent_intervals = false;
        &mut it.first_accesses
    };
    let comparison = compare(switch, &program, "manual", 1);
    assert_eq!(comparison.verdict, Anomalies);
}

/// `body`, in the turn of a loop in which r9 is `turn`.
fn in_turn(program: &mut Program, turn: u32, body: impl FnOnce(&mut Program)) {
    program
        .op(DoubleOp::Cmp, n(turn), r(9))
        .unless(Condition::NotZero, body);
}

#[test]
fn an_interval_that_only_two_failures_harm_is_not_idempotent() {
    let mut program = Program::new(SRAM_STACK);
    program.start().mov(n(0), r(10)).repeat(r(9), 8, |it| {
        it.checkpoint().add(n(1), at(KEPT));
        in_turn(it, 3, |it| {
            it.op(DoubleOp::Cmp, n(4), at(KEPT))
                .op(DoubleOp::Addc, n(0), r(10));
        });
        it.mov(n(1), at(KEPT));
    });
    program.checkpoint().exit(r(10));
    for (depth, verdict) in [(1, Clean), (2, Anomalies)] {
        let comparison = compare(|it| &mut it.idempotent_intervals, &program, "manual", depth);
        assert_eq!(comparison.verdict, verdict);
    }
}

#[test]
fn an_interval_that_reads_unsaved_sram_is_not_idempotent() {
    let mut program = Program::new(SRAM_STACK);
    program.start().mov(n(0), r(10)).repeat(r(9), 8, |it| {
        it.checkpoint();
        in_turn(it, 4, |it| _ = it.mov(n(0), at(UNSAVED)));
        in_turn(it, 3, |it| _ = it.mov(at(UNSAVED), r(10)));
    });
    program.checkpoint().exit(r(10));
    let comparison = compare(|it| &mut it.idempotent_intervals, &program, "manual", 1);
    assert_eq!(comparison.verdict, Anomalies);
}

#[test]
fn a_checkpoint_between_a_write_and_a_read_of_unsaved_sram_is_not_harmless() {
    let mut program = Program::new(SRAM_STACK);
    program.start().mov(n(0), at(UNSAVED)).exit(at(UNSAVED));
    let comparison = compare(|it| &mut it.harmless_positions, &program, "periodic", 1);
    assert_eq!(comparison.verdict, Anomalies);
}

#[test]
fn no_checkpoint_is_taken_for_harmless_in_a_run_that_prints() {
    let program = terse::program(0, 2, true);
    let comparison = compare(|it| &mut it.harmless_positions, &program, "quickrecall", 1);
    assert_eq!((comparison.verdict, comparison.saves_work), (Clean, false));
}
