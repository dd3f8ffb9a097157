//! Following inputs through one step, from what it reads to what it writes.

use super::journal::{Journal, Use};
use super::taint::Taint;
use super::traffic::{Record, Touch};
use super::{Context, Observer};
use crate::finding::Action;
use brownout_isa::{Instruction, Register, decode};
use brownout_machine::Agent;
use brownout_units::Address;

/// An instruction, with its address and the SP that it began with.
pub(super) type Executed = (Instruction, Address, Address);

/// Decodes the instruction whose access stopped the fast path.
fn stopped_at(touch: &Touch, context: &Context) -> Option<Executed> {
    let (core, pc) = (context.simulation.setup().device().core, touch.access.pc);
    let memory = context.simulation.machine().memory();
    let instruction = decode(core, pc, |at| memory.word(at)).ok()?;
    Some((instruction, pc, touch.sp))
}

impl Observer {
    /// Follows the accesses in `record`. With `has_printed`, its last reads were made by the host.
    pub(super) fn follow(
        &mut self,
        record: &Record,
        has_printed: bool,
        context: &Context,
        journal: &mut Journal,
    ) {
        self.follow_plain(&record.plain, context, journal);
        let by_cpu = record.last.first();
        let by_cpu = by_cpu.filter(|touch| touch.access.by == Agent::Cpu);
        let executed = record
            .stepped
            .or_else(|| stopped_at(by_cpu.filter(|_| !has_printed)?, context));
        let read_count = record.last.iter().take_while(|touch| !touch.is_write);
        let (reads, writes) = record.last.split_at(read_count.count());
        let mut loads = Vec::new();
        for read in reads {
            let address = read.access.address;
            let is_rewritten = writes.iter().any(|write| write.access.address == address);
            loads.push((address, self.load(read, is_rewritten, context, journal)));
        }
        let loaded = || Taint::of_all(loads.iter().map(|load| &load.1));
        let written = match executed {
            Some(executed) => self.execute(executed, &loads, writes.first(), context, journal),
            None if by_cpu.is_some() => {
                let call = context.simulation.place().offset(-2);
                self.note_uses(&loaded(), Action::Send, call, None, context, journal);
                Vec::new()
            }
            None if reads.first().is_some_and(|it| it.access.by == Agent::Lea) => {
                self.units.insert(super::accesses::LEA, loaded());
                Vec::new()
            }
            // DMA moves what it has read.
            None => vec![loaded()],
        };
        let instruction = executed.as_ref().map(|executed| &executed.0);
        let stacked = instruction.map_or(1, |it| it.width().stack_bytes() as usize / 2);
        let words_each = stacked.max(writes.len() / written.len().max(1));
        for (number, write) in writes.iter().enumerate() {
            let taint = written.get(number / words_each).cloned();
            self.store(
                write,
                &taint.unwrap_or_default(),
                instruction,
                context,
                journal,
            );
        }
    }

    /// Follows writes that no tainted read came before.
    fn follow_plain(&mut self, writes: &[Touch], context: &Context, journal: &mut Journal) {
        for write in writes {
            let access = write.access;
            let taint = match (access.by, &self.volatile.held) {
                (Agent::Interrupt, _) if access.address == write.sp.offset(-4) => {
                    self.volatile.registers.get(Register::SR).clone()
                }
                (Agent::Cpu, Some((pc, taint))) if *pc == access.pc => taint.clone(),
                _ => Taint::default(),
            };
            self.store(write, &taint, None, context, journal);
        }
        if writes.last().map(|write| write.access.by) == Some(Agent::Interrupt) {
            self.volatile.registers.set(Register::SR, Taint::default());
        }
    }

    /// Propagates taint through the instruction, and returns the taint of what it writes to memory.
    fn execute(
        &mut self,
        (instruction, pc, sp): Executed,
        loads: &[(Address, Taint)],
        write: Option<&Touch>,
        context: &Context,
        journal: &mut Journal,
    ) -> Vec<Taint> {
        let machine = context.simulation.machine();
        let effect = self.volatile.registers.execute(&instruction, sp, loads);
        self.note_uses(&effect.branch, Action::Branch, pc, None, context, journal);
        self.note_uses(
            &effect.load_address,
            Action::Address,
            pc,
            None,
            context,
            journal,
        );
        if let Some(write) = write.filter(|_| effect.store_address.is_some()) {
            let (taint, address) = (&effect.store_address, write.access.address);
            self.note_uses(taint, Action::Address, pc, Some(address), context, journal);
        }
        let held = effect.written.first();
        let held = held.filter(|taint| taint.is_some() && !machine.held_writes().is_empty());
        self.volatile.held = held.map(|taint| (pc, taint.clone()));
        effect.written
    }

    /// The instruction at `pc`, which may write `address`, uses each reading in `taint`.
    pub(super) fn note_uses(
        &mut self,
        taint: &Taint,
        action: Action,
        pc: Address,
        address: Option<Address>,
        context: &Context,
        journal: &mut Journal,
    ) {
        for &input_taint in taint.inputs() {
            let used = Use {
                input_taint,
                action,
                at: context.at(pc),
                address,
            };
            self.freshness.note_use(used, context, journal);
            if used.steers() {
                self.leftovers.choose(used);
            }
        }
    }
}
