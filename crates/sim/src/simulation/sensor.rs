//! Functions that stand for inputs: the host returns the config's value, and the body does not run.

use super::{Event, Simulation};
use crate::Setup;
use brownout_machine::Hooks;
use brownout_units::Address;
use brownout_world::{Source, World};

/// The entry of each function that `world` has values for.
pub(super) fn sensors(setup: &Setup, world: &World) -> Vec<(Address, Source)> {
    let entry = |source| match source {
        Source::Function(function) => {
            Some((setup.firmware().symbol(function.name())?.address, source))
        }
        _ => None,
    };
    world.inputs().sources().filter_map(entry).collect()
}

impl Simulation {
    /// Whether `source` returns a second register: by its type, or because some value needs one.
    pub fn returns_long(&self, source: Source) -> bool {
        let mut entries = self.sensors.iter().filter(|it| it.1 == source);
        if entries.any(|it| self.setup.firmware().result_size(it.0) > Some(2)) {
            return true;
        }
        let (ends, _) = self.world().inputs().allowed(source, 2);
        ends.iter()
            .any(|value| !(f64::from(i16::MIN)..=u16::MAX.into()).contains(&value.0))
    }

    /// Returns from the function that has just been entered, if it stands for an input.
    pub(super) fn sense(&mut self, hooks: &mut dyn Hooks) -> Option<Event> {
        let pc = self.machine.cpu().pc();
        let &(_, source) = self.sensors.iter().find(|sensor| sensor.0 == pc)?;
        let (time, is_long) = (self.time(), self.returns_long(source));
        let value = self.state.durable.world.call(source, time)?;
        // The returned event already reports the reading, so clear the request for attention, which
        // would stop the next instruction.
        self.state.durable.world.take_attention();
        let result: Vec<_> = self.setup.result_registers(is_long).collect();
        let defined = result.iter().copied().collect();
        let words = result.into_iter().zip([value & 0xffff, value >> 16]);
        Some(self.serve(hooks, defined, |run, _| run.return_with(words)))
    }
}
