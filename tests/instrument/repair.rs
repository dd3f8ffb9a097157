//! `brownout repair`. What it writes is held against `check`, against brute force, and against the original on continuous power.

use super::{assembled, example, fr5969};
use crate::invocation::{brownout, root};
use crate::scratch::Scratch;
use serde_json::Value;

/// A folder with `in.elf`, and with `out.elf` from it; and the result.
#[track_caller]
pub(super) fn repaired(elf: impl AsRef<[u8]>, options: &str) -> (Scratch, Value) {
    let scratch = Scratch::new().with("in.elf", elf);
    let result = scratch
        .brownout(&format!("repair in.elf {options} --format json"))
        .json();
    scratch.brownout(&format!("repair in.elf {options} -o out.elf"));
    let [before, after] = ["in", "out"].map(|it| {
        scratch
            .brownout(&format!("run {it}.elf --format json"))
            .json()
    });
    for field in ["outcome", "exit_code", "output", "watched"] {
        assert_eq!(before[field], after[field], "{field} on continuous power");
    }
    (scratch, result)
}

/// Each of the cases for `manual`, with whether it has an anomaly.
pub(super) fn cases() -> Vec<(String, Vec<u8>, bool)> {
    let folder = root().join("tests/cases");
    let table = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    let rows = table.lines().map(|row| Vec::from_iter(row.split('\t')));
    let case = |row: Vec<&str>| {
        (
            row[0].to_owned(),
            std::fs::read(folder.join("elf").join(row[0])).unwrap(),
            row[5].parse().is_ok_and(|it: u32| it > 0),
        )
    };
    rows.filter(|row| row[1] == "manual").map(case).collect()
}

fn added(result: &Value) -> &[Value] {
    result["added"].as_array().unwrap()
}

#[test]
fn every_faulty_case_is_clean_afterwards_and_the_others_get_nothing() {
    let cases = cases();
    assert!(cases.iter().any(|it| it.2) && cases.iter().any(|it| !it.2));
    for (name, elf, is_faulty) in cases {
        let (_, result) = repaired(elf, "");
        assert_eq!(result["check"]["verdict"], "clean", "{name}: {result:#}");
        assert_eq!(!added(&result).is_empty(), is_faulty, "{name}");
    }
}

#[test]
fn the_report_names_the_line_and_the_variable() {
    Scratch::new()
        .brownout("repair example:counter -o out.hex")
        .exits(0)
        .prints(&["counter.c:10", "`count` is read", "10 saves", "clean"]);
}

#[test]
fn every_kind_of_instruction_that_reads_and_writes_one_word_is_split() {
    let changes = [
        "add #3, &0x5000",
        "add.b #3, &0x5001",
        "rra &0x5000",
        "swpb @r5",
        "add @r5, 0(r5)",
        "addc r5, 0(r5); addc #0, r6",
        "add @r5+, &0x5000",
        "rrc.b 0(r5); addc #0, r6",
        "bis #8, sr; nop; add #3, &0x5000; bic #8, sr; nop",
    ];
    for change in changes {
        let source = format!(
            "mov #0x5000, r5; mov #0, r6; mov #0x1235, &0x5000; call #checkpoint; bis #1, sr; {change}; mov &0x5000, r12; add r6, r12; call #exit; checkpoint: ret; exit: jmp exit"
        );
        let (_, result) = repaired(fr5969(&source), "");
        assert_eq!(result["check"]["verdict"], "clean", "{change}: {result:#}");
        assert_eq!(added(&result)[0]["position"], "inside", "{change}");
    }
}

#[test]
fn a_split_borrows_a_register_if_none_is_dead() {
    let each = |code: &dyn Fn(u32) -> String| String::from_iter((4..16).map(code));
    let (set, sum) = (
        each(&|n| format!("mov #{n}, r{n}; ")),
        each(&|n| format!("add r{n}, r12; ")),
    );
    let source =
        format!("{set} add #3, &0x5000; {sum} add &0x5000, r12; call #exit; exit: jmp exit");
    let (_, result) = repaired(fr5969(&source), "");
    assert_eq!(
        result["check"]["verdict"], "clean",
        "{}",
        result["unmended"]
    );
}

#[test]
fn on_small_programs_no_placement_of_as_many_is_a_tenth_cheaper() {
    for name in [
        "counter.gcc.elf",
        "struct_field.clang.elf",
        "before_first.clang.elf",
    ] {
        let (_, elf, _) = cases().into_iter().find(|it| it.0 == name).unwrap();
        let scratch = Scratch::new().with("in.elf", &elf);
        scratch.brownout("repair in.elf -o out.toml").exits(0);
        let cycles = |file: &str| {
            let run = scratch
                .brownout(&format!("run in.elf --strategy {file} --format json"))
                .json();
            run["cycles"]["total"].as_u64().unwrap()
        };
        let main = brownout_firmware::Firmware::load(&elf)
            .unwrap()
            .functions()
            .iter()
            .find(|it| it.name == "main")
            .unwrap()
            .span;
        let mut clean = Vec::new();
        for (at, key) in main
            .addresses()
            .step_by(2)
            .flat_map(|at| [(at, "at"), (at, "inside")])
        {
            std::fs::write(
                scratch.path("try.toml"),
                format!("when = {{ calls = 'checkpoint', {key} = ['{at}'] }}"),
            )
            .unwrap();
            if scratch
                .brownout("check in.elf --strategy try.toml --format json")
                .json()["verdict"]
                == "clean"
            {
                clean.push(cycles("try.toml"));
            }
        }
        assert!(
            cycles("out.toml") * 10 <= clean.iter().min().unwrap() * 11,
            "{name}"
        );
    }
}

#[test]
fn workloads_with_no_checkpoints_finish_on_a_charge() {
    let supplies = ["every:5000", "constant:100uW --capacitor 1uF"];
    for (name, supply) in [
        ("bare/lzw", supplies[0]),
        ("bare/crc", supplies[1]),
        ("msp430x/aes", "every:1800"),
    ] {
        let scratch = Scratch::new().with("in.elf", example(name));
        // The MSP430X build has checkpoints, and gets more.
        scratch
            .brownout(&format!("run in.elf --power {supply}"))
            .exits(name.starts_with("bare").into());
        scratch.brownout(&format!(
            "repair in.elf --power {supply} --budget 2e8 -o out.elf"
        ));
        let run = scratch
            .brownout(&format!("run out.elf --power {supply} --format json"))
            .exits(0)
            .json();
        assert_eq!(run["exit_code"], 0, "{name}");
        assert!(run["failures"].as_u64() > Some(1), "{name}");
    }
}

#[test]
fn a_strategy_file_runs_as_a_model_and_can_be_built_in() {
    let scratch = Scratch::new();
    scratch
        .brownout("repair example:bare/crc --power every:5000 --depth 1 --budget 2e8 -o out.toml")
        .prints(&["once in"]);
    scratch
        .brownout("instrument example:bare/crc --strategy out.toml -o out.elf")
        .exits(0);
    let cycles = |line: &str| {
        scratch
            .brownout(&format!("run {line} --format json"))
            .json()["cycles"]["total"]
            .as_f64()
            .unwrap()
    };
    let ratio = cycles("out.elf") / cycles("example:bare/crc --strategy out.toml");
    assert!((0.98..1.02).contains(&ratio), "{ratio}");
}

#[test]
fn what_checkpoints_cannot_mend_is_named() {
    let repair = |line: &str| Scratch::new().brownout(&format!("repair {line} -o out.elf"));
    repair("example:lost-uart --depth 1").exits(1).prints(&[
        "not mended",
        "`on_restore`",
        "brownout run out.elf",
    ]);
    repair("example:counter --power every:100")
        .exits(1)
        .prints(&["no placement makes every interval fit"]);
    repair("example:counter --strategy hibernus").is_refused(&["only checkpoints at calls"]);
    brownout("repair example:counter").is_refused(&["-o"]);
}

#[test]
fn a_reset_with_the_supply_kept_starts_afresh_as_in_the_model() {
    // The first start takes a checkpoint and then resets the part. Only a second start from the top exits with 7.
    for reset in ["mov #0, &0x15c", "mov #0xa508, &0x120"] {
        let source = format!(
            "cmp #0, &0x5000; jnz again; call #checkpoint; mov #1, &0x5000; {reset}; wait: jmp wait; again: mov #7, r12; call #exit; checkpoint: ret; exit: jmp exit"
        );
        let pair = super::Pair::new(
            assembled(0x15c, super::assemble::ORIGIN, &source).bytes(),
            "",
        );
        assert_eq!(pair.modelled("run")["exit_code"], 7);
        assert_eq!(
            pair.generated("run --max-cycles 1e5")["exit_code"],
            7,
            "{reset}"
        );
    }
}

#[test]
fn non_maskable_interrupts_are_disabled_during_a_save_and_enabled_after_it() {
    let source = "mov #8, &0x100; call #checkpoint; mov &0x100, r12; call #exit; on_restore: mov #8, &0x100; ret; checkpoint: ret; exit: jmp exit";
    let pair = super::Pair::new(fr5969(source), "");
    assert_eq!(pair.generated("run")["exit_code"], 8);
    assert_eq!(pair.generated("check")["verdict"], "clean");
    let trace = pair.scratch.brownout("run out.elf --trace").stdout;
    let (before, _) = trace.split_once("clr &0x0100").expect(&trace);
    assert!(!before.contains("__brownout_save_all_memory"), "{trace}");
}

#[test]
fn a_repair_that_changes_the_continuous_run_is_not_clean() {
    // It exits with 1 after a watchdog reset. Otherwise it sets the watchdog to 64 cycles, and adds 1 to a word of FRAM.
    let source = "mov #1, r12; bit #1, &0x102; jnz end; mov #0x5a0f, &0x15c; add #1, &0x5000; mov #0x5a80, &0x15c; \
        mov &0x5000, r12; sub #1, r12; end: call #exit; exit: jmp exit";
    let elf =
        assembled(0x15c, super::assemble::ORIGIN, source).data(".persistent", 0x5000, &[0, 0]);
    let scratch = Scratch::new().with("in.elf", elf.bytes());
    let run = scratch.brownout("run in.elf --device fr5969 --format json");
    assert_eq!(run.json()["exit_code"], 0);
    let result = scratch.brownout("repair in.elf --device fr5969 --format json");
    assert_ne!(result.json()["check"]["verdict"], "clean");
    scratch
        .brownout("repair in.elf --device fr5969 -o out.elf")
        .prints(&[
            "change what the firmware does on continuous power",
            "watchdog",
        ]);
}

#[test]
fn nothing_comes_between_the_enabling_of_interrupts_and_the_next_instruction() {
    let source = "first: mov #8, sr; second: mov #0x1234, r12; third: mov #0x1234, r13; call #exit; exit: jmp exit";
    for (place, fits) in [("first", false), ("second", false), ("third", true)] {
        let strategy = format!("when.at = ['{place}']");
        let scratch = Scratch::new()
            .with("in.elf", fr5969(source))
            .with("a.toml", strategy);
        let built = scratch.brownout("instrument in.elf --strategy a.toml -o out.elf");
        match fits {
            true => _ = built.exits(0),
            false => built.is_refused(&["cannot be spliced"]),
        }
    }
}

#[test]
fn any_change_to_fram_or_a_pin_counts_but_a_longer_run_does_not() {
    // The first three read the instruction that a checkpoint replaces. The last ends just in time, after a boot of 1 ms.
    let unless_as_built = "cmp #0x5392, &work; jz end";
    let pin = "mov #0, &0x130; mov #1, &0x204; mov #1, &0x202";
    for (effect, options, is_change) in [
        ("mov &work, &0x5002".to_owned(), "", true),
        (format!("{unless_as_built}; mov #1, &0x5002"), "", true),
        (format!("{unless_as_built}; {pin}"), "", true),
        ("mov #1, &0x5002".to_owned(), "--for 1060us", false),
    ] {
        let source = format!(
            "call #work; {effect}; end: mov #0, r12; br #exit; work: add #1, &0x5000; ret; exit: jmp exit"
        );
        let elf =
            assembled(0x15c, super::assemble::ORIGIN, &source).data(".persistent", 0x5000, &[0; 4]);
        let line = format!("repair in.elf --device fr5969 {options} --format json");
        let result = Scratch::new()
            .with("in.elf", elf.bytes())
            .brownout(&line)
            .json();
        assert_eq!(added(&result).len(), 1, "{effect}");
        let unmended = result["unmended"].to_string();
        assert_eq!(
            unmended.contains("on continuous power"),
            is_change,
            "{effect}: {unmended}"
        );
    }
}

#[test]
fn endless_firmware_is_compared_with_the_original_after_the_same_work() {
    // The first copies the instruction that a checkpoint replaces.
    for (effect, is_change) in [("mov &work, &0x5002", true), ("mov #1, &0x5002", false)] {
        let source = format!("again: call #work; {effect}; jmp again; work: add #1, &0x5000; ret");
        let elf =
            assembled(0x15c, super::assemble::ORIGIN, &source).data(".persistent", 0x5000, &[0; 4]);
        let result = Scratch::new()
            .with("in.elf", elf.bytes())
            .brownout(
                "repair in.elf --device fr5969 --for 2ms --depth 1 --budget 1e8 --format json",
            )
            .json();
        assert_eq!(added(&result).len(), 1, "{effect}");
        let unmended = result["unmended"].to_string();
        assert_eq!(
            unmended.contains("on continuous power"),
            is_change,
            "{effect}: {unmended}"
        );
    }
}

#[test]
fn code_that_first_runs_late_gets_its_checkpoints() {
    // The first loop takes 1.6 million instructions. The second is new code, and the last call makes the first longer than it was.
    let source = "mov #0, r4; first: mov #4, r5; call #spin; add #1, r4; cmp #0xffff, r4; jnz first; \
        mov #0, r4; second: mov #4, r5; call #spin; add #1, r4; cmp #0xffff, r4; jnz second; \
        mov #9000, r6; late: add #-1, r6; nop; jnz late; mov #0, r4; third: mov #4, r5; call #spin; add #1, r4; cmp #9000, r4; jnz third; \
        mov #9000, r5; call #spin; mov #0, r12; call #exit; spin: add #-1, r5; nop; jnz spin; ret; exit: jmp exit";
    let scratch = Scratch::new().with("in.elf", fr5969(source));
    scratch.brownout(
        "repair in.elf --device fr5969 --power every:9000 --budget 1e8 --depth 1 -o out.toml",
    );
    let run = scratch.brownout(
        "run in.elf --device fr5969 --strategy out.toml --power every:9000 --format json",
    );
    assert_eq!(run.json()["exit_code"], 0);
}

#[test]
fn a_repaired_file_is_proved_for_every_reading() {
    Scratch::new()
        .brownout("repair example:knock -o out.elf")
        .exits(0)
        .prints(&["for every sequence of readings"]);
}
