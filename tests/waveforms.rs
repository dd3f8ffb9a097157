//! `run --vcd`.

use crate::scratch::{HALT, Scratch, program};
use std::collections::BTreeMap;
use vcd::{Command, Parser};

/// Each signal's changes, as nanoseconds and a decimal number, `x` or `z`, under `group.name`.
type Dump = BTreeMap<String, Vec<(u64, String)>>;

fn dump(scratch: &Scratch, line: &str) -> (Dump, serde_json::Value) {
    let result = scratch
        .brownout(&format!("{line} --vcd a.vcd --format json"))
        .json();
    let text = scratch.read("a.vcd");
    let (mut names, mut group, mut now) = (BTreeMap::new(), String::new(), 0);
    let mut dump = Dump::new();
    for command in Parser::new(text.as_bytes()) {
        let (code, value) = match command.unwrap() {
            Command::ScopeDef(_, name) => {
                group = name;
                continue;
            }
            Command::VarDef(_, _, code, name, _) => {
                names.insert(code, format!("{group}.{name}"));
                continue;
            }
            Command::Timestamp(time) => {
                assert!(time >= std::mem::replace(&mut now, time));
                continue;
            }
            Command::ChangeScalar(code, bit) => (code, bit.to_string()),
            Command::ChangeReal(code, volts) => (code, volts.to_string()),
            Command::ChangeVector(code, bits) => {
                let bits = bits.to_string();
                (
                    code,
                    u64::from_str_radix(&bits, 2).map_or(bits, |number| number.to_string()),
                )
            }
            _ => continue,
        };
        let changes = dump.entry(names[&code].clone()).or_default();
        changes.pop_if(|(time, _)| *time == now);
        changes.push((now, value));
    }
    (dump, result)
}

fn values(changes: &[(u64, String)]) -> Vec<&str> {
    changes.iter().map(|(_, value)| value.as_str()).collect()
}

#[test]
fn each_change_comes_at_the_cycle_that_makes_it() {
    // The watchdog and inc take 4 cycles, and each other 3 (SLAU367P, 4.5.1.5): inc &0x5000; clr &0x1c00; clr &PM5CTL0;
    // mov.b #1, &P1OUT; mov.b #1, &P1DIR; clr.b &P1OUT.
    let code = [
        0x5392, 0x5000, 0x4382, 0x1c00, 0x4382, 0x0130, 0x43d2, 0x0202, 0x43d2, 0x0204, 0x43c2,
        0x0202, HALT,
    ];
    let elf = program(&code)
        .data(".persistent", 0x5000, &[7, 0])
        .variable("a b$end", 0x5000, 2);
    let scratch = Scratch::new().with("a.elf", elf.bytes());
    let line =
        "run a.elf --device fr5969 --power at:21 --off-time 5ms --watch 0x5000+2 --watch 0x1c00+2";
    let (dump, _) = dump(&scratch, line);
    // The part takes 1 ms to boot, and runs at 1 MHz.
    let (first, failure, second) = (1000, 1021, 7021);
    let expected = [
        (
            "power.on",
            vec![(0, "1"), (failure, "0"), (failure + 5000, "1")],
        ),
        (
            "power.voltage",
            vec![(0, "3"), (failure, "0"), (failure + 5000, "3")],
        ),
        (
            "power.work",
            vec![(0, "0"), (first, "1"), (failure, "0"), (second, "1")],
        ),
        (
            "variables.a_b_end",
            vec![(0, "7"), (first + 8, "8"), (second + 8, "9")],
        ),
        (
            "pins.P1_0",
            vec![
                (0, "z"),
                (first, "0"),
                (first + 20, "1"),
                (failure, "z"),
                (second, "0"),
                (second + 20, "1"),
                (second + 23, "0"),
            ],
        ),
    ];
    for (name, changes) in expected {
        let microseconds = dump[name]
            .iter()
            .map(|(time, value)| ((time + 500) / 1000, value.as_str()));
        assert_eq!(Vec::from_iter(microseconds), changes, "{name}");
    }
    // Each boot finds garbage there.
    let volatile = values(&dump["variables._0x1c00"]);
    assert_eq!([1, 2, 4].map(|index| volatile[index]), ["0", "x", "0"]);
}

#[test]
fn the_dump_agrees_with_the_result_on_a_capacitor() {
    let line = "run example:resend --power constant:20uW --capacitor 960nF";
    let (dump, result) = dump(&Scratch::new(), line);
    let failures: Vec<_> = dump["power.on"][1..]
        .iter()
        .filter(|(_, level)| level == "0")
        .collect();
    assert!(!failures.is_empty());
    assert_eq!(result["failures"], failures.len());
    let at = |name: &str, moment: u64| {
        dump[name]
            .iter()
            .rfind(|(time, _)| *time <= moment)
            .unwrap()
            .1
            .parse::<f64>()
            .unwrap()
    };
    for &(time, _) in failures {
        assert!((at("power.voltage", time) - 1.8).abs() < 0.01);
    }
    let strobe = dump.keys().find(|name| name.ends_with("_sent")).unwrap();
    let bytes = dump[strobe][1..]
        .iter()
        .map(|&(time, _)| at(strobe.trim_end_matches("_sent"), time) as u8);
    assert_eq!(
        result["output"],
        String::from_utf8(bytes.collect()).unwrap()
    );
}

#[test]
fn a_structure_has_a_signal_for_each_field() {
    let (dump, _) = dump(&Scratch::new(), "run example:counter");
    assert_eq!(
        values(&dump["variables.count"]),
        Vec::from_iter((0..=10).map(|n| n.to_string()))
    );
    let (dump, _) = self::dump(&Scratch::new(), "run example:journal");
    assert_eq!(values(&dump["variables.journal_entries_2_channel"]), ["2"]);
}
