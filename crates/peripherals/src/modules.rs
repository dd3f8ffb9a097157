//! The state of all of a part's models.

use crate::ResetCause;
use crate::map::Target;
use crate::models::*;
use crate::peripheral::Peripheral;
use crate::store::bits;
use brownout_device::{Device, Model};
use std::hash::{Hash, Hasher};

/// The place of a model among [`Modules`]. A device file cannot have more than 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Id(u8);

impl Id {
    pub(crate) fn index(self) -> usize {
        self.0.into()
    }

    fn bit(self) -> u64 {
        1 << self.0
    }
}

macro_rules! modules {
    ($($place:literal $id:ident $field:ident: $model:ty,)*) => {
        /// The state of all models. Those with a field of their own are the ones that the chip
        /// couples by more than wires. If the part lacks one of these, the field is still there,
        /// but no address leads to it.
        #[derive(Clone, Debug)]
        pub(crate) struct Modules {
            $(pub $field: $model,)*
            others: Vec<Module>,
            /// A bit for each model that is active, or has changed since the last review.
            active: u64,
            /// A bit for each model that has changed since the last exchange with the world.
            stale: u64,
            /// A bit for each model that was [idle](Peripheral::is_idle) after its last exchange,
            /// and has not changed since. `reviewed` has those of them that a review has seen so.
            idle: u64,
            reviewed: u64,
            /// Whether the part is in LPM3.5 or LPM4.5.
            pub is_shut_down: bool,
        }

        impl Id {
            $(pub(crate) const $id: Self = Self($place);)*
            const NAMED: usize = [$($place),*].len();
        }

        impl Hash for Modules {
            fn hash<H: Hasher>(&self, hasher: &mut H) {
                $(self.$field.hash(hasher);)*
                (&self.others, self.is_shut_down).hash(hasher);
            }
        }

        impl Modules {
            #[inline]
            pub(crate) fn get(&self, id: Id) -> &dyn Peripheral {
                match id.0 {
                    $($place => &self.$field,)*
                    _ => self.others[id.index() - Id::NAMED].get(),
                }
            }

            /// The model at `id`, which is marked as changed.
            #[inline]
            pub(crate) fn get_mut(&mut self, id: Id) -> &mut dyn Peripheral {
                self.mark_changed(id);
                match id.0 {
                    $($place => &mut self.$field,)*
                    _ => self.others[id.index() - Id::NAMED].get_mut(),
                }
            }

            /// Replaces each model for which `outlast` is false by its state in `fresh`.
            fn renew(&mut self, fresh: &Self, outlast: impl Fn(&mut dyn Peripheral) -> bool) {
                $(if !outlast(&mut self.$field) {
                    self.$field = fresh.$field.clone();
                })*
                for (module, fresh) in self.others.iter_mut().zip(&fresh.others) {
                    if !outlast(module.get_mut()) {
                        *module = fresh.clone();
                    }
                }
                self.mark_all_changed();
            }
        }
    };
}

// If several models want the bus, the one that is listed first gets it.
modules! {
    0 SYSTEM system: System,
    1 POWER power: PowerModule,
    2 FRAM fram: FramController,
    3 FLASH flash: FlashController,
    4 MPU mpu: Mpu,
    5 WATCHDOG watchdog: Watchdog,
    6 CLOCKS clock_system: ClockSystem,
    7 DMA dma: Dma,
    8 REFERENCE reference: Reference,
    9 ADC adc: Adc,
    10 COMPARATOR comparator: Comparator,
    11 LEA lea: Lea,
}

impl Modules {
    /// The state that every reset starts from, and what answers for each of the device's
    /// peripherals.
    pub(crate) fn new(device: &Device) -> (Self, Vec<Target>) {
        let generation = Generation::of(device);
        let entry = |job| {
            device
                .peripherals
                .iter()
                .find(|it| it.model.map(Model::job) == Some(job))
        };
        let model = |job| entry(job).and_then(|it| it.model);
        let mut modules = Self {
            system: System::new(generation),
            power: PowerModule::new(model(Model::Pmm).map(|_| generation)),
            fram: FramController::new(model(Model::Frctl), generation),
            flash: FlashController::new(generation),
            mpu: Mpu::new(device, model(Model::Mpu)),
            watchdog: Watchdog::new(model(Model::WdtA)),
            clock_system: ClockSystem::new(device, entry(Model::Cs)),
            dma: Dma::default(),
            reference: Reference::new(generation),
            adc: Adc::new(model(Model::Adc12B)),
            comparator: Comparator::new(generation),
            lea: Lea::default(),
            others: Vec::new(),
            active: 0,
            stale: 0,
            idle: 0,
            reviewed: 0,
            is_shut_down: false,
        };
        let targets = device.peripherals.iter().map(|entry| {
            Target::Module(match entry.model.map(Model::job) {
                None => return Target::Unmodelled,
                Some(Model::Mpy32) => return Target::Multiplier,
                Some(Model::Sfr | Model::Sys) => Id::SYSTEM,
                Some(Model::Pmm) => Id::POWER,
                Some(Model::Frctl) => Id::FRAM,
                Some(Model::Flash) => Id::FLASH,
                Some(Model::Mpu) => Id::MPU,
                Some(Model::WdtA) => Id::WATCHDOG,
                Some(Model::Cs) => Id::CLOCKS,
                Some(Model::Dma) => Id::DMA,
                Some(Model::RefA) => Id::REFERENCE,
                Some(Model::Adc12B) => Id::ADC,
                Some(Model::CompE) => Id::COMPARATOR,
                Some(Model::Lea) => Id::LEA,
                Some(_) => {
                    modules
                        .others
                        .push(Module::new(entry, generation).expect("each job has a model"));
                    Id((Id::NAMED + modules.others.len() - 1) as u8)
                }
            })
        });
        let targets = targets.collect();
        (modules, targets)
    }

    pub(crate) fn reset(&mut self, fresh: &Self, cause: ResetCause) {
        self.renew(fresh, |model| model.outlasts_reset(cause));
        self.is_shut_down = false;
        self.system.note(cause);
        self.power.note(cause);
    }

    /// Enters LPMx.5, in which only the modules that can wake the part have power.
    pub(crate) fn shut_down(&mut self, fresh: &Self) {
        self.renew(fresh, |model| model.outlasts_shutdown());
        let is_rtc = |it: &&Module| matches!(it, Module::Calendar(_) | Module::Counter(_));
        // With no RTC running it is LPM4.5, in which the crystal and the backup RAM have no power
        // either.
        if !self
            .others
            .iter()
            .filter(is_rtc)
            .any(|it| it.get().counts_time())
        {
            self.clock_system.stop_crystal();
            let pairs = self.others.iter_mut().zip(&fresh.others);
            for (module, fresh) in pairs.filter(|it| matches!(it.1, Module::Backup(_))) {
                *module = fresh.clone();
            }
        }
        self.watchdog.hold(true);
        self.is_shut_down = true;
    }

    /// Notes that a model has been changed.
    #[inline]
    pub(crate) fn mark_changed(&mut self, id: Id) {
        self.active |= id.bit();
        self.stale |= id.bit();
        self.idle &= !id.bit();
    }

    pub(crate) fn mark_if_active(&mut self, id: Id) {
        if self.get(id).is_active() {
            self.mark_changed(id);
        }
    }

    pub(crate) fn mark_all_changed(&mut self) {
        self.active = u64::MAX >> (64 - Id::NAMED - self.others.len());
        (self.stale, self.idle) = (self.active, 0);
    }

    /// The models that are active, or have changed since the last review.
    #[inline]
    pub(crate) fn active(&self) -> impl Iterator<Item = Id> + use<> {
        bits(self.active).map(Id)
    }

    /// Those of the [active](Self::active) models that time and reviews have to visit: all but
    /// the ones that a review has seen idle.
    #[inline]
    pub(crate) fn visited(&self) -> impl Iterator<Item = Id> + use<> {
        bits(self.active & !(self.idle & self.reviewed)).map(Id)
    }

    /// Notes that a review is complete.
    #[inline]
    pub(crate) fn end_review(&mut self) {
        self.reviewed = self.idle;
    }

    pub(crate) fn active_models(&self) -> impl Iterator<Item = &dyn Peripheral> {
        self.active().map(|id| self.get(id))
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &dyn Peripheral> {
        (0..Id::NAMED + self.others.len()).map(|index| self.get(Id(index as u8)))
    }

    pub(crate) fn needs_review(&self, id: Id) -> bool {
        self.active & id.bit() != 0
    }

    /// Drops a model from those that need a review, unless it is active.
    #[inline]
    pub(crate) fn settle(&mut self, id: Id) {
        if !self.get(id).is_active() {
            self.active &= !id.bit();
        }
    }

    /// Calls `exchange` on each model that may have output for the world, or input from it.
    /// `exchange` says whether the model is then idle.
    #[inline]
    pub(crate) fn exchange(&mut self, mut exchange: impl FnMut(&mut dyn Peripheral) -> bool) {
        for id in bits((self.active | self.stale) & !self.idle).map(Id) {
            self.reviewed &= !id.bit();
            if exchange(self.get_mut(id)) {
                self.idle |= id.bit();
            }
        }
        self.stale = 0;
    }

    /// The serial ports, which on the older parts have their flags among the SFRs.
    pub(crate) fn serials(&self) -> impl Iterator<Item = &Serial> {
        self.others.iter().filter_map(|module| match module {
            Module::Serial(serial) => Some(serial),
            _ => None,
        })
    }

    pub(crate) fn serials_mut(&mut self) -> impl Iterator<Item = &mut Serial> {
        self.mark_all_changed();
        self.others.iter_mut().filter_map(|module| match module {
            Module::Serial(serial) => Some(serial),
            _ => None,
        })
    }

    /// The model at `id`, unless it has a field of its own.
    pub(crate) fn other(&self, id: Id) -> Option<&Module> {
        self.others.get(id.index().checked_sub(Id::NAMED)?)
    }
}
