//! The FRAM cache, and counts of what memory does.
//!
//! The cache has two sets of two 8-byte lines. Address bit 3 picks the set, and the line used
//! longest ago makes way. A write goes straight to FRAM and drops its line. The cache holds no data
//! of its own, so it bears on time and energy only.

use brownout_units::{Address, Span};

/// Accesses to memory, fetches included, in bytes or words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Activity {
    /// Reads of FRAM that the cache served.
    pub cache_hits: u64,
    /// Reads of FRAM that it did not.
    pub cache_misses: u64,
    /// Writes to FRAM.
    pub fram_writes: u64,
    /// Two for each read or write of other memory or of a register, and one for each word fetched
    /// from there.
    pub sram_halves: u64,
}

impl Activity {
    /// Adds the counts since `earlier` another `times` times.
    pub(crate) fn repeat_since(&mut self, earlier: Self, times: u64) {
        self.cache_hits += (self.cache_hits - earlier.cache_hits) * times;
        self.cache_misses += (self.cache_misses - earlier.cache_misses) * times;
        self.fram_writes += (self.fram_writes - earlier.fram_writes) * times;
        self.sram_halves += (self.sram_halves - earlier.sram_halves) * times;
    }
}

impl std::ops::AddAssign for Activity {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.cache_hits += other.cache_hits;
        self.cache_misses += other.cache_misses;
        self.fram_writes += other.fram_writes;
        self.sram_halves += other.sram_halves;
    }
}

/// The cache and the latest counts, in two words that stay in the host's registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Meter {
    /// The 16-bit tags of the more recent line of each set, and above them those of the older.
    cache: u64,
    /// Four 16-bit counts, which have to be taken before they overflow.
    tally: u64,
}

const OTHER: u64 = 1;
const READ: u64 = 1 << 16;
const MISS: u64 = 1 << 32;
const STALL: u64 = 1 << 48;
/// Where each set has its tag, within either half of the cache.
const SETS: [u32; 2] = [0xffff, 0xffff_0000];

/// The tag of `address`, repeated in the position of each set, and the mask of its own set. Tag 0
/// marks an empty line: it is the tag of an address where every part has registers.
#[inline(always)]
fn locate(address: u32) -> (u32, u32) {
    let set = if address & 8 == 0 { SETS[0] } else { SETS[1] };
    (((address >> 4) ^ 0x10) * 0x1_0001, set)
}

/// The fetch of one instruction, worked out in advance. Its lines are adjacent, so each is in a set
/// of its own.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fetch {
    tags: u32,
    sets: u32,
    tally: u32,
}

impl Fetch {
    pub(crate) fn of(span: Span, is_fram: bool) -> Self {
        let words = span.length / 2;
        if !is_fram {
            return Self {
                tally: OTHER as u32 * words,
                ..Self::default()
            };
        }
        let [first, last] =
            [span.start.0, span.end().0 - 1].map(|address| locate(address % Address::SPACE));
        Self {
            tags: first.0 & first.1 | last.0 & last.1,
            sets: first.1 | last.1,
            tally: READ as u32 * words,
        }
    }
}

/// A [`Meter`], or `()` in its place.
pub(crate) trait Metering: Copy {
    /// Whether it counts anything.
    const COUNTS: bool = false;
    /// Whether accesses are gathered for a runtime to see, and writes are not yet made.
    const GATHERS: bool = false;

    fn from(meter: Meter) -> Self;

    #[inline(always)]
    fn keep_in(self, _meter: &mut Meter) {}

    #[inline(always)]
    fn fetch(&mut self, _fetch: &Fetch) {}

    /// Counts a read of one byte or word.
    #[inline(always)]
    fn read(&mut self, _address: u32, _is_fram: bool) {}

    /// Counts a write of one byte or word.
    #[inline(always)]
    fn write(&mut self, _address: u32, _is_fram: bool) {}
}

impl Metering for () {
    #[inline(always)]
    fn from(_: Meter) {}
}

impl Metering for Meter {
    const COUNTS: bool = true;

    #[inline(always)]
    fn from(meter: Meter) -> Self {
        meter
    }

    #[inline(always)]
    fn keep_in(self, meter: &mut Meter) {
        *meter = self;
    }

    #[inline(always)]
    fn fetch(&mut self, fetch: &Fetch) {
        self.tally += u64::from(fetch.tally);
        let unlike = (self.cache as u32 ^ fetch.tags) & fetch.sets;
        if unlike != 0 {
            if unlike & SETS[0] != 0 {
                self.promote(unlike & SETS[0], fetch.tags, SETS[0]);
            }
            if unlike & SETS[1] != 0 {
                self.promote(unlike & SETS[1], fetch.tags, SETS[1]);
            }
        }
    }

    #[inline(always)]
    fn read(&mut self, address: u32, is_fram: bool) {
        if is_fram {
            let (tags, set) = locate(address);
            let unlike = (self.cache as u32 ^ tags) & set;
            self.tally += READ;
            self.promote(unlike, tags, if unlike == 0 { 0 } else { set });
        } else {
            self.tally += 2 * OTHER;
        }
    }

    #[inline(always)]
    fn write(&mut self, address: u32, is_fram: bool) {
        if !is_fram {
            self.tally += 2 * OTHER;
            return;
        }
        self.tally += STALL;
        let (tags, set) = locate(address);
        let (recent, older) = (self.cache as u32 & set, (self.cache >> 32) as u32 & set);
        if recent == tags & set {
            self.cache ^= u64::from(recent ^ older) | u64::from(older) << 32;
        } else if older == tags & set {
            self.cache ^= u64::from(older) << 32;
        }
    }
}

impl Meter {
    /// Makes the line with `tags` the more recent of `set`. `unlike` is the XOR of its tag with
    /// that of the line which was more recent.
    #[inline(always)]
    fn promote(&mut self, unlike: u32, tags: u32, set: u32) {
        let unlike_older = ((self.cache >> 32) as u32 ^ tags) & set;
        self.tally += u64::from(unlike_older != 0) * (MISS + STALL);
        self.cache ^= u64::from(unlike) | u64::from(unlike ^ unlike_older) << 32;
    }

    /// The accesses counted that really went to FRAM, each of which takes the wait states.
    #[inline(always)]
    pub(crate) fn stalls(&self) -> u32 {
        (self.tally / STALL) as u32
    }

    /// Returns the counts, and starts them again.
    #[inline]
    pub(crate) fn take(&mut self) -> Activity {
        let tally = std::mem::take(&mut self.tally);
        let count = |unit: u64| (tally / unit) & 0xffff;
        Activity {
            cache_hits: count(READ) - count(MISS),
            cache_misses: count(MISS),
            fram_writes: count(STALL) - count(MISS),
            sram_halves: count(OTHER),
        }
    }
}
