//! Proofs for every input, against brute force over all readings and failures.

mod generated;
mod known;
mod verdicts;

use crate::agreement::{BUDGET, replay};
use crate::brute_force::{BruteForce, Input};
use crate::outside::{between, values, world_with};
use crate::seeds::seeds;
use brownout_check::{Extent, check};
use brownout_instrument::{InstrumentError, instrument};
use brownout_judge::Judge;
use brownout_sim::{Options, Scenario};
use brownout_symbolic::{Answer, FailureRange, Question, Work, cover};

/// The failures that brute force tries.
const DEPTH: u32 = 3;

/// Stands for `manual`, with its runtime built into the firmware that is proved. Brute force runs the model, which has far fewer failure points.
const BUILT_IN: &str = "built in";

/// What the executor covers by itself, with no search beside it.
fn covered(options: &Options, scenario: &Scenario) -> Answer {
    let judge = Judge::new(options, scenario).unwrap().0;
    let question = Question {
        judge: &judge,
        depth: None,
        period: FailureRange::Whole,
        turns: 256,
    };
    cover(question, &Work::new(BUDGET / 4, &|| false), &mut |_| false)
}

#[derive(Debug, Default)]
struct Tally {
    right: u32,
    proved: u32,
    wrong: u32,
    convicted: u32,
}

fn tally(strategy: &str, depth: u32, seeds: impl IntoIterator<Item = u64>) -> Tally {
    let mut tally = Tally::default();
    for seed in seeds {
        let program = generated::program(seed);
        let options = Options {
            watch: vec!["kept".into()],
            ..program.options(if strategy == BUILT_IN {
                "manual"
            } else {
                strategy
            })
        };
        let signal = if seed % 4 == 0 {
            values(&[3.0, 0.0, 2.0, 1.0])
        } else {
            between(0.0, 3.0)
        };
        let scenario = world_with(&[("sense()", signal)]);
        let mut proved = options.clone();
        if strategy == BUILT_IN {
            proved.firmware = match instrument(&options, &scenario) {
                Err(InstrumentError::NeverCalled(_)) => continue,
                built => built.unwrap().firmware,
            };
            proved.strategy = program.options("none").strategy;
        }
        let input = Input {
            source: "sense()".parse().unwrap(),
            most: generated::READINGS as usize,
            values: 4,
            is_sparse: true,
        };
        let mut brute_force = BruteForce::new(&options, &scenario, Some(input));
        let (witness, answer) = (brute_force.witness(depth), covered(&proved, &scenario));
        let Some(witness) = witness else {
            (tally.right, tally.proved) = (
                tally.right + 1,
                tally.proved + u32::from(answer.depth >= depth),
            );
            answer
                .obstacle
                .inspect(|it| println!("seed {seed} is right, but {it:?}"));
            continue;
        };
        assert!(
            answer.depth < witness.len() as u32,
            "seed {seed} is wrong after {witness:?}, but {answer:?}:\n{program}"
        );
        let result = check(
            &options,
            &scenario,
            Extent {
                budget: BUDGET / 20,
                ..Extent::default()
            },
            &(),
        )
        .unwrap();
        for anomaly in result.anomalies.iter().filter(|it| !it.effect.is_empty()) {
            assert!(
                brute_force.is_wrong(&replay(anomaly, &scenario)),
                "seed {seed} is right with {:?}, not {:?}:\n{program}",
                anomaly.replay,
                anomaly.effect
            );
        }
        (tally.wrong, tally.convicted) = (
            tally.wrong + 1,
            tally.convicted + u32::from(!result.anomalies.is_empty()),
        );
    }
    println!("{tally:?}");
    tally
}

#[test]
fn under_a_modelled_runtime_no_proof_is_false_and_nine_in_ten_right_programs_have_one() {
    let tally = tally("manual", DEPTH, 0..seeds(150));
    assert!(
        10 * tally.proved >= 9 * tally.right && 10 * tally.convicted >= 9 * tally.wrong,
        "{tally:?}"
    );
    assert!(tally.right.min(tally.wrong) >= 30, "{tally:?}");
}

#[test]
fn with_no_runtime_no_proof_is_false_and_nine_in_ten_right_programs_have_one() {
    let tally = tally("none", DEPTH - 1, 0..seeds(50));
    assert!(
        10 * tally.proved >= 9 * tally.right && 10 * tally.convicted >= 8 * tally.wrong,
        "{tally:?}"
    );
    assert!(tally.right.min(tally.wrong) >= 10, "{tally:?}");
}

#[test]
fn a_run_that_commits_too_few_readings_is_wrong_only_if_no_abandoned_ones_explain_it() {
    assert_eq!(tally("manual", DEPTH, [2_322, 13_846]).convicted, 2);
}

#[test]
fn with_a_built_in_runtime_no_proof_is_false_and_most_right_programs_have_one() {
    let tally = tally(BUILT_IN, DEPTH, 10..10 + seeds(40));
    assert!(10 * tally.proved >= 8 * tally.right, "{tally:?}");
    assert!(tally.right >= 20 && tally.wrong >= 2, "{tally:?}");
}
