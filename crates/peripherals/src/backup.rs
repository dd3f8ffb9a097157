//! RAM among the registers, which lasts through LPM3.5.

use crate::store::Store;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct BackupRam {
    words: [u16; 16],
    /// The bits that have been written. The others hold garbage.
    known: [u16; 16],
}

impl BackupRam {
    pub(crate) fn peek(&self, offset: u16, garbage: u16) -> u16 {
        let index = usize::from(offset / 2);
        self.words[index] | garbage & !self.known[index]
    }

    pub(crate) fn garbage_bits(&self, offset: u16) -> u16 {
        !self.known[usize::from(offset / 2)]
    }

    pub(crate) fn write(&mut self, store: Store) {
        store.apply(&mut self.words[store.index()]);
        self.known[store.index()] |= store.mask;
    }
}
