//! The guess at a part, and parts of the user's own.

use crate::scratch::{HALT, Scratch, program};
use brownout_firmware::testing::ElfBuilder;
use serde_json::Value;

fn guess(elf: ElfBuilder) -> Value {
    let scratch = Scratch::new().with("app.elf", elf.bytes());
    scratch.brownout("run app.elf --format json").json()["device"].take()
}

#[test]
fn a_part_that_the_file_mentions_breaks_a_tie() {
    let mentioning = |name| guess(program(&[HALT]).label(name, 0x4400));
    assert_eq!(mentioning("start")["name"], "fr5969");
    assert_eq!(mentioning("__MSP430FR6989__")["name"], "fr6989");
    assert_eq!(mentioning("msp430g2553.h")["name"], "fr5969");
    assert_eq!(mentioning("msp430fr5959.h")["name"], "fr5959");
}

#[test]
fn a_file_that_names_a_part_which_is_not_built_in_is_refused_unless_one_is_given() {
    let scratch = Scratch::new().with(
        "app.elf",
        program(&[HALT]).label("msp430f5438a.h", 0x4400).bytes(),
    );
    let refusal = scratch.brownout("run app.elf").exits(2);
    assert!(refusal.stderr.contains("MSP430F5438A"), "{refusal}");
    scratch
        .brownout("run app.elf --device MSP430FR5949")
        .exits(0);
}

#[test]
fn a_finding_on_a_guess_that_is_weak_or_contradicted_asks_for_the_part() {
    const CRASH: u16 = 0;
    let weak = ElfBuilder::new()
        .code(0x6000, &[0x4031, 0x2100, 0x4030, 0x3000])
        .reset(0x6000);
    let contradicted = ElfBuilder::new()
        .code(0x4400, &[0x4031, 0x2400, 0x4382, 0x7f0, 0x4030, CRASH])
        .reset(0x4400);
    for elf in [weak, contradicted] {
        let scratch = Scratch::new().with("app.elf", elf.bytes());
        let refusal = scratch.brownout("run app.elf").exits(2);
        assert!(refusal.stderr.contains("--device"), "{refusal}");
        scratch.brownout("run app.elf --device fr5969").exits(1);
    }
}

#[test]
fn start_up_code_with_an_extended_instruction_rules_out_the_classic_parts() {
    let starting = |word| {
        let code = [0x4031, 0x3900, word, HALT];
        guess(ElfBuilder::new().code(0x4000, &code).reset(0x4000))
    };
    let (mov, mova) = (0x4405, 0x04c5);
    assert_eq!(starting(mov)["name"], "f1611");
    assert_eq!(starting(mova)["name"], "fr5994");
}

#[test]
fn the_address_of_the_watchdog_tells_the_family_of_an_image_with_no_symbols() {
    for (watchdog, part) in [(0x15c, "fr5969"), (0x1cc, "fr2433")] {
        let code = [0x4031, 0x2400, 0x40b2, 0x5a80, watchdog, HALT];
        let elf = ElfBuilder::new().code(0xf200, &code).reset(0xf200);
        assert_eq!(guess(elf)["name"], part);
    }
}

#[test]
fn a_waveform_goes_on_for_as_long_as_was_asked_after_the_cpu_has_stopped() {
    // TA0.1 toggles P1.0 every 100 us.
    let writes = [
        (0x130, 0),
        (0x204, 1),
        (0x20a, 1),
        (0x352, 99),
        (0x344, 0x80),
        (0x340, 0x210),
    ];
    let code = writes.map(|(register, value)| [0x40b2, value, register]);
    let scratch = Scratch::new().with(
        "app.elf",
        program(&[&code.concat()[..], &[HALT]].concat()).bytes(),
    );
    let edges = |end| {
        scratch
            .brownout(&format!("run app.elf {end} --format json"))
            .json()["pin_edges"]["P1.0"]
            .as_u64()
    };
    assert_eq!(edges("--until-edge P1.0:7"), Some(7));
    // Booting takes the first millisecond.
    assert_eq!(edges("--for 11ms"), Some(99));
    assert_eq!(edges(""), None);
}

#[test]
fn a_wrong_key_resets_unless_the_users_part_leaves_that_peripheral_out() {
    let part = "name = 'lax'\nlike = 'fr5969'\nperipherals.FRCTL = { base = 0x140, registers = 'FRCTL0 - GCCTL0 GCCTL1' }";
    let scratch = Scratch::new()
        .with("app.elf", program(&[0x40b2, 0x00a5, 0x0140, HALT]).bytes())
        .with("lax.toml", part);
    let strict = scratch.brownout("run app.elf");
    strict.exits(1).prints(&["wrong FRAM controller key"]);
    let lax = scratch.brownout("run app.elf --device lax.toml");
    lax.exits(0).prints(&["touched FRCTL0"]);
}

#[test]
fn the_part_in_the_manual_runs() {
    let page = include_str!("../docs/devices.md");
    let part = page.split("```toml").nth(1).unwrap().split("```").next();
    let scratch = Scratch::new().with_copy("app.elf", "programs/elf/crc.elf");
    let run = scratch
        .with("part.toml", part.unwrap())
        .brownout("run app.elf --device part.toml");
    run.exits(0).prints(&["my-board", "exited with code 0"]);
}

#[test]
fn a_mistyped_part_gets_the_one_that_is_fewest_keystrokes_away() {
    let refusal = Scratch::new().brownout("run example:counter --device fr5995");
    refusal.is_refused(&["did you mean `fr5994`?"]);
}
