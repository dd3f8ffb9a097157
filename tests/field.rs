//! What endless firmware delivers. `beacon` sends for 3 ms at the end of each second since it booted.

use crate::invocation::{brownout, json};
use crate::scratch::{Scratch, program};
use serde_json::Value;

const RADIO: &str = "--config example:beacon";

fn number(value: &Value) -> f64 {
    value
        .as_f64()
        .unwrap_or_else(|| panic!("{value} is no number"))
}

#[test]
fn a_variable_a_pin_and_a_place_count_the_same_packets() {
    let run = json("run example:beacon --for 600.5s --count packets --count P1.0 --count transmit");
    assert_eq!(run["status"], "ok");
    for name in ["packets", "P1.0", "transmit"] {
        let count = &run["counts"][name];
        assert_eq!(count["total"], 600, "{name}");
        assert!((1.0..1.01).contains(&number(&count["longest_gap_seconds"])));
        let history = count["history"].as_array().unwrap();
        assert!((100..=256).contains(&history.len()));
        for point in history {
            assert_eq!(number(&point[0]).floor(), number(&point[1]));
        }
    }
}

#[test]
fn what_a_failure_repeats_counts_once_but_a_pulse_has_been_sent() {
    // Some of these failures come between the end of the first pulse and the first checkpoint.
    let totals = (1_002_900..1_003_300).step_by(20).map(|cycle| {
        let run = json(&format!("run example:beacon --power at:{cycle} --for 3.5s --count packets --count P1.0 --count transmit"));
        ["packets", "transmit", "P1.0"].map(|name| run["counts"][name]["total"].as_u64().unwrap())
    });
    let totals = std::collections::BTreeSet::from_iter(totals);
    assert_eq!(Vec::from_iter(totals), [[2, 2, 2], [2, 2, 3], [3, 3, 3]]);
}

#[test]
fn a_requirement_that_is_missed_is_a_finding() {
    let line = |command, least| {
        format!(
            "{command} example:beacon --strategy manual --power continuous --for 10.5s --require 'packets>={least}'"
        )
    };
    for (command, phrase) in [
        ("run", "`packets` reached 10, and 11 are required"),
        ("compare", "20 below --require"),
    ] {
        brownout(&line(command, 10)).exits(0);
        brownout(&line(command, 11)).exits(1).prints(&[phrase]);
    }
    brownout("run example:beacon --for 1s --require packets").is_refused(&["'packets>=50'"]);
    brownout("run example:meter --for 1s --count ring").is_refused(&["--count", "16 bytes"]);
}

#[test]
fn events_are_served_or_missed() {
    // The pin rises at 0.25 s, 0.75 s and so on, so only every second event is the last before a packet.
    let config = "inputs.'P1.1' = { values = [0, 1], period = '250ms' }";
    let scratch = Scratch::new().with("a.toml", config);
    let run = scratch
        .brownout("run example:beacon --config a.toml --for 10.1s --count packets --format json")
        .json();
    let events = &run["counts"]["packets"]["events"]["P1.1"];
    assert_eq!(
        (number(&events["served"]), number(&events["missed"])),
        (10.0, 10.0)
    );
    assert!((0.253..0.255).contains(&number(&events["mean_latency_seconds"])));
}

#[test]
fn a_run_lasts_its_time_through_an_outage() {
    // 1 mF takes 45 s to reach 3 V on 100 uW.
    let run =
        json("run example:beacon --for 10s --power constant:100uW --capacitor 1mF --count packets");
    assert_eq!(
        (&run["outcome"], number(&run["time_seconds"]["off"])),
        (&"completed".into(), 10.0)
    );
    assert_eq!(
        number(&run["counts"]["packets"]["longest_gap_seconds"]),
        10.0
    );
}

#[test]
fn the_smallest_capacitor_holds_one_packet() {
    let size = format!("size example:beacon {RADIO} --power constant:500uW --for 20s");
    // 10 mA for 3 ms is 30 uC, which 16.7 uF gives between 3.6 V and 1.8 V.
    let smallest = number(&json(&format!("{size} --require 'packets>=15'"))["smallest_farads"]);
    assert!((16.4e-6..17.4e-6).contains(&smallest), "{smallest}");
    brownout(&size).is_refused(&["--require"]);
    brownout(&format!("{size} --require 'packets>=25'"))
        .exits(1)
        .prints(&["even on continuous power"]);
}

#[test]
fn the_smallest_panel_is_in_inverse_proportion_to_the_light() {
    let smallest = |light: u32| {
        let scratch = Scratch::new().with(
            "sun.csv",
            format!("t [s],G [W/m2]\n0,{light}\n60,{light}\n"),
        );
        let line = "size example:beacon --find panel --power trace:sun.csv --trace-panel-efficiency 10% --for 20s --require 'packets>=18' --format json";
        number(&scratch.brownout(line).json()["smallest_panel_cm2"])
    };
    assert!((smallest(10) / smallest(40) - 4.0).abs() < 0.1);
    brownout("size example:crc --find panel --power constant:1mW").is_refused(&["irradiance"]);
}

#[test]
fn the_default_supply_outlasts_a_sleep_and_the_count_ranks() {
    let table = json(
        "compare example:beacon --strategy manual,quickrecall --for 30s --count packets --runs 3",
    );
    let rows = table["rows"].as_array().unwrap();
    let mean = |row: &Value| number(&row["counts"]["packets"]["mean"]);
    for row in rows {
        assert!(mean(row) > 15.0 && number(&row["failures"]) > 0.0, "{row}");
        let better = rows.iter().filter(|other| mean(other) > mean(row)).count();
        assert_eq!(
            (&row["rank"], &row["overhead"]),
            (&(better + 1).into(), &Value::Null),
            "{row}"
        );
    }
}

#[test]
fn a_table_with_no_finisher_says_why() {
    brownout("compare example:no-progress --strategy manual,dino --power every:2000 --runs 2")
        .exits(3)
        .prints(&["note: ", "no progress: "]);
}

#[test]
fn each_seed_has_its_own_offset_and_each_trace_its_own_unit() {
    let scratch = Scratch::new()
        .with("a.csv", "t [s],P\n0,200\n5,0\n")
        .with("b.csv", "t [s],P\n0,0.2\n5,0\n");
    let seconds = |more: &str| {
        let line = format!(
            "compare example:crc --strategy manual --runs 5 --power trace:a.csv,unit=uW,trace:b.csv,unit=mW {more} --format json"
        );
        let rows = scratch.brownout(&line).json()["rows"].clone();
        [0, 1].map(|row| ["low", "high"].map(|end| number(&rows[row]["seconds"][end])))
    };
    let [a, b] = seconds("");
    assert!(
        a[1] - a[0] > 1.0 && (a[1] - b[1]).abs() < 1e-3,
        "{a:?} {b:?}"
    );
    let [[low, high], _] = seconds("--trace-offset 0s");
    assert_eq!(low, high);
}

#[test]
fn an_input_keeps_its_times_and_needs_volts() {
    let run = |csv: &str| {
        let scratch = Scratch::new()
            .with("in.csv", csv)
            .with("a.toml", "inputs.'adc.3'.csv = 'in.csv'");
        scratch.brownout("run example:adc-log --config a.toml --watch samples --format json")
    };
    let samples = |csv| run(csv).json()["watched"].clone();
    let late = samples("t [ms],u [V]\n0,0.4\n100,2.2\n");
    assert_eq!(samples("t [us],u [mV]\n99900,400\n100000,2200\n"), late);
    assert_ne!(samples("t [us],u [mV]\n0,400\n100,2200\n"), late);
    run("t [ms],light [lux]\n0,1\n1,2\n").is_refused(&["lux", "volts"]);
    run("t [ms],u [V]\n-1,1\n1,2\n").is_refused(&["below 0"]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_report_is_printed_though_a_side_file_cannot_be_written() {
    let run = brownout("run example:crc --vcd /dev/full")
        .exits(2)
        .prints(&["verdict"]);
    assert!(run.stderr.contains("/dev/full"), "{run}");
}

#[test]
fn the_pages_plot_counts() {
    for (line, title) in [
        ("run example:beacon --power constant:500uW", "Counts"),
        (
            "size example:beacon --power constant:500uW --require 'packets>=3'",
            "Counts against size",
        ),
        (
            "compare example:beacon --strategy manual --runs 2 --power constant:500uW --sweep capacitor=10uF,1mF",
            "packets in a run",
        ),
    ] {
        brownout(&format!("{line} --for 5s --count packets --format html"))
            .prints(&[title, "<svg"]);
    }
}

/// `P1DIR = 1; P1OUT = 0; PM5CTL0 = 0;`, and then `code`, with a word `n` in SRAM.
fn with_pin(code: &[u16]) -> Scratch {
    let set_up = [0x43d2, 0x204, 0x43c2, 0x202, 0x4382, 0x130];
    let elf = program(&[&set_up, code].concat())
        .reserve(".bss", 0x1c00, 2)
        .variable("n", 0x1c00, 2);
    Scratch::new().with("a.elf", elf.bytes())
}

#[test]
fn firmware_that_keeps_nothing_is_not_accused_and_garbage_is_not_counted() {
    // for (;;) { P1OUT ^= 1; n++; }
    let folder = with_pin(&[0xe3d2, 0x202, 0x5392, 0x1c00, 0x3ffb]);
    let run = folder.brownout("run a.elf --power every:2000 --off-time 1ms --for 100ms --count n --count P1.0 --format json").json();
    assert_eq!(run["anomalies"], serde_json::json!([]));
    let [steps, pulses] = ["n", "P1.0"].map(|name| number(&run["counts"][name]["total"]));
    assert!(pulses > 1000.0 && steps <= 2.1 * pulses, "{steps} {pulses}");
}

#[test]
fn a_run_lasts_its_time_after_the_last_event() {
    // while (!(P1IN & 2)); P1OUT = 1; while (P1IN & 2); P1OUT = 0; and again.
    let polling = [
        0xb3e2, 0x200, 0x27fd, 0x43d2, 0x202, 0xb3e2, 0x200, 0x23fd, 0x43c2, 0x202, 0x3ff5,
    ];
    let config = "inputs.'P1.1' = { values = [0, 1, 0, 1, 0], period = '10ms', repeat = false }";
    let folder = with_pin(&polling).with("a.toml", config);
    let run = folder
        .brownout("run a.elf --config a.toml --for 1s --count P1.0 --format json")
        .exits(0)
        .json();
    assert_eq!(run["counts"]["P1.0"]["total"], 2);
    assert!((number(&run["counts"]["P1.0"]["longest_gap_seconds"]) - 0.96).abs() < 1e-3);
}

#[test]
fn firmware_that_is_idle_after_the_last_event_is_not_stalled() {
    // P1IE = 2; and then LPM3 with interrupts on. The pin only ever falls.
    let config = "inputs.'P1.1' = { values = [1, 0], period = '1ms', repeat = false }";
    let folder = with_pin(&[
        0x43c2, 0x218, 0x43c2, 0x21c, 0x43e2, 0x21a, 0xd032, 0xd8, 0x3ffd,
    ])
    .with("a.toml", config);
    let line =
        "run a.elf --config a.toml --for 2s --power every:20000 --strategy periodic --format json";
    let run = folder.brownout(line).json();
    assert_eq!(
        (&run["outcome"], &run["anomalies"]),
        (&"completed".into(), &serde_json::json!([]))
    );
}

#[test]
fn a_replay_keeps_the_options_of_its_trace() {
    let scratch = Scratch::new().with("a.csv", "t [s],P\n0,20\n5,20\n");
    let run =
        scratch.brownout("run example:no-progress --capacitor 1uF --power trace:a.csv,unit=uW");
    run.exits(1).prints(&["--power 'trace:a.csv,unit=uW'"]);
    scratch
        .brownout("run example:crc --power trace:a.csv,units=uW")
        .is_refused(&["units", "unit"]);
}

#[test]
fn a_size_whose_result_cannot_be_judged_is_no_verdict() {
    // It pulses P1.0 at each boot, and then waits longer than a charge lasts before its main loop.
    let start = [
        0xc392, 0x0130, 0x43c2, 0x0202, 0xd3d2, 0x0204, 0xd3d2, 0x0202, 0xc3d2, 0x0202,
    ];
    let code = [
        &start[..],
        &[0x430f, 0x831f, 0x23fe, 0xe3d2, 0x0202, 0x3ffd],
    ]
    .concat();
    Scratch::new()
        .with("a.elf", crate::scratch::program(&code).bytes())
        .brownout("size a.elf --device fr5969 --for 250ms --require P1.0>=3 --power constant:100uW --min-capacitor 1uF --max-capacitor 1uF")
        .exits(3)
        .prints(&["whether its result is right is not known"]);
}
