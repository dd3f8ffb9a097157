//! What the converter measures, against what, and the code that comes of it.

use super::{AGAINST, Adc, CHANNEL, DIFFERENTIAL, MAPS_SUPPLY, MAPS_TEMPERATURE, Phase, SIGNED};
use crate::Caveat;
use crate::models::analog::Level;
use crate::peripheral::Surroundings;
use crate::store::field;
use brownout_device::Model;
use brownout_units::Volts;
use brownout_world::{Conversion, Converted, Source, World};

/// The least supply for the 2.5 V reference (SLAS704G, table 5-32).
const LEAST_FOR_HIGHEST: Volts = Volts(2.7);

/// What an ideal converter of so many `bits` makes of `input`.
pub fn adc_code(input: Volts, full_scale: Volts, bits: u16) -> u16 {
    let steps = 1 << bits;
    ((input.0 / full_scale.0 * f64::from(steps)).round() as u16).min(steps - 1)
}

/// A voltage that the converter can select.
#[derive(Clone, Copy, PartialEq)]
enum Node {
    Ground,
    /// This fraction of the supply voltage.
    Supply(f64),
    Reference,
    Pin(u8),
    /// The temperature sensor on this channel, with its volts at 25 degrees Celsius. A config can
    /// give it others.
    Sensor(u8, f64),
}

/// One measurement.
pub(super) struct Measured {
    /// The input and the full scale, both from the bottom of the range.
    pub levels: [Level; 2],
    /// Whether the levels are sure to stay the same, unless the supply changes.
    pub stays: bool,
    input: Converted,
}

impl Adc {
    fn channel(&self) -> u8 {
        if self.has_slots() {
            field(self.slots[self.slot], CHANNEL) as u8
        } else {
            self.slot as u8
        }
    }

    /// What is on `channel`. The sensors' voltages are the typical ones of the datasheets.
    fn node(&self, channel: u8) -> Node {
        match (self.design, channel) {
            (Model::Adc12B, 30) if self.control[3] & MAPS_TEMPERATURE != 0 => {
                Node::Sensor(30, 0.7625)
            }
            (Model::Adc12B, 31) if self.control[3] & MAPS_SUPPLY != 0 => Node::Supply(0.5),
            (Model::Adc10B, 10) => Node::Sensor(10, 0.8538),
            (Model::Adc10B, 11) => Node::Supply(0.5),
            (Model::Adc12B | Model::Adc10B, _) | (_, 0..12) => Node::Pin(channel),
            (Model::Adc10Fr2, 12) => Node::Sensor(12, 0.9968),
            (_, 12) => Node::Sensor(12, 0.7764),
            (_, 13) => Node::Reference,
            (_, 14) => Node::Ground,
            _ => Node::Supply(1.0),
        }
    }

    /// The top and the bottom of the range. A reference from outside is on a channel's pin
    /// (SLAU367P, table 34-9).
    fn range(&self) -> [Node; 2] {
        use Node::{Ground, Reference};
        let is_fr2 = matches!(self.design, Model::Adc10Fr2 | Model::Adc12Fr2);
        let (plus, minus) = if is_fr2 {
            (Node::Pin(0), Node::Pin(2))
        } else {
            (Node::Pin(1), Node::Pin(0))
        };
        let supply = Node::Supply(1.0);
        if !self.has_slots() {
            let top = [supply, Reference, plus, plus][usize::from(field(self.slots[0], 0x30))];
            return [
                top,
                if self.slots[0] & 0x40 != 0 {
                    minus
                } else {
                    Ground
                },
            ];
        }
        match field(self.slots[self.slot], AGAINST) {
            0 | 8 | 10 => [supply, Ground],
            1 => [Reference, Ground],
            2 => [minus, Ground],
            3 | 4 => [plus, Ground],
            5 | 6 => [supply, plus],
            7 => [Reference, plus],
            9 => [supply, Reference],
            11 => [plus, Reference],
            12 => [supply, minus],
            13 => [Reference, minus],
            _ => [plus, minus],
        }
    }

    pub(crate) fn needs_reference(&self) -> bool {
        self.is_enabled() && self.range().contains(&Node::Reference)
    }

    fn source_on(&self, channel: u8) -> Option<Source> {
        match self.node(channel) {
            Node::Pin(channel) | Node::Sensor(channel, _) => Some(Source::Adc(channel)),
            _ => None,
        }
    }

    /// The input that is converted next, unless that is inside the chip.
    pub(super) fn source(&self) -> Option<Source> {
        self.source_on(self.channel())
    }

    /// The channel of the result with this number.
    pub(crate) fn source_of_result(&self, number: u8) -> Option<Source> {
        self.source_on(match self.has_slots() {
            true => field(self.slots[usize::from(number)], CHANNEL) as u8,
            // In a sequence, `slot` has already moved past the channel that was converted.
            false if self.slot == self.first_slot() && self.has(super::SEQUENCE) => 0,
            false => (self.slot + 1).min(self.first_slot()) as u8,
        })
    }

    /// Whether the converter is on, with a channel selected that reveals the supply voltage.
    pub(crate) fn may_convert_supply(&self) -> bool {
        let tells = |channel| matches!(self.node(channel), Node::Supply(_) | Node::Reference);
        self.is_on()
            && match self.has_slots() {
                true => self
                    .slots
                    .iter()
                    .any(|&slot| tells(field(slot, CHANNEL) as u8)),
                false if self.has(super::SEQUENCE) => (0..=self.first_slot() as u8).any(tells),
                false => tells(self.first_slot() as u8),
            }
    }

    pub(super) fn measure(&self, surroundings: &mut Surroundings<'_>) -> Measured {
        let (world, reference) = (&mut *surroundings.world, surroundings.reference.0);
        let (mut sampled, mut stays) = (Vec::new(), true);
        let mut level = |node, world: &mut World| match node {
            Node::Ground => Level::default(),
            Node::Supply(share) => Level::share(share),
            Node::Reference => Level::fixed(reference),
            Node::Sensor(channel, volts) if !world.is_configured(Source::Adc(channel)) => {
                Level::fixed(volts)
            }
            Node::Pin(channel) | Node::Sensor(channel, _) => {
                let source = Source::Adc(channel);
                let level = Level::of(source, world.sample(source, surroundings.time), world);
                stays &= level.share != 0.0
                    || !world.consumed().any(|it| it.source == source && it.varies);
                sampled.push(source);
                level
            }
        };
        let (range, channel) = (self.range(), self.channel());
        let is_differential = self.has_slots() && self.slots[self.slot] & DIFFERENTIAL != 0;
        let node = self.node(channel & !u8::from(is_differential));
        let plus = level(node, world);
        let minus = is_differential.then(|| level(self.node(channel | 1), world));
        let tells_supply =
            plus.share != 0.0 || node == Node::Reference && range[0] == Node::Supply(1.0);
        let [top, bottom] = range.map(|it| match it {
            // A sensor that is converted against the supply follows it only on a capacitor.
            Node::Supply(_) if !tells_supply && !world.scales_sensors() => {
                Level::fixed(World::NOMINAL_SUPPLY.0)
            }
            _ => level(it, world),
        });
        let full = top.minus(bottom);
        let input = minus.map_or(plus.minus(bottom), |minus| {
            plus.minus(minus).plus(full).times(0.5)
        });
        let uses_reference = node == Node::Reference || range.contains(&Node::Reference);
        surroundings.caveats.note(
            Caveat::Reference,
            uses_reference && reference >= 2.5 && world.supply() < LEAST_FOR_HIGHEST,
        );
        let is_plain =
            minus.is_none() && !matches!(range[0], Node::Pin(_)) && range[1] == Node::Ground;
        let kind = match sampled[..] {
            [_, ..] if !is_plain => Converted::Several,
            _ if tells_supply => Converted::Supply,
            [source] => Converted::Channel(source),
            _ => Converted::Constant,
        };
        Measured {
            levels: [input, full],
            stays,
            input: kind,
        }
    }

    pub(super) fn code(&self, [input, full]: [Level; 2], supply: Volts) -> u16 {
        adc_code(Volts(input.at(supply)), Volts(full.at(supply)), self.bits())
    }

    /// The conversion that has given `result`, for the world's record.
    pub(super) fn conversion(&self, measured: &Measured, result: u16, supply: Volts) -> Conversion {
        let can_show = self.has_slots() || self.enables >> 32 & 0xe != 0;
        Conversion {
            input: measured.input,
            full_scale: Volts(measured.levels[1].at(supply)),
            bits: self.bits(),
            is_signed: self.control[2] & SIGNED != 0,
            has_window: self.has_window() && (can_show || self.is_window_set()),
            slot: self.result_slot() as u8,
            result,
        }
    }

    /// Whether the window's thresholds differ from their reset values.
    fn is_window_set(&self) -> bool {
        self.control[4..] != Self::new(Some(self.design)).control[4..]
    }

    /// The signed format is left-aligned, with the middle of the range as zero.
    pub(super) fn formatted(&self, code: u16) -> u16 {
        if self.control[2] & SIGNED != 0 {
            code << (16 - self.bits()) ^ 0x8000
        } else {
            code
        }
    }

    /// The supply voltages at which a coasting converter's result changes.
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
}
