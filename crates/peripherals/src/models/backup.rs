//! RAM among the registers, which lasts through LPM3.5.

use crate::ResetCause;
use crate::peripheral::{Peripheral, WriteError};
use crate::reset::Depth;
use crate::role::{Family, Purpose, Role};
use crate::store::Store;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct BackupRam {
    words: [u16; 16],
    /// The bits that have been written. The others hold garbage.
    known: [u16; 16],
}

impl Peripheral for BackupRam {
    fn family(&self) -> Family {
        Family::Other
    }

    fn purpose(&self, _offset: u16) -> Purpose {
        Role::Control.setting()
    }

    fn peek(&self, offset: u16) -> u16 {
        self.words[usize::from(offset / 2)]
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        store.apply(&mut self.words[store.index()]);
        self.known[store.index()] |= store.mask;
        Ok(())
    }

    fn garbage_bits(&self, offset: u16) -> u16 {
        !self.known[usize::from(offset / 2)]
    }

    fn outlasts_reset(&mut self, cause: ResetCause) -> bool {
        cause.depth() < Depth::Bor || cause.is_wake_up()
    }

    fn outlasts_shutdown(&mut self) -> bool {
        true
    }
}
