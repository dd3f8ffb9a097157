//! Inputs, outputs and peripheral state, on the programs of `programs/outside`.

use crate::invocation::{Finished, brownout, json};
use crate::scratch::{HALT, Scratch, program};
use serde_json::{Value, json};

/// Each faulty program: its config and its repair's, and the kind and the rule that it breaks.
const FAULTS: &[(&str, [&str; 2], &str, &str)] = &[
    ("two-flags", ["two-flags"; 2], "repeated-input", "leftover"),
    (
        "most-recent",
        ["most-recent"; 2],
        "stale-input",
        "most-recent",
    ),
    ("long-term", ["long-term"; 2], "stale-input", "long-term"),
    ("max-age", ["max-age"; 2], "stale-input", "max-age"),
    ("group", ["group"; 2], "stale-input", "group"),
    ("resend", ["", "uart"], "repeated-output", "repeated"),
    (
        "idempotent",
        ["idempotent"; 2],
        "repeated-output",
        "not-idempotent",
    ),
    ("cut-off", ["uart"; 2], "repeated-output", "cut-off"),
    ("lost-uart", ["uart"; 2], "peripheral-state", "lost"),
    ("split-multiply", [""; 2], "peripheral-state", "lost"),
    ("split-dma", [""; 2], "peripheral-state", "lost"),
];

const SENSOR: &str = "[inputs.'adc.3']\nvalues = [0.5, 2.5]\n";

fn subject(program: &str, config: &str) -> String {
    match config {
        "" => format!("example:{program}"),
        _ => format!("example:{program} --config programs/outside/{config}.toml"),
    }
}

fn check_with(program: &str, config: &str) -> Finished {
    let scratch = Scratch::new().with("c.toml", config);
    scratch.brownout(&format!("check example:{program} --config c.toml"))
}

/// The JSON of `run` with the options that replay `anomaly`.
fn replayed(subject: &str, anomaly: &Value) -> Value {
    let words = anomaly["replay"].as_array().unwrap().iter();
    let options = shlex::try_join(words.map(|word| word.as_str().unwrap())).unwrap();
    let run = brownout(&format!("run {subject} {options} --format json"));
    run.exits(1).json()
}

fn rule(anomaly: &Value) -> Value {
    json!([anomaly["kind"], anomaly["outside"]["breach"]])
}

/// What each step of the first anomaly does, and the line of `main` that does or calls it.
fn way(check: &Value) -> Value {
    let step = |hop: &Value| {
        let place = &hop["location"];
        let outermost = place["callers"].as_array().and_then(|all| all.last());
        json!([hop["action"], outermost.unwrap_or(place)["line"]])
    };
    let hops = check["anomalies"][0]["outside"]["way"].as_array().unwrap();
    hops.iter().map(step).collect()
}

#[test]
fn each_fault_is_found_alone_and_replays() {
    for (program, [config, _], kind, breach) in FAULTS {
        let subject = subject(program, config);
        let check = brownout(&format!("check {subject} --format json"));
        for anomaly in check.exits(1).json()["anomalies"].as_array().unwrap() {
            assert_eq!(rule(anomaly), json!([kind, breach]), "{program}");
            let run = replayed(&subject, anomaly);
            assert_eq!(rule(&run["anomalies"][0]), rule(anomaly), "{program}");
        }
    }
}

#[test]
fn each_repair_is_proved() {
    for (program, [_, config], ..) in FAULTS {
        let repaired = subject(&format!("{program}-repaired"), config);
        brownout(&format!("check {repaired} --budget 2e9")).exits(0);
    }
}

#[test]
fn a_repair_is_clean_on_listed_values() {
    for (program, settings) in [
        ("two-flags", ""),
        ("most-recent", "policy = 'most-recent'"),
        ("long-term", "policy = 'long-term'"),
    ] {
        let end = if program == "two-flags" {
            "until = 'checkpoint:4'"
        } else {
            ""
        };
        let config = format!("{end}\n{SENSOR}{settings}");
        check_with(program, &config).exits(1);
        check_with(&format!("{program}-repaired"), &config).exits(0);
    }
}

#[test]
fn a_day_is_caught_with_both_flags_set_although_nothing_is_read_first() {
    let subject = subject("two-flags", "two-flags");
    let check = json(&format!("check {subject}"));
    assert_eq!(check["hazards"], json!([]));
    assert_eq!(
        way(&check),
        json!([
            ["read", 13],
            ["branch", 17],
            ["leave", 18],
            ["reread", 13],
            ["write", 20]
        ])
    );
    let watched = &replayed(&subject, &check["anomalies"][0])["watched"];
    for flags in ["hot", "cold"] {
        assert!(watched[flags].as_str().unwrap().starts_with("0100"));
    }
}

#[test]
fn a_logger_is_proved_on_a_range_unless_a_timer_places_its_checkpoints() {
    let steady = check_with("adc-log", "inputs.'adc.3'.value = 1").exits(0);
    steady.prints(&["`adc.3` is used as most-recent"]);
    let range = "budget = 1e9
inputs.'adc.3'.random = [0.5, 2.5]";
    check_with("adc-log", range).exits(0);
    let timed = check_with(
        "adc-log",
        &format!(
            "strategy = 'periodic'
until = 'adc_read:50'
{range}"
        ),
    );
    timed
        .exits(3)
        .prints(&["only a sample of the values", "checkpoints at fixed places"]);
}

#[test]
fn a_finding_shows_the_way_from_cause_to_effect() {
    let way = |program, config| way(&json(&format!("check {}", subject(program, config))));
    assert_eq!(
        way("max-age", "max-age"),
        json!([["read", 15], ["store", 21]])
    );
    assert_eq!(
        way("lost-uart", "uart"),
        json!([["set-up", 10], ["rely", 12]])
    );
    brownout("check example:split-multiply").prints(&[
        "anomaly[peripheral-state]: `MPY` is relied on after a failure has reset it",
        "1. sets `MPY` before the failure",
        "2. relies on it after the failure",
    ]);
}

#[test]
fn with_no_declaration_the_report_says_how_an_input_is_used() {
    let check = check_with("most-recent", SENSOR).exits(0);
    check.prints(&["`adc.3` is used as long-term"]);
}

#[test]
fn an_age_limit_is_held_against_the_length_of_the_outage() {
    for (outage, status) in [("400ms", 0), ("600ms", 1)] {
        let config = format!("depth = 1\noff-time = '{outage}'\n{SENSOR}max-age = '500ms'");
        check_with("max-age", &config).exits(status);
    }
}

#[test]
fn a_threshold_that_the_config_cannot_reach_sets_only_one_flag() {
    check_with("two-flags", "[inputs]\n'adc.3' = { values = [0.5, 1.4] }").exits(0);
}

#[test]
fn an_analog_input_with_no_values_may_have_any() {
    let check = brownout("check example:knock --format json")
        .exits(1)
        .json();
    let words = check["anomalies"][0]["replay"].as_array().unwrap().iter();
    let volts = words.filter_map(|it| it.as_str()?.split_once('=')?.1.parse::<f64>().ok());
    let codes = Vec::from_iter(volts.map(|it| (it / 3.0 * 4096.0).round()));
    assert_eq!(codes, [1000.0, 3000.0, 2000.0]);
    replayed("example:knock", &check["anomalies"][0]);
    brownout("check example:knock-repaired").exits(0);
}

#[test]
fn a_question_that_the_solver_cannot_answer_ends_at_the_budget_and_names_the_hazard() {
    let check = brownout("check example:digest --budget 1e9").exits(3);
    check.prints(&["`matches`, which is written at", "digest.c:16"]);
}

#[test]
fn a_function_is_followed_as_an_input_with_or_without_values() {
    for values in ["", "values = [1000, 3000]"] {
        let config = format!(
            "inputs.'adc.3'.value = 1\n[inputs.'adc_read()']\npolicy = 'most-recent'\n{values}"
        );
        let faulty = check_with("most-recent", &config).exits(1);
        faulty.prints(&["`adc_read()` is declared most-recent"]);
        check_with("most-recent-repaired", &config).exits(0);
    }
}

#[test]
fn a_strategy_that_saves_peripherals_loses_none() {
    for program in ["split-multiply", "split-dma"] {
        brownout(&format!("check example:{program} --strategy quickrecall")).exits(0);
    }
}

#[test]
fn a_declaration_that_is_never_put_to_the_test_gives_no_verdict() {
    let config = "[inputs]\n'adc.5' = { value = 1, policy = 'most-recent' }";
    let check = check_with("most-recent", config).exits(3);
    check.prints(&["the config declares `adc.5`, but the firmware never reads it"]);
}

#[test]
fn a_declaration_that_cannot_apply_is_refused() {
    for (config, phrase) in [
        ("[inputs.'sense()']\nvalue = 1", "no function \"sense\""),
        ("[outputs.'send()']", "no function \"send\""),
        ("[outputs.'radio_send()']\narguments = 5", "at most 4"),
        ("[outputs.uart]\nbytes = 2", "only for a function"),
        ("[inputs.'adc.3']\nvalue = 1\ngroup = 'a'", "no other input"),
        ("reading = ['comparator.3@0=1']", "no values"),
    ] {
        check_with("idempotent", config).is_refused(&[phrase]);
    }
}

#[test]
fn compare_does_not_count_a_wrong_declared_output_as_correct() {
    // The P1.0 of a program that counts its boots in FRAM, and gives as many pulses.
    let (boots, pin) = (0x5000, 0x202);
    let code = [
        [0x4392, 0x204, 0x4382, 0x130].as_slice(), // mov #1, &P1DIR; clr &PM5CTL0
        &[0x5392, boots, 0x4214, boots],           // inc &boots; mov &boots, r4
        &[0x4035, 50, 0x8315, 0x23fe],             // a delay
        &[0x4392, pin, 0x4382, pin, 0x8314, 0x23fa, HALT],
    ];
    let elf = program(&code.concat()).data(".persistent", boots.into(), &[0; 4]);
    let scratch = Scratch::new().with("a.elf", elf.bytes()).with(
        "a.toml",
        "watch = '0x5002+2'\noutputs.'P1.0'.idempotent = true",
    );
    let correct = |power| {
        let line = "compare a.elf --config a.toml --strategy none --runs 1 --format json";
        scratch.brownout(&format!("{line} --power {power}")).json()["rows"][0]["correct"].take()
    };
    assert_eq!(correct("at:3"), 1);
    assert_eq!(correct("at:100"), 0);
}

#[test]
fn a_byte_that_only_the_model_can_resume_gives_no_proof() {
    brownout("check example:cut-off-repaired --config example:uart --strategy quickrecall")
        .exits(3)
        .prints(&["in the middle of a serial byte"]);
}
