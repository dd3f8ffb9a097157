//! A part's description, and look-ups in it.

use crate::file::DeviceFile;
use crate::relative::Relative;
use crate::{Consumption, DeviceError, Peripheral, Region, RegionKind, Register};
use brownout_isa::Core;
use brownout_units::{Address, Span, Time};

/// An MSP430 part.
#[derive(Clone, Debug, PartialEq)]
pub struct Device {
    /// Its short name, such as `fr5969`.
    pub name: String,
    /// One line about it.
    pub summary: String,
    /// Its CPU.
    pub core: Core,
    /// The interrupt vector table, which ends with the reset vector.
    pub vectors: Span,
    /// Whether calls to 0x180-0x1bf are served by the host, as in GDB's simulator.
    pub system_calls: bool,
    /// The delay from power-up to the first instruction.
    pub boot_time: Time,
    /// The fastest that MCLK may run.
    pub max_megahertz: Option<u16>,
    /// The frequency of the board's fast crystal, if it has one.
    pub fast_crystal_kilohertz: Option<u16>,
    /// What it draws from its supply.
    pub consumption: Consumption,
    /// The memory map in order of address. Everything else is vacant.
    pub regions: Vec<Region>,
    /// What the factory put in memory: the device descriptor and calibration values.
    pub factory: Vec<(Address, Vec<u8>)>,
    /// Its peripherals in order of name.
    pub peripherals: Vec<Peripheral>,
}

impl Device {
    /// Reads a device file.
    pub fn parse(text: &str) -> Result<Self, DeviceError> {
        DeviceFile::parse(text)?.into_device()
    }

    /// The built-in device called `name`, in any letter case, with or without `msp430` before it.
    pub fn built_in(name: &str) -> Result<Self, DeviceError> {
        DeviceFile::built_in(name)?.into_device()
    }

    /// The names of the built-in devices.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        brownout_configs::DEVICES.iter().map(|&(name, _)| name)
    }

    /// The names of the other members of their families, which are built in too.
    pub fn relative_names() -> impl Iterator<Item = &'static str> {
        Relative::all().filter_map(|it| it.like.and(Some(it.name)))
    }

    /// The region that holds `address`, unless it is vacant.
    pub fn region_at(&self, address: Address) -> Option<&Region> {
        self.regions
            .iter()
            .find(|region| region.span.contains(address))
    }

    /// Whether every byte of `span` is memory, rather than vacant or a register.
    pub fn has_memory_for(&self, span: Span) -> bool {
        let memory = self
            .regions
            .iter()
            .filter(|region| region.kind != RegionKind::Peripherals);
        let covered = memory.filter_map(|region| region.span.overlap(span));
        covered.map(|part| part.length).sum::<u32>() == span.length
    }

    /// Every register that has a name.
    pub fn registers(&self) -> impl Iterator<Item = &Register> {
        self.peripherals
            .iter()
            .flat_map(|peripheral| &peripheral.registers)
    }

    /// The register that TI calls `name`.
    pub fn register_named(&self, name: &str) -> Option<&Register> {
        self.registers().find(|register| register.name == name)
    }

    /// TI's name for the register that holds the byte at `address`.
    pub fn register_name(&self, address: Address) -> Option<&str> {
        let register = self
            .registers()
            .find(|register| register.span().contains(address))?;
        Some(&register.name)
    }
}
