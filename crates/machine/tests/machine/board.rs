//! A machine with a few words of code in it.

use brownout_device::Device;
use brownout_firmware::Firmware;
use brownout_isa::{Core, RESET_VECTOR, Register};
use brownout_machine::{Hooks, Layout, Limits, Machine, Stop};
use brownout_units::{Address, Cycles, Time};
use brownout_world::{Garbage, World};
use std::sync::{Arc, LazyLock};

pub const START: u32 = 0x4400;
pub const STACK: u32 = 0x2400;
pub const HALT: u16 = 0x3fff;
pub const NOP: u16 = 0x4303;
pub const RET: u16 = 0x4130;
pub const RETI: u16 = 0x1300;

pub struct Board {
    pub machine: Machine,
    pub world: World,
}

pub fn bytes(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn pause(at: u64) -> Limits {
    Limits {
        pause: Cycles(at),
        ..Limits::NONE
    }
}

pub fn device(name: &str) -> Device {
    Device::built_in(name).unwrap()
}

/// An FR5969, but for its CPU.
pub fn with_core(core: Core) -> Device {
    static FR5969: LazyLock<Device> = LazyLock::new(|| device("fr5969"));
    Device {
        core,
        ..FR5969.clone()
    }
}

impl Board {
    pub fn loaded(device: Device, firmware: &Firmware) -> Self {
        let chunks = firmware.image().iter();
        Self::programmed(device, chunks.map(|chunk| (chunk.start, &chunk.bytes[..])))
    }

    fn programmed<'a>(
        device: Device,
        image: impl IntoIterator<Item = (Address, &'a [u8])>,
    ) -> Self {
        let layout = Layout::of(&device);
        let mut machine = Machine::new(Arc::new(device), layout, image);
        machine.power_up(Garbage::new(1, 0), Time::ZERO);
        Self {
            machine,
            world: World::default(),
        }
    }

    /// An FR5969 that runs `code` and halts, with SP at `STACK` and the watchdog held.
    pub fn new(code: &[u16]) -> Self {
        Self::on(with_core(Core::CpuxV2), code)
    }

    pub fn on(device: Device, code: &[u16]) -> Self {
        let (code, reset) = (bytes(&[code, &[HALT]].concat()), bytes(&[START as u16]));
        let mut board = Self::programmed(
            device,
            [(Address(START), &code[..]), (RESET_VECTOR, &reset[..])],
        );
        board.machine.hold_watchdog(true);
        board.with(&[(1, STACK)])
    }

    pub fn with(mut self, registers: &[(u8, u32)]) -> Self {
        for &(number, value) in registers {
            self.machine.cpu_mut().set(Register::new(number), value);
        }
        self
    }

    pub fn holding(mut self, address: u32, words: &[u16]) -> Self {
        self.machine.store(Address(address), &bytes(words));
        self
    }

    pub fn run(&mut self, limits: Limits) -> Stop {
        self.run_with(limits, &mut ())
    }

    pub fn run_with(&mut self, limits: Limits, hooks: &mut dyn Hooks) -> Stop {
        self.machine.run(limits, &mut self.world, hooks)
    }

    pub fn step(&mut self, limits: Limits) -> Option<Stop> {
        self.machine.step(limits, &mut self.world, &mut ())
    }

    pub fn step_to_stop(&mut self, limits: Limits, hooks: &mut dyn Hooks) -> Stop {
        loop {
            if let Some(stop) = self.machine.step(limits, &mut self.world, hooks) {
                return stop;
            }
        }
    }

    pub fn r(&self, number: u8) -> u32 {
        self.machine.cpu().get(Register::new(number))
    }

    pub fn words(&self, address: u32, count: u32) -> Vec<u16> {
        (0..count)
            .map(|n| self.machine.memory().word(Address(address + 2 * n)))
            .collect()
    }
}
