//! Taints the value of a peripheral register with the readings that it delivers.

use super::journal::Journal;
use super::registers::{Family, Role, Slot};
use super::taint::{InputTaint, Origin, Taint};
use super::{Context, Observer};
use brownout_machine::Access;
use brownout_world::{Source, Unit, World};

/// The input that `unit` last received from. A config need not name the unit, so the bus input that
/// was read last is assumed.
fn sender(unit: Unit, world: &World) -> Option<Source> {
    if let Some(register) = world.board().latest_input(unit) {
        return Some(register);
    }
    let is_on_unit = |source: &Source| {
        matches!(source, Source::Uart(_) | Source::Spi(_) | Source::I2c(..))
            && source.unit().is_none_or(|named| named == unit)
    };
    let sources = world.inputs().sources().filter(is_on_unit);
    let readings = sources.filter_map(|source| world.latest_reading(source));
    Some(readings.max_by_key(|reading| reading.time)?.source)
}

/// Whether a read of the register `slot` delivers the latest reading of `source`.
fn serves(slot: &Slot, source: Source, context: &Context) -> bool {
    match (slot.family, slot.role, source) {
        (Family::Port(port), Role::Pins, Source::Pin(pin)) => pin.port == port,
        (_, Role::Conversion(number), _) => {
            context
                .simulation
                .machine()
                .peripherals()
                .converted_into(number)
                == Some(source)
        }
        (_, Role::ComparatorOutput | Role::ComparatorFlags, Source::Comparator(_)) => true,
        (Family::Serial(unit), Role::Received, _) => {
            sender(unit, context.simulation.world()) == Some(source)
        }
        _ => false,
    }
}

impl Observer {
    /// The taint that `read` gets from the register `slot`.
    pub(super) fn taint_of_read(
        &mut self,
        slot: &Slot,
        read: Access,
        context: &Context,
        journal: &mut Journal,
    ) -> Taint {
        let shift = 8 * slot.span.start.0.saturating_sub(read.address.0) as u8;
        let sources = context
            .declarations()
            .iter()
            .map(|declared| declared.source);
        let served = (sources.enumerate()).filter(|&(input, source)| {
            context.probes.follows(input) && serves(slot, source, context)
        });
        let inputs = served.filter_map(|(input, source)| {
            let reading = context.simulation.world().latest_reading(source)?;
            let origin = Origin {
                input,
                value: reading.value,
                boot: reading.boot,
                interval: self.freshness.interval,
                time: reading.time,
                at: context.at(read.pc),
            };
            let bit = match source {
                Source::Pin(pin) => Some(pin.bit + shift),
                _ => None,
            };
            Some(self.follow_reading(origin, bit, context, journal))
        });
        inputs.collect()
    }

    /// Begins to follow a reading.
    pub(super) fn follow_reading(
        &mut self,
        origin: Origin,
        bit: Option<u8>,
        context: &Context,
        journal: &mut Journal,
    ) -> InputTaint {
        journal.usage.entry(origin.input).or_default();
        self.freshness.read(origin, context, journal);
        self.leftovers.read(origin);
        InputTaint::new(origin, bit)
    }
}
