//! Other people's tools, on what `instrument` reads and writes.

use super::{Pair, workloads};
use crate::invocation::root;
use crate::scratch::Scratch;

/// Runs `file` for so many turns of 2,000 instructions, with all volatile state spoilt between them.
fn mspdebug(pair: &Pair, file: &str, turns: u64) -> String {
    let registers = String::from_iter((4..16).map(|n| format!("set {n} 0xbad{n:x}\n")));
    let failure = format!("step 2000\nfill 0x1c00 0x800 0xde 0xad 0x55\nreset\n{registers}");
    let script = format!("prog {file}\n{}step 4000\n", failure.repeat(turns as usize));
    std::fs::write(pair.scratch.path("script"), script).unwrap();
    let log = pair.scratch.tool("mspdebug -n sim 'read script'").stdout;
    log[log.rfind("( PC:").unwrap()..].to_owned()
}

#[test]
#[ignore = "needs mspdebug"]
fn every_plain_workload_finishes_in_mspdebug_through_resets_that_lose_sram() {
    for name in workloads().filter(|name| !name.contains('/')) {
        let pair = Pair::of_example(name);
        let instructions = pair.generated("run")["instructions"].as_u64().unwrap();
        assert!(
            !mspdebug(&pair, "in.elf", 3).contains("\nexit:"),
            "{name} needs no runtime"
        );
        let end = mspdebug(&pair, "out.elf", instructions / 500);
        assert!(
            end.contains("(R12: 00000)") && end.contains("\nexit:"),
            "{name}: {end}"
        );
    }
}

#[test]
#[ignore = "needs mspdebug"]
fn mspdebug_runs_all_three_formats_to_the_end() {
    let pair = Pair::of_example("crc");
    let firmware = brownout_firmware::Firmware::load(&pair.bytes("in.elf")).unwrap();
    let exit = format!("( PC: {:05x})", firmware.symbol("exit").unwrap().address.0);
    for file in ["out.elf", "out.hex", "out.txt"] {
        pair.scratch
            .brownout(&format!("instrument in.elf -o {file}"))
            .exits(0);
        let log = pair
            .scratch
            .tool(&format!("mspdebug -n sim 'prog {file}' 'step 200000'"))
            .stdout;
        assert!(
            log.contains(&exit) && log.contains("(R12: 00000)"),
            "{file}: {log}"
        );
    }
}

#[test]
#[ignore = "needs msp430-elf-readelf and msp430-elf-objdump"]
fn gnu_binutils_read_the_output_without_complaint() {
    for name in workloads() {
        let pair = Pair::of_example(name);
        for (line, phrase) in [
            (
                "msp430-elf-readelf --all --wide --debug-dump=info",
                ".brownout.text",
            ),
            ("msp430-elf-objdump --disassemble", "<__brownout_save_1>:"),
        ] {
            let output = pair.scratch.tool(&format!("{line} out.elf"));
            assert_eq!(output.prints(&[phrase]).stderr, "", "{name}");
        }
    }
}

/// `source`, compiled and linked as the examples are.
fn compiled(source: &str) -> Vec<u8> {
    let scratch = Scratch::new().with("main.c", source);
    let programs = root().join("programs");
    let programs = shlex::try_quote(programs.to_str().unwrap()).unwrap();
    scratch.tool(&format!(
            "clang-19 --target=msp430 -O2 -g -ffreestanding -ffunction-sections -I{programs}/include -c main.c {programs}/support/start.S"
        ),
    );
    scratch.tool(&format!(
        "ld.lld-19 --nmagic --gc-sections -L{programs}/support -Tusual.ld start.o main.o -o in.elf"
    ));
    std::fs::read(scratch.path("in.elf")).unwrap()
}

#[test]
#[ignore = "needs clang-19 and ld.lld-19"]
fn the_header_serves_a_call_through_a_pointer_and_inlining_is_refused() {
    let by_pointer = r#"#include "brownout.h"
        void (*volatile save)(void) = checkpoint;
        FRAM int last = 0;
        int main(void) {
            int sum = 0;
            for (int i = 1; i <= 6; i++) { save(); last = sum += i; }
            return last;
        }"#;
    Pair::new(compiled(by_pointer), "").survives(21);

    let inlined = "volatile int calls;
        void checkpoint(void) { calls++; }
        void (*volatile save)(void) = checkpoint;
        int main(void) { checkpoint(); save(); return 0; }";
    let scratch = Scratch::new().with("in.elf", compiled(inlined));
    scratch
        .brownout("instrument in.elf -o out.elf")
        .is_refused(&["`checkpoint` is inlined at"]);
}

#[test]
#[ignore = "needs mspdebug"]
fn every_repaired_plain_case_survives_a_reset_at_every_instruction_in_mspdebug() {
    let cases = super::repair::cases().into_iter();
    for (name, elf, _) in cases.filter(|it| it.2 && it.0.contains("clang")) {
        let (scratch, _) = super::repair::repaired(&elf, "");
        let run = scratch.brownout("run out.elf --format json").json();
        let instructions = run["instructions"].as_u64().unwrap();
        let registers = String::from_iter((4..16).map(|n| format!("set {n} 0xbad{n:x}\n")));
        let attempt = |at| {
            format!(
                "prog out.elf\nstep {at}\nfill 0x1c00 0x800 0xde 0xad 0x55\nreset\n{registers}step {}\nopt\n",
                2 * instructions
            )
        };
        std::fs::write(
            scratch.path("script"),
            String::from_iter((1..instructions).map(attempt)),
        )
        .unwrap();
        let log = scratch.tool("mspdebug -n sim 'read script'").stdout;
        // `opt` lists the options, which parts one attempt's lines from the next.
        let ends = Vec::from_iter(
            log.split("gdb_loop")
                .filter_map(|it| Some(&it[it.rfind("( PC:")?..])),
        );
        assert_eq!(ends.len() as u64, instructions - 1, "{name}");
        let firmware = brownout_firmware::Firmware::load(&elf).unwrap();
        let exit = firmware
            .function_at(firmware.symbol("exit").unwrap().address)
            .unwrap()
            .span;
        for end in ends {
            let pc = brownout_units::Address(u32::from_str_radix(&end[6..11], 16).unwrap());
            assert!(
                exit.contains(pc) && end.contains("(R12: 00000)"),
                "{name}: {end}"
            );
        }
    }
}
