//! The user's own rules.

use crate::agreement::decided;
use crate::program::*;
use brownout_check::CheckVerdict::{Anomalies, Clean};
use brownout_isa::Condition::{Always, Zero};
use brownout_isa::DoubleOp::Cmp;
use brownout_sim::Options;
use brownout_study::run;

/// Breaks the rule that the first word of `kept` is 1, and mends it. `main` does so first of all, and
/// then arrives at `recovered`. It also counts its boots twice over. `rule` does `complain` if it is broken.
fn breaking(complain: impl FnOnce(&mut Program)) -> Options {
    let mut program = Program::new(SRAM_STACK);
    program
        .label("rule")
        .add(n(1), at(KEPT + 6))
        .op(Cmp, n(1), at(KEPT))
        .unless(Zero, complain)
        .ret();
    program
        .start()
        .label("main")
        .mov(n(1), at(KEPT))
        .label("recovered");
    program
        .mov(n(0), at(KEPT))
        .add(at(KEPT + 2), at(KEPT + 2))
        .mov(n(1), at(KEPT))
        .exit(n(0));
    Options {
        invariants: vec!["rule".into()],
        ..program.options("none")
    }
}

#[test]
fn an_invariant_is_broken_if_it_exits_hangs_or_crashes() {
    let complaints: [(fn(&mut Program), _); 3] = [
        (|it| _ = it.exit(n(1)), "failed an assertion"),
        (|it| _ = it.jump(Always, it.here()), "hung"),
        (|it| _ = it.call(0x20), "crashed"),
    ];
    for (complain, words) in complaints {
        let result = decided(&breaking(complain));
        assert_eq!(result.verdict, Anomalies);
        let effect = &result.anomalies[0].effect[0].actual;
        assert!(
            effect.starts_with(&format!("the invariant `rule` {words}")),
            "{effect}"
        );
    }
}

#[test]
fn one_that_holds_at_its_place_is_all_that_is_judged() {
    let options = Options {
        invariant_at: Some("recovered".into()),
        ..breaking(|it| _ = it.exit(n(1)))
    };
    assert_eq!(decided(&options).verdict, Clean);
    let watching = Options {
        watch: vec!["0x8002+2".into()],
        ..options
    };
    assert_eq!(decided(&watching).verdict, Anomalies);
}

#[test]
fn a_result_with_no_type_is_not_judged_and_the_report_says_so() {
    let result = decided(&breaking(|it| _ = it.mov(n(0), r(12))));
    assert_eq!(result.verdict, Clean);
    assert!(
        result
            .notes
            .iter()
            .any(|it| it.starts_with("what `rule` returns was not judged"))
    );
}

#[test]
fn a_call_leaves_no_trace_in_the_run() {
    let with = Options {
        watch: vec!["kept".into()],
        ..breaking(|_| {})
    };
    let without = Options {
        invariants: Vec::new(),
        ..with.clone()
    };
    let [with, without] = [with, without].map(|it| run(&it, &supply("at:14")).unwrap());
    assert_eq!(
        (with.failures, &with.watched, with.cycles),
        (1, &without.watched, without.cycles)
    );
}

#[test]
fn one_that_is_broken_only_at_the_end_is_found_there() {
    let mut program = Program::new(SRAM_STACK);
    program.label("rule").op(Cmp, n(3), at(KEPT));
    program
        .unless(brownout_isa::Condition::NoCarry, |it| _ = it.exit(n(1)))
        .ret();
    program
        .start()
        .label("main")
        .checkpoint()
        .add(n(1), at(KEPT))
        .exit(n(0));
    let verdict = |strategy| {
        decided(&Options {
            invariants: vec!["rule".into()],
            ..program.options(strategy)
        })
        .verdict
    };
    assert_eq!([verdict("manual"), verdict("ratchet")], [Anomalies, Clean]);
}
