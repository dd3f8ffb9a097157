//! Ports.

use crate::board::{Board, assert_near, log_of};

fn edges(board: Board) -> Vec<String> {
    board
        .finish()
        .world
        .edges()
        .iter()
        .map(|edge| format!("{} {}", edge.pin, u8::from(edge.high)))
        .collect()
}

#[test]
fn pins_are_locked_until_locklpm5_is_cleared() {
    let script = "P1DIR = 1; P1OUT = 1; P1OUT = 0; P1OUT = 3";
    assert!(edges(Board::new(script)).is_empty());
    assert_eq!(
        edges(Board::new(&format!("{script}; PM5CTL0 = 0"))),
        ["P1.0 1"]
    );
    assert_eq!(
        edges(Board::on("g2553", script)),
        ["P1.0 1", "P1.0 0", "P1.0 1"]
    );
}

#[test]
fn a_word_reaches_two_ports() {
    assert_eq!(
        edges(Board::new(
            "PM5CTL0 = 0; 204 = ffff; 202 = 8001; 324 = 10; 322 = 10"
        )),
        ["P1.0 1", "P2.7 1", "PJ.4 1"]
    );
    assert_eq!(log_of("P3OUT = 12; P4OUT = 34; log 222"), [0x3412]);
}

#[test]
fn an_input_reads_its_signal_or_its_resistor() {
    let board = Board::new("PM5CTL0 = 0; P1REN = 6; P1OUT = 6; log P1IN")
        .given("\"P1.0\" = { value = 1 }\n\"P1.1\" = { value = 0 }");
    assert_eq!(board.finish().log(), [5]);
}

#[test]
fn the_chosen_edge_interrupts() {
    for (falling, seconds) in [(0, 0.01), (8, 0.02)] {
        let script = format!(
            "PM5CTL0 = 0; P2IES = {falling}; P2IFG = 0; P2IE = 8; sr f8; P2IE = 0; on ffd8; log P2IV; log P2IFG; wake"
        );
        let board = Board::new(&script)
            .given(r#""P2.3" = { values = [0, 1], period = "10ms" }"#)
            .finish();
        assert_eq!(board.log(), [8, 0]);
        assert_near(board.time().seconds(), seconds, 1e-4);
    }
}

#[test]
fn a_change_of_the_edge_sets_the_flag_of_a_pin_that_is_past_it() {
    // P1.0 is pulled down, and P1.1 up.
    let script = "PM5CTL0 = 0; P1REN = 3; P1OUT = 2; P1IFG = 0; P1IES = 3; log P1IFG; P1IFG = 0; P1IES = 0; log P1IFG";
    assert_eq!(log_of(script), [1, 2]);
}

#[test]
fn a_pin_with_another_function_sets_no_flag() {
    assert_eq!(
        log_of("PM5CTL0 = 0; P1SEL0 = 1; P1REN = 3; P1OUT = 3; log P1IFG"),
        [2]
    );
}

#[test]
fn a_write_to_the_vector_register_clears_the_first_flag() {
    assert_eq!(log_of("P1IE = 6; P1IFG = 6; P1IV = 0; log P1IFG"), [4]);
}
