//! Looking at a run that has stopped, and changing it.

use super::Debugger;
use crate::{Location, Outcome, Standing};
use brownout_isa::{Register, Width};
use brownout_judge::describe;
use brownout_units::{Address, Cycles, Span, Time, Volts};
use brownout_world::text_of;
use serde::Serialize;

/// Where a run stands.
#[derive(Clone, Debug)]
pub struct Situation {
    /// The boot, from 1.
    pub boot: u64,
    /// The powered cycles so far, as `--power at:` counts them.
    pub cycle: Cycles,
    /// The time since power first came, unless it is failing.
    pub time: Option<Time>,
    /// The supply.
    pub voltage: Volts,
    /// The checkpoints so far.
    pub checkpoints: u64,
    /// The one that a failure would go back to.
    pub resumes_at: Option<Location>,
    /// How it ended, in words, if it has.
    pub end: Option<String>,
}

/// What the analysis says of the next instruction.
#[derive(Clone, Debug)]
pub struct Liveness {
    /// Where that is.
    pub location: Location,
    /// The registers and flags that are live before it.
    pub live: Vec<&'static str>,
    /// The bytes of the registers that a checkpoint there would hold, if there is a runtime.
    pub bytes: Option<u64>,
}

/// How far a run under a debugger got. It is not judged, since the user may have changed it.
#[derive(Clone, Debug, Serialize)]
pub struct Ending {
    /// How it ended; null if the debugger left first.
    pub outcome: Option<Outcome>,
    /// The same in words.
    pub end: String,
    /// The status that the firmware exited with.
    pub exit_code: Option<i32>,
    /// The number of power failures.
    pub failures: u64,
}

impl Ending {
    /// Whether the end itself is a finding.
    pub fn standing(&self) -> Standing {
        match self.outcome {
            None | Some(Outcome::Completed) => Standing::Sound,
            Some(Outcome::Fault | Outcome::NoProgress) => Standing::Finding,
            Some(Outcome::Limit | Outcome::Unsupported) => Standing::Undecided,
        }
    }
}

impl Debugger {
    /// r0 to r15.
    pub fn registers(&self) -> [u32; 16] {
        self.simulation.machine().cpu().registers()
    }

    /// Sets r0 to r15. Each value is cut to the register's width.
    pub fn set_registers(&mut self, values: [u32; 16]) {
        let cpu = self.simulation.machine_mut().cpu_mut();
        cpu.arrived &= cpu.pc().0 == values[0];
        for (number, value) in (0..).zip(values) {
            cpu.set(Register::new(number), value);
        }
        self.is_at_new_boundary();
    }

    fn is_memory(&self, address: Address) -> bool {
        let device = self.simulation.setup().device();
        device.has_memory_for(Span::new(address, 1))
    }

    /// The byte at `address`, with none of the effects of a read.
    pub fn peek(&self, address: Address) -> Option<u8> {
        let machine = self.simulation.machine();
        (address.0 < Address::SPACE).then(|| match self.is_memory(address) {
            true => machine.memory().bytes(Span::new(address, 1))[0],
            false => (machine.peripherals()).peek(address, Width::Byte, machine.now()) as u8,
        })
    }

    /// Writes to memory, or to one register of a peripheral. Returns false if there is neither at
    /// `start`.
    pub fn poke(&mut self, start: Address, bytes: &[u8]) -> bool {
        let device = self.simulation.setup().device();
        if start.0 >= Address::SPACE {
            return false;
        } else if device.has_memory_for(Span::new(start, bytes.len() as u32)) {
            self.simulation.machine_mut().store(start, bytes);
            return true;
        }
        let (width, value) = match *bytes {
            _ if device.register_name(start).is_none() => return bytes.is_empty(),
            [byte] => (Width::Byte, byte.into()),
            [low, high] if start.0.is_multiple_of(2) => {
                (Width::Word, u16::from_le_bytes([low, high]))
            }
            _ => return bytes.is_empty(),
        };
        let mut world = self.simulation.world().clone();
        let machine = self.simulation.machine_mut();
        let now = machine.now();
        (machine.peripherals_mut()).write(start, width, value, now, &mut world);
        *self.simulation.world_mut() = world;
        true
    }

    /// What the firmware has printed after the first `seen` bytes of its output. Advances `seen`.
    pub fn printed(&self, seen: &mut u64) -> Vec<u8> {
        let sent = self.simulation.world().output_since(*seen);
        *seen += sent.len() as u64;
        text_of(&sent)
    }

    /// Where the run stands.
    pub fn situation(&self) -> Situation {
        let (simulation, setup) = (&self.simulation, self.simulation.setup());
        let site = simulation.checkpoint().map(|checkpoint| checkpoint.site);
        Situation {
            boot: (simulation.ledger().failures + u64::from(!self.is_off)).max(1),
            cycle: simulation.machine().now(),
            time: (!self.is_off).then(|| simulation.time()),
            voltage: simulation.voltage(),
            checkpoints: simulation.ledger().commits,
            resumes_at: site.map(|site| Location::of(setup.firmware(), site)),
            end: simulation.end().map(|end| describe::fully(end, setup)),
        }
    }

    /// What is live here.
    pub fn liveness(&self) -> Liveness {
        let (setup, pc) = (
            self.simulation.setup(),
            self.simulation.machine().cpu().pc(),
        );
        Liveness {
            location: Location::of(setup.firmware(), pc),
            live: setup.analysis().live_at(pc).names().collect(),
            bytes: (setup.plan()).map(|plan| plan.register_bytes(plan.registers_at(pc, None))),
        }
    }

    /// How far the run has got.
    pub fn ending(&self) -> Ending {
        let (end, situation) = (self.simulation.end(), self.situation());
        let left = || format!("the debugger left at cycle {}", situation.cycle);
        Ending {
            outcome: end.map(describe::outcome),
            end: situation.end.clone().unwrap_or_else(left),
            exit_code: end.and_then(describe::exit_code),
            failures: self.simulation.ledger().failures,
        }
    }
}
