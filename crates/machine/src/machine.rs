//! The machine's parts, and what can be done to it between runs.

use crate::expectations::Guard;
use crate::fast::{Blocks, Interception, Iteration, Overlay, SpillRule, Spills};
use crate::load_watch::ActiveLoadWatch;
use crate::meter::Meter;
use crate::stepper::{Dictation, Turn};
use crate::{
    Activity, Cpu, Expectations, FirstAccess, Layout, Memory, Surprise, Tracking, Watch, Write,
};
use brownout_device::Device;
use brownout_isa::{Core, IllegalInstruction, Instruction, RESET_VECTOR, Register, decode};
use brownout_peripherals::{Peripherals, ResetCause};
use brownout_units::{Address, Cycles, Span, Time, hash_of};
use brownout_world::Garbage;
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// What a snapshot keeps, besides memory and peripherals.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub(crate) cpu: Cpu,
    pub(crate) now: Cycles,
    pub(crate) instructions: u64,
    pub(crate) slept: Cycles,
    /// Where the CPU was before, for a fault to name.
    pub(crate) from: Address,
    pub(crate) meter: Meter,
    pub(crate) activity: Activity,
    /// The writes of the step in progress that have yet to land; between steps, those held.
    pub(crate) writes: Vec<Write>,
    /// The sleep bits that the peripherals know of.
    pub(crate) told_sleep_bits: Option<u16>,
    pub(crate) load_watch: Option<ActiveLoadWatch>,
    pub(crate) turn: Option<Turn>,
}

/// An MSP430 with firmware in it.
pub struct Machine {
    pub(crate) core: Core,
    pub(crate) state: State,
    pub(crate) memory: Memory,
    pub(crate) peripherals: Peripherals,
    pub(crate) blocks: Blocks,
    /// Empty outside the fast path.
    pub(crate) overlays: Vec<Overlay>,
    /// Where the fast path has last been at the head of a loop that only waits.
    pub(crate) iteration: Option<Iteration>,
    pub(crate) spill_rule: Option<SpillRule>,
    pub(crate) spills: Spills,
    pub(crate) stops: FxHashSet<Address>,
    pub(crate) guard: Guard,
    /// The settings of memory protection that the gates and blocks were made under.
    pub(crate) protection: u64,
    pub(crate) interception: Interception,
    /// What the next step is to do, if that is dictated.
    pub(crate) dictation: Dictation,
    pub(crate) is_dictated: bool,
    always_meters: bool,
}

impl Machine {
    /// A machine that was programmed with `image` and is yet to be [powered up](Self::power_up).
    pub fn new<'a>(
        device: Arc<Device>,
        layout: Layout,
        image: impl IntoIterator<Item = (Address, &'a [u8])>,
    ) -> Self {
        let image = image
            .into_iter()
            .map(|(start, bytes)| (start, bytes.to_vec()));
        let (core, memory) = (device.core, Memory::new(&device, layout, image.collect()));
        let peripherals = Peripherals::new(device);
        Self {
            core,
            state: State {
                cpu: Cpu::new(core),
                now: Cycles::ZERO,
                instructions: 0,
                slept: Cycles::ZERO,
                from: RESET_VECTOR,
                meter: Meter::default(),
                activity: Activity::default(),
                writes: Vec::new(),
                told_sleep_bits: None,
                load_watch: None,
                turn: None,
            },
            memory,
            protection: peripherals.protection_generation(),
            peripherals,
            blocks: Blocks::new(),
            overlays: Vec::new(),
            iteration: None,
            spill_rule: None,
            spills: Spills::default(),
            stops: FxHashSet::default(),
            guard: Guard::default(),
            interception: Interception::default(),
            dictation: Dictation::default(),
            is_dictated: false,
            always_meters: false,
        }
    }

    /// Power comes on at `time`: all that is volatile holds `garbage`, and the CPU is at its reset.
    ///
    /// What the image puts in volatile memory is there at the first boot only.
    pub fn power_up(&mut self, garbage: Garbage, time: Time) {
        self.memory.power_up(garbage);
        self.power_up_with_sram_kept(garbage, time);
    }

    /// Like [`Self::power_up`], after an outage so short that SRAM has kept its contents.
    pub fn power_up_with_sram_kept(&mut self, garbage: Garbage, time: Time) {
        self.peripherals.power_up(self.state.now, time, garbage);
        self.lose_registers(garbage);
        self.state.load_watch = None;
        self.restart();
    }

    fn lose_registers(&mut self, garbage: Garbage) {
        for register in (1..16).map(Register::new) {
            self.state
                .cpu
                .set(register, garbage.register(register.index()));
        }
    }

    /// A reset with the supply kept, which leaves memory and r4-r15 as they are, unless it ends
    /// LPMx.5.
    pub fn reset(&mut self, cause: ResetCause) {
        if cause.is_wake_up() {
            let garbage = self.memory.garbage().successor();
            self.memory.power_up(garbage);
            self.lose_registers(garbage);
        }
        self.peripherals.reset(cause, self.state.now);
        self.restart();
    }

    fn restart(&mut self) {
        let state = &mut self.state;
        state.cpu.set(Register::SR, 0);
        state
            .cpu
            .set(Register::PC, self.memory.word(RESET_VECTOR).into());
        (state.cpu.eint_shadow, state.cpu.arrived) = (false, false);
        (state.from, state.meter, state.told_sleep_bits) = (RESET_VECTOR, Meter::default(), None);
        state.writes.clear();
        state.turn = None;
    }

    /// The registers.
    #[inline]
    pub fn cpu(&self) -> &Cpu {
        &self.state.cpu
    }

    /// The registers, to change.
    #[inline]
    pub fn cpu_mut(&mut self) -> &mut Cpu {
        &mut self.state.cpu
    }

    /// The powered cycles of MCLK since the first boot. They go on in sleep.
    #[inline]
    pub fn now(&self) -> Cycles {
        self.state.now
    }

    /// The instructions completed since the first boot.
    #[inline]
    pub fn instructions(&self) -> u64 {
        self.state.instructions
    }

    /// The part of [`now`](Self::now) that the CPU spent asleep.
    #[inline]
    pub fn slept(&self) -> Cycles {
        self.state.slept
    }

    /// The peripherals.
    #[inline]
    pub fn peripherals(&self) -> &Peripherals {
        &self.peripherals
    }

    /// The peripherals, to change or replace.
    #[inline]
    pub fn peripherals_mut(&mut self) -> &mut Peripherals {
        self.state.told_sleep_bits = None;
        &mut self.peripherals
    }

    /// A hash of all that is in no register and no memory. The FRAM's cache is left out.
    pub fn fingerprint(&mut self) -> u64 {
        self.peripherals.remember_fingerprint();
        let held: Vec<_> = self.state.writes.iter().map(Write::place).collect();
        let peripherals = self.peripherals.fingerprint(self.state.now);
        hash_of(&(self.state.cpu.course(), held, peripherals))
    }

    /// The memory.
    #[inline]
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// The instruction that memory holds at `pc`. This does not count as a fetch.
    pub fn instruction_at(&self, pc: Address) -> Result<Instruction, IllegalInstruction> {
        decode(self.core, pc, |at| self.memory.word(at))
    }

    /// Puts `bytes` in memory from outside: in no time, unseen by hooks and the log, and even in
    /// flash.
    pub fn store(&mut self, start: Address, bytes: &[u8]) {
        self.memory.store(start, bytes);
    }

    /// Makes execution stop before the instruction at `address`, which need not be in memory.
    /// An odd address is reached by a call or jump to exactly that.
    pub fn stop_at(&mut self, address: Address) {
        if self.stops.insert(address) {
            self.blocks.clear();
        }
    }

    /// Chooses which first accesses are logged from now on.
    pub fn track(&mut self, tracking: Tracking) {
        self.memory.track(tracking);
    }

    /// The first accesses of this interval, in order. Those of DMA and interrupts count; fetches do
    /// not.
    #[inline]
    pub fn first_accesses(&self) -> &[FirstAccess] {
        &self.memory.log
    }

    /// Empties the log, in time proportional to its length. Nothing else does, not even a power-up.
    #[inline]
    pub fn begin_interval(&mut self) {
        self.memory.begin_interval();
    }

    /// Shows hooks these accesses to `span`. The cost hardly depends on its length.
    pub fn watch(&mut self, span: Span, watch: Watch) {
        self.memory.watch(span, watch);
    }

    /// Ends these watches on `span`.
    pub fn unwatch(&mut self, span: Span, watch: Watch) {
        self.memory.unwatch(span, watch);
    }

    /// Shows hooks every write, or again only those that are watched.
    pub fn watch_all_writes(&mut self, wanted: bool) {
        self.memory.watch_all_writes(wanted);
    }

    /// Every byte that was ever fetched as code, in order, and some that only might have been.
    /// Going back to a snapshot forgets none.
    pub fn fetched(&self) -> impl Iterator<Item = Address> {
        self.memory.fetched()
    }

    /// Whether `address` is among those [`fetched`](Self::fetched).
    pub fn has_fetched(&self, address: Address) -> bool {
        self.memory.has_fetched(address)
    }

    /// The writes that are held back, in order.
    #[inline]
    pub fn held_writes(&self) -> &[Write] {
        &self.state.writes
    }

    /// Replaces the writes that are held back.
    pub fn hold(&mut self, writes: &[Write]) {
        writes.clone_into(&mut self.state.writes);
    }

    /// Checks execution against `expectations` from now on.
    pub fn expect(&mut self, expectations: Arc<dyn Expectations>) {
        self.guard.expectations = Some(expectations);
        self.blocks.clear();
    }

    /// The first thing executed that was not expected.
    #[inline]
    pub fn surprise(&self) -> Option<Surprise> {
        self.guard.surprise
    }

    /// Whether to model the FRAM cache even while there are no wait states.
    pub fn meter(&mut self, always: bool) {
        self.always_meters = always;
    }

    /// The accesses made while the cache was modelled.
    #[inline]
    pub fn activity(&self) -> Activity {
        self.state.activity
    }

    #[inline]
    pub(crate) fn wait_states(&self) -> u64 {
        self.peripherals.wait_states().into()
    }

    #[inline]
    pub(crate) fn is_metered(&self) -> bool {
        self.always_meters || self.wait_states() > 0
    }
}
