//! All the peripherals of a part, on the CPU's clock.

use crate::events::State;
use crate::map::Map;
use crate::multiplier::Multiplier;
use crate::{ResetCause, Transfer};
use brownout_device::Device;
use brownout_isa::status;
use brownout_units::{Address, Cycles, Time};
use brownout_world::{Garbage, World};
use std::{collections::BTreeSet, sync::Arc};

/// The bits of SR that, with PMMREGOFF, ask for LPMx.5.
const LPM3: u16 = status::CPUOFF | status::SCG0 | status::SCG1;

/// The peripherals of one part. Clones share their state until one of them changes it.
#[derive(Clone)]
pub struct Peripherals {
    pub(crate) part: Arc<Part>,
    pub(crate) state: Arc<State>,
    /// It is busy in inner loops and concerns no other model, so it stands apart.
    pub(crate) multiplier: Multiplier,
    /// The cycle at which MCLK would have begun, had it always run at its present rate. It wraps.
    pub(crate) origin: u64,
    /// The world's time at the boot.
    pub(crate) epoch: Time,
    next_event: Cycles,
    pub(crate) is_stopped: bool,
    pub(crate) supply_varies: bool,
    pub(crate) garbage: Garbage,
    pub(crate) record: Record,
    /// A state with its hash. While it is held here, a change to `state` makes a copy.
    pub(crate) hashed: Option<(Arc<State>, u64)>,
}

pub(crate) struct Part {
    pub map: Map,
    at_power_up: Arc<State>,
    first_event: Cycles,
}

/// What the firmware has done in all its boots.
#[derive(Clone, Default)]
pub(crate) struct Record {
    pub dealings: u64,
    pub revision: u64,
    pub multiplier_writes: u64,
    pub crc_writes: u64,
    pub read_a_clock: bool,
    pub measured_supply: bool,
    pub unmodelled: Option<Arc<BTreeSet<Address>>>,
}

impl Peripherals {
    /// Those of `device`, as they are when power first comes.
    pub fn new(device: Arc<Device>) -> Self {
        let map = Map::new(device);
        let state = Arc::new(State::at_power_up(&map));
        let first_event = Cycles(state.clocks.mclk.first_tick_from(state.prospect.due));
        Self {
            part: Arc::new(Part {
                map,
                at_power_up: state.clone(),
                first_event,
            }),
            state,
            multiplier: Multiplier::default(),
            origin: 0,
            epoch: Time::ZERO,
            next_event: first_event,
            is_stopped: false,
            supply_varies: false,
            garbage: Garbage::new(0, 0),
            record: Record::default(),
            hashed: None,
        }
    }

    /// Power has come, and the first instruction runs at `now`, which is `time` in the world.
    pub fn power_up(&mut self, now: Cycles, time: Time, garbage: Garbage) {
        if !Arc::ptr_eq(&self.state, &self.part.at_power_up) {
            self.state = self.part.at_power_up.clone();
        }
        (self.multiplier, self.garbage) = (Multiplier::holding(garbage), garbage);
        (self.origin, self.epoch, self.is_stopped) = (now.0, time, false);
        self.record.revision += 1;
        self.next_event = now + self.part.first_event;
    }

    /// A reset with the supply kept.
    pub fn reset(&mut self, cause: ResetCause, now: Cycles) {
        self.change(now, |state, map| {
            state.modules.reset(map, cause);
            (state.reset, state.written) = (None, [0; _]);
            state.await_world();
        });
    }

    /// Takes over, at `now`, the state that `saved` had at `saved_at`.
    pub fn resume(&mut self, saved: &Self, saved_at: Cycles, now: Cycles) {
        let time = self.time_at(now);
        (self.state, self.multiplier) = (saved.state.clone(), saved.multiplier);
        self.origin = saved.origin.wrapping_add(now.0.wrapping_sub(saved_at.0));
        (self.epoch, self.is_stopped) = (time - self.local(now), false);
        self.schedule();
        if self.state.modules.faces_the_world() {
            self.change(now, |state, _| {
                state
                    .modules
                    .serials
                    .iter_mut()
                    .for_each(|serial| serial.forget_arrival());
                state.modules.comparator.forget_inputs();
                state.await_world();
            });
        }
    }

    /// Makes them all stand still until power fails.
    pub fn stop(&mut self, now: Cycles) {
        self.pass(now);
        let state = Arc::make_mut(&mut self.state);
        (state.interrupt, state.nmi, state.transfer, state.reset) = (None, None, None, None);
        self.is_stopped = true;
        self.schedule();
    }

    fn schedule(&mut self) {
        self.record.revision += 1;
        self.next_event = if self.is_stopped {
            Cycles::NEVER
        } else {
            self.cycles_of(self.state.prospect.due)
        };
    }

    pub(crate) fn pass(&mut self, now: Cycles) {
        let time = self.local(now);
        Arc::make_mut(&mut self.state).pass(time);
    }

    /// Makes a change at `now`, and follows it through. With a world, that hears of it at once.
    pub(crate) fn change_in<T>(
        &mut self,
        now: Cycles,
        world: Option<&mut World>,
        change: impl FnOnce(&mut State, &Map) -> T,
    ) -> T {
        let time = self.local(now);
        let (state, map) = (Arc::make_mut(&mut self.state), &self.part.map);
        state.pass(time);
        let (setting, sleep) = (state.modules.clock_system.clone(), state.modules.sleep);
        let result = change(state, map);
        if setting != state.modules.clock_system || sleep != state.modules.sleep {
            state.clocks = state.modules.clock_system.clocks(state.modules.sleep);
            self.origin = now.0.wrapping_sub(state.clocks.mclk.first_tick_from(time));
        }
        match world {
            _ if self.is_stopped => {}
            Some(world) => state.exchange(map, world, self.epoch),
            None => state.review(map),
        }
        self.schedule();
        result
    }

    pub(crate) fn change(&mut self, now: Cycles, change: impl FnOnce(&mut State, &Map)) {
        self.change_in(now, None, change);
    }

    /// Makes a change that takes no account of time.
    pub(crate) fn adjust(&mut self, change: impl FnOnce(&mut State)) {
        let state = Arc::make_mut(&mut self.state);
        change(state);
        state.review(&self.part.map);
        self.schedule();
    }

    /// The cycle at which [`advance`](Self::advance) must next be called. It may have come already.
    #[inline]
    pub fn next_event(&self) -> Cycles {
        self.next_event
    }

    /// Does all that is due by `now`.
    #[inline]
    pub fn advance(&mut self, now: Cycles, world: &mut World) {
        while self.next_event <= now && self.next_event != Cycles::NEVER {
            let state = Arc::make_mut(&mut self.state);
            self.record.dealings += u64::from(state.prospect.due > state.time);
            state.pass(Time::NEVER);
            state.exchange(&self.part.map, world, self.epoch);
            self.schedule();
        }
    }

    /// The vector of the interrupt that the CPU takes next, given GIE.
    #[inline]
    pub fn pending_interrupt(&self, is_enabled: bool) -> Option<Address> {
        self.state
            .nmi
            .or(self.state.interrupt.filter(|_| is_enabled))
    }

    /// The CPU takes `vector`.
    pub fn acknowledge(&mut self, vector: Address, now: Cycles) {
        self.record.dealings += 1;
        self.change(now, |state, map| {
            let modules = &mut state.modules;
            if map.nmis.contains(&Some(vector)) {
                modules.system.enter_nmi(map.is_classic);
            }
            for &(_, target, index) in map.vectors.iter().filter(|entry| entry.0 == vector) {
                modules.acknowledge(target, index);
            }
        });
    }

    /// The sleep bits of SR have become those of `sr`.
    pub fn set_status(&mut self, sr: u16, now: Cycles) {
        let modules = &self.state.modules;
        let sleep = if self.part.map.is_classic {
            sr & (status::SCG1 | status::OSCOFF)
        } else {
            0
        };
        let shuts_down = sr & LPM3 == LPM3
            && modules.power.turns_regulator_off()
            && !modules.watchdog.is_armed()
            && !modules.is_shut_down;
        if shuts_down || sleep != modules.sleep {
            self.change(now, |state, map| {
                state.modules.sleep = sleep;
                if shuts_down {
                    state.modules.shut_down(map);
                }
                if shuts_down || state.modules.faces_the_world() {
                    state.await_world();
                }
            });
        }
    }

    /// The reset that a peripheral has asked for.
    #[inline(always)]
    pub fn take_reset(&mut self) -> Option<ResetCause> {
        self.state.reset.and_then(|_| self.clear_reset())
    }

    #[cold]
    fn clear_reset(&mut self) -> Option<ResetCause> {
        Arc::make_mut(&mut self.state).reset.take()
    }

    /// Whether anything can still come of waiting, given GIE.
    pub fn can_wake(&self, is_enabled: bool) -> bool {
        let (state, modules) = (&self.state, &self.state.modules);
        let is_heard = is_enabled || modules.is_shut_down;
        let goes_on = modules.watchdog.is_armed()
            || modules.dma.is_armed()
            || is_heard && state.prospect.may_interrupt;
        let is_due = self.pending_interrupt(is_enabled).is_some()
            || state.reset.is_some()
            || state.transfer.is_some();
        is_due || goes_on && self.next_event != Cycles::NEVER || is_enabled && self.awaits_supply()
    }

    /// The item that DMA moves before the CPU does anything more.
    #[inline]
    pub fn next_transfer(&self) -> Option<Transfer> {
        self.state.transfer
    }

    /// That item has been moved.
    pub fn finish_transfer(&mut self) {
        self.record.dealings += 1;
        let state = Arc::make_mut(&mut self.state);
        if state.modules.dma.finish_transfer() {
            state.transfer = state.modules.dma.next_transfer();
        } else {
            self.adjust(|_| {});
        }
    }

    /// The cycles that a miss in the FRAM's cache costs.
    #[inline]
    pub fn wait_states(&self) -> u8 {
        self.state.modules.fram.wait_states()
    }

    /// Sends at once what is still in the buffers of the serial ports.
    pub fn flush_output(&mut self, now: Cycles, world: &mut World) {
        self.advance(now, world);
        if self.is_sending() {
            let time = self.time_at(now);
            let state = Arc::make_mut(&mut self.state);
            for serial in &mut state.modules.serials {
                serial.flush(&state.clocks, world, time);
            }
        }
    }
}
