//! Past each limit of docs/usage.md there is a refusal, under a cap on memory and time.

use crate::invocation::Finished;
use crate::scratch::{HALT, Scratch, program};
use brownout_firmware::testing::Unit;
use std::process::Command;

/// The kernel ends a program that needs more than 512 MiB, or a minute of the CPU.
const CAPS: &str = "ulimit -v 524288 && ulimit -t 60";
const TRACE: &str = "run example:crc --trace-unit mW --trace-period 1ms --power trace:file";

fn capped(scratch: &Scratch, line: &str) -> Finished {
    let script = format!("{CAPS} && exec \"$0\" {line}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_brownout")]);
    Finished::of(shell.current_dir(scratch.path("")))
}

fn with_file(contents: impl AsRef<[u8]>, line: &str) -> Finished {
    capped(&Scratch::new().with("file", contents), line)
}

#[test]
fn a_file_one_byte_past_its_limit_is_refused() {
    let scratch = Scratch::new().with("inputs.toml", "inputs.'adc.3'.csv = 'file'");
    let file = std::fs::File::create(scratch.path("file")).unwrap();
    for (line, mebibytes) in [
        ("run file", 64),
        ("run example:crc --config file", 4),
        ("run example:crc --device file", 4),
        ("run example:crc --strategy file", 4),
        ("check example:crc --baseline file", 4),
        (TRACE, 2048),
        ("run example:crc --config inputs.toml", 2048),
    ] {
        let limit = format!("limit of {mebibytes} MiB");
        for length in [(mebibytes << 20) + 1, 1 << 36] {
            file.set_len(length).unwrap();
            capped(&scratch, line).is_refused(&["file", &limit]);
        }
        // At the limit it is read, and its zeros are the trouble.
        file.set_len(mebibytes << 20).unwrap();
        let read = capped(&scratch, line);
        read.is_refused(&["file"]);
        assert!(!read.stderr.contains(&limit), "{read}");
    }
}

#[test]
#[ignore = "slow"]
fn a_trace_with_too_many_rows_is_refused() {
    with_file("1\n".repeat(50_000_001), TRACE).is_refused(&["50000000 rows"]);
}

#[test]
fn a_trace_with_too_long_a_row_is_refused() {
    with_file(format!("1\n{}", "1".repeat(1 << 20)), TRACE).is_refused(&["65536 bytes"]);
}

#[test]
fn a_message_does_not_quote_a_long_value_in_full() {
    let refused = with_file(format!("1\n{}x", "1".repeat(60_000)), TRACE);
    refused.is_refused(&["line 2", "is not a plain, finite number"]);
    assert!(refused.stderr.len() < 2000);
}

#[test]
fn a_file_that_nests_without_end_is_refused() {
    let deep = |step: &str| step.repeat(1_000_000);
    for text in [
        format!("watch = {}", deep("[")),
        format!("inputs = {}", deep("{a=")),
        format!("{}a = 1", deep("a.")),
        format!("[{}a]", deep("a.")),
    ] {
        for option in ["--config", "--device", "--strategy"] {
            with_file(&text, &format!("run example:crc {option} file")).is_refused(&[
                "file",
                "line 1",
                "recursion",
            ]);
        }
    }
    with_file(deep("["), "check example:crc --baseline file").is_refused(&["recursion limit"]);
}

#[test]
fn a_dwarf_type_that_nests_past_the_limit_is_refused() {
    let nested = |depth| {
        let mut unit = Unit::default();
        let word = unit.scalar(2);
        let outermost = (0..depth).fold(word, |inner, _| unit.record(2, &[("m", inner, 0)]));
        program(&[HALT]).typed(unit, outermost, 2).bytes()
    };
    let innermost = format!("v{}", ".m".repeat(256));
    with_file(nested(256), &format!("run file --watch {innermost}")).exits(0);
    for depth in [257, 500_000] {
        with_file(nested(depth), "run file").is_refused(&["limit of 256 levels of nesting"]);
    }
}
