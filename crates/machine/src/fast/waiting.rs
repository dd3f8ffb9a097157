//! Skipping the iterations of a loop that only waits: one that polls, or one that counts down.
//!
//! Such a loop is recognised when its block is made. The branch that closes it is never linked, so
//! the fast path sees the end of each iteration. Once an iteration has left the cache as it found
//! it, all those up to the deadline take the same cycles and make the same accesses.

use super::blocks::Site;
use super::op::Op;
use super::shape::{Action, Mode};
use crate::meter::Meter;
use crate::{Activity, Machine};
use brownout_isa::{Condition, DoubleOp, Width};
use brownout_units::Cycles;

/// The most ops in a loop that is looked at.
const MOST_OPS: usize = 8;

/// The most iterations that are skipped at once, so that no count overflows when there is no
/// deadline.
const MOST_ITERATIONS: u64 = 1 << 32;

/// A loop that only waits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Wait {
    /// The index of its first op.
    head: u32,
    instructions: u8,
    /// The register that it counts down, if it does not poll.
    counter: Option<u8>,
}

/// The machine at the end of an iteration.
pub(crate) struct Iteration {
    wait: Wait,
    registers: [u32; 16],
    meter: Meter,
    activity: Activity,
    now: Cycles,
    instructions: u64,
}

impl Wait {
    pub(super) fn head(self) -> usize {
        self.head as usize
    }

    /// The loop that the op at `last` closes within the unfused block from `start` on, if it only
    /// waits. It may read memory only if `may_read`.
    pub(super) fn closed_by(
        ops: &[Op],
        sites: &[Site],
        [start, last]: [usize; 2],
        may_read: bool,
    ) -> Option<Self> {
        let is_branch =
            |at: usize| matches!(ops[at].shape().action, Action::Branch(_) | Action::Link);
        let target = is_branch(last).then_some(sites[last].destination)?;
        let head =
            (start.max(last.saturating_sub(MOST_OPS))..last).find(|&at| ops[at].pc == target)?;
        // With any other branch, a detour could take as many instructions as an iteration.
        let is_straight =
            (head..last - 1).all(|at| !is_branch(at) || sites[at].destination == target);
        let body = &ops[head..=last];
        let counter = counter(body);
        (is_straight && (counter.is_some() || may_read && polls(body))).then(|| Self {
            head: head as u32,
            instructions: body.iter().filter(|op| op.cycles > 0).count() as u8,
            counter,
        })
    }
}

/// Whether `body` writes no memory, and computes only from what no iteration changes.
fn polls(body: &[Op]) -> bool {
    let (mut written, mut read_first) = (0_u16, 0_u16);
    let is_pure = |op: &Op| match op.shape().action {
        Action::Nothing | Action::Branch(_) | Action::Link => true,
        Action::Double {
            op: operation,
            source,
            destination,
            ..
        } => {
            let (from, to) = (1 << op.source as u8, 1 << op.destination as u8);
            let is_loaded = operation == DoubleOp::Mov && destination == Mode::Register;
            read_first |= (from | if is_loaded { 0 } else { to }) & !written;
            written |= if operation.writes_destination() {
                to
            } else {
                0
            };
            source != Mode::Increment
                && !matches!(operation, DoubleOp::Addc | DoubleOp::Subc)
                && (destination == Mode::Register || !operation.writes_destination())
        }
        _ => false,
    };
    body.iter().all(is_pure) && written & read_first == 0
}

/// The register from which `body` first subtracts one, if the rest only passes a borrow on and
/// tests for zero. All iterations then go the same way while that register is 2 or more.
fn counter(body: &[Op]) -> Option<u8> {
    let mut ops = body
        .iter()
        .filter(|op| op.shape().action != Action::Nothing);
    let first = ops.next()?;
    let counts_down = match first.shape().action {
        Action::Double {
            op,
            width: width @ (Width::Word | Width::Address),
            source: Mode::Value,
            destination: Mode::Register,
        } => [(DoubleOp::Sub, 1), (DoubleOp::Add, width.mask())]
            .contains(&(op, first.first & width.mask())),
        _ => false,
    };
    let is_harmless = |op: &Op| match op.shape().action {
        Action::Link | Action::Branch(Condition::Zero | Condition::NotZero) => true,
        Action::Double {
            op: DoubleOp::Cmp,
            source: Mode::Zero,
            width,
            ..
        } => {
            matches!(first.shape().action, Action::Double { width: own, .. } if own == width)
        }
        Action::Double {
            op: DoubleOp::Addc | DoubleOp::Subc,
            source: Mode::Value,
            destination: Mode::Register,
            ..
        } => op.destination != first.destination,
        _ => false,
    };
    (counts_down && ops.all(is_harmless)).then_some(first.destination as u8)
}

impl Machine {
    /// At the end of an iteration of `wait`, skips those that would be the same and end by
    /// `deadline`.
    #[inline(never)]
    pub(super) fn skip_iterations(&mut self, wait: Wait, deadline: Cycles) {
        let state = &mut self.state;
        let now = Iteration {
            wait,
            registers: state.cpu.registers,
            meter: state.meter,
            activity: state.activity,
            now: state.now,
            instructions: state.instructions,
        };
        let Some(mut before) = self.iteration.replace(now) else {
            return;
        };
        let counter = wait.counter.map(usize::from);
        if let Some(index) = counter {
            before.registers[index] = before.registers[index].wrapping_sub(1);
        }
        if (before.wait, before.meter) != (wait, state.meter)
            || state.instructions - before.instructions != u64::from(wait.instructions)
            || before.registers[1..] != state.cpu.registers[1..]
        {
            return;
        }
        let length = state.now - before.now;
        // The last iteration is executed, and sets the flags.
        let mut count = ((deadline - state.now).0 / length.0)
            .saturating_sub(1)
            .min(MOST_ITERATIONS);
        if let Some(left) = counter.map(|index| &mut state.cpu.registers[index]) {
            count = count.min(left.saturating_sub(2).into());
            *left -= count as u32;
        }
        state.now += length * count;
        state.instructions += u64::from(wait.instructions) * count;
        state.activity.repeat_since(before.activity, count);
    }
}
