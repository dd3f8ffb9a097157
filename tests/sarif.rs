//! `check --format sarif`, as GitHub's code scanning reads it.

use crate::invocation::{brownout, root};
use crate::scratch::Scratch;
use serde_json::json;

#[test]
fn sarif_points_at_the_line_and_has_the_replay() {
    let log = brownout("check tests/cases/elf/struct_field.gcc.elf --format sarif")
        .exits(1)
        .json();
    let result = &log["runs"][0]["results"][0];
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(
        json!([
            log["version"],
            result["ruleId"],
            result["level"],
            place["region"]["startLine"]
        ]),
        json!(["2.1.0", "data", "error", 8])
    );
    let (file, text) = (
        &place["artifactLocation"]["uri"],
        &result["message"]["text"],
    );
    assert!(file.as_str().unwrap().ends_with("struct_field.c"), "{file}");
    assert!(text.as_str().unwrap().contains("--power at:"), "{text}");
}

#[test]
fn a_rule_has_the_descriptions_and_the_help_of_its_page() {
    let log = brownout("check example:counter --format sarif").json();
    let rule = &log["runs"][0]["tool"]["driver"]["rules"][0];
    let page = brownout("explain data").stdout;
    assert_eq!(rule["help"]["text"], page);
    assert_eq!(
        rule["help"]["markdown"],
        brownout("explain data --format markdown").stdout
    );
    for description in ["shortDescription", "fullDescription"] {
        let text = rule[description]["text"].as_str().unwrap();
        assert!(
            text.len() > 40 && page.replace('\n', " ").contains(text),
            "{text}"
        );
    }
}

#[test]
fn a_fingerprint_follows_the_text_of_the_line_and_exists_without_the_source() {
    let fingerprint = |scratch: Scratch| {
        let log = scratch
            .with_copy("counter.elf", "programs/elf/counter.elf")
            .brownout("check counter.elf --format sarif")
            .json();
        let fingerprints = &log["runs"][0]["results"][0]["partialFingerprints"];
        fingerprints["primaryLocationLineHash"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let source = std::fs::read_to_string(root().join("programs/anomalies/counter.c")).unwrap();
    let edited = |from, to| fingerprint(Scratch::new().with("counter.c", source.replace(from, to)));
    let original = edited("", "");
    assert_eq!(edited("The smallest", "A small"), original);
    assert_eq!(edited("    ", "\t"), original);
    assert_ne!(edited("count++", "++count"), original);
    assert!(fingerprint(Scratch::new()).ends_with(":1"));
}
