//! After any traffic and any failures, a clone of a board behaves alike, and its chips give back
//! what is written to them.

#![no_main]

use brownout_units::Time;
use brownout_world::{
    Board, ChipsConfig, Contents, Inputs, InputsConfig, LoadsConfig, Pin, Source, Unit, World,
};
use std::sync::{Arc, LazyLock};

/// The bits of the selects in port 1.
const MEMORY_SELECT: u8 = 1;
const SENSOR_SELECT: u8 = 2;
const READY: Source = Source::Pin(Pin { port: 2, bit: 0 });
const MEMORY_ADDRESS: u16 = 0x50;
const SENSOR_ADDRESS: u16 = 0x54;
/// The address of a register that keeps what is written to it.
const PLAIN: u8 = 0x10;

const TIMES: [&str; 4] = ["0s", "1ns", "400us", "45ms"];
/// No chip is busy for longer.
const REST: Time = Time::SECOND;

static BUS: LazyLock<Unit> = LazyLock::new(|| Unit::new("UCB0"));
static LOADS: LazyLock<LoadsConfig> =
    LazyLock::new(|| toml::from_str("it = { current = '1mA', while = 'memory' }").unwrap());

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&[choices @ .., fork], steps)) = data.split_first_chunk::<9>() else {
        return;
    };
    let Some(mut master) = Master::new(choices) else {
        return;
    };
    let steps = steps.as_chunks().0;
    let (before, after) = steps.split_at(steps.len().min(fork.into()));
    for &step in before {
        master.step(step);
    }
    let (mut clone, fingerprint) = (master.clone(), master.fingerprint());
    let replies = Vec::from_iter(after.iter().map(|&step| master.step(step)));
    assert_eq!(clone.fingerprint(), fingerprint);
    for (&step, reply) in after.iter().zip(replies) {
        // When a chip is told that its work is over makes no difference.
        assert!(clone.world.settle_board(clone.time) > clone.time);
        assert_eq!(clone.step(step), reply);
    }
    assert_eq!(master.fingerprint(), clone.fingerprint());
    assert_eq!(master.memory().differences(clone.memory()).next(), None);
    clone.world.conclude_board(clone.time);

    master.release();
    master.register_works(fork);
    master.memory_works(steps.last().copied().unwrap_or_default());
});

#[derive(Clone, Copy, PartialEq)]
enum Memory {
    Fram,
    Flash,
    Eeprom,
}

#[derive(Clone, Copy)]
enum Sensor {
    I2c,
    ReadBit,
    WriteBit,
    Commands,
}

/// A master with one memory and one chip of registers.
#[derive(Clone)]
struct Master {
    world: World,
    time: Time,
    memory: Memory,
    sensor: Sensor,
    keeps_power: bool,
    /// The I2C address that was sent last.
    target: u16,
}

fn time(choice: u8) -> &'static str {
    TIMES[usize::from(choice % 4)]
}

fn memory_config(memory: Memory, size: u8, times: u8) -> String {
    let (write, erase) = (time(times), time(times >> 2));
    let spi = "select = 'P1.0'\nid = [1, 2, 3, 4, 5]";
    match memory {
        Memory::Fram => format!("kind = 'spi-fram'\n{spi}\nsize = {}", 2048 << (size % 8)),
        // Erasing a larger one takes too long.
        Memory::Flash => format!(
            "kind = 'spi-flash'\n{spi}\nsize = {}\nwrite-time = '{write}'\nerase-time = '{erase}'",
            4096 << (size % 2)
        ),
        Memory::Eeprom => format!(
            "kind = 'i2c-eeprom'\nsize = {}\npage = {}\nwrite-time = '{write}'",
            128 << (size % 12),
            1 << (size / 12 % 9)
        ),
    }
}

fn sensor_config(sensor: Sensor, layout: u8, options: u8) -> String {
    let link = match sensor {
        Sensor::I2c => format!("kind = 'i2c-registers'\naddress = {SENSOR_ADDRESS}"),
        Sensor::ReadBit => "kind = 'spi-registers'\nselect = 'P1.1'\nread-bit = 0x80".into(),
        Sensor::WriteBit => "kind = 'spi-registers'\nselect = 'P1.1'\nwrite-bit = 0x80".into(),
        Sensor::Commands => {
            "kind = 'spi-registers'\nselect = 'P1.1'\nread-command = 3\nwrite-command = 2".into()
        }
    };
    let increment = ["", "auto-increment = false", "increment-bit = 0x40"];
    let increment = increment[usize::from(layout >> 5) % 3];
    let (width, is_big_endian) = (layout % 4 + 1, layout & 4 != 0);
    let bytes = (width * (layout >> 3 & 3)).clamp(width, 4 / width * width);
    let (sending, sensing) = (time(options), time(options >> 2));
    format!(
        "{link}\n{increment}\nwidth = {width}\nbig-endian = {is_big_endian}
        [sensor.registers]
        fifo = {{ address = 0, bytes = {bytes}, output = true, busy = '{sending}' }}
        data = {{ address = 4, bytes = {bytes}, input = {{ random = [-9, 99] }}, busy = '{sensing}' }}
        status = {{ address = 8, constant = 0x40, ready-bits = 1 }}
        command = {{ address = 9, set-up = false, busy = '{sensing}' }}
        plain = {{ address = {PLAIN}, bytes = {bytes}, reset = 0x13 }}"
    )
}

impl Master {
    /// `None` if the board is refused.
    fn new(choices: [u8; 8]) -> Option<Self> {
        let [kinds, size, times, layout, options, power, image, seed] = choices;
        let memory = [Memory::Fram, Memory::Flash, Memory::Eeprom][usize::from(kinds / 4 % 3)];
        let sensors = [
            Sensor::I2c,
            Sensor::ReadBit,
            Sensor::WriteBit,
            Sensor::Commands,
        ];
        let sensor = sensors[usize::from(kinds % 4)];
        let supply = |choice: u8| {
            let (start_up, is_separate) = (time(choice), choice & 4 != 0);
            format!("bus = 'UCB0'\nstart-up = '{start_up}'\nseparate-power = {is_separate}")
        };
        let text = format!(
            "[memory]\nimage = 'it'\nready = 'P2.0'\n{}\n{}\n[sensor]\n{}\n{}",
            supply(power),
            memory_config(memory, size, times),
            supply(power >> 3),
            sensor_config(sensor, layout, options),
        );
        let chips: ChipsConfig = toml::from_str(&text).unwrap();
        let inputs: InputsConfig = chips["sensor"].inputs("sensor").collect();
        let inputs = Inputs::new(&inputs, |_, _| Ok(std::io::empty())).unwrap();
        let board = Board::new(&chips, &LOADS, &inputs, |_| Ok((0..image).collect())).ok()?;
        let mut world = World::new(Arc::new(inputs), seed.into());
        world.mount(board);
        world.use_board(power & 0x40 != 0, true);
        world.power_board(Time::ZERO);
        Some(Self {
            world,
            time: Time::ZERO,
            memory,
            sensor,
            keeps_power: chips["memory"].separate_power,
            target: MEMORY_ADDRESS,
        })
    }

    fn memory(&self) -> &Contents {
        self.world.board().memories().next().unwrap().1
    }

    fn fingerprint(&mut self) -> u64 {
        self.world.settle_board(self.time);
        self.world.board().fingerprint(self.time)
    }

    /// Does one thing, and gives the reply to it, if any.
    fn step(&mut self, [action, byte]: [u8; 2]) -> Option<u8> {
        let (before, exchanges) = (self.memory().clone(), self.world.exchanges());
        let (world, time, mut reply) = (&mut self.world, self.time, None);
        match action % 16 {
            0..4 => reply = world.swap(*BUS, byte, action < 0xf0, Default::default(), time),
            4 | 5 => self.select(byte),
            // Without these, few inputs would get as far as a write.
            6 => drop(self.spi(MEMORY_SELECT, &[byte], 0)),
            7 => self.enable(),
            8 | 9 => world.write_to(*BUS, self.target, byte, time),
            10 => reply = world.read_from(*BUS, self.target, time),
            11 => {
                self.target = MEMORY_ADDRESS + u16::from(byte % 9);
                reply = Some(world.address(*BUS, self.target, time).into());
            }
            12 => world.stop(*BUS, time),
            13 => self.time += Time(u64::from(byte) << (action >> 4 << 1)),
            14 => reply = self.readiness(),
            _ => {
                self.fail(Time(u64::from(byte) << 16));
                return None;
            }
        }
        // The search learns from this count that something has changed which outlives a failure.
        let has_changed = before.differences(self.memory()).next().is_some();
        assert!(!has_changed || self.world.exchanges() > exchanges);
        reply
    }

    /// The level of the ready pin, which is low while the memory draws its load.
    fn readiness(&mut self) -> Option<u8> {
        let is_ready = self.world.sample(READY, self.time)?.0 != 0.0;
        let (loads, change) = self.world.board().loads_on(self.time);
        assert!(!is_ready || loads == 0);
        assert!(change > self.time && self.world.next_change(READY, self.time) > self.time);
        Some(is_ready.into())
    }

    /// Cuts the power for `outage`. That harms only the bytes of a change that is under way.
    fn fail(&mut self, outage: Time) {
        let before = self.memory().clone();
        let is_busy = self.world.board().loads_on(self.time).0 != 0;
        self.world.cut_board(self.time);
        let torn = self.world.board().last_change().filter(|it| it.is_torn);
        for address in before.differences(self.memory()) {
            if self.keeps_power {
                // The select has risen, which may have begun a change, but tears none.
                assert_eq!(self.memory().torn_bits(address), 0);
            } else {
                assert!(is_busy && torn.is_some_and(|it| it.bytes.contains(&address)));
                let changed = before.byte(address) ^ self.memory().byte(address);
                assert_eq!(changed & !self.memory().torn_bits(address), 0);
            }
        }
        self.world.next_boot();
        self.time += outage;
        self.world.power_board(self.time);
    }

    fn select(&mut self, selects: u8) {
        self.world.drive_pins(1, [selects, !selects], self.time);
    }

    /// Sends `bytes`, and then reads `count`.
    fn spi(&mut self, select: u8, bytes: &[u8], count: usize) -> Vec<u8> {
        self.select(select);
        let sent = bytes.iter().copied().chain(std::iter::repeat_n(0, count));
        let replies = sent.map(|byte| {
            self.world
                .swap(*BUS, byte, true, Default::default(), self.time)
        });
        let replies = Vec::from_iter(replies);
        self.select(0);
        replies.into_iter().skip(bytes.len()).flatten().collect()
    }

    /// The same, with a repeated start between the two.
    fn i2c(&mut self, target: u16, bytes: &[u8], count: usize) -> Vec<u8> {
        let (world, time) = (&mut self.world, self.time);
        assert!(world.address(*BUS, target, time));
        for &byte in bytes {
            world.write_to(*BUS, target, byte, time);
        }
        assert!(count == 0 || world.address(*BUS, target, time));
        let replies = (0..count).filter_map(|_| world.read_from(*BUS, target, time));
        let replies = replies.collect();
        world.stop(*BUS, time);
        replies
    }

    fn enable(&mut self) {
        self.spi(MEMORY_SELECT, &[0x06], 0);
    }

    /// Ends every transaction, wakes the memory, and lifts its protection.
    fn release(&mut self) {
        self.select(0);
        self.world.stop(*BUS, self.time);
        self.time += REST;
        if self.memory != Memory::Eeprom {
            self.spi(MEMORY_SELECT, &[0xab], 0);
            self.time += REST;
            self.enable();
            self.spi(MEMORY_SELECT, &[0x01, 0], 0);
        }
    }

    /// A transaction at `address` of the memory. An EEPROM needs no `command`.
    fn access(&mut self, command: u8, address: u32, data: &[u8], count: usize) -> Vec<u8> {
        let length = match (self.memory, self.memory().size()) {
            (Memory::Eeprom, ..=2048) => 1,
            (Memory::Eeprom, _) | (Memory::Fram, ..=0x10000) => 2,
            _ => 3,
        };
        let bytes = [&address.to_be_bytes()[4 - length..], data].concat();
        if self.memory == Memory::Eeprom {
            let block = (address >> (8 * length)) as u16;
            return self.i2c(MEMORY_ADDRESS + block, &bytes, count);
        }
        self.enable();
        self.spi(MEMORY_SELECT, &[&[command], &bytes[..]].concat(), count)
    }

    /// A read gives the contents, and a write that is given time outlives a failure.
    fn memory_works(&mut self, [place, byte]: [u8; 2]) {
        let size = self.memory().size();
        let address = u32::from_le_bytes([place; 4]) % size;
        let (old, torn) = (
            self.memory().byte(address),
            self.memory().torn_bits(address),
        );
        let read = self.access(0x03, address, &[], 1);
        assert_eq!(read[0] & !torn, old & !torn);
        assert_eq!(self.access(0x03, address, &[], 1), read);

        let mut expected = byte;
        if self.memory == Memory::Flash && place % 8 == 0 {
            self.access(0x20, address, &[], 0);
            self.time += REST;
        } else if self.memory == Memory::Flash {
            expected &= read[0];
        }
        let before = self.memory().clone();
        self.access(0x02, address, &[byte], 0);
        self.time += REST;
        self.fail(Time::ZERO);
        self.time += REST;
        assert!(before.differences(self.memory()).all(|it| it == address));
        assert_eq!(self.memory().torn_bits(address), 0);
        assert_eq!(self.access(0x03, address, &[], 1), [expected]);
    }

    fn register_works(&mut self, byte: u8) {
        let (write, read): (&[u8], &[u8]) = match self.sensor {
            Sensor::I2c => (&[PLAIN], &[PLAIN]),
            Sensor::ReadBit => (&[PLAIN], &[PLAIN | 0x80]),
            Sensor::WriteBit => (&[PLAIN | 0x80], &[PLAIN]),
            Sensor::Commands => (&[2, PLAIN], &[3, PLAIN]),
        };
        let mut exchange = |bytes: &[u8], count| match self.sensor {
            Sensor::I2c => self.i2c(SENSOR_ADDRESS, bytes, count),
            _ => self.spi(SENSOR_SELECT, bytes, count),
        };
        exchange(&[write, &[byte]].concat(), 0);
        assert_eq!(exchange(read, 1), [byte]);
    }
}
