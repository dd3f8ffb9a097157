//! The benchmark: `cargo bench [-- WORD...]`.
//!
//! It times the `brownout` program from outside, and prints Markdown tables. A word chooses a section
//! or a workload. docs/figures.md has the method.

mod analysis;
mod bench;
mod check;
mod compare;
mod energy;
mod field;
mod firmware;
mod footprint;
mod icicle;
mod inputs;
mod interpreter;
mod sizes;
mod strategies;
mod table;
mod workload;

use bench::Bench;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Measures one thing, and prints it.
type Section = fn(&Bench) -> Result;

/// A child's peak memory is at least the benchmark's own, so those that hold large data come last.
const SECTIONS: &[(&str, Section)] = &[
    ("interpreter", interpreter::section),
    ("firmware", firmware::section),
    ("strategies", strategies::section),
    ("icicle", icicle::section),
    ("footprint", footprint::section),
    ("check", check::section),
    ("energy", energy::section),
    ("analysis", analysis::section),
    ("compare", compare::section),
    ("inputs", inputs::section),
    ("field", field::section),
    ("sizes", sizes::section),
];

fn main() -> std::process::ExitCode {
    match run() {
        Ok(()) => std::process::ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            std::process::ExitCode::FAILURE
        }
    }
}

fn run() -> Result {
    // `cargo test --all-targets` runs this too, but without `--bench`.
    let (flags, words): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .partition(|argument| argument.starts_with('-'));
    if !flags.iter().any(|flag| flag == "--bench") {
        return Ok(());
    }
    let (chosen, workloads): (Vec<_>, Vec<_>) = words
        .into_iter()
        .partition(|word| SECTIONS.iter().any(|(name, _)| name == word));
    let bench = Bench::new(&workloads)?;
    for (name, section) in SECTIONS {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            println!("## {name}\n");
            section(&bench)?;
        }
    }
    Ok(())
}
