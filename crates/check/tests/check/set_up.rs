//! The set-up with which a program uses a radio, and which of two radios it uses.

use crate::agreement::checked;
use crate::built_in::built_in;
use crate::chips::mount;
use crate::outside::declared::declaring;
use crate::program::*;
use brownout_check::CheckVerdict::{self, Anomalies, Clean, Inconclusive};
use brownout_isa::Condition::Zero;
use brownout_isa::DoubleOp::{Bic, Bis, Bit};
use brownout_isa::Operand;
use brownout_sim::Scenario;
use brownout_world::{ChipsConfig, Inputs, World};
use std::sync::Arc;

const P1OUT: u32 = 0x202;
const UCB0RXBUF: u32 = 0x64c;
const UCB0TXBUF: u32 = 0x64e;
const UCB0IFG: u32 = 0x66c;

/// The radios' select pins in port 1, and their registers.
const SELECTS: [u32; 2] = [2, 4];
const FIFO: u32 = 0;
const CHANNEL: u32 = 1;
const READ_LEVEL: u32 = 0x82;

fn write(program: &mut Program, select: Operand, register: u32, value: Operand) {
    program.op(Bic, select, at(P1OUT));
    for byte in [n(register), value] {
        let poll = program.mov(byte, at(UCB0TXBUF)).here();
        program.op(Bit, n(1), at(UCB0IFG)).jump(Zero, poll);
        program.mov(at(UCB0RXBUF), r(15));
    }
    program.op(Bis, select, at(P1OUT));
}

/// A program that does `work`, with its board. Its `on_restore` starts the bus and then does `hook`.
fn subject(hook: impl Fn(&mut Program), work: impl Fn(&mut Program)) -> (Program, Scenario) {
    let mut program = Program::new(SRAM_STACK);
    let start_bus = program.here();
    for (address, value) in [(P1OUT, 6), (0x204, 6), (0x130, 0), (0x640, 0x2980)] {
        program.mov(n(value), at(address));
    }
    hook(program.ret().label("on_restore").call(start_bus));
    work(program.ret().start().call(start_bus));
    program.checkpoint().exit(n(0));

    let radio = |(name, pin)| {
        format!(
            "[{name}]\nkind = 'spi-registers'\nbus = 'UCB0'\nselect = '{pin}'\nread-bit = 0x80\n\
             registers = {{ FIFO = {{ address = 0, output = true }}, CHANNEL = {{ address = 1 }}, \
             LEVEL = {{ address = 2, input = {{ value = 5 }} }} }}\n"
        )
    };
    let chips: ChipsConfig =
        toml::from_str(&[("a", "P1.1"), ("b", "P1.2")].map(radio).concat()).unwrap();
    let inputs = chips
        .iter()
        .flat_map(|(name, chip)| chip.inputs(name))
        .collect();
    let inputs = Inputs::new(&inputs, |_, _| Ok(std::io::empty())).unwrap();
    let mut scenario = Scenario {
        world: World::new(Arc::new(inputs), 1),
        ..supply("continuous")
    };
    scenario
        .world
        .declare_outputs(declaring("spi").world.declared_outputs().clone());
    mount(&chips, &mut scenario);
    (program, scenario)
}

/// The verdicts with the model of `manual`, and with its runtime built in.
fn verdicts(hook: impl Fn(&mut Program), work: impl Fn(&mut Program)) -> [CheckVerdict; 2] {
    let (program, scenario) = subject(hook, work);
    // With its output judged boot by boot, the built-in runtime's search does not close.
    [program.options("manual"), built_in(&program, &scenario)]
        .map(|it| checked(&it, &scenario, Some(1)).verdict)
}

#[test]
fn a_restore_has_to_give_a_register_the_value_that_the_program_gave_it() {
    let select = n(SELECTS[0]);
    for (restored, expected) in [(7, Clean), (1, Anomalies)] {
        let work = |it: &mut Program| {
            write(it, select, CHANNEL, n(7));
            write(it.checkpoint(), select, FIFO, n(0x55));
        };
        let hook = |it: &mut Program| write(it, select, CHANNEL, n(restored));
        assert_eq!(verdicts(hook, work), [expected; 2], "{restored}");
    }
}

#[test]
fn a_replay_has_to_send_on_the_same_channel_of_the_same_radio() {
    // The first word of `kept` starts as 1, and is the channel. The second starts as 2, and is the select.
    for (channel, select, expected) in [
        (1, SELECTS[0], Clean),
        (9, SELECTS[0], Anomalies),
        (1, SELECTS[1], Anomalies),
    ] {
        let work = |it: &mut Program| {
            it.checkpoint();
            // Both radios are used alike on continuous power, so only the order tells them apart.
            for chosen in [at(KEPT + 2), n(SELECTS[0]), n(SELECTS[1])] {
                write(it, chosen, CHANNEL, at(KEPT));
                write(it, chosen, FIFO, n(0x55));
            }
            it.mov(n(channel), at(KEPT)).mov(n(select), at(KEPT + 2));
            it.checkpoint();
        };
        assert_eq!(verdicts(|_| {}, work), [expected; 2], "{channel}, {select}");
    }
}

#[test]
fn each_reading_has_to_have_the_set_up_that_it_has_on_continuous_power() {
    // The continuous run reads on channels 1 and 2. A replay that finds 2 reads twice on that.
    for (left, expected) in [(1, [Clean; 2]), (2, [Anomalies, Inconclusive])] {
        let work = |it: &mut Program| {
            it.checkpoint();
            for channel in [at(KEPT), n(2)] {
                write(it, n(SELECTS[0]), CHANNEL, channel);
                write(it, n(SELECTS[0]), READ_LEVEL, n(0));
            }
            it.mov(n(left), at(KEPT));
        };
        assert_eq!(verdicts(|_| {}, work), expected, "{left}");
    }
}

#[test]
fn a_restore_that_reads_in_the_middle_of_the_start_up_is_neither_accused_nor_proved() {
    let start_up = |it: &mut Program| {
        write(it, n(SELECTS[0]), READ_LEVEL, n(0));
        write(it, n(SELECTS[0]), CHANNEL, n(7));
    };
    let work = |it: &mut Program| {
        start_up(it);
        write(it.checkpoint(), n(SELECTS[0]), READ_LEVEL, n(0));
    };
    assert_eq!(verdicts(start_up, work), [Inconclusive; 2]);
}

#[test]
fn a_reboot_that_skips_a_change_of_the_set_up_has_no_proof() {
    for (is_skipped, expected) in [(false, Clean), (true, Inconclusive)] {
        let (select, done) = (n(SELECTS[0]), at(KEPT));
        let (program, scenario) = subject(
            |_| {},
            |it| {
                write(it, select, CHANNEL, n(1));
                write(it, select, READ_LEVEL, n(0));
                it.op(Bit, n(1), if is_skipped { done } else { at(KEPT + 4) });
                it.unless(Zero, |it| write(it.mov(n(0), done), select, CHANNEL, n(2)));
                write(it, select, READ_LEVEL, n(0));
            },
        );
        let result = checked(&program.options("none"), &scenario, Some(1));
        assert_eq!(result.verdict, expected, "{result:#?}");
    }
}

#[test]
fn a_replay_that_skips_a_reading_before_a_change_of_the_set_up_is_not_accused() {
    let work = |it: &mut Program| {
        it.checkpoint().op(Bit, n(1), at(KEPT));
        it.unless(Zero, |it| write(it, n(SELECTS[0]), READ_LEVEL, n(0)));
        write(it.mov(n(0), at(KEPT)), n(SELECTS[0]), CHANNEL, n(2));
        write(it, n(SELECTS[0]), READ_LEVEL, n(0));
    };
    assert_eq!(verdicts(|_| {}, work), [Inconclusive; 2]);
}
