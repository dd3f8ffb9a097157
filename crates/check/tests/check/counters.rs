//! Which variables are left out of the result because they only count boots.

use crate::agreement::checked;
use crate::outside::{values, world_with};
use crate::program::*;
use brownout_check::CheckVerdict::{self, Anomalies, Clean, Inconclusive};
use brownout_isa::Condition::NotZero;
use brownout_isa::DoubleOp::{self, Add, Addc, And, Bis, Cmp, Mov, Sub, Xor};
use brownout_judge::Judge;
use brownout_runtime::Peripherals;
use brownout_sim::Options;

fn verdict(options: &Options) -> CheckVerdict {
    checked(options, &supply("continuous"), None).verdict
}

/// Runs `hook` in each restore. The third word of `kept` is 1, but for a moment that none of the
/// judge's trial failures hits, when it is `meanwhile`.
fn restoring(meanwhile: u32, hook: impl Fn(&mut Program, u32)) -> Options {
    let mut program = Program::new(SRAM_STACK);
    let sense = program.label("sense").here();
    hook(program.ret().label("on_restore"), sense);
    program.ret().start().mov(n(1), at(KEPT + 4)).checkpoint();
    program.repeat(r(9), 34, |_| {});
    program
        .mov(n(meanwhile), at(KEPT + 4))
        .mov(n(1), at(KEPT + 4));
    program.repeat(r(9), 55, |_| {}).exit(n(0));
    program.options("manual")
}

fn applying(ops: &[(DoubleOp, u32)]) -> Options {
    restoring(1, |it, _| {
        ops.iter()
            .for_each(|&(op, value)| _ = it.op(op, n(value), at(KEPT)));
    })
}

#[test]
fn only_an_addition_in_each_restore_makes_a_boot_counter() {
    for op in [Add, Mov, Bis, Xor] {
        let options = applying(&[(op, 30)]);
        let judge = Judge::new(&options, &supply("continuous")).unwrap().0;
        let steps = Vec::from_iter(judge.counters().iter().map(|it| it.step));
        match op {
            Add => assert_eq!((steps, verdict(&options)), (vec![30], Clean)),
            _ => assert_eq!((steps.len(), verdict(&options)), (0, Anomalies), "{op:?}"),
        }
    }
}

#[test]
fn a_counter_that_wraps_or_saturates_has_no_proof() {
    for ops in [[(Add, 1), (And, 0x3ff)], [(Add, 1), (Addc, 0)]] {
        assert_eq!(verdict(&applying(&ops)), Inconclusive, "{ops:?}");
    }
}

#[test]
fn a_step_that_another_variable_gives_has_to_be_the_same_wherever_power_fails() {
    for (meanwhile, expected) in [(1, Clean), (5, Inconclusive)] {
        let options = restoring(meanwhile, |it, _| _ = it.add(at(KEPT + 4), at(KEPT)));
        assert_eq!(verdict(&options), expected, "{meanwhile}");
    }
}

#[test]
fn a_step_that_an_input_gives_has_no_proof() {
    let options = restoring(1, |it, sense| _ = it.call(sense).add(r(12), at(KEPT)));
    let world = world_with(&[("sense()", values(&[1.0, 2.0]))]);
    assert_ne!(checked(&options, &world, None).verdict, Clean);
}

#[test]
fn a_restore_that_does_not_count_or_that_stores_has_no_proof() {
    for stored in [None, Some(2)] {
        let options = restoring(5, |it, _| {
            it.op(Cmp, n(5), at(KEPT + 4)).unless(NotZero, |it| {
                // The counter starts at 1, so the first such restore looks right.
                stored.inspect(|&value| _ = it.mov(n(value), at(KEPT)));
                it.ret();
            });
            it.add(n(1), at(KEPT));
        });
        assert_eq!(verdict(&options), Inconclusive, "{stored:?}");
    }
}

#[test]
fn a_path_that_counts_rightly_only_from_the_first_value_has_no_proof() {
    let options = restoring(5, |it, _| {
        it.op(Cmp, n(5), at(KEPT + 4));
        it.unless(NotZero, |it| _ = it.op(Xor, n(3), at(KEPT)).ret());
        it.add(n(1), at(KEPT));
    });
    assert_eq!(verdict(&options), Inconclusive);
}

#[test]
fn a_counter_that_a_failure_can_leave_between_two_writes_has_no_proof() {
    assert_eq!(verdict(&applying(&[(Add, 100), (Sub, 99)])), Inconclusive);
}

#[test]
fn a_wide_counter_is_found_by_its_carry_under_any_trigger() {
    for strategy in ["manual", "hibernus", "mementos"] {
        let mut program = Program::new(SRAM_STACK);
        program.label("on_restore").add(n(1), at(KEPT));
        program.op(Addc, n(0), at(KEPT + 2)).ret();
        program.start().checkpoint().repeat(r(9), 9, |_| {});
        let mut options = program.exit(n(0)).options(strategy);
        options.strategy.peripherals = Peripherals::Hook;
        let judge = Judge::new(&options, &supply("continuous")).unwrap().0;
        let widths = Vec::from_iter(judge.counters().iter().map(|it| it.span.length));
        assert_eq!((widths, verdict(&options)), (vec![4], Clean), "{strategy}");
    }
}

#[test]
fn a_carry_may_be_taken_from_a_copy_of_the_flags() {
    let options = restoring(1, |it, _| {
        it.add(n(1), at(KEPT)).mov(r(2), r(12));
        it.op(And, n(1), r(12)).add(r(12), at(KEPT + 2));
    });
    assert_eq!(verdict(&options), Clean);
}

#[test]
fn a_neighbour_that_looks_like_a_carry_is_no_part_of_a_counter() {
    let mut program = Program::new(SRAM_STACK);
    program.start().add(n(1), at(KEPT)).mov(n(1), at(KEPT + 2));
    program.repeat(r(9), 40, |_| {}).exit(n(0));
    let judge = Judge::new(&program.options("none"), &supply("continuous"))
        .unwrap()
        .0;
    let counters = judge
        .counters()
        .iter()
        .map(|it| (it.span.length, it.keeps_its_step));
    assert_eq!(Vec::from_iter(counters), [(2, true)]);
}

#[test]
fn a_counter_may_pass_through_a_stack_in_fram() {
    let mut program = Program::new(FRAM_STACK);
    program.start().op(Sub, n(2), r(1));
    program
        .mov(at(KEPT), at(FRAM_STACK - 2))
        .add(n(1), at(FRAM_STACK - 2));
    program.mov(at(FRAM_STACK - 2), at(KEPT));
    program.repeat(r(9), 40, |_| {}).exit(n(0));
    assert_eq!(verdict(&program.options("none")), Clean);
}
