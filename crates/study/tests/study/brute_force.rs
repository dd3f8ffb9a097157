//! `check` against a search that takes no short cut: every cycle, from the start, to the end.

use crate::generated::program;
use crate::program::supply;
use brownout_runtime::Strategy;
use brownout_sim::{End, Event, Options, Pace, Scenario, Setup, Simulation};
use brownout_study::{CheckVerdict, Extent, Standing, check, run};
use brownout_units::Cycles;
use brownout_world::Power;
use std::collections::BTreeSet;
use std::sync::Arc;

struct BruteForce {
    simulation: Simulation,
    right: (End, Vec<u8>),
}

impl BruteForce {
    fn new(options: &Options) -> Self {
        let mut simulation = Simulation::new(
            Arc::new(Setup::new(options).unwrap()),
            &supply("continuous"),
        );
        Self {
            right: result(&mut simulation),
            simulation,
        }
    }

    /// Whether `failures` and up to `more` later ones can change the result.
    fn breaks(&mut self, failures: &[Cycles], checkpoints: &[Cycles], more: u32) -> bool {
        let scenario = Scenario {
            power: Power::At(failures.into()),
            checkpoints: checkpoints.to_vec(),
            ..supply("continuous")
        };
        self.simulation.restart(&scenario);
        self.simulation.limit_cycles(Cycles(100_000));
        if result(&mut self.simulation) != self.right {
            return true;
        }
        // A low-voltage strategy acts on a failure that is still some way off.
        let now = self.simulation.machine().now().0;
        let below = self.simulation.setup().options().strategy.when.below;
        let end = (now as f64 / (1.0 - below.unwrap_or(0.0))) as u64
            + self
                .simulation
                .reserve()
                .map_or(0, |reserve| reserve.0 + 300);
        let first = failures
            .last()
            .map_or(checkpoints.last().map_or(0, |at| at.0), |last| last.0 + 1);
        more > 0
            && (first..=end).any(|next| {
                self.breaks(&[failures, &[Cycles(next)]].concat(), checkpoints, more - 1)
            })
    }

    /// The same from the start, with one of the timer's checkpoints before any instruction.
    fn finds_anomaly(&mut self, depth: u32) -> bool {
        let when = &self.simulation.setup().options().strategy.when;
        // Beside a threshold, `check` leaves the timer's checkpoints where they fall.
        let has_timer = when.timer.is_some() && when.below.is_none();
        let positions = if has_timer {
            self.boundaries()
        } else {
            BTreeSet::new()
        };
        self.breaks(&[], &[], depth)
            || positions
                .into_iter()
                .any(|at| self.breaks(&[], &[at], depth))
    }

    /// The cycles between the instructions of the continuous run.
    fn boundaries(&mut self) -> BTreeSet<Cycles> {
        self.simulation.restart(&supply("continuous"));
        let mut boundaries = BTreeSet::new();
        while self.simulation.advance(Pace::Step, &mut ()) != Event::Ended {
            // A checkpoint restarts the timer, so that cannot run out straight after one.
            if self.simulation.is_running() {
                boundaries.insert(self.simulation.machine().now());
            }
        }
        boundaries
    }
}

pub fn result(simulation: &mut Simulation) -> (End, Vec<u8>) {
    let end = simulation.finish().clone();
    let (memory, watched) = (
        simulation.machine().memory(),
        simulation.setup().watched().iter(),
    );
    (
        end,
        watched
            .flat_map(|watched| memory.bytes(watched.span).to_vec())
            .collect(),
    )
}

/// Holds `check` against brute force, and says whether there is an anomaly.
pub fn check_agrees(options: &Options, depth: u32, seed: u64) -> bool {
    let expected = BruteForce::new(options).finds_anomaly(depth);
    let checked = check(
        options,
        &supply("continuous"),
        Extent {
            depth,
            ..Extent::default()
        },
        &|_, _| {},
    )
    .unwrap();
    assert_eq!(
        checked.verdict,
        if expected {
            CheckVerdict::Anomalies
        } else {
            CheckVerdict::Clean
        },
        "seed {seed}: {checked:#?}"
    );
    assert!(checked.coverage.complete, "seed {seed}: {checked:#?}");
    for anomaly in &checked.anomalies {
        let checkpoints = anomaly
            .replay
            .get(3)
            .into_iter()
            .flat_map(|list| list.split(','));
        let checkpoints = checkpoints.map(|at| Cycles(at.parse().unwrap())).collect();
        let witness = Scenario {
            checkpoints,
            ..supply(anomaly.witness.as_ref().unwrap())
        };
        assert_eq!(
            run(options, &witness).unwrap().standing(),
            Standing::Finding,
            "seed {seed}: {anomaly:#?}"
        );
    }
    expected
}

fn generated(strategy: &Strategy, seed: u64, statements: u32) -> Options {
    Options {
        strategy: strategy.clone(),
        watch: vec!["kept".into()],
        ..program(seed, statements).options("none")
    }
}

/// Does so on `seeds` programs, and says how many of them have an anomaly.
fn anomalous(strategy: &Strategy, depth: u32, seeds: u64, statements: u32) -> u64 {
    let has_anomaly =
        |&seed: &u64| check_agrees(&generated(strategy, seed, statements), depth, seed);
    (0..seeds).filter(has_anomaly).count() as u64
}

/// `BROWNOUT_SEEDS` multiplies the number of programs, for a longer hunt.
pub fn seeds(usual: u64) -> u64 {
    usual * std::env::var("BROWNOUT_SEEDS").map_or(1, |factor| factor.parse().unwrap())
}

/// Both verdicts have to come up, or the comparison would show little.
fn agrees_on_both_verdicts(strategy: &Strategy, depth: u32, usual: u64, statements: u32) {
    let count = anomalous(strategy, depth, seeds(usual), statements);
    assert!(count < seeds(usual), "every program has an anomaly");
    if count > 0 {
        return;
    }
    // Brute force is slow on clean programs, so `check` picks one that it should have to agree with.
    let extent = Extent {
        depth,
        ..Extent::default()
    };
    let is_faulted = |&seed: &u64| {
        let options = generated(strategy, seed, statements);
        let checked = check(&options, &supply("continuous"), extent, &|_, _| {});
        checked.unwrap().verdict == CheckVerdict::Anomalies
    };
    let seed = (0..500)
        .find(is_faulted)
        .expect("some program has an anomaly");
    assert!(check_agrees(
        &generated(strategy, seed, statements),
        depth,
        seed
    ));
}

fn built_in(name: &str) -> Strategy {
    Strategy::built_in(name).unwrap()
}

fn periodic() -> Strategy {
    let mut strategy = built_in("periodic");
    strategy.when.timer = Some(Cycles(25));
    strategy
}

#[test]
fn one_failure_under_manual_agrees() {
    agrees_on_both_verdicts(&built_in("manual"), 1, 60, 10);
}

#[test]
fn two_failures_under_manual_agree() {
    agrees_on_both_verdicts(&built_in("manual"), 2, 6, 2);
}

#[test]
fn one_and_two_failures_with_no_runtime_agree() {
    agrees_on_both_verdicts(&built_in("none"), 1, 60, 10);
    agrees_on_both_verdicts(&built_in("none"), 2, 20, 4);
}

#[test]
fn one_and_two_failures_under_registers_only_agree() {
    agrees_on_both_verdicts(&built_in("registers-only"), 1, 40, 5);
    agrees_on_both_verdicts(&built_in("registers-only"), 2, 12, 3);
}

#[test]
fn a_timer_agrees_wherever_its_checkpoint_falls() {
    agrees_on_both_verdicts(&periodic(), 1, 16, 3);
}

#[test]
#[ignore = "slow"]
fn two_failures_under_a_timer_agree() {
    anomalous(&periodic(), 2, seeds(1), 1);
}

#[test]
fn quickrecall_is_clean_with_its_own_reserve() {
    assert_eq!(anomalous(&built_in("quickrecall"), 1, seeds(20), 8), 0);
    assert_eq!(anomalous(&built_in("quickrecall"), 2, seeds(1), 1), 0);
}

#[test]
fn too_small_a_reserve_agrees() {
    let mut strategy = built_in("quickrecall");
    strategy.when.reserve = Some(Cycles(36));
    agrees_on_both_verdicts(&strategy, 1, 20, 6);
    anomalous(&strategy, 2, seeds(2), 1);
}
