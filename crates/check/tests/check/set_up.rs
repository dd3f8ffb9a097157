//! The set-up with which a program uses a radio, and which of two radios it uses.

use crate::agreement::replayed;
use crate::outside::declared::declaring;
use crate::program::*;
use brownout_check::CheckVerdict::{self, Anomalies, Clean};
use brownout_isa::Condition::Zero;
use brownout_isa::DoubleOp::{Bic, Bis, Bit};
use brownout_isa::Operand;
use brownout_world::Board;

const P1OUT: u32 = 0x202;
const UCB0RXBUF: u32 = 0x64c;
const UCB0TXBUF: u32 = 0x64e;
const UCB0IFG: u32 = 0x66c;

/// The radios' select pins in port 1, and their registers.
const SELECTS: [u32; 2] = [2, 4];
const FIFO: u32 = 0;
const CHANNEL: u32 = 1;

fn write(program: &mut Program, select: Operand, register: u32, value: Operand) {
    program.op(Bic, select, at(P1OUT));
    for byte in [n(register), value] {
        let poll = program.mov(byte, at(UCB0TXBUF)).here();
        program.op(Bit, n(1), at(UCB0IFG)).jump(Zero, poll);
        program.mov(at(UCB0RXBUF), r(15));
    }
    program.op(Bis, select, at(P1OUT));
}

/// Checks `work`, in a program whose `on_restore` starts the bus and then does `hook`.
fn verdict(hook: impl Fn(&mut Program), work: impl Fn(&mut Program)) -> CheckVerdict {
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
             registers = {{ FIFO = {{ address = 0, output = true }}, CHANNEL = {{ address = 1 }} }}\n"
        )
    };
    let chips = toml::from_str(&[("a", "P1.1"), ("b", "P1.2")].map(radio).concat()).unwrap();
    let mut scenario = declaring("spi");
    let board = Board::new(
        &chips,
        &Default::default(),
        scenario.world.inputs(),
        |_| unreachable!(),
    );
    scenario.world.mount(board.unwrap());
    replayed(&program.options("manual"), &scenario).verdict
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
        assert_eq!(verdict(hook, work), expected, "{restored}");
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
        assert_eq!(verdict(|_| {}, work), expected, "{channel}, {select}");
    }
}
