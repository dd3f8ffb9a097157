//! What volatile state holds after power returns.

use brownout_units::Address;

/// The `n`th number of the SplitMix64 sequence that starts at `key` (Steele, Lea and Flood, 2014).
#[inline]
pub(crate) fn mix(key: u64, n: u64) -> u64 {
    let mut z = key.wrapping_add(n.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// Arbitrary contents that depend only on the seed, the boot and the location.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Garbage {
    seed: u64,
    key: u64,
}

impl Garbage {
    /// The garbage of one boot; the first is boot 0.
    pub fn new(seed: u64, boot: u64) -> Self {
        Self {
            seed,
            key: mix(mix(seed, 0), boot),
        }
    }

    /// The garbage of the first boot, which non-volatile memory keeps.
    #[must_use]
    pub fn of_first_boot(self) -> Self {
        Self::new(self.seed, 0)
    }

    /// Other garbage, for when memory loses power although the chip does not.
    #[must_use]
    pub fn successor(self) -> Self {
        Self {
            key: mix(self.key, u64::MAX / 2),
            ..self
        }
    }

    /// 32 bits for register `n`; the caller keeps as many as the register has.
    pub fn register(self, n: usize) -> u32 {
        mix(!self.key, n as u64) as u32
    }

    /// The word that [`fill`](Self::fill) puts at `address`.
    pub fn word(self, address: Address) -> u16 {
        let mut bytes = [0; 2];
        self.fill(address, &mut bytes);
        u16::from_le_bytes(bytes)
    }

    /// Fills the memory that begins at `start`.
    pub fn fill(self, start: Address, bytes: &mut [u8]) {
        let group = |n: usize| mix(self.key, n as u64).to_le_bytes();
        let skipped = start.index() % 8;
        let (head, rest) = bytes.split_at_mut(((8 - skipped) % 8).min(bytes.len()));
        head.copy_from_slice(&group(start.index() / 8)[skipped..][..head.len()]);
        let first = start.index().div_ceil(8);
        let (whole, tail) = rest.as_chunks_mut::<8>();
        tail.copy_from_slice(&group(first + whole.len())[..tail.len()]);
        for (n, chunk) in whole.iter_mut().enumerate() {
            *chunk = group(first + n);
        }
    }
}
