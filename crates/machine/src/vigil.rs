//! Pausing when what the device draws, or what it sees of its supply, may have changed.

use crate::Machine;
use brownout_isa::status;
use brownout_peripherals::Load;
use brownout_units::Volts;
use brownout_world::World;

/// What the supply wants to hear of, beside a change in the wait states.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vigil {
    /// Nothing else.
    WaitStates,
    /// Every change in the peripherals while one of them senses the voltage.
    Sensing,
    /// That, and any load but this.
    Load(Load),
}

/// A vigil, and what it last looked at.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KeptVigil {
    vigil: Vigil,
    revision: u64,
    sleep_bits: u16,
    wait_states: u8,
}

impl Machine {
    /// Makes execution pause once [the load has changed](Self::load_has_changed) from that of now.
    /// The vigil lasts until power fails.
    pub fn keep_vigil(&mut self, vigil: Vigil, sr: u16) {
        self.state.vigil = Some(KeptVigil {
            vigil,
            revision: self.peripherals.revision(),
            sleep_bits: sr & status::SLEEP,
            wait_states: self.peripherals.wait_states(),
        });
    }

    /// Whether what the vigil is for has come, with `sr` for SR. New wait states are told of once.
    #[inline(always)]
    pub fn load_has_changed(&mut self, sr: u16) -> bool {
        let now = (self.peripherals.revision(), sr & status::SLEEP);
        matches!(&self.state.vigil, Some(kept) if (kept.revision, kept.sleep_bits) != now)
            && self.look_at_load(sr)
    }

    /// Whether the peripherals are as the vigil last saw them, with the CPU awake.
    #[inline]
    pub(crate) fn has_seen_load(&self) -> bool {
        let now = (self.peripherals.revision(), 0);
        (self.state.vigil.as_ref()).is_none_or(|kept| (kept.revision, kept.sleep_bits) == now)
    }

    #[inline(never)]
    fn look_at_load(&mut self, sr: u16) -> bool {
        let (Some(kept), peripherals) = (&mut self.state.vigil, &self.peripherals) else {
            return false;
        };
        let has_changed = match kept.vigil {
            Vigil::WaitStates => false,
            Vigil::Sensing => peripherals.senses_supply(),
            Vigil::Load(load) => peripherals.senses_supply() || load != peripherals.load(sr),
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
