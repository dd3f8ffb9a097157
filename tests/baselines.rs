//! Accepted findings.

use crate::scratch::Scratch;
use serde_json::{Value, json};

fn builds() -> Scratch {
    Scratch::new()
        .with_copy("gcc.elf", "tests/cases/elf/counter.gcc.elf")
        .with_copy("clang.elf", "tests/cases/elf/counter.clang.elf")
        .with_copy("other.elf", "tests/cases/elf/struct_field.gcc.elf")
}

#[test]
fn a_baseline_survives_another_compiler_and_accepts_nothing_else() {
    let folder = builds();
    folder
        .brownout("check gcc.elf --save-baseline known.json")
        .exits(0);
    folder
        .brownout("check clang.elf --baseline known.json")
        .exits(0)
        .prints(&["accepted", "`count`"]);
    folder
        .brownout("check other.elf --baseline known.json")
        .exits(1)
        .prints(&["journal.entries[2].sum", "no longer apply"]);
}

#[test]
fn a_baseline_does_not_pass_what_an_accepted_anomaly_may_hide() {
    let check = "check example:lost-volatile --strategy registers-only --save-baseline known.json";
    let folder = Scratch::new();
    folder
        .brownout(check)
        .exits(1)
        .prints(&["anomaly[", "hide", "no baseline was saved"]);
    assert!(!folder.path("known.json").exists());
}

#[test]
fn a_file_that_is_no_baseline_is_refused() {
    let folder = builds()
        .with("result.json", r#"{"schema": 1, "verdict": "clean"}"#)
        .with("later.json", r#"{"schema": 3}"#);
    for (file, cause) in [
        ("result.json", "not a baseline"),
        ("later.json", "later release"),
        ("missing.json", "missing.json"),
    ] {
        let check = folder.brownout(&format!("check gcc.elf --baseline {file}"));
        check.is_refused(&[cause]);
    }
}

#[test]
fn an_entry_names_the_rule_that_is_broken_and_holds_no_prose() {
    let saved = |example: &str| {
        let folder = Scratch::new();
        folder.brownout(&format!(
            "check example:{example} --save-baseline known.json"
        ));
        serde_json::from_str::<Value>(&folder.read("known.json")).unwrap()["accepted"].take()
    };
    assert_eq!(saved("resend")[0]["breach"], "repeated");
    assert_eq!(
        saved("counter")[0],
        json!({ "kind": "data", "breach": null, "variable": "count", "read_in": "main", "written_in": "main", "effect": "end", "places": 1 })
    );
    let sarif = Scratch::new()
        .brownout("check example:stack-frame --format sarif")
        .json();
    let identity = &sarif["runs"][0]["results"][0]["partialFingerprints"]["identity/v1"];
    assert_eq!(
        serde_json::from_str::<Value>(identity.as_str().unwrap()).unwrap()["variable"],
        Value::Null
    );
}

#[test]
fn an_accepted_anomaly_that_names_no_cause_may_hide_another() {
    let check = "check example:no-progress --power every:20000 --save-baseline known.json";
    Scratch::new()
        .brownout(check)
        .exits(1)
        .prints(&["hide", "no baseline was saved"]);
}

#[test]
fn a_check_with_no_verdict_leaves_the_old_baseline() {
    let scratch = Scratch::new().with("b.json", "old");
    scratch
        .brownout("check example:counter --save-baseline b.json --max-cycles 10")
        .exits(3)
        .prints(&["no baseline was saved"]);
    assert_eq!(scratch.read("b.json"), "old");
}
