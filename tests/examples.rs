//! What is built in.

use crate::invocation::{brownout, json};
use serde_json::{Value, json};

const SUPPLY: &str = "--power random:2000..20000";

fn names(what: &str) -> Vec<String> {
    let list = json(&format!("list {what}"));
    let name = |entry: &Value| entry["name"].as_str().unwrap().to_owned();
    list[what].as_array().unwrap().iter().map(name).collect()
}

fn examples_that_end() -> Vec<String> {
    let ends = |name: &String| {
        brownout_programs::example(name).unwrap().group != brownout_programs::Group::Endless
    };
    names("examples").into_iter().filter(ends).collect()
}

#[test]
fn list_names_what_the_options_take() {
    brownout("list devices")
        .exits(0)
        .prints(&["fr5969", "fr5994", "sim"]);
    brownout("list strategies").exits(0).prints(&[
        "none",
        "manual",
        "registers-only",
        "periodic",
        "quickrecall",
    ]);
    for strategy in names("strategies") {
        assert_eq!(
            json(&format!("run example:crc --strategy {strategy}"))["exit_code"],
            0,
            "{strategy}"
        );
    }
}

#[test]
fn every_example_passes_its_own_check_on_continuous_power() {
    let needs_chip = |name: &String| {
        brownout_programs::example(name).unwrap().group == brownout_programs::Group::Board
    };
    for name in examples_that_end().into_iter().filter(|it| !needs_chip(it)) {
        let run = brownout(&format!("run example:{name} --format json"))
            .exits(0)
            .json();
        assert_eq!(run["exit_code"], 0, "{name}");
    }
}

#[test]
fn a_correct_program_survives_with_fewer_bytes_than_every_register_takes() {
    let run = |registers| {
        brownout(&format!(
            "run example:crc {SUPPLY} --registers {registers} --format json"
        ))
        .exits(0)
        .json()
    };
    let (live, all) = (run("live"), run("all"));
    let each = |run: &Value, bytes| {
        run["checkpoints"][bytes].as_f64().unwrap() / run["checkpoints"]["count"].as_f64().unwrap()
    };
    assert_ne!(live["failures"], 0);
    assert!(each(&live, "register_bytes") < each(&all, "register_bytes"));
    assert_eq!(
        each(&live, "all_register_bytes"),
        each(&all, "register_bytes")
    );
}

#[test]
fn a_faulty_example_shows_its_anomaly_and_its_repair_does_not() {
    let faulty = brownout(&format!("run example:journal {SUPPLY}")).exits(1);
    faulty
        .prints(&["anomaly[data]: `journal.", "journal.c:", "^^^"])
        .replay()
        .exits(1);
    brownout(&format!("run example:journal-repaired {SUPPLY}")).exits(0);
}

#[test]
fn a_seed_decides_every_byte_of_the_result() {
    let run = |seed| json(&format!("run example:crc {SUPPLY} --seed {seed}"));
    assert_eq!(run(1), run(1));
    assert_ne!(run(1)["cycles"], run(2)["cycles"]);
}

#[test]
#[ignore = "needs BROWNOUT_REBUILT"]
fn programs_built_again_behave_as_the_committed_ones() {
    let rebuilt =
        std::env::var("BROWNOUT_REBUILT").expect("it names the folder that programs/build filled");
    // Only GCC builds for the MSP430X, and it may not be installed.
    let has_gcc = std::path::Path::new(&rebuilt).join("msp430x").exists();
    let mut names = examples_that_end();
    names.retain(|name| has_gcc || !name.starts_with("msp430x/"));
    for name in names {
        for options in ["", "--strategy quickrecall --power random:2000..20000"] {
            let behaviour = |firmware: String| {
                let run = json(&format!("run '{firmware}' {options}"));
                json!([
                    run["outcome"],
                    run["exit_code"],
                    run["output"],
                    run["watched"],
                    run["matches_continuous"]
                ])
            };
            assert_eq!(
                behaviour(format!("{rebuilt}/{name}.elf")),
                behaviour(format!("example:{name}")),
                "{name}"
            );
        }
    }
}

#[test]
fn each_config_that_the_list_of_examples_names_is_built_in() {
    let list = brownout("list examples").stdout;
    let configs = list
        .split_whitespace()
        .filter(|it| it.starts_with("example:"));
    let configs = std::collections::BTreeSet::from_iter(configs);
    assert!(configs.len() >= 14, "{list}");
    for config in configs {
        brownout::Config::load(config).unwrap();
    }
    brownout("check example:most-recent --config example:most-recent").exits(1);
    brownout("check example:resend --config example:uatr").is_refused(&["`uart`"]);
}

#[test]
fn a_checkpoint_function_that_nothing_calls_is_pointed_out() {
    let elf = brownout_firmware::testing::ElfBuilder::new()
        .code(0x4400, &[0x3fff, 0x4130])
        .function("checkpoint", 0x4402, 2)
        .reset(0x4400);
    let scratch = crate::scratch::Scratch::new().with("a.elf", elf.bytes());
    scratch
        .brownout("run a.elf")
        .prints(&["nothing calls `checkpoint`"]);
    assert!(
        !brownout("run example:counter")
            .stdout
            .contains("nothing calls")
    );
}
