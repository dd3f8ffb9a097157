//! The DMA controller.

use crate::board::{Board, assert_near, log_of};
use brownout_machine::{Limits, Stop};
use brownout_units::Cycles;

const THREE: &str = "1c00 = 6261; 1c02 = 6463; 1c04 = 6665; 5000 = 0; 5002 = 0; 5004 = 0; DMA0SA = 1c00; DMA0DA = 5000; DMA0SZ = 3";
const COPY: &str = "log 5000; log 5002; log 5004";

#[test]
fn a_block_is_moved_before_the_cpu_goes_on() {
    assert_eq!(
        log_of(&format!(
            "{THREE}; DMA0CTL = 1f15; {COPY}; log DMA0CTL; log DMA0SZ; log DMAIV; log DMAIV"
        )),
        [0x6261, 0x6463, 0x6665, 0x1f0c, 3, 2, 0]
    );
}

#[test]
fn single_mode_moves_an_item_for_each_request_and_extends_bytes() {
    assert_eq!(
        log_of(&format!(
            "{THREE}; DMA0CTL = f51; DMA0CTL set 1; {COPY}; log DMA0SZ"
        )),
        [0x61, 0x62, 0, 1]
    );
}

#[test]
fn an_item_takes_two_cycles() {
    let cycles = |size| {
        Board::new(&format!(
            "DMA0SA = 1c00; DMA0DA = 5000; DMA0SZ = {size}; DMA0CTL = 1f11"
        ))
        .finish()
        .machine
        .now()
    };
    assert_eq!(cycles(110) - cycles(10), Cycles(2 * 0x100));
}

#[test]
fn a_failure_can_cut_a_block_after_any_word() {
    let script = format!("{THREE}; DMA0CTL = 1f11");
    let end = Board::new(&script).finish().machine.now().0;
    let mut copied: Vec<_> = (end - 10..=end)
        .map(|cut| {
            let mut board = Board::new(&script);
            assert_eq!(
                board.run(Limits {
                    cut: Cycles(cut),
                    ..Limits::NONE
                }),
                Stop::Cut
            );
            [0x5000, 0x5002, 0x5004]
                .iter()
                .filter(|&&address| board.word(address) != 0)
                .count()
        })
        .collect();
    copied.dedup();
    assert_eq!(copied, [0, 1, 2, 3]);
}

#[test]
fn a_timer_paces_transfers_while_the_cpu_sleeps() {
    let board = Board::new(&format!("{THREE}; DMACTL0 = 1; DMA0CTL = f14; TA0CCR0 = 3e7; TA0CTL = 214; sr 18; {COPY}; on ffe4; log DMAIV; wake")).finish();
    assert_eq!(board.log(), [2, 0x6261, 0x6463, 0x6665]);
    assert_near(board.time().seconds(), 0.0031, 1e-4);
}

#[test]
fn a_uart_draws_its_bytes_by_dma() {
    let script = format!(
        "{THREE}; DMA0DA = 5ce; DMA0SZ = 6; DMACTL0 = f; UCA0BRW = 8; UCA0CTLW0 = 80; DMA0CTL = 3d0; UCA0IFG clear 2; UCA0IFG set 2; until DMA0CTL 8; while UCA0STATW 1"
    );
    assert_eq!(Board::new(&script).finish().text(), "abcdef");
}

#[test]
fn one_channel_triggers_the_next() {
    assert_eq!(
        log_of(&format!(
            "{THREE}; DMACTL0 = 1e00; DMA1SA = 5004; DMA1DA = 5000; DMA1SZ = 1; DMA1CTL = 10; DMA0CTL = 1f11; log 5000"
        )),
        [0x6665]
    );
}

#[test]
fn a_channel_is_midway_once_its_registers_do_not_show_where_it_goes_on() {
    for (script, expected) in [
        ("DMA0CTL = f10", false),
        ("DMA0CTL = f11", true),
        ("DMA0CTL = 1f10; DMA0SA = 1c02", true),
        ("DMA0CTL = 1f11", false),
    ] {
        let board = Board::new(&format!("{THREE}; {script}")).finish();
        assert_eq!(
            board.machine.peripherals().is_midway(),
            expected,
            "{script}"
        );
    }
}
