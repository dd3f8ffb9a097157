//! A write to a register, which may be to just one of its bytes.

/// The bits that a write sets, at their place in the word.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Store {
    /// The word's offset within its peripheral.
    pub offset: u16,
    pub value: u16,
    pub mask: u16,
}

impl Store {
    pub(crate) fn word(offset: u16, value: u16) -> Self {
        Self {
            offset,
            value,
            mask: 0xffff,
        }
    }

    pub(crate) fn byte(offset: u16, value: u8) -> Self {
        let shift = 8 * (offset & 1);
        Self {
            offset: offset & !1,
            value: u16::from(value) << shift,
            mask: 0xff << shift,
        }
    }

    pub(crate) fn is_word(self) -> bool {
        self.mask == 0xffff
    }

    /// The word's index within its peripheral.
    pub(crate) fn index(self) -> usize {
        usize::from(self.offset / 2)
    }

    /// `old`, as the write leaves it.
    pub(crate) fn onto(self, old: u16) -> u16 {
        old & !self.mask | self.value
    }

    /// Like [`Self::onto`], for a number of several words, of which this writes the one at index
    /// `word`.
    #[inline]
    pub(crate) fn onto_word(self, old: u64, word: usize) -> u64 {
        old & !(u64::from(self.mask) << (16 * word)) | u64::from(self.value) << (16 * word)
    }

    pub(crate) fn apply(self, register: &mut u16) {
        *register = self.onto(*register);
    }
}

/// The field of `register` under `mask`.
#[inline]
pub(crate) const fn field(register: u16, mask: u16) -> u16 {
    (register & mask) >> mask.trailing_zeros()
}

/// The numbers of the bits that are set in `mask`, from the lowest.
#[inline]
pub(crate) fn bits(mask: impl Into<u64>) -> impl Iterator<Item = u8> {
    let mut rest: u64 = mask.into();
    std::iter::from_fn(move || {
        let bit = (rest != 0).then(|| rest.trailing_zeros() as u8);
        rest &= rest.wrapping_sub(1);
        bit
    })
}

/// The lock of a module whose first register takes the key A5 in its high byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Lock {
    is_open: bool,
}

impl Lock {
    pub(crate) const OPEN: Self = Self { is_open: true };

    /// What the key's byte reads as.
    pub(crate) const READS: u16 = 0x9600;

    /// The word at `offset` of such a module, whose `registers` lack the key.
    pub(crate) fn peek(registers: &[u16], offset: u16) -> u16 {
        registers[usize::from(offset / 2)] | if offset == 0 { Self::READS } else { 0 }
    }

    /// Whether `store` is allowed. A byte that is not the key only locks the module again.
    pub(crate) fn admits(&mut self, store: Store) -> bool {
        if store.offset != 0 || store.mask & 0xff00 == 0 {
            return self.is_open;
        }
        self.is_open = store.value >> 8 == 0xa5;
        self.is_open || !store.is_word()
    }
}
