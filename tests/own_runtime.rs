//! Firmware as people ship it: endless, with its own runtime, assertions and invariants.

use crate::invocation::{brownout, json};
use crate::scratch::{Scratch, program};
use serde_json::{Value, json};

#[test]
fn an_endless_meter_is_convicted_with_no_options_and_its_repair_is_proved() {
    let report = brownout("check example:meter").exits(1).prints(&[
        "power failed after `newest` was written (meter.c:24) and before `ring[1].check` was written (meter.c:27)",
        "`ring[1].value` = -10 (meter.c:26)",
        "the assertion at meter.c:18 failed",
        "called from meter.c:36",
    ]);
    report.replay().exits(1);
    brownout("check example:meter-repaired")
        .exits(0)
        .prints(&["its state repeats"]);
}

#[test]
fn the_crash_report_is_in_every_format() {
    for format in ["html", "sarif"] {
        let report = brownout(&format!("check example:meter --format {format}")).exits(1);
        report.prints(&[
            "not yet written",
            "next writes",
            "meter.c:18",
            "have to change as one",
        ]);
    }
}

#[test]
fn a_marked_invariant_is_judged_by_what_it_returns_and_the_verdict_names_it() {
    let broken = brownout("check example:transfer").exits(1);
    broken
        .prints(&["the invariant `brownout_invariant_balanced` returned 0"])
        .replay()
        .exits(1);
    brownout("check example:transfer-repaired")
        .exits(0)
        .prints(&["with --invariant brownout_invariant_balanced"]);
}

#[test]
fn a_run_lasts_as_long_as_for_says_outages_included() {
    for power in ["continuous", "every:700 --off-time 1ms"] {
        let run = brownout(&format!(
            "run example:meter-repaired --for 20ms --power {power} --format json"
        ))
        .exits(0)
        .json();
        let seconds = run["time_seconds"]["total"].as_f64().unwrap();
        assert!((0.02..0.0201).contains(&seconds), "{seconds}");
        assert_eq!(
            json!([run["end"], run["matches_continuous"]]),
            json!(["ran for 20ms", true])
        );
    }
}

#[test]
fn a_run_that_for_ends_is_wrong_if_its_charges_get_it_nowhere() {
    brownout("run example:meter-repaired --for 2s --power every:60")
        .exits(1)
        .prints(&["anomaly[no-progress]"]);
}

#[test]
fn a_run_that_for_ends_is_still_judged() {
    // for (;;) { first++; second++; }
    let elf =
        program(&[0x5392, 0x5000, 0x5392, 0x5002, 0x3ffb]).data(".persistent", 0x5000, &[0; 4]);
    let folder = Scratch::new().with(
        "a.elf",
        elf.variable("first", 0x5000, 2)
            .variable("second", 0x5002, 2)
            .bytes(),
    );
    let run = |at| {
        folder.brownout(&format!(
            "run a.elf --for 60ms --watch first --watch second --power at:{at} --format json"
        ))
    };
    let matches = Vec::from_iter((100..112).map(|at| run(at).json()["matches_continuous"].clone()));
    assert!(
        matches.contains(&json!(true)) && matches.contains(&json!(false)),
        "{matches:?}"
    );
}

#[test]
fn the_replay_of_a_check_with_a_horizon_outlasts_it_even_from_a_config_file() {
    let folder = Scratch::new().with("brief.toml", "for = \"2ms\"");
    for options in [
        "--for 2ms".into(),
        format!("--config '{}'", folder.path("brief.toml").display()),
    ] {
        brownout(&format!("check example:meter {options}"))
            .exits(1)
            .replay()
            .exits(1);
    }
}

#[test]
fn a_wide_value_that_is_torn_is_shown_whole() {
    let finding = &json("check example:torn")["divergences"][0];
    let torn = json!({ "variable": "uptime", "old": "65535", "new": "65536", "value": finding["crash"]["torn"]["value"] });
    assert_eq!(finding["crash"]["torn"], torn);
    assert!(["0", "131071"].contains(&torn["value"].as_str().unwrap()));
}

#[test]
fn a_baseline_accepts_only_the_effect_that_it_was_saved_with() {
    let entry = json!({ "kind": "data", "variable": "newest", "read_in": "audit", "written_in": "record", "effect": "assertion", "places": 1 });
    let mut baseline = json!({ "schema": 2, "accepted": [entry] });
    let left = |baseline: &Value| {
        let folder = Scratch::new().with("b.json", baseline.to_string());
        let check =
            folder.brownout("check example:meter --baseline b.json --budget 1e9 --format json");
        check.json()["anomalies"].as_array().unwrap().len()
    };
    assert_eq!(left(&baseline), 0);
    for effect in [json!("output"), Value::Null] {
        baseline["accepted"][0]["effect"] = effect;
        assert_eq!(left(&baseline), 1);
    }
}

#[test]
fn bad_values_of_its_options_are_refused() {
    let refusals = [
        ("--for 0s", "above zero"),
        ("--for soon", "--for"),
        ("--invariant nothing", "nothing"),
        ("--invariant newest", "not a function"),
        ("--invariant-at main", "no --invariant"),
        ("--ignore-output ''", "--ignore-output"),
        ("--voltage-at 12", "1200=2.1V"),
        (
            "--voltage-at 12=2V --power every:100",
            "sets the voltage itself",
        ),
    ];
    for (options, words) in refusals {
        brownout(&format!("run example:meter {options}")).is_refused(&[words]);
    }
}
