//! What an input ten times as large costs.

use crate::Result;
use crate::bench::Bench;
use crate::table::Table;
use brownout_firmware::testing::{ElfBuilder, Unit};
use std::fmt::Write;

/// `mov #0x5a80, &WDTCTL` and `jmp $`.
const CODE: [u16; 4] = [0x40b2, 0x5a80, 0x015c, 0x3fff];

/// A name, the smaller count of items, the file with some count, and `run`'s words, with `{}` for the file.
type Case = (
    &'static str,
    u32,
    fn(u32) -> Vec<u8>,
    &'static [&'static str],
);

const CASES: &[Case] = &[
    ("Symbols: 40,000", 40_000, symbols, &["{}", "--device=sim"]),
    (
        "DWARF types: 40,000",
        40_000,
        types,
        &["{}", "--device=sim"],
    ),
    (
        "Trace rows: 500,000",
        500_000,
        trace,
        &["example:crc", "--power=trace:{}"],
    ),
    (
        "Config values: 100,000",
        100_000,
        config,
        &["example:crc", "--config={}"],
    ),
];

pub fn section(bench: &Bench) -> Result {
    let headings = ["Time, ms", "Ten times, ms", "Ratio"];
    let mut table = Table::new("Input", &headings);
    for &(name, count, make, words) in CASES {
        let measure = |count| {
            let file = bench.file("sized", make(count))?.display().to_string();
            let words: Vec<_> = words.iter().map(|it| it.replace("{}", &file)).collect();
            bench.text("run", words[0].as_ref(), &[&words[1]])
        };
        let (small, large) = (measure(count)?, measure(10 * count)?);
        let (short, long) = (small.seconds * 1e3, large.seconds * 1e3);
        table.row(name, vec![short, long, long / short]);
    }
    Ok(())
}

fn program() -> ElfBuilder {
    ElfBuilder::new().code(0x4400, &CODE).reset(0x4400)
}

fn symbols(count: u32) -> Vec<u8> {
    let elf = program().reserve(".bss", 0x1_0000, 2 * count as usize);
    let add = |elf: ElfBuilder, n| elf.variable(&format!("v{n}"), 0x1_0000 + 2 * n, 2);
    (0..count).fold(elf, add).bytes()
}

/// A union of that many structures.
fn types(count: u32) -> Vec<u8> {
    let mut unit = Unit::default();
    let word = unit.scalar(2);
    let member = |_| ("m", unit.record(2, &[("n", word, 0)]), 0);
    let members: Vec<_> = (0..count).map(member).collect();
    let union = unit.record(2, &members);
    program().typed(unit, union, 2).bytes()
}

fn trace(count: u32) -> Vec<u8> {
    let mut text = String::from("t [ms],P [uW]\n");
    (0..count).for_each(|row| _ = writeln!(text, "{row},{}", 500 + row % 97));
    text.into()
}

fn config(count: u32) -> Vec<u8> {
    let values = "1,".repeat(count as usize);
    format!("inputs.'adc.3'.values = [{values}]").into()
}
