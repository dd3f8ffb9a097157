//! The analyses against programs that really run on the machine.

mod dead_registers;
mod needed_registers;
mod promises;
mod recording;

use crate::assemble::{ORIGIN, assemble, with_symbols};
use crate::files::{conformance, elf_files};
use crate::generate::{Shape, generate};
use brownout_analysis::TRACKED;
use brownout_firmware::Firmware;
use dead_registers::Precision;
use recording::{Recording, Subject};
use std::path::{Path, PathBuf};

fn check_liveness(subject: &Subject) -> Recording {
    let recording = subject.record();
    assert_eq!(recording.surprise, None, "{}", subject.name);
    dead_registers::change_nothing(subject, &recording);
    recording
}

fn check(subject: &Subject) -> Recording {
    let recording = check_liveness(subject);
    promises::cuts_leave_no_write_after_read(subject, &recording);
    promises::slots_hold_what_checkpoints_omit(subject, &recording);
    promises::mapped_reads_see_the_latest_write(subject, &recording);
    recording
}

fn examples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../programs/elf")
}

fn load(path: &Path) -> Firmware {
    Firmware::load(&std::fs::read(path).unwrap()).unwrap()
}

/// The same bytes as TI-TXT: no symbols, and nothing to tell code from data.
fn bare(path: &Path) -> Firmware {
    let mut text = String::new();
    for chunk in load(path).image() {
        text += &format!("@{:x}\n", chunk.start.0);
        text.extend(chunk.bytes.iter().map(|byte| format!("{byte:02x}\n")));
    }
    Firmware::load((text + "q\n").as_bytes()).unwrap()
}

fn file(path: &Path, load: fn(&Path) -> Firmware, device: &str) -> Subject {
    Subject::new(path.display().to_string(), load(path), device)
}

fn generated(seed: u64) -> Subject {
    let shape = Shape {
        functions: 5,
        far: seed % 5 == 4,
    };
    let origin = if shape.far { 0x1_0000 } else { ORIGIN };
    let (elf, labels) = assemble(origin, &generate(seed, shape));
    let elf = match seed % 3 {
        0 => elf.function("exit", labels["exit"], 0),
        _ => with_symbols(elf, &labels),
    };
    Subject::new(format!("seed {seed}"), elf.firmware(), "fr5969")
}

#[test]
fn the_analyses_hold_on_generated_programs() {
    check_generated(0..240);
}

#[test]
#[ignore = "slow"]
fn the_analyses_hold_on_many_more_generated_programs() {
    check_generated(240..3000);
}

fn check_generated(seeds: std::ops::Range<u64>) {
    let (mut interrupted, mut unresolved) = (0, 0);
    for subject in seeds.map(generated) {
        let precision = Precision::of(&subject, &check(&subject));
        interrupted += usize::from(precision.was_interrupted);
        unresolved += usize::from(precision.is_unresolved);
    }
    assert!(
        interrupted > 50 && unresolved > 20,
        "{interrupted} {unresolved}"
    );
}

#[test]
fn the_checker_notices_each_register_and_flag_that_is_wrongly_taken_for_dead() {
    let mut unnoticed = TRACKED;
    for subject in (0..40).map(generated) {
        let recording = subject.record();
        for member in unnoticed.members() {
            if dead_registers::what_changes(&subject, &recording, member).is_some() {
                unnoticed -= member;
            }
        }
    }
    assert!(unnoticed.is_empty(), "{unnoticed}");
}

#[test]
fn the_analyses_hold_on_the_example_programs() {
    for path in [
        elf_files(&examples()),
        elf_files(&examples().join("msp430x")),
    ]
    .concat()
    {
        // With no board, those with a chip only wait for it.
        let name = path
            .file_stem()
            .unwrap()
            .to_str()
            .unwrap()
            .trim_end_matches("-repaired");
        if !examples().join(format!("../board/{name}.c")).exists() {
            check(&file(&path, load, "fr5969"));
        }
    }
}

#[test]
fn the_analyses_hold_on_the_cases() {
    for path in elf_files(&examples().join("../../tests/cases/elf")) {
        check(&file(&path, load, "fr5969"));
    }
}

/// Checks every `step`th conformance program, and gives each build's live registers beyond its runs' need.
/// With `--nocapture` it prints a table of docs/figures.md.
fn check_conformance(
    load: fn(&Path) -> Firmware,
    check: fn(&Subject) -> Recording,
    step: usize,
) -> [f64; 4] {
    println!("| Build | Programs | Unresolved | Live | Read later | Used later |");
    conformance().map(|(build, files)| {
        let subjects = files
            .iter()
            .step_by(step)
            .map(|path| file(path, load, "sim"));
        let all: Vec<_> = subjects
            .map(|subject| Precision::of(&subject, &check(&subject)))
            .collect();
        let mean = |of: fn(&Precision) -> f64| all.iter().map(of).sum::<f64>() / all.len() as f64;
        let (live, read, used) = (mean(|p| p.live), mean(|p| p.read), mean(|p| p.used));
        let unresolved = all.iter().filter(|p| p.is_unresolved).count();
        println!(
            "| `{build}` | {} | {unresolved} | {live:.2} | {read:.2} | {used:.2} |",
            all.len()
        );
        live - used
    })
}

#[test]
#[ignore = "needs BROWNOUT_SHARED"]
fn liveness_holds_on_the_conformance_programs_and_is_near_each_runs_need() {
    let excess = check_conformance(load, check_liveness, 1);
    assert!(
        excess.iter().all(|&registers| registers < 1.5),
        "{excess:?}"
    );
}

#[test]
#[ignore = "slow, needs BROWNOUT_SHARED"]
fn all_the_analyses_hold_on_the_conformance_programs() {
    check_conformance(load, check, 1);
}

#[test]
#[ignore = "needs BROWNOUT_SHARED"]
fn all_the_analyses_hold_on_some_conformance_programs_as_bare_images() {
    check_conformance(bare, check, 16);
}

#[test]
#[ignore = "slow, needs BROWNOUT_SHARED"]
fn liveness_holds_on_the_conformance_programs_as_bare_images() {
    check_conformance(bare, check_liveness, 1);
}
