//! `check`, beside one plain run of the same program.

use crate::Result;
use crate::bench::Bench;
use crate::table::Table;

/// An example, its length in instructions, its strategy and its verdict.
const CASES: &[(&str, u64, &str, &str)] = &[
    ("harmless", 10_000_000, "manual", "clean"),
    ("harmless", 100_000_000, "manual", "clean"),
    ("late-fault", 10_000_000, "manual", "anomalies"),
    ("ring-log", 500_000, "none", "clean"),
    ("ring-log", 5_000_000, "none", "clean"),
];

pub fn section(bench: &Bench) -> Result {
    let columns = [
        "Checkpoints",
        "Run, ms",
        "Check, ms",
        "Ratio",
        "Peak memory, MB",
    ];
    let mut table = Table::new("Program", &columns);
    for &(name, instructions, strategy, verdict) in CASES {
        let example = brownout_programs::example(name).ok_or("there is no such example")?;
        let file = bench.lengthened(example, instructions)?;
        let run = bench.run(&file, &["--strategy", strategy])?;
        let options = ["--strategy", strategy, "--max-cycles", "1e12"];
        let check = bench.brownout("check", &file, &options)?;
        if check.json()?["verdict"] != verdict {
            return Err(format!("the verdict on {name} is not {verdict}").into());
        }
        let checkpoints = run.json()?["checkpoints"]["count"].as_f64();
        table.row(
            &format!("{name}, {} M", instructions as f64 / 1e6),
            vec![
                checkpoints.unwrap_or_default(),
                run.seconds * 1e3,
                check.seconds * 1e3,
                check.seconds / run.seconds,
                check.megabytes,
            ],
        );
    }
    Ok(())
}
