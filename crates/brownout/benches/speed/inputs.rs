//! What a proof for every input costs, and what a question costs that the solver cannot answer.

use crate::Result;
use crate::bench::{Bench, Measurement};
use crate::table::Table;

pub fn section(bench: &Bench) -> Result {
    let config = bench
        .file("inputs.toml", "inputs.\"adc.3\".random = [0.5, 2.5]")?
        .display()
        .to_string();
    let measure = |command, example: &str, options: &[&str]| {
        bench.brownout(
            command,
            format!("example:{example}"),
            &[&["--config", &config], options].concat(),
        )
    };
    let expecting = |check: Measurement, verdict: &str| -> Result<Measurement> {
        let found = check.json()?["verdict"].clone();
        (found == verdict)
            .then_some(check)
            .ok_or(format!("the verdict is {found}, not {verdict}").into())
    };
    let columns = [
        "Run, ms",
        "Proof, ms",
        "Ratio",
        "To the proof above",
        "Peak MB",
    ];
    let (mut table, mut above) = (Table::new("Readings of `average`", &columns), None);
    for readings in [200, 2_000, 20_000] {
        let until = ["--until", &format!("checkpoint:{}", readings + 1)];
        let run = measure("run", "average", &until)?.seconds;
        let proof = expecting(measure("check", "average", &until)?, "clean")?;
        let growth = proof.seconds / above.replace(proof.seconds).unwrap_or(proof.seconds);
        table.row(
            &readings.to_string(),
            vec![
                run * 1e3,
                proof.seconds * 1e3,
                proof.seconds / run,
                growth,
                proof.megabytes,
            ],
        );
    }
    drop(table);
    let mut table = Table::new("Example", &["Check, s", "Peak MB"]);
    for (example, verdict) in [
        ("knock", "anomalies"),
        ("knock-repaired", "clean"),
        ("digest", "inconclusive"),
    ] {
        let check = expecting(measure("check", example, &[])?, verdict)?;
        table.row(
            &format!("`{example}`: {verdict}"),
            vec![check.seconds, check.megabytes],
        );
    }
    Ok(())
}
