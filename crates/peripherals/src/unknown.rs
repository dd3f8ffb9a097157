//! What the peripherals show of things that a run does not decide: garbage, and inputs with no
//! signal.

use crate::map::{Target, Wire};
use crate::modules::Id;
use crate::peripheral::Peripheral;
use crate::{Family, Peripherals, Role};
use brownout_isa::Width;
use brownout_units::Address;
use brownout_world::{Port, Source, Unit, World};

impl Peripherals {
    /// The bits of a read at `address` whose values are arbitrary.
    pub fn unknown_bits(&self, address: Address, width: Width, world: &World) -> u16 {
        let (first, second) = self.slots(address);
        let modules = &self.state.modules;
        Self::gather(first, second, width, |slot| match slot.target {
            Target::Multiplier => self.multiplier.garbage_bits(slot.word()),
            _ if slot.is_sfr() => modules
                .serials()
                .fold(0, |bits, it| bits | it.unknown_in_sfr(slot.word(), world)),
            Target::Module(id) => modules.get(id).unknown_bits(slot.word(), world),
            Target::Unnamed | Target::Unmodelled => 0,
        })
    }

    /// Whether the register at `address` tells how deep the last outage was.
    pub fn tells_reset_cause(&self, address: Address) -> bool {
        self.part.map.slot(address).role == Role::ResetCause
    }

    /// Whether the firmware has ever read the cause of a reset.
    pub fn has_read_reset_cause(&self) -> bool {
        self.record.read_reset_cause
    }

    /// Whether the firmware has touched anything that has no model.
    pub fn has_unmodelled(&self) -> bool {
        self.record.unmodelled.is_some()
    }

    /// What the serial port `unit` sends to, as it is set up now.
    pub fn port_of(&self, unit: Unit) -> Option<Port> {
        let mut sources = self.state.modules.serials().map(|it| it.source());
        sources.find_map(|source| match source {
            _ if source.unit() != Some(unit) => None,
            Source::Spi(_) => Some(Port::Spi(unit)),
            Source::I2c(_, target) => Some(Port::I2c(unit, target)),
            _ => Some(Port::Uart(unit)),
        })
    }

    /// The inputs that can raise an interrupt or trigger a transfer at a time that the world
    /// chooses.
    pub fn listened_to(&self) -> Vec<Source> {
        let modules = &self.state.modules;
        let triggers = self
            .dma_triggers()
            .filter_map(|(_, id, line)| modules.get(id).source_of(line));
        (modules
            .active_models()
            .flat_map(|it| it.interrupting_inputs()))
        .chain(triggers)
        .filter(|source| !matches!(source, Source::Spi(_) | Source::I2c(..)))
        .chain(modules.active().filter_map(|id| self.captured_by(id)))
        .collect()
    }

    /// Each channel of DMA that is enabled, with the model and the line that trigger it.
    pub(crate) fn dma_triggers(&self) -> impl Iterator<Item = (usize, Id, u8)> {
        let enabled = self.state.modules.dma.listening().filter(|it| it.2);
        enabled.filter_map(|(channel, trigger, _)| {
            let (id, line) = self.part.map.dma_trigger(channel, trigger)?;
            Some((channel, id, line))
        })
    }

    /// The input that `id` would capture, if it is a timer.
    pub(crate) fn captured_by(&self, id: Id) -> Option<Source> {
        let modules = &self.state.modules;
        let timer = Some(modules.get(id)).filter(|it| it.family() == Family::Timer)?;
        timer
            .listens()
            .iter()
            .find_map(|input| match self.part.map.wire(id, input)? {
                Wire::Line(from, line) => modules.get(from).source_of(line),
                _ => None,
            })
    }
}
