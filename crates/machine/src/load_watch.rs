//! Pausing when what the device draws, or what it sees of its supply, may have changed.

use crate::Machine;
use brownout_isa::status;
use brownout_peripherals::Load;
use brownout_units::Volts;
use brownout_world::World;

/// The events that pause execution so that the supply can be updated. A change in the wait states
/// always does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LoadWatch {
    /// Only a change in the wait states.
    WaitStates,
    /// Also any change in the peripherals while one of them senses the voltage.
    Sensing,
    /// Like `Sensing`, and also any change from this load.
    Load(Load),
}

/// A load watch, with the state that it last saw.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ActiveLoadWatch {
    load_watch: LoadWatch,
    revision: u64,
    sleep_bits: u16,
    wait_states: u8,
}

impl Machine {
    /// Makes execution pause once [the load has changed](Self::load_has_changed) from the present
    /// one. The watch lasts until power fails.
    pub fn watch_load(&mut self, load_watch: LoadWatch, sr: u16) {
        self.state.load_watch = Some(ActiveLoadWatch {
            load_watch,
            revision: self.peripherals.revision(),
            sleep_bits: sr & status::SLEEP,
            wait_states: self.peripherals.wait_states(),
        });
    }

    /// Whether an event of the load watch has happened, with `sr` as SR. A change in the wait
    /// states is reported only once.
    #[inline(always)]
    pub fn load_has_changed(&mut self, sr: u16) -> bool {
        let now = (self.peripherals.revision(), sr & status::SLEEP);
        matches!(&self.state.load_watch, Some(kept) if (kept.revision, kept.sleep_bits) != now)
            && self.look_at_load(sr)
    }

    /// Whether the peripherals are as the load watch last saw them, with the CPU awake.
    #[inline]
    pub(crate) fn has_seen_load(&self) -> bool {
        let now = (self.peripherals.revision(), 0);
        (self.state.load_watch.as_ref()).is_none_or(|kept| (kept.revision, kept.sleep_bits) == now)
    }

    #[inline(never)]
    fn look_at_load(&mut self, sr: u16) -> bool {
        let (Some(kept), peripherals) = (&mut self.state.load_watch, &self.peripherals) else {
            return false;
        };
        let has_changed = match kept.load_watch {
            LoadWatch::WaitStates => false,
            LoadWatch::Sensing => peripherals.senses_supply(),
            LoadWatch::Load(load) => peripherals.senses_supply() || load != peripherals.load(sr),
        };
        if !has_changed {
            (kept.revision, kept.sleep_bits) = (peripherals.revision(), sr & status::SLEEP);
        }
        let wait_states = peripherals.wait_states();
        has_changed | (std::mem::replace(&mut kept.wait_states, wait_states) != wait_states)
    }

    /// Shows the peripherals the supply of `world`, and gives the nearest voltages below and above
    /// at which they have to see it again.
    pub fn sense_supply(&mut self, world: &mut World) -> (Volts, Volts) {
        if !self.peripherals.senses_supply() {
            return (Volts::ZERO, Volts(f64::INFINITY));
        }
        self.peripherals.supply_changed(self.state.now, world);
        self.peripherals.supply_window(world)
    }
}
