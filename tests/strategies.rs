//! The built-in strategies and a user's own, from the command line.

use crate::cases::cases;
use crate::conformance::programs;
use crate::invocation::{brownout, json, root};
use crate::scratch::Scratch;
use brownout::{Config, Status};
use serde_json::{Value, json};

const LIVE_ACROSS_CALL: &str = "tests/cases/elf/live_across_call.clang.elf";
const TRANSPARENT: [&str; 4] = ["quickrecall", "ratchet", "chinchilla", "clank"];

fn count(run: &Value, path: &str) -> u64 {
    run.pointer(path).and_then(Value::as_u64).expect(path)
}

#[test]
fn check_finds_the_cases_clean_under_each_strategy_that_protects_fram() {
    let others = ["hibernus", "dice", "dino", "alfred"];
    for case in cases().iter().filter(|case| case.strategy == "manual") {
        for strategy in TRANSPARENT.iter().chain(&others) {
            let config = Config::from_json(&json!({ "strategy": strategy })).unwrap();
            let report = brownout::check(root().join(&case.path), &config).unwrap();
            let checked = report.to_json();
            assert_eq!(report.status(), Status::Ok, "{checked:#}");
            assert_eq!(checked["coverage"]["complete"], true, "{checked:#}");
        }
    }
}

#[test]
fn a_checkpoint_with_spilled_registers_holds_pc_and_sp() {
    let run = |options: &str| {
        json(&format!(
            "run {LIVE_ACROSS_CALL} --power every:700 {options}"
        ))
    };
    let bytes_each =
        |run: &Value| count(run, "/checkpoints/register_bytes") / count(run, "/checkpoints/count");
    let (live, spilled) = (run(""), run("--registers spill"));
    assert_eq!(spilled["exit_code"], 97);
    assert!(count(&spilled, "/failures") > 0 && count(&spilled, "/cycles/tracking") > 0);
    assert_eq!(bytes_each(&spilled), 4);
    assert!(bytes_each(&live) > 6);

    let needed = json(&format!("analyze {LIVE_ACROSS_CALL}"))["sites"][0]["registers"].clone();
    assert!(needed.as_array().unwrap().contains(&json!("r10")));
    for (choice, bytes) in [
        ("--no-spill r10", 6),
        ("--spill R10", bytes_each(&live) - 2),
        ("--spill checkpoint", 4),
        ("--no-spill checkpoint", bytes_each(&live)),
    ] {
        let run = run(&format!("--registers spill {choice}"));
        assert_eq!(
            (count(&run, "/exit_code"), bytes_each(&run)),
            (97, bytes),
            "{choice}"
        );
    }
}

#[test]
fn mementos_saves_only_below_its_threshold() {
    let checkpoints = |options: &str| {
        let run = json(&format!("run example:crc --strategy mementos {options}"));
        assert_eq!(run["exit_code"], 0);
        count(&run, "/checkpoints/count")
    };
    assert_eq!(checkpoints(""), 0);
    let [low, high] =
        [0.05, 0.5].map(|share| checkpoints(&format!("--power every:50000 --threshold {share}")));
    assert!(low > 0 && high > 5 * low, "{low} and {high}");
}

#[test]
fn mementos_is_checked_to_the_end_on_a_long_program_that_writes_fram() {
    let checked = json("check example:lzw --strategy mementos --threshold 1");
    assert_eq!(
        json!([checked["verdict"], checked["coverage"]["complete"]]),
        json!(["clean", true])
    );
    assert!(
        count(&checked, "/coverage/replays") < count(&checked, "/coverage/failure_points") / 20
    );
}

#[test]
fn hibernus_saves_all_sram_once_for_each_failure_and_dice_far_less() {
    let [hibernus, dice] = ["hibernus", "dice"].map(|name| {
        json(&format!(
            "run example:crc --strategy {name} --power at:30000,70000"
        ))
    });
    for run in [&hibernus, &dice] {
        let found = [
            "/exit_code",
            "/failures",
            "/checkpoints/count",
            "/cycles/reexecuted",
        ];
        assert_eq!(found.map(|path| count(run, path)), [0, 2, 2, 0]);
    }
    assert!(count(&hibernus, "/checkpoints/bytes") > 2 * 2048);
    assert!(count(&dice, "/checkpoints/bytes") < 2 * 100);
}

#[test]
fn alfred_says_how_many_stores_it_had_to_log() {
    let phrase = "because the binary does not show their address";
    brownout("run example:journal --strategy alfred").prints(&[phrase]);
    brownout("compare example:journal --strategy alfred --runs 2").prints(&[phrase]);
}

#[test]
fn a_strategy_that_cannot_work_is_refused_with_the_reason() {
    for (text, reason) in [
        ("when.timer = 0", "at least one cycle"),
        ("when.adaptive = true", "needs a `timer`"),
        ("when.timer = 9\nwhen.reserve = 9", "low voltage"),
        ("when.latches = true\nwhen.below = 50", "at most 1"),
        ("when.timer = 9\nwhen.below = 0.5", "needs places"),
        ("when.timer = 9\nfram = 'buffered'", "nowhere to go"),
        ("when.full-buffer = true", "has buffers"),
        ("fram = 'undo-log'", "no occasion"),
        ("when.returns = true\nvolatile = 'mapped'", "a home in FRAM"),
        (
            "when.returns = true\nvolatile = 'mapped'\nsram-as-fram = true",
            "versioned",
        ),
        (
            "when.timer = 9\nvolatile = 'changed'\nsram-as-fram = true",
            "nothing to track",
        ),
        ("when.timer = 9\nfram = 'versioned'", "in advance"),
        (
            "when.timer = 9\nregisters = 'spill'\nspill = { registers = ['r4'], except-registers = ['r4'] }",
            "every register",
        ),
        ("when.timer = 9\nspill.registers = ['r3']", "r15"),
    ] {
        let scratch = Scratch::new().with("own.toml", text);
        let refusal = scratch.brownout("run example:counter --strategy own.toml");
        refusal.is_refused(&["own.toml", reason]);
    }
    for (options, reason) in [
        ("--threshold 0.5", "does not check the voltage"),
        ("--strategy mementos --threshold 2", "at most 1"),
        ("--spill r4", "--registers spill"),
        ("--registers spill --no-spill mian", "mian"),
    ] {
        brownout(&format!("run example:counter {options}")).is_refused(&[reason]);
    }
}

/// Every `step`th conformance program ends as it does with no strategy and no failure.
fn conformance_holds(step: usize) {
    let mut programs = programs();
    programs.sort();
    let programs: Vec<_> = programs.into_iter().step_by(step).collect();
    let options = json!({
        "device": "sim", "strategy": TRANSPARENT, "registers": ["live", "spill"],
        "power": "random:500..3000", "runs": 1, "energy": false,
    });
    let table = brownout::compare(&programs, &Config::from_json(&options).unwrap());
    let table = table.unwrap().to_json();
    let rows = table["rows"].as_array().unwrap();
    assert_eq!(rows.len(), 8 * programs.len());
    let wrong: Vec<_> = rows.iter().filter(|row| row["correct"] != 1).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[ignore = "needs BROWNOUT_SHARED"]
fn a_sample_of_the_conformance_programs_survives_with_live_or_spilled_registers() {
    conformance_holds(9);
}

#[test]
#[ignore = "slow, needs BROWNOUT_SHARED"]
fn every_conformance_program_survives_with_live_or_spilled_registers() {
    conformance_holds(1);
}

#[test]
fn a_trace_shows_the_writes_that_a_strategy_holds_back() {
    let writes = |strategy: &str| {
        let run = brownout(&format!(
            "run example:counter --strategy {strategy} --trace"
        ))
        .exits(0);
        (run.stdout + &run.stderr).matches(" write ").count()
    };
    assert!(writes("quickrecall") > 0);
    assert_eq!(writes("chinchilla"), writes("quickrecall"));
}
