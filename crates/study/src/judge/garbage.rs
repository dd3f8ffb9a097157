//! Watched bits that hold garbage even on continuous power.
//!
//! C lets a program copy what it never initialised: padding, the rest of a union, an unset local.
//! Such bits come from first-boot garbage or from frames that have been popped, so they are found by
//! continuous runs in which both are different. The liveness analysis has no say in this.

use super::{Effects, Judge};
use brownout_isa::{DoubleOp, Instruction, Operand, Register};
use brownout_sim::{Event, Pace, Scenario, Simulation};
use brownout_units::{Address, Span};
use brownout_world::Garbage;
use std::collections::BTreeMap;

/// For each byte, the bits that hold garbage.
pub(super) type Undefined = BTreeMap<Address, u8>;

/// The controls, and the instructions that they may take together on the stepper. A garbage bit goes
/// unnoticed once in two to the power of their number.
const FIRST_LOOK: (u64, u64) = (8, 20_000_000);

/// The same, to tell the garbage in a byte from the bit fields beside it.
const CLOSER_LOOK: (u64, u64) = (24, 400_000_000);

/// The garbage in `reference`, the result of `scenario` on continuous power. Other inputs have other garbage.
pub(super) fn undefined_bits(judge: &Judge, scenario: &Scenario, reference: &Effects) -> Undefined {
    let mut undefined = Undefined::new();
    let mut simulation = Simulation::new(judge.setup.clone(), scenario);
    let affordable =
        |(controls, budget): (u64, u64)| controls.min(budget / reference.instructions.max(1));
    for number in 1..=affordable(CLOSER_LOOK) {
        if number > affordable(FIRST_LOOK) && undefined.values().all(|&bits| bits == u8::MAX) {
            break;
        }
        let seed = scenario.seed.wrapping_add(number);
        simulation.restart(&Scenario {
            seed,
            ..scenario.clone()
        });
        run_with_popped_frames_spoiled(&mut simulation, Garbage::new(seed, 1), reference);
        for (address, bits) in changed_bits(&simulation, reference) {
            *undefined.entry(address).or_default() |= bits;
        }
    }
    undefined
}

/// The bits that have come out otherwise in a `control`.
fn changed_bits(control: &Simulation, reference: &Effects) -> Vec<(Address, u8)> {
    // Firmware that goes back to a popped frame is wrecked by this, and the control shows nothing.
    let strays_by = (control.machine().instructions()).abs_diff(reference.instructions);
    if control.end() != Some(&reference.end) || strays_by > reference.instructions / 8 {
        return Vec::new();
    }
    let effects = Effects::of(control);
    let differing = effects.differing_bytes(reference, control.setup());
    differing.map(|(_, at, bits)| (at, bits)).collect()
}

fn run_with_popped_frames_spoiled(
    simulation: &mut Simulation,
    garbage: Garbage,
    reference: &Effects,
) {
    let mut bytes = Vec::new();
    // Until the start-up code sets it, SP is itself garbage.
    let mut sp = None;
    while simulation.machine().instructions() <= 2 * reference.instructions {
        let cpu = simulation.machine().cpu();
        let (pc, before) = (cpu.pc(), cpu.sp());
        let event = simulation.advance(Pace::Step, &mut ());
        let after = simulation.machine().cpu().sp();
        match event {
            Event::Ended => return,
            Event::Booted | Event::Reset => sp = None,
            // What lies between two stacks was never a frame.
            _ if after != before && loads_sp(simulation, pc) => sp = Some(after),
            _ if after != before => {
                let popped = Span::between(sp.replace(after).unwrap_or(after), after);
                if !popped.is_empty()
                    && simulation
                        .setup()
                        .watched()
                        .iter()
                        .all(|watched| watched.span.overlap(popped).is_none())
                {
                    bytes.resize(popped.length as usize, 0);
                    garbage.fill(popped.start, &mut bytes);
                    simulation.machine_mut().store(popped.start, &bytes);
                }
            }
            _ => {}
        }
    }
}

fn loads_sp(simulation: &Simulation, pc: Address) -> bool {
    matches!(
        simulation.machine().instruction_at(pc),
        Ok(Instruction::Double {
            op: DoubleOp::Mov,
            destination: Operand::Register(Register::SP),
            ..
        })
    )
}
