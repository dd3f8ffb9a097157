//! What a poll or a sleep waits for, in words that say how to supply it.

use crate::map::Target;
use crate::models::Module;
use crate::modules::Id;
use crate::peripheral::{Peripheral, Poll};
use crate::{Peripherals, Role};
use brownout_units::Address;
use brownout_world::{Source, World};

/// The remedy for firmware that waits for its supply to change.
pub const STEADY_SUPPLY: &str = "the supply never reaches the voltage that it waits for: give it a capacitor that does, as with `--power constant:200uW`";

const UNCROSSED: &str = "the supply does not cross its threshold";

const NO_CRYSTAL: &str = "the 32 kHz crystal is off: the firmware has to select its pin";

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
        (_, true) if world.follows_supply(source) => return STEADY_SUPPLY.to_owned(),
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
    /// Advice on the input that would end a poll of the register at `address`, if the poll waits
    /// for something outside the chip. `deciding` has the bits, from that address on, that the poll
    /// is known to test.
    pub fn awaited_input(&self, address: Address, deciding: u16, world: &World) -> Option<String> {
        // A word of flags or pins is two registers.
        let (address, tested) = match deciding.to_le_bytes() {
            [0, high] if high != 0 => (address.offset(1), high),
            [low, _] => (address, low),
        };
        let (slot, modules) = (self.part.map.slot(address), &self.state.modules);
        if let Some(name) = self.unmodelled_in(slot.target, address) {
            return Some(format!("{name} is not modelled"));
        }
        let Target::Module(id) = slot.target else {
            return None;
        };
        if slot.is_sfr() || id == Id::CLOCKS {
            let flags = u16::from(tested) << (8 * (slot.offset & 1));
            let serial = modules
                .serials()
                .find(|serial| slot.is_sfr() && serial.has_flag_in_sfr(flags));
            return match serial {
                Some(serial) => Some(self.remedy(serial.awaited_input(None, world)?, world)),
                None => modules.clock_system.missing_crystal().map(str::to_owned),
            };
        }
        self.awaited_by(
            id,
            Some(Poll {
                offset: slot.offset,
                tested,
            }),
            world,
        )
    }

    /// Why the register at `address` stays as it is, when no input is to blame.
    pub fn obstacle(&self, address: Address) -> Option<String> {
        let slot = self.part.map.slot(address);
        let Target::Module(id) = slot.target else {
            return None;
        };
        let modules = &self.state.modules;
        if (slot.is_sfr() || id == Id::CLOCKS) && modules.clock_system.lacks_crystal_pin() {
            return Some(NO_CRYSTAL.into());
        }
        let mut peripherals = self.part.map.device.peripherals.iter();
        let owner =
            peripherals.find(|it| it.registers.iter().any(|it| it.span().contains(address)))?;
        Some(format!("{} is {}", owner.name, modules.get(id).obstacle()))
    }

    fn remedy(&self, source: Source, world: &World) -> String {
        match source {
            Source::Pin(_) if self.locks_pins() => {
                format!(
                    "LOCKLPM5 is still set in PM5CTL0, and {}",
                    remedy(source, world)
                )
            }
            _ if self.supply_varies && world.follows_supply(source) => UNCROSSED.into(),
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

    /// Advice on the input that `id` lacks to end `poll` or, with no `poll`, to raise its
    /// interrupt.
    fn awaited_by(&self, id: Id, poll: Option<Poll>, world: &World) -> Option<String> {
        let modules = &self.state.modules;
        let source = modules
            .get(id)
            .awaited_input(poll, world)
            .or_else(|| self.captured_by(id));
        let senses = match id {
            Id::ADC => modules.adc.is_busy() || poll.is_some() && modules.adc.has_converted(),
            Id::COMPARATOR => modules.comparator.is_on(),
            _ => return Some(self.remedy(source?, world)),
        };
        match source.filter(|&source| world.share_of_supply(source).is_none()) {
            _ if !senses => None,
            Some(source) => Some(remedy(source, world)),
            None if self.supply_varies => Some(UNCROSSED.into()),
            None => Some(STEADY_SUPPLY.into()),
        }
    }

    /// The input that would trigger a transfer.
    fn awaited_by_dma(&self, world: &World) -> Option<String> {
        self.dma_triggers().find_map(|(channel, id, line)| {
            let model = self.state.modules.get(id);
            let advice = remedy(
                model
                    .source_of(line)
                    .and(model.awaited_input(None, world))?,
                world,
            );
            Some(format!("DMA{channel}CTL awaits a trigger, but {advice}"))
        })
    }

    /// Names an unmodelled peripheral or mode that the firmware has touched, and so may have set up
    /// to interrupt.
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

    /// Advice on the input that would raise an interrupt, given GIE, or trigger a transfer, if one
    /// of them waits for something outside the chip.
    pub fn awaited_interrupt(&self, is_enabled: bool, world: &World) -> Option<String> {
        let modules = &self.state.modules;
        if !is_enabled && !modules.is_shut_down {
            return self.awaited_by_dma(world);
        }
        let enabled = self
            .part
            .map
            .modules()
            .filter(|it| modules.get(it.0).can_interrupt());
        let awaited = enabled.filter_map(|(id, peripheral)| {
            let (model, advice) = (modules.get(id), self.awaited_by(id, None, world)?);
            let enabling = peripheral.registers.iter().find(|register| {
                let role = self.part.map.slot(register.address).role;
                matches!(role, Role::InterruptEnables | Role::ComparatorFlags)
                    && model.peek(register.offset & !1) != 0
            });
            let name = enabling.map_or(&peripheral.name, |register| &register.name);
            Some(format!("{name} enables an interrupt, but {advice}"))
        });
        let awaited: Vec<_> = awaited.take(3).collect();
        let advice = (!awaited.is_empty()).then(|| awaited.join("; "));
        advice
            .or_else(|| self.awaited_by_dma(world))
            .or_else(|| self.awaited_unmodelled())
            .or_else(|| {
                let is_rtc = |id| matches!(modules.other(id), Some(Module::Calendar(it)) if it.can_interrupt());
                let is_stopped = !self.state.clocks.crystal.is_running() && !modules.clock_system.counts_time();
                (is_stopped && modules.active().any(is_rtc)).then(|| format!("the RTC enables an interrupt, but {NO_CRYSTAL}"))
            })
    }
}
