//! DMA as the CPU sets it up.

use crate::board::{Board, with_core};
use brownout_isa::Core;
use brownout_machine::Limits;
use brownout_units::Cycles;

#[test]
fn a_size_that_is_written_last_starts_a_transfer_whose_trigger_is_high() {
    // Trigger 15 is UCA0TXIFG, which is set at reset. The channel follows its level.
    let settings = [
        (7, 0x1c00),
        (0, 0x1c02),
        (15, 0x500),
        (0x1c00, 0x512),
        (0x1c02, 0x516),
        (0, 0x51a),
        (0x30, 0x510),
        (1, 0x51a),
    ];
    let code = settings
        .into_iter()
        .flat_map(|(value, at)| [0x40b2, value, at]);
    let mut board = Board::on(
        with_core(Core::CpuxV2),
        &Vec::from_iter(code.chain([0x3fff])),
    );
    board.run(Limits {
        pause: Cycles(100),
        ..Limits::NONE
    });
    assert_eq!(board.words(0x1c02, 1), [7]);
}
