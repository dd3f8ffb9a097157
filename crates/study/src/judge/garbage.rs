//! Watched bytes that hold garbage even on continuous power.
//!
//! C lets a program copy what it never initialised: padding, the rest of a union, an unset local.
//! Such bytes come from first-boot garbage or from frames that have been popped, so they are found by
//! continuous runs in which both are different. The liveness analysis has no say in this.

use super::{Effects, Judge};
use brownout_isa::{DoubleOp, Instruction, Operand, Register};
use brownout_sim::{Event, Pace, Scenario, Simulation};
use brownout_units::{Address, Span};
use brownout_world::Garbage;
use rustc_hash::FxHashSet;

/// One garbage bit in a byte goes unnoticed once in two to the power of this.
const CONTROLS: u64 = 8;

/// The controls use the stepper, so a long program gets fewer of them.
const INSTRUCTION_BUDGET: u64 = 20_000_000;

pub(super) fn undefined_bytes(judge: &Judge) -> FxHashSet<Address> {
    let mut undefined = FxHashSet::default();
    let mut simulation = Simulation::new(judge.setup.clone(), &judge.continuous);
    let controls = (INSTRUCTION_BUDGET / judge.reference.instructions.max(1)).min(CONTROLS);
    for control in 1..=controls {
        let seed = judge.continuous.seed.wrapping_add(control);
        simulation.restart(&Scenario {
            seed,
            ..judge.continuous.clone()
        });
        run_with_popped_frames_spoiled(&mut simulation, Garbage::new(seed, 1), judge);
        // Firmware that goes back to a popped frame is wrecked by this, and the control shows nothing.
        if simulation.end() == Some(&judge.reference.end) {
            let effects = Effects::of(&simulation);
            if effects.instructions.abs_diff(judge.reference.instructions)
                <= judge.reference.instructions / 8
            {
                undefined.extend(
                    effects
                        .differing_bytes(&judge.reference, &judge.setup)
                        .map(|(_, at)| at),
                );
            }
        }
    }
    undefined
}

fn run_with_popped_frames_spoiled(simulation: &mut Simulation, garbage: Garbage, judge: &Judge) {
    let mut bytes = Vec::new();
    // Until the start-up code sets it, SP is itself garbage.
    let mut sp = None;
    while simulation.machine().instructions() <= 2 * judge.reference.instructions {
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
                    && judge
                        .setup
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
