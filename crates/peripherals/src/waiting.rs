//! What a poll or a sleep waits for, in words that say how to supply it.

use crate::Peripherals;
use crate::map::Target;
use crate::store::bits;
use crate::timer::CaptureInput;
use brownout_units::Address;
use brownout_world::{Source, World};

/// The remedy for firmware that waits for its supply to change.
pub const STEADY_SUPPLY: &str = "the supply never reaches the voltage that it waits for: give it a capacitor that does, as with `--power constant:200uW`";

/// What to tell the user of an input that does not come.
pub fn remedy(source: Source, world: &World) -> String {
    let example = match (source, world.is_configured(source)) {
        (Source::Uart(_), true) => {
            return format!(
                "nothing more arrives on {source}: send more, or end the run with `--until-output TEXT`"
            );
        }
        (Source::Uart(_), false) => {
            return format!("nothing arrives on {source}: send it text with `--uart-input TEXT`");
        }
        (_, true) if world.share_of_supply(source).is_some() => return STEADY_SUPPLY.to_owned(),
        (_, true) => {
            return format!("the input {source} does not change any more: add to its values");
        }
        (Source::Pin(_), _) => r#"values = ["low", "high"], period = "10ms""#,
        (Source::Adc(_), _) => "values = [0.5, 2.5]",
        (Source::Comparator(_), _) => "share = 0.5",
        _ => "values = [0x00]",
    };
    format!(
        "nothing drives {source}: add `\"{source}\" = {{ {example} }}` under `[inputs]` in a `--config` file"
    )
}

impl Peripherals {
    /// What would change the register at `address`, if a poll of it waits for something from outside.
    /// `deciding` are the bits from that address on that the poll is known to test.
    pub fn awaited_input(&self, address: Address, deciding: u16, world: &World) -> Option<String> {
        // A word of flags or pins is two registers.
        let (address, deciding) = match deciding.to_le_bytes() {
            [0, high] if high != 0 => (address.offset(1), high),
            [low, _] => (address, low),
        };
        let (slot, modules) = (self.part.map.slot(address), &self.state.modules);
        if let Some(name) = self.unmodelled_in(slot.target, address) {
            return Some(format!("{name} is not modelled"));
        }
        let source = match slot.target {
            Target::Port(index) => modules.ports[usize::from(index)]
                .awaited_by_poll(slot.offset, deciding, world)
                .map(Source::Pin),
            Target::Serial(index) => modules.serials[usize::from(index)].awaited_input(world),
            Target::Timer(index) => self.awaited_capture(index),
            Target::Adc | Target::Comparator => return self.awaited_voltage(slot.target, world),
            Target::Sfr => {
                let flags = u16::from(deciding) << (8 * (slot.offset & 1));
                let mut serials = modules.serials.iter();
                let serial = serials.find(|serial| serial.has_flag_in_sfr(flags))?;
                serial.awaited_input(world)
            }
            _ => None,
        };
        source.map(|source| self.remedy(source, world))
    }

    /// Why the register at `address` stays as it is, when no input is to blame.
    pub fn obstacle(&self, address: Address) -> Option<String> {
        let (target, modules) = (self.part.map.slot(address).target, &self.state.modules);
        let name = &self.part.map.peripheral(target)?.name;
        let state = match target {
            Target::Serial(index) if !modules.serials[usize::from(index)].is_on() => {
                "held in reset, so the firmware has to set it up first"
            }
            Target::Serial(index) if modules.serials[usize::from(index)].is_busy() => "unclocked",
            Target::Timer(_) | Target::Rtc if !modules.runs(target) => "stopped",
            _ => "set up to do nothing more",
        };
        Some(format!("{name} is {state}"))
    }

    fn remedy(&self, source: Source, world: &World) -> String {
        match source {
            Source::Pin(pin) if self.state.modules.power.locks_pins() => {
                format!(
                    "LOCKLPM5 is still set in PM5CTL0, and {}",
                    remedy(Source::Pin(pin), world)
                )
            }
            _ => remedy(source, world),
        }
    }

    /// The register at `address` if it has no model, or else the mode of `target` that has none.
    fn unmodelled_in(&self, target: Target, address: Address) -> Option<String> {
        if matches!(target, Target::Unmodelled | Target::Unnamed) {
            return Some(self.name_of(address));
        }
        let mut noted = self.record.unmodelled.as_ref()?.iter();
        let &register = noted.find(|&&at| self.part.map.slot(at).target == target)?;
        Some(format!("the mode set in {}", self.name_of(register)))
    }

    /// The pin that one of a timer's channels would capture.
    pub(crate) fn awaited_capture(&self, index: u8) -> Option<Source> {
        let (modules, map) = (&self.state.modules, &self.part.map);
        let timer = &modules.timers[usize::from(index)];
        bits(timer.capturing()).find_map(|channel| {
            let CaptureInput::Wire { is_b } = timer.capture_input(channel) else {
                return None;
            };
            match map.wire(Target::Timer(index), channel, is_b)? {
                (Target::Port(port), bit) => {
                    Some(Source::Pin(modules.ports[usize::from(port)].pin(bit)))
                }
                (Target::Comparator, _) => modules.comparator.sources().next(),
                _ => None,
            }
        })
    }

    fn awaited_voltage(&self, target: Target, world: &World) -> Option<String> {
        let (adc, comparator) = (&self.state.modules.adc, &self.state.modules.comparator);
        let (is_on, source) = match target {
            Target::Adc => (adc.is_busy() || adc.has_converted(), adc.source()),
            _ => (comparator.is_on(), comparator.sources().next()),
        };
        match source.filter(|&source| world.share_of_supply(source).is_none()) {
            _ if !is_on => None,
            Some(source) => Some(remedy(source, world)),
            None if self.supply_varies => Some("the supply does not cross its threshold".into()),
            None => Some(STEADY_SUPPLY.into()),
        }
    }

    /// What `target` lacks to raise an interrupt that is enabled, and the offsets of its enables.
    fn awaited_by(&self, target: Target, world: &World) -> Option<(String, &'static [u16])> {
        let modules = &self.state.modules;
        let (source, offsets): (_, &[u16]) = match target {
            Target::Comparator if modules.comparator.can_interrupt() => {
                return Some((self.awaited_voltage(target, world)?, &[0xc]));
            }
            Target::Adc if modules.adc.can_interrupt() && modules.adc.is_busy() => {
                return Some((self.awaited_voltage(target, world)?, &[0x12, 0x14, 0x16]));
            }
            Target::Port(index) => {
                let pin = modules.ports[usize::from(index)].awaited_pin()?;
                (Source::Pin(pin), &[0x1a])
            }
            Target::Serial(index) if modules.serials[usize::from(index)].can_interrupt() => {
                let serial = &modules.serials[usize::from(index)];
                (serial.awaited_input(world)?, &[0x1a, 0x2a])
            }
            Target::Timer(index) if modules.timers[usize::from(index)].can_interrupt() => {
                (self.awaited_capture(index)?, &[2, 4, 6, 8, 10, 12, 14])
            }
            _ => return None,
        };
        Some((self.remedy(source, world), offsets))
    }

    /// The input that would trigger a transfer.
    fn awaited_by_dma(&self, world: &World) -> Option<String> {
        let modules = &self.state.modules;
        let mut armed = modules
            .dma
            .listening()
            .filter(|&(.., is_enabled)| is_enabled);
        armed.find_map(|(channel, trigger, _)| {
            let (Target::Serial(index), 0) = self.part.map.dma_trigger(channel, trigger)? else {
                return None;
            };
            let advice = remedy(
                modules.serials[usize::from(index)].awaited_input(world)?,
                world,
            );
            Some(format!("DMA{channel}CTL awaits a trigger, but {advice}"))
        })
    }

    /// A peripheral with no model, or in a mode with none, may have been set up to interrupt.
    fn awaited_unmodelled(&self) -> Option<String> {
        let noted = self.record.unmodelled.as_ref()?;
        let mut all = self.part.map.all();
        all.find_map(|(target, peripheral)| {
            let mut bytes = (peripheral.registers.iter()).flat_map(|at| at.span().addresses());
            let touched = bytes.find(|at| !peripheral.vectors.is_empty() && noted.contains(at))?;
            let name = match target {
                Target::Unmodelled => peripheral.name.clone(),
                _ => self.unmodelled_in(target, touched)?,
            };
            Some(format!("{name} is not modelled, and never interrupts"))
        })
    }

    /// What would raise an interrupt, given GIE, or a transfer, if one waits for something from outside.
    pub fn awaited_interrupt(&self, is_enabled: bool, world: &World) -> Option<String> {
        let modules = &self.state.modules;
        if !is_enabled && !modules.is_shut_down {
            return self.awaited_by_dma(world);
        }
        let awaited = self.part.map.all().filter_map(|(target, peripheral)| {
            let (advice, offsets) = self.awaited_by(target, world)?;
            let enabling = peripheral.registers.iter().find(|register| {
                offsets.contains(&register.offset) && modules.peek(target, register.offset) != 0
            });
            let name = enabling.map_or(&peripheral.name, |register| &register.name);
            Some(format!("{name} enables an interrupt, but {advice}"))
        });
        let awaited: Vec<_> = awaited.take(3).collect();
        let advice = (!awaited.is_empty()).then(|| awaited.join("; "));
        advice
            .or_else(|| self.awaited_by_dma(world))
            .or_else(|| self.awaited_unmodelled())
    }
}
