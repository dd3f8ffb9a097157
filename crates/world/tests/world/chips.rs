//! The chips against their datasheets, driven as a master would.

use crate::parse;
use brownout_units::{Time, Volts};
use brownout_world::{
    Board, ChipsConfig, Contents, Inputs, InputsConfig, Pin, Source, Unit, World,
};
use std::sync::Arc;

const SPI: &str = "bus = 'UCB0'\nselect = 'P1.3'\n";

struct Master {
    world: World,
    time: Time,
}

impl Master {
    fn with_seed(chip: &str, seed: u64) -> Self {
        let chips: ChipsConfig = toml::from_str(&format!("[it]\n{chip}")).unwrap();
        let inputs: InputsConfig = chips["it"].inputs("it").collect();
        let inputs = Inputs::new(&inputs, |_, _| Ok(std::io::empty())).unwrap();
        let board =
            Board::new(&chips, &Default::default(), &inputs, |_| Ok(vec![1, 2, 3])).unwrap();
        let mut world = World::new(Arc::new(inputs), seed);
        world.mount(board);
        world.power_board(Time::ZERO);
        Self {
            world,
            time: Time::ZERO,
        }
    }

    fn new(chip: &str) -> Self {
        Self::with_seed(chip, 1)
    }

    fn wait(&mut self, time: &str) -> &mut Self {
        self.time += parse(time);
        self
    }

    fn fail(&mut self) {
        self.world.cut_board(self.time);
        self.world.next_boot();
        self.wait("1ms");
        self.world.power_board(self.time);
    }

    /// Selects the chip and sends `bytes`, but leaves it selected.
    fn begin(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.world.drive_pins(1, [8, 0], self.time);
        let swap = |&byte| {
            self.world
                .swap(Unit::new("UCB0"), byte, true, Default::default(), self.time)
                .unwrap()
        };
        bytes.iter().map(swap).collect()
    }

    /// Sends `bytes`, and then reads `count`.
    fn spi(&mut self, bytes: &[u8], count: usize) -> Vec<u8> {
        let replies = self.begin(&[bytes, &vec![0; count]].concat());
        self.world.drive_pins(1, [0, 8], self.time);
        replies[bytes.len()..].to_vec()
    }

    fn enabled(&mut self, bytes: &[u8]) -> &mut Self {
        self.spi(&[0x06], 0);
        self.spi(bytes, 0);
        self
    }

    /// Writes `bytes`, and then reads `count` after a repeated start. It is none if the chip does not acknowledge.
    fn i2c(&mut self, address: u16, bytes: &[u8], count: usize) -> Option<Vec<u8>> {
        let (world, unit, time) = (&mut self.world, Unit::new("UCB0"), self.time);
        world.address(unit, address, time).then_some(())?;
        bytes
            .iter()
            .for_each(|&byte| world.write_to(unit, address, byte, time));
        assert!(count == 0 || world.address(unit, address, time));
        let read = (0..count)
            .map(|_| world.read_from(unit, address, time))
            .collect();
        world.stop(unit, time);
        read
    }

    fn memory(&self) -> &Contents {
        self.world.board().memories().next().unwrap().1
    }
}

fn fram(more: &str) -> Master {
    Master::new(&format!("kind = 'spi-fram'\n{SPI}{more}"))
}

fn flash(more: &str, seed: u64) -> Master {
    Master::with_seed(
        &format!("kind = 'spi-flash'\n{SPI}size = 0x20000\n{more}"),
        seed,
    )
}

#[test]
fn fram_writes_once_for_each_enable_and_wraps_at_its_end() {
    let mut it = fram("size = 0x8000\nimage = 'x'");
    it.spi(&[0x02, 0, 0, 9], 0);
    assert_eq!(it.spi(&[0x03, 0, 0], 4), [1, 2, 3, 0]);
    it.spi(&[0x06], 0);
    assert_eq!(it.spi(&[0x05], 1), [2]);
    it.spi(&[0x02, 0x7f, 0xff, 7, 8], 0);
    it.spi(&[0x02, 0, 1, 9], 0);
    assert_eq!(it.spi(&[0x0b, 0xff, 0xff, 0], 3), [7, 8, 2]);
}

#[test]
fn a_larger_fram_has_three_address_bytes_and_protects_its_top_across_a_failure() {
    let mut it = fram("size = 0x40000");
    it.enabled(&[0x01, 0x04]).fail();
    it.enabled(&[0x02, 0x02, 0xff, 0xff, 5, 6]);
    assert_eq!(it.spi(&[0x03, 0x02, 0xff, 0xff], 2), [5, 0]);
}

#[test]
fn a_failure_leaves_the_bytes_that_fram_has_had_and_ends_the_write() {
    let mut it = fram("size = 0x8000");
    it.spi(&[0x06], 0);
    it.begin(&[0x02, 0, 4, 7]);
    it.fail();
    assert_eq!(it.spi(&[0x05], 1), [0]);
    assert_eq!(it.spi(&[0x03, 0, 4], 2), [7, 0]);
}

#[test]
fn flash_only_clears_bits_wraps_in_its_page_and_is_deaf_while_busy() {
    let mut it = flash("", 1);
    assert_eq!(it.spi(&[0x9f], 3), [0xef, 0x40, 17]);
    it.enabled(&[0x02, 0, 1, 0xff, 0x3c, 0x0f]);
    assert_eq!(it.wait("399us").spi(&[0x05], 1), [3]);
    assert_eq!(it.spi(&[0x03, 0, 1, 0], 1), [0xff]);
    assert_eq!(it.wait("1us").spi(&[0x05], 1), [0]);
    it.enabled(&[0x02, 0, 1, 0, 0xf5]).wait("1ms");
    assert_eq!(it.spi(&[0x03, 0, 1, 0], 1), [0x05]);
    assert_eq!(it.spi(&[0x03, 0, 1, 0xff], 2), [0x3c, 0xff]);
}

#[test]
fn each_erase_of_flash_takes_its_own_size_and_time() {
    for (command, size, time) in [
        (0x20, 0x1000, "45ms"),
        (0x52, 0x8000, "120ms"),
        (0xd8, 0x10000, "150ms"),
    ] {
        let mut it = flash("", 1);
        for address in [size - 1, size] {
            let [_, high, middle, low] = u32::to_be_bytes(address);
            it.enabled(&[0x02, high, middle, low, 0]).wait("1ms");
        }
        it.spi(&[command, 0, 0, 9], 0);
        assert_eq!(it.memory().byte(size - 1), 0);
        it.enabled(&[command, 0, 0, 9]).time += parse::<Time>(time) - Time(1);
        assert_eq!(it.spi(&[0x05], 1), [3]);
        assert_eq!(it.wait("1ns").spi(&[0x05], 1), [0]);
        assert_eq!([size - 1, size].map(|at| it.memory().byte(at)), [0xff, 0]);
    }
}

#[test]
fn a_cut_program_tears_only_the_bits_that_it_clears_and_a_cut_erase_its_sector() {
    let mut left = Vec::new();
    for seed in 0..16 {
        let mut it = flash("", seed);
        it.enabled(&[0x02, 0, 0, 0, 0x0f])
            .wait("1ms")
            .enabled(&[0x02, 0, 0, 0, 0x33])
            .fail();
        assert_eq!([0, 1].map(|at| it.memory().torn_bits(at)), [0x0c, 0]);
        left.push(it.spi(&[0x03, 0, 0, 0], 1)[0]);
        assert_eq!(it.memory().torn_bits(0), 0);
        it.enabled(&[0x20, 0, 0x10, 0]).fail();
        assert_eq!(
            [0xfff, 0x1000, 0x1fff, 0x2000].map(|at| it.memory().torn_bits(at)),
            [0, 0xff, 0xff, 0]
        );
    }
    assert!(
        left.iter().all(|it| it & !0x0c == 0x03) && left.contains(&0x03) && left.contains(&0x0f)
    );
}

#[test]
fn a_chip_with_its_own_power_finishes_what_a_failure_starts() {
    let mut it = flash("separate-power = true", 1);
    it.spi(&[0x06], 0);
    it.begin(&[0x02, 0, 0, 0, 0x12]);
    it.fail();
    assert_eq!(it.spi(&[0x03, 0, 0, 0], 1), [0x12]);
}

#[test]
fn an_unknown_command_is_a_doubt() {
    let mut it = flash("", 1);
    it.spi(&[0x75], 0);
    assert!(it.world.board_doubts()[0].contains("0x75"));
}

#[test]
fn an_eeprom_wraps_in_its_page_refuses_its_address_meanwhile_and_tears_that_page() {
    let mut it = Master::new("kind = 'i2c-eeprom'\nbus = 'UCB0'\nsize = 2048");
    it.i2c(0x53, &[0x1f, 1, 2], 0).unwrap();
    assert_eq!(it.wait("4ms").i2c(0x50, &[], 0), None);
    assert_eq!(it.wait("1ms").i2c(0x53, &[0x1f], 2), Some(vec![1, 0xff]));
    assert_eq!(it.memory().byte(0x310), 2);
    it.i2c(0x50, &[0x21, 5], 0).unwrap();
    it.fail();
    assert_eq!(
        [0x1f, 0x20, 0x2f, 0x30].map(|at| it.memory().torn_bits(at)),
        [0, 0xff, 0xff, 0]
    );
}

#[test]
fn registers_of_two_bytes_at_one_address_give_one_reading_each() {
    let mut it = Master::new(
        "kind = 'i2c-registers'\nbus = 'UCB0'\naddress = 0x48\nwidth = 2\nbig-endian = true\nauto-increment = false\n\
         registers.T = { address = 0, input.values = [0x1234, -2] }\nregisters.C = { address = 1, reset = 0x60a0 }",
    );
    assert_eq!(it.i2c(0x48, &[0], 4).unwrap(), [0x12, 0x34, 0xff, 0xfe]);
    it.i2c(0x48, &[1, 0x61, 0xb0], 0).unwrap();
    assert_eq!(it.i2c(0x48, &[], 2).unwrap(), [0x61, 0xb0]);
    it.fail();
    assert_eq!(it.i2c(0x48, &[1], 2).unwrap(), [0x60, 0xa0]);
}

fn radio(more: &str) -> Master {
    Master::new(&format!(
        "kind = 'spi-registers'\n{SPI}write-bit = 0x80\nstart-up = '1ms'\nready = 'P2.0'\n{more}\n\
         registers.FIFO = {{ address = 0, output = true, busy = '2ms' }}\nregisters.MODE = {{ address = 1, reset = 4 }}\n\
         registers.ID = {{ address = 2, constant = 0x24, ready-bits = 0x80 }}"
    ))
}

#[test]
fn a_radio_starts_up_sends_from_its_fifo_and_is_busy() {
    let (mut it, ready) = (radio(""), parse::<Pin>("P2.0"));
    assert_eq!(it.spi(&[0x01], 2), [0xff, 0xff]);
    assert_eq!(
        it.world.next_change(Source::Pin(ready), it.time),
        parse("1ms")
    );
    assert_eq!(it.wait("1ms").spi(&[0x01], 2), [4, 0xa4]);
    it.spi(&[0x80, 7, 8], 0);
    assert_eq!(
        (it.spi(&[0x02], 1), it.world.level(ready, it.time)),
        (vec![0x24], Some(false))
    );
    it.wait("2ms");
    assert_eq!(it.world.level(ready, it.time), Some(true));
    it.spi(&[0x80, 9], 0);
    it.fail();
    it.wait("5ms").world.conclude_board(Time::SECOND);
    assert_eq!(
        Vec::from_iter(it.world.output().iter().map(|it| it.byte)),
        [7, 8]
    );
}

#[test]
fn a_byte_carries_the_set_up_that_the_radio_has_when_it_leaves() {
    let digest = |mode| {
        let mut it = radio("");
        it.wait("1ms").spi(&[0x80, 7], 0);
        it.spi(&[0x81, mode], 0);
        it.world.conclude_board(Time::SECOND);
        it.world.tallies()[0].digest
    };
    assert_ne!(digest(8), digest(9));
}

#[test]
fn more_set_ups_than_are_compared_are_a_doubt() {
    let mut it = radio("");
    for number in 0..=1024_u16 {
        assert!(it.world.board_doubts().is_empty(), "{number}");
        let [low, high] = number.to_le_bytes();
        for bytes in [[0x83, low], [0x84, high], [0x80, 1]] {
            it.wait("3ms").spi(&bytes, 0);
        }
    }
    assert!(it.world.board_doubts()[0].contains("more than 1024"));
}

#[test]
fn set_up_is_lost_if_no_use_without_a_failure_lacks_it_and_in_doubt_if_some_do() {
    let (set, send) = (&[0x81, 0x0c][..], &[0x80, 1][..]);
    let outcome = |more, before: &[&[u8]], after: &[&[u8]]| {
        let mut it = radio(more);
        before
            .iter()
            .for_each(|bytes| _ = it.wait("1ms").spi(bytes, 0));
        it.fail();
        after
            .iter()
            .for_each(|bytes| _ = it.wait("1ms").spi(bytes, 0));
        it.world.conclude_board(it.time);
        (it.world.has_lost_set_up(), it.world.board_doubts().len())
    };
    assert_eq!(outcome("", &[set, send], &[send]), (true, 0));
    assert_eq!(
        outcome("separate-power = true", &[set, send], &[send]),
        (false, 0)
    );
    assert_eq!(outcome("", &[send, set], &[send, send]), (false, 0));
    assert_eq!(
        outcome("", &[send, set, send], &[send, set, send]),
        (false, 0)
    );
    assert_eq!(outcome("", &[send, set, send], &[send]), (false, 1));
}

#[test]
fn a_supervisor_keeps_its_level_between_its_thresholds() {
    let config = toml::from_str("'P3.0' = { rises-at = '2.6V', falls-at = '2V' }").unwrap();
    let mut world = World::new(
        Arc::new(Inputs::new(&config, |_, _| Ok(std::io::empty())).unwrap()),
        1,
    );
    let levels = [2.0, 1.99, 2.59, 2.6, 2.3].map(|volts| {
        world.set_supply(Volts(volts));
        world.level(parse("P3.0"), Time::ZERO).unwrap()
    });
    assert_eq!(levels, [true, false, false, true, true]);
}

#[test]
fn a_write_that_takes_no_time_is_complete_even_at_time_zero() {
    let mut it = flash("write-time = '0s'", 1);
    it.enabled(&[0x02, 0, 0, 0, 0x55]).wait("1s").fail();
    assert_eq!((it.memory().byte(0), it.memory().torn_bits(0)), (0x55, 0));
}
