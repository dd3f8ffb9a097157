//! Programs that are wrong in a way that `check` could take for right.

use crate::brute_force::check_agrees;
use crate::program::*;
use brownout_isa::{Condition, DoubleOp};
use brownout_study::{CheckVerdict, Extent, check, run};

#[test]
fn variables_between_two_stacks_are_not_taken_for_garbage() {
    let mut program = Program::new(SRAM_STACK);
    program.start().mov(n(5), at(SCRATCH + 0x100));
    // A task on a stack of its own, below the variable.
    program
        .mov(n(SCRATCH + 0x80), r(1))
        .mov(n(SRAM_STACK), r(1));
    program
        .checkpoint()
        .add(at(SCRATCH + 0x100), at(KEPT))
        .exit(n(0));
    assert!(check_agrees(&program.options("manual"), 1, 0));
}

#[test]
fn a_wrong_result_on_the_given_supply_is_an_anomaly_whatever_the_depth() {
    // It counts its boots, and is wrong from the fourth on. Each boot gets some of the work done.
    let mut program = Program::new(SRAM_STACK);
    program.start().add(n(1), at(KEPT));
    let work = program.here();
    program
        .add(n(1), at(KEPT + 2))
        .op(DoubleOp::Cmp, n(100), at(KEPT + 2))
        .jump(Condition::NoCarry, work)
        .mov(n(0), r(12))
        .op(DoubleOp::Cmp, n(5), at(KEPT))
        .op(DoubleOp::Addc, n(0), r(12))
        .exit(r(12));
    let (options, scenario) = (program.options("none"), supply("every:200"));
    assert!(!check_agrees(&options, 1, 0));
    assert_eq!(run(&options, &scenario).unwrap().exit_code, Some(1));
    let checked = check(&options, &scenario, Extent::default(), &|_, _| {}).unwrap();
    assert_eq!(checked.verdict, CheckVerdict::Anomalies);
    let witness = supply(checked.anomalies[0].witness.as_ref().unwrap());
    assert_eq!(run(&options, &witness).unwrap().exit_code, Some(1));
}
