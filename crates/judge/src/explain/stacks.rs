//! Adds call stacks and the names of local variables to a finding, by running once more and
//! stopping at its accesses.

use super::Case;
use crate::finding::{Finding, Location};
use brownout_firmware::Frame;
use brownout_isa::{Flow, decode};
use brownout_machine::{Access, Cpu, Hooks, Reaction, Watch};
use brownout_sim::{End, Event, Pace, Scenario, Simulation};
use brownout_units::{Address, Span};

/// The suffix that turns a function's name into the name of its return address on the stack.
pub const RETURN_ADDRESS: &str = "'s return address";

/// The latest access to the watched bytes.
#[derive(Default)]
pub(super) struct Touch {
    pub(super) registers: Option<[u32; 16]>,
    pub(super) span: Span,
    value: u16,
    /// Whether only reads are recorded. A write then just removes the watch.
    is_for_first_reads: bool,
}

impl Touch {
    pub(super) fn of_first_reads() -> Self {
        Self {
            is_for_first_reads: true,
            ..Self::default()
        }
    }

    fn note(&mut self, access: Access, value: u16, cpu: &Cpu) -> Reaction {
        let mut registers = cpu.registers();
        registers[0] = access.pc.0;
        if self.registers.is_none() {
            (self.registers, self.span) = (Some(registers), access.span());
        }
        self.value = value;
        Reaction {
            unwatch: false,
            attention: true,
        }
    }
}

impl Hooks for Touch {
    fn read(&mut self, access: Access, value: &mut u16, cpu: &Cpu) -> Reaction {
        self.note(access, *value, cpu)
    }

    fn write(&mut self, access: Access, _old: u16, new: u16, cpu: &Cpu) -> Reaction {
        match self.is_for_first_reads {
            true => Reaction {
                unwatch: true,
                attention: false,
            },
            false => self.note(access, new, cpu),
        }
    }
}

fn word_reader(simulation: &Simulation) -> impl Fn(Address) -> u16 {
    |at| simulation.machine().memory().word(at)
}

/// The callers of the instruction at the PC in `registers`, from the innermost out to `main`.
pub(crate) fn callers(simulation: &Simulation, registers: &[u32; 16]) -> Vec<Location> {
    let firmware = simulation.setup().firmware();
    let frames = firmware.call_stack(registers, &word_reader(simulation));
    // What calls `main` is start-up code, the same for every finding.
    let is_main = |frame: &Frame| frame.function.as_deref() == Some("main");
    let depth = frames
        .iter()
        .position(is_main)
        .map_or(usize::MAX, |at| at + 1);
    frames
        .into_iter()
        .take(depth)
        .skip(1)
        .map(Location::from)
        .collect()
}

/// The location of the PC in `registers`, with its callers.
pub(super) fn locate(simulation: &Simulation, registers: &[u32; 16]) -> Location {
    Location {
        callers: callers(simulation, registers),
        ..Location::of(simulation.setup().firmware(), Address(registers[0]))
    }
}

/// The location of `place`, where the run `ended`, with its callers.
pub(super) fn of_end(place: Address, ended: &Simulation) -> Location {
    let mut callers = callers(ended, &ended.machine().cpu().registers());
    match ended.end() {
        // The CPU is in the function that the assertion has called.
        Some(End::Abort) => callers = callers.into_iter().skip(1).collect(),
        Some(End::Invariant(..)) => callers.clear(),
        _ => {}
    }
    Location {
        callers,
        ..Location::of(ended.setup().firmware(), place)
    }
}

/// The name of the local variable or return address at `address`, which the instruction at the PC
/// in `registers` has read.
fn on_stack(simulation: &Simulation, registers: &[u32; 16], address: Address) -> Option<String> {
    let (setup, pc) = (simulation.setup(), Address(registers[0]));
    let instruction = decode(setup.device().core, pc, word_reader(simulation));
    if instruction.is_ok_and(|it| matches!(it.flow(), Flow::Return | Flow::InterruptReturn)) {
        let function = setup.firmware().function_at(pc)?;
        return Some(function.name.clone() + RETURN_ADDRESS);
    }
    let local = (setup.firmware()).local_at(registers, &word_reader(simulation), address);
    local.map(|local| local.name)
}

/// Adds call stacks, values and a local's name to `finding`, whose read of `span` goes wrong after
/// failure number `failure` of `scenario`.
pub(super) fn add(
    case: &Case,
    scenario: &Scenario,
    span: Span,
    failure: u64,
    finding: &mut Finding,
    simulation: &mut Simulation,
) {
    case.start(simulation, scenario);
    let mut touch = Touch::default();
    let is_at = |place: &Option<Location>, registers: &[u32; 16]| {
        place
            .as_ref()
            .is_none_or(|place| place.pc.0 == registers[0])
    };
    let is_lost = simulation.setup().layout().is_volatile(span.start);
    let mut has_failed = false;
    loop {
        let event = simulation.advance(Pace::Run, &mut touch);
        let failures = simulation.ledger().failures;
        match touch.registers.take() {
            Some(registers) if !has_failed && !is_lost && is_at(&finding.write, &registers) => {
                finding.write = Some(locate(simulation, &registers));
            }
            Some(registers) if has_failed && is_at(&finding.read, &registers) => {
                finding.read = Some(locate(simulation, &registers));
                finding.actual_value = Some(touch.value.into());
                finding.variable =
                    on_stack(simulation, &registers, span.start).or(finding.variable.take());
                return;
            }
            _ => {}
        }
        match event {
            Event::Ended => return,
            Event::Committed if is_lost && !has_failed => {
                finding.right_value = Some(simulation.machine().memory().number(span) as u32);
            }
            Event::Booted if failures + 1 >= failure => {
                has_failed = failures >= failure;
                simulation.machine_mut().unwatch(span, Watch::WRITE);
                simulation.machine_mut().watch(
                    span,
                    if has_failed {
                        Watch::READ
                    } else {
                        Watch::WRITE
                    },
                );
            }
            Event::Restored if failures == failure => add_checkpoint(simulation, finding),
            _ => {}
        }
    }
}

fn add_checkpoint(simulation: &Simulation, finding: &mut Finding) {
    let Some((place, checkpoint)) = finding.checkpoint.as_mut().zip(simulation.checkpoint()) else {
        return;
    };
    let stack = locate(simulation, &checkpoint.cpu().registers());
    // If the checkpoint is a call, the first caller is the site itself, so skip it.
    let is_call = checkpoint.site != checkpoint.cpu().pc();
    place.callers = stack
        .callers
        .into_iter()
        .skip(usize::from(is_call))
        .collect();
}
