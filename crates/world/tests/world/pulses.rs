//! The pulses of a pin that restores raise and lower.

use brownout_units::Time;
use brownout_world::{Pin, World};

#[test]
fn a_pulse_that_one_restore_begins_is_over_once_the_next_leaves_the_pin_low() {
    for (raises_again, pulses) in [(true, 1), (false, 2)] {
        let (mut world, pin) = (World::default(), Pin { port: 1, bit: 0 });
        world.name_pin(pin);
        for raises in [true, raises_again] {
            let checkpoint = world.mark();
            world.abandon(&checkpoint);
            world.release_pins();
            if raises {
                world.edge(pin, true, Time::ZERO);
            }
            world.discount_since(&checkpoint, false);
        }
        if !raises_again {
            world.edge(pin, true, Time::ZERO);
        }
        let tally = &world.tallies()[0];
        assert_eq!((tally.count, tally.doubtful), (pulses, 0));
    }
}
