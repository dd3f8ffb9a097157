//! Tracks the peripheral set-up that failures have reset.
//!
//! A bit is *missing* while it differs from its value at the checkpoint and the program has not
//! written it since the failure.

use super::dependencies::{AccessCheck, LostSetUp};
use super::registers::{Family, Role, Slot, Slots, peek, replaces};
use super::violation::{Certainty, Moment};
use brownout_isa::status;
use brownout_machine::Machine;
use brownout_units::{Address, Span, hash_of};
use std::collections::BTreeMap;

const DMA_ENABLED: u16 = 0x10;

/// A register that the program has written.
#[derive(Clone, Copy, Default)]
struct Setting {
    at: Moment,
    /// Its value at the latest checkpoint.
    expected: u16,
    /// The bits that a failure has reset, and that have not been written since.
    unproven: u16,
}

/// One access to a register.
#[derive(Clone, Copy, Default)]
pub(super) struct RegisterAccess {
    pub(super) slot: usize,
    pub(super) at: Moment,
    pub(super) is_write: bool,
    /// The bits that it sets regardless of their old values.
    pub(super) forced: u16,
    pub(super) changed: u16,
}

impl RegisterAccess {
    pub(super) fn read(slot: usize, at: Moment) -> Self {
        Self {
            slot,
            at,
            ..Self::default()
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Losses {
    settings: BTreeMap<usize, Setting>,
    committed: BTreeMap<usize, Setting>,
    /// Pins that were driven while their port was not set up. That is fine if the set-up follows
    /// within the interval.
    pending: BTreeMap<(Address, usize, u16), LostSetUp>,
    /// The destinations of DMA transfers that a failure cut short, each with its control register.
    unfinished: Vec<(Span, usize)>,
}

impl Losses {
    /// Its part of the [observer's fingerprints](super::Observer::fingerprints).
    pub(super) fn fingerprints(&self, slots: &Slots) -> [u64; 2] {
        let outward = |it: &(&usize, &Setting)| slots.all()[*it.0].family.faces_outside();
        // What a register is expected to hold is renewed at each checkpoint, unless bits of it are missing.
        let now = (self.settings.iter().filter(outward))
            .map(|(place, it)| (place, it.unproven, it.expected & it.unproven));
        let committed = self.committed.iter().filter(outward);
        [
            hash_of(&(Vec::from_iter(now), Vec::from_iter(self.pending.keys()))),
            hash_of(&Vec::from_iter(
                committed.map(|(place, it)| (place, it.expected)),
            )),
        ]
    }

    pub(super) fn is_empty(&self) -> bool {
        self.settings.is_empty()
    }

    fn missing(&self, place: usize, slots: &Slots, machine: &Machine) -> u16 {
        let slot = &slots.all()[place];
        match (self.settings.get(&place), slot.family) {
            (None | Some(Setting { unproven: 0, .. }), _) => 0,
            (Some(setting), family) if family.computes() => setting.unproven,
            (Some(setting), _) => (setting.expected ^ peek(slot, machine)) & setting.unproven,
        }
    }

    /// The first register that is `needed` by the instruction `used`, and has any of `bits`
    /// missing.
    pub(super) fn lacking(
        &self,
        slots: &Slots,
        machine: &Machine,
        used: Moment,
        certainty: Certainty,
        bits: u16,
        needed: impl Fn(&Slot) -> bool,
    ) -> Option<LostSetUp> {
        let (&slot, setting) = self.settings.iter().find(|&(&place, setting)| {
            setting.unproven != 0
                && needed(&slots.all()[place])
                && bits & self.missing(place, slots, machine) != 0
        })?;
        Some(LostSetUp {
            slot,
            set: setting.at,
            used,
            expected: setting.expected,
            actual: peek(&slots.all()[slot], machine),
            certainty,
        })
    }

    /// Whether any register with `role` has been written since the failure.
    pub(super) fn has_set_again(&self, slots: &Slots, role: Role) -> bool {
        self.settings.iter().any(|(&place, setting)| {
            let slot = &slots.all()[place];
            slot.role == role && setting.unproven != slot.settings
        })
    }

    /// Follows one access, which the machine has just made.
    pub(super) fn handle(
        &mut self,
        access: RegisterAccess,
        slots: &Slots,
        machine: &Machine,
    ) -> Option<LostSetUp> {
        let (slot, mut lost_set_up) = (&slots.all()[access.slot], None);
        if self.settings.values().any(|setting| setting.unproven != 0) {
            let check = AccessCheck {
                losses: self,
                access,
                slots,
                machine,
            };
            lost_set_up = check.lost_set_up();
            if let Some((lost, bits)) = check.pin_driver() {
                let key = (lost.used.pc, lost.slot, bits);
                self.pending.entry(key).or_insert(lost);
            }
            self.settings
                .retain(|&place, _| !access.is_write || !replaces(slot, &slots.all()[place]));
        }
        if access.is_write && slot.settings != 0 {
            self.settings.entry(access.slot).or_default().unproven &= !access.forced;
            if self.missing(access.slot, slots, machine) == 0 {
                let whole = Setting {
                    at: access.at,
                    ..Setting::default()
                };
                self.settings.insert(access.slot, whole);
            }
        }
        lost_set_up
    }

    /// Follows a read of memory, in case an unfinished DMA transfer should have filled it.
    pub(super) fn load(
        &self,
        span: Span,
        at: Moment,
        slots: &Slots,
        machine: &Machine,
    ) -> Option<LostSetUp> {
        let mut transfers = self.unfinished.iter();
        let &(_, control) = transfers.find(|transfer| transfer.0.overlap(span).is_some())?;
        let is_control = |slot: &Slot| slot.span == slots.all()[control].span;
        self.lacking(
            slots,
            machine,
            at,
            Certainty::Likely,
            DMA_ENABLED,
            is_control,
        )
    }

    /// The memory that [`load`](Self::load) has to be told of.
    pub(super) fn unfinished(&self) -> impl Iterator<Item = Span> {
        self.unfinished.iter().map(|&(span, _)| span)
    }

    /// The pins that were driven, and whose port has still not been set up.
    pub(super) fn settle(&mut self, slots: &Slots, machine: &Machine) -> Vec<LostSetUp> {
        let mut pending = std::mem::take(&mut self.pending);
        pending.retain(|&(_, slot, bits), _| self.missing(slot, slots, machine) & bits != 0);
        pending.into_values().collect()
    }

    /// The lost set-up that a run which ends `at` may have been waiting on: that of a DMA transfer
    /// or of an interrupt.
    pub(super) fn awaited(
        &self,
        at: Moment,
        slots: &Slots,
        machine: &Machine,
    ) -> Option<LostSetUp> {
        let find = |needed: fn(&Slot) -> bool| {
            self.lacking(slots, machine, at, Certainty::Possible, u16::MAX, needed)
        };
        find(|slot| matches!(slot.role, Role::TransferControl(_)))
            .or_else(|| find(|slot| slot.family == Family::Timer))
            .or_else(|| self.stopped_timer(at, slots, machine))
            .or_else(|| find(|slot| slot.role == Role::InterruptEnables))
            .or_else(|| find(|slot| !matches!(slot.family, Family::Multiplier | Family::Crc)))
    }

    /// If the CPU is asleep, a timer whose set-up differs from the checkpoint's. `on_restore` may
    /// have set it wrongly.
    fn stopped_timer(&self, used: Moment, slots: &Slots, machine: &Machine) -> Option<LostSetUp> {
        let is_asleep = machine.cpu().status() & status::CPUOFF != 0;
        self.committed.iter().find_map(|(&place, setting)| {
            let slot = &slots.all()[place];
            let (expected, actual) = (setting.expected, peek(slot, machine));
            let differs = slot.family == Family::Timer && (expected ^ actual) & slot.settings != 0;
            (is_asleep && differs).then_some(LostSetUp {
                slot: place,
                set: setting.at,
                used,
                expected,
                actual,
                certainty: Certainty::Possible,
            })
        })
    }

    pub(super) fn commit(&mut self, slots: &Slots, machine: &Machine) {
        let places = self.settings.keys();
        let missing: Vec<_> = places.map(|&at| self.missing(at, slots, machine)).collect();
        for ((&place, setting), missing) in self.settings.iter_mut().zip(missing) {
            let present = peek(&slots.all()[place], machine);
            setting.expected = present & !missing | setting.expected & missing;
        }
        self.committed.clone_from(&self.settings);
    }

    pub(super) fn fail(&mut self, slots: &Slots) {
        self.pending.clear();
        self.settings.clone_from(&self.committed);
        for (&place, setting) in &mut self.settings {
            setting.unproven = slots.all()[place].settings;
        }
        let places = self.settings.keys();
        let transfers = places.filter_map(|&place| Some((self.destination(place, slots)?, place)));
        self.unfinished = transfers.collect();
    }

    /// The destination of the DMA transfer that the control register at `place` had enabled, if
    /// any.
    fn destination(&self, place: usize, slots: &Slots) -> Option<Span> {
        let control = &slots.all()[place];
        let Role::TransferControl(channel) = control.role else {
            return None;
        };
        if self.settings[&place].expected & DMA_ENABLED == 0 {
            return None;
        }
        let word = |role| {
            let setting = slots
                .beside(control, role)
                .and_then(|at| self.settings.get(&at));
            setting.map_or(0, |setting| u32::from(setting.expected))
        };
        let [low, high] =
            [false, true].map(|is_high| word(Role::TransferDestination { channel, is_high }));
        let start = (high & 0xf) << 16 | low;
        let length = (2 * word(Role::TransferSize(channel)).max(1)).min(Address::SPACE - start);
        Some(Span::new(Address(start), length))
    }
}
