//! What a verdict of `check` is about: the depth, divergences, counters of boots and SRAM.

use crate::invocation::{brownout, json};
use crate::scratch::{HALT, Scratch, program};
use serde_json::json;

/// A folder with `a.elf`, which has no runtime, runs `code` and has two words of FRAM at 0x5000.
fn folder_with(code: &[u16]) -> Scratch {
    let elf = program(code).data(".persistent", 0x5000, &[0; 4]);
    let elf = elf
        .variable("first", 0x5000, 2)
        .variable("second", 0x5002, 2);
    Scratch::new().with("a.elf", elf.bytes())
}

#[test]
fn with_no_depth_every_workload_is_proved_for_any_number_of_failures() {
    let all = brownout_programs::EXAMPLES.iter();
    for workload in all.filter(|it| it.group == brownout_programs::Group::Workload) {
        let check = json(&format!("check example:{}", workload.name));
        let claim = json!([check["verdict"], check["coverage"]["any_depth"]]);
        assert_eq!(claim, json!(["clean", true]), "{}", workload.name);
    }
}

#[test]
fn a_fault_that_takes_two_failures_is_found_by_default_and_not_at_depth_one() {
    brownout("check example:recovery --strategy none").exits(1);
    let bounded = brownout("check example:recovery --strategy none --depth 1");
    bounded.exits(0).prints(&["no single power failure"]);
}

#[test]
fn a_divergence_is_settled_by_either_option() {
    // if (!second) { first += 3; second = 1; }
    let code = [
        0x9382, 0x5002, 0x2005, 0x50b2, 3, 0x5000, 0x4392, 0x5002, HALT,
    ];
    let folder = folder_with(&code);
    let asked = folder.brownout("check a.elf").exits(3);
    asked.prints(&["If that is a bug, add --watch first. If it is intended, add --ignore first"]);
    folder.brownout("check a.elf --watch first").exits(1);
    let ignored = folder.brownout("check a.elf --ignore first").exits(0);
    ignored.prints(&["with --ignore first"]);
}

#[test]
fn a_counter_of_boots_is_left_out_and_named() {
    // first++; a delay; second = 1;
    let folder = folder_with(&[
        0x5392, 0x5000, 0x4035, 200, 0x8315, 0x23fe, 0x4392, 0x5002, HALT,
    ]);
    let check = folder.brownout("check a.elf").exits(0);
    check.prints(&["`first` only counts boots"]);
    folder.brownout("check a.elf --watch first").exits(1);
}

#[test]
fn a_verdict_that_rests_on_retained_sram_says_so() {
    let check = "check example:lost-volatile --strategy registers-only --sram-retention 1s";
    brownout(check)
        .exits(0)
        .prints(&["with --sram-retention 1s", "SRAM was never lost"]);
    brownout(&format!("{check} --off-time 2s")).exits(1);
}

#[test]
fn a_verdict_that_rests_on_listed_values_says_so() {
    let folder = Scratch::new().with("two.toml", "inputs.'adc.3'.values = [0.5, 2.5]");
    let check = folder.brownout("check example:knock-repaired --config two.toml");
    check
        .exits(0)
        .prints(&["the values that the config allows for adc.3"]);
}
