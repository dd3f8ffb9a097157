//! The fast path against the stepper, on random programs.

use crate::board::{Board, RETI, START, with_core};
use brownout_isa::{Core, Flow, Register, decode};
use brownout_machine::{Access, Cpu, Fault, Hooks, Limits, Reaction, Stop, Tracking, Watch, Write};
use brownout_units::{Address, Cycles, Span, Time};
use brownout_world::Garbage;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::iter::repeat_n;

const WORDS: u32 = 96;
/// SRAM, FRAM, FRAM on both sides of 64 KiB, and the program itself.
const DATA: [u32; 6] = [0x1d00, 0x1d00, 0x6000, 0x6000, 0xfff8, START + 40];
const WATCHED: Span = Span::new(Address(0x6003), 9);
const MEMORY: Span = Span::new(Address(0), 0x14000);
const HANDLER: u16 = 0x5000;

/// Random instructions whose operands are mostly places that the registers point near.
fn program(random: &mut ChaCha8Rng, core: Core) -> Vec<u16> {
    let mut code = Vec::new();
    while code.len() < WORDS as usize {
        let mut words = [0; 4].map(|_| match random.random_range(0..8) {
            0 => random.random(),
            1 | 2 => place(random) as u16,
            _ => random.random_range(0..16),
        });
        let plain = |random: &mut ChaCha8Rng| match random.random_range(0..12) {
            0..3 => random.random_range(0x1000..0x1400),
            3 => 0x9000 | random.random_range(0..0x1000),
            4..7 => random.random_range(0x4000..=0xffff) & !0xb0,
            7 => [
                0xc312, 0xd312, 0x4204, 0xc232, 0xd232, 0x4130, 0x0110, 0x8321,
            ][random.random_range(0..8)],
            _ => random.random_range(0x4000..=0xffff),
        };
        words[0] = match random.random_range(0..12) {
            0 | 1 => {
                0x2000
                    | random.random_range(0..8) << 10
                    | random.random_range(-6_i16..8).cast_unsigned() & 0x3ff
            }
            2 => random.random_range(0..0x1000),
            3 => random.random_range(0x1400..0x1800),
            4 | 5 => {
                words[1] = plain(random);
                0x1800 | random.random_range(0..0x800) & [0x7ff, 0x40][random.random_range(0..2)]
            }
            _ => plain(random),
        };
        let Ok(instruction) = decode(core, Address(0), |at| words[at.index() / 2]) else {
            continue;
        };
        if random.random_bool(0.15) {
            code.extend(idiom(random));
        }
        if matches!(instruction.flow(), Flow::Next | Flow::Branch(_)) || random.random_bool(0.3) {
            code.extend(&words[..instruction.size() as usize / 2]);
        }
    }
    code.extend([0x4030, START as u16]);
    code
}

/// What compilers write, and the fast path fuses: a move, a run of shifts and a use of the flags.
fn idiom(random: &mut ChaCha8Rng) -> Vec<u16> {
    let (from, to) = (random.random_range(4..16), random.random_range(4..16));
    let (clrc, rla, rra, rrc) = (0xc312, 0x5000 | to << 8 | to, 0x1100 | to, 0x1000 | to);
    let mut code = vec![0x4000 | from << 8 | to];
    for _ in 0..random.random_range(1..3) {
        let times = random.random_range(1..11);
        match random.random_range(0..4) {
            0 => code.extend(repeat_n(rla, times)),
            1 => code.extend(repeat_n(rra, times)),
            2 => code.extend([clrc, rrc]),
            _ => code.extend([0x1840 | times as u16, rla]),
        }
    }
    // addc, xor or tst, and then jnz over nothing.
    code.push(
        [
            0x6000 | to << 8 | from,
            0xe000 | to << 8 | from,
            0x9300 | to,
        ][random.random_range(0..3)],
    );
    code.extend(random.random::<bool>().then_some(0x2000));
    code
}

fn place(random: &mut ChaCha8Rng) -> u32 {
    DATA[random.random_range(0..DATA.len())] + random.random_range(0..24)
}

/// Records the watched accesses, changes what is read and holds some writes.
#[derive(Default, Debug, PartialEq)]
struct Meddler(Vec<(Access, u16, Cpu)>);

impl Hooks for Meddler {
    fn read(&mut self, access: Access, value: &mut u16, cpu: &Cpu) -> Reaction {
        if access.span().overlap(WATCHED).is_some() {
            self.0.push((access, *value, *cpu));
            *value ^= 1;
        }
        Reaction::default()
    }

    fn write(&mut self, access: Access, old: u16, _new: u16, cpu: &Cpu) -> Reaction {
        if access.span().overlap(WATCHED).is_some() {
            self.0.push((access, old, *cpu));
        }
        Reaction::default()
    }

    fn intercepts(&self) -> bool {
        true
    }

    fn holds(&mut self, write: Write, _old: u16) -> bool {
        write.access.span().overlap(WATCHED).is_some() && write.value % 2 == 1
    }
}

fn board(seed: u64) -> Board {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let core = if seed.is_multiple_of(4) {
        Core::Classic
    } else {
        Core::CpuxV2
    };
    let board = Board::on(with_core(core), &program(random, core));
    // Set the wait states, and start Timer_A0 with an interrupt at each period. Its handler returns.
    let wait_states = 0xa500 | [0, 0, 0x10, 0x30][random.random_range(0..4)];
    let settings = [
        (wait_states, 0x140),
        (random.random_range(30..400), 0x352),
        (0x10, 0x342),
        (0x210, 0x340),
    ];
    let start_up: Vec<_> = settings
        .iter()
        .flat_map(|&(value, at)| [0x40b2, value, at])
        .chain([0x4030, START as u16])
        .collect();
    let mut board = board
        .holding(0x5100, &start_up)
        .holding(HANDLER.into(), &[RETI])
        .holding(0xffea, &[HANDLER]);
    let trackings = [
        Tracking::Off,
        Tracking::Writes,
        Tracking::ReadsAndWrites,
        Tracking::Everything,
    ];
    board.machine.track(trackings[random.random_range(0..4)]);
    board.machine.meter(random.random_bool(0.2));
    board.machine.watch(WATCHED, Watch::READ | Watch::WRITE);
    board
        .machine
        .stop_at(Address(START + 2 * random.random_range(0..WORDS)));
    board.with(&[(0, 0x5100)])
}

/// A pause and a cut, each at random within `cycles` of the time on `board`.
pub fn limits_within(cycles: u64, board: &Board, random: &mut ChaCha8Rng) -> Limits {
    let [pause, cut] =
        [(); 2].map(|()| board.machine.now() + Cycles(random.random_range(0..cycles)));
    Limits { pause, cut }
}

/// Runs one board on the fast path and steps the other. Both have to reach `limits` in one state.
pub fn run_alike(fast: &mut Board, plain: &mut Board, limits: Limits, context: (u64, u32)) {
    let stop = fast.run(limits);
    assert_eq!(stop, plain.step_to_stop(limits, &mut ()));
    assert!(matches!(stop, Stop::Paused | Stop::Cut), "{stop:?}");
    assert_same(fast, plain, context);
}

pub fn assert_same(fast: &mut Board, plain: &mut Board, context: (u64, u32)) {
    let state = |board: &Board| {
        let machine = &board.machine;
        let counts = (
            machine.now(),
            machine.instructions(),
            machine.slept(),
            machine.activity(),
        );
        (
            *machine.cpu(),
            counts,
            machine.first_accesses().to_vec(),
            machine.held_writes().to_vec(),
        )
    };
    assert_eq!(state(fast), state(plain), "{context:?}");
    for (start, length) in [
        (0x1c00, 0x800),
        (START, 0x100),
        (0x5f00, 0x200),
        (0xff00, 0x200),
    ] {
        let span = Span::new(Address(start), length);
        assert!(
            fast.machine.memory().bytes(span) == plain.machine.memory().bytes(span),
            "{context:?}"
        );
    }
}

/// Where the CPU was before is not defined once the test has moved PC.
fn without_origin(stop: Stop) -> Stop {
    match stop {
        Stop::Fault(fault) => Stop::Fault(Fault {
            from: fault.pc,
            ..fault
        }),
        _ => stop,
    }
}

#[test]
fn the_fast_path_agrees_with_the_stepper() {
    agree_on(400);
}

/// Worth running with `--release` too, where each shape has a handler of its own.
#[test]
#[ignore = "slow"]
fn the_fast_path_agrees_with_the_stepper_at_length() {
    agree_on(20_000);
}

/// Random blocks of DMA, and polls of a timer's flag and of the UART's, with the MPU on or off.
fn transfers_and_polls(seed: u64) -> Board {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let set = |value: u16, at: u16| [0x40b2, value, at];
    let wait_states = [0, 0x10, 0x30][random.random_range(0..3)];
    let mut settings = vec![(0x5a80, 0x15c), (0xa500 | wait_states, 0x140)];
    settings.extend([(random.random_range(30..400), 0x352), (0x210, 0x340)]);
    settings.extend([
        (0x81, 0x5c0),
        (random.random_range(3..20), 0x5c6),
        (0x80, 0x5c0),
    ]);
    if random.random() {
        // FRAM from 0x6000 to 0x6400 cannot be written.
        settings.extend([(0xa500, 0x5a0), (0x600, 0x5a6), (0x640, 0x5a4)]);
        settings.extend([(0x7757, 0x5a8), (0xa501, 0x5a0)]);
    }
    let mut code = Vec::from_iter(settings.into_iter().flat_map(|(value, at)| set(value, at)));
    let again = START as u16 + 2 * code.len() as u16;
    for _ in 0..4 {
        for register in [0x512, 0x516] {
            let near = [0x1d00, 0x1d00, 0x1c00, 0x5fe0, 0x5fe0, 0x23e0][random.random_range(0..6)];
            code.extend(set(near + random.random_range(0..40), register));
        }
        code.extend(set(random.random_range(1..60), 0x51a));
        code.extend(set(0x1011 | random.random::<u16>() & 0xfc0, 0x510));
        // Each poll counts its turns in r5: `inc r5; bit #1, &TA0CCTL0; jz; bic #1, &TA0CCTL0`,
        // or `inc r5; mov.b &UCA0IFG, r6; bit #2, r6; jz; mov r5, &UCA0TXBUF`.
        code.extend(match random.random() {
            true => vec![0x5315, 0xb392, 0x342, 0x27fc, 0xc392, 0x342],
            false => vec![0x5315, 0x4256, 0x5dc, 0xb326, 0x27fb, 0x4582, 0x5ce],
        });
        // mov &TA0R, r7; add &DMA0SZ, r8
        code.extend([0x4217, 0x350, 0x5218, 0x51a]);
    }
    code.extend([0x4030, again]);
    let mut board = Board::on(with_core(Core::CpuxV2), &code);
    let trackings = [Tracking::Off, Tracking::Writes, Tracking::Everything];
    board.machine.track(trackings[random.random_range(0..3)]);
    board.machine.meter(random.random());
    board.with(&[(5, 0)])
}

#[test]
fn blocks_of_dma_and_polls_agree_with_the_stepper() {
    let (mut turns, mut written) = (0, 0);
    for seed in 0..100 {
        let random = &mut ChaCha8Rng::seed_from_u64(!seed);
        let (mut fast, mut plain) = (transfers_and_polls(seed), transfers_and_polls(seed));
        let first = plain.machine.snapshot();
        for round in 0..60 {
            let limits = limits_within(400, &fast, random);
            run_alike(&mut fast, &mut plain, limits, (seed, round));
            assert_eq!(fast.machine.fingerprint(), plain.machine.fingerprint());
            if random.random_bool(0.3) {
                fast.machine.begin_interval();
                plain.machine.begin_interval();
            }
        }
        turns += fast.machine.cpu().get(Register::new(5));
        written += plain.machine.differences_in(&first, MEMORY).count();
    }
    assert!(turns > 10_000 && written > 1000, "{turns} and {written}");
}

fn agree_on(programs: u64) {
    let (mut instructions, mut cuts, mut interrupted, mut rewritten) = (0, 0, 0, 0);
    for seed in 0..programs {
        let random = &mut ChaCha8Rng::seed_from_u64(!seed);
        let (mut fast, mut plain) = (board(seed), board(seed));
        let code = |board: &Board| board.words(START, WORDS);
        let original = code(&fast);
        for round in 0..100 {
            let limits = limits_within(300, &fast, random);
            // Only the fast machine takes a detour, which has to leave no trace.
            if random.random_bool(0.2) {
                let (snapshot, world) = (fast.machine.snapshot(), fast.world.clone());
                fast.run(Limits {
                    pause: limits.pause + Cycles(99),
                    ..Limits::NONE
                });
                if random.random() {
                    fast.machine.power_up(Garbage::new(2, 0), Time::ZERO);
                    fast.machine.begin_interval();
                    fast.run(Limits {
                        pause: fast.machine.now() + Cycles(99),
                        ..Limits::NONE
                    });
                }
                if round < 3 {
                    let one_by_one = fast.machine.differences_in(&snapshot, MEMORY);
                    assert!(fast.machine.differences(&snapshot).eq(one_by_one), "{seed}");
                }
                fast.machine.restore(&snapshot);
                fast.world = world;
            }
            let (mut seen_fast, mut seen_plain) = (Meddler::default(), Meddler::default());
            let stop = fast.run_with(limits, &mut seen_fast);
            assert_eq!(
                without_origin(stop),
                without_origin(plain.step_to_stop(limits, &mut seen_plain)),
                "{:?}",
                (seed, round)
            );
            assert_eq!(seen_fast, seen_plain);
            assert_same(&mut fast, &mut plain, (seed, round));
            cuts += u64::from(stop == Stop::Cut);

            let (fails, ends_interval) = (random.random_bool(0.1), random.random_bool(0.3));
            let mut registers: Vec<_> = (1..16).map(|n| (n, place(random))).collect();
            registers[1] = (2, random.random_range(0..0x200) & 0x10f);
            registers.push((0, START + 2 * random.random_range(0..WORDS)));
            for machine in [&mut fast.machine, &mut plain.machine] {
                match stop {
                    Stop::Cut if fails => {
                        machine.power_up(Garbage::new(1, round.into()), Time::ZERO)
                    }
                    Stop::Reset(cause) => machine.reset(cause),
                    Stop::Arrived | Stop::Held => continue,
                    _ => {}
                }
                registers
                    .iter()
                    .for_each(|&(n, value)| machine.cpu_mut().set(Register::new(n), value));
                if stop == Stop::Cut && fails {
                    machine.cpu_mut().set(Register::PC, 0x5100);
                }
                if ends_interval {
                    machine.begin_interval();
                }
            }
        }
        assert_eq!(
            fast.machine
                .differences_in(&plain.machine.snapshot(), MEMORY)
                .next(),
            None,
            "{seed}"
        );
        instructions += fast.machine.instructions();
        interrupted += u64::from(plain.machine.has_fetched(Address(HANDLER.into())));
        rewritten += u64::from(code(&fast) != original);
    }
    assert!(
        instructions > 800 * programs
            && cuts > 8 * programs
            && interrupted.min(rewritten) > programs / 2,
        "{instructions} instructions, {cuts} cuts; {interrupted} programs interrupted, {rewritten} rewritten"
    );
}
