//! A checkpoint runtime's place between the CPU and memory.
//!
//! Interception is separate from watches, so that neither a strategy nor an observer can hide an
//! access from the other.

use super::bus::Bus;
use crate::memory::Medium;
use crate::{Access, AccessKind, Hooks, Limits, Machine, Stop, Watch, Write};
use brownout_units::{Cycles, Span};
use brownout_world::World;

impl Machine {
    /// Shows [`Hooks::track`], [`Hooks::intercept_read`] or [`Hooks::holds`] every such access to
    /// `span`, which is writable, for good. Of other accesses they see only some.
    pub fn intercept(&mut self, span: Span, accesses: Watch) {
        for kind in accesses.kinds() {
            self.memory.intercepted[kind as usize].insert(span);
        }
        self.memory.close_all();
        self.blocks.clear();
    }

    /// The cycles that [`Hooks::track`] has added since the last call. A run pauses before any
    /// step that would follow them, so no clock has changed and no sleep has begun since.
    #[inline]
    pub fn take_tracked_cycles(&mut self) -> Cycles {
        std::mem::take(&mut self.interception.cycles)
    }

    /// Meters as SRAM the accesses that go `to_sram`, which bears on cost only. They have to be
    /// intercepted.
    pub fn redirect(
        &mut self,
        to_sram: impl Fn(Access, AccessKind) -> bool + Send + Sync + 'static,
    ) {
        self.interception.redirection = Some(Box::new(to_sram));
    }

    #[inline]
    pub(super) fn goes_to_fram(&self, access: Access, medium: Medium, kind: AccessKind) -> bool {
        medium.is_fram() && !self.interception.is_redirected(access, kind)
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

    /// Lands the first of the writes that [`Hooks::holds`] has held, now. Watches see it now too, and
    /// hooks do even with no watch if it `is_shown`, as under [`Self::step`].
    ///
    /// # Panics
    /// If none is held.
    pub fn release_one(
        &mut self,
        world: &mut World,
        hooks: &mut dyn Hooks,
        is_shown: bool,
    ) -> Option<Stop> {
        let mut bus = Bus::new(Limits::NONE, world, hooks, is_shown);
        let mut write = self.state.writes.remove(0);
        write.access.cycle = self.state.now;
        self.land(write, &mut bus);
        bus.attention.then_some(Stop::Attention)
    }
}
