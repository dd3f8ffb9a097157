//! Single reads and writes, wherever they go.

use crate::memory::{Medium, PageNumber};
use crate::meter::Metering;
use crate::{Access, AccessKind, Agent, Hooks, Limits, Machine, Reaction, Watch, Write};
use brownout_isa::Width;
use brownout_peripherals::{Permission, vacant};
use brownout_units::{Address, Span};
use brownout_world::World;

/// All that a step deals with outside the machine.
pub(super) struct Bus<'a> {
    pub(super) limits: Limits,
    pub(super) world: &'a mut World,
    pub(super) hooks: &'a mut dyn Hooks,
    /// Whether hooks see unwatched accesses, and instructions.
    pub(super) shows_all: bool,
    pub(super) attention: bool,
    /// Whether this instruction has looked at the clock system while the crystal starts.
    pub(super) waits_for_crystal: bool,
}

impl<'a> Bus<'a> {
    #[inline]
    pub(super) fn new(
        limits: Limits,
        world: &'a mut World,
        hooks: &'a mut dyn Hooks,
        shows_all: bool,
    ) -> Self {
        Self {
            limits,
            world,
            hooks,
            shows_all,
            attention: false,
            waits_for_crystal: false,
        }
    }
}

pub(super) fn permission(kind: AccessKind) -> Permission {
    match kind {
        AccessKind::Read => Permission::Read,
        AccessKind::Write => Permission::Write,
    }
}

impl Machine {
    #[inline]
    pub(crate) fn can_open(&mut self, span: Span, kind: AccessKind) -> bool {
        self.memory.can_open(span, kind, |address, kind| {
            self.peripherals.is_plain(address, permission(kind))
        })
    }

    /// An access, made now, to the byte or word that holds `address`.
    #[inline]
    fn access(&self, address: Address, width: Width, by: Agent) -> (Access, Medium) {
        let width = width.min(Width::Word);
        let (address, medium) = self
            .memory
            .map
            .resolve(Address((address.0 % Address::SPACE) & !(width.bytes() - 1)));
        (
            Access {
                address,
                width,
                pc: self.state.cpu.pc(),
                cycle: self.state.now,
                by,
            },
            medium,
        )
    }

    /// Reads a value of any width.
    #[inline]
    pub(super) fn read(
        &mut self,
        address: Address,
        width: Width,
        by: Agent,
        bus: &mut Bus<'_>,
    ) -> u32 {
        let mut value = u32::from(self.read_one(address, width, by, bus));
        if width == Width::Address {
            value |= u32::from(self.read_one(address.offset(2), width, by, bus)) << 16;
        }
        value & width.mask()
    }

    fn read_one(&mut self, address: Address, width: Width, by: Agent, bus: &mut Bus<'_>) -> u16 {
        let (access, medium) = self.access(address, width, by);
        if self.is_metered() {
            let is_fram = self.goes_to_fram(access, medium, AccessKind::Read);
            self.state.meter.read(access.address.0, is_fram);
        }
        let mut value = match medium {
            Medium::Peripherals => {
                self.note_register(access.address, bus);
                self.peripherals
                    .read(access.address, access.width, access.cycle, bus.world)
            }
            _ if self.lets_through(access, medium, AccessKind::Read) => self.read_memory(access),
            _ => vacant(access.address, access.width),
        };
        if medium.is_writable() {
            bus.attention |= bus.hooks.intercept_read(access, &mut value);
        }
        if bus.shows_all || self.memory.is_watched(access.span(), AccessKind::Read) {
            let reaction = bus.hooks.read(access, &mut value, &self.state.cpu);
            bus.attention |= self.react(access, reaction);
        }
        value
    }

    /// Whether there is memory that permits the access. If not, the peripherals are told, and may
    /// raise an NMI or a reset.
    #[inline]
    fn lets_through(&mut self, access: Access, medium: Medium, kind: AccessKind) -> bool {
        if !medium.is_memory() {
            self.peripherals.vacant_access();
            return false;
        }
        self.peripherals.is_plain(access.address, permission(kind))
            || self
                .peripherals
                .request(access.address, permission(kind), access.pc)
    }

    #[inline]
    fn read_memory(&mut self, access: Access) -> u16 {
        self.memory.make_present(PageNumber::of(access.address));
        self.memory.note(access.span(), AccessKind::Read, access.pc);
        self.memory.get(access.span())
    }

    #[inline]
    fn write_memory(&mut self, Write { access, value }: Write) {
        self.memory.make_present(PageNumber::of(access.address));
        self.memory
            .note(access.span(), AccessKind::Write, access.pc);
        self.memory.put(access.span(), value);
    }

    /// Applies a hook's `reaction`, and returns whether it asks for attention.
    fn react(&mut self, access: Access, reaction: Reaction) -> bool {
        if reaction.unwatch {
            self.memory
                .unwatch(access.span(), Watch::READ | Watch::WRITE);
        }
        reaction.attention
    }

    /// Adds a value of any width to the writes of this step, its low word first.
    #[inline]
    pub(super) fn write(&mut self, address: Address, width: Width, value: u32, by: Agent) {
        let value = value & width.mask();
        self.write_one(address, width, value as u16, by);
        if width == Width::Address {
            self.write_one(address.offset(2), width, (value >> 16) as u16, by);
        }
    }

    fn write_one(&mut self, address: Address, width: Width, value: u16, by: Agent) {
        let (access, medium) = self.access(address, width, by);
        if self.is_metered() {
            let is_fram = self.goes_to_fram(access, medium, AccessKind::Write);
            self.state.meter.write(access.address.0, is_fram);
        }
        self.state.writes.push(Write { access, value });
    }

    #[inline]
    fn show(&mut self, Write { access, value }: Write, bus: &mut Bus<'_>) {
        let old = match self.memory.map.medium(access.address) {
            Medium::Peripherals => {
                self.peripherals
                    .peek(access.address, access.width, access.cycle)
            }
            _ => self.memory.number(access.span()) as u16,
        };
        let reaction = bus.hooks.write(access, old, value, &self.state.cpu);
        bus.attention |= self.react(access, reaction);
    }

    /// Shows `write` to the hooks, if they are to see it, and makes it.
    #[inline]
    pub(super) fn land(&mut self, write: Write, bus: &mut Bus<'_>) {
        let access = write.access;
        if bus.shows_all || self.memory.is_watched(access.span(), AccessKind::Write) {
            self.show(write, bus);
        }
        let medium = self.memory.map.medium(access.address);
        match medium {
            Medium::Peripherals => self.note_register(access.address, bus),
            _ => self.state.turn = None,
        }
        match medium {
            Medium::Peripherals => self.peripherals.write(
                access.address,
                access.width,
                write.value,
                access.cycle,
                bus.world,
            ),
            Medium::Fixed if access.by == Agent::Flash => self.write_memory(write),
            Medium::Fixed => {
                let values = [self.memory.number(access.span()) as u16, write.value];
                self.peripherals.store_in_flash(
                    (access.address, access.width),
                    values,
                    access.pc,
                    access.cycle,
                    bus.world,
                );
            }
            medium if self.lets_through(access, medium, AccessKind::Write) => {
                self.write_memory(write)
            }
            _ => {}
        }
    }

    /// Reads a byte of memory on the firmware's behalf: in no time, but seen by the log and
    /// watches.
    pub fn host_read(&mut self, address: Address, hooks: &mut dyn Hooks) -> u8 {
        let (access, _) = self.access(address, Width::Byte, Agent::Cpu);
        let mut value = self.read_memory(access);
        hooks.intercept_read(access, &mut value);
        if self.memory.is_watched(access.span(), AccessKind::Read) {
            let reaction = hooks.read(access, &mut value, &self.state.cpu);
            self.react(access, reaction);
        }
        value as u8
    }

    /// Writes a byte on the firmware's behalf, like [`Self::host_read`]. A runtime sees the write,
    /// but cannot hold it.
    pub fn host_write(&mut self, address: Address, byte: u8, hooks: &mut dyn Hooks) {
        let (access, medium) = self.access(address, Width::Byte, Agent::Cpu);
        let value = byte.into();
        if self.memory.is_watched(access.span(), AccessKind::Write) {
            let old = self.memory.byte(access.address).into();
            let reaction = hooks.write(access, old, value, &self.state.cpu);
            self.react(access, reaction);
        }
        if medium.is_writable() {
            let write = Write { access, value };
            self.is_held(write, hooks);
            self.write_memory(write);
        }
    }
}
