//! `check`: verdicts, witnesses and coverage.

use crate::cases::cases;
use crate::invocation::{brownout, json};
use serde_json::Value;

/// Each faulty example, with the options that its comment names and the kind that it is to show.
const FAULTY: [(&str, &str, &str); 7] = [
    ("counter", "", "data"),
    ("journal", "", "data"),
    ("stack-frame", "", "stack-frame"),
    ("heap", "", "heap"),
    ("recovery", "--strategy none --depth 2", "recovery"),
    (
        "lost-volatile",
        "--strategy registers-only",
        "lost-volatile",
    ),
    ("no-progress", "--power every:20000", "no-progress"),
];

fn anomalies(check: &Value) -> &[Value] {
    check["anomalies"].as_array().unwrap()
}

#[test]
fn every_case_has_the_verdict_of_brute_force_and_each_witness_fails() {
    for (case, depth) in cases().iter().flat_map(|case| [(case, 1), (case, 2)]) {
        let options = format!("{} --strategy {}", case.path, case.strategy);
        let breaks = case.failures_to_break.is_some_and(|least| least <= depth);
        let check = brownout(&format!("check {options} --depth {depth} --format json"))
            .exits(i32::from(breaks))
            .json();
        let verdict = if breaks { "anomalies" } else { "clean" };
        assert_eq!(check["verdict"], verdict, "{options}");
        assert!(breaks || check["coverage"]["complete"] == true, "{options}");
        for anomaly in anomalies(&check) {
            assert!(
                case.kind.is_none_or(|kind| anomaly["kind"] == kind),
                "{check:#}"
            );
            assert!(
                case.variable.is_none_or(|name| anomaly["variable"] == name),
                "{check:#}"
            );
            let witness = anomaly["witness"].as_str().unwrap();
            let failures = witness.split(',').count() as u32;
            assert_eq!(Some(failures), case.failures_to_break, "{options}");
            case.assert_replays(anomaly, 1);
        }
    }
}

#[test]
fn each_kind_has_a_faulty_example_and_a_clean_repair() {
    for (name, options, kind) in FAULTY {
        brownout(&format!("check example:{name} {options}"))
            .exits(1)
            .prints(&[&format!("anomaly[{kind}]"), &format!("{name}.c:")])
            .replay()
            .exits(1);
        brownout(&format!("check example:{name}-repaired {options}"))
            .exits(0)
            .prints(&["clean"]);
    }
}

#[test]
fn the_copies_of_an_unrolled_statement_are_one_anomaly() {
    let check = json("check tests/cases/elf/counter.clang.elf");
    assert_eq!(anomalies(&check).len(), 1, "{check:#}");
    assert_eq!(check["anomalies"][0]["instances"], 5);
}

#[test]
fn a_hazard_that_no_replay_suffers_from_is_listed_apart() {
    let check = json("check tests/cases/elf/harmless_hazard.gcc.elf");
    assert_eq!(check["verdict"], "clean");
    assert!(check["hazards"][0]["variable"].is_string(), "{check:#}");
    assert!(check["hazards"][0]["witness"].is_null());
}

#[test]
fn the_stack_and_the_heap_are_named_for_what_they_hold() {
    brownout("check example:stack-frame").prints(&[
        "`doubled`, on the stack",
        "`scale's return address`",
        "the replay reads 102, not 2",
        "called from stack-frame.c:",
    ]);
    let heap = json("check example:heap");
    assert_eq!(heap["anomalies"][0]["misuse"], "use-after-free");
}

#[test]
fn a_search_that_is_cut_short_is_never_clean() {
    brownout("check example:crc --budget 100 --depth 2")
        .exits(3)
        .prints(&["inconclusive", "--budget", "not all of"]);
    brownout("check example:crc --max-cycles 1000")
        .exits(3)
        .prints(&["inconclusive", "--max-cycles"]);
}

#[test]
fn the_result_does_not_depend_on_the_number_of_threads() {
    let check = |jobs| brownout(&format!("check example:journal --depth 2 --jobs {jobs}")).stdout;
    assert_eq!(check(1), check(3));
}

#[test]
fn a_supply_with_no_largest_charge_has_to_be_enough_too() {
    for power in ["poisson:200", "constant:1uW --capacitor 1uF"] {
        brownout(&format!("check example:no-progress --power {power}"))
            .exits(1)
            .prints(&["anomaly[no-progress]"]);
    }
}

#[test]
fn run_takes_the_options_of_a_check_with_the_replay_appended() {
    let options = "example:recovery --strategy none --depth 2 --jobs 1";
    let check = json(&format!("check {options}"));
    let witness = check["anomalies"][0]["witness"].as_str().unwrap();
    brownout(&format!("run {options} --power {witness}")).exits(1);
}
