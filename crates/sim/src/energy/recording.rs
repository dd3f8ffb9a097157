//! What a report shows beyond the totals: where the firmware's energy went, and the voltage.

use super::Spent;
use brownout_units::{Address, Cycles, Time, Volts};
use rustc_hash::FxHashMap;

/// The gap between samples of the program counter is about this share of the run so far.
const SAMPLING: u64 = 2048;

/// The voltage is kept for at most this many spans of time.
const SPANS: usize = 1024;

/// Samples of one run. Taking them changes nothing in it.
#[derive(Clone, Default)]
pub struct Recording {
    places: FxHashMap<Address, Spent>,
    /// The address of the last sample, and the work since.
    latest: (Address, Spent),
    /// The firmware's own cycles at the next sample.
    due: Cycles,
    /// The lowest and the highest point of each span of time.
    spans: Vec<[(Time, Volts); 2]>,
    /// The spans are `1 << width` nanoseconds long.
    width: u32,
}

impl Recording {
    /// The firmware's work by the instruction at which it was sampled, in order of address. The
    /// energies are estimates, meaningful only as shares of the total.
    pub fn places(&self) -> Vec<(Address, Spent)> {
        let mut places: Vec<_> = self
            .places
            .iter()
            .map(|(&pc, &spent)| (pc, spent))
            .chain([self.latest])
            .collect();
        places.sort_by_key(|&(pc, _)| pc);
        places
    }

    /// The capacitor's voltage in order of time, thinned out so that its extremes remain.
    pub fn voltage(&self) -> Vec<(Time, Volts)> {
        let mut points = self.spans.concat();
        points.sort_by_key(|&(time, _)| time);
        points.dedup();
        points
    }

    /// Takes a sample if one is due, and returns the cycles of work until the next.
    #[inline]
    pub(crate) fn sample(&mut self, work: Cycles, pc: Address) -> Cycles {
        if work >= self.due {
            let (place, spent) = std::mem::replace(&mut self.latest, (pc, Spent::default()));
            *self.places.entry(place).or_default() += spent;
            // The gaps are uneven, so that the samples cannot fall into step with a loop.
            let (gap, scatter) = (
                work.0 / SAMPLING,
                work.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32,
            );
            self.due = work + Cycles(1 + gap / 2 + scatter % (gap + 1));
        }
        self.due - work
    }

    #[inline]
    pub(crate) fn work(&mut self, spent: Spent) {
        self.latest.1 += spent;
    }

    #[inline]
    pub(crate) fn plot(&mut self, time: Time, volts: Volts) {
        let point = (time, volts);
        match self.spans.last_mut() {
            Some(span) if span[0].0.0 >> self.width == time.0 >> self.width => {
                widen(span, [point; 2])
            }
            _ => self.spans.push([point; 2]),
        }
        while self.spans.len() > SPANS {
            self.width += 1;
            self.spans.dedup_by(|later, span| {
                let is_one = later[0].0.0 >> self.width == span[0].0.0 >> self.width;
                is_one.then(|| widen(span, *later)).is_some()
            });
        }
    }
}

fn widen(span: &mut [(Time, Volts); 2], [low, high]: [(Time, Volts); 2]) {
    if low.1 < span[0].1 {
        span[0] = low;
    }
    if high.1 >= span[1].1 {
        span[1] = high;
    }
}
