//! The cycles of a runtime that is in the firmware.

use super::{Pair, example, fr5969, workloads};
use crate::scratch::Scratch;
use serde_json::{Value, json};

fn cycles(run: &Value, cause: &str) -> f64 {
    run["cycles"][cause].as_f64().unwrap()
}

/// The cycles of all saves on continuous power, and those of a restore of the last checkpoint.
fn prices(run: impl Fn(&str) -> Value) -> [f64; 2] {
    let whole = run("run");
    let broken = run(&format!("run --power at:{}", cycles(&whole, "total") - 1.0));
    assert_eq!([&broken["failures"], &broken["exit_code"]], [1, 0]);
    [
        cycles(&whole, "checkpoint"),
        cycles(&broken, "restore") - cycles(&whole, "restore"),
    ]
}

#[test]
fn the_model_is_within_five_per_cent_on_every_workload() {
    let live = workloads()
        .chain(["fram-only", "sensor-log"])
        .map(|name| (name, ""));
    let all = ["crc", "msp430x/crc"].map(|name| (name, "--registers all"));
    for (name, options) in live.chain(all) {
        let pair = Pair::new(example(name), options);
        let (model, real) = (
            prices(|line| pair.modelled(line)),
            prices(|line| pair.generated(line)),
        );
        println!("{name} {options}: {model:?} modelled, {real:?} generated");
        for (model, real) in model.into_iter().zip(real) {
            assert!(real > 0.0 && (model - real).abs() <= 0.05 * real, "{name}");
        }
    }
}

#[test]
fn compare_charges_generated_code_as_it_does_the_model() {
    let pair = Pair::of_example("crc");
    let line = "compare --power random:5000..20000 --runs 2";
    let rows = [
        pair.modelled(&format!("{line} --strategy manual")),
        pair.generated(line),
    ];
    for figure in ["overhead/mean", "time_overhead/mean", "split/save"] {
        let [model, real] = rows.each_ref().map(|table| {
            table
                .pointer(&format!("/rows/0/{figure}"))
                .unwrap()
                .as_f64()
                .unwrap()
        });
        assert!(
            (model - real).abs() < 0.1 * real,
            "{figure}: {model} and {real}"
        );
    }
}

#[test]
fn named_functions_are_charged_with_what_they_call_but_not_with_the_program() {
    let source = "call #copy; br #resume
        program: call #keep_state; call #keep_state; mov #0, r12; br #exit
        keep_state: mov #4, r9; .turn: sub #1, r9; jnz .turn; call #copy; ret
        copy: nop; ret
        resume: nop; call #program; ret";
    let config = "checkpoint-function = 'keep*'\nrestore-function = ['resume']";
    let scratch = Scratch::new()
        .with("in.elf", fr5969(source))
        .with("own.toml", config);
    let run = |more| {
        scratch
            .brownout(&format!("run in.elf --format json {more}"))
            .json()
    };
    let (plain, named) = (run(""), run("--config own.toml"));
    // By SLAU367's tables: CALL #N and RET take 4 cycles, a jump 2, and the others 1.
    let (save, restore) = (1 + 4 * (1 + 2) + 4 + (1 + 4) + 4, 1 + 4);
    let found = json!([
        named["cycles"]["checkpoint"],
        named["cycles"]["restore"],
        named["cycles"]["total"]
    ]);
    assert_eq!(found, json!([2 * save, restore, plain["cycles"]["total"]]));
    scratch
        .brownout("run in.elf --restore-function absent")
        .is_refused(&["--restore-function", "absent"]);
}
