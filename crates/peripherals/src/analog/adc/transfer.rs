//! The converter's transfer function: from the selected voltages to a code.

use super::{AGAINST, Adc, CHANNEL, MAPS_SUPPLY, MAPS_TEMPERATURE, Phase, SIGNED, WINDOW};
use crate::analog::{Level, Reference};
use crate::store::field;
use brownout_units::{Time, Volts};
use brownout_world::{Conversion, Converted, Source, World};

/// The sensor at 25 degrees Celsius (SLAS704G, table 5-30).
const TEMPERATURE: Level = Level::fixed(0.7625);

/// What an ideal converter of so many `bits` makes of `input`.
pub fn adc_code(input: Volts, full_scale: Volts, bits: u16) -> u16 {
    let steps = 1 << bits;
    ((input.0 / full_scale.0 * f64::from(steps)).round() as u16).min(steps - 1)
}

impl Adc {
    /// The channel that it converts next, unless that is half the supply.
    pub(crate) fn source(&self) -> Option<Source> {
        let channel = field(self.slots[self.slot], CHANNEL) as u8;
        (channel != 31 || self.control[3] & MAPS_SUPPLY == 0).then_some(Source::Adc(channel))
    }

    /// Whether it is on, with half the supply among its channels.
    pub(crate) fn may_convert_supply(&self) -> bool {
        let has_channel = self.slots.iter().any(|&slot| field(slot, CHANNEL) == 31);
        self.is_on() && self.control[3] & MAPS_SUPPLY != 0 && has_channel
    }

    /// The voltage to convert and whether it is sure to stay, given the supply.
    pub(super) fn input(&self, world: &mut World, time: Time) -> (Level, bool) {
        match self.source() {
            None => (Level::share(0.5), true),
            Some(sensor @ Source::Adc(30))
                if self.control[3] & MAPS_TEMPERATURE != 0 && !world.is_configured(sensor) =>
            {
                (TEMPERATURE, true)
            }
            Some(source) => {
                let level = Level::of(source, world.sample(source, time), world);
                (
                    level,
                    level.share != 0.0
                        || !world
                            .consumed()
                            .any(|input| input.source == source && input.varies),
                )
            }
        }
    }

    pub(super) fn code(&self, [input, full]: [Level; 2], supply: Volts) -> u16 {
        adc_code(Volts(input.at(supply)), Volts(full.at(supply)), self.bits())
    }

    /// The conversion of `input` that has given `result`, for the world's record.
    pub(super) fn conversion(
        &self,
        [input, full]: [Level; 2],
        result: u16,
        world: &World,
    ) -> Conversion {
        Conversion {
            input: match self.source() {
                _ if input.share != 0.0 => Converted::Supply,
                Some(source) if input != TEMPERATURE || world.is_configured(source) => {
                    Converted::Channel(source)
                }
                _ => Converted::Constant,
            },
            full_scale: Volts(full.at(world.supply())),
            bits: self.bits(),
            is_signed: self.control[2] & SIGNED != 0,
            has_window: self.slots[self.slot] & WINDOW != 0,
            slot: self.slot as u8,
            result,
        }
    }

    /// The signed format is left-aligned, with the middle of the range as zero.
    pub(super) fn formatted(&self, code: u16) -> u16 {
        if self.control[2] & SIGNED != 0 {
            code << (16 - self.bits()) ^ 0x8000
        } else {
            code
        }
    }

    /// The supplies at which a coasting converter's result changes.
    pub(crate) fn thresholds(&self, supply: Volts) -> [Option<Volts>; 2] {
        let Phase::Coasting(_, [input, full]) = self.phase else {
            return [None; 2];
        };
        let (code, steps) = (
            f64::from(self.code([input, full], supply)),
            f64::from(1 << self.bits()),
        );
        [code - 0.5, code + 0.5].map(|border| {
            input
                .meets(full.times(border / steps))
                .filter(|_| 0.0 < border && border < steps - 1.0)
        })
    }

    /// The level that `input` is converted against.
    pub(super) fn full_scale(
        &self,
        input: Level,
        reference: &Reference,
        world: &mut World,
    ) -> Level {
        if field(self.slots[self.slot], AGAINST) == 1 {
            Level::fixed(reference.volts())
        } else if input.share != 0.0 || world.scales_sensors() {
            Level::share(1.0)
        } else {
            Level::fixed(World::NOMINAL_SUPPLY.0)
        }
    }
}
