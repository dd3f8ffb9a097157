//! Code that is written while the program runs.

use crate::board::{Board, HALT, RET, START};
use brownout_machine::{Fault, FaultKind, Limits, Stop};
use brownout_units::Time;
use brownout_world::Garbage;

const SRAM: u16 = 0x1d00;
const FRAM: u16 = 0x6000;
/// `add #N, r4`, with N in the next word.
const ADD: u16 = 0x5034;
const CALL: u16 = 0x12b0;

/// `mov #word, &address` for each of `words`.
fn writing(start: u16, words: &[u16]) -> Vec<u16> {
    (0..)
        .zip(words)
        .flat_map(|(n, &word)| [0x40b2, word, start + 2 * n])
        .collect()
}

/// r4 at the halt, which it has to be on both paths.
fn sum(board: impl Fn() -> Board) -> u32 {
    let [mut fast, mut plain] = [(); 2].map(|()| board().with(&[(4, 0)]));
    assert_eq!(fast.run(Limits::NONE), Stop::Halted);
    assert_eq!(plain.step_to_stop(Limits::NONE, &mut ()), Stop::Halted);
    assert_eq!(fast.machine.cpu(), plain.machine.cpu());
    assert_eq!(fast.machine.now(), plain.machine.now());
    fast.r(4)
}

#[test]
fn a_function_runs_as_it_was_last_written() {
    // The last place has the function across two pages.
    for at in [SRAM, FRAM, FRAM - 2] {
        let call = vec![CALL, at];
        let code = [
            writing(at, &[ADD, 0x100, RET]),
            call.clone(),
            writing(at + 2, &[0x20]),
            call.clone(),
            // mov.b #0x30, on the high byte of the operand
            vec![0x40f2, 0x30, at + 3],
            call.clone(),
            // A shorter instruction: inc r4
            writing(at, &[0x5314, RET]),
            call,
        ]
        .concat();
        assert_eq!(sum(|| Board::new(&code)), 0x100 + 0x20 + 0x3020 + 1);
    }
}

#[test]
fn a_loop_can_change_its_own_operand() {
    for at in [SRAM, FRAM] {
        // inc &operand / add #0, r4 / dec r5 / jnz
        let code = [0x5392, at + 6, ADD, 0, 0x8315, 0x23fa, HALT];
        let board = || {
            Board::new(&[])
                .holding(at.into(), &code)
                .with(&[(0, at.into()), (5, 100)])
        };
        assert_eq!(sum(board), (1..=100).sum::<u32>());
    }
}

#[test]
fn dma_can_write_code() {
    for at in [SRAM, FRAM] {
        // One block of three words on channel 0, started by DMAREQ.
        let code = [
            vec![CALL, at],
            writing(0x512, &[0x7000]),
            writing(0x516, &[at]),
            writing(0x51a, &[3]),
            writing(0x510, &[0x1f10]),
            vec![0xd392, 0x510, 0x4303, 0x4303, CALL, at],
        ]
        .concat();
        let board = || {
            Board::new(&code)
                .holding(at.into(), &[ADD, 5, RET])
                .holding(0x7000, &[ADD, 0x70, RET])
        };
        assert_eq!(sum(board), 0x75);
    }
}

#[test]
fn only_code_in_fram_outlives_a_failure() {
    for at in [SRAM, FRAM] {
        let mut board = Board::new(&[CALL, at]).holding(at.into(), &[ADD, 5, RET]);
        assert_eq!(board.run(Limits::NONE), Stop::Halted);
        board.machine.power_up(Garbage::new(1, 1), Time::ZERO);
        board.machine.hold_watchdog(true);
        let mut board = board.with(&[(1, 0x2400), (4, 0)]);
        match board.run(Limits::NONE) {
            Stop::Halted => assert_eq!((at, board.r(4)), (FRAM, 5)),
            Stop::Fault(Fault { kind, .. }) => assert_eq!((at, kind), (SRAM, FaultKind::WildJump)),
            stop => panic!("{stop:?}"),
        }
    }
}

#[test]
fn a_snapshot_brings_back_the_code_that_it_had() {
    for at in [SRAM, FRAM] {
        let mut board = Board::new(&[CALL, at])
            .holding(at.into(), &[ADD, 5, RET])
            .with(&[(4, 0)]);
        let snapshot = board.machine.snapshot();
        board = board.holding(u32::from(at) + 2, &[9]);
        board.run(Limits::NONE);
        assert_eq!(board.r(4), 9);
        board.machine.restore(&snapshot);
        board.run(Limits::NONE);
        assert_eq!((board.r(0), board.r(4)), (START + 4, 5));
    }
}

/// Garbage beside a written word passes for code. That it once did must not be remembered.
#[test]
fn garbage_that_was_executed_is_no_code_once_its_neighbour_is_garbage_again() {
    let mut board = Board::new(&[]);
    let moves_between_registers = |word: u16| word & 0xf0b0 == 0x4000 && word & 15 > 3;
    let at = (0x1c02..0x2300)
        .step_by(2)
        .find(|&at| moves_between_registers(board.words(at, 1)[0]))
        .unwrap();
    let untouched = board.machine.snapshot();
    let neighbour = !board.words(at - 2, 1)[0];
    let faults_at = |board: &mut Board| match board.run(Limits::NONE) {
        Stop::Fault(fault) if fault.kind == FaultKind::WildJump => fault.pc.0,
        stop => panic!("{stop:?}"),
    };

    let mut board = board.holding(at - 2, &[neighbour]).with(&[(0, at)]);
    assert_eq!(faults_at(&mut board), at + 2);
    board.machine.restore(&untouched);
    assert_eq!(faults_at(&mut board.with(&[(0, at)])), at);
}
