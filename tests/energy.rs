//! Capacitors, harvest traces and `size`, from the command line.

use crate::invocation::{brownout, json};
use crate::scratch::Scratch;
use serde_json::Value;
use std::path::PathBuf;

#[track_caller]
fn assert_balanced(result: &Value) {
    let [harvested, consumed, lost, stored] = ["harvested", "consumed", "lost", "stored"]
        .map(|part| result["energy_joules"][part].as_f64().unwrap());
    assert!(
        consumed > 0.0 && (consumed + lost + stored - harvested).abs() < 1e-6 * harvested,
        "{result}"
    );
}

#[test]
fn a_run_on_a_capacitor_shows_energy_by_cause_and_by_function() {
    let line =
        "run example:crc --power constant:50uW --capacitor 4.7uF --leakage 1uA --efficiency 80%";
    brownout(line).exits(0).prints(&[
        "SLAS704G",
        "  boot",
        "  restore",
        "  workload",
        "leaked",
        "lost in the converter",
    ]);
    let result = json(line);
    assert_balanced(&result);
    let seconds = result["time_seconds"]["total"].as_f64().unwrap();
    let harvested = result["energy_joules"]["harvested"].as_f64().unwrap();
    assert!((harvested / seconds / 50e-6 - 1.0).abs() < 1e-6);
}

#[test]
fn measuring_energy_changes_nothing_else() {
    for power in ["continuous", "random:3000..9000", "at:5000"] {
        let [plain, metered] = ["", "--energy"]
            .map(|flag| json(&format!("run example:sensor-log --power {power} {flag}")));
        for field in ["cycles", "failures", "output", "time_seconds", "watched"] {
            assert_eq!(plain[field], metered[field], "{power}");
        }
        assert_balanced(&metered);
    }
}

#[test]
fn each_kind_of_trace_charges_as_the_constant_power_that_it_equals() {
    let folder = Scratch::new()
        .with("power.csv", "time (s),power (uW)\n0,120\n1,120\n")
        .with("volts.txt", "1.2\n1.2\n")
        .with("sun.csv", "Zeit [min];G [W/m2]\r\n0;-0,5\r\n1;4,0\r\n");
    let seconds = |power: &str| {
        let result = folder.brownout(&format!(
            "run example:counter --format json --power {power}"
        ));
        result.exits(0).json()["time_seconds"]["off"]
            .as_f64()
            .unwrap()
    };
    for power in [
        "constant:120uW",
        "trace:power.csv",
        "trace:volts.txt --trace-unit V --trace-load 12k --trace-period 1ms",
        "trace:sun.csv --trace-panel-cm2 2 --trace-panel-efficiency 15% --trace-offset 1min",
    ] {
        assert!(
            (seconds(power) - 0.5 * 10e-6 * 9.0 / 120e-6).abs() < 1e-6,
            "{power}"
        );
    }
}

#[test]
fn a_bad_circuit_or_trace_is_refused_with_its_cause() {
    let folder = Scratch::new()
        .with("bare.csv", "t [s],p\n0,1\n1,2\n")
        .with("watts.csv", "t [s],p [W]\n0,1\n1,2\n")
        .with("back.csv", "t [s],p [W]\n0,1\n2,1\n1,1\n");
    for (options, phrases) in [
        (
            "run --power trace:bare.csv",
            &["bare.csv", "--trace-unit"][..],
        ),
        ("run --power trace:back.csv", &["line 4", "--trace-period"]),
        (
            "run --power trace:watts.csv --trace-load 30k",
            &["--trace-load", "trace of voltage"],
        ),
        ("run --power trace:absent.csv", &["absent.csv"]),
        (
            "run --power constant:1mW --capacitor 10uA",
            &["--capacitor"],
        ),
        ("run --power constant:1mW --capacitor 0F", &["1pF to 10kF"]),
        ("run --power constant:1mW --on-voltage 1.5V", &["off < on"]),
        (
            "run --power constant:1mW --efficiency 80",
            &["--efficiency", "80%"],
        ),
        ("size", &["--power", "constant:"]),
        (
            "size --power constant:1mW --max-capacitor 1nF",
            &["--min-capacitor"],
        ),
    ] {
        folder
            .brownout(&format!("{options} example:counter"))
            .is_refused(phrases);
    }
}

#[test]
fn a_capacitor_that_nothing_charges_is_pointed_out() {
    brownout("run example:counter --capacitor 1uF")
        .exits(0)
        .prints(&["--capacitor had no effect without --power constant:"]);
}

#[test]
fn size_finds_the_capacitor_that_no_progress_asks_for() {
    let options = "example:crc --strategy none --power constant:1uW";
    brownout(&format!("run {options} --capacitor 2uF"))
        .exits(1)
        .prints(&[
            "from reset to the end of the program",
            "more than the largest charge's",
            "brownout size",
        ]);
    let size = format!("size {options} --min-capacitor 2uF --max-capacitor 22uF");
    let smallest = json(&size)["smallest_farads"].as_f64().unwrap();
    brownout(&format!("run {options} --capacitor {smallest}F")).exits(0);
    brownout(&format!("run {options} --capacitor {}F", smallest * 0.98)).exits(1);
    brownout(&format!("{size} --format csv")).exits(0).prints(&[
        "farads,outcome,",
        "2e-6,no-progress,",
        "2.2e-5,completed,",
    ]);
}

fn published(name: &str) -> PathBuf {
    let shared = std::env::var_os("BROWNOUT_SHARED").expect("BROWNOUT_SHARED is set");
    PathBuf::from(shared).join("traces").join(name)
}

#[test]
#[ignore = "needs BROWNOUT_SHARED"]
fn every_published_harvest_drives_a_run_through_failures() {
    let radio = "--trace-unit V --trace-load 30k --trace-period 1ms";
    for (name, options) in [
        ("mementos_rf_1.txt", radio),
        ("mementos_rf_6.txt", radio),
        (
            "nrel_bms_2023jun.txt",
            "--trace-panel-cm2 1 --trace-panel-efficiency 15%",
        ),
    ] {
        let trace = published(name);
        let result = json(&format!(
            "run example:crc --capacitor 2.2uF --power 'trace:{}' {options}",
            trace.display()
        ));
        assert_eq!(
            (&result["exit_code"], &result["matches_continuous"]),
            (&0.into(), &true.into()),
            "{name}"
        );
        assert_ne!(result["failures"], 0, "{name}");
        assert_balanced(&result);
    }
}

#[test]
#[ignore = "needs BROWNOUT_SHARED"]
fn booting_takes_the_charge_that_was_recorded_on_a_board() {
    let text = std::fs::read_to_string(published("fused_boot_current.csv")).unwrap();
    let numbers: Vec<f64> = text
        .split([',', '\n', '\r'])
        .filter_map(|cell| cell.parse().ok())
        .collect();
    let rows: Vec<_> = numbers.chunks(2).collect();
    let recorded: f64 = rows
        .windows(2)
        .map(|pair| (pair[1][0] - pair[0][0]) * pair[0][1] * 1e-3)
        .sum();
    let result = json("run example:counter --device fr5994 --energy");
    let modelled = result["energy"]["by_cause"]["boot"]["joules"]
        .as_f64()
        .unwrap()
        / 3.0;
    assert!(
        (modelled / recorded - 1.0).abs() < 0.05,
        "{modelled} for {recorded}"
    );
}

#[test]
fn the_bound_on_an_interval_pays_for_leakage() {
    let needs = |leakage: &str| {
        let line = format!(
            "size example:crc --power constant:1mW --max-capacitor 2uF --leakage {leakage} --format json"
        );
        brownout(&line).json()["bound"]["longest"]["needs"].clone()
    };
    let [tight, leaky] = ["0A", "20uA"].map(needs);
    // A boot takes 1 ms, and a cycle 1 us.
    let seconds = 1e-3 + tight["cycles"].as_f64().unwrap() * 1e-6;
    let more = leaky["coulombs"].as_f64().unwrap() - tight["coulombs"].as_f64().unwrap();
    assert!((more / (20e-6 * seconds) - 1.0).abs() < 0.01, "{more}");
}
