//! What the peripherals show of things that a run does not decide: garbage, and inputs with no signal.

use crate::Peripherals;
use crate::map::Target;
use crate::store::bits;
use brownout_isa::Width;
use brownout_units::Address;
use brownout_world::{Port, Source, Unit, World};

impl Peripherals {
    /// The bits of a read at `address` that could as well be anything else.
    pub fn unknown_bits(&self, address: Address, width: Width, world: &World) -> u16 {
        let (first, second) = self.slots(address);
        let modules = &self.state.modules;
        Self::gather(first, second, width, |slot| match slot.target {
            Target::System => crate::system::unknown_bits(slot.offset & !1),
            Target::Multiplier => self.multiplier.garbage_bits(slot.offset & !1),
            Target::Backup => modules.backup.garbage_bits(slot.offset & !1),
            Target::Port(index) => {
                (modules.ports[usize::from(index)]).unknown_bits(slot.offset & !1, world)
            }
            Target::Serial(index) => {
                modules.serials[usize::from(index)].unknown_bits(slot.offset & !1, world)
            }
            Target::Sfr if slot.offset & !1 == 2 => modules
                .serials
                .iter()
                .fold(0, |bits, it| bits | it.unknown_sfr_flags(world)),
            _ => 0,
        })
    }

    /// Whether the firmware has touched anything that has no model.
    pub fn has_unmodelled(&self) -> bool {
        self.record.unmodelled.is_some()
    }

    /// What the serial port `unit` sends to, as it is set up now.
    pub fn port_of(&self, unit: Unit) -> Option<Port> {
        let mut sources = self.state.modules.serials.iter().map(|it| it.source());
        sources.find_map(|source| match source {
            _ if source.unit() != Some(unit) => None,
            Source::Spi(_) => Some(Port::Spi(unit)),
            Source::I2c(_, target) => Some(Port::I2c(unit, target)),
            _ => Some(Port::Uart(unit)),
        })
    }

    /// The inputs that can raise an interrupt or trigger a transfer whenever the world likes.
    pub fn listened_to(&self) -> Vec<Source> {
        let modules = &self.state.modules;
        let ports = modules.ports.iter();
        let pins = ports.flat_map(|port| bits(port.interrupting()).map(|bit| port.pin(bit)));
        let is_triggering = |index: usize| {
            modules
                .dma
                .listening()
                .any(|(channel, trigger, is_enabled)| {
                    let source = self.part.map.dma_trigger(channel, trigger);
                    is_enabled && source == Some((Target::Serial(index as u8), 0))
                })
        };
        let serials = modules.serials.iter().enumerate();
        let heard = serials.filter(|&(index, serial)| {
            serial.is_on() && (serial.can_interrupt() || is_triggering(index))
        });
        let timers = 0..modules.timers.len() as u8;
        (pins.map(Source::Pin))
            .chain(heard.map(|(_, serial)| serial.source()))
            .filter(|source| !matches!(source, Source::Spi(_) | Source::I2c(..)))
            .chain(timers.filter_map(|index| self.awaited_capture(index)))
            .collect()
    }
}
