//! Time passing for the models, the signals between them, and what they will do next.

use crate::caveat::{Caveat, Caveats};
use crate::clock::{Clock, Clocks, Lapse};
use crate::map::{END, Map, Wire};
use crate::models::Generation;
use crate::modules::{Id, Modules};
use crate::peripheral::{NextEvent, Peripheral, Surroundings, Wires};
use crate::{ResetCause, Transfer};
use brownout_units::{Address, Time};
use brownout_world::World;

/// The state of all models at one moment. Its times count from the boot.
#[derive(Clone)]
pub(crate) struct State {
    pub modules: Modules,
    pub time: Time,
    pub clocks: Clocks,
    /// A bit for each word that has been written since the boot, and the number of those words.
    pub written: [u64; END / 128],
    pub words_written: u32,
    /// The next event that comes from the world. `next_event` is the earliest of all events.
    pub outside: NextEvent,
    pub next_event: NextEvent,
    /// A bit for each of the map's vectors whose interrupt is requested.
    pub requests: u64,
    pub interrupt: Option<Address>,
    pub nmi: Option<Address>,
    pub transfer: Option<Transfer>,
    pub reset: Option<ResetCause>,
    pub protection: u64,
    pub wait_states: u8,
    /// Whether one model's output can make another model interrupt.
    pub is_chained: bool,
    pub caveats: Caveats,
}

/// For each model, a bit for each of its output lines that another model listens to.
type Watched = [u8; 64];

impl State {
    pub(crate) fn at_power_up(map: &Map, cause: ResetCause) -> Self {
        let mut modules = map.fresh.clone();
        modules.reset(&map.fresh, cause);
        let mut state = Self {
            clocks: modules.clock_system.clocks(),
            modules,
            time: Time::ZERO,
            written: [0; _],
            words_written: 0,
            outside: NextEvent::NOTHING,
            next_event: NextEvent::NOTHING,
            requests: 0,
            interrupt: None,
            nmi: None,
            transfer: None,
            reset: None,
            protection: 0,
            wait_states: 0,
            is_chained: false,
            caveats: Caveats::default(),
        };
        state.review(map);
        state
    }

    /// Lets time pass up to `time`, but not beyond the next event.
    pub(crate) fn pass(&mut self, time: Time) {
        let lapse = Lapse {
            from: self.time,
            to: time.min(self.next_event.due),
        };
        if lapse.to <= lapse.from {
            return;
        }
        let modules = &mut self.modules;
        self.time = lapse.to;
        for id in modules.visited() {
            modules.get_mut(id).advance(lapse, &self.clocks);
        }
        if modules.watchdog.take_expiry() {
            modules.system.watchdog_expired();
            modules.mark_changed(Id::SYSTEM);
            self.reset = self
                .reset
                .or(modules.watchdog.is_armed().then_some(ResetCause::Watchdog));
        }
    }

    /// Exchanges inputs and outputs with the world, whose time is `epoch` ahead of local time.
    pub(crate) fn exchange(&mut self, map: &Map, world: &mut World, epoch: Time) {
        let modules = &mut self.modules;
        let mut surroundings = Surroundings {
            world,
            now: self.time,
            time: self.time + epoch,
            clocks: &self.clocks,
            locks_pins: modules.power.locks_pins(),
            reference: match map.generation {
                Generation::Fr2 => (modules.power.reference_volts(), false),
                _ => (modules.reference.volts(), modules.reference.counts_time()),
            },
            caveats: &mut self.caveats,
        };
        loop {
            self.outside = NextEvent::NOTHING;
            modules.exchange(|model| {
                self.outside.add(model.exchange(&mut surroundings));
                model.is_idle(surroundings.world)
            });
            // Repeat if a chip changed its ready pin, since the port may have had its turn before
            // that.
            if !surroundings.world.take_moved_pins() {
                break;
            }
        }
        if surroundings.world.has_board() {
            let finish = surroundings.world.settle_board(surroundings.time);
            self.outside
                .add(NextEvent::new(surroundings.local(finish), false));
        }
        self.review(map);
    }

    /// Asks for an exchange with the world as soon as there can be one.
    pub(crate) fn await_world(&mut self) {
        self.outside.add(NextEvent::new(self.time, true));
        self.next_event.add(self.outside);
    }

    /// Recomputes everything that is derived from the models' state: clocks, wires, the next event,
    /// and pending interrupts and transfers.
    pub(crate) fn review(&mut self, map: &Map) {
        let (mut next_event, mut watched) = (self.outside, [0; 64]);
        self.follow_clocks(map);
        self.connect(map, &mut next_event, &mut watched);
        self.request_reference();
        self.trigger_dma(map, &mut watched);
        let modules = &mut self.modules;
        (modules.watchdog).follow_flag(modules.system.watchdog_bits());
        self.transfer = None;
        for id in modules.visited() {
            let model = modules.get(id);
            next_event.add(model.next_event(self.time, &self.clocks, watched[id.index()]));
            for (index, bit) in map.vector_bits[id.index()].into_iter().enumerate() {
                let is_asked = bit != 0 && model.requests(index);
                self.requests = self.requests & !bit | if is_asked { bit } else { 0 };
            }
            self.transfer = self.transfer.or_else(|| model.transfer());
            modules.settle(id);
        }
        modules.end_review();
        self.next_event =
            NextEvent::new(next_event.due, next_event.may_interrupt || self.is_chained);
        let first = map.vectors.get(self.requests.trailing_zeros() as usize);
        self.interrupt = first.map(|&(vector, ..)| vector);
        self.nmi = modules.system.due_nmi().and_then(|index| map.nmis[index]);
        if modules.is_shut_down && self.interrupt.take().is_some() {
            self.reset = Some(ResetCause::WakeUp);
        }
        self.protection = modules.protection();
        self.wait_states = modules.fram.wait_states();
    }

    /// Updates the oscillators, their fault flags, and the wait states that MCLK requires of FRAM.
    fn follow_clocks(&mut self, map: &Map) {
        let modules = &mut self.modules;
        if let Some(Wire::Line(port, line)) = map.wire(Id::CLOCKS, (0, 0))
            && modules.needs_review(port)
            && modules
                .clock_system
                .route_crystal(modules.get(port).output(line))
        {
            modules.mark_changed(Id::CLOCKS);
        }
        if ![Id::CLOCKS, Id::SYSTEM, Id::FRAM]
            .into_iter()
            .any(|id| modules.needs_review(id))
        {
            return;
        }
        if modules
            .clock_system
            .follow_faults(modules.system.has_oscillator_fault())
        {
            modules.system.oscillator_failed();
        }
        modules.mark_if_active(Id::CLOCKS);
        self.clocks = modules.clock_system.clocks();
        let megahertz = self.clocks.mclk.hertz() / 1e6 / Clock::TOLERANCE;
        modules.fram.follow_clock(megahertz);
        let is_too_fast = map
            .device
            .max_megahertz
            .is_some_and(|most| megahertz > most.into());
        self.caveats.note(Caveat::ClockRate, is_too_fast);
    }

    /// Gives each model the levels of the inputs that it has selected.
    fn connect(&mut self, map: &Map, next_event: &mut NextEvent, watched: &mut Watched) {
        self.is_chained = false;
        for id in self.modules.visited() {
            let (selected, mut high) = (self.modules.get(id).listens(), Wires::NONE);
            if selected == Wires::NONE {
                continue;
            }
            for (number, letter) in selected.iter() {
                let is_high = match map.wire(id, (number, letter)) {
                    Some(Wire::Line(from, line)) => {
                        watched[from.index()] |= 1 << (line % 8);
                        self.modules.get(from).output(line)
                    }
                    Some(Wire::Clock(name)) => {
                        let edges = self.clocks.edges_of(name);
                        next_event.add(NextEvent::new(edges.after(self.time, 1), false));
                        edges.is_running() && edges.ticks_at(self.time).is_multiple_of(2)
                    }
                    _ => false,
                };
                if is_high {
                    high.insert(number, letter);
                }
            }
            self.is_chained |= self.modules.get_mut(id).sense(high);
        }
    }

    fn request_reference(&mut self) {
        let modules = &mut self.modules;
        if [Id::REFERENCE, Id::ADC, Id::COMPARATOR]
            .into_iter()
            .any(|id| modules.needs_review(id))
        {
            let (adc, bandgap) = (&modules.adc, modules.comparator.needs_reference());
            modules
                .reference
                .request(adc.needs_reference(), bandgap, adc.is_busy());
            modules.mark_if_active(Id::REFERENCE);
        }
    }

    /// Gives each channel of DMA the level of its trigger.
    fn trigger_dma(&mut self, map: &Map, watched: &mut Watched) {
        let modules = &mut self.modules;
        if !modules.needs_review(Id::DMA) {
            return;
        }
        for (channel, trigger, is_enabled) in modules.dma.listening() {
            let Some((id, line)) = map.dma_trigger(channel, trigger) else {
                continue;
            };
            // A channel is triggered by the previous one in its group of three (SLAU367P, table
            // 11-2).
            let line = if id == Id::DMA {
                (channel / 3 * 3 + (channel + 2) % 3).min(7) as u8
            } else {
                line
            };
            watched[id.index()] |= u8::from(is_enabled) << line;
            if modules
                .dma
                .sense_trigger(channel, modules.get(id).triggers(line))
            {
                modules.get_mut(id).was_served(line);
                modules
                    .dma
                    .sense_trigger(channel, modules.get(id).triggers(line));
            }
        }
    }
}
