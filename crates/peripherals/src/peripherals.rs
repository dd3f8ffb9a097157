//! All the peripherals of a part, on the CPU's clock.

use crate::caveat::Caveats;
use crate::clock::Clock;
use crate::events::State;
use crate::map::Map;
use crate::models::{Module, Multiplier};
use crate::modules::Id;
use crate::peripheral::Peripheral;
use crate::{DroppedStore, ResetCause};
use brownout_device::{Device, Model};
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
    /// The multiplier is kept outside `state`, because inner loops use it and no other model
    /// depends on it.
    pub(crate) multiplier: Multiplier,
    /// The cycle at which MCLK would have started, had it always run at its present rate. The value
    /// may wrap.
    pub(crate) origin: u64,
    /// The world's time at the boot.
    pub(crate) epoch: Time,
    next_event: Cycles,
    pub(crate) is_stopped: bool,
    pub(crate) supply_varies: bool,
    /// Whether a pin follows the supply through a threshold.
    pub(crate) has_supervisor: bool,
    follows_pins: bool,
    pub(crate) garbage: Garbage,
    pub(crate) record: Record,
    /// A state with its cached hash. Holding it here makes any change to `state` copy first, so
    /// equal pointers mean that the hash is current.
    pub(crate) hashed: Option<(Arc<State>, u64)>,
}

pub(crate) struct Part {
    pub map: Map,
    /// The initial state after a brownout, and after a dip that only the supervisor saw.
    at_power_up: [Arc<State>; 2],
    first_event: Cycles,
    /// Whether the multiplier is the 16-bit one, which has no register for its mode.
    hides_multiplier_mode: bool,
}

/// What the firmware has done in all its boots.
#[derive(Clone, Default)]
pub(crate) struct Record {
    pub interactions: u64,
    pub revision: u64,
    pub multiplier_writes: u64,
    pub crc_writes: u64,
    pub read_a_clock: bool,
    pub measured_supply: bool,
    pub read_reset_cause: bool,
    pub caveats: Caveats,
    pub dropped: Option<Arc<Vec<DroppedStore>>>,
    pub unmodelled: Option<Arc<BTreeSet<Address>>>,
}

impl Peripherals {
    /// The peripherals of `device`, as they are at the first power-up.
    pub fn new(device: Arc<Device>) -> Self {
        let hides_multiplier_mode = device
            .peripherals
            .iter()
            .any(|it| it.model == Some(Model::Mpy));
        let map = Map::new(device);
        let at_power_up = [ResetCause::Brownout, ResetCause::Supervisor]
            .map(|it| Arc::new(State::at_power_up(&map, it)));
        let state = at_power_up[0].clone();
        let first_event = Cycles(state.clocks.mclk.first_tick_from(state.next_event.due));
        Self {
            part: Arc::new(Part {
                map,
                at_power_up,
                first_event,
                hides_multiplier_mode,
            }),
            state,
            multiplier: Multiplier::default(),
            origin: 0,
            epoch: Time::ZERO,
            next_event: first_event,
            is_stopped: false,
            supply_varies: false,
            has_supervisor: false,
            follows_pins: false,
            garbage: Garbage::new(0, 0),
            record: Record::default(),
            hashed: None,
        }
    }

    /// Resets the peripherals for a power-up. The first instruction runs at cycle `now`, which is
    /// `time` in the world.
    pub fn power_up(&mut self, now: Cycles, time: Time, garbage: Garbage) {
        if !Arc::ptr_eq(&self.state, &self.part.at_power_up[0]) {
            self.state = self.part.at_power_up[0].clone();
        }
        (self.multiplier, self.garbage) = (Multiplier::holding(garbage), garbage);
        (self.origin, self.epoch, self.is_stopped) = (now.0, time, false);
        self.record.revision += 1;
        self.next_event = now + self.part.first_event;
    }

    /// The outage that has just ended was only a dip, so the supervisor is the cause of this reset.
    pub fn blame_supervisor(&mut self) {
        self.state = self.part.at_power_up[1].clone();
    }

    /// From now on, a waveform on a pin keeps time going, even if nothing can wake the CPU.
    pub fn follow_pins(&mut self) {
        self.follows_pins = true;
    }

    /// A reset with the supply kept.
    pub fn reset(&mut self, cause: ResetCause, now: Cycles) {
        self.multiplier.outlasts_reset(cause);
        self.change(now, |state, map| {
            state.modules.reset(&map.fresh, cause);
            (state.reset, state.written, state.words_written) = (None, [0; _], 0);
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
        if self
            .state
            .modules
            .active_models()
            .any(|it| it.depends_on_world_time())
        {
            self.change(now, |state, _| {
                let modules = &mut state.modules;
                modules
                    .active()
                    .for_each(|id| modules.get_mut(id).forget_world());
                state.await_world();
            });
        }
    }

    /// Drops the state that no register shows, as a failure does even if the runtime saves and
    /// restores every register.
    pub fn lose_hidden_state(&mut self, now: Cycles) {
        if self.part.hides_multiplier_mode {
            self.multiplier.lose_hidden_state();
        }
        if self.has_hidden_state() {
            self.change(now, |state, _| {
                state.modules.mark_all_changed();
                state
                    .modules
                    .active()
                    .for_each(|id| state.modules.get_mut(id).lose_hidden_state());
            });
        }
    }

    /// Whether any model has state that no register shows.
    pub fn has_hidden_state(&self) -> bool {
        self.state.modules.all().any(|it| it.has_hidden_state())
            || self.part.hides_multiplier_mode && self.multiplier.has_hidden_state()
    }

    /// Freezes all peripherals until power fails.
    pub fn stop(&mut self, now: Cycles) {
        self.pass(now);
        let state = Arc::make_mut(&mut self.state);
        (state.interrupt, state.nmi, state.transfer, state.reset) = (None, None, None, None);
        self.is_stopped = true;
        self.schedule();
    }

    fn schedule(&mut self) {
        self.record.revision += 1;
        self.record.caveats.0 |= self.state.caveats.0;
        self.next_event = if self.is_stopped {
            Cycles::NEVER
        } else {
            self.cycles_of(self.state.next_event.due)
        };
    }

    pub(crate) fn pass(&mut self, now: Cycles) {
        let time = self.local(now);
        Arc::make_mut(&mut self.state).pass(time);
    }

    /// Makes a change at `now`, and recomputes what follows from it. If a world is given, it is
    /// told at once.
    pub(crate) fn change_in<T>(
        &mut self,
        now: Cycles,
        world: Option<&mut World>,
        change: impl FnOnce(&mut State, &Map) -> T,
    ) -> T {
        let time = self.local(now);
        let (state, map) = (Arc::make_mut(&mut self.state), &self.part.map);
        state.pass(time);
        let (mclk, result) = (state.clocks.mclk, change(state, map));
        match world {
            _ if self.is_stopped => {}
            Some(world) => state.exchange(map, world, self.epoch),
            None => state.review(map),
        }
        self.follow_mclk(mclk, now, time);
        self.schedule();
        result
    }

    /// If MCLK has changed from `before`, moves `origin` so that cycle `now` still falls at `time`.
    fn follow_mclk(&mut self, before: Clock, now: Cycles, time: Time) {
        if self.state.clocks.mclk != before {
            self.origin = now
                .0
                .wrapping_sub(self.state.clocks.mclk.first_tick_from(time));
        }
    }

    pub(crate) fn change(&mut self, now: Cycles, change: impl FnOnce(&mut State, &Map)) {
        self.change_in(now, None, change);
    }

    /// Makes a change without first bringing the models up to the present.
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
            self.record.interactions += u64::from(state.next_event.due > state.time);
            let mclk = state.clocks.mclk;
            state.pass(Time::NEVER);
            state.exchange(&self.part.map, world, self.epoch);
            self.follow_mclk(mclk, self.next_event, self.state.time);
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
        self.record.interactions += 1;
        self.change(now, |state, map| {
            let modules = &mut state.modules;
            if map.nmis.contains(&Some(vector)) {
                modules.system.enter_nmi();
            }
            for &(_, id, index) in map.vectors.iter().filter(|entry| entry.0 == vector) {
                modules.get_mut(id).acknowledge(index);
            }
        });
    }

    /// The sleep bits of SR have become those of `sr`.
    pub fn set_status(&mut self, sr: u16, now: Cycles) {
        let modules = &self.state.modules;
        let sleep = sr & status::SLEEP;
        let shuts_down = sr & LPM3 == LPM3
            && modules.power.turns_regulator_off()
            && !modules.watchdog.is_armed()
            && !modules.is_shut_down;
        if shuts_down || sleep != modules.clock_system.sleep {
            self.change(now, |state, map| {
                let modules = &mut state.modules;
                if shuts_down {
                    modules.shut_down(&map.fresh);
                }
                modules.clock_system.sleep = sleep;
                modules.mark_changed(Id::CLOCKS);
                // A UART of the older families listens only while its clock runs.
                if shuts_down
                    || map.generation.is_classic()
                        && modules.active_models().any(|it| it.depends_on_world_time())
                {
                    state.await_world();
                }
            });
        }
    }

    /// Whether a peripheral has asked for a reset.
    pub fn asks_for_reset(&self) -> bool {
        self.state.reset.is_some()
    }

    /// Takes the reset that a peripheral has asked for, if any.
    #[inline(always)]
    pub fn take_reset(&mut self) -> Option<ResetCause> {
        self.state.reset.and_then(|_| self.clear_reset())
    }

    #[cold]
    fn clear_reset(&mut self) -> Option<ResetCause> {
        Arc::make_mut(&mut self.state).reset.take()
    }

    /// Whether anything can still happen while the CPU waits, given GIE.
    pub fn can_wake(&self, is_enabled: bool) -> bool {
        let (state, modules) = (&self.state, &self.state.modules);
        let takes_interrupts = is_enabled || modules.is_shut_down;
        let goes_on = modules.watchdog.is_armed()
            || self.will_write_memory()
            || takes_interrupts && state.next_event.may_interrupt;
        let is_due = self.pending_interrupt(is_enabled).is_some()
            || state.reset.is_some()
            || state.transfer.is_some();
        is_due
            || self.follows_pins && self.has_waveform()
            || goes_on && self.next_event != Cycles::NEVER
            || takes_interrupts && self.awaits_supply()
    }

    /// Whether a pin shows the output of another peripheral.
    fn has_waveform(&self) -> bool {
        let modules = &self.state.modules;
        modules
            .active()
            .any(|id| matches!(modules.other(id), Some(Module::Port(it)) if it.has_waveform()))
    }

    /// Tells the world of the edges that clocks have made on pins up to `now`.
    #[inline]
    pub fn count_edges(&mut self, now: Cycles, world: &mut World) {
        if self.has_waveform() {
            self.change_in(now, Some(world), |_, _| {});
        }
    }

    /// The cycles that a miss in the FRAM's cache costs.
    #[inline]
    pub fn wait_states(&self) -> u8 {
        self.state.wait_states
    }

    /// Sends at once what is still in the buffers of the serial ports.
    pub fn flush_output(&mut self, now: Cycles, world: &mut World) {
        self.advance(now, world);
        if self.is_sending() {
            let time = self.time_at(now);
            let state = Arc::make_mut(&mut self.state);
            for serial in state.modules.serials_mut() {
                serial.flush(&state.clocks, world, time);
            }
        }
    }
}
