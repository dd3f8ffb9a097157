//! A checkpoint runtime's place between the CPU and memory.
//!
//! Interception is separate from watches, so that neither a strategy nor an observer can hide an
//! access from the other.

use super::bus::Bus;
use crate::memory::Medium;
use crate::{Access, AccessKind, Hooks, Limits, Machine, Stop, Watch, Write};
use brownout_units::Span;
use brownout_world::World;

/// Says whether an access goes to a copy in SRAM, whatever its address.
pub(crate) type Redirection = Box<dyn Fn(Access, AccessKind) -> bool + Send + Sync>;

impl Machine {
    /// Shows [`Hooks::intercept_read`] or [`Hooks::holds`] every such access to `span`, which is
    /// writable, for good. Otherwise they see only those that the stepper happens to make.
    pub fn intercept(&mut self, span: Span, accesses: Watch) {
        for kind in accesses.kinds() {
            self.memory.intercepted[kind as usize].insert(span);
        }
        self.memory.close_all();
    }

    /// Meters as SRAM the accesses that go `to_sram`, which bears on cost only. They have to be
    /// intercepted.
    pub fn redirect(
        &mut self,
        to_sram: impl Fn(Access, AccessKind) -> bool + Send + Sync + 'static,
    ) {
        self.redirection = Some(Box::new(to_sram));
    }

    #[inline]
    pub(super) fn goes_to_fram(&self, access: Access, medium: Medium, kind: AccessKind) -> bool {
        medium.is_fram()
            && !self
                .redirection
                .as_ref()
                .is_some_and(|to_sram| to_sram(access, kind))
    }

    /// What `write` would replace, if it is to writable memory.
    #[inline]
    pub fn replaced_by(&self, write: Write) -> Option<u16> {
        let is_writable = self.memory.map.medium(write.access.address).is_writable();
        is_writable.then(|| self.memory.number(write.access.span()) as u16)
    }

    #[inline]
    pub(super) fn is_held(&self, write: Write, hooks: &mut dyn Hooks) -> bool {
        hooks.intercepts()
            && self
                .replaced_by(write)
                .is_some_and(|old| hooks.holds(write, old))
    }

    /// Lands the first of the writes that [`Hooks::holds`] has held, now. Watches see it now too.
    ///
    /// # Panics
    /// If none is held.
    pub fn release_one(&mut self, world: &mut World, hooks: &mut dyn Hooks) -> Option<Stop> {
        let mut bus = Bus::new(Limits::NONE, world, hooks, false);
        let mut write = self.state.writes.remove(0);
        write.access.cycle = self.state.now;
        self.land(write, &mut bus);
        bus.attention.then_some(Stop::Attention)
    }
}
