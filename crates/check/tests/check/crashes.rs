//! What a crash report blames.

use crate::agreement::decided;
use crate::program::*;
use brownout_isa::Condition::{Always, Zero};
use brownout_isa::DoubleOp::Cmp;
use brownout_study::{Finding, Location, run};

/// Sets two words of `kept`, with a delay between. It fails if at a boot the second is not one more than the first.
fn two_words() -> (Program, [u32; 2]) {
    let mut program = Program::new(SRAM_STACK);
    program.start().mov(at(KEPT), r(9)).add(n(1), r(9));
    program
        .op(Cmp, at(KEPT + 2), r(9))
        .unless(Zero, |it| _ = it.exit(n(1)));
    let first = program.mov(n(7), at(KEPT + 6)).here();
    program.mov(n(8), at(KEPT)).repeat(at(SCRATCH), 200, |_| {});
    let second = program.here();
    program
        .mov(n(9), at(KEPT + 2))
        .mov(n(5), at(KEPT + 4))
        .exit(n(0));
    (program, [first, second])
}

fn places(finding: &Finding) -> [u32; 2] {
    let pc = |location: &Location| location.pc.0;
    let awaited = finding.crash.as_ref().unwrap().awaited.as_ref().unwrap();
    [pc(finding.write.as_ref().unwrap()), pc(&awaited.location)]
}

#[test]
fn it_names_the_writes_that_open_and_close_the_window_and_nothing_in_sram() {
    let (program, [first, second]) = two_words();
    let options = program.options("none");
    let in_the_delay = run(&options, &supply("at:700")).unwrap().anomalies;
    for found in [in_the_delay, decided(&options).anomalies] {
        assert_eq!(Vec::from_iter(found.iter().map(places)), [[first, second]]);
        let crash = found[0].crash.as_ref().unwrap();
        let values = |stores: &[brownout_study::Store]| {
            Vec::from_iter(stores.iter().map(|it| it.new.clone()))
        };
        assert_eq!(
            [values(&crash.landed), values(&crash.pending)],
            [["7", "8"], ["9", "5"]]
        );
    }
}

#[test]
fn a_failure_that_only_brings_the_reboot_is_not_blamed() {
    // A failure between the two counts goes unnoticed up to the next boot but one.
    let mut program = Program::new(SRAM_STACK);
    program
        .start()
        .op(Cmp, n(9), at(KEPT + 6))
        .unless(brownout_isa::Condition::NotZero, |it| _ = it.exit(n(1)));
    program
        .op(Cmp, n(1), at(KEPT))
        .unless(Zero, |it| _ = it.mov(n(9), at(KEPT + 6)));
    let first = program.here();
    let second = program.mov(n(0), at(KEPT)).here();
    program.mov(n(1), at(KEPT)).exit(n(0));
    let anomaly = &decided(&program.options("none")).anomalies[0];
    assert_eq!(anomaly.witness.as_ref().unwrap().split(',').count(), 2);
    assert_eq!(
        (anomaly.crash.as_ref().unwrap().failure, places(anomaly)),
        (1, [first, second])
    );
}

#[test]
fn no_write_is_blamed_for_a_failure_that_does_harm_without_it() {
    // It hangs unless a word of SRAM is as it was programmed.
    let mut program = Program::new(SRAM_STACK);
    program
        .start()
        .mov(n(7), at(KEPT + 6))
        .op(Cmp, n(1), at(KEPT));
    program
        .unless(Zero, |it| _ = it.jump(Always, it.here()))
        .exit(n(0));
    let options = brownout_sim::Options {
        to_sram: vec!["0x8000+2".into()],
        ..program.options("none")
    };
    let anomaly = &run(&options, &supply("at:16")).unwrap().anomalies[0];
    assert_eq!(
        (
            anomaly.address,
            anomaly.crash.as_ref().unwrap().landed.len()
        ),
        (None, 1)
    );
}
