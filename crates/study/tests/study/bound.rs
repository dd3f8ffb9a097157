//! The bound on an interval, against what runs measure.

use crate::program::*;
use crate::seeds::seeds;
use crate::tangled;
use brownout_firmware::Firmware;
use brownout_isa::{Condition, DoubleOp, Instruction, Operand, Register, Width};
use brownout_programs::{EXAMPLES, Example, Group};
use brownout_sim::{Boundary, Event, Options, Pace, Setup, Simulation};
use brownout_study::bound::{Basis, Bound, Unbounded, bound};
use brownout_units::Cycles;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::sync::Arc;

pub fn example(example: &Example, strategy: &str) -> Options {
    Options {
        firmware: Arc::new(Firmware::load(example.elf).unwrap()),
        ..Program::new(SRAM_STACK).start().options(strategy)
    }
}

fn bound_of(options: &Options) -> Bound {
    let setup = Arc::new(Setup::new(options).unwrap());
    let bound = bound(&setup, &supply("continuous"), Cycles(5_000_000));
    bound.unwrap().unwrap()
}

/// The most cycles and charge from a boot to a commit or the end, with a failure after each commit in turn.
/// The first word of `kept` starts as `input`, if there is one.
fn measured(options: &Options, input: Option<u16>) -> (Cycles, f64) {
    let mut metered = supply("continuous");
    metered.circuit.is_metered = true;
    let mut run = Simulation::new(Arc::new(Setup::new(options).unwrap()), &metered);
    if let Some(input) = input {
        (run.machine_mut()).store(brownout_units::Address(KEPT), &input.to_le_bytes());
    }
    let mut most = (Cycles::ZERO, 0.0);
    loop {
        let interval = run.next_interval();
        if interval.boundary != Boundary::Unknown {
            most = (
                interval.cycles.max(most.0),
                interval.charge.unwrap().0.max(most.1),
            );
        }
        loop {
            match run.advance(Pace::Run, &mut ()) {
                Event::Committed => break,
                Event::Ended => return most,
                _ => {}
            }
        }
    }
}

/// Gives the bound over what was measured, in cycles.
#[track_caller]
fn covers(bound: &Bound, (cycles, charge): (Cycles, f64), what: &str) -> f64 {
    let needs = bound.longest.as_ref().expect(what).needs;
    assert!(
        cycles > Cycles::ZERO && needs.cycles >= cycles,
        "{cycles} in {what}: {bound:?}"
    );
    assert!(
        needs.coulombs.unwrap() >= charge,
        "{charge} in {what}: {bound:?}"
    );
    needs.cycles.0 as f64 / cycles.0 as f64
}

fn bases(bound: &Bound) -> Vec<(u64, Basis)> {
    bound
        .loops
        .iter()
        .map(|it| (it.repeats, it.basis))
        .collect()
}

/// Counted loops, early exits, branches on the input in r10, calls and checkpoints. r4 and up are the counters.
fn statements(program: &mut Program, random: &mut ChaCha8Rng, depth: u8, callees: &[u32]) {
    for _ in 0..random.random_range(1..4) {
        let (counter, bit) = (r(4 + depth), n(1 << random.random_range(0..4)));
        match random.random_range(0..if depth < 3 { 9 } else { 4 }) {
            0 => _ = program.add(r(10), at(SCRATCH)),
            1 if random.random_bool(0.5) => _ = program.checkpoint(),
            1 | 2 => _ = program.add(n(77), r(11)),
            3 if callees.is_empty() => {}
            3 => _ = program.call(callees[random.random_range(0..callees.len())]),
            4 | 5 => {
                program.op(DoubleOp::Bit, bit, r(10));
                let condition = [Condition::Zero, Condition::NotZero][random.random_range(0..2)];
                program.unless(condition, |it| statements(it, random, depth + 1, callees));
            }
            6 => {
                let times = random.random_range(1..5);
                program.repeat(counter, times, |it| {
                    statements(it, random, depth + 1, callees)
                });
            }
            7 => {
                let (first, step) = (random.random_range(0..4), random.random_range(1..4));
                let head = program.mov(n(first), counter).here();
                program.op(DoubleOp::Cmp, n(random.random_range(0..8)), counter);
                program.unless(Condition::Carry, |it| {
                    statements(it, random, depth + 1, callees);
                    it.add(n(step), counter).jump(Condition::Always, head);
                });
            }
            _ => {
                let head = program.mov(n(random.random_range(1..5)), counter).here();
                statements(program, random, depth + 1, callees);
                program
                    .op(DoubleOp::Bit, bit, r(10))
                    .unless(Condition::Zero, |it| {
                        it.op(DoubleOp::Sub, n(1), counter)
                            .jump(Condition::NotZero, head);
                    });
            }
        }
    }
}

fn branching(seed: u64) -> Program {
    let (mut program, mut callees) = (Program::new(SRAM_STACK), Vec::new());
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    for _ in 0..2 {
        let entry = program.here();
        (4..7).for_each(|it| _ = program.emit(Instruction::push(Width::Word, r(it))));
        statements(&mut program, random, 1, &callees);
        for number in (4..7).rev() {
            program.emit(Instruction::pop(Width::Word, Register::new(number)));
        }
        match random.random_bool(0.2) {
            true => program.mov(Operand::Immediate(CHECKPOINT), r(0)),
            false => program.ret(),
        };
        callees.push(entry);
    }
    program.start().mov(at(KEPT), r(10));
    statements(&mut program, random, 0, &callees);
    program.exit(n(0));
    program
}

#[test]
fn found_bounds_cover_every_input_of_generated_programs() {
    let mut exact = 0;
    for seed in 0..seeds(60) {
        let program = branching(seed);
        let mut at_returns = program.options("manual");
        (
            at_returns.strategy.when.calls,
            at_returns.strategy.when.returns,
        ) = (None, true);
        for options in [
            program.options("manual"),
            program.options("none"),
            at_returns,
        ] {
            let bound = bound_of(&options);
            assert!(
                bound.loops.iter().all(|it| it.basis == Basis::Found),
                "seed {seed}: {bound:?}\n{program}"
            );
            let ratio = |input| {
                covers(
                    &bound,
                    measured(&options, Some(input)),
                    &format!("seed {seed}\n{program}"),
                )
            };
            exact += (0..16).map(ratio).any(|it| it == 1.0) as u64;
        }
    }
    assert!(exact >= seeds(60), "only {exact} were exact");
}

#[test]
fn it_covers_careless_programs() {
    for seed in 0..seeds(40) {
        let program = tangled::program(seed, 8, false);
        let options = program.options("manual");
        covers(
            &bound_of(&options),
            measured(&options, None),
            &format!("seed {seed}\n{program}"),
        );
    }
}

#[test]
fn it_covers_the_examples_and_every_workload_has_one() {
    for it in EXAMPLES.iter().filter(|it| it.group != Group::Endless) {
        let has_calls = Firmware::load(it.elf)
            .unwrap()
            .symbol("checkpoint")
            .is_some();
        let options = example(it, if has_calls { "manual" } else { "none" });
        let bound = bound_of(&options);
        match &bound.missing {
            None => println!(
                "{}: {:.2}",
                it.name,
                covers(&bound, measured(&options, None), it.name)
            ),
            Some(missing) => {
                println!("{}: {missing:?}", it.name);
                assert!(!matches!(
                    it.group,
                    Group::Workload | Group::ExtendedWorkload
                ));
            }
        }
    }
}

#[test]
fn nested_counted_loops_across_a_call_are_exact() {
    let mut program = Program::new(SRAM_STACK);
    let callee = program.here();
    program
        .repeat(r(5), 30, |it| _ = it.add(r(5), at(SCRATCH)))
        .ret();
    program
        .start()
        .checkpoint()
        .repeat(r(4), 20, |it| _ = it.call(callee));
    let options = program.checkpoint().exit(n(0)).options("manual");
    let bound = bound_of(&options);
    assert_eq!(bases(&bound), [(29, Basis::Found), (19, Basis::Found)]);
    assert_eq!(covers(&bound, measured(&options, None), "it"), 1.0);
}

#[test]
fn a_loop_that_goes_on_from_the_counter_of_the_last_is_found() {
    let mut program = Program::new(SRAM_STACK);
    program.start().mov(n(0), r(4));
    for end in [10, 50] {
        let head = program.add(n(2), r(4)).here();
        program
            .add(n(2), r(4))
            .op(DoubleOp::Cmp, n(end), r(4))
            .jump(Condition::NotZero, head);
    }
    let options = program.exit(n(0)).options("none");
    let bound = bound_of(&options);
    assert_eq!(bases(&bound), [(3, Basis::Found), (18, Basis::Found)]);
    assert_eq!(covers(&bound, measured(&options, None), "it"), 1.0);
}

#[test]
fn on_restore_counts() {
    let mut program = Program::new(SRAM_STACK);
    program.label("on_restore").repeat(r(12), 500, |_| {}).ret();
    let options = program.start().checkpoint().exit(n(0)).options("manual");
    assert_eq!(
        covers(&bound_of(&options), measured(&options, None), "it"),
        1.0
    );
}

#[test]
fn wait_states_count() {
    let mut program = Program::new(FRAM_STACK);
    program.start().mov(n(0xa570), at(0x140));
    program.repeat(r(4), 100, |it| _ = it.add(at(KEPT), at(KEPT + 2)));
    let options = program.exit(n(0)).options("none");
    covers(&bound_of(&options), measured(&options, None), "it");
}

/// It goes round as often as `kept` says, which is once more than it goes back. Gives the loop's address too.
fn counting_to_an_input() -> (Options, u32) {
    let mut program = Program::new(SRAM_STACK);
    let head = program.start().mov(at(KEPT), r(4)).add(n(9), r(4)).here();
    program
        .op(DoubleOp::Sub, n(1), r(4))
        .jump(Condition::NotZero, head);
    (program.exit(n(0)).options("none"), head)
}

#[test]
fn a_loop_on_an_input_is_observed_unless_it_is_given() {
    let (mut options, head) = counting_to_an_input();
    let bound = bound_of(&options);
    assert_eq!(bases(&bound), [(9, Basis::Observed)]);
    assert_eq!(covers(&bound, measured(&options, None), "it"), 1.0);

    options.loop_bounds = vec![format!("{head:#x}=108")];
    let bound = bound_of(&options);
    assert_eq!(bases(&bound), [(108, Basis::Given)]);
    assert_eq!(covers(&bound, measured(&options, Some(100)), "it"), 1.0);
}

#[test]
fn a_given_bound_that_is_passed_or_overflows_gives_no_number() {
    let (mut options, head) = counting_to_an_input();
    for repeats in [8, u64::MAX] {
        options.loop_bounds = vec![format!("{head:#x}={repeats}")];
        let bound = bound_of(&options);
        assert_eq!(
            (bound.longest, bound.missing.unwrap().cause),
            (None, Unbounded::Loop)
        );
    }
}

#[test]
fn a_bad_loop_bound_is_refused() {
    let (mut options, head) = counting_to_an_input();
    for text in [
        "",
        "7",
        &format!("{head:#x}=-1"),
        "nowhere.c:3=4",
        "checkpoint=4",
    ] {
        options.loop_bounds = vec![text.into()];
        let setup = Arc::new(Setup::new(&options).unwrap());
        let error = bound(&setup, &supply("continuous"), Cycles::NEVER).unwrap_err();
        assert!(error.to_string().contains("--loop-bound"), "{error}");
    }
}

#[test]
fn a_counter_that_a_callee_or_a_branch_changes_is_not_found() {
    for by_call in [false, true] {
        let mut program = Program::new(SRAM_STACK);
        let change = |it: &mut Program| {
            it.op(DoubleOp::Cmp, n(5), at(KEPT));
            it.unless(Condition::Carry, |it| {
                _ = it.add(n(1), at(KEPT)).add(n(1), r(4))
            });
        };
        let callee = program.here();
        change(&mut program);
        program.ret().start().repeat(r(4), 3, |it| match by_call {
            true => _ = it.call(callee),
            false => change(it),
        });
        assert_eq!(
            bases(&bound_of(&program.exit(n(0)).options("none"))),
            [(6, Basis::Observed)]
        );
    }
}

#[test]
fn a_loop_with_two_entries_is_observed() {
    let mut program = Program::new(SRAM_STACK);
    let mut top = 0;
    program
        .start()
        .mov(n(6), r(4))
        .op(DoubleOp::Cmp, n(1), at(KEPT));
    program.unless(Condition::Zero, |it| {
        top = it.here();
        it.add(r(4), at(SCRATCH));
    });
    program
        .op(DoubleOp::Sub, n(1), r(4))
        .jump(Condition::NotZero, top);
    let options = program.exit(n(0)).options("none");
    let bound = bound_of(&options);
    assert_eq!(bound.loops[0].basis, Basis::Observed);
    covers(&bound, measured(&options, None), "it");
}

/// Each is on a path that the run does not take.
#[test]
fn an_obstacle_is_named_and_no_number_is_given() {
    type Body = fn(&mut Program, u32);
    let cases: [(Unbounded, Body); 8] = [
        (Unbounded::Recursion, |it, recursive| _ = it.call(recursive)),
        (Unbounded::Unresolved, |it, _| _ = it.add(at(KEPT), r(0))),
        (Unbounded::Interrupt, |it, _| {
            _ = it.op(DoubleOp::Bis, n(8), r(2))
        }),
        (Unbounded::Sleep, |it, _| {
            _ = it.op(DoubleOp::Bis, n(0x10), r(2))
        }),
        (Unbounded::Hardware, |it, _| _ = it.mov(n(0x10), at(0x510))),
        (Unbounded::Hardware, |it, _| _ = it.mov(n(2), at(0x100))),
        (Unbounded::Hardware, |it, _| {
            _ = it.mov(n(0xa570), at(0x140))
        }),
        (Unbounded::Loop, |it, _| {
            _ = it.repeat(at(SCRATCH), 3, |_| {})
        }),
    ];
    for (cause, body) in cases {
        let mut program = Program::new(SRAM_STACK);
        let recursive = program.handler().emit(Instruction::Reti).here();
        program.op(DoubleOp::Sub, n(1), r(4));
        program
            .unless(Condition::Zero, |it| _ = it.call(recursive))
            .ret();
        program
            .start()
            .checkpoint()
            .op(DoubleOp::Cmp, n(1), at(KEPT));
        program.unless(Condition::Zero, |it| body(it, recursive));
        let bound = bound_of(&program.exit(n(0)).options("manual"));
        assert_eq!(
            (bound.longest, bound.missing.map(|it| it.cause)),
            (None, Some(cause))
        );
    }
}

#[test]
fn a_loop_that_checkpoints_in_each_turn_runs_whole_in_on_restore() {
    let mut program = Program::new(SRAM_STACK);
    let set_up = program.label("on_restore").here();
    program
        .repeat(at(SCRATCH), 50, |it| _ = it.checkpoint())
        .ret();
    let options = program.start().call(set_up).exit(n(0)).options("manual");
    let bound = bound_of(&options);
    assert_eq!(bases(&bound), [(49, Basis::Observed)]);
    covers(&bound, measured(&options, None), "it");
}

#[test]
fn a_clock_that_is_set_from_a_register_gives_no_number() {
    let mut program = Program::new(SRAM_STACK);
    program
        .start()
        .mov(n(0xa500), at(0x160))
        .mov(at(KEPT), r(4))
        .mov(r(4), at(0x166));
    let bound = bound_of(&program.exit(n(0)).options("none"));
    assert_eq!(bound.missing.map(|it| it.cause), Some(Unbounded::Hardware));
}

#[test]
fn a_given_bound_is_held_against_a_run_that_does_not_complete() {
    let mut program = Program::new(SRAM_STACK);
    let top = program.start().here();
    let mut head = 0;
    program.repeat(at(SCRATCH), 50, |it| head = it.here());
    let mut options = program
        .checkpoint()
        .jump(Condition::Always, top)
        .options("manual");
    options.loop_bounds = vec![format!("{head:#x}=3")];
    assert!(
        bound_of(&options)
            .missing
            .unwrap()
            .reason
            .contains("goes round 49 times")
    );
}
