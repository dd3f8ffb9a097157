//! The limits that docs/usage.md states. Without them, each of these files would exhaust time, memory or the stack.

use crate::{assert_says, patched, program, refusal, span};
use brownout_firmware::testing::{ElfBuilder, Type, Unit};
use brownout_firmware::{Firmware, MAX_FILE_BYTES};
use brownout_units::Address;

/// A file whose `v` is a word within `depth` levels of `wrap`.
fn nested(depth: usize, wrap: impl Fn(&mut Unit, Type) -> Type) -> ElfBuilder {
    let mut unit = Unit::default();
    let word = unit.scalar(2);
    let outermost = (0..depth).fold(word, |inner, _| wrap(&mut unit, inner));
    program().typed(unit, outermost, 2)
}

fn name(firmware: &Firmware) -> String {
    firmware.variable_at(Address(0x5000)).unwrap()
}

#[test]
fn too_many_bytes_headers_or_symbols_are_refused_with_the_limit() {
    assert_says(
        refusal(vec![0; MAX_FILE_BYTES + 1]),
        "limit of 67108864 bytes",
    );
    assert_says(
        refusal(patched(program().bytes(), 44, &[0xff, 0x7f])),
        "limit of 8192 program headers",
    );
    assert_says(
        refusal(patched(program().bytes(), 48, &[0xff, 0x7f])),
        "limit of 8192 section headers",
    );
    let symbols = program().section(".symtab", 2, 0, 0, &vec![0; (16 << 20) + 16]);
    assert_says(refusal(symbols.bytes()), "limit of 1048576 symbols");
    let copies = (0..33).fold(program(), |elf, _| {
        elf.constants(0x10000, &vec![0; 1 << 19])
    });
    assert_says(
        refusal(copies.bytes()),
        "limit of 16777216 bytes to program",
    );
}

#[test]
fn types_are_named_to_256_levels_and_refused_past_that() {
    let member = |unit: &mut Unit, inner| unit.record(2, &[("m", inner, 0)]);
    let element = |unit: &mut Unit, inner| unit.array(inner, &[1]);
    let dimensions = |count| nested(1, |unit, inner| unit.array(inner, &vec![1; count]));
    for (elf, step) in [
        (nested(256, member), ".m"),
        (nested(256, element), "[0]"),
        (dimensions(256), "[0]"),
        (nested(256, Unit::typedef), ""),
    ] {
        assert_eq!(name(&elf.firmware()), format!("v{}", step.repeat(256)));
    }
    for depth in [257, 100_000] {
        for elf in [
            nested(depth, member),
            nested(depth, element),
            dimensions(depth),
            nested(depth, Unit::typedef),
            nested(2, |unit, inner| unit.array(inner, &vec![1; depth / 2 + 1])),
        ] {
            assert_says(refusal(elf.bytes()), "limit of 256 levels of nesting");
        }
    }
}

#[test]
fn too_many_dwarf_units_or_entries_are_refused() {
    // Version 4, with one entry of abbreviation 1: a compile_unit with no attributes.
    let unit = [8, 0, 0, 0, 4, 0, 0, 0, 0, 0, 4, 1];
    let with = |info: &[u8], table: &[u8]| {
        let elf = program().section(".debug_info", 1, 0, 0, info);
        elf.section(".debug_abbrev", 1, 0, 0, table).bytes()
    };
    let table = [1, 0x11, 0, 0, 0, 0];
    assert!(Firmware::load(&with(&unit.repeat(8192), &table)).is_ok());
    assert_says(
        refusal(with(&unit.repeat(8193), &table)),
        "8192 DWARF units",
    );
    // A flag_present attribute takes no room, so each byte is an entry with a thousand.
    let table = [&[1, 0x11, 0], &[0x3f, 0x19].repeat(1000)[..], &[0; 3]].concat();
    let info = [&9008u32.to_le_bytes(), &unit[4..], &[1; 9000]].concat();
    assert_says(refusal(with(&info, &table)), "limit of 8388608 attributes");
}

#[test]
fn a_type_that_contains_itself_leaves_the_variable_whole() {
    let alias = nested(1, |unit, _| unit.typedef(unit.next_offset()));
    let record = nested(1, |unit, _| {
        unit.record(2, &[("me", unit.next_offset(), 0)])
    });
    for elf in [alias, record] {
        assert_eq!(
            elf.firmware().leaf_at(Address(0x5001)),
            Some(("v".into(), span(0x5000, 2)))
        );
    }
}

#[test]
fn unions_that_double_at_each_level_are_not_searched_to_the_end() {
    let mut unit = Unit::default();
    let byte = unit.scalar(1);
    let padded = unit.record(2, &[("first", byte, 0)]);
    let unions = (0..60).fold(padded, |inner, _| {
        unit.record(2, &[("", inner, 0), ("", inner, 0)])
    });
    let firmware = program().typed(unit, unions, 2).firmware();
    assert_eq!(name(&firmware), "v.first");
    assert!(
        !firmware.is_padding(Address(0x5001)),
        "what was not searched may hold a value"
    );
    assert!(firmware.resolve("v.absent").is_err());
}

#[test]
fn names_that_are_or_would_become_huge_are_cut_or_left_mangled() {
    let long = program()
        .function(&"x".repeat(10_000), 0x4400, 2)
        .firmware();
    assert_eq!(long.symbols()[0].name.len(), 4096);
    // Each template argument names the one before it twice.
    let arguments: String = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
        .chars()
        .map(|n| format!("S0_IS{n}_S{n}_E"))
        .collect();
    for raw in [
        format!("_Z1fI1AIiiE{}Evv", &arguments[11..]),
        format!("_Z1fI{}iEvv", "P".repeat(4000)),
    ] {
        assert_eq!(
            program().function(&raw, 0x4400, 2).firmware().symbols()[0].name,
            raw
        );
    }
}
