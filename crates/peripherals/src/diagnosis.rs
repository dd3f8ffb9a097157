//! Questions about what the peripherals have done.

use crate::Peripherals;
use crate::map::{BYTE_BUS_END, Target};
use crate::modules::Id;
use brownout_units::Address;

impl Peripherals {
    /// The number of register accesses and peripheral events so far, in all boots.
    #[inline]
    pub fn interactions(&self) -> u64 {
        self.record.interactions
    }

    /// Whether the firmware has ever read the count of a running timer, or the time of day.
    pub fn read_a_clock(&self) -> bool {
        self.record.read_a_clock
    }

    /// The registers that were touched and have no model, or were set to a mode that has none.
    pub fn unmodelled(&self) -> Vec<String> {
        let addresses = self.record.unmodelled.iter().flat_map(|noted| noted.iter());
        let registers = addresses.filter(|&&address| !self.is_near_null(address));
        let mut names: Vec<_> = registers.map(|&address| self.name_of(address)).collect();
        names.dedup();
        names
    }

    /// The lowest address accessed below all hardware, which is where a null pointer leads.
    pub fn null_access(&self) -> Option<Address> {
        let lowest = self.record.unmodelled.as_ref()?.first().copied();
        lowest.filter(|&address| self.is_near_null(address))
    }

    /// Whether LOCKLPM5 keeps the port registers from the pins.
    pub fn locks_pins(&self) -> bool {
        self.state.modules.power.locks_pins()
    }

    /// The name of a peripheral that is set up to interrupt, if there is one.
    pub fn interrupter(&self) -> Option<&str> {
        let modules = &self.state.modules;
        let (_, peripheral) = self.part.map.modules().find(|&(id, _)| match id {
            Id::WATCHDOG => modules.system.watchdog_bits().1,
            _ => modules.get(id).can_interrupt(),
        })?;
        Some(&peripheral.name)
    }

    fn is_near_null(&self, address: Address) -> bool {
        let map = &self.part.map;
        address.0 < BYTE_BUS_END
            && !map.generation.is_classic()
            && map.slot(address).target == Target::Unnamed
    }

    pub(crate) fn name_of(&self, address: Address) -> String {
        self.part
            .map
            .device
            .register_name(address)
            .map_or_else(|| address.to_string(), str::to_owned)
    }

    /// The number of words that have been written since the boot, which a checkpoint has to save.
    pub fn registers_in_use(&self) -> u64 {
        (self.state.words_written + self.multiplier.registers_in_use()).into()
    }
}
