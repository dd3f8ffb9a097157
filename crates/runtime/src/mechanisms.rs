//! The mechanisms that a strategy's choices stand for.

use crate::mechanism::{Mechanism, Privileged};
use crate::{Fram, Registers, Strategy, Volatile, memory, triggers};

fn boxed(mechanism: impl Privileged + 'static) -> Box<dyn Privileged> {
    Box::new(mechanism)
}

impl Strategy {
    /// The built-in mechanisms that need [`Privileged`]. Triggers come first, since the others plan
    /// for their checkpoints. If two place a checkpoint at one address, the first counts.
    pub(crate) fn privileged(&self) -> Vec<Box<dyn Privileged>> {
        let when = &self.when;
        let fram = match self.fram {
            Fram::Alone | Fram::RedoLog => None,
            Fram::UndoLog => Some(boxed(memory::UndoLog::default())),
            Fram::Buffered => Some(boxed(memory::Buffers::new(
                self.buffers.unwrap_or_default(),
            ))),
            Fram::Versioned if self.volatile == Volatile::Mapped => {
                Some(boxed(memory::Mapped::default()))
            }
            Fram::Versioned => Some(boxed(memory::Versioned::default())),
        };
        let all = [
            when.cuts
                .then(|| boxed(triggers::Cuts::new(self.fram == Fram::Alone))),
            when.names_places()
                .then(|| boxed(triggers::Places::new(when))),
            (!when.inside.is_empty()).then(|| boxed(triggers::Inside(when.inside.clone()))),
            (when.countdown.as_ref()).map(|it| boxed(triggers::Counter::new(it))),
            when.below
                .map(|share| boxed(triggers::Threshold::new(share))),
            when.timer
                .map(|period| boxed(triggers::Timer::new(period, when.adaptive))),
            when.low_voltage
                .then(|| boxed(triggers::LowVoltage(when.reserve))),
            when.regions.map(|it| boxed(triggers::Regions::new(it))),
            when.triggers
                .map(|it| boxed(triggers::TriggerPoints::new(it))),
            when.calibrate
                .then(|| boxed(triggers::Calibration::default())),
            (self.volatile == Volatile::Changed).then(|| boxed(memory::Changes::default())),
            fram,
            (self.registers == Registers::Spill).then(|| boxed(memory::Slots::default())),
        ];
        all.into_iter().flatten().collect()
    }

    /// The mechanisms that need only the public interface. A user's comes with its name.
    pub(crate) fn opaque(&self) -> Vec<(Box<dyn Mechanism>, Option<&str>)> {
        let all: [Option<(Box<dyn Mechanism>, _)>; 3] = [
            (self.fram == Fram::RedoLog).then(|| (Box::new(memory::RedoLog::default()) as _, None)),
            (self.volatile == Volatile::Paged)
                .then(|| (Box::new(memory::Pages::default()) as _, None)),
            (self.custom.as_ref()).map(|it| (it.mechanism.duplicate(), Some(&*it.name))),
        ];
        all.into_iter().flatten().collect()
    }
}
