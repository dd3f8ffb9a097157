//! Loops that only wait, whose iterations the fast path skips, and loops that look like them.

use crate::agreement::{limits_within, run_alike};
use crate::board::{Board, NOP, RETI, START, pause};
use brownout_machine::{Stop, Tracking};
use brownout_units::Cycles;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const HANDLER: u16 = 0x5000;
const JNZ: u16 = 0x2000;
const JZ: u16 = 0x2400;
const JN: u16 = 0x3000;
const JMP: u16 = 0x3c00;

/// Appends a jump to the start of `body`.
fn close(body: &mut Vec<u16>, jump: u16) {
    body.push(jump | (body.len() as u16 + 1).wrapping_neg() & 0x3ff);
}

/// A loop of instructions on r4, r5, a timer's flag and a variable that its handler counts in.
fn random_loop(random: &mut ChaCha8Rng) -> Vec<u16> {
    let heads: [&[u16]; 8] = [
        &[0x8314],         // dec r4
        &[0x5334],         // add #-1, r4
        &[0x00b4, 1],      // suba #1, r4
        &[0x8354],         // dec.b r4
        &[0x8324],         // decd r4
        &[0xb392, 0x344],  // bit #1, &TA0CCTL1
        &[0x4214, 0x1d00], // mov &0x1d00, r4
        &[0x4424],         // mov @r4, r4
    ];
    let others: [&[u16]; 10] = [
        &[NOP],
        &[0x7305],         // sbc r5
        &[0x6335],         // addc #-1, r5
        &[0x9304],         // tst r4
        &[0x9344],         // tst.b r4
        &[0x9034, 40],     // cmp #40, r4
        &[0xf324],         // and #2, r4
        &[0x5405],         // add r4, r5
        &[0x4405],         // mov r4, r5
        &[0x5392, 0x1d02], // inc &0x1d02
    ];
    let mut body = heads[random.random_range(0..heads.len())].to_vec();
    for _ in 0..random.random_range(0..3) {
        body.extend(others[random.random_range(0..others.len())]);
        if random.random_bool(0.2) {
            close(&mut body, JNZ);
        }
    }
    match random.random_range(0..6) {
        0 => {
            body.push(JZ | 1);
            close(&mut body, JMP);
        }
        kind => close(&mut body, [JNZ, JNZ, JNZ, JZ, JN][kind - 1]),
    }
    body
}

fn board(seed: u64) -> Board {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let wait_states = 0xa500 | [0, 0x10, 0x30][random.random_range(0..3)];
    let mut code = Vec::new();
    for (value, at) in [
        (wait_states, 0x140),
        (random.random_range(300..3000), 0x352),
        (0x10, 0x342),
        (0x210, 0x340),
    ] {
        code.extend([0x40b2, value, at]);
    }
    let again = START as u16 + 2 * code.len() as u16;
    for _ in 0..3 {
        let count = [random.random_range(0..600), 0x8020][usize::from(random.random_bool(0.2))];
        code.extend([
            0x4034,
            count,
            0x4035,
            random.random_range(0..3),
            0xd232,
            NOP,
        ]);
        code.extend(random_loop(random));
        // bic #1, &TA0CCTL1
        code.extend([0xc392, 0x344]);
    }
    code.extend([0x4030, again]);
    let mut board = Board::new(&code)
        .holding(HANDLER.into(), &[0x5392, 0x1d00, RETI])
        .holding(0xffea, &[HANDLER]);
    board
        .machine
        .track([Tracking::Off, Tracking::Everything][random.random_range(0..2)]);
    board.machine.meter(random.random());
    board
}

#[test]
fn skipped_iterations_agree_with_the_stepper() {
    for seed in 0..300 {
        let random = &mut ChaCha8Rng::seed_from_u64(!seed);
        let (mut fast, mut plain) = (board(seed), board(seed));
        for round in 0..30 {
            let limits = limits_within(1200, &fast, random);
            run_alike(&mut fast, &mut plain, limits, (seed, round));
        }
    }
}

/// It would take minutes to execute each iteration.
#[test]
fn a_delay_of_hours_ends_at_its_cycle() {
    // GCC's `dec r4; sbc r5; jnz; tst r4; jnz`.
    let mut delay = vec![0x8314, 0x7305];
    close(&mut delay, JNZ);
    delay.push(0x9304);
    close(&mut delay, JNZ);
    let mut board = Board::new(&delay).with(&[(4, 0), (5, 0x8000)]);
    assert_eq!(board.run(pause(u64::MAX / 4)), Stop::Halted);
    // An iteration takes 4 cycles while r5 is not 0, and 7 in the last 65,536 (SLAU367P, 4.5.1).
    assert_eq!(board.machine.now(), Cycles(4 * 0x8000_0000 + 3 * 0x1_0000));
    assert_eq!(board.r(4), 0);
}

#[test]
fn a_jump_to_a_register_that_was_just_read_leaves_no_trace_in_memory() {
    // mov &TA0CTL, r4; br #TA0CTL
    let mut board = Board::new(&[0x4214, 0x340, 0x4030, 0x340]);
    let before = board.words(0x340, 1);
    assert!(matches!(board.run(pause(100)), Stop::Fault(_)));
    assert_eq!(board.words(0x340, 1), before);
}
