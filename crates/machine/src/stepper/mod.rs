//! The plain stepper, and what happens between instructions.
//!
//! A step is one instruction, interrupt entry, transfer by a peripheral or period of sleep. It
//! makes its reads at its first cycle, works on a copy of the registers and gathers its writes.
//! Only then is its length known, and with it the cycle of each write and which of them land before
//! power fails.

mod bus;
mod commit;
mod crystal_wait;
mod dictation;
mod fetch;
mod instruction;
mod interposition;
mod step;
mod transfer;

pub(crate) use crystal_wait::Turn;
pub use dictation::{Dictation, Reach, Upcoming};

use crate::fast::Handover;
use crate::memory::PageNumber;
use crate::{Hooks, Limits, Machine, Stop};
use brownout_isa::status;
use brownout_peripherals::Permission;
use brownout_units::{Address, Cycles};
use brownout_world::World;
use bus::Bus;

impl Machine {
    /// Executes until there is a reason to stop. Hooks see only watched accesses.
    pub fn run(&mut self, limits: Limits, world: &mut World, hooks: &mut dyn Hooks) -> Stop {
        let mut bus = Bus::new(limits, world, hooks, false);
        loop {
            if let Some(stop) = self.advance(&mut bus) {
                return stop;
            }
        }
    }

    /// Takes one step. Hooks see every access and instruction.
    pub fn step(
        &mut self,
        limits: Limits,
        world: &mut World,
        hooks: &mut dyn Hooks,
    ) -> Option<Stop> {
        let mut bus = Bus::new(limits, world, hooks, true);
        self.advance(&mut bus).or_else(|| self.catch_up(&mut bus))
    }

    /// Lets time pass until `until` with no instruction, interrupt or transfer. A reset ends it
    /// early.
    #[inline(always)]
    pub fn idle(&mut self, until: Cycles, world: &mut World) -> Option<Stop> {
        self.tell_sleep_bits();
        loop {
            if let Some(cause) = self.peripherals.take_reset() {
                return Some(Stop::Reset(cause));
            }
            let event = self.peripherals.next_event();
            self.state.now = self.state.now.max(event.min(until));
            if event > self.state.now || event == Cycles::NEVER {
                return None;
            }
            self.advance_peripherals(world);
        }
    }

    #[inline(never)]
    fn advance_peripherals(&mut self, world: &mut World) {
        self.peripherals.advance(self.state.now, world);
    }

    /// The first moment from now on at which the CPU can be awake.
    #[inline]
    pub fn next_activity(&self) -> Cycles {
        if self.state.cpu.has(status::CPUOFF) && self.pending_interrupt().is_none() {
            self.peripherals.next_event().max(self.state.now)
        } else {
            self.state.now
        }
    }

    #[inline]
    fn tell_sleep_bits(&mut self) {
        let bits = Some(self.state.cpu.control() & status::SLEEP);
        if std::mem::replace(&mut self.state.told_sleep_bits, bits) != bits {
            self.peripherals
                .set_status(self.state.cpu.status(), self.state.now);
        }
    }

    /// Brings the peripherals up to now, and gives any reason to stop but a pause.
    #[inline(always)]
    fn catch_up(&mut self, bus: &mut Bus<'_>) -> Option<Stop> {
        if self.peripherals.next_event() <= self.state.now {
            self.advance_peripherals(bus.world);
        }
        if self.state.now >= bus.limits.cut {
            return Some(Stop::Cut);
        }
        self.tell_sleep_bits();
        if std::mem::take(&mut bus.attention) | bus.world.take_attention() {
            return Some(Stop::Attention);
        }
        let reset = self.peripherals.take_reset().map(Stop::Reset);
        reset.or_else(|| {
            self.load_has_changed(self.state.cpu.control())
                .then_some(Stop::Paused)
        })
    }

    /// Closes the gates, and drops any code that may no longer run, if memory protection has
    /// changed.
    #[inline(always)]
    fn follow_protection(&mut self) {
        if self.protection != self.peripherals.protection_generation() {
            self.renew_protection();
        }
    }

    #[cold]
    fn renew_protection(&mut self) {
        self.protection = self.peripherals.protection_generation();
        self.memory.close_all();
        let may_run = |page: PageNumber| {
            self.peripherals
                .is_plain(page.span().start, Permission::Execute)
        };
        if !self.blocks.pages().all(may_run) {
            self.blocks.clear();
        }
    }

    /// One step, after as much of the fast path as `bus` allows.
    #[inline(always)]
    fn advance(&mut self, bus: &mut Bus<'_>) -> Option<Stop> {
        self.follow_protection();
        if !self.state.writes.is_empty() && self.state.now < bus.limits.cut {
            return self.land_held(bus);
        }
        if let Some(stop) = self.catch_up(bus) {
            return Some(stop);
        }
        if self.state.now >= bus.limits.pause {
            return Some(Stop::Paused);
        }
        if let Some(transfer) = self.peripherals.next_transfer() {
            return self.transfer(transfer, bus);
        }
        let cpu = &self.state.cpu;
        let interrupt = self.pending_interrupt();
        let is_asleep = cpu.has(status::CPUOFF);
        if let Some(vector) = interrupt
            && (is_asleep || !(cpu.eint_shadow || cpu.arrived))
        {
            return self.enter_interrupt(vector, bus);
        }
        let deadline = self.deadline(bus);
        if is_asleep {
            return self.sleep(deadline);
        }
        if !cpu.arrived && self.stops.contains(&cpu.pc()) {
            return Some(self.arrive());
        }
        let is_stepped = bus.shows_all || self.state.turn.is_some() || self.spill_rule.is_some();
        if is_stepped || interrupt.is_some() || cpu.eint_shadow || deadline <= self.state.now {
            return self.next_instruction(None, bus);
        }
        match self.run_fast_path(deadline, bus.hooks) {
            Handover::Arrival => Some(self.arrive()),
            _ if self.interception.cycles > Cycles::ZERO => {
                self.catch_up(bus).or(Some(Stop::Paused))
            }
            Handover::Register(op, span)
                if self.write_register(op, span, bus.limits, bus.world) =>
            {
                None
            }
            Handover::Step(op) | Handover::Register(op, _) => {
                self.next_instruction(self.blocks.instruction(op), bus)
            }
            Handover::Boundary => None,
        }
    }

    fn arrive(&mut self) -> Stop {
        (self.state.cpu.arrived, self.state.turn) = (true, None);
        Stop::Arrived
    }

    /// The first moment at which anything but the CPU acts.
    #[inline]
    fn deadline(&self, bus: &Bus<'_>) -> Cycles {
        bus.limits
            .pause
            .min(bus.limits.cut)
            .min(self.peripherals.next_event())
    }

    #[inline(always)]
    fn pending_interrupt(&self) -> Option<Address> {
        self.peripherals
            .pending_interrupt(self.state.cpu.has(status::GIE))
    }

    fn can_wake(&self) -> bool {
        self.peripherals.can_wake(self.state.cpu.has(status::GIE))
    }

    fn sleep(&mut self, deadline: Cycles) -> Option<Stop> {
        if deadline == Cycles::NEVER || !self.can_wake() {
            return Some(Stop::Halted);
        }
        self.state.slept += deadline - self.state.now;
        self.state.now = self.state.now.max(deadline);
        None
    }
}
