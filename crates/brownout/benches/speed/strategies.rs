//! The time of a run under each built-in strategy, over that of a plain run of the same workload.

use crate::Result;
use crate::bench::Bench;
use crate::table::Table;

const LENGTH: u64 = 10_000_000;

const STRATEGIES: [&str; 16] = [
    "manual",
    "periodic",
    "mementos",
    "hibernus",
    "hibernus++",
    "managed-state",
    "dice",
    "quickrecall",
    "dino",
    "alpaca",
    "chinchilla",
    "clank",
    "ratchet",
    "alfred",
    "rockclimb",
    "harvos",
];

pub fn section(bench: &Bench) -> Result {
    let mut plain = Vec::new();
    for workload in &bench.workloads {
        let file = bench.lengthened(workload.plain, LENGTH)?;
        plain.push((bench.run(&file, &["--strategy", "none"])?.seconds, file));
    }
    let mut table = Table::new(
        "Strategy",
        &[
            "Live, mean",
            "Live, worst",
            "Spilled, mean",
            "Spilled, worst",
        ],
    );
    for strategy in STRATEGIES {
        let mut row = Vec::new();
        for registers in ["live", "spill"] {
            let (mut logarithms, mut worst) = (0.0, 0.0_f64);
            for (seconds, file) in &plain {
                let run = bench.run(file, &["--strategy", strategy, "--registers", registers])?;
                run.instructions()?;
                logarithms += (run.seconds / seconds).ln();
                worst = worst.max(run.seconds / seconds);
            }
            row.extend([(logarithms / plain.len() as f64).exp(), worst]);
        }
        table.row(strategy, row);
    }
    Ok(())
}
