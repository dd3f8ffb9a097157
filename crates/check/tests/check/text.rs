//! The text of firmware with its own runtime, and lines that are ignored.

use crate::agreement::{checked, decided};
use crate::outside::declared::declaring;
use crate::program::*;
use brownout_check::CheckVerdict::{Anomalies, Clean, Inconclusive};
use brownout_isa::Condition::{NotZero, Zero};
use brownout_isa::DoubleOp::{Bit, Cmp};
use brownout_sim::Options;

fn start_uart(program: &mut Program) -> &mut Program {
    program
        .mov(n(0), at(0x130))
        .mov(n(0x81), at(0x5c0))
        .mov(n(2), at(0x5c6))
        .mov(n(0x80), at(0x5c0))
}

fn print(program: &mut Program, text: &str) {
    for byte in text.bytes() {
        let wait = program.mov(n(byte.into()), at(0x5ce)).here();
        program.op(Bit, n(1), at(0x5ca)).jump(NotZero, wait);
    }
}

/// Does `first` unless an earlier boot has, and else `again`. Then it prints a line.
fn booting(first: impl FnOnce(&mut Program), again: impl FnOnce(&mut Program)) -> Options {
    let mut program = Program::new(SRAM_STACK);
    start_uart(program.start())
        .op(Cmp, n(1), at(KEPT))
        .unless(Zero, again);
    program
        .op(Cmp, n(1), at(KEPT))
        .unless(NotZero, first)
        .mov(n(0), at(KEPT));
    print(&mut program, "ok\n");
    program.exit(n(0));
    program.options("none")
}

#[test]
fn a_banner_is_a_divergence_that_either_option_settles() {
    let options = booting(|_| {}, |it| print(it, "boot 2\n"));
    let result = decided(&options);
    let question = result.divergences[0].question().unwrap();
    assert_eq!(
        (result.verdict, &*question),
        (
            Inconclusive,
            "If that is a bug, add --watch uart. If it is intended, add --ignore-output boot"
        )
    );
    assert_eq!(
        decided(&Options {
            watch: vec!["uart".into()],
            ..options.clone()
        })
        .verdict,
        Anomalies
    );
    assert_eq!(
        decided(&Options {
            ignore_output: vec!["boot".into()],
            ..options
        })
        .verdict,
        Clean
    );
}

#[test]
fn a_line_that_is_lost_is_found_whatever_else_is_ignored() {
    let mut program = Program::new(SRAM_STACK);
    start_uart(program.start()).op(Cmp, n(1), at(KEPT));
    program.unless(NotZero, |it| print(it.mov(n(0), at(KEPT)), "once\n"));
    print(&mut program, "boot\n");
    program.exit(n(0));
    let options = Options {
        ignore_output: vec!["boot".into()],
        ..program.options("none")
    };
    assert_eq!(
        decided(&options).divergences[0].diverging().unwrap(),
        "uart"
    );
}

#[test]
fn text_at_another_baud_rate_is_changed_text() {
    // Only the first boot takes the divider off SMCLK.
    let options = booting(
        |it| _ = it.mov(n(0xa500), at(0x160)).mov(n(3), at(0x166)),
        |_| {},
    );
    assert_eq!(
        decided(&options).divergences[0].effect[0].what,
        "the baud rate"
    );
}

#[test]
fn under_a_modelled_runtime_a_failure_must_not_change_what_the_receiver_has_to_expect() {
    // A second stop bit is only a pause, and with no parity it is neither odd nor even.
    let same = [(0x80, 2), (0x880, 2), (0x4080, 2)].map(|it| (it, Clean));
    let other = [(0x80, 4), (0x8080, 2), (0x2080, 2), (0x1080, 2)].map(|it| (it, Anomalies));
    for ((control, divider), expected) in same.into_iter().chain(other) {
        let mut program = Program::new(SRAM_STACK);
        start_uart(program.start().checkpoint()).op(Cmp, n(1), at(KEPT));
        program.unless(Zero, |it| {
            it.mov(n(0x81), at(0x5c0)).mov(n(control | 1), at(0x5c0));
            it.mov(n(divider), at(0x5c6)).mov(n(control), at(0x5c0));
        });
        print(program.mov(n(0), at(KEPT)), "x");
        program.checkpoint().exit(n(0));
        let scenario = declaring("uart");
        let result = checked(&program.options("manual"), &scenario, None);
        assert_eq!(result.verdict, expected);
    }
}

#[test]
fn under_a_modelled_runtime_only_an_ignored_line_may_be_repeated() {
    let mut program = Program::new(SRAM_STACK);
    print(start_uart(program.start().checkpoint()), "a: hi\n");
    program.checkpoint().exit(n(0));
    let verdict = |text: &str| {
        decided(&Options {
            ignore_output: vec![text.into()],
            ..program.options("manual")
        })
        .verdict
    };
    assert_eq!([verdict("hi"), verdict("ho")], [Clean, Anomalies]);
}
