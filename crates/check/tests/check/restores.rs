//! `check` on what a restore itself does: the hook that it calls, and the garbage that it leaves.

use crate::agreement::{check_agrees, checked, replay};
use crate::program::*;
use brownout_check::CheckVerdict;
use brownout_isa::{Condition, DoubleOp};
use brownout_sim::Options;
use brownout_study::{Kind, Standing, run};

#[test]
fn a_hook_that_does_harm_only_in_a_later_interval_is_caught() {
    // One hook resets what the loop changes, and one keeps what the loop writes only for a moment.
    let hooks = [(n(0), at(SCRATCH)), (at(KEPT + 8), at(KEPT))];
    for (source, destination) in hooks {
        let mut program = Program::new(SRAM_STACK);
        program.label("on_restore").mov(source, destination).ret();
        program
            .start()
            .mov(n(0), at(SCRATCH))
            .mov(n(0), r(11))
            .mov(n(1), at(KEPT + 8))
            .repeat(r(10), 3, |program| {
                program
                    .checkpoint()
                    .mov(r(11), at(KEPT + 8))
                    .op(DoubleOp::Bis, n(1), at(KEPT + 8))
                    .mov(n(1), at(KEPT + 8))
                    .add(n(2), r(11))
                    .add(r(11), at(SCRATCH));
            })
            .exit(at(SCRATCH));
        assert!(check_agrees(&program.options("manual"), 1));
    }
}

/// Sets `scratch` to 0, takes a checkpoint without it, and exits with these bits of it.
fn reading_lost(bits: u32) -> Options {
    let mut program = Program::new(FRAM_STACK);
    program
        .start()
        .mov(n(0), at(SCRATCH))
        .checkpoint()
        .mov(at(SCRATCH), r(11))
        .op(DoubleOp::And, n(bits), r(11))
        .exit(r(11));
    program.options("registers-only")
}

#[test]
fn one_lost_bit_is_an_anomaly_whatever_the_garbage_of_the_seed() {
    let options = reading_lost(1);
    for seed in 0..8 {
        let scenario = supply("continuous").with_seed(seed);
        let result = checked(&options, &scenario, None);
        assert_eq!(result.verdict, CheckVerdict::Anomalies, "seed {seed}");
        let witness = replay(&result.anomalies[0], &scenario);
        assert_eq!(
            run(&options, &witness).unwrap().standing(),
            Standing::Finding
        );
    }
}

#[test]
fn a_read_of_lost_memory_that_no_garbage_makes_wrong_is_a_hazard() {
    let result = checked(&reading_lost(0), &supply("continuous"), None);
    assert_eq!(result.verdict, CheckVerdict::Clean);
    let hazard = &result.hazards[0];
    assert_eq!(
        (hazard.kind, hazard.variable.as_deref()),
        (Kind::LostVolatile, Some("scratch"))
    );
}

#[test]
fn a_lost_bit_that_leads_to_a_write_after_read_is_an_anomaly_whatever_the_garbage() {
    // Only with the bit set is the first word read, and the exit code is right if that is 1.
    let mut program = Program::new(FRAM_STACK);
    program.start().mov(n(0), at(SCRATCH)).checkpoint();
    program
        .mov(n(1), r(11))
        .op(DoubleOp::Bit, n(1), at(SCRATCH));
    program.unless(Condition::Zero, |it| _ = it.mov(at(KEPT), r(11)));
    program.mov(n(9), at(KEPT)).exit(r(11));
    for seed in 0..8 {
        let scenario = supply("continuous").with_seed(seed);
        let result = checked(&program.options("registers-only"), &scenario, None);
        assert_eq!(result.verdict, CheckVerdict::Anomalies, "seed {seed}");
    }
}
