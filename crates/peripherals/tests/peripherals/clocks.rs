//! The clock systems, and time.

use crate::board::{Board, CRYSTAL, assert_near, log_of};
use brownout_isa::Width;
use brownout_machine::Stop;
use brownout_peripherals::{Caveat, ResetCause};
use brownout_units::{Address, Cycles, Time};

const RATES: [(&str, f64); 6] = [
    ("", 1e6),
    ("CSCTL3 = 0", 8e6),
    ("CSCTL1 = 48; CSCTL3 = 0", 16e6),
    ("CSCTL1 = 2; CSCTL3 = 1", 2.667e6 / 2.0),
    ("CSCTL2 = 34; CSCTL3 = 0", 4.8e6),
    ("CSCTL2 = 31; CSCTL3 = 0", 9400.0),
];

#[test]
fn aclk_counts_32768_a_second_at_any_mclk() {
    for (setting, hertz) in RATES {
        let board = Board::new(&format!(
            "FRCTL0 = a510; {CRYSTAL}; {setting}; TA0CTL = 124"
        ))
        .finish();
        let (peripherals, now) = (board.machine.peripherals(), board.machine.now());
        let later = now + Cycles(hertz as u64);
        assert_near(
            (peripherals.time_at(later) - board.time()).seconds(),
            1.0,
            1e-9,
        );
        let count = |at| peripherals.peek(Address(0x350), Width::Word, at);
        assert_eq!(count(later) - count(now), 32_768, "{setting}");
    }
}

#[test]
fn an_hour_of_sleep_has_3600_wake_ups() {
    let board = Board::new(&format!("{CRYSTAL}; TA0CCR0 = 7fff; TA0CCTL0 = 10; TA0CTL = 114; repeat 3600; sr d8; end; TA0CTL = 0; on ffea; wake")).finish();
    assert_near(board.time().seconds(), 3600.0, 1e-4);
    assert!(board.machine.instructions() < 3600 * 10);
}

#[test]
fn a_change_of_mclk_leaves_earlier_time_alone() {
    let board = Board::new("delay 30000; CSCTL0 = a500; CSCTL3 = 0; delay 24000").finish();
    assert_near(board.time().seconds(), 0.033, 5e-5);
}

#[test]
fn clock_registers_need_their_key() {
    assert_eq!(
        log_of(
            "log CSCTL0; CSCTL3 = 0; log CSCTL3; CSCTL0.h = a5; CSCTL3 = 11; CSCTL0.h = 0; CSCTL3 = 0; log CSCTL3"
        ),
        [0x9600, 0x33, 0x11]
    );
    assert_eq!(
        Board::new("CSCTL0 = 1200; on fffe; WDTCTL = 5a80")
            .finish()
            .causes(),
        [ResetCause::ClockKey]
    );
}

const CLEAR_FAULT: &str = "CSCTL0 = a500; CSCTL5 clear 3; SFRIFG1 clear 2; log SFRIFG1";

#[test]
fn the_crystal_s_fault_lasts_until_it_has_its_pin_and_a_second_has_passed() {
    let wait = "repeat 10; delay 90000; end";
    assert_eq!(log_of(&format!("{wait}; {wait}; {CLEAR_FAULT}")), [0x82]);
    assert_eq!(
        log_of(&format!(
            "PJSEL0 = 10; {wait}; {CLEAR_FAULT}; {wait}; log SFRIFG1; {CLEAR_FAULT}"
        )),
        [0x82, 0x82, 0x80]
    );
    assert_eq!(
        log_of(&format!("CSCTL0 = a500; CSCTL2 = 133; {CLEAR_FAULT}")),
        [0x80]
    );
}

#[test]
fn aclk_has_its_fail_safe_source_until_the_fault_is_cleared() {
    let period = |device, start: &str| {
        let script = format!(
            "{start}; TA1CTL = 224; TA0CCR0 = 64; TA0CTL = 114; until TA0CCTL0 1; log TA1R"
        );
        *Board::on(device, &script).finish().log().last().unwrap()
    };
    assert_near(period("fr5969", ""), 1e8 / 37_500.0, 40.0);
    assert_near(
        period("fr5969", "PJSEL0 = 10; CSCTL0 = a500; CSCTL4 set 10"),
        1e8 / 37_500.0,
        40.0,
    );
    assert_near(period("fr5969", CRYSTAL), 1e8 / 32_768.0, 40.0);
    assert_near(period("fr5739", ""), 1e8 / 8_300.0, 130.0);
}

#[test]
fn a_fast_crystal_that_the_board_lacks_is_named_and_keeps_its_fault() {
    let board = Board::new("CSCTL0 = a500; CSCTL2 = 153; CSCTL5 = 0; log CSCTL5").finish();
    assert_eq!(board.log(), [2]);
    assert!(
        board
            .machine
            .peripherals()
            .unmodelled()
            .contains(&"CSCTL2".into())
    );
}

#[test]
fn smclk_stops_if_it_is_off_and_requests_are_forbidden() {
    let counts = |setting| {
        log_of(&format!(
            "CSCTL0 = a500; CSCTL4 set 2; {setting}; TA0CTL = 224; delay 300; log TA0R"
        ))[0]
            > 0
    };
    assert_eq!([counts(""), counts("CSCTL6 clear 4")], [true, false]);
}

#[test]
fn a_clock_above_the_part_s_limit_is_noted() {
    let caveats = |range| {
        Board::new(&format!(
            "FRCTL0 = a520; CSCTL0 = a500; CSCTL1 = {range}; CSCTL3 = 0"
        ))
        .finish()
        .caveats()
    };
    assert_eq!(
        [caveats("48"), caveats("4c")],
        [vec![], vec![Caveat::ClockRate]]
    );
}

#[test]
fn the_locked_tap_falls_as_the_trim_rises_and_crosses_the_middle() {
    let trims = (0..8).map(|trim| format!("CSCTL1 = {:x}; log CSCTL0", 0x86 | trim << 4));
    let taps = Board::on(
        "fr2433",
        &format!(
            "FRCTL0 = a510; CSCTL2 = f3; {}",
            Vec::from_iter(trims).join("; ")
        ),
    )
    .finish()
    .log();
    assert!(
        taps.is_sorted_by(|a, b| a >= b) && taps[1] > 256 && taps[6] < 256,
        "{taps:?}"
    );
}

#[test]
fn a_target_beyond_the_dco_s_range_is_flagged_and_not_reached() {
    let board = Board::on("fr2433", "CSCTL2 = f3; log CSCTL7").finish();
    assert_eq!(board.log()[0] & 0x301, 0x301);
    assert!(board.machine.peripherals().mclk_hertz() < 4.25e6);
}

#[test]
fn the_fll_multiplies_the_reference() {
    let hertz = |script| {
        Board::on("fr2433", script)
            .finish()
            .machine
            .peripherals()
            .mclk_hertz()
    };
    assert_eq!(
        [hertz(""), hertz("CSCTL1 = 6; CSCTL2 = f3")],
        [1_048_576.0, 244.0 * 32_768.0]
    );
}

#[test]
fn the_calibrated_settings_of_the_dco_give_their_rates() {
    for (address, megahertz) in [(0x10f8, 16.0), (0x10fa, 12.0), (0x10fc, 8.0), (0x10fe, 1.0)] {
        let [tap, range] = Board::on("g2553", "").word(address).to_le_bytes();
        let board = Board::on("g2553", &format!("BCSCTL1 = {range:x}; DCOCTL = {tap:x}")).finish();
        assert_near(
            board.machine.peripherals().mclk_hertz() / 1e6,
            megahertz,
            megahertz / 100.0,
        );
    }
}

#[test]
fn lpm3_stops_smclk_on_the_older_families() {
    let script = |sleep| {
        format!(
            "TA0CCR0 = 147; TA0CCTL0 = 10; TA0CTL = 114; TA1CTL = 224; sr {sleep}; log TA1R; TA0CTL = 0; on fff2; wake"
        )
    };
    let [lpm0, lpm3] = ["18", "d8"].map(|sleep| Board::on("g2553", &script(sleep)).finish());
    assert!(lpm0.time() > Time(10_000_000) && lpm0.log()[0] > 10_000);
    assert!(lpm3.log()[0] < 50);
}

#[test]
fn a_wait_for_the_crystal_takes_as_long_whether_its_turns_are_stepped_or_passed_over() {
    let wait = || {
        Board::new(
            "PJSEL0 = 10; CSCTL0 = a500; CSCTL3 = 35; retry; CSCTL5 clear 1; SFRIFG1 clear 2; while SFRIFG1 2",
        )
    };
    let (passed, mut stepped) = (wait().finish(), wait());
    while stepped.run_for(1) == Stop::Paused {}
    assert_near(passed.time().seconds(), 1.0, 1e-3);
    assert_eq!(
        (passed.machine.now(), passed.machine.instructions()),
        (stepped.machine.now(), stepped.machine.instructions())
    );
    assert!(
        passed.machine.peripherals().interactions() < 100
            && stepped.machine.peripherals().interactions() > 50_000
    );
}
