//! `analyze`, against programs small enough to work out by hand.

use crate::invocation::{brownout, json};
use crate::scratch::{HALT, Scratch, program};
use brownout_firmware::testing::ElfBuilder;
use serde_json::{Value, json};

const RET: u16 = 0x4130;

/// A loop around a checkpoint, with one variable in SRAM.
fn summing() -> ElfBuilder {
    #[rustfmt::skip]
    let code = [
        0x4031, 0x2400, // 0x4406 mov #0x2400, sp
        0x422a,         // 0x440a mov #4, r10
        0x12b0, 0x4500, // 0x440c call #checkpoint
        0x5a82, 0x1c00, // 0x4410 add r10, &sum
        0x5a82, 0x1c00, // 0x4414 add r10, &sum
        0x831a,         // 0x4418 dec r10
        0x23f8,         // 0x441a jnz 0x440c
        HALT,
    ];
    program(&code)
        .code(0x4500, &[RET])
        .function("checkpoint", 0x4500, 2)
        .data(".data", 0x1c00, &[0; 4])
        .variable("sum", 0x1c00, 2)
        .variable("unnamed", 0x1c02, 2)
}

fn analyze(elf: &ElfBuilder, options: &str) -> crate::invocation::Finished {
    let scratch = Scratch::new().with("a.elf", elf.bytes());
    scratch.brownout(&format!("analyze a.elf --device fr5969 {options}"))
}

fn analyzed(options: &str) -> Value {
    analyze(&summing(), &format!("{options} --format json"))
        .exits(0)
        .json()
}

fn each(list: &Value, key: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[key].clone())
        .collect()
}

#[test]
fn json_has_what_is_live_before_each_instruction() {
    let main = &analyzed("")["functions"][0];
    assert_eq!(
        (&main["name"], &main["address"]),
        (&json!("main"), &json!(0x4400))
    );
    assert_eq!(main["instructions"][4]["text"], "add r10, &0x1c00");
    assert_eq!(
        each(&main["instructions"], "live"),
        json!([
            [],
            [],
            [],
            ["r10"],
            ["r10"],
            ["r10"],
            ["r10"],
            ["r10", "Z"],
            []
        ])
    );
    assert_eq!(main["loops"][0]["header"], 0x440c);
    assert_eq!(main["loops"][0]["cheapest"]["bytes"], 6);
}

#[test]
fn a_site_has_its_bytes_and_the_instruction_that_needs_each_register() {
    let site = &analyzed("")["sites"][0];
    assert_eq!((&site["pc"], &site["bytes"]), (&json!(0x440c), &json!(6)));
    assert_eq!(site["registers"], json!(["pc", "sp", "r10"]));
    assert_eq!(each(&site["reasons"], "pc"), json!([0x4410]));
    analyze(&summing(), "").prints(&["r10 is read by `add r10, &0x1c00`, 0x4410 in main"]);
}

#[test]
fn the_summary_has_the_mean_bytes_of_each_function_and_of_all() {
    // PC and SP at four instructions of `main`, r10 too at four and at `checkpoint`, and SR too at one.
    assert_eq!(analyzed("")["functions"][0]["mean_bytes"], 48.0 / 9.0);
    analyze(&summing(), "").prints(&["10 instructions in 2 functions", "on average, 5.4 of their"]);
}

#[test]
fn constant_sp_is_left_out_only_on_request() {
    let site = &analyzed("--constant-sp")["sites"][0];
    assert_eq!(site["registers"], json!(["pc", "r10"]));
    assert_eq!(site["constant_sp"], 0x23fe);
    let bytes = |options: &str| {
        let run = json(&format!("run example:crc --power every:3000 {options}"));
        assert_eq!(run["matches_continuous"], true);
        let total = |key: &str| run["checkpoints"][key].as_f64().unwrap();
        total("register_bytes") / total("count")
    };
    assert!((bytes("") - bytes("--constant-sp") - 2.0).abs() < 1e-9);
}

#[test]
fn a_cut_within_an_instruction_holds_what_is_live_after_it() {
    let result = analyzed("--strategy ratchet");
    let sites = result["sites"].as_array().unwrap();
    let inside: Value = sites
        .iter()
        .filter(|site| site["inside"] == true)
        .cloned()
        .collect();
    assert_eq!(each(&inside, "pc"), json!([0x4410, 0x4414]));
    assert_eq!(each(&inside[1]["reasons"], "text"), json!(["dec r10"]));
}

#[test]
fn alfred_reads_fram_first_writes_it_last_and_uses_sram_between() {
    assert_eq!(analyzed("").get("mapping"), None);
    let variables = &analyzed("--strategy alfred")["mapping"]["variables"];
    assert_eq!(each(variables, "name"), json!(["sum", "unnamed"]));
    for count in ["fram_reads", "sram_writes", "sram_reads", "fram_writes"] {
        assert_eq!(each(variables, count), json!([1, 0]), "{count}");
    }
    assert_eq!(each(variables, "versioned"), json!([true, false]));
    analyze(&summing(), "--strategy alfred").prints(&["dummy writes", "\nsum "]);
}

#[test]
fn a_jump_that_cannot_be_followed_is_counted_and_has_everything_live() {
    // add r5, r4; br r4
    let elf = program(&[0x5504, 0x4400]);
    analyze(&elf, "--disassemble").exits(0).prints(&[
        "1 place could not be followed",
        "0x4408 in main",
        "r4 r5 r6 r7 r8 r9 r10 r11 r12 r13 r14 r15 C Z N V",
    ]);
}

#[test]
fn a_function_is_shown_with_its_source_and_an_unknown_one_is_refused() {
    let shown = brownout("analyze example:counter --function main").exits(0);
    assert!(
        !shown
            .prints(&["counter.c:9  checkpoint();", "<checkpoint>"])
            .stdout
            .contains("_start")
    );
    brownout("analyze example:counter --function mian").is_refused(&["`mian`", "`main`"]);
}

#[test]
fn dot_has_each_edge_and_keeps_a_name_as_text() {
    let elf = summing()
        .code(0x4600, &[RET])
        .function("a\"\\N&lt;", 0x4600, 2);
    analyze(&elf, "--format dot").exits(0).prints(&[
        "\"0x4400\" -> \"0x440c\";",
        "\"0x440c\" -> \"0x440c\";",
        "\"0x440c\" -> \"0x441c\";",
        r#"label="a\"\\N&amp;lt;";"#,
    ]);
}
