//! Any file is refused, or loads with tables that agree with each other.

#![no_main]

use brownout_firmware::Firmware;
use brownout_units::Address;

/// How many variables and functions are looked into, so that a large file stays quick.
const SAMPLE: usize = 24;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    match Firmware::load(file) {
        Ok(firmware) => {
            image(&firmware);
            variables(&firmware);
            functions(&firmware);
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});

fn image(firmware: &Firmware) {
    let image = firmware.image();
    assert!(image.is_sorted_by(|a, b| a.span().end() < b.start));
    for chunk in image {
        assert!(chunk.span().end().0 <= Address::SPACE);
        assert_eq!(firmware.byte(chunk.start), Some(chunk.bytes[0]));
    }
}

fn variables(firmware: &Firmware) {
    let variables = firmware.variables();
    assert!(variables.is_sorted_by(|a, b| a.span.end() <= b.span.start));
    for span in variables.iter().take(SAMPLE).map(|variable| variable.span) {
        for offset in [0, span.length / 2, span.length - 1] {
            let address = span.start.offset(offset.cast_signed());
            let (name, leaf) = firmware.leaf_at(address).expect("it is in a variable");
            assert!(leaf.contains(address), "{name}");
            if let Ok(named) = firmware.memory_named(&name) {
                assert!(!named.is_empty() && named.end().0 <= Address::SPACE);
            }
        }
    }
}

fn functions(firmware: &Firmware) {
    let functions = firmware.functions();
    assert!(functions.is_sorted_by(|a, b| a.span.end() <= b.span.start));
    for function in functions.iter().take(SAMPLE) {
        let pc = function.span.start.offset(8);
        let mut registers = [0x2300; 16];
        registers[0] = pc.0;
        let word = |at| firmware.word(at).unwrap_or(0x4470);
        let stack = firmware.call_stack(&registers, &word);
        assert_eq!(stack[0].pc, pc);
        firmware.local_at(&registers, &word, Address(0x2302));
        if let Some(line) = &stack[0].line {
            firmware.code_named(&line.to_string()).ok();
        }
    }
}
