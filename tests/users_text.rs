//! Names from the user's files stay text, wherever they are shown.

use crate::scratch::{HALT, Scratch, program};

/// Sets a terminal's title, and clears its screen with a C1 control.
const ESCAPES: &str = "\x1b]0;x\x07\u{9b}2J";

#[test]
fn escape_sequences_in_symbols_and_paths_do_not_reach_the_terminal() {
    // mov #0x2400, sp; call #0x4414; inc &0x5000; jmp $; and at 0x4414 ret.
    let code = [0x4031, 0x2400, 0x12b0, 0x4414, 0x5392, 0x5000, HALT, 0x4130];
    let elf = program(&code)
        .function(&format!("f{ESCAPES}"), 0x4414, 2)
        .data(".persistent", 0x5000, &[0, 0])
        .variable(&format!("v{ESCAPES}"), 0x5000, 2);
    let name = format!("a{ESCAPES}.elf");
    let scratch = Scratch::new().with(&name, elf.bytes());
    for options in [
        "run --trace -v",
        "run --strategy none --watch 0x5000+2 --power at:18",
        "run --until 0x4414",
        "run --format json",
        "run --format html",
        "check --strategy none --watch 0x5000+2",
        "check --strategy none --watch 0x5000+2 --format sarif",
        "analyze",
        "analyze --format dot",
        "size --strategy quickrecall --power constant:1mW",
        "compare --runs 1 -v",
        "compare --runs 1 --format csv",
        "compare --runs 1 --format markdown",
        "compare --runs 1 --format latex",
        "instrument --strategy ratchet -o out.elf",
    ] {
        let run = scratch.brownout(&format!("{options} '{name}'"));
        let shown = [&*run.stdout, &run.stderr].concat();
        assert!(shown.contains("2J"), "no name is shown by {run}");
        assert!(!shown.contains(['\x1b', '\x07', '\u{9b}']), "{run}");
    }
}
