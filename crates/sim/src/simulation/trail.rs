//! The path by which a run has come to a failed assertion.

use brownout_firmware::Firmware;
use brownout_isa::{Flow, Instruction};
use brownout_machine::{Cpu, Hooks};
use brownout_units::Address;

/// Hooks that keep the latest conditional branch that was stepped, and whether a jump has followed
/// it.
#[derive(Default)]
pub struct Trail {
    branch: Option<(Address, Address)>,
    /// Whether control has gone elsewhere than straight on, at that branch or since.
    has_jumped: bool,
    /// The number of calls since that branch.
    calls: u32,
    previous: Option<Address>,
}

impl Hooks for Trail {
    fn instruction(&mut self, pc: Address, instruction: &Instruction, _cpu: &Cpu) {
        if self.previous.replace(pc) == Some(pc) {
            return;
        }
        self.has_jumped |= self.branch.is_some_and(|(_, target)| target == pc);
        match instruction.flow() {
            Flow::Branch(target) => {
                *self = Self {
                    branch: Some((pc, target)),
                    previous: Some(pc),
                    ..Self::default()
                }
            }
            Flow::Next => {}
            Flow::Jump(_) => self.has_jumped = true,
            _ => self.calls += 1,
        }
    }
}

impl Trail {
    /// The instruction to blame for an assertion that called `abort` or spun at `place`. Several
    /// assertions may share that place, so this prefers the branch that led there.
    pub fn assertion(&self, place: Address, firmware: &Firmware) -> Address {
        let function = |pc| firmware.function_at(pc).map(|it| it.span);
        let is_shared = self.has_jumped || firmware.line_at(place).is_none();
        let branch = self.branch.map(|(pc, _)| pc).filter(|&pc| {
            is_shared
                && self.calls <= 1
                && function(pc) == function(place)
                && firmware.line_at(pc).is_some()
        });
        branch.unwrap_or(place)
    }
}
