//! A steady supply that is told to go to another voltage, for firmware that measures it.

use super::Simulation;
use brownout_units::{Cycles, Volts};
use brownout_world::World;

/// A voltage that stands for the last moments before a failure is this far above the off threshold.
const MARGIN: Volts = Volts(0.01);

impl Simulation {
    /// Makes the supply go to `voltage` now, and stay there until it fails.
    pub fn set_voltage(&mut self, voltage: Volts) {
        self.state.volatile.millivolts = Some((voltage.0 * 1e3).round() as u32);
        let world = &mut self.state.durable.world;
        world.set_supply(voltage);
        self.state.supply.level = voltage;
        self.machine.sense_supply(world);
    }

    /// Whether the supply has been told to fall in this boot, so that a failure is on its way.
    pub fn has_low_supply(&self) -> bool {
        self.state.volatile.millivolts.is_some()
    }

    /// The next lower voltage that the firmware could tell from the present one: just below the
    /// threshold of the comparator or of a supervisor, or else just above the off threshold.
    pub fn next_lower_voltage(&self) -> Option<Volts> {
        let (world, floor) = (self.world(), self.state.supply.off() + MARGIN);
        let thresholds = world
            .supervisor_thresholds()
            .chain(self.machine.peripherals().supply_threshold())
            .chain(self.strategy_threshold());
        let threshold = thresholds
            .filter(|&it| it <= world.supply())
            .fold(floor, |a, b| Volts(a.0.max(b.0)));
        let below = Volts(((threshold.0 * 1e3).floor() - 1.0).max((floor.0 * 1e3).round()) / 1e3);
        (below < world.supply()).then_some(below)
    }

    /// Whether the firmware or the strategy is set up to be told the voltage now.
    pub fn measures_supply(&self) -> bool {
        let (peripherals, world) = (self.machine.peripherals(), self.world());
        let is_wired = || {
            world
                .inputs()
                .sources()
                .any(|it| world.share_of_supply(it).is_some())
        };
        peripherals.senses_supply() && (peripherals.measures_supply() || is_wired())
            || self.strategy_measures_supply()
    }

    /// Whether it has been told a voltage that varies, in any boot.
    pub fn has_measured_supply(&self) -> bool {
        let world = self.world();
        self.machine.peripherals().has_measured_supply()
            || world
                .consumed()
                .any(|it| world.share_of_supply(it.source).is_some())
    }

    /// Takes the voltages that the scenario has due, and says when it has the next.
    #[inline]
    pub(super) fn follow_voltages(&mut self) -> Cycles {
        let now = self.machine.now();
        while let Some((_, voltage)) = self.state.voltages.pop_if(|(due, _)| *due <= now) {
            self.set_voltage(voltage);
        }
        self.state
            .voltages
            .last()
            .map_or(Cycles::NEVER, |&(due, _)| due)
    }

    /// Lets the supervisors see the outage that is about to end. Only a capacitor keeps any voltage
    /// through it.
    #[cold]
    pub(super) fn let_supervisors_fall(&mut self) {
        let (world, supply) = (&mut self.state.durable.world, &self.state.supply);
        world.let_supervisors_fall(|level| supply.capacitor().is_none_or(|it| it.sinks_to(level)));
    }

    /// Power has failed, and comes back at the usual voltage.
    pub(super) fn forget_voltage(&mut self) {
        if self.has_low_supply() {
            self.state.supply.level = World::NOMINAL_SUPPLY;
            self.state.durable.world.set_supply(World::NOMINAL_SUPPLY);
        }
    }
}
