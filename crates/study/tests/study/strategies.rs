//! Strategies that promise to protect memory, against the same program with no runtime and no failure.

use crate::brute_force::{check_agrees, result, seeds};
use crate::program::{FRAM_STACK, KEPT, Program, SCRATCH, SRAM_STACK, at, n, r, supply};
use crate::{generated, tangled};
use brownout_firmware::Firmware;
use brownout_isa::{Condition, DoubleOp};
use brownout_runtime::{Fram, Peripherals, Registers, Strategy, Volatile};
use brownout_sim::{End, Event, Options, Pace, Setup, Simulation, Stall};
use brownout_units::Cycles;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

const SAFE: [&str; 8] = [
    "quickrecall",
    "hibernus",
    "dice",
    "dino",
    "chinchilla",
    "clank",
    "ratchet",
    "alfred",
];

/// One program in three has interrupts, and so needs its peripherals saved.
fn options(strategy: &Strategy, seed: u64, statements: u32) -> Options {
    let has_interrupts = seed % 3 == 2;
    let mut options = tangled::program(seed, statements, has_interrupts).options("none");
    options.strategy = strategy.clone();
    options.watch = vec!["kept".into()];
    if has_interrupts {
        options.strategy.peripherals = Peripherals::Saved;
    }
    options
}

fn simulation(options: &Options) -> Simulation {
    Simulation::new(
        Arc::new(Setup::new(options).unwrap()),
        &supply("continuous"),
    )
}

/// Whether any of some runs, each with up to six failures, has another result than the bare program.
fn goes_wrong(strategy: &Strategy, seed: u64) -> bool {
    let options = options(strategy, seed, 8);
    let bare = Options {
        strategy: Strategy::built_in("none").unwrap(),
        ..options.clone()
    };
    let right = result(&mut simulation(&bare));
    let mut run = simulation(&options);
    if result(&mut run) != right {
        return true;
    }
    let length = run.machine().now().0;
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    (0..20).any(|_| {
        run.restart(&supply("continuous"));
        run.limit_cycles(Cycles(1_000_000));
        let longest = length / random.random_range(1..6);
        loop {
            match run.advance(Pace::Run, &mut ()) {
                Event::Ended => return result(&mut run) != right,
                Event::Booted if run.ledger().failures < 6 => {
                    // Most charges outlast the restore and the reserve.
                    let restore = run
                        .checkpoint()
                        .map_or(Cycles::ZERO, |checkpoint| checkpoint.price.restore);
                    let least = (restore + run.reserve().unwrap_or_default())
                        * u64::from(random.random_bool(0.8));
                    run.fail_at(
                        run.machine().now() + least + Cycles(random.random_range(1..=longest)),
                    );
                }
                _ => {}
            }
        }
    })
}

/// As it ships, but with a timer short enough for these programs.
fn built_in(name: &str, registers: Registers) -> Strategy {
    let mut strategy = Strategy::built_in(name).unwrap();
    strategy.when.timer = strategy.when.timer.and(Some(Cycles(60)));
    Strategy {
        registers,
        ..strategy
    }
}

/// Any choices that are accepted together.
fn composed(seed: u64) -> Strategy {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let choices: [&[&str]; 14] = [
        &["", "registers = 'all'", "registers = 'spill'"],
        &["", "constant-sp = true"],
        &[
            "",
            "volatile = 'none'",
            "volatile = 'changed'",
            "volatile = 'mapped'",
            "volatile = 'mapped'",
        ],
        &["", "sram-as-fram = true"],
        &[
            "",
            "fram = 'versioned'",
            "fram = 'versioned'",
            "fram = 'undo-log'",
            "fram = 'buffered'",
        ],
        &[
            "",
            "buffers = { read-first = 2, write-first = 1, write-back = 1 }",
            "buffers = { read-first = 0, write-back = 0 }",
            "",
        ],
        &[
            "",
            "",
            "spill.except-registers = ['r11']",
            "spill.functions = ['checkpoint']",
            "spill.except-functions = ['checkpoint']",
        ],
        &["", "when.calls = 'checkpoint'"],
        &["", "", "when.latches = true", "when.returns = true"],
        &["", "", "when.below = 0.5"],
        &["", "", "when.cuts = true"],
        &["", "when.full-buffer = true"],
        &[
            "",
            "",
            "when.timer = 30",
            "when.timer = 80\nwhen.adaptive = true",
        ],
        &["", "", "when.low-voltage = true"],
    ];
    let mut draw = || {
        choices
            .map(|lines| *lines.choose(&mut random).unwrap())
            .join("\n")
    };
    let accepted = std::iter::repeat_with(|| Strategy::parse(&draw()).ok());
    accepted
        .flatten()
        .find(|strategy| !strategy.when.is_never())
        .unwrap()
}

fn protects_memory(strategy: &Strategy) -> bool {
    (strategy.sram_as_fram || strategy.volatile != Volatile::None)
        && (strategy.fram != Fram::Alone || strategy.when.cuts || strategy.when.low_voltage)
}

#[test]
fn each_safe_strategy_keeps_the_result_with_live_or_spilled_registers() {
    for name in SAFE {
        for registers in [Registers::Live, Registers::Spill] {
            let wrong: Vec<_> = (0..seeds(24))
                .filter(|&seed| goes_wrong(&built_in(name, registers), seed))
                .collect();
            assert_eq!(wrong, [0_u64; 0], "{name} with {registers:?}");
        }
    }
}

#[test]
fn the_same_failures_break_strategies_that_leave_fram_alone() {
    for name in ["manual", "periodic", "mementos"] {
        let wrong = (0..24).filter(|&seed| goes_wrong(&built_in(name, Registers::Live), seed));
        assert!(wrong.count() > 12, "{name}");
    }
}

#[test]
fn any_accepted_combination_that_protects_memory_keeps_the_result() {
    for seed in 0..seeds(400) {
        let strategy = composed(seed);
        assert!(
            !protects_memory(&strategy) || !goes_wrong(&strategy, seed),
            "seed {seed}: {strategy:?}"
        );
    }
}

#[test]
fn ratchet_parts_a_debuggers_reply_from_the_request_that_it_replaces() {
    const BUFFER: u32 = 0x9000;
    let mut program = Program::new(SRAM_STACK);
    let service = program.label("C$$IO$$").here();
    program.mov(r(4), r(4)).ret().start();
    // One byte is to be written. The increment puts a cut between the request and the call.
    program
        .mov(n(1), at(BUFFER))
        .mov(n(0xf3), at(BUFFER + 2))
        .add(n(1), at(KEPT));
    program.call(service).exit(at(BUFFER + 2));
    let options = program.label_at("_CIOBUF_", BUFFER).options("ratchet");
    let mut run = simulation(&options);
    assert_eq!(*run.finish(), End::Exit(Some(1)));
    for cycle in 1..run.machine().now().0 {
        run.restart(&supply(&format!("at:{cycle}")));
        assert_eq!(*run.finish(), End::Exit(Some(1)), "at:{cycle}");
    }
}

#[test]
fn a_loop_that_a_restore_makes_endless_is_no_progress_though_it_takes_checkpoints() {
    let mut program = Program::new(FRAM_STACK);
    let head = program.start().mov(n(0), at(SCRATCH)).here();
    // Only the first boot has 0 there.
    program.repeat(r(9), 300, |program| _ = program.checkpoint());
    program
        .op(DoubleOp::Cmp, n(0), at(SCRATCH))
        .jump(Condition::NotZero, head)
        .exit(n(0));
    let mut run = simulation(&program.options("registers-only"));
    run.restart(&supply("random:300..1000"));
    run.limit_cycles(Cycles(20_000));
    let endless = End::NoProgress(Stall::Overrun(Cycles(20_000)));
    assert_eq!(*run.finish(), endless);
}

/// Brute force is cubic under a timer, so these programs are short.
fn check_finds_an_anomaly(strategy: Strategy, depth: u32, seed: u64, statements: u32) -> bool {
    println!("seed {seed}: {strategy:?}");
    let options = Options {
        strategy,
        watch: vec!["kept".into()],
        ..generated::program(seed, statements).options("none")
    };
    check_agrees(&options, depth, seed)
}

#[test]
fn check_and_brute_force_find_the_safe_strategies_clean() {
    for name in ["dice", "dino", "chinchilla", "clank", "ratchet", "alfred"] {
        for seed in 0..seeds(2) {
            let mut strategy = Strategy::built_in(name).unwrap();
            strategy.registers = [Registers::Live, Registers::Spill][seed as usize % 2];
            assert!(
                !check_finds_an_anomaly(strategy, 1, seed, 2),
                "{name}, seed {seed}"
            );
        }
    }
}

#[test]
#[ignore = "slow"]
fn check_agrees_with_brute_force_on_two_failures() {
    for name in [
        "dino",
        "alfred",
        "mementos",
        "clank",
        "chinchilla",
        "ratchet",
    ] {
        let mut strategy = Strategy::built_in(name).unwrap();
        // A timer would add a third dimension to the search.
        if strategy.when.timer.take().is_some() {
            (strategy.when.adaptive, strategy.when.calls) = (false, Some("checkpoint".into()));
        }
        for seed in 0..seeds(2) {
            let has_anomaly = check_finds_an_anomaly(strategy.clone(), 2, seed, 1);
            assert!(!has_anomaly || name == "mementos", "{name}");
        }
    }
}

#[test]
fn check_agrees_with_brute_force_under_mementos() {
    let mementos = || built_in("mementos", Registers::Live);
    let anomalous = (0..seeds(40)).filter(|&seed| check_finds_an_anomaly(mementos(), 1, seed, 6));
    assert!((1..seeds(40)).contains(&(anomalous.count() as u64)));
}

#[test]
fn check_agrees_with_brute_force_on_any_accepted_combination() {
    let anomalous =
        (0..seeds(20)).filter(|&seed| check_finds_an_anomaly(composed(seed), 1, seed, 2));
    assert!((1..seeds(20)).contains(&(anomalous.count() as u64)));
}

/// Holds `check` against brute force on the cases for `manual` whose runs have these lengths.
fn cases_agree(cycles: Range<u64>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases");
    let table = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    let rows = table.lines().map(|row| row.split('\t').collect::<Vec<_>>());
    for row in rows.filter(|row| row[1] == "manual" && cycles.contains(&row[4].parse().unwrap())) {
        let elf = std::fs::read(folder.join("elf").join(row[0])).unwrap();
        let firmware = Arc::new(Firmware::load(&elf).unwrap());
        for name in ["periodic", "mementos"] {
            let options = Options {
                firmware: firmware.clone(),
                ..generated::program(0, 1).options(name)
            };
            let has_anomaly = check_agrees(&options, 1, 0);
            assert!(has_anomaly || !row[0].starts_with("counter"), "{name}");
        }
    }
}

#[test]
fn check_agrees_with_brute_force_on_the_short_cases() {
    cases_agree(0..200);
}

#[test]
#[ignore = "slow"]
fn check_agrees_with_brute_force_on_the_long_cases() {
    cases_agree(200..u64::MAX);
}
