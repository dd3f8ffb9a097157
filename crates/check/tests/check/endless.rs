//! Firmware that never ends.

use crate::agreement::{checked, decided};
use crate::program::*;
use crate::seeds::seeds;
use brownout_check::CheckVerdict::{Anomalies, Clean, Inconclusive};
use brownout_isa::Condition::{Always, Carry, NotZero};
use brownout_isa::DoubleOp::{And, Cmp, Xor};
use brownout_sim::{Event, Options, Pace, Setup, Simulation};
use brownout_units::{Address, Cycles, Span, Time};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::collections::BTreeSet;
use std::sync::Arc;

pub fn forever(body: impl FnOnce(&mut Program)) -> Program {
    let mut program = Program::new(SRAM_STACK);
    let head = program.start().label("head").here();
    body(&mut program);
    program.jump(Always, head);
    program
}

/// `to = (from + step) & 3`, in one write.
fn count(program: &mut Program, from: u32, step: u32, to: u32) -> &mut Program {
    program
        .mov(at(from), r(9))
        .add(n(step), r(9))
        .op(And, n(3), r(9))
        .mov(r(9), at(to))
}

#[test]
fn a_state_that_repeats_is_proved_for_all_time() {
    let program = forever(|it| _ = count(it, KEPT, 1, KEPT));
    let result = decided(&program.options("none"));
    let coverage = &result.coverage;
    assert_eq!(
        (result.verdict, coverage.any_depth, coverage.repeats),
        (Clean, true, true)
    );
}

#[test]
fn a_write_that_a_replay_skips_between_two_loop_latches_loses_no_progress() {
    for (is_idempotent, expected) in [(true, Clean), (false, Anomalies)] {
        let mut program = Program::new(SRAM_STACK);
        let head = program.start().mov(n(1), r(9)).here();
        let test = program.add(n(3), r(9)).here();
        program.op(Cmp, r(9), at(KEPT));
        match is_idempotent {
            true => program.unless(Carry, |it| _ = it.add(n(1), at(KEPT)).jump(Always, test)),
            false => program.add(n(1), at(KEPT)),
        };
        program.jump(Always, head);
        let mut options = program.options("mementos");
        options.duration = Some(Time::from_seconds(3e-3));
        let result = checked(&options, &supply("continuous"), Some(1));
        assert_eq!(result.verdict, expected, "{result:#?}");
    }
}

#[test]
fn a_horizon_that_ends_before_the_first_instruction_proves_nothing() {
    let mut options = forever(|it| _ = it.checkpoint().add(n(1), at(KEPT))).options("manual");
    options.duration = Some(Time::from_seconds(1e-4));
    let result = checked(&options, &supply("continuous"), None);
    assert_eq!(result.verdict, Inconclusive);
    assert!(result.inconclusive[0].contains("to start"), "{result:#?}");
}

#[test]
fn a_doubled_increment_is_found_though_the_loop_clears_it() {
    let program = forever(|it| {
        it.checkpoint().add(n(1), at(KEPT));
        it.checkpoint().mov(n(1), at(KEPT));
    });
    let result = decided(&program.options("manual"));
    assert_eq!(result.anomalies[0].effect[0].actual, "3", "{result:#?}");
}

#[test]
fn two_counts_that_drift_apart_diverge_though_each_keeps_to_its_values() {
    let program = forever(|it| _ = count(count(it, KEPT, 1, KEPT), KEPT + 2, 1, KEPT + 2));
    let result = decided(&program.options("none"));
    assert_eq!(
        (result.verdict, result.divergences.len()),
        (Inconclusive, 1)
    );
}

/// Adds 5 three times, and starts over.
fn forgetful() -> Program {
    forever(|it| {
        it.op(Cmp, n(5), at(KEPT + 2)).unless(NotZero, |it| {
            _ = it.mov(n(1), at(KEPT)).mov(n(2), at(KEPT + 2))
        });
        it.add(n(5), at(KEPT)).add(n(1), at(KEPT + 2));
    })
}

#[test]
fn a_wrong_result_is_found_though_the_firmware_starts_over_and_forgets_it() {
    let mut options = forgetful().options("none");
    assert_eq!(
        decided(&options).divergences[0].diverging().unwrap(),
        "kept"
    );
    options.watch = vec!["0x8000+2".into()];
    assert_eq!(decided(&options).verdict, Anomalies);
}

#[test]
fn a_count_that_runs_ahead_of_the_commits_is_wrong_though_it_comes_round_again() {
    let program = forever(|it| {
        it.checkpoint().mov(n(0), at(KEPT)).repeat(r(10), 6, |it| {
            it.checkpoint().op(Cmp, n(3), at(KEPT));
            it.unless(brownout_isa::Condition::Carry, |it| {
                _ = it.add(n(1), at(KEPT))
            });
        });
    });
    assert_eq!(decided(&program.options("manual")).verdict, Anomalies);
    assert_eq!(decided(&program.options("ratchet")).verdict, Clean);
}

/// It counts in FRAM, and in 32 bits of SRAM. Unless it `is_safe`, its 400th turn adds to another word.
fn never_repeating(is_safe: bool) -> Options {
    let program = forever(|it| {
        it.mov(at(KEPT), r(9)).add(n(1), r(9));
        it.op(Cmp, n(400), r(9)).unless(NotZero, |it| {
            if !is_safe {
                it.add(n(1), at(KEPT + 4));
            }
        });
        it.add(n(1), at(SCRATCH))
            .op(brownout_isa::DoubleOp::Addc, n(0), at(SCRATCH + 2));
        it.mov(r(9), at(KEPT));
    });
    Options {
        max_cycles: Cycles(2_000_000),
        ..program.options("none")
    }
}

#[test]
fn a_state_that_never_repeats_is_proved_only_within_a_horizon_that_the_user_gives() {
    let mut options = never_repeating(true);
    let result = decided(&options);
    let time = Time::from_seconds(result.coverage.horizon_seconds.unwrap());
    assert_eq!(result.verdict, Inconclusive);
    assert!(
        result.inconclusive[0].ends_with(&format!("--for {time}")),
        "{:?}",
        result.inconclusive
    );
    options.duration = Some(time);
    assert_eq!(decided(&options).verdict, Clean);
}

#[test]
fn only_failures_within_the_horizon_count() {
    // A turn takes some 25 cycles of a microsecond, so the fault is 10 ms in.
    let within = |time: &str| Options {
        duration: time.parse().ok(),
        ..never_repeating(false)
    };
    assert_eq!(decided(&within("3ms")).verdict, Clean);
    assert_eq!(decided(&within("20ms")).divergences.len(), 1);
}

#[test]
fn a_pin_that_blinks_in_step_with_its_work_diverges_and_one_that_only_blinks_does_not() {
    let blinking = |has_work: bool| {
        let mut program = Program::new(SRAM_STACK);
        let head = program
            .start()
            .mov(n(0), at(0x130))
            .mov(n(0), at(0x202))
            .mov(n(1), at(0x204))
            .here();
        program.op(Xor, n(1), at(0x202)).op(Xor, n(1), at(0x202));
        if has_work {
            count(&mut program, KEPT, 1, KEPT);
        }
        program.mov(n(1), at(KEPT + 2)).jump(Always, head);
        decided(&Options {
            duration: (!has_work).then_some(Time(200_000)),
            ..program.options("none")
        })
    };
    assert_eq!(blinking(true).divergences[0].diverging().unwrap(), "P1.0");
    assert!(blinking(false).anomalies.is_empty());
}

fn generated(seed: u64) -> Program {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut pick = |count: u32| random.random_range(0..count);
    forever(|program| {
        program.checkpoint();
        for _ in 0..2 + pick(3) {
            let [from, to] = [(); 2].map(|()| KEPT + 2 * pick(3));
            match pick(6) {
                0 => _ = program.checkpoint(),
                1 => _ = program.mov(n(pick(4)), at(to)),
                2 => {
                    _ = program
                        .op(Cmp, n(pick(4)), at(from))
                        .unless(NotZero, |it| _ = it.mov(n(pick(4)), at(to)))
                }
                3 => _ = count(program, to, 1, to),
                _ => _ = count(program, from, pick(3), to),
            }
        }
    })
}

/// The three words of `kept`, whether the run is at `head`, and whether it has just committed.
type Moment = ([u64; 3], bool, bool);

/// One for each step.
fn history(setup: &Arc<Setup>, power: &str, cycles: u64) -> Vec<Moment> {
    let head = setup.firmware().symbol("head").unwrap().address;
    let (mut simulation, mut history) =
        (Simulation::new(setup.clone(), &supply(power)), Vec::new());
    while simulation.machine().now() < Cycles(cycles) {
        let event = simulation.advance(Pace::Step, &mut ());
        let word = |index: u32| {
            simulation
                .machine()
                .memory()
                .number(Span::new(Address(KEPT + 2 * index), 2))
        };
        history.push((
            [0, 1, 2].map(word),
            simulation.place() == head,
            event == Event::Committed,
        ));
    }
    history
}

/// What one failure in the first `cycles` can do: leave a state that the continuous run never has, and
/// do what the contract calls wrong.
fn harm(options: &Options, cycles: u64) -> (bool, bool) {
    let setup = Arc::new(Setup::new(options).unwrap());
    let length = 2 * cycles + 1000;
    let right = history(&setup, "continuous", length + 1000);
    let values = |history: &[Moment]| {
        BTreeSet::from_iter(history.iter().flat_map(|it| it.0.into_iter().enumerate()))
    };
    let commits =
        |history: &[Moment]| Vec::from_iter(history.iter().filter(|it| it.2).map(|it| it.0));
    let (allowed, expected) = (values(&right), commits(&right));
    let states = BTreeSet::from_iter(right.iter().map(|it| it.0));
    let (mut strays, mut is_wrong) = (false, false);
    // A write takes three cycles at least.
    for cycle in (1..cycles).step_by(3) {
        let run = history(&setup, &format!("at:{cycle}"), length);
        let last = run.iter().rfind(|it| it.1).unwrap();
        strays |= run.iter().any(|it| !states.contains(&it.0));
        is_wrong |= !values(&run).is_subset(&allowed)
            || match setup.plan() {
                Some(_) => !expected.starts_with(&commits(&run)),
                None => !right.iter().any(|it| it.1 && it.0 == last.0),
            };
    }
    (strays || is_wrong, is_wrong)
}

#[test]
fn the_verdict_on_generated_loops_is_that_of_a_failure_after_every_write() {
    let mut verdicts = [0, 0];
    for (seed, strategy) in (0..seeds(20)).flat_map(|seed| [(seed, "none"), (seed, "manual")]) {
        let program = generated(seed);
        let options = program.options(strategy);
        let result = checked(&options, &supply("continuous"), Some(1));
        let has_finding = !result.anomalies.is_empty() || !result.divergences.is_empty();
        let (strays, is_wrong) = harm(&options, result.coverage.failure_points.min(600));
        let says = format!(
            "seed {seed} under {strategy}: {:?}\n{program}",
            result.inconclusive
        );
        // A state that strays and heals at once may be asked about, but only with no modelled runtime.
        let may_be_found = is_wrong || strays && strategy == "none";
        assert!(
            is_wrong <= has_finding && has_finding <= may_be_found,
            "{says}"
        );
        assert_eq!(result.verdict == Clean, !has_finding, "{says}");
        verdicts[usize::from(is_wrong)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count >= 8), "{verdicts:?}");
}

#[test]
fn a_wrong_state_is_found_though_each_value_is_right_at_some_time_and_it_heals() {
    // Moves three units one by one, and starts over. A failure between the two writes loses one.
    let program = forever(|it| {
        it.op(Cmp, n(0), at(KEPT)).unless(NotZero, |it| {
            _ = it.mov(n(0), at(KEPT + 2)).mov(n(3), at(KEPT))
        });
        it.add(n(0xffff), at(KEPT)).add(n(1), at(KEPT + 2));
    });
    for duration in [None, Some(Time(5_000_000))] {
        assert!(
            !decided(&Options {
                duration,
                ..program.options("none")
            })
            .divergences
            .is_empty()
        );
    }
}

#[test]
fn the_one_pulse_of_a_whole_turn_may_not_be_lost() {
    let mut program = Program::new(SRAM_STACK);
    let head = program
        .start()
        .mov(n(0), at(0x130))
        .mov(n(0), at(0x202))
        .mov(n(1), at(0x204))
        .here();
    count(&mut program, KEPT, 1, KEPT).op(Cmp, n(0), r(9));
    program
        .unless(NotZero, |it| {
            _ = it.mov(n(1), at(0x202)).mov(n(0), at(0x202))
        })
        .jump(Always, head);
    assert_eq!(
        decided(&Options {
            watch: vec!["P1.0".into()],
            ..program.options("none")
        })
        .verdict,
        Anomalies
    );
}

#[test]
fn a_loop_that_a_compiler_has_unrolled_is_proved() {
    let program = forever(|it| _ = count(count(it, KEPT, 1, KEPT), KEPT, 1, KEPT));
    assert_eq!(decided(&program.options("none")).verdict, Clean);
}

#[test]
fn a_reset_that_ticks_the_work_on_is_no_hang() {
    // A write to WDTCTL with no password resets the part.
    let program = forever(|it| _ = count(it, KEPT, 1, KEPT).mov(n(0), at(0x15c)));
    assert_eq!(decided(&program.options("none")).verdict, Clean);
}
