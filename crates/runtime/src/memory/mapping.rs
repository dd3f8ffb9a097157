//! Mapped memory: words that live in SRAM for a while, away from their home addresses in FRAM.
//!
//! The machine's memory shows each word's latest value, whichever memory holds it. An access that
//! is routed to the other memory gets what that one really holds, and a failure leaves only what
//! FRAM holds.

use super::{Keeping, OldValues};
use crate::mechanism::{Hold, Participation, Privileged};
use crate::placement::Placement;
use crate::{Access, Device, Mechanism, Plan, PowerFailed, Program};
use brownout_analysis::{Mapping, Target};
use brownout_firmware::NameError;
use brownout_machine::{AccessKind, Agent, Machine};
use brownout_units::{Address, Cycles, Span, hash_of};
use rustc_hash::FxHashMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

#[derive(Clone, Default)]
struct Copies {
    sram: FxHashMap<Address, u8>,
    /// What FRAM holds, where SRAM has been written since.
    stale: FxHashMap<Address, u8>,
}

/// Applies `byte` to each address of `span` and its byte of `value`, and joins the results.
fn map_bytes(span: Span, value: u16, mut byte: impl FnMut(Address, u8) -> u8) -> u16 {
    let [low, high] = value.to_le_bytes();
    let low = byte(span.start, low);
    u16::from_le_bytes([
        low,
        if span.length > 1 {
            byte(span.start.offset(1), high)
        } else {
            high
        },
    ])
}

impl Copies {
    /// A hash of which bytes each memory holds, and of any copy that is not the latest value.
    fn fingerprint(&self, machine: &Machine) -> [u64; 2] {
        let copies = self.sram.iter().map(|(&address, &copy)| {
            hash_of(&(
                address,
                Some(copy).filter(|&it| it != machine.memory().byte(address)),
            ))
        });
        [
            copies.fold(0, u64::wrapping_add),
            self.stale.keys().map(hash_of).fold(0, u64::wrapping_add),
        ]
    }

    /// What the memory `target` holds at `span`. SRAM that has not been written in this boot gives
    /// the inverse of `latest`, so that it is always wrong.
    fn read(&self, target: Target, span: Span, latest: u16) -> u16 {
        map_bytes(span, latest, |address, latest| match target {
            Target::Sram => self.sram.get(&address).copied().unwrap_or(!latest),
            Target::Fram => self.stale.get(&address).copied().unwrap_or(latest),
        })
    }

    fn load(&mut self, span: Span, value: u16) {
        self.sram.extend(span.addresses().zip(value.to_le_bytes()));
    }

    fn write_sram(&mut self, span: Span, latest: u16, new: u16) {
        map_bytes(span, latest, |address, latest| {
            *self.stale.entry(address).or_insert(latest)
        });
        self.load(span, new);
    }

    /// Keeps a copy in SRAM up to date, if there is one.
    fn write_through(&mut self, span: Span, new: u16) {
        for (address, byte) in span.addresses().zip(new.to_le_bytes()) {
            self.sram.entry(address).and_modify(|copy| *copy = byte);
        }
    }

    /// Records a write to FRAM, and returns what FRAM held before it.
    fn write_fram(&mut self, span: Span, latest: u16) -> u16 {
        map_bytes(span, latest, |address, latest| {
            self.stale.remove(&address).unwrap_or(latest)
        })
    }

    fn lose_power(&mut self, machine: &mut Machine) {
        self.sram.clear();
        for (address, byte) in self.stale.drain() {
            machine.store(address, &[byte]);
        }
    }
}

/// The memory that `access` goes to.
pub(crate) fn target(
    mapping: &Mapping,
    access: brownout_machine::Access,
    kind: AccessKind,
) -> Target {
    let routes = mapping
        .routes
        .get(&access.pc)
        .filter(|_| access.by == Agent::Cpu);
    let route = routes
        .into_iter()
        .flatten()
        .find(|route| route.word.0 == access.address.0 & !1);
    let target = route.and_then(|route| match kind {
        AccessKind::Read => route.read,
        AccessKind::Write => route.write,
    });
    target.unwrap_or(Target::Fram)
}

/// The mechanism for mapped memory. A word's home in FRAM has two slots, so that a failure keeps
/// the old value. A store whose address the binary does not show is logged instead.
#[derive(Clone, Default)]
pub(crate) struct Mapped {
    copies: Copies,
    log: OldValues,
}

impl Hash for Mapped {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.log.hash(hasher);
    }
}

/// The memory that a write to a non-volatile address is routed to. `None` if the binary does not
/// show its address.
fn route(plan: &Plan, write: &Access) -> Option<Target> {
    let mapping = plan.mapping().filter(|_| plan.program().is_direct(write))?;
    Some(target(mapping, write.raw, AccessKind::Write))
}

impl Mechanism for Mapped {
    fn commit(&mut self) {
        self.log.clear();
    }

    fn recover(&mut self, device: &mut Device) -> Result<(), PowerFailed> {
        self.log.recover(device)
    }

    fn start(&mut self) {
        self.log.clear();
        self.copies = Copies::default();
    }

    fn fram_bytes(&self) -> Option<u64> {
        Some(self.log.bytes())
    }
}

impl Privileged for Mapped {
    fn prepare(
        &mut self,
        program: &Program,
        placement: &mut Placement,
    ) -> Result<Participation, NameError> {
        let facts = &program.0;
        let mapping =
            facts
                .analysis
                .mapping(&facts.firmware, &facts.lasting_sram, &placement.addresses());
        let copying = mapping
            .routes
            .iter()
            .filter(|(_, routes)| routes.iter().any(|route| route.copy.is_some()));
        placement.stops.extend(copying.map(|(&pc, _)| pc));
        placement.mapping = Some(Arc::new(mapping));
        self.log = OldValues::new(program);
        Ok(Participation::ACCESSES.steady())
    }

    /// DMA is given the latest value, wherever that is.
    fn read(&mut self, plan: &Plan, access: &Access, value: &mut u16) {
        if let Some(mapping) = plan.mapping().filter(|_| access.raw.by == Agent::Cpu) {
            *value = self.copies.read(
                target(mapping, access.raw, AccessKind::Read),
                access.span(),
                *value,
            );
        }
    }

    fn hold(&self, plan: &Plan, write: &Access) -> Option<Hold> {
        match (!plan.is_volatile(write.span())).then(|| route(plan, write))? {
            None => Some(Hold::spend(self.log.cost_of(write), true)),
            Some(Target::Fram) if !self.log.covers(write.span()) => {
                Some(Hold::spend(plan.program().costs().turn, false))
            }
            Some(_) => None,
        }
    }

    fn land(&mut self, plan: &Plan, write: &Access, _: bool) {
        let (span, Access { old, new, .. }) = (write.span(), *write);
        match route(plan, write) {
            _ if plan.is_volatile(span) => {}
            Some(Target::Sram) => self.copies.write_sram(span, old, new),
            Some(Target::Fram) => {
                self.log
                    .enter(span, self.copies.write_fram(span, old), Keeping::Slot)
            }
            None => {
                self.log
                    .enter(span, self.copies.write_fram(span, old), Keeping::Logged);
                self.copies.write_through(span, new);
            }
        }
    }

    /// Makes the copies that the mapping puts before this instruction: read copies into SRAM, and
    /// dummy writes to FRAM.
    fn before_instruction(&mut self, plan: &Plan, machine: &mut Machine) -> Cycles {
        let (costs, mut cycles) = (plan.program().costs(), 0);
        let routes = plan
            .mapping()
            .and_then(|it| it.routes.get(&machine.cpu().pc()));
        for route in routes.into_iter().flatten() {
            let (span, latest) = (Span::new(route.word, 2), machine.memory().word(route.word));
            match route.copy {
                Some(Target::Sram) => self
                    .copies
                    .load(span, self.copies.read(Target::Fram, span, latest)),
                Some(Target::Fram) => {
                    cycles += costs.turn * u64::from(!self.log.covers(span));
                    let value = self.copies.read(Target::Sram, span, latest);
                    self.log
                        .enter(span, self.copies.write_fram(span, latest), Keeping::Slot);
                    machine.store(span.start, &value.to_le_bytes());
                }
                None => continue,
            }
            cycles += costs.copy;
        }
        Cycles(cycles)
    }

    fn lose_power_in(&mut self, machine: &mut Machine) {
        self.copies.lose_power(machine);
    }

    fn must_recover(&self) -> bool {
        !self.log.is_empty()
    }

    fn values(&self, _: &Plan, machine: &Machine) -> u64 {
        hash_of(&self.copies.fingerprint(machine))
    }

    fn old_bytes(&self, bytes: &mut Vec<(Address, u8)>) {
        let mut stale = Vec::from_iter(self.copies.stale.iter().map(|(&at, &old)| (at, old)));
        stale.sort_unstable();
        bytes.extend(stale.into_iter().chain(self.log.old_bytes()));
    }

    fn has_old_byte(&self, address: Address) -> bool {
        self.log.has(address) || self.copies.stale.contains_key(&address)
    }
}
