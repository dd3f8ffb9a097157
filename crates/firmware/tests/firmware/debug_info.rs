//! Variable paths and source lines. The expected values are read from the C source.

use crate::{assert_says, example, span};
use brownout_firmware::Firmware;
use brownout_firmware::testing::Unit;
use brownout_units::Address;

fn names(firmware: &Firmware, offsets: &[u32]) -> Vec<String> {
    offsets
        .iter()
        .map(|offset| firmware.variable_at(Address(0x5000 + offset)).unwrap())
        .collect()
}

#[test]
fn a_byte_is_named_down_to_member_and_index_and_its_name_leads_back() {
    let firmware = example("journal");
    let start = firmware.symbol("journal").unwrap().address.0;
    for (path, offset, length) in [
        ("journal.length", 0, 2),
        ("journal.entries[0].channel", 2, 1),
        ("journal.entries[2].sum", 12, 2),
    ] {
        let bytes = span(start + offset, length);
        assert_eq!(firmware.resolve(path), Ok(bytes));
        assert_eq!(
            firmware.leaf_at(bytes.end().offset(-1)),
            Some((path.into(), bytes))
        );
    }
    assert_eq!(
        firmware.resolve(" journal.entries[0x3] "),
        Ok(span(start + 14, 4))
    );
    let padding: Vec<_> = (0..18)
        .filter(|offset| firmware.is_padding(Address(start + offset)))
        .collect();
    assert_eq!(padding, [3, 7, 11, 15]);
}

#[test]
fn a_wrong_path_says_what_there_is() {
    for (path, cause) in [
        ("jornal", "named \"jornal\"; did you mean \"journal\"?"),
        ("diary", "no variable named \"diary\"; check its spelling"),
        ("journal.size", "its members are [\"length\", \"entries\"]"),
        ("journal.entries[4]", "has 4 elements"),
        ("journal.entries[-1]", "has no part \"[-1]\""),
        ("journal.entries[1", "has no part"),
        ("journal[0]", "has no part"),
        ("journal.length.low", "has no part"),
    ] {
        assert_says(example("journal").resolve(path).unwrap_err(), cause);
    }
}

#[test]
fn arrays_of_arrays_are_in_row_order() {
    let mut unit = Unit::default();
    let word = unit.scalar(2);
    let matrix = unit.array(word, &[2, 3]);
    let firmware = crate::program().typed(unit, matrix, 12).firmware();
    assert_eq!(names(&firmware, &[4, 7]), ["v[0][2]", "v[1][0]"]);
    assert_eq!(firmware.resolve("v[1]"), Ok(span(0x5006, 6)));
}

#[test]
fn anonymous_unions_bit_fields_and_flexible_arrays_have_names() {
    let mut unit = Unit::default();
    let (byte, word) = (unit.scalar(1), unit.scalar(2));
    let union = unit.record(2, &[("low", byte, 0), ("all", word, 0)]);
    let flags = unit.bit_fields(&[("a", 0, 3), ("b", 3, 7)]);
    let rest = unit.array(word, &[0]);
    let packet = unit.record(4, &[("", union, 0), ("flags", flags, 2), ("rest", rest, 4)]);
    let firmware = crate::program().typed(unit, packet, 10).firmware();
    assert_eq!(
        names(&firmware, &[0, 1, 2, 3, 8]),
        ["v.low", "v.all", "v.flags.{a,b}", "v.flags.b", "v.rest[2]"]
    );
    assert_eq!(firmware.resolve("v.all"), Ok(span(0x5000, 2)));
    assert_eq!(firmware.resolve("v.rest"), Ok(span(0x5004, 6)));
    assert!(firmware.resolve("v.rest[3]").is_err());
}

#[test]
fn no_byte_is_padding_where_a_member_is_not_understood() {
    let mut unit = Unit::default();
    let byte = unit.scalar(1);
    let record = unit.record(4, &[("known", byte, 0), ("dangling", 9999, 2)]);
    let firmware = crate::program().typed(unit, record, 4).firmware();
    assert!((0x5000..0x5004).all(|at| !firmware.is_padding(Address(at))));
}

#[test]
fn a_line_leads_to_its_code_and_back() {
    let source = brownout_programs::source("programs/workloads/sort.c").unwrap();
    let line = source
        .lines()
        .position(|line| line.contains("values[hole] = value;"))
        .unwrap() as u32
        + 1;
    for firmware in ["sort"].map(example) {
        let code = firmware.code_named(&format!("sort.c:{line}")).unwrap();
        assert_eq!(firmware.addresses_of_line("workloads\\sort.c", line), code);
        assert_eq!(firmware.addresses_of_line("ort.c", line), []);
        let frames = firmware.frames_at(code[0]);
        let calls: Vec<_> = frames
            .iter()
            .map(|frame| (frame.function.as_deref().unwrap(), frame.inlined))
            .collect();
        assert_eq!(calls, [("insert", true), ("workload", false)]);
        assert_eq!(
            frames[0].line.as_ref().unwrap().to_string(),
            format!("programs/workloads/sort.c:{line}")
        );
        let call = frames[1].line.as_ref().unwrap().line;
        assert_says(
            source.lines().nth(call as usize - 1).unwrap(),
            "insert(i, gaps[pass])",
        );
        assert_says(
            firmware.code_named("sort.c:1").unwrap_err(),
            "no code for `sort.c:1`",
        );
    }
}
