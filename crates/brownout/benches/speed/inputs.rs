//! What following and varying inputs adds to a check.

use crate::Result;
use crate::bench::Bench;
use crate::table::Table;

const RANDOM: &str = "random = [0.5, 2.5]";

/// A name, an example, and what the config says of `adc.3`.
const CASES: &[(&str, &str, &str)] = &[
    ("Never read", "crc", RANDOM),
    ("Logged", "adc-log", RANDOM),
    (
        "Logged, over time",
        "adc-log",
        "random = [0.5, 2.5]\nperiod = \"1ms\"",
    ),
    (
        "Logged, with a policy",
        "adc-log",
        "random = [0.5, 2.5]\npolicy = \"most-recent\"",
    ),
    ("Branched on", "two-flags-repaired", RANDOM),
];

pub fn section(bench: &Bench) -> Result {
    let mut table = Table::new("Input", &["No inputs, ms", "With it, ms", "Ratio"]);
    for (name, example, input) in CASES {
        let milliseconds = |config: String| -> Result<f64> {
            let config = bench.file("inputs.toml", config)?.display().to_string();
            let options = ["--config", &config, "--jobs", "1"];
            let check = bench.brownout("check", format!("example:{example}"), &options)?;
            match check.json()?["verdict"] == "anomalies" {
                false => Ok(check.seconds * 1e3),
                true => Err(format!("{example} has an anomaly").into()),
            }
        };
        let without = milliseconds(String::new())?;
        let with = milliseconds(format!("[inputs.\"adc.3\"]\n{input}"))?;
        table.row(name, vec![without, with, with / without]);
    }
    Ok(())
}
