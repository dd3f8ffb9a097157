//! Hooks that stop a run after each watched write.

use brownout_machine::{Access, Cpu, Hooks, Reaction};
use brownout_units::Span;

/// The watched bytes that one advance has written.
#[derive(Default)]
pub(crate) struct Written(pub(crate) Vec<Span>);

impl Hooks for Written {
    fn write(&mut self, access: Access, _old: u16, _new: u16, _cpu: &Cpu) -> Reaction {
        self.0.push(access.span());
        Reaction {
            unwatch: false,
            attention: true,
        }
    }
}
