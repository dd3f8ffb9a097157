//! The CPU's steps: an instruction, and the entry to an interrupt.

use super::bus::Bus;
use crate::{Agent, Cpu, Fault, FaultKind, Machine, Stop};
use brownout_isa::{Flow, Instruction, Numbers, Register, Width, status};
use brownout_units::{Address, Cycles};

impl Machine {
    fn fault(&self, kind: FaultKind) -> Stop {
        Stop::Fault(Fault {
            kind,
            pc: self.state.cpu.pc(),
            from: self.state.from,
        })
    }

    /// Where a jump or call to `target` leaves PC.
    #[inline]
    pub fn landing(&self, target: u32) -> Address {
        let is_odd_stop = target % 2 == 1 && self.stops.contains(&Address(target));
        Address(if is_odd_stop { target } else { target & !1 })
    }

    /// Executes the instruction at PC. If it is passed as `known`, the caller has checked that it
    /// is expected and may be fetched.
    #[inline(never)]
    pub(super) fn next_instruction(
        &mut self,
        known: Option<Instruction>,
        bus: &mut Bus<'_>,
    ) -> Option<Stop> {
        let (pc, began) = (self.state.cpu.pc(), self.state.now);
        let instruction = match known.map_or_else(|| self.fetch(), Ok) {
            Ok(instruction) => instruction,
            Err(kind) => return Some(self.fault(kind)),
        };
        if known.is_none() {
            self.guard.check_instruction(pc, &instruction);
        }
        let (flow, size) = (instruction.flow(), instruction.size());
        let is_spinning = match (instruction, flow) {
            (Instruction::Jump { .. }, _) if self.is_dictated => self.dictation.cpu.pc() == pc,
            (Instruction::Jump { condition, target }, _) => {
                target == pc && condition.holds(Numbers, self.state.cpu.flags)
            }
            _ => flow == Flow::Jump(pc),
        };
        if is_spinning
            && (!self.can_wake()
                || self.deadline(bus) == Cycles::NEVER && self.pending_interrupt().is_none())
        {
            return Some(Stop::Halted);
        }
        if bus.shows_all {
            bus.hooks.instruction(pc, &instruction, &self.state.cpu);
        }
        self.meter_fetch(pc, size);
        let (after, cycles) = self.execute(&instruction, bus);
        let is_steady = self.state.meter.stalls() == 0;
        let stop = self.commit(cycles, bus);
        if stop != Some(Stop::Cut) {
            self.retire(after);
            self.state.instructions += 1;
            if matches!(
                flow,
                Flow::ComputedJump | Flow::ComputedCall | Flow::Return | Flow::InterruptReturn
            ) {
                self.guard.check_edge(pc, after.pc());
            }
            if is_spinning && is_steady && !bus.shows_all {
                self.spin(size, cycles, bus);
            } else if stop.is_some() {
                self.state.turn = None;
            } else if bus.waits_for_crystal || self.state.turn.is_some() {
                self.follow_turn(began, bus);
            }
        }
        stop
    }

    /// Repeats a jump to itself, which has no wait states, for as long as it ends by the deadline.
    fn spin(&mut self, size: u32, cycles: Cycles, bus: &Bus<'_>) {
        let pc = self.state.cpu.pc();
        if self.pending_interrupt().is_some()
            || self.peripherals.asks_for_reset()
            || self.stops.contains(&pc)
        {
            return;
        }
        let turns = (self.deadline(bus) - self.state.now).0 / cycles.0;
        self.meter_fetch(pc, size);
        let (each, state) = (self.state.meter.take(), &mut self.state);
        state.now += cycles * turns;
        state.instructions += turns;
        state.activity.cache_hits += each.cache_hits * turns;
        state.activity.sram_halves += each.sram_halves * turns;
    }

    #[inline]
    fn retire(&mut self, after: Cpu) {
        self.state.from = self.state.cpu.pc();
        self.state.cpu = Cpu {
            arrived: false,
            ..after
        };
    }

    /// SLAU049F, 2.2.3, and SLAU445I, 1.3.4.1.
    #[inline(never)]
    pub(super) fn enter_interrupt(&mut self, vector: Address, bus: &mut Bus<'_>) -> Option<Stop> {
        if self.memory.word(vector) == u16::MAX {
            return Some(self.fault(FaultKind::MissingVector(vector)));
        }
        let mut after = self.state.cpu;
        let (pc, sr) = (after.pc().0, after.get(Register::SR));
        let handler = self.read(vector, Width::Word, Agent::Interrupt, bus);
        for word in [pc, (pc >> 16) << 12 | sr] {
            after.set(Register::SP, after.sp().0.wrapping_sub(2));
            self.write(after.sp(), Width::Word, word, Agent::Interrupt);
        }
        let kept = if self.core.is_extended() {
            status::SCG0
        } else {
            0
        };
        after.set(Register::SR, sr & u32::from(kept));
        after.set(Register::PC, handler);
        after.eint_shadow = false;
        self.peripherals.acknowledge(vector, self.state.now);
        self.peripherals.set_status(after.status(), self.state.now);
        self.state.told_sleep_bits = Some(after.control() & status::SLEEP);
        let stop = self.commit(self.core.interrupt_cycles(), bus);
        if stop != Some(Stop::Cut) {
            self.retire(after);
            self.state.from = vector;
        }
        stop
    }
}
