use crate::{assert_near, parse};
use brownout_units::{Address, Cycles, Farads, Ohms, Time};
use brownout_world::{Garbage, Power, Schedule};

#[test]
fn quantities_need_a_unit_that_fits() {
    assert_eq!(parse::<Farads>("4.7 µF"), Farads(4.7e-6));
    assert_eq!(parse::<Ohms>("30k"), Ohms(30e3));
    assert_eq!(parse::<Time>("50ms"), Time(50_000_000));
    for text in ["10", "10uW", "-1uF", "4,7uF", "1e999F", ""] {
        assert!(text.parse::<Farads>().is_err(), "{text}");
    }
}

#[test]
fn a_quantity_with_all_the_digits_of_a_float_reads_back_the_same() {
    let found_by_fuzzing = parse::<Ohms>("444444444222222222221");
    let sevenths = (1..2000).map(|n| Ohms(f64::from(n) / 7e7));
    for value in sevenths.chain([found_by_fuzzing]) {
        assert_eq!(parse::<Ohms>(&value.to_string()), value);
    }
}

#[test]
fn a_supply_is_written_as_it_is_read() {
    for text in [
        "continuous",
        "every:5",
        "random:2..9",
        "at:3,8",
        "constant:200uW",
        "trace:a:b",
    ] {
        assert_eq!(parse::<Power>(text).to_string(), text);
    }
    for text in [
        "every:0",
        "random:9..2",
        "at:8,3",
        "trace:",
        "constant:200",
        "solar",
    ] {
        assert!(text.parse::<Power>().is_err(), "{text}");
    }
}

#[test]
fn random_charges_have_the_stated_mean() {
    for text in ["random:10..30", "poisson:20"] {
        let mut schedule = Schedule::new(&parse(text), 1);
        let end = (0..50_000).fold(Cycles::ZERO, |now, _| schedule.next_failure(now));
        assert_near(end.0 as f64, 1e6, 0.015);
    }
}

#[test]
fn listed_failures_count_from_the_first_boot() {
    let mut schedule = Schedule::new(&parse("at:0,8"), 1);
    let failures = [0, 0, 8].map(|now| schedule.next_failure(Cycles(now)));
    assert_eq!(failures, [Cycles(0), Cycles(8), Cycles::NEVER]);
}

#[test]
fn garbage_depends_on_the_location_and_not_on_how_it_is_filled() {
    let (garbage, mut whole) = (Garbage::new(1, 2), [0; 40]);
    garbage.fill(Address(0), &mut whole);
    for (start, length) in (0..20).flat_map(|start| (0..20).map(move |length| (start, length))) {
        let mut part = vec![0; length];
        garbage.fill(Address(start as u32), &mut part);
        assert_eq!(part, whole[start..][..length]);
    }
    assert_ne!(garbage.register(4), Garbage::new(1, 3).register(4));
}
