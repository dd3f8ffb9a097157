//! What the chip itself adds to a failure: the cause of the reset, torn flash, and accelerators that forget.

use crate::agreement::replayed;
use crate::program::*;
use brownout_check::CheckResult;
use brownout_check::CheckVerdict::{Anomalies, Clean, Inconclusive};
use brownout_device::{Device, Model};
use brownout_isa::Condition::{Always, NotZero, Zero};
use brownout_isa::DoubleOp::{And, Bit, Cmp};
use brownout_judge::Kind;
use brownout_runtime::Peripherals;
use brownout_sim::Options;
use std::sync::Arc;

const SYSRSTIV: u32 = 0x19e;

fn checked(program: &Program, device: &str, strategy: &str) -> CheckResult {
    let device = Arc::new(Device::built_in(device).unwrap());
    replayed(
        &Options {
            device,
            ..program.options(strategy)
        },
        &supply("continuous"),
    )
}

fn set(program: &mut Program, writes: &[(u32, u32)]) {
    for &(address, value) in writes {
        program.mov(n(value), at(address));
    }
}

/// Exits with 1 if the cause of its reset is `cause`.
fn minding(cause: u32) -> CheckResult {
    let mut program = Program::new(SRAM_STACK);
    program
        .start()
        .op(Cmp, n(cause), at(SYSRSTIV))
        .unless(NotZero, |it| _ = it.exit(n(1)))
        .exit(n(0));
    checked(&program, "fr5969", "none")
}

#[test]
fn a_result_that_depends_on_a_dip_is_found_and_a_cause_that_no_failure_has_is_not() {
    assert!(
        minding(0x0e).anomalies[0]
            .replay
            .contains(&"--dip-at".into())
    );
    assert_eq!(minding(0x06).verdict, Clean);
}

#[test]
fn a_fault_that_takes_a_dip_and_then_a_brownout_is_found() {
    let mut program = Program::new(SRAM_STACK);
    program
        .start()
        .op(Cmp, n(0x0e), at(SYSRSTIV))
        .unless(NotZero, |it| {
            _ = it.mov(n(0), at(KEPT)).mov(n(1), at(KEPT)).exit(n(1))
        });
    program.exit(at(KEPT));
    let result = checked(&program, "fr5969", "none");
    assert_eq!(
        result.anomalies[0]
            .witness
            .as_ref()
            .unwrap()
            .matches(',')
            .count(),
        1
    );
}

#[test]
fn too_few_wait_states_are_never_clean_and_a_dropped_store_is_noted() {
    let mut program = Program::new(SRAM_STACK);
    set(
        program.start(),
        &[(0x160, 0xa500), (0x162, 0x48), (0x166, 0), (KEPT, 5)],
    );
    let result = checked(program.exit(n(0)), "fr5994", "none");
    assert_eq!(result.verdict, Inconclusive);
    assert!(result.inconclusive[0].contains("wait states"));
    assert!(
        result
            .notes
            .iter()
            .any(|it| it.contains("`kept") && it.contains("ACCTEIFG")),
        "{:?}",
        result.notes
    );
}

/// On an F1611: unless the word at 0x1000 shows that it has been done, it writes `mark` there. It exits with that word.
fn marking(mark: u32, is_done: fn(&mut Program, u32), strategy: &str) -> CheckResult {
    let mut program = Program::new(SRAM_STACK);
    set(
        program.start(),
        &[(0x12a, 0xa541), (0x12c, 0xa500), (0x128, 0xa540)],
    );
    is_done(&mut program, mark);
    program
        .unless(NotZero, |it| _ = it.mov(n(mark), at(0x1000)))
        .exit(at(0x1000));
    let mut device = Device::built_in("f1611").unwrap();
    // The program holds the watchdog where an FR5969 has it.
    let watchdog = device
        .peripherals
        .iter_mut()
        .find(|it| it.name == "WDT")
        .unwrap();
    watchdog.registers[0].address.0 = 0x15c;
    device.peripherals.retain(|it| it.name != "ADC12_MEM");
    device
        .factory
        .push((brownout_units::Address(0x1000), vec![0xff; 2]));
    replayed(
        &Options {
            device: Arc::new(device),
            ..program.options(strategy)
        },
        &supply("continuous"),
    )
}

#[test]
fn a_torn_word_of_flash_is_a_witness_or_a_gap_but_a_single_bit_cannot_tear() {
    let unless_erased = |it: &mut Program, _| _ = it.op(Cmp, n(0xffff), at(0x1000));
    let always = |it: &mut Program, _| _ = it.op(Cmp, r(4), r(4));
    assert_eq!(marking(0x1234, unless_erased, "none").verdict, Anomalies);
    assert_eq!(marking(0xfffe, unless_erased, "none").verdict, Clean);
    assert!(marking(0x1234, always, "none").inconclusive[0].contains("torn"));
}

#[test]
fn no_strategy_saves_while_flash_holds_the_cpu() {
    let unless_erased = |it: &mut Program, _| _ = it.op(Cmp, n(0xffff), at(0x1000));
    assert_ne!(marking(0x1234, unless_erased, "periodic").verdict, Clean);
}

/// Encrypts a block, with a checkpoint after the key, or before it. If `is_sound`, before.
fn encrypting(is_sound: bool, strategy: &str) -> CheckResult {
    let mut program = Program::new(SRAM_STACK);
    program.start();
    let key = |it: &mut Program| set(it, &[(0x9c6, 0x1111); 8]);
    if is_sound {
        key(program.checkpoint())
    } else {
        key(&mut program);
        program.checkpoint();
    }
    set(&mut program, &[(0x9c8, 0x2222); 8]);
    let poll = program.here();
    program
        .op(Bit, n(1), at(0x9c4))
        .unless(Zero, |it| _ = it.jump(Always, poll))
        .exit(at(0x9ca));
    checked(&program, "fr5969", strategy)
}

#[test]
fn a_failure_after_the_key_has_been_loaded_loses_it() {
    assert_eq!(
        encrypting(false, "manual").anomalies[0].kind,
        Kind::PeripheralState
    );
    assert_eq!(encrypting(true, "manual").verdict, Clean);
}

#[test]
fn a_runtime_that_saves_every_register_still_loses_the_key() {
    assert_eq!(encrypting(true, "hibernus").verdict, Anomalies);
}

/// Adds two vectors on LEA, which it enables before a checkpoint or after it.
fn adding(is_sound: bool) -> CheckResult {
    let mut program = Program::new(SRAM_STACK);
    set(program.start(), &[(0xac0, u32::from(!is_sound))]);
    program.checkpoint();
    let block = (0x2c10..).step_by(2).zip([2, 0xb00, 0xb01, 1, 1, 1]);
    set(
        &mut program,
        &Vec::from_iter(block.chain([
            (0x2c00, 3),
            (0x2c02, 4),
            (0x2c04, 0),
            (0xacc, 0xb00),
            (0xac8, 0xb04),
        ])),
    );
    set(
        &mut program,
        &[(0xac0, 1), (0xad0, 0x42)][usize::from(!is_sound)..],
    );
    let poll = program.here();
    program
        .op(Bit, n(1), at(0xa88))
        .unless(Zero, |it| _ = it.jump(Always, poll))
        .exit(at(0x2c04));
    checked(&program, "fr5994", "manual")
}

#[test]
fn a_checkpoint_between_lea_s_set_up_and_its_command_restores_into_one_that_is_off() {
    assert_eq!(adding(false).anomalies[0].kind, Kind::PeripheralState);
    let sound = adding(true);
    assert_eq!(
        (sound.verdict, sound.continuous.exit_code),
        (Clean, Some(6))
    );
    assert!(
        sound
            .notes
            .iter()
            .any(|it| it.contains("no primary source"))
    );
}

#[test]
fn only_the_wide_multiplier_keeps_its_mode_through_a_restore() {
    const MPY: u32 = 0x4c0;
    const MPYS: u32 = 0x4c2;
    for (model, first, strategy, expected) in [
        (Model::Mpy, MPYS, "manual", Anomalies),
        (Model::Mpy, MPYS, "hibernus", Anomalies),
        (Model::Mpy, MPY, "hibernus", Clean),
        (Model::Mpy32, MPYS, "manual", Clean),
    ] {
        let mut program = Program::new(SRAM_STACK);
        program.start().mov(n(0xffff), at(first)).checkpoint();
        program.mov(n(3), at(MPY + 8)).exit(at(MPY + 0xc));
        let mut options = program.options(strategy);
        let mut entries = Arc::make_mut(&mut options.device).peripherals.iter_mut();
        entries.find(|it| it.name == "MPY").unwrap().model = Some(model);
        options.strategy.peripherals = Peripherals::Saved;
        let result = replayed(&options, &supply("continuous"));
        assert_eq!(result.verdict, expected, "{first:#x}: {result:#?}");
    }
}

#[test]
fn a_timer_that_was_counting_down_counts_up_after_a_restore() {
    const TA0CTL: u32 = 0x340;
    const TA0CCTL0: u32 = 0x342;
    const TA0CCR0: u32 = 0x352;
    // Up and down to 200 on SMCLK. The program stops the timer on its way up or down, and tells by
    // CCIFG whether it then comes to the top.
    for (turns, is_clean) in [(50, true), (85, false)] {
        let mut program = Program::new(SRAM_STACK);
        set(program.start(), &[(TA0CCR0, 200), (TA0CTL, 0x234)]);
        program.repeat(r(9), turns, |_| {});
        set(&mut program, &[(TA0CTL, 0x200), (TA0CCTL0, 0)]);
        program.checkpoint().mov(n(0x230), at(TA0CTL));
        program.repeat(r(9), 30, |_| {}).mov(at(TA0CCTL0), r(10));
        program.op(And, n(1), r(10)).exit(r(10));
        let mut options = program.options("manual");
        options.strategy.peripherals = Peripherals::Saved;
        let result = replayed(&options, &supply("continuous"));
        assert_eq!(result.verdict == Clean, is_clean, "{turns}: {result:#?}");
    }
}
