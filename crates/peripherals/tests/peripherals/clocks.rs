//! The clock systems, and time.

use crate::board::{Board, assert_near, log_of};
use brownout_isa::Width;
use brownout_peripherals::ResetCause;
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
        let board = Board::new(&format!("CSCTL0 = a500; {setting}; TA0CTL = 124")).finish();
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
    let board = Board::new("TA0CCR0 = 7fff; TA0CCTL0 = 10; TA0CTL = 114; repeat 3600; sr d8; end; TA0CTL = 0; on ffea; wake").finish();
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

#[test]
fn the_oscillator_fault_can_be_cleared() {
    assert_eq!(
        log_of("log SFRIFG1; CSCTL0 = a500; CSCTL5 clear 3; SFRIFG1 clear 2; log SFRIFG1"),
        [0x82, 0x80]
    );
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
        [hertz(""), hertz("CSCTL2 = f3")],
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
