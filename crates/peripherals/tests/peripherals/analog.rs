//! The reference, the converter and the comparator.

use crate::board::{Board, assert_near, log_of};
use brownout_machine::Stop;
use brownout_units::{Cycles, Volts};

const CONVERT: &str = "ADC12CTL0 set 3; while ADC12CTL1 1; log ADC12MEM0";
const ADC: &str = "ADC12CTL0 = 10; ADC12CTL1 = 200";
const HALF_SUPPLY: &str = "REFCTL0 = 11; until REFCTL0 1000; ADC12CTL3 = 40";

impl Board {
    fn window(&self) -> (f64, f64) {
        let (low, high) = self.machine.peripherals().supply_window(&self.world);
        (low.0, high.0)
    }

    fn supply(&mut self, volts: f64) {
        let now = self.machine.now();
        self.world.set_supply(Volts(volts));
        self.machine
            .peripherals_mut()
            .supply_changed(now, &mut self.world);
    }
}

#[test]
fn the_reference_settles_in_75_microseconds() {
    let log = log_of("TA0CTL = 224; REFCTL0 = 1; until REFCTL0 1000; log TA0R");
    assert_near(log[0], 75.0 + 12.0, 8.0);
}

#[test]
fn a_code_is_the_input_over_the_reference() {
    let code = |setting: &str| {
        Board::new(&format!("{ADC}; {setting}; {CONVERT}"))
            .given(r#""adc.3" = { value = 1.5 }"#)
            .finish()
            .log()[0]
    };
    assert_eq!(code("ADC12MCTL0 = 3"), 2048);
    assert_eq!(code("ADC12MCTL0 = 3; ADC12CTL2 = 0"), 128);
    assert_eq!(code("ADC12MCTL0 = 103; REFCTL0 = 1"), 4095);
    assert_eq!(
        code("ADC12MCTL0 = 103; REFCTL0 = 11; ADC12CTL2 = 28"),
        0x4000
    );
    assert_eq!(code(&format!("{HALF_SUPPLY}; ADC12MCTL0 = 11f")), 3072);
    assert_eq!(code(&format!("{HALF_SUPPLY}; ADC12MCTL0 = 1f")), 2048);
}

#[test]
fn the_temperature_is_25_degrees_by_the_calibration_values() {
    let board = Board::new(&format!(
        "{ADC}; REFCTL0 = 1; ADC12CTL3 = 80; ADC12MCTL0 = 11e; {CONVERT}"
    ))
    .finish();
    let [code, at_30, at_85] =
        [board.log()[0], board.word(0x1a1a), board.word(0x1a1c)].map(f64::from);
    assert_near(30.0 + (code - at_30) * 55.0 / (at_85 - at_30), 25.0, 0.2);
}

#[test]
fn a_conversion_takes_its_sampling_time_and_14_clocks() {
    let log = log_of(
        "TA0CTL = 224; ADC12IER0 = 1; ADC12CTL1 = 21c; ADC12CTL0 = 493; sr 18; sr 18; ADC12CTL0 = 0; ADC12IER0 = 0; on ffec; log TA0R; log ADC12MEM0; wake",
    );
    assert_eq!(log[2] - log[0], 64 + 14);
}

#[test]
fn a_sequence_interrupts_at_its_end() {
    let script = "ADC12CTL1 = 202; ADC12MCTL0 = 3; ADC12MCTL1 = 84; ADC12IER0 = 2; ADC12CTL0 = 93; sr 18; on ffec; log ADC12IV; log ADC12MEM0; log ADC12MEM1; log ADC12IFGR0";
    assert_eq!(
        Board::new(script)
            .given("\"adc.3\" = { value = 0.75 }\n\"adc.4\" = { value = 2.25 }")
            .finish()
            .log(),
        [0xe, 1024, 3072, 0]
    );
}

#[test]
fn a_timer_triggers_conversions_that_dma_collects() {
    let dma = "DMACTL0 = 1a; DMA0SA = 860; DMA0DA = 5000; DMA0SZ = 3; DMA0CTL = c10";
    let adc = "ADC12CTL1 = 604; ADC12MCTL0 = 3; ADC12CTL0 = 12; TA0CCR0 = 3e7; TA0CCR1 = 1f4; TA0CCTL1 = 60; TA0CTL = 214";
    let board = Board::new(&format!(
        "{dma}; {adc}; until DMA0CTL 8; log 5000; log 5002; log 5004"
    ));
    let board = board
        .given(r#""adc.3" = { values = [0.75, 1.5, 2.25] }"#)
        .finish();
    assert_eq!(board.log(), [1024, 2048, 3072]);
    assert_near(board.time().seconds(), 0.0026, 1e-4);
}

#[test]
fn a_window_on_the_supply_needs_no_polling() {
    let mut board = Board::new(&format!(
        "{HALF_SUPPLY}; ADC12MCTL0 = 411f; ADC12LO = a00; ADC12IER2 = 4; ADC12CTL1 = 204; ADC12CTL0 = 93; sr 18; on ffec; log ADC12IV; log ADC12MEM0; ADC12CTL0 = 0; ADC12IER2 = 0"
    ));
    board.machine.peripherals_mut().let_supply_vary();
    assert_eq!(board.run_for(1_000_000), Stop::Paused);
    assert_eq!(board.machine.peripherals().next_event(), Cycles::NEVER);
    while board.log().is_empty() {
        board.supply(board.window().0);
        board.run_for(200);
    }
    assert_eq!(board.log(), [8, 0x9ff]);
    assert_near(board.world.supply().0, 2.5, 0.001);
}

#[test]
fn the_comparator_has_hysteresis_between_its_two_taps() {
    // Half the supply, against 24/32 of 2 V while the output is low and 16/32 while it is high.
    let script = "CECTL0 = 8c; CECTL2 = 4fb7; CECTL1 = 400; CEINT = 300; sr f8; on fff8; log CEIV";
    let mut board = Board::new(script).given(r#""comparator.12" = { share = 0.5 }"#);
    board.world.set_supply(Volts(2.5));
    board.machine.peripherals_mut().let_supply_vary();
    assert_eq!(board.run_for(1000), Stop::Paused);
    assert_eq!(board.window().0, f64::NEG_INFINITY);
    assert_near(board.window().1, 3.0, 1e-5);
    board.supply(board.window().1);
    board.run_for(1000);
    assert_near(board.window().0, 2.0, 1e-5);
    board.supply(board.window().0);
    board.run_for(1000);
    assert_eq!(board.log(), [2, 4]);
}

#[test]
fn the_comparator_follows_an_input_over_time() {
    let board = Board::new("CECTL0 = 81; CECTL2 = 6f; CECTL1 = 400; until CECTL1 1; CECTL1 = 0");
    let board = board
        .given(r#""comparator.1" = { values = [1.0, 1.4, 1.6], period = "1ms" }"#)
        .finish();
    assert_near(board.time().seconds(), 0.002, 3e-5);
}

#[test]
fn the_set_up_is_locked_while_enc_is_set() {
    let board = Board::new("ADC12MCTL0 = 1; ADC12CTL0 = 12; ADC12MCTL0 = 2; log ADC12MCTL0; ADC12CTL0 = 10; ADC12MCTL0 = 3; log ADC12MCTL0").finish();
    assert_eq!(
        (board.log(), board.caveats()),
        (
            vec![1, 3],
            vec![brownout_peripherals::Caveat::ConverterLocked]
        )
    );
}

#[test]
fn a_differential_input_and_a_reference_from_outside_follow_the_guide_s_formulas() {
    let inputs = String::from_iter(
        [0.5, 2.5, 1.0, 1.75]
            .iter()
            .enumerate()
            .map(|(n, volts)| format!("\"adc.{n}\" = {{ values = [{volts}] }}\n")),
    );
    for (slot, code) in [("2002", 2048 - 512), ("402", 1638), ("e02", 1024)] {
        let script = format!(
            "ADC12MCTL0 = {slot}; ADC12CTL1 = 200; ADC12CTL0 = 13; until ADC12IFGR0 1; log ADC12MEM0"
        );
        assert_eq!(
            Board::new(&script).given(&inputs).finish().log(),
            [code],
            "{slot}"
        );
    }
}

#[test]
fn the_converters_with_one_result_count_a_sequence_down() {
    for (device, adc, resolution, codes) in [
        ("fr2433", "ADC", "10", [512, 256]),
        ("fr2355", "ADC", "20", [2048, 1024]),
        ("fr5739", "ADC10", "10", [512, 256]),
    ] {
        let next = format!("{adc}CTL0 set 3; until {adc}IFG 1; log {adc}MEM0");
        let board = Board::on(
            device,
            &format!(
                "{adc}CTL0 = 10; {adc}CTL1 = 202; {adc}CTL2 = {resolution}; {adc}MCTL0 = 1; {next}; {next}"
            ),
        );
        assert_eq!(
            board
                .given("\"adc.1\" = { values = [1.5] }\n\"adc.0\" = { values = [0.75] }")
                .finish()
                .log(),
            codes,
            "{device}"
        );
    }
}

#[test]
fn an_fr2433_measures_its_supply_by_converting_its_reference() {
    let script = "PMMCTL0.h = a5; PMMCTL2 = 1; until PMMCTL2 1000; ADCCTL1 = 200; ADCMCTL0 = d; ADCCTL0 = 13; until ADCIFG 1; log ADCMEM0";
    let mut board = Board::on("fr2433", script);
    board.world.set_supply(brownout_units::Volts(2.0));
    let board = board.finish();
    assert_eq!(board.log(), [768]);
    assert!(board.machine.peripherals().converts_supply());
}

#[test]
fn the_fr5739_s_comparator_has_a_reference_of_1_5_volts_and_drives_its_pin() {
    for (volts, level) in [(1.4, 0), (1.6, 2)] {
        let board = Board::on(
            "fr5739",
            "P1DIR = 2; P1SEL1 = 2; CDCTL0 = 80; CDCTL2 = 20e0; CDCTL1 = 400; log P1IN",
        );
        assert_eq!(
            board
                .given(&format!("\"comparator.0\" = {{ values = [{volts}] }}"))
                .finish()
                .log(),
            [level]
        );
    }
}

#[test]
fn the_converter_is_midway_between_two_conversions_of_a_sequence() {
    let start =
        "ADC12CTL1 = 202; ADC12MCTL0 = 3; ADC12MCTL1 = 84; ADC12CTL0 = 13; until ADC12IFGR0 1";
    for (rest, expected) in [("", true), ("; ADC12CTL0 set 1; until ADC12IFGR0 2", false)] {
        let board = Board::new(&format!("{start}{rest}")).finish();
        assert_eq!(board.machine.peripherals().is_midway(), expected, "{rest}");
    }
}
