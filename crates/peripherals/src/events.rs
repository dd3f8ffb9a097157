//! Time passing for the models, the signals between them, and what they will do next.

use crate::clock::{Clocks, Lapse};
use crate::map::{END, Map, Target};
use crate::modules::Modules;
use crate::store::bits;
use crate::timebase::since;
use crate::timer::CaptureInput;
use crate::{ResetCause, Transfer, system};
use brownout_units::{Address, Time};
use brownout_world::World;

/// The models at one moment. Its times count from the boot.
#[derive(Clone)]
pub(crate) struct State {
    pub modules: Modules,
    pub time: Time,
    pub clocks: Clocks,
    /// A bit for each word that has been written since the boot.
    pub written: [u64; END / 128],
    /// What comes of the models that deal with the world, and of them all.
    pub outside: Prospect,
    pub prospect: Prospect,
    pub interrupt: Option<Address>,
    pub nmi: Option<Address>,
    pub transfer: Option<Transfer>,
    pub reset: Option<ResetCause>,
    pub protection: u64,
    /// Whether a capture of a signal would interrupt.
    pub captures: bool,
}

/// When something next happens, and whether an interrupt can follow.
#[derive(Clone, Copy)]
pub(crate) struct Prospect {
    pub due: Time,
    pub may_interrupt: bool,
}

impl Prospect {
    const NOTHING: Self = Self {
        due: Time::NEVER,
        may_interrupt: false,
    };

    fn add(&mut self, due: Time, may_interrupt: bool) {
        self.due = self.due.min(due);
        self.may_interrupt |= may_interrupt && due != Time::NEVER;
    }
}

impl State {
    pub(crate) fn at_power_up(map: &Map) -> Self {
        let mut modules = Modules::new(map);
        modules.reset(map, ResetCause::Brownout);
        let mut state = Self {
            clocks: modules.clock_system.clocks(0),
            modules,
            time: Time::ZERO,
            written: [0; _],
            outside: Prospect::NOTHING,
            prospect: Prospect::NOTHING,
            interrupt: None,
            nmi: None,
            transfer: None,
            reset: None,
            protection: 0,
            captures: false,
        };
        state.review(map);
        state
    }

    /// Lets time pass up to `time`, but not beyond the next event.
    pub(crate) fn pass(&mut self, time: Time) {
        let lapse = Lapse {
            from: self.time,
            to: time.min(self.prospect.due),
        };
        if lapse.to <= lapse.from {
            return;
        }
        let (modules, clocks) = (&mut self.modules, &self.clocks);
        self.time = lapse.to;
        modules
            .timers
            .iter_mut()
            .for_each(|timer| timer.advance(lapse, clocks));
        modules
            .serials
            .iter_mut()
            .for_each(|serial| serial.advance(lapse, clocks));
        modules.rtc.advance(lapse, clocks);
        modules.adc.advance(lapse, clocks);
        modules.reference.advance(lapse);
        if modules.watchdog.advance(lapse, clocks) {
            modules.system.flags |= system::WATCHDOG;
            self.reset = self
                .reset
                .or(modules.watchdog.is_armed().then_some(ResetCause::Watchdog));
        }
    }

    /// Deals with the world, whose time is `epoch` ahead.
    pub(crate) fn exchange(&mut self, map: &Map, world: &mut World, epoch: Time) {
        let (modules, time) = (&mut self.modules, self.time + epoch);
        let local = |time| since(epoch, time);
        self.outside = Prospect::NOTHING;
        if !modules.power.locks_pins() {
            for port in &mut modules.ports {
                port.exchange(world, time);
                for (change, may_interrupt) in port.next_changes(world, time) {
                    self.outside.add(local(change), may_interrupt);
                }
            }
        }
        modules.adc.exchange(&modules.reference, world, time);
        self.outside.add(
            local(modules.comparator.exchange(world, time)),
            modules.comparator.can_interrupt(),
        );
        for serial in &mut modules.serials {
            self.outside.add(
                serial.exchange(self.time, &self.clocks, world, time),
                serial.enables != 0,
            );
        }
        self.review(map);
    }

    /// Asks for an exchange with the world as soon as there can be one.
    pub(crate) fn await_world(&mut self) {
        self.outside.add(self.time, true);
        self.prospect.add(self.time, true);
    }

    /// Works out all that follows from the state of the models.
    pub(crate) fn review(&mut self, map: &Map) {
        let mut prospect = self.outside;
        self.captures = self.capture(map, &mut prospect);
        let wired = self.trigger(map);
        let modules = &self.modules;
        for (timer, wired) in modules.timers.iter().zip(wired) {
            if timer.is_running() {
                prospect.add(
                    timer.next_event(self.time, &self.clocks, wired),
                    timer.can_interrupt(),
                );
            }
        }
        if modules.watchdog.is_armed() || modules.system.flags & system::WATCHDOG == 0 {
            prospect.add(
                modules.watchdog.expiry(self.time, &self.clocks),
                modules.system.enables & system::WATCHDOG != 0,
            );
        }
        prospect.add(modules.rtc.next_event(self.time, &self.clocks), true);
        prospect.add(modules.reference.settled_at(self.time), false);
        prospect.add(
            modules.adc.next_event(self.time, &self.clocks),
            modules.adc.can_interrupt(),
        );
        // What one model does can make another interrupt.
        let is_triggered = modules.adc.trigger_input().is_some() && modules.adc.can_interrupt();
        prospect.add(prospect.due, self.captures || is_triggered);
        self.prospect = prospect;
        self.interrupt = map
            .vectors
            .iter()
            .find(|&&(_, target, index)| modules.requests(target, index))
            .map(|&(vector, ..)| vector);
        self.nmi = modules
            .system
            .nmi()
            .filter(|_| !modules.system.in_nmi)
            .and_then(|index| map.nmis[index]);
        if modules.is_shut_down && self.interrupt.take().is_some() {
            self.reset = Some(ResetCause::WakeUp);
        }
        self.transfer = modules.dma.next_transfer();
        self.protection = modules.protection(map);
    }

    /// Gives the timers' capturing channels their inputs, and says whether one of them can interrupt.
    fn capture(&mut self, map: &Map, prospect: &mut Prospect) -> bool {
        let (modules, edges) = (&mut self.modules, self.clocks.aclk.both_edges());
        let mut may_interrupt = false;
        for index in 0..modules.timers.len() {
            for channel in bits(modules.timers[index].capturing()) {
                let level = match modules.timers[index].capture_input(channel) {
                    CaptureInput::Level(level) => level,
                    CaptureInput::Wire { is_b } => {
                        may_interrupt |= modules.timers[index].can_interrupt();
                        match map.wire(Target::Timer(index as u8), channel, is_b) {
                            Some((Target::Clocks, _)) => {
                                prospect.add(edges.after(self.time, 1), false);
                                edges.ticks_at(self.time).is_multiple_of(2)
                            }
                            Some((Target::Comparator, _)) => modules.comparator.output(),
                            Some((Target::Port(port), bit)) => {
                                modules.ports[usize::from(port)].level(bit)
                            }
                            _ => false,
                        }
                    }
                };
                modules.timers[index].sense(channel.into(), level);
            }
        }
        may_interrupt
    }

    /// Gives the converter and DMA their triggers, and says which channels of each timer are waited for.
    fn trigger(&mut self, map: &Map) -> [u8; 8] {
        let (modules, mut wired) = (&mut self.modules, [0; 8]);
        let trigger =
            modules
                .adc
                .trigger_input()
                .map(|input| match map.wire(Target::Adc, input, false) {
                    Some((Target::Timer(timer), line)) => {
                        wired[usize::from(timer)] |= 1 << line;
                        modules.timers[usize::from(timer)].output(line)
                    }
                    _ => false,
                });
        modules.adc.sense(trigger);
        modules.reference.request(modules.adc.needs_reference());
        for (channel, trigger, is_enabled) in modules.dma.listening() {
            let source = map.dma_trigger(channel, trigger);
            let level = match source {
                Some((Target::Timer(timer), line)) => {
                    modules.timers[usize::from(timer)].triggers(line)
                }
                Some((Target::Serial(serial), line)) => {
                    modules.serials[usize::from(serial)].triggers(line)
                }
                Some((Target::Adc, _)) => modules.adc.triggers(),
                Some((Target::Dma, _)) => {
                    let last = map
                        .peripheral(Target::Dma)
                        .map_or(0, |dma| dma.channels - 1);
                    modules
                        .dma
                        .is_done(channel.checked_sub(1).unwrap_or(last.into()))
                }
                _ => false,
            };
            let starts = modules.dma.sense(channel, level);
            if let Some((Target::Timer(timer), line)) = source {
                wired[usize::from(timer)] |= u8::from(is_enabled) << line;
                if starts {
                    modules.timers[usize::from(timer)].clear_flag(line);
                    modules.dma.sense(channel, false);
                }
            }
        }
        wired
    }
}
