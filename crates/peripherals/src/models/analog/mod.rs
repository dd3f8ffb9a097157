//! The reference, the converter and the comparator, all of which can watch the supply.

mod adc;
mod comparator;
mod reference;

pub(crate) use adc::Adc;
pub use adc::adc_code;
pub(crate) use comparator::Comparator;
pub(crate) use reference::Reference;

use brownout_units::Volts;
use brownout_world::{Source, World};
use std::hash::{Hash, Hasher};

/// The three levels of a part's reference.
fn reference_levels(generation: super::Generation) -> [f64; 3] {
    [
        if generation == super::Generation::Fr59 {
            1.2
        } else {
            1.5
        },
        2.0,
        2.5,
    ]
}

/// A voltage, as a linear function of the supply voltage.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Level {
    fixed: f64,
    share: f64,
}

impl Hash for Level {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self { fixed, share } = self;
        (fixed.to_bits(), share.to_bits()).hash(hasher);
    }
}

impl Level {
    const fn fixed(fixed: f64) -> Self {
        Self { fixed, share: 0.0 }
    }

    const fn share(share: f64) -> Self {
        Self { fixed: 0.0, share }
    }

    /// The level of an input that reads as `reading`. An input that the config lacks is at ground.
    fn of(source: Source, reading: Option<Volts>, world: &World) -> Self {
        world.share_of_supply(source).map_or(
            Self::fixed(reading.map_or(0.0, |volts| volts.0)),
            Self::share,
        )
    }

    fn at(self, supply: Volts) -> f64 {
        self.fixed + self.share * supply.0
    }

    fn times(self, factor: f64) -> Self {
        Self {
            fixed: self.fixed * factor,
            share: self.share * factor,
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            fixed: self.fixed + other.fixed,
            share: self.share + other.share,
        }
    }

    fn minus(self, other: Self) -> Self {
        self.plus(other.times(-1.0))
    }

    /// The supply voltage at which this level equals `other`, if there is exactly one.
    fn meets(self, other: Self) -> Option<Volts> {
        (self.share != other.share)
            .then(|| Volts((other.fixed - self.fixed) / (self.share - other.share)))
    }
}
