//! The disassembly against GNU objdump's.

use crate::program::Program;
use brownout_firmware::Firmware;
use brownout_isa::{Core, Instruction, Operand, Width, decode};
use brownout_units::Address;
use std::collections::BTreeSet;
use std::process::Command;

const NOP: u16 = 0x4303;

/// The encodings of all the instructions that the analysis finds in the conformance programs.
fn encodings() -> BTreeSet<Vec<u16>> {
    let mut encodings = BTreeSet::new();
    for path in crate::files::conformance()
        .into_iter()
        .flat_map(|(_, paths)| paths)
    {
        let firmware = Firmware::load(&std::fs::read(path).unwrap()).unwrap();
        let Program {
            firmware, analysis, ..
        } = Program::of(firmware, Default::default());
        let rest = analysis.unreached_functions(&firmware);
        for function in analysis.functions(&firmware).into_iter().chain(rest) {
            let steps = function.blocks.iter().flat_map(|block| &block.steps);
            let words = |span: brownout_units::Span| {
                span.addresses()
                    .step_by(2)
                    .map(|at| firmware.word(at).unwrap())
            };
            encodings.extend(steps.map(|step| words(step.span()).collect::<Vec<_>>()));
        }
    }
    encodings
}

/// `text` with its spelling taken out: emulated mnemonics, register names and bases of numbers.
fn normal(text: &str, instruction: &Instruction) -> String {
    let text = text
        .replace(".w", "")
        .replace("sp", "r1")
        .replace("sr", "r2")
        .replace("pc", "r0");
    let mut words: Vec<String> = text
        .split([' ', '\t', ','])
        .filter(|w| !w.is_empty())
        .map(String::from)
        .collect();
    for (emulated, real, source) in [
        ("clr", "mov", "#0"),
        ("tst", "cmp", "#0"),
        ("inv", "xor", "#-1"),
    ] {
        if words[0].starts_with(emulated) && words.len() == 2 {
            words.splice(..1, [words[0].replace(emulated, real), source.to_owned()]);
        }
    }
    if words[0] == "bra" {
        words = vec!["mova".to_owned(), words[1].clone(), "r0".to_owned()];
    }
    let address = if instruction.is_extended() {
        Width::Address
    } else {
        Width::Word
    };
    let operand = |word: &String| {
        let (sign, rest) = word.split_at(usize::from(word.starts_with(['#', '&'])));
        let (number, base) = rest.split_at(rest.find('(').unwrap_or(rest.len()));
        let radix = if number.contains("0x") { 16 } else { 10 };
        let width = if sign == "#" {
            instruction.width()
        } else {
            address
        };
        i64::from_str_radix(&number.replace("0x", ""), radix).map_or(word.clone(), |number| {
            format!("{sign}{}{base}", number as u32 & width.mask())
        })
    };
    words.iter().map(operand).collect::<Vec<_>>().join(" ")
}

/// objdump calls `add 4(r5), 6(r5)` a shift of `4(r5)`: it compares the registers but not the indices.
fn is_misread_as_a_shift(ours: &Instruction, theirs: &str) -> bool {
    theirs.starts_with("rl")
        && matches!(ours, Instruction::Double {
            source: Operand::Indexed(a, i), destination: Operand::Indexed(b, j), ..
        } if a == b && i != j)
}

#[test]
#[ignore = "needs BROWNOUT_SHARED and msp430-elf-objdump"]
fn every_conformance_instruction_reads_as_objdump_has_it() {
    let encodings = encodings();
    // objdump starts afresh at each symbol, and GNU ld leaves some within instructions; so it gets none.
    let (mut words, mut starts) = (Vec::new(), BTreeSet::new());
    for encoding in &encodings {
        // It takes the top of each 64 KiB for interrupt vectors.
        while 2 * words.len() % 0x10000 >= 0xff80 {
            words.push(NOP);
        }
        starts.insert(Address(2 * words.len() as u32));
        // With room after each, one disagreement on length is not many.
        words.extend(encoding.iter().chain(&[NOP; 3]));
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        words
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect::<Vec<_>>(),
    )
    .unwrap();
    let options = ["-Dz", "-b", "binary", "-m", "MSP430X", "--no-show-raw-insn"];
    let output = Command::new("msp430-elf-objdump")
        .args(options)
        .arg(file.path())
        .output()
        .unwrap();
    let listing = String::from_utf8(output.stdout).unwrap();

    let (mut differences, mut misread) = (Vec::new(), 0);
    for (address, theirs) in listing.lines().filter_map(|line| line.split_once(":\t")) {
        let address = Address(u32::from_str_radix(address.trim(), 16).unwrap());
        if !starts.remove(&address) {
            continue;
        }
        let ours = decode(Core::CpuxV2, address, |at| words[at.index() / 2]).unwrap();
        let (theirs, comment) = theirs.split_once(';').unwrap_or((theirs, ""));
        let theirs = match (theirs.split_once('$'), comment.strip_prefix("abs ")) {
            (Some((jump, _)), Some(target)) => format!("{jump} {target}"),
            _ => theirs.to_owned(),
        };
        if is_misread_as_a_shift(&ours, &theirs) {
            misread += 1;
        } else if normal(&theirs, &ours) != normal(&ours.to_string(), &ours) {
            differences.push(format!("{ours} | {theirs}"));
        }
    }
    println!("{} encodings; objdump misreads {misread}", encodings.len());
    assert_eq!(differences.join("\n"), "");
    assert!(starts.is_empty() && encodings.len() > 10_000);
}
