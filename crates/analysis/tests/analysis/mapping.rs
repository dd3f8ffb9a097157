//! Intervals and the mapping to SRAM or FRAM against answers worked out by hand.

use crate::program::Program;
use brownout_analysis::{Mapping, Target};
use brownout_units::{Address, Span};

pub const SRAM: Span = Span::new(Address(0x1c00), 0x800);

fn mapped(source: &str) -> (Program, Mapping) {
    let program = Program::new(&format!("{source}; .x: .var 0; checkpoint: ret"));
    let mapping = program
        .analysis
        .mapping(&program.firmware, &[SRAM], &[program.at("checkpoint")]);
    (program, mapping)
}

/// Checks the copy, the read and the write of `.x` at each label: `S`, `F` or `-` for each.
#[track_caller]
fn assert_routes(source: &str, expected: &str) {
    let (program, mapping) = mapped(source);
    let letter = |target| match target {
        Some(Target::Sram) => 'S',
        Some(Target::Fram) => 'F',
        None => '-',
    };
    let found = mapping.routes.iter().map(|(&pc, routes)| {
        let route = routes[0];
        (
            pc,
            String::from_iter([route.copy, route.read, route.write].map(letter)),
        )
    });
    let expected = expected.split(", ").filter_map(|text| text.split_once(' '));
    let expected = expected.map(|(label, letters)| (program.at(label), letters.to_owned()));
    assert_eq!(found.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
}

#[test]
fn only_the_last_write_before_a_checkpoint_goes_to_fram() {
    assert_routes(
        ".a: add #1, &.x; .b: add #1, &.x; .c: add #1, &.x; call #checkpoint; .d: add #1, &.x; jmp exit",
        ".a -FS, .b -SS, .c -SF, .d -FF",
    );
}

#[test]
fn a_loop_works_in_sram_and_a_dummy_write_follows_it() {
    assert_routes(
        ".a: mov #9, r4; .b: add r4, &.x; sub #1, r4; jnz .b; .c: call #checkpoint; jmp exit",
        ".a S--, .b -SS, .c F--",
    );
}

#[test]
fn a_value_that_is_only_read_is_copied_and_never_written_back() {
    assert_routes(
        ".a: mov #9, r4; .b: add &.x, r12; sub #1, r4; jnz .b; jmp exit",
        ".a S--, .b -S-",
    );
}

#[test]
fn a_hidden_read_finds_every_write_in_fram() {
    let source = ".a: mov #1, &.x; mov @r4, r12; .b: mov #2, &.x; jmp exit";
    assert_routes(source, ".a --F, .b --F");
    assert_eq!(mapped(source).1.hidden_operands, 1);
}

#[test]
fn a_word_that_a_handler_touches_stays_in_fram() {
    assert_routes(
        ".a: mov #1, &.x; .b: mov #2, &.x; jmp exit; isr: cmp #1, &.x; reti",
        ".a --F, .b --F, isr -F-",
    );
}

#[test]
fn an_interval_holds_what_one_caller_touches_before_the_next_checkpoint() {
    let program = Program::new(
        "call #checkpoint; .first: add #1, &.x; mov #1, &.y; call #task; mov @r4, 0(r5)
        call #checkpoint; .second: mov #1, &.z; jmp exit
        task: add #1, &.w; call #checkpoint; .third: ret
        checkpoint: ret; .w: .var 0; .x: .var 0; .y: .var 0; .z: .var 0",
    );
    let site = program.at("checkpoint");
    let intervals = program.analysis.intervals(&[site]);
    let after = |label| intervals.from(site, Some(program.at(label)));
    let words = |labels: &[&str]| {
        labels
            .iter()
            .map(|label| Span::new(program.at(label), 2))
            .collect::<Vec<_>>()
    };
    assert_eq!(after(".first").writes, words(&[".w", ".x", ".y"]));
    assert_eq!(
        after(".first").at_risk().collect::<Vec<_>>(),
        words(&[".w", ".x"])
    );
    assert_eq!(after(".second").writes, words(&[".z"]));
    assert_eq!(after(".second").at_risk().count(), 0);
}
